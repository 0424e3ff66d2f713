//! A compiler and its sources: the stale stop and the rebuild command.

use std::fs::File;
use std::time::{Duration, SystemTime};

use toolchain::{Error, Koru, Koruc, Rebuild};

use super::{calls, inspect, koru_of, zig_script};
use crate::project::Project;

const KORUC: &str = "zig-out/bin/koruc";
const SOURCES: [&str; 3] = ["build.zig", "src/main.zig", "koru_std/parser.zig"];
/// Like Zig, it never makes the same bytes twice.
const BUILD: &str = r#"#!/bin/sh
echo >> calls; [ -f hook ] && . ./hook
mkdir -p zig-out/bin; printf '#!/bin/sh\n# %s %s\n' $$ "$(zig version)" > zig-out/bin/koruc
chmod +x zig-out/bin/koruc"#;

/// Sources from an hour ago, and a compiler from a minute ago.
fn checkout() -> Project {
    let project = Project::new();
    for source in SOURCES {
        set_age(project.write(source, "old"), source, 3600);
    }
    set_age(project.write_executable(KORUC, "#!/bin/sh\n"), KORUC, 60);
    project
        .write_executable("bin/any-name", zig_script("0.15.2"))
        .write_executable("build", BUILD);
    project
}

fn set_age(project: &Project, path: &str, seconds: u64) {
    let file = File::open(project.root.join(path)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(seconds))
        .unwrap();
}

fn koru(project: &Project) -> Koru {
    koru_of(project, KORUC, "bin/any-name")
}

/// The sources that stop the run.
fn stale(project: &Project, accept: bool) -> Vec<String> {
    let koruc = koru(project).koruc;
    match inspect(project, |inspector| {
        inspector.check_fresh(&koruc, None, accept)
    }) {
        Ok(()) => Vec::new(),
        Err(Error::StaleKoruc { changed, .. }) => changed.into_iter().map(String::from).collect(),
        Err(other) => panic!("{other}"),
    }
}

#[track_caller]
fn assert_fresh(project: &Project) {
    assert_eq!(stale(project, false), [""; 0]);
}

fn rebuild_with(
    project: &Project,
    command: &[&str],
    sources: Option<&[String]>,
) -> Result<Koruc, Error> {
    let command: Vec<_> = command.iter().map(ToString::to_string).collect();
    let zig = koru_of(project, "build", "bin/any-name").zig;
    let rebuild = Rebuild {
        checkout: &project.root,
        command: &command,
        patterns: sources,
        zig: &zig,
    };
    inspect(project, |inspector| inspector.rebuild(&rebuild, || {}))
}

fn rebuild(project: &Project) -> Koruc {
    rebuild_with(project, &["./build"], None).unwrap()
}

#[test]
fn at_first_sight_a_source_newer_than_the_binary_stops_the_run() {
    let project = checkout();
    set_age(&project, "src/main.zig", 30);
    assert_eq!(stale(&project, false), ["src/main.zig"]);
    set_age(&project, KORUC, 10);
    assert_fresh(&project);
}

#[test]
fn once_seen_together_only_content_counts() {
    let project = checkout();
    assert_fresh(&project);
    for (age, path) in [(30, KORUC), (0, SOURCES[0]), (0, SOURCES[1])] {
        set_age(&project, path, age);
        assert_fresh(&project);
    }
    project
        .write("koru_std/io.kz", "")
        .write("src/.main.zig.swp", "")
        .write("src/main.zig~", "");
    assert_fresh(&project);

    for source in SOURCES {
        set_age(project.write(source, "new"), source, 3600);
        assert_eq!(stale(&project, false), [source]);
        fs_err::remove_file(project.root.join(source)).unwrap();
        assert_eq!(stale(&project, false), [source]);
        assert_fresh(project.write(source, "old"));
    }
    assert_eq!(
        stale(project.write("src/deep/added.zig", ""), false),
        ["src/deep/added.zig"]
    );
}

#[test]
fn an_accepted_binary_passes_until_the_next_change() {
    let project = checkout();
    assert_eq!(stale(project.write("src/main.zig", "new"), true), [""; 0]);
    assert_fresh(&project);
    assert_eq!(
        stale(project.write("build.zig", "new"), false),
        ["build.zig"]
    );
}

#[test]
fn a_binary_made_again_with_the_same_bytes_is_fresh() {
    let project = checkout();
    assert_fresh(&project);
    set_age(
        project.write("src/main.zig", "// comment"),
        "src/main.zig",
        30,
    );
    set_age(&project, KORUC, 10);
    assert_fresh(&project);
}

#[test]
fn the_command_runs_with_the_pinned_zig_and_only_when_content_changed() {
    let project = checkout();
    let first = rebuild(&project);
    assert!(first.rebuilt && first.home == project.root);
    assert!(project.read(KORUC).contains("0.15.2"));
    set_age(&project, "src/main.zig", 0);
    assert_eq!(rebuild(&project).identity, first.identity);
    assert_eq!((calls(&project, "."), calls(&project, "bin")), (1, 1));

    assert_ne!(
        rebuild(project.write("src/main.zig", "new")).identity,
        first.identity
    );
    assert_eq!(
        rebuild(project.write("src/main.zig", "old")).identity,
        first.identity
    );
    assert_eq!(
        rebuild(project.write(KORUC, "put there by hand")).identity,
        first.identity
    );
    fs_err::remove_file(&first.path).unwrap();
    rebuild(&project);
    assert_eq!(calls(&project, "."), 5);
}

#[test]
fn identity_is_of_the_sources_the_zig_and_the_command_and_not_of_the_place() {
    let (here, there) = (checkout(), checkout());
    let identity = rebuild(&here).identity;
    assert_eq!(rebuild(&there).identity, identity);
    assert_ne!(here.read(KORUC), there.read(KORUC));
    assert_ne!(
        rebuild_with(&here, &["./build", "-Dfast"], None)
            .unwrap()
            .identity,
        identity
    );
    there.write_executable("bin/any-name", zig_script("0.15.2") + "# patched\n");
    assert_ne!(rebuild(&there).identity, identity);
}

#[test]
fn an_edit_during_the_build_means_another_build() {
    let project = checkout();
    project.write(
        "hook",
        "rm hook; echo new > src/main.zig; printf old > src/main.zig",
    );
    rebuild(&project);
    assert_eq!(calls(&project, "."), 2);
    project
        .write("hook", "echo more >> src/main.zig")
        .write("build.zig", "new");
    let error = rebuild_with(&project, &["./build"], None).unwrap_err();
    assert!(
        error.to_string().contains("changed during both runs"),
        "{error}"
    );
}

#[test]
fn a_failed_rebuild_says_why_and_never_yields_the_old_binary() {
    let project = checkout();
    let misspelt = ["src".to_owned(), "lbi/**".to_owned()];
    let cases: [(&[&str], Option<&[String]>, _); 6] = [
        (
            &["sh", "-c", "echo oops >&2; exit 2"],
            None,
            "exited with status 2\noops",
        ),
        (&["no-such-program"], None, "`no-such-program` cannot start"),
        (&[], None, "is empty"),
        (&["./build"], Some(&misspelt), "`lbi/**`, match no file"),
        (&["./build"], Some(&[]), "match no file"),
        (&["rm", "-f", KORUC], None, "made no `zig-out/bin/koruc`"),
    ];
    for (command, sources, cause) in cases {
        for _again in 0..2 {
            let error = rebuild_with(&project, command, sources)
                .unwrap_err()
                .to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
