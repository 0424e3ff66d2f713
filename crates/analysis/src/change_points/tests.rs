use records::benchmark::Record;
use records::points::Source;

use super::*;

/// Nights with 3% noise, of which a share is twice as slow.
struct Nights {
    state: u64,
    spike_rate: f64,
}

impl Nights {
    fn seeded(state: u64) -> Self {
        let spike_rate = 0.05;
        Self { state, spike_rate }
    }

    /// SplitMix64.
    fn uniform(&mut self) -> f64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = self.state;
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((bits ^ (bits >> 31)) >> 11) as f64 + 0.5) / (1_u64 << 53) as f64
    }

    /// Each level is held for its number of nights, on CPU models drawn at random.
    fn series(&mut self, levels: &[(f64, usize)], models: usize) -> Vec<Observation> {
        let levels = levels
            .iter()
            .flat_map(|&(level, nights)| vec![level; nights]);
        let night = |(position, level): (usize, f64)| {
            let angle = std::f64::consts::TAU * self.uniform();
            let normal = (-2.0 * self.uniform().ln()).sqrt() * angle.cos();
            let spike = if self.uniform() < self.spike_rate {
                2.0
            } else {
                1.0
            };
            let group = (self.uniform() * models as f64) as usize;
            let value = level * (1.0 + 0.03 * normal) * spike * (1.0 + 0.3 * group as f64);
            Observation {
                position,
                group,
                value,
            }
        };
        levels.enumerate().map(night).collect()
    }

    fn share(
        &mut self,
        trials: usize,
        levels: &[(f64, usize)],
        models: usize,
        holds: impl Fn(&[Step]) -> bool,
    ) -> f64 {
        let found = (0..trials).map(|_| find_steps(&self.series(levels, models)));
        found.filter(|finding| holds(&finding.steps)).count() as f64 / trials as f64
    }
}

fn has_step_near(steps: &[Step], at: usize, within: usize) -> bool {
    steps.iter().any(|step| step.at.abs_diff(at) <= within)
}

fn find(values: &[f64]) -> Finding {
    let observe = |(position, &value)| Observation {
        position,
        group: 0,
        value,
    };
    find_steps(&values.iter().enumerate().map(observe).collect::<Vec<_>>())
}

/// Run with `--nocapture` for the table.
#[test]
#[expect(clippy::print_stdout, reason = "the figures are documented")]
fn young_steps_are_located_and_flat_series_are_left_alone() {
    for (models, before) in [(1, 60), (1, 100), (1, 365), (3, 100)] {
        let mut nights = Nights::seeded(before as u64);
        let ten = nights.share(1000, &[(1.0, before), (1.1, 10)], models, |steps| {
            has_step_near(steps, before, 2)
        });
        let five = nights.share(1000, &[(1.0, before), (1.05, 20)], models, |steps| {
            has_step_near(steps, before, 5)
        });
        let flat = nights.share(1000, &[(1.0, before + 20)], models, |steps| {
            !steps.is_empty()
        });
        let row = format!("{models} models, {before} nights: 10% {ten}, 5% {five}, flat {flat}");
        println!("{row}");
        assert!(ten >= 0.9 && five >= 0.9 && flat <= 0.01, "{row}");
    }
}

#[test]
fn a_second_step_and_a_return_are_found_in_a_long_series() {
    let mut nights = Nights::seeded(2);
    let rising = [(1.0, 60), (1.05, 40), (1.1025, 40)];
    let both = |steps: &[Step]| has_step_near(steps, 60, 5) && has_step_near(steps, 100, 5);
    assert!(nights.share(200, &rising, 1, both) >= 0.85);
    let bump = [(1.0, 500), (1.1, 15), (1.0, 500)];
    let both = |steps: &[Step]| has_step_near(steps, 500, 2) && has_step_near(steps, 515, 2);
    assert!(nights.share(100, &bump, 1, both) >= 0.9);
}

#[test]
fn the_named_range_holds_the_true_step() {
    let holds = |steps: &[Step]| {
        steps
            .iter()
            .any(|step| step.before < 100 && 100 <= step.after)
    };
    assert!(Nights::seeded(3).share(300, &[(1.0, 100), (1.05, 30)], 1, holds) >= 0.9);
}

#[test]
fn an_odd_night_is_no_step() {
    assert_eq!(find(&[4.4, 5.2, 9.1, 4.5]), Finding::default());
    for degenerate in [&[][..], &[1.0], &[0.0; 30], &[2.0; 30]] {
        assert_eq!(find(degenerate), Finding::default());
    }
}

#[test]
fn a_rise_at_the_end_is_unconfirmed_until_it_lasts() {
    let rise = |nights| find(&[vec![1.0; 30], vec![2.0; nights]].concat());
    for points in 1..LASTING {
        let (at, ratio) = (30, 2.0);
        assert_eq!(rise(points).steps, []);
        assert_eq!(
            rise(points).unconfirmed,
            Some(Unconfirmed { at, points, ratio })
        );
    }
    let Finding { steps, unconfirmed } = rise(LASTING);
    assert_eq!((steps[0].before, steps[0].at, steps[0].after), (29, 30, 30));
    assert!((steps[0].ratio - 2.0).abs() < 1e-9 && unconfirmed.is_none());
}

fn series_of(nights: usize, edit: impl Fn(usize, &mut Record)) -> Series {
    let mut series = Series::default();
    for night in 0..nights {
        let mut record = Record::new("suite", "program", "koru", None);
        edit(night, &mut record);
        series.push(&record, 0, Default::default(), Source::default());
    }
    series
}

#[test]
fn another_machine_or_workload_is_no_step() {
    let doubling = |also: fn(&mut Record)| {
        let series = series_of(40, |night, record| {
            record.cpu = Some(if night < 20 { 1.0 } else { 2.0 });
            if night >= 20 {
                also(record);
            }
        });
        steps_in(&series, Metric::Cpu).steps.len()
    };
    assert_eq!(
        doubling(|record| record.meta.cpu_model = Some("EPYC".into())),
        0
    );
    assert_eq!(
        doubling(|record| record.workload = Some("larger".into())),
        0
    );
    assert_eq!(
        doubling(|record| drop(record.meta.tools.insert("zig".into(), "1".into()))),
        1
    );
}

#[test]
fn counters_and_instructions_mark_a_change_of_program_once() {
    let series = series_of(9, |night, record| {
        let steps = if night < 2 { 10 } else { 12 };
        record
            .counters
            .insert("steps".into(), (night != 7).then(|| steps.into()));
        record.meta.cpu_model = Some(["EPYC", "Xeon"][night % 2].into());
        let count = if night < 5 { 1000 } else { 1500 };
        record.instructions = Some(count * (1 + night as u64 % 2) + night as u64);
    });
    let changes = program_changes(&series);
    assert_eq!(
        changes.iter().map(|change| change.at).collect::<Vec<_>>(),
        [2, 5]
    );
    assert_eq!(changes[0].counters, ["steps"]);
    assert_eq!(changes[1].instructions, Some(3005.0 / 2003.0));
}
