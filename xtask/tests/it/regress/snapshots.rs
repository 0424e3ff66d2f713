//! The questions that `regress` answers from snapshots.

use records::snapshot::{Snapshot, Status, TestRow};

use crate::project::{Project, Run};

/// A project with a snapshot for each of `runs`: rows such as `a/x=pass b/y=output`, where any
/// word but `pass` is a failure's reason and `!` marks a stricter rule. The commits are `c0`, `c1`
/// and so on. A run counts as one of Koru's own scripts unless it has a stricter failure.
fn project_with(runs: &[&str]) -> Project {
    let project = Project::new();
    let suite =
        "name = 'sh'\ndir = 'tests'\nentry = 'input.sh'\nbuild = ['cp', '{input}', '{output}']";
    project.write("xtask.toml", format!("[[regress.suite]]\n{suite}\n"));
    project.write_executable("tests/a/x/input.sh", "#!/bin/sh\necho hi\n");
    project
        .write("tests/a/x/MUST_RUN", "")
        .write("tests/a/x/expected.txt", "hi\n");
    for (number, rows) in runs.iter().enumerate() {
        let mut snapshot = snapshot(number, rows);
        snapshot.timestamp = format!("2020-01-0{}T10:00:00.000Z", number + 1);
        snapshot.save(&project.root.join("test-results")).unwrap();
    }
    project
}

fn snapshot(number: usize, rows: &str) -> Snapshot {
    let row = |text: &str| {
        let (id, word) = text.rsplit_once('=').unwrap();
        TestRow {
            id: id.to_owned(),
            status: if word == "pass" {
                Status::Success
            } else {
                Status::Failure
            },
            reason: word.trim_end_matches('!').to_owned(),
            stricter: word.ends_with('!'),
            ..TestRow::default()
        }
    };
    let mut snapshot = Snapshot::new(
        &format!("c{number}"),
        "",
        rows.split(' ').map(row).collect(),
        None,
    );
    snapshot.harness = snapshot.harness.filter(|_| rows.contains('!'));
    snapshot
}

/// Stdout's lines that say something, with their columns squeezed.
fn lines(run: &Run) -> Vec<String> {
    let squeeze = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    run.stdout
        .lines()
        .map(squeeze)
        .filter(|line| !line.is_empty())
        .collect()
}

#[test]
fn history_follows_a_test_into_another_category() {
    let project = project_with(&["a/1_x=pass", "a/1_x=pass", "b/1_x=output", "b/1_x=backend"]);
    assert_eq!(
        lines(project.run(&["regress", "--history", "1"]).exits(0)),
        [
            "b/1_x, in 4 snapshots",
            "from (UTC) commit to commit snapshots status event",
            "2020-01-01 10:00 c0 2020-01-02 10:00 c1 2 pass",
            "2020-01-03 10:00 c2 2020-01-03 10:00 c2 1 fail (output) broke, moved from a/1_x",
            "2020-01-04 10:00 c3 2020-01-04 10:00 c3 1 fail (backend)",
            "Last passed: 2020-01-02 10:00 UTC, commit c1",
            "Failing since: 2020-01-03 10:00 UTC, commit c2",
            "To find the commit that broke it: koru-xtask regress --bisect b/1_x",
        ]
    );
    project
        .run(&["regress", "--history", "2"])
        .exits(2)
        .says("no test matches `2` in the 4 snapshots");
}

#[test]
fn regressions_are_grouped_by_age_and_cause() {
    let project = project_with(&["old=pass new=pass lax=pass never=output"]);
    let dir = project.root.join("test-results");
    snapshot(1, "old=output new=pass lax=pass never=output")
        .save(&dir)
        .unwrap();
    let mut latest = snapshot(2, "old=output new=backend lax=crash-6! never=output");
    latest.timestamp = "2999-01-01T00:00:00.000Z".to_owned();
    latest.save(&dir).unwrap();
    let found = lines(project.run(&["regress", "--regressions"]).exits(1));
    let endings = [
        (1, "Passed within the last 30 days (1)"),
        (3, " c1 c2 1 fail (backend) new"),
        (4, "Long-standing (1)"),
        (6, "2020-01-01 10:00 c0 c1 2 fail (output) old"),
        (7, "Failing only by the stricter rules (1)"),
        (9, " fail (crash-6, stricter rule) lax"),
        (10, "Never passed (1)"),
        (12, "fail (output) never"),
    ];
    for (line, ending) in endings {
        assert!(found[line].ends_with(ending), "{found:#?}");
    }
    let mended = project_with(&["x=output", "x=pass"]);
    mended
        .run(&["regress", "--regressions"])
        .exits(0)
        .says("0 failures");
}

#[test]
fn diff_fails_on_a_new_failure_but_not_on_a_stricter_rule() {
    let project = project_with(&[
        "x=pass y=pass",
        "x=crash-6! y=pass",
        "x=pass y=output",
        "z=pass",
    ]);
    let diff = |old: u8, new: u8| {
        let [old, new] = [old, new].map(|day| format!("2020-01-0{day}T10-00-00.json"));
        project.run(&["regress", "--diff", &format!("test-results/{old}"), &new])
    };
    diff(1, 1).exits(0).says("No changes.");
    diff(1, 2)
        .exits(0)
        .says("Failing only by the stricter rules (1)");
    diff(1, 3)
        .exits(1)
        .says("Newly failing (1)")
        .says("pass  fail (output)  y");
    diff(3, 1).exits(0).says("Fixed (1)");
    diff(1, 4).exits(3).says("no test in common");
    diff(1, 9).exits(2).says("2020-01-09T10-00-00.json");
}

