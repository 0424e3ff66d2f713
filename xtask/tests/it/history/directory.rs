//! What a history directory holds, whatever happens to it.

use std::process::Stdio;
use std::time::Instant;

use serde_json::json;

use super::{files_in, lines, night, points_in, times, with};
use crate::project::{Project, Run, workspace};

fn add(project: &Project, content: impl AsRef<[u8]>) -> Run {
    project.write("new.jsonl", content);
    project.run(&["history", "perf", "new.jsonl"])
}

#[test]
fn records_arrive_in_any_order_and_a_repeat_adds_nothing() {
    let project = Project::new();
    let first = with(night(3, 3.0), "unknown_key", "kept");
    add(&project, lines([first, night(1, 1.0), night(1, 1.0)]))
        .exits(0)
        .says("Added 2 records; 1 already there");
    add(&project, lines([night(2, 2.0)]))
        .exits(0)
        .says("1.00 s")
        .says("2.00 s");
    assert_eq!(times(&project), [1.0, 2.0, 3.0]);
    let before = files_in(&project.root.join("perf"));
    let respelled = format!(
        "\u{feff}\r\n{}",
        lines([night(2, 2.0)])
            .replace(',', ", ")
            .replace('\n', "\r\n")
    );
    add(&project, respelled).exits(0).says("Added 0 records");
    assert!(files_in(&project.root.join("perf")) == before);
    let stored = project.read("perf/records/suite.jsonl");
    assert!(stored.lines().count() == 3 && stored.contains("unknown_key"));
}

#[test]
fn a_failed_run_is_stored_and_then_fails_the_command() {
    let project = Project::new();
    let failed = with(
        with(night(2, 1.0), "status", "timeout"),
        "error",
        "after 60 s",
    );
    add(&project, lines([night(1, 1.0), failed]))
        .exits(1)
        .says("timeout: after 60 s");
    let points = points_in(&project.read("perf/points.json"));
    assert_eq!(
        (&points[1]["status"], points[1].get("cpu")),
        (&json!("timeout"), None)
    );
    add(
        &project,
        lines([with(night(3, 1.0), "status", "excluded"), night(4, 50.0)]),
    )
    .exits(0);
}

#[test]
fn a_malformed_file_is_refused_whole_by_its_line() {
    let project = Project::new();
    add(&project, lines([night(1, 1.0)])).exits(0);
    project.write("good.jsonl", lines([night(2, 1.0)]));
    let before = files_in(&project.root.join("perf"));
    let cases = [
        (
            "{\"format\":1,\"suite\"\n".to_owned(),
            "bad.jsonl:3: bad record",
        ),
        (
            "wall,cpu\n".to_owned(),
            "bad.jsonl:3: not a benchmark record",
        ),
        (
            lines([with(night(4, 1.0), "date", "01/02/2026")]),
            "bad.jsonl:3: the date \"01/02/2026\"",
        ),
        (
            lines([with(night(4, 1.0), "format", 99)]),
            "bad.jsonl:3: record format version 99",
        ),
    ];
    for (bad, message) in cases {
        project.write("bad.jsonl", lines([night(3, 1.0)]) + "\n" + &bad);
        project
            .run(&["history", "perf", "good.jsonl", "bad.jsonl"])
            .exits(2)
            .says(message);
    }
    add(&project, "").exits(2).says("holds no whole record");
    project
        .run(&["history", "perf", "good.jsonl", "missing.jsonl"])
        .exits(2)
        .says("missing.jsonl");
    assert!(files_in(&project.root.join("perf")) == before);
    project.run(&["history", "other", "bad.jsonl"]).exits(2);
    assert!(!project.root.join("other").exists());
}

#[test]
fn someone_elses_page_is_not_overwritten() {
    let project = Project::new();
    project.write("perf/index.html", "mine");
    add(&project, lines([night(1, 1.0)]))
        .exits(2)
        .says("index.html would be overwritten");
    assert_eq!(project.read("perf/index.html"), "mine");
    project
        .run(&["history", "new.jsonl"])
        .exits(2)
        .says("directory comes first");
}

#[test]
fn any_suite_name_gets_a_file_of_its_own_inside_the_history() {
    let project = Project::new();
    let long = "é".repeat(300);
    let suites = [
        "../../out",
        "/abs",
        "",
        ".",
        "a\0b",
        "a%2Fb",
        "a/b",
        &long,
        &long[2..],
    ];
    add(
        &project,
        lines(suites.map(|suite| with(night(1, 1.0), "suite", suite))),
    )
    .exits(0);
    assert_eq!(
        files_in(&project.root.join("perf/records")).len(),
        suites.len()
    );
    assert_eq!(times(&project).len(), suites.len());
}

