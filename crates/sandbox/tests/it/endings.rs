//! How a job ends, and what it printed.

use std::time::Duration;

use sandbox::{Ending, Streams};

use crate::Yard;

#[test]
fn statuses_signals_and_outside_kills_are_told_apart() {
    let mut yard = Yard::new();
    for (script, ending) in [
        ("exit 0", Ending::Exited(0)),
        ("exit 137", Ending::Exited(137)),
        ("kill -SEGV $$", Ending::Signaled(libc::SIGSEGV)),
        ("kill -KILL $$", Ending::Killed),
        // The helper blocks these, and Rust ignores the last; a job starts with neither.
        ("kill -TERM $$", Ending::Signaled(libc::SIGTERM)),
        ("kill -PIPE $$", Ending::Signaled(libc::SIGPIPE)),
        // A job's group is its own.
        ("kill -TERM 0", Ending::Signaled(libc::SIGTERM)),
        (
            "ulimit -f 0; echo full > file",
            Ending::Signaled(libc::SIGXFSZ),
        ),
    ] {
        assert_eq!(yard.run(script).ending, ending, "{script}");
    }
    let files: Vec<_> = yard
        .dir
        .read_dir()
        .unwrap()
        .map(|file| file.unwrap().file_name())
        .collect();
    assert_eq!(files, ["file"], "no core is dumped");
    assert_eq!(
        Ending::Signaled(libc::SIGSEGV).to_string(),
        "died of SIGSEGV"
    );
}

#[test]
fn output_is_kept_as_bytes_in_the_order_written() {
    let mut yard = Yard::new();
    let mut printed = |streams| {
        let script = r"printf '\376'; printf '\377' >&2; printf '\000\r\n'";
        let outcome = yard.run_with(script, |job| job.streams = streams);
        (outcome.stdout, outcome.stderr)
    };
    assert_eq!(
        printed(Streams::Separate),
        (b"\xFE\0\r\n".to_vec(), b"\xFF".to_vec())
    );
    assert_eq!(
        printed(Streams::Merged),
        (b"\xFE\xFF\0\r\n".to_vec(), vec![])
    );
    assert_eq!(printed(Streams::OnlyStderr), (vec![], b"\xFF".to_vec()));
    assert_eq!(printed(Streams::Discard), (vec![], vec![]));
}

#[test]
fn both_streams_may_outgrow_their_pipes() {
    let outcome = Yard::new().run("seq 90000 >&2; seq 90000");
    let expected: String = (1..=90_000).map(|line| format!("{line}\n")).collect();
    assert!(outcome.stdout == expected.as_bytes() && outcome.stderr == expected.as_bytes());
}

#[test]
fn cut_output_is_bounded_and_never_a_success() {
    let mut yard = Yard::new();
    let mut limited = |script, limit| {
        let outcome = yard.run_with(script, |job| job.limits.output = limit);
        (outcome.ending, outcome.stdout.len() + outcome.stderr.len())
    };
    assert_eq!(limited("yes", 1 << 20), (Ending::TooMuchOutput, 1 << 20));
    assert_eq!(
        limited("yes & yes >&2", 1 << 20),
        (Ending::TooMuchOutput, 1 << 20)
    );
    assert_eq!(limited("printf 12345", 4), (Ending::TooMuchOutput, 4));
    assert_eq!(limited("printf 1234", 4), (Ending::Exited(0), 4));
}

#[test]
fn a_job_that_stops_itself_or_closes_its_streams_meets_its_deadline() {
    let mut yard = Yard::new();
    let timeout = Duration::from_millis(200);
    for script in ["kill -STOP $$", "exec >&- 2>&-; sleep 60"] {
        let outcome = yard.run_with(script, |job| job.limits.timeout = timeout);
        assert_eq!(outcome.ending, Ending::TimedOut, "{script}");
        assert!(outcome.wall >= timeout);
    }
}

#[test]
fn an_endless_timeout_is_allowed() {
    assert!(
        Yard::new()
            .run_with("sleep 0.01", |job| job.limits.timeout = Duration::MAX)
            .succeeded()
    );
}
