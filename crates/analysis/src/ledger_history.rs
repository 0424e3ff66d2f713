//! Converts between snapshots and the regression ledger, which records only changes of verdict.

use std::collections::{HashMap, HashSet};

use records::snapshot::ledger::{LedgerEntry, LedgerEvent};
use records::snapshot::{Run, Snapshot, Status, TestRow, UNKNOWN_COMMIT, is_same_commit};

use crate::snapshot_diff::{Change, Kind, SnapshotDiff};

/// The ledger's rows for `current`. A difference that only the stricter rules cause is no event.
pub fn compute_ledger_entries(previous: &Snapshot, current: &Snapshot) -> Vec<LedgerEntry> {
    let build_entry = |change: &Change| {
        let (old, new) = change.old.zip(change.new)?;
        let event = match (change.kind, old.status, new.status) {
            (Kind::NewlyFailing, _, Status::Failure) => LedgerEvent::Regressed,
            (Kind::Fixed, Status::Failure, _) => LedgerEvent::Fixed,
            _ => return None,
        };
        Some(LedgerEntry {
            timestamp: current.timestamp.clone(),
            commit: current.git_commit.clone(),
            event,
            test_name: new.name().to_owned(),
        })
    };
    let diff = SnapshotDiff::between(previous, current);
    diff.changes.iter().filter_map(build_entry).collect()
}

/// Adds to `snapshots`, which are oldest first, the runs that only the ledger records.
///
/// An event gives the test's verdict in its own run, and the opposite verdict in the run before.
/// Events later than every snapshot are ignored, so the last snapshot stays the last run.
pub fn merge_ledger_runs(snapshots: Vec<Run>, mut entries: Vec<LedgerEntry>) -> Vec<Run> {
    // A merge of two branches can leave rows out of order.
    entries.sort_by(|a, b| a.timestamp.cmp(&b.timestamp));
    let ids = resolve_test_ids(&snapshots, &entries);
    let mut groups = entries
        .chunk_by(|a, b| a.timestamp == b.timestamp)
        .peekable();
    let mut runs = Vec::new();
    let mut is_last_run_partial = false;
    for snapshot in snapshots {
        let is_earlier = |group: &&[LedgerEntry]| group[0].timestamp <= snapshot.timestamp;
        while let Some(group) = groups.next_if(is_earlier) {
            let LedgerEntry {
                timestamp, commit, ..
            } = &group[0];
            let (rows_before, rows): (Vec<_>, Vec<_>) = group
                .iter()
                .filter_map(|entry| build_rows(entry, &ids))
                .unzip();
            let unplaced = add_to_previous_run(runs.last_mut(), is_last_run_partial, rows_before);
            if !unplaced.is_empty() {
                runs.push(Run::from_rows(timestamp, UNKNOWN_COMMIT, unplaced));
            }
            let is_snapshot_run = !groups.peek().is_some_and(is_earlier)
                && is_same_commit(commit, &snapshot.git_commit);
            if !is_snapshot_run {
                runs.push(Run::from_rows(timestamp, commit, rows));
                is_last_run_partial = true;
            }
        }
        runs.push(snapshot);
        is_last_run_partial = false;
    }
    runs
}

/// Each name's id in the newest snapshot that has it, or `None` if several tests share the name.
fn resolve_test_ids(snapshots: &[Run], entries: &[LedgerEntry]) -> HashMap<String, Option<String>> {
    let mut unresolved: HashSet<_> = entries.iter().map(|entry| &*entry.test_name).collect();
    let mut ids = HashMap::new();
    for snapshot in snapshots.iter().rev() {
        if unresolved.is_empty() {
            break;
        }
        for row in snapshot
            .tests()
            .filter(|row| unresolved.contains(row.name()))
        {
            ids.entry(row.name().to_owned())
                .and_modify(|id| *id = None)
                .or_insert_with(|| Some(row.id.clone()));
        }
        unresolved.retain(|name| !ids.contains_key(*name));
    }
    ids.extend(
        unresolved
            .into_iter()
            .map(|name| (name.to_owned(), Some(name.to_owned()))),
    );
    ids
}

/// The test's rows before and after the event. `None` if its name is ambiguous.
fn build_rows(
    entry: &LedgerEntry,
    ids: &HashMap<String, Option<String>>,
) -> Option<(TestRow, TestRow)> {
    let id = ids.get(&entry.test_name)?.as_ref()?;
    let [passing, failing] = [Status::Success, Status::Failure].map(|status| TestRow {
        id: id.clone(),
        status,
        ..TestRow::default()
    });
    Some(match entry.event {
        LedgerEvent::Regressed => (passing, failing),
        LedgerEvent::Fixed => (failing, passing),
    })
}

