//! Which verdicts of a fast path the plain path must confirm.

use std::sync::LazyLock;

use regex::Regex;

use super::Task;
use crate::judge::Failure;
use crate::pipeline::Attempt;

/// Reasons for which the compiler's first diagnostic is the cause, whichever test it was given.
const COMPILER_REASONS: [&str; 4] = ["frontend", "backend", "backend-exec", "compiler-crash"];

/// Returns the cause of the verdict if it is new or in doubt. One confirmation covers all the
/// tests with the same cause.
pub(super) fn find_unconfirmed_cause(attempt: &Attempt, task: &Task) -> Option<String> {
    let failure = attempt.failure.as_ref();
    // A reused verdict was confirmed when it was stored, and a timeout is retried anyway.
    if !attempt.shortcuts.is_any_used()
        || attempt.stopped_at.is_some()
        || failure.is_some_and(Failure::is_timeout)
    {
        return None;
    }
    let previous_reason = task.precedent.failure.as_ref();
    let is_new = match task.test.parked {
        Some(_) => failure.is_none(),
        None => failure.map(|failure| &failure.reason) != previous_reason,
    };
    match (failure, previous_reason) {
        _ if !is_new && !attempt.is_in_doubt => None,
        (Some(failure), _) => Some(describe_cause(failure, task.test.dir.as_str())),
        (None, Some(reason)) if !attempt.is_in_doubt => Some(format!("fixed {reason}")),
        (None, _) => Some(format!("passed {}", task.test.id)),
    }
}

/// Describes `failure` without what differs between the tests that one fault breaks.
fn describe_cause(failure: &Failure, test_directory: &str) -> String {
    static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"thread [0-9]+|0x[0-9a-f]+|:[0-9]+:[0-9]+").expect("the pattern is valid")
    });
    let detail = failure.detail.replace(test_directory, "");
    let diagnostic = (detail.lines()).find(|line| line.contains("error") || line.contains("panic"));
    match diagnostic {
        Some(line) if COMPILER_REASONS.contains(&failure.reason.as_str()) => {
            format!("{} {}", failure.reason, INCIDENTAL.replace_all(line, ""))
        }
        _ => format!("{} {detail}", failure.reason),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cause_ignores_locations_of_compiler_diagnostics_only() {
        let describe = |reason, detail| describe_cause(&Failure::new(reason, detail), "t/1_a");
        assert_eq!(
            describe("backend", "t/1_a/b.zig:3:9: error: no x\n  x();"),
            describe("backend", "t/1_a/b.zig:70:1: error: no x\n  y = x();")
        );
        assert_ne!(
            describe("backend", "error: no x"),
            describe("backend", "error: no y")
        );
        assert_ne!(
            describe("output", "-error\n+0x1"),
            describe("output", "-error\n+0x2")
        );
    }
}
