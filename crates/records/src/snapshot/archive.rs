//! Reads all the snapshots of a directory at little more than the cost of copying their bytes.
//!
//! One run differs from the last in a few categories. A category whose bytes are those of one in
//! the previous file is not parsed again, and both runs share its rows. So do categories that
//! differ only in their timings, which a history does not keep.

use std::collections::HashSet;
use std::num::NonZero;
use std::ops::Range;
use std::sync::Arc;
use std::thread;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::format::Category;
use super::{Error, Result, Snapshot, TestRow, directory};

/// Each thread parses its first file in full, so a short list is not worth splitting.
const FEWEST_FILES_PER_THREAD: usize = 16;

pub struct Archive {
    /// Oldest first, ending with the latest snapshot.
    pub runs: Vec<Run>,
    /// Why each file that is not among the runs could not be read.
    pub unreadable: Vec<Error>,
}

/// As much of a snapshot as its history needs.
#[derive(Debug, Default)]
pub struct Run {
    pub timestamp: String,
    pub git_commit: String,
    pub harness: Option<String>,
    categories: Vec<Arc<[TestRow]>>,
}

impl Archive {
    pub fn read(dir: &Utf8Path) -> Result<Self> {
        let mut runs = Vec::new();
        let mut unreadable = Vec::new();
        for run in read_in_parallel(&directory::list(dir)?) {
            match run {
                Ok(run) => runs.push(run),
                Err(error) => unreadable.push(error),
            }
        }
        // `latest.json` can be a copy whose original is gone, or name an older file after a merge.
        if let Some(latest) = Snapshot::latest(dir)? {
            match runs
                .iter()
                .rposition(|run| run.timestamp == latest.timestamp)
            {
                Some(place) => runs[place..].rotate_left(1),
                None => runs.push(latest.into()),
            }
        }
        Ok(Self { runs, unreadable })
    }

    /// Inserts each of `runs` whose timestamp is new, in time order. The latest run stays last.
    pub fn insert_runs(&mut self, mut runs: Vec<Run>) {
        let mut timestamps: HashSet<_> =
            self.runs.iter().map(|run| run.timestamp.clone()).collect();
        runs.retain(|run| timestamps.insert(run.timestamp.clone()));
        let latest = self.runs.pop();
        self.runs.append(&mut runs);
        self.runs.sort_by(|a, b| a.timestamp.cmp(&b.timestamp));
        self.runs.extend(latest);
    }
}

impl Run {
    /// A run that has no snapshot, and of which only `rows` are known.
    pub fn from_rows(timestamp: &str, git_commit: &str, rows: Vec<TestRow>) -> Self {
        Self {
            timestamp: timestamp.to_owned(),
            git_commit: git_commit.to_owned(),
            harness: None,
            categories: vec![rows.into()],
        }
    }

    pub fn add_rows(&mut self, rows: Vec<TestRow>) {
        self.categories.push(rows.into());
    }

    pub fn tests(&self) -> impl Iterator<Item = &TestRow> {
        self.categories().flatten()
    }

    /// Runs share the rows of a category that did not change, so its address identifies them.
    pub fn categories(&self) -> impl Iterator<Item = &[TestRow]> {
        self.categories.iter().map(|rows| &**rows)
    }
}

impl From<Snapshot> for Run {
    fn from(snapshot: Snapshot) -> Self {
        Self {
            timestamp: snapshot.timestamp,
            git_commit: snapshot.git_commit,
            harness: snapshot.harness,
            categories: vec![snapshot.rows.into_iter().map(remove_timing).collect()],
        }
    }
}

fn read_in_parallel(paths: &[Utf8PathBuf]) -> Vec<Result<Run>> {
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    let share = paths.len().div_ceil(threads).max(FEWEST_FILES_PER_THREAD);
    thread::scope(|scope| {
        let spawn = |paths| scope.spawn(move || read_in_order(paths));
        let readers: Vec<_> = paths.chunks(share).map(spawn).collect();
        let shares = readers.into_iter().map(|reader| reader.join());
        shares
            .flat_map(|runs| runs.expect("no reader panics"))
            .collect()
    })
}

