//! One item at one size, ready to run: each run is verified before its cost is kept.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use notify_protocol::Listener;
use records::benchmark::Sample;
use sandbox::{EnergyMeter, Job, Outcome, Sandbox, Stdin, Streams};
use store::Digest;

use crate::build::{Artifact, Builder};
use crate::compile::{Compiled, Cpu};
use crate::error::{Attempt, Failure, Result, attempt};
use crate::host::{check_ending, job_of, started, with_excerpt};
use crate::plan::{Entry, Planned};
use crate::program::{Expect, Feed, Size, Timing, Workload, unique};
use crate::runner::Options;
use crate::stage::{self, Area};
use crate::verify::{self, Reported};
use crate::{input, window};

/// What the trials of one program share.
#[derive(Clone, Copy)]
pub struct Bed<'a> {
    pub builder: &'a Builder<'a>,
    pub options: &'a Options,
    pub planned: &'a Planned<'a>,
    pub size: Size,
    pub has_energy_meter: bool,
}

/// A verified run.
pub struct Reading {
    pub sample: Sample,
    pub counters: BTreeMap<String, u64>,
    pub instructions: Option<u64>,
}

pub struct Trial<'a> {
    bed: Bed<'a>,
    pub entry: &'a Entry<'a>,
    pub workload: &'a Workload,
    pub artifact: Artifact,
    /// Of the generated input and the file on standard input.
    pub inputs: Vec<Digest>,
    /// Its own: no run finds what another item's left behind.
    pub dir: Utf8PathBuf,
    /// Once this is an `Err`, the trial runs no more.
    pub job: Result<Job, Failure>,
    pub readings: Vec<Reading>,
    /// Of the last run.
    pub stdout: Vec<u8>,
}

impl<'a> Trial<'a> {
    pub fn prepare(bed: Bed<'a>, at: usize, cpu: Cpu, sandbox: &mut Sandbox) -> Result<Self> {
        let entry = &bed.planned.entries[at];
        let name = Digest::of(format!("{at} {} {}", bed.size, cpu.name()));
        let mut trial = Self {
            bed,
            entry,
            workload: entry.item.workload(bed.size),
            artifact: Artifact::default(),
            inputs: Vec::new(),
            dir: stage::place(bed.builder.compiler.host, Area::Run, name),
            job: Err(Failure::Excluded(
                entry.exclusion.clone().unwrap_or_default(),
            )),
            readings: Vec::new(),
            stdout: Vec::new(),
        };
        if entry.exclusion.is_none() {
            trial.job = trial.set_up(cpu, sandbox)?;
            trial.inputs = trial.hash_inputs()?;
        }
        Ok(trial)
    }

    fn hash_inputs(&self) -> Result<Vec<Digest>> {
        let Ok(job) = &self.job else {
            return Ok(Vec::new());
        };
        let generated = self.bed.planned.program.input.as_ref();
        let generated = generated.map(|input| job.dir.join(&input.file));
        let stdin = match &job.stdin {
            Stdin::File(path) => Some(job.dir.join(path)),
            Stdin::Null | Stdin::Inherit => None,
        };
        let mut files = unique(generated.into_iter().chain(stdin));
        files.retain(|file| file.is_file());
        let index = self.bed.builder.compiler.host.index;
        files.iter().map(|file| Ok(index.digest(file)?)).collect()
    }

    fn set_up(&mut self, cpu: Cpu, sandbox: &mut Sandbox) -> Attempt<Job> {
        let Bed {
            builder, options, ..
        } = self.bed;
        let (host, recipe) = (builder.compiler.host, &self.entry.item.recipe);
        let mut binary = Some(self.timed_build_output());
        if self.workload.timing != Timing::Build {
            match builder.artifact(&self.entry.buildable, cpu) {
                Ok(artifact) => self.artifact = artifact,
                Err(failure) => return Ok(Err(failure)),
            }
            binary = self
                .artifact
                .binary
                .as_ref()
                .map(|binary| binary.path.clone());
        }
        attempt!(self.fill_dir(sandbox));

        let args = recipe.backend.args.as_ref().unwrap_or(&self.workload.args);
        let words = [&host.run_command(recipe, binary.as_deref()), &args[..]].concat();
        let dir = recipe.backend.in_place.as_ref().unwrap_or(&self.dir);
        let mut job = job_of(&words, dir, options.limits);
        job.env = host.run_env(&recipe.backend);
        job.env.extend(self.workload.env.clone());
        job.stdin = match &self.workload.stdin {
            None => Stdin::Null,
            Some(Feed::File(path)) => Stdin::File(path.clone()),
            Some(Feed::Text(text)) => {
                let path = self.dir.with_extension("stdin");
                fs_err::write(&path, text)?;
                Stdin::File(path)
            }
        };
        if self.workload.expect == Expect::Anything {
            job.streams = if options.show_output {
                Streams::Inherit
            } else {
                Streams::OnlyStderr
            };
        }
        Ok(Ok(job))
    }

    /// Puts the program's files and its generated input where it will run.
    fn fill_dir(&self, sandbox: &mut Sandbox) -> Attempt<()> {
        let (builder, planned) = (self.bed.builder, self.bed.planned);
        if self.entry.item.recipe.backend.in_place.is_none() {
            stage::copy_files(&planned.program.files, &self.dir)?;
        }
        if let (Some(input), Some(generator)) = (&planned.program.input, &planned.generator) {
            let made = match generator {
                Ok(generator) => {
                    input::generate(builder, generator, &self.workload.input_args, sandbox)?
                }
                Err(absent) => Err(absent.clone()),
            };
            match made {
                Ok(file) => fs_err::hard_link(file, self.dir.join(&input.file))?,
                Err(failure) => return Ok(Err(failure.context("input generator"))),
            }
        }
        Ok(Ok(()))
    }

