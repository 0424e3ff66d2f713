//! The JavaScript, C# and C lanes.

use super::*;
use crate::contract::Language::{C, Js};

const JS_TEST: [&str; 3] = ["MUST_RUN", "expected.txt", "LANGUAGES=zig js"];
const C_TEST: [&str; 3] = ["MUST_RUN", "expected.txt", "LANGUAGES=zig c"];

#[test]
fn cross_target_lane_reports_the_step_that_failed() {
    check(&JS_TEST, &[], "pass");
    for (behavior, reason) in [
        ((Stage::LaneBuild(Js), Exited(1), ""), "js-compile"),
        ((Stage::LaneBuild(Js), Exited(0), "nothing"), "js-noemit"),
        ((Stage::LaneRun(Js), Exited(1), ""), "js-runtime"),
        ((Stage::LaneRun(Js), Exited(0), "other"), "js-mismatch"),
    ] {
        check(&JS_TEST, &[behavior], reason);
    }
}

#[test]
fn cross_target_refusal_must_have_the_pinned_text() {
    let specs = [&JS_TEST[..], &["JS_REFUSES=KORU047\r\n"]].concat();
    check(
        &specs,
        &[(Stage::LaneBuild(Js), Exited(1), "error[KORU047]")],
        "pass",
    );
    check(
        &specs,
        &[(Stage::LaneBuild(Js), Exited(1), "other")],
        "js-compile",
    );
    check(&specs, &[], "js-not-refused!");
    check(
        &specs,
        &[(Stage::LaneRun(Js), Exited(0), "other")],
        "js-mismatch",
    );
}

#[test]
fn lane_failure_takes_precedence_over_a_stricter_rule() {
    let specs = [&JS_TEST[..], &["EXPECT=CONTAINS absent"]].concat();
    check(&specs, &[], "output!");
    check(&specs, &[(Stage::LaneRun(Js), Exited(1), "")], "js-runtime");
}

#[test]
fn c_lane_reports_the_step_that_failed() {
    check(&C_TEST, &[], "pass");
    for (behavior, reason) in [
        ((Stage::LaneBuild(C), Exited(1), ""), "c-emit"),
        ((Stage::LaneBuild(C), Exited(0), "nothing"), "c-emit"),
        ((Stage::LaneLink(C), Exited(2), ""), "c-compile"),
        ((Stage::CRelink, Exited(2), ""), "c-compile"),
        ((Stage::CCompare, Exited(1), ""), "c-nondeterministic"),
        ((Stage::LaneRun(C), Signaled(11), ""), "c-runtime"),
        ((Stage::LaneRun(C), Exited(0), "other"), "c-mismatch"),
    ] {
        check(&C_TEST, &[behavior], reason);
    }
    check(&["MUST_RUN", "LANGUAGES=c"], &[], "c-baseline");
}

#[test]
fn c_lane_output_must_equal_both_texts_byte_for_byte() {
    for (expected, zig_output, c_output, verdict) in [
        ("a\n", "a\n", "a\n", "pass"),
        ("\u{FEFF}a\r\n", "a\n", "a\n", "pass"),
        ("a\n", "a \n", "a\n", "c-mismatch"),
        ("a\n", "a \n", "a \n", "c-mismatch"),
    ] {
        check(
            &[
                "MUST_RUN",
                "LANGUAGES=c",
                &format!("expected.txt={expected}"),
            ],
            &[
                (Stage::Program, Exited(0), zig_output),
                (Stage::LaneRun(C), Exited(0), c_output),
            ],
            verdict,
        );
    }
}

#[test]
fn c_refusal_needs_a_koru_diagnostic_and_no_crash_or_output() {
    let specs = [
        "MUST_ERROR",
        "expected_error.txt=no",
        "LANGUAGES=c",
        "C_REFUSES=no C\n",
    ];
    for (ending, log, verdict) in [
        (Exited(1), "error[KORU047]: no C", "pass"),
        (Exited(1), "error[KORU047]: other", "c-refusal"),
        (Exited(1), "error: no C", "c-refusal"),
        (Signaled(6), "error[KORU047]: no C", "c-refusal"),
        (
            Exited(1),
            "error[KORU047]: no C\nThe backend terminated by signal 6 (SIGABRT)",
            "c-refusal",
        ),
        (Exited(0), "error[KORU047]: no C", "c-refusal"),
    ] {
        check(
            &specs,
            &[
                (Stage::Backend, Exited(1), "no"),
                (Stage::LaneBuild(C), ending, log),
            ],
            verdict,
        );
    }
}
