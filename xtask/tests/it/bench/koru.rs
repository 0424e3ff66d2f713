//! The Koru backend and `--against`, with a scripted koruc and Zig.

use super::fixture::{Bench, assert_untimed, column};
use crate::project::{Project, Run};

/// A program is the library's prelude and its source, as a script. Like the real one, this koruc
/// asks for a mode that must not be measured.
const KORUC: &str = r#"#!/bin/sh
home="$(dirname "$0")/../.."
echo '#!/bin/sh' | cat - "$home/koru_std/prelude" "$1" > output_emitted.zig
zig build-exe output_emitted.zig -O Debug -femit-bin="$3"
"#;

/// The program that it makes prints the mode.
const ZIG: &str = r#"#!/bin/sh
[ "$1" = version ] && exec echo 0.15.2
for arg; do case "$arg" in -femit-bin=*) out="${arg#*=}" ;; Release*|Debug) mode=$arg ;; esac; done
echo "echo $mode" | cat output_emitted.zig - > "$out"
"#;

const SLOW_PRELUDE: &str = "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done\n";
const MANIFEST: &str = "expected = 'ReleaseFast'\nnightly = true";

/// A committed checkout that builds its own compiler.
fn checkout() -> Project {
    let project = Project::new();
    let rebuild = "mkdir -p zig-out/bin && cp src/koruc zig-out/bin/";
    project.write(
        "xtask.toml",
        format!("[toolchain]\nrebuild = ['sh', '-c', '{rebuild}']"),
    );
    project
        .write_executable("src/koruc", KORUC)
        .write_executable("tools/any-name", ZIG);
    project
        .write("koru_std/prelude", "")
        .write(".gitignore", "zig-out\n*.jsonl\n");
    project.program("p", MANIFEST, &[("main.kz", "")]);
    project.git(&["init"]);
    project.git(&["add", "."]);
    project.git(&["commit", "-m", "start"]);
    project
}

fn bench(project: &Project, args: &[&str]) -> Run {
    let usual = ["bench", "--instructions", "off", "-o", "out.jsonl"];
    let mut command = project.command(&[&usual, args].concat());
    Run::of(command.env("KORU_ZIG", project.root.join("tools/any-name")))
}

#[test]
fn koru_is_built_release_fast_and_again_when_its_library_changes() {
    let project = checkout();
    bench(&project, &[]).exits(0).says("1 build to make");
    assert!(
        project.records()[0]["meta"]["flags"][1]
            .as_str()
            .unwrap()
            .contains("-O ReleaseFast")
    );
    assert!(!bench(&project, &[]).exits(0).stderr.contains("to make"));
    project.write("koru_std/prelude", "echo broken\n");
    bench(&project, &[]).exits(1).says("got `broken`");
}

#[test]
fn a_koru_build_of_unknown_mode_gets_no_time() {
    let project = checkout();
    let without_zig = "#!/bin/sh\nprintf '#!/bin/sh\\necho ReleaseFast' > \"$3\"";
    project.write_executable("src/koruc", without_zig);
    bench(&project, &[]).exits(1);
    assert_untimed(&project.records()[0], "fail", "the mode is unknown");
}

#[test]
fn may_syntax_excludes_a_program_and_a_nightly_cannot_pass_on_that() {
    let project = checkout();
    project.program(
        "p",
        &format!("{MANIFEST}\nkoru_syntax = 'may'"),
        &[("main.kz", "")],
    );
    project.program(
        "q",
        "expected = 'ok'\nnightly = true\n[backend.echo]\nrun = ['echo', 'ok']",
        &[],
    );
    bench(&project, &[]).exits(0).says("later syntax");
    assert_untimed(&project.records()[0], "excluded", "later syntax");
    bench(&project, &["--nightly"])
        .exits(3)
        .says("koru is required, but all of it is excluded");
}

#[test]
fn identical_binaries_are_the_same_without_being_timed() {
    let project = checkout();
    project.program(
        "p",
        MANIFEST,
        &[("main.kz", "echo x >> \"$ROOT/runs.log\"")],
    );
    project.write_executable("src/koruc", format!("{KORUC}# a comment\n"));
    bench(&project, &["--against", "HEAD"])
        .exits(0)
        .says("same");
    assert_eq!(project.take_log("runs.log"), "x x");
    assert_eq!(project.records().len(), 0);
    assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1);

    project.program("p", MANIFEST, &[("main.kz", "echo wrong")]);
    bench(&project, &["--against", "HEAD"])
        .exits(1)
        .says("got `wrong`");
}

#[test]
fn a_compiler_that_makes_slower_programs_fails_against_its_revision() {
    let project = checkout();
    project.write("koru_std/prelude", SLOW_PRELUDE);
    let run = bench(&project, &["--against", "HEAD"]);
    run.exits(1).says("slower");
    let commit = project.git(&["rev-parse", "--short=12", "HEAD"]);
    assert_eq!(
        column(&project.records(), "commit"),
        [format!("{commit}-dirty")]
    );
    let baseline = run
        .stderr
        .lines()
        .find_map(|line| line.strip_prefix("records of the baseline: "));
    let baseline = baseline.unwrap();
    assert!(
        fs_err::read_to_string(baseline)
            .unwrap()
            .contains(&format!("\"{commit}\""))
    );
    project
        .run(&["compare", baseline, "out.jsonl"])
        .exits(1)
        .says("slower");
    bench(&project, &["--against", "HEAD", "--advisory"])
        .exits(0)
        .says("slower");
}

#[test]
fn another_koruc_is_taken_as_it_is() {
    let project = checkout();
    project
        .write("old/koru_std/prelude", SLOW_PRELUDE)
        .write("old/src/main.zig", "");
    project.write_executable("old/zig-out/bin/koruc", KORUC);
    bench(&project, &["--against", "old/zig-out/bin/koruc"])
        .exits(0)
        .says("faster");
}

#[test]
fn a_wrong_baseline_is_named() {
    let project = checkout();
    bench(&project, &["--against", "no-such-branch"])
        .exits(2)
        .says("no-such-branch");
    bench(&project, &["--against", "./no/koruc"])
        .exits(2)
        .says("no/koruc");
    bench(&project, &["--against", "HEAD", "-b", "rust"])
        .exits(2)
        .says("no other backend");
}
