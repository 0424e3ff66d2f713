//! A comparison as JSON. A number that is absent or infinite is `null`.

use analysis::compare::{Comparison, CounterChange, Item, Outcome, Verdict};
use records::benchmark::{Key, Metric};
use serde::Serialize;

#[derive(Serialize)]
pub struct Report<'a> {
    outcome: Outcome,
    metric: &'static str,
    threshold: f64,
    geomean: Option<f64>,
    items: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    key: Key<'a>,
    old: Option<f64>,
    new: Option<f64>,
    ratio: Option<f64>,
    interval: Option<[f64; 2]>,
    verdict: Verdict,
    reason: Option<String>,
    changed_counters: &'a [CounterChange<'a>],
    #[serde(skip_serializing_if = "Option::is_none")]
    advisory_cpu_ratio: Option<f64>,
}

impl<'a> Report<'a> {
    pub fn new(comparison: &'a Comparison, advisory: bool) -> Self {
        let metric = comparison.rule.metric;
        let row = |item: &'a Item| Row {
            key: item.key,
            old: item.old_value,
            new: item.new_value,
            ratio: item.ratio,
            interval: item.interval.map(|ends| [ends.low, ends.high]),
            verdict: item.verdict,
            reason: item.reason.map(|reason| reason.to_string()),
            changed_counters: &item.changed_counters,
            advisory_cpu_ratio: item
                .ratio_of(Metric::Cpu)
                .filter(|_| metric == Metric::Instructions),
        };
        Self {
            outcome: comparison.outcome(advisory),
            metric: metric.name(),
            threshold: comparison.rule.threshold,
            geomean: comparison.geomean().map(|(mean, _)| mean),
            items: comparison.items.iter().map(row).collect(),
        }
    }
}
