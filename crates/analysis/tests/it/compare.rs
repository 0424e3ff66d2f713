//! Verdicts on pairs of records.

use analysis::compare::Verdict::{self, Failed, Faster, Incomparable, Inconclusive, Same, Slower};
use analysis::compare::{Outcome, Reason, Rule, compare};
use records::benchmark::{Basis, Metric, Record, Status};

use crate::data::{Noise, timed};

/// `count` runs within a few percent of `time`.
fn steady(time: f64, count: usize) -> Record {
    timed("p", "koru", &Noise::new(0.01, 0.0).times(time, count))
}

fn later(record: Record) -> Record {
    Record {
        date: "later".into(),
        ..record
    }
}

fn with(mut record: Record, change: impl FnOnce(&mut Record)) -> Record {
    change(&mut record);
    record
}

fn judge_by(rule: Rule, old: Record, new: Record) -> (Verdict, Outcome) {
    let (old, new) = ([old], [later(new)]);
    let comparison = compare(&old, &new, rule);
    (comparison.items[0].verdict, comparison.outcome(false))
}

fn verdict(old: Record, new: Record) -> Verdict {
    judge_by(Rule::default(), old, new).0
}

#[test]
fn enough_steady_runs_decide() {
    for (time, expected) in [
        (1.0, Same),
        (1.06, Same),
        (1.2, Slower),
        (0.8, Faster),
        (1.099, Inconclusive),
    ] {
        assert_eq!(
            verdict(steady(1.0, 10), steady(time, 10)),
            expected,
            "{time}"
        );
    }
    assert_eq!(verdict(steady(1.0, 5000), steady(1.2, 3000)), Slower);
}

#[test]
fn odd_nights_raise_no_alarm() {
    let nights = [4.4, 5.2, 9.1, 4.5];
    for pair in nights.windows(2) {
        let few = judge_by(Rule::default(), steady(pair[0], 3), steady(pair[1], 3));
        assert_eq!(few, (Inconclusive, Outcome::NoVerdict));
        let night = |time| {
            with(steady(time, 10), |record| {
                record.binary = Some("equal".into())
            })
        };
        assert_eq!(verdict(night(pair[0]), night(pair[1])), Same);
    }
}

#[test]
fn scant_and_degenerate_samples_have_answers() {
    let check = |old: &[f64], new: &[f64]| verdict(timed("p", "b", old), timed("p", "b", new));
    assert_eq!(check(&[1.0], &[1.0]), Inconclusive);
    assert_eq!(check(&[1.0; 3], &[9.0; 3]), Inconclusive);
    assert_eq!(check(&[1.0; 5], &[1.0; 5]), Same);
    assert_eq!(check(&[0.0; 5], &[0.0; 5]), Same);
    assert_eq!(check(&[0.0; 5], &[5.0; 5]), Slower);
    assert_eq!(check(&[5.0; 5], &[0.0; 5]), Faster);
    assert_eq!(check(&[], &[1.0]), Incomparable);
}

#[test]
fn other_conditions_are_incomparable() {
    let base = |time| {
        with(steady(time, 10), |record| {
            record.workload = Some("a".into());
            record.instructions = Some(time as u64 * 1000);
        })
    };
    let check = |metric, change: fn(&mut Record)| {
        judge_by(Rule::of(metric), base(1.0), with(base(2.0), change))
    };
    let (refused, slower) = ((Incomparable, Outcome::NoVerdict), (Slower, Outcome::Fail));
    for metric in [Metric::Cpu, Metric::Instructions] {
        assert_eq!(check(metric, |_| {}), slower);
        assert_eq!(
            check(metric, |new| new.workload = Some("b".into())),
            refused
        );
        assert_eq!(check(metric, |new| new.basis = Basis::Notify), refused);
        assert_eq!(check(metric, |new| new.status = Status::Excluded), refused);
    }
    assert_eq!(
        check(Metric::Cpu, |new| new.meta.cpu_model = Some("other".into())),
        refused
    );
    assert_eq!(check(Metric::Cpu, |new| new.meta.cores = Some(64)), refused);
    assert_eq!(
        check(Metric::Instructions, |new| new.meta.cores = Some(64)),
        slower
    );
    assert_eq!(
        check(Metric::Instructions, |new| new.instrument =
            Some("other".into())),
        refused
    );
    assert_eq!(
        check(Metric::Instructions, |new| new.instructions = None),
        refused
    );
}

#[test]
fn instructions_decide_at_one_percent() {
    let counted = |count, time| with(steady(time, 1), |record| record.instructions = Some(count));
    for (count, expected) in [(1009, Same), (1011, Slower), (980, Faster)] {
        let judged = judge_by(
            Rule::of(Metric::Instructions),
            counted(1000, 1.0),
            counted(count, 3.0),
        );
        assert_eq!(judged.0, expected);
    }
}

#[test]
fn only_interleaved_runs_are_free_of_drift() {
    let fine = Rule {
        threshold: 0.02,
        ..Rule::default()
    };
    assert_eq!(
        judge_by(fine, steady(1.0, 10), steady(1.04, 10)).0,
        Inconclusive
    );
    // The machine slows threefold during the run, which only pairing the rounds can cancel.
    let during = |work: f64| {
        let times: Vec<f64> = (5..15).map(|round| work * f64::from(round)).collect();
        with(timed("p", "b", &times), |record| {
            record.run = Some("one".into())
        })
    };
    assert_eq!(judge_by(fine, during(1.0), during(1.04)).0, Slower);
    assert_eq!(judge_by(fine, during(1.0), during(1.01)).0, Same);
}

