//! `bench exec`: measures any commands.

use std::collections::BTreeMap;
use std::os::unix::fs::FileTypeExt;

use anyhow::{Context, Result, bail};
use bench::{Command, Instructions, Options, Plan};
use camino::Utf8PathBuf;

use super::flags::Measuring;
use super::report;
use super::session::{Session, append};
use crate::Global;
use crate::exit::Exit;
use crate::root::Root;

#[derive(clap::Args)]
#[command(after_help = "\
Every run must exit with 0. A command sees PATH, HOME, LC_ALL=C and what --env gives it.

Examples:
  koru-xtask bench exec 'gzip -1 -c Cargo.lock' 'gzip -9 -c Cargo.lock'
  koru-xtask bench exec --bar 1.05 --expect answer.txt ./old ./new
  koru-xtask bench exec -r 100 -o runs.jsonl 'sh -c \"ls | wc -l\"'")]
pub struct Args {
    /// Each is split into words as a shell would, and run with no shell
    #[arg(value_name = "COMMAND", required = true)]
    commands: Vec<String>,
    #[command(flatten)]
    measuring: Measuring,
    /// A name for each command in turn, in the table and the records
    #[arg(short, long = "name", value_name = "NAME")]
    names: Vec<String>,
    /// Set a variable, or pass yours on; may be repeated
    #[arg(short, long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
    /// Give each run this file as its standard input
    #[arg(long, value_name = "FILE")]
    input: Option<Utf8PathBuf>,
    /// Every run must print what this file holds
    #[arg(long, value_name = "FILE")]
    expect: Option<Utf8PathBuf>,
    /// Let the commands print
    #[arg(long, conflicts_with = "expect")]
    show_output: bool,
}

pub fn run(args: &Args, global: &Global) -> Result<Exit> {
    let dir = Utf8PathBuf::try_from(std::env::current_dir()?)?;
    let programs = [bench::program_of_commands(&commands(args)?, &dir)?];
    let chosen = bench::select(&programs, &bench::Filter::default())?;
    let root = Root::find_or_current(global)?;
    let session = Session::new(&root)?;
    let host = session.bare_host();
    let plan = Plan::new(&chosen, &host)?;
    if let Some(reason) = plan.absent.values().next() {
        bail!("{reason}");
    }

    let file = session.record_file(args.measuring.output.as_deref())?;
    let usual = args.measuring.options(&root, 0, Instructions::Off);
    let options = Options {
        show_output: args.show_output,
        ..usual
    };
    let results = session.measure(&plan, &host, &options, |done| append(&file, &done.records))?;
    report::print(&results, options.bar);
    report::say_where("records", &file);
    Ok(report::exit(&results))
}

fn commands(args: &Args) -> Result<Vec<Command>> {
    let count = args.commands.len();
    if args.measuring.bar.is_some() && count != 2 {
        bail!("--bar takes two commands, not {count}; put each in quotes");
    }
    if args.names.len() > count {
        bail!("there are more names than commands");
    }
    let mut env = BTreeMap::new();
    for setting in &args.env {
        let (name, value) = match setting.split_once('=') {
            Some((name, value)) => (name, value.to_owned()),
            None => (
                &**setting,
                std::env::var(setting).with_context(|| format!("--env {setting}"))?,
            ),
        };
        env.insert(name.to_owned(), value);
    }
    if let Some(input) = &args.input
        && fs_err::metadata(input)?.file_type().is_fifo()
    {
        bail!("--input {input} is a pipe, which the first run would use up; save it to a file");
    }
    let expected = args.expect.as_ref().map(fs_err::read).transpose()?;
    let command = |(at, line): (usize, &String)| Command {
        line: line.clone(),
        name: args.names.get(at).cloned(),
        env: env.clone(),
        stdin: args.input.clone(),
        expected: expected.clone(),
    };
    Ok(args.commands.iter().enumerate().map(command).collect())
}
