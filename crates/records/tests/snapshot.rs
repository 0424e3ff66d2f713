//! Snapshots of every shape, read, written and found.

use std::os::unix::fs::symlink;

use camino::{Utf8Path, Utf8PathBuf};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use records::snapshot::{Archive, RunParser, Snapshot, Status, Summary, TestRow, UnitTests};
use serde_json::Value;

const SHAPES: [&str; 5] = [
    "first",
    "with-units",
    "with-loc",
    "with-benchmarks",
    "koru-xtask-0.1",
];

const ZIG_LOG: &str = "\
test
+- run test lexer 1/4 passed, 2 failed, 1 skipped
error: 'lexer.test.it's a tab' failed: expected 1, found 2
error: 'lexer.test.numbers' failed: /src/lexer.zig:9:5: 0x10 in test.numbers
error: while executing test 'lexer.test.passes', the following test command failed:
test
+- run test store 2/2 passed, 1 leaked
error: 'store.test.grows' leaked: [gpa] (err): memory address 0x7f leaked:
test
+- run test emitter failure
error: while executing test 'emitter.test.deep', the following command terminated with signal 6 (expected exited with code 0):
Build Summary: 3/9 steps succeeded; 4 failed; 7/10 tests passed; 1 skipped; 2 failed; 1 leaked
test transitive failure
+- run test lexer 1/4 passed, 2 failed, 1 skipped
+- run test store 2/2 passed, 1 leaked
+- run test emitter failure
+- run test parser transitive failure
|  +- compile test parser Debug native 3 errors
";

fn fixture(shape: &str) -> Vec<u8> {
    let dir = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/snapshots");
    fs_err::read(dir.join(format!("{shape}.json"))).unwrap()
}

fn parsed(shape: &str) -> Snapshot {
    Snapshot::parse(&fixture(shape), shape).unwrap()
}

fn row(id: &str, status: Status, reason: &str) -> TestRow {
    TestRow {
        id: id.to_owned(),
        status,
        reason: reason.to_owned(),
        ..TestRow::default()
    }
}

fn passing(commit: &str, ids: &[&str]) -> Snapshot {
    Snapshot::new(
        commit,
        "",
        ids.iter().map(|id| row(id, Status::Success, "")).collect(),
        None,
    )
}

fn scratch() -> (tempfile::TempDir, Utf8PathBuf) {
    let dir = tempfile::tempdir().unwrap();
    let path = Utf8PathBuf::try_from(dir.path().join("mes résultats")).unwrap();
    fs_err::create_dir(&path).unwrap();
    (dir, path)
}

#[test]
fn every_shape_opens_whole() {
    for shape in &SHAPES[..4] {
        let snapshot = parsed(shape);
        let rows: Vec<_> = snapshot
            .tests()
            .iter()
            .map(|row| (&*row.id, row.status, &*row.reason))
            .collect();
        let expected = [
            ("100_CORE/110_SUMS/110_001_adds", Status::Success, ""),
            (
                "100_CORE/110_SUMS/110_002_carries",
                Status::Failure,
                "output",
            ),
            (
                "100_CORE/110_SUMS/110_003_wraps",
                Status::Todo,
                "needs \"wrap\"",
            ),
            (
                "100_CORE/110_SUMS/110_004_both_markers",
                Status::Untested,
                "",
            ),
        ];
        assert_eq!(rows[..4], expected, "{shape}");
        assert!(snapshot.tests()[4].category_skipped, "{shape}");
        assert_eq!(
            (snapshot.summary.in_scope, &*snapshot.summary.pass_rate),
            (3, "33.3"),
            "{shape}"
        );
    }
    assert_eq!(
        parsed("with-units").unit_tests.unwrap().failed,
        ["lexer", "parser"]
    );
    assert_eq!(parsed("with-benchmarks").tests()[5].reason, "timed nightly");
}

#[test]
fn current_shape_is_written_back_byte_for_byte() {
    let snapshot = parsed("with-timings");
    assert_eq!(snapshot.summary, Summary::of(snapshot.tests()));
    assert_eq!(
        str::from_utf8(&snapshot.to_json()),
        str::from_utf8(fixture("with-timings").trim_ascii_end())
    );
    let durations = snapshot
        .tests()
        .iter()
        .map(TestRow::get_execution_duration_ms);
    assert_eq!(
        Vec::from_iter(durations),
        [Some(2700), Some(900), None, None]
    );
}

