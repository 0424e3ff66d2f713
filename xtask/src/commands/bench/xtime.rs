//! `bench xtime`: stands in for `xtime.rb` in the Makefiles of kostya/benchmarks.

use std::io::Write;

use anyhow::{Context, Result};
use bench::window::{self, Window};
use camino::{Utf8Path, Utf8PathBuf};
use notify_protocol::Listener;
use sandbox::{Ending, Job, Limits, Sandbox, Stdin, Streams};

use super::flags::LONGEST_TIMEOUT;
use crate::exit::Exit;
use crate::output::{noteln, outln};
use crate::root::own_executable;

const RESULTS_LOG: &str = "target/results.log";

const EXAMPLES: &str = "\
Examples:
  koru-xtask bench xtime target/matmul_c 1500
  make run XTIME='koru-xtask bench xtime'        in a task's directory of kostya/benchmarks

Each verified window is appended to target/results.log, which analyze.rb reads.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The port to listen on; 0 picks a free one. The program finds it in NOTIFY_PORT
    #[arg(long, default_value_t = notify_protocol::PORT)]
    port: u16,
    /// The program and its arguments, run with no shell
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<String>,
}

pub fn run(args: Args) -> Result<Exit> {
    sandbox::catch_interrupts()?;
    let listener = Listener::bind(args.port)?;
    let mut job = job(args.command)?;
    let mut sandbox = Sandbox::new(&own_executable()?);
    let watched = window::run(&mut sandbox, &mut job, listener, |name| outln!("{name:?}"))?;
    let program = &job.program;
    match (watched.outcome.ending, watched.window) {
        (Ending::Interrupted, _) => return Ok(Exit::Interrupted),
        (Ending::Exited(0), Ok(window)) => return record(&window).map(|()| Exit::Ok),
        (Ending::Exited(0), Err(cause)) => noteln!("error: {program}: {cause}"),
        (ending, Ok(_)) => noteln!("error: {program} {ending} after its window; no time is logged"),
        (ending, Err(cause)) => noteln!("error: {program} {ending}: {cause}"),
    }
    Ok(Exit::Failed)
}

fn job(mut command: Vec<String>) -> Result<Job> {
    let dir = Utf8PathBuf::try_from(std::env::current_dir()?)?;
    let mut job = Job::new(command.remove(0), &dir, Limits::timeout(LONGEST_TIMEOUT));
    job.args = command;
    job.stdin = Stdin::Inherit;
    job.streams = Streams::Inherit;
    job.env = sandbox::callers_environment();
    Ok(job)
}

/// The log has no way to say "not measured", so there it is 0, as in `xtime.rb`.
fn record(window: &Window) -> Result<()> {
    let Window { name, elapsed, .. } = window;
    let (base, peak) = window.base_rss.zip(window.peak_rss).unwrap_or_default();
    let joules = window.joules.unwrap_or(0.0);
    let nanoseconds = elapsed.as_nanos();
    let line = format!("{name}\t{nanoseconds}\t{base}\t{peak}\t{joules:?}\n");
    append(RESULTS_LOG.into(), &line).context("cannot log the result")?;
    if window.peak_rss.is_none() {
        noteln!(
            "note: no memory figure: the announced pid is not this command's, or ended too soon"
        );
    }
    let (seconds, mebibytes) = (elapsed.as_secs_f64(), peak >> 20);
    noteln!("{seconds:.3} s, {mebibytes} Mb, {joules:.1} J");
    Ok(())
}

fn append(path: &Utf8Path, line: &str) -> std::io::Result<()> {
    fs_err::create_dir_all(path.parent().unwrap_or(path))?;
    let mut log = fs_err::OpenOptions::new()
        .create(true)
        .append(true)
        .open(path)?;
    log.write_all(line.as_bytes())
}
