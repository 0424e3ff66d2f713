use proptest::prelude::*;

use super::*;

/// `name=content` or just `name`, for each file of a Koru test.
pub(crate) fn files(specs: &[&str]) -> Files {
    let mut files = Files {
        entry: Some("input.kz".into()),
        is_koru: true,
        ..Files::default()
    };
    for spec in specs {
        let (name, content) = spec.split_once('=').unwrap_or((spec, ""));
        files.contents.insert(name.into(), content.into());
        if name == "input.k" {
            files.entry = Some(name.into());
        }
    }
    files
}

fn problems(specs: &[&str]) -> Vec<Problem> {
    Contract::parse(&files(specs)).err().unwrap_or_default()
}

#[track_caller]
fn check(specs: &[&str], reason: &str, says: &str) {
    let found = problems(specs);
    let first = found
        .first()
        .unwrap_or_else(|| panic!("{specs:?} has no problem"));
    assert_eq!(first.reason, reason);
    assert!(first.to_string().contains(says), "{first}");
}

#[test]
fn a_misspelt_name_suggests_the_right_one() {
    let cases = [
        ("MUST_FIAL", "MUST_FAIL"),
        ("must_run", "MUST_RUN"),
        ("MUST-RUN", "MUST_RUN"),
        ("MUST_RUN.txt", "MUST_RUN"),
        ("SKIP.txt", "SKIP"),
        ("skip", "SKIP"),
        ("EXPECTS", "EXPECT"),
        ("COMPILER_FLAG", "COMPILER_FLAGS"),
        ("expected_output.txt", "expected.txt"),
        ("expected_output", "expected.txt"),
        ("expected", "expected.txt"),
        ("Expected.txt", "expected.txt"),
        ("expcted.txt", "expected.txt"),
        ("expected.txt.txt", "expected.txt"),
        ("expected_error", "expected_error.txt"),
        ("expected_pattern.txt", "expected_patterns.txt"),
        ("Post.sh", "post.sh"),
    ];
    for (name, right) in cases {
        assert_eq!(
            problems(&[name])[0].fix,
            Some(Fix::RenameTo(right)),
            "{name}"
        );
    }
    check(
        &["MUST_WORK"],
        "config-error",
        "no marker or expectation has this name",
    );
}

#[test]
fn other_files_are_the_tests_own_business() {
    for name in [
        "TODO.md",
        "README.md",
        "todo.txt",
        "benchmark",
        "host.sh",
        "hello.txt",
        "koru.json",
        "Makefile",
        "LICENSE",
    ] {
        assert!(problems(&[name]).is_empty(), "{name}");
    }
    assert!(problems(&["expected_sum.txt", "post.sh=diff expected_sum.txt sum"]).is_empty());
}

#[test]
fn an_unknown_expect_line_is_named_with_its_fix() {
    check(
        &["MUST_RUN", "EXPECT=# why\n\nCONTIANS 42"],
        "config-error",
        "EXPECT:3: `CONTIANS 42` is not understood; did you mean `CONTAINS 42`?",
    );
    check(
        &["MUST_RUN", "EXPECT=Value: 42"],
        "config-error",
        "`CONTAINS Value: 42`",
    );
    check(
        &["EXPECT=FRONTEND_COMPILE_EROR"],
        "config-error",
        "`FRONTEND_COMPILE_ERROR`",
    );
    check(&["EXPECT=COMPILES"], "config-error", "a line is one of");
    check(
        &["MUST_RUN", "EXPECT=CONTAINS  "],
        "config-error",
        "nothing to check",
    );
    check(
        &["MUST_FAIL", "EXPECT=ERROR_AT 3:x"],
        "config-error",
        "is no place",
    );
}

