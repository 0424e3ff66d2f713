//! `compare`.

use std::io::Write;
use std::process::Stdio;

use records::snapshot::{Snapshot, Status, TestRow};
use serde_json::{Value, json};

use super::{AWKWARD, lines, record, with};
use crate::project::{Project, Run, workspace};

fn files(old: &[Value], new: &[Value]) -> Project {
    let project = Project::new();
    project.write("old", lines(old)).write("new", lines(new));
    project
}

fn compare(project: &Project, flags: &[&str]) -> Run {
    project.run(&[&["compare", "old", "new"], flags].concat())
}

fn items(run: &Run) -> Vec<Value> {
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    report["items"].as_array().unwrap().clone()
}

#[test]
fn the_table_has_the_worst_item_first() {
    let old = [
        record("steady", "koru", 1.0, 8),
        record("hot", "koru", 0.02, 8),
    ];
    let new = [
        record("steady", "koru", 1.02, 8),
        record("hot", "koru", 0.03, 8),
    ];
    let expected = "\
item           old cpu  new cpu  ratio  95% interval  verdict
s/hot koru     20.0 ms  30.0 ms   1.50  1.50 to 1.50  slower
s/steady koru   1.00 s   1.02 s   1.02  1.02 to 1.02  same

Geomean of new over old: 1.24, from 2 items.
FAIL: 1 slower, 1 same (cpu at 10%).
";
    assert_eq!(compare(&files(&old, &new), &[]).exits(1).stdout, expected);
}

#[test]
fn flags_choose_what_decides() {
    let counted =
        |time, count: u64| with(record("p", "koru", time, 8), "instructions", count.into());
    let project = files(&[counted(1.0, 1000)], &[counted(1.5, 1005)]);
    compare(&project, &[]).exits(1);
    compare(&project, &["--advisory"]).exits(0).says("1 slower");
    compare(&project, &["-t", "60%"]).exits(0);
    compare(&project, &["-t", "0.6", "-m", "wall"])
        .exits(0)
        .says("wall at 60%");
    compare(&project, &["-t", "10"]).exits(2).says("such as 5%");
    compare(&project, &["-m", "speed"])
        .exits(2)
        .says("peak_rss");
    compare(&project, &["-m", "energy"])
        .exits(3)
        .says("energy was not measured");
    compare(&project, &["--deterministic"])
        .exits(0)
        .says("1.0050")
        .says("1.50");
    compare(&project, &["--deterministic", "-t", "0.1%"]).exits(1);
}

#[test]
fn nothing_passes_on_nothing() {
    let one = [record("p", "koru", 1.0, 8)];
    compare(&files(&one, &one), &["--deterministic"])
        .exits(3)
        .says("nothing is comparable");
    compare(&files(&one, &[]), &["--advisory"])
        .exits(3)
        .says("1 only-old");
    compare(&files(&[], &[]), &[]).exits(3).says("no records");
    let few = files(
        &[record("p", "koru", 5.2, 3)],
        &[record("p", "koru", 9.1, 3)],
    );
    compare(&few, &[]).exits(3).says("measure again with -r 4");
}

#[test]
fn failed_runs_and_counters_fail_even_when_timings_are_advisory() {
    let counted = |steps: u64| {
        with(
            record("p", "koru", 1.0, 8),
            "counters",
            json!({"steps": steps}),
        )
    };
    compare(&files(&[counted(7)], &[counted(8)]), &["--advisory"])
        .exits(1)
        .says("steps 7 → 8");
    let failed = with(
        with(counted(7), "status", "fail".into()),
        "error",
        "wrong output".into(),
    );
    compare(&files(&[counted(7)], &[failed]), &["--advisory"])
        .exits(1)
        .says("fail: wrong output");
}

#[test]
fn zeros_give_json_that_parses() {
    let old = [
        record("both", "koru", 0.0, 6),
        record("one", "koru", 0.0, 6),
    ];
    let new = [
        record("both", "koru", 0.0, 7),
        record("one", "koru", 5.0, 6),
    ];
    let items = items(compare(&files(&old, &new), &["--format", "json"]).exits(1));
    let brief = |item: &Value| {
        json!([
            item["program"],
            item["variant"],
            item["ratio"],
            item["verdict"]
        ])
    };
    assert_eq!(brief(&items[0]), json!(["one", null, null, "slower"]));
    assert_eq!(brief(&items[1]), json!(["both", null, 1.0, "same"]));
}

