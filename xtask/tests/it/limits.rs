//! Files that are far too deep or far too long get a short refusal.

use crate::project::{Project, Run};

#[track_caller]
fn is_short(run: &Run) {
    let length = run.stdout.len() + run.stderr.len();
    assert!(length < 10_000, "it printed {length} bytes");
}

#[test]
fn settings_and_manifests_past_a_limit_are_refused() {
    let cases: [(Vec<u8>, &str); 4] = [
        (format!("a = {}", "[".repeat(200_000)).into(), "recursion"),
        (format!("{}a = 1", "a.".repeat(200_000)).into(), "recursion"),
        (
            format!("a = '{}'", "é".repeat(1 << 19)).into(),
            "limit of 1 MiB",
        ),
        (b"\xFF\xFEa\0".into(), "save it as UTF-8"),
    ];
    for file in ["xtask.toml", "benchmarks/suite/program/bench.toml"] {
        for (content, cause) in &cases {
            let project = Project::new();
            project.write("xtask.toml", "").write(file, content);
            is_short(
                project
                    .run(&["bench", "list"])
                    .exits(2)
                    .says(file)
                    .says(cause),
            );
        }
    }
}

#[test]
fn a_huge_list_is_refused_and_a_huge_reason_is_cut() {
    let project = Project::new();
    let suite = "[[regress.suite]]\nname = 's'\ndir = 's'\nentry = 'in'\nbuild = ['true']";
    project.write("xtask.toml", suite).write("s/a/in", "");
    project.write("s/a/EXPECT", "x\n".repeat(40_000));
    project.write("s/b/SKIP", "x".repeat(1 << 20));
    let refusal = "EXPECT: larger than the limit of 64 KiB";
    is_short(project.run(&["regress"]).exits(1).says(refusal));
    is_short(project.run(&["regress", "--list"]).exits(0).says("xxx"));
}
