//! What every bundled Rust program needs: its arguments, the notify client and its counter.

// No program uses all of it.
#![allow(dead_code)]

use std::io::Write;
use std::net::{Ipv4Addr, TcpStream};
use std::{env, process};

/// The argument at `position`, counted from 1.
pub fn word(position: usize) -> String {
    env::args()
        .nth(position)
        .unwrap_or_else(|| fail("an argument is missing; bench.toml lists them"))
}

/// The argument at `position`, as a whole number.
pub fn number(position: usize) -> usize {
    word(position)
        .parse()
        .unwrap_or_else(|_| fail("an argument is not a whole number"))
}

/// Ends the program with `complaint` unless `holds`.
pub fn require(holds: bool, complaint: &str) {
    if !holds {
        fail(complaint);
    }
}

pub fn fail(complaint: &str) -> ! {
    eprintln!("{complaint}");
    process::exit(1)
}

/// Opens the timed window.
pub fn announce() {
    notify(&format!("Rust\t{}\n", process::id()));
}

/// Closes the timed window.
pub fn stop() {
    notify("stop\n");
}

/// Reports the program's unit of work. It must be the last line of standard error.
pub fn report_steps(steps: u64) {
    eprintln!("steps={steps}");
}

/// A seeded linear congruential generator, for making inputs.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005);
        self.0 = self.0.wrapping_add(1442695040888963407);
        (self.0 >> 33) % bound
    }
}

fn notify(message: &str) {
    let port = env::var("NOTIFY_PORT").map_or(9001, |text| {
        text.parse()
            .unwrap_or_else(|_| fail("NOTIFY_PORT is not a port"))
    });
    // Nobody listens when the program is run by hand.
    if let Ok(mut stream) = TcpStream::connect((Ipv4Addr::LOCALHOST, port)) {
        let sent = stream.write_all(message.as_bytes());
        require(sent.is_ok(), "cannot write to the listener");
    }
}
