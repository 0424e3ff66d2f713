//! Adds to a history directory, and rebuilds what is derived from it.

use std::collections::{BTreeMap, HashSet};
use std::io::{BufWriter, Write};

use camino::Utf8Path;
use records::benchmark::{Record, Warning, append_lines};
use records::points::{FORMAT, Series};
use store::{Digest, Lock, parallel};

use crate::index::{Index, MANIFEST, RECORDS, SERIES};
use crate::input::NewRecord;
use crate::overview::{self, Item};
use crate::page::{self, Site};
use crate::{Error, Input, Result, passes};

pub(crate) const POINTS: &str = "points.json";
pub(crate) const PAGE: &str = "index.html";
pub(crate) const LOCK: &str = ".lock";
/// An import of years of records is compared only this far back, so that the summary stays readable.
const MOST_COMPARED: usize = 2000;
const LONGEST_FILE_STEM: usize = 120;

pub struct Report {
    pub added_records: usize,
    pub added_snapshots: usize,
    /// The records and snapshots that the history already had.
    pub repeats: usize,
    /// The newest of the added records, each after its item's previous one.
    pub pairs: Vec<(Option<Record>, Record)>,
    pub items: Vec<Item>,
    /// Stored lines that a crash cut short.
    pub warnings: Vec<Warning>,
}

/// Creates the history if need be. `on_wait` is called if another process is updating it.
pub fn update(
    dir: &Utf8Path,
    input: &Input,
    site: &Site,
    on_wait: impl FnOnce(),
) -> Result<Report> {
    refuse_foreign(dir)?;
    fs_err::create_dir_all(dir.join(RECORDS))?;
    fs_err::create_dir_all(dir.join(SERIES))?;
    let _lock = Lock::acquire(&dir.join(LOCK), on_wait)?;
    remove_unfinished_files(dir)?;
    let mut index = Index::open(dir)?;
    let (added_snapshots, pass_counts) = passes::add(dir, &input.pass_counts)?;
    let added = append_new(dir, &index, &input.records)?;
    index.catch_up()?;
    let (items, hashes) = write_series_and_points(dir, &index)?;
    let html = page::render(site, &items, &pass_counts)?;
    store::write_atomically(&dir.join(PAGE), html.as_bytes())?;
    index.write_manifest(hashes)?;
    Ok(Report {
        added_records: added.len(),
        added_snapshots,
        repeats: input.records.len() + input.pass_counts.len() - added.len() - added_snapshots,
        pairs: with_previous(&index, &added)?,
        items,
        warnings: index.warnings,
    })
}

/// A mistyped DIR must not cost the user a page of their own.
fn refuse_foreign(dir: &Utf8Path) -> Result<()> {
    if dir.is_file() {
        return Err(Error::at(
            dir,
            "this is a file; the history's directory comes first, as in `history DIR FILE...`",
        ));
    }
    let has = |name| dir.join(name).exists();
    let is_history = has(RECORDS) && (has(POINTS) || has(MANIFEST));
    match [PAGE, POINTS].into_iter().find(|name| has(name)) {
        Some(name) if !is_history => Err(Error::at(
            dir,
            format!(
                "this is not a history, and its {name} would be overwritten; name a new directory"
            ),
        )),
        _ => Ok(()),
    }
}

/// A kill leaves behind the temporary file of `write_atomically`.
fn remove_unfinished_files(dir: &Utf8Path) -> Result<()> {
    for entry in dir.join(SERIES).read_dir_utf8()? {
        let entry = entry?;
        if entry.file_name().starts_with(".tmp") {
            fs_err::remove_file(entry.path())?;
        }
    }
    Ok(())
}

/// Returns the ids of the records that were not there yet.
fn append_new(dir: &Utf8Path, index: &Index, records: &[NewRecord]) -> Result<HashSet<u64>> {
    let mut added = HashSet::new();
    let mut by_suite: BTreeMap<&str, Vec<&NewRecord>> = BTreeMap::new();
    for record in records {
        let series = index.series.get(&record.item);
        let is_stored = series.is_some_and(|series| series.has(record.id, record.time));
        if !is_stored && added.insert(record.id) {
            by_suite.entry(&record.suite).or_default().push(record);
        }
    }
    for (suite, records) in &by_suite {
        let path = dir.join(RECORDS).join(file_name(suite));
        append_lines(&path, records.iter().map(|record| &record.line))?;
    }
    Ok(added)
}

/// A suite's name is any text, and a file's is not.
fn file_name(suite: &str) -> String {
    let mut stem = String::new();
    for byte in suite.bytes() {
        if byte.is_ascii_alphanumeric()
            || b"-_".contains(&byte)
            || (byte == b'.' && !stem.is_empty())
        {
            stem.push(byte.into());
        } else {
            stem += &format!("%{byte:02X}");
        }
    }
    if stem.is_empty() || stem.len() > LONGEST_FILE_STEM {
        stem = format!("{stem:.LONGEST_FILE_STEM$}%{:.8}", Digest::of(suite));
    }
    stem + ".jsonl"
}

/// Returns the items in the order of their names, and the hashes of their files.
fn write_series_and_points(
    dir: &Utf8Path,
    index: &Index,
) -> Result<(Vec<Item>, BTreeMap<u64, u64>)> {
    let mut all: Vec<_> = index.series.iter().collect();
    all.sort_by_key(|(_, series)| series.key());
    let write_series = |&(&id, series): &(&u64, &Series)| -> Result<_> {
        let notes = overview::Notes::of(series);
        let hash = index.write_series(id, series, &notes)?;
        Ok((Item::of(id, hash, series, &notes), (id, hash)))
    };
    let mut points_written = Ok(());
    let written = std::thread::scope(|scope| {
        scope.spawn(|| points_written = write_points(dir, all.iter().map(|(_, series)| *series)));
        parallel::map(&all, parallel::cores(), write_series)
    });
    points_written?;
    written.into_iter().collect()
}

/// Streams the file, which is large, from among the series, where a kill's litter is cleared away.
fn write_points<'a>(dir: &Utf8Path, all: impl Iterator<Item = &'a Series>) -> Result<()> {
    let unfinished = dir.join(SERIES).join(".tmp-points");
    let mut file = BufWriter::with_capacity(1 << 20, fs_err::File::create(&unfinished)?);
    write!(file, "{{\"format\":{FORMAT},\"points\":[")?;
    for (number, point) in all.flat_map(Series::public_points).enumerate() {
        file.write_all(if number == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut file, &point)?;
    }
    file.write_all(b"\n]}\n")?;
    file.flush()?;
    Ok(fs_err::rename(unfinished, dir.join(POINTS))?)
}

fn with_previous(index: &Index, added: &HashSet<u64>) -> Result<Vec<(Option<Record>, Record)>> {
    let mut pairs = Vec::new();
    for series in index.series.values() {
        let previous = std::iter::once(None).chain(series.points.iter().map(Some));
        pairs.extend(
            previous
                .zip(&series.points)
                .filter(|(_, point)| added.contains(&point.id)),
        );
    }
    pairs.sort_by_key(|(_, point)| std::cmp::Reverse(point.time));
    pairs.truncate(MOST_COMPARED);
    let mut records = Vec::new();
    for (previous, point) in pairs {
        let previous = previous.map(|previous| index.record(previous.source));
        records.push((previous.transpose()?, index.record(point.source)?));
    }
    Ok(records)
}
