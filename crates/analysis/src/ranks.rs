//! Intervals for a ratio that assume no distribution, by inverting Wilcoxon's two rank tests.

use std::collections::HashMap;

use crate::stats::{Interval, ratio};

/// Up to here the arrangements of the samples can be counted in an `i128`.
const MOST_FOR_EXACT: usize = 120;
/// The work grows with the square of the samples, so longer series are thinned evenly.
const MOST_SAMPLES: usize = 1000;

/// The ratios that a test ranks, and which test that is.
pub struct Ratios {
    values: Vec<f64>,
    design: Design,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Design {
    /// The rank-sum test, with this many samples on each side.
    Independent(usize, usize),
    /// The signed-rank test, with this many rounds.
    Paired(usize),
}

/// Intervals at one confidence. The items of a file share a few sample counts, so the critical
/// values are kept.
pub struct Level {
    alpha: f64,
    depths: HashMap<Design, usize>,
}

impl Ratios {
    /// Every new sample over every old one.
    pub fn independent(old: &[f64], new: &[f64]) -> Self {
        let design = Design::Independent(thinned(old).len(), thinned(new).len());
        let mut values = Vec::with_capacity(design.ratio_count());
        for &old in thinned(old) {
            values.extend(thinned(new).map(|&new| ratio(old, new)));
        }
        Self { values, design }
    }

    /// The geometric mean of every two rounds' ratios. All samples must be positive.
    pub fn paired(old: &[f64], new: &[f64]) -> Self {
        let rounds = thinned(old).zip(thinned(new));
        let roots: Vec<f64> = rounds.map(|(old, new)| (new / old).sqrt()).collect();
        let mut values = Vec::new();
        for (index, first) in roots.iter().enumerate() {
            values.extend(roots[index..].iter().map(|second| first * second));
        }
        let design = Design::Paired(roots.len());
        Self { values, design }
    }

    /// `None` when there are too few samples for any interval at this level.
    pub fn interval(&mut self, level: &mut Level) -> Option<Interval> {
        let outside = level.depth(self.design).checked_sub(1)?;
        let last = self.values.len() - 1;
        let mut nth = |n| *self.values.select_nth_unstable_by(n, f64::total_cmp).1;
        Some(Interval {
            low: nth(outside),
            high: nth(last - outside),
        })
    }
}

/// An odd step keeps both orders of a rotation.
fn thinned(samples: &[f64]) -> impl ExactSizeIterator<Item = &f64> {
    let step = samples.len().div_ceil(MOST_SAMPLES) | 1;
    samples.iter().step_by(step)
}

impl Level {
    /// `alpha` is the chance that an interval misses, on either side.
    pub fn new(alpha: f64) -> Self {
        let depths = HashMap::new();
        Self { alpha, depths }
    }

    pub fn is_reachable(&mut self, design: Design) -> bool {
        self.depth(design) > 0
    }

    /// The fewest samples a side that can give an interval.
    pub fn fewest_samples(&mut self) -> usize {
        let enough = (1..MOST_SAMPLES).find(|&n| self.is_reachable(Design::Independent(n, n)));
        enough.unwrap_or(MOST_SAMPLES)
    }

    /// How many of the statistic's lowest values the test rejects. The interval's ends are that
    /// far in from the ends of the sorted ratios.
    pub fn depth(&mut self, design: Design) -> usize {
        let tail = self.alpha / 2.0;
        *self.depths.entry(design).or_insert_with(|| match design {
            Design::Independent(n, m) if n + m > MOST_FOR_EXACT => normal_depth(design, tail),
            Design::Paired(n) if n > MOST_FOR_EXACT => normal_depth(design, tail),
            _ => exact_depth(design, tail),
        })
    }
}

impl Design {
    /// This is also the largest value of the statistic.
    fn ratio_count(self) -> usize {
        match self {
            Self::Independent(n, m) => n * m,
            Self::Paired(n) => n * (n + 1) / 2,
        }
    }
}

/// `ways[s]` counts the arrangements whose statistic is `s`. They are the coefficients of
/// ∏ (1 − q^(m+i)) / (1 − q^i) for the rank sum, and of ∏ (1 + q^i) for the signed rank.
fn exact_depth(design: Design, tail: f64) -> usize {
    let mut ways = vec![0_i128; design.ratio_count() + 1];
    ways[0] = 1;
    let length = ways.len();
    match design {
        Design::Independent(n, m) => (1..=n).for_each(|i| {
            (m + i..length)
                .rev()
                .for_each(|s| ways[s] -= ways[s - m - i]);
            (i..length).for_each(|s| ways[s] += ways[s - i]);
        }),
        Design::Paired(n) => (1..=n).for_each(|i| {
            (i..length).rev().for_each(|s| ways[s] += ways[s - i]);
        }),
    }
    let allowed = ways.iter().sum::<i128>() as f64 * tail;
    let mut seen = 0;
    let rejected = ways.iter().take_while(|&&count| {
        seen += count;
        seen as f64 <= allowed
    });
    rejected.count()
}

fn normal_depth(design: Design, tail: f64) -> usize {
    let count = design.ratio_count() as f64;
    let variance = match design {
        Design::Independent(n, m) => count * (n + m + 1) as f64 / 12.0,
        Design::Paired(n) => count * (2 * n + 1) as f64 / 12.0,
    };
    // The normal quantile, within 0.00045: Abramowitz and Stegun 26.2.23.
    let t = (-2.0 * tail.ln()).sqrt();
    let z = t
        - (2.515517 + t * (0.802853 + t * 0.010328))
            / (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
    (count / 2.0 - z * variance.sqrt() + 0.5) as usize
}
