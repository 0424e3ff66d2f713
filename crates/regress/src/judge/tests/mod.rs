mod lanes;
mod rejections;

use std::time::Duration;

use sandbox::Ending::{Exited, Killed, Signaled, TimedOut, TooMuchOutput};

use super::program::LEAK_CHECK_FAILED;
use super::*;
use crate::contract::tests::files;

/// What a stage does; any stage that a case leaves out succeeds in silence.
type Does<'a> = (Stage, Ending, &'a str);

const PANIC: &str = "thread 7 panic: index out of bounds";
const FRONTEND_ERROR: &str = "EXPECT=FRONTEND_COMPILE_ERROR";

fn judged(specs: &[&str], stages: &[Does], is_koru: bool) -> Result<(), Failure> {
    let contract = Contract::parse(&crate::contract::Files {
        is_koru,
        ..files(specs)
    })
    .map_err(|problems| Failure::of_problems(&problems))?;
    let mut transcript = Transcript::new();
    loop {
        let judge = Judge {
            contract: &contract,
            transcript: &transcript,
            is_koru,
            check_leaks: true,
        };
        let stage = match judge.verdict() {
            Ok(()) => return Ok(()),
            Err(Stop::Fails(failure)) => return Err(failure),
            Err(Stop::Needs(stage)) => stage,
        };
        let &(_, ending, said) =
            stages
                .iter()
                .find(|does| does.0 == stage)
                .unwrap_or(&(stage, Exited(0), ""));
        let on_stderr =
            stage.log_names().1.is_some() && !matches!(stage, Stage::Parse | Stage::BuildInfo);
        let (stdout, stderr) = if on_stderr { ("", said) } else { (said, "") };
        let result = StageResult {
            ending,
            stdout: stdout.into(),
            stderr: stderr.into(),
            produced: match stage {
                Stage::LaneBuild(_) if ending != Exited(0) => false,
                _ => said != "nothing",
            },
            timeout: Duration::from_secs(30),
            address_space: None,
            disk_full: false,
        };
        transcript.insert(stage, result);
    }
}

/// `verdict` is `pass` or a reason, with `!` after one that only the stricter rules cause.
#[track_caller]
fn check(specs: &[&str], stages: &[Does], verdict: &str) {
    let shown = |failure: Failure| {
        format!(
            "{}{}",
            failure.reason,
            if failure.stricter { "!" } else { "" }
        )
    };
    assert_eq!(
        judged(specs, stages, true)
            .err()
            .map_or("pass".into(), shown),
        verdict
    );
}

#[test]
fn each_stage_has_its_reason() {
    check(&[], &[], "pass");
    check(&[], &[(Stage::Frontend, Exited(1), "")], "frontend");
    check(&[], &[(Stage::BackendBuild, Exited(1), "")], "backend");
    check(&[], &[(Stage::Backend, Signaled(6), PANIC)], "backend-exec");
    check(&[], &[(Stage::Backend, Exited(0), "nothing")], "no-exe");
    check(
        &["post.sh"],
        &[(Stage::Post, Exited(1), "")],
        "post-validation",
    );
}

#[test]
fn frontend_without_a_backend_passes_only_a_compile_only_test_that_explains_it() {
    let stages = [
        (Stage::Frontend, Exited(0), "nothing"),
        (Stage::BackendBuild, Exited(1), ""),
    ];
    check(&["COMPILER_FLAGS=--check"], &stages, "pass");
    check(&["post.sh"], &stages, "pass");
    check(&[], &stages, "no-exe!");
    check(&["MUST_RUN", "COMPILER_FLAGS=--check"], &stages, "no-exe");
}

#[test]
fn output_mismatch_is_stricter_only_in_a_file_that_upstream_skips() {
    let prints_a = (Stage::Program, Exited(0), "a");
    check(
        &["MUST_RUN", "EXPECT=NOT_CONTAINS a"],
        &[prints_a],
        "output",
    );
    let two_files = [
        "MUST_RUN",
        "expected.txt=a",
        "EXPECT=NOT_CONTAINS a",
        "post.sh",
    ];
    check(&two_files, &[prints_a], "output!");

    let failing_script = [prints_a, (Stage::Post, Exited(1), "")];
    check(&two_files, &failing_script, "post-validation");
    check(
        &["MUST_RUN", "EXPECT=CONTAINS a", "post.sh"],
        &failing_script,
        "post-validation!",
    );
    let leak = (Stage::Frontend, Exited(0), "memory address 0x1 leaked");
    check(&two_files, &[prints_a, leak], "leak-frontend");
    check(
        &["MUST_RUN", "expected.txt=a"],
        &[(Stage::Program, Exited(0), "a\0")],
        "output!",
    );
}

#[test]
fn the_machines_trouble_is_no_rejection_and_is_never_kept() {
    let cases = [
        (Killed, "", "killed"),
        (Exited(137), "", "killed"),
        (
            Exited(1),
            "Error: koru-xtask: zig was ended by signal 9\n",
            "killed",
        ),
        (Exited(1), "error: No space left on device", "disk-full"),
        (TimedOut, "", "timeout-30s"),
        (TooMuchOutput, "", "output-limit"),
    ];
    for (ending, said, reason) in cases {
        let failure = judged(&["MUST_FAIL"], &[(Stage::Backend, ending, said)], true).unwrap_err();
        assert_eq!((failure.reason.as_str(), failure.transient), (reason, true));
    }
}

