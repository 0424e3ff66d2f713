//! A board: each backend's time over a reference backend's, task by task, on one machine.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use records::benchmark::{Basis, Machine, Record, Status};

use crate::stats;

/// Each bucket's name and the least speed-up that it holds.
pub const BUCKETS: [(&str, f64); 6] = [
    ("slower", 0.0),
    ("1-2x", 1.0),
    ("2-5x", 2.0),
    ("5-10x", 5.0),
    ("10-50x", 10.0),
    ("past 50x", 50.0),
];

pub struct Board<'a> {
    pub machine: Machine<'a>,
    /// How many records were left out, by their machine.
    pub other_machines: BTreeMap<Machine<'a>, usize>,
    pub statistic: Statistic,
    /// The reference is last.
    pub backends: Vec<&'a str>,
    /// In the order of their names.
    pub tasks: Vec<Task<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    Minimum,
    Median,
}

pub struct Task<'a> {
    pub suite: &'a str,
    pub program: &'a str,
    pub variant: Option<&'a str>,
    /// One for each of the board's backends.
    pub entries: Vec<Entry<'a>>,
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub record: Option<&'a Record>,
    pub time: Option<f64>,
    /// This time over the reference's.
    pub ratio: Option<f64>,
    pub gap: Option<Gap<'a>>,
}

/// Why an entry has no ratio, when the fault is its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gap<'a> {
    Missing,
    /// A contender that has no record in this task's whole suite.
    NotInSuite,
    /// This record's status is not `ok`.
    Run(&'a Record),
    TooShort,
    OtherWork,
}

/// One backend's result over some tasks.
#[derive(Debug, PartialEq)]
pub struct Standing {
    pub compared: usize,
    pub geomean: Option<f64>,
    /// How many tasks fall in each of [`BUCKETS`].
    pub buckets: [usize; 6],
    /// How many of the compared tasks were timed differently on the two sides.
    pub leans: BTreeMap<Lean, usize>,
}

/// A whole process includes start-up and set-up that a window leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lean {
    AgainstContender,
    AgainstReference,
    Unknown,
}

impl<'a> Board<'a> {
    /// Takes the last record of each item that was measured on `machine`.
    pub fn new(
        records: &[&'a Record],
        machine: Machine<'a>,
        reference: &'a str,
        statistic: Statistic,
    ) -> Self {
        let mut other_machines = BTreeMap::new();
        let mut present = BTreeSet::new();
        let mut by_task: BTreeMap<_, BTreeMap<&str, &Record>> = BTreeMap::new();
        for &record in records {
            if record.machine() != machine {
                *other_machines.entry(record.machine()).or_default() += 1;
                continue;
            }
            let key = record.key();
            present.insert((key.backend, key.suite));
            let task = by_task.entry((key.suite, key.program, key.variant));
            task.or_default().insert(key.backend, record);
        }
        let mut contenders: BTreeSet<&str> = present.iter().map(|&(backend, _)| backend).collect();
        contenders.remove(reference);
        let backends: Vec<&str> = contenders.into_iter().chain([reference]).collect();
        let tasks = by_task
            .into_iter()
            .map(|((suite, program, variant), records)| {
                let entry = |backend| Entry::alone(records.get(backend).copied(), statistic);
                let reference = entry(&reference);
                let mut entries: Vec<_> = backends
                    .iter()
                    .map(|b| entry(b).against(reference))
                    .collect();
                for (entry, &backend) in entries.iter_mut().zip(&backends) {
                    if !present.contains(&(backend, suite)) {
                        entry.gap = Some(Gap::NotInSuite);
                    }
                }
                entries[backends.len() - 1] = reference;
                Task {
                    suite,
                    program,
                    variant,
                    entries,
                }
            });
        let tasks = tasks.collect();
        Self {
            machine,
            other_machines,
            statistic,
            backends,
            tasks,
        }
    }

    pub fn reference(&self) -> &'a str {
        self.backends[self.backends.len() - 1]
    }

    pub fn contenders(&self) -> &[&'a str] {
        &self.backends[..self.backends.len() - 1]
    }

    /// The tasks, a suite at a time.
    pub fn suites(&self) -> impl Iterator<Item = &[Task<'a>]> {
        self.tasks.chunk_by(|a, b| a.suite == b.suite)
    }

    pub fn records(&self) -> impl Iterator<Item = &'a Record> {
        self.tasks.iter().flat_map(Task::records)
    }

    /// `program [variant]`, after its suite if the board has several.
    pub fn name_of(&self, task: &Task) -> String {
        let suite_of = |task: Option<&Task<'a>>| task.map(|task| task.suite);
        let mut name = task.program.to_owned();
        if suite_of(self.tasks.first()) != suite_of(self.tasks.last()) {
            name = format!("{}/{name}", task.suite);
        }
        task.variant
            .map_or(name.clone(), |variant| format!("{name} [{variant}]"))
    }
}

