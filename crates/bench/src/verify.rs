//! Judges what a program printed. Nothing here does I/O.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// The pair on the last line of standard error that is a time, not a counter.
const REPORTED_TIME: &str = "eval_wall";
const SHOWN_CHARACTERS: usize = 100;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?").expect("the pattern is valid")
});

/// Says where `actual` first differs from `expected`.
pub fn same_output(expected: &[u8], actual: &[u8], tolerance: Option<f64>) -> Result<(), String> {
    let (expected, actual) = (lines(expected), lines(actual));
    for at in 0..expected.len().max(actual.len()) {
        let (expected, actual) = (expected.get(at).copied(), actual.get(at).copied());
        let same = match (expected, actual, tolerance) {
            (Some(expected), Some(actual), Some(tolerance)) => {
                let (expected, actual) = (Numbers::of(expected), Numbers::of(actual));
                let mut pairs = expected.numbers.iter().zip(&actual.numbers);
                expected.text == actual.text && pairs.all(|(a, b)| a.is_near(*b, tolerance))
            }
            _ => expected == actual,
        };
        if !same {
            let (expected, actual) = shown_apart(expected, actual);
            return Err(format!(
                "line {}: expected {expected}, got {actual}",
                at + 1
            ));
        }
    }
    Ok(())
}

/// Checks that each part has the text of `whole`, and that their numbers add up to its.
pub fn parts_add_up(whole: &[u8], parts: &[&[u8]], tolerance: Option<f64>) -> Result<(), String> {
    let whole = lines(whole).join(&b'\n');
    let expected = Numbers::of(&whole);
    let mut sums = vec![Number::Whole(0); expected.numbers.len()];
    for part in parts {
        let part = lines(part).join(&b'\n');
        let found = Numbers::of(&part);
        if found.text != expected.text {
            let (whole, part) = shown_apart(Some(&whole), Some(&part));
            return Err(format!(
                "a part printed {part}, which is not of the form {whole}"
            ));
        }
        sums = sums
            .into_iter()
            .zip(found.numbers)
            .map(|(sum, more)| sum.plus(more))
            .collect();
    }
    let mut pairs = expected.numbers.iter().zip(sums);
    match pairs.find(|(whole, sum)| !whole.is_near(*sum, tolerance.unwrap_or(0.0))) {
        Some((whole, sum)) => Err(format!("the parts add up to {sum}, not {whole}")),
        None => Ok(()),
    }
}

/// The seconds on LangArena's line for `task`: `Name: OK in 1.234s`.
pub fn arena_seconds(task: &str, stdout: &[u8]) -> Result<f64, String> {
    let stdout = String::from_utf8_lossy(stdout);
    let verdict = stdout
        .lines()
        .find_map(|line| line.strip_prefix(task)?.strip_prefix(": "));
    let verdict = verdict
        .ok_or_else(|| format!("it printed no line for {task}"))?
        .trim();
    let seconds = verdict
        .strip_prefix("OK in ")
        .and_then(|rest| rest.strip_suffix('s'));
    seconds
        .and_then(parse_seconds)
        .ok_or_else(|| format!("it printed {task}: {verdict}"))
}

/// What the last line of standard error says, if it is all `name=number` pairs.
#[derive(Debug, Default, PartialEq)]
pub struct Reported {
    pub seconds: Option<f64>,
    pub counters: BTreeMap<String, u64>,
}

impl Reported {
    pub fn of(stderr: &[u8]) -> Self {
        let last = lines(stderr)
            .last()
            .and_then(|line| str::from_utf8(line).ok());
        last.and_then(Self::parse).unwrap_or_default()
    }

    fn parse(line: &str) -> Option<Self> {
        let mut reported = Self::default();
        for pair in line.split_ascii_whitespace() {
            let (name, value) = pair.split_once('=').filter(|(name, _)| !name.is_empty())?;
            if name == REPORTED_TIME {
                reported.seconds = parse_seconds(value);
            } else if let Ok(count) = value.parse() {
                reported.counters.insert(name.to_owned(), count);
            }
        }
        Some(reported)
    }

