//! The sequential test's rates, on simulated machines.

use analysis::bar::{BarTest, BarVerdict};

use crate::data::Noise;

const BUDGET_ROUNDS: usize = 200;

struct Rates {
    passed: usize,
    failed: usize,
    median_runs: usize,
}

/// 200 comparisons. `times` gives the two commands' times in a round.
fn rates(bar: f64, mut times: impl FnMut(usize) -> (f64, f64)) -> Rates {
    let compare = |_| {
        let mut test = BarTest::new(bar);
        let decided = (0..BUDGET_ROUNDS).find_map(|round| {
            let (first, second) = times(round);
            Some((round + 1, Some(test.observe(first, second)?)))
        });
        decided.unwrap_or((BUDGET_ROUNDS, None))
    };
    let mut results: Vec<_> = (0..200).map(compare).collect();
    results.sort_by_key(|&(rounds, _)| rounds);
    let count = |verdict| {
        results
            .iter()
            .filter(|result| result.1 == Some(verdict))
            .count()
    };
    Rates {
        passed: count(BarVerdict::Pass),
        failed: count(BarVerdict::Fail),
        median_runs: 2 * results[100].0,
    }
}

fn on(mut machine: Noise, bar: f64, work: f64) -> Rates {
    rates(bar, |_| (machine.time(0.02), machine.time(0.02 * work)))
}

fn quiet() -> Noise {
    Noise::new(0.02, 0.05)
}

fn busy() -> Noise {
    Noise::new(0.1, 0.3)
}

#[test]
fn a_command_passes_against_itself() {
    let (quiet, busy) = (on(quiet(), 1.02, 1.0), on(busy(), 1.02, 1.0));
    assert!(quiet.passed >= 160, "{}", quiet.passed);
    assert!(quiet.failed <= 2 && busy.failed <= 2);
}

#[test]
fn more_work_fails() {
    assert!(on(quiet(), 1.02, 1.05).failed >= 190);
    let clear = on(quiet(), 1.05, 1.15);
    assert!(clear.failed == 200 && clear.median_runs < 40);
}

#[test]
fn looking_after_every_round_keeps_the_risk() {
    for machine in [quiet(), busy()] {
        let at_the_bar = on(machine, 1.02, 1.02);
        assert!(at_the_bar.passed <= 5 && at_the_bar.failed <= 5);
    }
}

#[test]
fn a_program_that_slows_with_every_call_never_fails_against_itself() {
    let slowing = rates(1.02, |round| {
        let [earlier, later] = [0, 1].map(|call| 1.1_f64.powi(2 * round as i32 + call));
        if round % 2 == 0 {
            (earlier, later)
        } else {
            (later, earlier)
        }
    });
    assert_eq!(slowing.failed, 0);
}

#[test]
fn the_interval_agrees_with_the_verdict() {
    let (mut machine, mut test) = (quiet(), BarTest::new(1.05));
    assert_eq!(test.estimate(), None);
    while test
        .observe(machine.time(1.0), machine.time(1.15))
        .is_none()
    {
        assert!(test.estimate().unwrap().interval.low < 1.05);
    }
    let interval = test.estimate().unwrap().interval;
    assert!(1.05 < interval.low && interval.low < 1.15 && 1.15 < interval.high);
}

#[test]
fn the_fewest_rounds_decide_a_plain_case() {
    let mut test = BarTest::new(1.02);
    let rounds = (1..).find(|_| test.observe(0.0, 5.0) == Some(BarVerdict::Fail));
    assert_eq!(rounds, Some(BarTest::fewest_rounds()));
}
