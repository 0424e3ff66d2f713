//! Prints what a run measured, and decides its exit status.

use analysis::bar::{BarTest, BarVerdict, Estimate};
use analysis::stats::Summary;
use anstyle::Style;
use bench::{Judged, Measured};
use camino::Utf8Path;
use records::benchmark::{Basis, Record, Status};

use super::session::Results;
use crate::exit::Exit;
use crate::output::{
    BAD, Cell, DOUBTFUL, GOOD, Table, bytes, count, noteln, out, outln, plural, seconds,
    terminal_line, terminal_text,
};

const HEADINGS: [&str; 15] = [
    "program",
    "variant",
    "backend",
    ">median",
    ">spread",
    ">min",
    ">ratio",
    "timed",
    ">cpu",
    ">peak RSS",
    ">energy",
    ">instructions",
    ">per step",
    ">binary",
    ">compile",
];

pub fn print(results: &Results, bar: Option<f64>) {
    let mut table = Table::new(HEADINGS);
    for Measured { records, .. } in &results.programs {
        records
            .iter()
            .for_each(|record| table.row(row(record, records)));
    }
    if !table.is_empty() {
        out!("{}", table.without_empty_columns().terminal());
    }
    print_problems(results.records());
    print_footnotes(results);
    for measured in &results.programs {
        if let (Some(bar), Some(judged), [first, second]) =
            (bar, &measured.judged, &measured.records[..])
        {
            print_verdict(bar, judged, first, second);
        }
    }
}

pub fn exit(results: &Results) -> Exit {
    let verdicts = || {
        results
            .programs
            .iter()
            .filter_map(|one| one.judged.as_ref())
            .map(|judged| judged.verdict)
    };
    if results.was_interrupted {
        Exit::Interrupted
    } else if results.records().any(|record| record.status.is_failure())
        || verdicts().any(|verdict| verdict == Some(BarVerdict::Fail))
    {
        Exit::Failed
    } else if verdicts().any(|verdict| verdict.is_none()) {
        Exit::NoVerdict
    } else {
        Exit::Ok
    }
}

pub fn say_where(what: &str, file: &Utf8Path) {
    if file.exists() {
        noteln!("{what}: {}", terminal_line(file.as_str()));
    }
}

pub fn item_name(backend: &str, variant: Option<&str>) -> String {
    variant.map_or(backend.to_owned(), |variant| {
        format!("{backend} [{variant}]")
    })
}

/// Warnings, and why items have no time. A cause that several items share is given once.
pub fn print_problems<'a>(records: impl Iterator<Item = &'a Record>) {
    let mut untimed = Vec::new();
    for record in records {
        for warning in &record.warnings {
            noteln!(
                "warning: {}",
                terminal_line(&format!("{}: {warning}", full_name(record)))
            );
        }
        if record.status != Status::Ok {
            untimed.push(record);
        }
    }
    let cause = |record: &&'a Record| (record.status, &record.error);
    for (status, error) in bench::unique(untimed.iter().map(cause)) {
        let sharers: Vec<_> = untimed
            .iter()
            .filter(|one| cause(one) == (status, error))
            .collect();
        let mut names = full_name(sharers[0]);
        if sharers.len() > 1 {
            names += &format!(" and {} more", sharers.len() - 1);
        }
        let error = terminal_text(error.as_deref().unwrap_or_default()).replace('\n', "\n    ");
        let style = style_of(status);
        outln!(
            "{style}{}{style:#}: {}: {error}",
            status.name(),
            terminal_line(&names)
        );
    }
}

fn style_of(status: Status) -> Style {
    if status.is_failure() { BAD } else { DOUBTFUL }
}

