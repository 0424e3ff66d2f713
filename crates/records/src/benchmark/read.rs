//! Reads record files: ours, Sprite's, or a mix of the two.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use camino::Utf8Path;
use serde_json::Value;

use super::{FORMAT, Metric, Record, sprite};

/// Room for about half a million samples.
pub(super) const LONGEST_LINE: usize = 64 << 20;
/// What an append puts at the end of a line that it finds cut short.
pub(super) const CUT_MARK: &str = " #cut";

#[derive(Debug, Default)]
pub struct RecordFile {
    pub records: Vec<Record>,
    pub warnings: Vec<Warning>,
}

/// A line that was cut short while it was written, and so was skipped.
#[derive(Debug, PartialEq, Eq)]
pub struct Warning {
    pub origin: String,
    pub line: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{origin}:{line}: {problem}")]
    Line {
        origin: String,
        line: usize,
        problem: String,
    },
}

impl RecordFile {
    pub fn read(path: &Utf8Path) -> Result<Self, ReadError> {
        let file = BufReader::with_capacity(1 << 16, fs_err::File::open(path)?);
        Self::parse(file, path.as_str())
    }

    /// `input` may be a `&[u8]`; `origin` names it in messages.
    pub fn parse(input: impl BufRead, origin: &str) -> Result<Self, ReadError> {
        let mut records = Vec::new();
        let warnings = read_each(input, origin, |record, _| records.push(record))?;
        Ok(Self { records, warnings })
    }
}

/// Calls `visit` with each record and its line as written, less the white space around it.
pub fn read_each(
    mut input: impl BufRead,
    origin: &str,
    mut visit: impl FnMut(Record, &str),
) -> Result<Vec<Warning>, ReadError> {
    let mut warnings = Vec::new();
    let mut buffer = Vec::new();
    for line in 1.. {
        buffer.clear();
        let mut limited = input.by_ref().take(LONGEST_LINE as u64 + 1);
        if limited.read_until(b'\n', &mut buffer)? == 0 {
            break;
        }
        match parse_line(&buffer) {
            Ok(Line::Record(record, text)) => visit(record, text),
            Ok(Line::Blank) => {}
            Ok(Line::Cut) => warnings.push(Warning {
                origin: origin.to_owned(),
                line,
            }),
            Err(problem) => {
                let origin = origin.to_owned();
                return Err(ReadError::Line {
                    origin,
                    line,
                    problem,
                });
            }
        }
    }
    Ok(warnings)
}

#[expect(clippy::large_enum_variant, reason = "nearly every line is a record")]
enum Line<'a> {
    Record(Record, &'a str),
    Blank,
    Cut,
}

fn parse_line(raw: &[u8]) -> Result<Line<'_>, String> {
    if raw.len() > LONGEST_LINE {
        return Err(format!("the line is over {} MiB", LONGEST_LINE >> 20));
    }
    let bytes = trim(raw);
    if bytes.is_empty() {
        return Ok(Line::Blank);
    }
    if bytes.ends_with(CUT_MARK.as_bytes()) || (!raw.ends_with(b"\n") && is_cut(raw)) {
        return Ok(Line::Cut);
    }
    let text = str::from_utf8(bytes).map_err(|_| "the line is not UTF-8 text")?;
    if !text.starts_with('{') {
        return Err("not a benchmark record, which is one JSON object on one line".to_owned());
    }
    let record = parse_record(text).map_err(|problem| newer_version(text).unwrap_or(problem))?;
    Ok(Line::Record(record, text))
}

fn parse_record(text: &str) -> Result<Record, String> {
    let mut record: Record = serde_json::from_str(text).map_err(describe)?;
    match record.format {
        0 => sprite::complete(&mut record, serde_json::from_str(text).map_err(describe)?)?,
        1..=FORMAT => {}
        _ => return Err("unknown format".to_owned()),
    }
    for metric in Metric::ALL {
        let samples = record.samples.iter().filter_map(|run| run.value(metric));
        if samples.chain(record.value(metric)).any(|value| value < 0.0) {
            return Err(format!("`{metric}` is negative"));
        }
    }
    Ok(record)
}

/// A newer version may fail to parse in any way, and is then the cause to name.
fn newer_version(text: &str) -> Option<String> {
    let object: Value = serde_json::from_str(text).ok()?;
    let (name, version, newest) = match object["format"].as_u64() {
        Some(version) => ("record format", version, FORMAT),
        None => ("Sprite schema", object["schema"].as_u64()?, sprite::SCHEMA),
    };
    (version > newest.into()).then(|| {
        format!("{name} version {version} is newer than this release reads (up to {newest}); update koru-xtask")
    })
}

/// serde_json saw one line, so its own line number would mislead.
fn describe(error: serde_json::Error) -> String {
    let text = error.to_string();
    let problem = text
        .rsplit_once(" at line ")
        .map_or(&*text, |parts| parts.0);
    format!("bad record: {problem} (column {})", error.column())
}

/// Whether this is the start of a JSON object, and no more.
pub(super) fn is_cut(line: &[u8]) -> bool {
    let line = trim(line);
    line.starts_with(b"{") && serde_json::from_slice::<Value>(line).is_err_and(|e| e.is_eof())
}

/// Files that were joined with `cat` have a byte-order mark on any line.
fn trim(line: &[u8]) -> &[u8] {
    crate::without_bom(line).trim_ascii()
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { origin, line } = self;
        write!(f, "{origin}:{line}: skipped a record that was cut short")
    }
}
