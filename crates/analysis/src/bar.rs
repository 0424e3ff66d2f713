//! Is the second command's time over the first's under a bar? A test that may stop at any round.
//!
//! This is testing by betting. If the true ratio is at the bar, a round's log ratio is as likely
//! to land any distance above the bar as below it, so a bet on either side is fair. By Ville's
//! inequality a fair gambler's wealth ever reaches `1 / RISK` times the stake with probability at
//! most `RISK`, however often we look. The wealth is the mean over several gamblers, each of whom
//! suits one level of noise, so that none has to be estimated.

use crate::stats::{Interval, median};

/// The most that a pass, or a fail, can be wrong: when the true ratio is at the bar itself.
pub const RISK: f64 = 0.01;

/// The distances from the bar, as log ratios, at which a gambler's whole bet is won or lost.
const REACHES: [f64; 3] = [0.002, 0.02, 0.1];
/// The share of their wealth that gamblers bet on each round.
const STAKES: [f64; 3] = [0.3, 0.6, 0.9];
/// A zero time has no logarithm.
const SHORTEST_SECONDS: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarVerdict {
    Pass,
    Fail,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The median of the rounds' ratios.
    pub ratio: f64,
    /// The bars that the rounds so far can neither pass nor fail.
    pub interval: Interval,
}

/// Run each command once a round, and swap their order from round to round. A budget that ends
/// without a verdict means "too noisy".
pub struct BarTest {
    log_bar: f64,
    log_ratios: Vec<f64>,
    on_above: Gamblers,
    on_below: Gamblers,
}

impl BarTest {
    /// `bar` must be positive.
    pub fn new(bar: f64) -> Self {
        Self {
            log_bar: bar.ln(),
            log_ratios: Vec::new(),
            on_above: Gamblers::new(),
            on_below: Gamblers::new(),
        }
    }

    /// Takes one round's times. Stop at the first verdict.
    pub fn observe(&mut self, first: f64, second: f64) -> Option<BarVerdict> {
        let log_ratio = (second.max(SHORTEST_SECONDS) / first.max(SHORTEST_SECONDS)).ln();
        self.log_ratios.push(log_ratio);
        self.on_above.settle(log_ratio - self.log_bar);
        self.on_below.settle(self.log_bar - log_ratio);
        match (self.on_above.have_won(), self.on_below.have_won()) {
            (true, false) => Some(BarVerdict::Fail),
            (false, true) => Some(BarVerdict::Pass),
            _ => None,
        }
    }

    /// No budget of fewer rounds can give a verdict.
    pub fn fewest_rounds() -> usize {
        let mut gamblers = Gamblers::new();
        let mut rounds = 0;
        while !gamblers.have_won() {
            gamblers.settle(f64::INFINITY);
            rounds += 1;
        }
        rounds
    }

    pub fn estimate(&self) -> Option<Estimate> {
        let ratio = median(&self.log_ratios)?.exp();
        let interval = Interval {
            low: self.furthest_beaten_bar(1.0).exp(),
            high: (-self.furthest_beaten_bar(-1.0)).exp(),
        };
        Some(Estimate { ratio, interval })
    }

    /// The highest log bar that bets on "above" beat, with every log ratio multiplied by `sign`.
    /// Wealth falls as the bar rises, so bisection finds it.
    fn furthest_beaten_bar(&self, sign: f64) -> f64 {
        let is_beaten = |log_bar: f64| {
            let mut gamblers = Gamblers::new();
            for log_ratio in &self.log_ratios {
                gamblers.settle(sign * log_ratio - log_bar);
            }
            gamblers.have_won()
        };
        let (mut beaten, mut unbeaten) = (-64.0_f64, 64.0);
        if !is_beaten(beaten) {
            return f64::NEG_INFINITY;
        }
        for _ in 0..40 {
            let middle = beaten.midpoint(unbeaten);
            *(if is_beaten(middle) {
                &mut beaten
            } else {
                &mut unbeaten
            }) = middle;
        }
        beaten
    }
}

/// Wealth is kept as its logarithm, which a long run cannot overflow.
struct Gamblers([[f64; STAKES.len()]; REACHES.len()]);

impl Gamblers {
    fn new() -> Self {
        Self(Default::default())
    }

    /// `margin` is how far the round landed on the side that was bet on.
    fn settle(&mut self, margin: f64) {
        for (log_wealths, reach) in self.0.iter_mut().zip(REACHES) {
            let payoff = (margin / reach).clamp(-1.0, 1.0);
            for (log_wealth, stake) in log_wealths.iter_mut().zip(STAKES) {
                *log_wealth += (stake * payoff).ln_1p();
            }
        }
    }

    fn have_won(&self) -> bool {
        let all = self.0.as_flattened();
        all.iter().map(|log| log.exp()).sum::<f64>() / all.len() as f64 >= 1.0 / RISK
    }
}
