//! What to run, and under which limits.

use std::collections::BTreeMap;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::find_program;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// A bare name is looked up on the `PATH` in `env`; a relative path starts from `dir`.
    pub program: Utf8PathBuf,
    pub args: Vec<String>,
    pub dir: Utf8PathBuf,
    /// The whole environment: nothing is inherited.
    pub env: BTreeMap<String, String>,
    pub stdin: Stdin,
    pub streams: Streams,
    pub limits: Limits,
    pub count_instructions: bool,
    /// Requests [`Outcome::opened_files`](crate::Outcome::opened_files). Never set it for a timed run.
    pub trace_opened_files: bool,
}

impl Job {
    /// A job with no arguments, environment or input, whose two streams are captured separately.
    pub fn new(program: impl Into<Utf8PathBuf>, dir: &Utf8Path, limits: Limits) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            dir: dir.to_owned(),
            env: BTreeMap::new(),
            stdin: Stdin::Null,
            streams: Streams::Separate,
            limits,
            count_instructions: false,
            trace_opened_files: false,
        }
    }

    /// Absolute, or from `dir`. `None` if it is not on PATH.
    pub(crate) fn executable(&self) -> Option<Utf8PathBuf> {
        if self.program.as_str().contains('/') {
            return Some(self.program.clone());
        }
        let path_variable = self.env.get("PATH").map_or("", String::as_str);
        // The child leaves our directory before it executes what we find.
        camino::absolute_utf8(find_program(self.program.as_str(), path_variable)?).ok()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stdin {
    Null,
    /// A relative path starts from the job's directory.
    File(Utf8PathBuf),
    /// Even if that is a terminal, it does not control the job: `/dev/tty` stays out of reach.
    Inherit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Streams {
    Separate,
    /// Both go to [`Outcome::stdout`](crate::Outcome::stdout), in the order written.
    Merged,
    /// Stdout is discarded.
    OnlyStderr,
    Discard,
    Inherit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub timeout: Duration,
    /// Bytes, for each process, where [`CAPS_ADDRESS_SPACE`](crate::CAPS_ADDRESS_SPACE). 0 is no cap.
    pub address_space: Option<u64>,
    /// Bytes captured, both streams together.
    pub output: u64,
}

impl Limits {
    /// No address-space cap, and 64 MiB of output.
    pub const fn timeout(timeout: Duration) -> Self {
        Self {
            timeout,
            address_space: None,
            output: 64 << 20,
        }
    }
}

/// This process's variables, for a job that may see them all. One that is not UTF-8 is left out.
pub fn callers_environment() -> BTreeMap<String, String> {
    std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
        .collect()
}
