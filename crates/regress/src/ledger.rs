//! Each test's latest result in this checkout, whichever run gave it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use records::run::{Status, TestResult};
use records::snapshot::Snapshot;
use serde::{Deserialize, Serialize};

use crate::logs::log_dir;
use crate::{Precedent, Test};

#[derive(PartialEq, Serialize, Deserialize)]
struct Latest {
    /// The reason, or `None` for a pass.
    failure: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    detail: String,
    stricter: bool,
    duration_ms: Option<u64>,
}

pub struct Ledger {
    state: Utf8PathBuf,
    tests: BTreeMap<String, Latest>,
    changed: bool,
}

impl Ledger {
    /// A missing or damaged ledger is an empty one.
    pub fn open(state: &Utf8Path) -> Self {
        let tests = std::fs::read(state.join("ledger.json"))
            .ok()
            .and_then(|json| serde_json::from_slice(&json).ok());
        Self {
            state: state.to_owned(),
            tests: tests.unwrap_or_default(),
            changed: false,
        }
    }

    /// As its markers say, or else as it last ended. `None` if it never ran here.
    pub fn result(&self, test: &Test) -> Option<TestResult> {
        if let Some(parked) = &test.parked {
            return Some(test.result(parked.status, &parked.reason));
        }
        let latest = self.tests.get(&test.id)?;
        let status = if latest.failure.is_some() {
            Status::Fail
        } else {
            Status::Pass
        };
        let result = test.result(status, latest.failure.as_deref().unwrap_or_default());
        Some(TestResult {
            detail: latest.detail.clone(),
            stricter: latest.stricter,
            duration_ms: latest.duration_ms,
            ..result
        })
    }

    /// By test id. The snapshot speaks for the tests that never ran here.
    pub fn precedents(&self, snapshot: Option<&Snapshot>) -> HashMap<String, Precedent> {
        let rows = snapshot.into_iter().flat_map(Snapshot::tests);
        let from_snapshot = rows.map(|row| {
            (
                row.id.clone(),
                Precedent {
                    failure: row.status.fails().then(|| row.reason.clone()),
                    duration_ms: row.get_execution_duration_ms(),
                },
            )
        });
        let own = (self.tests.iter()).map(|(id, latest)| {
            (
                id.clone(),
                Precedent {
                    failure: latest.failure.clone(),
                    duration_ms: latest.duration_ms,
                },
            )
        });
        from_snapshot.chain(own).collect()
    }

    pub fn record(&mut self, result: &TestResult) {
        let failure = match result.status {
            Status::Pass => None,
            Status::Fail => Some(result.reason.clone()),
            Status::Todo | Status::Skipped | Status::Benchmark => return,
        };
        let latest = Latest {
            failure,
            detail: result.detail.clone(),
            stricter: result.stricter,
            duration_ms: result.duration_ms,
        };
        if self.tests.get(&result.id) != Some(&latest) {
            self.tests.insert(result.id.clone(), latest);
            self.changed = true;
        }
    }

    /// Drops the entries and logs of tests that no longer exist.
    pub fn keep_only(&mut self, tests: &[Test]) -> io::Result<()> {
        let existing: HashSet<_> = tests.iter().map(|test| test.id.as_str()).collect();
        for (id, _) in self
            .tests
            .extract_if(.., |id, _| !existing.contains(id.as_str()))
        {
            self.changed = true;
            store::remove_tree(&log_dir(&self.state, &id))?;
        }
        Ok(())
    }

    pub fn save(&self) -> io::Result<()> {
        if !self.changed {
            return Ok(());
        }
        store::write_atomically(
            &self.state.join("ledger.json"),
            &serde_json::to_vec(&self.tests)?,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn precedents_use_snapshot_durations_for_tests_without_local_result() {
        let build_result = |id, status, duration_ms, cached| TestResult {
            duration_ms: Some(duration_ms),
            cached,
            ..TestResult::new(id, status, "")
        };
        let results = [
            build_result("executed", Status::Fail, 700, false),
            build_result("cached", Status::Pass, 800, true),
            build_result("local", Status::Fail, 900, false),
            build_result("todo", Status::Todo, 5, false),
        ];
        let snapshot = Snapshot::new("c", "", results.iter().map(TestResult::row).collect(), None);
        let snapshot = Snapshot::parse(&snapshot.to_json(), "snapshot").unwrap();
        let mut ledger = Ledger {
            state: Utf8PathBuf::new(),
            tests: BTreeMap::new(),
            changed: false,
        };
        ledger.record(&build_result("local", Status::Pass, 30, false));
        let precedents = ledger.precedents(Some(&snapshot));
        let actual = ["executed", "cached", "local", "todo"]
            .map(|id| (precedents[id].failure.is_some(), precedents[id].duration_ms));
        let expected = [
            (true, Some(700)),
            (false, Some(800)),
            (false, Some(30)),
            (false, None),
        ];
        assert_eq!(actual, expected);
    }
}
