//! macOS: `fork` and `libproc`. It has no subreaper, address-space cap or counters to offer.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd};
use std::process::Command;
use std::ptr;

use libc::{c_int, pid_t};

use super::Attempt;
use crate::{Memory, OpenedFile, Processor};

/// Whether [`Limits::address_space`](crate::Limits::address_space) has any effect here.
pub const CAPS_ADDRESS_SPACE: bool = false;
pub const ADOPTS_ORPHANS: bool = false;
pub const MAX_RSS_UNIT: u64 = 1;
pub const CORE_LIMIT: u64 = 0;

pub fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

/// Not attempted here.
pub fn shrink() {}

pub fn unnamed_file() -> io::Result<File> {
    tempfile::tempfile()
}

/// Makes children that share one page with this process until `exec`.
pub struct Launcher {
    shared: *mut libc::c_void,
}

impl Launcher {
    pub fn new() -> Self {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let kind = libc::MAP_SHARED | libc::MAP_ANON;
        // SAFETY: asks for new memory, which lives as long as the process.
        let shared =
            unsafe { libc::mmap(ptr::null_mut(), size_of::<Attempt>(), access, kind, -1, 0) };
        Self { shared }
    }

    /// Runs `execute` in a new child, and returns once that has called `exec` or given up.
    pub fn launch(
        &mut self,
        execute: &mut dyn FnMut(&mut Attempt),
    ) -> io::Result<(pid_t, Attempt)> {
        if self.shared == libc::MAP_FAILED {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        let attempt = self.shared.cast::<Attempt>();
        let (mut closed_by_exec, writer) = io::pipe()?;
        // SAFETY: this process has one thread, and reads the page only when the child is done with it.
        unsafe {
            attempt.write(Attempt::new());
            match libc::fork() {
                -1 => Err(io::Error::last_os_error()),
                0 => {
                    execute(&mut *attempt);
                    libc::_exit(127)
                }
                pid => {
                    drop(writer);
                    closed_by_exec.read_to_end(&mut Vec::new())?;
                    Ok((pid, attempt.read_volatile()))
                }
            }
        }
    }
}

pub fn all_pids() -> Vec<pid_t> {
    // SAFETY: with no buffer the call only counts; with one, it writes at most the size given.
    unsafe {
        let estimate = libc::proc_listallpids(ptr::null_mut(), 0).max(0) as usize;
        let mut pids: Vec<pid_t> = vec![0; estimate * 2];
        let size = size_of_val(pids.as_slice()) as c_int;
        let count = libc::proc_listallpids(pids.as_mut_ptr().cast(), size);
        pids.truncate(count.max(0) as usize);
        pids
    }
}

pub fn parent_of(pid: u32) -> Option<u32> {
    // SAFETY: this flavour fills this structure.
    let info: libc::proc_bsdinfo = unsafe { process_info(pid, libc::PROC_PIDTBSDINFO)? };
    (pid != 0).then_some(info.pbi_ppid)
}

/// `libproc` does not say.
pub fn has_run_only(_pid: u32, _program: &camino::Utf8Path) -> bool {
    false
}

/// `None` once the process has exited.
pub fn memory_of(pid: u32) -> Option<Memory> {
    // SAFETY: this flavour fills this structure.
    let info: libc::proc_taskinfo = unsafe { process_info(pid, libc::PROC_PIDTASKINFO)? };
    Some(Memory {
        resident: info.pti_resident_size,
        peak: None,
    })
}

/// Always false: there is no high-water mark to reset.
pub fn reset_peak_memory(_pid: u32) -> bool {
    false
}

/// # Safety
/// `T` must be the structure that `flavour` fills.
unsafe fn process_info<T>(pid: u32, flavour: c_int) -> Option<T> {
    let mut info = MaybeUninit::<T>::uninit();
    let size = size_of::<T>() as c_int;
    // SAFETY: the buffer has that size, and is used only if all of it was written.
    unsafe {
        let written = libc::proc_pidinfo(pid as c_int, flavour, 0, info.as_mut_ptr().cast(), size);
        (written == size).then(|| info.assume_init())
    }
}

pub fn processor() -> Processor {
    Processor {
        model: sysctl("machdep.cpu.brand_string"),
        features: None,
    }
}

/// In bytes.
pub fn total_memory() -> Option<u64> {
    sysctl("hw.memsize")?.parse().ok()
}

/// Over the last minute.
pub fn load_average() -> Option<f64> {
    let averages = sysctl("vm.loadavg")?;
    averages
        .split_whitespace()
        .find_map(|word| word.parse().ok())
}

fn sysctl(name: &str) -> Option<String> {
    let output = Command::new("/usr/sbin/sysctl").args(["-n", name]).output();
    let output = output.ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

pub enum Counter {}

impl Counter {
    pub fn instructions() -> Option<Self> {
        None
    }

    pub fn exact_count(self) -> Option<u64> {
        match self {}
    }
}

pub enum EnergyMeter {}

impl EnergyMeter {
    pub fn start() -> Option<Self> {
        None
    }

    pub fn joules(&self) -> Option<f64> {
        match *self {}
    }
}

/// macOS has no unprivileged tracing of system calls, so neither type has a value.
pub enum TracerChannel {}
pub enum Tracer {}

impl TracerChannel {
    pub fn create() -> Option<Self> {
        None
    }

    pub fn install_filter(&self) -> io::Result<()> {
        match *self {}
    }

    pub fn receive_tracer(self) -> Option<Tracer> {
        match self {}
    }
}

impl AsFd for Tracer {
    fn as_fd(&self) -> BorrowedFd<'_> {
        match *self {}
    }
}

impl Tracer {
    pub fn handle_notification(&mut self) {
        match *self {}
    }

    pub fn into_opened_files(self) -> Option<BTreeSet<OpenedFile>> {
        match self {}
    }
}
