//! The measured quantities of a record, by name.

use std::fmt;
use std::str::FromStr;

use super::{Record, Sample, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Metric {
    Cpu,
    Wall,
    EvalWall,
    EvalCpu,
    Compile,
    PeakRss,
    BinarySize,
    Energy,
    Instructions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Seconds,
    Bytes,
    Joules,
    Count,
}

impl Metric {
    pub const ALL: [Self; 9] = [
        Self::Cpu,
        Self::Wall,
        Self::EvalWall,
        Self::EvalCpu,
        Self::Compile,
        Self::PeakRss,
        Self::BinarySize,
        Self::Energy,
        Self::Instructions,
    ];

    /// The record's key.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Wall => "wall",
            Self::EvalWall => "eval_wall",
            Self::EvalCpu => "eval_cpu",
            Self::Compile => "compile",
            Self::PeakRss => "peak_rss",
            Self::BinarySize => "binary_size",
            Self::Energy => "energy",
            Self::Instructions => "instructions",
        }
    }

    /// Counted once, because another run would give the same number.
    pub fn is_exact(self) -> bool {
        matches!(self, Self::Instructions | Self::BinarySize)
    }

    pub fn depends_on_machine(self) -> bool {
        matches!(self.unit(), Unit::Seconds | Unit::Joules)
    }

    pub fn unit(self) -> Unit {
        match self {
            Self::Cpu | Self::Wall | Self::EvalWall | Self::EvalCpu | Self::Compile => {
                Unit::Seconds
            }
            Self::PeakRss | Self::BinarySize => Unit::Bytes,
            Self::Energy => Unit::Joules,
            Self::Instructions => Unit::Count,
        }
    }
}

impl Record {
    /// The stored median. A run that was not verified has none.
    pub fn value(&self, metric: Metric) -> Option<f64> {
        let value = match metric {
            Metric::Cpu => self.cpu,
            Metric::Wall => self.wall,
            Metric::EvalWall => self.eval_wall,
            Metric::EvalCpu => self.eval_cpu,
            Metric::Compile => self.compile,
            Metric::PeakRss => self.peak_rss.map(|bytes| bytes as f64),
            Metric::BinarySize => self.binary_size.map(|bytes| bytes as f64),
            Metric::Energy => self.energy,
            Metric::Instructions => self.instructions.map(|count| count as f64),
        };
        value.filter(|_| self.status == Status::Ok)
    }

    /// The samples' values in the order of their runs; none for a metric that is measured once.
    pub fn sample_values(&self, metric: Metric) -> Vec<f64> {
        let values = self.samples.iter().filter_map(|run| run.value(metric));
        values.collect()
    }
}

impl Sample {
    pub fn value(&self, metric: Metric) -> Option<f64> {
        match metric {
            Metric::Cpu => self.cpu,
            Metric::Wall => self.wall,
            Metric::EvalWall => self.eval_wall,
            Metric::EvalCpu => self.eval_cpu,
            Metric::Compile => self.compile,
            Metric::PeakRss => self.peak_rss.map(|bytes| bytes as f64),
            Metric::Energy => self.energy,
            Metric::BinarySize | Metric::Instructions => None,
        }
    }
}

impl FromStr for Metric {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.replace('-', "_");
        let found = Self::ALL.into_iter().find(|metric| metric.name() == name);
        found.ok_or_else(|| format!("the metrics are {}", Self::ALL.map(Self::name).join(", ")))
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
