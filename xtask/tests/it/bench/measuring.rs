//! Order, environment, windows and instruction counts.

use std::net::TcpListener;

use super::fixture::{Bench, assert_untimed, column, project};
use crate::project::{Run, has_system_program};

const SEND: &str = r#"send() { printf "$@" > /dev/tcp/127.0.0.1/$NOTIFY_PORT; }"#;
const NOTIFIES: &str = "expected = 'ok'\ntiming = 'notify'";

#[test]
fn items_take_turns_in_rotating_order() {
    let project = project();
    let manifest = "expected = ''\nvariant = [{ name = 'a', args = ['a'] }, { name = 'b', args = ['b'] }, { name = 'c', args = ['c'] }]";
    project.program(
        "p",
        manifest,
        &[("main.sh", "echo $1 >> \"$ROOT/order.log\"")],
    );
    project.bench(&["-r", "4"]).exits(0);
    assert_eq!(project.take_log("order.log"), "a b c b c a c a b a b c");
    project.bench(&["-r", "2", "-w", "1"]).exits(0);
    assert_eq!(
        project.take_log("order.log").len(),
        "a b c a b c a b c".len()
    );
    assert_eq!(
        column(&project.records(), "repeat"),
        ["4", "4", "4", "2", "2", "2"]
    );
}

/// The program reports a time that grows with each call, whichever backend is called.
#[test]
fn a_program_that_slows_on_every_call_is_the_same_on_both_sides() {
    let project = project();
    let script = "echo x >> \"$ROOT/calls\"; echo eval_wall=$((200 + $(wc -l < \"$ROOT/calls\") * 2))e-6 >&2";
    project.program(
        "p",
        "expected = ''\ntiming = 'reported'",
        &[("main.sh", script), ("main.src", script)],
    );
    project.bench(&["-r", "40"]).exits(0);
    let records = project.records();
    assert_eq!(records[0]["eval_wall"], records[1]["eval_wall"]);
    for order in [["sh", "built"], ["built", "sh"]] {
        project.take_log("calls");
        project
            .bench(&["-b", order[0], "-b", order[1], "--bar", "1.02", "-r", "100"])
            .exits(0)
            .says("pass");
    }
}

#[test]
fn a_bar_judges_two_backends_or_variants_in_the_order_named() {
    let project = project();
    let manifest = "expected = ''\ntiming = 'reported'\n\
        variant = [{ name = 'tuned', args = ['0.001'] }, { name = 'rewritten', args = ['0.002'] }]";
    let script = "echo eval_wall=$1 >&2";
    project.program("p", manifest, &[("main.sh", script), ("main.src", script)]);
    let bar = |args: &[&str]| project.bench(&[&["--bar", "1.1"], args].concat());
    bar(&["-b", "sh", "-r", "200"])
        .exits(1)
        .says("fail: s/p sh [rewritten] over s/p sh [tuned] is 2.000");
    assert!(project.records()[0]["repeat"].as_u64().unwrap() < 20);
    bar(&[
        "-b",
        "sh",
        "--variant",
        "rewritten",
        "--variant",
        "tuned",
        "-r",
        "200",
    ])
    .exits(0)
    .says("is 0.500");
    bar(&["--variant", "tuned", "-r", "200"])
        .exits(0)
        .says("is 1.000");
    bar(&["-b", "sh", "-r", "2"]).exits(3).says("too few runs");
    bar(&[]).exits(2).says("s/p has 4");
}

