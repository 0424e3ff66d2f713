//! No time without a verified run.

use super::fixture::{Bench, assert_untimed, column, project};

#[test]
fn a_record_holds_every_sample_and_says_how_it_was_made() {
    let project = project();
    let manifest = "expected = '42'\ndeparts = 'Guesses.'\n[backend.built]\ndeparts = 'Twice.'";
    project.program("p", manifest, &[("main.src", "echo 42; echo steps=7 >&2")]);
    project.git(&["init"]);
    project.git(&["add", "."]);
    project.git(&["commit", "-m", "start"]);
    project.write("benchmarks/s/p/bench.toml", format!("{manifest}\n"));
    project
        .bench(&["--label", "try"])
        .exits(0)
        .says("s/p")
        .says("records: out.jsonl");

    let record = &project.records()[0];
    let commit = project.git(&["rev-parse", "--short=12", "HEAD"]);
    assert_eq!(record["commit"], format!("{commit}-dirty"));
    assert_eq!(
        (&record["label"], &record["basis"]),
        (&"try".into(), &"process".into())
    );
    assert_eq!(record["departures"][0], "Guesses. Twice.");
    assert_eq!(record["counters"]["steps"], 7);
    let samples = record["samples"].as_array().unwrap();
    let mut walls: Vec<f64> = samples
        .iter()
        .map(|one| one["wall"].as_f64().unwrap())
        .collect();
    walls.sort_by(f64::total_cmp);
    assert_eq!((walls.len(), record["wall"].as_f64()), (3, Some(walls[1])));
    let size = project.read("benchmarks/s/p/main.src").len();
    assert_eq!(record["binary_size"], size);
    assert!(
        record["meta"]["flags"][0]
            .as_str()
            .unwrap()
            .contains("{source}")
    );
    assert!(record["meta"]["load"].is_number() && record["meta"]["cores"].is_number());
}

#[test]
fn any_wrong_run_leaves_a_record_without_a_time() {
    let third_time = |then: &str| {
        format!("echo x >> count; if [ $(wc -l < count) -eq 3 ]; then {then}; else echo 42; fi")
    };
    let cases = [
        (third_time("echo 41"), "line 1: expected `42`, got `41`"),
        (third_time("echo 42; echo oops >&2; exit 3"), "status 3"),
        (third_time("echo 42; kill -SEGV $$"), "SIGSEGV"),
        (third_time("true"), "got the end of the output"),
        ("echo 42; yes".to_owned(), "output limit"),
    ];
    for (script, error) in cases {
        let project = project();
        project.program(
            "p",
            "expected = '42'",
            &[("main.sh", &script), ("main.src", "echo 42")],
        );
        project.bench(&[]).exits(1).says(error);
        let records = project.records();
        assert_eq!(column(&records, "backend"), ["built", "sh"]);
        assert_eq!(records[0]["status"], "ok");
        assert_untimed(&records[1], "fail", error);
    }
}

#[test]
fn a_hang_in_the_second_of_three_programs_leaves_three_records() {
    let project = project();
    for (name, script) in [("a", "echo ok"), ("b", "sleep 600"), ("c", "echo ok")] {
        project.program(name, "expected = 'ok'", &[("main.sh", script)]);
    }
    project
        .bench(&["--timeout", "2"])
        .exits(1)
        .says("still running after 2 s");
    let records = project.records();
    assert_eq!(column(&records, "status"), ["ok", "timeout", "ok"]);
    assert_untimed(&records[1], "timeout", "2 s");
}

#[test]
fn a_cut_last_line_loses_only_itself() {
    let project = project();
    for name in ["a", "b", "c"] {
        project.program(name, "expected = 'ok'", &[("main.sh", "echo ok")]);
    }
    project.bench(&["s/a", "s/b"]).exits(0);
    let whole = project.read("out.jsonl");
    project.write("out.jsonl", &whole[..whole.len() - 40]);
    project.bench(&["s/c"]).exits(0);
    let file = records::benchmark::RecordFile::read(&project.root.join("out.jsonl")).unwrap();
    let programs: Vec<_> = file.records.iter().map(|record| &record.program).collect();
    assert_eq!(programs, ["a", "c"]);
    assert_eq!(file.warnings.len(), 1);
}

