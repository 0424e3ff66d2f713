//! The `LANGUAGES` lanes: the same program through another emitter must print the same text.

use super::expectations::Log;
use super::program::describe_exit;
use super::trouble::CHILD_SIGNALLED;
use super::upstream::KORU_DIAGNOSTIC;
use super::{Failure, Judge, Step};
use crate::contract::{Lane, Language};
use crate::text;
use crate::transcript::Stage;

impl Judge<'_> {
    /// `Ok` if upstream passes `lane`.
    pub(super) fn check_lane(&self, lane: &Lane) -> Step {
        let stage = Stage::LaneBuild(lane.language);
        let build = Log::new(stage, self.require_stage(stage)?);
        match (lane.language, &lane.refusal) {
            (Language::C, Some(pins)) => check_c_refusal(build, pins),
            (Language::C, None) => self.check_c_program(build),
            _ => self.check_cross_target(lane, build),
        }
    }

    /// Upstream ignores `JS_REFUSES` and `CS_REFUSES` when the lane compiles.
    pub(super) fn find_missing_refusal(&self) -> Option<Failure> {
        let lane = self.contract.lanes.iter().find(|lane| {
            let build = self.transcript.get(&Stage::LaneBuild(lane.language));
            lane.language != Language::C
                && lane.refusal.is_some()
                && build.is_some_and(|build| build.succeeded())
        })?;
        Some(Failure::new(
            format!("{}-not-refused", lane.language.name()),
            "koruc accepted a program that it must refuse",
        ))
    }

    fn check_cross_target(&self, lane: &Lane, build: Log) -> Step {
        let format_reason = |suffix: &str| format!("{}-{suffix}", lane.language.name());
        if !build.result.succeeded() {
            return match &lane.refusal {
                Some(pins) if pins.is_empty() || contains_any(build, pins) => Ok(()),
                _ => Err(build.to_failure(&format_reason("compile")).into()),
            };
        }
        if !build.result.produced {
            let detail = "koruc exited with 0 but emitted nothing";
            return Err(Failure::new(format_reason("noemit"), detail).into());
        }
        let actual = self.require_lane_output(lane.language)?;
        match self.contract.get_expected_text() {
            Some(expected) if !text::same(expected, actual) => Err(Failure::new(
                format_reason("mismatch"),
                text::format_diff(expected, actual),
            )
            .into()),
            _ => Ok(()),
        }
    }

    fn check_c_program(&self, build: Log) -> Step {
        if !(build.result.succeeded() && build.result.produced) {
            return Err(build.to_failure("c-emit").into());
        }
        let zig_program = self.transcript.get(&Stage::Program);
        let Some((expected, zig_program)) = self.contract.get_expected_text().zip(zig_program)
        else {
            let detail = "the C lane needs MUST_RUN and expected.txt, or C_REFUSES";
            return Err(Failure::new("c-baseline", detail).into());
        };
        for stage in [Stage::LaneLink(Language::C), Stage::CRelink] {
            let link = self.require_stage(stage)?;
            if !(link.succeeded() && link.produced) {
                return Err(Log::new(stage, link).to_failure("c-compile").into());
            }
        }
        if !self.require_stage(Stage::CCompare)?.succeeded() {
            let detail = "two compilations of output_emitted.c gave different executables";
            return Err(Failure::new("c-nondeterministic", detail).into());
        }
        let actual = self.require_lane_output(Language::C)?;
        let (name, expected) = if actual != zig_program.stdout {
            ("the Zig program's output", zig_program.stdout.as_slice())
        } else if actual != expected && actual != text::normalize_encoding(expected) {
            ("expected.txt", expected)
        } else {
            return Ok(());
        };
        let detail = match text::same(expected, actual) {
            true => {
                format!("differs from {name} in trailing whitespace, which counts in the C lane")
            }
            false => format!(
                "differs from {name}\n{}",
                text::format_diff(expected, actual)
            ),
        };
        Err(Failure::new("c-mismatch", detail).into())
    }

    /// The output of the lane's program, which must exit with 0.
    fn require_lane_output(&self, language: Language) -> Step<&[u8]> {
        let program = self.require_stage(Stage::LaneRun(language))?;
        let detail = match (program.produced, program.succeeded()) {
            (true, true) => return Ok(&program.stdout),
            (true, false) => describe_exit(program),
            (false, _) => text::last_lines(&program.stdout),
        };
        Err(Failure::new(format!("{}-runtime", language.name()), detail).into())
    }
}

fn check_c_refusal(build: Log, pins: &[Vec<u8>]) -> Step {
    let cause = if build.result.produced {
        "koruc emitted C for a program that it must refuse"
    } else if build.result.exit_code() >= 126 || text::contains(build.content, CHILD_SIGNALLED) {
        "the compiler crashed"
    } else if !text::contains(build.content, KORU_DIAGNOSTIC) {
        "the refusal has no KORU diagnostic"
    } else if !contains_any(build, pins) {
        "the refusal lacks the text of C_REFUSES"
    } else {
        return Ok(());
    };
    Err(build.to_failure("c-refusal").prepend_detail(cause).into())
}

fn contains_any(log: Log, pins: &[Vec<u8>]) -> bool {
    pins.iter().any(|pin| text::contains(log.content, pin))
}
