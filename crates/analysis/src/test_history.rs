//! Follows regression tests through a series of snapshots, across moves between categories.

use std::collections::{BTreeSet, HashMap, HashSet};

use records::snapshot::{Run, Status, TestRow};

use crate::snapshot_diff::pair_up;

/// One test in every run that has it.
pub struct TestHistory<'a> {
    /// Oldest first, and never empty.
    pub entries: Vec<Entry<'a>>,
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub run: &'a Run,
    /// How many runs came after it.
    pub runs_ago: usize,
    pub row: &'a TestRow,
}

/// Two successive verdicts that differ.
pub struct Flip<'a> {
    pub before: Entry<'a>,
    pub after: Entry<'a>,
}

impl<'a> TestHistory<'a> {
    /// The tests that `selector` names, now or in the past. The most exact reading wins.
    pub fn find(runs: &'a [Run], selector: &str) -> Vec<Self> {
        let selector = selector.trim_end_matches('/');
        let mut seen = HashSet::new();
        let categories = runs.iter().flat_map(Run::categories);
        let rows = categories
            .filter(|rows| seen.insert(rows.as_ptr()))
            .flatten();
        let ids: HashSet<&str> = rows.map(|row| &*row.id).collect();
        let readings: [fn(&str, &str) -> bool; 5] = [
            |id, selector| id == selector,
            |id, selector| ends_with_path(id, selector),
            |id, selector| ends_with_path(selector, id),
            has_numbers,
            |id, selector| id.contains(selector),
        ];
        let select = |matches: &fn(&str, &str) -> bool| -> BTreeSet<&str> {
            ids.iter()
                .copied()
                .filter(|id| matches(id, selector))
                .collect()
        };
        let selected = readings.iter().map(select).find(|ids| !ids.is_empty());
        Self::of(runs, &selected.unwrap_or_default())
    }

    /// The tests that fail in the last run.
    pub fn of_failures(runs: &'a [Run]) -> Vec<Self> {
        let last = runs.last().into_iter().flat_map(Run::tests);
        let failing = last.filter(|row| row.status.fails()).map(|row| &*row.id);
        let mut histories = Self::of(runs, &failing.collect());
        histories.retain(|test| test.last().runs_ago == 0 && test.last().row.status.fails());
        histories
    }

    /// The tests that ever had one of these ids, in the order of their present ones.
    pub fn of(runs: &'a [Run], ids: &BTreeSet<&str>) -> Vec<Self> {
        let names: HashSet<&str> = ids.iter().map(|id| last_component(id)).collect();
        let is_wanted = |row: &&TestRow| names.contains(row.name());
        let mut searched: HashMap<_, Vec<&TestRow>> = HashMap::new();
        let mut histories: Vec<Self> = Vec::new();
        for (run, runs_ago) in runs.iter().zip((0..runs.len()).rev()) {
            let known: Vec<_> = histories.iter().map(|test| test.last().row).collect();
            let mut rows = Vec::new();
            for category in run.categories() {
                let search = || category.iter().filter(is_wanted).collect();
                rows.extend_from_slice(searched.entry(category.as_ptr()).or_insert_with(search));
            }
            for (&row, partner) in rows.iter().zip(pair_up(&known, &rows)) {
                let entry = Entry { run, runs_ago, row };
                match partner {
                    Some(place) => histories[place].entries.push(entry),
                    None => histories.push(Self {
                        entries: vec![entry],
                    }),
                }
            }
        }
        histories.retain(|test| {
            test.entries
                .iter()
                .any(|entry| ids.contains(&*entry.row.id))
        });
        histories.sort_by_key(|test| &test.last().row.id);
        histories
    }

    pub fn last(&self) -> Entry<'a> {
        self.entries[self.entries.len() - 1]
    }

    pub fn last_pass(&self) -> Option<Entry<'a>> {
        self.passes().next()
    }

    /// The first failure since the last pass.
    pub fn failing_since(&self) -> Option<Entry<'a>> {
        self.verdicts()
            .rev()
            .take_while(|entry| entry.row.status.fails())
            .last()
    }

    /// The newest commit at which the test is known to pass by the rules that it fails now.
    pub fn good_commit(&self) -> Option<&'a str> {
        self.list_good_commits().next()
    }

    /// Every such commit, newest first.
    pub fn list_good_commits(&self) -> impl Iterator<Item = &'a str> {
        let needs_our_rules = self.last().row.stricter;
        self.passes()
            .map(|entry| entry.run)
            .filter(move |run| run.harness.is_some() || !needs_our_rules)
            .filter_map(commit_of)
    }

    /// Each time the test broke or was fixed, oldest first. Runs that gave no verdict do not count.
    pub fn flips(&self) -> Vec<Flip<'a>> {
        let pairs = self.verdicts().zip(self.verdicts().skip(1));
        let differing = pairs.filter(|(a, b)| a.row.status.fails() != b.row.status.fails());
        differing
            .map(|(before, after)| Flip { before, after })
            .collect()
    }

    /// Newest first.
    fn passes(&self) -> impl Iterator<Item = Entry<'a>> {
        self.verdicts()
            .rev()
            .filter(|entry| !entry.row.status.fails())
    }

    fn verdicts(&self) -> impl DoubleEndedIterator<Item = Entry<'a>> {
        let judged = |status: Status| status == Status::Success || status.fails();
        self.entries
            .iter()
            .copied()
            .filter(move |entry| judged(entry.row.status))
    }
}