#[test]
fn a_programs_exit_is_part_of_the_verdict() {
    let prints_a = ["MUST_RUN", "expected.txt=a"];
    check(&prints_a, &[(Stage::Program, Exited(0), "a  \n\n")], "pass");
    check(
        &prints_a,
        &[(Stage::Program, Signaled(11), "a")],
        "crash-139",
    );
    check(
        &prints_a,
        &[(Stage::Program, Signaled(11), "b")],
        "crash-139",
    );
    check(
        &prints_a,
        &[(Stage::Program, TooMuchOutput, "a")],
        "output-limit",
    );
    check(&["MUST_RUN"], &[(Stage::Program, Exited(3), "")], "crash-3");

    let traps = [
        "MUST_RUN",
        "EXPECT_TRAP=# abort\n134\n1",
        "expected_patterns.txt=boom",
    ];
    check(&traps, &[(Stage::Program, Signaled(6), "boom")], "pass");
    check(
        &traps,
        &[(Stage::Program, Signaled(11), "boom")],
        "trap-exit-139",
    );
    check(
        &traps,
        &[(Stage::Program, Exited(0), "boom")],
        "expect-trap-but-exited-clean",
    );
    check(&traps, &[(Stage::Program, Exited(1), "other")], "output");
    check(&traps, &[(Stage::Program, Killed, "boom")], "killed");

    let hangs = ["MUST_RUN", "EXPECT_TIMEOUT"];
    check(&hangs, &[(Stage::Program, TimedOut, "")], "pass");
    check(&hangs, &[], "expect-timeout-but-finished");
    check(&hangs, &[(Stage::Program, Killed, "")], "killed");
    check(&hangs, &[(Stage::Backend, TimedOut, "")], "timeout-30s");
}

#[test]
fn only_a_clean_mismatch_may_be_blessed() {
    let blessing = |specs: &[&str], does| judged(specs, &[does], true).unwrap_err().blessing;
    let prints_a = ["MUST_RUN", "expected.txt=a"];
    assert_eq!(
        blessing(&prints_a, (Stage::Program, Exited(0), "b")),
        Some(("expected.txt".into(), "actual.txt".into()))
    );
    assert_eq!(
        blessing(&prints_a, (Stage::Program, Signaled(11), "b")),
        None
    );
    assert_eq!(blessing(&prints_a, (Stage::Program, TimedOut, "b")), None);
    assert_eq!(
        blessing(
            &[FRONTEND_ERROR, "expected.txt=a"],
            (Stage::Frontend, Signaled(6), PANIC)
        ),
        None
    );
}

#[test]
fn leaks_turn_a_pass_into_a_failure() {
    let leak = "error(gpa): memory address 0x7f leaked:";
    check(&[], &[(Stage::Frontend, Exited(0), leak)], "leak-frontend");
    check(
        &[],
        &[(Stage::BackendBuild, Exited(0), leak)],
        "leak-backend-compile",
    );
    check(
        &[],
        &[(Stage::Backend, Exited(0), leak)],
        "leak-backend-exec",
    );
    check(
        &["MUST_RUN"],
        &[(Stage::Program, Exited(1), LEAK_CHECK_FAILED)],
        "leak-output",
    );
}

#[test]
fn a_test_that_ought_to_run_may_not_just_compile() {
    check(&["input.kz=std.debug.print"], &[], "compile-only-lazy");
    check(
        &["input.kz=~proc f {\n return .{};"],
        &[],
        "compile-only-lazy",
    );
    check(&["input.kz=~proc f {}"], &[], "pass");
    check(&["input.k=std.debug.print"], &[], "pass");
    check(&["input.kz=std.debug.print", "COMPILE_ONLY"], &[], "pass");
    check(
        &["input.kz=std.debug.print", "expected_error.txt=no"],
        &[(Stage::Backend, Exited(1), "no")],
        "pass",
    );
}

#[test]
fn comptime_lines_are_whole_and_in_order() {
    let specs = ["MUST_RUN", "expected_comptime.txt=one\r\ntwo\r\n"];
    check(
        &specs,
        &[(Stage::Backend, Exited(0), "one\nnoise\ntwo")],
        "pass",
    );
    check(
        &specs,
        &[(Stage::Backend, Exited(0), "two\none")],
        "comptime-output",
    );
    check(
        &specs,
        &[(Stage::Backend, Exited(0), "one \ntwo")],
        "comptime-output",
    );
}

#[test]
fn a_parser_test_checks_the_ast_and_the_exit() {
    let specs = ["PARSER_TEST", "expected.json={\r\n}\r\n"];
    check(
        &specs,
        &[
            (Stage::Parse, Exited(0), "{\n}"),
            (Stage::Frontend, Exited(1), ""),
        ],
        "pass",
    );
    check(
        &specs,
        &[(Stage::Parse, Exited(0), "{ \n}")],
        "ast-mismatch",
    );
    check(&specs, &[], "ast-gen-empty");
    check(&specs, &[(Stage::Parse, Exited(1), "{\n}")], "frontend!");
    let lenient = ["PARSER_TEST", "expected.json={}", FRONTEND_ERROR];
    check(&lenient, &[(Stage::Parse, Exited(1), "{}")], "pass");
    check(
        &lenient,
        &[(Stage::Parse, Exited(0), "{}")],
        "expected-error-missing!",
    );
}
