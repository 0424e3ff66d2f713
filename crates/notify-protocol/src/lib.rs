//! The wire protocol of Kostya's benchmarks, by which a program marks the part of its run to be timed.
//!
//! The program connects twice over TCP. It first announces `NAME`, a tab and its pid, and then sends
//! any text to stop. The time between the two messages is its window. The listener never answers.

mod announce;
mod client;
mod connection;
mod listener;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod os;

use std::io;
use std::time::{Duration, Instant};

pub use announce::Announce;
pub use client::Client;
pub use listener::{Canceller, Event, Listener};

/// The port that programs written for Kostya's suite connect to.
pub const PORT: u16 = 9001;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    pub announce: Announce,
    /// From the end of the announce to the start of the stop, with as little as can be of the
    /// program's time in sending them.
    pub elapsed: Duration,
    pub end: Instant,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "port {0} is taken, perhaps by another benchmark run; `lsof -i :{0}` names the program"
    )]
    PortTaken(u16),
    #[error("garbled announce {message:?}: {problem}")]
    Garbled {
        message: String,
        problem: &'static str,
    },
    #[error("the program never announced its window on port {0}")]
    NeverAnnounced(u16),
    #[error("the program died in its window: {name:?} announced itself and never sent its stop")]
    DiedInWindow { name: String },
    #[error("more than one window was announced on port {0}; is another benchmark running?")]
    AnnouncedAgain(u16),
    #[error("cannot listen for the program's window: {0}")]
    Io(io::Error),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}
