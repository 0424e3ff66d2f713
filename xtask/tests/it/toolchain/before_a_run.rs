//! What `regress` makes of the toolchain before it runs a test.

use std::fs::File;
use std::time::{Duration, SystemTime};

use super::{COUNT_CALL, calls, zig_script};
use crate::project::{Project, Run};

const KORUC: &str = "zig-out/bin/koruc";

/// A Koru checkout whose compiler rejects everything, as its one test expects.
fn checkout() -> Project {
    let project = Project::new();
    let koruc = format!("#!/bin/sh\n{COUNT_CALL}\necho 'error: no' >&2; exit 1\n");
    project
        .write("koru.json", "{}")
        .write("koru_std/io.kz", "")
        .write("src/main.zig", "old")
        .write("tests/regression/100_ALL/101_rejected/input.kz", "")
        .write(
            "tests/regression/100_ALL/101_rejected/EXPECT",
            "FRONTEND_COMPILE_ERROR",
        )
        .write_executable("bin/zig", zig_script("0.15.2"))
        .write_executable("dist/koruc", &koruc)
        .write_executable(KORUC, &koruc);
    let source = File::open(project.root.join("src/main.zig")).unwrap();
    source
        .set_modified(SystemTime::now() - Duration::from_secs(60))
        .unwrap();
    project
}

fn regress(project: &Project, flags: &[&str]) -> Run {
    let mut command = project.command(&[&["regress", "101"], flags].concat());
    Run::of(command.env("KORU_ZIG", project.root.join("bin/zig")))
}

#[test]
fn a_warm_run_starts_neither_koruc_nor_zig() {
    let project = checkout();
    let counts = || (calls(&project, "bin"), calls(&project, "zig-out/bin"));
    regress(&project, &[]).exits(0).says("1 passed");
    let cold = counts();
    regress(project.write("src/main.zig", "old"), &[])
        .exits(0)
        .says("1 passed");
    assert_eq!(counts(), cold);
}

#[test]
fn a_wrong_zig_stops_the_run_before_any_test() {
    let project = checkout();
    project.write_executable("bin/zig", zig_script("0.14.1"));
    regress(&project, &[])
        .exits(2)
        .says("bin/zig` (from KORU_ZIG) is Zig 0.14.1, but the pin is 0.15.2");
    assert_eq!(calls(&project, "zig-out/bin"), 0);
}

#[test]
fn a_changed_source_stops_the_run_until_the_binary_is_accepted() {
    let project = checkout();
    regress(&project, &[]).exits(0);
    project.write("src/main.zig", "new");
    regress(&project, &[])
        .exits(2)
        .says("`src/main.zig` changed after")
        .says("`rebuild` under");
    regress(&project, &["--no-rebuild"]).exits(0);
    regress(&project, &[]).exits(0);
    regress(project.write("src/main.zig", "newer"), &[]).exits(2);
}

#[test]
fn the_rebuild_setting_runs_when_sources_change_unless_told_not_to() {
    let project = checkout();
    let command = "echo >> calls; mkdir -p zig-out/bin; cp dist/koruc zig-out/bin/koruc";
    project.write(
        "xtask.toml",
        format!("[toolchain]\nrebuild = ['sh', '-c', '{command}']\n"),
    );
    fs_err::remove_dir_all(project.root.join("zig-out")).unwrap();
    let builds_after = |flags| {
        regress(&project, flags).exits(0).says("1 passed");
        calls(&project, ".")
    };
    assert_eq!([builds_after(&[]), builds_after(&[])], [1, 1]);
    project.write("src/main.zig", "new");
    assert_eq!(builds_after(&["--no-rebuild"]), 1);
    assert_eq!(builds_after(&["--koruc", "dist/koruc"]), 1);
    assert_eq!(builds_after(&["--koruc", KORUC]), 2);

    project.write(
        "xtask.toml",
        "[toolchain]\nrebuild = ['sh', '-c', 'echo oops; exit 1']\n",
    );
    regress(&project, &[])
        .exits(2)
        .says("exited with status 1\noops");
}
