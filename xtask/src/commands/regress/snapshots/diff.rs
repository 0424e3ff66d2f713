//! `regress --diff`, and the report that `compare` prints for two snapshots.

use std::fmt::Write;

use analysis::snapshot_diff::{Change, Kind, SnapshotDiff};
use anstyle::Style;
use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use records::snapshot::{Snapshot, Status, TestRow};
use regress::snapshots::ResultsDirectory;
use serde_json::{Value, json};

use super::{read_latest_snapshot, score, verdict, when};
use crate::exit::Exit;
use crate::output::{
    BAD, DOUBTFUL, GOOD, STRONG, Table, markdown_text, noteln, out, plural, terminal_line,
};

/// With no files: `current` against the latest snapshot or, if they are the same run, the latest
/// snapshot against the one before.
pub fn print_diff(
    dir: ResultsDirectory,
    files: &[Utf8PathBuf],
    current: Option<Snapshot>,
) -> Result<Exit> {
    let (old, new) = match files {
        [] => default_pair(dir, current)?,
        [old, new] => (read_named(dir, old)?, read_named(dir, new)?),
        _ => bail!("--diff takes two snapshots, OLD and NEW, or none"),
    };
    let report = DiffReport::new(&old, &new);
    out!("{}", report.terminal());
    Ok(report.exit())
}

fn default_pair(dir: ResultsDirectory, current: Option<Snapshot>) -> Result<(Snapshot, Snapshot)> {
    let latest = read_latest_snapshot(dir)?;
    if let Some(current) = current.filter(|current| has_news(current, &latest)) {
        return Ok((latest, current));
    }
    let previous = dir.find_previous_snapshot(&latest)?.with_context(|| {
        let dir = dir.get_path();
        format!(
            "nothing has changed since the only snapshot in {dir}, so there is nothing to compare"
        )
    })?;
    noteln!("Nothing has changed since the latest snapshot; comparing it with the one before.");
    Ok((previous, latest))
}

/// A test that this checkout has not run yet contradicts no snapshot.
fn has_news(current: &Snapshot, latest: &Snapshot) -> bool {
    let not_run = |change: &Change| {
        change.kind == Kind::ChangedStatus
            && change.new.is_some_and(|row| row.status == Status::Untested)
    };
    !SnapshotDiff::between(latest, current)
        .changes
        .iter()
        .all(not_run)
}

/// A path, or the name of a file in the snapshot directory.
fn read_named(dir: ResultsDirectory, path: &Utf8Path) -> Result<Snapshot> {
    let in_dir = dir.get_path().join(path);
    Ok(Snapshot::read(if !path.exists() && in_dir.exists() {
        &in_dir
    } else {
        path
    })?)
}

pub struct DiffReport<'a> {
    old: &'a Snapshot,
    new: &'a Snapshot,
    diff: SnapshotDiff<'a>,
}

impl<'a> DiffReport<'a> {
    pub fn new(old: &'a Snapshot, new: &'a Snapshot) -> Self {
        let diff = SnapshotDiff::between(old, new);
        Self { old, new, diff }
    }

    pub fn exit(&self) -> Exit {
        match (self.diff.new_failures(), self.diff.shared) {
            (0, 0) => Exit::NoVerdict,
            (0, _) => Exit::Ok,
            _ => Exit::Failed,
        }
    }

    pub fn terminal(&self) -> String {
        let mut out = String::new();
        for side in self.sides() {
            let _ = writeln!(out, "{}", terminal_line(&side));
        }
        for (heading, style, table) in self.sections() {
            let _ = write!(out, "\n{style}{heading}{style:#}\n{}", table.terminal());
        }
        format!("{out}\n{}\n", self.conclusion())
    }

    pub fn markdown(&self) -> String {
        let mut out = format!("**{}**\n\n", self.conclusion());
        for side in self.sides() {
            let _ = writeln!(out, "- {}", markdown_text(&side));
        }
        for (heading, _, table) in self.sections() {
            let _ = write!(out, "\n### {heading}\n\n{}", table.markdown());
        }
        out
    }

