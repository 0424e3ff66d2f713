//! This project's own layout: `SUITE/PROGRAM/bench.toml`.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use super::manifest::{FILE_NAME, Manifest, Variant};
use super::workload::{Shape, shapes};
use super::{files_in, recipe, source_of, subdirectories};
use crate::backend::{Backend, Backends};
use crate::error::{Error, Result};
use crate::program::{Input, Item, Program, Size, SourceFile, Timing, unique};

pub fn read(dir: &Utf8Path, backends: &Backends) -> Result<Vec<Program>> {
    let mut programs = Vec::new();
    for suite in subdirectories(dir)? {
        for name in subdirectories(&dir.join(&suite))? {
            let home = dir.join(&suite).join(&name);
            let path = home.join(FILE_NAME);
            if !path.is_file() {
                let advice = "start its name with `_` if it is not a program";
                return Err(Error::definition(
                    home,
                    format!("it has no {FILE_NAME}; {advice}"),
                ));
            }
            let manifest = toml::from_str(&store::read_settings(&path)?);
            let manifest = manifest.map_err(|error| Error::definition(&path, error))?;
            let program = resolve(&manifest, &home, files_in(&home)?, backends)
                .map_err(|problem| Error::definition(&path, problem))?;
            programs.push(Program {
                suite: suite.clone(),
                name,
                ..program
            });
        }
    }
    Ok(programs)
}

fn resolve(
    manifest: &Manifest,
    home: &Utf8Path,
    mut files: Vec<SourceFile>,
    backends: &Backends,
) -> Result<Program, String> {
    files.retain(|file| file.name != FILE_NAME);
    add_shared(&mut files, &manifest.shared, home)?;
    let backends = backends.overlaid(&manifest.backend)?;
    let shapes = shapes(manifest)?;
    let stems = unique(shapes.iter().map(Shape::stem));
    let entry_files: Vec<_> = backends
        .iter()
        .flat_map(|backend| {
            stems
                .iter()
                .filter_map(|stem| source_of(backend, stem, &files))
        })
        .collect();
    let input = input(manifest, &backends, &files, &entry_files)?;
    files.retain(|file| {
        manifest
            .input
            .as_ref()
            .is_none_or(|input| input.generator != file.name)
    });

    let mut items = Vec::new();
    for shape in &shapes {
        for (backend, source) in backends_of(manifest, shape, &backends, &files)? {
            let [default, full, simulated] =
                Size::ALL.map(|size| shape.workload(manifest, backend, size, home));
            items.push(Item {
                recipe: recipe(backend, source, &files, &entry_files),
                program_name: None,
                variant: shape.name(),
                departs: departures(manifest, &shape.variant, backend),
                cache: shape.variant.cache.unwrap_or_default(),
                workloads: [default?, full?, simulated?],
            });
        }
    }
    let program = Program {
        about: manifest.about.clone(),
        nightly: manifest.nightly,
        runs: manifest.runs.map(u32::from),
        warmup: manifest.warmup,
        suits_valgrind: true,
        notify_port: manifest.notify_port,
        koru_syntax: manifest.koru_syntax,
        files,
        input,
        items,
        ..Program::default()
    };
    check(&program, manifest)?;
    Ok(program)
}

fn add_shared(
    files: &mut Vec<SourceFile>,
    globs: &[String],
    home: &Utf8Path,
) -> Result<(), String> {
    for pattern in globs {
        let found = store::matching_files(home, std::slice::from_ref(pattern))
            .map_err(|error| error.to_string())?;
        if found.is_empty() {
            return Err(format!("`shared`: nothing matches `{pattern}`"));
        }
        for entry in found {
            let name = Utf8PathBuf::from(entry.path.file_name().unwrap_or_default());
            if files.iter().any(|file| file.name == name) {
                return Err(format!(
                    "`shared`: `{pattern}` brings a second file named {name}"
                ));
            }
            let origin = home.join(entry.path).canonicalize_utf8();
            files.push(SourceFile {
                name,
                origin: origin.map_err(|error| error.to_string())?,
            });
        }
    }
    Ok(())
}

