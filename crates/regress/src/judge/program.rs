//! How a test's program ended, and what it printed while it was compiled.

use sandbox::Ending;

use super::{Failure, Judge, Step, trouble};
use crate::contract::{Run, RunEnd};
use crate::text;
use crate::transcript::{Stage, StageResult};

pub(super) const LEAK_CHECK_FAILED: &str = "KORU LEAK CHECK FAILED";

impl Judge<'_> {
    pub(super) fn check_program_exit(&self, run: &Run, program: &StageResult) -> Step {
        if !program.produced {
            return Err(Failure::new("no-exe", text::last_lines(&program.stdout)).into());
        }
        let code = program.exit_code();
        let has_leaked = text::contains(&program.stdout, LEAK_CHECK_FAILED);
        let create_failure = |reason: &str| Failure::new(reason, describe_exit(program));
        let failure = match &run.end {
            RunEnd::Timeout if program.ending == Ending::TimedOut => return Ok(()),
            RunEnd::Timeout if code == 0 => create_failure("expect-timeout-but-finished"),
            RunEnd::Trap(_) if code == 0 => create_failure("expect-trap-but-exited-clean"),
            RunEnd::Trap(codes) if codes.is_empty() || codes.contains(&code) => return Ok(()),
            RunEnd::Trap(codes) => create_failure(&format!("trap-exit-{code}"))
                .prepend_detail(&format!("EXPECT_TRAP lists {codes:?}")),
            _ if has_leaked && self.check_leaks => {
                Failure::new("leak-output", text::first_diagnostic(&program.stdout))
            }
            // Koru's own leak check exits with 1.
            RunEnd::Clean if code == 0 || (has_leaked && code == 1) => return Ok(()),
            RunEnd::Clean | RunEnd::Timeout => create_failure(&format!("crash-{code}")),
        };
        Err(failure.into())
    }

    pub(super) fn check_comptime_output(&self) -> Step {
        let expected_lines = &self.contract.comptime_lines;
        if expected_lines.is_empty() {
            return Ok(());
        }
        let output: Vec<u8> = self
            .get_logs(&[Stage::Backend, Stage::Build])
            .flat_map(|log| [&log.result.stdout, &log.result.stderr])
            .flatten()
            .copied()
            .collect();
        let mut lines = text::lines(&output);
        let Some(missing) = expected_lines
            .iter()
            .find(|expected| !lines.any(|line| line == expected.as_slice()))
        else {
            return Ok(());
        };
        let detail = format!(
            "expected_comptime.txt: not printed, or out of order: {}",
            text::display_line(missing)
        );
        Err(Failure::new("comptime-output", detail).into())
    }
}

/// The exit status of `program`, and the end of its output.
pub(super) fn describe_exit(program: &StageResult) -> String {
    format!(
        "{}\n{}",
        trouble::describe_end("the program", program),
        text::last_lines(&program.stdout)
    )
}
