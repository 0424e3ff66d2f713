//! Carries out a plan: builds everything, then measures one program at a time.

use std::time::Duration;

use analysis::bar::{BarTest, BarVerdict, Estimate};
use records::benchmark::{Meta, Record};
use sandbox::{EnergyMeter, Limits, Sandbox};
use store::Digest;

use crate::build::Builder;
use crate::compile::{Compiler, Cpu};
use crate::error::Result;
use crate::host::Host;
use crate::instructions::{Counted, Instructions, Instrument};
use crate::machine;
use crate::plan::{Entry, Plan, Planned};
use crate::program::{BuildCache, Size, unique};
use crate::record::record_of;
use crate::rounds::run_round;
use crate::stage::{self, Area, Scratch};
use crate::trial::{Bed, Trial};

/// Enough for a rank test to decide, after it is corrected for a few hundred items.
const RUNS: u32 = 10;
const RUNS_AGAINST_BASELINE: u32 = 15;
const MOST_RUNS_FOR_BAR: u32 = 200;
const WARMUP: u32 = 1;
/// A limit that suits a quick program would not suit its compiler.
const SHORTEST_BUILD_TIMEOUT: Duration = Duration::from_secs(1800);

pub struct Options {
    pub size: Size,
    /// `None` leaves it to each program. With a bar, this is the most that may be taken.
    pub runs: Option<u32>,
    pub warmup: Option<u32>,
    pub limits: Limits,
    pub instructions: Instructions,
    /// Judges each program's second item against its first, and stops as soon as it can.
    pub bar: Option<f64>,
    /// For items whose output is not checked.
    pub show_output: bool,
    pub label: Option<String>,
    pub commit: Option<String>,
}

/// Hears how a run is going.
pub trait Observer: Sync {
    /// This many builds were not in the cache.
    fn building(&self, count: usize, for_valgrind: bool);
    fn progress(&self, activity: &str, done: usize, total: usize);
    fn note(&self, text: &str);
}

/// The results of one program.
#[derive(Default)]
pub struct Measured {
    pub records: Vec<Record>,
    /// For the baseline compiler. A pair with the same binary has no samples on either side.
    pub baseline: Vec<Record>,
    /// With a bar.
    pub judged: Option<Judged>,
}

pub struct Judged {
    /// `None` when the runs ran out first, or an item could not be timed.
    pub verdict: Option<BarVerdict>,
    pub estimate: Option<Estimate>,
}

pub struct Runner<'a> {
    plan: &'a Plan<'a>,
    options: &'a Options,
    observer: &'a dyn Observer,
    builder: Builder<'a>,
    instrument: Option<Instrument>,
    meta: Meta,
    has_energy_meter: bool,
    scratch: Option<Scratch>,
}

