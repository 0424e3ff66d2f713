//! A perf event that counts only what this process's children do after `exec`.

use std::fs::File;
use std::io::Read;
use std::os::fd::{FromRawFd, RawFd};

// From `linux/perf_event.h`.
const TYPE_HARDWARE: u32 = 0;
const HARDWARE_INSTRUCTIONS: u64 = 1;
const FORMAT_TIME_ENABLED: u64 = 1 << 0;
const FORMAT_TIME_RUNNING: u64 = 1 << 1;
const DISABLED: u64 = 1 << 0;
const INHERIT: u64 = 1 << 1;
const EXCLUDE_KERNEL: u64 = 1 << 5;
const EXCLUDE_HYPERVISOR: u64 = 1 << 6;
const ENABLE_ON_EXEC: u64 = 1 << 12;
const CLOSE_ON_EXEC: libc::c_ulong = 1 << 3;

/// The first version of `perf_event_attr`, which every kernel accepts.
#[repr(C)]
#[derive(Default)]
struct Attributes {
    kind: u32,
    size: u32,
    event: u64,
    sampling: [u64; 2],
    read_format: u64,
    flags: u64,
    unused: [u64; 2],
}

pub struct Counter(File);

impl Counter {
    pub fn instructions() -> Option<Self> {
        Self::open(TYPE_HARDWARE, HARDWARE_INSTRUCTIONS)
    }

    /// The event stays off in this thread. A child inherits it, and its `exec` turns it on.
    fn open(kind: u32, event: u64) -> Option<Self> {
        let attributes = Attributes {
            kind,
            size: size_of::<Attributes>() as u32,
            event,
            read_format: FORMAT_TIME_ENABLED | FORMAT_TIME_RUNNING,
            flags: DISABLED | INHERIT | EXCLUDE_KERNEL | EXCLUDE_HYPERVISOR | ENABLE_ON_EXEC,
            ..Attributes::default()
        };
        let (this_thread, any_cpu, no_group) = (0, -1, -1);
        // SAFETY: `attributes` has the layout and size that it declares.
        let descriptor = unsafe {
            let call = libc::SYS_perf_event_open;
            libc::syscall(
                call,
                &attributes,
                this_thread,
                any_cpu,
                no_group,
                CLOSE_ON_EXEC,
            )
        };
        // SAFETY: the call has just opened the descriptor.
        (descriptor >= 0).then(|| Self(unsafe { File::from_raw_fd(descriptor as RawFd) }))
    }

    /// Call it when the children have been reaped.
    pub fn exact_count(mut self) -> Option<u64> {
        let mut reading = [[0; 8]; 3];
        self.0.read_exact(reading.as_flattened_mut()).ok()?;
        exact(reading.map(u64::from_ne_bytes))
    }
}

/// A counter that shared its hardware, or whose process visited a core without it, missed some.
fn exact([count, time_enabled, time_running]: [u64; 3]) -> Option<u64> {
    (count > 0 && time_running == time_enabled).then_some(count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_counter_that_ran_part_of_the_time_has_no_count() {
        assert_eq!(exact([500, 90, 90]), Some(500));
        assert_eq!(exact([500, 90, 89]), None);
        assert_eq!(exact([0, 0, 0]), None);
    }

    /// Few virtual machines count instructions, so page faults stand in for them.
    #[test]
    #[allow(clippy::print_stderr)]
    fn children_are_counted_and_their_parent_is_not() {
        let (software, page_faults) = (1, 2);
        let (Some(idle), touched) = (Counter::open(software, page_faults), vec![1_u8; 1 << 20])
        else {
            return eprintln!("skipped: this user may not open perf events");
        };
        std::hint::black_box(touched);
        assert_eq!(idle.exact_count(), None);

        let faults = |script| {
            let counter = Counter::open(software, page_faults).unwrap();
            std::process::Command::new("sh")
                .args(["-c", script])
                .status()
                .unwrap();
            counter.exact_count().unwrap()
        };
        assert!(faults("sh -c :; sh -c :; sh -c :; :") > 2 * faults(":"));
    }
}
