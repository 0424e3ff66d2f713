//! Comment-free copies of sources: made in a scratch directory, and published once they verify.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};

use camino::{Utf8Path, Utf8PathBuf};
use records::benchmark::{Record, Status};

use super::{Source, sources_of};
use crate::program::{Item, Program};
use crate::select::Chosen;

/// Says that a directory's files are ours to replace.
const MARKER: &str = ".koru-xtask-strip";

#[derive(Default)]
pub struct Staging {
    /// By the original's path, as the programs spell it.
    copies: BTreeMap<Utf8PathBuf, Stripped>,
    /// The backends whose sources cannot be stripped, and why.
    pub refused: BTreeMap<String, &'static str>,
}

struct Stripped {
    /// Its path in the destination.
    name: Utf8PathBuf,
    scratch_path: Utf8PathBuf,
}

/// Refuses a directory that holds somebody's files, the annotated sources above all.
pub fn check_destination(dir: &Utf8Path) -> io::Result<()> {
    let is_empty = match fs_err::read_dir(dir) {
        Err(error) if error.kind() == ErrorKind::NotFound => true,
        entries => entries?.next().is_none(),
    };
    if is_empty || dir.join(MARKER).exists() {
        return Ok(());
    }
    Err(io::Error::other(format!(
        "{dir} holds files that `bench strip` did not write; name a new or empty directory"
    )))
}

impl Staging {
    /// A copy's name is the original's path under one of `homes`, the directories of programs.
    pub fn new(chosen: &[Chosen], homes: &[Utf8PathBuf], scratch: &Utf8Path) -> io::Result<Self> {
        let mut staging = Self::default();
        for (program, item) in items(chosen) {
            let backend = &item.recipe.backend;
            for file in sources_of(program, item) {
                if staging.copies.contains_key(&file.origin) {
                    continue;
                }
                let stripped = match backend.in_place {
                    Some(_) => Err("it builds in its own directory, so a copy cannot be verified"),
                    None => Source::read(&file.origin)?
                        .without_comments()
                        .ok_or("its comment syntax is unknown"),
                };
                let text = match stripped {
                    Ok(text) => text,
                    Err(reason) => {
                        staging.refused.insert(backend.name.clone(), reason);
                        continue;
                    }
                };
                let real = file.origin.canonicalize_utf8()?;
                let under_home = homes.iter().find_map(|home| real.strip_prefix(home).ok());
                let elsewhere = || Utf8Path::new(&program.id()).join(&file.name);
                let name = under_home.map_or_else(elsewhere, Utf8Path::to_owned);
                let scratch_path = scratch
                    .join(staging.copies.len().to_string())
                    .join(&file.name);
                store::write_atomically(&scratch_path, &text)?;
                staging
                    .copies
                    .insert(file.origin.clone(), Stripped { name, scratch_path });
            }
        }
        Ok(staging)
    }

    /// The same programs, built from the copies.
    pub fn apply(&self, programs: &[Program]) -> Vec<Program> {
        let mut programs = programs.to_vec();
        for file in programs.iter_mut().flat_map(Program::files_mut) {
            if let Some(copy) = self.copies.get(&file.origin) {
                file.origin.clone_from(&copy.scratch_path);
            }
        }
        programs
    }

    /// Writes the copies of the items that `records` show to be right. Gives how many files those are.
    pub fn publish(
        &self,
        chosen: &[Chosen],
        records: &[Record],
        dir: &Utf8Path,
    ) -> io::Result<usize> {
        let verified = records.iter().filter(|record| record.status == Status::Ok);
        let verified: BTreeSet<_> = verified
            .map(|r| (&r.suite, &r.program, &r.backend, &r.variant))
            .collect();
        let items = items(chosen).filter(|(program, item)| {
            verified.contains(&(
                &program.suite,
                &program.name,
                &item.recipe.backend.name,
                &item.variant,
            ))
        });
        let sources = items.flat_map(|(program, item)| sources_of(program, item));
        let mut texts = BTreeMap::new();
        for Stripped { name, scratch_path } in
            sources.filter_map(|file| self.copies.get(&file.origin))
        {
            let text = fs_err::read(scratch_path)?;
            if texts
                .insert(name, text.clone())
                .is_some_and(|other| other != text)
            {
                let clash = format!(
                    "two different sources would both be {name}; strip one --dir at a time"
                );
                return Err(io::Error::other(clash));
            }
        }
        if !texts.is_empty() {
            store::write_atomically(
                &dir.join(MARKER),
                b"`bench strip` may replace the files here.\n",
            )?;
        }
        for (name, text) in &texts {
            store::write_atomically(&dir.join(name), text)?;
        }
        Ok(texts.len())
    }
}

fn items<'a>(chosen: &[Chosen<'a>]) -> impl Iterator<Item = (&'a Program, &'a Item)> {
    chosen
        .iter()
        .flat_map(|one| one.items.iter().map(|&item| (one.program, item)))
}
