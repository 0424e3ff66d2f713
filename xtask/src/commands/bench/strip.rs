//! `bench strip OUT`: comment-free sources, written only once they have been built and verified.

use anyhow::{Result, ensure};
use bench::sources::{Staging, check_destination};
use bench::{Chosen, Filter};
use camino::{Utf8Path, Utf8PathBuf};

use super::programs::Selection;
use super::{report, suites};
use crate::Global;
use crate::exit::Exit;
use crate::output::{outln, plural, terminal_line};

const AFTER_HELP: &str = "\
Examples:
  koru-xtask bench strip target/stripped
  koru-xtask bench strip target/submission -s kostya -b koru";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
#[group(skip)]
pub struct Args {
    /// A new or empty directory, or one that this command wrote before
    out: Utf8PathBuf,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: &Args, global: &Global) -> Result<Exit> {
    check_destination(&args.out)?;
    let root = args.selection.root(global)?;
    let programs = args.selection.discover(&root)?;
    let chosen = bench::select(&programs, &args.selection.filter())?;
    let scratch = tempfile::tempdir()?;
    let homes = args.selection.directories(&root)?;
    let staging = Staging::new(&chosen, &homes, <&Utf8Path>::try_from(scratch.path())?)?;
    for (backend, reason) in &staging.refused {
        let problem = format!("{backend} cannot be stripped: {reason}");
        ensure!(!args.selection.backends.contains(backend), problem);
        outln!("{}", terminal_line(&problem));
    }

    let filter = Filter {
        backends: strippable_backends(&chosen, &staging),
        ..args.selection.filter()
    };
    ensure!(!filter.backends.is_empty(), "there is no source to strip");
    let records = suites::verify(
        &staging.apply(&programs),
        &filter,
        &args.selection,
        &root,
        global,
    )?;
    report::print_problems(records.iter());
    if records.iter().any(|record| record.status.is_failure()) {
        outln!("Nothing was written: the sources above do not verify without their comments.");
        return Ok(Exit::Failed);
    }
    let written = staging.publish(&chosen, &records, &args.out)?;
    outln!(
        "Wrote {} to {}.",
        plural(written, "verified source"),
        terminal_line(args.out.as_str())
    );
    Ok(if written > 0 {
        Exit::Ok
    } else {
        Exit::NoVerdict
    })
}

fn strippable_backends(chosen: &[Chosen], staging: &Staging) -> Vec<String> {
    let recipes = chosen
        .iter()
        .flat_map(|one| &one.items)
        .map(|item| &item.recipe);
    let names = recipes
        .filter(|recipe| recipe.source.is_some())
        .map(|recipe| recipe.backend.name.clone());
    bench::unique(names.filter(|name| !staging.refused.contains_key(name)))
}
