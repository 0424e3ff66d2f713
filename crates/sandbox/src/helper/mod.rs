//! The helper process: one thread that runs the jobs of one sandbox, one after another.

mod capture;
mod family;
mod spawn;

use std::io::{self, BufReader};
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit, setsid};

use self::capture::Capture;
use self::family::Family;
use self::spawn::Spawner;
use crate::signals::{self, ChildExits};
use crate::wire::{self, Refusal, Reply};
use crate::{Ending, Job, Outcome, os};

/// `poll` on macOS takes milliseconds in an `int`.
const LONGEST_WAIT: Duration = Duration::from_secs(86_400);

/// Serves a sandbox until it is dropped, if this process was started as its helper.
pub fn run_as_helper() -> Option<ExitCode> {
    let mut args = std::env::args_os().skip(1);
    if args.next()? != wire::HELPER_ARGUMENT {
        return None;
    }
    let descriptor: RawFd = args.next()?.to_str()?.parse().ok()?;
    // SAFETY: the sandbox that started this process opened the descriptor for it alone.
    let socket = unsafe { UnixStream::from_raw_fd(descriptor) };
    if let Err(error) = Helper::new(&socket).and_then(Helper::serve) {
        // If nobody is left to read this, nobody needs to.
        let _ = wire::send(&socket, &Reply::Broken(error.to_string()));
        return Some(ExitCode::FAILURE);
    }
    Some(ExitCode::SUCCESS)
}

struct Helper<'a> {
    socket: &'a UnixStream,
    child_exits: ChildExits,
    spawner: Spawner,
    capture: Capture,
}

impl<'a> Helper<'a> {
    fn new(socket: &'a UnixStream) -> io::Result<Self> {
        // Whatever ends the harness, or its whole group, must leave this process to clean up.
        signals::block_only(&[
            libc::SIGINT,
            libc::SIGTERM,
            libc::SIGHUP,
            libc::SIGQUIT,
            libc::SIGPIPE,
        ]);
        signals::restore_default_actions();
        // This also keeps jobs from the terminal, at less cost than a session for each.
        setsid()?;
        os::adopt_orphans()?;
        forbid_core_dumps()?;
        keep_descriptors_from_jobs()?;
        Ok(Self {
            socket,
            child_exits: ChildExits::watch()?,
            spawner: Spawner::new()?,
            capture: Capture::new()?,
        })
    }

    fn serve(mut self) -> io::Result<()> {
        os::shrink();
        let mut requests = BufReader::new(self.socket);
        while let Ok(job) = wire::receive(&mut requests) {
            match self.run(&job)? {
                Ok(outcome) => {
                    let lengths = self.capture.lengths();
                    wire::send(self.socket, &Reply::Ran { outcome, lengths })?;
                    self.capture.send(self.socket)?;
                }
                Err(refusal) => wire::send(self.socket, &Reply::CannotStart(refusal))?,
            }
        }
        Ok(())
    }

    fn run(&mut self, job: &Job) -> io::Result<Result<Outcome, Refusal>> {
        let streams = self.capture.open(job)?;
        let counter = job
            .count_instructions
            .then(os::Counter::instructions)
            .flatten();
        let channel = job
            .trace_opened_files
            .then(os::TracerChannel::create)
            .flatten();
        let (pid, started) = match self.spawner.spawn(job, streams, channel.as_ref()) {
            Ok(child) => child,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let mut family = Family::new(pid);
        let mut tracer = channel.and_then(os::TracerChannel::receive_tracer);
        let ending = self.supervise(&mut family, &mut tracer, started, job.limits.timeout);
        let wall = started.elapsed();
        family.end_all();
        let mut ending = ending?;
        self.capture.drain()?;
        if self.capture.overflowed() {
            ending = Ending::TooMuchOutput;
        }
        Ok(Ok(Outcome {
            wall,
            cpu: family.cpu,
            peak_rss: family.peak_rss,
            instructions: counter.and_then(os::Counter::exact_count),
            opened_files: tracer.and_then(os::Tracer::into_opened_files),
            ..Outcome::new(ending)
        }))
    }

    /// Sleeps until the program exits or has to be ended.
    fn supervise(
        &mut self,
        family: &mut Family,
        tracer: &mut Option<os::Tracer>,
        started: Instant,
        timeout: Duration,
    ) -> io::Result<Ending> {
        loop {
            if let Some(ending) = family.reap_exited() {
                return Ok(ending);
            }
            if self.capture.overflowed() {
                return Ok(Ending::TooMuchOutput);
            }
            let Some(remaining) = timeout.checked_sub(started.elapsed()) else {
                return Ok(Ending::TimedOut);
            };
            let watched = [self.socket.as_fd(), self.child_exits.as_fd()]
                .into_iter()
                .chain(tracer.as_ref().map(AsFd::as_fd))
                .chain(self.capture.pipes());
            let mut events = wait_for(watched, remaining)?.into_iter();
            let mut next_events = || events.next().unwrap_or(PollFlags::empty());
            if !next_events().is_empty() {
                return Ok(Ending::Interrupted);
            }
            if !next_events().is_empty() {
                self.child_exits.acknowledge();
            }
            if let Some(tracer) = tracer
                && next_events().contains(PollFlags::IN)
            {
                tracer.handle_notification();
            }
            if events.any(|pipe_events| !pipe_events.is_empty()) {
                self.capture.read_once()?;
            }
        }
    }
}

/// Returns the events of up to five `descriptors`: none after a signal, or after `longest`.
fn wait_for<'a>(
    descriptors: impl Iterator<Item = BorrowedFd<'a>>,
    longest: Duration,
) -> io::Result<[PollFlags; 5]> {
    let mut watched: Vec<_> = descriptors
        .map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN))
        .collect();
    let timeout = Timespec::try_from(longest.min(LONGEST_WAIT)).map_err(io::Error::other)?;
    match poll(&mut watched, Some(&timeout)) {
        Ok(_) | Err(Errno::INTR) => Ok(std::array::from_fn(|index| {
            watched
                .get(index)
                .map_or(PollFlags::empty(), PollFd::revents)
        })),
        Err(error) => Err(error.into()),
    }
}

fn forbid_core_dumps() -> io::Result<()> {
    let maximum = getrlimit(Resource::Core).maximum;
    let current = maximum
        .filter(|&maximum| maximum == 0)
        .or(Some(os::CORE_LIMIT));
    Ok(setrlimit(Resource::Core, Rlimit { current, maximum })?)
}

/// A job gets its three streams, and nothing that the harness happened to inherit.
fn keep_descriptors_from_jobs() -> io::Result<()> {
    for entry in std::fs::read_dir("/dev/fd")? {
        let descriptor = entry?
            .file_name()
            .to_str()
            .and_then(|name| name.parse::<RawFd>().ok());
        if let Some(descriptor @ 3..) = descriptor {
            // SAFETY: only sets a flag, and fails harmlessly on a closed descriptor.
            unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
    Ok(())
}
