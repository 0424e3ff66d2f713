//! `regress --history TEST`.

use analysis::test_history::{Entry, TestHistory};
use anyhow::{Result, bail};
use records::snapshot::Status;
use regress::snapshots::ResultsDirectory;

use super::{all_runs, minute, verdict, when};
use crate::exit::Exit;
use crate::output::{
    BAD, Cell, DOUBTFUL, GOOD, STRONG, Table, noteln, out, outln, plural, terminal_line,
};

pub fn print_history(dir: ResultsDirectory, test: &str) -> Result<Exit> {
    let runs = all_runs(dir)?;
    match &TestHistory::find(&runs, test)[..] {
        [] => bail!(
            "no test matches `{test}` in the {} in {}",
            plural(runs.len(), "snapshot"),
            dir.get_path()
        ),
        [only] => print_runs(only),
        several => print_overview(several),
    }
    Ok(Exit::Ok)
}

fn print_runs(test: &TestHistory) {
    let last = test.last();
    let id = terminal_line(&last.row.id);
    outln!(
        "{STRONG}{id}{STRONG:#}, in {}\n",
        plural(test.entries.len(), "snapshot")
    );
    outln!("{}", timeline(test).terminal());
    let last_seen = Some(last).filter(|last| last.runs_ago > 0);
    let landmarks = [
        ("Last passed", test.last_pass()),
        ("Failing since", test.failing_since()),
        ("Last seen", last_seen),
    ];
    if test.last_pass().is_none() {
        outln!("It has never passed.");
    }
    for (label, entry) in landmarks {
        if let Some(Entry { run, .. }) = entry {
            outln!(
                "{label}: {}",
                terminal_line(&when(&run.timestamp, &run.git_commit))
            );
        }
    }
    if last.runs_ago == 0 && last.row.status.fails() && test.good_commit().is_some() {
        let word = shlex::try_quote(&id).unwrap_or_default();
        outln!("To find the commit that broke it: koru-xtask regress --bisect {word}");
    }
}

/// One line for each stretch of snapshots that say the same.
fn timeline(test: &TestHistory) -> Table {
    let says_the_same =
        |a: &Entry, b: &Entry| a.row.id == b.row.id && verdict(a.row) == verdict(b.row);
    let flips = test.flips();
    let mut table = Table::new([
        "from (UTC)",
        "commit",
        "to",
        "commit",
        ">snapshots",
        "status",
        "event",
    ]);
    let mut id = &test.entries[0].row.id;
    for stretch in test.entries.chunk_by(says_the_same) {
        let (first, last) = (stretch[0], stretch[stretch.len() - 1]);
        let flip = flips
            .iter()
            .find(|flip| flip.after.runs_ago == first.runs_ago);
        let mut events = Vec::from_iter(flip.map(|flip| match first.row.status.fails() {
            _ if flip.is_by_stricter_rules() => "another harness".to_owned(),
            true => "broke".to_owned(),
            false => "fixed".to_owned(),
        }));
        if *id != first.row.id {
            events.push(format!("moved from {id}"));
            id = &first.row.id;
        }
        table.row([
            minute(&first.run.timestamp).into(),
            first.run.git_commit.as_str().into(),
            minute(&last.run.timestamp).into(),
            last.run.git_commit.as_str().into(),
            stretch.len().to_string().into(),
            status_cell(first),
            events.join(", ").into(),
        ]);
    }
    table.without_empty_columns()
}

fn print_overview(tests: &[TestHistory]) {
    let mut table = Table::new([
        "status",
        "last passed (UTC)",
        "commit",
        ">broke",
        "last seen",
        "test",
    ]);
    for test in tests {
        let last = test.last();
        let pass = test.last_pass().map(|entry| entry.run);
        let flips = test.flips();
        let breaks = flips
            .iter()
            .filter(|flip| flip.after.row.status.fails() && !flip.is_by_stricter_rules());
        let last_seen = (last.runs_ago > 0).then(|| minute(&last.run.timestamp));
        table.row([
            status_cell(last),
            pass.map_or("never".to_owned(), |run| minute(&run.timestamp))
                .into(),
            pass.map_or("", |run| &run.git_commit).into(),
            breaks.count().to_string().into(),
            last_seen.unwrap_or_default().into(),
            last.row.id.as_str().into(),
        ]);
    }
    out!("{}", table.without_empty_columns().terminal());
    noteln!(
        "{} tests match; name one to see its whole history.",
        tests.len()
    );
}

fn status_cell(entry: Entry) -> Cell {
    let style = match entry.row.status {
        Status::Success => GOOD,
        status if status.fails() => BAD,
        _ => DOUBTFUL,
    };
    Cell::styled(verdict(entry.row), style)
}
