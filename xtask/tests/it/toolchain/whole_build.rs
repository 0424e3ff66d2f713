//! Whole builds for benchmarks: with a scripted koruc and real Zig, and with the real koruc.

use std::time::Duration;

use camino::Utf8PathBuf;
use sandbox::{Limits, Sandbox};
use toolchain::{Built, Koru, WholeBuild, ZigCache};

use super::{koru_of, zig_script};
use crate::project::{BINARY, Project};

const STAGE_D: &str = r#"cp "$1" output_emitted.zig
zig build-exe output_emitted.zig -O ReleaseSmall -femit-bin="$3""#;

const ZIG_PROGRAM: &str = r#"pub fn main() void {
    const text = @embedFile("data/word") ++ @tagName(@import("builtin").mode);
    _ = @import("std").posix.write(1, text) catch {};
}"#;

const KORU_PROGRAM: &str = r#"const std = @import("std");

~tor mode {}

~proc mode|zig {
    std.debug.print("{s}", .{@tagName(@import("builtin").mode)});
}

~mode()
"#;

fn scripted(project: &Project, script: &str, zig: &str) -> Koru {
    project.write_executable("zig-out/bin/koruc", format!("#!/bin/sh\n{script}\n"));
    koru_of(project, "zig-out/bin/koruc", zig)
}

fn build(project: &Project, koru: &Koru, adjust: impl FnOnce(&mut WholeBuild)) -> Built {
    let [source, output, scratch] =
        ["program/main.kz", "out/main", "scratch"].map(|path| project.root.join(path));
    project.write("program/data/word", "mode ");
    let mut build = WholeBuild {
        source: &source,
        siblings: &[Utf8PathBuf::from("data")],
        flags: &[],
        output: &output,
        scratch: &scratch,
        cpu: None,
        zig_cache: ZigCache::Warm,
        build_runners: None,
        limits: Limits::timeout(Duration::from_secs(600)),
    };
    adjust(&mut build);
    let built = koru
        .build_release(&build, &mut Sandbox::new(BINARY.into()))
        .unwrap();
    let left = |dir| {
        store::matching_files(&project.root.join(dir), &["**".into()])
            .unwrap()
            .len()
    };
    assert_eq!(
        (left("program"), left("scratch")),
        (2, 1),
        "only the sources and a lock"
    );
    assert_eq!(output.exists(), built.result.is_ok());
    built
}

#[track_caller]
fn run_program(project: &Project, built: &Built) -> String {
    assert!(
        built.result.is_ok(),
        "{}",
        String::from_utf8_lossy(&built.outcome.stdout)
    );
    duct::cmd!(project.root.join("out/main").as_std_path())
        .stderr_to_stdout()
        .read()
        .unwrap()
}

#[test]
fn stage_d_is_release_fast_whatever_koruc_asks_for() {
    let project = Project::new();
    let zig = toolchain::install(toolchain::DEFAULT_ZIG).unwrap();
    let koru = scripted(
        project.write("program/main.kz", ZIG_PROGRAM),
        STAGE_D,
        zig.as_str(),
    );
    let built = build(&project, &koru, |build| build.cpu = Some("baseline"));
    assert_eq!(run_program(&project, &built), "mode ReleaseFast");
    assert_eq!(
        built.result.unwrap(),
        "-O ReleaseFast -fstrip -mcpu=baseline"
    );
}

#[test]
fn there_is_no_binary_without_proof_of_its_mode() {
    let project = Project::new();
    project
        .write_executable("bin/zig", zig_script("0.15.2"))
        .write("program/main.kz", "");
    for (script, cause) in [
        (r#": > "$3""#.to_owned(), "mode is unknown"),
        (
            r#"zig build --build-file build_backend.zig; : > "$3""#.into(),
            "mode is unknown",
        ),
        (STAGE_D.into(), "made no program"),
        (
            format!(r#"{STAGE_D}; : > "$3"; exit 1"#),
            "exited with status 1",
        ),
    ] {
        project.write("out/main", "from an earlier build");
        let built = build(&project, &scripted(&project, &script, "bin/zig"), |_| {});
        assert!(
            built.result.as_ref().unwrap_err().contains(cause),
            "{built:?}"
        );
    }
}

#[test]
fn a_cold_build_has_an_empty_zig_cache_and_each_build_a_project_of_its_own() {
    let project = Project::new();
    project
        .write_executable("bin/zig", zig_script("0.15.2"))
        .write("program/main.kz", "");
    let script = r#"cat koru.json; echo "$KORU_STDLIB"; echo "$ZIG_GLOBAL_CACHE_DIR""#;
    let koru = scripted(&project, script, "bin/zig");
    let printed = |cache| {
        String::from_utf8(
            build(&project, &koru, |build| build.zig_cache = cache)
                .outcome
                .stdout,
        )
        .unwrap()
    };
    let start = format!("\"paths\": {{}}}}{}/koru_std\n", project.root);
    let warm = toolchain::zig_global_cache().unwrap();
    assert!(printed(ZigCache::Warm).ends_with(&format!("{start}{warm}\n")));
    assert!(printed(ZigCache::Cold).contains(&format!("{start}{}/scratch/", project.root)));
}

#[test]
#[ignore = "needs a real koruc, named by KORUC"]
fn the_real_compiler_builds_release_fast() {
    let koruc = std::env::var("KORUC").expect("KORUC names koruc");
    let project = Project::new();
    let zig = toolchain::install(toolchain::DEFAULT_ZIG).unwrap();
    let koru = koru_of(
        project.write("program/main.kz", KORU_PROGRAM),
        &koruc,
        zig.as_str(),
    );
    let built = build(&project, &koru, |_| {});
    assert_eq!(run_program(&project, &built), "ReleaseFast");
}