#[test]
fn the_callers_environment_does_not_reach_a_program() {
    let project = project();
    project.program(
        "p",
        "expected = ''",
        &[("main.sh", "env > \"$ROOT/bench.env\"")],
    );
    let exec = [
        "bench",
        "exec",
        "-r",
        "1",
        "-e",
        "GIVEN=1",
        "-e",
        "PASSED",
        "sh -c 'env > exec.env'",
    ];
    let seen = |padding: &str| {
        for args in [&["bench", "-r", "1", "--instructions", "off"][..], &exec] {
            Run::of(
                project
                    .command(args)
                    .env("PADDING", padding)
                    .env("PASSED", "2"),
            )
            .exits(0);
        }
        (project.read("bench.env"), project.read("exec.env"))
    };
    let (bench, exec) = seen(&"x".repeat(4096));
    assert!(!bench.contains("PADDING") && !exec.contains("PADDING") && !bench.contains("PASSED"));
    assert!(exec.contains("GIVEN=1") && exec.contains("PASSED=2"));
    assert_eq!(seen(""), (bench, exec));
}

#[test]
fn a_window_leaves_out_what_comes_before_and_after() {
    let project = project();
    let script =
        format!("{SEND}; sleep 0.1; send 'p\\t%d' $$; sleep 0.05; send stop; sleep 0.1; echo ok");
    project
        .program("p", NOTIFIES, &[("main.sh", &script)])
        .bench(&["-r", "1"])
        .exits(0)
        .says("window");
    let record = &project.records()[0];
    let (window, whole) = (
        record["eval_wall"].as_f64().unwrap(),
        record["wall"].as_f64().unwrap(),
    );
    assert!(window >= 0.045 && whole - window >= 0.19, "{record}");
}

#[test]
fn a_broken_announce_is_named_and_the_other_records_are_kept() {
    let project = project();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let works = "send 'p\\t%d' $$; send stop; echo ok";
    let cases = [
        ("a-works", works, String::new()),
        ("b-taken", works, format!("port {port}")),
        (
            "c-garbled",
            "send 'no pid here'; send stop; echo ok",
            "no pid here".into(),
        ),
        ("d-silent", "echo VERIFY_FAIL", "announc".into()),
        ("e-exits", "send 'p\\t%d' $$; echo ok", "window".into()),
        (
            "f-crashes",
            "send 'p\\t%d' $$; kill -SEGV $$",
            "window".into(),
        ),
    ];
    for (name, script, _) in &cases {
        let fixed = if *name == "b-taken" {
            format!("\nnotify_port = {port}")
        } else {
            String::new()
        };
        project.program(
            name,
            &format!("{NOTIFIES}{fixed}"),
            &[("main.sh", &format!("{SEND}; {script}"))],
        );
    }
    project
        .bench(&[])
        .exits(1)
        .says("VERIFY_FAIL")
        .says("SIGSEGV");
    let records = project.records();
    assert_eq!((records.len(), &records[0]["status"]), (6, &"ok".into()));
    for (record, (_, _, cause)) in records.iter().zip(&cases).skip(1) {
        assert_untimed(record, "fail", cause);
    }
}

#[cfg(target_os = "linux")]
const SPIKE: &str = r#"
use std::io::Write;
fn send(text: String) {
    let port = std::env::var("NOTIFY_PORT").unwrap();
    std::net::TcpStream::connect(format!("127.0.0.1:{port}")).unwrap().write_all(text.as_bytes()).unwrap();
}
fn main() {
    let megabytes: usize = std::env::args().nth(1).unwrap().parse().unwrap();
    let pause = |ms| std::thread::sleep(std::time::Duration::from_millis(ms));
    let mark = || {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<u64>().unwrap()
    };
    drop(std::hint::black_box(vec![1u8; 60_000_000]));
    send(format!("spike\t{}", std::process::id()));
    // Until the mark has been reset, however busy the machine is.
    while mark() > 50_000 { pause(5) }
    let spike = std::hint::black_box(vec![1u8; megabytes * 1_000_000]);
    pause(2);
    drop(spike);
    pause(20);
    send("stop".into());
}
"#;

