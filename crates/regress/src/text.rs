//! Text as bytes: lines, comparison, and what is shown of it.

use std::fmt::Write;
use std::time::Duration;

/// What a failure shows as it happens. The logs hold the rest.
const SHOWN_LINES: usize = 24;
const SHOWN_LINE_LENGTH: usize = 400;
/// Lines after the first difference that a diff looks at.
const DIFFED_LINES: usize = 500;

/// Lines without their endings, whichever editor saved them.
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let text = records::without_bom(text);
    text.split_inclusive(|&byte| byte == b'\n').map(|line| {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        line.strip_suffix(b"\r").unwrap_or(line)
    })
}

/// Numbered from 1, without blank lines and `#` comments.
pub(crate) fn stated_lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let is_stated = |line: &[u8]| {
        line.trim_ascii()
            .first()
            .is_some_and(|&first| first != b'#')
    };
    (1..)
        .zip(lines(text))
        .filter(move |(_, line)| is_stated(line))
}

/// Without trailing whitespace and trailing blank lines.
pub(crate) fn trimmed_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    lines(text.trim_ascii_end()).map(<[u8]>::trim_ascii_end)
}

pub(crate) fn same(expected: &[u8], actual: &[u8]) -> bool {
    let count = |text| trimmed_lines(text).filter(|line| !line.is_empty()).count();
    trimmed_lines(expected).eq(trimmed_lines(actual)) || count(expected) + count(actual) == 0
}

/// As [`same`], but ignoring NUL bytes, which a shell's command substitution drops.
pub(crate) fn is_same_without_nul(expected: &[u8], actual: &[u8]) -> bool {
    let remove_nul =
        |text: &[u8]| -> Vec<u8> { text.iter().copied().filter(|&byte| byte != 0).collect() };
    same(&remove_nul(expected), &remove_nul(actual))
}

/// `text` without a byte-order mark, and with LF for each CRLF.
pub(crate) fn normalize_encoding(text: &[u8]) -> Vec<u8> {
    let mut normalized = lines(text).collect::<Vec<_>>().join(&b'\n');
    normalized.extend(text.ends_with(b"\n").then_some(b'\n'));
    normalized
}

pub(crate) fn contains(text: &[u8], part: impl AsRef<[u8]>) -> bool {
    memchr::memmem::find(text, part.as_ref()).is_some()
}

/// Bytes that are not UTF-8 become `\xNN`, so that two different ones never look alike.
pub fn display(bytes: &[u8]) -> String {
    let mut shown = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        shown.push_str(chunk.valid());
        for byte in chunk.invalid() {
            let _ = write!(shown, "\\x{byte:02X}");
        }
    }
    shown
}

pub(crate) fn display_line(line: &[u8]) -> String {
    match line.split_at_checked(SHOWN_LINE_LENGTH) {
        Some((start, [_, ..])) => format!("{}…", display(start)),
        _ => display(line),
    }
}

/// A unified diff, from just before the first difference.
pub(crate) fn format_diff(expected: &[u8], actual: &[u8]) -> String {
    let pairs = trimmed_lines(expected).zip(trimmed_lines(actual));
    let common = pairs
        .take_while(|(expected, actual)| expected == actual)
        .count();
    let window = |text| -> Vec<&[u8]> {
        trimmed_lines(text)
            .skip(common.saturating_sub(2))
            .take(DIFFED_LINES)
            .collect()
    };
    let (old, new) = (window(expected), window(actual));
    let deadline = std::time::Instant::now() + Duration::from_secs(1);
    let steps = similar::capture_diff_slices_deadline(
        similar::Algorithm::Myers,
        &old,
        &new,
        Some(deadline),
    );
    let mut shown = vec![format!("@@ line {} (- expected, + actual) @@", common + 1)];
    for (number, group) in similar::group_diff_ops(steps, 2).iter().enumerate() {
        shown.extend((number > 0).then(|| "@@".to_owned()));
        let changes = group.iter().flat_map(|step| step.iter_changes(&old, &new));
        shown.extend(
            changes.map(|change| format!("{}{}", change.tag(), display_line(change.value()))),
        );
    }
    abridge(shown.into_iter())
}

/// From the first line that reports an error, or else the start.
pub(crate) fn first_diagnostic(log: &[u8]) -> String {
    let reports = |line: &[u8]| {
        ["error:", "error[", "panic"]
            .iter()
            .any(|word| contains(line, word))
    };
    let start = lines(log).position(reports).unwrap_or(0);
    let shown = trimmed_lines(log).skip(start).take(6).map(display_line);
    shown.collect::<Vec<_>>().join("\n")
}

/// The last few lines, where a script or a dying program says what went wrong.
pub(crate) fn last_lines(log: &[u8]) -> String {
    let skipped = trimmed_lines(log).count().saturating_sub(8);
    trimmed_lines(log)
        .skip(skipped)
        .map(display_line)
        .collect::<Vec<_>>()
        .join("\n")
}

pub(crate) fn abridge(mut lines: impl Iterator<Item = String>) -> String {
    let mut shown: Vec<_> = lines.by_ref().take(SHOWN_LINES).collect();
    shown.extend(lines.next().map(|_| "…".to_owned()));
    shown.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_trailing_whitespace_and_the_editor_are_forgiven() {
        assert!(same(b"\xEF\xBB\xBFa \r\nb\r\n\r\n", b"a\nb"));
        assert!(same(b"\xEF\xBB\xBF\r\n", b""));
        assert!(!same(b"a\nb", b"a\n\nb"));
        assert!(!same(b"a", b" a"));
        assert!(!same(b"a", b"\na"));
        assert!(!same(b"\xFF", b"\xFE"));
    }

    #[test]
    fn a_diff_tells_invalid_bytes_apart_and_names_the_line() {
        let shown = format_diff(b"a\nb\nc\n\xFF\n", b"a\nb\nc\n\xFE\n");
        assert_eq!(
            shown,
            "@@ line 4 (- expected, + actual) @@\n b\n c\n-\\xFF\n+\\xFE"
        );
    }
}
