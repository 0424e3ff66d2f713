//! Tests that demand a rejection: which of them upstream passes, and with which reason it fails them.

use super::*;

const DIAGNOSTIC: &str = "error[KORU025]: no such label\n  --> a/input.kz:3:14\n";
const ZIG_ERROR: &str = "output_emitted.zig:1:2: error: undeclared";
const BACKEND_ERROR: &str = "EXPECT=BACKEND_COMPILE_ERROR";

#[track_caller]
fn check_frontend(specs: &[&str], stderr: &str, verdict: &str) {
    check(specs, &[(Stage::Frontend, Exited(1), stderr)], verdict);
}

#[track_caller]
fn check_backend(specs: &[&str], stderr: &str, verdict: &str) {
    check(specs, &[(Stage::Backend, Exited(1), stderr)], verdict);
}

#[test]
fn rejection_counts_only_in_the_named_stage() {
    let must_error = ["MUST_ERROR", "expected_error.txt=label"];
    check_backend(&must_error, DIAGNOSTIC, "pass");
    check_frontend(&must_error, DIAGNOSTIC, "frontend");
    check(
        &must_error,
        &[(Stage::BackendBuild, Exited(1), DIAGNOSTIC)],
        "backend",
    );
    check_backend(&[FRONTEND_ERROR], "", "expected-error-missing");
}

#[test]
fn accepted_program_is_stricter_only_without_a_must_error_file() {
    check(
        &["MUST_ERROR", "expected_error.txt=no"],
        &[],
        "must-error-passed",
    );
    for spec in [
        "MUST_FAIL",
        "expected_error.txt=no",
        "EXPECT=BACKEND_RUNTIME_ERROR",
        "EXPECT=MUST_ERROR\nCONTAINS no",
    ] {
        check(&[spec], &[], "must-error-passed!");
    }
}

#[test]
fn accepted_program_still_gets_upstreams_later_checks() {
    let failing_script = [(Stage::Post, Exited(1), "")];
    check(
        &["expected_error.txt=no", "post.sh"],
        &failing_script,
        "post-validation",
    );
    let lazy = ["expected_error.txt=no", "input.kz=std.debug.print"];
    let failure = judged(&lazy, &[], true).unwrap_err();
    assert_eq!(
        (failure.reason.as_str(), failure.stricter),
        ("compile-only-lazy", false)
    );
    assert!(failure.detail.starts_with("the compiler accepted"));
}

#[test]
fn changed_diagnostic_is_never_stricter_where_upstream_reads_the_pin() {
    for pin in [
        "expected.txt=other",
        "expected_patterns.txt=other",
        "expected_error.txt=other",
    ] {
        check_frontend(&[FRONTEND_ERROR, pin], DIAGNOSTIC, "error-output");
    }
    check_frontend(
        &[&format!("{FRONTEND_ERROR}\nCONTAINS other")],
        DIAGNOSTIC,
        "error-output",
    );
    for (specs, reason) in [
        (["MUST_ERROR", "EXPECT=CONTAINS other"], "wrong-error"),
        (["MUST_ERROR", "EXPECT=ERROR_AT 4"], "wrong-error"),
        (["MUST_ERROR", "expected_error.txt=other"], "no-error-pin"),
        ([BACKEND_ERROR, "expected_error.txt=other"], "no-error-pin"),
        (
            ["EXPECT=BACKEND_EXEC_ERROR", "expected_error.txt=other"],
            "backend-exec",
        ),
    ] {
        check_backend(&specs, DIAGNOSTIC, reason);
    }
}

#[test]
fn expectation_that_upstream_skips_is_stricter() {
    let specs = [
        FRONTEND_ERROR,
        "expected_patterns.txt=^error",
        "expected_error.txt=other",
    ];
    check_frontend(&specs, DIAGNOSTIC, "error-output!");
    let specs = [
        "MUST_ERROR",
        "EXPECT=CONTAINS label",
        "expected_error.txt=other",
    ];
    check_backend(&specs, DIAGNOSTIC, "wrong-error!");
    check_backend(
        &[BACKEND_ERROR, "expected_error.txt=other"],
        ZIG_ERROR,
        "wrong-error!",
    );

    let stages = [
        (Stage::Backend, Exited(1), DIAGNOSTIC),
        (Stage::Post, Exited(1), ""),
    ];
    check(&["MUST_ERROR", "post.sh"], &stages, "post-validation");
    check(
        &["MUST_ERROR", "EXPECT=CONTAINS label", "post.sh"],
        &stages,
        "post-validation!",
    );
    // Upstream runs the script instead of reading expected_error.txt.
    check(
        &["MUST_ERROR", "expected_error.txt=other", "post.sh"],
        &stages,
        "post-validation",
    );
}

