//! One module per command.

mod bench;
mod compare;
mod completions;
mod history;
mod regress;
mod toolchain;

use std::process::ExitCode;

use anyhow::Result;

use crate::Global;
use crate::exit::Exit;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the directory-per-test suites
    Regress(Box<regress::Args>),
    /// Measure programs, with every run's output verified
    Bench(Box<bench::Args>),
    /// Judge two benchmark runs, or two regression snapshots
    Compare(compare::Args),
    /// Keep and draw the nightly record
    History(history::Args),
    /// Check or install the pinned tools
    Toolchain(toolchain::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, global: &Global) -> Result<Exit> {
        match self {
            Self::Regress(args) => regress::run(*args, global),
            Self::Bench(args) => bench::run(*args, global),
            Self::Compare(args) => compare::run(args, global),
            Self::History(args) => history::run(args, global),
            Self::Toolchain(args) => toolchain::run(args, global),
            Self::Completions(args) => completions::run(&args),
        }
    }
}

/// Does a helper's job, if this process was started as one.
pub fn run_as_helper() -> Option<ExitCode> {
    ::sandbox::run_as_helper().or_else(::toolchain::run_as_wrapper)
}
