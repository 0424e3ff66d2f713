//! Messages between a sandbox and its helper: a line of JSON each.

use std::io::{self, BufRead, ErrorKind, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Outcome;

/// The first argument of a helper process. The second is the descriptor of its socket.
pub const HELPER_ARGUMENT: &str = "--sandbox-helper";

/// The answer to a [`Job`](crate::Job).
#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// The bytes of stdout and of stderr follow the line.
    Ran {
        outcome: Outcome,
        lengths: [u64; 2],
    },
    CannotStart(Refusal),
    Broken(String),
}

#[derive(Serialize, Deserialize)]
pub struct Refusal {
    pub errno: Option<i32>,
    pub message: String,
}

pub fn send(mut socket: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line)
}

pub fn receive<T: DeserializeOwned>(socket: &mut impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    if socket.read_until(b'\n', &mut line)? == 0 {
        return Err(io::Error::new(
            ErrorKind::UnexpectedEof,
            "it ended without an answer",
        ));
    }
    Ok(serde_json::from_slice(&line)?)
}
