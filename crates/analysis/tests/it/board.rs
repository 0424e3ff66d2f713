//! Ratios, buckets and gaps of a board.

use analysis::board::{Board, Gap, Lean, Standing, Statistic, usual_reference};
use records::benchmark::{Basis, Record};

use crate::data::timed;

fn board(records: &[Record], statistic: Statistic) -> Board<'_> {
    let records: Vec<_> = records.iter().collect();
    Board::new(
        &records,
        records[0].machine(),
        usual_reference(&records).unwrap(),
        statistic,
    )
}

#[test]
fn a_speed_up_on_a_boundary_is_in_the_higher_bucket() {
    let speed_ups = [0.5, 1.0, 1.9, 2.0, 5.0, 10.0, 49.0, 50.0];
    let task =
        |time: f64| [("koru", 1.0), ("rust", time)].map(|(b, t)| timed(&time.to_string(), b, &[t]));
    let records = speed_ups.map(task).concat();
    let standing = Standing::of(&board(&records, Statistic::Minimum).tasks, 0);
    assert_eq!(standing.buckets, [1, 2, 1, 1, 2, 1]);
    let expected = speed_ups.iter().product::<f64>().powf(-1.0 / 8.0);
    assert!((standing.geomean.unwrap() - expected).abs() < 1e-12);
}

#[test]
fn each_side_is_timed_by_its_own_basis() {
    let mut windowed = timed("p", "rust", &[9.0]);
    (windowed.basis, windowed.eval_wall) = (Basis::Reported, Some(2.0));
    let records = [timed("p", "koru", &[1.0, 3.0, 4.0]), windowed];
    for (statistic, ratio) in [(Statistic::Minimum, 0.5), (Statistic::Median, 1.5)] {
        let board = board(&records, statistic);
        assert_eq!(board.tasks[0].entries[0].ratio, Some(ratio));
        assert_eq!(
            Standing::of(&board.tasks, 0).leans,
            [(Lean::AgainstContender, 1)].into()
        );
    }
}

#[test]
fn no_ratio_crosses_machines_or_workloads_or_divides_by_zero() {
    let check = |change: fn(&mut Record), gap| {
        let mut records = ["zig", "koru"].map(|backend| timed("p", backend, &[1.0]));
        records[0].size = Some("full".into());
        change(&mut records[1]);
        let records = [&records[..], &[timed("q", "koru", &[1.0])]].concat();
        let entry = board(&records, Statistic::Median).tasks[0].entries[0];
        assert_eq!((entry.ratio, entry.gap), (None, Some(gap)));
    };
    check(|koru| koru.meta.cores = Some(64), Gap::Missing);
    check(|koru| koru.size = Some("small".into()), Gap::OtherWork);
    check(|koru| koru.wall = Some(0.0), Gap::TooShort);
}
