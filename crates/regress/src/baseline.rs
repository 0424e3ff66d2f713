//! Says of each verdict whether it is news, beside an earlier snapshot.

use std::collections::HashMap;

use records::run::{Change, Status, TestResult};
use records::snapshot::{self, Snapshot, TestRow};

use crate::judge::{is_timeout, is_upstream_timeout};

pub struct Baseline<'a> {
    pub snapshot: &'a Snapshot,
    by_id: HashMap<&'a str, &'a TestRow>,
}

impl<'a> Baseline<'a> {
    /// `ids` are those of all tests today, by which a test that has moved is recognised.
    pub fn new(snapshot: &'a Snapshot, ids: impl Iterator<Item = &'a str>) -> Self {
        let mut by_id: HashMap<_, _> = snapshot
            .tests()
            .iter()
            .map(|row| (row.id.as_str(), row))
            .collect();
        let (known, unknown): (Vec<_>, Vec<_>) = ids.partition(|id| by_id.contains_key(id));
        if !unknown.is_empty() {
            let known: std::collections::HashSet<_> = known.into_iter().collect();
            let gone: Vec<_> = snapshot
                .tests()
                .iter()
                .filter(|row| !known.contains(row.id.as_str()))
                .collect();
            let rows: Vec<_> = unknown
                .iter()
                .map(|&id| TestRow {
                    id: id.to_owned(),
                    ..TestRow::default()
                })
                .collect();
            let pairs = analysis::snapshot_diff::pair_up(&gone, &rows.iter().collect::<Vec<_>>());
            by_id.extend(
                unknown
                    .into_iter()
                    .zip(pairs)
                    .filter_map(|(id, old)| Some((id, gone[old?]))),
            );
        }
        Self { snapshot, by_id }
    }

    pub fn change(&self, result: &TestResult) -> Option<Change> {
        let then = self.by_id.get(result.id.as_str());
        let failed_then = then.filter(|row| row.status.fails());
        match (result.status, failed_then) {
            (Status::Pass, Some(_)) => Some(Change::Fixed),
            (Status::Fail, Some(row)) => {
                let now = result.row();
                // Upstream runs a test with a configuration error that it does not check, and we do not.
                let is_not_comparable = self.snapshot.harness.is_none()
                    && result.stricter
                    && result.reason == "config-error";
                let is_same = row.status == now.status
                    && (is_same_reason(&row.reason, &now.reason)
                        || is_not_comparable
                        || now.status == snapshot::Status::Broken);
                Some(if is_same {
                    Change::Standing
                } else {
                    Change::Changed
                })
            }
            (Status::Fail, None) => {
                let passed_upstream = self.snapshot.harness.is_none()
                    && then.is_some_and(|row| row.status == snapshot::Status::Success);
                Some(if result.stricter && passed_upstream {
                    Change::Stricter
                } else {
                    Change::New
                })
            }
            _ => None,
        }
    }
}

fn is_same_reason(previous: &str, current: &str) -> bool {
    previous == current || (is_upstream_timeout(previous) && is_timeout(current))
}

#[cfg(test)]
mod tests {
    use super::is_same_reason;

    #[test]
    fn upstream_watchdog_reason_equals_only_a_timeout() {
        let previous = "TIMEOUT after 300s on TWO attempts";
        assert!(is_same_reason(previous, "timeout-300s"));
        assert!(!is_same_reason(previous, "backend"));
    }
}