#[test]
fn diff_without_files_takes_the_current_state_or_else_the_last_two_runs() {
    let project = project_with(&["a/x=output"]);
    project.run(&["regress"]).exits(0);
    project
        .run(&["regress", "--diff"])
        .exits(0)
        .says("the one before")
        .says("Fixed (1)");
    project.write("tests/a/x/expected.txt", "bye\n");
    project.run(&["regress", "a/x"]).exits(1);
    project
        .run(&["regress", "--diff"])
        .exits(1)
        .says("Newly failing (1)");
}

#[test]
fn last_run_lists_the_failures_and_keeps_names_as_text() {
    let project = project_with(&["x=pass", "x=pass \x1b[2Jy=output"]);
    let run = project.run(&["regress", "--last-run"]);
    run.exits(0)
        .says("2020-01-02 10:00 UTC, commit c1")
        .says("[2Jy");
    run.says("RESULTS: 1 passed, 1 failed; 1/2 in scope passed (50.0%)");
    assert!(!run.stdout.contains('\x1b'));
}

/// Commits everything, then deletes the dated snapshots, which a fresh clone would lack.
fn commit_and_remove_dated_snapshots(project: &Project) {
    project.git(&["init", "-q"]);
    project.git(&["add", "-A"]);
    project.git(&["commit", "-q", "-m", "Record a run"]);
    for path in store::matching_paths(&project.root, "test-results/2*.json").unwrap() {
        fs_err::remove_file(project.root.join(path)).unwrap();
    }
}

#[test]
fn fresh_clone_answers_from_git_history_and_ledger() {
    // A link to a committed snapshot that is later deleted, then two regular files.
    let project = project_with(&["a/x=output a/y=pass"]);
    commit_and_remove_dated_snapshots(&project);
    fs_err::remove_file(project.root.join("test-results/latest.json")).unwrap();
    for (day, rows) in [(2, "a/x=pass a/y=pass"), (5, "a/x=output a/y=output")] {
        let mut snapshot = snapshot(day, rows);
        snapshot.timestamp = format!("2020-01-0{day}T10:00:00.000Z");
        project.write("test-results/latest.json", snapshot.to_json());
        commit_and_remove_dated_snapshots(&project);
    }
    let ledger = "2020-01-03T10:00:00.000Z\tc3\tregressed\tx\n\
                  2020-01-05T09:59:50.000Z\tc5\tregressed\ty\n";
    project.write("test-results/regression-ledger.tsv", ledger);
    assert_eq!(
        lines(project.run(&["regress", "--history", "x"]).exits(0))[2..6],
        [
            "2020-01-01 10:00 c0 2020-01-01 10:00 c0 1 fail (output)",
            "2020-01-02 10:00 c2 2020-01-02 10:00 c2 1 pass fixed",
            "2020-01-03 10:00 c3 2020-01-03 10:00 c3 1 fail broke",
            "2020-01-05 10:00 c5 2020-01-05 10:00 c5 1 fail (output)",
        ]
    );
    assert_eq!(
        lines(project.run(&["regress", "--regressions"]).exits(1))[3..],
        [
            "2020-01-03 10:00 c3 c5 1 fail (output) a/y",
            "2020-01-02 10:00 c2 c3 2 fail (output) a/x",
        ]
    );
    project
        .run(&["regress", "--diff"])
        .exits(1)
        .says("commit c2")
        .says("Newly failing (2)");
    project
        .run(&["regress", "--last-run"])
        .exits(0)
        .says("commit c5");
}

#[test]
fn baseline_reads_every_form_of_latest_at_head() {
    let latest_path = "test-results/latest.json";
    let older_name = "2020-01-01T10-00-00.json";
    let copy = String::from_utf8(snapshot(7, "a/x=output").to_json()).unwrap();
    for (link_target, content, expected_commit) in [
        (None, None, "c1"),
        (Some(older_name), None, "c0"),
        (Some("missing.json"), None, "c1"),
        (None, Some(older_name), "c0"),
        (None, Some(copy.as_str()), "c7"),
    ] {
        let project = project_with(&["a/x=output", "a/x=output"]);
        let path = project.root.join(latest_path);
        fs_err::remove_file(&path).unwrap();
        if let Some(target) = link_target {
            std::os::unix::fs::symlink(target, &path).unwrap();
        }
        if let Some(content) = content {
            project.write(latest_path, content);
        }
        commit_and_remove_dated_snapshots(&project);
        // The second run reads the cached copy, after the first has replaced the working file.
        for _ in 0..2 {
            let run = project.run(&["regress", "--baseline"]);
            run.exits(0)
                .says(&format!("Against the snapshot of {expected_commit},"));
        }
    }
}

#[test]
fn a_missing_or_damaged_snapshot_is_named() {
    for flags in [
        &["--last-run"][..],
        &["--diff"],
        &["--regressions"],
        &["--history", "x"],
    ] {
        let args = [&["regress"], flags].concat();
        project_with(&[]).run(&args).exits(2).says("no snapshot in");
    }
    let project = project_with(&["x=pass", "x=pass", "x=output"]);
    project.write("test-results/2020-01-02T10-00-00.json", "{\"timestamp\": ");
    let run = project.run(&["regress", "--regressions"]);
    run.exits(1)
        .says("2020-01-02T10-00-00.json` is not a regression snapshot")
        .says("Long-standing (1)");
    project.write("test-results/2020-01-03T10-00-00.json", "<<<<<<< HEAD");
    project
        .run(&["regress", "--regressions"])
        .exits(2)
        .says("latest.json` is not a regression snapshot");
}
