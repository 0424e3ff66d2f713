//! `regression.jsonl`: the regression suite's counts, a line for each snapshot.

use std::collections::HashSet;
use std::io::ErrorKind;

use camino::Utf8Path;
use records::points::{FORMAT, PassCount};
use serde::Serialize;

use crate::Result;
use crate::lines::{bad_line, parse_date};

const FILE_NAME: &str = "regression.jsonl";

#[derive(Serialize)]
pub struct Dated {
    /// Milliseconds since 1970.
    time: i64,
    #[serde(flatten)]
    count: PassCount,
}

/// Adds the counts that are new. Returns how many that is, and all of them, oldest first.
pub fn add(dir: &Utf8Path, counts: &[PassCount]) -> Result<(usize, Vec<Dated>)> {
    let path = dir.join(FILE_NAME);
    let mut text = match fs_err::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        text => text?,
    };
    let stored = parse(&text, &path)?;
    let mut known: HashSet<_> = stored.iter().map(|dated| &dated.count).collect();
    let new: Vec<_> = counts.iter().filter(|count| known.insert(count)).collect();
    if new.is_empty() {
        return Ok((0, stored));
    }
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    for count in &new {
        text.extend([&serde_json::to_string(count)?, "\n"]);
    }
    store::write_durably(&path, text.as_bytes())?;
    Ok((new.len(), parse(&text, &path)?))
}

fn parse(text: &str, path: &Utf8Path) -> Result<Vec<Dated>> {
    let mut counts = Vec::new();
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        if !line.trim().is_empty() {
            counts.push(
                parse_line(line).map_err(|problem| bad_line(path.as_str(), number, problem))?,
            );
        }
    }
    counts.sort_by_key(|dated| dated.time);
    Ok(counts)
}

fn parse_line(line: &str) -> Result<Dated, String> {
    let count: PassCount = serde_json::from_str(line).map_err(|error| error.to_string())?;
    if count.format > FORMAT {
        return Err(format!(
            "format {} is newer than this release reads; update koru-xtask",
            count.format
        ));
    }
    let time = parse_date(&count.date)?.as_millisecond();
    Ok(Dated { time, count })
}