#[test]
fn what_can_never_be_checked_is_an_error() {
    check(&["expected.txt=a"], "config-error", "add MUST_RUN");
    check(&["EXPECT=STDOUT_CONTAINS:a"], "config-error", "EXPECT:1");
    check(&["ARGS=a"], "config-error", "ARGS");
    check(
        &["MUST_RUN", "expected.json={}"],
        "config-error",
        "PARSER_TEST",
    );
    check(
        &["PARSER_TEST", "expected.json={}", "post.sh"],
        "config-error",
        "post.sh",
    );
    check(&["PARSER_TEST"], "no-expected", "expected.json");
    check(
        &["MUST_RUN", "expected.txt=a", "JS_REFUSES=x"],
        "config-error",
        "LANGUAGES",
    );
    check(
        &["MUST_RUN", "expected_patterns.txt=ok\n(a"],
        "config-error",
        "expected_patterns.txt:2",
    );
}

#[test]
fn contradictions_are_errors() {
    check(&["MUST_RUN", "MUST_FAIL"], "config-error", "contradicts");
    check(&["MUST_RUN", "COMPILE_ONLY"], "config-error", "contradicts");
    check(
        &["EXPECT=SUCCESS", "expected_error.txt=a"],
        "config-error",
        "contradicts",
    );
    check(
        &["EXPECT=FRONTEND_COMPILE_ERROR\nBACKEND_EXEC_ERROR"],
        "config-error",
        "contradicts",
    );
    check(
        &["MUST_RUN", "expected.txt", "expected_patterns.txt"],
        "config-error",
        "keep one",
    );
}

#[test]
fn a_demanded_failure_needs_its_pin() {
    check(&["MUST_ERROR"], "config-error", "expected_error.txt");
    check(
        &[
            "MUST_ERROR",
            "expected_error.txt=\r\n",
            "EXPECT=NOT_CONTAINS x",
        ],
        "config-error",
        "any failure",
    );
    check(
        &["MUST_RUN", "EXPECT_TRAP"],
        "trap-without-message-pin",
        "requires an output expectation",
    );
    check(
        &["MUST_RUN", "EXPECT_TRAP=abort", "expected.txt=a"],
        "config-error",
        "EXPECT_TRAP:1",
    );
    check(&["BROKEN=wrong syntax"], "broken-test", "wrong syntax");
}

#[test]
fn utf16_is_named_as_the_cause() {
    let mut saved = files(&["MUST_RUN"]);
    saved
        .contents
        .insert("expected.txt".into(), b"\xFF\xFEa\0".into());
    assert!(
        Contract::parse(&saved).err().unwrap()[0]
            .message
            .contains("UTF-16")
    );
}

#[test]
fn only_an_enabled_lane_is_listed_as_not_checked() {
    let specs = ["MUST_RUN", "LANGUAGES=zig, JS wasm c", "ALIVE2_CHECK"];
    let list_not_checked = |cross_targets| {
        let mut contract = Contract::parse(&files(&specs)).unwrap();
        let options = crate::LaneOptions {
            cross_targets,
            compcert: false,
        };
        crate::koru::lanes::select_lanes(&mut contract, options);
        assert!(contract.lanes.is_empty());
        contract.not_checked
    };
    assert_eq!(list_not_checked(false), ["ALIVE2_CHECK"]);
    assert_eq!(
        list_not_checked(true),
        ["ALIVE2_CHECK", "the js lane", "the wasm lane"]
    );
}

#[test]
fn config_error_is_stricter_only_if_upstream_ignores_every_problem() {
    let cases: [(&[&str], bool); 15] = [
        (&["ARGS=a"], true),
        (&["EXPECT=COMPILES"], true),
        (&["EXPECT= SUCCESS"], true),
        (&["EXPECT=CONTAINS a", "EXPECT_TRAP"], true),
        (&["EXPECT=SUCCESS", "expected.txt=a"], true),
        (&["MUST_ERROR", "EXPECT=NOT_CONTAINS a"], true),
        (&["MUST_ERROR", "EXPECT=STDOUT_CONTAINS:a"], false),
        (&["MUST_ERROR", "expected.txt=a"], false),
        (&["MUST_ERROR", "MUST_RUN", "expected_error.txt=a"], false),
        (&["MUST_ERROR", "ARGS=a"], false),
        (&["expected.txt=a", "ARGS=a"], false),
        (&["expected_comptime.txt=a"], false),
        (
            &[
                "MUST_RUN",
                "expected_output.txt=a",
                "post.sh=cat expected_output.txt",
            ],
            false,
        ),
        (
            &["MUST_RUN", "expected_patterns.txt=(a", "MUST_WORK"],
            false,
        ),
        (&["MUST_RUN", "EXPECT=ERROR_AT 3 "], false),
    ];
    for (specs, is_stricter) in cases {
        let found = problems(specs);
        assert_eq!(found[0].reason, "config-error", "{specs:?}");
        assert!(
            found.iter().all(|problem| problem.stricter == is_stricter),
            "{specs:?}"
        );
    }
}

