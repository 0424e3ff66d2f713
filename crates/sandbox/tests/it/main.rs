//! Real processes, run through a real helper.

mod costs;
mod endings;
mod starting;
mod survivors;
mod terminal;
mod tracing;

use std::time::{Duration, Instant};

use camino::Utf8PathBuf;
use rustix::process::Pid;
use sandbox::{Job, Limits, Outcome, Sandbox};

const FIXTURE: &str = env!("CARGO_BIN_EXE_sandbox-fixture");
/// Long enough for anything that is meant to finish, on a busy machine.
const AMPLE: Duration = Duration::from_secs(30);

/// A sandbox, and an empty directory for its jobs.
struct Yard {
    sandbox: Sandbox,
    dir: Utf8PathBuf,
    _guard: tempfile::TempDir,
}

impl Yard {
    fn new() -> Self {
        let guard = tempfile::Builder::new()
            .prefix("my café")
            .tempdir()
            .unwrap();
        let dir = guard.path().canonicalize().unwrap().try_into().unwrap();
        Self {
            sandbox: Sandbox::new(FIXTURE.into()),
            dir,
            _guard: guard,
        }
    }

    fn job(&self, program: &str, args: &[&str]) -> Job {
        let mut job = Job::new(program, &self.dir, Limits::timeout(AMPLE));
        job.args = args.iter().map(|arg| arg.to_string()).collect();
        job.env.insert("PATH".into(), "/usr/bin:/bin".into());
        job.env.insert("FIXTURE".into(), FIXTURE.into());
        job
    }

    fn shell(&self, script: &str) -> Job {
        self.job("sh", &["-c", script])
    }

    fn run(&mut self, script: &str) -> Outcome {
        self.run_with(script, |_| {})
    }

    fn run_with(&mut self, script: &str, adjust: impl FnOnce(&mut Job)) -> Outcome {
        let mut job = self.shell(script);
        adjust(&mut job);
        self.sandbox.run(&job).unwrap()
    }
}

/// Waits for a job to have written `count` lines to the file `pids`.
fn announced_pids(dir: &Utf8PathBuf, count: usize) -> Vec<u32> {
    let read = || std::fs::read_to_string(dir.join("pids")).unwrap_or_default();
    eventually("the job announces its pids", || {
        read().matches('\n').count() >= count
    });
    read().lines().map(|line| line.parse().unwrap()).collect()
}

fn is_alive(pid: u32) -> bool {
    sandbox::memory_of(pid).is_some()
}

fn pid(number: u32) -> Pid {
    Pid::from_raw(number as i32).unwrap()
}

#[track_caller]
fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < AMPLE, "never true: {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
