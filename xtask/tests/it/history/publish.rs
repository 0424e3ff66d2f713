//! `history publish`, against a bare repository.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Instant;

use rustix::process::{Pid, Signal, kill_process_group};

use super::{files_in, lines, night, points_in, with};
use crate::project::{Project, Run};

/// A bare repository with one commit on `main`.
pub fn remote() -> Project {
    let (remote, seed) = (Project::new(), Project::new());
    remote.git(&["init", "--bare", "--initial-branch=main"]);
    seed.write("source.txt", "one\n")
        .git(&["init", "--initial-branch=main"]);
    seed.git(&["add", "."]);
    seed.git(&["commit", "-m", "Start"]);
    seed.git(&["push", remote.root.as_str(), "main"]);
    remote
}

pub fn clone_of(remote: &Project, options: &[&str]) -> Project {
    let clone = Project::new();
    let url = format!("file://{}", remote.root);
    clone.git(&[&["clone"], options, &[&url, "."]].concat());
    clone
}

/// As on a hosted runner, git has no settings and no identity.
pub fn publish_command(project: &Project, args: &[&str]) -> Command {
    let mut command = project.command(&[&["history", "publish"], args].concat());
    command
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_CONFIG_NOSYSTEM", "1");
    command
}

pub fn publish(project: &Project, number: i64) -> Run {
    project.write("target/new.jsonl", lines([night(number, number as f64)]));
    Run::of(&mut publish_command(project, &["target/new.jsonl"]))
}

fn published_times(remote: &Project) -> Vec<i64> {
    let points = points_in(&remote.git(&["show", "perf-history:points.json"]));
    points
        .iter()
        .map(|point| point["cpu"].as_f64().unwrap() as i64)
        .collect()
}

