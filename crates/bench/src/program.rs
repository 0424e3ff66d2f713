//! A benchmark as the runner sees it, whichever layout it was read from.

use std::collections::BTreeMap;
use std::fmt;

use camino::Utf8PathBuf;
use serde::Deserialize;

use crate::backend::Backend;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub suite: String,
    pub name: String,
    pub about: String,
    pub nightly: bool,
    pub runs: Option<u32>,
    pub warmup: Option<u32>,
    /// Whether `--instructions auto` falls back on Valgrind: not for a size that others chose.
    pub suits_valgrind: bool,
    pub notify_port: Option<u16>,
    pub koru_syntax: Option<KoruSyntax>,
    /// What a run finds in its directory.
    pub files: Vec<SourceFile>,
    pub input: Option<Input>,
    pub items: Vec<Item>,
}

impl Program {
    pub fn id(&self) -> String {
        format!("{}/{}", self.suite, self.name)
    }

    /// Each backend's name, once, in order.
    pub fn backends(&self) -> Vec<&str> {
        unique(
            self.items
                .iter()
                .map(|item| item.recipe.backend.name.as_str()),
        )
    }

    /// The files in `backend`'s language that its builds read, shared ones too.
    pub fn sources(&self, backend: &str) -> Vec<&SourceFile> {
        let recipes = self.items.iter().map(|item| &item.recipe);
        unique(
            recipes
                .filter(|recipe| recipe.backend.name == backend)
                .flat_map(Recipe::sources),
        )
    }

    /// Every mention of a file, so that a caller can point `origin` at another copy.
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut SourceFile> {
        let recipes = self.items.iter_mut().map(|item| &mut item.recipe);
        self.files
            .iter_mut()
            .chain(recipes.flat_map(|recipe| &mut recipe.files))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// Its path in the directory of a build or a run.
    pub name: Utf8PathBuf,
    pub origin: Utf8PathBuf,
}

/// What one build is made from.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    pub backend: Backend,
    pub source: Option<Utf8PathBuf>,
    pub files: Vec<SourceFile>,
}

impl Recipe {
    pub(crate) fn sources(&self) -> impl Iterator<Item = &SourceFile> {
        self.files
            .iter()
            .filter(|file| self.backend.has_extension_of(&file.name))
    }
}

/// A file that a generator prints.
#[derive(Clone, Debug)]
pub struct Input {
    pub generator: Recipe,
    pub file: Utf8PathBuf,
}

/// One variant on one backend: what a record is about.
#[derive(Clone, Debug)]
pub struct Item {
    pub recipe: Recipe,
    /// Its own name in records, when the program is only a group of commands.
    pub program_name: Option<String>,
    pub variant: Option<String>,
    pub departs: Option<String>,
    pub cache: BuildCache,
    /// In the order of [`Size::ALL`].
    pub workloads: [Workload; 3],
}

impl Item {
    pub fn workload(&self, size: Size) -> &Workload {
        &self.workloads[size as usize]
    }

    pub fn times_its_build(&self) -> bool {
        self.workload(Size::Default).timing == Timing::Build
    }

    /// Whether the two outputs are judged together: as parts of one split, or as two that must agree.
    pub(crate) fn is_checked_with(&self, other: &Self, size: Size) -> bool {
        match (&self.workload(size).expect, &other.workload(size).expect) {
            (Expect::Agreement, Expect::Agreement) => self.variant == other.variant,
            (Expect::Part { parts, .. }, Expect::Part { parts: others, .. }) => {
                parts == others && self.recipe.backend.name == other.recipe.backend.name
            }
            _ => false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Workload {
    pub timing: Timing,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub stdin: Option<Feed>,
    pub input_args: Vec<String>,
    pub expect: Expect,
    pub tolerance: Option<f64>,
    pub counters: BTreeMap<String, u64>,
}

#[derive(Clone, Debug)]
pub enum Feed {
    File(Utf8PathBuf),
    Text(String),
}

/// What a run must print, besides exiting with 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Expect {
    #[default]
    Anything,
    Output(Vec<u8>),
    /// Whatever the other backends of its variant print.
    Agreement,
    /// One of `parts` outputs whose numbers add up to those of `whole`.
    Part {
        parts: u32,
        whole: Vec<u8>,
    },
    /// LangArena's line for this task. `settings` is the task's entry in the task list.
    ArenaTask {
        name: String,
        settings: String,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Size {
    #[default]
    Default,
    Full,
    Simulated,
}

impl Size {
    pub const ALL: [Self; 3] = [Self::Default, Self::Full, Self::Simulated];

    pub fn name(self) -> &'static str {
        ["default", "full", "simulated"][self as usize]
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Timing {
    #[default]
    Process,
    Notify,
    Reported,
    Build,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BuildCache {
    #[default]
    Cold,
    Warm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum KoruSyntax {
    May,
}

/// Keeps the first of equal values.
pub fn unique<T: PartialEq>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for value in values {
        if !kept.contains(&value) {
            kept.push(value);
        }
    }
    kept
}