fn print_footnotes(results: &Results) {
    let is_simulated = |instrument: &String| instrument.starts_with("simulated");
    if results
        .records()
        .any(|record| record.instrument.as_ref().is_some_and(is_simulated))
    {
        outln!("Instructions are Valgrind's, at each program's simulated size.");
    }
    let partial = results
        .records()
        .filter_map(|record| Some((&record.suite, record.selection?)))
        .filter(|(_, part)| part.programs < part.of)
        .map(|(suite, part)| (suite, part.programs, part.of));
    for (suite, programs, of) in bench::unique(partial) {
        outln!(
            "partial: {programs} of the {of} programs of {}",
            terminal_line(suite)
        );
    }
}

fn row(record: &Record, siblings: &[Record]) -> Vec<Cell> {
    let (program, backend) = match is_command(record) {
        true => (record.program.clone(), String::new()),
        false => (
            format!("{}/{}", record.suite, record.program),
            record.backend.clone(),
        ),
    };
    let names = [program, record.variant.clone().unwrap_or_default(), backend];
    let mut cells: Vec<Cell> = names.into_iter().map(Cell::from).collect();
    let Some(time) = score(record) else {
        cells.push(Cell::styled(record.status.name(), style_of(record.status)));
        return cells;
    };
    let figures = [
        Some(seconds(time.median)),
        (time.count > 1).then(|| format!("±{:.1}%", 100.0 * time.mad / time.median)),
        Some(seconds(time.min)),
        best_rival(record, siblings).map(|best| format!("{:.2}x", time.median / best)),
        match record.basis {
            Basis::Process => None,
            Basis::Notify => Some("window".into()),
            Basis::Reported => Some("reported".into()),
            Basis::Build => Some("build".into()),
        },
        record.cpu.map(seconds),
        record.peak_rss.map(bytes),
        record.energy.map(|joules| format!("{joules:.2} J")),
        record.instructions.map(count),
        record
            .instructions_per_step
            .map(|each| format!("{each:.1}")),
        record.binary_size.map(bytes),
        record.compile.map(seconds),
    ];
    cells.extend(
        figures
            .into_iter()
            .map(|figure| figure.unwrap_or_default().into()),
    );
    cells
}

fn score(record: &Record) -> Option<Summary> {
    Summary::of(&record.sample_values(record.basis.metric()))
}

/// The best median among the items that do the same work and are timed alike, if there are others.
fn best_rival(record: &Record, siblings: &[Record]) -> Option<f64> {
    let is_rival = |other: &&Record| {
        is_command(record) || (other.variant == record.variant && other.basis == record.basis)
    };
    let medians: Vec<_> = siblings
        .iter()
        .filter(is_rival)
        .filter_map(score)
        .map(|time| time.median)
        .collect();
    medians
        .iter()
        .copied()
        .reduce(f64::min)
        .filter(|_| medians.len() > 1)
}

fn print_verdict(bar: f64, judged: &Judged, first: &Record, second: &Record) {
    let Some(Estimate { ratio, interval }) = judged.estimate else {
        return;
    };
    let (word, style) = match judged.verdict {
        Some(BarVerdict::Pass) => ("pass", GOOD),
        Some(BarVerdict::Fail) => ("fail", BAD),
        None if (first.repeat as usize) < BarTest::fewest_rounds() => ("too few runs", DOUBTFUL),
        None => ("too noisy", DOUBTFUL),
    };
    let mut text = format!(
        "{} over {} is {ratio:.3}",
        full_name(second),
        full_name(first)
    );
    if interval.high.is_finite() {
        text += &format!(" ({:.3} to {:.3})", interval.low, interval.high);
    }
    let runs = plural((first.repeat + second.repeat) as usize, "run");
    outln!(
        "{style}{word}{style:#}: {}, against a bar of {bar}, after {runs}",
        terminal_line(&text)
    );
    if judged.verdict.is_none() {
        let fewest = BarTest::fewest_rounds();
        noteln!("note: -r allows more runs of each; a verdict takes at least {fewest}");
    }
}

fn is_command(record: &Record) -> bool {
    record.suite == "exec" && record.backend == "exec"
}

fn full_name(record: &Record) -> String {
    match is_command(record) {
        true => item_name(&format!("`{}`", record.program), record.variant.as_deref()),
        false => record.key().to_string(),
    }
}