#[test]
fn the_derived_files_follow_the_records() {
    let project = Project::new();
    let other = with(night(1, 9.0), "suite", "zeta");
    add(&project, lines([night(1, 1.0), night(2, 2.0), other])).exits(0);
    let rebuilt = || {
        project.run(&["history", "perf"]).exits(0);
        times(&project)
    };
    project.write(
        "perf/records/suite.jsonl",
        lines([night(1, 1.0), night(2, 3.0)]),
    );
    assert_eq!(rebuilt(), [1.0, 3.0, 9.0]);
    fs_err::remove_file(project.root.join("perf/records/zeta.jsonl")).unwrap();
    assert_eq!(rebuilt(), [1.0, 3.0]);
    let series = files_in(&project.root.join("perf/series"));
    assert_eq!(series.len(), 2);
    for path in series.keys() {
        fs_err::write(path, "damaged").unwrap();
        assert_eq!(rebuilt(), [1.0, 3.0]);
        assert!(files_in(&project.root.join("perf/series")) == series);
    }
}

#[test]
fn an_append_that_was_cut_at_any_byte_is_completed_by_its_repeat() {
    let (old, new) = (lines([night(1, 1.0)]), lines([night(2, 2.0)]));
    for cut in (1..new.len()).step_by(37).chain([new.len() - 1, new.len()]) {
        let project = Project::new();
        add(&project, &old).exits(0);
        project.write("perf/records/suite.jsonl", format!("{old}{}", &new[..cut]));
        add(&project, format!("{new}{}", lines([night(3, 3.0)]))).exits(0);
        assert_eq!(times(&project), [1.0, 2.0, 3.0], "cut at {cut}");
        fs_err::remove_dir_all(project.root.join("perf/series")).unwrap();
        add(&project, &new).exits(0).says("Added 0 records");
        assert_eq!(times(&project), [1.0, 2.0, 3.0], "cut at {cut}");
    }
}

#[test]
fn a_kill_at_any_moment_loses_no_earlier_record() {
    let project = Project::new();
    let tonight =
        |number| lines((0..8).map(|suite| with(night(number, 1.0), "suite", format!("s{suite}"))));
    let start = Instant::now();
    add(&project, tonight(0)).exits(0);
    let whole_run = start.elapsed();
    for number in 1..=20 {
        project.write("new.jsonl", tonight(number));
        let mut command = project.command(&["history", "perf", "new.jsonl"]);
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(whole_run.mul_f64(number as f64 / 15.0));
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(times(&project).len() >= 8 * number as usize);
        add(&project, tonight(number)).exits(0);
        assert_eq!(times(&project).len(), 8 * (number as usize + 1));
    }
}

#[test]
fn writers_at_the_same_time_each_add_their_record_once() {
    let project = Project::new();
    project.write("shared.jsonl", lines([night(0, 0.0)]));
    std::thread::scope(|scope| {
        for number in 1..=6 {
            let (project, file) = (&project, format!("{number}.jsonl"));
            project.write(&file, lines([night(number, number as f64)]));
            scope.spawn(move || {
                project
                    .run(&["history", "perf", "shared.jsonl", &file])
                    .exits(0)
                    .code
            });
        }
    });
    assert_eq!(project.read("perf/records/suite.jsonl").lines().count(), 7);
    assert_eq!(times(&project), [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
}

#[test]
fn a_snapshot_adds_its_pass_count() {
    let project = Project::new();
    let snapshot = json!({
        "timestamp": "2026-01-05T10:00:00.000Z", "gitCommit": "abc1234", "categories": [],
        "summary": {"total": 10, "passed": 7, "failed": 2, "todo": 1},
    });
    add(&project, format!("{snapshot:#}"))
        .exits(0)
        .says("1 snapshot");
    add(&project, snapshot.to_string())
        .exits(0)
        .says("1 already there");
    let fixture = workspace().join("xtask/tests/it/history/fixtures/version-1/regression.jsonl");
    assert_eq!(
        project.read("perf/regression.jsonl"),
        fs_err::read_to_string(fixture).unwrap()
    );
    assert!(times(&project).is_empty());
}

#[test]
fn a_history_of_version_1_opens_whole() {
    let project = Project::new();
    let fixture = workspace().join("xtask/tests/it/history/fixtures/version-1");
    for (path, content) in files_in(&fixture) {
        project.write(&path.replace(fixture.as_str(), "perf"), content);
    }
    let stored = points_in(&project.read("perf/points.json"));
    assert_eq!(stored.len(), 3);
    project
        .run(&["history", "perf", "perf/records/suite.jsonl"])
        .exits(1)
        .says("3 already there");
    assert_eq!(points_in(&project.read("perf/points.json")), stored);
    assert!(project.read("perf/index.html").contains("\"passed\":7"));
}