    /// The tests that changed, as items of `compare --format json`.
    pub fn json(&self) -> Value {
        let side = |snapshot: &Snapshot| {
            json!({
                "timestamp": snapshot.timestamp,
                "commit": snapshot.git_commit,
                "harness": snapshot.harness,
                "summary": snapshot.summary,
            })
        };
        let items: Vec<_> = self.diff.changes.iter().map(json_item).collect();
        json!({ "items": items, "old": side(self.old), "new": side(self.new) })
    }

    fn sides(&self) -> [String; 2] {
        [("Old", self.old), ("New", self.new)].map(|(label, snapshot)| {
            let run = when(&snapshot.timestamp, &snapshot.git_commit);
            format!("{label}: {run}; {}", score(&snapshot.summary))
        })
    }

    fn sections(&self) -> impl Iterator<Item = (String, Style, Table)> {
        self.diff
            .changes
            .chunk_by(|a, b| a.kind == b.kind)
            .map(|changes| {
                let mut table = Table::new(["old", "new", "test", "moved from"]);
                for change in changes {
                    let [old, new] =
                        [change.old, change.new].map(|row| row.map(verdict).unwrap_or_default());
                    let former_id = change.old.map(|row| &*row.id).filter(|id| *id != change.id);
                    table.row([&old, &new, change.id, former_id.unwrap_or_default()]);
                }
                let (_, heading, style) = describe(changes[0].kind);
                (
                    format!("{heading} ({})", changes.len()),
                    style,
                    table.without_empty_columns(),
                )
            })
    }

    fn conclusion(&self) -> String {
        match self.exit() {
            Exit::Failed => format!("{}.", plural(self.diff.new_failures(), "new failure")),
            Exit::NoVerdict => "The snapshots have no test in common.".to_owned(),
            _ if self.diff.changes.is_empty() => "No changes.".to_owned(),
            _ => "No new failures.".to_owned(),
        }
    }
}

fn json_item(change: &Change) -> Value {
    let verdict = match change.kind {
        kind if kind.is_new_failure() => "failed",
        Kind::Added => "only-new",
        Kind::Removed => "only-old",
        Kind::Stricter | Kind::ChangedStatus => "incomparable",
        _ => "same",
    };
    let side = |row: &TestRow| json!({ "id": row.id, "status": row.status.label(), "reason": row.reason, "stricter": row.stricter });
    json!({
        "suite": "regression",
        "program": change.id,
        "backend": null,
        "variant": null,
        "ratio": null,
        "verdict": verdict,
        "change": describe(change.kind).0,
        "old": change.old.map(side),
        "new": change.new.map(side),
    })
}

/// A kind's name in JSON, and its heading.
fn describe(kind: Kind) -> (&'static str, &'static str, Style) {
    match kind {
        Kind::NewlyFailing => ("newly-failing", "Newly failing", BAD),
        Kind::FailsFirstRun => ("fails-first-run", "Failing, and new or not run before", BAD),
        Kind::Stricter => ("stricter", "Failing only by the stricter rules", DOUBTFUL),
        Kind::ChangedReason => ("changed-reason", "Failing for another reason", DOUBTFUL),
        Kind::Fixed => ("fixed", "Fixed", GOOD),
        Kind::ChangedStatus => ("changed-status", "Changed status", STRONG),
        Kind::Added => ("added", "Added", STRONG),
        Kind::Removed => ("removed", "Removed", STRONG),
        Kind::Moved => ("moved", "Moved", STRONG),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_and_json_keep_a_name_as_text() {
        let snapshot = |status| {
            let row = TestRow {
                id: "a|b\n".to_owned(),
                status,
                ..TestRow::default()
            };
            let mut snapshot = Snapshot::new("c0", "", vec![row], None);
            snapshot.timestamp = "2026-05-01T15:30:00.000+05:30".to_owned();
            snapshot
        };
        let (old, new) = (snapshot(Status::Success), snapshot(Status::Failure));
        let report = DiffReport::new(&old, &new);
        let markdown = report.markdown();
        assert!(markdown.starts_with("**1 new failure.**\n"), "{markdown}");
        assert!(markdown.contains(" 10:00 UTC"), "{markdown}");
        assert!(
            markdown.ends_with("| pass | fail | a\\|b\\n |\n"),
            "{markdown}"
        );
        let item = &report.json()["items"][0];
        assert_eq!(
            [&item["program"], &item["verdict"], &item["change"]],
            ["a|b\n", "failed", "newly-failing"]
        );
    }
}
