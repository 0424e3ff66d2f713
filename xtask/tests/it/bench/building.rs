//! Builds, their cache, and backends that are absent.

use super::fixture::{BACKENDS, Bench, assert_untimed, column, project};

const EXPECTS_OK: &str = "expected = 'ok'";

#[test]
fn a_build_is_reused_until_something_that_it_reads_changes() {
    let project = project();
    project
        .write("lib/a.txt", "1")
        .write("benchmarks/_shared/util.txt", "1");
    let settings =
        |version: &str| format!("{BACKENDS}inputs = ['lib/**']\nversion = ['echo', '{version}']");
    project.write("xtask.toml", settings("1.0"));
    let manifest = "expected = 'ok'\nshared = ['../../_shared/*']";
    project.program(
        "p",
        manifest,
        &[("main.src", "echo ok"), ("main.sh", "echo ok")],
    );
    let builds = || {
        project.bench(&[]).exits(0);
        project.take_log("builds.log")
    };
    assert_eq!(builds(), "main.src");
    assert_eq!(builds(), "");
    project.program(
        "p",
        &format!("{manifest}\nargs = ['x']"),
        &[("main.sh", "echo ok # edited")],
    );
    assert_eq!(builds(), "");
    for file in [
        "benchmarks/s/p/data.txt",
        "benchmarks/_shared/util.txt",
        "lib/a.txt",
        "lib/b.txt",
    ] {
        project.write(file, "2");
        assert_eq!(builds(), "main.src", "{file}");
    }
    project.write("xtask.toml", settings("1.1"));
    assert_eq!(builds(), "main.src");
    assert_eq!(
        project.records().iter().rev().nth(1).unwrap()["meta"]["tools"]["echo"],
        "1.1"
    );

    project.program("p", manifest, &[("main.src", "echo no")]);
    project.bench(&[]).exits(1).says("got `no`");
    assert_eq!(
        fs_err::read_dir(project.root.join("benchmarks/s/p"))
            .unwrap()
            .count(),
        4
    );
}

#[test]
fn a_changed_compiler_rebuilds_even_if_its_version_stays() {
    let project = project();
    let backend = "[bench.backend.own]\nextensions = ['own']\nbuild = [['{root}/cc', '{output}']]";
    project
        .write("xtask.toml", backend)
        .program("p", EXPECTS_OK, &[("main.own", "")]);
    for (word, exit) in [("ok", 0), ("no", 1)] {
        project.write_executable(
            "cc",
            format!("#!/bin/sh\nprintf '#!/bin/sh\\necho {word}' > \"$1\""),
        );
        project.bench(&[]).exits(exit);
    }
}

#[test]
fn an_input_that_changes_during_the_build_is_not_cached() {
    let project = project();
    let build = r#"cp "$0/lib" "$0/was"; echo later > "$0/lib"; cp "$0/was" "$0/lib"; echo x >> "$0/builds.log"; cp main.own "$1""#;
    let backend = format!(
        "[bench.backend.own]\nextensions = ['own']\ninputs = ['lib']\n\
         build = [['sh', '-c', '{build}', '{{root}}', '{{output}}']]"
    );
    project.write("xtask.toml", backend).write("lib", "first");
    project.program("p", EXPECTS_OK, &[("main.own", "echo ok")]);
    std::thread::sleep(std::time::Duration::from_millis(20));
    project.bench(&[]).exits(0);
    project.bench(&[]).exits(0);
    assert_eq!(project.take_log("builds.log"), "x x");
}

#[test]
fn a_failed_build_is_a_failure_and_not_an_absence() {
    let project = project();
    project.program(
        "a",
        EXPECTS_OK,
        &[("main.src", "if then"), ("main.sh", "echo ok")],
    );
    let silent = "expected = 'ok'\n[backend.built]\nbuild = [['true']]";
    project.program("b", silent, &[("main.src", "echo ok")]);
    let run = project.bench(&[]);
    assert!(!run.exits(1).stdout.contains("absent"));
    let records = project.records();
    assert_untimed(&records[0], "fail", "build: sh: exited with status");
    assert!(
        records[0]["error"]
            .as_str()
            .unwrap()
            .to_lowercase()
            .contains("syntax error")
    );
    assert_eq!(records[1]["status"], "ok");
    assert_untimed(&records[2], "fail", "left no file");
}

#[test]
fn an_absent_backend_is_listed_and_is_an_error_only_when_required() {
    let project = project();
    let settings = |bench: &str| {
        let goose = "[bench.backend.goose]\nextensions = ['goose']\nbuild = [['no-such-goose']]";
        project.write("xtask.toml", format!("[bench]\n{bench}\n{BACKENDS}{goose}"));
    };
    settings("");
    let sources = [("main.sh", "echo ok"), ("main.goose", ""), ("main.kz", "")];
    project.program("p", "expected = 'ok'\nnightly = true", &sources);
    let run = project.bench(&[]);
    run.exits(0)
        .says("absent: goose: no-such-goose is not on PATH")
        .says("absent: koru: no koruc");
    assert_eq!(
        project.records()[0]["absent"],
        serde_json::json!(["koru", "goose"])
    );

    project
        .bench(&["-b", "sh", "-b", "goose"])
        .exits(2)
        .says("goose is required");
    project
        .bench(&["--nightly"])
        .exits(2)
        .says("koru is required");
    settings("require = ['goose']");
    project.bench(&[]).exits(2).says("goose is required");
    settings("require = ['gose']");
    project
        .bench(&[])
        .exits(2)
        .says("`gose` is required, but there is no such backend");
    assert_eq!(project.records().len(), 1);
    settings("nightly_require = []");
    project.bench(&["--nightly"]).exits(0);
}

