//! `toolchain`, and the library behind it with this binary as its helper.

mod before_a_run;
mod check;
mod freshness;
mod install;
mod whole_build;
mod worktree;

use store::StatIndex;
use toolchain::{Candidate, Inspector, Koru, Origin};

use crate::project::{BINARY, Project};

/// Adds a line to `calls`, beside the script, each time it runs.
const COUNT_CALL: &str = r#"echo "$@" >> "${0%/*}/calls""#;

fn zig_script(version: &str) -> String {
    format!("#!/bin/sh\n{COUNT_CALL}\necho {version}\n")
}

fn calls(project: &Project, dir: &str) -> usize {
    let calls = fs_err::read_to_string(project.root.join(dir).join("calls"));
    calls.map_or(0, |calls| calls.lines().count())
}

/// As in a new run of the binary: nothing is known but what is on disk.
fn inspect<T>(project: &Project, action: impl FnOnce(&Inspector) -> T) -> T {
    let state = store::state_dir(&project.root).unwrap();
    let index = StatIndex::open(&state.join("index"));
    let result = action(&Inspector::new(&state, &index, BINARY.into()));
    index.save().unwrap();
    result
}

/// Both paths are absolute, or from the project's root.
fn koru_of(project: &Project, koruc: &str, zig: &str) -> Koru {
    let named = |path| Candidate::new(project.root.join(path), Origin::Named("the test"));
    inspect(project, |inspector| Koru {
        koruc: inspector.koruc(&named(koruc)).unwrap(),
        zig: inspector.zig(&named(zig), toolchain::DEFAULT_ZIG).unwrap(),
    })
}
