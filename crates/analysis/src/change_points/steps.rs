//! Finds lasting steps in a noisy series with spikes.
//!
//! The work is done on logarithms, with a level of its own for each group, so a step is one ratio
//! shared by all groups. Candidates come from the best split of windows of every scale, with the
//! spikes set aside. Each is then placed and tested between its neighbours.

use std::ops::Range;

use serde::Serialize;

/// How many points a level must hold on each side of a step.
pub const LASTING: usize = 6;
/// Smaller steps are within a machine's drift.
const SMALLEST_STEP: f64 = 0.03;
const SMALLEST_UNCONFIRMED: f64 = 0.1;
/// A spike is at least this far from its neighbours, and at least `SPIKE_DEVIATIONS`.
const SMALLEST_SPIKE: f64 = 0.18;
const SPIKE_DEVIATIONS: f64 = 4.0;
/// A level that lasts is the majority of this many points.
const SPIKE_WINDOW: usize = 2 * LASTING - 1;
/// Keeps the score of a series with no noise finite.
const LEAST_NOISE: f64 = 0.001;
/// A step's squared z-score must pass this plus 2 ln n, which grows with the places searched.
const BASE_THRESHOLD: f64 = 7.0;
const SMALLEST_WINDOW: usize = 32;
/// How many earlier points give the level that the last one is held against.
const RECENT: usize = 20;

#[derive(Clone, Copy, Debug)]
pub struct Observation {
    /// Names the point in the results.
    pub position: usize,
    /// Values compare only within a group. Number them from 0.
    pub group: usize,
    pub value: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Finding {
    pub steps: Vec<Step>,
    pub unconfirmed: Option<Unconfirmed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Step {
    /// Most likely the first point at the new level.
    pub at: usize,
    /// The last point that is, at 95%, at the old level.
    pub before: usize,
    /// The first point that is, at 95%, at the new level.
    pub after: usize,
    /// The new level over the old.
    pub ratio: f64,
}

/// The series ends away from its level, but has not stayed there long enough for a step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Unconfirmed {
    /// The first of the odd points.
    pub at: usize,
    pub points: usize,
    pub ratio: f64,
}

/// `observations` are oldest first.
pub fn find_steps(observations: &[Observation]) -> Finding {
    let positive = observations.iter().filter(|point| point.value > 0.0);
    let logarithm = |point: &Observation| Observation {
        value: point.value.ln(),
        ..*point
    };
    let search = Search::new(positive.map(logarithm).collect());
    let mut cuts = search.candidates();
    // Dropping a cut changes the segments of its neighbours, so they are tested again.
    let steps = loop {
        let count = cuts.len();
        let steps = search.confirm(&mut cuts);
        if steps.len() == count {
            break steps;
        }
    };
    let unconfirmed = search.odd_ending(steps.last().map_or(0, |step| step.at));
    Finding { steps, unconfirmed }
}

struct Search {
    all: Vec<Observation>,
    /// All but the spikes. A cut is an index into these.
    calm: Vec<Observation>,
    groups: usize,
    spike_limit: f64,
    noise: f64,
    threshold: f64,
}

impl Search {
    fn new(all: Vec<Observation>) -> Self {
        let groups = all.iter().map(|point| point.group + 1).max().unwrap_or(0);
        let mut jumps = jumps_within_groups(&all, groups);
        // For normal noise, the median jump between neighbours is 0.954 deviations.
        let rough_noise = median(&mut jumps).unwrap_or(0.0) / 0.954;
        let spike_limit = SMALLEST_SPIKE.max(SPIKE_DEVIATIONS * rough_noise);
        let calm = without_spikes(&all, groups, spike_limit);
        let mut jumps = jumps_within_groups(&calm, groups);
        jumps.retain(|&jump| jump <= spike_limit * 1.5);
        let squares: f64 = jumps.iter().map(|jump| jump * jump).sum();
        let noise = (squares / (2 * jumps.len().max(1)) as f64).sqrt();
        Self {
            threshold: BASE_THRESHOLD + 2.0 * (all.len().max(1) as f64).ln(),
            noise: noise.max(LEAST_NOISE),
            all,
            calm,
            groups,
            spike_limit,
        }
    }