#[test]
fn a_timed_build_runs_every_time_and_its_result_is_verified() {
    let project = project();
    let build = r#"[ -e seen ] && c=warm || c=cold; touch seen; echo $c >> "$0/builds.log"; cp main.src "$1""#;
    let manifest = format!(
        "expected = 'ok'\ntiming = 'build'\n\
         variant = [{{ name = 'cold' }}, {{ name = 'warm', cache = 'warm' }}]\n\
         [backend.built]\nbuild = [['sh', '-c', '{build}', '{{root}}', '{{output}}']]"
    );
    project.program("p", &manifest, &[("main.src", "echo ok")]);
    project.bench(&["--variant", "cold"]).exits(0);
    assert_eq!(project.take_log("builds.log"), "cold cold cold");
    project.bench(&["--variant", "warm"]).exits(0);
    assert_eq!(project.take_log("builds.log"), "cold warm warm warm");
    let records = project.records();
    assert_eq!(column(&records, "basis"), ["build"; 2]);
    assert_eq!(column(&records, "repeat"), ["3"; 2]);
    assert_eq!(column(&records, "binary"), ["null"; 2]);
    project.program("p", &manifest, &[("main.src", "echo no")]);
    project.bench(&[]).exits(1).says("got `no`");
}

#[test]
fn an_input_is_generated_once_for_each_size() {
    let project = project();
    let manifest = "stdin = 'numbers'\n[input]\ngenerator = 'make.src'\nfile = 'numbers'\n\
        [size.default]\ninput_args = ['3']\nexpected = '3'\n\
        [size.full]\ninput_args = ['50']\nexpected = '50'\n\
        [backend.grep]\nrun = ['grep', '-c']\nargs = ['.']";
    let generator = "echo $1 >> \"$ROOT/made.log\"; seq $1";
    project.program(
        "p",
        manifest,
        &[("main.sh", "tail -n 1"), ("make.src", generator)],
    );
    for size in ["default", "full", "default"] {
        project.bench(&["--size", size]).exits(0);
    }
    assert_eq!(project.take_log("made.log"), "3 50");
    let records = project.records();
    assert_eq!(column(&records, "backend")[..2], ["sh", "grep"]);
    let workloads = column(&records, "workload");
    assert!(
        workloads[0] == workloads[1]
            && workloads[0] == workloads[4]
            && workloads[0] != workloads[2]
    );

    project.program("p", manifest, &[("make.src", "exit 9")]);
    project
        .bench(&[])
        .exits(1)
        .says("input generator: exited with status 9");
}

const GENERATED: &str = "stdin = 'word'\n[input]\ngenerator = 'make.src'\nfile = 'word'";

#[test]
fn a_generator_that_is_edited_during_a_run_leaves_no_stale_input() {
    let project = project();
    let manifest = format!("expected = 'new'\n{GENERATED}");
    let edit = "cp \"$ROOT/edited\" \"$ROOT/benchmarks/s/b/make.src\"";
    project
        .write("edited", "#!/bin/sh\necho new\n")
        .program("a", "expected = ''", &[("main.sh", edit)])
        .program(
            "b",
            &manifest,
            &[("main.sh", "cat"), ("make.src", "echo old")],
        );
    project.bench(&[]).exits(1).says("got `old`");
    project.bench(&["s/b"]).exits(0);
}

#[test]
fn another_generated_input_is_another_workload() {
    let project = project();
    let manifest = format!("expected = ''\n{GENERATED}");
    for generator in ["seq 1", "seq 1000", "echo 1"] {
        project.program(
            "p",
            &manifest,
            &[("main.sh", "true"), ("make.src", generator)],
        );
        project.bench(&[]).exits(0);
    }
    let workloads = column(&project.records(), "workload");
    assert!(workloads[0] != workloads[1] && workloads[0] == workloads[2]);
}

#[test]
fn another_data_file_is_another_workload_and_other_code_or_notes_are_not() {
    let project = project();
    let source = "wc -l < data/words.txt; . ./help.h";
    project.program("p", "expected = '1'", &[("main.sh", source)]);
    let edits = [
        ("help.h", "true"),
        ("NOTES", "new"),
        ("data/words.txt", "much longer\n"),
    ];
    project.write("benchmarks/s/p/data/words.txt", "short\n");
    project.write("benchmarks/s/p/help.h", "");
    project.bench(&[]).exits(0);
    for (name, text) in edits {
        project.write(&format!("benchmarks/s/p/{name}"), text);
        project.bench(&[]).exits(0);
    }
    let workloads = column(&project.records(), "workload");
    let is_first: Vec<_> = workloads.iter().map(|one| *one == workloads[0]).collect();
    assert_eq!(is_first, [true, true, true, false]);
}
