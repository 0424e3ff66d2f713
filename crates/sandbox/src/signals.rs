//! Signals as readable descriptors, so that one `poll` can wait for them and for anything else.

use std::ffi::CString;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use camino::Utf8Path;
use libc::c_int;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;

/// Supervisors often send one signal twice. A later one comes from a person who will not wait.
const PATIENCE: Duration = Duration::from_secs(2);
const EXIT_INTERRUPTED: c_int = 130;

static INTERRUPT: Bell = Bell::new();
static INTERRUPTED_AT: OnceLock<Instant> = OnceLock::new();
static FORCED_EXIT_PATHS: Mutex<Option<[CString; 2]>> = Mutex::new(None);
static CHILD_EXIT: Bell = Bell::new();

/// From now on INT, TERM and HUP end running and later jobs as interrupted, not this process.
/// Another such signal, two seconds or more after the first, exits at once.
pub fn catch_interrupts() -> io::Result<()> {
    INTERRUPT.connect()?;
    handle(libc::SIGINT, on_interrupt)?;
    handle(libc::SIGTERM, on_interrupt)?;
    if handle(libc::SIGHUP, on_interrupt)? == libc::SIG_IGN {
        // SAFETY: installs no handler. Under `nohup` the user wants the run to go on.
        unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    }
    Ok(())
}

pub fn interrupted() -> bool {
    INTERRUPTED_AT.get().is_some()
}

/// While this lives, the immediate exit on a repeated interrupt, which runs no destructor, removes
/// one file and then its directory. A process has one at a time.
pub struct ForcedExitCleanup(());

impl ForcedExitCleanup {
    pub fn register(file: &Utf8Path, directory: &Utf8Path) -> io::Result<Self> {
        let paths = [
            CString::new(file.as_str())?,
            CString::new(directory.as_str())?,
        ];
        *FORCED_EXIT_PATHS.lock().expect("no holder panics") = Some(paths);
        Ok(Self(()))
    }
}

impl Drop for ForcedExitCleanup {
    fn drop(&mut self) {
        *FORCED_EXIT_PATHS.lock().expect("no holder panics") = None;
    }
}

/// Waits until `source` can be read, and says so, or until an interrupt.
pub(crate) fn wait_unless_interrupted(source: &impl AsFd) -> io::Result<bool> {
    let bell = INTERRUPT.connect()?;
    let mut watched = [
        PollFd::new(source, PollFlags::IN),
        PollFd::new(bell, PollFlags::IN),
    ];
    retry_on_intr(|| poll(&mut watched, None))?;
    Ok(!watched[0].revents().is_empty())
}

extern "C" fn on_interrupt(_: c_int) {
    // Setting the lock cannot wait for this same thread: `handle` masks signals meanwhile.
    if INTERRUPTED_AT.get_or_init(Instant::now).elapsed() > PATIENCE {
        // `try_lock` neither blocks nor allocates.
        if let Ok(paths) = FORCED_EXIT_PATHS.try_lock()
            && let Some([file, directory]) = &*paths
        {
            // SAFETY: both calls are async-signal-safe, and both paths end in a NUL byte.
            unsafe {
                libc::unlink(file.as_ptr());
                libc::rmdir(directory.as_ptr());
            }
        }
        // SAFETY: async-signal-safe. The helpers see their sockets close, and clean up.
        unsafe { libc::_exit(EXIT_INTERRUPTED) }
    }
    INTERRUPT.ring();
}

/// Readable when a child of this process has exited.
pub(crate) struct ChildExits(&'static UnixStream);

impl ChildExits {
    pub fn watch() -> io::Result<Self> {
        extern "C" fn on_child_exit(_: c_int) {
            CHILD_EXIT.ring();
        }
        let bell = CHILD_EXIT.connect()?;
        handle(libc::SIGCHLD, on_child_exit)?;
        Ok(Self(bell))
    }

    pub fn acknowledge(&self) {
        // Nothing to read is fine, and what is left over rings again.
        let _ = { self.0 }.read(&mut [0; 64]);
    }
}

impl AsFd for ChildExits {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// A pair of sockets: a signal handler writes to the second, and the first becomes readable.
struct Bell(OnceLock<[UnixStream; 2]>);

impl Bell {
    const fn new() -> Self {
        Self(OnceLock::new())
    }

    fn connect(&self) -> io::Result<&UnixStream> {
        if let Some([reader, _]) = self.0.get() {
            return Ok(reader);
        }
        let (reader, writer) = UnixStream::pair()?;
        reader.set_nonblocking(true)?;
        writer.set_nonblocking(true)?;
        Ok(&self.0.get_or_init(|| [reader, writer])[0])
    }

    fn ring(&self) {
        if let Some([_, writer]) = self.0.get() {
            // A full socket is readable already.
            let _ = rustix::io::write(writer, &[0]);
        }
    }
}

/// Returns the previous disposition.
fn handle(signal: c_int, handler: extern "C" fn(c_int)) -> io::Result<libc::sighandler_t> {
    // SAFETY: all zeroes is a valid `sigaction`, and both handlers are async-signal-safe.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        let mut previous = action;
        action.sa_sigaction = handler as libc::sighandler_t;
        action.sa_flags = libc::SA_RESTART | libc::SA_NOCLDSTOP;
        libc::sigfillset(&mut action.sa_mask);
        if libc::sigaction(signal, &action, &mut previous) != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(previous.sa_sigaction)
    }
}

/// Blocks exactly `signals`.
pub(crate) fn block_only(signals: &[c_int]) {
    // SAFETY: the set is initialised before use. Nothing here allocates, so a child may call it.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        for &signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        libc::sigprocmask(libc::SIG_SETMASK, &set, std::ptr::null_mut());
    }
}

/// An ignored signal stays ignored across `exec`, and would change how a job behaves.
pub(crate) fn restore_default_actions() {
    for signal in 1..32 {
        // SAFETY: installs no handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}
