//! `regress`.

mod after_run;
mod annotations;
mod args;
mod bisect;
mod conclusion;
mod fast_paths;
mod host;
mod host_command;
mod junit;
mod lint;
mod questions;
mod report;
mod run;
mod selection;
pub mod snapshots;
mod summary;
mod units;
mod variables;
mod watch;

use anyhow::Result;
use regress::snapshots::ResultsDirectory;

pub use args::Args;

use crate::Global;
use crate::exit::Exit;
use crate::root::Root;
use host::Host;

pub fn run(args: Args, global: &Global) -> Result<Exit> {
    if args.watch {
        return watch::run(&args, global);
    }
    let root = Root::find(global)?;
    let snapshot_dir = ResultsDirectory::new(&root.path);
    if args.last_run {
        return snapshots::print_last_run(snapshot_dir);
    }
    if args.regressions {
        return snapshots::print_regressions(snapshot_dir);
    }
    if let Some(test) = &args.history {
        return snapshots::print_history(snapshot_dir, test);
    }
    let host = Host::new(&root, global, &args)?;
    match &args {
        Args {
            diff: Some(files), ..
        } if !files.is_empty() => snapshots::print_diff(snapshot_dir, files, None),
        Args { diff: Some(_), .. } => {
            snapshots::print_diff(snapshot_dir, &[], questions::current_state(&host)?)
        }
        Args {
            why: Some(test), ..
        } => questions::why(&host, test),
        Args {
            show: Some(test), ..
        } => questions::show(&host, test),
        Args {
            bisect: Some(test), ..
        } => bisect::run(&host, test),
        Args { list: true, .. } => questions::list(&host),
        Args { status: true, .. } => questions::status(&host),
        Args { priority: true, .. } => questions::priority(&host),
        Args { lint: true, .. } => lint::run(&host),
        Args { clean: true, .. } => host.clean(),
        _ if !args.merge.is_empty() => run::merge(&host),
        _ => run::run(&host),
    }
}
