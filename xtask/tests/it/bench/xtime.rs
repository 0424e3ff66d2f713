//! `bench xtime`, with Python programs as its clients.

use crate::project::{Project, Run, has_system_program};

const PRELUDE: &str = r#"
import os, socket, subprocess, sys, time
def connect(): return socket.create_connection(("127.0.0.1", int(os.environ["NOTIFY_PORT"])))
def send(text, connection=None):
    with connection or connect() as stream: stream.sendall(text.encode())
def announce(name="Python", connection=None): send(f"{name}\t{os.getpid()}", connection)
def spike(megabytes): b"x" * (megabytes << 20)
"#;
const MIB: f64 = (1 << 20) as f64;
const EARLIER: &str = "earlier\t1\t1\t1\t0.0\n";

/// A project whose log already has a line, unless Python is missing.
fn project() -> Option<Project> {
    let project = Project::new();
    project.write("target/results.log", EARLIER);
    has_system_program("python3").then_some(project)
}

fn xtime(project: &Project, program: &str) -> Run {
    project.write("client.py", format!("{PRELUDE}{program}"));
    project.run(&[
        "bench",
        "xtime",
        "--port",
        "0",
        "python3",
        "client.py",
        "--help",
    ])
}

/// The name, nanoseconds, base and peak memory and joules of the line that was added.
fn logged(project: &Project) -> (String, [f64; 4]) {
    let log = project.read("target/results.log");
    let fields: Vec<_> = log
        .strip_prefix(EARLIER)
        .unwrap()
        .trim_end()
        .split('\t')
        .collect();
    let numbers: Vec<f64> = fields[1..]
        .iter()
        .map(|field| field.parse().unwrap())
        .collect();
    (fields[0].to_owned(), numbers.try_into().unwrap())
}

#[test]
fn logs_the_window_and_passes_arguments_and_streams_through() {
    let Some(project) = project() else { return };
    let program = "announce('C#/.NET (a.b)'); time.sleep(0.3); send('stop'); print(sys.argv[1])";
    let run = xtime(&project, program);
    assert_eq!(run.exits(0).stdout, "\"C#/.NET (a.b)\"\n--help\n");
    let stats = regex::Regex::new(r"^\d+\.\d{3} s, \d+ Mb, \d+\.\d J\n$").unwrap();
    assert!(stats.is_match(&run.stderr), "{}", run.stderr);
    let (name, [nanoseconds, base, peak, _]) = logged(&project);
    assert_eq!(name, "C#/.NET (a.b)");
    assert!(nanoseconds >= 0.2e9 && base > MIB && peak >= base);
}

/// The MiB by which the program grew in its window, or `None` if no memory was logged.
#[cfg(target_os = "linux")]
fn growth(project: &Project, launcher: &[&str], program: &str) -> Option<f64> {
    // The window's work starts once the mark has been reset, however busy the machine is.
    let opening = r#"
def mark(): return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) >> 10
def begin(*how):
    spike(90); announce(*how)
    while mark() >= 90: time.sleep(0.01)
"#;
    // `python3` itself is often a launcher.
    let python = duct::cmd!("python3", "-c", "import sys; print(sys.executable)");
    let python = python.read().unwrap();
    project.write("target/results.log", EARLIER);
    project.write("client.py", format!("{PRELUDE}{opening}{program}"));
    let command = [
        &["bench", "xtime", "--port", "0"],
        launcher,
        &[&python, "client.py"],
    ];
    project.run(&command.concat()).exits(0);
    let (_, [_, base, peak, _]) = logged(project);
    (peak > 0.0).then_some((peak - base) / MIB)
}

#[test]
#[cfg(target_os = "linux")]
fn the_peak_is_that_of_the_window_however_the_program_connects_or_exits() {
    let Some(project) = project() else { return };
    for program in [
        "begin(); spike(20); send('stop'); time.sleep(1); spike(90)",
        "begin(); spike(20); send('stop'); os._exit(0)",
        "a, b = connect(), connect(); begin('Go', a); spike(20); send('stop', b)",
        "if os.fork(): spike(90); os.wait()\nelse: begin(); spike(20); send('stop'); time.sleep(1)",
    ] {
        let growth = growth(&project, &[], program).expect(program);
        assert!((19.0..25.0).contains(&growth), "{program}: {growth}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn under_a_launcher_the_peak_of_a_program_that_leaves_at_once_is_right_or_absent() {
    let Some(project) = project() else { return };
    let program = "begin(); spike(20); send('stop'); os._exit(0)";
    let large = "import os, sys; b'x' * (60 << 20); os.execv(sys.argv[1], sys.argv[1:])";
    for launcher in [["sh", "-c", r#""$0" "$1"; true"#], ["python3", "-c", large]] {
        let growth = growth(&project, &launcher, program);
        let is_right = |growth| (19.0..25.0).contains(&growth);
        assert!(growth.is_none_or(is_right), "{launcher:?}: {growth:?}");
    }
}

#[test]
fn the_memory_of_a_process_outside_the_command_is_not_read() {
    let Some(project) = project() else { return };
    let program = format!("send('C\\t{}'); send('stop')", std::process::id());
    xtime(&project, &program).exits(0).says("no memory figure");
    assert_eq!(logged(&project).1[1..3], [0.0, 0.0]);
}

#[test]
fn a_run_that_goes_wrong_is_named_and_logs_nothing() {
    let Some(project) = project() else { return };
    let cases = [
        ("print('VERIFY_FAIL')", "never announced"),
        (
            "send('Python 12'); send('stop')",
            "garbled announce \"Python 12\"",
        ),
        (
            "announce(); os.kill(os.getpid(), 15)",
            "SIGTERM: the program died in its window",
        ),
        (
            "a, b = connect(), connect(); announce('Go', a); os._exit(0)",
            "died in its window",
        ),
        (
            "announce(); send('stop'); sys.exit(3)",
            "exited with status 3 after its window",
        ),
        (
            "announce(); send('stop'); announce(); send('stop')",
            "more than one window",
        ),
    ];
    for (program, cause) in cases {
        xtime(&project, program).exits(1).says(cause);
    }
    assert_eq!(project.read("target/results.log"), EARLIER);
}

#[test]
fn a_taken_port_or_a_missing_program_is_named() {
    let project = Project::new();
    let holder = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = holder.local_addr().unwrap().port().to_string();
    let run = project.run(&["bench", "xtime", "--port", &port, "true"]);
    run.exits(2).says(&format!("port {port} is taken"));
    let run = project.run(&["bench", "xtime", "--port", "0", "./missing"]);
    run.exits(2).says("./missing");
}
