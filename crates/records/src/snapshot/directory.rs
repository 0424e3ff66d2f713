//! A directory of snapshots: one file a run, named after its time, and `latest.json`.

use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{PermissionsExt, symlink};

use camino::{Utf8Path, Utf8PathBuf};
use jiff::{SignedDuration, Timestamp};
use tempfile::NamedTempFile;

use super::{Error, Result, Snapshot};
use crate::without_bom;

pub const LATEST_FILE: &str = "latest.json";

/// The unparsed content of a snapshot.
pub struct SnapshotFile {
    /// Names the file in an error.
    pub origin: String,
    pub content: Vec<u8>,
}

impl SnapshotFile {
    /// Reads a snapshot, or the one that a text file names: git checks a link out that way where
    /// links are switched off.
    pub fn read(path: &Utf8Path) -> io::Result<Self> {
        let (mut path, mut content) = (path.to_owned(), fs_err::read(path)?);
        if let Some(target) = parse_link_target(&content) {
            path.set_file_name(target);
            content = fs_err::read(&path)?;
        }
        let origin = path.into_string();
        Ok(Self { origin, content })
    }

    /// What `latest.json` leads to or, if it leads nowhere, the newest snapshot in `dir`.
    pub fn read_latest(dir: &Utf8Path) -> io::Result<Option<Self>> {
        match Self::read(&dir.join(LATEST_FILE)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                list(dir)?.last().map(|path| Self::read(path)).transpose()
            }
            found => found.map(Some),
        }
    }

    pub fn parse(&self) -> Result<Snapshot> {
        Snapshot::parse(&self.content, &self.origin)
    }
}

impl Snapshot {
    /// Parses [`SnapshotFile::read_latest`].
    pub fn latest(dir: &Utf8Path) -> Result<Option<Self>> {
        let file = SnapshotFile::read_latest(dir)?;
        file.map(|file| file.parse()).transpose()
    }

    /// The newest snapshot in `dir` that was made before this one.
    pub fn previous(&self, dir: &Utf8Path) -> Result<Option<Self>> {
        for path in list(dir)?.iter().rev() {
            let candidate = Self::read(path)?;
            if candidate.timestamp < self.timestamp {
                return Ok(Some(candidate));
            }
        }
        Ok(None)
    }

    /// Adds this snapshot to `dir` and makes it `latest.json`.
    pub fn save(&self, dir: &Utf8Path) -> Result<Utf8PathBuf> {
        let time = self.timestamp.parse().map_err(|error| Error::Malformed {
            origin: self.timestamp.clone(),
            cause: format!("{error}"),
        })?;
        fs_err::create_dir_all(dir)?;
        let save = || {
            let json = self.to_json();
            let name = write_under_free_name(dir, time, &json)?;
            replace_latest(dir, &name, &json)?;
            Ok(dir.join(name))
        };
        save().map_err(|error: io::Error| {
            let message = format!("failed to save a snapshot in `{dir}`: {error}");
            io::Error::new(error.kind(), message).into()
        })
    }
}

/// Atomically replaces `latest.json` and keeps its kind: a copy, a text file with the target's
/// name, or a link. A missing one becomes a link.
fn replace_latest(dir: &Utf8Path, target_name: &str, json: &[u8]) -> io::Result<()> {
    let path = dir.join(LATEST_FILE);
    if path.is_symlink() || !path.exists() {
        let link = tempfile::Builder::new().make_in(dir, |path| symlink(target_name, path))?;
        link.persist(path)?;
        return Ok(());
    }
    let content = match parse_link_target(&fs_err::read(&path)?) {
        Some(_) => target_name.as_bytes(),
        None => json,
    };
    write_temporary_file(dir, content)?.persist(path)?;
    Ok(())
}

fn write_temporary_file(dir: &Utf8Path, content: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = tempfile::Builder::new()
        .permissions(PermissionsExt::from_mode(0o666))
        .tempfile_in(dir)?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// The snapshots in `dir`, oldest first.
pub(super) fn list(dir: &Utf8Path) -> io::Result<Vec<Utf8PathBuf>> {
    let entries = match fs_err::read_dir(dir) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut names = Vec::new();
    for entry in entries {
        let name = entry?.file_name().into_string().ok();
        names.extend(name.filter(|name| is_snapshot_name(name)));
    }
    names.sort_unstable();
    Ok(names.iter().map(|name| dir.join(name)).collect())
}

/// Whether `name` is that of a dated snapshot.
pub fn is_snapshot_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_digit()) && name.ends_with(".json")
}

/// The path in `bytes`, if they are a link stored as text and not a snapshot.
pub fn parse_link_target(bytes: &[u8]) -> Option<&Utf8Path> {
    let line = without_bom(bytes).trim_ascii();
    let is_name = line.ends_with(b".json") && !line.contains(&b'\n');
    is_name.then(|| str::from_utf8(line).ok().map(Utf8Path::new))?
}

/// A name that is taken gives way to the next second's, which keeps both the pattern and the order.
fn write_under_free_name(dir: &Utf8Path, mut time: Timestamp, json: &[u8]) -> io::Result<String> {
    let mut file = write_temporary_file(dir, json)?;
    loop {
        let name = time.strftime("%Y-%m-%dT%H-%M-%S.json").to_string();
        match file.persist_noclobber(dir.join(&name)) {
            Ok(_) => return Ok(name),
            Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => file = taken.file,
            Err(failure) => return Err(failure.error),
        }
        time += SignedDuration::from_secs(1);
    }
}
