//! The processes of one job: reaps them, adds up their cost, and ends those that are left.

use std::io::{self, ErrorKind};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use libc::{c_int, pid_t};

use crate::{Ending, Tree, os};

const ANY_CHILD: pid_t = -1;

pub struct Family {
    /// The job's program, which also gives its number to the job's process group.
    leader: pid_t,
    ending: Option<Ending>,
    pub cpu: Duration,
    pub peak_rss: u64,
}

impl Family {
    pub fn new(leader: pid_t) -> Self {
        Self {
            leader,
            ending: None,
            cpu: Duration::ZERO,
            peak_rss: 0,
        }
    }

    /// Reaps without waiting. Returns how the leader ended, if it has.
    pub fn reap_exited(&mut self) -> Option<Ending> {
        while self.ending.is_none() && matches!(self.reap(ANY_CHILD, libc::WNOHANG), Ok(true)) {}
        self.ending
    }

    /// Kills and reaps, round after round: a process may fork while it is being looked for.
    pub fn end_all(&mut self) {
        // Orphans become our children, so no child at all means no descendant.
        while !os::ADOPTS_ORPHANS || self.reap(ANY_CHILD, libc::WNOHANG).is_ok() {
            let mut members = self.members();
            kill(-self.leader);
            members.retain(|&pid| kill(pid));
            let reaped = members
                .into_iter()
                .filter(|&pid| self.reap(pid, 0).is_ok())
                .count();
            if reaped == 0 {
                return;
            }
        }
    }

    fn members(&self) -> Vec<pid_t> {
        let helper = std::process::id();
        // SAFETY: `getsid` only reads. The session has the orphans that nobody adopts for us.
        let in_session = |pid| unsafe { libc::getsid(pid) } == helper as pid_t;
        // Ancestry is slow to read, and leads nowhere once the leader's orphans have gone to init.
        let has_descendants = os::ADOPTS_ORPHANS || self.ending.is_none();
        let descends = |pid| has_descendants && Tree::under(helper).contains(pid as u32);
        let mut pids = os::all_pids();
        pids.retain(|&pid| pid != helper as pid_t && (in_session(pid) || descends(pid)));
        pids
    }

    /// Whether a process was reaped. An error means that there is no such child.
    fn reap(&mut self, pid: pid_t, flags: c_int) -> io::Result<bool> {
        let mut status = 0;
        // SAFETY: all zeroes is a valid `rusage`.
        let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
        // SAFETY: both pointers are to live locals.
        let reaped = match unsafe { libc::wait4(pid, &mut status, flags, &mut usage) } {
            0 => return Ok(false),
            -1 => match io::Error::last_os_error() {
                error if error.kind() == ErrorKind::Interrupted => return self.reap(pid, flags),
                error => return Err(error),
            },
            reaped => reaped,
        };
        self.cpu += duration(usage.ru_utime) + duration(usage.ru_stime);
        self.peak_rss = self.peak_rss.max(usage.ru_maxrss as u64 * os::MAX_RSS_UNIT);
        if reaped == self.leader {
            self.ending = Some(ending(ExitStatus::from_raw(status)));
        }
        Ok(true)
    }
}

/// False for a process that is gone, or that now belongs to another user.
fn kill(pid: pid_t) -> bool {
    // SAFETY: takes no pointer.
    unsafe { libc::kill(pid, libc::SIGKILL) == 0 }
}

fn ending(status: ExitStatus) -> Ending {
    match (status.code(), status.signal()) {
        (Some(code), _) => Ending::Exited(code),
        (None, Some(signal)) if signal != libc::SIGKILL => Ending::Signaled(signal),
        (None, _) => Ending::Killed,
    }
}

fn duration(time: libc::timeval) -> Duration {
    Duration::from_secs(time.tv_sec as u64) + Duration::from_micros(time.tv_usec as u64)
}
