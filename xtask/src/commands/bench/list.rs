//! `bench list`.

use anyhow::Result;

use super::programs::Selection;
use crate::Global;
use crate::exit::Exit;
use crate::output::{Table, out};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  koru-xtask bench list
  koru-xtask bench list -s kostya
  koru-xtask bench list --nightly")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: &Args, global: &Global) -> Result<Exit> {
    let root = args.selection.root(global)?;
    let programs = args.selection.discover(&root)?;
    let chosen = bench::select(&programs, &args.selection.filter())?;
    let mut table = Table::new(["program", "backends", "variants", "nightly", "about"]);
    for bench::Chosen { program, items, .. } in &chosen {
        let backends = bench::unique(items.iter().map(|item| item.recipe.backend.name.as_str()));
        let variants = bench::unique(items.iter().filter_map(|item| item.variant.as_deref()));
        let nightly = if program.nightly { "yes" } else { "" };
        let about = program.about.clone();
        table.row([
            program.id(),
            backends.join(" "),
            variants.join(" "),
            nightly.into(),
            about,
        ]);
    }
    out!("{}", table.without_empty_columns().terminal());
    Ok(Exit::Ok)
}
