//! `bench` and its subcommands.

mod against;
mod board;
mod exec;
mod flags;
mod list;
mod programs;
mod report;
mod session;
mod size;
mod strip;
mod suites;
mod xtime;

use anyhow::Result;

use crate::Global;
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(override_usage = "koru-xtask bench [OPTIONS] [PATTERN]...
       koru-xtask bench <COMMAND>")]
#[command(after_help = "\
Examples:
  koru-xtask bench                                    every program, on every backend that is here
  koru-xtask bench -s kostya --size full              one suite at its published size
  koru-xtask bench nbody -b koru -o runs.jsonl        one program on one backend
  koru-xtask bench --against main                     did my compiler change slow its programs?
  koru-xtask bench collatz -b rust -b koru --bar 1.1  is Koru within 10% of Rust?")]
pub struct Args {
    #[command(subcommand)]
    command: Option<Subcommand>,
    #[command(flatten)]
    suites: suites::Args,
}

#[derive(clap::Subcommand)]
enum Subcommand {
    /// List the programs, their backends and variants
    List(list::Args),
    /// Measure any commands, interleaved
    Exec(exec::Args),
    /// Time one program's announced window, in place of Kostya's xtime.rb
    Xtime(xtime::Args),
    /// Show each backend against a reference, task by task
    Board(board::Args),
    /// Count each backend's source: bytes, gzip bytes, lines and expressiveness
    Size(size::Args),
    /// Write comment-free sources, once they have been rebuilt and verified
    Strip(strip::Args),
}

pub fn run(args: Args, global: &Global) -> Result<Exit> {
    let result = match args.command {
        None => suites::run(&args.suites, global),
        Some(Subcommand::List(args)) => list::run(&args, global),
        Some(Subcommand::Exec(args)) => exec::run(&args, global),
        Some(Subcommand::Xtime(args)) => xtime::run(args),
        Some(Subcommand::Board(args)) => board::run(&args),
        Some(Subcommand::Size(args)) => size::run(&args, global),
        Some(Subcommand::Strip(args)) => strip::run(&args, global),
    };
    // An interrupt also surfaces as the failure of whichever tool was running.
    if sandbox::interrupted() {
        Ok(Exit::Interrupted)
    } else {
        result
    }
}
