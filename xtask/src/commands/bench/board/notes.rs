//! What a reader has to know before trusting a board.

use std::collections::{BTreeMap, BTreeSet};

use analysis::board::{BUCKETS, Board, Gap, Lean, Standing, Statistic, Task};
use records::benchmark::{Record, Selection};

use crate::output::{Document, plural};

/// The standings as notes, for a format that has room for only one table.
pub fn add_standings(document: &mut Document, board: &Board) {
    for (index, backend) in board.contenders().iter().enumerate() {
        let standing = Standing::of(&board.tasks, index);
        let Some(geomean) = standing.geomean else {
            continue;
        };
        let buckets = BUCKETS.iter().zip(standing.buckets);
        let buckets = list(buckets.map(|((name, _), count)| format!("{name} {count}")));
        let (compared, tasks) = (standing.compared, board.tasks.len());
        document.note(format!(
            "{backend}: geomean {geomean:.4} over {compared} of {tasks} tasks; speed-ups: {buckets}."
        ));
    }
}

/// These go first, so that nobody takes part of a board for the whole.
pub fn add_coverage(document: &mut Document, board: &Board) {
    coverage(board)
        .into_iter()
        .for_each(|note| document.note(note));
}

pub fn add_conditions(document: &mut Document, board: &Board) {
    let notes = (method(board).into_iter())
        .chain(bases(board))
        .chain(origin(board))
        .chain(departures(board));
    notes.for_each(|note| document.note(note));
}

/// A note for each suite that lacks programs, and each program that lacks variants.
fn partial(board: &Board) -> Vec<String> {
    let mut notes = Vec::new();
    let mut check = |shown, tasks: &[Task], whole: fn(Selection) -> Option<usize>, what: String| {
        let records = tasks.iter().flat_map(|task| task.records());
        let whole = records.filter_map(|record| whole(record.selection?)).max();
        if let Some(whole) = whole.filter(|&whole| whole > shown) {
            notes.push(format!(
                "PARTIAL: a filtered or unfinished run, with {shown} of the {whole} {what}."
            ));
        }
    };
    for tasks in board.suites() {
        let programs: Vec<_> = tasks.chunk_by(|a, b| a.program == b.program).collect();
        let suite = tasks[0].suite;
        let what = format!("programs of {suite}");
        check(programs.len(), tasks, |part| Some(part.of), what);
        for tasks in programs {
            let what = format!("variants of {suite}/{}", tasks[0].program);
            check(tasks.len(), tasks, |part| part.variants, what);
        }
    }
    notes
}

fn coverage(board: &Board) -> Vec<String> {
    let mut notes = partial(board);
    for (index, backend) in board.backends.iter().enumerate() {
        let mut gaps: BTreeMap<&str, usize> = BTreeMap::new();
        for gap in board
            .tasks
            .iter()
            .filter_map(|task| task.entries[index].gap)
        {
            *gaps.entry(Gap::kind(gap)).or_default() += 1;
        }
        if !gaps.is_empty() {
            let gaps = list(gaps.iter().map(|(kind, count)| format!("{count} {kind}")));
            let tasks = plural(board.tasks.len(), "task");
            notes.push(format!("INCOMPLETE: of {tasks}, {backend} has {gaps}."));
        }
    }
    let absent = board.records().flat_map(|record| &record.absent);
    let absent = list(
        absent
            .filter(|name| !board.backends.contains(&name.as_str()))
            .collect::<BTreeSet<_>>(),
    );
    if !absent.is_empty() {
        notes.push(format!("Not run for want of their tools: {absent}."));
    }
    notes
}

fn method(board: &Board) -> Vec<String> {
    let timed = board.tasks.iter().flat_map(|task| &task.entries);
    let timed = timed.filter(|entry| entry.time.is_some());
    let counts = timed.filter_map(|entry| Some(entry.record?.samples.len().max(1)));
    let counts: BTreeSet<usize> = counts.collect();
    let Some((&fewest, &most)) = counts.first().zip(counts.last()) else {
        return Vec::new();
    };
    let range = if fewest == most {
        String::new()
    } else {
        format!("{fewest} to ")
    };
    let statistic = match board.statistic {
        Statistic::Minimum => "minimum",
        Statistic::Median => "median",
    };
    let mut notes = vec![format!(
        "Each time is the {statistic} of {range}{}.",
        plural(most, "run")
    )];
    let apart = board
        .tasks
        .iter()
        .filter(|task| !task.is_interleaved())
        .count();
    if apart > 0 {
        let tasks = plural(apart, "task");
        notes.push(format!("On {tasks} the backends were not interleaved, so the ratios include the machine's drift."));
    }
    notes
}

fn bases(board: &Board) -> Vec<String> {
    let mut sides = Vec::new();
    for (index, backend) in board.backends.iter().enumerate() {
        let entries = board.tasks.iter().map(|task| &task.entries[index]);
        let timed = entries.filter_map(|entry| entry.time.and(entry.record));
        let bases: BTreeSet<_> = timed.map(|record| record.basis).collect();
        if !bases.is_empty() {
            sides.push(format!("{backend}: {}", list(bases)));
        }
    }
    let mut notes =
        Vec::from_iter((!sides.is_empty()).then(|| format!("Timing basis. {}.", sides.join("; "))));
    let reference = board.reference();
    for (index, backend) in board.contenders().iter().enumerate() {
        for (lean, count) in Standing::of(&board.tasks, index).leans {
            let tasks = plural(count, "task");
            let leans = |whole, window| {
                format!(
                    "On {tasks} {whole} is timed as a whole process and {window} by a window inside it. That leans against {whole}."
                )
            };
            notes.push(match lean {
                Lean::AgainstContender => leans(*backend, reference),
                Lean::AgainstReference => leans(reference, *backend),
                Lean::Unknown => format!("On {tasks} {backend} and {reference} are timed by different kinds of window. That may lean either way."),
            });
        }
    }
    notes
}

fn origin(board: &Board) -> Vec<String> {
    let mut notes = vec![format!("Machine: {}.", board.machine)];
    for (machine, count) in &board.other_machines {
        let records = plural(*count, "record");
        notes.push(format!(
            "Left out: {records} from another machine ({machine}); see --machine."
        ));
    }
    let mut add = |name: &str, values_of: fn(&Record) -> Vec<String>| {
        let values: BTreeSet<String> = board.records().flat_map(values_of).collect();
        if !values.is_empty() {
            notes.push(format!("{name}: {}.", list(values)));
        }
    };
    add("Size", |record| Vec::from_iter(record.size.clone()));
    add("Commit", |record| Vec::from_iter(record.commit.clone()));
    add("Tools", |record| {
        let named = |(tool, version): (&String, &String)| {
            if version.contains(tool) {
                version.clone()
            } else {
                format!("{tool} {version}")
            }
        };
        record.meta.tools.iter().map(named).collect()
    });
    notes
}

/// What several backends or variants of a program state alike is said once.
fn departures(board: &Board) -> Vec<String> {
    let mut stated: BTreeMap<_, BTreeSet<&str>> = BTreeMap::new();
    for record in board.records() {
        for text in &record.departures {
            let backends = stated
                .entry((&record.suite, &record.program, text))
                .or_default();
            backends.insert(&record.backend);
        }
    }
    let note = |((suite, program, text), backends)| {
        format!(
            "{suite}/{program} ({}) departs from the reference algorithm: {text}",
            list(backends)
        )
    };
    stated.into_iter().map(note).collect()
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}
