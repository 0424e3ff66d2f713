//! The `LANGUAGES` lanes: when they run, and the tools that they need.

use super::stand_in::Koru;

const VERSION_CHECK: &str =
    r#"[ "$1" != -version ] || exec echo "The CompCert C verified compiler, version 3.18""#;
/// The stub koruc emits a shell script for C, so compiling it is copying it.
const COPY_SOURCE: &str = r#"while [ "$2" != -o ]; do shift; done; cp "$1" "$3""#;

fn add_lane_test(koru: &Koru, id: &str, source: &str, languages: &str) {
    koru.program(id, source, "ok\n")
        .write(&format!("tests/regression/{id}/LANGUAGES"), languages);
}

#[test]
fn cross_target_lanes_run_only_when_enabled() {
    let mut koru = Koru::new();
    koru.tool("node", r#"exec sh "$@""#);
    koru.tool("dotnet", "");
    add_lane_test(&koru, "1_all", "print ok", "zig js cs c\n");
    add_lane_test(&koru, "2_refused", "only zig\nprint ok", "js\n");
    koru.write("tests/regression/2_refused/JS_REFUSES", "no js for\n");
    let passes = ["1_all pass", "2_refused pass"];
    koru.regress("--cross-targets").gives(&passes);

    koru.write("koru_std/cs.kz", "print more");
    koru.program("2_refused", "print ok", "ok");
    let failures = ["1_all cs-mismatch", "2_refused js-not-refused"];
    koru.regress("--cross-targets")
        .gives(&failures)
        .says("+more");
    let ran = koru.regress("");
    ran.gives(&passes);
    assert!(!ran.stdout.contains("not checked"), "{}", ran.stdout);

    koru.set("KORU_CROSS_TARGETS", "yes");
    koru.regress("").gives(&failures);
    koru.regress("--cross-targets --no-cross-targets")
        .gives(&passes);
}

#[test]
fn compcert_checks_only_c_tests_and_writes_no_snapshot() {
    let koru = Koru::new();
    let install_ccomp = |script: &str| koru.tool("ccomp", &format!("{VERSION_CHECK}\n{script}"));
    add_lane_test(&koru, "1_c", "print ok", "zig c\n");
    add_lane_test(&koru, "2_cs", "print ok", "zig cs\n");
    install_ccomp(COPY_SOURCE);
    koru.regress("--compcert").gives(&["1_c pass"]).exits(0);
    assert!(koru.snapshots().is_empty());
    koru.ask("--compcert 2_cs")
        .exits(2)
        .says("no test that `2_cs` selects lists `c`");

    install_ccomp(&format!("{COPY_SOURCE}; echo \"# $$\" >> \"$3\""));
    koru.regress("--compcert")
        .gives(&["1_c c-nondeterministic"]);
    install_ccomp("echo 'error: unsupported' >&2; exit 2");
    koru.regress("--compcert")
        .gives(&["1_c c-compile"])
        .says("unsupported");
    koru.regress("1_c").gives(&["1_c pass"]);
}

#[test]
fn compcert_requires_its_exact_version_even_for_cached_results() {
    let mut koru = Koru::new();
    koru.rejection("1_refused", "reject error[KORU001] refused")
        .write("tests/regression/1_refused/LANGUAGES", "c\n")
        .write("tests/regression/1_refused/C_REFUSES", "refused\n");
    let oracle = koru.control.join("oracle");
    koru.set("KORU_CC_ORACLE", oracle.as_str());
    koru.ask("--compcert")
        .exits(2)
        .says("cannot be started")
        .says("KORU_CC_ORACLE");

    koru.write_executable(oracle.as_str(), format!("#!/bin/sh\n{VERSION_CHECK}"));
    koru.regress("--compcert").gives(&["1_refused pass"]);
    koru.edit(oracle.as_str(), "3.18", "3.17");
    koru.ask("--compcert").exits(2).says("version 3.17");
}
