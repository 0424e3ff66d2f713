//! The table of kostya/benchmarks: median ± median absolute deviation, and memory as base + increase.

use analysis::board::{Board, Gap, Task};
use analysis::stats::Summary;
use records::benchmark::{Metric, Record};

use crate::output::{Document, Table};

const HEADINGS: [&str; 5] = [
    "Language",
    ">Time, s",
    ">Memory, MiB",
    ">Energy, J",
    "Status",
];
const MIB: f64 = 1024.0 * 1024.0;

/// A table for each task or, with `as_one`, one table with a column for the task.
pub fn add_tables(document: &mut Document, board: &Board, as_one: bool) {
    let mut whole = Table::new(["Task"].into_iter().chain(HEADINGS));
    for task in &board.tasks {
        if as_one {
            for row in rows(board, task) {
                whole.row([board.name_of(task)].into_iter().chain(row));
            }
            continue;
        }
        let mut table = Table::new(HEADINGS);
        rows(board, task).for_each(|row| table.row(row));
        document.heading(board.name_of(task));
        document.table(table.without_empty_columns());
    }
    document.table(whole);
}

/// Fastest first.
fn rows(board: &Board, task: &Task) -> impl Iterator<Item = [String; 5]> {
    let mut entries: Vec<_> = task.entries.iter().zip(&board.backends).collect();
    entries.retain(|(entry, _)| entry.gap != Some(Gap::NotInSuite));
    entries.sort_by_key(|(entry, _)| entry.time.unwrap_or(f64::INFINITY).to_bits());
    entries.into_iter().map(|(entry, backend)| {
        let [time, memory, energy] = entry
            .time
            .and(entry.record)
            .map(figures)
            .unwrap_or_default();
        let status = entry.gap.map(|gap| gap.to_string()).unwrap_or_default();
        [backend.to_string(), time, memory, energy, status]
    })
}

fn figures(record: &Record) -> [String; 3] {
    let samples = |metric| match record.sample_values(metric) {
        values if values.is_empty() => Vec::from_iter(record.value(metric)),
        values => values,
    };
    let split = record.samples.iter().filter_map(|sample| {
        let (base, peak) = (sample.base_rss?, sample.eval_peak_rss?);
        Some((base as f64, peak.saturating_sub(base) as f64))
    });
    let (bases, increases): (Vec<f64>, Vec<f64>) = split.unzip();
    let memory = if bases.is_empty() {
        spread(&samples(Metric::PeakRss), MIB, 2)
    } else {
        format!(
            "{} + {}",
            spread(&bases, MIB, 2),
            spread(&increases, MIB, 2)
        )
    };
    [
        spread(&samples(record.basis.metric()), 1.0, 3),
        memory,
        spread(&samples(Metric::Energy), 1.0, 2),
    ]
}

fn spread(samples: &[f64], unit: f64, decimals: usize) -> String {
    let show = |of: Summary| {
        format!(
            "{:.decimals$} ± {:.decimals$}",
            of.median / unit,
            of.mad / unit
        )
    };
    Summary::of(samples).map(show).unwrap_or_default()
}
