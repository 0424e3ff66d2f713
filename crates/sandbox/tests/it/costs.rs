//! Time, memory and instructions.

use std::time::Duration;

use rustix::process::{Signal, kill_process};
use sandbox::Ending;

use crate::{Yard, announced_pids, pid};

const MEGABYTE: u64 = 1 << 20;

#[test]
fn peak_memory_is_the_programs_own() {
    let ballast = std::hint::black_box(vec![1_u8; 300 << 20]);
    let mut yard = Yard::new();
    let large = yard.run(r#""$FIXTURE" touch-megabytes 200"#).peak_rss / MEGABYTE;
    assert!((200..220).contains(&large), "{large} MB");
    assert_eq!(
        yard.run("head -c 50000000 /dev/zero").stdout.len(),
        50_000_000
    );
    let small = yard.sandbox.run(&yard.job("true", &[])).unwrap().peak_rss;
    assert!((1..8 * MEGABYTE).contains(&small), "{small} bytes");
    drop(ballast);
}

#[test]
fn cpu_time_covers_the_tree_and_leaves_out_sleep_and_earlier_jobs() {
    let mut yard = Yard::new();
    let spun = yard.run(r#"for i in 1 2; do "$FIXTURE" spin-milliseconds 150; done"#);
    assert!(spun.cpu >= Duration::from_millis(300), "{spun:?}");
    let slept = yard.run("sleep 0.3");
    assert!(
        slept.wall >= Duration::from_millis(300) && slept.cpu < slept.wall / 2,
        "{slept:?}"
    );
}

#[test]
fn a_reservation_passes_without_a_cap_and_fails_under_one() {
    let mut yard = Yard::new();
    let mut reserve = |cap| {
        let script = r#""$FIXTURE" reserve-gigabytes 64"#;
        yard.run_with(script, |job| job.limits.address_space = cap)
    };
    if sandbox::CAPS_ADDRESS_SPACE {
        assert_eq!(reserve(Some(6 << 30)).ending, Ending::Exited(12));
    }
    for cap in [None, Some(0)] {
        let outcome = reserve(cap);
        assert!(
            outcome.succeeded() && outcome.peak_rss < 20 * MEGABYTE,
            "{outcome:?}"
        );
    }
}

#[test]
fn instructions_are_counted_only_on_request_and_with_a_counter() {
    let mut yard = Yard::new();
    assert_eq!(yard.run("true").instructions, None);
    let counted = yard.run_with("true", |job| job.count_instructions = true);
    assert!(counted.succeeded());
    assert!(
        counted
            .instructions
            .is_none_or(|count| count > 1000 && sandbox::can_count_instructions())
    );
}

#[test]
#[cfg(target_os = "linux")]
fn only_a_job_that_ran_nothing_else_is_its_trees_sole_process() {
    let is_sole = |script| {
        let mut yard = Yard::new();
        let (tree, dir, job) = (
            yard.sandbox.tree().unwrap(),
            yard.dir.clone(),
            yard.shell(script),
        );
        let running = std::thread::spawn(move || yard.run(script));
        let watched = announced_pids(&dir, 1)[0];
        let answer = tree.is_sole_process(watched, &job);
        kill_process(pid(watched), Signal::KILL).unwrap();
        running.join().unwrap();
        answer
    };
    assert!(is_sole("echo $$ > pids; sleep 60; true"));
    assert!(!is_sole("sleep 60 & echo $! > pids; wait"));
    assert!(!is_sole("sleep 0; echo $$ > pids; sleep 60; true"));
    assert!(!is_sole(r#"exec "$FIXTURE" shrink-and-wait"#));
}

#[test]
fn another_thread_can_watch_a_process_of_the_tree() {
    let (mut yard, mut other) = (Yard::new(), Yard::new());
    let (tree, dir) = (yard.sandbox.tree().unwrap(), yard.dir.clone());
    let script = r#""$FIXTURE" in-new-session "$FIXTURE" shrink-and-wait; true"#;
    let running = std::thread::spawn(move || yard.run(script));
    let watched = announced_pids(&dir, 1)[0];
    assert!(tree.contains(watched));
    assert!(!other.sandbox.tree().unwrap().contains(watched));
    assert!(
        [0, 1, std::process::id(), u32::MAX]
            .iter()
            .all(|&pid| !tree.contains(pid))
    );

    let memory = || sandbox::memory_of(watched).unwrap();
    assert!(memory().resident >= 40 * MEGABYTE);
    if cfg!(target_os = "linux") {
        assert!(memory().peak.unwrap() >= 99 * MEGABYTE);
        assert!(sandbox::reset_peak_memory(watched));
        assert!((39..60).contains(&(memory().peak.unwrap() / MEGABYTE)));
    }
    kill_process(pid(watched), Signal::KILL).unwrap();
    assert!(running.join().unwrap().succeeded());
    assert_eq!(sandbox::memory_of(watched), None);
}