    pub fn is_alive(&self) -> bool {
        self.job.is_ok()
    }

    /// Keeps the first failure.
    pub fn fail(&mut self, failure: Failure) {
        if self.is_alive() {
            self.job = Err(failure);
        }
    }

    /// Runs once, if it has not failed, and adds a reading or fails.
    pub fn run(&mut self, sandbox: &mut Sandbox) -> Result<()> {
        match self.attempt(sandbox)? {
            Ok(reading) => self.readings.push(reading),
            Err(failure) => self.fail(failure),
        }
        Ok(())
    }

    fn attempt(&mut self, sandbox: &mut Sandbox) -> Attempt<Reading> {
        let timing = self.workload.timing;
        let mut build = None;
        if timing == Timing::Build && self.is_alive() {
            build = Some(attempt!(self.timed_build(sandbox)));
        }
        let job = match &mut self.job {
            Ok(job) => job,
            Err(failure) => return Ok(Err(failure.clone())),
        };
        let (outcome, sample) = attempt!(execute(job, timing, self.bed, sandbox));
        if let Err(failure) = check_ending(&outcome, job.limits)? {
            return Ok(Err(match &sample {
                Err(no_window) => failure.context(no_window),
                Ok(_) => failure,
            }));
        }
        let sample = sample.map_err(|no_window| with_excerpt(no_window, &outcome.stdout));
        let verified = sample.and_then(|sample| judge(self.workload, &outcome, sample));
        self.stdout = outcome.stdout;
        let sample_of_build = |reading: Reading| Reading {
            sample: build.unwrap_or(reading.sample),
            ..reading
        };
        Ok(verified.map(sample_of_build).map_err(Failure::Failed))
    }

    fn timed_build_output(&self) -> Utf8PathBuf {
        self.dir.with_extension("program")
    }

    fn timed_build(&mut self, sandbox: &mut Sandbox) -> Attempt<Sample> {
        let (dir, output) = (self.dir.with_extension("build"), self.timed_build_output());
        let (
            compiler,
            Entry {
                buildable, item, ..
            },
        ) = (&self.bed.builder.compiler, self.entry);
        let compiled = attempt!(compiler.compile(
            buildable,
            Cpu::Native,
            Some(item.cache),
            &dir,
            &output,
            sandbox
        ));
        let Compiled {
            wall,
            cpu,
            peak_rss,
            ..
        } = compiled;
        (self.artifact, _) = compiled.into_artifact(output)?;
        let [wall, cpu] = [wall, cpu].map(|time| Some(time.as_secs_f64()));
        Ok(Ok(Sample {
            wall,
            cpu,
            compile: cpu,
            peak_rss: Some(peak_rss),
            ..Sample::default()
        }))
    }
}

/// The sample is an `Err` when a notify window was wanted and there was none.
fn execute(
    job: &mut Job,
    timing: Timing,
    bed: Bed,
    sandbox: &mut Sandbox,
) -> Attempt<(Outcome, Result<Sample, String>)> {
    let of_process = |outcome: &Outcome| Sample {
        wall: Some(outcome.wall.as_secs_f64()),
        cpu: Some(outcome.cpu.as_secs_f64()),
        peak_rss: Some(outcome.peak_rss),
        ..Sample::default()
    };
    if timing != Timing::Notify {
        let meter = bed.has_energy_meter.then(EnergyMeter::start).flatten();
        let outcome = attempt!(started(sandbox.run(job)));
        let energy = meter.and_then(|meter| meter.joules());
        let sample = Sample {
            energy,
            ..of_process(&outcome)
        };
        return Ok(Ok((outcome, Ok(sample))));
    }
    let listener = match Listener::bind(bed.planned.program.notify_port.unwrap_or(0)) {
        Ok(listener) => listener,
        Err(error) => return Ok(Err(Failure::Failed(error.to_string()))),
    };
    let window::Watched { outcome, window } =
        attempt!(started(window::run(sandbox, job, listener, |_| {})));
    let sample = window
        .map_err(|error| error.to_string())
        .map(|window| Sample {
            eval_wall: Some(window.elapsed.as_secs_f64()),
            base_rss: window.base_rss,
            eval_peak_rss: window.peak_rss,
            energy: window.joules,
            ..of_process(&outcome)
        });
    Ok(Ok((outcome, sample)))
}

/// Checks all that can be checked without the other items' output.
fn judge(workload: &Workload, outcome: &Outcome, mut sample: Sample) -> Result<Reading, String> {
    let mut reported = Reported::of(&outcome.stderr);
    match &workload.expect {
        Expect::Output(expected) => {
            verify::same_output(expected, &outcome.stdout, workload.tolerance)
                .map_err(|difference| format!("wrong output: {difference}"))?
        }
        Expect::ArenaTask { name, .. } => {
            reported.seconds = Some(verify::arena_seconds(name, &outcome.stdout)?);
        }
        Expect::Anything | Expect::Agreement | Expect::Part { .. } => {}
    }
    reported.check(&workload.counters)?;
    if workload.timing == Timing::Reported {
        let missing = "no eval_wall=SECONDS on the last line of standard error";
        let seconds = reported.seconds.ok_or(missing)?;
        // The program's clock may round up, but a time in another unit is far out.
        if seconds > outcome.wall.as_secs_f64() * 1.1 + 0.02 {
            return Err(format!(
                "it reported {seconds} s, but ran for {:.3?}",
                outcome.wall
            ));
        }
        sample.eval_wall = Some(seconds);
    }
    Ok(Reading {
        sample,
        counters: reported.counters,
        instructions: outcome.instructions,
    })
}
