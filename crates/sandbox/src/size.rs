//! Sizes in bytes, as people write them.

const UNITS: [(char, u64); 4] = [
    ('T', 1 << 40),
    ('G', 1 << 30),
    ('M', 1 << 20),
    ('K', 1 << 10),
];

/// Reads `6G`, `1.5 GiB`, `512mb` or `0`. Units are powers of 1024.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let invalid = || format!("`{text}` is not a size; write a number and K, M, G or T, as in 512M");
    let upper = text.trim().to_ascii_uppercase();
    let (number, suffix) = upper.split_at(
        upper
            .find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(upper.len()),
    );
    let suffix = suffix.trim_start();
    let unit = UNITS.iter().find(|(letter, _)| {
        suffix
            .strip_prefix(*letter)
            .is_some_and(|rest| ["", "B", "IB"].contains(&rest))
    });
    let scale = match unit {
        Some((_, scale)) => *scale,
        None if ["", "B"].contains(&suffix) && !number.contains('.') => 1,
        None => return Err(invalid()),
    };
    let bytes = number.parse::<f64>().map_err(|_| invalid())? * scale as f64;
    if bytes >= u64::MAX as f64 {
        return Err(format!("`{text}` is too large a size"));
    }
    Ok(bytes.ceil() as u64)
}

/// The shortest exact text that [`parse_size`] reads as `bytes`.
pub fn format_size(bytes: u64) -> String {
    match UNITS
        .iter()
        .find(|(_, scale)| bytes > 0 && bytes.is_multiple_of(*scale))
    {
        Some((letter, scale)) => format!("{}{letter}", bytes / scale),
        None => bytes.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_people_write_them() {
        let cases = [
            ("0", 0),
            ("100", 100),
            ("6G", 6 << 30),
            (" 512 mb", 512 << 20),
            ("1.5GiB", 3 << 29),
        ];
        for (text, bytes) in cases {
            assert_eq!(parse_size(text), Ok(bytes), "{text}");
            assert_eq!(parse_size(&format_size(bytes)), Ok(bytes));
        }
        assert_eq!(format_size(3 << 29), "1536M");
    }

    #[test]
    fn anything_else_is_refused_by_name() {
        for text in [
            "",
            "G",
            "-1",
            "1.5",
            "1,5G",
            "6X",
            "1e3",
            "6GG",
            "6é",
            "99999999999T",
        ] {
            assert!(
                parse_size(text).unwrap_err().contains(&format!("`{text}`")),
                "{text}"
            );
        }
    }
}
