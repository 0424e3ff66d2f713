//! Generated inputs: tests and their snapshots, commits, programs, and nights of records.

use std::fmt::Write;

use anyhow::Result;
use camino::Utf8Path;
use records::snapshot::{Snapshot, Status, TestRow};
use serde_json::json;
use store::write_atomically;

const PAST_NIGHTS: usize = 100;
const SNAPSHOTS: usize = 300;
const FAILING_ONE_IN: usize = 20;
const SETTINGS: &str = r#"
[[regress.suite]]
name = "generated"
dir = "tests"
entry = "input.sh"
build = ["install", "{input}", "{output}"]

[bench.backend.first]
extensions = ["py"]
build = [["install", "/usr/bin/true", "{output}"]]

[bench.backend.second]
extensions = ["go"]
build = [["install", "/usr/bin/true", "{output}"]]
"#;
const WINDOW: &str = r#"
send() { printf "$@" > "/dev/tcp/127.0.0.1/$NOTIFY_PORT"; }
send 'bash\t%d' $$
for ((round = 0; round < $1; round++)); do :; done
send stop
"#;

/// Fills a new git repository at `root`, whose `origin` is inside it.
pub fn generate(root: &Utf8Path, scale: usize, following_nights: usize) -> Result<()> {
    write_atomically(&root.join("xtask.toml"), SETTINGS.as_bytes())?;
    fs_err::write(root.join("window.sh"), WINDOW)?;
    git(root, &["init"]).run()?;
    git(root, &["init", "--bare", "remote.git"]).run()?;
    let remote = format!("file://{root}/remote.git");
    git(root, &["remote", "add", "origin", &remote]).run()?;
    suite(root, 600 * scale)?;
    snapshots(root, 600 * scale)?;
    commits(&root.join("commits"), 100 * scale)?;
    programs(root, 30 * scale)?;
    nights(root, 300 * scale, following_nights)
}

fn git(dir: &Utf8Path, args: &[&str]) -> duct::Expression {
    duct::cmd("git", args).dir(dir).stdout_null().stderr_null()
}

fn test_id(number: usize) -> String {
    format!("category_{}/{number}_case_{number}", number / 25)
}

fn suite(root: &Utf8Path, tests: usize) -> Result<()> {
    for number in 0..tests {
        let dir = root.join("tests").join(test_id(number));
        let printed = number + usize::from(number % FAILING_ONE_IN == 0);
        fs_err::create_dir_all(&dir)?;
        fs_err::write(dir.join("input.sh"), format!("#!/bin/sh\necho {printed}\n"))?;
        fs_err::write(dir.join("expected.txt"), format!("{number}\n"))?;
        fs_err::write(dir.join("MUST_RUN"), "")?;
    }
    Ok(())
}

/// Each has one test in a hundred failing, and others than the one before.
fn snapshots(root: &Utf8Path, tests: usize) -> Result<()> {
    for day in 0..SNAPSHOTS {
        let row = |number| TestRow {
            id: test_id(number),
            status: match (number + day * 37) % 100 {
                0 => Status::Failure,
                _ => Status::Success,
            },
            ..TestRow::default()
        };
        let rows = (0..tests).map(row).collect();
        let mut snapshot = Snapshot::new(&format!("{day:07x}"), "", rows, None);
        snapshot.timestamp = format!("{:.3}", date(day)?);
        let name = date(day)?.strftime("test-results/%Y-%m-%dT%H-%M-%S.json");
        write_atomically(&root.join(name.to_string()), &snapshot.to_json())?;
    }
    Ok(())
}

/// A repository whose compiler, a script, breaks a third of the way from the tag `start`.
fn commits(root: &Utf8Path, count: usize) -> Result<()> {
    let settings = SETTINGS.replace(r#"["install", "{input}""#, r#"["sh", "cc.sh", "{input}""#);
    write_atomically(&root.join("tests/only/input.sh"), b"#!/bin/sh\n")?;
    fs_err::write(root.join("xtask.toml"), settings)?;
    let mut stream = String::new();
    for number in 0..count {
        let compile = if number < count / 3 {
            r#"install "$@""#
        } else {
            "false"
        };
        let script = format!("{compile} # {number}\n");
        let mark = number + 1;
        writeln!(
            stream,
            "commit refs/heads/main\nmark :{mark}\ncommitter bench <> {number} +0000\ndata 0"
        )?;
        writeln!(
            stream,
            "M 644 inline cc.sh\ndata {}\n{script}",
            script.len()
        )?;
    }
    git(root, &["init", "--initial-branch=main"]).run()?;
    let import = git(root, &["fast-import"]);
    import
        .stdin_bytes(stream + "reset refs/tags/start\nfrom :1\n")
        .run()?;
    git(root, &["reset", "--hard"]).run()?;
    Ok(())
}

fn programs(root: &Utf8Path, count: usize) -> Result<()> {
    for number in 0..count {
        let dir = root.join(format!("benchmarks/suite-{}/program-{number}", number / 10));
        write_atomically(&dir.join("bench.toml"), b"expected = ''\n")?;
        for (name, comment) in [("main.py", "#"), ("main.go", "//")] {
            let line = |line| format!("x{line} = \"{comment} {}\" {comment} why\n", line * number);
            fs_err::write(dir.join(name), (0..200).map(line).collect::<String>())?;
        }
    }
    Ok(())
}

fn date(day: usize) -> Result<jiff::Timestamp> {
    Ok(jiff::Timestamp::from_second(
        1_735_689_600 + day as i64 * 86_400,
    )?)
}

/// `past.jsonl`, and `night-0.jsonl` onwards for the nights that follow it.
fn nights(root: &Utf8Path, items: usize, following: usize) -> Result<()> {
    let night = |number| (0..items).map(move |item| record(number, item));
    let past: Result<String> = (0..PAST_NIGHTS).flat_map(night).collect();
    fs_err::write(root.join("past.jsonl"), past?)?;
    for number in 0..following {
        let records: Result<String> = night(PAST_NIGHTS + number).collect();
        fs_err::write(root.join(format!("night-{number}.jsonl")), records?)?;
    }
    Ok(())
}

fn record(night: usize, item: usize) -> Result<String> {
    // Up to 1% of noise, the same on every machine.
    let seconds = |run: usize| {
        (1 + item % 7) as f64 * (1.0 + ((night * 31 + item * 17 + run * 13) % 101) as f64 / 1e4)
    };
    let samples: Vec<_> = (0..10)
        .map(|run| json!({"wall": seconds(run), "cpu": seconds(run)}))
        .collect();
    let backend = ["koru", "rust", "zig"][item % 3];
    let record = json!({
        "format": 1, "suite": format!("suite-{}", item / 3 % 6), "program": format!("program-{}", item / 3),
        "backend": backend, "status": "ok", "basis": "process", "workload": "1", "run": format!("{night:08x}"),
        "commit": format!("{night:012x}"), "date": date(night)?.to_string(),
        "repeat": 10, "warmup": 1, "wall": seconds(5), "cpu": seconds(5), "counters": {"steps": item},
        "samples": samples, "meta": {"cpu_model": "Generated", "cores": 2},
    });
    Ok(format!("{record}\n"))
}
