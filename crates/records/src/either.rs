//! Tells benchmark records from a regression snapshot. A file is read once, so it may be a pipe.

use std::io::{BufRead, BufReader, Cursor, Read};

use camino::Utf8Path;

use crate::snapshot::{Result, Snapshot};

const HEAD_BYTES: usize = 1 << 16;

pub enum Either {
    /// Not yet parsed. Whatever is no snapshot comes here, and fails by its line.
    Records(Box<dyn BufRead>),
    Snapshot(Box<Snapshot>),
}

pub fn open(path: &Utf8Path) -> Result<Either> {
    let mut file = fs_err::File::open(path)?;
    let mut head = Vec::new();
    (&mut file).take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    let text = String::from_utf8_lossy(&head);
    let has = |key| text.contains(key);
    // Where git cannot make links, `latest.json` is a text file that names its target.
    let snapshot = if !has("{") && text.trim_end().ends_with(".json") {
        Snapshot::read(path)?
    } else if (has("\"gitCommit\"") || has("\"categories\"")) && !has("\"backend\":") {
        file.read_to_end(&mut head)?;
        Snapshot::parse(&head, path.as_str())?
    } else {
        let whole = BufReader::with_capacity(HEAD_BYTES, Cursor::new(head).chain(file));
        return Ok(Either::Records(Box::new(whole)));
    };
    Ok(Either::Snapshot(Box::new(snapshot)))
}
