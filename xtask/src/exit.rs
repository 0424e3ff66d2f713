//! The exit codes that scripts depend on.

use std::process::ExitCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Ok = 0,
    /// A test, run, comparison or pin check failed.
    Failed = 1,
    /// Wrong usage, settings, input file or toolchain: nothing was judged.
    Usage = 2,
    /// Too noisy, too few runs, or nothing comparable.
    NoVerdict = 3,
    Interrupted = 130,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        ExitCode::from(exit as u8)
    }
}
