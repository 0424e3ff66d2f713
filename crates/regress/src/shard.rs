//! Splits a run over machines, and joins the parts again.

use std::cmp::Reverse;
use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use records::run::{Run, Shard, TestResult};
use store::Key;

use crate::{Error, Result, Test, text};

/// Milliseconds by test id. Every machine must have the same, so they come from a committed file.
pub type Durations = HashMap<String, u32>;

/// A test's milliseconds, a tab and its id, on each line. A missing file has no lines.
pub fn read_durations(path: &Utf8Path) -> Result<Durations> {
    let content = if path.exists() {
        fs_err::read(path)?
    } else {
        Vec::new()
    };
    let parse = |(number, line)| {
        let line = text::display(line);
        let parsed = line
            .split_once('\t')
            .and_then(|(time, id)| Some((id.trim_end().to_owned(), time.trim().parse().ok()?)));
        parsed.ok_or_else(|| {
            Error::Usage(format!(
                "{path}:{number}: expected milliseconds, a tab and a test's id"
            ))
        })
    };
    text::stated_lines(&content).map(parse).collect()
}

pub fn write_durations(path: &Utf8Path, results: &[TestResult]) -> Result<()> {
    let timed = results.iter().filter(|result| !result.id.contains('\n'));
    let lines =
        timed.filter_map(|result| Some(format!("{}\t{}\n", result.duration_ms?, result.id)));
    Ok(store::write_durably(
        path,
        lines.collect::<String>().as_bytes(),
    )?)
}

/// The tests of shard `index` (from 1) of `count`: each test in turn, longest first, goes to the lightest shard.
pub fn split<'a>(
    tests: &[&'a Test],
    durations: &Durations,
    index: usize,
    count: usize,
) -> (Vec<&'a Test>, Shard) {
    let total: u64 = durations.values().copied().map(u64::from).sum();
    let typical = (total / durations.len().max(1) as u64).max(1);
    let cost = |test: &Test| match test.parked {
        Some(_) => 0,
        None => durations
            .get(&test.id)
            .map_or(typical, |&time| time.max(1).into()),
    };
    let mut longest_first = tests.to_vec();
    longest_first.sort_by_key(|test| (Reverse(cost(test)), &test.id));
    let mut loads = vec![0_u64; count.min(tests.len())];
    let mut plan = Key::new("shards");
    let mut own = Vec::new();
    for test in longest_first {
        let lightest = (0..loads.len())
            .min_by_key(|&shard| loads[shard])
            .unwrap_or_default();
        loads[lightest] += cost(test);
        plan.add(&test.id).add((lightest as u64).to_le_bytes());
        own.extend((lightest + 1 == index).then_some(test));
    }
    own.sort_by_key(|test| &test.id);
    (
        own,
        Shard {
            index,
            count,
            plan: format!("{:.16}", plan.finish()),
        },
    )
}

/// One run from all of its shards, each exactly once.
pub fn merge(parts: Vec<(Utf8PathBuf, Run)>) -> Result<Run> {
    let refuse = |why: String| Err(Error::Usage(format!("cannot merge: {why}")));
    let whole = Shard {
        index: 1,
        count: 1,
        plan: String::new(),
    };
    let shard_of = |run: &Run| run.shard.clone().unwrap_or(whole.clone());
    let Some((first_path, first)) = parts.first() else {
        return refuse("no files".to_owned());
    };
    let expected = shard_of(first);
    let mut seen = HashMap::new();
    for (path, run) in &parts {
        let shard = shard_of(run);
        if run.interrupted {
            return refuse(format!("{path} is of a run that was interrupted"));
        }
        // Git abbreviates a hash less in a larger clone.
        if !(run.commit.starts_with(&first.commit) || first.commit.starts_with(&run.commit)) {
            return refuse(format!(
                "{path} is of commit {}, but {first_path} is of {}",
                run.commit, first.commit
            ));
        }
        if (shard.count, &shard.plan) != (expected.count, &expected.plan) {
            return refuse(format!(
                "{path} and {first_path} split the tests differently: another shard count, selection or durations file"
            ));
        }
        if let Some(other) = seen.insert(shard.index, path) {
            return refuse(format!(
                "shard {}/{} is given twice, as {other} and {path}",
                shard.index, shard.count
            ));
        }
    }
    if let Some(missing) = (1..=expected.count).find(|index| !seen.contains_key(index)) {
        return refuse(format!("shard {missing}/{} is missing", expected.count));
    }
    let mut merged = Run {
        filtered: first.filtered,
        ..Run::new(&first.commit, Vec::new())
    };
    for (_, run) in parts {
        merged.tests.extend(run.tests);
        merged.units = merged.units.or(run.units);
    }
    if merged.tests.is_empty() {
        return refuse("the files hold no test".to_owned());
    }
    merged.tests.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(merged)
}
