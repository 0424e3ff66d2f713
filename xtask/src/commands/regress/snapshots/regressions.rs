//! `regress --regressions`: the latest snapshot's failures, and when each last passed.

use analysis::test_history::TestHistory;
use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use regress::snapshots::ResultsDirectory;

use super::{all_runs, minute, verdict, when};
use crate::exit::Exit;
use crate::output::{STRONG, Table, out, outln, plural, terminal_line};

const RECENT_DAYS: i64 = 30;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Age {
    Recent,
    LongStanding,
    Stricter,
    NeverPassed,
}

pub fn print_regressions(dir: ResultsDirectory) -> Result<Exit> {
    let runs = all_runs(dir)?;
    let latest = &runs[runs.len() - 1];
    let recent = Timestamp::now() - SignedDuration::from_hours(RECENT_DAYS * 24);
    let failures = TestHistory::of_failures(&runs);
    let mut failures: Vec<_> = failures
        .iter()
        .map(|test| (age(test, recent), test))
        .collect();
    failures.sort_by_key(|&(age, test)| (age, test.last_pass().map(|pass| pass.runs_ago)));
    outln!(
        "{} in the latest of {} ({})",
        plural(failures.len(), "failure"),
        plural(runs.len(), "snapshot"),
        terminal_line(&when(&latest.timestamp, &latest.git_commit))
    );
    for group in failures.chunk_by(|a, b| a.0 == b.0) {
        let heading = match group[0].0 {
            Age::Recent => format!("Passed within the last {RECENT_DAYS} days"),
            Age::LongStanding => "Long-standing".to_owned(),
            Age::Stricter => "Failing only by the stricter rules".to_owned(),
            Age::NeverPassed => "Never passed".to_owned(),
        };
        outln!("\n{STRONG}{heading} ({}){STRONG:#}", group.len());
        out!("{}", table(group.iter().map(|&(_, test)| test)).terminal());
    }
    Ok(if failures.is_empty() {
        Exit::Ok
    } else {
        Exit::Failed
    })
}

fn age(test: &TestHistory, recent: Timestamp) -> Age {
    let Some(pass) = test.last_pass() else {
        return Age::NeverPassed;
    };
    if test.last().row.stricter && pass.run.harness.is_none() {
        Age::Stricter
    } else if pass
        .run
        .timestamp
        .parse()
        .is_ok_and(|time: Timestamp| time > recent)
    {
        Age::Recent
    } else {
        Age::LongStanding
    }
}

fn table<'a>(tests: impl Iterator<Item = &'a TestHistory<'a>>) -> Table {
    let mut table = Table::new([
        "last passed (UTC)",
        "good",
        "bad",
        ">snapshots",
        "status",
        "test",
    ]);
    for test in tests {
        let row = test.last().row;
        let [passed, good, bad, snapshots] = match test.last_pass().zip(test.failing_since()) {
            Some((pass, failure)) => [
                minute(&pass.run.timestamp),
                pass.run.git_commit.clone(),
                failure.run.git_commit.clone(),
                pass.runs_ago.to_string(),
            ],
            None => Default::default(),
        };
        table.row([passed, good, bad, snapshots, verdict(row), row.id.clone()]);
    }
    table.without_empty_columns()
}
