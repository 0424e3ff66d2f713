//! The `EXPECT` file: keywords and assertions, one a line.

use super::{Check, Expectation, Files, Fix, Problem, names};
use crate::text;

pub(super) const FRONTEND_KEYWORD: &str = "FRONTEND_COMPILE_ERROR";
pub(super) const BACKEND_KEYWORDS: [&str; 5] = [
    "BACKEND_COMPILE_ERROR",
    "BACKEND_RUNTIME_ERROR",
    "BACKEND_EXEC_ERROR",
    "MUST_FAIL",
    "MUST_ERROR",
];
const OTHER_KEYWORDS: [&str; 3] = [FRONTEND_KEYWORD, "SUCCESS", "COMPILE_ONLY"];
const ASSERTIONS: [&str; 4] = ["CONTAINS", "NOT_CONTAINS", "STDOUT_CONTAINS", "ERROR_AT"];

#[derive(Default)]
pub(super) struct Stated {
    pub keywords: Vec<&'static str>,
    pub assertions: Vec<Expectation>,
    /// Lines that are neither, which upstream skips.
    pub unknown_lines: Vec<Problem>,
}

/// Adds malformed assertions to `problems`. Whitespace around an assertion's text is part of it.
pub(super) fn parse(files: &Files, problems: &mut Vec<Problem>) -> Stated {
    let mut stated = Stated::default();
    for (number, line) in text::stated_lines(files.get("EXPECT").unwrap_or_default()) {
        if let Some(keyword) = keywords().find(|keyword| keyword.as_bytes() == line) {
            stated.keywords.push(keyword);
            continue;
        }
        match assertion(line) {
            Some(Ok(check)) => stated.assertions.push(Expectation {
                file: "EXPECT",
                line: Some(number),
                check,
            }),
            Some(Err(message)) => problems.push(Problem::new("EXPECT", message).at(Some(number))),
            None => stated
                .unknown_lines
                .push(unknown_line(line).at(Some(number))),
        }
    }
    stated
}

fn keywords() -> impl Iterator<Item = &'static str> {
    BACKEND_KEYWORDS.into_iter().chain(OTHER_KEYWORDS)
}

fn assertion(line: &[u8]) -> Option<Result<Check, String>> {
    let trimmed = line.trim_ascii_end();
    if ASSERTIONS
        .iter()
        .any(|name| trimmed.strip_suffix(b":").unwrap_or(trimmed) == name.as_bytes())
    {
        return Some(Err(format!(
            "`{}` is followed by nothing to check",
            text::display(trimmed)
        )));
    }
    if let Some(part) = line
        .strip_prefix(b"CONTAINS ")
        .or(line.strip_prefix(b"STDOUT_CONTAINS:"))
    {
        return Some(Ok(Check::Contains(part.into())));
    }
    if let Some(part) = line.strip_prefix(b"NOT_CONTAINS ") {
        return Some(Ok(Check::Lacks(part.into())));
    }
    let place = text::display_line(line.strip_prefix(b"ERROR_AT ")?);
    let numbers: Result<Vec<u32>, _> = place.split(':').map(str::parse).collect();
    Some(match numbers.as_deref() {
        Ok(&[line]) => Ok(Check::ErrorAt { line, column: None }),
        Ok(&[line, column]) => Ok(Check::ErrorAt {
            line,
            column: Some(column),
        }),
        _ => Err(format!(
            "`{place}` is no place: write `ERROR_AT LINE` or `ERROR_AT LINE:COLUMN`"
        )),
    })
}

fn unknown_line(line: &[u8]) -> Problem {
    let shown = text::display_line(line);
    let line = line.trim_ascii();
    let word_length = line
        .iter()
        .position(|byte| b" \t:".contains(byte))
        .unwrap_or(line.len());
    let (word, rest) = line.split_at(word_length);
    let (word, rest) = (
        text::display_line(word),
        rest.get(1..).unwrap_or_default().trim_ascii(),
    );
    let candidates: Vec<_> = if rest.is_empty() {
        keywords().collect()
    } else {
        ASSERTIONS.into()
    };
    let is_shouted = word
        .bytes()
        .all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let mended = match names::nearest(&word.to_ascii_uppercase(), &candidates) {
        Some(keyword) if rest.is_empty() => Some(keyword.into()),
        Some("STDOUT_CONTAINS") => Some([b"STDOUT_CONTAINS:", rest].concat()),
        Some(assertion) => Some([assertion.as_bytes(), b" ", rest].concat()),
        None if is_shouted => None,
        None => Some([b"CONTAINS ", line].concat()),
    };
    let advice = match &mended {
        Some(mended) => format!("did you mean `{}`?", text::display_line(mended)),
        None => format!(
            "a line is one of {}",
            keywords().chain(ASSERTIONS).collect::<Vec<_>>().join(", ")
        ),
    };
    Problem::new("EXPECT", format!("`{shown}` is not understood; {advice}"))
        .fixed_by(mended.map(Fix::ReplaceLine))
}