fn input(
    manifest: &Manifest,
    backends: &Backends,
    files: &[SourceFile],
    entry_files: &[Utf8PathBuf],
) -> Result<Option<Input>, String> {
    let Some(table) = &manifest.input else {
        return Ok(None);
    };
    let (generator, file) = (&table.generator, &table.file);
    if !matches!(
        file.components().collect::<Vec<_>>()[..],
        [Utf8Component::Normal(_)]
    ) {
        return Err(format!(
            "[input]: `file` must be a plain name, not `{file}`"
        ));
    }
    if files.iter().any(|known| known.name == *file) {
        return Err(format!(
            "[input]: {file} is generated, but is also in the directory"
        ));
    }
    let stem = generator.with_extension("");
    let builds_it =
        |backend: &&Backend| source_of(backend, stem.as_str(), files).as_ref() == Some(generator);
    let backend = backends.iter().find(builds_it).ok_or_else(|| {
        format!("[input]: {generator} is missing, or no backend has its extension")
    })?;
    let generator = recipe(backend, Some(generator.clone()), files, entry_files);
    Ok(Some(Input {
        generator,
        file: file.clone(),
    }))
}

/// The backends that have this variant, each with its source.
fn backends_of<'a>(
    manifest: &Manifest,
    shape: &Shape,
    backends: &'a Backends,
    files: &[SourceFile],
) -> Result<Vec<(&'a Backend, Option<Utf8PathBuf>)>, String> {
    let listed = shape
        .variant
        .backends
        .as_ref()
        .or(manifest.backends.as_ref());
    let stem = shape.stem();
    let mut found = Vec::new();
    for name in listed.into_iter().flatten() {
        if backends.get(name).is_none() {
            return Err(format!("`backends` names `{name}`, which is not declared"));
        }
    }
    for backend in backends.iter() {
        let source = source_of(backend, stem, files);
        let needs_none = backend.extensions().is_empty();
        let wanted = match listed {
            Some(names) => names.contains(&backend.name),
            None if needs_none => manifest.backend.contains_key(&backend.name),
            None => source.is_some(),
        };
        if wanted && (needs_none || source.is_some()) {
            found.push((backend, source));
        } else if wanted && (shape.variant.main.is_none() || shape.variant.backends.is_some()) {
            let (name, extension) = (&backend.name, &backend.extensions()[0]);
            return Err(format!(
                "`backends` names `{name}`, but there is no {stem}.{extension}"
            ));
        }
    }
    if found.is_empty() {
        return Err(format!(
            "no backend has a source here, such as {stem}.kz or {stem}.rs"
        ));
    }
    Ok(found)
}

fn departures(manifest: &Manifest, variant: &Variant, backend: &Backend) -> Option<String> {
    let statements = [&manifest.departs, &variant.departs, &backend.departs];
    let statements: Vec<_> = statements
        .into_iter()
        .flatten()
        .map(|text| text.trim())
        .collect();
    (!statements.is_empty()).then(|| statements.join(" "))
}

/// Refuses keys that would have no effect.
fn check(program: &Program, manifest: &Manifest) -> Result<(), String> {
    for item in &program.items {
        let backend = &item.recipe.backend;
        if item.workload(Size::Default).timing == Timing::Build && !backend.compiles() {
            return Err(format!(
                "`timing` is `build`, but `{}` builds nothing",
                backend.name
            ));
        }
        let stated = item
            .workloads
            .iter()
            .any(|workload| !workload.input_args.is_empty());
        if stated && program.input.is_none() {
            return Err("`input_args` needs an [input] table".into());
        }
    }
    if manifest.timing != Timing::Build && manifest.variant.iter().any(|one| one.cache.is_some()) {
        return Err("`cache` needs `timing = \"build\"`".into());
    }
    Ok(())
}
