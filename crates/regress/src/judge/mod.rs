//! The verdict, as a pure function of a test's contract and of what its stages did.
//!
//! The judge also says which stage it needs next, so the runner holds no rule of its own.

mod expectations;
mod lanes;
mod program;
mod stricter;
mod trouble;
mod upstream;

use sandbox::Ending;
use serde::{Deserialize, Serialize};

use crate::contract::{Contract, Problem, RunEnd};
use crate::text;
use crate::transcript::{Stage, StageResult, Transcript};
use expectations::Log;

/// Why there is no pass, yet or at all.
pub(crate) enum Stop {
    Needs(Stage),
    Fails(Failure),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Failure {
    pub reason: String,
    pub detail: String,
    /// Upstream's harness would have passed the test.
    pub stricter: bool,
    /// The machine may be the cause, so this is never cached.
    pub transient: bool,
    /// An expectation file, and the log that may replace it.
    pub blessing: Option<(String, String)>,
}

impl Failure {
    pub fn new(reason: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            detail: detail.into(),
            ..Self::default()
        }
    }

    pub fn of_problems(problems: &[Problem]) -> Self {
        let detail = text::abridge(problems.iter().map(ToString::to_string));
        Self {
            stricter: problems.iter().all(|problem| problem.stricter),
            ..Self::new(problems[0].reason, detail)
        }
    }

    pub fn is_timeout(&self) -> bool {
        is_timeout(&self.reason)
    }

    fn prepend_detail(self, line: &str) -> Self {
        let detail = format!("{line}\n{}", self.detail);
        Self { detail, ..self }
    }
}

pub(crate) fn is_timeout(reason: &str) -> bool {
    reason.starts_with("timeout-")
}

/// In upstream's snapshots, a timeout of the whole test has a sentence as its `reason`.
pub(crate) fn is_upstream_timeout(reason: &str) -> bool {
    reason.starts_with("TIMEOUT after ")
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Fails(failure)
    }
}

type Step<T = ()> = Result<T, Stop>;

pub(crate) struct Judge<'a> {
    pub contract: &'a Contract,
    pub transcript: &'a Transcript,
    pub is_koru: bool,
    pub check_leaks: bool,
}

impl Judge<'_> {
    /// `Ok` is a pass.
    ///
    /// A failure is `stricter` only after every one of upstream's checks has run and passed.
    pub fn verdict(&self) -> Step {
        self.check_upstream_rules()?;
        // These come before the lanes, which overwrite files that `post.sh` may read.
        let stricter_failure = match self.check_stricter_rules() {
            Ok(()) => None,
            Err(Stop::Fails(failure)) if !failure.transient => Some(failure),
            Err(stop) => return Err(stop),
        };
        for lane in &self.contract.lanes {
            self.check_lane(lane)?;
        }
        match stricter_failure.or_else(|| self.find_missing_refusal()) {
            None => Ok(()),
            Some(failure) => Err(Stop::Fails(Failure {
                stricter: self.is_koru,
                ..failure
            })),
        }
    }

    /// The logs of those of `stages` that have run.
    fn get_logs(&self, stages: &[Stage]) -> impl Iterator<Item = Log<'_>> {
        stages
            .iter()
            .filter_map(|&stage| Some(Log::new(stage, self.transcript.get(&stage)?)))
    }

    /// The result of `stage`, which must have run and ended by itself.
    fn require_stage(&self, stage: Stage) -> Step<&StageResult> {
        let result = self.transcript.get(&stage).ok_or(Stop::Needs(stage))?;
        let may_hang = stage == Stage::Program
            && self
                .contract
                .run
                .as_ref()
                .is_some_and(|run| run.end == RunEnd::Timeout);
        match trouble::find(stage, result) {
            Some(failure) if !(may_hang && result.ending == Ending::TimedOut) => {
                Err(failure.into())
            }
            _ => Ok(result),
        }
    }
}

#[cfg(test)]
mod tests;
