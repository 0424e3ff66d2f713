//! Summaries of a list of samples.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    pub count: usize,
    pub median: f64,
    pub min: f64,
    pub max: f64,
    /// The spread: the median absolute deviation from the median, unscaled.
    pub mad: f64,
}

impl Summary {
    pub fn of(samples: &[f64]) -> Option<Self> {
        let center = median(samples)?;
        let deviations: Vec<f64> = samples.iter().map(|x| (x - center).abs()).collect();
        Some(Self {
            count: samples.len(),
            median: center,
            min: samples.iter().copied().reduce(f64::min)?,
            max: samples.iter().copied().reduce(f64::max)?,
            mad: median(&deviations)?,
        })
    }
}

/// A range that holds a true ratio at some confidence. `high` may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

pub fn median(samples: &[f64]) -> Option<f64> {
    let mut sorted = samples.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let upper = sorted.get(sorted.len() / 2)?;
    Some(upper.midpoint(sorted[(sorted.len() - 1) / 2]))
}

/// `new / old`, where 0 against 0 is no change and 0 against anything else is infinite.
pub fn ratio(old: f64, new: f64) -> f64 {
    if old == new { 1.0 } else { new / old }
}

/// The geometric mean of those ratios that have a logarithm.
pub fn geomean(ratios: impl IntoIterator<Item = f64>) -> Option<f64> {
    let logs = ratios.into_iter().map(f64::ln).filter(|x| x.is_finite());
    let (sum, count) = logs.fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
    (count > 0.0).then(|| f64::exp(sum / count))
}
