//! The questions that `regress` answers from the snapshots in `ROOT/test-results`.

mod diff;
mod history;
mod regressions;

use std::collections::BTreeSet;

use analysis::test_history::TestHistory;
use anyhow::{Context, Result, ensure};
use camino::Utf8Path;
use records::snapshot::{Run, Snapshot, Status, Summary, TestRow};
use regress::snapshots::ResultsDirectory;

pub use diff::{DiffReport, print_diff};
pub use history::print_history;
pub use regressions::print_regressions;

use crate::exit::Exit;
use crate::output::{Table, noteln, outln, terminal_line};

/// The commit of a snapshot that is made of the latest results, and never saved.
pub const WORKING_TREE: &str = "working tree";

/// `--last-run`.
pub fn print_last_run(dir: ResultsDirectory) -> Result<Exit> {
    let snapshot = read_latest_snapshot(dir)?;
    let run = when(&snapshot.timestamp, &snapshot.git_commit);
    outln!("Last full run: {}", terminal_line(&run));
    let details = [
        ("Flags", snapshot.command_flags.as_str()),
        ("Harness", snapshot.harness.as_deref().unwrap_or_default()),
    ];
    for (label, text) in details.into_iter().filter(|(_, text)| !text.is_empty()) {
        outln!("{label}: {}", terminal_line(text));
    }
    let mut failures = Table::new(["status", "test"]);
    for row in snapshot.tests().iter().filter(|row| row.status.fails()) {
        failures.row([verdict(row), row.id.clone()]);
    }
    if !failures.is_empty() {
        outln!("\n{}", failures.terminal());
    }
    if let Some(units) = &snapshot.unit_tests {
        let counts = &units.summary;
        outln!(
            "Unit tests: {}, with {} passed, {} failed and {} compile errors",
            terminal_line(&counts.status),
            counts.passed,
            counts.failed,
            counts.compile_errors
        );
    }
    outln!(
        "RESULTS: {}; {}",
        counts(&snapshot.summary),
        score(&snapshot.summary)
    );
    Ok(Exit::Ok)
}

/// Where `--bisect` starts: the newest commit of this clone at which the test is known to pass.
pub fn last_passing_commit(dir: ResultsDirectory, id: &str) -> Result<Option<String>> {
    let runs = readable_runs(dir)?;
    let mut tests = TestHistory::of(&runs, &BTreeSet::from([id]));
    if tests.is_empty() {
        // The test has moved since the latest snapshot.
        let name = Utf8Path::new(id).file_name();
        let rows = runs.last().into_iter().flat_map(Run::tests);
        let namesakes = rows.filter(|row| Some(row.name()) == name);
        tests = TestHistory::of(&runs, &namesakes.map(|row| &*row.id).collect());
    } else if tests.len() > 1 {
        tests.retain(|test| test.last().row.id == id);
    }
    Ok(match &tests[..] {
        [test] => test
            .list_good_commits()
            .find(|commit| dir.get_repository().has_commit(commit))
            .map(str::to_owned),
        _ => None,
    })
}

fn read_latest_snapshot(dir: ResultsDirectory) -> Result<Snapshot> {
    Snapshot::latest(&dir.get_path())?.with_context(|| no_snapshot(dir))
}

fn all_runs(dir: ResultsDirectory) -> Result<Vec<Run>> {
    let runs = readable_runs(dir)?;
    ensure!(!runs.is_empty(), no_snapshot(dir));
    Ok(runs)
}

fn readable_runs(dir: ResultsDirectory) -> Result<Vec<Run>> {
    let archive = dir.read_history()?;
    for error in &archive.unreadable {
        noteln!("warning: left out: {}", terminal_line(&error.to_string()));
    }
    Ok(archive.runs)
}

fn no_snapshot(dir: ResultsDirectory) -> String {
    let dir = dir.get_path();
    format!("no snapshot in {dir}; `regress` writes one when it runs every test")
}

/// `2026-05-18 15:07 UTC, commit d85a895d`.
fn when(timestamp: &str, commit: &str) -> String {
    let word = if commit == WORKING_TREE {
        "the"
    } else {
        "commit"
    };
    format!("{} UTC, {word} {commit}", minute(timestamp))
}

fn minute(timestamp: &str) -> String {
    match timestamp.parse::<jiff::Timestamp>() {
        Ok(time) => time.strftime("%Y-%m-%d %H:%M").to_string(),
        Err(_) => timestamp.to_owned(),
    }
}

/// `pass`, or `fail (output)`.
fn verdict(row: &TestRow) -> String {
    match row.status {
        Status::Failure if row.stricter => format!("fail ({}, stricter rule)", row.reason),
        Status::Failure if !row.reason.is_empty() => format!("fail ({})", row.reason),
        status => status.label().to_owned(),
    }
}

fn counts(summary: &Summary) -> String {
    let others = [
        (summary.untested, Status::Untested),
        (summary.todo, Status::Todo),
        (summary.skipped, Status::Skipped),
        (summary.broken, Status::Broken),
        (summary.benchmark, Status::Benchmark),
    ];
    let present = others.iter().filter(|(count, _)| *count > 0);
    let others: String = present
        .map(|(count, status)| format!(", {count} {}", status.label()))
        .collect();
    format!(
        "{} passed, {} failed{others}",
        summary.passed, summary.failed
    )
}

fn score(summary: &Summary) -> String {
    let Summary {
        passed,
        in_scope,
        pass_rate,
        total,
        ..
    } = summary;
    format!("{passed}/{in_scope} in scope passed ({pass_rate}%), {total} in all")
}
