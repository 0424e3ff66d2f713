//! `bench exec`.

use super::fixture::{Bench, assert_untimed, column};
use crate::project::Project;

#[test]
fn commands_are_interleaved_and_get_no_shell() {
    let project = Project::new();
    let log = |word: &str| format!("sh -c 'echo {word} >> order.log; echo steps=3 >&2'");
    project
        .exec(&[
            "-r",
            "3",
            "-w",
            "0",
            &log("a"),
            &log("b"),
            "touch $HOME > x",
        ])
        .exits(0);
    assert_eq!(project.take_log("order.log"), "a b b a a b");
    assert!(project.root.join("$HOME").exists() && project.root.join(">").exists());
    let records = project.records();
    assert_eq!(records[0]["program"], log("a"));
    assert_eq!(records[0]["counters"]["steps"], 3);
}

#[test]
fn a_command_given_twice_gets_two_records() {
    let project = Project::new();
    let run = project.run(&["bench", "exec", "-r", "2", "true", "true"]);
    let path = run
        .exits(0)
        .stderr
        .trim()
        .strip_prefix("records: ")
        .unwrap();
    assert!(path.starts_with(project.root.join("target/xtask").as_str()));
    project.write("out.jsonl", fs_err::read(path).unwrap());
    assert_eq!(column(&project.records(), "variant"), ["null", "copy 2"]);
}

#[test]
fn a_failing_command_gets_no_time_and_no_verdict() {
    let project = Project::new();
    let run = project.exec(&["--bar", "1.5", "true", "sh -c 'echo broken >&2; exit 4'"]);
    assert!(!run.exits(1).says("broken").stdout.contains("pass"));
    assert_untimed(&project.records()[1], "fail", "status 4");
}

#[test]
fn output_is_checked_when_it_is_stated() {
    let project = Project::new();
    project
        .write("in.txt", "b\na\n")
        .write("sorted.txt", "a\r\nb\r\n");
    let args = [
        "--input",
        "in.txt",
        "--expect",
        "sorted.txt",
        "-n",
        "sorts",
        "sort",
        "cat",
    ];
    project.exec(&args).exits(1).says("expected `a`, got `b`");
    let records = project.records();
    assert_eq!(column(&records, "program"), ["sorts", "cat"]);
    assert_eq!(column(&records, "status"), ["ok", "fail"]);
}

#[test]
fn output_that_is_not_checked_has_no_limit() {
    Project::new()
        .exec(&["-r", "1", "-w", "0", "head -c 70000000 /dev/zero"])
        .exits(0);
}

#[test]
fn a_bar_passes_fails_or_refuses() {
    let project = Project::new();
    project
        .exec(&["--bar", "1.05", "sleep 0.08", "true"])
        .exits(0)
        .says("pass");
    project
        .exec(&["--bar", "1.05", "true", "sleep 0.08"])
        .exits(1)
        .says("fail");
    project
        .exec(&["--bar", "1.05", "-r", "2", "true", "true"])
        .exits(3);
}

#[test]
fn wrong_usage_runs_nothing() {
    let project = Project::new();
    let cases: [(&[&str], &str); 9] = [
        (&["no-such-program"], "no-such-program is not on PATH"),
        (&["./no/such"], "./no/such"),
        (&["echo 'open"], "a quote is not closed"),
        (&[" "], "a command is empty"),
        (&["--bar", "1.1"], "--bar takes two commands"),
        (&["--bar", "nan", "true"], "a number above 0"),
        (&["--timeout", "0"], "a number above 0"),
        (&["-r", "0"], "--runs"),
        (&["--input", "gone.txt"], "gone.txt"),
    ];
    for (args, cause) in cases {
        project
            .exec(&[&["touch ran"], args].concat())
            .exits(2)
            .says(cause);
    }
    assert!(!project.root.join("ran").exists());
}

#[test]
fn a_command_stays_text_in_the_table() {
    let run = Project::new().exec(&["-r", "1", "true '\u{1b}[2J\n'", "false '\u{1b}[2J\n'"]);
    assert_eq!(run.exits(1).stdout.lines().count(), 4, "{}", run.stdout);
    assert_eq!(run.stdout.matches("[2J").count(), 3);
}

#[test]
fn another_input_is_another_workload_and_a_pipe_is_refused() {
    let project = Project::new();
    for content in ["small", "much larger", "small"] {
        project.write("in.txt", content);
        project
            .exec(&["-r", "1", "--input", "in.txt", "cat"])
            .exits(0);
    }
    let workloads = column(&project.records(), "workload");
    assert!(workloads[0] != workloads[1] && workloads[0] == workloads[2]);

    duct::cmd!("mkfifo", "pipe")
        .dir(&project.root)
        .run()
        .unwrap();
    project
        .exec(&["--input", "pipe", "cat"])
        .exits(2)
        .says("is a pipe");
}
