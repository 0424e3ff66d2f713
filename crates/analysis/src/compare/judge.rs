//! Gives one item its verdict.

use std::fmt;

use records::benchmark::{Basis, HARDWARE_INSTRUMENT, Metric, Record, Status};

use super::{Item, Rule, Verdict};
use crate::ranks::{Design, Level, Ratios};
use crate::stats::Interval;

/// The chance that an interval misses, and that noise alone gets any item called changed.
pub const ALPHA: f64 = 0.05;
/// How far a machine's speed is taken to move between two moments, unseen by the samples of either.
pub const DRIFT: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason<'a> {
    /// This record's status is not `ok`.
    NewRun(&'a Record),
    OldRun(&'a Record),
    Workload,
    Basis(Basis, Basis),
    Instrument,
    Machine,
    /// Not a time, but bound to the CPU model or the system all the same.
    Platform(Metric),
    NotMeasured(Metric),
    SameBinary,
    SameRecord,
    TooFewRuns {
        needed: usize,
    },
    TooNoisy,
    WithinDrift,
}

/// The verdict that needs no samples, or `Inconclusive` if they have to decide.
pub fn without_samples<'a>(
    old: Option<&'a Record>,
    new: Option<&'a Record>,
    metric: Metric,
) -> (Verdict, Option<Reason<'a>>) {
    let (old, new) = match (old, new) {
        (_, Some(new)) if new.status.is_failure() => {
            return (Verdict::Failed, Some(Reason::NewRun(new)));
        }
        (_, None) => return (Verdict::OnlyOld, None),
        (None, _) => return (Verdict::OnlyNew, None),
        (Some(old), Some(new)) => (old, new),
    };
    let is_measured = old.value(metric).is_some() && new.value(metric).is_some();
    if let Some(reason) = mismatch(old, new, metric) {
        (Verdict::Incomparable, Some(reason))
    } else if is_same_binary(old, new, metric) && (is_measured || old.is_interleaved_with(new)) {
        (Verdict::Same, Some(Reason::SameBinary))
    } else if !is_measured {
        (Verdict::Incomparable, Some(Reason::NotMeasured(metric)))
    } else if old == new {
        (Verdict::Same, Some(Reason::SameRecord))
    } else {
        (Verdict::Inconclusive, None)
    }
}

fn mismatch<'a>(old: &'a Record, new: &'a Record, metric: Metric) -> Option<Reason<'a>> {
    let both_counted = old.instructions.is_some() && new.instructions.is_some();
    if new.status != Status::Ok {
        Some(Reason::NewRun(new))
    } else if old.status != Status::Ok {
        Some(Reason::OldRun(old))
    } else if !old.has_workload_of(new) {
        Some(Reason::Workload)
    } else if old.basis != new.basis {
        Some(Reason::Basis(old.basis, new.basis))
    } else if metric.depends_on_machine() && old.machine() != new.machine() {
        Some(Reason::Machine)
    } else if metric == Metric::Instructions && both_counted && old.instrument != new.instrument {
        Some(Reason::Instrument)
    } else if differs_by_platform(old, new, metric) {
        Some(Reason::Platform(metric))
    } else {
        None
    }
}

/// A build for the native CPU has other code on another model, and systems count memory differently.
/// Only a simulated count is of a build for one fixed CPU.
fn differs_by_platform(old: &Record, new: &Record, metric: Metric) -> bool {
    let (before, after) = (old.machine(), new.machine());
    let is_of_native_code = match metric {
        Metric::BinarySize => true,
        Metric::Instructions => new.instrument.as_deref() == Some(HARDWARE_INSTRUMENT),
        Metric::PeakRss => return before.system != after.system,
        _ => false,
    };
    is_of_native_code && (before.cpu_model, before.system) != (after.cpu_model, after.system)
}

/// Equal binaries say nothing about the builds that made them. Counts need no such help.
fn is_same_binary(old: &Record, new: &Record, metric: Metric) -> bool {
    let is_of_build = metric == Metric::Compile || new.basis == Basis::Build;
    let is_counted = metric.is_exact() && new.value(metric).is_some();
    !is_of_build && !is_counted && old.binary.is_some() && old.binary == new.binary
}

