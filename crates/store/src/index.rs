//! Remembers each file's hash beside its metadata, so that an unchanged file is not read again.

use std::collections::HashMap;
use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::sync::RwLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use camino::{Utf8Path, Utf8PathBuf};

use crate::cache::{seal, unseal};
use crate::{Digest, write_atomically};

/// A file this young can change again within its file system's clock tick, and keep its stamp.
const SETTLING_TIME: Duration = Duration::from_millis(50);
/// The same, on a file system that counts in whole seconds or pairs of them.
const COARSE_SETTLING_TIME: Duration = Duration::from_secs(2);
const NANOS_PER_SECOND: i64 = 1_000_000_000;
/// Past this many entries, the index starts afresh.
const ENTRY_LIMIT: usize = 200_000;

/// What the file system says of a file. No user can set the change time, so any write shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub size: u64,
    inode: u64,
    modified: i64,
    changed: i64,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let nanos = |seconds: i64, rest| seconds.wrapping_mul(NANOS_PER_SECOND).wrapping_add(rest);
        Self {
            size: metadata.size(),
            inode: metadata.ino(),
            modified: nanos(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanos(metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    pub fn changed_at(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_nanos(self.changed.max(0) as u64)
    }

    pub fn to_bytes(self) -> [u8; 32] {
        let fields = [
            self.size.to_le_bytes(),
            self.inode.to_le_bytes(),
            self.modified.to_le_bytes(),
            self.changed.to_le_bytes(),
        ];
        std::array::from_fn(|at| fields[at / 8][at % 8])
    }

    fn has_settled(&self) -> bool {
        let coarse = self.changed % NANOS_PER_SECOND == 0;
        let wait = if coarse {
            COARSE_SETTLING_TIME
        } else {
            SETTLING_TIME
        };
        self.changed_at() + wait < SystemTime::now()
    }
}

type StampBytes = [u8; 32];

/// A stamp names one state of one file, so the index needs no paths.
pub struct StatIndex {
    file: Utf8PathBuf,
    known: HashMap<StampBytes, Digest>,
    added: RwLock<HashMap<StampBytes, Digest>>,
}

impl StatIndex {
    /// A missing or damaged index is an empty one.
    pub fn open(file: &Utf8Path) -> Self {
        let bytes = fs_err::read(file).ok().and_then(unseal).unwrap_or_default();
        let (words, _) = bytes.as_chunks::<32>();
        let (pairs, _) = words.as_chunks::<2>();
        Self {
            file: file.to_owned(),
            known: pairs
                .iter()
                .map(|&[stamp, hash]| (stamp, Digest(hash)))
                .collect(),
            added: RwLock::default(),
        }
    }

    /// The hash of the file at `path`, following links.
    pub fn digest(&self, path: &Utf8Path) -> io::Result<Digest> {
        self.digest_stamped(Stamp::of(&fs_err::metadata(path)?), || path.to_owned())
    }

    /// The same, for a caller that has just read the file's metadata.
    pub fn digest_stamped(
        &self,
        stamp: Stamp,
        path: impl FnOnce() -> Utf8PathBuf,
    ) -> io::Result<Digest> {
        let name = stamp.to_bytes();
        let added = || {
            self.added
                .read()
                .expect("no holder panics")
                .get(&name)
                .copied()
        };
        if let Some(digest) = self.known.get(&name).copied().or_else(added) {
            return Ok(digest);
        }
        let settled = stamp.has_settled();
        let file = fs_err::File::open(path())?;
        let digest = Digest::from_reader(&file)?;
        if settled && Stamp::of(&file.metadata()?) == stamp {
            self.added
                .write()
                .expect("no holder panics")
                .insert(name, digest);
        }
        Ok(digest)
    }

    pub fn save(&self) -> io::Result<()> {
        let added = self.added.read().expect("no holder panics");
        if added.is_empty() {
            return Ok(());
        }
        // Stamps of files that have since changed pile up; dropping them all costs one rehash.
        let kept = if self.known.len() < ENTRY_LIMIT {
            self.known.len()
        } else {
            0
        };
        let entries = self.known.iter().take(kept).chain(added.iter());
        let bytes = entries
            .flat_map(|(stamp, digest)| [*stamp, digest.0])
            .flatten();
        write_atomically(&self.file, &seal(bytes.collect()))
    }
}
