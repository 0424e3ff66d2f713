//! Which tests a command line asks for, and which of those can run on this machine.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use camino::Utf8PathBuf;
use records::run::Status;
use records::snapshot::Snapshot;
use regress::{Ledger, Parked, Selector, Suite, Test};
use store::StatIndex;
use toolchain::Koru;

use super::host::{Host, KORU_SUITE_DIR, SNAPSHOT_DIR};
use crate::output::noteln;
use crate::tools;

pub struct Selection {
    pub suites: Vec<Arc<Suite>>,
    pub all: Vec<Test>,
    /// Places in `all`, ascending.
    pub chosen: Vec<usize>,
    /// The suites that a selector asked for and no other.
    named: HashSet<String>,
}

impl Selection {
    pub fn new(host: &Host) -> Result<Self> {
        let suites = host.suites()?;
        let all = host.discover(&suites)?;
        let profile = |name: &str| {
            Selector::profile(name, &host.root.path, suites.iter().map(|suite| &**suite))
        };
        let mut selectors = Vec::new();
        for word in &host.args.selectors {
            selectors.push(if word == "smoke" {
                profile(word)?
            } else {
                parse(host, word)?
            });
        }
        for name in &host.args.profile {
            selectors.push(profile(name)?);
        }
        selectors.extend(
            host.args
                .filter
                .iter()
                .map(|part| Selector::substring(part)),
        );

        let mut chosen = Vec::new();
        if selectors.is_empty() {
            chosen.extend(0..all.len());
            if host.args.compcert {
                chosen = keep_c_lane_tests(host, &all, chosen, "in any suite")?;
            }
        }
        let mut named = HashSet::new();
        for selector in selectors {
            let mut found = selector.matches(&all)?;
            if host.args.compcert {
                found = keep_c_lane_tests(
                    host,
                    &all,
                    found,
                    &format!("that `{}` selects", selector.words),
                )?;
            }
            let names: HashSet<_> = found.iter().map(|&at| all[at].suite.name.clone()).collect();
            named.extend(
                Some(names)
                    .filter(|names| names.len() == 1)
                    .into_iter()
                    .flatten(),
            );
            chosen.extend(found);
        }
        chosen.sort_unstable();
        chosen.dedup();
        if host.args.failed {
            keep_failed(host, &all, &mut chosen);
        }
        Ok(Self {
            suites,
            all,
            chosen,
            named,
        })
    }

    pub fn tests(&self) -> Vec<&Test> {
        self.chosen.iter().map(|&at| &self.all[at]).collect()
    }

    /// A test is known by its files as they were when it was found, so this must follow any write to them.
    pub fn find_again(&mut self, host: &Host) -> Result<()> {
        let found = host.discover(&self.suites)?.into_iter();
        let mut found: HashMap<_, _> = found.map(|test| (test.id.clone(), test)).collect();
        for test in &mut self.all {
            if let Some(mut now) = found.remove(&test.id) {
                now.parked = test.parked.take();
                *test = now;
            }
        }
        Ok(())
    }

    pub fn only(&self, host: &Host, word: &str) -> Result<&Test> {
        Ok(parse(host, word)?.only_match(&self.all)?)
    }

    /// Finds koruc if a chosen test needs it. Without one, a side suite is skipped, with a note.
    pub fn provide_compiler(&mut self, host: &Host, index: &StatIndex) -> Result<Option<Koru>> {
        let needs_koruc = |suite: &&Arc<Suite>| {
            suite.is_koru()
                && self
                    .tests()
                    .iter()
                    .any(|test| test.suite.name == suite.name)
        };
        let needy: Vec<_> = self.suites.iter().filter(needs_koruc).cloned().collect();
        if needy.is_empty() {
            return Ok(None);
        }
        if host.args.compcert {
            regress::check_compcert_version()?;
        }
        if let Some(koru) = host.koru(index)? {
            return Ok(Some(koru));
        }
        let reason = tools::NO_KORUC;
        for suite in needy {
            if self.suites.len() == 1
                || host.args.compcert
                || suite.dir == KORU_SUITE_DIR
                || self.named.contains(&suite.name)
            {
                bail!("the suite `{}` cannot run: {reason}", suite.name);
            }
            noteln!(
                "note: the Koru suite `{}` was not run: {reason}",
                suite.name
            );
            for test in self
                .all
                .iter_mut()
                .filter(|test| test.suite.name == suite.name)
            {
                test.parked.get_or_insert_with(|| Parked {
                    status: Status::Skipped,
                    reason: reason.to_owned(),
                    by_category: false,
                });
            }
        }
        Ok(None)
    }
}

fn keep_failed(host: &Host, all: &[Test], chosen: &mut Vec<usize>) {
    // A run warns of an unreadable snapshot itself.
    let latest = Snapshot::latest(&host.root.path.join(SNAPSHOT_DIR)).unwrap_or_default();
    let precedents = Ledger::open(&host.state).precedents(latest.as_ref());
    chosen.retain(|&at| {
        let then = precedents.get(&all[at].id);
        all[at].parked.is_none() && then.is_some_and(|then| then.failure.is_some())
    });
    if chosen.is_empty() {
        noteln!("no selected test failed last time");
    }
}

/// Keeps the `indices` into `all` whose tests have a C lane. `scope` names them in the error.
fn keep_c_lane_tests(
    host: &Host,
    all: &[Test],
    indices: Vec<usize>,
    scope: &str,
) -> Result<Vec<usize>> {
    let mut kept = Vec::new();
    for index in indices {
        if regress::has_c_lane(&host.root.path, &all[index])? {
            kept.push(index);
        }
    }
    ensure!(
        !kept.is_empty(),
        "--compcert: no test {scope} lists `c` in LANGUAGES"
    );
    Ok(kept)
}

fn parse(host: &Host, word: &str) -> Result<Selector> {
    Ok(Selector::parse(
        word,
        &host.root.path,
        &Utf8PathBuf::try_from(std::env::current_dir()?)?,
    )?)
}
