//! What happened in an item's history: lasting steps, an odd last night, and changes of the program.
//!
//! Every position is an index into the series' points.

mod steps;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};

use records::benchmark::{Basis, Counters, Metric, Status};
use records::points::{Series, Setup};
use serde::Serialize;

pub use steps::{Finding, LASTING, Observation, Step, Unconfirmed, find_steps};

/// The least change in an instruction count that is not the counter's own noise.
const INSTRUCTION_TOLERANCE: f64 = 0.01;

/// A point at which the program did other work than before: the source or the compiler changed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ProgramChange {
    pub at: usize,
    /// The point that it differs from.
    pub before: usize,
    /// The counters that changed, by name.
    pub counters: Vec<String>,
    /// The new instruction count over the old, if it changed.
    pub instructions: Option<f64>,
}

/// Steps in a metric that varies from run to run. Only runs of one workload on one kind of
/// machine are compared with each other, but the evidence of all kinds adds up.
pub fn steps_in(series: &Series, metric: Metric) -> Finding {
    if metric.is_exact() {
        return Finding::default();
    }
    let groups = groups_of(series, metric);
    let mut observations: Vec<_> = (series.points.iter().enumerate())
        .filter_map(|(position, point)| {
            let (group, value) = (groups[point.setup], point.value(metric)?);
            Some(Observation {
                position,
                group,
                value,
            })
        })
        .collect();
    if metric == Metric::Compile {
        // A cached build repeats the time of the night that made it, which is no new evidence.
        observations.dedup_by_key(|point| point.value);
    }
    find_steps(&observations)
}

/// Whether one binary ran before, during and after a step, which is then the machine's doing.
pub fn is_of_machine(series: &Series, metric: Metric, step: &Step) -> bool {
    let end = series.points.len().min(step.after + LASTING);
    let around = &series.points[step.before.saturating_sub(LASTING - 1)..end];
    let mut runs = around.iter().filter(|point| point.status == Status::Ok);
    let first = &series.points[step.at];
    let is_of_build = metric == Metric::Compile || series.setups[first.setup].basis == Basis::Build;
    !is_of_build && first.binary.is_some() && runs.all(|point| point.binary == first.binary)
}

/// For each setup, a number that is equal where the metric's values are comparable.
pub fn groups_of(series: &Series, metric: Metric) -> Vec<usize> {
    number_by(series, |setup| {
        let instrument = setup.instrument.as_deref();
        let instrument = instrument.filter(|_| metric == Metric::Instructions);
        // A simulated count is of a build for one fixed CPU. Any other build suits its host.
        let is_simulated = instrument.is_some_and(|name| name.starts_with("simulated"));
        let machine = (!is_simulated).then_some(&setup.machine);
        (
            instrument,
            machine,
            setup.basis,
            &setup.workload,
            &setup.size,
        )
    })
}

/// Counters and instructions are exact, so one night is proof enough.
pub fn program_changes(series: &Series) -> Vec<ProgramChange> {
    let workloads = number_by(series, |setup| (&setup.workload, &setup.size));
    let instruments = groups_of(series, Metric::Instructions);
    let (mut last_counters, mut last_count) = (HashMap::new(), HashMap::new());
    let mut last_change = 0;
    let mut changes = Vec::new();
    for (at, point) in series.points.iter().enumerate() {
        if point.status != Status::Ok {
            continue;
        }
        let counters = &series.counters[point.counters];
        let by_counters = (last_counters.insert(workloads[point.setup], (at, counters)))
            .map(|(before, old)| (before, changed_counters(old, counters)))
            .filter(|(_, names)| !names.is_empty());
        let count = point
            .value(Metric::Instructions)
            .filter(|&count| count > 0.0);
        let by_count = count.and_then(|count| {
            let (before, old) = last_count.insert(instruments[point.setup], (at, count))?;
            // Another kind of machine may have seen this change first.
            let is_news = before >= last_change;
            let ratio = count / old;
            (is_news && (ratio - 1.0).abs() > INSTRUCTION_TOLERANCE).then_some((before, ratio))
        });
        let before = by_counters.as_ref().map(|found| found.0);
        if let Some(before) = before.or(by_count.map(|found| found.0)) {
            last_change = at;
            changes.push(ProgramChange {
                at,
                before,
                counters: by_counters.map(|found| found.1).unwrap_or_default(),
                instructions: by_count.map(|found| found.1),
            });
        }
    }
    changes
}

/// A counter on which the repetitions disagreed, or that one side lacks, says nothing.
fn changed_counters(old: &Counters, new: &Counters) -> Vec<String> {
    let changed = new.iter().filter(|(name, value)| {
        matches!((old.get(*name), value), (Some(Some(old)), Some(new)) if old != new)
    });
    changed.map(|(name, _)| name.clone()).collect()
}

fn number_by<'a, K: Ord>(series: &'a Series, key: impl Fn(&'a Setup) -> K) -> Vec<usize> {
    let mut numbers = BTreeMap::new();
    let number = |setup| {
        let next = numbers.len();
        *numbers.entry(key(setup)).or_insert(next)
    };
    series.setups.iter().map(number).collect()
}
