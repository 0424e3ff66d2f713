//! The layout of koru-benchmarks: `suites/SUITE/koru/NAME/NAME.k` with `expected.txt` beside it,
//! and other languages in `suites/SUITE/reference/cases/NAME/`.

use std::collections::BTreeSet;

use camino::Utf8Path;

use super::{files_in, recipe, source_of, subdirectories};
use crate::backend::Backends;
use crate::error::Result;
use crate::program::{BuildCache, Expect, Feed, Item, Program, Workload};

const HOMES: [&str; 2] = ["koru", "reference/cases"];
/// Each kernel reads a seed, so that no compiler can fold it into a constant.
const SEED_LINE: &str = "0\n";

pub fn is_at(dir: &Utf8Path) -> bool {
    let suites = dir.join("suites");
    let names = subdirectories(&suites).unwrap_or_default();
    names.iter().any(|suite| {
        let homes = HOMES.map(|home| suites.join(suite).join(home));
        homes.iter().any(|home| home.is_dir())
    })
}

pub fn read(dir: &Utf8Path, backends: &Backends) -> Result<Vec<Program>> {
    let mut programs = Vec::new();
    for suite in subdirectories(&dir.join("suites"))? {
        let homes = HOMES.map(|home| dir.join("suites").join(&suite).join(home));
        let mut names = BTreeSet::new();
        for home in &homes {
            names.extend(subdirectories(home)?);
        }
        for name in names {
            let mut items = Vec::new();
            for home in &homes {
                items.extend(items_in(&home.join(&name), &name, backends)?);
            }
            if items.is_empty() {
                continue;
            }
            let files = items
                .iter()
                .flat_map(|item| item.recipe.files.clone())
                .collect();
            let suite = suite.clone();
            programs.push(Program {
                suite,
                name,
                files,
                items,
                ..Program::default()
            });
        }
    }
    Ok(programs)
}

/// A directory without `expected.txt` belongs to a suite with a protocol of its own.
fn items_in(dir: &Utf8Path, name: &str, backends: &Backends) -> Result<Vec<Item>> {
    let expected = dir.join("expected.txt");
    if !expected.is_file() {
        return Ok(Vec::new());
    }
    let workload = Workload {
        stdin: Some(Feed::Text(SEED_LINE.into())),
        expect: Expect::Output(fs_err::read(expected)?),
        ..Workload::default()
    };
    let files = files_in(dir)?;
    let sources: Vec<_> = backends
        .iter()
        .filter_map(|backend| Some((backend, source_of(backend, name, &files)?)))
        .collect();
    let entry_files: Vec<_> = sources.iter().map(|(_, source)| source.clone()).collect();
    let items = sources.into_iter().map(|(backend, source)| Item {
        recipe: recipe(backend, Some(source), &files, &entry_files),
        program_name: None,
        variant: None,
        departs: backend.departs.clone(),
        cache: BuildCache::default(),
        workloads: std::array::from_fn(|_| workload.clone()),
    });
    Ok(items.collect())
}