#[test]
fn bare_stage_keyword_accepts_only_a_host_error() {
    check_frontend(&[FRONTEND_ERROR], "error[PARSE003]: no", "pass");
    check_frontend(&[FRONTEND_ERROR], DIAGNOSTIC, "no-error-pin");
    check_backend(&[BACKEND_ERROR], ZIG_ERROR, "pass");
    check_backend(&[BACKEND_ERROR], DIAGNOSTIC, "no-error-pin");
}

#[test]
fn rejection_that_upstream_does_not_expect_fails() {
    check_backend(&["MUST_FAIL"], ZIG_ERROR, "backend-exec");
    check_backend(
        &["EXPECT=BACKEND_EXEC_ERROR\nCONTAINS label"],
        DIAGNOSTIC,
        "backend-exec",
    );
    check_backend(
        &["MUST_FAIL", "expected_error.txt=label"],
        DIAGNOSTIC,
        "pass",
    );
}

#[test]
fn assertion_matches_its_location_and_whitespace_exactly() {
    for (assertion, verdict) in [
        ("ERROR_AT 3", "pass"),
        ("ERROR_AT 3:14", "pass"),
        ("ERROR_AT 3:1", "error-output"),
        ("ERROR_AT 14", "error-output"),
        ("CONTAINS such ", "pass"),
        ("CONTAINS label ", "error-output"),
    ] {
        check_frontend(
            &[&format!("{FRONTEND_ERROR}\n{assertion}")],
            DIAGNOSTIC,
            verdict,
        );
    }
}

#[test]
fn compiler_crash_is_no_rejection_unless_it_is_pinned() {
    let panic = [(Stage::Backend, Signaled(6), PANIC)];
    check(&[BACKEND_ERROR], &panic, "compiler-crash!");
    check_backend(&[BACKEND_ERROR], PANIC, "compiler-crash!");
    check(
        &[FRONTEND_ERROR],
        &[(Stage::Frontend, Signaled(11), "")],
        "compiler-crash!",
    );
    check(&["expected_error.txt=out of bounds"], &panic, "pass");
    check(&["expected_error.txt=other"], &panic, "backend-exec");
    check(
        &["MUST_ERROR", "EXPECT=CONTAINS other"],
        &panic,
        "wrong-error",
    );
}

#[test]
fn leak_of_a_rejecting_backend_is_stricter() {
    let leak = "no\nerror(gpa): memory address 0x7f leaked:";
    check_backend(&["expected_error.txt=no"], leak, "leak-backend-exec!");
    check_frontend(&[FRONTEND_ERROR], leak, "leak-frontend");
}

#[test]
fn error_trace_pattern_is_skipped_only_if_koruc_reports_tracing_off() {
    let specs = [
        FRONTEND_ERROR,
        "expected_patterns.txt=^error\n@error-trace ^main\\.zig:[0-9]+",
    ];
    for (stderr, build_info, verdict) in [
        (
            "error\nmain.zig:12",
            r#"{"error_return_tracing":true}"#,
            "pass",
        ),
        ("error", r#"{"error_return_tracing":false}"#, "pass"),
        ("other", r#"{"error_return_tracing":false}"#, "error-output"),
        ("error", r#"{"error_return_tracing":true}"#, "error-output"),
        ("error", "{}", "error-output"),
        ("error", "unknown flag", "error-output"),
    ] {
        let stages = [
            (Stage::Frontend, Exited(1), stderr),
            (Stage::BuildInfo, Exited(0), build_info),
        ];
        check(&specs, &stages, verdict);
    }
    // Without such a pattern the stage is not run, or its timeout would be the verdict.
    let stages = [
        (Stage::Frontend, Exited(1), ""),
        (Stage::BuildInfo, TimedOut, ""),
    ];
    check(
        &[FRONTEND_ERROR, "expected_patterns.txt=^error"],
        &stages,
        "error-output",
    );
}

#[test]
fn any_rejection_marker_applies_to_another_compilers_build() {
    for spec in ["MUST_FAIL", FRONTEND_ERROR, "expected_error.txt=no"] {
        assert_eq!(
            judged(
                &[spec],
                &[(Stage::Build, Exited(1), "error[KORU001]: no")],
                false
            ),
            Ok(())
        );
        assert!(!judged(&[spec], &[], false).unwrap_err().stricter);
    }
    let failure = judged(&["MUST_FAIL"], &[(Stage::Build, Signaled(11), "")], false).unwrap_err();
    assert_eq!(
        (failure.reason.as_str(), failure.stricter),
        ("compiler-crash", false)
    );
}
