//! Upstream's rules end to end: its snapshot as the baseline, its variables, and discovery.

use serde_json::json;

use super::checkout::Checkout;
use super::stand_in::Koru;

/// Writes a snapshot as upstream's harness does. An empty reason is a pass.
fn write_upstream_snapshot(checkout: &Checkout, tests: &[(&str, &str)]) {
    let rows: Vec<_> = tests
        .iter()
        .map(|(directory, reason)| {
            let status = if reason.is_empty() {
                "success"
            } else {
                "failure"
            };
            json!({
                "name": directory, "directory": directory, "categorySlug": "1_CORE",
                "mustRun": false, "status": status, "failureReason": reason,
                "todoDesc": "", "skipReason": "", "brokenReason": "",
            })
        })
        .collect();
    let snapshot = json!({
        "timestamp": "2027-01-01T00:00:00.000Z", "gitCommit": "1234567", "commandFlags": "",
        "summary": {}, "categories": [{"name": "CORE", "slug": "1_CORE", "tests": rows}],
    });
    checkout.write("upstream.json", snapshot.to_string());
}

fn write_test_file(koru: &Koru, path: &str, content: &str) {
    koru.write(&format!("tests/regression/1_CORE/{path}"), content);
}

#[test]
fn baseline_reports_regressions_that_upstream_would_see_as_new() {
    let koru = Koru::new();
    koru.rejection("1_CORE/1_diagnostic", "reject reworded");
    koru.program("1_CORE/2_crash", "print ok", "ok");
    write_test_file(&koru, "3_accepted/input.kz", "print ok");
    write_test_file(&koru, "3_accepted/MUST_ERROR", "");
    write_test_file(&koru, "3_accepted/expected_error.txt", "refused\n");
    // The program prints its expected text, and then dies.
    koru.replace_programs("echo ok\nkill -SEGV $$");
    let tests = [
        ("1_diagnostic", "error-output"),
        ("2_crash", "crash-139"),
        ("3_accepted", "must-error-passed"),
    ];
    write_upstream_snapshot(&koru, &tests.map(|(name, _)| (name, "")));
    for (name, reason) in tests {
        let id = format!("1_CORE/{name}");
        let ran = koru.regress(&format!("{name} --baseline upstream.json"));
        ran.gives(&[&format!("{id} {reason}")]).exits(1);
        assert_eq!(ran.of(&id)["change"], "new");
    }
}

#[test]
fn baseline_forgives_only_what_upstream_ignores_or_already_fails() {
    let koru = Koru::new();
    for name in [
        "1_second_pin",
        "2_unknown_line",
        "3_not_comparable",
        "4_unparsable",
    ] {
        koru.rejection(&format!("1_CORE/{name}"), "reject refused");
    }
    write_test_file(&koru, "1_second_pin/expected_error.txt", "other\n");
    write_test_file(
        &koru,
        "2_unknown_line/EXPECT",
        "FRONTEND_COMPILE_ERROR\nrefused\n",
    );
    write_test_file(&koru, "3_not_comparable/ARGS", "unused\n");
    write_upstream_snapshot(
        &koru,
        &[
            ("1_second_pin", ""),
            ("2_unknown_line", ""),
            ("3_not_comparable", "backend"),
            ("4_unparsable", ""),
        ],
    );
    let ran = koru.regress("--baseline upstream.json");
    ran.exits(0);
    assert_eq!(ran.of("1_CORE/1_second_pin")["change"], "stricter");
    assert_eq!(ran.of("1_CORE/2_unknown_line")["change"], "stricter");
    assert_eq!(ran.of("1_CORE/3_not_comparable")["change"], "standing");

    write_test_file(&koru, "4_unparsable/expected_patterns.txt", "(refused\n");
    let ran = koru.regress("--baseline upstream.json");
    ran.exits(1)
        .says("expected_patterns.txt:1")
        .says("unclosed group");
    assert_eq!(ran.of("1_CORE/4_unparsable")["change"], "new");
}

