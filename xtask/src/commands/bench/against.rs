//! `bench --against`: the same Koru programs from two compilers, interleaved and judged.

use analysis::compare::{Rule, compare};
use anyhow::{Context, Result, bail};
use bench::{Chosen, Filter, KORU, Measured, Plan, Program};
use camino::Utf8Path;
use records::benchmark::{Record, Status};
use toolchain::{Koru, Worktree};

use super::session::{Session, append};
use super::{report, suites};
use crate::commands::compare::{self, Format};
use crate::exit::Exit;
use crate::output::{append_job_summary, noteln, terminal_line};
use crate::root::Root;
use crate::{Global, tools};

struct Baseline {
    koru: Koru,
    commit: Option<String>,
    /// Holds the compiler, if it came from a revision.
    _worktree: Option<Worktree>,
}

pub fn run(
    named: &str,
    args: &suites::Args,
    programs: &[Program],
    root: &Root,
    global: &Global,
) -> Result<Exit> {
    let chosen = koru_items(programs, args.selection.filter())?;
    let session = Session::new(root)?;
    let mut host = session.host(&chosen, global, args.no_rebuild)?;
    if let Err(reason) = &host.koru {
        bail!("{reason}");
    }
    let file = session.record_file(args.measuring.output.as_deref())?;
    let baseline = baseline(named, &session).with_context(|| format!("--against {named}"))?;
    host.baseline = Some(baseline.koru.clone());
    let plan = Plan::new(&chosen, &host)?;

    // In one file, the two sides would have the same keys.
    let baseline_file = session.record_file(None)?.with_extension("baseline.jsonl");
    let (mut old, mut new) = (Vec::new(), Vec::new());
    let results = session.measure(&plan, &host, &args.options(root), |measured: &Measured| {
        let relabel = |record: &Record| Record {
            commit: baseline.commit.clone(),
            ..record.clone()
        };
        let theirs: Vec<_> = measured.baseline.iter().map(relabel).collect();
        keep(&baseline_file, &theirs)?;
        keep(&file, &measured.records)?;
        old.extend(theirs);
        new.extend(measured.records.iter().cloned());
        Ok(())
    })?;
    let comparison = compare(&old, &new, Rule::default());
    append_job_summary(&compare::markdown(&comparison, args.advisory))?;
    let exit = compare::report(&comparison, Format::Table, args.advisory)?;
    let renamed = |record: &Record| Record {
        backend: format!("{KORU} of {named}"),
        ..record.clone()
    };
    report::print_problems(
        old.iter()
            .map(renamed)
            .collect::<Vec<_>>()
            .iter()
            .chain(&new),
    );
    report::say_where("records of the baseline", &baseline_file);
    report::say_where("records", &file);
    Ok(if results.was_interrupted {
        Exit::Interrupted
    } else {
        exit
    })
}

fn koru_items(programs: &[Program], mut filter: Filter) -> Result<Vec<Chosen<'_>>> {
    if filter.backends.iter().any(|backend| backend != KORU) {
        bail!("--against compares two Koru compilers, so it takes no other backend");
    }
    filter.backends = vec![KORU.into()];
    let mut chosen = bench::select(programs, &filter)?;
    if filter.patterns.is_empty() && filter.suites.is_empty() {
        leave_out_timed_builds(&mut chosen);
    }
    Ok(chosen)
}

/// Enough builds for a verdict take many minutes, so they have to be asked for.
fn leave_out_timed_builds(chosen: &mut Vec<Chosen>) {
    let times_builds = |one: &Chosen| one.items.iter().any(|item| item.times_its_build());
    if chosen.iter().any(times_builds) && !chosen.iter().all(times_builds) {
        let names: Vec<_> = chosen
            .extract_if(.., |one| times_builds(one))
            .map(|one| one.program.id())
            .collect();
        noteln!(
            "note: builds are timed only when you name them: {}",
            terminal_line(&names.join(" "))
        );
    }
}

/// A file is a compiler, and anything else a revision.
fn baseline(named: &str, session: &Session) -> Result<Baseline> {
    let (root, path) = (session.root, Utf8Path::new(named));
    if path.is_file() || path.is_absolute() || named.starts_with("./") || named.starts_with("../") {
        let koru = tools::koru_at(root, path, "--against", &session.index)?;
        return Ok(Baseline {
            commit: bench::commit_of(&koru.koruc.home),
            koru,
            _worktree: None,
        });
    }
    let worktree = Worktree::add(&root.path, &root.state_dir()?, named)?;
    let commit = bench::commit_of(worktree.path());
    let koru = tools::koru_in(root, worktree.path(), &session.index)?;
    Ok(Baseline {
        koru,
        commit,
        _worktree: Some(worktree),
    })
}

/// Leaves out the items that were not timed, which would hide an earlier record that was.
fn keep(file: &Utf8Path, records: &[Record]) -> Result<()> {
    let mut records = records.to_vec();
    records.retain(|record| record.status != Status::Ok || !record.samples.is_empty());
    if records.is_empty() {
        return Ok(());
    }
    append(file, &records)
}