#[test]
fn snapshot_of_release_0_1_keeps_every_field() {
    fn assert_contains_fields(actual: &Value, expected: &Value) {
        match expected {
            Value::Object(fields) => fields
                .iter()
                .for_each(|(key, value)| assert_contains_fields(&actual[key], value)),
            Value::Array(items) => (0..)
                .zip(items)
                .for_each(|(index, item)| assert_contains_fields(&actual[index], item)),
            // Release 0.1 gave a broken test no failure reason.
            _ if actual == "broken-test" => assert_eq!(expected, ""),
            _ => assert_eq!(actual, expected),
        }
    }
    let [actual, expected] = [
        parsed("koru-xtask-0.1").to_json(),
        fixture("koru-xtask-0.1"),
    ]
    .map(|json| serde_json::from_slice::<Value>(&json).unwrap());
    assert_contains_fields(&actual, &expected);
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing_and_damage_is_named() {
    let text = String::from_utf8(fixture("with-loc")).unwrap();
    let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(
        Snapshot::parse(saved.as_bytes(), "x").unwrap(),
        parsed("with-loc")
    );
    let cut = Snapshot::parse(&text.as_bytes()[..300], "cut.json")
        .unwrap_err()
        .to_string();
    assert!(
        cut.starts_with("`cut.json` is not a regression snapshot: EOF"),
        "{cut}"
    );
}

#[test]
fn names_order_and_rounding_are_those_of_javascript() {
    let ids = [
        "1_A/10_x",
        "1_A/1_B",
        "1_A/1b_x",
        "1_A/1_a",
        "1_A/1_b",
        "1_A/2_C/1_x",
        "1_A_B/1_x",
    ];
    let json: Value = serde_json::from_slice(&passing("c", &ids).to_json()).unwrap();
    let names = |list: &Value| -> Vec<Value> {
        list.as_array()
            .unwrap()
            .iter()
            .map(|item| item["name"].clone())
            .collect()
    };
    assert_eq!(names(&json["categories"]), ["A", "A B", "A/2 C"]);
    assert_eq!(
        names(&json["categories"][0]["tests"]),
        ["a", "b", "B", "x", "1b x"]
    );

    let mut rows = vec![row("x", Status::Failure, ""); 16];
    rows[0].status = Status::Success;
    assert_eq!(Summary::of(&rows).pass_rate, "6.3");
    assert_eq!(Summary::of(&[]).pass_rate, "0.0");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_id_comes_back(ids in prop::collection::btree_set("((1_A|2b_é|x y|uncategorized|\"\\\\\n)/){0,3}(1_t|t|<T>)", 1..12)) {
        let ids: Vec<&str> = ids.iter().map(String::as_str).collect();
        let json = passing("c", &ids).to_json();
        let mut rows = Snapshot::parse(&json, "x").unwrap().tests().to_vec();
        rows.sort_by(|a, b| a.id.cmp(&b.id));
        prop_assert_eq!(rows, passing("c", &ids).tests().to_vec());
    }
}

#[test]
fn a_run_repeats_another_only_with_its_commit_and_verdicts() {
    let run = |commit, status, reason, log: Option<&str>| {
        let units = log.map(|log| UnitTests::from_log(log.as_bytes(), log.is_empty()));
        Snapshot::new(commit, "", vec![row("a/x", status, reason)], units)
    };
    let earlier = run("1a1a1a1", Status::Failure, "output", Some(""));
    assert!(run("1a1a1a1f", Status::Failure, "output", Some("")).repeats(&earlier));
    assert!(run("1a1a1a1", Status::Failure, "output", None).repeats(&earlier));
    assert!(!earlier.repeats(&run("1a1a1a1", Status::Failure, "output", None)));
    assert!(!run("1a1a1a1", Status::Failure, "output", Some(ZIG_LOG)).repeats(&earlier));
    assert!(!run("2b2b2b2", Status::Failure, "output", None).repeats(&earlier));
    assert!(!run("1a1a1a1", Status::Failure, "backend", None).repeats(&earlier));
    assert!(!run("1a1a1a1", Status::Success, "", None).repeats(&earlier));
    assert!(passing("c", &["a", "b"]).repeats(&passing("c", &["b", "a"])));
    assert!(!passing("c", &["a"]).repeats(&passing("c", &["b", "a"])));
}

#[test]
fn snapshots_of_one_second_are_all_kept_in_order() {
    let (_guard, dir) = scratch();
    let save = |commit| {
        let mut snapshot = passing(commit, &["x"]);
        snapshot.timestamp = "2026-05-18T15:07:59.323Z".to_owned();
        snapshot.save(&dir).unwrap()
    };
    let paths = ["one", "two"].map(save);
    assert_eq!(
        paths,
        ["2026-05-18T15-07-59.json", "2026-05-18T15-08-00.json"].map(|name| dir.join(name))
    );
    assert_eq!(Snapshot::read(&paths[0]).unwrap().git_commit, "one");
    assert_eq!(
        dir.join("latest.json").read_link_utf8().unwrap(),
        "2026-05-18T15-08-00.json"
    );
    assert_eq!(fs_err::read_dir(&dir).unwrap().count(), 3);
}

#[test]
fn latest_is_found_in_every_form() {
    let (_guard, dir) = scratch();
    assert_eq!(Snapshot::latest(&dir).unwrap(), None);
    fs_err::write(dir.join("2026-01.json"), fixture("first")).unwrap();
    fs_err::write(dir.join("2026-03.json"), fixture("with-units")).unwrap();
    fs_err::write(dir.join("unit-tests.json"), "{}").unwrap();
    let latest = dir.join("latest.json");
    let check = |shape| {
        assert_eq!(Snapshot::latest(&dir).unwrap(), Some(parsed(shape)));
        assert_eq!(
            Archive::read(&dir).unwrap().runs.last().unwrap().timestamp,
            parsed(shape).timestamp
        );
        let _ = fs_err::remove_file(&latest);
    };
    check("with-units");
    symlink("2026-01.json", &latest).unwrap();
    check("first");
    symlink("gone.json", &latest).unwrap();
    check("with-units");
    fs_err::write(&latest, "\u{feff}2026-01.json\r\n").unwrap();
    check("first");
    fs_err::write(&latest, "gone.json").unwrap();
    check("with-units");
    fs_err::write(&latest, fixture("with-loc")).unwrap();
    check("with-loc");
}

#[test]
fn save_keeps_latest_a_copy_or_a_text_link() {
    let (_guard, dir) = scratch();
    let latest = dir.join("latest.json");
    let snapshot = parsed("with-timings");
    for (previous, expected) in [
        (fixture("first"), snapshot.to_json()),
        (b"old.json".into(), b"2026-12-01T10-00-01.json".into()),
    ] {
        fs_err::write(&latest, previous).unwrap();
        let dated_path = snapshot.save(&dir).unwrap();
        assert!(!latest.is_symlink());
        assert_eq!(fs_err::read(&latest).unwrap(), expected);
        assert_eq!(Snapshot::read(&dated_path).unwrap(), snapshot);
    }
    assert_eq!(fs_err::read_dir(&dir).unwrap().count(), 3);
}

#[test]
fn archive_shares_rows_that_differ_only_in_timing() {
    let text = String::from_utf8(fixture("with-timings")).unwrap();
    let mut parser = RunParser::default();
    let [first, second] = [text.clone(), text.replace("2700", "31")]
        .map(|text| parser.parse(text.into(), "x").unwrap());
    assert!(std::ptr::eq(
        first.tests().next().unwrap(),
        second.tests().next().unwrap()
    ));
}

#[test]
fn the_archive_agrees_with_reading_each_file_and_names_the_damaged() {
    let (_guard, dir) = scratch();
    let mut expected = Vec::new();
    for number in 0..60 {
        let mut text = String::from_utf8(fixture(SHAPES[number / 12])).unwrap();
        text = text.replace(":00.000Z", &format!(":{number:02}.000Z"));
        text = match number % 6 {
            1 => text.replace("\"success\"", "\"failure\""),
            2 => text.replace("110_SUMS", "110_ADDS"),
            3 => serde_json::from_str::<Value>(&text).unwrap().to_string(),
            4 => format!("\u{feff}{text}"),
            _ => text,
        };
        expected.push(Snapshot::parse(text.as_bytes(), "x").unwrap());
        fs_err::write(dir.join(format!("2026-{number:02}.json")), &text).unwrap();
    }
    fs_err::write(dir.join("2026-05a.json"), &fixture("first")[..2000]).unwrap();
    fs_err::write(
        dir.join("2026-05b.json"),
        [fixture("first"), fixture("first")].concat(),
    )
    .unwrap();
    let archive = Archive::read(&dir).unwrap();
    assert_eq!(archive.runs.len(), expected.len());
    for (run, snapshot) in archive.runs.iter().zip(&expected) {
        assert!(run.tests().eq(snapshot.tests()));
        assert_eq!(
            (&run.timestamp, &run.git_commit, &run.harness),
            (&snapshot.timestamp, &snapshot.git_commit, &snapshot.harness)
        );
    }
    let [cut, doubled] = &archive.unreadable[..] else {
        panic!("{:?}", archive.unreadable)
    };
    assert!(cut.to_string().contains("2026-05a.json") && doubled.to_string().contains("trailing"));
}

#[test]
fn unit_failures_are_named_by_test_where_the_log_allows() {
    let units = UnitTests::from_log(ZIG_LOG.as_bytes(), false);
    let failed = [
        "emitter: emitter.test.deep",
        "lexer: lexer.test.it's a tab",
        "lexer: lexer.test.numbers",
        "parser",
        "store: store.test.grows",
    ];
    assert_eq!(units.failed, failed);
    let counts = &units.summary;
    assert_eq!(
        (
            counts.passed,
            counts.failed,
            counts.compile_errors,
            counts.suite_count
        ),
        (7, 3, 1, 4)
    );

    let cargo = "test a::b ... ok\ntest a::c ... FAILED\ntest result: FAILED. 1 passed; 1 failed; 0 ignored\n";
    let units = UnitTests::from_log(cargo.as_bytes(), false);
    assert_eq!(
        (units.summary.total, units.failed),
        (2, vec!["a::c".to_owned()])
    );
    assert_eq!(
        UnitTests::from_log(b"\xff", false).failed,
        ["the unit-test command"]
    );
    assert!(
        UnitTests::from_log(ZIG_LOG.as_bytes(), true)
            .failed
            .is_empty()
    );
}

#[test]
fn a_new_unit_failure_shows_even_in_a_suite_that_already_fails() {
    let units = |log: &str| UnitTests::from_log(log.as_bytes(), false);
    let swapped = units(&ZIG_LOG.replace("test.numbers", "test.strings"));
    assert_eq!(
        swapped.new_failures(&units(ZIG_LOG)),
        ["lexer: lexer.test.strings"]
    );

    let by_suite = parsed("with-units").unit_tests.unwrap();
    let one = "+- run test lexer 2/3 passed, 1 failed\nerror: 'a' failed\n";
    assert!(units(one).new_failures(&by_suite).is_empty());
    let two = "+- run test lexer 1/3 passed, 2 failed\nerror: 'a' failed\nerror: 'b' failed\n";
    assert_eq!(units(two).new_failures(&by_suite), ["lexer: a", "lexer: b"]);
    assert_eq!(
        units("+- run test lexer failure\n").new_failures(&by_suite),
        ["lexer"]
    );
}

#[test]
fn unit_report_lists_passing_crashed_and_uncompiled_suites() {
    let log = "\
test
+- run test emitter failure
thread 71 panic: index out of bounds
error: while executing test 'emitter.test.deep', the following command terminated with signal 6 (expected exited with code 0):
Build Summary: 3/7 steps succeeded; 2 failed; 9/11 tests passed; 2 skipped
test transitive failure
+- run test lexer 9 passed 2 skipped 5ms MaxRSS:2M
|  +- compile test lexer Debug native success 1s MaxRSS:200M
+- run test emitter failure
+- run test parser transitive failure
|  +- compile test parser Debug native 3 errors
";
    let units = UnitTests::from_log(log.as_bytes(), false);
    let mut report: Value = serde_json::from_slice(&units.render_report()).unwrap();
    assert!(report["timestamp"].take().is_string());
    let expected = serde_json::json!({
        "timestamp": null,
        "summary": {
            "passed": 9, "failed": 1, "skipped": 2, "leaked": 0, "compileErrors": 1, "total": 12,
            "suiteCount": 3, "status": "failure"
        },
        "suites": [
            {"name": "emitter", "passed": 0, "failed": 1, "skipped": 0, "total": 1, "status": "crashed"},
            {"name": "lexer", "passed": 9, "failed": 0, "skipped": 2, "total": 11, "status": "success"},
            {"name": "parser", "passed": 0, "failed": 0, "skipped": 0, "total": 0, "compileErrors": 3, "status": "compile_error"}
        ],
        "crashedTests": [{"name": "emitter.test.deep", "reason": "index out of bounds"}],
        "failed": ["emitter: emitter.test.deep", "parser"]
    });
    assert_eq!(report, expected);

    // Without `failed`, as Koru writes it, a passing suite is no standing failure.
    let (_guard, dir) = scratch();
    let path = dir.join("unit-tests.json");
    report["timestamp"] = "2026-12-01T10:00:00.000Z".into();
    report["failed"] = Value::Array(Vec::new());
    fs_err::write(&path, report.to_string()).unwrap();
    let baseline = UnitTests::read_report(&path).unwrap().unwrap();
    assert_eq!(baseline.failed, ["emitter", "parser"]);
    assert!(units.new_failures(&baseline).is_empty());
}