#[test]
fn names_stay_text() {
    let project = files(&[], &[record(AWKWARD, "koru", 1.0, 1)]);
    let terminal = Run::of(
        project
            .command(&["compare", "old", "new"])
            .env("CLICOLOR_FORCE", "1"),
    );
    terminal.says(r"s/=Vec<T></script>|a\nb\u{1b}[31m\u{0}]]> koru");
    compare(&project, &["--format", "markdown"])
        .says(r"| s/=Vec&lt;T&gt;&lt;/script&gt;\|a\nb\u{1b}\[31m\u{0}\]\]&gt; koru |");
    assert_eq!(
        items(&compare(&project, &["--format", "json"]))[0]["program"],
        AWKWARD
    );
}

#[test]
fn a_bad_file_is_named_and_a_cut_line_is_a_warning() {
    let good = lines(&[record("p", "koru", 1.0, 8)]);
    let project = Project::new();
    compare(&project, &[]).exits(2).says("`old`");
    project
        .write("old", &good)
        .write("new", format!("{good}\n{{oops}}\n"));
    compare(&project, &[]).exits(2).says("new:3: bad record");
    project.write("new", good.replace("\"format\":1", "\"format\":9"));
    compare(&project, &[])
        .exits(2)
        .says("new:1: record format version 9 is newer");
    project.write("new", format!("{good}{}", &good[..40]));
    compare(&project, &[])
        .exits(0)
        .says("warning: new:2: skipped a record that was cut short");
}

#[test]
fn a_file_may_be_a_pipe_and_stdout_may_close() {
    let project = files(&[record("p", "koru", 1.0, 8)], &[]);
    let mut command = project.command(&["compare", "old", "/dev/stdin"]);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    drop(child.stdout.take());
    let slower = lines(&[record("p", "koru", 2.0, 8)]);
    child
        .stdin
        .take()
        .unwrap()
        .write_all(slower.as_bytes())
        .unwrap();
    assert_eq!(
        Run::from(child.wait_with_output().unwrap()).exits(1).stderr,
        ""
    );
}

#[test]
fn snapshots_are_told_from_records() {
    let snapshot = |status| {
        let row = TestRow {
            id: "010_BASIC/001_hello".into(),
            must_run: true,
            status,
            reason: String::new(),
            ..TestRow::default()
        };
        Snapshot::new("abc", "", vec![row], None).to_json()
    };
    let project = Project::new();
    project
        .write("old", snapshot(Status::Success))
        .write("later.json", snapshot(Status::Failure));
    project.write("new", "later.json\n");
    compare(&project, &[]).exits(1).says("001_hello");
    assert_eq!(items(&compare(&project, &["--format", "json"])).len(), 1);
    project.write("new", lines(&[record("p", "koru", 1.0, 8)]));
    compare(&project, &[])
        .exits(2)
        .says("the other is a regression snapshot");
}

#[test]
fn sprites_own_files_compare() {
    let dir = workspace().join("../shared/data/sprite");
    if !dir.is_dir() {
        return eprintln!("skipped: {dir} is not there");
    }
    let [old, new] = [
        "phase2-2026-10-04-throughput.jsonl",
        "phase3-2026-10-10-throughput.last2.jsonl",
    ]
    .map(|name| dir.join(name));
    let items = items(
        Project::new()
            .run(&["compare", old.as_str(), new.as_str(), "--format", "json"])
            .exits(1),
    );
    for (item, expected) in items.iter().zip(["\"Last\" 1.10", "\"QueensSet9\" 0.94"]) {
        assert_eq!(
            format!("{} {:.2}", item["program"], item["ratio"].as_f64().unwrap()),
            expected
        );
        assert_ne!(item["changed_counters"], json!([]));
    }
    assert_eq!(
        items
            .iter()
            .filter(|item| item["verdict"] == "only-old")
            .count(),
        8
    );
}
