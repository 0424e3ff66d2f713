//! Checks a test's expectations against the log of one stage.

use super::{Failure, Judge, Step, trouble};
use crate::contract::{Check, Expectation, RunEnd, WHOLE_TEXT_FILE};
use crate::text;
use crate::transcript::{Stage, StageResult};

/// The stream of a stage that holds its diagnostics, or a program's output.
#[derive(Clone, Copy)]
pub(super) struct Log<'a> {
    pub stage: Stage,
    pub result: &'a StageResult,
    pub content: &'a [u8],
    is_stderr: bool,
}

impl<'a> Log<'a> {
    pub fn new(stage: Stage, result: &'a StageResult) -> Self {
        let is_stderr = match stage {
            // Some compilers report on stdout.
            Stage::Build => !result.stderr.is_empty(),
            _ => stage.log_names().1.is_some(),
        };
        Self {
            stage,
            result,
            content: if is_stderr {
                &result.stderr
            } else {
                &result.stdout
            },
            is_stderr,
        }
    }

    /// Whether the stage is a compiler that died instead of reporting an error.
    pub fn is_crash(self) -> bool {
        self.stage != Stage::Program && trouble::is_crash(self.result, self.content)
    }

    pub fn describe_crash(self) -> String {
        format!("the compiler crashed: it {}", self.result.ending)
    }

    /// A failure whose detail is the first diagnostic.
    pub fn to_failure(self, reason: &str) -> Failure {
        let mut detail = text::first_diagnostic(self.content);
        if detail.is_empty() {
            detail = format!("it {} and printed no diagnostic", self.result.ending);
        }
        Failure::new(reason, detail)
    }

    fn get_file_name(self) -> String {
        match self.stage.log_names() {
            (_, Some(stderr_name)) if self.is_stderr => stderr_name.to_owned(),
            (stdout_name, _) => stdout_name,
        }
    }
}

impl Judge<'_> {
    /// Fails if an expectation in `file` is unmet as upstream reads it. The detail has all unmet ones.
    pub(super) fn check_expectation_file(
        &self,
        file: Option<&str>,
        log: Log,
        reason: &str,
    ) -> Step {
        let is_read = |expectation: &&Expectation| Some(expectation.file) == file;
        for expectation in self.contract.expectations.iter().filter(is_read) {
            let is_met = match &expectation.check {
                Check::Whole(expected) => text::is_same_without_nul(expected, log.content),
                _ => self.is_met(expectation, log)?,
            };
            if !is_met {
                return self.check_all_expectations(log, reason);
            }
        }
        Ok(())
    }

    pub(super) fn check_all_expectations(&self, log: Log, reason: &str) -> Step {
        let mut unmet = Vec::new();
        for expectation in &self.contract.expectations {
            if !self.is_met(expectation, log)? {
                unmet.push(expectation);
            }
        }
        if unmet.is_empty() {
            return Ok(());
        }
        let log_name = log.get_file_name();
        let mismatches = unmet.iter().map(|unmet| describe_mismatch(unmet, log));
        let mut failure = Failure::new(reason, text::abridge(mismatches));
        let is_clean_run = (self.contract.run.as_ref()).is_none_or(|run| run.end == RunEnd::Clean);
        if !unmet.iter().any(|unmet| unmet.file == WHOLE_TEXT_FILE) {
            let diagnostic = text::first_diagnostic(log.content);
            failure.detail = format!("{}\n{log_name} has:\n{diagnostic}", failure.detail);
        } else if is_clean_run && !log.is_crash() {
            failure.blessing = Some((WHOLE_TEXT_FILE.to_owned(), log_name));
        }
        if log.is_crash() {
            failure = failure.prepend_detail(&log.describe_crash());
        }
        Err(failure.into())
    }

    fn is_met(&self, expectation: &Expectation, log: Log) -> Step<bool> {
        let actual = log.content;
        Ok(match &expectation.check {
            Check::Whole(expected) => text::same(expected, actual),
            Check::Pattern {
                regex,
                needs_error_trace,
                ..
            } => {
                text::lines(actual).any(|line| regex.is_match(line))
                    || (*needs_error_trace && self.is_error_tracing_off()?)
            }
            Check::Contains(part) => !actual.is_empty() && text::contains(actual, part),
            Check::Lacks(part) => !text::contains(actual, part),
            Check::ErrorAt { line, column } => {
                text::lines(actual).any(|diagnostic| points_at(diagnostic, *line, *column))
            }
        })
    }

    /// Only an explicit `false` counts: a koruc that cannot answer must still print the trace.
    fn is_error_tracing_off(&self) -> Step<bool> {
        if !self.is_koru {
            return Ok(false);
        }
        let build_info = self.require_stage(Stage::BuildInfo)?;
        Ok(
            serde_json::from_slice::<serde_json::Value>(&build_info.stdout)
                .is_ok_and(|info| info["error_return_tracing"] == false),
        )
    }
}

fn describe_mismatch(expectation: &Expectation, log: Log) -> String {
    let mismatch = match &expectation.check {
        Check::Whole(expected) => format!(
            "differs from {}\n{}",
            log.get_file_name(),
            text::format_diff(expected, log.content)
        ),
        Check::Pattern { written, .. } => format!("no line matches `{written}`"),
        Check::Contains(part) => format!("`{}` is missing", text::display_line(part)),
        Check::Lacks(part) => format!("`{}` must not appear", text::display_line(part)),
        Check::ErrorAt { line, column } => {
            format!("no diagnostic points at {line}{}", format_suffix(*column))
        }
    };
    let location = format_suffix(expectation.line);
    format!("{}{location}: {mismatch}", expectation.file)
}

fn format_suffix(number: Option<impl std::fmt::Display>) -> String {
    number
        .map(|number| format!(":{number}"))
        .unwrap_or_default()
}

/// Whether `diagnostic` has `-->` and then `:LINE:`, or `:LINE:COLUMN`.
fn points_at(diagnostic: &[u8], line: u32, column: Option<u32>) -> bool {
    let Some(arrow_index) = memchr::memmem::find(diagnostic, b"-->") else {
        return false;
    };
    let location = &diagnostic[arrow_index..];
    let Some(column) = column else {
        return text::contains(location, format!(":{line}:"));
    };
    let expected = format!(":{line}:{column}");
    memchr::memmem::find_iter(location, &expected).any(|index| {
        !location
            .get(index + expected.len())
            .is_some_and(u8::is_ascii_digit)
    })
}
