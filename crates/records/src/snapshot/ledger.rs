//! `regression-ledger.tsv`: an append-only row for each test that a full run broke or fixed.

use std::fmt::Write;
use std::io::ErrorKind;

use camino::Utf8Path;

use super::naming::sort_key;
use super::{Error, Result, UNKNOWN_COMMIT, format_time};
use crate::without_bom;

pub const LEDGER_FILE: &str = "regression-ledger.tsv";
const HEADER: &str = "# date\tcommit\tevent\ttest — append-only regression ledger\n";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LedgerEntry {
    /// In the format of a snapshot's timestamp.
    pub timestamp: String,
    pub commit: String,
    pub event: LedgerEvent,
    /// The name of the test's directory, without its category.
    pub test_name: String,
}

/// In the order in which the rows of one run are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LedgerEvent {
    Regressed,
    Fixed,
}

pub struct LedgerFile {
    content: Vec<u8>,
    pub entries: Vec<LedgerEntry>,
}

impl LedgerEvent {
    fn get_label(self) -> &'static str {
        match self {
            Self::Regressed => "regressed",
            Self::Fixed => "fixed",
        }
    }
}

/// A ledger that holds only the header.
impl Default for LedgerFile {
    fn default() -> Self {
        Self {
            content: HEADER.into(),
            entries: Vec::new(),
        }
    }
}

impl LedgerFile {
    /// `None` if there is no file at `path`.
    pub fn read(path: &Utf8Path) -> Result<Option<Self>> {
        match fs_err::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            content => Self::parse(content?, path.as_str()).map(Some),
        }
    }

    /// `origin` names `content` in an error.
    pub fn parse(content: Vec<u8>, origin: &str) -> Result<Self> {
        let mut entries = Vec::new();
        for (line, line_number) in without_bom(&content).split(|&byte| byte == b'\n').zip(1..) {
            entries.extend(parse_line(line).map_err(|cause| Error::MalformedLedger {
                origin: origin.to_owned(),
                line_number,
                cause,
            })?);
        }
        Ok(Self { content, entries })
    }

    /// The file's bytes, unchanged, followed by a row for each of `new_entries`.
    pub fn render_with_entries(&self, mut new_entries: Vec<LedgerEntry>) -> Vec<u8> {
        new_entries.sort_by_cached_key(|entry| (entry.event, sort_key(&entry.test_name)));
        let mut rows = String::new();
        if self.content.last().is_some_and(|&byte| byte != b'\n') {
            rows.push('\n');
        }
        for entry in new_entries {
            let name = entry.test_name.replace(char::is_control, "\u{FFFD}");
            let event = entry.event.get_label();
            let _ = writeln!(
                rows,
                "{}\t{}\t{event}\t{name}",
                entry.timestamp, entry.commit
            );
        }
        [&self.content, rows.as_bytes()].concat()
    }
}

/// `None` for a blank line or a comment.
fn parse_line(line: &[u8]) -> Result<Option<LedgerEntry>, String> {
    let line = str::from_utf8(line)
        .map_err(|_| "the text is not UTF-8")?
        .trim();
    if line.contains('\r') {
        return Err("a carriage return is not followed by a line feed".to_owned());
    }
    if line.is_empty() || line.starts_with('#') {
        return Ok(None);
    }
    let fields: Vec<_> = line.split('\t').map(str::trim).collect();
    let [date, commit, label, test_name] = fields[..] else {
        return Err(format!(
            "expected 4 tab-separated fields (date, commit, event, test), found {}",
            fields.len()
        ));
    };
    let time = date
        .parse()
        .map_err(|_| format!("the date `{date}` is not an RFC 3339 timestamp"))?;
    let is_hash = !commit.is_empty() && commit.bytes().all(|byte| byte.is_ascii_hexdigit());
    if !is_hash && commit != UNKNOWN_COMMIT {
        return Err(format!("the commit `{commit}` is not a hexadecimal hash"));
    }
    let event = [LedgerEvent::Regressed, LedgerEvent::Fixed]
        .into_iter()
        .find(|event| event.get_label() == label)
        .ok_or_else(|| format!("the event `{label}` is neither `regressed` nor `fixed`"))?;
    Ok(Some(LedgerEntry {
        timestamp: format_time(time),
        commit: commit.to_owned(),
        event,
        test_name: test_name.to_owned(),
    }))
}
