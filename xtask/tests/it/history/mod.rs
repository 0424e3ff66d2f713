//! `history`, and what its tests share.

mod directory;
mod publish;
mod serve;
mod summary;
mod workflows;

use std::collections::BTreeMap;

use camino::Utf8Path;
use serde_json::{Value, json};

use crate::project::Project;

/// A record of `suite/sieve koru`, whose ten samples lie within 1% of `cpu`.
fn night(number: i64, cpu: f64) -> Value {
    let date = jiff::Timestamp::from_second(1_767_236_400 + number * 86_400).unwrap();
    let sample = |run: i32| json!({"cpu": cpu * (0.995 + 0.001 * f64::from(run))});
    json!({
        "format": 1, "suite": "suite", "program": "sieve", "backend": "koru", "variant": null,
        "status": "ok", "commit": format!("c0ffee{number:06}"), "date": date.to_string(),
        "cpu": cpu, "counters": {"steps": 100}, "samples": Vec::from_iter((0..10).map(sample)),
        "meta": {"cpu_model": "EPYC"},
    })
}

fn with(mut record: Value, key: &str, value: impl Into<Value>) -> Value {
    record[key] = value.into();
    record
}

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records
        .into_iter()
        .map(|record| format!("{record}\n"))
        .collect()
}

fn points_in(text: &str) -> Vec<Value> {
    let mut document: Value = serde_json::from_str(text).unwrap();
    serde_json::from_value(document["points"].take()).unwrap()
}

fn times(project: &Project) -> Vec<f64> {
    let points = points_in(&project.read("perf/points.json"));
    points
        .iter()
        .map(|point| point["cpu"].as_f64().unwrap())
        .collect()
}

/// Every file under `dir`, with its content.
fn files_in(dir: &Utf8Path) -> BTreeMap<String, Vec<u8>> {
    let paths = glob::glob(&format!("{}/**/*", glob::Pattern::escape(dir.as_str()))).unwrap();
    let files = paths.map(Result::unwrap).filter(|path| path.is_file());
    files
        .map(|path| (path.display().to_string(), fs_err::read(path).unwrap()))
        .collect()
}
