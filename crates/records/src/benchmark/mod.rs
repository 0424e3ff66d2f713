//! The benchmark record: one JSON object a line, for one item of one run.
//!
//! What was not measured is `None`, and absent from the file. Times are in seconds, sizes in bytes.

mod append;
mod metric;
mod read;
mod sprite;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};

pub use append::{append, append_lines};
pub use metric::{Metric, Unit};
pub use read::{ReadError, RecordFile, Warning, read_each};

/// The newest version of the record, and the one that is written.
pub const FORMAT: u32 = 1;

/// The `instrument` of a count by the CPU itself, of a build for that CPU.
pub const HARDWARE_INSTRUMENT: &str = "hardware";

/// A counter is `None` when the repetitions disagreed about it.
pub type Counters = BTreeMap<String, Option<serde_json::Number>>;

/// Start from [`Record::new`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// [`FORMAT`] at the time of writing. Sprite's records have none, until they are read.
    #[serde(default)]
    pub format: u32,
    pub suite: String,
    pub program: String,
    pub backend: String,
    pub variant: Option<String>,
    pub status: Status,
    /// Why the status is not `ok`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,

    /// Shared by the records of one program whose samples were interleaved: sample `i` of each is
    /// from round `i`. Drift cancels between such records and no others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// Ends in `-dirty` if the checkout had changes.
    pub commit: Option<String>,
    /// RFC 3339, in UTC.
    #[serde(default)]
    pub date: String,
    pub label: Option<String>,
    #[serde(default)]
    pub repeat: u32,
    #[serde(default)]
    pub warmup: u32,

    #[serde(default)]
    pub basis: Basis,
    /// A hash of the work asked for (arguments, input, environment), not of the code that does it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workload: Option<String>,
    /// The workload's name, such as `small` or `full`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<String>,
    /// Where the program says that it departs from its reference algorithm.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub departures: Vec<String>,
    /// Set on a whole run too, so that one that was cut short shows as partial.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selection: Option<Selection>,
    /// The program's other backends that the run left out because their tools were missing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub absent: Vec<String>,

    /// Of the whole process, whatever the basis. This and the next six are medians of the samples.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wall: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu: Option<f64>,
    /// The notify window, or the window that the program reported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eval_wall: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eval_cpu: Option<f64>,
    #[serde(default, deserialize_with = "rounded")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peak_rss: Option<u64>,
    /// Resident memory when the notify window opened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_rss: Option<u64>,
    /// In joules.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub energy: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compile: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binary_size: Option<u64>,
    /// A hash of all the code that ran. Leave it out unless equal hashes mean equal programs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binary: Option<String>,
    #[serde(default, deserialize_with = "rounded")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<u64>,
    /// What counted the instructions, and over which workload if that was a smaller one. Counts
    /// compare only when this is equal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instrument: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions_per_step: Option<f64>,
    #[serde(default)]
    pub counters: Counters,

    /// The verified, timed runs in order, without warm-ups.
    #[serde(default)]
    pub samples: Vec<Sample>,
    #[serde(default)]
    pub warnings: Vec<String>,
    #[serde(default)]
    pub meta: Meta,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// A failed build, a wrong answer or a crash.
    Fail,
    Timeout,
    /// Not run, for the reason in `error`.
    Excluded,
}

/// What a program's score covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// From start to exit: `wall`.
    #[default]
    Process,
    /// From the announce to the stop message: `eval_wall`.
    Notify,
    /// The window that the program timed itself: `eval_wall`.
    Reported,
    /// The build, not the program: `wall`.
    Build,
}

/// How much of its suite a run set out to cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    pub programs: usize,
    pub of: usize,
    /// How many variants this program has on the chosen backends, if more than one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variants: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wall: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eval_wall: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eval_cpu: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peak_rss: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_rss: Option<u64>,
    /// The most resident memory inside the notify window.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eval_peak_rss: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub energy: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compile: Option<f64>,
}

