//! `.regression-run.lock`, which a run shares with Koru's own scripts.

use std::process::{Child, Command, Stdio};

use rustix::process::Signal;

use super::checkout::{Checkout, wait_until};
use super::koru_files::create_koru_checkout;

const LOCK: &str = ".regression-run.lock";
const PID_FILE: &str = ".regression-run.lock/pid";

/// The process exits when its standard input is closed, as `wait` and `drop` do.
fn spawn_lock_owner(checkout: &Checkout) -> Child {
    let owner = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    checkout.write(PID_FILE, format!("{}\n", owner.id()));
    owner
}

#[test]
fn lock_holds_pid_that_after_run_receives_and_is_released() {
    let check =
        format!(r#"after_run = [["sh", "-c", 'test "$(cat {PID_FILE})" -eq "$KORU_SUITE_PID"']]"#);
    let checkout = create_koru_checkout(&check);
    checkout.regress("").exits(0).says("after_run: sh");
    assert!(!checkout.has(LOCK));
    checkout.ask("no_such_test").exits(2);
    assert!(!checkout.has(LOCK));
}

#[test]
fn stale_lock_is_taken_over() {
    let checkout = create_koru_checkout("");
    spawn_lock_owner(&checkout).wait().unwrap();
    for content in [checkout.read(PID_FILE).as_str(), "", "-1"] {
        checkout.write(PID_FILE, content);
        assert!(!checkout.regress("").exits(0).stderr.contains("waiting"));
        assert!(!checkout.has(LOCK));
    }
}

#[test]
fn live_lock_is_awaited_and_survives_interrupted_waiter() {
    let checkout = create_koru_checkout("");
    let mut owner = spawn_lock_owner(&checkout);
    let message = format!("waiting for process {} to release", owner.id());
    let interrupted = checkout.start("");
    interrupted.await_note(&message, 1);
    interrupted.kill(Signal::INT);
    assert!(interrupted.finish().exits(130).stdout.is_empty());
    assert_eq!(checkout.read(PID_FILE), format!("{}\n", owner.id()));

    let waiter = checkout.start("");
    waiter.await_note(&message, 1);
    owner.wait().unwrap();
    waiter.finish().exits(0).says("1 passed");
}

#[test]
fn interrupt_releases_lock() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let checkout = create_koru_checkout(
            r#"after_run = [["sh", "-c", 'touch "$CONTROL/running"; sleep 600']]"#,
        );
        let started = checkout.start("");
        checkout.await_signal("running");
        assert!(checkout.has(PID_FILE));
        started.kill(signal);
        started.finish().exits(130);
        assert!(!checkout.has(LOCK));
    }
}

#[test]
fn repeated_interrupt_releases_lock_of_blocked_run() {
    let checkout = create_koru_checkout("");
    // Opening a FIFO that has no writer blocks through the first interrupt.
    duct::cmd!("mkfifo", checkout.root.join("baseline.json"))
        .run()
        .unwrap();
    let started = checkout.start("--baseline baseline.json");
    wait_until("the lock", || checkout.has(PID_FILE));
    wait_until("the release of the lock", || {
        started.kill(Signal::INT);
        !checkout.has(LOCK)
    });
    started.finish().exits(130);
}
