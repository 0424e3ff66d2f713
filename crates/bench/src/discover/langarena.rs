//! A LangArena checkout: its tasks are listed in `run.js` and `test.js`, and each language is one
//! binary, run as `BINARY TASK_LIST FILTER`.

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use super::{Declared, files_in, source_of};
use crate::backend::Backend;
use crate::error::{Error, Result};
use crate::program::{BuildCache, Expect, Item, Program, Recipe, Timing, Workload};

const SUITE: &str = "langarena";
const FULL_LIST: &str = "run.js";
const SMALL_LIST: &str = "test.js";

pub fn is_at(dir: &Utf8Path) -> bool {
    dir.join(FULL_LIST).is_file() && dir.join(SMALL_LIST).is_file()
}

pub fn read(dir: &Utf8Path, declared: &Declared) -> Result<Vec<Program>> {
    if declared.langarena.is_empty() {
        let advice = "declare its languages in xtask.toml, each as [bench.langarena.DIRECTORY]";
        return Err(Error::definition(
            dir,
            format!("this is a LangArena checkout; {advice}"),
        ));
    }
    let languages = declared
        .langarena
        .iter()
        .map(|(name, keys)| language(dir, name, keys, declared));
    let languages = languages.collect::<Result<Vec<_>>>()?;
    let small = TaskList::read(dir.join(SMALL_LIST))?;
    let full = TaskList::read(dir.join(FULL_LIST))?;
    let mut programs = Vec::new();
    for (name, _) in &full.tasks {
        let mut items = Vec::new();
        for recipe in &languages {
            let backend = &recipe.backend;
            // Its binaries report whole milliseconds, and most small tasks take less than one.
            let default = small.workload(name, Timing::Process)?;
            let full_size = full.workload(name, backend.timing.unwrap_or(Timing::Reported))?;
            items.push(Item {
                recipe: recipe.clone(),
                program_name: None,
                variant: None,
                departs: full.overlap(name).or_else(|| backend.departs.clone()),
                cache: BuildCache::default(),
                workloads: [default.clone(), full_size, default],
            });
        }
        let (suite, name) = (SUITE.into(), name.clone());
        programs.push(Program {
            suite,
            name,
            runs: Some(3),
            items,
            ..Program::default()
        });
    }
    Ok(programs)
}

/// A language with a `run` command is driven in its directory. Any other is a known backend, which
/// builds the `main` source there.
fn language(dir: &Utf8Path, name: &str, keys: &Backend, declared: &Declared) -> Result<Recipe> {
    let home = dir.join(name);
    let wrong = |problem| Error::definition(&home, format!("[bench.langarena.{name}]: {problem}"));
    if !home.is_dir() {
        return Err(wrong("there is no such directory".to_owned()));
    }
    let known = declared.backends.get(name);
    let mut backend = match known.filter(|_| keys.run.is_none()) {
        Some(known) => known.clone(),
        None => Backend {
            name: name.into(),
            extensions: known.and_then(|known| known.extensions.clone()),
            in_place: Some(home.clone()),
            ..Backend::default()
        },
    };
    if backend.is_koru() && backend.in_place.is_some() {
        return Err(wrong(
            "leave out `run`, so that it is built ReleaseFast".to_owned(),
        ));
    }
    backend.overlay(keys).map_err(wrong)?;
    let files = files_in(&home)?;
    if backend.in_place.is_some() {
        // Only `bench size` reads these.
        let mut recipe = Recipe {
            backend,
            source: None,
            files,
        };
        recipe.files = recipe.sources().cloned().collect();
        return Ok(recipe);
    }
    let source = source_of(&backend, "main", &files);
    let source = source.ok_or_else(|| wrong("it needs `run`, or a `main` source".to_owned()))?;
    Ok(Recipe {
        backend,
        source: Some(source),
        files,
    })
}

struct TaskList {
    path: Utf8PathBuf,
    tasks: Vec<(String, Value)>,
}

impl TaskList {
    fn read(path: Utf8PathBuf) -> Result<Self> {
        let entries: Vec<Value> = serde_json::from_str(&store::read_settings(&path)?)
            .map_err(|error| Error::definition(&path, error))?;
        let named = |entry: Value| Some((entry["name"].as_str()?.to_owned(), entry));
        let tasks = entries.into_iter().map(named).collect::<Option<_>>();
        let tasks = tasks.ok_or_else(|| Error::definition(&path, "a task has no `name`"))?;
        Ok(Self { path, tasks })
    }

    fn workload(&self, name: &str, timing: Timing) -> Result<Workload> {
        let task = self.tasks.iter().find(|(known, _)| known == name);
        let (_, settings) =
            task.ok_or_else(|| Error::definition(&self.path, format!("it lacks task {name}")))?;
        Ok(Workload {
            timing,
            args: vec![self.path.to_string(), name.to_owned()],
            expect: Expect::ArenaTask {
                name: name.to_owned(),
                settings: settings.to_string(),
            },
            ..Workload::default()
        })
    }

    /// The filter is a substring, so a name can select a second task as well.
    fn overlap(&self, name: &str) -> Option<String> {
        let filter = name.to_lowercase();
        let mut others = self.tasks.iter().map(|(other, _)| other);
        let other =
            others.find(|other| *other != name && other.to_lowercase().contains(&filter))?;
        Some(format!(
            "Its process also runs {other}, which whole-process figures include."
        ))
    }
}
