//! What stops a whole run. A program that fails is a record, not an error.

use camino::Utf8PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A `bench.toml` or an outside suite's task list is wrong.
    #[error("{path}: {problem}")]
    Definition { path: Utf8PathBuf, problem: String },
    /// The patterns and flags ask for something that is not there.
    #[error("{0}")]
    Selection(String),
    #[error("interrupted")]
    Interrupted,
    #[error(transparent)]
    Sandbox(#[from] sandbox::Error),
    #[error(transparent)]
    Toolchain(#[from] toolchain::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    pub(crate) fn definition(path: impl Into<Utf8PathBuf>, problem: impl ToString) -> Self {
        Self::Definition {
            path: path.into(),
            problem: problem.to_string(),
        }
    }
}

/// Why an item gets no time.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Failed(String),
    #[error("{0}")]
    TimedOut(String),
    /// It cannot be run here, through no fault of its own.
    #[error("{0}")]
    Excluded(String),
}

impl Failure {
    pub(crate) fn context(mut self, context: &str) -> Self {
        let (Self::Failed(reason) | Self::TimedOut(reason) | Self::Excluded(reason)) = &mut self;
        *reason = format!("{context}: {reason}");
        self
    }
}

/// The inner `Err` belongs to one item; the outer one stops the run.
pub(crate) type Attempt<T> = Result<Result<T, Failure>>;

/// Like `?`, for both levels of an [`Attempt`].
macro_rules! attempt {
    ($attempt:expr) => {
        match $attempt? {
            Ok(value) => value,
            Err(failure) => return Ok(Err(failure)),
        }
    };
}

pub(crate) use attempt;
