//! Counts instructions in one extra run, whose time is not kept: by the hardware, or by Valgrind.

use camino::{Utf8Path, Utf8PathBuf};
use records::benchmark::HARDWARE_INSTRUMENT;
use sandbox::Sandbox;
use store::parallel;

use crate::backend::Backend;
use crate::compile::Cpu;
use crate::error::{Failure, Result};
use crate::host::Host;
use crate::plan::Entry;
use crate::program::{Program, Size};
use crate::record::workload_hash;
use crate::rounds::cross_check;
use crate::stage::{self, Area};
use crate::trial::{Bed, Trial};

/// Valgrind runs a program up to about this many times slower.
const SLOWDOWN: u32 = 50;
const COUNT_FILE: &str = "cachegrind.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instructions {
    Auto,
    Hardware,
    Simulated,
    Off,
}

pub enum Instrument {
    Hardware,
    Valgrind {
        path: Utf8PathBuf,
        version: String,
        was_asked_for: bool,
    },
}

pub struct Count {
    pub instructions: u64,
    pub instrument: String,
    /// The counter `steps` of the run that was counted.
    pub steps: Option<u64>,
}

/// What the extra run of one item showed.
pub enum Counted {
    Count(Count),
    /// The instrument let us down, and the item's times stand.
    Missed(String),
    /// The program is at fault.
    Failed(Failure),
}

impl Instrument {
    /// The inner `Err` says why instructions were wanted and will be absent.
    pub fn choose(wanted: Instructions, host: &Host) -> Result<Result<Option<Self>, String>> {
        let no_counter = "this machine gives no access to a hardware instruction counter";
        match wanted {
            Instructions::Off => return Ok(Ok(None)),
            Instructions::Simulated => {}
            _ if sandbox::can_count_instructions() => return Ok(Ok(Some(Self::Hardware))),
            Instructions::Hardware => return Ok(Err(no_counter.into())),
            Instructions::Auto => {}
        }
        let was_asked_for = wanted == Instructions::Simulated;
        let version = Some(vec!["valgrind".into(), "--version".into()]);
        Ok(
            match host.probe(&Backend {
                version,
                ..Backend::default()
            })? {
                Ok(mut tools) => {
                    let (path, version) = (
                        tools.files.remove(0),
                        tools.versions.into_values().collect(),
                    );
                    Ok(Some(Self::Valgrind {
                        path,
                        version,
                        was_asked_for,
                    }))
                }
                Err(reason) if was_asked_for => Err(reason),
                Err(reason) => Err(format!("{no_counter}, and {reason}")),
            },
        )
    }

    pub fn counts(&self, program: &Program, entry: &Entry) -> bool {
        let suits = match self {
            Self::Hardware => true,
            Self::Valgrind { was_asked_for, .. } => *was_asked_for || program.suits_valgrind,
        };
        suits && !entry.is_witness && !entry.item.times_its_build()
    }

    pub fn cpu(&self) -> Cpu {
        if matches!(self, Self::Hardware) {
            Cpu::Native
        } else {
            Cpu::Simulated
        }
    }

    /// Runs each of the living `timed` trials once more. Gives what it found for those it `counts`.
    pub fn count(
        &self,
        bed: Bed,
        timed: &[Trial],
        counts: &[bool],
        sandbox: &mut Sandbox,
    ) -> Result<Vec<Option<Counted>>> {
        let size = if matches!(self, Self::Hardware) {
            bed.size
        } else {
            Size::Simulated
        };
        let bed = Bed { size, ..bed };
        let trials = self.run_once(bed, timed, counts, true, sandbox)?;
        let mut found = Vec::new();
        for (trial, &is_counted) in trials.iter().zip(counts) {
            found.push(is_counted.then(|| self.read(trial, bed)).transpose()?);
        }
        if !found
            .iter()
            .any(|counted| matches!(counted, Some(Counted::Failed(_))))
        {
            return Ok(found);
        }
        // The same run without the instrument tells whose fault it was.
        let bare = self.run_once(bed, timed, counts, false, sandbox)?;
        for (counted, bare) in found.iter_mut().zip(bare) {
            if let Some(Counted::Failed(failure)) = counted {
                *counted = Some(match bare.job {
                    Ok(_) => {
                        Counted::Missed(format!("it fails only while it is counted: {failure}"))
                    }
                    Err(Failure::Excluded(reason)) => Counted::Missed(reason),
                    Err(failure) => Counted::Failed(failure.context(&format!("at size {size}"))),
                });
            }
        }
        Ok(found)
    }

