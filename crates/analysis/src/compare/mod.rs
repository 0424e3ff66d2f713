//! Compares benchmark records, item by item.

mod judge;

use std::collections::HashMap;

use records::benchmark::{Key, Metric, Record, Status};
use serde::Serialize;
use serde_json::Number;

use crate::stats::{self, Interval};
use judge::Judge;
pub use judge::{ALPHA, DRIFT, Reason};

/// What decides, and how large a change has to be to count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rule {
    pub metric: Metric,
    /// 0.1 is 10%.
    pub threshold: f64,
}

pub struct Comparison<'a> {
    pub rule: Rule,
    pub items: Vec<Item<'a>>,
}

pub struct Item<'a> {
    pub key: Key<'a>,
    pub old: Option<&'a Record>,
    pub new: Option<&'a Record>,
    pub old_value: Option<f64>,
    pub new_value: Option<f64>,
    /// New over old, if they are comparable. It is infinite when only the old value is 0.
    pub ratio: Option<f64>,
    /// At 95%, from the samples alone.
    pub interval: Option<Interval>,
    pub verdict: Verdict,
    pub reason: Option<Reason<'a>>,
    pub changed_counters: Vec<CounterChange<'a>>,
    pub equal_counters: usize,
}

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Failed,
    Slower,
    Inconclusive,
    Incomparable,
    Same,
    Faster,
    OnlyOld,
    OnlyNew,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct CounterChange<'a> {
    pub name: &'a str,
    pub old: &'a Number,
    /// `None` when the new repetitions disagree.
    pub new: Option<&'a Number>,
}

/// The answer for a whole comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Pass,
    Fail,
    NoVerdict,
}

/// Joins two files on the key, taking each one's last record of an item. The worst item is first.
pub fn compare<'a>(old: &'a [Record], new: &'a [Record], rule: Rule) -> Comparison<'a> {
    let mut positions = HashMap::with_capacity(old.len().max(new.len()));
    let mut pairs: Vec<[Option<&Record>; 2]> = Vec::new();
    for (side, records) in [old, new].into_iter().enumerate() {
        for record in records {
            let position = *positions.entry(record.key()).or_insert_with(|| {
                pairs.push([None, None]);
                pairs.len() - 1
            });
            pairs[position][side] = Some(record);
        }
    }
    compare_pairs(pairs.into_iter().map(<(_, _)>::from), rule)
}

/// Compares each (old, new) pair, such as a record and its item's previous one. Give all pairs at
/// once: the verdicts are corrected for their number. The worst item is first.
pub fn compare_pairs<'a>(
    pairs: impl IntoIterator<Item = (Option<&'a Record>, Option<&'a Record>)>,
    rule: Rule,
) -> Comparison<'a> {
    let unjudged = |(old, new)| Item::unjudged(old, new, rule.metric);
    let mut items: Vec<Item> = pairs.into_iter().filter_map(unjudged).collect();
    let is_open = |item: &Item| item.verdict == Verdict::Inconclusive;
    let mut judge = Judge::new(rule, items.iter().filter(|item| is_open(item)).count());
    for item in items.iter_mut().filter(|item| is_open(item)) {
        judge.decide(item);
    }
    // The bits of a float that is not negative sort as the float does.
    items.sort_by_cached_key(|item| {
        let is_fine = item.verdict > Verdict::Slower && item.changed_counters.is_empty();
        let ratio = std::cmp::Reverse(item.ratio.map(f64::to_bits));
        (is_fine, item.verdict, ratio)
    });
    Comparison { rule, items }
}

impl Rule {
    /// A metric with its usual threshold: 1% for what is counted exactly, else 10%.
    pub fn of(metric: Metric) -> Self {
        let threshold = if metric.is_exact() { 0.01 } else { 0.1 };
        Self { metric, threshold }
    }
}

impl Default for Rule {
    fn default() -> Self {
        Self::of(Metric::Cpu)
    }
}

