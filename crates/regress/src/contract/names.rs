//! The names of markers and expectations, and files that only nearly have one.

use super::{Files, Fix, Problem};
use crate::text;

pub(super) const KNOWN: &[&str] = &[
    "ARGS",
    "BENCHMARK",
    "BROKEN",
    "COMPILER_FLAGS",
    "COMPILE_ONLY",
    "CS_REFUSES",
    "C_REFUSES",
    "EXPECT",
    "EXPECT_TIMEOUT",
    "EXPECT_TRAP",
    "JS_REFUSES",
    "LANGUAGES",
    "MUST_COMPILE",
    "MUST_COMPILE_KZ",
    "MUST_COMPILE_ZIG",
    "MUST_ERROR",
    "MUST_FAIL",
    "MUST_RUN",
    "NEEDS_RULING",
    "PARSER_TEST",
    "PRIORITY",
    "SKIP",
    "STDIN",
    "THRESHOLD",
    "TODO",
    "expected.json",
    "expected.txt",
    "expected_comptime.txt",
    "expected_error.txt",
    "expected_patterns.txt",
    "post.sh",
];

/// A marker for one of upstream's outside checkers.
pub(super) fn is_outside_check(name: &str) -> bool {
    name.ends_with("_CHECK")
}

pub(super) fn near_misses(files: &Files) -> Vec<Problem> {
    let is_read_by_test = |name: &str| {
        let readers = [
            files.source(),
            files.get("post.sh").unwrap_or_default(),
            files.get("ARGS").unwrap_or_default(),
        ];
        name.contains('.') && readers.iter().any(|reader| text::contains(reader, name))
    };
    let unknown = (files.contents.keys())
        .filter(|name| !KNOWN.contains(&name.as_str()) && !is_outside_check(name))
        .filter(|name| files.entry.as_ref() != Some(name) && !is_read_by_test(name));
    unknown
        .filter_map(|name| find_misspelling(files, name))
        .collect()
}

/// The problem with the unknown file `name`, if it resembles a marker or an expectation.
pub(super) fn find_misspelling(files: &Files, name: &str) -> Option<Problem> {
    match intended(name) {
        Some(right) if files.has(right) => Some(Problem::new(
            name,
            format!("never read; move what it says into {right} and delete it"),
        )),
        Some(right) => {
            let problem = Problem::new(name, format!("never read; rename it to {right}"));
            Some(problem.fixed_by(Some(Fix::RenameTo(right))))
        }
        None if looks_like_a_demand(name) => Some(Problem::new(
            name,
            "never read: no marker or expectation has this name; rename or delete it",
        )),
        None => None,
    }
}

/// The known name that `name` was probably meant to be.
fn intended(name: &str) -> Option<&'static str> {
    let stem = name.strip_suffix(".txt").unwrap_or(name);
    let folded = stem.to_ascii_lowercase().replace(['-', ' '], "_");
    match folded.as_str() {
        "expected_output" | "expected_stdout" | "expected.txt" | "expected.out" => {
            return Some("expected.txt");
        }
        "post" | "post.bash" | "post.sh" | "psot.sh" | "pots.sh" => return Some("post.sh"),
        _ if folded.ends_with(".json") => return nearest(&folded, &["expected.json"]),
        _ if folded.contains('.') => return None,
        _ => {}
    }
    // `todo.txt` or `benchmark` is somebody's data. `TODO.txt` and `must_run` are not.
    let is_shouted = !stem.contains(|letter: char| letter.is_ascii_lowercase());
    let markers: Vec<_> = KNOWN
        .iter()
        .copied()
        .filter(|known| !known.contains('.'))
        .collect();
    let marker = nearest(&folded.to_ascii_uppercase(), &markers).filter(|marker| {
        is_shouted
            || marker.contains('_')
            || (stem == name && marker.eq_ignore_ascii_case(stem) && *marker != "BENCHMARK")
    });
    let expectations: Vec<_> = KNOWN
        .iter()
        .filter_map(|known| known.strip_suffix(".txt"))
        .collect();
    let expectation = || {
        let stem = nearest(&folded, &expectations)?;
        KNOWN
            .iter()
            .copied()
            .find(|known| known.strip_suffix(".txt") == Some(stem))
    };
    marker.or_else(expectation)
}

fn looks_like_a_demand(name: &str) -> bool {
    let stem = name.strip_suffix(".txt").unwrap_or(name);
    !stem.contains('.')
        && ["MUST_", "EXPECT_", "expected_"]
            .iter()
            .any(|prefix| stem.starts_with(prefix))
}

/// The candidate that is at most one slip away, or two for a long one.
pub(super) fn nearest(word: &str, candidates: &[&'static str]) -> Option<&'static str> {
    let close = candidates
        .iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= 2);
    let distances = close.map(|&candidate| (strsim::osa_distance(word, candidate), candidate));
    let allowed = |candidate: &str| if candidate.len() < 8 { 1 } else { 2 };
    Some(
        distances
            .filter(|&(distance, candidate)| distance <= allowed(candidate))
            .min()?
            .1,
    )
}
