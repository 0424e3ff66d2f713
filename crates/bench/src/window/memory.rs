//! The announced process's memory inside its window.

use std::time::Instant;

use sandbox::{Job, Tree};

/// The kernel's counts of one moment differ by a few pages for each processor.
const COUNTING_ERROR: u64 = 1 << 20;

/// Follows the kernel's high-water mark, which misses no spike. Without one, the samples must do.
pub struct MemoryMeter {
    pub started: Instant,
    pub base: u64,
    pub earlier_peak: u64,
    pid: u32,
    /// A high-water mark above this was reached inside the window.
    stale_mark: u64,
    highest: u64,
    last_read: Instant,
    is_sole_process: bool,
}

impl MemoryMeter {
    pub fn start(tree: Tree, job: &Job, pid: u32) -> Option<Self> {
        let memory = sandbox::memory_of(pid).filter(|_| tree.contains(pid))?;
        let was_reset = sandbox::reset_peak_memory(pid);
        let (started, earlier_peak) = (Instant::now(), memory.peak.unwrap_or(0));
        Some(Self {
            started,
            base: memory.resident,
            earlier_peak,
            pid,
            stale_mark: if was_reset { 0 } else { earlier_peak },
            highest: memory.resident,
            last_read: started,
            is_sole_process: was_reset && tree.is_sole_process(pid, job),
        })
    }

    pub fn sample(&mut self) {
        let now = Instant::now();
        if let Some(memory) = sandbox::memory_of(self.pid) {
            let mark = memory.peak.filter(|&mark| mark > self.stale_mark);
            self.highest = self.highest.max(mark.unwrap_or(memory.resident));
            self.last_read = now;
        }
    }

    /// Many programs are gone microseconds after their stop. Their mark then survives only in the
    /// peak of the whole job, where a launcher's or a compiler's may hide it.
    pub fn peak(&self, window_end: Instant, peak_of_job: u64) -> Option<u64> {
        if self.last_read >= window_end {
            Some(self.highest)
        } else {
            let is_settled = self.is_sole_process || peak_of_job <= self.highest + COUNTING_ERROR;
            is_settled.then_some(self.highest.max(peak_of_job))
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const MIB: u64 = 1 << 20;

    /// In MiB, for a process that had reached 10 when it was last read.
    fn peak(was_read_after_stop: bool, is_sole_process: bool, of_job: u64) -> Option<u64> {
        let started = Instant::now();
        let at = |millis| started + Duration::from_millis(millis);
        let meter = MemoryMeter {
            started,
            base: MIB,
            earlier_peak: 0,
            pid: 0,
            stale_mark: 0,
            highest: 10 * MIB,
            last_read: at(if was_read_after_stop { 21 } else { 19 }),
            is_sole_process,
        };
        meter.peak(at(20), of_job * MIB).map(|bytes| bytes / MIB)
    }

    #[test]
    fn a_mark_that_was_read_after_the_stop_is_the_peak() {
        assert_eq!(peak(true, true, 90), Some(10));
        assert_eq!(peak(true, false, 90), Some(10));
    }

    #[test]
    fn a_program_that_left_before_that_has_a_peak_only_if_the_jobs_settles_it() {
        assert_eq!(peak(false, true, 30), Some(30));
        assert_eq!(peak(false, false, 10), Some(10));
        assert_eq!(peak(false, false, 11), Some(11));
        assert_eq!(peak(false, false, 30), None);
    }
}
