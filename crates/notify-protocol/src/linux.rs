//! What Linux can tell of a connection besides its data.
//!
//! Opening a socket and connecting take a program about 0.1 ms, which is no part of its work.
//! These calls move the window's ends from the two messages to the announce's close and the
//! stop's connect.

use std::io;
use std::net::{TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::socket::{getsockopt, setsockopt};
use nix::{getsockopt_impl, libc, setsockopt_impl, sockopt_impl};

/// `tcpi_rtt` is this 32-bit word of `struct tcp_info`.
const ROUND_TRIP: usize = 17;

sockopt_impl!(
    QuickAck,
    SetOnly,
    libc::IPPROTO_TCP,
    libc::TCP_QUICKACK,
    bool
);
sockopt_impl!(
    DeferAccept,
    SetOnly,
    libc::IPPROTO_TCP,
    libc::TCP_DEFER_ACCEPT,
    libc::c_int
);
sockopt_impl!(
    TcpInfo,
    GetOnly,
    libc::IPPROTO_TCP,
    libc::TCP_INFO,
    [u32; ROUND_TRIP + 1]
);

/// Makes a connection's first data complete its handshake, for [`time_to_first_data`].
pub fn prepare(listener: &TcpListener) -> io::Result<()> {
    Ok(setsockopt(listener, DeferAccept, &1)?)
}

/// Whether, on connections from now on, a close may lend its stamp to data that is still unread.
/// The kernel merges the two only if the data has been acknowledged.
pub fn merge_stamps(listener: &TcpListener, merge: bool) -> io::Result<()> {
    Ok(setsockopt(listener, QuickAck, &merge)?)
}

/// From the program's connect to its first data: the handshake's round trip, as it was deferred.
pub fn time_to_first_data(stream: &TcpStream) -> Duration {
    let microseconds = getsockopt(stream, TcpInfo).map_or(0, |info| info[ROUND_TRIP]);
    Duration::from_micros(microseconds.into())
}

/// Waits up to 1 ms for the program to close. See [`merge_stamps`].
pub fn wait_for_close(stream: &TcpStream) {
    let closed = PollFlags::from_bits_retain(libc::POLLRDHUP);
    // Without it, the stamp is the data's own.
    let _ = poll(&mut [PollFd::new(stream.as_fd(), closed)], 1_u8);
}
