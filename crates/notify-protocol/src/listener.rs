//! The runner's side.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{setsockopt, sockopt};

use crate::announce::garbled;
use crate::connection::Connection;
use crate::{Announce, Error, Window, os};

const TICK_MILLISECONDS: u8 = 10;
/// A port that is free on one loopback may be taken on the other.
const FREE_PORT_ATTEMPTS: usize = 8;

/// The moments at which a caller may want to look at the program.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    Announced(&'a Announce),
    /// About every 10 ms inside the window.
    Tick,
    /// The program may have exited already.
    Stopped,
}

/// Listens on both loopbacks and nowhere else.
pub struct Listener {
    port: u16,
    sockets: Vec<TcpListener>,
    /// In the order in which they were accepted.
    pending: Vec<Connection>,
    /// Kept open: closing one would reset a program that is still writing to it.
    taken: Vec<Connection>,
    cancelled: PipeReader,
    cancel: Arc<PipeWriter>,
}

/// Tells a [`Listener`], from any thread, that the program has exited.
pub struct Canceller(Arc<PipeWriter>);

impl Canceller {
    /// Every wait, now or later, judges what has arrived and returns.
    pub fn cancel(self) {
        // This fails only when the listener is gone.
        let _ = self.0.as_ref().write_all(b"x");
    }
}