    pub fn check(&self, expected: &BTreeMap<String, u64>) -> Result<(), String> {
        for (name, expected) in expected {
            match self.counters.get(name) {
                Some(actual) if actual == expected => {}
                Some(actual) => return Err(format!("counter {name} is {actual}, not {expected}")),
                None => {
                    return Err(format!(
                        "no counter {name} on the last line of standard error"
                    ));
                }
            }
        }
        Ok(())
    }
}

fn parse_seconds(text: &str) -> Option<f64> {
    text.parse()
        .ok()
        .filter(|seconds: &f64| seconds.is_finite() && *seconds >= 0.0)
}

/// The lines of `text`, without what editors and platforms add to it.
pub fn lines(text: &[u8]) -> Vec<&[u8]> {
    let text = records::without_bom(text).trim_ascii_end();
    if text.is_empty() {
        return Vec::new();
    }
    text.split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii_end)
        .collect()
}

/// Both lines in quotes, cut to the stretch in which they begin to differ.
fn shown_apart(first: Option<&[u8]>, second: Option<&[u8]>) -> (String, String) {
    let pairs = first
        .unwrap_or_default()
        .iter()
        .zip(second.unwrap_or_default());
    let start = pairs
        .take_while(|(a, b)| a == b)
        .count()
        .saturating_sub(SHOWN_CHARACTERS / 2);
    let show = |line: Option<&[u8]>| {
        let Some(line) = line else {
            return "the end of the output".to_owned();
        };
        let end = line.len().min(start + SHOWN_CHARACTERS);
        let stretch = &line[start..end];
        let text = str::from_utf8(stretch)
            .map_or_else(|_| stretch.escape_ascii().to_string(), str::to_owned);
        let dots = |cut| if cut { "..." } else { "" };
        format!("`{}{text}{}`", dots(start > 0), dots(end < line.len()))
    };
    (show(first), show(second))
}

/// A text as its numbers, and what lies between them.
struct Numbers<'a> {
    text: Vec<&'a [u8]>,
    numbers: Vec<Number>,
}

impl<'a> Numbers<'a> {
    fn of(text: &'a [u8]) -> Self {
        let numbers = NUMBER.find_iter(text).map(|found| {
            let digits = String::from_utf8_lossy(found.as_bytes());
            let real = |_| Number::Real(digits.parse().unwrap_or(f64::NAN));
            digits.parse().map_or_else(real, Number::Whole)
        });
        Self {
            text: NUMBER.split(text).collect(),
            numbers: numbers.collect(),
        }
    }
}

/// Whole numbers stay exact, since a checksum has more digits than a float holds.
#[derive(Clone, Copy)]
enum Number {
    Whole(i128),
    Real(f64),
}

impl Number {
    fn real(self) -> f64 {
        match self {
            Self::Whole(value) => value as f64,
            Self::Real(value) => value,
        }
    }

    fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => Self::Whole(a.saturating_add(b)),
            _ => Self::Real(self.real() + other.real()),
        }
    }

    fn is_near(self, actual: Self, tolerance: f64) -> bool {
        match (self, actual) {
            (Self::Whole(expected), Self::Whole(actual)) => expected == actual,
            _ => (self.real() - actual.real()).abs() <= tolerance * self.real().abs().max(1.0),
        }
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Whole(value) => value.fmt(formatter),
            Self::Real(value) => value.fmt(formatter),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn outputs_are_compared_as_people_save_them() {
        type Case<'a> = (&'a [u8], &'a [u8], Option<f64>, bool);
        let cases: &[Case] = &[
            (b"a\nb", b"a\nb\n", None, true),
            (b"\xef\xbb\xbfa \r\nb\r\n\r\n", b"a\nb\n", None, true),
            (b"", b"\n", None, true),
            (b"a", b"", None, false),
            (b"a", b"a\nb", None, false),
            (b"a\n\nb", b"a\nb", None, false),
            (b" a", b"a", None, false),
            (b"\xff", b"\xfe", None, false),
            (b"\xff 1.0", b"\xfe 1.0", Some(0.1), false),
            (b"1.0", b"1.00", None, false),
            (b"e -0.169075", b"e -0.1690752", Some(1e-6), true),
            (b"e -0.169075", b"e 0.169075", Some(1e-6), false),
            (b"1500.0", b"1.500001e3", Some(1e-6), true),
            (b"1500.0", b"1500.01", Some(1e-6), false),
            (b"2.0", b"2", Some(1e-9), true),
            (b"1.0", b"NaN", Some(0.5), false),
            (b"1.0", b"1e999", Some(0.5), false),
            (b"1.0 2.0", b"1.0", Some(0.5), false),
            (b"x 1.0", b"y 1.0", Some(0.5), false),
            (
                b"9007199254740993 0.5",
                b"9007199254740992 0.5",
                Some(1e-3),
                false,
            ),
        ];
        for &(expected, actual, tolerance, same) in cases {
            let result = same_output(expected, actual, tolerance);
            assert_eq!(result.is_ok(), same, "{expected:?} {actual:?}: {result:?}");
        }
    }

    #[test]
    fn a_difference_far_into_a_line_is_shown() {
        let line = |end: &str| format!("ok\n{}{end}", "x".repeat(5000));
        let message = same_output(line("AB").as_bytes(), line("AC").as_bytes(), None).unwrap_err();
        assert!(message.starts_with("line 2: expected `...x"), "{message}");
        assert!(message.contains("xAB`") && message.ends_with("xAC`") && message.len() < 200);
    }

    #[test]
    fn parts_must_add_up_exactly() {
        let check = |parts: &[&[u8]]| parts_add_up(b"found 9007199254740993 of 5\n", parts, None);
        assert_eq!(
            check(&[b"found 9007199254740992 of 2\n", b"found 1 of 3"]),
            Ok(())
        );
        assert_eq!(
            check(&[b"found 9007199254740992 of 2", b"found 0 of 3"]).unwrap_err(),
            "the parts add up to 9007199254740992, not 9007199254740993"
        );
        assert!(
            check(&[b"found 9007199254740993 of 5", b""])
                .unwrap_err()
                .contains("form")
        );
    }

    #[test]
    fn an_arena_task_is_found_by_its_whole_name() {
        let stdout = b"start: 1\nSort::T16: OK in 9.000s\nSort::T1: OK in 0.250s\r\nX: ERR[actual=1, expected=2] in 0.1s\n";
        assert_eq!(arena_seconds("Sort::T1", stdout), Ok(0.25));
        assert!(
            arena_seconds("X", stdout)
                .unwrap_err()
                .contains("ERR[actual=1, expected=2]")
        );
        assert!(
            arena_seconds("Sort", stdout)
                .unwrap_err()
                .contains("no line")
        );
    }

    #[test]
    fn counters_come_from_a_last_line_of_pairs() {
        let reported =
            Reported::of(b"steps=1\nsteps=18446744073709551615 eval_wall=0.5 gc=0.2\r\n\n");
        assert_eq!(reported.seconds, Some(0.5));
        assert_eq!(reported.counters, [("steps".to_owned(), u64::MAX)].into());
        assert_eq!(
            Reported::of(b"steps=1\nwarning: n=3 is small"),
            Reported::default()
        );
        assert_eq!(Reported::of(b"eval_wall=-1").seconds, None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn printed_counters_read_back_after_any_noise(
            noise: Vec<u8>,
            counters in prop::collection::btree_map("[a-d_é]{1,6}", any::<u64>(), 1..5),
            gap in "[ \t]{1,2}",
            ending in "|\n|\r\n| \n\n",
        ) {
            let pairs: Vec<_> = counters.iter().map(|(name, count)| format!("{name}={count}")).collect();
            let last = format!("\n{}{ending}", pairs.join(&gap));
            let reported = Reported::of(&[noise, last.into_bytes()].concat());
            prop_assert_eq!(reported, Reported { seconds: None, counters });
        }
    }
}
