//! Reads records together with what a history needs of each: its identity, time and place.

use std::io::{BufRead, Read};
use std::ops::Range;

use jiff::Timestamp;
use records::benchmark::{Key, ReadError, Record, Warning, read_each};
use store::Digest;

use crate::Result;

/// More than `read_each` accepts, so that it is the one to refuse a longer line.
const LONGEST_READ: u64 = 128 << 20;

pub struct Line<'a> {
    pub record: Record,
    pub text: &'a str,
    /// Equal for equal records, however they were spelled.
    pub id: u64,
    pub time: Timestamp,
    /// Counted from where the reading began.
    pub bytes: Range<u64>,
}

pub fn read_lines(
    mut input: impl BufRead,
    origin: &str,
    mut visit: impl FnMut(Line),
) -> Result<Vec<Warning>> {
    let (mut warnings, mut buffer, mut canonical) = (Vec::new(), Vec::new(), Vec::new());
    let mut end = 0;
    for line in 1.. {
        buffer.clear();
        let mut limited = input.by_ref().take(LONGEST_READ);
        let bytes = end..end + limited.read_until(b'\n', &mut buffer)? as u64;
        if bytes.is_empty() {
            break;
        }
        end = bytes.end;
        let refuse = |problem| bad_line(origin, line, problem);
        let mut found = None;
        match read_each(&buffer[..], origin, |record, text| {
            found = Some((record, text.to_owned()))
        }) {
            Ok(cut) => warnings.extend(cut.into_iter().map(|warning| Warning { line, ..warning })),
            Err(ReadError::Line { problem, .. }) => return Err(refuse(problem).into()),
            Err(error) => return Err(error.into()),
        }
        if let Some((record, text)) = found {
            let time = parse_date(&record.date).map_err(refuse)?;
            canonical.clear();
            serde_json::to_writer(&mut canonical, &record)?;
            let (id, text) = (short(Digest::of(&canonical)), text.as_str());
            visit(Line {
                record,
                text,
                id,
                time,
                bytes,
            });
        }
    }
    Ok(warnings)
}

pub fn parse_date(date: &str) -> Result<Timestamp, String> {
    let problem = |_| format!("the date {date:?} is not a time such as \"2026-10-05T04:12:29Z\"");
    date.parse().map_err(problem)
}

pub fn bad_line(origin: &str, line: usize, problem: String) -> ReadError {
    let origin = origin.to_owned();
    ReadError::Line {
        origin,
        line,
        problem,
    }
}

/// Names an item in files and in the page's address.
pub fn item_id(key: Key) -> u64 {
    let mut hash = store::Key::new("history item");
    hash.add_all([key.suite, key.program, key.backend]);
    short(hash.add_all(key.variant).finish())
}

pub fn short(digest: Digest) -> u64 {
    let bytes = digest.0.into_iter().take(8);
    bytes.fold(0, |number, byte| number << 8 | u64::from(byte))
}
