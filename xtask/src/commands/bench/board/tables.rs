//! A board's two tables: the standings, and the tasks.

use analysis::board::{BUCKETS, Board, Entry, Gap, Standing, Task};

use crate::output::{Cell, DOUBTFUL, Table, ratio, seconds};

pub fn title(board: &Board) -> String {
    let reference = board.reference();
    match board.contenders() {
        [] => format!("{reference}, with no other backend to compare"),
        names => format!("{} against {reference}", names.join(", ")),
    }
}

/// A row for each backend, and before it one for each suite if there are several.
pub fn standings(board: &Board) -> Table {
    let buckets = BUCKETS.map(|(name, _)| format!(">{name}"));
    let headings = ["backend", "suite", ">tasks", ">geomean ratio", ">speed-up"];
    let mut table = Table::new(
        headings
            .into_iter()
            .chain(buckets.iter().map(String::as_str)),
    );
    let mut groups: Vec<_> = board
        .suites()
        .map(|tasks| (tasks[0].suite, tasks))
        .collect();
    if groups.len() > 1 {
        groups.push(("all", &board.tasks));
    }
    for (index, backend) in board.contenders().iter().enumerate() {
        for &(suite, tasks) in &groups {
            let standing = Standing::of(tasks, index);
            let Some(geomean) = standing.geomean else {
                continue;
            };
            let cells = [
                backend.to_string(),
                suite.to_owned(),
                format!("{} of {}", standing.compared, tasks.len()),
                ratio(geomean),
                format!("{}x", ratio(1.0 / geomean)),
            ];
            table.row(
                cells
                    .into_iter()
                    .chain(standing.buckets.map(|n| n.to_string())),
            );
        }
    }
    table
}

pub fn tasks(board: &Board) -> Table {
    let reference = board.reference();
    let times = board.backends.iter().map(|name| format!(">{name}"));
    let ratios = board
        .contenders()
        .iter()
        .map(|name| format!(">{name} / {reference}"));
    let mut table = Table::new(headings(times, ratios));
    for task in &board.tasks {
        let trouble = Cell::styled(
            trouble(board, task, |gap| *gap != Gap::NotInSuite),
            DOUBTFUL,
        );
        table.row(row(board, task, seconds, ratio).chain([trouble]));
    }
    table.without_empty_columns()
}

/// With two backends, these are the columns of Koru's own board file.
pub fn tasks_as_data(board: &Board) -> Table {
    let times = board.backends.iter().map(|name| format!("{name}_s"));
    let ratios = board
        .contenders()
        .iter()
        .map(|name| match board.contenders() {
            [_] => "ratio".to_owned(),
            _ => format!("{name}_ratio"),
        });
    let mut table = Table::new(headings(times, ratios));
    for task in &board.tasks {
        let trouble = Some(trouble(board, task, |_| true)).filter(|text| !text.is_empty());
        let status = Cell::from(trouble.unwrap_or("ok".to_owned()));
        let cells = row(
            board,
            task,
            |time| format!("{time:.9}"),
            |ratio| format!("{ratio:.6}"),
        );
        table.row(cells.chain([status]));
    }
    table
}

fn headings(
    times: impl Iterator<Item = String>,
    ratios: impl Iterator<Item = String>,
) -> impl Iterator<Item = String> {
    let task = std::iter::once("task".to_owned());
    task.chain(times).chain(ratios).chain(["status".to_owned()])
}

fn row(
    board: &Board,
    task: &Task,
    show_time: fn(f64) -> String,
    show_ratio: fn(f64) -> String,
) -> impl Iterator<Item = Cell> {
    let times = task
        .entries
        .iter()
        .map(move |entry| entry.time.map(show_time));
    let contenders = task.entries.iter().take(board.contenders().len());
    let ratios = contenders.map(move |entry| entry.ratio.map(show_ratio));
    let numbers = times.chain(ratios).map(Option::unwrap_or_default);
    std::iter::once(board.name_of(task))
        .chain(numbers)
        .map(Cell::from)
}

fn trouble(board: &Board, task: &Task, is_shown: fn(&Gap) -> bool) -> String {
    let describe = |(entry, backend): (&Entry, &&str)| {
        Some(format!("{backend} {}", entry.gap.filter(is_shown)?))
    };
    let gaps = task
        .entries
        .iter()
        .zip(&board.backends)
        .filter_map(describe);
    gaps.collect::<Vec<_>>().join("; ")
}
