//! Questions about the tests as they stand: `--list`, `--status`, `--priority`, `--why` and `--show`.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use anyhow::{Context, Result};
use records::run::TestResult;
use records::snapshot::{Snapshot, Status, Summary, TestRow};
use regress::{Ledger, Test};

use super::annotations::defuse;
use super::host::{Host, SNAPSHOT_DIR};
use super::report;
use super::selection::Selection;
use super::snapshots::WORKING_TREE;
use crate::exit::Exit;
use crate::output::{
    BAD, DOUBTFUL, FAINT, GOOD, STRONG, Table, noteln, out, outln, terminal_line, terminal_text,
};
use crate::tools;

pub fn list(host: &Host) -> Result<Exit> {
    let mut text = String::new();
    for row in current_rows(host, &Selection::new(host)?.tests()) {
        let word = row.status.label();
        let style = match row.status {
            Status::Success => GOOD,
            Status::Failure | Status::Broken => BAD,
            Status::Todo => DOUBTFUL,
            Status::Skipped | Status::Benchmark | Status::Untested => FAINT,
        };
        let reason = if row.reason.is_empty() {
            String::new()
        } else {
            format!("  ({})", terminal_line(&row.reason))
        };
        writeln!(
            text,
            "{style}{word:9}{style:#} {}{reason}",
            terminal_line(&row.id)
        )?;
    }
    out!("{text}");
    Ok(Exit::Ok)
}

pub fn status(host: &Host) -> Result<Exit> {
    let rows = current_rows(host, &Selection::new(host)?.tests());
    let mut categories: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for row in &rows {
        categories
            .entry(
                row.id
                    .rsplit_once('/')
                    .map_or(".", |(category, _)| category),
            )
            .or_default()
            .push(row.clone());
    }
    let mut table = Table::new([
        "category",
        ">passed",
        ">failed",
        ">todo",
        ">skipped",
        ">broken",
        ">untested",
        ">tests",
    ]);
    let all = ("all", &rows);
    for (category, rows) in categories
        .iter()
        .map(|(category, rows)| (*category, rows))
        .chain([all])
    {
        let sum = Summary::of(rows);
        let counts = [
            sum.passed,
            sum.failed,
            sum.todo,
            sum.skipped,
            sum.broken,
            sum.untested,
            sum.total,
        ];
        let counts = counts.map(|count| {
            if count == 0 {
                String::new()
            } else {
                count.to_string()
            }
        });
        table.row([category.to_owned()].into_iter().chain(counts));
    }
    out!("{}", table.without_empty_columns().terminal());
    Ok(Exit::Ok)
}

pub fn priority(host: &Host) -> Result<Exit> {
    let selection = Selection::new(host)?;
    let mut found = false;
    for test in selection.tests() {
        if let Some(reason) = test.label(&host.root.path, "PRIORITY")? {
            outln!(
                "{STRONG}{}{STRONG:#}\n  {}",
                terminal_line(&test.id),
                terminal_line(&reason)
            );
            found = true;
        }
    }
    if !found {
        noteln!("no test has a PRIORITY file");
    }
    Ok(Exit::Ok)
}

/// The latest result of each test here, over the latest snapshot. `None` if no test has run here.
pub fn current_state(host: &Host) -> Result<Option<Snapshot>> {
    let selection = Selection::new(host)?;
    let mut rows = current_rows(host, &selection.tests());
    if !rows
        .iter()
        .any(|row| matches!(row.status, Status::Success | Status::Failure))
    {
        return Ok(None);
    }
    let latest = Snapshot::latest(&host.root.path.join(SNAPSHOT_DIR))?;
    let earlier: BTreeMap<_, _> = latest
        .iter()
        .flat_map(Snapshot::tests)
        .map(|row| (&row.id, row))
        .collect();
    for row in rows.iter_mut().filter(|row| row.status == Status::Untested) {
        if let Some(&then) = earlier.get(&row.id) {
            row.clone_from(then);
        }
    }
    if host.args.is_filtered() {
        // What was not asked about has not gone.
        let selected: HashSet<_> = rows.iter().map(|row| row.id.clone()).collect();
        let others = earlier.values().filter(|row| !selected.contains(&row.id));
        rows.extend(others.map(|&row| row.clone()));
    }
    Ok(Some(Snapshot::new(WORKING_TREE, "", rows, None)))
}