impl Listener {
    /// Port 0 picks a free one.
    pub fn bind(port: u16) -> Result<Self, Error> {
        let mut bound = bind_loopbacks(port);
        for _ in 0..FREE_PORT_ATTEMPTS {
            if port == 0 && matches!(bound, Err(Error::PortTaken(_))) {
                bound = bind_loopbacks(port);
            }
        }
        let (port, sockets) = bound?;
        let (cancelled, cancel) = io::pipe()?;
        Ok(Self {
            port,
            sockets,
            pending: Vec::new(),
            taken: Vec::new(),
            cancelled,
            cancel: Arc::new(cancel),
        })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn canceller(&self) -> Canceller {
        Canceller(Arc::clone(&self.cancel))
    }

    /// Waits for the next window. Where the kernel stamps what it receives, the time that
    /// `on_event` takes has no bearing on the window.
    pub fn wait(&mut self, mut on_event: impl FnMut(Event)) -> Result<Window, Error> {
        self.merge_stamps(true)?;
        let (message, start) = self.wait_for_announce()?;
        self.merge_stamps(false)?;
        let announce = Announce::parse(&message)?;
        on_event(Event::Announced(&announce));
        let Some((delivery, lead)) = self.wait_for_stop(|| on_event(Event::Tick))? else {
            let name = announce.name;
            return Err(Error::DiedInWindow { name });
        };
        on_event(Event::Stopped);
        match delivery.checked_duration_since(start) {
            Some(span) => {
                // A stop that connected before the window opened spent none of it on connecting.
                let elapsed = span.checked_sub(lead).unwrap_or(span);
                let end = start + elapsed;
                Ok(Window {
                    announce,
                    elapsed,
                    end,
                })
            }
            None => Err(garbled(&message, "the stop arrived before its end")),
        }
    }

    fn wait_for_announce(&mut self) -> Result<(Vec<u8>, Instant), Error> {
        loop {
            let is_cancelled = self.receive(PollTimeout::NONE, os::wait_for_close)?;
            let first = self.first_to_deliver();
            // A probe of the port, or a program that connected and died, announces nothing.
            let earlier = first.unwrap_or(self.pending.len());
            let probes = self.pending.extract_if(..earlier, |c| c.closed_empty());
            let probes = probes.count();
            if let Some(index) = first.map(|index| index - probes)
                && let Connection {
                    is_complete: true,
                    arrival: Some(arrival),
                    ..
                } = self.pending[index]
            {
                return Ok((self.take(index), arrival.last));
            }
            if is_cancelled {
                return Err(Error::NeverAnnounced(self.port));
            }
        }
    }

    /// Go connects for its stop before it announces, so only a delivery ends the window.
    /// Returns the time of that, and its connection's lead.
    fn wait_for_stop(
        &mut self,
        mut on_tick: impl FnMut(),
    ) -> io::Result<Option<(Instant, Duration)>> {
        let mut is_cancelled = false;
        loop {
            if let Some(index) = self.first_to_deliver() {
                let (arrival, lead) = (self.pending[index].arrival, self.pending[index].lead());
                self.take(index);
                return Ok(arrival.map(|arrival| (arrival.first, lead)));
            }
            if is_cancelled || self.pending.iter().any(Connection::closed_empty) {
                return Ok(None);
            }
            on_tick();
            is_cancelled = self.receive(TICK_MILLISECONDS.into(), |_| {})?;
        }
    }

    fn merge_stamps(&self, merge: bool) -> io::Result<()> {
        (self.sockets.iter()).try_for_each(|socket| os::merge_stamps(socket, merge))
    }

    fn first_to_deliver(&self) -> Option<usize> {
        let arrivals = self.pending.iter().enumerate();
        let arrivals = arrivals.filter_map(|(index, c)| Some((c.arrival?.first, index)));
        arrivals.min().map(|(_, index)| index)
    }

    fn take(&mut self, index: usize) -> Vec<u8> {
        let mut connection = self.pending.remove(index);
        let message = std::mem::take(&mut connection.message);
        self.taken.push(connection);
        message
    }

    /// Sleeps until something happens, then accepts and reads all that there is. True once cancelled.
    fn receive(&mut self, timeout: PollTimeout, on_accept: fn(&TcpStream)) -> io::Result<bool> {
        let unfinished = self.pending.iter().filter(|c| !c.is_complete);
        let mut watched: Vec<_> = std::iter::once(self.cancelled.as_fd())
            .chain(self.sockets.iter().map(AsFd::as_fd))
            .chain(unfinished.map(AsFd::as_fd))
            .map(|fd| PollFd::new(fd, PollFlags::POLLIN))
            .collect();
        match poll(&mut watched, timeout) {
            Ok(0) | Err(Errno::EINTR) => return Ok(false),
            Ok(_) => {}
            Err(errno) => return Err(errno.into()),
        }
        let is_cancelled = watched[0].any() == Some(true);
        // Twice: an announce may arrive just after its turn, and its stop just before its own.
        for _ in 0..2 {
            for socket in &self.sockets {
                while let Some(stream) = accept(socket)? {
                    on_accept(&stream);
                    self.pending.push(Connection::new(stream));
                }
            }
            self.pending.iter_mut().try_for_each(Connection::receive)?;
        }
        Ok(is_cancelled)
    }
}

fn accept(socket: &TcpListener) -> io::Result<Option<TcpStream>> {
    match socket.accept() {
        Ok((stream, _)) => Ok(Some(stream)),
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        Err(error) if error.kind() == ErrorKind::ConnectionAborted => accept(socket),
        Err(error) => Err(error),
    }
}

fn bind_loopbacks(port: u16) -> Result<(u16, Vec<TcpListener>), Error> {
    let mut sockets = vec![listen(Ipv4Addr::LOCALHOST.into(), port)?];
    let port = sockets[0].local_addr()?.port();
    match listen(Ipv6Addr::LOCALHOST.into(), port) {
        Ok(socket) => sockets.push(socket),
        Err(taken @ Error::PortTaken(_)) => return Err(taken),
        // Many containers have no IPv6.
        Err(_) => {}
    }
    Ok((port, sockets))
}

fn listen(address: IpAddr, port: u16) -> Result<TcpListener, Error> {
    let socket = TcpListener::bind((address, port)).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => Error::PortTaken(port),
        _ => Error::Io(error),
    })?;
    socket.set_nonblocking(true)?;
    os::prepare(&socket)?;
    // Connections inherit this, so data that beats the `accept` is stamped too.
    setsockopt(&socket, sockopt::ReceiveTimestamp, &true).map_err(io::Error::from)?;
    Ok(socket)
}
