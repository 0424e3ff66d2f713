//! `completions SHELL`.

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;

use crate::Cli;
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  koru-xtask completions zsh > ~/.zfunc/_koru-xtask")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: &Args) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "koru-xtask", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(Exit::Ok)
}
