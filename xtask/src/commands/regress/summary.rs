//! The last lines of a run: the tests that need attention, and the counts.

use anstyle::Style;
use records::run::{Change, Run, Status, TestResult};
use records::snapshot::Snapshot;

use super::annotations::defuse;
use crate::output::{BAD, DOUBTFUL, GOOD, STRONG, outln, plural, terminal_line};

/// The summary names this many tests of a kind, unless `--verbose`.
const NAMED_TESTS: usize = 20;

pub fn print(run: &Run, baseline: Option<&Snapshot>, failed_units: &[String], verbose: bool) {
    let limit = if verbose { usize::MAX } else { NAMED_TESTS };
    if run.tests.iter().any(|result| result.status == Status::Fail) {
        outln!();
    }
    print_notable_tests(run, limit);
    print_list("Failing unit tests", BAD, failed_units, limit);
    if let Some(snapshot) = baseline {
        print_changes(run, snapshot);
    }
    if run.interrupted {
        let tests = plural(run.tests.len(), "test");
        outln!("{DOUBTFUL}Interrupted after {tests}.{DOUBTFUL:#}");
    }
    print_results(run, failed_units.len());
}

fn print_notable_tests(run: &Run, limit: usize) {
    let list = |title, style, line_of: &dyn Fn(&TestResult) -> Option<String>| {
        let lines: Vec<_> = run.tests.iter().filter_map(line_of).collect();
        print_list(title, style, &lines, limit);
    };
    let id_if = |test: &TestResult, wanted: bool| wanted.then(|| test.id.clone());
    let failing = |change| {
        move |test: &TestResult| {
            (test.change == Some(change)).then(|| format!("{} ({})", test.id, test.reason))
        }
    };
    let unchecked = |test: &TestResult| {
        let line = || format!("{} ({})", test.id, test.not_checked.join(", "));
        (!test.not_checked.is_empty()).then(line)
    };
    list("Fixed", GOOD, &|test| {
        id_if(test, test.change == Some(Change::Fixed))
    });
    list("TODO tests that now pass", GOOD, &|test| {
        id_if(test, test.now_passes)
    });
    list("Flaky: timed out, then passed alone", DOUBTFUL, &|test| {
        id_if(test, test.flaky)
    });
    list("Not checked in full", DOUBTFUL, &unchecked);
    list(
        "Failing for another reason",
        DOUBTFUL,
        &failing(Change::Changed),
    );
    list("New failures", BAD, &failing(Change::New));
}

fn print_list(title: &str, style: Style, lines: &[String], limit: usize) {
    if lines.is_empty() {
        return;
    }
    outln!("{style}{title} ({}){style:#}", lines.len());
    for line in lines.iter().take(limit) {
        outln!("{}", defuse(&format!("  - {}", terminal_line(line))));
    }
    if lines.len() > limit {
        outln!("  and {} more", lines.len() - limit);
    }
}

fn print_changes(run: &Run, snapshot: &Snapshot) {
    let kinds = [
        (Change::New, "new"),
        (Change::Changed, "changed"),
        (Change::Standing, "standing"),
        (Change::Stricter, "failing only by stricter rules"),
        (Change::Fixed, "fixed"),
    ];
    let having = |change| count(run, |test| test.change == Some(change));
    let counts = counted(kinds.map(|(change, name)| (having(change), name)));
    if let Some(counts) = counts.strip_prefix(", ") {
        let commit = terminal_line(&snapshot.git_commit);
        let time = terminal_line(&snapshot.timestamp);
        outln!("Against the snapshot of {commit}, {time}: {counts}");
    }
}

fn print_results(run: &Run, failed_units: usize) {
    let status = |status| count(run, |test| test.status == status);
    let unchecked = count(run, |test| !test.not_checked.is_empty());
    let violations = count(run, |test| test.parity_violation.is_some());
    let others = counted([
        (status(Status::Todo), "todo"),
        (status(Status::Skipped), "skipped"),
        (status(Status::Benchmark), "benchmark"),
        (count(run, |test| test.flaky), "flaky"),
        (unchecked, "not checked in full"),
        (violations, "in violation of parity"),
        (failed_units, "failing in the unit tests"),
    ]);
    let (passed, failed) = (status(Status::Pass), status(Status::Fail));
    let cached = count(run, |test| test.cached);
    outln!(
        "{STRONG}RESULTS: {passed} passed, {failed} failed{STRONG:#}{others} ({cached} from the cache)"
    );
}

fn count(run: &Run, wanted: impl Fn(&TestResult) -> bool) -> usize {
    run.tests.iter().filter(|test| wanted(test)).count()
}

/// `, N name` for each that is not 0.
fn counted<const N: usize>(counts: [(usize, &str); N]) -> String {
    let present = counts.iter().filter(|(count, _)| *count > 0);
    present
        .map(|(count, name)| format!(", {count} {name}"))
        .collect()
}
