//! A checkout of another revision, which leaves the user's own alone.

use camino::{Utf8Path, Utf8PathBuf};
use xshell::{Shell, cmd};

use crate::slot::Slot;
use crate::{Error, Result};

/// A git hook that runs this tool passes these on, and they would point git at the user's files.
const LOCATING_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];

/// Lives under the state directory, and is removed on drop.
pub struct Worktree {
    root: Utf8PathBuf,
    path: Utf8PathBuf,
    slot: Slot,
}

impl Worktree {
    pub fn add(root: &Utf8Path, state: &Utf8Path, revision: &str) -> Result<Self> {
        let prefix = git(root, &["rev-parse", "--show-prefix"])?;
        let commit = resolve(root, revision)?;
        let slot = Slot::claim(&state.join("worktrees"))?;
        let mut path = slot.dir.clone();
        path.extend(Utf8Path::new(&prefix));
        let worktree = Self {
            root: root.to_owned(),
            path,
            slot,
        };
        // Forced twice, because a killed run leaves its slot registered, and perhaps locked.
        let dir = worktree.slot.dir.as_str();
        git(
            root,
            &[
                "worktree", "add", "--force", "--force", "--detach", dir, &commit,
            ],
        )?;
        Ok(worktree)
    }

    /// The counterpart of `root`, which need not be the top of its repository.
    pub fn path(&self) -> &Utf8Path {
        &self.path
    }

    /// `revision` means what it means in `root`. Ignored files, such as build caches, stay.
    pub fn switch(&self, revision: &str) -> Result<()> {
        let commit = resolve(&self.root, revision)?;
        // Named outright: were the link gone, git would find the user's repository in a parent.
        let here = ["--git-dir=.git", "--work-tree=."];
        git(
            &self.slot.dir,
            &[&here[..], &["checkout", "--force", "--detach", &commit]].concat(),
        )?;
        git(
            &self.slot.dir,
            &[&here[..], &["clean", "--force", "-d"]].concat(),
        )?;
        Ok(())
    }
}

impl Drop for Worktree {
    fn drop(&mut self) {
        // If this fails the slot still removes the files, and git forgets the rest in time.
        let _ = git(
            &self.root,
            &["worktree", "remove", "--force", self.slot.dir.as_str()],
        );
    }
}

fn resolve(dir: &Utf8Path, revision: &str) -> Result<String> {
    let commit = format!("{revision}^{{commit}}");
    git(dir, &["rev-parse", "--verify", "--end-of-options", &commit])
        .map_err(|_| Error::Git(format!("`{revision}` is not a commit in `{dir}`")))
}

fn git(dir: &Utf8Path, args: &[&str]) -> Result<String> {
    let shell = Shell::new()?;
    shell.change_dir(dir);
    let git = cmd!(shell, "git -c core.hooksPath=/dev/null {args...}").ignore_status();
    let output = LOCATING_VARIABLES
        .iter()
        .fold(git, |git, name| git.env_remove(name))
        .output()?;
    if !output.status.success() {
        let (command, cause) = (args.join(" "), String::from_utf8_lossy(&output.stderr));
        return Err(Error::Git(format!(
            "`git {command}` failed in `{dir}`: {}",
            cause.trim()
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout)
        .trim_end_matches('\n')
        .to_owned())
}
