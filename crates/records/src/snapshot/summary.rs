//! The counts at the top of a snapshot.

use serde::{Deserialize, Serialize};

use super::{Status, TestRow};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Summary {
    pub total: usize,
    /// The tests that ought to have a verdict.
    pub in_scope: usize,
    pub passed: usize,
    pub failed: usize,
    pub todo: usize,
    pub skipped: usize,
    pub broken: usize,
    pub benchmark: usize,
    pub untested: usize,
    /// The tests that have a duration.
    pub timed: usize,
    /// The failing tests that have a `NEEDS_RULING` marker.
    pub awaiting_ruling: usize,
    /// The passing tests that have one.
    pub ruling_settled: usize,
    /// Passes as a percentage of the tests in scope, to one decimal.
    pub pass_rate: String,
}

impl Summary {
    pub fn of(rows: &[TestRow]) -> Self {
        let count = |status| rows.iter().filter(|row| row.status == status).count();
        let rulings = rows.iter().filter(|row| row.ruling_question.is_some());
        let count_rulings = |status| rulings.clone().filter(|row| row.status == status).count();
        let counts = Self {
            total: rows.len(),
            passed: count(Status::Success),
            failed: count(Status::Failure),
            todo: count(Status::Todo),
            skipped: count(Status::Skipped),
            broken: count(Status::Broken),
            benchmark: count(Status::Benchmark),
            untested: count(Status::Untested),
            timed: rows.iter().filter(|row| row.timing.is_some()).count(),
            awaiting_ruling: count_rulings(Status::Failure),
            ruling_settled: count_rulings(Status::Success),
            ..Self::default()
        };
        counts.with_scope()
    }

    /// Works out the scope and the rate. The oldest snapshots have no scope, and rate all tests.
    pub(super) fn with_scope(mut self) -> Self {
        let set_aside = [self.todo, self.skipped, self.broken, self.benchmark];
        self.in_scope = set_aside
            .into_iter()
            .fold(self.total, usize::saturating_sub);
        let rate = match self.in_scope {
            0 => 0.0,
            in_scope => self.passed as f64 / in_scope as f64 * 100.0,
        };
        // JavaScript rounds an exact tie such as 6.25 up, and Rust to even.
        let may_tie = (rate * 4.0).fract() == 0.0;
        self.pass_rate = format!("{:.1}", if may_tie { rate.next_up() } else { rate });
        self
    }
}
