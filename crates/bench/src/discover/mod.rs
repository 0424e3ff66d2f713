//! Reads programs from a directory, in whichever of the three layouts it has.

mod kernels;
mod langarena;
mod manifest;
mod native;
mod workload;

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use store::{Entry, Kind};

use crate::backend::{Backend, Backends};
use crate::error::{Error, Result};
use crate::program::{Program, Recipe, SourceFile};

/// What the settings say about backends.
pub struct Declared<'a> {
    pub backends: &'a Backends,
    /// LangArena's languages, by the name of their directory.
    pub langarena: &'a BTreeMap<String, Backend>,
}

/// Every program under `dirs`, in order.
pub fn discover(dirs: &[Utf8PathBuf], declared: &Declared) -> Result<Vec<Program>> {
    let mut programs: Vec<Program> = Vec::new();
    for dir in dirs {
        let found = if langarena::is_at(dir) {
            langarena::read(dir, declared)?
        } else if kernels::is_at(dir) {
            kernels::read(dir, declared.backends)?
        } else {
            native::read(dir, declared.backends)?
        };
        if found.is_empty() {
            return Err(Error::definition(
                dir,
                "it holds no SUITE/PROGRAM/bench.toml",
            ));
        }
        let ids: Vec<_> = programs.iter().map(Program::id).collect();
        if let Some(twin) = found.iter().map(Program::id).find(|id| ids.contains(id)) {
            return Err(Error::definition(
                dir,
                format!("{twin} is in an earlier directory too"),
            ));
        }
        programs.extend(found);
    }
    Ok(programs)
}

/// Whether `dir` is a checkout of LangArena, or is laid out like koru-benchmarks.
pub fn is_outside_suite(dir: &Utf8Path) -> bool {
    langarena::is_at(dir) || kernels::is_at(dir)
}

/// The directories in `dir`, if it exists, but for those that start with `.` or `_`.
fn subdirectories(dir: &Utf8Path) -> Result<Vec<String>> {
    if !dir.is_dir() {
        return Ok(Vec::new());
    }
    let entries = store::list_dir(dir, |name| !name.starts_with(['.', '_']))?;
    let names = entries.into_iter().map(|entry| entry.path.into_string());
    Ok(names.filter(|name| dir.join(name).is_dir()).collect())
}

/// The files under `dir`, without hidden ones and what a build by hand leaves there.
fn files_in(dir: &Utf8Path) -> Result<Vec<SourceFile>> {
    let keep = |name: &str| !name.starts_with('.') && !matches!(name, "target" | "zig-out");
    let mut files = Vec::new();
    for Entry { path, kind } in Entry::walk(dir, &keep)? {
        let origin = dir.join(&path);
        if matches!(kind, Kind::File { .. }) || origin.is_file() {
            files.push(SourceFile { name: path, origin });
        }
    }
    Ok(files)
}

/// `STEM.EXTENSION`, for the first of the backend's extensions that is among `files`.
fn source_of(backend: &Backend, stem: &str, files: &[SourceFile]) -> Option<Utf8PathBuf> {
    let mut names = backend
        .extensions()
        .iter()
        .map(|extension| format!("{stem}.{extension}"));
    names
        .find(|name| files.iter().any(|file| file.name == *name))
        .map(Utf8PathBuf::from)
}

/// A build sees no other entry file, so that editing one language rebuilds no other.
fn recipe(
    backend: &Backend,
    source: Option<Utf8PathBuf>,
    files: &[SourceFile],
    entry_files: &[Utf8PathBuf],
) -> Recipe {
    let wanted = |file: &&SourceFile| {
        !entry_files.contains(&file.name) || backend.has_extension_of(&file.name)
    };
    Recipe {
        backend: backend.clone(),
        source,
        files: files.iter().filter(wanted).cloned().collect(),
    }
}
