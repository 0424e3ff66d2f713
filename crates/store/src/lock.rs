//! An exclusive lock between processes, which the system releases when its holder dies.

use std::fs::{File, TryLockError};
use std::io;

use camino::Utf8Path;

#[must_use = "the lock is released when this is dropped"]
pub struct Lock(File);

impl Lock {
    /// Calls `on_wait` first if another process holds the lock.
    pub fn acquire(path: &Utf8Path, on_wait: impl FnOnce()) -> io::Result<Self> {
        if let Some(lock) = Self::if_free(path)? {
            return Ok(lock);
        }
        on_wait();
        let file = open(path)?;
        file.lock()?;
        Ok(Self(file))
    }

    pub fn if_free(path: &Utf8Path) -> io::Result<Option<Self>> {
        let file = open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while another thread's child, not yet started, shares the file.
        let _ = self.0.unlock();
    }
}

fn open(path: &Utf8Path) -> io::Result<File> {
    fs_err::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(fs_err::File::create(path)?.into_parts().0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_of_the_descriptor_does_not_keep_a_dropped_lock() {
        let dir = tempfile::tempdir().unwrap();
        let path = Utf8Path::from_path(dir.path()).unwrap().join("lock");
        let lock = Lock::if_free(&path).unwrap().unwrap();
        let _inherited = lock.0.try_clone().unwrap();
        assert!(Lock::if_free(&path).unwrap().is_none());
        drop(lock);
        assert!(Lock::if_free(&path).unwrap().is_some());
    }
}