fn current_rows(host: &Host, tests: &[&Test]) -> Vec<TestRow> {
    let ledger = Ledger::open(&host.state);
    let untested = |test: &Test| TestRow {
        id: test.id.clone(),
        ..TestRow::default()
    };
    tests
        .iter()
        .map(|test| {
            ledger
                .result(test)
                .as_ref()
                .map_or_else(|| untested(test), TestResult::row)
        })
        .collect()
}

pub fn why(host: &Host, word: &str) -> Result<Exit> {
    let selection = Selection::new(host)?;
    let test = selection.only(host, word)?;
    outln!("{STRONG}{}{STRONG:#}", terminal_line(&test.id));
    if let Some(parked) = &test.parked {
        outln!("It does not run: {}", terminal_line(&parked.reason));
        return Ok(Exit::Ok);
    }
    let why = with_workspace(host, test, regress::why)?;
    let say = |title: &str, causes: &[String]| {
        outln!(
            "{title}{}",
            causes
                .iter()
                .map(|cause| format!("\n  {}", terminal_line(cause)))
                .collect::<String>()
        );
    };
    if !why.last.is_empty() {
        say("It last ran because:", &why.last);
    }
    say(
        if why.next.is_empty() {
            "Its result is in the cache, and it will not run again."
        } else {
            "It will run again because:"
        },
        &why.next,
    );
    Ok(Exit::Ok)
}

pub fn show(host: &Host, word: &str) -> Result<Exit> {
    let selection = Selection::new(host)?;
    let test = selection.only(host, word)?;
    // The logs are worth having even where the compiler cannot be found.
    out!("{}", defuse(&latest_result(host, test)?));
    let commands = with_workspace(host, test, regress::commands)?.join("\n");
    if !commands.is_empty() {
        let commands = defuse(&terminal_text(&commands));
        outln!("\n{STRONG}--- to run it by hand{STRONG:#}\n{commands}");
    }
    Ok(Exit::Ok)
}

fn latest_result(host: &Host, test: &Test) -> Result<String> {
    let result = Ledger::open(&host.state).result(test);
    let row = result.as_ref().map(TestResult::row).unwrap_or_default();
    let mut text = format!(
        "{STRONG}{}{STRONG:#}: {} {}\n",
        terminal_line(&test.id),
        row.status.label(),
        terminal_line(&row.reason)
    );
    let detail = result.map(|result| result.detail).unwrap_or_default();
    text.push_str(&report::quoted(&detail));
    let problems = regress::lint(&host.root.path, test).errors;
    let problems = problems.iter().map(ToString::to_string);
    for problem in problems.filter(|problem| !detail.contains(problem)) {
        writeln!(text, "  {}", terminal_line(&problem))?;
    }
    for (name, content) in regress::logs(&host.state, &test.id)? {
        let path = regress::log_dir(&host.state, &test.id).join(&name);
        let path = terminal_line(path.strip_prefix(&host.root.path).unwrap_or(&path).as_str());
        if name.starts_with("output_emitted") {
            writeln!(text, "\n{STRONG}--- {path}{STRONG:#} (the emitted program)")?;
        } else if !content.is_empty() {
            let content = terminal_text(content.trim_end());
            writeln!(text, "\n{STRONG}--- {path}{STRONG:#}\n{content}")?;
        }
    }
    Ok(text)
}

fn with_workspace<T>(
    host: &Host,
    test: &Test,
    ask: fn(&regress::Workspace, &Test) -> regress::Result<T>,
) -> Result<T> {
    let index = tools::open_index(host.root)?;
    let koru = if test.suite.is_koru() {
        Some(host.koru(&index)?.context(tools::NO_KORUC)?)
    } else {
        None
    };
    Ok(ask(&host.workspace(&index, koru)?, test)?)
}
