//! Other systems tell nothing of a connection besides its data. See `linux.rs`.

use std::io;
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

pub fn prepare(_listener: &TcpListener) -> io::Result<()> {
    Ok(())
}

pub fn merge_stamps(_listener: &TcpListener, _merge: bool) -> io::Result<()> {
    Ok(())
}

pub fn time_to_first_data(_stream: &TcpStream) -> Duration {
    Duration::ZERO
}

pub fn wait_for_close(_stream: &TcpStream) {}
