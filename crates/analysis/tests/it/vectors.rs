//! Values from elsewhere: SciPy 1.17 for the statistics, and LangArena's published scores.

use analysis::expressiveness::{SourceSize, scores};
use analysis::ranks::{Design, Level, Ratios};
use analysis::stats::{Summary, geomean, median};

const OLD: [f64; 12] = [
    1.021, 0.987, 1.143, 1.002, 0.995, 1.064, 1.013, 0.979, 1.312, 1.033, 1.008, 1.047,
];
const NEW: [f64; 12] = [
    1.118, 1.094, 1.203, 1.169, 1.052, 1.131, 1.477, 1.087, 1.298, 1.101, 1.126, 1.075,
];

#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!(
        (actual - expected).abs() < 1e-12,
        "{actual} is not {expected}"
    );
}

/// `numpy.median`, `median_abs_deviation` and `gmean`.
#[test]
fn summaries_agree_with_scipy() {
    let summary = Summary::of(&OLD).unwrap();
    assert_close(summary.median, 1.017);
    assert_close(summary.mad, 0.026);
    assert_eq!((summary.min, summary.max), (0.979, 1.312));
    assert_eq!((median(&OLD[..7]), median(&[])), (Some(1.013), None));
    let ratios = OLD.iter().zip(NEW).map(|(old, new)| new / old);
    assert_close(geomean(ratios).unwrap(), 1.1040323207351974);
}

/// The ends of the range of ratios that the exact `mannwhitneyu` and `wilcoxon` do not reject.
#[test]
fn intervals_agree_with_scipy() {
    let independent = || Ratios::independent(&OLD[..9], &NEW);
    let paired = || Ratios::paired(&OLD, &NEW);
    for (mut ratios, alpha, low, high) in [
        (independent(), 0.05, 1.0384995064165845, 1.1539980256663378),
        (
            independent(),
            0.05 / 30.0,
            0.9405074365704287,
            1.2922134733158357,
        ),
        (paired(), 0.05, 1.048078603237367, 1.141595699335251),
        (paired(), 0.05 / 30.0, 1.0204227375045027, 1.276216790720858),
    ] {
        let interval = ratios.interval(&mut Level::new(alpha)).unwrap();
        assert_close(interval.low, low);
        assert_close(interval.high, high);
    }
}

/// How many values of each statistic have an exact two-sided p of at most 0.05, and of 0.001.
#[test]
fn critical_values_agree_with_scipy() {
    use Design::{Independent, Paired};
    let depths = |design| [0.05, 0.001].map(|alpha| Level::new(alpha).depth(design));
    for (design, expected) in [
        (Independent(3, 3), [0, 0]),
        (Independent(4, 4), [1, 0]),
        (Independent(5, 20), [21, 6]),
        (Independent(40, 40), [597, 463]),
        (Independent(60, 60), [1427, 1179]),
        (Paired(5), [0, 0]),
        (Paired(6), [1, 0]),
        (Paired(30), [138, 79]),
        (Paired(120), [2882, 2386]),
    ] {
        assert_eq!(depths(design), expected, "{design:?}");
    }
    // The normal approximation, for longer series, errs a little on the safe side.
    for (design, exact) in [
        (Independent(80, 70), [2280, 1933]),
        (Paired(200), [8445, 7369]),
    ] {
        for (depth, exact) in depths(design).into_iter().zip(exact) {
            assert!(
                depth <= exact && depth * 200 > exact * 199,
                "{design:?}: {depth}"
            );
        }
    }
    assert_eq!(Level::new(0.05 / 30.0).fewest_samples(), 7);
}

#[test]
fn expressiveness_reproduces_langarena() {
    let size = |source: f64, gzip: f64, lines| SourceSize {
        bytes: (source * 1024.0) as u64,
        gzip_bytes: (gzip * 1024.0) as u64,
        lines,
    };
    for (language, expected) in [
        (size(95.41, 21.91, 4247), "0.552"),
        (size(110.55, 26.36, 4651), "0.609"),
        (size(164.18, 30.84, 6541), "1.290"),
        (size(287.90, 43.55, 9405), "2.762"),
    ] {
        assert_eq!(format!("{:.3}", language.score(4.871199, 5856.3)), expected);
    }
    let pair = scores(&[size(2.0, 1.0, 20), size(6.0, 1.0, 140)]);
    assert_close(pair[0], 0.5 * 0.125);
    assert_eq!(scores(&[SourceSize::default()]), [1.0]);
}
