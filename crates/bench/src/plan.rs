//! Decides what will run: the chosen items whose tools are here, and those needed to verify them.

use std::collections::BTreeMap;

use records::benchmark::Selection;
use store::Digest;
use toolchain::Koru;

use crate::backend::Backend;
use crate::build::Artifact;
use crate::error::{Failure, Result};
use crate::host::{Host, Tools};
use crate::program::{Expect, Item, KoruSyntax, Program, Recipe, Size};
use crate::select::Chosen;

pub struct Plan<'a> {
    pub programs: Vec<Planned<'a>>,
    /// The chosen backends whose tools are missing, each with the reason. They get no records.
    pub absent: BTreeMap<String, String>,
}

pub struct Planned<'a> {
    pub program: &'a Program,
    pub(crate) selection: Option<Selection>,
    pub(crate) entries: Vec<Entry<'a>>,
    pub(crate) generator: Option<Result<Buildable<'a>, Failure>>,
}

impl Planned<'_> {
    /// The items that will get records.
    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.entries
            .iter()
            .filter(|entry| !entry.is_witness)
            .map(|entry| entry.item)
    }
}

/// A recipe with the tools that build it.
#[derive(Clone)]
pub struct Buildable<'a> {
    pub recipe: &'a Recipe,
    pub tools: Tools,
    pub koru: Option<&'a Koru>,
}

pub struct Entry<'a> {
    pub item: &'a Item,
    pub buildable: Buildable<'a>,
    /// Built by [`Host::baseline`].
    pub is_baseline: bool,
    /// Not chosen: it runs once, so that the output of others can be checked against its.
    pub is_witness: bool,
    pub exclusion: Option<String>,
}

impl Entry<'_> {
    /// A hash that is equal only if the same code is timed. A script or a launcher runs more than
    /// was built, and a timed build is not about its binary.
    pub fn code_identity(&self, artifact: &Artifact) -> Option<Digest> {
        let (backend, binary) = (&self.item.recipe.backend, artifact.binary.as_ref()?);
        let is_whole = backend.run.is_none() && (backend.is_koru() || !binary.is_script);
        let is_plain = backend.env.is_empty() && backend.args.is_none();
        (is_whole && is_plain && !self.item.times_its_build()).then_some(binary.digest)
    }
}

impl<'a> Plan<'a> {
    pub fn new(chosen: &[Chosen<'a>], host: &'a Host) -> Result<Self> {
        let mut planner = Planner {
            host,
            probed: Vec::new(),
        };
        let mut plan = Self {
            programs: Vec::new(),
            absent: BTreeMap::new(),
        };
        for Chosen {
            program,
            items,
            selection,
        } in chosen
        {
            let mut entries = Vec::new();
            for item in items {
                match planner.entries(program, item)? {
                    Ok(found) => entries.extend(found),
                    Err(reason) => {
                        drop(plan.absent.insert(item.recipe.backend.name.clone(), reason))
                    }
                }
            }
            if entries.is_empty() {
                continue;
            }
            planner.add_witnesses(program, &mut entries)?;
            let generator = program
                .input
                .as_ref()
                .map(|input| planner.buildable(&input.generator));
            let generator = generator
                .transpose()?
                .map(|found| found.map_err(Failure::Excluded));
            plan.programs.push(Planned {
                program,
                selection: *selection,
                entries,
                generator,
            });
        }
        Ok(plan)
    }
}

struct Planner<'a> {
    host: &'a Host<'a>,
    probed: Vec<(&'a Backend, Result<Tools, String>)>,
}

impl<'a> Planner<'a> {
    /// The item, after its twin for the baseline compiler if there is one.
    fn entries(
        &mut self,
        program: &Program,
        item: &'a Item,
    ) -> Result<Result<Vec<Entry<'a>>, String>> {
        let buildable = match self.buildable(&item.recipe)? {
            Ok(buildable) => buildable,
            Err(reason) => return Ok(Err(reason)),
        };
        let baseline = self
            .host
            .baseline
            .as_ref()
            .filter(|_| buildable.koru.is_some());
        let twin = baseline.map(|koru| {
            (
                Buildable {
                    koru: Some(koru),
                    ..buildable.clone()
                },
                true,
            )
        });
        let mut entries = Vec::new();
        for (buildable, is_baseline) in twin.into_iter().chain([(buildable, false)]) {
            let exclusion = match (buildable.koru, program.koru_syntax) {
                (Some(_), Some(KoruSyntax::May)) => Some(
                    "it is written in the Koru of May 2026, and koruc has a later syntax"
                        .to_owned(),
                ),
                _ => None,
            };
            entries.push(Entry {
                item,
                buildable,
                is_baseline,
                is_witness: false,
                exclusion,
            });
        }
        Ok(Ok(entries))
    }

    fn buildable(&mut self, recipe: &'a Recipe) -> Result<Result<Buildable<'a>, String>> {
        let backend = &recipe.backend;
        let at = self
            .probed
            .iter()
            .position(|(known, _)| known.has_tools_of(backend));
        if at.is_none() {
            self.probed.push((backend, self.host.probe(backend)?));
        }
        let (_, tools) = &self.probed[at.unwrap_or(self.probed.len() - 1)];
        let koru = self.host.koru.as_ref().ok().filter(|_| backend.is_koru());
        Ok(tools.clone().map(|tools| Buildable {
            recipe,
            tools,
            koru,
        }))
    }

    fn add_witnesses(&mut self, program: &'a Program, entries: &mut Vec<Entry<'a>>) -> Result<()> {
        for item in &program.items {
            let is_planned = entries.iter().any(|entry| std::ptr::eq(entry.item, item));
            if is_planned || !is_needed(item, entries) {
                continue;
            }
            let found = self.entries(program, item)?.unwrap_or_default().into_iter();
            entries.extend(found.map(|entry| Entry {
                is_witness: true,
                ..entry
            }));
        }
        Ok(())
    }
}

/// Whether one of `entries` cannot be verified without `item`.
fn is_needed(item: &Item, entries: &[Entry]) -> bool {
    Size::ALL.into_iter().any(|size| {
        let runnable = entries.iter().filter(|entry| entry.exclusion.is_none());
        let peers = runnable
            .filter(|entry| entry.item.is_checked_with(item, size))
            .count();
        match item.workload(size).expect {
            Expect::Agreement => peers == 1,
            _ => peers > 0,
        }
    })
}
