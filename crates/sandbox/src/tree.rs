//! Which processes belong to a job.

use std::iter::successors;

use crate::{Job, os};

/// Ancestry is read one process at a time, so reused pids could in theory make a loop of it.
const DEPTH_LIMIT: usize = 4096;

/// The descendants of one sandbox's helper.
#[derive(Clone, Copy, Debug)]
pub struct Tree {
    helper: u32,
}

impl Tree {
    pub(crate) fn under(helper: u32) -> Self {
        Self { helper }
    }

    /// Whether `pid` is the running job or was started by it. On macOS an orphan no longer counts.
    pub fn contains(&self, pid: u32) -> bool {
        let ancestors = successors(os::parent_of(pid), |&pid| os::parent_of(pid));
        ancestors
            .take(DEPTH_LIMIT)
            .any(|ancestor| ancestor == self.helper)
    }

    /// Whether `pid` is the job's own process, and has run no other program or child so far. Only
    /// then is the job's [`peak_rss`](crate::Outcome::peak_rss) sure to be that program's.
    pub fn is_sole_process(&self, pid: u32, job: &Job) -> bool {
        let has_run_only = |program| os::has_run_only(pid, &job.dir.join(program));
        os::parent_of(pid) == Some(self.helper) && job.executable().is_some_and(has_run_only)
    }
}

/// A live process's memory, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub resident: u64,
    /// The high-water mark, where the system keeps one that can be read and reset.
    pub peak: Option<u64>,
}