fn read_in_order(paths: &[Utf8PathBuf]) -> Vec<Result<Run>> {
    let mut parser = RunParser::default();
    let read_run = |path: &Utf8PathBuf| parser.parse(fs_err::read(path)?, path.as_str());
    paths.iter().map(read_run).collect()
}

fn remove_timing(row: TestRow) -> TestRow {
    TestRow {
        timing: None,
        ..row
    }
}

/// Parses a series of snapshots, sharing the rows that each has in common with the previous one.
#[derive(Default)]
pub struct RunParser {
    previous: File,
}

impl RunParser {
    /// `origin` names `bytes` in an error.
    pub fn parse(&mut self, bytes: Vec<u8>, origin: &str) -> Result<Run> {
        let mut current = File {
            bytes,
            categories: Vec::new(),
        };
        let Some(run) = current.scan(&self.previous) else {
            // The whole-file parser says what is wrong, and where.
            return Snapshot::parse(&current.bytes, origin).map(Run::from);
        };
        self.previous = current;
        Ok(run)
    }
}

#[derive(Default)]
struct File {
    bytes: Vec<u8>,
    /// Where each category is in `bytes`, and its rows.
    categories: Vec<(Range<usize>, Arc<[TestRow]>)>,
}

impl File {
    fn scan(&mut self, previous: &Self) -> Option<Run> {
        let mut run = Run::default();
        let mut json = Cursor { rest: &self.bytes };
        json.each(b'{', b'}', |json| {
            let key: &str = json.value()?;
            json.expect(b':')?;
            match key {
                "timestamp" => run.timestamp = json.value()?,
                "gitCommit" => run.git_commit = json.value()?,
                "harness" => run.harness = json.value()?,
                "categories" => json.each(b'[', b']', |json| {
                    let start = self.bytes.len() - json.rest.len();
                    let rows = previous.take_known(json, self.categories.len());
                    let parse = || {
                        let rows = json.value::<Category>()?.into_rows().map(remove_timing);
                        Some(previous.intern_rows(rows.collect()))
                    };
                    let rows = rows.or_else(parse)?;
                    self.categories
                        .push((start..self.bytes.len() - json.rest.len(), rows));
                    Some(())
                })?,
                _ => _ = json.value::<IgnoredAny>()?,
            }
            Some(())
        })?;
        run.categories
            .extend(self.categories.iter().map(|(_, rows)| Arc::clone(rows)));
        let whole = json.rest.trim_ascii().is_empty() && !run.timestamp.is_empty();
        (whole && !run.categories.is_empty()).then_some(run)
    }

    /// This file's own copy of `rows`, if it has a category that equals them.
    fn intern_rows(&self, rows: Arc<[TestRow]>) -> Arc<[TestRow]> {
        let mut categories = self.categories.iter().map(|(_, known)| known);
        categories
            .find(|known| **known == rows)
            .cloned()
            .unwrap_or(rows)
    }

    /// Steps over the next category if this file has the same one, most likely at `place`.
    fn take_known(&self, json: &mut Cursor, place: usize) -> Option<Arc<[TestRow]>> {
        let (before, after) = self.categories.split_at(place.min(self.categories.len()));
        after.iter().chain(before).find_map(|(range, rows)| {
            json.rest = json.rest.strip_prefix(&self.bytes[range.clone()])?;
            Some(Arc::clone(rows))
        })
    }
}

/// Walks the punctuation of one object or array, and leaves its values to `serde_json`.
struct Cursor<'a> {
    rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    fn each(
        &mut self,
        open: u8,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.expect(open)?;
        item(self)?;
        while self.expect(b',').is_some() {
            item(self)?;
        }
        self.expect(close)
    }

    fn expect(&mut self, mark: u8) -> Option<()> {
        self.rest = self.rest.trim_ascii_start().strip_prefix(&[mark])?;
        Some(())
    }

    fn value<T: Deserialize<'a>>(&mut self) -> Option<T> {
        let mut values = serde_json::Deserializer::from_slice(self.rest).into_iter();
        let value = values.next()?.ok()?;
        self.rest = &self.rest[values.byte_offset()..];
        Some(value)
    }
}
