//! `bench size`: how much source each backend takes.

use analysis::expressiveness::{SourceSize, scores};
use anyhow::{Result, ensure};
use bench::sources::{Language, Sizes};

use super::programs::Selection;
use crate::Global;
use crate::exit::Exit;
use crate::output::{Document, Table, out, plural, write_data};

const AFTER_HELP: &str = "\
The score is LangArena's: (bytes / gzip bytes) × lines^1.5, each against the mean of the backends.
Lower is better. Expressiveness is (1 − score) × 100.

Examples:
  koru-xtask bench size
  koru-xtask bench size -s kostya -b koru -b rust --format markdown";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Markdown,
    Tsv,
}

pub fn run(args: &Args, global: &Global) -> Result<Exit> {
    let root = args.selection.root(global)?;
    let programs = args.selection.discover(&root)?;
    let chosen = bench::select(&programs, &args.selection.filter())?;
    let sizes = Sizes::of(&chosen, !args.selection.backends.is_empty())?;
    ensure!(
        !sizes.languages.is_empty(),
        "the selected programs have no sources"
    );
    ensure!(
        sizes.tasks > 0,
        "no program has a source for every backend; choose backends with -b"
    );
    let document = document(&sizes);
    match args.format {
        Format::Table => out!("{}", document.terminal()),
        Format::Markdown => write_data(document.markdown().as_bytes()),
        Format::Tsv => write_data(document.tsv().as_bytes()),
    }
    Ok(Exit::Ok)
}

fn document(sizes: &Sizes) -> Document {
    let mut table = Table::new([
        "backend",
        "comments",
        ">files",
        ">bytes",
        ">gzip bytes",
        ">lines",
        ">lines per task",
        ">score",
        ">expressiveness",
    ]);
    add_rows(&mut table, sizes, "with", |language| {
        Some(language.with_comments)
    });
    add_rows(&mut table, sizes, "without", |language| {
        language.without_comments
    });
    let mut document = Document::default();
    document.table(table.without_empty_columns());
    document.note(format!("Counted: {}.", plural(sizes.tasks, "task")));
    if !sizes.programs_left_out.is_empty() {
        let programs = sizes.programs_left_out.join(", ");
        document.note(format!(
            "Left out, since not every backend has them: {programs}."
        ));
    }
    if !sizes.backends_left_out.is_empty() {
        let backends = sizes.backends_left_out.join(", ");
        document.note(format!(
            "Left out for having few of the programs (see -b): {backends}."
        ));
    }
    for language in sizes
        .languages
        .iter()
        .filter(|l| l.without_comments.is_none())
    {
        document.note(format!(
            "The comment syntax of {} is unknown.",
            language.backend
        ));
    }
    document
}

/// Best first. A backend that is alone has nothing to be scored against.
fn add_rows(
    table: &mut Table,
    sizes: &Sizes,
    comments: &str,
    size_of: fn(&Language) -> Option<SourceSize>,
) {
    let known = sizes
        .languages
        .iter()
        .filter_map(|language| Some((language, size_of(language)?)));
    let (languages, measured): (Vec<_>, Vec<_>) = known.unzip();
    let mut order: Vec<_> = scores(&measured).into_iter().enumerate().collect();
    order.sort_by(|a, b| a.1.total_cmp(&b.1));
    for (index, score) in order {
        let size = measured[index];
        let scored = [
            format!("{score:.3}"),
            format!("{:.1}%", (1.0 - score) * 100.0),
        ];
        let cells = [
            languages[index].backend.to_owned(),
            comments.to_owned(),
            languages[index].files.to_string(),
            size.bytes.to_string(),
            size.gzip_bytes.to_string(),
            size.lines.to_string(),
            format!("{:.1}", size.lines as f64 / sizes.tasks as f64),
        ];
        table.row(
            cells
                .into_iter()
                .chain(scored.into_iter().filter(|_| languages.len() > 1)),
        );
    }
}