#[test]
fn identical_binaries_need_no_timing_but_their_builds_do() {
    let untimed = with(timed("p", "b", &[]), |record| {
        (record.run, record.binary) = (Some("one".into()), Some("equal".into()));
    });
    assert_eq!(
        judge_by(Rule::default(), untimed.clone(), untimed),
        (Same, Outcome::Pass)
    );
    let build = |time| {
        with(steady(time, 10), |record| {
            (record.basis, record.binary) = (Basis::Build, Some("equal".into()))
        })
    };
    assert_eq!(verdict(build(1.0), build(2.0)), Slower);
}

#[test]
fn noise_over_many_items_seldom_fails_a_run() {
    let mut machine = Noise::new(0.3, 0.2);
    let mut file = || -> Vec<Record> {
        let item = |n: usize| {
            with(timed(&n.to_string(), "b", &machine.times(1.0, 12)), |r| {
                r.run = Some("one".into())
            })
        };
        (0..30).map(item).collect()
    };
    let fails =
        |_: &usize| compare(&file(), &file(), Rule::default()).outcome(false) == Outcome::Fail;
    assert!((0..100).filter(fails).count() <= 5);
}

#[test]
fn thirty_items_need_seven_runs() {
    let file = |time, runs| -> Vec<Record> {
        (0..30)
            .map(|n| with(steady(time, runs), |record| record.program = n.to_string()))
            .collect()
    };
    let (old, new) = (file(1.0, 6), file(2.0, 6));
    assert_eq!(
        compare(&old, &new, Rule::default()).items[0].reason,
        Some(Reason::TooFewRuns { needed: 7 })
    );
    let (old, new) = (file(1.0, 7), file(2.0, 7));
    assert_eq!(
        compare(&old, &new, Rule::default()).items[0].verdict,
        Slower
    );
}

#[test]
fn counters_must_be_equal_even_across_machines() {
    let outcome = |steps: Option<u64>, workload: &str| {
        let counted = |steps: Option<u64>, workload: &str| {
            with(steady(1.0, 5), |record| {
                record
                    .counters
                    .insert("steps".into(), steps.map(Into::into));
                record.workload = Some(workload.into());
            })
        };
        let elsewhere = with(counted(steps, workload), |record| {
            record.meta.cores = Some(64)
        });
        compare(
            &[counted(Some(u64::MAX), "a")],
            &[elsewhere],
            Rule::default(),
        )
        .outcome(true)
    };
    assert_eq!(outcome(Some(u64::MAX), "a"), Outcome::Pass);
    assert_eq!(outcome(Some(u64::MAX - 1), "a"), Outcome::Fail);
    assert_eq!(outcome(None, "a"), Outcome::Fail);
    assert_eq!(outcome(Some(1), "b"), Outcome::NoVerdict);
}

#[test]
fn the_last_record_counts_and_the_worst_item_is_first() {
    let named = |name: &str, time| with(steady(time, 8), |record| record.program = name.into());
    let broken = |name| with(named(name, 1.0), |record| record.status = Status::Timeout);
    let old = [
        named("c", 9.0),
        named("a", 1.0),
        named("b", 1.0),
        named("c", 1.0),
        named("gone", 1.0),
        broken("fixed"),
    ];
    let new = [
        named("a", 0.5),
        named("b", 2.0),
        named("c", 8.0),
        broken("added"),
        named("fixed", 1.0),
    ];
    let comparison = compare(&old, &new, Rule::default());
    let order: Vec<_> = comparison
        .items
        .iter()
        .map(|item| (item.key.program, item.verdict))
        .collect();
    let expected = [
        ("added", Failed),
        ("c", Slower),
        ("b", Slower),
        ("fixed", Incomparable),
        ("a", Faster),
        ("gone", Verdict::OnlyOld),
    ];
    assert_eq!(order, expected);
    let (geomean, items) = comparison.geomean().unwrap();
    assert!((geomean - 2.0).abs() < 1e-9 && items == 3);
    assert_eq!(comparison.outcome(true), Outcome::Fail);
}

#[test]
fn figures_of_native_code_do_not_compare_across_cpu_models() {
    let on = |(cpu, system): (&str, &str), instrument: &str, figure| {
        with(steady(1.0, 1), |record| {
            record.meta.cpu_model = Some(cpu.into());
            record.meta.platform = Some(system.into());
            record.instrument = Some(instrument.into());
            record.instructions = Some(figure);
            record.binary_size = Some(figure);
            record.peak_rss = Some(figure);
        })
    };
    let (home, other_cpu, other_system) = (("a", "Linux"), ("b", "Linux"), ("a", "Darwin"));
    for (metric, instrument, place, expected) in [
        (Metric::Instructions, "hardware", home, Slower),
        (Metric::Instructions, "hardware", other_cpu, Incomparable),
        (Metric::Instructions, "simulated", other_cpu, Slower),
        (Metric::BinarySize, "simulated", home, Slower),
        (Metric::BinarySize, "simulated", other_cpu, Incomparable),
        (Metric::PeakRss, "hardware", other_cpu, Inconclusive),
        (Metric::PeakRss, "hardware", other_system, Incomparable),
    ] {
        let (old, new) = (on(home, instrument, 100), on(place, instrument, 200));
        let (found, _) = judge_by(Rule::of(metric), old, new);
        assert_eq!(found, expected, "{metric} by {instrument} on {place:?}");
    }
}
