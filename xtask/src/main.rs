//! `koru-xtask`: flags, settings and printing. The work is done in `crates/`.

mod commands;
mod exit;
mod output;
mod root;
mod settings;
mod tools;

use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser};

use crate::exit::Exit;

const EXAMPLES: &str = "\
Examples:
  koru-xtask toolchain install
  koru-xtask regress
  koru-xtask bench -o after.jsonl
  koru-xtask compare before.jsonl after.jsonl
  koru-xtask help regress";

/// Regression tests, benchmarks and their history for the Koru compiler.
#[derive(Parser)]
#[command(name = "koru-xtask", version, after_help = EXAMPLES)]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: commands::Command,
}

/// Flags that every command takes.
#[derive(clap::Args, Clone)]
pub struct Global {
    /// The checkout to work in [default: the nearest parent with xtask.toml, or Koru checkout]
    #[arg(long, global = true, value_name = "DIR")]
    pub root: Option<Utf8PathBuf>,
    /// The Koru compiler [default: KORUC, then ROOT/zig-out/bin/koruc, then PATH]
    #[arg(long, global = true, value_name = "PATH")]
    pub koruc: Option<Utf8PathBuf>,
}

fn main() -> ExitCode {
    if let Some(code) = commands::run_as_helper() {
        return code;
    }
    let cli = parse().unwrap_or_else(|error| error.exit());
    let ran = cli
        .command
        .run(&cli.global)
        .and_then(|exit| output::finish().map(|()| exit));
    let exit = ran.unwrap_or_else(|error| {
        let message = output::without_long_lines(&format!("{error:#}"));
        output::noteln!("error: {}", output::terminal_text(&message));
        if sandbox::interrupted() {
            Exit::Interrupted
        } else {
            Exit::Usage
        }
    });
    exit.into()
}

fn parse() -> Result<Cli, clap::Error> {
    let mut cli = Cli::command();
    let matches = cli.try_get_matches_from_mut(std::env::args_os())?;
    if let Some((name, matches)) = matches.subcommand()
        && let Some(command) = cli.find_subcommand_mut(name)
    {
        refuse_arguments_before_subcommand(command, matches)?;
    }
    Cli::from_arg_matches(&matches)
}

/// They would be ignored. clap's own setting for this also counts the global flags, and then reads
/// `history --root DIR publish` as a history in a directory named `publish`.
fn refuse_arguments_before_subcommand(
    command: &mut clap::Command,
    matches: &ArgMatches,
) -> Result<(), clap::Error> {
    let is_given = |argument: &&clap::Arg| {
        let id = argument.get_id();
        !argument.is_global_set()
            && matches.ids().any(|present| present == id)
            && matches.value_source(id.as_str()) == Some(ValueSource::CommandLine)
    };
    let given = command.get_arguments().find(is_given);
    let Some((subcommand, argument)) = matches.subcommand_name().zip(given) else {
        return Ok(());
    };
    let message = format!("`{argument}` cannot come before the subcommand `{subcommand}`");
    Err(command.error(ErrorKind::ArgumentConflict, message))
}