/// Where and how a record was measured.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meta {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cores: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mem_gb: Option<f64>,
    /// System first, as in `Linux-6.8.0-x86_64`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub platform: Option<String>,
    /// The one-minute load average before the runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load: Option<f64>,
    /// Each tool's version, by the tool's name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub tools: BTreeMap<String, String>,
    /// The build commands, and what the Zig wrapper added to them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cap: Option<u64>,
}

/// The item that a record measures: what files are joined on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Key<'a> {
    pub suite: &'a str,
    pub program: &'a str,
    pub backend: &'a str,
    pub variant: Option<&'a str>,
}

/// What has to be equal for seconds to be comparable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Machine<'a> {
    pub cpu_model: Option<&'a str>,
    pub cores: Option<u32>,
    /// The platform without its version, which changes with every kernel update.
    pub system: Option<&'a str>,
}

impl Record {
    /// A record with status `ok` and nothing else filled in.
    pub fn new(suite: &str, program: &str, backend: &str, variant: Option<&str>) -> Self {
        Self {
            format: FORMAT,
            suite: suite.to_owned(),
            program: program.to_owned(),
            backend: backend.to_owned(),
            variant: variant.map(str::to_owned),
            status: Status::Ok,
            error: None,
            run: None,
            commit: None,
            date: String::new(),
            label: None,
            repeat: 0,
            warmup: 0,
            basis: Basis::Process,
            workload: None,
            size: None,
            departures: Vec::new(),
            selection: None,
            absent: Vec::new(),
            wall: None,
            cpu: None,
            eval_wall: None,
            eval_cpu: None,
            peak_rss: None,
            base_rss: None,
            energy: None,
            compile: None,
            binary_size: None,
            binary: None,
            instructions: None,
            instrument: None,
            instructions_per_step: None,
            counters: Counters::new(),
            samples: Vec::new(),
            warnings: Vec::new(),
            meta: Meta::default(),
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

    pub fn is_interleaved_with(&self, other: &Self) -> bool {
        self.run.is_some() && self.run == other.run
    }

    /// False only if the two are known to differ: Sprite's records name no workload.
    pub fn has_workload_of(&self, other: &Self) -> bool {
        let agree = |a: &Option<String>, b: &Option<String>| a.is_none() || b.is_none() || a == b;
        agree(&self.workload, &other.workload) && agree(&self.size, &other.size)
    }

    /// The status and the first line of the error: `fail: wrong output`.
    pub fn problem(&self) -> String {
        let status = self.status.name();
        match self.error.as_deref().and_then(|text| text.lines().next()) {
            Some(line) => format!("{status}: {line}"),
            None => status.to_owned(),
        }
    }

    pub fn machine(&self) -> Machine<'_> {
        let platform = self.meta.platform.as_deref();
        Machine {
            cpu_model: self.meta.cpu_model.as_deref(),
            cores: self.meta.cores,
            system: platform.and_then(|text| text.split(['-', ' ']).next()),
        }
    }
}

impl Status {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Fail | Self::Timeout)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Fail => "fail",
            Self::Timeout => "timeout",
            Self::Excluded => "excluded",
        }
    }
}

impl Basis {
    /// The metric that holds the score.
    pub fn metric(self) -> Metric {
        match self {
            Self::Process | Self::Build => Metric::Wall,
            Self::Notify | Self::Reported => Metric::EvalWall,
        }
    }
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Process => "whole process",
            Self::Notify => "notify window",
            Self::Reported => "own reported window",
            Self::Build => "build",
        })
    }
}

/// `suite/program backend [variant]`
impl fmt::Display for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{} {}", self.suite, self.program, self.backend)?;
        self.variant.map_or(Ok(()), |name| write!(f, " [{name}]"))
    }
}

impl fmt::Display for Machine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.cpu_model.unwrap_or("an unnamed CPU"))?;
        self.cores.map_or(Ok(()), |n| write!(f, ", {n} cores"))?;
        self.system.map_or(Ok(()), |name| write!(f, ", {name}"))
    }
}

/// Sprite's median of an even number of whole numbers is a float.
fn rounded<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u64>, D::Error> {
    match Option::<f64>::deserialize(input)? {
        Some(value) if value < 0.0 => Err(serde::de::Error::custom("a count is negative")),
        value => Ok(value.map(|value| value.round() as u64)),
    }
}
