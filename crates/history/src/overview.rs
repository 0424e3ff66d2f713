//! What the page's first screen and the job summary say about an item.

use std::collections::BTreeMap;

use analysis::change_points::{self, ProgramChange, Unconfirmed};
use records::benchmark::{Metric, Status};
use records::points::{Point, Series};
use serde::Serialize;

/// The page lists no more of an item's program changes at its top. Its panel marks them all.
const LISTED_CHANGES: usize = 10;

#[derive(Serialize)]
pub struct Item {
    id: String,
    /// Of its series' file, so that a browser keeps no stale copy.
    hash: String,
    suite: String,
    program: String,
    backend: String,
    variant: Option<String>,
    #[serde(skip)]
    pub name: String,
    machines: Vec<String>,
    first_time: i64,
    /// This and the next three are of the last run.
    time: i64,
    commit: Option<String>,
    status: Status,
    error: Option<Box<str>>,
    /// From the last good run to the first of the failed ones that the series ends with.
    failing: Option<Span>,
    /// By the metric's name.
    pub readings: BTreeMap<&'static str, Reading>,
    changes: Vec<Change>,
}

#[derive(Serialize)]
pub struct Reading {
    /// Of the last run.
    value: Option<f64>,
    /// The latest earlier value that it can be compared with.
    previous: Option<f64>,
    /// How many runs earlier that was.
    runs_back: usize,
    pub steps: Vec<Step>,
    unconfirmed: Option<Unconfirmed>,
}

#[derive(Serialize)]
pub struct Step {
    pub ratio: f64,
    pub span: Span,
    /// What changed in the program at the same time, if anything did.
    pub cause: Option<String>,
    /// The binary did not change, so no commit is to blame.
    pub is_of_machine: bool,
}

/// When something happened: after the commit `from`, and by the commit `to`.
#[derive(Serialize)]
pub struct Span {
    /// The first point that most likely shows it. `time` is that point's.
    at: usize,
    pub time: i64,
    /// How many points there are from then on.
    pub age: usize,
    pub from: Option<String>,
    pub to: Option<String>,
}

#[derive(Serialize)]
struct Change {
    span: Span,
    what: String,
}

/// What the page needs with a series in order to draw it.
#[derive(Serialize)]
pub struct Notes {
    /// For each metric, and each setup, a number that is equal where values are comparable.
    groups: Vec<Vec<usize>>,
    /// What changed in the program, by point.
    marks: BTreeMap<usize, String>,
    #[serde(skip)]
    changes: Vec<ProgramChange>,
}

impl Notes {
    pub fn of(series: &Series) -> Self {
        let changes = change_points::program_changes(series);
        Self {
            groups: Metric::ALL
                .map(|metric| change_points::groups_of(series, metric))
                .into(),
            marks: changes
                .iter()
                .map(|change| (change.at, describe(change)))
                .collect(),
            changes,
        }
    }
}

impl Item {
    /// `series` has at least one point.
    pub(crate) fn of(id: u64, hash: u64, series: &Series, notes: &Notes) -> Self {
        let points = &series.points;
        let last = &points[points.len() - 1];
        let failures = points
            .iter()
            .rev()
            .take_while(|point| point.status.is_failure());
        let first_failure = points.len() - failures.count();
        let mut machines: Vec<_> = series
            .setups
            .iter()
            .map(|setup| setup.machine.clone())
            .collect();
        machines.sort_unstable();
        machines.dedup();
        let readings = Metric::ALL
            .into_iter()
            .zip(&notes.groups)
            .filter_map(|(metric, groups)| {
                Some((metric.name(), Reading::of(series, metric, groups, notes)?))
            });
        let changes = notes
            .changes
            .iter()
            .rev()
            .take(LISTED_CHANGES)
            .map(|change| Change {
                span: Span::of(points, Some(change.before), change.at, change.at),
                what: describe(change),
            });
        Self {
            id: format!("{id:016x}"),
            hash: format!("{hash:016x}"),
            suite: series.suite.clone(),
            program: series.program.clone(),
            backend: series.backend.clone(),
            variant: series.variant.clone(),
            name: series.key().to_string(),
            machines,
            first_time: points[0].time,
            time: last.time,
            commit: last.commit.clone(),
            status: last.status,
            error: last.error.clone(),
            failing: (first_failure < points.len()).then(|| {
                Span::of(
                    points,
                    first_failure.checked_sub(1),
                    first_failure,
                    first_failure,
                )
            }),
            readings: readings.collect(),
            changes: changes.collect(),
        }
    }
}

impl Reading {
    fn of(series: &Series, metric: Metric, groups: &[usize], notes: &Notes) -> Option<Self> {
        let points = &series.points;
        points.iter().rev().find_map(|point| point.value(metric))?;
        let (last, earlier) = points.split_last()?;
        let value = last.value(metric);
        let previous = earlier
            .iter()
            .rev()
            .zip(1..)
            .find_map(|(point, runs_back)| {
                let is_comparable = value.is_none() || groups[point.setup] == groups[last.setup];
                Some((point.value(metric).filter(|_| is_comparable)?, runs_back))
            });
        let finding = change_points::steps_in(series, metric);
        let steps = finding.steps.iter().map(|step| {
            // A change of program at the same time tells exactly when the step was.
            let change = notes
                .changes
                .iter()
                .filter(|change| (step.before + 1..=step.after).contains(&change.at));
            let change = change.min_by_key(|change| change.at.abs_diff(step.at));
            let span = match change {
                Some(change) => Span::of(points, Some(change.before), change.at, change.at),
                None => Span::of(points, Some(step.before), step.at, step.after),
            };
            let (ratio, cause) = (step.ratio, change.map(describe));
            let is_of_machine =
                cause.is_none() && change_points::is_of_machine(series, metric, step);
            Step {
                ratio,
                span,
                cause,
                is_of_machine,
            }
        });
        Some(Self {
            value,
            previous: previous.map(|found| found.0),
            runs_back: previous.map_or(0, |found| found.1),
            steps: steps.collect(),
            unconfirmed: finding.unconfirmed.filter(|_| value.is_some()),
        })
    }
}

impl Span {
    fn of(points: &[Point], before: Option<usize>, at: usize, after: usize) -> Self {
        Self {
            at,
            time: points[at].time,
            age: points.len() - at,
            from: before.and_then(|before| points[before].commit.clone()),
            to: points[after].commit.clone(),
        }
    }
}

fn describe(change: &ProgramChange) -> String {
    let counters = (!change.counters.is_empty())
        .then(|| format!("counters changed: {}", change.counters.join(", ")));
    let percent = change.instructions.map(|ratio| (ratio - 1.0) * 100.0);
    let instructions =
        percent.map(|percent| format!("instructions {percent:+.1}%").replace('-', "−"));
    let parts: Vec<_> = instructions.into_iter().chain(counters).collect();
    parts.join("; ")
}
