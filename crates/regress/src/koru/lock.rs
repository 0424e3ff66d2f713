//! The lock that Koru's own scripts take in a checkout: a directory that holds the owner's `pid`.

use std::io::{self, ErrorKind};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use rustix::io::Errno;
use rustix::process::{Pid, getpid, test_kill_process};
use sandbox::ForcedExitCleanup;

const LOCK_DIRECTORY: &str = ".regression-run.lock";
const PID_FILE: &str = "pid";
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// A new owner writes its pid after it has created the directory.
const MAX_POLLS_WITHOUT_PID: usize = 5;

#[must_use = "the lock is released when this is dropped"]
pub struct KoruRunLock {
    directory: Utf8PathBuf,
    _cleanup: ForcedExitCleanup,
}

impl KoruRunLock {
    /// Waits for a live owner, after calling `on_wait` with the lock's path and the owner's pid,
    /// and takes over from a dead one. The caller must exclude other koru-xtask processes, since
    /// a takeover is not atomic. From here on, an interrupt unwinds and does not kill the process.
    pub fn acquire(root: &Utf8Path, on_wait: impl Fn(&Utf8Path, i32)) -> io::Result<Self> {
        sandbox::catch_interrupts()?;
        let directory = root.join(LOCK_DIRECTORY);
        let (mut announced_owner, mut polls_without_pid) = (None, 0);
        while !try_create_directory(&directory)? {
            match read_owner(&directory) {
                Some(owner) if !is_other_live_process(owner) => break,
                Some(owner) => {
                    polls_without_pid = 0;
                    if announced_owner.replace(owner) != Some(owner) {
                        on_wait(&directory, owner.as_raw_pid());
                    }
                }
                None if polls_without_pid == MAX_POLLS_WITHOUT_PID => break,
                None => polls_without_pid += 1,
            }
            std::thread::sleep(POLL_INTERVAL);
            if sandbox::interrupted() {
                let message = format!("interrupted while waiting for the lock `{directory}`");
                return Err(io::Error::new(ErrorKind::Interrupted, message));
            }
        }
        let pid_file = directory.join(PID_FILE);
        fs_err::write(&pid_file, format!("{}\n", std::process::id())).inspect_err(|_| {
            let _ = store::remove_tree(&directory);
        })?;
        Ok(Self {
            _cleanup: ForcedExitCleanup::register(&pid_file, &directory)?,
            directory,
        })
    }
}

impl Drop for KoruRunLock {
    fn drop(&mut self) {
        if read_owner(&self.directory) == Some(getpid()) {
            // A lock that remains is stale, and the next run takes it over.
            let _ = store::remove_tree(&self.directory);
        }
    }
}

/// `false` if `directory` exists.
fn try_create_directory(directory: &Utf8Path) -> io::Result<bool> {
    match fs_err::create_dir(directory) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        created => created.map(|()| true),
    }
}

fn read_owner(directory: &Utf8Path) -> Option<Pid> {
    let text = std::fs::read_to_string(directory.join(PID_FILE)).ok()?;
    Pid::from_raw(text.trim().parse().ok().filter(|&pid: &i32| pid > 0)?)
}

/// Our own pid can be that of a killed owner, as in a restarted container.
fn is_other_live_process(pid: Pid) -> bool {
    pid != getpid() && test_kill_process(pid) != Err(Errno::SRCH)
}