    /// The best split of each window, strongest first, unless a stronger one explains that window.
    fn candidates(&self) -> Vec<usize> {
        let length = self.calm.len();
        let mut found = Vec::new();
        let mut width = length;
        loop {
            for start in (0..length - width / 2).step_by((width / 2).max(1)) {
                let window = start..length.min(start + width);
                let best = best_of(&self.scores(window.clone()));
                let strong = best.filter(|&(_, score)| score > self.threshold);
                found.extend(strong.map(|(offset, score)| (score, start + offset, window)));
            }
            width /= 2;
            if width < SMALLEST_WINDOW / 2 {
                break;
            }
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut cuts = std::collections::BTreeSet::new();
        for (_, cut, window) in found {
            if cuts.range(window.start + 1..window.end).next().is_none() {
                cuts.insert(cut);
            }
        }
        self.split_further(cuts.into_iter().collect())
    }

    /// Finds the steps that every window shared with a stronger one.
    fn split_further(&self, mut cuts: Vec<usize>) -> Vec<usize> {
        let edges = [&[0], &cuts[..], &[self.calm.len()]].concat();
        let mut segments: Vec<_> = edges.windows(2).map(|pair| pair[0]..pair[1]).collect();
        while let Some(segment) = segments.pop() {
            if let Some((offset, score)) = best_of(&self.scores(segment.clone()))
                && score > self.threshold
            {
                let cut = segment.start + offset;
                cuts.push(cut);
                segments.extend([segment.start..cut, cut..segment.end]);
            }
        }
        cuts.sort_unstable();
        cuts
    }

    /// The squared z-score of a step before each point of the window.
    fn scores(&self, window: Range<usize>) -> Vec<f64> {
        let points = &self.calm[window];
        let mut totals = vec![(0.0, 0.0); self.groups];
        for point in points {
            totals[point.group].0 += 1.0;
            totals[point.group].1 += point.value;
        }
        // A group with l points on the left and r on the right weighs l r / (l + r).
        let mut on_left = vec![0.0; self.groups];
        let (mut excess, mut weight) = (0.0, 0.0);
        let score = |point: &Observation| {
            let variance = weight * self.noise * self.noise;
            let score = if weight > 0.25 {
                excess * excess / variance
            } else {
                0.0
            };
            let (count, sum) = totals[point.group];
            excess += point.value - sum / count;
            weight += (count - 2.0 * on_left[point.group] - 1.0) / count;
            on_left[point.group] += 1.0;
            score
        };
        points.iter().map(score).collect()
    }

    /// Moves each cut to the best split between its neighbours, and keeps those that are steps.
    fn confirm(&self, cuts: &mut Vec<usize>) -> Vec<Step> {
        let (mut kept, mut steps) = (Vec::new(), Vec::new());
        for index in 0..cuts.len() {
            let start = kept.last().copied().unwrap_or(0);
            let end = cuts.get(index + 1).copied().unwrap_or(self.calm.len());
            let scores = self.scores(start..end);
            let Some((offset, best)) = best_of(&scores) else {
                continue;
            };
            let Some(ratio) = self.lasting_ratio(start, start + offset, end) else {
                continue;
            };
            let [earliest, likely, latest] =
                likely_splits(&scores, best).map(|split| start + split);
            kept.push(start + offset);
            steps.push(Step {
                at: self.calm[likely].position,
                before: self.calm[earliest - 1].position,
                after: self.calm[latest].position,
                ratio,
            });
        }
        *cuts = kept;
        steps
    }

    /// Tests a cut on all points, since a cluster of spikes can pass for calm and hide the rest.
    fn lasting_ratio(&self, start: usize, cut: usize, end: usize) -> Option<f64> {
        let sides = [start..cut, cut..end].map(|side| self.values_by_group(side));
        let (mut weight, mut weighted_shift, mut squares, mut freedom) = (0.0, 0.0, 0.0, 0.0);
        let mut support = [0.0; 2];
        for (old, new) in sides[0].iter().zip(&sides[1]) {
            let (Some(old_level), Some(new_level)) =
                (median(&mut old.clone()), median(&mut new.clone()))
            else {
                continue;
            };
            let old = Side::of(old, old_level, new_level, self.spike_limit);
            let new = Side::of(new, new_level, old_level, self.spike_limit);
            let group_weight = old.count * new.count / (old.count + new.count);
            weight += group_weight;
            weighted_shift += group_weight * (new.mean - old.mean);
            squares += old.squares + new.squares;
            freedom += old.count + new.count - 2.0;
            support[0] += old.count - 2.0 * old.relapses;
            support[1] += new.count - 2.0 * new.relapses;
        }
        let shift = weighted_shift / weight;
        // Slow drift shows in the scatter about the levels, though not between neighbours.
        let variance = (squares / f64::max(freedom, 1.0)).max(self.noise * self.noise);
        let is_step = support.iter().all(|&points| points >= LASTING as f64)
            && shift.abs() >= SMALLEST_STEP
            && shift * shift * weight / variance > self.threshold;
        is_step.then(|| shift.exp())
    }

    /// The values from one cut to another, with the spikes among them.
    fn values_by_group(&self, cuts: Range<usize>) -> Vec<Vec<f64>> {
        let index_in_all = |cut: usize| match self.calm.get(cut) {
            Some(calm) => self
                .all
                .partition_point(|point| point.position < calm.position),
            None => self.all.len(),
        };
        let mut values = vec![Vec::new(); self.groups];
        for point in &self.all[index_in_all(cuts.start)..index_in_all(cuts.end)] {
            values[point.group].push(point.value);
        }
        values
    }

    fn odd_ending(&self, since: usize) -> Option<Unconfirmed> {
        let points = &self.all[self.all.partition_point(|point| point.position < since)..];
        let limit = SMALLEST_UNCONFIRMED.max(SPIKE_DEVIATIONS * self.noise);
        let departure = |index: usize| {
            let point = points[index];
            let earlier = points[..index]
                .iter()
                .rev()
                .filter(|p| p.group == point.group);
            let mut recent: Vec<_> = earlier.take(RECENT).map(|p| p.value).collect();
            let level = median(&mut recent).filter(|_| recent.len() >= 3)?;
            Some(point.value - level).filter(|shift| shift.abs() > limit)
        };
        let shift = departure(points.len().checked_sub(1)?)?;
        let agrees = |&index: &usize| departure(index).is_some_and(|other| other * shift > 0.0);
        let count = (0..points.len())
            .rev()
            .take(RECENT)
            .take_while(agrees)
            .count();
        Some(Unconfirmed {
            at: points[points.len() - count].position,
            points: count,
            ratio: shift.exp(),
        })
    }
}

/// One group's points on one side of a cut.
struct Side {
    /// Of the points near the level. So are `mean` and `squares`.
    count: f64,
    mean: f64,
    squares: f64,
    /// The points that are back at the other side's level.
    relapses: f64,
}

impl Side {
    fn of(values: &[f64], level: f64, other_level: f64, limit: f64) -> Self {
        let is_near = |value: f64, level: f64| (value - level).abs() <= limit;
        let near = || values.iter().filter(|&&value| is_near(value, level));
        let count = near().count() as f64;
        let mean = near().sum::<f64>() / count;
        let is_relapse = |&&value: &&f64| !is_near(value, level) && is_near(value, other_level);
        Self {
            count,
            mean,
            squares: near().map(|value| (value - mean).powi(2)).sum(),
            relapses: values.iter().filter(is_relapse).count() as f64,
        }
    }
}

/// A running median follows a step at once, and a spike not at all.
fn without_spikes(points: &[Observation], groups: usize, limit: f64) -> Vec<Observation> {
    let mut values = vec![Vec::new(); groups];
    for point in points {
        values[point.group].push(point.value);
    }
    let mut seen = vec![0_usize; groups];
    let is_calm = |point: &Observation| {
        let (values, index) = (&values[point.group], seen[point.group]);
        seen[point.group] += 1;
        let width = SPIKE_WINDOW.min(values.len());
        let start = index.saturating_sub(width / 2).min(values.len() - width);
        // The median is within the limit unless most of the window is beyond it on one side.
        let window = values[start..start + width].iter();
        let above = window
            .clone()
            .filter(|&&value| value > point.value + limit)
            .count();
        let below = window.filter(|&&value| value < point.value - limit).count();
        above.max(below) <= width / 2
    };
    points.iter().copied().filter(is_calm).collect()
}

fn jumps_within_groups(points: &[Observation], groups: usize) -> Vec<f64> {
    let mut last = vec![None; groups];
    let jump = |point: &Observation| {
        let before: f64 = last[point.group].replace(point.value)?;
        Some((point.value - before).abs())
    };
    points.iter().filter_map(jump).collect()
}

/// The best split, and its score, if there is any evidence at all.
fn best_of(scores: &[f64]) -> Option<(usize, f64)> {
    let splits = scores.iter().copied().enumerate();
    splits
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .filter(|&(_, score)| score > 0.0)
}

/// The 2.5%, 50% and 97.5% points of the step's place. Half a score is a log-likelihood.
fn likely_splits(scores: &[f64], best: f64) -> [usize; 3] {
    let mut total = 0.0;
    let accumulate = |score: &f64| {
        total += ((score - best) / 2.0).exp();
        total
    };
    let cumulative: Vec<f64> = scores[1..].iter().map(accumulate).collect();
    [0.025, 0.5, 0.975].map(|share| 1 + cumulative.partition_point(|&sum| sum < share * total))
}

/// The upper middle value: always one of the values, and found in linear time.
fn median(values: &mut [f64]) -> Option<f64> {
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f64::total_cmp).1)
}
