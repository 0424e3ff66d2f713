//! Turns a finished trial into a record. One that failed carries no measurement.

use std::collections::BTreeSet;

use analysis::stats::median;
use records::benchmark::{Basis, Record, Sample, Status};
use store::Key;

use crate::data::data_files;
use crate::error::{Failure, Result};
use crate::instructions::Counted;
use crate::program::{Expect, Timing};
use crate::trial::{Bed, Trial};
use crate::verify;

/// `shared` holds what all records of the program have in common.
pub fn record_of(
    trial: &Trial,
    counted: Option<Counted>,
    bed: Bed,
    shared: &Record,
) -> Result<Record> {
    let mut record = describe(trial, bed, shared)?;
    let failure = match (&trial.job, &counted) {
        (Err(failure), _) | (_, Some(Counted::Failed(failure))) => Some(failure),
        _ => None,
    };
    if let Some(failure) = failure {
        record.error = Some(failure.to_string());
        record.status = match failure {
            Failure::Failed(_) => Status::Fail,
            Failure::TimedOut(_) => Status::Timeout,
            Failure::Excluded(_) => Status::Excluded,
        };
        return Ok(record);
    }
    add_build(&mut record, trial);
    add_samples(&mut record, trial);
    add_counters(&mut record, trial);
    match counted {
        Some(Counted::Count(count)) => {
            let steps = count.steps.filter(|&steps| steps > 0);
            record.instructions_per_step =
                steps.map(|steps| count.instructions as f64 / steps as f64);
            record.instructions = Some(count.instructions);
            record.instrument = Some(count.instrument);
        }
        Some(Counted::Missed(reason)) => record
            .warnings
            .push(format!("no instruction count: {reason}")),
        _ => {}
    }
    Ok(record)
}

fn describe(trial: &Trial, bed: Bed, shared: &Record) -> Result<Record> {
    let (item, buildable) = (trial.entry.item, &trial.entry.buildable);
    let mut record = shared.clone();
    if let Some(name) = &item.program_name {
        record.program.clone_from(name);
    }
    record.backend.clone_from(&item.recipe.backend.name);
    record.variant.clone_from(&item.variant);
    record.departures.extend(item.departs.clone());
    record.workload = Some(workload_hash(bed, trial)?);
    record.basis = match trial.workload.timing {
        Timing::Process => Basis::Process,
        Timing::Notify => Basis::Notify,
        Timing::Reported => Basis::Reported,
        Timing::Build => Basis::Build,
    };
    record.meta.tools.clone_from(&buildable.tools.versions);
    if let Some(koru) = buildable.koru {
        record
            .meta
            .tools
            .insert("koruc".into(), format!("{:.12}", koru.koruc.identity));
        record
            .meta
            .tools
            .insert("zig".into(), koru.zig.version.clone());
    }
    Ok(record)
}

fn add_build(record: &mut Record, trial: &Trial) {
    let backend = &trial.entry.item.recipe.backend;
    record.compile = trial.artifact.compile;
    record.meta.flags.clone_from(&trial.artifact.flags);
    if let (Some(run), None) = (&backend.run, &trial.entry.item.program_name) {
        record.meta.flags.push(
            [run, backend.args.as_deref().unwrap_or_default()]
                .concat()
                .join(" "),
        );
    }
    record.binary_size = trial.artifact.binary.as_ref().map(|binary| binary.size);
    record.binary = trial
        .entry
        .code_identity(&trial.artifact)
        .map(|digest| format!("{digest:.32}"));
}

fn add_samples(record: &mut Record, trial: &Trial) {
    let mut samples: Vec<_> = trial
        .readings
        .iter()
        .map(|reading| reading.sample)
        .collect();
    if samples.iter().any(|sample| sample.eval_wall == Some(0.0)) {
        samples
            .iter_mut()
            .for_each(|sample| sample.eval_wall = None);
        record.basis = Basis::Process;
        record
            .warnings
            .push("too quick for its own clock, so the whole process is timed".into());
    }
    let middle = |field: fn(&Sample) -> Option<f64>| {
        median(&samples.iter().map(field).collect::<Option<Vec<_>>>()?)
    };
    record.wall = middle(|sample| sample.wall);
    record.cpu = middle(|sample| sample.cpu);
    record.eval_wall = middle(|sample| sample.eval_wall);
    record.energy = middle(|sample| sample.energy);
    record.compile = middle(|sample| sample.compile).or(record.compile);
    record.peak_rss = middle(|sample| Some(sample.peak_rss? as f64)).map(|bytes| bytes as u64);
    record.base_rss = middle(|sample| Some(sample.base_rss? as f64)).map(|bytes| bytes as u64);
    record.repeat = samples.len() as u32;
    record.samples = samples;
}

fn add_counters(record: &mut Record, trial: &Trial) {
    let all = || trial.readings.iter().map(|reading| &reading.counters);
    for name in all()
        .flat_map(|counters| counters.keys())
        .collect::<BTreeSet<_>>()
    {
        let values: BTreeSet<_> = all().map(|counters| counters.get(name).copied()).collect();
        let value = values
            .first()
            .copied()
            .flatten()
            .filter(|_| values.len() == 1);
        if value.is_none() {
            record
                .warnings
                .push(format!("counter {name} differs between repetitions"));
        }
        record.counters.insert(name.clone(), value.map(Into::into));
    }
}

/// Covers the work that is asked for, and not the code that does it: so it is the same on every
/// backend, and after a program has been rewritten.
pub fn workload_hash(bed: Bed, trial: &Trial) -> Result<String> {
    let workload = trial.workload;
    let mut key = Key::new("workload");
    match &workload.expect {
        // Its arguments hold the checkout's path.
        Expect::ArenaTask { settings, .. } => {
            return Ok(format!("{:.16}", key.add(settings).finish()));
        }
        Expect::Output(text) | Expect::Part { whole: text, .. } => key.add_all(verify::lines(text)),
        Expect::Anything | Expect::Agreement => &mut key,
    };
    key.add_all(&workload.args).add_all(&workload.input_args);
    key.add_all(workload.env.iter().flat_map(|(name, value)| [name, value]));
    key.add_all(&trial.inputs);
    let index = bed.builder.compiler.host.index;
    for file in data_files(bed.planned.program, workload)? {
        key.add(index.digest(&file.origin)?);
    }
    Ok(format!("{:.16}", key.finish()))
}
