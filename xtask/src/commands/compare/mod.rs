//! `compare OLD NEW`: two record files, or two regression snapshots.

mod input;
mod json;
mod table;

use analysis::compare::{Comparison, Outcome, Rule, compare};
use anyhow::{Result, bail};
use camino::Utf8PathBuf;
use records::benchmark::Metric;
use records::snapshot::Snapshot;

use super::regress::snapshots::DiffReport;
use crate::Global;
use crate::exit::Exit;
use crate::output::{out, write_data};
use input::Input;
pub use input::print_warnings;

const AFTER_HELP: &str = "\
Exit status: 0 no item is slower; 1 a slower item, a failed run, a changed counter or a newly
failing test; 3 cannot tell (too noisy, too few runs, or nothing comparable).

Examples:
  koru-xtask compare before.jsonl after.jsonl
  koru-xtask compare before.jsonl after.jsonl -m peak_rss -t 5%
  koru-xtask compare before.jsonl after.jsonl --deterministic --format markdown
  koru-xtask compare old-snapshot.json test-results/latest.json";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Benchmark records (ours or Sprite's), or a regression snapshot
    old: Utf8PathBuf,
    /// A later file of the same kind
    new: Utf8PathBuf,
    /// What decides: cpu, wall, eval_wall, eval_cpu, compile, peak_rss, binary_size, energy or
    /// instructions
    #[arg(short, long, default_value = "cpu")]
    metric: Metric,
    /// The change that counts, as 5% or 0.05 [default: 10%; 1% for instructions and binary_size]
    #[arg(short, long, value_parser = parse_threshold)]
    threshold: Option<f64>,
    /// Decide by instructions, and show CPU time as advisory
    #[arg(long, conflicts_with = "metric")]
    deterministic: bool,
    /// Keep timings out of the exit status
    #[arg(long)]
    advisory: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Markdown,
    Json,
}

pub fn run(args: Args, _global: &Global) -> Result<Exit> {
    let mut rule = Rule::of(if args.deterministic {
        Metric::Instructions
    } else {
        args.metric
    });
    rule.threshold = args.threshold.unwrap_or(rule.threshold);
    match input::read_both(&args.old, &args.new)? {
        (Input::Records(old), Input::Records(new)) => {
            print_warnings(&old);
            print_warnings(&new);
            let comparison = compare(&old.records, &new.records, rule);
            let exit = report(&comparison, args.format, args.advisory);
            // The process ends now, and freeing large files piece by piece would delay that.
            drop(comparison);
            std::mem::forget((old, new));
            exit
        }
        (Input::Snapshot(old), Input::Snapshot(new)) => report_snapshots(&old, &new, args.format),
        _ => bail!(
            "of {} and {}, one holds benchmark records and the other is a regression snapshot",
            args.old,
            args.new
        ),
    }
}

/// Prints a comparison and gives its exit status.
pub fn report(comparison: &Comparison, format: Format, advisory: bool) -> Result<Exit> {
    match format {
        Format::Table => out!("{}", table::document(comparison, advisory).terminal()),
        Format::Markdown => write_data(markdown(comparison, advisory).as_bytes()),
        Format::Json => print_json(&json::Report::new(comparison, advisory))?,
    }
    Ok(match comparison.outcome(advisory) {
        Outcome::Pass => Exit::Ok,
        Outcome::Fail => Exit::Failed,
        Outcome::NoVerdict => Exit::NoVerdict,
    })
}

pub fn markdown(comparison: &Comparison, advisory: bool) -> String {
    table::document(comparison, advisory).markdown()
}

fn report_snapshots(old: &Snapshot, new: &Snapshot, format: Format) -> Result<Exit> {
    let report = DiffReport::new(old, new);
    match format {
        Format::Table => out!("{}", report.terminal()),
        Format::Markdown => out!("{}", report.markdown()),
        Format::Json => print_json(&report.json())?,
    }
    Ok(report.exit())
}

fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let mut bytes = serde_json::to_vec(value)?;
    bytes.push(b'\n');
    write_data(&bytes);
    Ok(())
}

/// A bare `10` or `1.1` could be a percentage, a fraction or a ratio, so it is refused.
pub fn parse_threshold(text: &str) -> Result<f64, String> {
    let threshold = match text.strip_suffix('%') {
        Some(percent) => percent.trim().parse().ok().map(|value: f64| value / 100.0),
        None => text.parse().ok().filter(|value| *value < 1.0),
    };
    let threshold = threshold.filter(|value| value.is_finite() && *value >= 0.0);
    threshold.ok_or_else(|| "write a percentage such as 5%, or a fraction under 1".to_owned())
}
