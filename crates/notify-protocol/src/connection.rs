//! One connection's message, and when it arrived.

use std::io::{self, IoSliceMut};
use std::net::TcpStream;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::time::{Duration, Instant, SystemTime};

use nix::errno::Errno;
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg};
use nix::sys::time::{TimeVal, TimeValLike};

use crate::announce::LIMIT;
use crate::os;

/// A connection that delivers later than this was opened ahead of its message.
const PROMPT: Duration = Duration::from_micros(300);

pub(crate) struct Connection {
    stream: TcpStream,
    pub message: Vec<u8>,
    /// When the first and the latest piece came. None while nothing has.
    pub arrival: Option<Arrival>,
    /// A line feed, the end of the stream or the length limit was reached.
    pub is_complete: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub first: Instant,
    pub last: Instant,
}

impl Connection {
    pub fn new(stream: TcpStream) -> Self {
        Self {
            stream,
            message: Vec::new(),
            arrival: None,
            is_complete: false,
        }
    }

    /// Takes in what has arrived, without waiting.
    pub fn receive(&mut self) -> io::Result<()> {
        let mut buffer = [0; 512];
        while !self.is_complete {
            match self.receive_piece(&mut buffer) {
                Ok((0, _)) | Err(Errno::ECONNRESET) => self.is_complete = true,
                Ok((length, last)) => {
                    let piece = &buffer[..length];
                    self.message.extend(piece);
                    self.is_complete = piece.contains(&b'\n') || self.message.len() > LIMIT;
                    let first = self.arrival.map_or(last, |arrival| arrival.first);
                    self.arrival = Some(Arrival { first, last });
                }
                Err(Errno::EAGAIN) => break,
                Err(Errno::EINTR) => {}
                Err(errno) => return Err(errno.into()),
            }
        }
        Ok(())
    }

    /// How long the program had been at its message when the first piece arrived.
    pub fn lead(&self) -> Duration {
        let lead = os::time_to_first_data(&self.stream);
        if lead <= PROMPT { lead } else { Duration::ZERO }
    }

    pub fn closed_empty(&self) -> bool {
        self.is_complete && self.message.is_empty()
    }

    fn receive_piece(&self, buffer: &mut [u8]) -> nix::Result<(usize, Instant)> {
        let mut control = nix::cmsg_space!(TimeVal);
        let mut buffers = [IoSliceMut::new(buffer)];
        let socket = self.stream.as_raw_fd();
        let flags = MsgFlags::MSG_DONTWAIT;
        let received = recvmsg::<()>(socket, &mut buffers, Some(&mut control), flags)?;
        let stamp = received.cmsgs()?.find_map(|control| match control {
            ControlMessageOwned::ScmTimestamp(stamp) => Some(stamp),
            _ => None,
        });
        // macOS stamps no TCP segments.
        Ok((received.bytes, stamp.map_or_else(Instant::now, instant_of)))
    }
}

impl AsFd for Connection {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.stream.as_fd()
    }
}

/// The kernel stamps by the wall clock, which may be set during a window. So only a stamp's age is used.
fn instant_of(stamp: TimeVal) -> Instant {
    let since_epoch = Duration::from_micros(stamp.num_microseconds().unsigned_abs());
    let (now, wall_now) = both_clocks();
    let age = wall_now.duration_since(SystemTime::UNIX_EPOCH + since_epoch);
    now.checked_sub(age.unwrap_or_default()).unwrap_or(now)
}

/// Both clocks at one moment: the tighter of two readings, in case one is preempted.
fn both_clocks() -> (Instant, SystemTime) {
    let read = || {
        let (before, wall) = (Instant::now(), SystemTime::now());
        (before.elapsed(), before, wall)
    };
    let (_, now, wall_now) = read().min(read());
    (now, wall_now)
}
