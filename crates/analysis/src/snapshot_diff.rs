//! What changed between two regression snapshots.

use std::collections::HashMap;

use records::snapshot::{Snapshot, Status, TestRow};

pub struct SnapshotDiff<'a> {
    /// By kind, then by id. A test has at most one.
    pub changes: Vec<Change<'a>>,
    /// How many tests both snapshots have.
    pub shared: usize,
}

pub struct Change<'a> {
    pub kind: Kind,
    pub id: &'a str,
    pub old: Option<&'a TestRow>,
    pub new: Option<&'a TestRow>,
}

/// The most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// It passed, and now fails.
    NewlyFailing,
    /// It fails, and was absent or not run.
    FailsFirstRun,
    /// One side fails it by our stricter rules, which the other side's harness does not apply.
    Stricter,
    ChangedReason,
    Fixed,
    /// It starts or stops being run.
    ChangedStatus,
    Added,
    Removed,
    /// Only its category changed.
    Moved,
}

impl<'a> SnapshotDiff<'a> {
    pub fn between(old: &'a Snapshot, new: &'a Snapshot) -> Self {
        let same_rules = old.harness.is_some() == new.harness.is_some();
        let old: Vec<_> = old.tests().iter().collect();
        let new: Vec<_> = new.tests().iter().collect();
        let partners = pair_up(&old, &new);
        let mut unclaimed: Vec<_> = old.into_iter().map(Some).collect();
        let mut changes = Vec::new();
        for (row, partner) in new.into_iter().zip(&partners) {
            let old = partner.and_then(|place| unclaimed[place].take());
            changes.extend(classify(old, row, same_rules).map(|kind| Change {
                kind,
                id: &row.id,
                old,
                new: Some(row),
            }));
        }
        changes.extend(unclaimed.into_iter().flatten().map(|row| Change {
            kind: Kind::Removed,
            id: &row.id,
            old: Some(row),
            new: None,
        }));
        changes.sort_by_key(|change| (change.kind, change.id));
        let shared = partners.iter().flatten().count();
        Self { changes, shared }
    }

    pub fn new_failures(&self) -> usize {
        self.changes
            .iter()
            .filter(|change| change.kind.is_new_failure())
            .count()
    }
}

impl Kind {
    pub fn is_new_failure(self) -> bool {
        matches!(self, Self::NewlyFailing | Self::FailsFirstRun)
    }
}

/// For each new row, the place of the same test among the old rows.
///
/// A test is known by its id. Of the rows left over, two are one test that moved if they alone
/// have its directory name.
pub fn pair_up(old: &[&TestRow], new: &[&TestRow]) -> Vec<Option<usize>> {
    let places = old.iter().enumerate();
    let mut unpaired: HashMap<&str, usize> = places.map(|(at, row)| (&*row.id, at)).collect();
    let mut partners: Vec<_> = new.iter().map(|row| unpaired.remove(&*row.id)).collect();
    let mut namesakes: HashMap<&str, [Vec<usize>; 2]> = HashMap::new();
    for place in unpaired.into_values() {
        namesakes.entry(old[place].name()).or_default()[0].push(place);
    }
    for place in (0..new.len()).filter(|&place| partners[place].is_none()) {
        namesakes.entry(new[place].name()).or_default()[1].push(place);
    }
    for [gone, come] in namesakes.into_values() {
        if let (&[from], &[to]) = (&gone[..], &come[..]) {
            partners[to] = Some(from);
        }
    }
    partners
}

fn classify(old: Option<&TestRow>, new: &TestRow, same_rules: bool) -> Option<Kind> {
    let by_rules = |failure: &TestRow| failure.stricter && !same_rules;
    let failed = old.is_some_and(|old| old.status.fails());
    if new.status.fails() && !failed {
        return Some(match old {
            _ if by_rules(new) => Kind::Stricter,
            Some(old) if old.status == Status::Success => Kind::NewlyFailing,
            _ => Kind::FailsFirstRun,
        });
    }
    let Some(old) = old else {
        return Some(Kind::Added);
    };
    if failed && new.status == Status::Success {
        Some(if by_rules(old) {
            Kind::Stricter
        } else {
            Kind::Fixed
        })
    } else if old.status != new.status {
        Some(Kind::ChangedStatus)
    } else if old.status == Status::Failure && old.reason != new.reason {
        Some(Kind::ChangedReason)
    } else {
        (old.id != new.id).then_some(Kind::Moved)
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// Rows such as `a/x=pass b/y=output`. Any other word is a failure's reason; `!` is stricter.
    pub fn snapshot(rows: &str, ours: bool) -> Snapshot {
        let row = |text: &str| {
            let (id, word) = text.split_once('=').unwrap();
            let known = [
                Status::Success,
                Status::Todo,
                Status::Untested,
                Status::Broken,
            ];
            let status = known.into_iter().find(|status| status.label() == word);
            TestRow {
                id: id.to_owned(),
                status: status.unwrap_or(Status::Failure),
                reason: word.to_owned(),
                stricter: word.ends_with('!'),
                ..TestRow::default()
            }
        };
        let mut snapshot = Snapshot::new("c", "", rows.split_whitespace().map(row).collect(), None);
        snapshot.harness = snapshot.harness.filter(|_| ours);
        snapshot
    }

    #[track_caller]
    fn check(old: Snapshot, new: Snapshot, expected: &[(Kind, &str)]) {
        let diff = SnapshotDiff::between(&old, &new);
        let found: Vec<_> = diff
            .changes
            .iter()
            .map(|change| (change.kind, change.id))
            .collect();
        assert_eq!(found, expected);
    }

    #[test]
    fn each_change_has_its_kind() {
        check(
            snapshot(
                "a=pass b=todo c=output d=output e=pass f=pass g=output h=pass",
                true,
            ),
            snapshot(
                "a=output b=output c=backend d=pass e=todo g=output h=broken i=pass j=output",
                true,
            ),
            &[
                (Kind::NewlyFailing, "a"),
                (Kind::NewlyFailing, "h"),
                (Kind::FailsFirstRun, "b"),
                (Kind::FailsFirstRun, "j"),
                (Kind::ChangedReason, "c"),
                (Kind::Fixed, "d"),
                (Kind::ChangedStatus, "e"),
                (Kind::Added, "i"),
                (Kind::Removed, "f"),
            ],
        );
    }

    #[test]
    fn stricter_rules_excuse_a_failure_only_against_the_other_harness() {
        let failing = || snapshot("a=crash-6!", true);
        check(
            snapshot("a=pass", false),
            failing(),
            &[(Kind::Stricter, "a")],
        );
        check(
            failing(),
            snapshot("a=pass", false),
            &[(Kind::Stricter, "a")],
        );
        check(
            snapshot("a=pass", true),
            failing(),
            &[(Kind::NewlyFailing, "a")],
        );
        check(failing(), snapshot("a=pass", true), &[(Kind::Fixed, "a")]);
    }

    #[test]
    fn a_moved_test_keeps_its_past_and_namesakes_stay_apart() {
        check(
            snapshot("a/x=pass b/x=output a/y=pass a/z=pass b/z=pass", true),
            snapshot("c/x=output b/x=output c/y=pass c/z=pass", true),
            &[
                (Kind::NewlyFailing, "c/x"),
                (Kind::Added, "c/z"),
                (Kind::Removed, "a/z"),
                (Kind::Removed, "b/z"),
                (Kind::Moved, "c/y"),
            ],
        );
    }
}
