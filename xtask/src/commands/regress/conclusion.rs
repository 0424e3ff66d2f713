//! The end of a run: what it is held against, its files and its exit code.

use std::sync::Arc;

use anyhow::{Context, Result};
use camino::Utf8Path;
use records::run::{Change, Run, Status, TestResult};
use records::snapshot::{Snapshot, SnapshotFile, UNKNOWN_COMMIT};
use regress::snapshots::{CommittedSnapshotCache, ResultsDirectory, RunRecorder};

use super::host::{Host, SNAPSHOT_DIR};
use super::{Args, after_run, junit, summary};
use crate::exit::Exit;
use crate::output::{noteln, terminal_line};
use crate::root;

pub const DURATIONS_FILE: &str = "test-results/durations.tsv";
const REPAIR_ADVICE: &str = "a full run updates a file that must first be restored or deleted";

/// What came before this run.
pub struct Past {
    pub commit: String,
    pub latest: Option<Arc<Snapshot>>,
    /// The snapshot that was named, or else the one at HEAD.
    chosen: Option<Arc<Snapshot>>,
}

impl Past {
    pub fn read(host: &Host) -> Result<Self> {
        let directory = ResultsDirectory::new(&host.root.path);
        let head = directory.get_repository().find_short_head();
        let latest = match read_latest(directory) {
            latest if is_full_run(host.args) => {
                build_recorder(host)
                    .validate_files()
                    .context(REPAIR_ADVICE)?;
                latest.context(REPAIR_ADVICE)?
            }
            latest => warn_if_unreadable(latest),
        };
        // The baseline is usually a copy of the latest snapshot, and is then not parsed again.
        let parse_baseline = |file: SnapshotFile| match &latest {
            Some((content, snapshot)) if *content == file.content => Ok(Arc::clone(snapshot)),
            _ => file.parse().map(Arc::new),
        };
        let read_committed = || -> Result<_> {
            let Some(head) = &head else { return Ok(None) };
            let file = CommittedSnapshotCache::new(&host.state).read_snapshot(directory, head)?;
            Ok(file.map(parse_baseline).transpose()?)
        };
        let chosen = match &host.args.baseline {
            Some(Some(path)) => {
                let file = SnapshotFile::read(path).context("--baseline")?;
                Some(parse_baseline(file).context("--baseline")?)
            }
            Some(None) => {
                let advice = format!(
                    "--baseline needs a snapshot committed in {SNAPSHOT_DIR}/ at HEAD, or one by name"
                );
                Some(read_committed().context(advice.clone())?.context(advice)?)
            }
            None => warn_if_unreadable(read_committed()),
        };
        Ok(Self {
            commit: head.unwrap_or_else(|| UNKNOWN_COMMIT.to_owned()),
            latest: latest.map(|(_, snapshot)| snapshot),
            chosen,
        })
    }

    pub fn baseline(&self) -> Option<&Snapshot> {
        self.chosen.as_deref().or(self.latest.as_deref())
    }
}

/// The latest snapshot's bytes, and their parsed form.
fn read_latest(directory: ResultsDirectory) -> Result<Option<(Vec<u8>, Arc<Snapshot>)>> {
    let Some(file) = SnapshotFile::read_latest(&directory.get_path())? else {
        return Ok(None);
    };
    let snapshot = Arc::new(file.parse()?);
    Ok(Some((file.content, snapshot)))
}

/// For a snapshot that the run neither replaces nor takes its exit code from.
fn warn_if_unreadable<T>(snapshot: Result<Option<T>>) -> Option<T> {
    snapshot
        .inspect_err(|error| noteln!("warning: {}", terminal_line(&error.to_string())))
        .ok()
        .flatten()
}

/// Whether `args` ask for a run that is recorded in a snapshot.
fn is_full_run(args: &Args) -> bool {
    !(args.is_filtered() || args.shard.is_some() || args.watch)
}

fn build_recorder<'a>(host: &Host<'a>) -> RunRecorder<'a> {
    RunRecorder {
        directory: ResultsDirectory::new(&host.root.path),
        is_koru_checkout: root::is_koru_checkout(&host.root.path),
    }
}

pub fn conclude(host: &Host, run: &Run, past: &Past) -> Result<Exit> {
    let forgives = host.args.baseline.is_some();
    let known_units = past
        .baseline()
        .filter(|_| forgives)
        .and_then(|snapshot| snapshot.unit_tests.clone());
    let failed_units = run
        .units
        .as_ref()
        .map(|units| units.new_failures(&known_units.unwrap_or_default()))
        .unwrap_or_default();
    summary::print(run, past.baseline(), &failed_units, host.args.verbose);
    write_reports(host, run)?;
    let mut failed_command_count = 0;
    if is_full_run(host.args) && !run.filtered && !run.interrupted {
        record_full_run(host, run, past)?;
        failed_command_count = after_run::run_commands(host)?;
    }
    let fails = |result: &TestResult| {
        result.parity_violation.is_some()
            || (result.status == Status::Fail && (!forgives || result.change == Some(Change::New)))
    };
    let has_other_failure = !failed_units.is_empty() || failed_command_count > 0;
    Ok(match run.interrupted || sandbox::interrupted() {
        true => Exit::Interrupted,
        false if run.tests.iter().any(fails) || has_other_failure => Exit::Failed,
        false => Exit::Ok,
    })
}

fn write_reports(host: &Host, run: &Run) -> Result<()> {
    let args = host.args;
    if let Some(path) = &args.json {
        write_report(path, &serde_json::to_vec_pretty(run)?)?;
    }
    if let Some(path) = &args.junit {
        write_report(path, junit::render(run).as_bytes())?;
    }
    if let Some(units) = &run.units
        && !run.interrupted
    {
        build_recorder(host).record_unit_tests(units)?;
    }
    Ok(())
}

fn record_full_run(host: &Host, run: &Run, past: &Past) -> Result<()> {
    if host.args.record_durations {
        regress::shard::write_durations(&host.root.path.join(DURATIONS_FILE), &run.tests)?;
    }
    let words = std::env::args_os()
        .skip_while(|word| word != "regress")
        .skip(1);
    let flags: Vec<_> = words
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let recorder = build_recorder(host);
    let Some(recorded) = recorder.record_full_run(run, &flags.join(" "), past.latest.as_deref())?
    else {
        return Ok(());
    };
    if let Some(error) = recorded.line_count_error {
        noteln!(
            "warning: the snapshot has no line counts: {}",
            terminal_line(&error.to_string())
        );
    }
    let path = recorded.snapshot_path;
    noteln!(
        "snapshot: {}",
        path.strip_prefix(&host.root.path).unwrap_or(&path)
    );
    Ok(())
}

/// Not by renaming, since the path may be `/dev/stdout`.
fn write_report(path: &Utf8Path, content: &[u8]) -> Result<()> {
    path.parent().map_or(Ok(()), fs_err::create_dir_all)?;
    Ok(fs_err::write(path, content)?)
}
