//! `toolchain check`: where each tool comes from, and what a wrong one is told.

use super::{calls, zig_script};
use crate::project::{Project, Run};

const INSTALLED: &str = "cache/koru-xtask/zig/0.15.2";
const KORUC: &str = "#!/bin/sh\necho koruc 0.1.6\n";

/// On a machine whose only tools are in the project's `bin` and `cache`.
fn check(project: &Project, args: &[&str], variables: &[(&str, &str)]) -> Run {
    let mut command = project.command(&[&["toolchain"], args].concat());
    command
        .env("PATH", project.root.join("bin"))
        .env("XDG_CACHE_HOME", project.root.join("cache"));
    Run::of(
        command
            .env_remove("KORU_BENCH_ZIG")
            .envs(variables.iter().copied()),
    )
}

#[track_caller]
fn row(run: &Run, tool: &str) -> String {
    let line = run
        .stdout
        .lines()
        .find(|line| line.starts_with(tool))
        .unwrap();
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn zig_is_the_variable_then_the_installed_pin_then_path() {
    let project = Project::new();
    let (root, zig) = (&project.root, zig_script("0.15.2"));
    check(&project, &[], &[])
        .exits(1)
        .says("Zig 0.15.2 was not found")
        .says("toolchain install");
    let found = |variables| row(check(&project, &["check"], variables).exits(0), "zig");

    project.write_executable("bin/zig", &zig);
    assert_eq!(
        found(&[]),
        format!("zig 0.15.2 0.15.2 ok PATH {root}/bin/zig")
    );
    project.write_executable(&format!("{INSTALLED}/zig"), &zig);
    let installed = format!("zig 0.15.2 0.15.2 ok toolchain install {root}/{INSTALLED}/zig");
    assert_eq!(found(&[("KORU_ZIG", "")]), installed);
    project.write_executable("mine/zig", &zig);
    assert_eq!(
        found(&[("KORU_ZIG", "mine/zig")]),
        "zig 0.15.2 0.15.2 ok KORU_ZIG mine/zig"
    );
}

#[test]
fn koruc_is_the_flag_then_the_variable_then_the_checkouts_then_path() {
    let project = Project::new();
    project.write_executable("bin/zig", zig_script("0.15.2"));
    let found = |args, variables| row(check(&project, args, variables).exits(0), "koruc");
    assert_eq!(found(&[], &[]), "koruc - - missing - -");
    project.write_executable("bin/koruc", KORUC);
    assert!(found(&[], &[]).starts_with("koruc - 0.1.6 ok PATH "));
    project
        .write_executable("zig-out/bin/koruc", KORUC)
        .write_executable("a", KORUC);
    assert!(found(&[], &[]).contains("ok the checkout "));
    assert!(found(&[], &[("KORUC", "a")]).ends_with("ok KORUC a"));
    assert!(found(&["--koruc", "a"], &[("KORUC", "lost")]).ends_with("ok --koruc a"));
    check(&project, &[], &[("KORUC", "lost")])
        .exits(1)
        .says("`lost` (from KORUC) is not koruc");
    check(&project, &["--koruc", "bin/zig"], &[])
        .exits(1)
        .says("is not koruc");
}

#[test]
fn a_wrong_named_zig_fails_though_a_right_one_is_at_hand() {
    let project = Project::new();
    project
        .write_executable("bin/zig", zig_script("0.15.2"))
        .write_executable("old/zig", zig_script("0.14.1"))
        .write_executable("chatty", "#!/bin/sh\nwhile :; do echo 0.15.2; done\n")
        .write_executable("other", "#!/bin/sh\necho hello\n")
        .write_executable("failing", "#!/bin/sh\necho 0.15.2; exit 3\n")
        .write("plain", "");
    for (path, cause) in [
        ("old/zig", "is Zig 0.14.1, but the pin is 0.15.2"),
        ("lost", "is not Zig 0.15.2: No such file"),
        ("old", "is not Zig 0.15.2: it is not an executable file"),
        ("plain", "is not Zig 0.15.2: it is not an executable file"),
        (
            "chatty",
            "is not Zig 0.15.2: asked for its version, it printed more",
        ),
        (
            "other",
            "is not Zig 0.15.2: asked for its version, it printed `hello`",
        ),
        (
            "failing",
            "is not Zig 0.15.2: asked for its version, it exited with status 3",
        ),
    ] {
        let run = check(&project, &[], &[("KORU_ZIG", path)]);
        run.exits(1)
            .says(&format!("{path}` (from KORU_ZIG) {cause}"));
    }
}

#[test]
fn pins_come_from_the_settings_however_the_file_was_saved() {
    let project = Project::new();
    project.write_executable("bin/zig", zig_script("0.14.1"));
    check(&project, &[], &[])
        .exits(1)
        .says("is Zig 0.14.1, but the pin is 0.15.2");
    project.write("xtask.toml", "\u{feff}\r\n[toolchain]\r\nzig = '0.14.1'");
    check(&project, &[], &[]).exits(0);
    project.write(
        "xtask.toml",
        "[toolchain]\nzig = '0.14.1'\nbench_zig = '0.16.0'\n",
    );
    check(&project, &[], &[]).exits(1).says("KORU_BENCH_ZIG");
    project.write_executable("new/zig", zig_script("0.16.0"));
    check(&project, &[], &[("KORU_BENCH_ZIG", "new/zig")]).exits(0);
    for pin in ["0.15", "latest", "../0.15.2", "0.15.2-/x", ""] {
        project.write("xtask.toml", format!("[toolchain]\nzig = '{pin}'\n"));
        check(&project, &[], &[])
            .exits(2)
            .says("xtask.toml")
            .says("is not a Zig version");
    }
}

#[test]
fn a_zig_is_asked_for_its_version_again_only_when_it_may_have_changed() {
    let project = Project::new();
    let path = format!("{INSTALLED}/zig");
    project.write_executable(&path, zig_script("0.15.2"));
    check(&project, &[], &[]).exits(0);
    check(&project, &[], &[]).exits(0);
    assert_eq!(calls(&project, INSTALLED), 1);
    project.write_executable(&path, zig_script("0.15.1"));
    check(&project, &[], &[]).exits(1).says("is Zig 0.15.1");

    let managed = Project::new();
    managed.write_executable("bin/zig", "#!/bin/sh\necho $CHOSEN\n");
    check(&managed, &[], &[("CHOSEN", "0.15.2")]).exits(0);
    check(&managed, &[], &[("CHOSEN", "0.14.1")])
        .exits(1)
        .says("is Zig 0.14.1");
}