#[test]
fn pure_koru_test_may_hold_no_host_code() {
    let find_problem = |specs: &[&str]| {
        let files = Files {
            requires_pure_koru: true,
            ..files(specs)
        };
        let problems = Contract::parse(&files).err()?;
        Some(format!("{} {}", problems[0].reason, problems[0]))
    };
    assert_eq!(find_problem(&["input.k=~process(@max(1, 2))"]), None);
    for (specs, location) in [
        (&["input.k=\n~proc f"][..], "input.k:2: `~proc`"),
        (&["input.k=@embedFile(\"a\")"], "input.k:1: `@embedFile(`"),
        (&["input.k", "input.kjs"], "input.kjs: "),
    ] {
        let problem = find_problem(specs).unwrap();
        assert!(
            problem.starts_with(&format!("aoc-not-pure-koru {location}")),
            "{problem}"
        );
    }
}

#[test]
fn only_an_error_trace_pattern_reads_the_stack_trace() {
    for (pattern, expected) in [("@error-trace in main", true), ("a @error-trace b", false)] {
        let specs = ["MUST_RUN", &format!("expected_patterns.txt={pattern}")];
        assert_eq!(
            Contract::parse(&files(&specs)).unwrap().reads_stack_trace(),
            expected
        );
    }
}

fn summary(specs: &[&str]) -> String {
    match Contract::parse(&files(specs)) {
        Ok(contract) => {
            let parts = contract
                .expectations
                .iter()
                .map(|expectation| match &expectation.check {
                    Check::Contains(part) | Check::Lacks(part) => text::display(part),
                    Check::ErrorAt { line, column } => format!("{line}:{column:?}"),
                    Check::Pattern { written, .. } => written.clone(),
                    Check::Whole(_) => String::new(),
                });
            format!(
                "{:?} {:?} {:?}",
                parts.collect::<Vec<_>>(),
                contract.flags,
                contract.run.map(|run| run.args)
            )
        }
        Err(problems) => format!("{problems:?}"),
    }
}

proptest! {
    #![proptest_config(crate::seeded_properties())]

    #[test]
    fn an_editor_cannot_change_what_a_file_says(
        name in prop::sample::select(vec!["EXPECT", "ARGS", "COMPILER_FLAGS", "expected_patterns.txt", "EXPECT_TRAP"]),
        lines in prop::collection::vec("(CONTAINS |NOT_CONTAINS |ERROR_AT |SUCCESS|#|)[a-c1-3: (é]{0,5}", 0..5),
    ) {
        let clean = format!("{name}={}\n", lines.join("\n"));
        let saved = format!("{name}=\u{FEFF}{}\r\n\r\n", lines.join("\r\n"));
        let cut = format!("{name}={}", lines.join("\n"));
        prop_assert_eq!(summary(&["MUST_RUN", &clean]), summary(&["MUST_RUN", &saved]));
        prop_assert_eq!(summary(&["MUST_RUN", &clean]), summary(&["MUST_RUN", &cut]));
    }

    #[test]
    fn no_expect_line_is_ignored(line in "[A-Z_a-z: 0-9é]{1,24}") {
        prop_assume!(!line.trim().is_empty());
        let mut found = Vec::new();
        let stated = expect::parse(&files(&[&format!("EXPECT={line}")]), &mut found);
        prop_assert_eq!(stated.keywords.len() + stated.assertions.len() + stated.unknown_lines.len() + found.len(), 1);
    }
}
