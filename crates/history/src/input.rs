//! The files to add. They are read and checked whole before a history is touched.

use std::io::BufRead;

use camino::{Utf8Path, Utf8PathBuf};
use records::benchmark::Warning;
use records::either::{self, Either};
use records::points::PassCount;
use records::snapshot::Snapshot;

use crate::lines::{item_id, parse_date, read_lines};
use crate::{Error, Result};

#[derive(Default)]
pub struct Input {
    pub(crate) records: Vec<NewRecord>,
    pub(crate) pass_counts: Vec<PassCount>,
    /// Each failed run, as its item and what went wrong.
    pub failures: Vec<(String, String)>,
    /// The lines that were cut short.
    pub warnings: Vec<Warning>,
}

pub(crate) struct NewRecord {
    pub item: u64,
    pub id: u64,
    pub time: jiff::Timestamp,
    pub suite: String,
    pub line: String,
}

impl Input {
    /// Each file holds benchmark records, or is a regression snapshot.
    pub fn read(paths: &[Utf8PathBuf]) -> Result<Self> {
        let mut input = Self::default();
        for path in paths {
            match either::open(path)? {
                Either::Records(file) => input.add_records(file, path)?,
                Either::Snapshot(snapshot) => input.add_snapshot(&snapshot, path)?,
            }
        }
        Ok(input)
    }

    fn add_snapshot(&mut self, snapshot: &Snapshot, path: &Utf8Path) -> Result<()> {
        let count = PassCount::of(snapshot);
        parse_date(&count.date).map_err(|problem| Error::at(path, problem))?;
        self.pass_counts.push(count);
        Ok(())
    }

    fn add_records(&mut self, file: impl BufRead, path: &Utf8Path) -> Result<()> {
        let earlier = self.records.len();
        let warnings = read_lines(file, path.as_str(), |line| {
            let record = line.record;
            if record.status.is_failure() {
                self.failures
                    .push((record.key().to_string(), record.problem()));
            }
            self.records.push(NewRecord {
                item: item_id(record.key()),
                id: line.id,
                time: line.time,
                suite: record.suite,
                line: line.text.to_owned(),
            });
        })?;
        if self.records.len() == earlier {
            return Err(Error::at(path, "the file holds no whole record"));
        }
        self.warnings.extend(warnings);
        Ok(())
    }
}
