//! Zig's library directory, and the overlays that Koru builds on it.

use std::io;
use std::sync::Mutex;

use camino::{Utf8Path, Utf8PathBuf};
use fs_err::os::unix::fs::symlink;
use store::{Digest, Entry, Key, Kind};

pub(super) struct SharedOverlay {
    /// The same path for every test whose overlay has the same content.
    pub directory: Utf8PathBuf,
    /// The name of its own directory in Zig's global cache. Zig has one entry there for
    /// `compiler_rt` whatever the library, so it would rebuild that at each change of library, and
    /// would wait without end for a resident compiler's lock on it.
    pub global_cache_name: String,
}

pub(super) struct ZigLibrary {
    real_directory: Utf8PathBuf,
    /// A directory of links to the entries of `real_directory`. The wrapper's `zig env` reports it.
    /// To name an entry of its own backend cache, koruc hashes every regular file under the reported
    /// directory, twice in each call; that cache is private to a test, so the hash is not needed.
    pub linked_directory: Utf8PathBuf,
    overlay_directory: Utf8PathBuf,
    overlay_lock: Mutex<()>,
}

impl ZigLibrary {
    /// Creates `linked_directory` in `work_directory`.
    pub fn create(real_directory: &Utf8Path, work_directory: &Utf8Path) -> io::Result<Self> {
        let linked_directory = work_directory.join("zig-lib");
        fs_err::create_dir_all(&linked_directory)?;
        for entry in store::list_dir(real_directory, |_| true)? {
            let name = entry.path;
            symlink(real_directory.join(&name), linked_directory.join(&name))?;
        }
        Ok(Self {
            real_directory: real_directory.canonicalize_utf8()?,
            linked_directory,
            overlay_directory: work_directory.join("overlays"),
            overlay_lock: Mutex::default(),
        })
    }

    /// Returns an equivalent of the library `directory`, or `None` if that is Zig's own.
    pub fn share_overlay(&self, directory: &Utf8Path) -> io::Result<Option<SharedOverlay>> {
        if directory.canonicalize_utf8()? == self.real_directory {
            return Ok(None);
        }
        let entries = Entry::walk(directory, &|_| true)?;
        let (mut key, mut patches) = (Key::new("overlay"), Key::new("patches"));
        for entry in &entries {
            key.add(entry.path.as_str());
            match &entry.kind {
                Kind::File { .. } => {
                    let content = Digest::of(fs_err::read(directory.join(&entry.path))?);
                    if entry.path.extension() == Some("zig") {
                        patches.add(entry.path.as_str()).add(content);
                    }
                    key.add(content)
                }
                Kind::Directory => key.add("directory"),
                Kind::Link { target } if self.contains_path(target) => key.add(target.as_str()),
                Kind::Link { .. } => {
                    return Err(io::Error::other("--zig-lib-dir links to another library"));
                }
            };
        }
        let shared = self.overlay_directory.join(format!("{:.16}", key.finish()));
        let _guard = self.overlay_lock.lock().expect("no holder panics");
        if !shared.exists() {
            let temporary = shared.with_extension("tmp");
            store::remove_tree(&temporary)?;
            store::copy_entries(&entries, directory, &temporary)?;
            fs_err::rename(temporary, &shared)?;
        }
        Ok(Some(SharedOverlay {
            directory: shared,
            global_cache_name: format!("overlay-{:.16}", patches.finish()),
        }))
    }

    fn contains_path(&self, path: &Utf8Path) -> bool {
        path.starts_with(&self.linked_directory) || path.starts_with(&self.real_directory)
    }
}