#[test]
#[cfg(target_os = "linux")]
fn a_short_spike_of_memory_inside_the_window_is_seen() {
    let project = crate::project::Project::new();
    let manifest = "expected = ''\ntiming = 'notify'\nvariant = [{ name = 'flat', args = ['0'] }, { name = 'spike', args = ['20'] }]";
    project
        .write("xtask.toml", "")
        .program("p", manifest, &[])
        .write("benchmarks/s/p/main.rs", SPIKE);
    project.bench(&[]).exits(0);
    let peaks: Vec<u64> = project
        .records()
        .iter()
        .map(|record| record["samples"][0]["eval_peak_rss"].as_u64().unwrap())
        .collect();
    assert!(peaks[0] < 10_000_000 && peaks[1] > 20_000_000, "{peaks:?}");
}

#[test]
fn without_an_instrument_the_count_is_absent_and_nothing_passes_on_it() {
    let project = project();
    for name in ["a", "b"] {
        project.program(
            name,
            "expected = 'ok'\n[backend.echo]\nrun = ['/bin/echo', 'ok']",
            &[],
        );
    }
    let how = if sandbox::can_count_instructions() {
        "simulated"
    } else {
        "auto"
    };
    let mut command = project.command(&["bench", "--instructions", how, "-o", "out.jsonl"]);
    let run = Run::of(command.env("PATH", project.root.join("no-tools")));
    assert_eq!(
        run.exits(0)
            .stderr
            .matches("valgrind is not on PATH")
            .count(),
        1
    );
    assert!(
        project
            .records()
            .iter()
            .all(|record| record.get("instructions").is_none())
    );
    project
        .run(&["compare", "--deterministic", "out.jsonl", "out.jsonl"])
        .exits(3);
}

const COUNTS: &str = r#"
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    long n = atol(argv[1]);
    for (volatile long i = 0; i < n; i++) {}
    printf("%ld\n", n);
    fprintf(stderr, "steps=%ld\n", n);
}
"#;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "Valgrind runs on Linux")]
fn simulated_counts_repeat_and_come_from_a_verified_run_at_their_own_size() {
    if !has_system_program("valgrind") || !has_system_program("cc") {
        return;
    }
    let project = project();
    project.write("benchmarks/s/p/main.c", COUNTS);
    let count = |steps: &str, expected: &str| {
        let sizes = format!(
            "size.default = {{ args = ['5'], expected = '5' }}\n\
             size.simulated = {{ args = ['{steps}'], expected = '{expected}' }}"
        );
        project
            .program("p", &sizes, &[])
            .bench(&["--instructions", "simulated"]);
        project.records().pop().unwrap()
    };
    let [first, again, double] = ["1000000", "1000000", "2000000"].map(|steps| count(steps, steps));
    let instructions = |record: &serde_json::Value| record["instructions"].as_f64().unwrap();
    assert!((instructions(&again) / instructions(&first) - 1.0).abs() < 0.001);
    assert!((instructions(&double) / instructions(&first) - 2.0).abs() < 0.1);
    assert_eq!(first["instructions_per_step"], instructions(&first) / 1e6);
    assert_eq!(first["counters"]["steps"], 5);
    assert!(
        first["instrument"] == again["instrument"] && first["instrument"] != double["instrument"]
    );
    assert_untimed(&count("7", "8"), "fail", "at size simulated: wrong output");
}

#[test]
fn a_count_from_a_simulator_that_died_is_not_kept() {
    let project = project();
    let valgrind = "#!/bin/sh\n[ $1 = --version ] && exec echo valgrind-0\n\
        for a; do case $a in --cachegrind-out-file=*|--log-file=*) echo 'summary: 5' > \"${a#*=}\";; esac; done\n\
        echo ok; kill -ILL $$";
    project.write_executable("tools/valgrind", valgrind);
    project.program("p", "expected = 'ok'", &[("main.sh", "echo ok")]);
    let path = format!("{}/tools:{}", project.root, std::env::var("PATH").unwrap());
    let mut command = project.command(&["bench", "--instructions", "simulated", "-o", "out.jsonl"]);
    Run::of(command.env("PATH", path))
        .exits(0)
        .says("fails only while it is counted")
        .says("SIGILL");
    let record = &project.records()[0];
    assert!(record["wall"].is_number() && record.get("instructions").is_none());
}
