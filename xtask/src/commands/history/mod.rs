//! `history`, `history publish` and `history serve`.

mod summary;

use anyhow::{Result, ensure};
use camino::Utf8PathBuf;
use history::{Branch, Input, Report, Server, Site};

use crate::Global;
use crate::exit::Exit;
use crate::output::{append_job_summary, noteln, out, outln, terminal_line};
use crate::root::Root;

const EXAMPLES: &str = "\
Examples:
  cargo xtask history perf night.jsonl                 add records, then open perf/index.html
  cargo xtask history perf test-results/latest.json    add the regression suite's pass count
  cargo xtask history publish night.jsonl              the same, on the branch perf-history
  cargo xtask history serve perf

A timing never fails the command. A failed run is stored, and the exit status is then 1.";

const PUBLISH_EXAMPLES: &str = "\
Examples:
  cargo xtask history publish night.jsonl
  cargo xtask history publish --remote upstream        only rebuild the page

Your files, index and branches stay as they are. If another job pushes first, it tries again.";

const SERVE_EXAMPLES: &str = "\
Examples:
  cargo xtask history serve                            the published branch
  cargo xtask history serve perf --port 8000";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, subcommand_negates_reqs = true)]
#[command(override_usage = "koru-xtask history [OPTIONS] <DIR> [FILE]...
       koru-xtask history <COMMAND>")]
pub struct Args {
    #[command(subcommand)]
    command: Option<Subcommand>,
    /// The history's directory; it is created if need be
    #[arg(required = true)]
    dir: Option<Utf8PathBuf>,
    /// Benchmark records or regression snapshots to add
    #[arg(value_name = "FILE")]
    files: Vec<Utf8PathBuf>,
}

#[derive(clap::Subcommand)]
enum Subcommand {
    /// Add to the history on a branch of its own, and push it
    #[command(after_help = PUBLISH_EXAMPLES)]
    Publish {
        /// Benchmark records or regression snapshots to add
        #[arg(value_name = "FILE")]
        files: Vec<Utf8PathBuf>,
        #[command(flatten)]
        place: Place,
    },
    /// Serve the page on loopback
    #[command(after_help = SERVE_EXAMPLES)]
    Serve {
        /// The history's directory [default: a copy of the published branch]
        #[arg(conflicts_with_all = ["remote", "branch"])]
        dir: Option<Utf8PathBuf>,
        /// The port to listen on [default: a free one]
        #[arg(long, default_value_t = 0, hide_default_value = true)]
        port: u16,
        #[command(flatten)]
        place: Place,
    },
}

#[derive(clap::Args)]
struct Place {
    /// The git remote that has the history
    #[arg(long, default_value = "origin", value_name = "NAME")]
    remote: String,
    /// The history's branch
    #[arg(long, default_value = "perf-history", value_name = "NAME")]
    branch: String,
}

pub fn run(args: Args, global: &Global) -> Result<Exit> {
    let root = Root::find_or_current(global)?;
    match args.command {
        None => add(&root, args.dir.unwrap_or_default(), &args.files),
        Some(Subcommand::Publish { files, place }) => publish(&root, &files, &place),
        Some(Subcommand::Serve { dir, port, place }) => serve(&root, dir, port, &place),
    }
}

fn add(root: &Root, dir: Utf8PathBuf, files: &[Utf8PathBuf]) -> Result<Exit> {
    let input = Input::read(files)?;
    let report = history::update(&dir, &input, &site(root, "origin")?, note_waiting)?;
    let exit = summarise(&input, &report)?;
    noteln!("page: {}", terminal_line(dir.join("index.html").as_str()));
    Ok(exit)
}

fn publish(root: &Root, files: &[Utf8PathBuf], place: &Place) -> Result<Exit> {
    let input = Input::read(files)?;
    let site = site(root, &place.remote)?;
    let published = place.open(root)?.publish(&input, &site)?;
    if published.lacks_points {
        noteln!("warning: points.json is too large to push; the records and the page are whole");
    }
    match published.commit {
        Some(commit) => noteln!("pushed {commit:.12} to {}", place.branch),
        None => noteln!("{} is up to date", place.branch),
    }
    summarise(&input, &published.report)
}

fn serve(root: &Root, dir: Option<Utf8PathBuf>, port: u16, place: &Place) -> Result<Exit> {
    let dir = match dir {
        Some(dir) => dir,
        None => {
            let copy = root.state_dir()?.join("history-served");
            place.open(root)?.download(&copy)?;
            copy
        }
    };
    let server = Server::bind(&dir, port)?;
    outln!("{}", server.url()?);
    noteln!("press Ctrl-C to stop");
    server.run();
    Ok(Exit::Ok)
}

impl Place {
    fn open(&self, root: &Root) -> Result<Branch> {
        let state = root.state_dir()?;
        Ok(Branch::open(
            &root.path,
            &state,
            &self.remote,
            &self.branch,
            note_waiting,
        )?)
    }
}

fn note_waiting() {
    noteln!("waiting for another history command to finish");
}

fn site(root: &Root, remote: &str) -> Result<Site> {
    let settings = &root.settings.history;
    let repository = match &settings.repository {
        Some(address) => {
            let is_web = address.starts_with("https://") || address.starts_with("http://");
            ensure!(
                is_web,
                "`repository` under [history] must start with https://, not {address:?}"
            );
            Some(address.trim_end_matches('/').to_owned())
        }
        None => {
            let url = duct::cmd!("git", "remote", "get-url", "--", remote).dir(&root.path);
            url.stderr_null()
                .read()
                .ok()
                .and_then(|url| Site::repository_of(&url))
        }
    };
    let title = settings.title.clone();
    Ok(Site { title, repository })
}

fn summarise(input: &Input, report: &Report) -> Result<Exit> {
    for warning in input.warnings.iter().chain(&report.warnings) {
        noteln!("warning: {}", terminal_line(&warning.to_string()));
    }
    let summary = summary::document(input, report);
    out!("{}", summary.terminal());
    append_job_summary(&summary.markdown())?;
    Ok(if input.failures.is_empty() {
        Exit::Ok
    } else {
        Exit::Failed
    })
}