/// Adds to a partial `previous` run the rows that it lacks. Returns the rows that it contradicts:
/// they belong to a later run of which no record exists.
fn add_to_previous_run(
    previous: Option<&mut Run>,
    is_partial: bool,
    mut rows: Vec<TestRow>,
) -> Vec<TestRow> {
    let Some(previous) = previous else {
        return rows;
    };
    let statuses: HashMap<_, _> = previous
        .tests()
        .map(|row| (row.name(), row.status))
        .collect();
    rows.retain(|row| statuses.get(row.name()) != Some(&row.status));
    let is_addable = |row: &mut TestRow| is_partial && !statuses.contains_key(row.name());
    let added = rows.extract_if(.., is_addable).collect();
    previous.add_rows(added);
    rows
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot_diff::tests::snapshot;

    fn build_snapshot_run(day: u8, rows: &str) -> Run {
        let mut snapshot = snapshot(rows, false);
        snapshot.timestamp = format!("2020-01-0{day}T00:00:20.000Z");
        snapshot.git_commit = format!("c{day}");
        snapshot.into()
    }

    fn build_entry(day: u8, event: LedgerEvent, name: &str) -> LedgerEntry {
        LedgerEntry {
            timestamp: format!("2020-01-0{day}T00:00:00.000Z"),
            commit: format!("c{day}"),
            event,
            test_name: name.to_owned(),
        }
    }

    fn describe_runs(runs: &[Run]) -> Vec<String> {
        let describe_run = |run: &Run| {
            let rows = run
                .tests()
                .map(|row| format!(" {}={}", row.id, row.status.label()));
            format!("{}{}", run.git_commit, rows.collect::<String>())
        };
        runs.iter().map(describe_run).collect()
    }

    #[test]
    fn ledger_entries_omit_new_broken_and_stricter_failures() {
        let previous = snapshot("a/x=pass y=output b=pass s=pass r=broken t=todo", false);
        let current = snapshot(
            "m/x=output y=pass b=broken s=crash! r=pass t=output n=output",
            true,
        );
        let entries = compute_ledger_entries(&previous, &current);
        let events: Vec<_> = entries
            .iter()
            .map(|entry| (entry.event, &*entry.test_name))
            .collect();
        assert_eq!(
            events,
            [(LedgerEvent::Regressed, "x"), (LedgerEvent::Fixed, "y")]
        );
    }

    #[test]
    fn event_implies_opposite_verdict_in_previous_run() {
        let snapshots = vec![
            build_snapshot_run(1, "a/x=pass a/y=pass"),
            build_snapshot_run(4, "a/x=pass a/y=output"),
        ];
        let entries = vec![
            build_entry(3, LedgerEvent::Fixed, "x"),
            build_entry(2, LedgerEvent::Regressed, "x"),
            build_entry(4, LedgerEvent::Regressed, "y"),
            build_entry(5, LedgerEvent::Fixed, "y"),
        ];
        assert_eq!(
            describe_runs(&merge_ledger_runs(snapshots, entries)),
            [
                "c1 a/x=pass a/y=pass",
                "c2 a/x=fail",
                "c3 a/x=pass a/y=pass",
                "c4 a/x=pass a/y=fail"
            ]
        );
    }

    #[test]
    fn contradicted_verdict_gets_run_with_unknown_commit() {
        let snapshots = vec![
            build_snapshot_run(1, "x=output"),
            build_snapshot_run(3, "x=output"),
        ];
        let entries = vec![build_entry(2, LedgerEvent::Regressed, "x")];
        assert_eq!(
            describe_runs(&merge_ledger_runs(snapshots, entries)),
            ["c1 x=fail", "unknown x=pass", "c2 x=fail", "c3 x=fail"]
        );
    }

    #[test]
    fn event_with_ambiguous_name_is_ignored() {
        let snapshots = vec![build_snapshot_run(2, "a/x=output b/x=output")];
        let entries = vec![build_entry(2, LedgerEvent::Regressed, "x")];
        assert_eq!(
            describe_runs(&merge_ledger_runs(snapshots, entries)),
            ["c2 a/x=fail b/x=fail"]
        );
    }
}
