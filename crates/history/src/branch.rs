//! A history on a branch of its own.
//!
//! Git runs in the user's repository, which has the credentials, but with an index and a work tree
//! under the state directory. The user's own index, files, branches and `FETCH_HEAD` are not touched.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use store::Lock;
use xshell::Shell;

use crate::directory::{LOCK, POINTS};
use crate::index::{MANIFEST, RECORDS};
use crate::split::split_full_files;
use crate::{Error, Input, Report, Result, Site};

/// Each lost race is another job's success, so this many jobs can publish at once.
const MOST_ATTEMPTS: u32 = 100;
/// A push can also fail on a lock that another job holds, before the branch has moved.
const MOST_UNEXPLAINED_FAILURES: u32 = 3;
/// GitHub refuses a push with a file over 100 MiB.
const LARGEST_FILE: u64 = 95 << 20;
/// The user's settings for their sources must not change or hide a history's files.
const SETTINGS: [&str; 7] = [
    "core.autocrlf=false",
    "core.fsmonitor=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.symlinks=false",
    "gc.auto=0",
    // A file's best base is its own last version, which git tries first.
    "pack.window=2",
];

pub struct Branch {
    shell: Shell,
    remote: String,
    name: String,
    scratch: Utf8PathBuf,
    _lock: Lock,
}

pub struct Published {
    pub report: Report,
    /// None if the branch already had it all.
    pub commit: Option<String>,
    /// `points.json` has outgrown what a host takes, and was left out.
    pub lacks_points: bool,
}

impl Branch {
    /// `on_wait` is called if another process is using the same `state` directory for a branch.
    pub fn open(
        repository: &Utf8Path,
        state: &Utf8Path,
        remote: &str,
        name: &str,
        on_wait: impl FnOnce(),
    ) -> Result<Self> {
        let shell = Shell::new()?;
        shell.change_dir(repository);
        let branch = Self {
            shell,
            remote: remote.to_owned(),
            name: name.to_owned(),
            scratch: state.join("history"),
            _lock: Lock::acquire(&state.join("history.lock"), on_wait)?,
        };
        branch.git(&["rev-parse", "--git-dir"])?;
        branch.git(&["check-ref-format", "--branch", name])?;
        Ok(branch)
    }

    /// Updates the history on the branch, which is created if need be.
    pub fn publish(&self, input: &Input, site: &Site) -> Result<Published> {
        let (mut attempts, mut unexplained) = (0, 0);
        let mut tip = self.remote_tip()?;
        loop {
            let error = match self.publish_on(tip.as_deref(), input, site) {
                Err(error @ Error::Git { .. }) => error,
                done => return done,
            };
            attempts += 1;
            let longest_pause = 100 << attempts.min(4);
            std::thread::sleep(Duration::from_millis(
                RandomState::new().hash_one(()) % longest_pause,
            ));
            let old_tip = std::mem::replace(&mut tip, self.remote_tip()?);
            unexplained = if tip == old_tip { unexplained + 1 } else { 0 };
            if attempts == MOST_ATTEMPTS || unexplained == MOST_UNEXPLAINED_FAILURES {
                return Err(error);
            }
        }
    }

    /// Replaces `dir` with the branch's files.
    pub fn download(&self, dir: &Utf8Path) -> Result<()> {
        let Some(tip) = self.remote_tip()? else {
            let (remote, branch) = (self.remote.clone(), self.name.clone());
            return Err(Error::NoBranch { remote, branch });
        };
        self.check_out(Some(&tip))?;
        store::remove_tree(dir)?;
        Ok(fs_err::rename(self.work_tree(), dir)?)
    }

    fn publish_on(&self, tip: Option<&str>, input: &Input, site: &Site) -> Result<Published> {
        self.check_out(tip)?;
        let dir = self.work_tree();
        let report = crate::update(&dir, input, site, || {})?;
        if split_full_files(&dir.join(RECORDS))? {
            // The index names records by file and offset.
            crate::update(&dir, input, site, || {})?;
        }
        fs_err::remove_file(dir.join(LOCK))?;
        // GitHub Pages then serves the files as they are.
        fs_err::write(dir.join(".nojekyll"), "")?;
        fs_err::write(dir.join(".gitattributes"), "* -text\n")?;
        let lacks_points = fs_err::metadata(dir.join(POINTS))?.len() > LARGEST_FILE;
        if lacks_points {
            fs_err::remove_file(dir.join(POINTS))?;
        }
        let commit = self.commit(tip, &report)?;
        if let Some(commit) = &commit {
            // A pre-push hook checks sources, and this branch has none.
            let refspec = format!("{commit}:{}", self.reference());
            let options = ["--no-verify", "--no-follow-tags", "--recurse-submodules=no"];
            self.git(
                &[
                    &["push", "--quiet"],
                    &options[..],
                    &["--", &self.remote, &refspec],
                ]
                .concat(),
            )?;
        }
        Ok(Published {
            report,
            commit,
            lacks_points,
        })
    }

