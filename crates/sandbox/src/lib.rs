//! Runs one process tree under limits and says what it cost.
//!
//! A [`Sandbox`] hands each [`Job`] to a small helper process, which starts it, holds it to its
//! limits and ends whatever it leaves behind. The helper exists because a child's peak RSS starts
//! at its spawner's size, and because somebody has to clean up when the harness is killed.

#![allow(unsafe_code)]

mod client;
mod helper;
mod job;
mod lookup;
mod os;
mod outcome;
mod signals;
mod size;
mod tree;
mod wire;

pub use client::Sandbox;
pub use helper::run_as_helper;
pub use job::{Job, Limits, Stdin, Streams, callers_environment};
pub use lookup::find_program;
pub use os::{
    CAPS_ADDRESS_SPACE, EnergyMeter, Processor, can_count_instructions, load_average, memory_of,
    processor, reset_peak_memory, total_memory,
};
pub use outcome::{Ending, Error, OpenedFile, Outcome};
pub use signals::{ForcedExitCleanup, catch_interrupts, interrupted};
pub use size::{format_size, parse_size};
pub use tree::{Memory, Tree};
