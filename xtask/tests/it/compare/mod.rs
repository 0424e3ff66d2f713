//! `compare`, and the other commands that only read and report: `bench board`, `size` and `strip`.

mod board;
mod sources;
mod verdicts;

use serde_json::{Value, json};

/// A name that is markup, a formula or a control sequence in one format or another.
const AWKWARD: &str = "=Vec<T></script>|a\nb\x1b[31m\0]]>";

/// A record of `runs` runs, each a little longer than `time`.
fn record(program: &str, backend: &str, time: f64, runs: u32) -> Value {
    let times = (0..runs).map(|run| time * (1.0 + f64::from(run) / 1000.0));
    let samples: Vec<_> = times
        .map(|time| json!({"wall": time, "cpu": time}))
        .collect();
    json!({
        "format": 1, "suite": "s", "program": program, "backend": backend, "status": "ok",
        "wall": time, "cpu": time, "samples": samples, "meta": {"cpu_model": "Example CPU"},
    })
}

fn with(mut record: Value, key: &str, value: Value) -> Value {
    record[key] = value;
    record
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}
