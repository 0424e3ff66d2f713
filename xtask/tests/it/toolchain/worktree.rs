//! Checkouts of other revisions.

use toolchain::Worktree;

use crate::project::Project;

/// Three commits, in which `compiler/file` holds 1, 2 and 3, and an edit that is not committed.
fn repository() -> Project {
    let project = Project::new();
    project.git(&["init"]);
    for content in ["1", "2", "3"] {
        project
            .write("compiler/file", content)
            .write(".gitignore", "cache\ntarget\n");
        project.git(&["add", "."]);
        project.git(&["commit", "-m", content]);
    }
    project.write("compiler/file", "edited");
    project
}

fn add(project: &Project, revision: &str) -> toolchain::Result<Worktree> {
    Worktree::add(
        &project.root.join("compiler"),
        &project.root.join("target"),
        revision,
    )
}

fn content(worktree: &Worktree) -> String {
    fs_err::read_to_string(worktree.path().join("file")).unwrap()
}

#[test]
fn worktrees_hold_their_revisions_and_leave_no_trace() {
    let project = repository();
    let (first, second) = (
        add(&project, "HEAD~2").unwrap(),
        add(&project, "HEAD").unwrap(),
    );
    assert_eq!([content(&first), content(&second)], ["1", "3"]);

    for name in ["file", "litter", "cache"] {
        fs_err::write(first.path().join(name), "by a build").unwrap();
    }
    first.switch("HEAD~1").unwrap();
    assert_eq!(content(&first), "2");
    assert_eq!(
        ["litter", "cache"].map(|name| first.path().join(name).exists()),
        [false, true]
    );

    let path = first.path().to_owned();
    drop((first, second));
    assert!(!path.exists());
    assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1);
    assert_eq!(project.git(&["status", "--short"]), " M compiler/file");
}

#[test]
fn what_a_killed_run_left_is_replaced() {
    let project = repository();
    project.git(&[
        "worktree",
        "add",
        "--lock",
        "--detach",
        "target/worktrees/slot-0",
    ]);
    assert_eq!(content(&add(&project, "HEAD~1").unwrap()), "2");
    assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn a_worktree_that_lost_its_link_never_resets_the_users_checkout() {
    let project = repository();
    let worktree = add(&project, "HEAD").unwrap();
    fs_err::remove_file(worktree.path().join("../.git")).unwrap();
    assert!(worktree.switch("HEAD~1").is_err());
    assert_eq!(project.read("compiler/file"), "edited");
}

#[test]
fn an_unknown_revision_is_an_error_that_names_it() {
    let project = repository();
    for revision in ["no-such-branch", "--help", "HEAD~9"] {
        let error = add(&project, revision).err().unwrap().to_string();
        assert!(
            error.contains(&format!("`{revision}` is not a commit")),
            "{error}"
        );
    }
}
