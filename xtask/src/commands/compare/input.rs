//! Reads the two files, each once (they may be pipes), and tells records from snapshots.

use anyhow::{Result, anyhow};
use camino::Utf8Path;
use records::benchmark::RecordFile;
use records::either::{self, Either};
use records::snapshot::Snapshot;

use crate::output::{noteln, terminal_line};

pub enum Input {
    Records(RecordFile),
    Snapshot(Box<Snapshot>),
}

pub fn read_both(old: &Utf8Path, new: &Utf8Path) -> Result<(Input, Input)> {
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| read(new));
        let before = read(old)?;
        let after = reader.join().map_err(|_| anyhow!("cannot read {new}"))??;
        Ok((before, after))
    })
}

pub fn print_warnings(file: &RecordFile) {
    for warning in &file.warnings {
        noteln!("warning: {}", terminal_line(&warning.to_string()));
    }
}

fn read(path: &Utf8Path) -> Result<Input> {
    Ok(match either::open(path)? {
        Either::Records(file) => Input::Records(RecordFile::parse(file, path.as_str())?),
        Either::Snapshot(snapshot) => Input::Snapshot(snapshot),
    })
}