    fn run_once<'a>(
        &self,
        bed: Bed<'a>,
        timed: &[Trial],
        counts: &[bool],
        attached: bool,
        sandbox: &mut Sandbox,
    ) -> Result<Vec<Trial<'a>>> {
        let host = bed.builder.compiler.host;
        store::remove_tree(&stage::area_dir(host, Area::Run))?;
        let mut trials = Vec::new();
        for (at, (timed, &is_counted)) in timed.iter().zip(counts).enumerate() {
            let cpu = if is_counted { self.cpu() } else { Cpu::Native };
            let mut trial = Trial::prepare(bed, at, cpu, sandbox)?;
            if let Err(failure) = &timed.job {
                trial.fail(failure.clone());
            } else if is_counted && attached {
                self.attach(&mut trial)?;
            }
            trials.push(trial);
        }
        // One that is not counted still runs if others are checked against it.
        let is_needed =
            |trial: &Trial| trial.entry.item.is_checked_with(trial.entry.item, bed.size);
        let tasks = trials
            .iter_mut()
            .zip(counts)
            .filter(|(trial, counted)| **counted || is_needed(trial));
        let is_exclusive = bed.planned.program.notify_port.is_some()
            || timed
                .iter()
                .any(|trial| trial.entry.item.recipe.backend.in_place.is_some());
        let threads = if is_exclusive { 1 } else { parallel::cores() };
        let tasks: Vec<_> = tasks.map(|(trial, _)| trial).collect();
        let ran = parallel::map_with(tasks, threads, || Sandbox::new(host.helper), Trial::run);
        ran.into_iter().collect::<Result<()>>()?;
        cross_check(&mut trials, bed.size);
        Ok(trials)
    }

    fn attach(&self, trial: &mut Trial) -> Result<()> {
        let counts = counts_dir(trial);
        let Ok(job) = &mut trial.job else {
            return Ok(());
        };
        let Self::Valgrind { path, .. } = self else {
            job.count_instructions = true;
            return Ok(());
        };
        fs_err::create_dir_all(&counts)?;
        let counts = counts.as_str().replace('%', "%%");
        let mut words: Vec<String> = [
            "--tool=cachegrind",
            "--cache-sim=no",
            "--trace-children=yes",
            "--vgdb=no",
        ]
        .map(String::from)
        .into();
        words.push(format!("--cachegrind-out-file={counts}/{COUNT_FILE}%p"));
        words.push(format!("--log-file={counts}/log.%p"));
        words.push(std::mem::replace(&mut job.program, path.clone()).into());
        job.args.splice(..0, words);
        job.limits.address_space = None;
        job.limits.timeout = job.limits.timeout.saturating_mul(SLOWDOWN);
        Ok(())
    }

    fn read(&self, trial: &Trial, bed: Bed) -> Result<Counted> {
        let reading = match &trial.job {
            Ok(_) => &trial.readings[0],
            Err(failure) => return Ok(Counted::Failed(failure.clone())),
        };
        let (instructions, instrument) = match self {
            Self::Hardware => (reading.instructions, HARDWARE_INSTRUMENT.to_owned()),
            Self::Valgrind { version, .. } => {
                let (cpu, workload) = (self.cpu().name(), workload_hash(bed, trial)?);
                let instrument = format!("simulated by {version} for {cpu} on workload {workload}");
                (simulated_total(&counts_dir(trial))?, instrument)
            }
        };
        let steps = reading.counters.get("steps").copied();
        Ok(match instructions {
            Some(instructions) => Counted::Count(Count {
                instructions,
                instrument,
                steps,
            }),
            None => Counted::Missed("the counter did not cover the whole run".into()),
        })
    }
}

fn counts_dir(trial: &Trial) -> Utf8PathBuf {
    trial.dir.with_extension("counts")
}

/// The sum over the processes, if each that began a log also left its count.
fn simulated_total(dir: &Utf8Path) -> Result<Option<u64>> {
    let logs = store::list_dir(dir, |name| !name.starts_with(COUNT_FILE))?.len();
    let mut counts = Vec::new();
    for file in store::list_dir(dir, |name| name.starts_with(COUNT_FILE))? {
        let text = fs_err::read(dir.join(file.path))?;
        let text = String::from_utf8_lossy(&text);
        let summary = text
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix("summary:"));
        counts.extend(summary.and_then(|rest| rest.split_whitespace().next()?.parse::<u64>().ok()));
    }
    Ok((logs > 0 && counts.len() == logs).then(|| counts.iter().sum()))
}
