//! What an update of the history says, on the terminal and in a job's summary.

use analysis::compare::{Item, Rule, Verdict, compare_pairs};
use history::{Input, Report, Step};
use records::benchmark::Metric;

use crate::output::{BAD, Cell, DOUBTFUL, Document, GOOD, Table, plural, quantity, ratio};

/// A step is reported until it is this many runs old.
const RECENT_RUNS: usize = 30;
/// Keeps a job's summary under GitHub's 1 MiB.
const MOST_FAILURES: usize = 200;

pub fn document(input: &Input, report: &Report) -> Document {
    let mut document = Document::default();
    let sections = [
        ("Failed runs", failures(input)),
        ("Lasting steps", recent_steps(report)),
        ("Against each item's previous run", comparisons(report)),
    ];
    for (heading, table) in sections.into_iter().filter(|(_, table)| !table.is_empty()) {
        document.heading(heading);
        document.table(table.without_empty_columns());
    }
    let mut added = plural(report.added_records, "record");
    if report.added_snapshots > 0 {
        added += &format!(" and {}", plural(report.added_snapshots, "snapshot"));
    }
    if report.repeats > 0 {
        added += &format!("; {} already there", report.repeats);
    }
    let items = plural(report.items.len(), "item");
    document.note(format!("Added {added}. The history has {items}."));
    if report.pairs.len() < report.added_records {
        document.note(format!("The table has the newest {}.", report.pairs.len()));
    }
    if !input.failures.is_empty() {
        document.note(format!("{} failed.", plural(input.failures.len(), "run")));
    }
    document
}

fn failures(input: &Input) -> Table {
    let mut table = Table::new(["item", "what went wrong"]);
    for (item, problem) in input.failures.iter().rev().take(MOST_FAILURES).rev() {
        table.row([item.into(), Cell::styled(format!("{problem:.300}"), BAD)]);
    }
    table
}

fn recent_steps(report: &Report) -> Table {
    let mut table = Table::new(["item", "metric", ">ratio", "since", "commits", "note"]);
    for item in &report.items {
        let recent = |metric: Metric| {
            let step = item.readings.get(metric.name())?.steps.last()?;
            (step.span.age <= RECENT_RUNS).then_some((metric, step))
        };
        // The three clocks tell of one slowdown.
        let time = [Metric::Cpu, Metric::EvalWall, Metric::Wall]
            .into_iter()
            .find_map(recent);
        let steps = [time, recent(Metric::Compile), recent(Metric::PeakRss)];
        for (metric, step) in steps.into_iter().flatten() {
            table.row(step_row(&item.name, metric, step));
        }
    }
    table
}

fn step_row(item: &str, metric: Metric, step: &Step) -> [Cell; 6] {
    let since = jiff::Timestamp::from_millisecond(step.span.time).unwrap_or_default();
    let ends = [&step.span.from, &step.span.to].map(|commit| commit.as_deref().unwrap_or("?"));
    let note = match &step.cause {
        Some(cause) => cause,
        None if step.is_of_machine => "the binary is the same, so the machine changed",
        None => "",
    };
    [
        item.into(),
        metric.name().into(),
        Cell::styled(ratio(step.ratio), if step.ratio > 1.0 { BAD } else { GOOD }),
        since.strftime("%F").to_string().into(),
        ends.join("..").into(),
        note.into(),
    ]
}

fn comparisons(report: &Report) -> Table {
    let pairs = report
        .pairs
        .iter()
        .map(|(old, new)| (old.as_ref(), Some(new)));
    let headings = [
        "item",
        "date",
        ">previous cpu",
        ">cpu",
        ">ratio",
        ">instructions",
        "verdict",
        "note",
    ];
    let mut table = Table::new(headings);
    for item in &compare_pairs(pairs, Rule::default()).items {
        let cell = |text: Option<String>| Cell::from(text.unwrap_or_default());
        let time =
            |value: Option<f64>| cell(value.map(|value| quantity(value, Metric::Cpu.unit())));
        let instructions = instruction_ratio(item);
        let (verdict, note) = verdict_and_note(item, instructions);
        table.row([
            item.key.to_string().into(),
            cell(item.new.map(|record| format!("{:.10}", record.date))),
            time(item.old_value),
            time(item.new_value),
            cell(item.ratio.map(ratio)),
            cell(instructions.map(|(ratio, _)| format!("{ratio:.4}"))),
            verdict,
            format!("{note:.200}").into(),
        ]);
    }
    table
}

fn instruction_ratio(item: &Item) -> Option<(f64, Verdict)> {
    let counted = compare_pairs([(item.old, item.new)], Rule::of(Metric::Instructions));
    let counted = counted
        .items
        .first()
        .filter(|_| item.ratio_of(Metric::Instructions).is_some())?;
    Some((counted.ratio?, counted.verdict))
}

/// One night's seconds raise no alarm, unless the instructions moved the same way.
fn verdict_and_note(item: &Item, instructions: Option<(f64, Verdict)>) -> (Cell, String) {
    let limit = 1.0 + Rule::default().threshold;
    let seen = item
        .ratio
        .filter(|ratio| !(1.0 / limit..=limit).contains(ratio));
    let seen = seen.map(|ratio| {
        if ratio > 1.0 {
            Verdict::Slower
        } else {
            Verdict::Faster
        }
    });
    let is_confirmed = seen == instructions.map(|(_, verdict)| verdict);
    let verdict = match seen.unwrap_or(item.verdict) {
        Verdict::Slower | Verdict::Faster if !is_confirmed => Cell::styled("unconfirmed", DOUBTFUL),
        Verdict::OnlyNew => "first run".into(),
        verdict @ (Verdict::Slower | Verdict::Failed) => Cell::styled(verdict.name(), BAD),
        verdict @ Verdict::Faster => Cell::styled(verdict.name(), GOOD),
        verdict => verdict.name().into(),
    };
    let names: Vec<_> = item
        .changed_counters
        .iter()
        .map(|change| change.name)
        .collect();
    let counters = (!names.is_empty()).then(|| format!("counters changed: {}", names.join(", ")));
    // A failure is told in full above, and only more nights can settle an odd one.
    let reason = item
        .reason
        .filter(|_| item.verdict != Verdict::Failed && seen.is_none());
    let notes: Vec<_> = counters
        .into_iter()
        .chain(reason.map(|reason| reason.to_string()))
        .collect();
    (verdict, notes.join("; "))
}
