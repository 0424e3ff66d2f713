//! Adds whole lines to a record file, under a lock.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use camino::Utf8Path;

use super::Record;
use super::read::{CUT_MARK, LONGEST_LINE, is_cut};

/// Makes the file and its directory if need be, even for no records.
pub fn append(path: &Utf8Path, records: &[Record]) -> io::Result<()> {
    let lines: Result<Vec<_>, _> = records.iter().map(serde_json::to_string).collect();
    append_lines(path, lines?)
}

/// Appends lines as [`read_each`](super::read_each) gave them, so that unknown keys survive.
pub fn append_lines(
    path: &Utf8Path,
    lines: impl IntoIterator<Item = impl AsRef<str>>,
) -> io::Result<()> {
    if let Some(dir) = path.parent().filter(|dir| !dir.as_str().is_empty()) {
        fs_err::create_dir_all(dir)?;
    }
    let write = || {
        let mut file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(path)?;
        file.lock()?;
        let mut text = ending_for_last_line(&file)?;
        for line in lines {
            text.extend([line.as_ref(), "\n"]);
        }
        file.write_all(text.as_bytes())
    };
    write().map_err(|error: io::Error| {
        io::Error::new(
            error.kind(),
            format!("failed to append to `{path}`: {error}"),
        )
    })
}

/// A line that a crash cut short is kept and marked, so that readers can tell it from a bad one.
fn ending_for_last_line(file: &File) -> io::Result<String> {
    let length = file.metadata()?.len();
    let tail = |most: usize| {
        let mut bytes = vec![0; length.min(most as u64) as usize];
        let start = length - bytes.len() as u64;
        file.read_exact_at(&mut bytes, start).map(|()| bytes)
    };
    if tail(1)?.iter().all(|&byte| byte == b'\n') {
        return Ok(String::new());
    }
    let tail = tail(LONGEST_LINE)?;
    let last_line = tail.rsplit(|&byte| byte == b'\n').next().unwrap_or(&tail);
    let mark = if is_cut(last_line) { CUT_MARK } else { "" };
    Ok(format!("{mark}\n"))
}
