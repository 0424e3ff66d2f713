//! The history directory, its branch and its page.
//!
//! `records/` and `regression.jsonl` are only ever appended to. All else in a history is derived
//! from them, and is made afresh when it does not match them.

mod branch;
mod directory;
mod index;
mod input;
mod lines;
mod overview;
mod page;
mod passes;
mod serve;
mod split;

use std::io;

use camino::Utf8PathBuf;
use records::benchmark::ReadError;

pub use branch::{Branch, Published};
pub use directory::{Report, update};
pub use input::Input;
pub use overview::{Item, Reading, Span, Step};
pub use page::Site;
pub use serve::Server;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Record(#[from] ReadError),
    #[error(transparent)]
    Snapshot(#[from] records::snapshot::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Shell(#[from] xshell::Error),
    #[error("`{path}`: {problem}")]
    Path { path: Utf8PathBuf, problem: String },
    #[error("`git {command}` failed: {message}")]
    Git { command: String, message: String },
    #[error("`{remote}` has no branch `{branch}` yet; `history publish` creates it")]
    NoBranch { remote: String, branch: String },
    #[error("the branch `{0}` holds something other than a history; name a new one with --branch")]
    ForeignBranch(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    fn at(path: impl Into<Utf8PathBuf>, problem: impl Into<String>) -> Self {
        let (path, problem) = (path.into(), problem.into());
        Self::Path { path, problem }
    }
}
