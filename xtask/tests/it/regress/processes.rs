//! Tests that misbehave, and runs that are cut short.

use std::os::unix::process::CommandExt;

use rustix::process::{Pid, Signal};

use super::checkout::{Checkout, wait_until};
use crate::project::Run;

/// Shell words that note the last background process.
const NOTE_PID: &str = r#"echo $! >> "$CONTROL/pids""#;

fn assert_no_survivor(checkout: &Checkout) {
    for pid in checkout.take_trace("pids") {
        let pid = Pid::from_raw(pid.parse().unwrap()).unwrap();
        wait_until("a process to end", || {
            rustix::process::test_kill_process(pid).is_err()
        });
    }
}

#[test]
fn a_background_child_neither_holds_up_a_test_nor_outlives_it() {
    let checkout = Checkout::new();
    let leave = format!("sleep 600 & {NOTE_PID}");
    checkout.test("a", &format!("#build {leave}\n{leave}\necho ok"));
    checkout.write("suite/a/post.sh", leave);
    checkout.regress("").gives(&["a pass"]);
    assert_eq!(checkout.read("../control/pids").lines().count(), 3);
    assert_no_survivor(&checkout);
}

#[test]
fn a_timeout_ends_whatever_a_test_does_and_is_never_cached() {
    let checkout = Checkout::new();
    let deaf = format!("trap '' TERM; sleep 600 & {NOTE_PID}; setsid sleep 600 & {NOTE_PID}; wait");
    checkout.test("deaf", &deaf);
    checkout.test("stopped", "echo ok; kill -STOP $$");
    let verdicts = ["deaf timeout-0.5s", "stopped timeout-0.5s"];
    checkout.regress("--timeout 0.5").gives(&verdicts).exits(1);
    assert_no_survivor(&checkout);
    let why = checkout.ask("--timeout 0.5 --why deaf");
    why.says("It will run again");
}

#[test]
fn a_compiler_that_hangs_has_rejected_nothing() {
    let checkout = Checkout::new();
    checkout.settings("build_timeout = 0.2");
    checkout.rejected("a", "sleep 600");
    checkout.regress("").gives(&["a timeout-0.2s"]);
}

#[test]
fn a_test_has_neither_the_callers_input_nor_a_terminal() {
    let checkout = Checkout::new();
    checkout.test("input", "#build cat\ncat; echo ok");
    checkout.test("terminal", "(: < /dev/tty) 2> /dev/null || echo ok");
    checkout.regress("").gives(&["input pass", "terminal pass"]);
}

#[test]
fn an_interrupt_keeps_what_was_finished_and_nothing_else() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let checkout = Checkout::new();
        let hang = format!(r#"sleep 600 & {NOTE_PID}; touch "$CONTROL/hanging"; wait"#);
        checkout.passing("a");
        checkout.rejected(
            "b",
            &format!(r#"[ -e "$CONTROL/hanging" ] && exit 1; {hang}"#),
        );
        checkout.passing("c");
        let started = checkout.start("-j1");
        checkout.await_signal("hanging");
        started.kill(signal);
        let ran = started.finish();
        ran.gives(&["a pass"]).exits(130).says("RESULTS: 1 passed");
        assert_no_survivor(&checkout);
        assert!(checkout.snapshots().is_empty());
        checkout.regress("").reran(&["b", "c"]).exits(0);
    }
}

