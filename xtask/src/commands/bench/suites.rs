//! `bench` itself: measures the programs of the suites.

use anyhow::{Result, bail};
use bench::{Chosen, Instructions, Options, Plan, Program, Size};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use records::benchmark::{Record, Status};

use super::flags::Measuring;
use super::programs::Selection;
use super::session::{Results, Session, append};
use super::{against, report};
use crate::Global;
use crate::exit::Exit;
use crate::output::{noteln, outln, terminal_line};
use crate::root::Root;

const DEFAULT_CAP: u64 = 6 << 30;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub measuring: Measuring,
    /// The workload
    #[arg(long, default_value = "default", value_parser = size_parser())]
    size: Size,
    /// Also build the Koru programs with this revision's compiler, or this koruc, and judge ours
    /// against it
    #[arg(long, value_name = "REV|KORUC", conflicts_with = "bar")]
    against: Option<String>,
    /// With --against, keep timings out of the exit status
    #[arg(long, requires = "against")]
    pub advisory: bool,
    /// Take koruc as it is, even if its sources have changed
    #[arg(long)]
    pub no_rebuild: bool,
}

impl Args {
    pub fn options(&self, root: &Root) -> Options {
        Options {
            size: self.size,
            ..self
                .measuring
                .options(root, DEFAULT_CAP, Instructions::Auto)
        }
    }
}

pub fn run(args: &Args, global: &Global) -> Result<Exit> {
    let root = args.selection.root(global)?;
    let programs = args.selection.discover(&root)?;
    if let Some(baseline) = &args.against {
        return against::run(baseline, args, &programs, &root, global);
    }
    let chosen = bench::select(&programs, &args.selection.filter())?;
    let session = Session::new(&root)?;
    let host = session.host(&chosen, global, args.no_rebuild)?;
    let plan = Plan::new(&chosen, &host)?;
    let required = required_backends(&args.selection, &root);
    check_presence(&plan, &required)?;
    if args.measuring.bar.is_some() {
        check_pairs(&plan)?;
    }

    let file = session.record_file(args.measuring.output.as_deref())?;
    let options = args.options(&root);
    let results = session.measure(&plan, &host, &options, |done| append(&file, &done.records))?;
    report::print(&results, options.bar);
    print_absent(&plan);
    report::say_where("records", &file);
    Ok(match report::exit(&results) {
        Exit::Ok if lacks_measurements(&results, &required) => Exit::NoVerdict,
        exit => exit,
    })
}

/// Builds each item that `filter` picks and runs it once. A record's status says whether it verified.
pub fn verify(
    programs: &[Program],
    filter: &bench::Filter,
    selection: &Selection,
    root: &Root,
    global: &Global,
) -> Result<Vec<Record>> {
    let chosen: Vec<Chosen> = bench::select(programs, filter)?;
    let session = Session::new(root)?;
    let host = session.host(&chosen, global, false)?;
    let plan = Plan::new(&chosen, &host)?;
    check_presence(&plan, &required_backends(selection, root))?;
    print_absent(&plan);
    let options = Measuring::once().options(root, DEFAULT_CAP, Instructions::Off);
    let results = session.measure(&plan, &host, &options, |_| Ok(()))?;
    if results.was_interrupted {
        bail!(bench::Error::Interrupted);
    }
    Ok(results.records().cloned().collect())
}

fn required_backends<'a>(selection: &'a Selection, root: &'a Root) -> Vec<&'a String> {
    let settings = &root.settings.bench;
    let for_nightly = settings
        .nightly_require
        .iter()
        .filter(|_| selection.nightly);
    selection
        .backends
        .iter()
        .chain(&settings.require)
        .chain(for_nightly)
        .collect()
}

pub fn check_presence(plan: &Plan, required: &[&String]) -> Result<()> {
    let mut absent = plan.absent.iter();
    if let Some((name, reason)) = absent.find(|(name, _)| required.contains(name)) {
        bail!("backend {name} is required, but absent: {reason}");
    }
    if plan.programs.is_empty() {
        let reasons = plan
            .absent
            .iter()
            .map(|(name, reason)| format!("\n  {name}: {reason}"));
        bail!(
            "every selected backend is absent:{}",
            reasons.collect::<String>()
        );
    }
    Ok(())
}

fn print_absent(plan: &Plan) {
    for (backend, reason) in &plan.absent {
        outln!("absent: {}", terminal_line(&format!("{backend}: {reason}")));
    }
}

fn check_pairs(plan: &Plan) -> Result<()> {
    for planned in &plan.programs {
        let names: Vec<_> = planned
            .items()
            .map(|item| report::item_name(&item.recipe.backend.name, item.variant.as_deref()))
            .collect();
        if names.len() != 2 {
            bail!(
                "--bar takes two items of a program, and {} has {}: {}; pick them with -b and --variant",
                planned.program.id(),
                names.len(),
                names.join(", ")
            );
        }
    }
    Ok(())
}

/// A run in which nothing, or nothing of a required backend, could be measured has not passed.
fn lacks_measurements(results: &Results, required: &[&String]) -> bool {
    let is_excluded = |record: &Record| record.status == Status::Excluded;
    if results.records().all(is_excluded) {
        noteln!("nothing was measured");
        return true;
    }
    let is_all_excluded = |backend: &&&String| {
        let mut own = results
            .records()
            .filter(|record| record.backend == ***backend)
            .peekable();
        own.peek().is_some() && own.all(is_excluded)
    };
    let idle = required.iter().find(is_all_excluded);
    idle.inspect(|backend| noteln!("backend {backend} is required, but all of it is excluded"))
        .is_some()
}

fn size_parser() -> impl TypedValueParser<Value = Size> {
    let named = |name: String| Size::ALL.into_iter().find(|size| size.name() == name);
    PossibleValuesParser::new(Size::ALL.map(Size::name))
        .map(move |name| named(name).unwrap_or_default())
}
