//! Keeps a branch's record files small: git compresses a changed file whole, and hosts refuse huge ones.

use std::io::{self, BufRead, BufReader, Read};

use camino::Utf8Path;

const FULL_FILE: u64 = 8 << 20;

/// Moves the oldest lines of each full `SUITE.jsonl` to `SUITE~N.jsonl`. Returns whether there was one.
pub fn split_full_files(records: &Utf8Path) -> io::Result<bool> {
    let mut has_split = false;
    for entry in store::list_dir(records, |name| {
        name.ends_with(".jsonl") && !name.contains('~')
    })? {
        let path = records.join(entry.path);
        if fs_err::metadata(&path)?.len() > FULL_FILE {
            split(&path)?;
            has_split = true;
        }
    }
    Ok(has_split)
}

fn split(path: &Utf8Path) -> io::Result<()> {
    let stem = path.file_stem().unwrap_or_default();
    let names = (1..).map(|number| path.with_file_name(format!("{stem}~{number}.jsonl")));
    let mut file = BufReader::new(fs_err::File::open(path)?);
    let mut part = Vec::new();
    for free in names.filter(|name| !name.exists()) {
        part.clear();
        (&mut file).take(FULL_FILE).read_to_end(&mut part)?;
        file.read_until(b'\n', &mut part)?;
        if (part.len() as u64) < FULL_FILE {
            break;
        }
        fs_err::write(free, &part)?;
    }
    fs_err::write(path, part)
}