impl<'a> Runner<'a> {
    /// Builds all that `plan` needs, so that no compiler runs beside a measurement.
    pub fn new(
        plan: &'a Plan<'a>,
        host: &'a Host<'a>,
        options: &'a Options,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        let instrument = Instrument::choose(options.instructions, host)?.unwrap_or_else(|reason| {
            observer.note(&format!("instructions are not counted: {reason}"));
            None
        });
        let only_commands = plan
            .programs
            .iter()
            .flat_map(Planned::items)
            .all(|item| item.program_name.is_some());
        let wait = || observer.note("waiting for another bench run in this checkout");
        let scratch = (!only_commands || instrument.is_some()).then(|| Scratch::claim(host, wait));
        let processor = sandbox::processor();
        let mut meta = machine::describe(&processor);
        meta.timeout = Some(options.limits.timeout.as_secs_f64());
        meta.cap = options.limits.address_space;
        let limits = Limits::timeout(options.limits.timeout.max(SHORTEST_BUILD_TIMEOUT));
        let runner = Self {
            plan,
            options,
            observer,
            builder: Builder::new(Compiler { host, limits }, processor.identity()),
            instrument,
            meta,
            has_energy_meter: EnergyMeter::start().is_some(),
            scratch: scratch.transpose()?,
        };
        runner.build_all()?;
        Ok(runner)
    }

    fn build_all(&self) -> Result<()> {
        let entries = || {
            let all = self.plan.programs.iter();
            all.flat_map(|planned| planned.entries.iter().map(move |entry| (planned, entry)))
                .filter(|(_, entry)| entry.exclusion.is_none() && !entry.item.times_its_build())
        };
        let generators = self
            .plan
            .programs
            .iter()
            .filter_map(|planned| planned.generator.as_ref());
        let native = entries()
            .map(|(_, entry)| &entry.buildable)
            .chain(generators.flatten());
        self.builder.build_all(
            native.map(|one| (one, Cpu::Native)).collect(),
            self.observer,
        )?;

        let Some(instrument) = &self.instrument else {
            return Ok(());
        };
        let counted = entries().filter(|(planned, entry)| self.counts(planned, entry));
        let counted = counted.map(|(_, entry)| (&entry.buildable, instrument.cpu()));
        self.builder.build_all(counted.collect(), self.observer)
    }

    pub fn measure(&self, planned: &Planned) -> Result<Measured> {
        let host = self.builder.compiler.host;
        let (builder, options, has_energy_meter) =
            (&self.builder, self.options, self.has_energy_meter);
        let bed = Bed {
            builder,
            options,
            planned,
            size: options.size,
            has_energy_meter,
        };
        let mut sandbox = Sandbox::new(host.helper);
        let shared = self.shared_record(planned);
        let prepare = |at| Trial::prepare(bed, at, Cpu::Native, &mut sandbox);
        let mut trials = (0..planned.entries.len())
            .map(prepare)
            .collect::<Result<Vec<_>>>()?;
        let judged = self.time(planned, &mut trials, shared.warmup, &mut sandbox)?;
        let counted = self.count(bed, &trials, &mut sandbox)?;
        if self.scratch.is_some() {
            store::remove_tree(&stage::area_dir(host, Area::Run))?;
            store::remove_tree(&stage::area_dir(host, Area::Input))?;
        }

        let mut measured = Measured {
            judged,
            ..Measured::default()
        };
        for (trial, counted) in trials
            .iter()
            .zip(counted)
            .filter(|(trial, _)| !trial.entry.is_witness)
        {
            let side = if trial.entry.is_baseline {
                &mut measured.baseline
            } else {
                &mut measured.records
            };
            side.push(record_of(trial, counted, bed, &shared)?);
        }
        Ok(measured)
    }

    fn time(
        &self,
        planned: &Planned,
        trials: &mut [Trial],
        warmup: u32,
        sandbox: &mut Sandbox,
    ) -> Result<Option<Judged>> {
        let (size, name) = (self.options.size, planned.program.id());
        let (warmup, runs) = (warmup as usize, self.runs(planned) as usize);
        let untimed: Vec<&Entry> = planned
            .entries
            .iter()
            .filter(|entry| !self.is_timed(planned, entry))
            .collect();
        let is_timed = |trial: &Trial| {
            !untimed
                .iter()
                .any(|entry| std::ptr::eq(*entry, trial.entry))
        };
        // These run once, first: some only to be verified, and a warm build to fill its caches.
        for trial in trials.iter_mut() {
            let is_warm =
                trial.entry.item.times_its_build() && trial.entry.item.cache == BuildCache::Warm;
            if !is_timed(trial) || (is_warm && warmup == 0) {
                trial.run(sandbox)?;
                trial.readings.clear();
            }
        }
        let mut test = self.options.bar.map(BarTest::new);
        let mut verdict = None;
        for round in 0..warmup + runs {
            self.observer.progress(&name, round, warmup + runs);
            run_round(trials, round.abs_diff(warmup), size, is_timed, sandbox)?;
            if round < warmup {
                trials.iter_mut().for_each(|trial| trial.readings.clear());
            } else if let Some(bar_test) = &mut test {
                match latest_pair(trials) {
                    Some((first, second)) => verdict = bar_test.observe(first, second),
                    None => test = None,
                }
                if verdict.is_some() || test.is_none() {
                    break;
                }
            }
        }
        Ok(self.options.bar.map(|_| Judged {
            verdict,
            estimate: test.and_then(|test| test.estimate()),
        }))
    }

    fn count(
        &self,
        bed: Bed,
        trials: &[Trial],
        sandbox: &mut Sandbox,
    ) -> Result<Vec<Option<Counted>>> {
        let is_counted = |trial: &Trial| trial.is_alive() && self.counts(bed.planned, trial.entry);
        let counts: Vec<_> = trials.iter().map(is_counted).collect();
        match &self.instrument {
            Some(instrument) if counts.contains(&true) => {
                instrument.count(bed, trials, &counts, sandbox)
            }
            _ => Ok(trials.iter().map(|_| None).collect()),
        }
    }

    fn runs(&self, planned: &Planned) -> u32 {
        let usual = planned.program.runs.unwrap_or(RUNS);
        let has_baseline = self.builder.compiler.host.baseline.is_some();
        self.options.runs.unwrap_or(match self.options.bar {
            Some(_) => MOST_RUNS_FOR_BAR,
            None if has_baseline => usual.max(RUNS_AGAINST_BASELINE),
            None => usual,
        })
    }

    fn counts(&self, planned: &Planned, entry: &Entry) -> bool {
        self.instrument
            .as_ref()
            .is_some_and(|instrument| instrument.counts(planned.program, entry))
            && entry.exclusion.is_none()
            && self.builder.artifact(&entry.buildable, Cpu::Native).is_ok()
            && self.is_timed(planned, entry)
    }

    /// Not a witness, and not an item for which both compilers made the same binary.
    fn is_timed(&self, planned: &Planned, entry: &Entry) -> bool {
        let binary = |entry: &Entry| {
            let is_built = entry.exclusion.is_none() && !entry.item.times_its_build();
            let artifact =
                is_built.then(|| self.builder.artifact(&entry.buildable, Cpu::Native))?;
            entry.code_identity(&artifact.ok()?)
        };
        let is_twin = |other: &&Entry| {
            std::ptr::eq(other.item, entry.item) && other.is_baseline != entry.is_baseline
        };
        let twin_binary = planned.entries.iter().find(is_twin).and_then(binary);
        !entry.is_witness && (twin_binary.is_none() || twin_binary != binary(entry))
    }

    fn shared_record(&self, planned: &Planned) -> Record {
        let program = planned.program;
        let now = jiff::Timestamp::now();
        let run = Digest::of(format!("{now} {} {}", std::process::id(), program.id()));
        let backends = program
            .items
            .iter()
            .map(|item| item.recipe.backend.name.clone());
        Record {
            run: Some(format!("{run:.16}")),
            commit: self.options.commit.clone(),
            date: format!("{now:.3}"),
            label: self.options.label.clone(),
            warmup: self.options.warmup.or(program.warmup).unwrap_or(WARMUP),
            size: Some(self.options.size.to_string()),
            selection: planned.selection,
            absent: unique(backends.filter(|name| self.plan.absent.contains_key(name))),
            meta: Meta {
                load: sandbox::load_average(),
                ..self.meta.clone()
            },
            ..Record::new(&program.suite, &program.name, "", None)
        }
    }
}

/// The latest scores of the two items under a bar: windows if both have one, else whole processes.
fn latest_pair(trials: &[Trial]) -> Option<(f64, f64)> {
    let mut samples = trials
        .iter()
        .filter(|trial| !trial.entry.is_witness)
        .map(|trial| Some(trial.readings.last().filter(|_| trial.is_alive())?.sample));
    let (first, second) = (samples.next()??, samples.next()??);
    let windows = first
        .eval_wall
        .zip(second.eval_wall)
        .filter(|(a, b)| *a > 0.0 && *b > 0.0);
    windows.or(first.wall.zip(second.wall))
}
