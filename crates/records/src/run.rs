//! What one run of `regress` found: the file that `--json` writes and `--merge` reads.

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use crate::snapshot::{self, BROKEN_REASON, TestRow, Timing, UnitTests};

pub const VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("`{path}` is not a file that `regress --json` wrote: {cause}")]
    Malformed {
        path: String,
        cause: serde_json::Error,
    },
    #[error(
        "`{path}` has format version {found}, and this koru-xtask reads up to {VERSION}; upgrade it"
    )]
    Newer { path: String, found: u32 },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub version: u32,
    #[serde(default)]
    pub commit: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// Selectors left some tests out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub filtered: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub interrupted: bool,
    pub tests: Vec<TestResult>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub units: Option<UnitTests>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: usize,
    pub count: usize,
    /// A hash of which shard has which test: equal in shards that belong together.
    pub plan: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Fail,
    Todo,
    Skipped,
    Benchmark,
}

/// A verdict beside the baseline's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    New,
    /// It failed then too, for another reason.
    Changed,
    Standing,
    /// It passed under upstream's harness, which lacks the rule that it fails by.
    Stricter,
    Fixed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestResult {
    pub id: String,
    pub status: Status,
    /// Why it failed, or why it is not run.
    pub reason: String,
    pub cached: bool,
    /// Of the run that gave the verdict, which for a cached one is an earlier run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    /// When this run started the test, or answered it without executing it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Box<str>>,
    /// The first line of the test's `NEEDS_RULING` marker, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ruling_question: Option<Box<str>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub detail: String,
    /// The test's source and the directory of its logs, from the root.
    #[serde(default, skip_serializing_if = "is_default")]
    pub file: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub logs: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stricter: bool,
    /// It timed out, and passed when it was run again alone.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flaky: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub not_checked: Vec<String>,
    /// A `TODO` test that was run all the same, and passed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub now_passes: bool,
    /// What the cache wrongly held.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parity_violation: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub must_run: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub category_skipped: bool,
}

impl Run {
    pub fn new(commit: &str, tests: Vec<TestResult>) -> Self {
        let commit = commit.to_owned();
        Self {
            version: VERSION,
            commit,
            shard: None,
            filtered: false,
            interrupted: false,
            tests,
            units: None,
        }
    }

    pub fn read(path: &Utf8Path) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let bytes = fs_err::read(path)?;
        let json = crate::without_bom(&bytes);
        let parsed = serde_json::from_slice::<Self>(json);
        let version = match &parsed {
            Ok(run) => Some(run.version),
            Err(_) => serde_json::from_slice::<Versioned>(json)
                .ok()
                .map(|head| head.version),
        };
        match version.filter(|&found| found > VERSION) {
            Some(found) => Err(Error::Newer {
                path: path.to_string(),
                found,
            }),
            None => parsed.map_err(|cause| Error::Malformed {
                path: path.to_string(),
                cause,
            }),
        }
    }

    pub fn rows(&self) -> Vec<TestRow> {
        self.tests.iter().map(TestResult::row).collect()
    }
}

impl TestResult {
    pub fn new(id: &str, status: Status, reason: &str) -> Self {
        Self {
            id: id.to_owned(),
            status,
            reason: reason.to_owned(),
            cached: false,
            duration_ms: None,
            started_at: None,
            ruling_question: None,
            detail: String::new(),
            file: String::new(),
            logs: String::new(),
            change: None,
            stricter: false,
            flaky: false,
            not_checked: Vec::new(),
            now_passes: false,
            parity_violation: None,
            must_run: false,
            category_skipped: false,
        }
    }

    pub fn row(&self) -> TestRow {
        let status = match self.status {
            Status::Pass => snapshot::Status::Success,
            Status::Fail if self.reason == BROKEN_REASON => snapshot::Status::Broken,
            Status::Fail => snapshot::Status::Failure,
            Status::Todo => snapshot::Status::Todo,
            Status::Skipped => snapshot::Status::Skipped,
            Status::Benchmark => snapshot::Status::Benchmark,
        };
        // A broken test's reason is what its marker says.
        let marker_text = self
            .detail
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("BROKEN: "));
        let reason = match status {
            snapshot::Status::Broken => marker_text.unwrap_or_default(),
            _ => &self.reason,
        };
        TestRow {
            id: self.id.clone(),
            must_run: self.must_run,
            status,
            reason: reason.to_owned(),
            category_skipped: self.category_skipped,
            stricter: self.stricter,
            ruling_question: self.ruling_question.as_deref().map(str::to_owned),
            timing: self.compute_timing(),
        }
    }

    /// A test that this run did not execute, because it is cached or skipped, took 0 ms of it.
    fn compute_timing(&self) -> Option<Timing> {
        let (duration_ms, uncached_duration_ms) = match self.cached {
            true => (None, self.duration_ms),
            false => (self.duration_ms, None),
        };
        (self.started_at.is_some() || self.duration_ms.is_some()).then(|| Timing {
            duration_ms: duration_ms.unwrap_or(0),
            started_at: self.started_at.as_deref().map(str::to_owned),
            cached: self.cached,
            uncached_duration_ms,
        })
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