impl Comparison<'_> {
    /// The geometric mean of the ratios, and how many went into it.
    pub fn geomean(&self) -> Option<(f64, usize)> {
        let ratios = || {
            let all = self.items.iter().filter_map(|item| item.ratio);
            all.filter(|ratio| ratio.is_normal())
        };
        Some((stats::geomean(ratios())?, ratios().count()))
    }

    /// With `advisory`, timings neither fail a comparison nor leave it open.
    pub fn outcome(&self, advisory: bool) -> Outcome {
        let decides = !(advisory && self.rule.metric.depends_on_machine());
        let any = |verdict| self.items.iter().any(|item| item.verdict == verdict);
        let counters_changed = self.items.iter().any(|i| !i.changed_counters.is_empty());
        if any(Verdict::Failed) || counters_changed || (decides && any(Verdict::Slower)) {
            return Outcome::Fail;
        }
        let passes = if decides {
            !any(Verdict::Inconclusive) && (any(Verdict::Same) || any(Verdict::Faster))
        } else {
            self.items.iter().any(|item| item.same_work().is_some())
        };
        if passes {
            Outcome::Pass
        } else {
            Outcome::NoVerdict
        }
    }
}

impl<'a> Item<'a> {
    /// Settles all that needs no statistics, and leaves the rest `Inconclusive`.
    fn unjudged(old: Option<&'a Record>, new: Option<&'a Record>, metric: Metric) -> Option<Self> {
        let (verdict, reason) = judge::without_samples(old, new, metric);
        let mut item = Self {
            key: new.or(old)?.key(),
            old,
            new,
            old_value: old.and_then(|record| record.value(metric)),
            new_value: new.and_then(|record| record.value(metric)),
            ratio: None,
            interval: None,
            verdict,
            reason,
            changed_counters: Vec::new(),
            equal_counters: 0,
        };
        if matches!(verdict, Verdict::Same | Verdict::Inconclusive) {
            let untimed = (verdict == Verdict::Same).then_some(1.0);
            item.ratio = item.ratio_of(metric).or(untimed);
        }
        if let Some((old, new)) = item.same_work() {
            item.check_counters(old, new);
        }
        Some(item)
    }

    /// New over old for any metric, with no claim that they are comparable.
    pub fn ratio_of(&self, metric: Metric) -> Option<f64> {
        let (old, new) = self.same_work()?;
        Some(stats::ratio(old.value(metric)?, new.value(metric)?))
    }

    /// Whether both sides were measured in the same rounds.
    pub fn is_interleaved(&self) -> bool {
        let sides = self.old.zip(self.new);
        sides.is_some_and(|(old, new)| old.is_interleaved_with(new))
    }

    /// Both records, if both are verified runs of one workload.
    fn same_work(&self) -> Option<(&'a Record, &'a Record)> {
        self.old.zip(self.new).filter(|(old, new)| {
            old.status == Status::Ok && new.status == Status::Ok && old.has_workload_of(new)
        })
    }

    /// A counter that only one side reports has nothing to be equal to.
    fn check_counters(&mut self, old: &'a Record, new: &'a Record) {
        let is_equal = |a: &Number, b: &Number| {
            a == b || (a.is_f64() != b.is_f64() && a.as_f64() == b.as_f64())
        };
        for (name, value) in &old.counters {
            let Some((old, new)) = value.as_ref().zip(new.counters.get(name)) else {
                continue;
            };
            match new.as_ref() {
                Some(new) if is_equal(old, new) => self.equal_counters += 1,
                new => self.changed_counters.push(CounterChange { name, old, new }),
            }
        }
    }
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Slower => "slower",
            Self::Inconclusive => "inconclusive",
            Self::Incomparable => "incomparable",
            Self::Same => "same",
            Self::Faster => "faster",
            Self::OnlyOld => "only-old",
            Self::OnlyNew => "only-new",
        }
    }
}
