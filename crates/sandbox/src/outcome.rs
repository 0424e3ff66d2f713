//! How a job ended, and what it cost.

use std::collections::BTreeSet;
use std::time::Duration;
use std::{fmt, io};

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub ending: Ending,
    #[serde(skip)]
    pub stdout: Vec<u8>,
    #[serde(skip)]
    pub stderr: Vec<u8>,
    /// From the program's `exec` to its exit.
    pub wall: Duration,
    /// User and system time of the whole tree.
    pub cpu: Duration,
    /// Bytes, of the largest process in the tree.
    pub peak_rss: u64,
    /// In user space, of the whole tree. Absent unless a hardware counter ran the whole time.
    pub instructions: Option<u64>,
    /// Absent unless the job requested a trace, the system allowed one, and it is complete.
    pub opened_files: Option<BTreeSet<OpenedFile>>,
}

/// A path that a process of the job tried to open for reading, whether or not it exists.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OpenedFile {
    /// Absolute. It may contain `..` and symbolic links.
    pub path: Utf8PathBuf,
    /// The executable of the process that opened it.
    pub executable: Utf8PathBuf,
    /// Whether it was opened relative to a directory descriptor, as a directory walk does.
    pub is_descriptor_relative: bool,
}

impl Outcome {
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    pub(crate) fn new(ending: Ending) -> Self {
        Self {
            ending,
            stdout: Vec::new(),
            stderr: Vec::new(),
            wall: Duration::ZERO,
            cpu: Duration::ZERO,
            peak_rss: 0,
            instructions: None,
            opened_files: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Signaled(i32),
    TimedOut,
    /// The captured output is cut, whatever the exit status was.
    TooMuchOutput,
    /// By a SIGKILL that the sandbox did not send.
    Killed,
    Interrupted,
}

impl fmt::Display for Ending {
    /// Completes "the program ...".
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(formatter, "exited with status {code}"),
            Self::Signaled(signal) => write!(formatter, "died of {}", signal_name(*signal)),
            Self::TimedOut => write!(formatter, "timed out"),
            Self::TooMuchOutput => write!(formatter, "printed more than the output limit"),
            Self::Killed => write!(formatter, "was killed from outside (out of memory?)"),
            Self::Interrupted => write!(formatter, "was interrupted"),
        }
    }
}

fn signal_name(signal: i32) -> String {
    let name = match signal {
        libc::SIGABRT => "SIGABRT",
        libc::SIGALRM => "SIGALRM",
        libc::SIGBUS => "SIGBUS",
        libc::SIGFPE => "SIGFPE",
        libc::SIGHUP => "SIGHUP",
        libc::SIGILL => "SIGILL",
        libc::SIGINT => "SIGINT",
        libc::SIGKILL => "SIGKILL",
        libc::SIGPIPE => "SIGPIPE",
        libc::SIGQUIT => "SIGQUIT",
        libc::SIGSEGV => "SIGSEGV",
        libc::SIGSYS => "SIGSYS",
        libc::SIGTERM => "SIGTERM",
        libc::SIGTRAP => "SIGTRAP",
        libc::SIGXCPU => "SIGXCPU",
        libc::SIGXFSZ => "SIGXFSZ",
        _ => return format!("signal {signal}"),
    };
    name.to_owned()
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot start `{program}`")]
    CannotStart {
        program: Utf8PathBuf,
        source: io::Error,
    },
    #[error("the helper process that runs programs, `{helper}`, failed")]
    Helper {
        helper: Utf8PathBuf,
        source: io::Error,
    },
}
