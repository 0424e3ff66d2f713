//! An empty directory for one user at a time.
//!
//! Slots are numbered and reused, so what a killed process leaves behind goes with the next claim.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use store::Lock;

pub(crate) struct Slot {
    /// Absolute, and removed on drop.
    pub dir: Utf8PathBuf,
    _lock: Lock,
}

impl Slot {
    pub fn claim(parent: &Utf8Path) -> io::Result<Self> {
        fs_err::create_dir_all(parent)?;
        let parent = parent.canonicalize_utf8()?;
        let mut number = 0;
        loop {
            let dir = parent.join(format!("slot-{number}"));
            if let Some(lock) = Lock::if_free(&dir.with_extension("lock"))? {
                store::remove_tree(&dir)?;
                fs_err::create_dir(&dir)?;
                return Ok(Self { dir, _lock: lock });
            }
            number += 1;
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        // The next claim tries again, and reports a failure.
        let _ = store::remove_tree(&self.dir);
    }
}
