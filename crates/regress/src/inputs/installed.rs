//! Hashes a directory of installed programs or libraries, which may be too large to read.

use std::collections::HashMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::sync::Mutex;
use std::time::SystemTime;

use camino::Utf8Path;
use store::{Digest, Key, Stamp, StatIndex};

/// A package's files have the same modification time on every machine, so theirs need no reading.
const SYSTEM_DIRECTORIES: [&str; 5] = ["/usr", "/bin", "/sbin", "/lib", "/lib64"];
const LARGEST_READ_FILE: u64 = 64 << 20;
/// Within one run, a listing this long is taken again only if its directory has changed.
const LONG_LISTING: usize = 100;

#[derive(Clone, Copy)]
pub(crate) struct Listed {
    pub digest: Digest,
    pub latest_change: SystemTime,
}

/// The long listings of one run, by their directory's stamp.
#[derive(Default)]
pub(crate) struct Installed(Mutex<HashMap<Stamp, Listed>>);

impl Installed {
    /// `None` if there is no such directory.
    pub fn list(&self, dir: &Utf8Path, index: &StatIndex) -> Option<Listed> {
        let stamp = Stamp::of(&dir.metadata().ok()?);
        let mut known = self.0.lock().expect("no holder panics");
        if let Some(&listed) = known.get(&stamp) {
            return Some(listed);
        }
        let files = files_in(dir);
        let is_system = SYSTEM_DIRECTORIES.iter().any(|top| dir.starts_with(top));
        let (mut key, mut latest_change) = (Key::new("listing"), stamp.changed_at());
        for (name, metadata) in &files {
            key.add(name);
            if !metadata.is_file() {
                continue;
            }
            latest_change = latest_change.max(Stamp::of(metadata).changed_at());
            let content = (!is_system && metadata.len() <= LARGEST_READ_FILE)
                .then(|| index.digest_stamped(Stamp::of(metadata), || dir.join(name)))
                .and_then(Result::ok);
            key.add(metadata.mode().to_le_bytes());
            match content {
                Some(content) => key.add(content),
                None => key.add(size_and_time(metadata).as_flattened()),
            };
        }
        let listed = Listed {
            digest: key.finish(),
            latest_change,
        };
        if files.len() >= LONG_LISTING {
            known.insert(stamp, listed);
        }
        Some(listed)
    }
}

/// By name, through links. What this user cannot read, the tests cannot use either.
fn files_in(dir: &Utf8Path) -> Vec<(String, Metadata)> {
    let entries = dir.read_dir_utf8().into_iter().flatten().flatten();
    let mut files: Vec<_> = entries
        .filter_map(|entry| {
            let metadata = match entry.file_type().ok()?.is_symlink() {
                true => entry.path().metadata(),
                false => entry.metadata(),
            };
            Some((entry.file_name().to_owned(), metadata.ok()?))
        })
        .collect();
    files.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    files
}

fn size_and_time(metadata: &Metadata) -> [[u8; 8]; 3] {
    [
        metadata.len().to_le_bytes(),
        metadata.mtime().to_le_bytes(),
        metadata.mtime_nsec().to_le_bytes(),
    ]
}
