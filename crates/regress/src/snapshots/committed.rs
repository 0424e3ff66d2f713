//! The latest snapshot as committed at HEAD.

use camino::Utf8Path;
use records::snapshot::{LATEST_FILE, SnapshotFile, is_snapshot_name, parse_link_target};
use store::{Cache, Digest};

use super::{ResultsDirectory, SNAPSHOT_DIR};
use crate::Result;

const MAX_CACHE_BYTES: u64 = 16 << 20;

/// A commit's content never changes, so git is asked for it once.
pub struct CommittedSnapshotCache(Cache);

impl CommittedSnapshotCache {
    pub fn new(state_directory: &Utf8Path) -> Self {
        Self(Cache::new(
            &state_directory.join("snapshots"),
            MAX_CACHE_BYTES,
        ))
    }

    /// `head` is the hash of HEAD. `None` if it has no snapshot.
    pub fn read_snapshot(
        &self,
        directory: ResultsDirectory,
        head: &str,
    ) -> Result<Option<SnapshotFile>> {
        let key = Digest::of(head);
        if let Some(entry) = self.0.get(key)
            && let Some(file) = decode_entry(entry)
        {
            return Ok(Some(file));
        }
        let file = read_head_snapshot(directory)?;
        if let Some(SnapshotFile { origin, content }) = &file {
            self.0
                .put(key, &[content, &b"\0"[..], origin.as_bytes()].concat())?;
            self.0.trim()?;
        }
        Ok(file)
    }
}

/// An entry is the content, a NUL byte and the origin.
fn decode_entry(mut content: Vec<u8>) -> Option<SnapshotFile> {
    let separator_index = memchr::memrchr(0, &content)?;
    let origin = String::from_utf8(content.split_off(separator_index + 1)).ok()?;
    content.pop();
    Some(SnapshotFile { origin, content })
}

/// What `latest.json` leads to at HEAD or, if it leads nowhere, the newest snapshot there.
fn read_head_snapshot(directory: ResultsDirectory) -> Result<Option<SnapshotFile>> {
    let repository = directory.get_repository();
    let paths = repository.list_head_directory(SNAPSHOT_DIR.into())?;
    let names: Vec<_> = paths.iter().filter_map(|path| path.file_name()).collect();
    let read_file = |name: &str| -> Result<SnapshotFile> {
        let origin = format!("HEAD:./{SNAPSHOT_DIR}/{name}");
        let content = repository.read_blob(&origin)?;
        Ok(SnapshotFile { origin, content })
    };
    if names.contains(&LATEST_FILE) {
        let latest = read_file(LATEST_FILE)?;
        let Some(target) = parse_link_target(&latest.content) else {
            return Ok(Some(latest));
        };
        if let Some(name) = target.file_name().filter(|name| names.contains(name)) {
            return read_file(name).map(Some);
        }
    }
    let newest = names
        .into_iter()
        .filter(|name| is_snapshot_name(name))
        .max();
    newest.map(read_file).transpose()
}
