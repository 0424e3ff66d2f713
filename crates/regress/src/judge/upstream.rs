//! The decision of upstream's `regression_lib.sh`: its checks, in its order, with its reasons.
//!
//! Upstream reads only the first expectation file that it finds for the stage where a test ends.
//! [`super::stricter`] checks the rest.

use super::expectations::Log;
use super::{Failure, Judge, Step, Stop, trouble};
use crate::contract::{
    ASSERTIONS_FILE, ERROR_FILE, PATTERNS_FILE, Rejection, RunEnd, WHOLE_TEXT_FILE,
};
use crate::text;
use crate::transcript::{Stage, StageResult};

/// Starts a diagnostic of Koru's own, as opposed to one of Zig's.
pub(super) const KORU_DIAGNOSTIC: &str = "error[KORU";

impl Judge<'_> {
    /// `Ok` if upstream passes the test, lanes aside.
    pub(super) fn check_upstream_rules(&self) -> Step {
        if let Some(expected_ast) = &self.contract.ast {
            return self.check_ast(expected_ast);
        }
        if !self.is_koru {
            return self.check_command_build();
        }
        let frontend = self.require_stage(Stage::Frontend)?;
        let expects_frontend_error = self.contract.rejection == Some(Rejection::Frontend);
        match (frontend.succeeded(), expects_frontend_error) {
            (false, true) => self.check_frontend_rejection(Log::new(Stage::Frontend, frontend)),
            (false, false) => Err(Log::new(Stage::Frontend, frontend)
                .to_failure("frontend")
                .into()),
            (true, true) => Err(self.describe_acceptance().into()),
            (true, false) if frontend.produced => self.check_backend(),
            (true, false) if self.contract.run.is_some() => {
                Err(describe_missing_artifact("koruc", "backend.zig").into())
            }
            // A flag such as `--check` ends the compilation in the frontend.
            (true, false) => self.check_compile_only(),
        }
    }

    fn check_ast(&self, expected_ast: &[u8]) -> Step {
        let parse = self.require_stage(Stage::Parse)?;
        let log = Log::new(Stage::Parse, parse);
        if parse.stdout.is_empty() {
            return Err(log.to_failure("ast-gen-empty").into());
        }
        let split_lines = |json| text::lines(<[u8]>::trim_ascii_end(json));
        if split_lines(expected_ast).eq(split_lines(&parse.stdout)) {
            return Ok(());
        }
        let may_bless = parse.succeeded() == self.contract.rejection.is_none() && !log.is_crash();
        Err(Stop::Fails(Failure {
            blessing: may_bless.then(|| ("expected.json".to_owned(), "actual.json".to_owned())),
            ..Failure::new(
                "ast-mismatch",
                text::format_diff(expected_ast, &parse.stdout),
            )
        }))
    }

    /// Another compiler's rejection has no upstream rule, and is left to the stricter ones.
    fn check_command_build(&self) -> Step {
        let build = self.require_stage(Stage::Build)?;
        match (build.succeeded(), self.contract.rejection) {
            (false, Some(_)) => Ok(()),
            (false, None) => Err(Log::new(Stage::Build, build).to_failure("frontend").into()),
            (true, Some(_)) => Err(self.describe_acceptance().into()),
            (true, None) => self.check_executable(build),
        }
    }

    fn check_frontend_rejection(&self, log: Log) -> Step {
        let files = [WHOLE_TEXT_FILE, PATTERNS_FILE, ASSERTIONS_FILE, ERROR_FILE];
        let file = self.contract.find_expectation_file(&files);
        self.check_expectation_file(file, log, "error-output")?;
        self.check_compiler_leaks()?;
        if file.is_none() && text::contains(log.content, KORU_DIAGNOSTIC) {
            return Err(describe_missing_pin(log).into());
        }
        Ok(())
    }

    fn check_backend(&self) -> Step {
        let build = self.require_stage(Stage::BackendBuild)?;
        if !build.succeeded() {
            return Err(Log::new(Stage::BackendBuild, build)
                .to_failure("backend")
                .into());
        }
        if !build.produced {
            return Err(
                Failure::new("backend-move", "zig build made no zig-out/bin/backend").into(),
            );
        }
        let backend = self.require_stage(Stage::Backend)?;
        if backend.succeeded() {
            self.check_executable(backend)
        } else {
            self.check_backend_rejection(Log::new(Stage::Backend, backend))
        }
    }

    fn check_backend_rejection(&self, log: Log) -> Step {
        let contract = self.contract;
        // The leaks of a backend that failed are not looked for.
        let check_leaks = || self.check_leaks_in(&[Stage::Frontend, Stage::BackendBuild]);
        if contract.has_must_error {
            check_leaks()?;
            let file = contract.find_expectation_file(&[PATTERNS_FILE, ASSERTIONS_FILE]);
            if file.is_some() {
                return self.check_expectation_file(file, log, "wrong-error");
            }
            if contract.has_post_script {
                return self.check_post_script();
            }
        }
        let reason = match contract.has_must_error || contract.allows_host_error {
            true => "no-error-pin",
            false => "backend-exec",
        };
        let is_host_error = !text::contains(log.content, KORU_DIAGNOSTIC);
        if contract.allows_host_error && is_host_error {
            return check_leaks();
        }
        if let Some(file) = contract.find_expectation_file(&[ERROR_FILE]) {
            self.check_expectation_file(Some(file), log, reason)?;
            return check_leaks();
        }
        Err(Stop::Fails(match contract.rejection {
            None => log.to_failure(reason),
            Some(_) => Failure {
                reason: reason.to_owned(),
                ..describe_missing_pin(log)
            },
        }))
    }

    fn check_executable(&self, compilation: &StageResult) -> Step {
        if !compilation.produced {
            return Err(describe_missing_artifact("the compiler", "executable").into());
        }
        let Some(run) = &self.contract.run else {
            return self.check_compile_only();
        };
        let program = self.require_stage(Stage::Program)?;
        self.check_program_exit(run, program)?;
        if run.end == RunEnd::Timeout {
            return Ok(());
        }
        self.check_comptime_output()?;
        let files = [WHOLE_TEXT_FILE, PATTERNS_FILE, ASSERTIONS_FILE];
        let file = self.contract.find_expectation_file(&files);
        self.check_expectation_file(file, Log::new(Stage::Program, program), "output")?;
        if file != Some(ASSERTIONS_FILE) {
            self.check_post_script()?;
        }
        self.check_compiler_leaks()
    }

    fn check_compile_only(&self) -> Step {
        let result = self
            .check_post_script()
            .and_then(|()| self.check_laziness())
            .and_then(|()| self.check_compiler_leaks());
        match result {
            Ok(()) if self.contract.has_must_error => Err(self.describe_acceptance().into()),
            // The reason stays upstream's, but the detail names the cause.
            Err(Stop::Fails(failure)) if self.contract.rejection.is_some() => Err(failure
                .prepend_detail(&self.describe_acceptance().detail)
                .into()),
            result => result,
        }
    }

    fn check_laziness(&self) -> Step {
        let Some(cause) = self.contract.laziness else {
            return Ok(());
        };
        let detail = format!(
            "never run, though {cause}; add MUST_RUN, or COMPILE_ONLY if compiling is enough"
        );
        Err(Failure::new("compile-only-lazy", detail).into())
    }

    pub(super) fn check_post_script(&self) -> Step {
        if !self.contract.has_post_script {
            return Ok(());
        }
        let post = self.require_stage(Stage::Post)?;
        if post.succeeded() {
            return Ok(());
        }
        let detail = format!(
            "post.sh {}\n{}",
            post.ending,
            text::last_lines(&post.stdout)
        );
        Err(Failure::new("post-validation", detail).into())
    }

    pub(super) fn check_compiler_leaks(&self) -> Step {
        self.check_leaks_in(&[
            Stage::Frontend,
            Stage::Build,
            Stage::BackendBuild,
            Stage::Backend,
        ])
    }

    fn check_leaks_in(&self, stages: &[Stage]) -> Step {
        if !self.check_leaks {
            return Ok(());
        }
        for log in self.get_logs(stages) {
            let Some(line) = text::lines(log.content).find(|line| trouble::reports_leak(line))
            else {
                continue;
            };
            let reason = match log.stage {
                Stage::BackendBuild => "leak-backend-compile",
                Stage::Backend => "leak-backend-exec",
                _ => "leak-frontend",
            };
            return Err(Failure::new(reason, text::display_line(line)).into());
        }
        Ok(())
    }

    pub(super) fn describe_acceptance(&self) -> Failure {
        let reason = match self.contract.rejection {
            Some(Rejection::Frontend) => "expected-error-missing",
            _ => "must-error-passed",
        };
        Failure::new(
            reason,
            "the compiler accepted a program that it must reject",
        )
    }
}

fn describe_missing_pin(log: Log) -> Failure {
    let advice = match log.stage {
        Stage::Backend => {
            "the rejection is not pinned: give its text in expected_error.txt, or add a MUST_ERROR \
             file and expected_patterns.txt, an EXPECT assertion or post.sh"
        }
        _ => "the KORU diagnostic is not pinned: give its text in expected_error.txt",
    };
    log.to_failure("no-error-pin").prepend_detail(advice)
}

pub(super) fn describe_missing_artifact(producer: &str, artifact: &str) -> Failure {
    let detail = format!("{producer} exited with 0 but wrote no {artifact}");
    Failure::new("no-exe", detail)
}
