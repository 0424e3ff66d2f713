//! What a test's marker and expectation files demand. Reading them is apart from judging by them.

mod expect;
mod files;
mod lanes;
mod names;
mod pattern;
mod rules;
mod upstream;

use std::fmt;

use camino::Utf8Path;
use regex::bytes::Regex;

pub(crate) use files::Files;
pub(crate) use lanes::{Lane, Language};

use crate::{Test, text};

/// The most that a program may print, and so the most that a test may expect.
pub(crate) const TEXT_LIMIT: u64 = 16 << 20;

pub(crate) const WHOLE_TEXT_FILE: &str = "expected.txt";
pub(crate) const PATTERNS_FILE: &str = "expected_patterns.txt";
pub(crate) const ASSERTIONS_FILE: &str = "EXPECT";
pub(crate) const ERROR_FILE: &str = "expected_error.txt";
/// Marks a pattern that matches a frame of koruc's error return trace.
const ERROR_TRACE_PREFIX: &[u8] = b"@error-trace ";

#[derive(Default)]
pub(crate) struct Contract {
    pub rejection: Option<Rejection>,
    /// There is a `MUST_ERROR` file, without which upstream reads no pattern or assertion in stage C.
    pub has_must_error: bool,
    /// `EXPECT` has `BACKEND_COMPILE_ERROR`, which needs no pin for an error of Zig's.
    pub allows_host_error: bool,
    pub run: Option<Run>,
    /// What `--ast-json` must print.
    pub ast: Option<Vec<u8>>,
    pub flags: Vec<String>,
    /// Checked against the text of the stage where the test ends.
    pub expectations: Vec<Expectation>,
    /// The expectation files that exist. `EXPECT` is one only if it has an assertion.
    expectation_files: Vec<&'static str>,
    pub comptime_lines: Vec<Vec<u8>>,
    pub has_post_script: bool,
    /// Why a test that only compiles ought to run.
    pub laziness: Option<&'static str>,
    pub lanes: Vec<Lane>,
    /// Words of `LANGUAGES` that name no lane.
    pub unknown_languages: Vec<String>,
    /// What the test asks for that this tool cannot check.
    pub not_checked: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rejection {
    Frontend,
    Backend,
}

pub(crate) struct Run {
    pub args: Vec<String>,
    pub end: RunEnd,
}

#[derive(PartialEq, Eq)]
pub(crate) enum RunEnd {
    Clean,
    /// One of these exit codes, or any but 0 if there are none.
    Trap(Vec<i32>),
    Timeout,
}

pub(crate) struct Expectation {
    pub file: &'static str,
    pub line: Option<usize>,
    pub check: Check,
}

pub(crate) enum Check {
    Whole(Vec<u8>),
    Pattern {
        written: String,
        regex: Regex,
        needs_error_trace: bool,
    },
    Contains(Vec<u8>),
    Lacks(Vec<u8>),
    ErrorAt {
        line: u32,
        column: Option<u32>,
    },
}

/// Something in a test's files that keeps it from being judged.
#[derive(Debug)]
pub struct Problem {
    pub reason: &'static str,
    pub file: String,
    pub line: Option<usize>,
    pub message: String,
    /// Upstream's harness does not check this, nor fail the test for another of its files.
    pub(crate) stricter: bool,
    pub fix: Option<Fix>,
}

/// A mechanical cure for a problem in `Problem::file`.
#[derive(Debug, PartialEq, Eq)]
pub enum Fix {
    RenameTo(&'static str),
    Create(&'static str),
    ReplaceLine(Vec<u8>),
}

impl Problem {
    fn new(file: &str, message: impl Into<String>) -> Self {
        let (file, message) = (file.to_owned(), message.into());
        Self {
            reason: "config-error",
            file,
            line: None,
            message,
            stricter: false,
            fix: None,
        }
    }

    fn at(self, line: Option<usize>) -> Self {
        Self { line, ..self }
    }

    fn fixed_by(self, fix: Option<Fix>) -> Self {
        Self { fix, ..self }
    }

    fn with_reason(self, reason: &'static str) -> Self {
        Self { reason, ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(formatter, "{}{line}: {}", self.file, self.message)
    }
}

impl Contract {
    /// The list of problems is never empty, and its first gives the failure's reason.
    pub fn read(root: &Utf8Path, test: &Test) -> Result<Self, Vec<Problem>> {
        Self::parse(&Files::read(root, test).map_err(|problem| vec![problem])?)
    }

    pub fn parse(files: &Files) -> Result<Self, Vec<Problem>> {
        if let Some(problem) = rules::unusable(files) {
            return Err(vec![problem]);
        }
        // Content that cannot be parsed, and statements that upstream ignores.
        let mut invalid = Vec::new();
        let mut ignored = names::near_misses(files);
        let stated = expect::parse(files, &mut invalid);
        let lanes = lanes::parse_lanes(files, &mut ignored);
        let mut expectation_files = vec![WHOLE_TEXT_FILE, PATTERNS_FILE, ERROR_FILE];
        expectation_files.retain(|name| files.has(name));
        expectation_files.extend((!stated.assertions.is_empty()).then_some(ASSERTIONS_FILE));
        let mut contract = Self {
            rejection: rules::rejection(files, &stated),
            has_must_error: files.has("MUST_ERROR"),
            allows_host_error: stated.keywords.contains(&"BACKEND_COMPILE_ERROR"),
            run: files.has("MUST_RUN").then(|| run(files, &mut invalid)),
            ast: files.get("expected.json").map(Vec::from),
            flags: words(files.get("COMPILER_FLAGS").unwrap_or_default()),
            expectations: parse_expectation_files(files, &mut invalid),
            expectation_files,
            comptime_lines: read_list(files, "expected_comptime.txt")
                .map(Vec::from)
                .collect(),
            has_post_script: files.has("post.sh"),
            laziness: rules::laziness(files),
            unknown_languages: lanes::find_unknown_languages(files, &lanes),
            lanes,
            not_checked: files
                .contents
                .keys()
                .filter(|name| names::is_outside_check(name))
                .cloned()
                .collect(),
        };
        contract.expectations.extend(stated.assertions);
        ignored.extend(stated.unknown_lines);
        rules::contradictions(files, &stated.keywords, &contract, &mut ignored);
        if let Some(problem) = upstream::find_problem(files, &contract) {
            ignored.retain(|other| other.file != problem.file);
            invalid.insert(0, problem);
        }
        for problem in &mut ignored {
            problem.stricter = files.is_koru && invalid.is_empty();
        }
        invalid.append(&mut ignored);
        if invalid.is_empty() {
            Ok(contract)
        } else {
            Err(invalid)
        }
    }

    /// The first of `names` that the test has.
    pub fn find_expectation_file(&self, names: &[&'static str]) -> Option<&'static str> {
        names
            .iter()
            .copied()
            .find(|name| self.expectation_files.contains(name))
    }

    /// The content of `expected.txt`.
    pub fn get_expected_text(&self) -> Option<&[u8]> {
        self.expectations
            .iter()
            .find_map(|expectation| match &expectation.check {
                Check::Whole(expected) => Some(expected.as_slice()),
                _ => None,
            })
    }

    /// Whether a pattern matches koruc's error return trace, which an optimised koruc lacks.
    pub fn reads_stack_trace(&self) -> bool {
        self.expectations.iter().any(|expectation| {
            matches!(
                expectation.check,
                Check::Pattern {
                    needs_error_trace: true,
                    ..
                }
            )
        })
    }

    /// Whether something says what the rejection or trap has to look like.
    pub fn is_pinned(&self) -> bool {
        self.has_post_script || self.has_pinned_text()
    }

    pub fn has_pinned_text(&self) -> bool {
        self.expectations
            .iter()
            .any(|expectation| match &expectation.check {
                Check::Lacks(_) => false,
                Check::Contains(part) => !part.trim_ascii().is_empty(),
                _ => true,
            })
    }
}

/// The lines of the file `name`, without the empty ones at its end.
fn read_list<'a>(files: &'a Files, name: &str) -> impl Iterator<Item = &'a [u8]> + use<'a> {
    let mut lines: Vec<_> = text::lines(files.get(name).unwrap_or_default()).collect();
    while lines.pop_if(|last| last.is_empty()).is_some() {}
    lines.into_iter()
}

fn run(files: &Files, problems: &mut Vec<Problem>) -> Run {
    let end = match files.get("EXPECT_TRAP") {
        Some(codes) => RunEnd::Trap(trap_codes(codes, problems)),
        None if files.has("EXPECT_TIMEOUT") => RunEnd::Timeout,
        None => RunEnd::Clean,
    };
    Run {
        args: read_list(files, "ARGS").map(text::display).collect(),
        end,
    }
}

fn trap_codes(content: &[u8], problems: &mut Vec<Problem>) -> Vec<i32> {
    let mut codes = Vec::new();
    for (number, line) in text::stated_lines(content) {
        for word in words(line) {
            match word.parse() {
                Ok(code @ 1..=255) => codes.push(code),
                _ => {
                    let message =
                        format!("`{word}` is no exit code from 1 to 255; start a comment with #");
                    problems.push(Problem::new("EXPECT_TRAP", message).at(Some(number)));
                }
            }
        }
    }
    codes
}

fn parse_expectation_files(files: &Files, problems: &mut Vec<Problem>) -> Vec<Expectation> {
    let mut expectations = Vec::new();
    let mut add = |file, line, check| expectations.push(Expectation { file, line, check });
    if let Some(whole) = files.get(WHOLE_TEXT_FILE) {
        add(WHOLE_TEXT_FILE, None, Check::Whole(whole.into()));
    }
    for (number, line) in (1..).zip(read_list(files, PATTERNS_FILE)) {
        // Whitespace is part of a pattern, also before a `#`.
        if line.is_empty() || line.starts_with(b"#") {
            continue;
        }
        let trace_pattern = line.strip_prefix(ERROR_TRACE_PREFIX);
        let source = trace_pattern.unwrap_or(line);
        match pattern::compile(source) {
            Ok(regex) => {
                let check = Check::Pattern {
                    written: text::display_line(source),
                    regex,
                    needs_error_trace: trace_pattern.is_some(),
                };
                add(PATTERNS_FILE, Some(number), check);
            }
            Err(message) => problems.push(Problem::new(PATTERNS_FILE, message).at(Some(number))),
        }
    }
    if let Some(content) = files.get(ERROR_FILE) {
        let mut part = records::without_bom(content).to_vec();
        part.retain(|byte| !b"\r\n".contains(byte));
        add(ERROR_FILE, None, Check::Contains(part));
    }
    expectations
}

fn words(content: &[u8]) -> Vec<String> {
    let words = text::lines(content).flat_map(|line| line.split(u8::is_ascii_whitespace));
    words
        .filter(|word| !word.is_empty())
        .map(text::display)
        .collect()
}

#[cfg(test)]
pub(crate) mod tests;
