//! What Sprite's schemas 1 and 2 spell differently from our record.

use serde::Deserialize;
use serde_json::Number;

use super::{FORMAT, Record, Status};

/// The newest schema that is read.
pub const SCHEMA: u32 = 2;

#[derive(Deserialize)]
pub struct Differences {
    schema: Option<u32>,
    steps: Option<Number>,
    forks: Option<Number>,
    collections: Option<Number>,
    #[serde(default)]
    samples: Vec<SampleKind>,
    #[serde(default)]
    meta: Meta,
}

#[derive(Deserialize)]
struct SampleKind {
    status: Option<Status>,
    /// The extra run that counted instructions, whose seconds stay out of the medians.
    #[serde(default)]
    perf: bool,
}

#[derive(Default, Deserialize)]
struct Meta {
    cpu: Option<String>,
    cpus: Option<u32>,
    instructions_source: Option<String>,
}

/// Fills in a record that has been parsed from the same line.
pub fn complete(record: &mut Record, sprite: Differences) -> Result<(), String> {
    if !matches!(sprite.schema, Some(1..=SCHEMA)) {
        return Err("not a benchmark record: it has no known `format` or `schema`".to_owned());
    }
    record.format = FORMAT;
    let counters = [
        ("steps", sprite.steps),
        ("forks", sprite.forks),
        ("collections", sprite.collections),
    ];
    for (name, value) in counters.into_iter().filter(|(_, value)| value.is_some()) {
        record.counters.insert(name.to_owned(), value);
    }
    let mut kinds = sprite.samples.iter();
    let is_timed = |kind: &SampleKind| !kind.perf && kind.status.is_none_or(|s| s == Status::Ok);
    record
        .samples
        .retain(|_| kinds.next().is_some_and(is_timed));

    record.meta.cpu_model = record.meta.cpu_model.take().or(sprite.meta.cpu);
    record.meta.cores = record.meta.cores.or(sprite.meta.cpus);
    // The version of perf does not change what the hardware counts.
    let source = sprite.meta.instructions_source;
    record.instrument = source.and_then(|text| text.split(" (perf").next().map(str::to_owned));
    Ok(())
}
