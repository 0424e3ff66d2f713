//! A comparison for people: the table, the totals, and what to do about a missing verdict.

use std::collections::BTreeMap;

use analysis::compare::{Comparison, DRIFT, Item, Outcome, Reason, Verdict};
use anstyle::Style;
use records::benchmark::Metric;

use crate::output::{self, BAD, Cell, DOUBTFUL, Document, FAINT, GOOD, Table, plural, quantity};

pub fn document(comparison: &Comparison, advisory: bool) -> Document {
    let metric = comparison.rule.metric;
    let mut table = Table::new([
        "item",
        &format!(">old {metric}"),
        &format!(">new {metric}"),
        ">ratio",
        ">95% interval",
        "verdict",
        ">cpu ratio (advisory)",
        "counters",
        "note",
    ]);
    for item in &comparison.items {
        table.row(row(item, metric));
    }
    let mut document = Document::default();
    document.table(table.without_empty_columns());
    for note in advice(comparison) {
        document.note(note);
    }
    if let Some((mean, items)) = comparison.geomean() {
        let (mean, items) = (show_ratio(mean, metric), plural(items, "item"));
        document.note(format!("Geomean of new over old: {mean}, from {items}."));
    }
    document.note(conclusion(comparison, advisory));
    document
}

fn row(item: &Item, metric: Metric) -> [Cell; 9] {
    let value = |value: Option<f64>| value.map(|value| quantity(value, metric.unit()));
    let ratio = |ratio| show_ratio(ratio, metric);
    let interval = item
        .interval
        .map(|ends| format!("{} to {}", ratio(ends.low), ratio(ends.high)));
    let advisory = (metric == Metric::Instructions).then(|| item.ratio_of(Metric::Cpu));
    let cell = |text: Option<String>| Cell::from(text.unwrap_or_default());
    [
        item.key.to_string().into(),
        cell(value(item.old_value)),
        cell(value(item.new_value)),
        cell(item.ratio.map(ratio)),
        cell(interval),
        Cell::styled(item.verdict.name(), style(item.verdict)),
        cell(advisory.flatten().map(output::ratio)),
        counters(item),
        cell(item.reason.map(|reason| reason.to_string())),
    ]
}

fn show_ratio(ratio: f64, metric: Metric) -> String {
    if metric.is_exact() {
        format!("{ratio:.4}")
    } else {
        output::ratio(ratio)
    }
}

fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Failed | Verdict::Slower => BAD,
        Verdict::Inconclusive | Verdict::Incomparable => DOUBTFUL,
        Verdict::Faster => GOOD,
        Verdict::Same => Style::new(),
        Verdict::OnlyOld | Verdict::OnlyNew => FAINT,
    }
}

fn counters(item: &Item) -> Cell {
    if item.changed_counters.is_empty() {
        return if item.equal_counters > 0 { "equal" } else { "" }.into();
    }
    let changes = item.changed_counters.iter().map(|change| {
        let new = change
            .new
            .map_or("unsteady".to_owned(), ToString::to_string);
        format!("{} {} → {new}", change.name, change.old)
    });
    Cell::styled(
        format!("changed: {}", changes.collect::<Vec<_>>().join(", ")),
        BAD,
    )
}

/// One line for each kind of missing verdict that the user can do something about.
fn advice(comparison: &Comparison) -> impl Iterator<Item = String> {
    let mut lines = BTreeMap::new();
    for item in &comparison.items {
        let order = match item.reason {
            Some(Reason::Machine) => 0,
            Some(Reason::NotMeasured(Metric::Instructions)) => 1,
            Some(Reason::TooFewRuns { .. }) => 2,
            Some(Reason::TooNoisy) => 3,
            Some(Reason::WithinDrift) => 4,
            Some(Reason::Platform(Metric::Instructions)) => 5,
            _ => continue,
        };
        lines.entry(order).or_insert_with(|| advice_for(item));
    }
    lines.into_values().flatten()
}

fn advice_for(item: &Item) -> Option<String> {
    Some(match item.reason? {
        Reason::Machine => format!(
            "Seconds do not compare across machines ({}; {}). Simulated instructions do: --deterministic.",
            item.old?.machine(),
            item.new?.machine()
        ),
        Reason::Platform(_) => {
            "Counts compare across CPU models with bench --instructions simulated.".to_owned()
        }
        Reason::NotMeasured(_) => {
            "To count instructions, measure both sides with bench --instructions auto.".to_owned()
        }
        Reason::TooFewRuns { needed } => {
            format!("Too few runs: measure again with -r {needed} or more.")
        }
        Reason::TooNoisy => "Too noisy: measure again with more runs (-r), on a quieter machine, \
             or use --deterministic."
            .to_owned(),
        _ => format!(
            "Between two moments a machine's speed can drift by {}. bench --against cancels that.",
            percent(DRIFT)
        ),
    })
}

fn conclusion(comparison: &Comparison, advisory: bool) -> String {
    let mut totals: BTreeMap<Verdict, usize> = BTreeMap::new();
    for item in &comparison.items {
        *totals.entry(item.verdict).or_default() += 1;
    }
    let total = |(verdict, count): (&Verdict, &usize)| format!("{count} {}", verdict.name());
    let mut parts: Vec<String> = totals.iter().map(total).collect();
    let changed = comparison
        .items
        .iter()
        .filter(|item| !item.changed_counters.is_empty());
    match changed.count() {
        0 if parts.is_empty() => parts.push("no records".to_owned()),
        0 => {}
        count => parts.push(format!("{count} with changed counters")),
    }
    let answer = match comparison.outcome(advisory) {
        Outcome::Pass => "PASS",
        Outcome::Fail => "FAIL",
        Outcome::NoVerdict if totals.contains_key(&Verdict::Inconclusive) => "NO VERDICT",
        Outcome::NoVerdict => "NO VERDICT, nothing is comparable",
    };
    let (metric, threshold) = (comparison.rule.metric, percent(comparison.rule.threshold));
    let role = if advisory && metric.depends_on_machine() {
        ", advisory"
    } else {
        ""
    };
    format!(
        "{answer}: {} ({metric} at {threshold}{role}).",
        parts.join(", ")
    )
}

fn percent(fraction: f64) -> String {
    format!("{}%", (fraction * 1e8).round() / 1e6)
}
