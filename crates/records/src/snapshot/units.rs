//! The results of the host's unit tests, as snapshots and `unit-tests.json` store them.

use std::io::ErrorKind;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use super::{Error, Result, format_current_time};
use crate::without_bom;

pub const UNIT_TESTS_FILE: &str = "unit-tests.json";

pub(super) const SUCCESS: &str = "success";
pub(super) const FAILURE: &str = "failure";
pub(super) const CRASHED: &str = "crashed";
pub(super) const COMPILE_ERROR: &str = "compile_error";

#[derive(Serialize, Deserialize)]
struct Report {
    timestamp: String,
    #[serde(flatten)]
    units: UnitTests,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct UnitTests {
    pub summary: UnitSummary,
    /// Without `--summary all`, Zig lists only the suites in which something went wrong.
    pub suites: Vec<UnitSuite>,
    /// Snapshots omit these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub crashed_tests: Vec<CrashedTest>,
    /// Sorted: `SUITE: TEST` where the log names the test, else the suite or build step alone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct UnitSummary {
    pub passed: usize,
    pub failed: usize,
    /// `None` in older files, like `leaked`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leaked: Option<usize>,
    pub compile_errors: usize,
    pub total: usize,
    pub suite_count: usize,
    pub status: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct UnitSuite {
    pub name: String,
    pub passed: usize,
    pub failed: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<usize>,
    pub total: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compile_errors: Option<usize>,
    pub status: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CrashedTest {
    pub name: String,
    pub reason: String,
}

impl UnitSuite {
    /// Whether its binary died. Older snapshots give such a suite no tests.
    fn has_crashed(&self) -> bool {
        self.status == CRASHED || self.total == 0
    }
}

impl UnitTests {
    /// Reads `unit-tests.json`. `None` if there is no such file.
    pub fn read_report(path: &Utf8Path) -> Result<Option<Self>> {
        let bytes = match fs_err::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes?,
        };
        let report: Report = serde_json::from_slice(without_bom(&bytes)).map_err(|error| {
            Error::MalformedUnitTests {
                origin: path.to_string(),
                cause: error.to_string(),
            }
        })?;
        Ok(Some(report.units.with_failures_named()))
    }

    /// The content of `unit-tests.json` for a run that ends now.
    pub fn render_report(&self) -> Vec<u8> {
        let report = Report {
            timestamp: format_current_time(),
            units: self.clone(),
        };
        serde_json::to_vec_pretty(&report).expect("a report has only text keys")
    }

    /// The failures that `baseline` does not have. Where it names only a suite, as Koru's own
    /// scripts do, that suite's failures stand unless there are more of them.
    pub fn new_failures(&self, baseline: &Self) -> Vec<String> {
        let stands = |failure: &str| {
            let name = suite_of(failure);
            let listed = |wanted: &str| baseline.failed.iter().any(|known| known == wanted);
            match (self.suite(name), baseline.suite(name)) {
                (Some(now), Some(before)) if listed(name) => {
                    let is_no_worse = match now.has_crashed() {
                        true => before.has_crashed(),
                        false => now.failed <= before.failed,
                    };
                    before.status == COMPILE_ERROR || (now.status != COMPILE_ERROR && is_no_worse)
                }
                _ => listed(failure),
            }
        };
        self.failed
            .iter()
            .filter(|failure| !stands(failure))
            .cloned()
            .collect()
    }

    /// Koru's own scripts write no `failed`, and call a suite that leaks a success.
    pub(super) fn with_failures_named(mut self) -> Self {
        if self.failed.is_empty() && self.summary.status == FAILURE {
            let may_leak = self.summary.leaked != Some(0);
            let suites = self
                .suites
                .iter()
                .filter(|suite| may_leak || suite.status != SUCCESS);
            self.failed = suites.map(|suite| suite.name.clone()).collect();
            self.failed.sort();
        }
        self
    }

    fn suite(&self, name: &str) -> Option<&UnitSuite> {
        self.suites.iter().find(|suite| suite.name == name)
    }
}

pub(super) fn suite_of(failure: &str) -> &str {
    failure.split_once(": ").map_or(failure, |(suite, _)| suite)
}
