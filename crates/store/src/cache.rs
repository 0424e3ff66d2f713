//! A directory of entries named by key, kept under a size limit by dropping the least recently used.

use std::collections::HashSet;
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};

use crate::{Digest, touch_file, write_atomically};

/// A hit renews an entry's age at most this often, so that a warm run writes nothing.
const RENEWAL_INTERVAL: Duration = Duration::from_secs(3600);
/// The limit is on disk space, of which even the smallest entry takes this much.
const DISK_BLOCK: u64 = 4096;

pub struct Cache {
    dir: Utf8PathBuf,
    limit: u64,
    written_since_trim: AtomicU64,
    verified_files: Mutex<HashSet<Digest>>,
}

impl Cache {
    pub fn new(dir: &Utf8Path, limit_bytes: u64) -> Self {
        Self {
            dir: dir.to_owned(),
            limit: limit_bytes,
            written_since_trim: AtomicU64::new(0),
            verified_files: Mutex::default(),
        }
    }

    /// A damaged entry, or one that was stored under another key, is a miss.
    pub fn get(&self, key: Digest) -> Option<Vec<u8>> {
        let mut file = std::fs::File::open(self.path(key)).ok()?;
        let metadata = file.metadata().ok()?;
        let mut sealed = vec![0; usize::try_from(metadata.len()).ok()?];
        file.read_exact(&mut sealed).ok()?;
        if metadata
            .modified()
            .ok()?
            .elapsed()
            .is_ok_and(|age| age > RENEWAL_INTERVAL)
        {
            // A read-only cache still answers.
            let _ = file.set_modified(SystemTime::now());
        }
        Self::unpack(key, sealed)
    }

    /// An entry that the limit has no room for is not stored.
    pub fn put(&self, key: Digest, content: &[u8]) -> io::Result<()> {
        let sealed = Self::pack(key, content);
        let size = (sealed.len() as u64).next_multiple_of(DISK_BLOCK);
        if size > self.limit - self.limit / 8 {
            return Ok(());
        }
        match write_atomically(&self.path(key), &sealed) {
            // Another writer's trim took the file before it had its name.
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            written => written?,
        }
        // Trimming as we go keeps the limit even for a run that is killed.
        if self.written_since_trim.fetch_add(size, Ordering::Relaxed) + size > self.limit / 8 {
            self.trim()?;
        }
        Ok(())
    }

    /// When the entry was written, or last renewed by a hit.
    pub fn stored_at(&self, key: Digest) -> Option<SystemTime> {
        self.path(key).metadata().ok()?.modified().ok()
    }

    /// Writes the entry to `path` as an executable. Returns whether there was one.
    pub fn restore_executable(&self, key: Digest, path: &Utf8Path) -> io::Result<bool> {
        let Some(content) = self.get(key) else {
            return Ok(false);
        };
        write_atomically(path, &content)?;
        fs_err::set_permissions(path, PermissionsExt::from_mode(0o755))?;
        Ok(true)
    }

    /// Stores a copy of the file at `source`, for content that is too large to hold in memory.
    /// Returns the copy's path. The limit is not applied until the next [`Self::trim`].
    pub fn put_file(&self, key: Digest, source: &Utf8Path) -> io::Result<Utf8PathBuf> {
        fs_err::create_dir_all(&self.dir)?;
        let copy = tempfile::NamedTempFile::new_in(&self.dir)?.into_temp_path();
        fs_err::copy(source, &copy)?;
        let digest = Digest::from_reader(fs_err::File::open(&*copy)?)?;
        let path = self.get_file_path(key);
        copy.persist(&path)?;
        write_atomically(&self.path(key), &Self::pack(key, &digest.0))?;
        self.lock_verified_files().insert(key);
        Ok(path)
    }

    /// Returns the path of what [`Self::put_file`] stored, which the caller must not modify.
    /// The content is verified once in the life of this value; a damaged file is a miss.
    pub fn get_file(&self, key: Digest) -> Option<Utf8PathBuf> {
        let path = self.get_file_path(key);
        let file = std::fs::File::open(&path).ok()?;
        if !self.lock_verified_files().contains(&key) {
            let expected_digest = self.get(key)?;
            if Digest::from_reader(&file).ok()?.0[..] != expected_digest {
                return None;
            }
            self.lock_verified_files().insert(key);
        }
        // Few files fit, so the order of use within one run matters.
        let _ = touch_file(&path);
        self.renew_entry(key);
        Some(path)
    }

    /// Makes the entry for `key` the last to be evicted. Does nothing if it is absent or read-only.
    pub fn renew_entry(&self, key: Digest) {
        let _ = touch_file(&self.path(key));
    }

    /// Drops the oldest entries until there is room for what may be written before the next trim.
    /// Call it before a process first writes, and after it has finished.
    pub fn trim(&self) -> io::Result<()> {
        self.written_since_trim.store(0, Ordering::Relaxed);
        fs_err::create_dir_all(&self.dir)?;
        let mut entries: Vec<_> = fs_err::read_dir(&self.dir)?
            .filter_map(|entry| {
                // Another process may be trimming too.
                let entry = entry.ok()?;
                let metadata = entry.metadata().ok().filter(|found| !found.is_dir())?;
                Some((
                    metadata.modified().ok()?,
                    metadata.blocks() * 512,
                    entry.path(),
                ))
            })
            .collect();
        entries.sort_unstable();
        let mut total: u64 = entries.iter().map(|(_, size, _)| size).sum();
        for (_, size, path) in entries {
            if total <= self.limit - self.limit / 8 {
                break;
            }
            match fs_err::remove_file(path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => total -= size,
            }
        }
        Ok(())
    }

    /// An entry as it is stored or sent: the content, its key, and a hash of both.
    pub fn pack(key: Digest, content: &[u8]) -> Vec<u8> {
        seal([content, &key.0].concat())
    }

    pub fn unpack(key: Digest, sealed: Vec<u8>) -> Option<Vec<u8>> {
        let mut bytes = unseal(sealed)?;
        bytes.truncate(bytes.strip_suffix(&key.0)?.len());
        Some(bytes)
    }

    fn path(&self, key: Digest) -> Utf8PathBuf {
        self.dir.join(key.to_string())
    }

    fn get_file_path(&self, key: Digest) -> Utf8PathBuf {
        self.path(key).with_extension("file")
    }

    fn lock_verified_files(&self) -> MutexGuard<'_, HashSet<Digest>> {
        self.verified_files.lock().expect("no holder panics")
    }
}

pub(crate) fn seal(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(Digest::of(&bytes).0);
    bytes
}

pub(crate) fn unseal(mut sealed: Vec<u8>) -> Option<Vec<u8>> {
    let (content, hash) = sealed.split_last_chunk::<32>()?;
    let length = (Digest::of(content).0 == *hash).then_some(content.len())?;
    sealed.truncate(length);
    Some(sealed)
}