impl Flip<'_> {
    /// Whether the harness changed and the test did not.
    pub fn is_by_stricter_rules(&self) -> bool {
        let same_rules = self.before.run.harness.is_some() == self.after.run.harness.is_some();
        !same_rules && (self.before.row.stricter || self.after.row.stricter)
    }
}

/// A run outside a repository says `unknown`. Only a hash is fit to hand to git.
pub fn commit_of(run: &Run) -> Option<&str> {
    let commit = run.git_commit.as_str();
    (!commit.is_empty() && commit.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(commit)
}

fn last_component(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

fn ends_with_path(path: &str, end: &str) -> bool {
    path.strip_suffix(end)
        .is_some_and(|rest| rest.ends_with('/'))
}

/// `608b`, `010_001`, or with a category's number, `9100/456`.
fn has_numbers(id: &str, selector: &str) -> bool {
    let starts = |name: &str, number| {
        name.strip_prefix(number)
            .is_some_and(|r| r.starts_with('_'))
    };
    match selector.split_once('/') {
        None => starts(last_component(id), selector),
        Some((category, test)) => {
            starts(last_component(id), test)
                && id.rsplit('/').skip(1).any(|dir| starts(dir, category))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot_diff::tests::snapshot;

    /// The commits are `c0`, `c1` and so on. A run with a stricter failure is ours.
    fn runs(series: &[&str]) -> Vec<Run> {
        let run = |(number, rows): (usize, &&str)| {
            let mut snapshot = snapshot(rows, rows.contains('!'));
            snapshot.git_commit = format!("c{number}");
            snapshot.into()
        };
        series.iter().enumerate().map(run).collect()
    }

    fn commit(entry: Option<Entry<'_>>) -> Option<&str> {
        entry.map(|entry| &*entry.run.git_commit)
    }

    #[test]
    fn selectors_take_the_most_exact_reading() {
        let runs =
            runs(&["91_BUGS/456_a=pass 91_BUGS/456b_a=pass 12_X/456_ab=pass 12_X/010_001_hi=pass"]);
        let found = |selector| {
            let tests = TestHistory::find(&runs, selector);
            tests
                .iter()
                .map(|test| test.last().row.name())
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_eq!(found("456"), "456_ab 456_a");
        assert_eq!(found("456b"), "456b_a");
        assert_eq!(found("456_a"), "456_a");
        assert_eq!(found("91/456"), "456_a");
        assert_eq!(found("010_001"), "010_001_hi");
        assert_eq!(found("tests/regression/12_X/456_ab/"), "456_ab");
        assert_eq!(found("_hi"), "010_001_hi");
        assert_eq!(found("457"), "");
    }

    #[test]
    fn a_test_is_followed_across_a_move_a_gap_and_a_run_without_a_verdict() {
        let runs = runs(&[
            "a/x=output",
            "a/x=pass",
            "",
            "b/x=untested",
            "b/x=output",
            "b/x=backend",
        ]);
        for selector in ["a/x", "b/x", "x"] {
            let [test] = &TestHistory::find(&runs, selector)[..] else {
                panic!("{selector}")
            };
            assert_eq!(test.entries.len(), 5);
            assert_eq!(commit(test.last_pass()), Some("c1"));
            assert_eq!(commit(test.failing_since()), Some("c4"));
            let flips: Vec<_> = test
                .flips()
                .iter()
                .map(|flip| commit(Some(flip.after)))
                .collect();
            assert_eq!(flips, [Some("c1"), Some("c4")]);
        }
    }

    #[test]
    fn a_namesake_lends_no_pass() {
        let runs = runs(&["a/x=pass b/x=output gone=output", "a/x=pass b/x=output"]);
        let [test] = &TestHistory::of_failures(&runs)[..] else {
            panic!()
        };
        assert_eq!((&*test.last().row.id, test.good_commit()), ("b/x", None));
    }

    #[test]
    fn a_pass_by_laxer_rules_is_no_good_commit_for_a_stricter_failure() {
        let runs = runs(&["x=pass y=pass", "x=crash-6! y=output"]);
        let [x, y] = &TestHistory::of_failures(&runs)[..] else {
            panic!()
        };
        assert_eq!((x.good_commit(), y.good_commit()), (None, Some("c0")));
        assert!(x.flips()[0].is_by_stricter_rules() && !y.flips()[0].is_by_stricter_rules());
    }
}
