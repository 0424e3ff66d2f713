//! `series/`: each item's points. The page draws them, and they spare an update from reading
//! years of records again.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};

use camino::{Utf8Path, Utf8PathBuf};
use records::benchmark::{Record, RecordFile, Warning};
use records::points::{Series, Source};
use serde::{Deserialize, Serialize};
use store::{Digest, parallel};

use crate::lines::{item_id, read_lines, short};
use crate::{Error, Result};

pub const RECORDS: &str = "records";
pub const SERIES: &str = "series";
pub const MANIFEST: &str = "series/index.json";
/// How much of a record file's end is hashed, to notice that it was replaced or edited.
const TAIL_BYTES: u64 = 64 << 10;
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub struct Index {
    dir: Utf8PathBuf,
    files: Vec<Covered>,
    /// By item id.
    pub series: BTreeMap<u64, Series>,
    /// The stored lines that were found cut short.
    pub warnings: Vec<Warning>,
}

/// Written last, so that the index is trusted only after an update that ran to its end.
#[derive(Serialize, Deserialize)]
struct Manifest {
    version: String,
    files: Vec<Covered>,
    /// The hash of each item's file.
    series: BTreeMap<u64, u64>,
}

/// A record file, as it was when it was indexed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Covered {
    name: String,
    length: u64,
    tail: Digest,
}

impl Index {
    /// The stored index if it matches the records, or else a new one.
    pub fn open(dir: &Utf8Path) -> Result<Self> {
        let mut index = Self {
            dir: dir.to_owned(),
            files: Vec::new(),
            series: BTreeMap::new(),
            warnings: Vec::new(),
        };
        if let Some((files, series)) = load(dir, &record_files(dir)?) {
            (index.files, index.series) = (files, series);
        }
        index.catch_up()?;
        Ok(index)
    }

    /// Takes in what has been appended to the record files.
    pub fn catch_up(&mut self) -> Result<()> {
        for now in record_files(&self.dir)? {
            let known = self.files.iter().position(|file| file.name == now.name);
            let number = known.unwrap_or(self.files.len());
            let covered = self.files.get(number).map_or(0, |file| file.length);
            let path = self.dir.join(RECORDS).join(&now.name);
            let mut start = covered.saturating_sub(1);
            let mut new_part = read_part(&path, start, now.length.saturating_sub(start))?;
            if covered > 0 {
                // The end of the last covered line, with the mark that an append gives a cut one.
                start += new_part.skip_until(b'\n')? as u64;
            }
            let warnings = read_lines(new_part, path.as_str(), |line| {
                let (key, bytes) = (line.record.key(), line.bytes);
                let source = Source(number, start + bytes.start, bytes.end - bytes.start);
                let series = self.series.entry(item_id(key));
                let series = series.or_insert_with(|| Series::new(key));
                series.push(&line.record, line.id, line.time, source);
            })?;
            self.warnings.extend(warnings);
            match known {
                Some(_) => self.files[number] = now,
                None => self.files.push(now),
            }
        }
        self.series.values_mut().for_each(Series::sort);
        Ok(())
    }

    pub fn record(&self, Source(file, start, length): Source) -> Result<Record> {
        let path = self.dir.join(RECORDS).join(&self.files[file].name);
        let parsed = RecordFile::parse(read_part(&path, start, length)?, path.as_str());
        let stale = || {
            Error::at(
                &path,
                format!("the file was edited; delete {MANIFEST} beside it"),
            )
        };
        let record = parsed.ok().and_then(|mut file| file.records.pop());
        record.ok_or_else(stale)
    }

    /// Writes a script that hands the series to the page, and returns its hash.
    pub fn write_series(&self, id: u64, series: &Series, notes: &impl Serialize) -> Result<u64> {
        let mut script = format!("addSeries(\"{id:016x}\",\n").into_bytes();
        serde_json::to_writer(&mut script, series)?;
        script.extend(b"\n,");
        serde_json::to_writer(&mut script, notes)?;
        script.extend(b");\n");
        store::write_atomically(&series_path(&self.dir, id), &script)?;
        Ok(short(Digest::of(&script)))
    }

    /// `hashes` are those of the files written, by item id. Any other item's file is removed.
    pub fn write_manifest(&self, hashes: BTreeMap<u64, u64>) -> Result<()> {
        let manifest = Manifest {
            version: VERSION.to_owned(),
            files: self.files.clone(),
            series: hashes,
        };
        store::write_atomically(&self.dir.join(MANIFEST), &serde_json::to_vec(&manifest)?)?;
        for entry in self.dir.join(SERIES).read_dir_utf8()? {
            let entry = entry?;
            let stem = entry
                .file_name()
                .strip_suffix(".js")
                .filter(|stem| stem.len() == 16);
            let id = stem.and_then(|stem| u64::from_str_radix(stem, 16).ok());
            if id.is_some_and(|id| !self.series.contains_key(&id)) {
                fs_err::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}

fn load(dir: &Utf8Path, files: &[Covered]) -> Option<(Vec<Covered>, BTreeMap<u64, Series>)> {
    let manifest: Manifest =
        serde_json::from_slice(&fs_err::read(dir.join(MANIFEST)).ok()?).ok()?;
    let is_unchanged = |file| files.contains(file);
    if manifest.version != VERSION || !manifest.files.iter().all(is_unchanged) {
        return None;
    }
    let series = parallel::map(manifest.series, parallel::cores(), |(id, hash)| {
        let script = fs_err::read_to_string(series_path(dir, id)).ok()?;
        let json = script
            .lines()
            .nth(1)
            .filter(|_| short(Digest::of(&script)) == hash)?;
        Some((id, serde_json::from_str(json).ok()?))
    });
    Some((manifest.files, series.into_iter().collect::<Option<_>>()?))
}

fn series_path(dir: &Utf8Path, id: u64) -> Utf8PathBuf {
    dir.join(SERIES).join(format!("{id:016x}.js"))
}

fn record_files(dir: &Utf8Path) -> Result<Vec<Covered>> {
    let mut files = Vec::new();
    for entry in dir.join(RECORDS).read_dir_utf8()? {
        let entry = entry?;
        if entry.path().extension() == Some("jsonl") && !entry.file_name().starts_with('.') {
            let length = fs_err::metadata(entry.path())?.len();
            let mut tail = Vec::new();
            read_part(entry.path(), length.saturating_sub(TAIL_BYTES), TAIL_BYTES)?
                .read_to_end(&mut tail)?;
            let (name, tail) = (entry.file_name().to_owned(), Digest::of(tail));
            files.push(Covered { name, length, tail });
        }
    }
    files.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(files)
}

fn read_part(path: &Utf8Path, start: u64, length: u64) -> Result<BufReader<impl Read>> {
    let mut file = fs_err::File::open(path)?;
    file.seek(SeekFrom::Start(start))?;
    Ok(BufReader::with_capacity(1 << 16, file.take(length)))
}
