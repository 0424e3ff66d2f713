//! Numbers as people read them.

use records::benchmark::Unit;

/// A metric's value in its unit.
pub fn quantity(value: f64, unit: Unit) -> String {
    match unit {
        Unit::Seconds => seconds(value),
        Unit::Bytes => bytes(value as u64),
        Unit::Joules => scaled(value * 1e3, 1000.0, &["mJ", "J"]),
        Unit::Count => count(value as u64),
    }
}

/// Two decimals, or as many as two significant digits take: `1.10`, `0.0042`.
pub fn ratio(value: f64) -> String {
    let zeros = if value > 0.0 { -value.log10() } else { 0.0 };
    let decimals = 2 + (zeros as usize).min(6);
    format!("{value:.decimals$}")
}

/// Three significant digits: `412 µs`, `20.3 ms`, `1.30 s`.
pub fn seconds(value: f64) -> String {
    if value == 0.0 {
        return "0 s".to_owned();
    }
    scaled(value * 1e9, 1000.0, &["ns", "µs", "ms", "s"])
}

/// `512 B`, `64.8 MiB`.
pub fn bytes(value: u64) -> String {
    if value < 1024 {
        return format!("{value} B");
    }
    scaled(value as f64 / 1024.0, 1024.0, &["KiB", "MiB", "GiB", "TiB"])
}

/// Every digit, in groups of three: `33,629,915`.
pub fn count(value: u64) -> String {
    let mut text = value.to_string();
    for position in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(position, ',');
    }
    text
}

/// `1 item`, `2 items`.
pub fn plural(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value.abs() >= step - 0.5 && unit + 1 < units.len() {
        value /= step;
        unit += 1;
    }
    let decimals = usize::from(value.abs() < 99.95) + usize::from(value.abs() < 9.995);
    format!("{value:.decimals$} {}", units[unit])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_carries_into_the_next_unit() {
        let shown = [0.0, 0.000412, 0.02034, 0.99996, 9.999, 4000.0].map(seconds);
        assert_eq!(
            shown,
            ["0 s", "412 µs", "20.3 ms", "1.00 s", "10.0 s", "4000 s"]
        );
        assert_eq!(
            [1023, 1024, 1048575].map(bytes),
            ["1023 B", "1.00 KiB", "1.00 MiB"]
        );
        assert_eq!(
            [0, 999, 1000, 33629915].map(count),
            ["0", "999", "1,000", "33,629,915"]
        );
    }
}
