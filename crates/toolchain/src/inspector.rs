//! What is needed to examine tools, and a memory of the answers, so that a warm run asks nothing.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use sandbox::{Job, Limits, Outcome, Sandbox, Streams};
use store::{Cache, StatIndex};

const MEMORY_LIMIT: u64 = 8 << 20;
const VERSION_TIMEOUT: Duration = Duration::from_secs(20);
const VERSION_OUTPUT_LIMIT: u64 = 64 << 10;

pub struct Inspector<'a> {
    pub(crate) index: &'a StatIndex,
    /// Facts by the hash of all that they depend on.
    pub(crate) facts: Cache,
    pub(crate) dir: Utf8PathBuf,
    helper: Utf8PathBuf,
}

impl<'a> Inspector<'a> {
    /// `helper` is the sandbox's helper program.
    pub fn new(state: &Utf8Path, index: &'a StatIndex, helper: &Utf8Path) -> Self {
        Self {
            index,
            facts: facts(state),
            dir: state.join("toolchain"),
            helper: helper.to_owned(),
        }
    }

    pub(crate) fn run(&self, job: &Job) -> Result<Outcome, sandbox::Error> {
        Sandbox::new(&self.helper).run(job)
    }

    /// What `program argument` prints, if `is_plausible` accepts it. Otherwise, what it did.
    pub(crate) fn ask_version(
        &self,
        program: &Utf8Path,
        argument: &str,
        is_plausible: fn(&str) -> bool,
    ) -> Result<String, String> {
        let mut job = users_job(program, ".".into(), VERSION_TIMEOUT);
        job.args = vec![argument.into()];
        job.streams = Streams::Separate;
        job.limits.output = VERSION_OUTPUT_LIMIT;
        let outcome = self.run(&job).map_err(|error| match error {
            sandbox::Error::CannotStart { source, .. } => source.to_string(),
            other => other.to_string(),
        })?;
        if !outcome.succeeded() {
            return Err(format!("asked for its version, it {}", outcome.ending));
        }
        let printed = String::from_utf8_lossy(&outcome.stdout);
        let printed = printed.trim();
        if !is_plausible(printed) {
            return Err(format!("asked for its version, it printed `{printed:.60}`"));
        }
        Ok(printed.to_owned())
    }
}

pub(crate) fn facts(state: &Utf8Path) -> Cache {
    Cache::new(&state.join("toolchain/facts"), MEMORY_LIMIT)
}

/// Facts are few and small, so no one run writes enough for the cache to trim itself.
pub(crate) fn remember(facts: &Cache, key: store::Digest, fact: &[u8]) -> std::io::Result<()> {
    facts.trim()?;
    facts.put(key, fact)
}

/// A command of the user's own, which runs in the user's environment.
pub(crate) fn users_job(program: &Utf8Path, dir: &Utf8Path, timeout: Duration) -> Job {
    Job {
        env: sandbox::callers_environment(),
        streams: Streams::Merged,
        ..Job::new(program, dir, Limits::timeout(timeout))
    }
}
