//! Endings that are no answer from the compiler or the program: a limit, a kill, a full disk, a crash.

use sandbox::Ending;
use toolchain::{WRAPPER_FAILED, ZIG_SIGNALLED};

use super::Failure;
use crate::contract::TEXT_LIMIT;
use crate::text;
use crate::transcript::{Stage, StageResult};

/// koruc exits with 1 when a backend that it runs dies of a signal, and prints this before the number.
pub(super) const CHILD_SIGNALLED: &str = "terminated by signal ";

/// What keeps this stage's result from being judged at all.
pub(super) fn find(stage: Stage, result: &StageResult) -> Option<Failure> {
    let is_program = matches!(stage, Stage::Program | Stage::LaneRun(_));
    let who = match stage {
        _ if is_program => "the program",
        Stage::Post => "post.sh",
        _ => "the compiler",
    };
    let says = |words: &str| {
        !is_program
            && [&result.stdout, &result.stderr]
                .iter()
                .any(|log| text::contains(log, words))
    };
    // A compiler or script reports the death of its own child in words, or with a shell's 137.
    let lost_a_child = || {
        says(&format!("{ZIG_SIGNALLED}9\n"))
            || says(&format!("{CHILD_SIGNALLED}9 "))
            || says("the following command terminated unexpectedly")
            || says("signal: 9 (SIGKILL)")
            || says("Killed signal terminated program")
            || (!is_program && result.ending == Ending::Exited(137))
    };
    let seconds = result.timeout.as_secs_f64();
    let (reason, detail) = match result.ending {
        Ending::Exited(0) => return None,
        Ending::TimedOut => (
            format!("timeout-{seconds}s"),
            format!("{who} was still running after {seconds} s"),
        ),
        Ending::TooMuchOutput => (
            "output-limit".into(),
            format!("{who} printed more than {} MiB", TEXT_LIMIT >> 20),
        ),
        Ending::Killed | Ending::Interrupted => (
            "killed".into(),
            format!("{who} was killed from outside; out of memory?"),
        ),
        _ if result.disk_full || says("No space left on device") => (
            "disk-full".into(),
            format!("the disk was full when {who} failed"),
        ),
        _ if lost_a_child() => (
            "killed".into(),
            format!("a process that {who} started was killed; out of memory?"),
        ),
        _ if says(WRAPPER_FAILED) => ("harness-error".into(), text::last_lines(&result.stderr)),
        _ => return None,
    };
    Some(Failure {
        transient: true,
        ..Failure::new(reason, detail)
    })
}

/// Whether a compiler died, as against reporting an error.
pub(super) fn is_crash(result: &StageResult, said: &[u8]) -> bool {
    let reports_crash = |line: &[u8]| {
        (line.starts_with(b"thread ") && text::contains(line, " panic"))
            || [
                "panic: ",
                "Segmentation fault",
                "error: internal compiler error",
            ]
            .iter()
            .any(|start| line.starts_with(start.as_bytes()))
            || text::contains(line, ZIG_SIGNALLED)
    };
    // 126 and 127 are a shell's words for a compiler that it could not start, and 128 + N for a signal.
    matches!(result.exit_code(), 126..=159) || text::lines(said).any(reports_crash)
}

pub(super) fn reports_leak(line: &[u8]) -> bool {
    memchr::memmem::find(line, b"memory address")
        .is_some_and(|at| text::contains(&line[at..], "leaked"))
}

pub(super) fn describe_end(who: &str, result: &StageResult) -> String {
    let cap = result.address_space.filter(|_| !result.succeeded());
    let cap = cap.map(|bytes| {
        format!(
            ", under an address-space cap of {} MiB (--cap 0 lifts it)",
            bytes >> 20
        )
    });
    format!("{who} {}{}", result.ending, cap.unwrap_or_default())
}
