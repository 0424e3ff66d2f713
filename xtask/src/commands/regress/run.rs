//! A run of the tests, from the selection to its conclusion; and the same from shards' files.

use std::collections::HashSet;

use anyhow::{Context, Result};
use records::run::{Run, Status, TestResult};
use records::snapshot::Snapshot;
use regress::{Baseline, CacheUse, Event, Ledger, Test, Workspace, shard};

use super::conclusion::{self, DURATIONS_FILE, Past};
use super::host::Host;
use super::report::{self, Reporter};
use super::selection::Selection;
use super::units;
use crate::exit::Exit;
use crate::output::{noteln, plural};
use crate::tools;

pub fn run(host: &Host) -> Result<Exit> {
    let _lock = host.lock()?;
    let index = tools::open_index(host.root)?;
    // Git answers while the tests are being found.
    let (past, selection) = std::thread::scope(|scope| {
        let past = scope.spawn(|| Past::read(host));
        let selection = Selection::new(host);
        (
            past.join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            selection,
        )
    });
    let (past, mut selection) = (past?, selection?);
    let mut ledger = Ledger::open(&host.state);
    let mut run = Run {
        filtered: host.args.is_filtered(),
        ..Run::new(&past.commit, Vec::new())
    };
    if let Some((number, count)) = host.args.shard {
        let durations = shard::read_durations(&host.root.path.join(DURATIONS_FILE))?;
        let (own, shard) = shard::split(&selection.tests(), &durations, number, count);
        let own: HashSet<_> = own.into_iter().map(|test| test.id.clone()).collect();
        selection
            .chosen
            .retain(|&at| own.contains(&selection.all[at].id));
        run.shard = Some(shard);
    }
    let mut workspace = host.workspace(&index, selection.provide_compiler(host, &index)?)?;
    sandbox::catch_interrupts()?;

    if host.args.bless {
        // Blessing reads the cache, which must have room for this run whatever its limit.
        let limit = std::mem::replace(&mut workspace.options.cache_limit, u64::MAX);
        bless(
            &workspace,
            &selection.tests(),
            &ledger,
            past.latest.as_deref(),
        )?;
        selection.find_again(host)?;
        workspace.options.cache = CacheUse::On;
        workspace.options.cache_limit = limit;
    }
    let tests = selection.tests();
    let baseline = past
        .baseline()
        .map(|snapshot| Baseline::new(snapshot, selection.all.iter().map(|test| test.id.as_str())));
    let mut reporter = Reporter::new(host, baseline.as_ref());
    let ran = regress::run(
        &workspace,
        &tests,
        || ledger.precedents(past.latest.as_deref()),
        &mut |event| reporter.tell(event),
    );
    run.tests = reporter.finish();
    remember(host, &selection, &run.tests, &mut ledger)?;
    index.save()?;
    let fast_path_report = ran?;
    regress::attach_ruling_questions(&host.root.path, &tests, &mut run.tests)?;

    let is_first_part = run.shard.as_ref().is_none_or(|shard| shard.index == 1);
    if (host.args.run_units || !(run.filtered || host.args.skip_units))
        && is_first_part
        && !sandbox::interrupted()
    {
        run.units = units::run(host)?;
    }
    run.interrupted = sandbox::interrupted();
    super::fast_paths::print_report(&fast_path_report);
    conclusion::conclude(host, &run, &past)
}

pub fn merge(host: &Host) -> Result<Exit> {
    let _lock = host.lock()?;
    let parts = host
        .args
        .merge
        .iter()
        .map(|path| Ok((path.clone(), Run::read(path)?)));
    let mut run = shard::merge(parts.collect::<Result<_>>()?)?;
    let past = Past::read(host)?;
    let ids: Vec<_> = run.tests.iter().map(|test| test.id.clone()).collect();
    let baseline = past
        .baseline()
        .map(|snapshot| Baseline::new(snapshot, ids.iter().map(String::as_str)));
    let mut reporter = Reporter::new(host, baseline.as_ref());
    run.tests
        .drain(..)
        .for_each(|result| reporter.tell(Event::Finished(result)));
    run.tests = reporter.finish();
    conclusion::conclude(host, &run, &past)
}

/// Runs the tests with nothing shown but progress, and returns their results.
pub fn quietly(
    workspace: &Workspace,
    tests: &[&Test],
    ledger: &Ledger,
    latest: Option<&Snapshot>,
) -> Result<Vec<TestResult>> {
    let mut progress = report::Progress::default();
    let mut results = Vec::new();
    regress::run(
        workspace,
        tests,
        || ledger.precedents(latest),
        &mut |event| results.extend(progress.follow(event)),
    )?;
    Ok(results)
}

fn bless(
    workspace: &Workspace,
    tests: &[&Test],
    ledger: &Ledger,
    latest: Option<&Snapshot>,
) -> Result<()> {
    let results = quietly(workspace, tests, ledger, latest)?;
    let failures = results
        .iter()
        .filter(|result| result.status == Status::Fail);
    let failed_ids: HashSet<_> = failures.map(|result| &result.id).collect();
    let failed: Vec<_> = tests
        .iter()
        .copied()
        .filter(|test| failed_ids.contains(&test.id) && !sandbox::interrupted())
        .collect();
    let blessed = regress::bless(workspace, &failed)?;
    report::blessed(&blessed);
    if blessed.len() < failed.len() {
        noteln!(
            "note: {} left unblessed: only text that differs from expected.txt or expected.json is \
             taken, and never after a crash or a timeout, or with this checkout's path in it",
            plural(failed.len() - blessed.len(), "failure")
        );
    }
    Ok(())
}

fn remember(
    host: &Host,
    selection: &Selection,
    results: &[TestResult],
    ledger: &mut Ledger,
) -> Result<()> {
    results.iter().for_each(|result| ledger.record(result));
    ledger.keep_only(&selection.all)?;
    ledger.save()?;
    for test in selection
        .tests()
        .into_iter()
        .filter(|_| host.root.settings.regress.write_markers)
    {
        if let Ok(at) = results.binary_search_by(|result| result.id.cmp(&test.id)) {
            regress::write_markers(&host.root.path, &host.state, test, &results[at])
                .context("write_markers")?;
        }
    }
    Ok(())
}
