//! The suites under `regression/`, with their real compilers.

use crate::project::{Project, Run, workspace};

/// A copy, so that a test run leaves no state or snapshot in the workspace.
fn copy_of_the_suites() -> Project {
    let project = Project::new();
    let [settings, suites] = ["xtask.toml", "regression"].map(|name| workspace().join(name));
    duct::cmd!("cp", "-R", settings, suites, project.root.as_str())
        .run()
        .unwrap();
    project
}

#[test]
fn the_rust_suite_passes_where_there_is_no_koruc() {
    let project = copy_of_the_suites();
    let run = project.run(&["regress", "regression/rust"]);
    run.exits(0)
        .says("RESULTS: 16 passed, 0 failed, 1 todo, 1 skipped, 1 benchmark");
    project
        .run(&["regress", "--lint"])
        .exits(0)
        .says("0 errors, 0 weak tests");
}

#[test]
#[ignore = "needs a real koruc, named by KORUC"]
fn the_koru_suite_passes_with_the_real_compiler() {
    let koruc = std::env::var_os("KORUC").expect("KORUC names koruc");
    let project = copy_of_the_suites();
    let mut command = project.command(&["regress", "regression/koru"]);
    command.env("KORUC", koruc);
    command.envs(std::env::var_os("KORU_ZIG").map(|zig| ("KORU_ZIG", zig)));
    Run::of(&mut command)
        .exits(0)
        .says("RESULTS: 24 passed, 0 failed, 1 todo, 1 skipped, 1 benchmark");
}
