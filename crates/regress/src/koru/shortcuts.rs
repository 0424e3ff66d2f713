//! The fast paths that an attempt took, and when they leave its verdict in doubt.

use std::time::Duration;

use sandbox::Ending;
use toolchain::NO_STACK_TRACE;

use crate::contract::{Check, Contract, Expectation};
use crate::text;
use crate::transcript::{Stage, StageResult, Transcript};

/// An optimised build is at most this many times faster than a Debug one.
const MAX_SPEEDUP: u32 = 20;

/// The builds that an attempt used in place of the plain koruc and clean Debug builds.
/// None of them prints stack traces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Shortcuts {
    pub optimized_koruc: bool,
    pub optimized_backend: bool,
    pub incremental_backend: bool,
    pub incremental_program: bool,
}

impl Shortcuts {
    pub fn is_any_used(self) -> bool {
        self != Self::default()
    }

    /// Whether a stage that took `elapsed` could have exceeded `timeout` with Debug builds.
    pub fn could_time_out_unoptimized(
        self,
        stage: Stage,
        elapsed: Duration,
        timeout: Duration,
    ) -> bool {
        let is_optimized = match stage {
            Stage::Parse | Stage::Frontend => self.optimized_koruc,
            Stage::Backend => self.optimized_backend,
            _ => false,
        };
        is_optimized && elapsed * MAX_SPEEDUP > timeout
    }

    /// Whether one of these builds crashed, or omitted a stack trace that a check could have read.
    pub fn is_verdict_in_doubt(
        self,
        contract: &Contract,
        transcript: &Transcript,
        passed: bool,
    ) -> bool {
        // More text cannot undo a match that was found.
        let holds_with_more_text = |expectation: &Expectation| {
            let check = &expectation.check;
            passed
                && matches!(
                    check,
                    Check::Contains(_) | Check::ErrorAt { .. } | Check::Pattern { .. }
                )
        };
        let is_compiler_output_read = contract.has_post_script
            || (contract.rejection.is_some()
                && !contract.expectations.iter().all(holds_with_more_text));
        transcript.iter().any(|(stage, result)| {
            let (is_shortcut, is_trace_missed) = match stage {
                Stage::Parse | Stage::Frontend => (
                    self.optimized_koruc,
                    is_compiler_output_read && has_returned_error(result),
                ),
                Stage::Backend => (
                    self.incremental_backend || self.optimized_backend,
                    is_compiler_output_read && text::contains(&result.stderr, NO_STACK_TRACE),
                ),
                Stage::Program => (
                    self.incremental_program,
                    text::contains(&result.stdout, NO_STACK_TRACE),
                ),
                _ => return false,
            };
            is_shortcut && (is_trace_missed || matches!(result.ending, Ending::Signaled(_)))
        })
    }
}

/// Whether a Zig `main` returned an error, after whose name a Debug build prints a return trace.
fn has_returned_error(result: &StageResult) -> bool {
    let error_names = text::lines(&result.stderr).filter_map(|line| line.strip_prefix(b"error: "));
    error_names.last().is_some_and(|name| {
        name.iter()
            .all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
    })
}
