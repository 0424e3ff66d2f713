//! Snapshots of a regression run, in the format that Koru's own scripts and website read.

mod archive;
mod directory;
mod format;
pub mod ledger;
mod naming;
mod summary;
mod unit_log;
mod units;

use std::collections::{BTreeMap, HashMap};
use std::io;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

pub use archive::{Archive, Run, RunParser};
pub use directory::{LATEST_FILE, SnapshotFile, is_snapshot_name, parse_link_target};
pub use summary::Summary;
pub use units::{CrashedTest, UNIT_TESTS_FILE, UnitSuite, UnitSummary, UnitTests};

/// The failure reason of a test with a `BROKEN` marker.
pub(crate) const BROKEN_REASON: &str = "broken-test";
/// The commit of a run outside a repository, and of a run that is only inferred.
pub const UNKNOWN_COMMIT: &str = "unknown";
const HARNESS: &str = concat!("koru-xtask ", env!("CARGO_PKG_VERSION"));

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("`{origin}` is not a regression snapshot: {cause}")]
    Malformed { origin: String, cause: String },
    #[error("`{origin}` is not a regression ledger: line {line_number}: {cause}")]
    MalformedLedger {
        origin: String,
        line_number: usize,
        cause: String,
    },
    #[error("`{origin}` is not a unit-test report: {cause}")]
    MalformedUnitTests { origin: String, cause: String },
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    /// UTC, as in `2026-05-18T15:07:38.323Z`.
    pub timestamp: String,
    pub git_commit: String,
    pub command_flags: String,
    /// Absent when Koru's own scripts wrote the snapshot.
    pub harness: Option<String>,
    pub summary: Summary,
    pub unit_tests: Option<UnitTests>,
    /// By language. `None` if lines were not counted.
    pub line_counts: Option<BTreeMap<String, LineCount>>,
    rows: Vec<TestRow>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct LineCount {
    pub files: usize,
    pub lines: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TestRow {
    /// The test's path under its suite.
    pub id: String,
    pub must_run: bool,
    pub status: Status,
    /// Why the test failed, or why it is not run.
    pub reason: String,
    pub category_skipped: bool,
    /// The test fails only by rules that Koru's own harness does not apply.
    pub stricter: bool,
    /// The first line of the test's `NEEDS_RULING` marker, if it has one.
    pub ruling_question: Option<String>,
    pub timing: Option<Timing>,
}

/// The wall time that a test took in the snapshot's own run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Timing {
    pub duration_ms: u64,
    pub started_at: Option<String>,
    pub cached: bool,
    /// For a cached verdict, the duration of the run that produced it.
    pub uncached_duration_ms: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Success,
    Failure,
    Todo,
    Skipped,
    Broken,
    Benchmark,
    /// No verdict. Koru's scripts also write `unknown`, for a test with both result markers.
    #[default]
    #[serde(other)]
    Untested,
}

impl Snapshot {
    /// The snapshot of a run that ends now.
    pub fn new(commit: &str, flags: &str, rows: Vec<TestRow>, units: Option<UnitTests>) -> Self {
        Self {
            timestamp: format_current_time(),
            git_commit: commit.to_owned(),
            command_flags: flags.to_owned(),
            harness: Some(HARNESS.to_owned()),
            summary: Summary::of(&rows),
            unit_tests: units,
            line_counts: None,
            rows,
        }
    }

    pub fn read(path: &Utf8Path) -> Result<Self> {
        SnapshotFile::read(path)?.parse()
    }

    /// `origin` names the bytes in an error.
    pub fn parse(bytes: &[u8], origin: &str) -> Result<Self> {
        format::parse(bytes).map_err(|cause| Error::Malformed {
            origin: origin.to_owned(),
            cause,
        })
    }

    /// The file's content. It does not depend on the order of the rows.
    pub fn to_json(&self) -> Vec<u8> {
        format::render(self)
    }

    pub fn tests(&self) -> &[TestRow] {
        &self.rows
    }

    /// Whether this run says nothing that `earlier` does not: the same commit and verdicts.
    /// Leaving out the unit tests is no news; running them for the first time is.
    pub fn repeats(&self, earlier: &Self) -> bool {
        let same_units = match (&self.unit_tests, &earlier.unit_tests) {
            (Some(now), Some(before)) => now.failed == before.failed,
            (now, _) => now.is_none(),
        };
        same_units
            && is_same_commit(&self.git_commit, &earlier.git_commit)
            && self.has_verdicts(&earlier.rows)
    }

    fn has_verdicts(&self, rows: &[TestRow]) -> bool {
        let by_id: HashMap<&str, _> = rows.iter().map(|row| (&*row.id, row.verdict())).collect();
        let agrees = |row: &TestRow| by_id.get(&*row.id) == Some(&row.verdict());
        self.rows.len() == rows.len() && self.rows.iter().all(agrees)
    }
}

impl TestRow {
    /// The test's own directory, which stays the same when it moves to another category.
    pub fn name(&self) -> &str {
        self.id.rsplit_once('/').map_or(&self.id, |(_, name)| name)
    }

    /// How long the test takes to execute, if the snapshot measured that.
    pub fn get_execution_duration_ms(&self) -> Option<u64> {
        let timing = self.timing.as_ref()?;
        match self.status {
            Status::Success | Status::Failure if timing.cached => timing.uncached_duration_ms,
            Status::Success | Status::Failure => Some(timing.duration_ms),
            _ => None,
        }
    }

    fn verdict(&self) -> (Status, &str, bool, Option<&str>) {
        let failed = self.status == Status::Failure;
        (
            self.status,
            if failed { &self.reason } else { "" },
            self.stricter,
            self.ruling_question.as_deref(),
        )
    }
}

impl Status {
    /// Whether a test with this status fails a run.
    pub fn fails(self) -> bool {
        matches!(self, Self::Failure | Self::Broken)
    }

    /// The word that reports use.
    pub fn label(self) -> &'static str {
        match self {
            Self::Success => "pass",
            Self::Failure => "fail",
            Self::Todo => "todo",
            Self::Skipped => "skipped",
            Self::Broken => "broken",
            Self::Benchmark => "benchmark",
            Self::Untested => "untested",
        }
    }
}

/// Whether two abbreviated hashes name one commit. Git lengthens them as a repository grows.
pub fn is_same_commit(left: &str, right: &str) -> bool {
    let abbreviates = |short: &str, long: &str| short.len() >= 7 && long.starts_with(short);
    left == right || abbreviates(left, right) || abbreviates(right, left)
}

/// The current time in the format of [`Snapshot::timestamp`].
pub fn format_current_time() -> String {
    format_time(jiff::Timestamp::now())
}

fn format_time(time: jiff::Timestamp) -> String {
    format!("{time:.3}")
}
