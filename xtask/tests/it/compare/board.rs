//! `bench board`.

use serde_json::{Value, json};

use super::{AWKWARD, lines, record, with};
use crate::project::{Project, Run};

fn board(records: &[Value], flags: &[&str]) -> Run {
    let project = Project::new();
    project.write("file", lines(records));
    project.run(&[&["bench", "board", "file"], flags].concat())
}

fn race() -> Vec<Value> {
    let times = [
        ("a", "koru", 1.0),
        ("a", "rust", 8.0),
        ("b", "koru", 2.0),
        ("b", "rust", 1.0),
    ];
    let timed = |(task, backend, time)| with(record(task, backend, time, 3), "run", task.into());
    times.map(timed).into()
}

#[test]
fn a_board_has_ratios_a_geomean_and_buckets() {
    let expected = "\
koru against rust

backend  suite   tasks  geomean ratio  speed-up  slower  1-2x  2-5x  5-10x  10-50x  past 50x
koru     s      2 of 2           0.50     2.00x       1     0     0      1       0         0

task    koru    rust  koru / rust
a     1.00 s  8.00 s         0.12
b     2.00 s  1.00 s         2.00

Each time is the minimum of 3 runs.
Timing basis. koru: whole process; rust: whole process.
Machine: Example CPU.
";
    assert_eq!(board(&race(), &[]).exits(0).stdout, expected);
    board(&race(), &["--reference", "koru", "--by", "median"])
        .says("0.50x")
        .says("median of 3");
}

#[test]
fn tsv_has_the_columns_of_korus_board() {
    let run = board(&race(), &["--format", "tsv"]);
    let rows: Vec<_> = run
        .stdout
        .lines()
        .filter(|line| !line.starts_with('#'))
        .collect();
    let expected = [
        "task\tkoru_s\trust_s\tratio\tstatus",
        "a\t1.000000000\t8.000000000\t0.125000\tok",
        "b\t2.000000000\t1.000000000\t2.000000\tok",
    ];
    assert_eq!(rows, expected);
    run.says("# koru: geomean 0.5000 over 2 of 2 tasks");
}

#[test]
fn every_format_says_what_is_missing_and_how_it_leans() {
    let mut records = race();
    records[0]["departures"] = json!(["Sorts in place."]);
    records[0]["selection"] = json!({"programs": 3, "of": 5});
    records[0]["absent"] = json!(["zig"]);
    records[1] = with(
        with(record("a", "rust", 8.0, 0), "basis", "reported".into()),
        "eval_wall",
        4.into(),
    );
    records[2]["status"] = "timeout".into();
    records.push(record("c", "rust", 1.0, 3));
    for format in ["table", "markdown", "tsv", "html"] {
        (board(&records, &["--format", format]).exits(0))
            .says("1 of 3")
            .says("koru timeout")
            .says("with 3 of the 5 programs of s")
            .says("of 3 tasks, koru has 1 failed, 1 missing")
            .says("tools: zig")
            .says("koru: whole process; rust: whole process, own reported window")
            .says("leans against koru")
            .says("not interleaved")
            .says("s/a (koru) departs from the reference algorithm: Sorts in place.");
    }
}

#[test]
fn a_backend_of_one_suite_does_not_clutter_the_others() {
    let mut records = race();
    records.extend(
        ["awk", "rust"].map(|backend| with(record("c", backend, 1.0, 3), "suite", "t".into())),
    );
    let run = board(&records, &[]);
    assert!(!run.says("awk has 2 missing").stdout.contains("awk missing"));
    board(&records, &["--format", "tsv"]).says("awk missing");
}

#[test]
fn machines_are_never_mixed() {
    let mut records = race();
    records.push(with(
        record("a", "koru", 0.1, 3),
        "meta",
        json!({"cpu_model": "Other CPU"}),
    ));
    board(&records, &[])
        .exits(3)
        .says("4 records from another machine (Example CPU)");
    board(&records, &["--machine", "Example"])
        .exits(0)
        .says("2.00x");
    board(&records, &["--machine", "Third"])
        .exits(2)
        .says("no record is from");
}

#[test]
fn a_wrong_name_or_an_empty_file_is_an_error() {
    board(&race(), &["--reference", "go"])
        .exits(2)
        .says("no backend `go`, only: koru, rust");
    board(&race(), &["-s", "t"]).exits(2).says("no suite `t`");
    board(&[], &[]).exits(2).says("file: it holds no records");
}

#[test]
fn kostyas_table_has_median_deviation_and_memory_increase() {
    let sample = |time: f64, peak: u64| json!({"eval_wall": time, "base_rss": 1 << 20, "eval_peak_rss": peak << 20, "peak_rss": 1 << 30, "energy": time * 10.0});
    let mut koru = with(
        record("a", "koru", 9.0, 0),
        "samples",
        json!([sample(1.0, 3), sample(1.5, 4), sample(4.0, 9)]),
    );
    (koru["basis"], koru["eval_wall"]) = ("notify".into(), 1.5.into());
    (board(&[koru], &["--kostya", "--format", "markdown"]).exits(0))
        .says("| Language | Time, s | Memory, MiB | Energy, J |")
        .says("| koru | 1.500 ± 0.500 | 1.00 ± 0.00 + 3.00 ± 1.00 | 15.00 ± 5.00 |");
}

#[test]
fn names_stay_text() {
    let awkward = |backend| {
        with(
            record(AWKWARD, backend, 1.0, 1),
            "departures",
            json!([AWKWARD]),
        )
    };
    let records = [awkward(AWKWARD), awkward("rust")];
    for format in ["table", "markdown", "tsv", "html"] {
        let text = board(&records, &["--format", format])
            .exits(0)
            .stdout
            .clone();
        assert!(
            !text.contains(['\x1b', '\0']) && !text.contains("a\nb"),
            "{text}"
        );
        let is_markup = matches!(format, "markdown" | "html");
        assert_eq!(
            text.contains("</script>") || text.contains("<T>"),
            !is_markup,
            "{text}"
        );
        assert!(
            format != "tsv" || !(text.contains("\n=") || text.contains("\t=")),
            "{text}"
        );
    }
}
