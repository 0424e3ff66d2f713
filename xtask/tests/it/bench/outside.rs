//! Checkouts laid out like LangArena and koru-benchmarks.

use super::fixture::{BACKENDS, Bench, assert_untimed, column, project};
use crate::project::{Project, Run, has_system_program, workspace};

/// Speaks LangArena's protocol. It gets `Sort::Bad` wrong, and has no `Sort::Missing`.
const ARENA_BINARY: &str = r#"#!/bin/sh
case "$1" in *run.js) time=0.004 ;; *) time=0.000 ;; esac
echo "start: 1"
case "$2" in
  Sort::T1) echo "Sort::T16: OK in 0.009s"; echo "Sort::T1: OK in ${time}s" ;;
  Sort::T16) echo "Sort::T16: OK in ${time}s" ;;
  Sort::Bad) echo "Sort::Bad: ERR[actual=1, expected=2] in 0.001s" ;;
esac
"#;

fn arena() -> Project {
    let project = project();
    for (list, size) in [("test.js", 1), ("run.js", 9)] {
        let task = |name| serde_json::json!({"name": name, "checksum": 2, "iterations": size});
        let tasks = ["Sort::T1", "Sort::T16", "Sort::Bad", "Sort::Missing"].map(task);
        project.write(
            &format!("arena/{list}"),
            serde_json::to_string(&tasks).unwrap(),
        );
    }
    project.write_executable("arena/shell/main.txt", ARENA_BINARY);
    project.write("arena/built/main.src", ARENA_BINARY);
    let languages = r#"
        [bench.langarena.built]
        timing = "process"
        [bench.langarena.shell]
        build = [["cp", "main.txt", "binary"], ["sh", "-c", "echo x >> ../../in-place.log"]]
        run = ["./binary"]
    "#;
    project.write(
        "xtask.toml",
        format!("[bench]\ndirs = ['arena']\n{BACKENDS}{languages}"),
    );
    project
}

#[test]
fn an_arena_task_needs_its_own_ok_line() {
    let project = arena();
    project.bench(&["-b", "shell"]).exits(1);
    let records = project.records();
    assert_eq!(column(&records, "status"), ["ok", "ok", "fail", "fail"]);
    assert_eq!(column(&records, "basis"), ["process"; 4]);
    assert!(
        records[0]["departures"][0]
            .as_str()
            .unwrap()
            .contains("also runs Sort::T16")
    );
    assert_untimed(&records[2], "fail", "ERR[actual=1, expected=2]");
    assert_untimed(&records[3], "fail", "no line for Sort::Missing");
    assert_eq!(project.take_log("in-place.log"), "x");
}

#[test]
fn at_full_size_a_language_is_timed_by_its_own_window_unless_it_says_otherwise() {
    let project = arena();
    project.bench(&["Sort::T1", "--size", "full"]).exits(0);
    let records = project.records();
    assert_eq!(column(&records[..2], "backend"), ["built", "shell"]);
    assert_eq!(column(&records[..2], "basis"), ["process", "reported"]);
    assert_eq!(records[1]["eval_wall"], 0.004);
    assert_eq!(project.take_log("builds.log"), "main.src");
}

#[test]
fn a_wrong_arena_says_what_is_wrong() {
    let project = arena();
    project.write("arena/run.js", "[\n{\"name\": }]");
    project.bench(&[]).exits(2).says("run.js").says("line 2");
    project.write("xtask.toml", "[bench.langarena.cobol]\nrun = ['x']");
    project
        .bench(&["--dir", "arena"])
        .exits(2)
        .says("[bench.langarena.cobol]: there is no such directory");
    project.write("xtask.toml", "");
    project
        .bench(&["--dir", "arena"])
        .exits(2)
        .says("[bench.langarena.DIRECTORY]");
}

#[test]
fn kernels_need_no_bench_toml_and_read_a_seed() {
    let project = project();
    let cases = "kernels/suites/compute/reference/cases";
    let script = "#!/bin/sh\nread seed; echo $((seed + 7))";
    for (name, expected) in [("fib", "7"), ("tak", "8")] {
        project.write(&format!("{cases}/{name}/{name}.sh"), script);
        project.write(&format!("{cases}/{name}/{name}.src"), script);
        project.write(&format!("{cases}/{name}/expected.txt"), expected);
    }
    project.write("kernels/suites/compute/koru/fib/fib.k", "");
    project.write("kernels/suites/compute/koru/fib/expected.txt", "7");
    project.write("kernels/suites/other/koru/own-protocol/x.k", "");
    project
        .bench(&["--dir", "kernels"])
        .exits(1)
        .says("absent: koru");
    let records = project.records();
    assert_eq!(column(&records, "suite"), ["compute"; 4]);
    assert_eq!(column(&records, "status"), ["ok", "ok", "fail", "fail"]);
}

#[test]
fn the_manuals_goose_backend_builds_in_two_steps() {
    if !has_system_program("cc") {
        return;
    }
    let manual = fs_err::read_to_string(workspace().join("docs/bench.md")).unwrap();
    let mut blocks = manual
        .split("```")
        .filter_map(|block| block.strip_prefix("toml"));
    let settings = blocks
        .find(|block| block.contains("backend.goose"))
        .unwrap();
    let project = Project::new();
    project
        .write("xtask.toml", settings)
        .program("p", "expected = 'honk'", &[]);
    project.write(
        "benchmarks/s/p/main.goose",
        "int puts(const char *); int main(void) { puts(\"honk\"); }",
    );
    project.write_executable("tools/goose", "#!/bin/sh\ncp \"$5\" \"$4\"");
    let path = format!("{}/tools:{}", project.root, std::env::var("PATH").unwrap());
    let mut command = project.command(&["bench", "-b", "goose", "--instructions", "off"]);
    Run::of(command.env("PATH", path)).exits(0).says("s/p");
}
