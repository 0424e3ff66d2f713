//! What a history keeps beside its records: a point for each record, and for each regression snapshot.

use serde::{Deserialize, Serialize};

use crate::benchmark::{Basis, Counters, Key, Metric, Record, Status};
use crate::snapshot::Snapshot;

/// The version of `points.json` and of a [`PassCount`].
pub const FORMAT: u32 = 1;

const METRICS: usize = Metric::ALL.len();
/// How far back a series looks for an equal setup or counters before it stores another copy.
const SHARING_DEPTH: usize = 16;

/// The points of one item. It is derived from the records, and so may change between releases.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Series {
    pub suite: String,
    pub program: String,
    pub backend: String,
    pub variant: Option<String>,
    pub setups: Vec<Setup>,
    pub counters: Vec<Counters>,
    /// Oldest first, after [`Series::sort`].
    pub points: Vec<Point>,
}

/// What, besides the program, has a bearing on a measurement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub machine: String,
    pub basis: Basis,
    pub workload: Option<String>,
    pub size: Option<String>,
    pub instrument: Option<String>,
    /// Each tool's name and version.
    pub tools: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// A hash of the record, by which a repeat is known.
    pub id: u64,
    pub source: Source,
    /// Milliseconds since 1970.
    pub time: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<Box<str>>,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Box<str>>,
    /// The start of the hash of the code that ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binary: Option<String>,
    /// An index into the series' `setups`.
    pub setup: usize,
    /// An index into the series' `counters`.
    pub counters: usize,
    /// In the order of [`Metric::ALL`].
    pub values: [Option<f64>; METRICS],
    /// The least and the greatest sample of each metric, in thousandths of its value.
    pub spreads: [Option<(u32, u32)>; METRICS],
}

/// Where a record is: the number of its file, and its line's offset and length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source(pub usize, pub u64, pub u64);

impl Series {
    pub fn new(key: Key) -> Self {
        Self {
            suite: key.suite.to_owned(),
            program: key.program.to_owned(),
            backend: key.backend.to_owned(),
            variant: key.variant.map(str::to_owned),
            ..Self::default()
        }
    }

    pub fn key(&self) -> Key<'_> {
        Key {
            suite: &self.suite,
            program: &self.program,
            backend: &self.backend,
            variant: self.variant.as_deref(),
        }
    }

    pub fn push(&mut self, record: &Record, id: u64, time: jiff::Timestamp, source: Source) {
        let tools = record.meta.tools.iter();
        let setup = Setup {
            machine: record.machine().to_string(),
            basis: record.basis,
            workload: record.workload.clone(),
            size: record.size.clone(),
            instrument: record.instrument.clone(),
            tools: tools
                .map(|(name, version)| format!("{name}: {version}"))
                .collect(),
        };
        self.points.push(Point {
            id,
            source,
            time: time.as_millisecond(),
            commit: record.commit.clone(),
            label: record.label.as_deref().map(Box::from),
            status: record.status,
            error: record.error.as_deref().map(start_of),
            binary: record.binary.as_ref().map(|hash| format!("{hash:.12}")),
            setup: share(&mut self.setups, &setup),
            counters: share(&mut self.counters, &record.counters),
            values: Metric::ALL.map(|metric| record.value(metric)),
            spreads: Metric::ALL.map(|metric| spread(record, metric)),
        });
    }

    /// Orders the points by date, those of one date as they arrived, and drops repeats.
    pub fn sort(&mut self) {
        self.points.sort_by_key(|point| point.time);
        let mut neighbours = self.points.windows(2);
        if neighbours.any(|pair| pair[0].time == pair[1].time) {
            let mut seen = std::collections::HashSet::new();
            self.points.retain(|point| seen.insert(point.id));
        }
    }

    /// Whether a sorted series has the record with this id and date.
    pub fn has(&self, id: u64, date: jiff::Timestamp) -> bool {
        let time = date.as_millisecond();
        let later = &self.points[self.points.partition_point(|point| point.time < time)..];
        let mut same_date = later.iter().take_while(|point| point.time == time);
        same_date.any(|point| point.id == id)
    }

    /// This series' entries of `points.json`.
    pub fn public_points(&self) -> impl Iterator<Item = PublicPoint<'_>> {
        self.points.iter().map(|point| PublicPoint {
            key: self.key(),
            date: point.date().to_string(),
            commit: point.commit.as_deref(),
            status: point.status,
            wall: point.value(Metric::Wall),
            cpu: point.value(Metric::Cpu),
            eval_wall: point.value(Metric::EvalWall),
            peak_rss: point.value(Metric::PeakRss).map(|bytes| bytes as u64),
            instructions: point.value(Metric::Instructions).map(|count| count as u64),
        })
    }
}

impl Point {
    pub fn value(&self, metric: Metric) -> Option<f64> {
        self.values[Metric::ALL.iter().position(|&other| other == metric)?]
    }

    pub fn date(&self) -> jiff::Timestamp {
        jiff::Timestamp::from_millisecond(self.time).unwrap_or_default()
    }
}

fn share<T: Clone + PartialEq>(table: &mut Vec<T>, value: &T) -> usize {
    let mut recent = (0..table.len()).rev().take(SHARING_DEPTH);
    recent
        .find(|&index| table[index] == *value)
        .unwrap_or_else(|| {
            table.push(value.clone());
            table.len() - 1
        })
}

fn spread(record: &Record, metric: Metric) -> Option<(u32, u32)> {
    let value = record.value(metric).filter(|&value| value > 0.0)?;
    let samples = record.samples.iter().filter_map(|run| run.value(metric));
    let least = samples.clone().reduce(f64::min)?;
    let greatest = samples.reduce(f64::max)?;
    let thousandths = |sample: f64| (sample / value * 1000.0).round() as u32;
    Some((thousandths(least), thousandths(greatest)))
}

/// An error may hold a whole build log.
fn start_of(error: &str) -> Box<str> {
    match error.char_indices().nth(240) {
        Some((end, _)) => format!("{}…", &error[..end]).into(),
        None => error.into(),
    }
}

/// An entry of `points.json`, which other programs read.
#[derive(Serialize)]
pub struct PublicPoint<'a> {
    #[serde(flatten)]
    key: Key<'a>,
    date: String,
    commit: Option<&'a str>,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    wall: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cpu: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    eval_wall: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    peak_rss: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions: Option<u64>,
}

/// A line of `regression.jsonl`: the counts of one snapshot.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PassCount {
    pub format: u32,
    /// RFC 3339.
    pub date: String,
    pub commit: String,
    pub passed: usize,
    pub failed: usize,
    /// The tests that ought to have a verdict.
    pub in_scope: usize,
    pub total: usize,
}

impl PassCount {
    pub fn of(snapshot: &Snapshot) -> Self {
        Self {
            format: FORMAT,
            date: snapshot.timestamp.clone(),
            commit: snapshot.git_commit.clone(),
            passed: snapshot.summary.passed,
            failed: snapshot.summary.failed,
            in_scope: snapshot.summary.in_scope,
            total: snapshot.summary.total,
        }
    }
}