/// Rust, as on Koru's own boards; or else the backend with the most records, Koru last of all.
pub fn usual_reference<'a>(records: &[&'a Record]) -> Option<&'a str> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for record in records {
        *counts.entry(&record.backend).or_default() += 1;
    }
    let merit = |&(name, count): &(&str, usize)| (name == "rust", name != "koru", count);
    counts
        .into_iter()
        .rev()
        .max_by_key(merit)
        .map(|(name, _)| name)
}

impl<'a> Task<'a> {
    pub fn records(&self) -> impl Iterator<Item = &'a Record> {
        self.entries.iter().filter_map(|entry| entry.record)
    }

    /// Each ratio, with the index of its backend.
    pub fn ratios(&self) -> impl Iterator<Item = (usize, f64)> {
        let entries = self.entries.iter().enumerate();
        entries.filter_map(|(index, entry)| Some((index, entry.ratio?)))
    }

    /// Whether both sides of every ratio were measured in the same rounds.
    pub fn is_interleaved(&self) -> bool {
        let mut pairs = self.ratios().filter_map(|(index, _)| self.sides(index));
        pairs.all(|(contender, reference)| contender.is_interleaved_with(reference))
    }

    fn sides(&self, backend: usize) -> Option<(&'a Record, &'a Record)> {
        self.entries[backend]
            .record
            .zip(self.entries.last()?.record)
    }

    fn lean(&self, backend: usize) -> Option<Lean> {
        let (contender, reference) = self.entries[backend].ratio.and(self.sides(backend))?;
        match (contender.basis, reference.basis) {
            (ours, theirs) if ours == theirs => None,
            (Basis::Process, _) => Some(Lean::AgainstContender),
            (_, Basis::Process) => Some(Lean::AgainstReference),
            _ => Some(Lean::Unknown),
        }
    }
}

impl<'a> Entry<'a> {
    fn alone(record: Option<&'a Record>, statistic: Statistic) -> Self {
        let time = record.and_then(|record| {
            let metric = record.basis.metric();
            let median = record.value(metric)?;
            let fastest = record.sample_values(metric).into_iter().reduce(f64::min);
            Some(
                fastest
                    .filter(|_| statistic == Statistic::Minimum)
                    .unwrap_or(median),
            )
        });
        let gap = match (record, time) {
            (Some(record), _) if record.status != Status::Ok => Some(Gap::Run(record)),
            (_, None) => Some(Gap::Missing),
            (_, Some(time)) => (time == 0.0).then_some(Gap::TooShort),
        };
        Self {
            record,
            time,
            ratio: None,
            gap,
        }
    }

    fn against(mut self, reference: Self) -> Self {
        let usable = |entry: Self| entry.record.zip(entry.time).filter(|_| entry.gap.is_none());
        let Some(((ours, our_time), (theirs, their_time))) = usable(self).zip(usable(reference))
        else {
            return self;
        };
        let is_build = |record: &Record| record.basis == Basis::Build;
        if ours.has_workload_of(theirs) && is_build(ours) == is_build(theirs) {
            self.ratio = Some(our_time / their_time);
        } else {
            self.gap = Some(Gap::OtherWork);
        }
        self
    }
}

impl Standing {
    /// `backend` is an index into [`Board::backends`].
    pub fn of(tasks: &[Task], backend: usize) -> Self {
        let ratios = || tasks.iter().filter_map(|task| task.entries[backend].ratio);
        let mut buckets = [0; 6];
        for ratio in ratios() {
            let reached = BUCKETS.iter().rposition(|&(_, least)| 1.0 / ratio >= least);
            buckets[reached.unwrap_or(0)] += 1;
        }
        let mut leans = BTreeMap::new();
        for lean in tasks.iter().filter_map(|task| task.lean(backend)) {
            *leans.entry(lean).or_default() += 1;
        }
        Self {
            compared: ratios().count(),
            geomean: stats::geomean(ratios()),
            buckets,
            leans,
        }
    }
}

impl Gap<'_> {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Missing | Self::NotInSuite => "missing",
            Self::Run(record) if record.status.is_failure() => "failed",
            Self::Run(_) => "excluded",
            Self::TooShort => "too short to time",
            Self::OtherWork => "on another workload",
        }
    }
}

impl fmt::Display for Gap<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Run(record) => f.write_str(&record.problem()),
            _ => f.write_str(self.kind()),
        }
    }
}
