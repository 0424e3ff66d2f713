//! The program's side.

use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpStream};

use crate::Announce;

/// With no listener, each call fails with `ConnectionRefused`, which a program is free to ignore.
#[derive(Clone, Copy, Debug)]
pub struct Client {
    port: u16,
}

impl Client {
    pub fn new(port: u16) -> Self {
        Self { port }
    }

    /// Opens the window, for this process.
    pub fn announce(&self, name: &str) -> io::Result<()> {
        let announce = Announce {
            name: name.to_owned(),
            pid: std::process::id(),
        };
        let message = announce.to_string();
        if Announce::parse(message.as_bytes()).ok() != Some(announce) {
            let problem = format!("{name:?} cannot be announced: a name is one line with no tab");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
        }
        self.send(&message)
    }

    /// Closes the window.
    pub fn stop(&self) -> io::Result<()> {
        self.send("stop\n")
    }

    fn send(&self, message: &str) -> io::Result<()> {
        TcpStream::connect((Ipv4Addr::LOCALHOST, self.port))?.write_all(message.as_bytes())
    }
}
