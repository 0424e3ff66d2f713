//! Jobs of a harness that has a terminal.

use std::fs::File;
use std::io::Write;
use std::process::Command;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::tcgetattr;

use crate::FIXTURE;

/// Returns what the harness printed, having checked that the terminal is as it was.
fn run_on_terminal(script: &str, stdin: &str) -> String {
    let mut keyboard = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
    grantpt(&keyboard).unwrap();
    unlockpt(&keyboard).unwrap();
    let name = ptsname(&keyboard, Vec::new()).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let terminal = rustix::fs::open(name, flags, Mode::empty()).unwrap();
    let before = tcgetattr(&keyboard).unwrap().local_modes;
    keyboard.write_all(b"typed\n").unwrap();

    let mut harness = Command::new(FIXTURE);
    harness
        .args(["terminal-harness", script, stdin])
        .stdin(terminal.try_clone().unwrap());
    let output = harness.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(tcgetattr(&keyboard).unwrap().local_modes, before);
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_job_cannot_reach_the_terminal() {
    let script = "cat; (stty raw -echo < /dev/tty) || echo no terminal";
    assert_eq!(
        run_on_terminal(script, "null"),
        "no terminal\nExited(0)\nExited(0)\n"
    );
}

#[test]
fn a_job_that_inherits_the_terminal_reads_it_and_cannot_leave_it_raw() {
    let script = "head -n 1; stty raw -echo; sleep 60";
    assert_eq!(
        run_on_terminal(script, "inherit"),
        "typed\nTimedOut\nExited(0)\n"
    );
}
