//! `--bisect`: the commit that broke a test, found in a worktree so that the user's tree stays as it is.

use anyhow::{Context, Result, bail};
use git::Repository;
use records::run::Status;
use regress::snapshots::ResultsDirectory;
use regress::{Ledger, Test};
use store::Entry;
use toolchain::Worktree;

use super::host::Host;
use super::run::quietly;
use super::selection::Selection;
use super::snapshots;
use crate::exit::Exit;
use crate::output::{noteln, outln, plural, terminal_line};
use crate::root::Root;
use crate::tools;

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Good,
    Bad,
    /// The compiler does not build there, or the machine got in the way.
    Unknown,
}

pub fn run(host: &Host, word: &str) -> Result<Exit> {
    let _lock = host.lock()?;
    let selection = Selection::new(host)?;
    let test = selection.only(host, word)?;
    if test.suite.is_koru() && host.root.settings.toolchain.rebuild.is_none() {
        bail!("--bisect builds koruc at each commit, so it needs the setting toolchain.rebuild");
    }
    let good = good_revision(host, test)?;
    let repository = Repository::new(&host.root.path);
    let later = repository.list_commits_after(&good)?;
    let commits: Vec<_> = [&good]
        .into_iter()
        .chain(&later)
        .map(String::as_str)
        .collect();
    let describe = |commit: &str| repository.describe_commit(commit);
    noteln!(
        "bisecting {} after {}",
        plural(later.len(), "commit"),
        terminal_line(&describe(&good)?)
    );

    sandbox::catch_interrupts()?;
    let worktree = Worktree::add(&host.root.path, &host.root.state_dir()?, "HEAD")?;
    let try_at = |commit: &str| -> Result<Verdict> {
        worktree.switch(commit)?;
        let (verdict, said) = judge(host, test, &worktree)?;
        noteln!(
            "{}: {}",
            terminal_line(&describe(commit)?),
            terminal_line(&said)
        );
        Ok(verdict)
    };
    let ends = [
        (commits[commits.len() - 1], Verdict::Bad, "fail at HEAD"),
        (commits[0], Verdict::Good, "pass at the good revision"),
    ];
    for (commit, needed, what) in ends {
        if try_at(commit)? != needed && !sandbox::interrupted() {
            outln!("nothing to bisect: today's version of the test does not {what}");
            return Ok(Exit::NoVerdict);
        }
    }
    let suspects = narrow(commits, try_at)?;
    if sandbox::interrupted() {
        return Ok(Exit::Interrupted);
    }
    let (title, exit) = match suspects.len() {
        1 => ("the first bad commit is", Exit::Ok),
        _ => ("the first bad commit is one of", Exit::NoVerdict),
    };
    outln!("{title}");
    for commit in suspects {
        outln!("  {}", terminal_line(&describe(commit)?));
    }
    Ok(exit)
}

/// The commits that may be the first bad one. Of `commits`, the first passes and the last fails.
fn narrow(mut commits: Vec<&str>, try_at: impl Fn(&str) -> Result<Verdict>) -> Result<Vec<&str>> {
    let mut unknown = Vec::new();
    while !sandbox::interrupted() {
        let untried: Vec<_> = (1..commits.len() - 1)
            .filter(|&at| !unknown.contains(&commits[at]))
            .collect();
        let Some(&middle) = untried.get(untried.len() / 2) else {
            break;
        };
        match try_at(commits[middle])? {
            Verdict::Good => drop(commits.drain(..middle)),
            Verdict::Bad => commits.truncate(middle + 1),
            Verdict::Unknown => unknown.push(commits[middle]),
        }
    }
    Ok(commits.split_off(1))
}

fn good_revision(host: &Host, test: &Test) -> Result<String> {
    if let Some(named) = &host.args.good {
        return Ok(named.clone());
    }
    snapshots::last_passing_commit(ResultsDirectory::new(&host.root.path), &test.id)?
        .context("no snapshot or ledger row has this test passing; name a revision where it does with --good REV")
}

/// Today's test and settings, with that commit's compiler.
fn judge(host: &Host, test: &Test, worktree: &Worktree) -> Result<(Verdict, String)> {
    let (from, to) = (
        host.root.path.join(&test.dir),
        worktree.path().join(&test.dir),
    );
    store::remove_tree(&to)?;
    store::copy_entries(
        &Entry::walk(&from, &|name| name != ".zig-cache")?,
        &from,
        &to,
    )?;
    let root = Root {
        path: worktree.path().to_owned(),
        ..Root::at(host.root.path.clone())?
    };
    let there = Host::new(&root, host.global, host.args)?;
    let index = tools::open_index(host.root)?;
    let attempt = || {
        let koru = test
            .suite
            .is_koru()
            .then(|| tools::koru_in(host.root, &root.path, &index))
            .transpose()?;
        let mut found = regress::discover(&root.path, &test.suite)?;
        found.retain(|other| other.id == test.id);
        found.iter_mut().for_each(|test| test.parked = None);
        quietly(
            &there.workspace(&index, koru)?,
            &found.iter().collect::<Vec<_>>(),
            &Ledger::open(&there.state),
            None,
        )
    };
    Ok(match attempt().as_deref() {
        Ok([result]) if result.status == Status::Pass => (Verdict::Good, "passes".to_owned()),
        Ok([result]) if ["killed", "disk-full", "harness-error"].contains(&&*result.reason) => {
            (Verdict::Unknown, format!("skipped: {}", result.reason))
        }
        Ok([result]) => (Verdict::Bad, format!("fails ({})", result.reason)),
        Ok(_) => (Verdict::Unknown, "interrupted".to_owned()),
        Err(error) => (
            Verdict::Unknown,
            format!(
                "skipped: {}",
                error.to_string().lines().next().unwrap_or_default()
            ),
        ),
    })
}
