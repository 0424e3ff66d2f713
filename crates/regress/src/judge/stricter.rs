//! What a test states and upstream ignores. Checked only for a test that upstream passes.

use super::expectations::Log;
use super::upstream::describe_missing_artifact;
use super::{Judge, Step};
use crate::contract::Rejection;
use crate::transcript::Stage;

const REJECTING_STAGES: [Stage; 4] = [Stage::Parse, Stage::Frontend, Stage::Backend, Stage::Build];

impl Judge<'_> {
    pub(super) fn check_stricter_rules(&self) -> Step {
        let failed_stage = self
            .get_logs(&REJECTING_STAGES)
            .find(|log| !log.result.succeeded());
        match (failed_stage, self.contract.rejection) {
            (Some(log), Some(rejection)) => self.check_rejection(log, rejection)?,
            // Upstream ignores the exit status of `--ast-json`.
            (Some(log), None) => return Err(log.to_failure("frontend").into()),
            (None, Some(_)) => return Err(self.describe_acceptance().into()),
            (None, None) => self.check_acceptance()?,
        }
        self.check_comptime_output()?;
        self.check_post_script()?;
        self.check_compiler_leaks()
    }

    fn check_rejection(&self, log: Log, rejection: Rejection) -> Step {
        let reason = match rejection {
            _ if log.is_crash() => "compiler-crash",
            Rejection::Frontend => "error-output",
            Rejection::Backend => "wrong-error",
        };
        self.check_all_expectations(log, reason)?;
        if log.is_crash() && !self.contract.has_pinned_text() {
            let failure = log.to_failure(reason);
            return Err(failure.prepend_detail(&log.describe_crash()).into());
        }
        Ok(())
    }

    fn check_acceptance(&self) -> Step {
        if let Some(log) = self.get_logs(&[Stage::Program]).next() {
            return self.check_all_expectations(log, "output");
        }
        let is_artifact_optional = self.contract.has_post_script || !self.contract.flags.is_empty();
        match self.transcript.get(&Stage::Frontend) {
            Some(frontend) if !frontend.produced && !is_artifact_optional => {
                Err(describe_missing_artifact("koruc", "backend.zig").into())
            }
            _ => Ok(()),
        }
    }
}
