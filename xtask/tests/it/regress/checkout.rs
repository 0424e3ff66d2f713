//! A checkout whose compiler is a shell script, and a run of `regress` in it.

use std::ops::Deref;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use camino::Utf8PathBuf;
use rustix::process::{Pid, Signal};
use serde_json::Value;

use crate::project::{BINARY, Project, Run};

pub const COMPILER: &str = include_str!("../../fixtures/regress/cc.sh");
pub const SUITE: &str = r#"
[[regress.suite]]
name = "shell"
dir = "suite"
entry = "input.sh"
build = ["./cc.sh", "{input}", "{output}"]
inputs = ["lib/**"]
env = ["CONTROL", "DECLARED"]
"#;

pub struct Checkout {
    project: Project,
    /// Outside the checkout, and so in no key: scripts leave traces and find orders here.
    pub control: Utf8PathBuf,
    pub binary: Utf8PathBuf,
    variables: Vec<(String, String)>,
}

impl Deref for Checkout {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Checkout {
    pub fn new() -> Self {
        let checkout = Self::empty();
        checkout.write_executable("cc.sh", COMPILER);
        checkout.settings("");
        checkout
    }

    pub fn empty() -> Self {
        let project = Project::new();
        let control = project.root.with_file_name("control");
        fs_err::create_dir_all(control.join("bin")).unwrap();
        let mut checkout = Self {
            project,
            control: control.clone(),
            binary: BINARY.into(),
            variables: Vec::new(),
        };
        checkout.set("CONTROL", control.as_str());
        checkout.set("PATH", &format!("{control}/bin:/usr/bin:/bin"));
        checkout
    }

    /// The same files and surroundings at another path.
    pub fn copy(&self) -> Self {
        let project = Project::new();
        let from = self.root.join(".");
        duct::cmd!("cp", "-R", from, &project.root).run().unwrap();
        Self {
            project,
            control: self.control.clone(),
            binary: self.binary.clone(),
            variables: self.variables.clone(),
        }
    }

    /// Lines of the `[regress]` table.
    pub fn settings(&self, lines: &str) {
        self.write("xtask.toml", format!("[regress]\n{lines}\n{SUITE}"));
    }

    pub fn set(&mut self, variable: &str, value: &str) {
        self.variables.push((variable.into(), value.into()));
    }

    /// Puts a script on PATH.
    pub fn tool(&self, name: &str, script: &str) {
        let path = self.control.join("bin").join(name);
        self.write_executable(path.as_str(), format!("#!/bin/sh\n{script}\n"));
    }

    /// A test that is run, and must print `ok`.
    pub fn test(&self, id: &str, script: &str) -> &Self {
        self.write(&format!("suite/{id}/input.sh"), format!("{script}\n"))
            .write(&format!("suite/{id}/MUST_RUN"), "")
            .write(&format!("suite/{id}/expected.txt"), "ok\n");
        self
    }

    pub fn passing(&self, id: &str) -> &Self {
        self.test(id, "echo ok")
    }

    pub fn failing(&self, id: &str) -> &Self {
        self.test(id, "echo no")
    }

    /// A test that the compiler must reject with `refused`, after it has run `script`.
    pub fn rejected(&self, id: &str, script: &str) -> &Self {
        let source = format!("#build echo refused >&2; {script}\n");
        self.write(&format!("suite/{id}/input.sh"), source)
            .write(&format!("suite/{id}/expected_error.txt"), "refused\n");
        self
    }

    pub fn remove(&self, path: &str) {
        duct::cmd!("rm", "-r", self.root.join(path)).run().unwrap();
    }

    pub fn has(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let content = self.read(path);
        assert!(content.contains(from), "no {from:?} in {path}");
        self.write(path, content.replace(from, to));
    }

    /// Returns the commit's short hash.
    pub fn commit(&self, subject: &str) -> String {
        self.git(&["init", "-q"]);
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", subject]);
        self.git(&["rev-parse", "--short", "HEAD"])
    }

    /// The paths of the snapshots, oldest first.
    pub fn snapshots(&self) -> Vec<String> {
        let found = store::matching_paths(&self.root, "test-results/2*.json").unwrap();
        found.into_iter().map(String::from).collect()
    }

    /// Makes a file in the control directory.
    pub fn signal(&self, name: &str) {
        fs_err::write(self.control.join(name), "").unwrap();
    }

    pub fn await_signal(&self, name: &str) {
        wait_until(name, || self.control.join(name).exists());
    }

    /// The lines that scripts have added to a file in the control directory since the last call.
    pub fn take_trace(&self, name: &str) -> Vec<String> {
        let path = self.control.join(name);
        let trace = fs_err::read_to_string(&path).unwrap_or_default();
        let _ = fs_err::remove_file(path);
        trace.lines().map(String::from).collect()
    }

