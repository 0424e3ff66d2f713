//! Nothing outlives its job, however the job or the harness ends.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Signal, geteuid, kill_process, kill_process_group};
use sandbox::Ending;

use crate::{FIXTURE, Yard, announced_pids, eventually, is_alive, pid};

/// Three processes that ignore polite signals, one of them in a session of its own.
const STUBBORN: &str = r#"trap '' TERM INT HUP
sleep 60 & echo $! >> pids
"$FIXTURE" in-new-session sh -c 'echo $$ >> pids; exec sleep 60' &
echo $$ >> pids; wait"#;

fn start_harness(yard: &Yard, command: &mut Command) -> (Child, Vec<u32>) {
    command.args(["harness", STUBBORN]).current_dir(&yard.dir);
    let harness = command
        .process_group(0)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    (harness, announced_pids(&yard.dir, 3))
}

#[track_caller]
fn assert_interrupted(harness: Child, pids: &[u32]) {
    let output = harness.wait_with_output().unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "Interrupted\nInterrupted\n"
    );
    assert_gone(pids);
}

#[track_caller]
fn assert_gone(pids: &[u32]) {
    let gone = || !pids.iter().any(|&pid| is_alive(pid));
    // Only Linux lets the helper wait for processes that are not its children.
    assert!(gone() || !cfg!(target_os = "linux"), "{pids:?}");
    eventually("no process is left", gone);
}

#[test]
fn a_background_process_neither_delays_its_job_nor_outlives_it() {
    let mut yard = Yard::new();
    let outcome = yard.run("sleep 60 & echo $! > pids; echo hi");
    assert_eq!(
        (outcome.ending, outcome.stdout),
        (Ending::Exited(0), b"hi\n".to_vec())
    );
    assert_gone(&announced_pids(&yard.dir, 1));
}

#[test]
fn a_timeout_ends_processes_that_ignore_term_or_leave_the_session() {
    let mut yard = Yard::new();
    let outcome = yard.run_with(STUBBORN, |job| job.limits.timeout = Duration::from_secs(2));
    assert_eq!(outcome.ending, Ending::TimedOut);
    assert_gone(&announced_pids(&yard.dir, 3));
}

#[cfg(target_os = "linux")]
#[test]
fn a_daemon_does_not_outlive_its_job() {
    let mut yard = Yard::new();
    let script = r#"("$FIXTURE" in-new-session sh -c 'sleep 60 & echo $! > pids' &)
        until [ -s pids ]; do sleep 0.01; done"#;
    assert!(yard.run(script).succeeded());
    assert_gone(&announced_pids(&yard.dir, 1));
}

#[test]
fn an_orphan_that_exits_is_reaped_while_the_job_runs() {
    let script = "(sleep 0.05 & echo $! > pids); while kill -0 $(cat pids); do sleep 0.01; done";
    assert!(Yard::new().run(script).succeeded());
}

#[test]
fn an_interrupt_ends_the_running_job_and_the_later_ones() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        for send in [kill_process, kill_process_group] {
            let yard = Yard::new();
            let (harness, pids) = start_harness(&yard, &mut Command::new(FIXTURE));
            send(pid(harness.id()), signal).unwrap();
            assert_interrupted(harness, &pids);
        }
    }
}

#[test]
fn a_killed_harness_leaves_nothing_behind() {
    for send in [kill_process, kill_process_group] {
        let yard = Yard::new();
        let (mut harness, pids) = start_harness(&yard, &mut Command::new(FIXTURE));
        send(pid(harness.id()), Signal::KILL).unwrap();
        harness.wait().unwrap();
        eventually("no process is left", || {
            !pids.iter().any(|&pid| is_alive(pid))
        });
    }
}

#[test]
fn an_ordinary_user_needs_no_privilege() {
    let yard = Yard::new();
    assert!(
        Command::new("cp")
            .args([FIXTURE, yard.dir.as_str()])
            .status()
            .unwrap()
            .success()
    );
    fs::set_permissions(&yard.dir, PermissionsExt::from_mode(0o777)).unwrap();
    let mut command = Command::new(yard.dir.join("sandbox-fixture"));
    if geteuid().is_root() {
        let nobody = 65534;
        command.uid(nobody).gid(nobody);
    }
    let (harness, pids) = start_harness(&yard, &mut command);
    kill_process(pid(harness.id()), Signal::TERM).unwrap();
    assert_interrupted(harness, &pids);
}
