//! Linux: a subreaper, `clone`, `/proc`, perf events and RAPL.

mod counter;
mod energy;
mod machine;
mod tracer;

use std::ffi::c_void;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;

use camino::Utf8Path;
use libc::{c_int, pid_t};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Signal, getpid, set_child_subreaper, set_parent_process_death_signal};

pub use self::counter::Counter;
pub use self::energy::EnergyMeter;
pub use self::machine::{load_average, processor, total_memory};
pub use self::tracer::{Tracer, TracerChannel};
use super::Attempt;
use crate::Memory;

/// Whether [`Limits::address_space`](crate::Limits::address_space) has any effect here.
pub const CAPS_ADDRESS_SPACE: bool = true;
pub const ADOPTS_ORPHANS: bool = true;
pub const MAX_RSS_UNIT: u64 = 1024;
/// Too small for a core file, and the one limit that also stops a dump into a crash reporter.
pub const CORE_LIMIT: u64 = 1;

const CHILD_STACK_BYTES: usize = 256 << 10;

pub fn adopt_orphans() -> io::Result<()> {
    Ok(set_child_subreaper(Some(getpid()))?)
}

/// Lets go of the program text and tables that only start-up needed. The peak RSS of a child is
/// never reported as less than this process's own.
pub fn shrink() {
    let maps = fs::read("/proc/self/smaps").unwrap_or_default();
    let mut read_only_file = None;
    for line in String::from_utf8_lossy(&maps).lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [range, "r--p" | "r-xp", _, _, inode, ..] if inode != "0" => {
                let address = |hex| usize::from_str_radix(hex, 16).ok();
                read_only_file = range
                    .split_once('-')
                    .and_then(|(a, b)| address(a).zip(address(b)));
            }
            ["Anonymous:", modified, _] => {
                if let (Some((start, end)), "0") = (read_only_file.take(), modified) {
                    // SAFETY: no page differs from its file, so each comes back unchanged.
                    unsafe {
                        libc::madvise(start as *mut c_void, end - start, libc::MADV_DONTNEED)
                    };
                }
            }
            _ => {}
        }
    }
    reset_peak_memory(std::process::id());
}

pub fn unnamed_file() -> io::Result<File> {
    Ok(memfd_create("output", MemfdFlags::CLOEXEC)?.into())
}

/// Makes children that borrow this process's memory until `exec`, so that nothing is copied.
pub struct Launcher {
    stack: Vec<u128>,
}

impl Launcher {
    pub fn new() -> Self {
        Self {
            stack: Vec::with_capacity(CHILD_STACK_BYTES / size_of::<u128>()),
        }
    }

    /// Runs `execute` in a new child, and returns once that has called `exec` or given up.
    pub fn launch(
        &mut self,
        execute: &mut dyn FnMut(&mut Attempt),
    ) -> io::Result<(pid_t, Attempt)> {
        extern "C" fn enter(argument: *mut c_void) -> c_int {
            // In case the helper itself is killed.
            let _ = set_parent_process_death_signal(Some(Signal::KILL));
            // SAFETY: this is `body` below, and its owner is suspended.
            unsafe { (*argument.cast::<&mut dyn FnMut()>())() };
            127
        }
        let mut attempt = Attempt::new();
        let mut body: &mut dyn FnMut() = &mut || execute(&mut attempt);
        let stack_top = self.stack.spare_capacity_mut().as_mut_ptr_range().end;
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        // SAFETY: the child has an aligned stack of its own, and this process, which has one
        // thread, stands still for as long as they share memory.
        match unsafe { libc::clone(enter, stack_top.cast(), flags, (&raw mut body).cast()) } {
            -1 => Err(io::Error::last_os_error()),
            pid => Ok((pid, attempt)),
        }
    }
}

pub fn all_pids() -> Vec<pid_t> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect()
}

pub fn parent_of(pid: u32) -> Option<u32> {
    stat_field(pid, 4)?.try_into().ok()
}

/// Whether the process is still `program`, and has waited for no child.
pub fn has_run_only(pid: u32, program: &Utf8Path) -> bool {
    let identity = |path: &str| fs::metadata(path).map(|file| (file.dev(), file.ino())).ok();
    let running = identity(&format!("/proc/{pid}/exe"));
    let page_faults_of_children = stat_field(pid, 11);
    page_faults_of_children == Some(0) && running.is_some() && running == identity(program.as_str())
}

/// A field of `/proc/PID/stat`, numbered as in proc(5).
fn stat_field(pid: u32, number: usize) -> Option<u64> {
    // The second field is a name in brackets, which may hold anything.
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let after_name = stat.rsplit(|&byte| byte == b')').next()?;
    str::from_utf8(after_name)
        .ok()?
        .split_whitespace()
        .nth(number - 3)?
        .parse()
        .ok()
}

/// `None` once the process has exited.
pub fn memory_of(pid: u32) -> Option<Memory> {
    let status = fs::read(format!("/proc/{pid}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let bytes = |field: &str| {
        let kibibytes = status.lines().find_map(|line| line.strip_prefix(field))?;
        Some(kibibytes.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
    };
    Some(Memory {
        resident: bytes("VmRSS:")?,
        peak: bytes("VmHWM:"),
    })
}

/// Lowers a process's high-water mark to its present size, and says whether that worked.
/// The job's [`peak_rss`](crate::Outcome::peak_rss) then covers only the time since.
pub fn reset_peak_memory(pid: u32) -> bool {
    fs::write(format!("/proc/{pid}/clear_refs"), "5").is_ok()
}
