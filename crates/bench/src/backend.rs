//! How a backend builds and runs a program, and the four that need no settings.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;

use crate::program::Timing;

/// The backend that koruc builds. It has no build commands, so that nothing can change its mode.
pub const KORU: &str = "koru";

/// A backend's table in `xtask.toml` or `bench.toml`. A key left out is inherited.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Backend {
    #[serde(skip)]
    pub name: String,
    pub extensions: Option<Vec<String>>,
    pub build: Option<Vec<Vec<String>>>,
    pub run: Option<Vec<String>>,
    pub version: Option<Vec<String>>,
    /// Globs from the root: further files that the build reads.
    pub inputs: Vec<String>,
    /// For koruc.
    pub flags: Option<Vec<String>>,
    pub env: BTreeMap<String, String>,
    pub args: Option<Vec<String>>,
    pub timing: Option<Timing>,
    pub departs: Option<String>,
    /// The directory in which it builds and runs, for a suite that is driven in place.
    #[serde(skip)]
    pub in_place: Option<Utf8PathBuf>,
}

impl Backend {
    pub fn is_koru(&self) -> bool {
        self.name == KORU
    }

    /// Whether it uses the Zig that is pinned for benchmarks.
    pub fn needs_zig(&self) -> bool {
        self.commands().flatten().any(|word| word.contains("{zig}"))
    }

    pub fn extensions(&self) -> &[String] {
        self.extensions.as_deref().unwrap_or_default()
    }

    pub(crate) fn build_commands(&self) -> &[Vec<String>] {
        self.build.as_deref().unwrap_or_default()
    }

    /// Whether there is an `{output}` to make and to cache.
    pub(crate) fn compiles(&self) -> bool {
        self.in_place.is_none() && (self.is_koru() || !self.build_commands().is_empty())
    }

    /// Whether a file of this name is in its language.
    pub(crate) fn has_extension_of(&self, name: &Utf8Path) -> bool {
        let mut extensions = self.extensions().iter();
        extensions.any(|extension| name.extension() == Some(extension))
    }

    /// Build commands first, then the run command and the version command.
    pub(crate) fn commands(&self) -> impl Iterator<Item = &Vec<String>> {
        self.build_commands()
            .iter()
            .chain(&self.run)
            .chain(&self.version)
    }

    pub(crate) fn has_tools_of(&self, other: &Self) -> bool {
        (&self.name, &self.env) == (&other.name, &other.env) && self.commands().eq(other.commands())
    }

    /// Takes the keys that `other` states.
    pub(crate) fn overlay(&mut self, other: &Self) -> Result<(), String> {
        let other = other.clone();
        self.extensions = other.extensions.or(self.extensions.take());
        self.build = other.build.or(self.build.take());
        self.run = other.run.or(self.run.take());
        self.version = other.version.or(self.version.take());
        self.inputs.extend(other.inputs);
        self.flags = other.flags.or(self.flags.take());
        self.env.extend(other.env);
        self.args = other.args.or(self.args.take());
        self.timing = other.timing.or(self.timing);
        self.departs = other.departs.or(self.departs.take());
        self.check()
            .map_err(|problem| format!("backend `{}`: {problem}", self.name))
    }

    fn check(&self) -> Result<(), &'static str> {
        if self.commands().any(Vec::is_empty) {
            Err("a command is empty")
        } else if self.is_koru() && self.build.is_some() {
            Err(
                "its build is fixed, so that it is always ReleaseFast; `flags` passes flags to koruc",
            )
        } else if !self.is_koru() && self.flags.is_some() {
            Err("`flags` is for koruc; put flags in `build`")
        } else if !self.compiles() && self.run.is_none() {
            Err("it needs `build` or `run`")
        } else if self
            .extensions()
            .iter()
            .any(|extension| extension.starts_with('.'))
        {
            Err("write `extensions` without the dot")
        } else {
            Ok(())
        }
    }
}

/// The known backends: the built-in ones, then the others by name.
#[derive(Clone, Debug)]
pub struct Backends(Vec<Backend>);

impl Backends {
    pub fn new(declared: &BTreeMap<String, Backend>) -> Result<Self, String> {
        Self(built_in()).overlaid(declared)
    }

    pub fn get(&self, name: &str) -> Option<&Backend> {
        self.iter().find(|backend| backend.name == name)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Backend> {
        self.0.iter()
    }

    pub(crate) fn overlaid(&self, declared: &BTreeMap<String, Backend>) -> Result<Self, String> {
        let mut all = self.0.clone();
        for (name, declaration) in declared {
            let at = all
                .iter()
                .position(|backend| backend.name == *name)
                .unwrap_or_else(|| {
                    all.push(Backend {
                        name: name.clone(),
                        ..Backend::default()
                    });
                    all.len() - 1
                });
            all[at].overlay(declaration)?;
        }
        Ok(Self(all))
    }
}

fn built_in() -> Vec<Backend> {
    let words = |line: &str| line.split(' ').map(String::from).collect::<Vec<_>>();
    let compiler = |name: &str, extension, build: &str, version| Backend {
        name: name.into(),
        extensions: Some(words(extension)),
        build: Some(vec![words(build)]),
        version: Some(words(version)),
        ..Backend::default()
    };
    let rust = "rustc --edition 2024 -C opt-level=3 -C codegen-units=1 -C panic=abort \
                -C strip=symbols -C target-cpu={cpu} -o {output} {source}";
    let zig = "{zig} build-exe -O ReleaseFast -fstrip -mcpu {zig_cpu} -femit-bin={output} {source}";
    let c = if cfg!(target_arch = "x86_64") {
        "cc -O3 -march={cpu} -o {output} {source} -lm"
    } else {
        "cc -O3 -mcpu={cpu} -o {output} {source} -lm"
    };
    vec![
        Backend {
            name: KORU.into(),
            extensions: Some(words("kz k")),
            ..Backend::default()
        },
        compiler("rust", "rs", rust, "rustc --version"),
        compiler("zig", "zig", zig, "{zig} version"),
        compiler("c", "c", c, "cc --version"),
    ]
}
