//! A throwaway checkout, and the binary run inside it.

use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output};

use camino::{Utf8Path, Utf8PathBuf};

pub const BINARY: &str = env!("CARGO_BIN_EXE_koru-xtask");

pub struct Project {
    pub root: Utf8PathBuf,
    _dir: tempfile::TempDir,
}

impl Project {
    pub fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let parent = Utf8PathBuf::try_from(dir.path().canonicalize().unwrap()).unwrap();
        // Every test then covers paths with a space and an accent.
        let root = parent.join("my café");
        fs_err::create_dir(&root).unwrap();
        Self { root, _dir: dir }
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(path, content).unwrap();
        self
    }

    pub fn write_executable(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        self.write(path, content);
        fs_err::set_permissions(self.root.join(path), PermissionsExt::from_mode(0o755)).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs_err::read_to_string(self.root.join(path)).unwrap()
    }

    /// The binary in this project, blind to the caller's compiler and to GitHub Actions.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.args(args).current_dir(&self.root);
        for name in ["KORUC", "KORU_ZIG", "GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"] {
            command.env_remove(name);
        }
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }

    pub fn git(&self, args: &[&str]) -> String {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
        let git = duct::cmd("git", identity.iter().chain(args));
        git.dir(&self.root).stderr_null().read().unwrap()
    }
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Either stream holds `text`.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        let both = format!("{}{}", self.stdout, self.stderr);
        assert!(both.contains(text), "no {text:?} in:\n{both}");
        self
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// This workspace's own root.
pub fn workspace() -> &'static Utf8Path {
    Utf8Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Whether `program` is on PATH. A user's machine may lack it, and the test then skips; CI may not.
pub fn has_system_program(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    if std::env::split_paths(&path).any(|dir| dir.join(program).is_file()) {
        return true;
    }
    assert!(
        std::env::var_os("CI").is_none(),
        "CI must install {program}"
    );
    eprintln!("skipped: {program} is not installed");
    false
}