#[test]
fn a_missing_program_is_named() {
    let checkout = Checkout::new();
    checkout
        .passing("a")
        .settings("units = [\"no-such-units\"]");
    checkout.ask("").exits(2).says("no-such-units");
    checkout.remove("cc.sh");
    checkout.ask("").exits(2).says("cc.sh");
    checkout.edit("xtask.toml", "./cc.sh", "no-such-compiler");
    checkout.ask("").exits(2).says("no-such-compiler");
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_that_reserves_much_fails_only_under_a_cap_which_is_named() {
    let mut checkout = Checkout::new();
    checkout.set("PATH", &std::env::var("PATH").unwrap());
    checkout.edit(
        "xtask.toml",
        r#""./cc.sh", "{input}","#,
        r#""rustc", "{input}", "--crate-name=a", "-o","#,
    );
    let program = r#"
        extern "C" { fn mmap(at: usize, size: usize, protection: i32, flags: i32, file: i32, offset: i64) -> isize; }
        fn main() {
            assert!(unsafe { mmap(0, 64 << 30, 0, 0x22, -1, 0) } != -1);
            println!("ok");
        }"#;
    checkout.test("a", program);
    checkout.regress("--cap 0").exits(0);
    checkout
        .regress("--cap 1G")
        .exits(1)
        .says("cap of 1024 MiB");
}

#[test]
fn endless_output_is_cut_and_never_passes() {
    let checkout = Checkout::new();
    // Trailing blank lines are forgiven, so any prefix of this would be equal.
    checkout.test("a", "echo ok; yes ''");
    checkout.rejected("b", "yes refused >&2");
    checkout
        .regress("")
        .gives(&["a output-limit", "b output-limit"]);
    assert!(
        checkout
            .read("target/xtask/regress/logs/a/actual.txt")
            .len()
            < 1 << 20
    );
}

#[test]
fn output_is_compared_as_bytes() {
    let checkout = Checkout::new();
    checkout
        .test("other", r"printf '\376'")
        .test("same", r"printf '\377'");
    checkout.write("suite/other/expected.txt", b"\xFF");
    checkout.write("suite/same/expected.txt", b"\xFF");
    let ran = checkout.regress("");
    ran.gives(&["other output", "same pass"]);
    ran.says(r"-\xFF").says(r"+\xFE");
}

#[test]
fn a_kill_or_a_full_disk_is_reported_as_that_and_not_cached() {
    let checkout = Checkout::new();
    checkout.rejected("compiler", "kill -KILL $$");
    checkout.rejected("disk", "echo 'cat: No space left on device' >&2; exit 1");
    checkout.rejected("linker", "sh -c 'kill -KILL $$'; exit $?");
    checkout.test("trap", "echo ok; kill -KILL $$");
    checkout.write("suite/trap/EXPECT_TRAP", "");
    let verdicts = [
        "compiler killed",
        "disk disk-full",
        "linker killed",
        "trap killed",
    ];
    checkout.regress("").gives(&verdicts);
    checkout
        .regress("")
        .reran(&["compiler", "disk", "linker", "trap"]);
}

/// Root can read anything and may have privileges that the harness must not need.
fn as_ordinary_user(checkout: &mut Checkout, words: &str) -> Run {
    const NOBODY: u32 = 65534;
    if !rustix::process::getuid().is_root() {
        return checkout.ask(words);
    }
    let copy = checkout.control.join("koru-xtask");
    if checkout.binary != copy {
        duct::cmd!("cp", &checkout.binary, &copy).run().unwrap();
        checkout.binary = copy;
    }
    let (owner, all) = (NOBODY.to_string(), checkout.root.parent().unwrap());
    duct::cmd!("chown", "-R", owner, all).run().unwrap();
    Run::of(checkout.regress_command(words).uid(NOBODY).gid(NOBODY))
}

#[test]
fn an_ordinary_user_can_run_tests_that_leave_a_mess() {
    let mut checkout = Checkout::new();
    let mess = format!("setsid sleep 600 & {NOTE_PID}; mkdir -p d/e; chmod 0 d; echo ok");
    checkout.test("a", &mess);
    as_ordinary_user(&mut checkout, "")
        .exits(0)
        .says("1 passed");
    assert_no_survivor(&checkout);
    assert!(!checkout.has("target/xtask/regress/work"));
}

#[test]
fn an_unreadable_test_is_named_and_never_passes() {
    let mut checkout = Checkout::new();
    checkout.passing("a").passing("b");
    as_ordinary_user(&mut checkout, "").exits(0);
    for (path, exit) in [("suite/a/expected.txt", 1), ("suite/b", 2)] {
        let chmod = |mode: &str| duct::cmd!("chmod", mode, checkout.root.join(path));
        let (lock, unlock) = (chmod("0"), chmod("755"));
        lock.run().unwrap();
        let run = as_ordinary_user(&mut checkout, "");
        unlock.run().unwrap();
        run.exits(exit).says(path).says("Permission denied");
    }
}