    fn remote_tip(&self) -> Result<Option<String>> {
        let reference = self.reference();
        let listing = self.git(&["ls-remote", "--", &self.remote, &reference])?;
        let mut references = listing.lines().filter_map(|line| line.split_once('\t'));
        let found = references.find(|&(_, name)| name == reference);
        Ok(found.map(|(commit, _)| commit.to_owned()))
    }

    fn check_out(&self, tip: Option<&str>) -> Result<()> {
        store::remove_tree(&self.scratch)?;
        fs_err::create_dir_all(self.work_tree())?;
        let Some(tip) = tip else { return Ok(()) };
        let mut fetch = vec![
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
        ];
        // A CI checkout has no use for past nights' commits. A whole clone must stay whole.
        if self.git(&["rev-parse", "--is-shallow-repository"])? == "true" {
            fetch.push("--depth=1");
        }
        self.git(&[&fetch[..], &["--", &self.remote, tip]].concat())?;
        if self
            .git(&["ls-tree", "--full-tree", tip, POINTS, MANIFEST])?
            .is_empty()
        {
            return Err(Error::ForeignBranch(self.name.clone()));
        }
        self.git_in_scratch(&["read-tree", "--reset", "-u", tip])
            .map(drop)
    }

    fn commit(&self, parent: Option<&str>, report: &Report) -> Result<Option<String>> {
        self.git_in_scratch(&["add", "--all", "--force"])?;
        let tree = self.git_in_scratch(&["write-tree"])?;
        let message = match (report.added_records, report.added_snapshots) {
            (0, 0) => "Rebuild the page".to_owned(),
            (records, snapshots) => {
                format!("Add to the history (records: {records}, snapshots: {snapshots})")
            }
        };
        let mut args = Vec::new();
        // A hosted runner has no identity.
        if self.git(&["var", "GIT_COMMITTER_IDENT"]).is_err() {
            args.extend([
                "-c",
                "user.name=koru-xtask",
                "-c",
                "user.email=koru-xtask@localhost",
            ]);
        }
        args.extend(["commit-tree", &tree, "-m", &message]);
        if let Some(parent) = parent {
            if self.git(&["rev-parse", &format!("{parent}^{{tree}}")])? == tree {
                return Ok(None);
            }
            args.extend(["-p", parent]);
        }
        self.git(&args).map(Some)
    }

    fn reference(&self) -> String {
        format!("refs/heads/{}", self.name)
    }

    fn work_tree(&self) -> Utf8PathBuf {
        self.scratch.join("tree")
    }

    fn git_in_scratch(&self, args: &[&str]) -> Result<String> {
        let git_dir = self.git(&["rev-parse", "--absolute-git-dir"])?;
        let _repository = self.shell.push_env("GIT_DIR", git_dir);
        let _index = self
            .shell
            .push_env("GIT_INDEX_FILE", self.scratch.join("index"));
        let _tree = self.shell.push_env("GIT_WORK_TREE", self.work_tree());
        let _dir = self.shell.push_dir(self.work_tree());
        self.git(args)
    }

    fn git(&self, args: &[&str]) -> Result<String> {
        let settings = SETTINGS.iter().flat_map(|setting| ["-c", setting]);
        let git = self.shell.cmd("git").args(settings).args(args);
        let output = git.quiet().ignore_status().output()?;
        let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
        if !output.status.success() {
            // The arguments stay out of the message: a remote's URL may hold a token.
            let (command, message) = (args[0].to_owned(), text(&output.stderr));
            return Err(Error::Git { command, message });
        }
        Ok(text(&output.stdout))
    }
}

impl Drop for Branch {
    fn drop(&mut self) {
        // The next checkout clears it too.
        let _ = store::remove_tree(&self.scratch);
    }
}
