//! `bench board FILE`: every backend against a reference, task by task.

mod kostya;
mod notes;
mod page;
mod tables;

use analysis::board::{Board, Statistic};
use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;
use records::benchmark::{Record, RecordFile};

use crate::commands::compare::print_warnings;
use crate::exit::Exit;
use crate::output::{Document, out, write_data};

const AFTER_HELP: &str = "\
Examples:
  koru-xtask bench -s kostya -o kostya.jsonl
  koru-xtask bench board kostya.jsonl
  koru-xtask bench board kostya.jsonl --reference zig --by median
  koru-xtask bench board kostya.jsonl --format html > board.html
  koru-xtask bench board kostya.jsonl --kostya --format markdown";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Benchmark records; the last one of each item is used
    file: Utf8PathBuf,
    /// The backend that the others are divided by [default: rust, or the one with the most tasks]
    #[arg(long, value_name = "BACKEND")]
    reference: Option<String>,
    /// Which of a task's runs stands for it
    #[arg(long, value_enum, default_value_t = By::Min)]
    by: By,
    /// Only this suite
    #[arg(short, long)]
    suite: Vec<String>,
    /// Only this backend, beside the reference
    #[arg(short, long)]
    backend: Vec<String>,
    /// The machine whose description holds this text [default: that of the last record]
    #[arg(long, value_name = "TEXT")]
    machine: Option<String>,
    /// Kostya's table for each task: time, memory and energy, as median ± deviation
    #[arg(long, conflicts_with = "by")]
    kostya: bool,
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum By {
    Min,
    Median,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Table,
    Markdown,
    Tsv,
    Html,
}

pub fn run(args: &Args) -> Result<Exit> {
    let file = RecordFile::read(&args.file)?;
    print_warnings(&file);
    let board = board(args, &file.records).with_context(|| args.file.clone())?;
    let mut document = Document::default();
    if !args.kostya && args.format != Format::Tsv {
        document.heading(tables::title(&board));
    }
    notes::add_coverage(&mut document, &board);
    if args.kostya {
        kostya::add_tables(&mut document, &board, args.format == Format::Tsv);
    } else if args.format == Format::Tsv {
        notes::add_standings(&mut document, &board);
    } else {
        document.table(tables::standings(&board));
        document.figure(page::chart(&board));
        document.table(tables::tasks(&board));
    }
    notes::add_conditions(&mut document, &board);
    if args.format == Format::Tsv && !args.kostya {
        document.table(tables::tasks_as_data(&board));
    }
    match args.format {
        Format::Table => out!("{}", document.terminal()),
        Format::Markdown => write_data(document.markdown().as_bytes()),
        Format::Tsv => write_data(document.tsv().as_bytes()),
        Format::Html => write_data(page::whole(&document).as_bytes()),
    }
    let mut entries = board.tasks.iter().flat_map(|task| &task.entries);
    let has_result = entries.any(|e| {
        if args.kostya {
            e.time.is_some()
        } else {
            e.ratio.is_some()
        }
    });
    Ok(if has_result {
        Exit::Ok
    } else {
        Exit::NoVerdict
    })
}

fn board<'a>(args: &'a Args, all: &'a [Record]) -> Result<Board<'a>> {
    require_known("suite", &args.suite, all, |record| &record.suite)?;
    let backends = args.backend.iter().chain(&args.reference);
    require_known("backend", backends, all, |record| &record.backend)?;
    let is_among = |name: &String, names: &[String]| names.is_empty() || names.contains(name);
    let mut records: Vec<&Record> = all.iter().collect();
    records.retain(|record| is_among(&record.suite, &args.suite));
    let usual = analysis::board::usual_reference(&records);
    let reference = args
        .reference
        .as_deref()
        .or(usual)
        .context("it holds no records")?;
    records
        .retain(|record| record.backend == reference || is_among(&record.backend, &args.backend));

    let wanted = args.machine.as_deref().unwrap_or_default();
    let mut machines = records.iter().rev().map(|record| record.machine());
    let machine = machines.find(|machine| machine.to_string().contains(wanted));
    let machine =
        machine.with_context(|| format!("no record is from a machine like `{wanted}`"))?;
    let statistic = match args.by {
        By::Min if !args.kostya => Statistic::Minimum,
        _ => Statistic::Median,
    };
    Ok(Board::new(&records, machine, reference, statistic))
}

fn require_known<'a>(
    kind: &str,
    wanted: impl IntoIterator<Item = &'a String>,
    records: &[Record],
    name_in: impl Fn(&Record) -> &str,
) -> Result<()> {
    for name in wanted {
        let known: std::collections::BTreeSet<&str> = records.iter().map(&name_in).collect();
        let list = || known.iter().copied().collect::<Vec<_>>().join(", ");
        ensure!(
            known.contains(name.as_str()),
            "it has no {kind} `{name}`, only: {}",
            list()
        );
    }
    Ok(())
}