pub struct Judge {
    rule: Rule,
    alone: Level,
    /// Bonferroni's correction. `same` needs none: a run passes only if every item does.
    among_all: Level,
}

impl Judge {
    pub fn new(rule: Rule, items: usize) -> Self {
        Self {
            rule,
            alone: Level::new(ALPHA),
            among_all: Level::new(ALPHA / items.max(1) as f64),
        }
    }

    pub fn decide(&mut self, item: &mut Item) {
        let (Some(old), Some(new), Some(ratio)) = (item.old, item.new, item.ratio) else {
            return;
        };
        let seen = self.direction(ratio);
        if self.rule.metric.is_exact() {
            item.verdict = seen;
            return;
        }
        let mut ratios = self.ratios(old, new);
        item.interval = ratios.interval(&mut self.alone);
        let drifts = self.rule.metric.depends_on_machine() && !item.is_interleaved();
        let doubt = match seen {
            Verdict::Same => self.doubt_about_same(item.interval),
            _ => self.doubt_about_change(&mut ratios, seen, drifts),
        };
        item.verdict = doubt.map_or(seen, |_| Verdict::Inconclusive);
        item.reason = doubt;
    }

    fn direction(&self, ratio: f64) -> Verdict {
        let limit = 1.0 + self.rule.threshold;
        if ratio > limit {
            Verdict::Slower
        } else if ratio < 1.0 / limit {
            Verdict::Faster
        } else {
            Verdict::Same
        }
    }

    /// Pairing rounds cancels slow noise, but takes more of them to reach a given level.
    fn ratios(&mut self, old: &Record, new: &Record) -> Ratios {
        let [before, after] = [old, new].map(|record| record.sample_values(self.rule.metric));
        let can_pair = old.is_interleaved_with(new)
            && before.len() == after.len()
            && before.iter().chain(&after).all(|&value| value > 0.0)
            && self.among_all.is_reachable(Design::Paired(before.len()));
        if can_pair {
            Ratios::paired(&before, &after)
        } else {
            Ratios::independent(&before, &after)
        }
    }

    fn doubt_about_same(&mut self, interval: Option<Interval>) -> Option<Reason<'static>> {
        let Some(Interval { low, high }) = interval else {
            return Some(self.too_few_runs());
        };
        let is_inside = [low, high].map(|end| self.direction(end)) == [Verdict::Same; 2];
        (!is_inside).then_some(Reason::TooNoisy)
    }

    fn doubt_about_change(
        &mut self,
        ratios: &mut Ratios,
        seen: Verdict,
        drifts: bool,
    ) -> Option<Reason<'static>> {
        let Some(Interval { low, high }) = ratios.interval(&mut self.among_all) else {
            return Some(self.too_few_runs());
        };
        let least_change = if seen == Verdict::Slower {
            low
        } else {
            1.0 / high
        };
        if least_change <= 1.0 {
            return Some(Reason::TooNoisy);
        }
        (drifts && least_change <= 1.0 + DRIFT).then_some(Reason::WithinDrift)
    }

    fn too_few_runs(&mut self) -> Reason<'static> {
        let needed = self.among_all.fewest_samples();
        Reason::TooFewRuns { needed }
    }
}

impl fmt::Display for Reason<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NewRun(record) => f.write_str(&record.problem()),
            Self::OldRun(record) => write!(f, "old run: {}", record.problem()),
            Self::Workload => f.write_str("the workload changed"),
            Self::Basis(old, new) => write!(f, "the timing basis changed from {old} to {new}"),
            Self::Instrument => f.write_str("counted by different instruments"),
            Self::Machine => f.write_str("measured on different machines"),
            Self::Platform(_) => f.write_str("measured on different CPU models or systems"),
            Self::NotMeasured(metric) => write!(f, "{metric} was not measured on both sides"),
            Self::SameBinary => f.write_str("identical binaries"),
            Self::SameRecord => f.write_str("the same record"),
            Self::TooFewRuns { needed } => write!(f, "too few runs: needs {needed} a side"),
            Self::TooNoisy => f.write_str("too noisy"),
            Self::WithinDrift => f.write_str("could be drift"),
        }
    }
}