/// Makes koruc run `script` before anything else.
fn prepend_to_koruc(koru: &Koru, script: &str) {
    let koruc = koru.read("zig-out/bin/koruc");
    koru.write_executable(
        "zig-out/bin/koruc",
        koruc.replacen('\n', &format!("\n{script}\n"), 1),
    );
}

#[test]
fn error_trace_pattern_follows_the_build_info_of_koruc() {
    let koru = Koru::new();
    koru.rejection("1_CORE/1_trace", "reject refused");
    write_test_file(
        &koru,
        "1_trace/expected_patterns.txt",
        "@error-trace in main\n",
    );
    for (is_tracing, verdict) in [(true, "error-output"), (false, "pass")] {
        let build_info = json!({"error_return_tracing": is_tracing});
        prepend_to_koruc(
            &koru,
            &format!("[ \"$1\" != --build-info ] || exec echo '{build_info}'"),
        );
        koru.regress("")
            .gives(&[&format!("1_CORE/1_trace {verdict}")]);
    }
}

#[test]
fn backend_variables_reach_koruc_and_are_in_the_key() {
    let mut koru = Koru::new();
    koru.rejection("1_t", "reject refused");
    let names = [
        "KORU_BACKEND_TARGET",
        "KORU_BACKEND_LIBPATH",
        "KORU_BACKEND_INCLUDEPATH",
        "KORU_BACKEND_CPU",
        "KORU_COMPILE_MEM_MB",
    ];
    prepend_to_koruc(&koru, "env | grep =from-caller >&2");
    koru.regress("").exits(0);
    for name in names {
        koru.set(name, "from-caller");
        koru.regress("").reran(&["1_t"]);
        koru.ask("--show 1_t").says(&format!("{name}=from-caller"));
    }
}

#[test]
fn timeout_variables_override_settings_and_yield_to_the_flag() {
    let mut checkout = Checkout::new();
    checkout.test("hangs", "exec sleep 600");
    checkout.set("REGRESSION_TEST_TIMEOUT", "0.2");
    checkout.regress("").gives(&["hangs timeout-0.2s"]);
    checkout
        .regress("--timeout 0.1")
        .gives(&["hangs timeout-0.1s"]);

    checkout.test("hangs", "#build exec sleep 600");
    checkout.set("KORU_TEST_TIMEOUT", "0.3");
    checkout.regress("").gives(&["hangs timeout-0.3s"]);

    checkout.set("KORU_TEST_TIMEOUT", "soon");
    checkout.ask("").exits(2).says("KORU_TEST_TIMEOUT: `soon`");
}

#[test]
fn program_with_a_post_script_gets_a_private_profile_path() {
    let koru = Koru::new();
    koru.program("1_CORE/1_profile", "print ok", "ok");
    write_test_file(
        &koru,
        "1_profile/post.sh",
        "grep trace koru_profile.snapshot.json\n",
    );
    koru.replace_programs("echo ok\necho trace > \"$KORU_PROFILE_PATH\"");
    koru.regress("").gives(&["1_CORE/1_profile pass"]);
}

#[test]
fn directory_with_only_a_benchmark_marker_is_a_test_unless_it_holds_tests() {
    let koru = Koru::new();
    write_test_file(&koru, "1_alone/BENCHMARK", "timed by a script\n");
    write_test_file(&koru, "2_category/BENCHMARK", "");
    write_test_file(&koru, "2_category/1_inside/BENCHMARK", "");
    let verdicts = [
        "1_CORE/1_alone benchmark",
        "1_CORE/2_category/1_inside benchmark",
    ];
    koru.regress("").gives(&verdicts);
}

#[test]
fn host_code_fails_only_in_the_pure_koru_category() {
    let koru = Koru::new();
    koru.rejection("1_CORE/1_t", "reject refused")
        .rejection("810_AOC_2015/1_t", "reject refused");
    let ran = koru.regress("");
    ran.gives(&["1_CORE/1_t pass", "810_AOC_2015/1_t aoc-not-pure-koru"]);
    ran.says("input.kz: a host source file");
}