    /// `regress` with these shell words.
    pub fn regress_command(&self, words: &str) -> Command {
        let mut command = Command::new(&self.binary);
        command.arg("regress").args(shlex::split(words).unwrap());
        let kept = ["HOME", "XDG_CACHE_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"];
        let kept = kept.map(|name| Some((name, std::env::var_os(name)?)));
        command.env_clear().envs(kept.into_iter().flatten());
        command.envs(self.variables.clone()).current_dir(&self.root);
        command
    }

    /// For a command line that runs no tests.
    pub fn ask(&self, words: &str) -> Run {
        Run::of(&mut self.regress_command(words))
    }

    pub fn regress(&self, words: &str) -> Ran {
        self.start(words).finish()
    }

    pub fn start(&self, words: &str) -> Started {
        self.start_with(words, |_| {})
    }

    pub fn start_with(&self, words: &str, adjust: impl FnOnce(&mut Command)) -> Started {
        let files = tempfile::tempdir_in(&self.control).unwrap().keep();
        let files = Utf8PathBuf::try_from(files).unwrap();
        let log = |name: &str| std::fs::File::create(files.join(name)).unwrap();
        let mut command = self.regress_command(words);
        command.arg("--json").arg(files.join("run.json"));
        // Its input stays open and silent, like a terminal's.
        command.stdin(Stdio::piped());
        command.stdout(log("stdout")).stderr(log("stderr"));
        adjust(&mut command);
        Started {
            child: command.spawn().unwrap(),
            files,
            built: self.control.join("built"),
        }
    }
}

pub struct Started {
    child: Child,
    files: Utf8PathBuf,
    built: Utf8PathBuf,
}

impl Started {
    pub fn kill(&self, signal: Signal) {
        rustix::process::kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Waits until stderr has said `text` so many times.
    pub fn await_note(&self, text: &str, count: usize) {
        wait_until(text, || self.read("stderr").matches(text).count() >= count);
    }

    pub fn finish(mut self) -> Ran {
        let _open_input = self.child.stdin.take();
        let code = self.child.wait().unwrap().code();
        let built = fs_err::read_to_string(&self.built).unwrap_or_default();
        let _ = fs_err::remove_file(&self.built);
        Ran {
            run: Run {
                code,
                stdout: self.read("stdout"),
                stderr: self.read("stderr"),
            },
            json: serde_json::from_str(&self.read("run.json")).unwrap_or_default(),
            json_file: self.files.join("run.json"),
            built: built.lines().map(String::from).collect(),
        }
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs_err::read(self.files.join(name)).unwrap_or_default()).into()
    }
}

/// A test that fails must not leave a run waiting for its next order.
impl Drop for Started {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Ran {
    run: Run,
    pub json: Value,
    pub json_file: Utf8PathBuf,
    /// The tests that the shell compiler was started on, in order.
    pub built: Vec<String>,
}

impl Deref for Ran {
    type Target = Run;

    fn deref(&self) -> &Run {
        &self.run
    }
}

impl Ran {
    /// Each test as `ID STATUS`, or `ID REASON` if it failed.
    #[track_caller]
    pub fn gives(&self, verdicts: &[&str]) -> &Self {
        let verdict = |test: &Value| {
            let field = if test["status"] == "fail" {
                "reason"
            } else {
                "status"
            };
            format!("{} {}", text(&test["id"]), text(&test[field]))
        };
        let found: Vec<_> = self.tests().iter().map(verdict).collect();
        assert_eq!(found, verdicts, "{}{}", self.stdout, self.stderr);
        self
    }

    /// These tests got a verdict that was not from the cache, and no others did.
    #[track_caller]
    pub fn reran(&self, ids: &[&str]) -> &Self {
        let is_fresh = |test: &&Value| {
            test["cached"] == false && ["pass", "fail"].contains(&text(&test["status"]))
        };
        let fresh = self.tests().iter().filter(is_fresh);
        let fresh: Vec<_> = fresh.map(|test| text(&test["id"])).collect();
        assert_eq!(fresh, ids, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ids(&self) -> Vec<&str> {
        self.tests().iter().map(|test| text(&test["id"])).collect()
    }

    #[track_caller]
    pub fn of(&self, id: &str) -> &Value {
        self.tests().iter().find(|test| test["id"] == id).unwrap()
    }

    #[track_caller]
    fn tests(&self) -> &[Value] {
        let tests = self.json["tests"].as_array();
        assert!(tests.is_some(), "{}{}", self.stdout, self.stderr);
        tests.unwrap()
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The deadline only keeps a broken test from hanging.
#[track_caller]
pub fn wait_until(what: &str, is_so: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !is_so() {
        assert!(Instant::now() < deadline, "still waiting for: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A snapshot's text without the lines that differ between equal runs.
pub fn timeless(snapshot: &str) -> String {
    let keys = [
        "timestamp",
        "commandFlags",
        "durationMs",
        "uncachedDurationMs",
        "startedAt",
        "cached",
    ];
    let varies = |line: &&str| {
        line.split('"')
            .nth(1)
            .is_some_and(|key| keys.contains(&key))
    };
    let lines = snapshot.split_inclusive('\n');
    lines.filter(|line| !varies(line)).collect()
}