#[test]
fn an_interrupt_keeps_the_finished_programs() {
    let project = project();
    project.program("a", "expected = 'ok'", &[("main.sh", "echo ok")]);
    let interrupt = "until [ -s \"$ROOT/pid\" ]; do sleep 0.01; done; kill -INT $(cat \"$ROOT/pid\"); sleep 600";
    project.program("b", "expected = 'ok'", &[("main.sh", interrupt)]);
    let mut command = project.command(&["bench", "--instructions", "off", "-o", "out.jsonl"]);
    let piped = std::process::Stdio::piped;
    let child = command.stdout(piped()).stderr(piped()).spawn().unwrap();
    project.write("pid", child.id().to_string());
    let run = crate::project::Run::from(child.wait_with_output().unwrap());
    run.exits(130)
        .says("interrupted after 1 of 2 programs")
        .says("s/a");
    assert_eq!(column(&project.records(), "program"), ["a"]);
}

#[test]
fn counters_are_checked_and_an_unsteady_one_is_null() {
    let project = project();
    let script = "echo x >> count; echo ok; echo steps=5 calls=$(grep -c x count) >&2";
    project.program(
        "a",
        "expected = 'ok'\ncounters = { steps = 5 }",
        &[("main.sh", script)],
    );
    project.program(
        "b",
        "expected = 'ok'\ncounters = { steps = 6 }",
        &[("main.sh", script)],
    );
    project
        .bench(&[])
        .exits(1)
        .says("counter calls differs between repetitions");
    let records = project.records();
    assert_eq!(
        records[0]["counters"],
        serde_json::json!({"steps": 5, "calls": null})
    );
    assert_untimed(&records[1], "fail", "counter steps is 5, not 6");
}

#[test]
fn backends_that_must_agree_are_checked_against_each_other() {
    let project = project();
    let manifest = "agree = true\ntolerance = 1e-3";
    project.program(
        "near",
        manifest,
        &[("main.sh", "echo 0.5"), ("main.src", "echo 0.5001")],
    );
    project.program(
        "far",
        manifest,
        &[("main.sh", "echo 0.5"), ("main.src", "echo 0.6")],
    );
    project.program("alone", manifest, &[("main.sh", "echo 0.5")]);
    project.program(
        "crash",
        manifest,
        &[("main.sh", "echo 0.5"), ("main.src", "exit 1")],
    );
    // The other backend is not chosen, so it only stands witness.
    project.bench(&["-b", "sh"]).exits(1);
    let records = project.records();
    assert_eq!(
        column(&records, "program"),
        ["alone", "crash", "far", "near"]
    );
    assert_untimed(&records[0], "excluded", "a second backend");
    assert_untimed(&records[1], "fail", "must agree with built, which failed");
    assert_untimed(&records[2], "fail", "built disagrees with sh");
    assert_eq!(records[3]["status"], "ok");
    project
        .bench(&["alone"])
        .exits(3)
        .says("nothing was measured");
}

#[test]
fn the_parts_of_a_split_must_add_up() {
    let project = project();
    let manifest = "expected = 'found 12'\n[split]\nparts = [2, 5]\nargs = ['{parts}', '{part}']";
    project.program("p", manifest, &[("main.sh", "echo found $((12 / $1))")]);
    project.bench(&[]).exits(1);
    let records = project.records();
    assert_eq!(
        column(&records, "variant")[..4],
        ["whole", "2/0", "2/1", "5/0"]
    );
    assert_eq!(column(&records, "status")[..3], ["ok"; 3]);
    assert_eq!(records.len(), 8);
    records[3..]
        .iter()
        .for_each(|part| assert_untimed(part, "fail", "add up to 10, not 12"));
    project.bench(&["--variant", "2/1"]).exits(0);
    project
        .bench(&["--variant", "5/1"])
        .exits(1)
        .says("add up to 10");
}

#[test]
fn a_reported_window_is_the_score_if_it_can_be_true() {
    let project = project();
    let cases = [
        ("a", "eval_wall=0.001"),
        ("b", "eval_wall=900"),
        ("c", "done"),
        ("d", "eval_wall=0"),
    ];
    for (name, line) in cases {
        let script = format!("echo ok; echo {line} >&2");
        project.program(
            name,
            "expected = 'ok'\ntiming = 'reported'",
            &[("main.sh", &script)],
        );
    }
    project.bench(&[]).exits(1);
    let records = project.records();
    assert_eq!(
        (&records[0]["basis"], &records[0]["eval_wall"]),
        (&"reported".into(), &0.001.into())
    );
    assert_untimed(&records[1], "fail", "it reported 900 s");
    assert_untimed(&records[2], "fail", "no eval_wall");
    assert_eq!(
        (&records[3]["basis"], records[3].get("eval_wall")),
        (&"process".into(), None)
    );
}
