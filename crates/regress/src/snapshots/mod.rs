//! The files in `test-results/`: what a run reads from them and adds to them, in the working tree
//! and in git.

mod committed;
mod history;
mod line_counts;
mod recorder;

use camino::{Utf8Path, Utf8PathBuf};
use git::Repository;

pub use committed::CommittedSnapshotCache;
pub use recorder::{RecordedRun, RunRecorder};

/// From the root.
pub const SNAPSHOT_DIR: &str = "test-results";

/// The `test-results/` directory of the checkout at `root`.
#[derive(Clone, Copy)]
pub struct ResultsDirectory<'a> {
    root: &'a Utf8Path,
}

impl<'a> ResultsDirectory<'a> {
    pub fn new(root: &'a Utf8Path) -> Self {
        Self { root }
    }

    pub fn get_path(self) -> Utf8PathBuf {
        self.root.join(SNAPSHOT_DIR)
    }

    pub fn get_repository(self) -> Repository<'a> {
        Repository::new(self.root)
    }
}
