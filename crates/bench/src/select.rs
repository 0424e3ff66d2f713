//! Picks the programs and items that patterns and flags ask for.

use records::benchmark::Selection;

use crate::backend::Backend;
use crate::error::{Error, Result};
use crate::program::{Item, Program, Size, unique};

/// An empty list leaves everything in.
#[derive(Clone, Default)]
pub struct Filter {
    pub patterns: Vec<String>,
    pub suites: Vec<String>,
    pub backends: Vec<String>,
    pub variants: Vec<String>,
    pub nightly: bool,
}

pub struct Chosen<'a> {
    pub program: &'a Program,
    /// In the order in which the filter names backends and variants.
    pub items: Vec<&'a Item>,
    /// How many of the suite's programs were chosen.
    pub selection: Option<Selection>,
}

impl Chosen<'_> {
    /// The chosen backends, and those that may have to generate input or witness for them.
    pub fn backends_needed(&self) -> impl Iterator<Item = &Backend> {
        let may_witness = |item: &&Item| {
            let checks = |size| {
                self.items
                    .iter()
                    .any(|chosen| chosen.is_checked_with(item, size))
            };
            Size::ALL.into_iter().any(checks)
        };
        let items = self
            .items
            .iter()
            .copied()
            .chain(self.program.items.iter().filter(may_witness));
        let generator = self.program.input.iter().map(|input| &input.generator);
        items
            .map(|item| &item.recipe)
            .chain(generator)
            .map(|recipe| &recipe.backend)
    }
}

/// Any name or pattern that selects nothing is an error, even beside one that does.
pub fn select<'a>(programs: &'a [Program], filter: &Filter) -> Result<Vec<Chosen<'a>>> {
    let kept = choose_programs(programs, filter)?;
    let items = || kept.iter().flat_map(|program| &program.items);
    require_all(
        "backend",
        &filter.backends,
        items().map(|item| item.recipe.backend.name.as_str()),
    )?;
    let on_backends =
        |item: &&Item| rank(&filter.backends, Some(&item.recipe.backend.name)).is_some();
    let variants = items()
        .filter(on_backends)
        .filter_map(|item| item.variant.as_deref());
    require_all("variant", &filter.variants, variants)?;

    let mut chosen: Vec<_> = kept
        .iter()
        .map(|program| choose_items(program, filter))
        .collect();
    chosen.retain(|one| !one.items.is_empty());
    let suites: Vec<&String> = chosen.iter().map(|one| &one.program.suite).collect();
    for one in &mut chosen {
        let suite = &one.program.suite;
        let of = programs
            .iter()
            .filter(|program| program.suite == *suite)
            .count();
        let programs = suites.iter().filter(|other| **other == suite).count();
        let items = one.program.items.iter().filter(on_backends);
        let variants = unique(items.map(|item| &item.variant)).len();
        one.selection = Some(Selection {
            programs,
            of,
            variants: (variants > 1).then_some(variants),
        });
    }
    Ok(chosen)
}

fn choose_programs<'a>(programs: &'a [Program], filter: &Filter) -> Result<Vec<&'a Program>> {
    let mut kept: Vec<&Program> = programs.iter().collect();
    require_all(
        "suite",
        &filter.suites,
        kept.iter().map(|program| program.suite.as_str()),
    )?;
    kept.retain(|program| rank(&filter.suites, Some(&program.suite)).is_some());
    if filter.nightly {
        kept.retain(|program| program.nightly);
        if kept.is_empty() {
            return Err(Error::Selection(
                "no selected program has `nightly = true`".into(),
            ));
        }
    }
    let unmatched = |pattern: &&String| !kept.iter().any(|program| matches(pattern, program));
    if let Some(pattern) = filter.patterns.iter().find(unmatched) {
        let message = format!("no program matches `{pattern}`; `bench list` shows them");
        return Err(Error::Selection(message));
    }
    if !filter.patterns.is_empty() {
        kept.retain(|program| {
            filter
                .patterns
                .iter()
                .any(|pattern| matches(pattern, program))
        });
    }
    Ok(kept)
}

fn choose_items<'a>(program: &'a Program, filter: &Filter) -> Chosen<'a> {
    let place = |item: &Item| {
        let variant = rank(&filter.variants, item.variant.as_ref())?;
        Some((
            variant,
            rank(&filter.backends, Some(&item.recipe.backend.name))?,
        ))
    };
    let mut items: Vec<_> = program
        .items
        .iter()
        .filter(|item| place(item).is_some())
        .collect();
    items.sort_by_key(|item| place(item));
    Chosen {
        program,
        items,
        selection: None,
    }
}

/// Where `name` stands among `wanted`; `None` if it is not wanted.
fn rank(wanted: &[String], name: Option<&String>) -> Option<usize> {
    if wanted.is_empty() {
        return Some(0);
    }
    wanted.iter().position(|one| Some(one) == name)
}

/// A glob for the name or for `SUITE/NAME`, or else a substring of the latter, or a path to it.
fn matches(pattern: &str, program: &Program) -> bool {
    let id = program.id();
    match glob::Pattern::new(pattern) {
        Ok(glob) if pattern.contains(['*', '?', '[']) => {
            glob.matches(&id) || glob.matches(&program.name)
        }
        _ => id.contains(pattern) || pattern.trim_end_matches('/').ends_with(&format!("/{id}")),
    }
}

fn require_all<'a>(
    kind: &str,
    wanted: &[String],
    known: impl Iterator<Item = &'a str>,
) -> Result<()> {
    let known = unique(known);
    let Some(name) = wanted.iter().find(|name| !known.contains(&name.as_str())) else {
        return Ok(());
    };
    let known = if known.is_empty() {
        "none".to_owned()
    } else {
        known.join(", ")
    };
    Err(Error::Selection(format!(
        "the selected programs have no {kind} `{name}`; they have {known}"
    )))
}