#[test]
fn the_branch_is_an_orphan_and_the_checkout_is_untouched() {
    let remote = remote();
    let project = clone_of(&remote, &[]);
    project.git(&["config", "core.autocrlf", "true"]);
    project.git(&["sparse-checkout", "set", "nothing"]);
    project.write(".git/info/exclude", "target/\n*.jsonl\n*.html\n");
    project.write_executable(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n");
    project
        .write("source.txt", "staged\n")
        .git(&["add", "source.txt"]);
    project.write("source.txt", "edited\n");
    let state = || {
        [
            &["status", "--short"][..],
            &["branch"],
            &["diff"],
            &["diff", "--cached"],
        ]
        .map(|args| project.git(args))
    };
    let before = state();
    publish(&project, 1).exits(0).says("pushed");
    publish(&project, 2).exits(0).says("1.00 s");
    publish(&project, 2)
        .exits(0)
        .says("perf-history is up to date");
    assert_eq!(state(), before);
    assert!(
        !project.root.join(".git/FETCH_HEAD").exists()
            && !project.root.join(".git/shallow").exists()
    );
    assert_eq!(remote.git(&["rev-list", "--count", "perf-history"]), "2");
    let names = remote
        .git(&["ls-tree", "--name-only", "perf-history"])
        .replace('\n', " ");
    assert_eq!(
        names,
        ".gitattributes .nojekyll index.html points.json records series"
    );
    assert_eq!(published_times(&remote), [1, 2]);
}

#[test]
fn twelve_writers_each_add_their_record_once() {
    let remote = remote();
    let clones: Vec<_> = (0..12).map(|_| clone_of(&remote, &["--depth=1"])).collect();
    std::thread::scope(|scope| {
        for (number, clone) in (0..).zip(&clones) {
            scope.spawn(move || publish(clone, number * 5 % 12).exits(0).code);
        }
    });
    assert_eq!(published_times(&remote), Vec::from_iter(0..12));
    let tip = remote.git(&["rev-parse", "perf-history"]);
    publish(&clones[0], 7).exits(0).says("up to date");
    assert_eq!(remote.git(&["rev-parse", "perf-history"]), tip);
    assert_eq!(
        remote
            .git(&["show", "perf-history:records/suite.jsonl"])
            .lines()
            .count(),
        12
    );
}

#[test]
fn a_failed_run_is_pushed_before_the_command_fails() {
    let remote = remote();
    let project = clone_of(&remote, &[]);
    project.write("new.jsonl", lines([with(night(1, 1.0), "status", "fail")]));
    Run::of(&mut publish_command(&project, &["new.jsonl"])).exits(1);
    assert!(
        remote
            .git(&["show", "perf-history:records/suite.jsonl"])
            .contains("\"fail\"")
    );
}

#[test]
fn what_cannot_be_published_is_named_and_changes_nothing() {
    let remote = remote();
    let project = clone_of(&remote, &[]);
    project.write("bad.jsonl", lines([night(1, 1.0)]) + "oops\n");
    let before = files_in(&remote.root);
    let cases = [
        (&["bad.jsonl"][..], "bad.jsonl:2"),
        (&["--branch", "main"], "something other than a history"),
        (&["--branch", "a..b"], "not a valid branch name"),
        (&["--remote", "nowhere"], "nowhere"),
    ];
    for (args, message) in cases {
        Run::of(&mut publish_command(&project, args))
            .exits(2)
            .says(message);
    }
    assert!(files_in(&remote.root) == before);
    remote.write_executable(
        "hooks/pre-receive",
        "#!/bin/sh\necho read only >&2\nexit 1\n",
    );
    publish(&project, 1).exits(2).says("read only");
}

#[test]
fn a_kill_at_any_moment_loses_no_earlier_record() {
    let remote = remote();
    let project = clone_of(&remote, &[]);
    // A real remote is on another machine, and survives its client.
    project.git(&[
        "config",
        "remote.origin.receivepack",
        "perl -e 'setpgrp; exec @ARGV' git-receive-pack",
    ]);
    publish(&project, 0).exits(0);
    let start = Instant::now();
    publish(&project, 1).exits(0);
    let whole_run = start.elapsed();
    for number in 2..10 {
        project.write("target/new.jsonl", lines([night(number, number as f64)]));
        let mut command = publish_command(&project, &["target/new.jsonl"]);
        command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0);
        let mut child = command.spawn().unwrap();
        std::thread::sleep(whole_run.mul_f64((number - 1) as f64 / 8.0));
        let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
        child.wait().unwrap();
        assert!(published_times(&remote).starts_with(&Vec::from_iter(0..number)));
        publish(&project, number).exits(0);
        assert_eq!(published_times(&remote), Vec::from_iter(0..=number));
    }
}

#[test]
fn a_full_record_file_is_split_even_by_the_import_that_fills_it() {
    let remote = remote();
    let project = clone_of(&remote, &[]);
    let padded = |number| with(night(number, number as f64), "note", "x".repeat(5 << 20));
    for nights in [1..=5, 6..=6] {
        project.write("past.jsonl", lines(nights.map(padded)));
        Run::of(&mut publish_command(&project, &["past.jsonl"])).exits(0);
    }
    publish(&project, 7).exits(0).says("6.00 s");
    assert_eq!(published_times(&remote), [1, 2, 3, 4, 5, 6, 7]);
    let stored =
        |name: &str| remote.git(&["show", &format!("perf-history:records/{name}.jsonl")]) + "\n";
    for part in 1..=3 {
        assert!(stored(&format!("suite~{part}")) == lines([2 * part - 1, 2 * part].map(padded)));
    }
    assert_eq!(stored("suite"), lines([night(7, 7.0)]));
}

#[test]
fn a_global_flag_may_come_before_the_subcommand_and_nothing_else_may() {
    let remote = remote();
    let project = clone_of(&remote, &[]);
    project.write("new.jsonl", lines([night(1, 7.0)]));
    project
        .run(&["history", "perf", "publish", "new.jsonl"])
        .exits(2)
        .says("before the subcommand `publish`");
    project
        .run(&["history", "--root", ".", "publish", "new.jsonl"])
        .exits(0);
    assert_eq!(published_times(&remote), [7]);
    assert!(!project.root.join("publish").exists());
}
