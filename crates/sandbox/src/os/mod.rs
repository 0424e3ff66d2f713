//! The one seam between Linux and macOS. Both sides define the same names.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;

use std::time::Instant;

#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(target_os = "macos")]
pub use macos::*;

/// What a new child tells the helper, through memory that they share until it calls `exec`.
#[derive(Clone, Copy)]
pub struct Attempt {
    pub started: Instant,
    /// 0 unless the child failed to become the program.
    pub errno: i32,
}

impl Attempt {
    fn new() -> Self {
        Self {
            started: Instant::now(),
            errno: 0,
        }
    }
}

/// Whether this machine has a hardware instruction counter that this user may read.
pub fn can_count_instructions() -> bool {
    Counter::instructions().is_some()
}

pub struct Processor {
    pub model: Option<String>,
    features: Option<String>,
}

impl Processor {
    /// All that decides whether a binary for the native CPU runs here.
    pub fn identity(&self) -> String {
        let Self { model, features } = self;
        format!("{model:?} {features:?} {}", std::env::consts::ARCH)
    }
}
