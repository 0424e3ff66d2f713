//! The store on a real file system, and the shared cache against real servers.

mod cache;
mod files;
mod index;
mod mock;
mod nginx;
mod shared;
mod tree;

use camino::Utf8PathBuf;
use store::Digest;

/// A temporary directory, with a name that is awkward for globs and for ASCII.
struct Dir {
    path: Utf8PathBuf,
    _guard: tempfile::TempDir,
}

impl Dir {
    fn new() -> Self {
        let guard = tempfile::Builder::new()
            .prefix("my [café]")
            .tempdir()
            .unwrap();
        Self {
            path: guard.path().to_owned().try_into().unwrap(),
            _guard: guard,
        }
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Utf8PathBuf {
        let path = self.path.join(name);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(&path, content).unwrap();
        path
    }
}

fn key(number: usize) -> Digest {
    Digest::of(number.to_string())
}
