//! A project whose backends are shell scripts, so that a test needs no compiler.

use serde_json::Value;

use crate::project::{Project, Run};

/// `sh` runs `main.sh`. `built` "compiles" `main.src` by copying it, and logs each build.
pub const BACKENDS: &str = r#"
[bench.backend.sh]
extensions = ["sh"]
run = ["bash", "{source}"]

[bench.backend.built]
extensions = ["src"]
build = [["sh", "-c", 'echo "$1" >> "$0/builds.log"; sh -n "$1" && cp "$1" "$2"', "{root}", "{source}", "{output}"]]
"#;

pub fn project() -> Project {
    let project = Project::new();
    project.write("xtask.toml", BACKENDS);
    project
}

pub trait Bench {
    /// Writes `benchmarks/s/NAME/`, with each source as a script. `$ROOT` is the project's root.
    fn program(&self, name: &str, manifest: &str, sources: &[(&str, &str)]) -> &Self;
    /// Three runs and no instructions, unless `args` say otherwise. Records go to `out.jsonl`.
    fn bench(&self, args: &[&str]) -> Run;
    fn exec(&self, args: &[&str]) -> Run;
    fn records(&self) -> Vec<Value>;
    /// The words of a file that programs append to, which is then removed.
    fn take_log(&self, name: &str) -> String;
}

impl Bench for Project {
    fn program(&self, name: &str, manifest: &str, sources: &[(&str, &str)]) -> &Self {
        for (file, script) in sources {
            let script = format!("#!/bin/sh\nROOT='{}'\n{script}\n", self.root);
            self.write(&format!("benchmarks/s/{name}/{file}"), script);
        }
        self.write(&format!("benchmarks/s/{name}/bench.toml"), manifest)
    }

    fn bench(&self, args: &[&str]) -> Run {
        let defaults = [
            ["-r", "3"],
            ["-w", "0"],
            ["--instructions", "off"],
            ["-o", "out.jsonl"],
        ];
        let defaults = defaults
            .into_iter()
            .filter(|[flag, _]| !args.contains(flag));
        self.run(&[&["bench"], args, &defaults.flatten().collect::<Vec<_>>()].concat())
    }

    fn exec(&self, args: &[&str]) -> Run {
        self.run(&[&["bench", "exec", "-o", "out.jsonl"], args].concat())
    }

    fn records(&self) -> Vec<Value> {
        self.read("out.jsonl")
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    fn take_log(&self, name: &str) -> String {
        let text = fs_err::read_to_string(self.root.join(name)).unwrap_or_default();
        let _ = fs_err::remove_file(self.root.join(name));
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

/// One field of each record, as text.
pub fn column(records: &[Value], field: &str) -> Vec<String> {
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), String::from)
    };
    records.iter().map(|record| text(&record[field])).collect()
}

#[track_caller]
pub fn assert_untimed(record: &Value, status: &str, error: &str) {
    assert_eq!(record["status"], status, "{record}");
    assert!(
        record["error"].as_str().unwrap().contains(error),
        "{record}"
    );
    for field in [
        "wall",
        "cpu",
        "eval_wall",
        "peak_rss",
        "instructions",
        "compile",
    ] {
        assert!(record.get(field).is_none(), "{field} in {record}");
    }
    assert_eq!(record["samples"], serde_json::json!([]));
}
