//! Builds programs outside the source tree, and keeps the binaries by the content they came from.

use std::collections::HashMap;
use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use camino::Utf8PathBuf;
use sandbox::Sandbox;
use serde::{Deserialize, Serialize};
use store::{Cache, Digest, Key, Stamp, parallel};

use crate::compile::{Compiler, Cpu};
use crate::error::{Attempt, Failure, Result, attempt};
use crate::host::Host;
use crate::plan::Buildable;
use crate::runner::Observer;
use crate::stage::{self, Area};

const CACHE_LIMIT: u64 = 2 << 30;
/// What koruc compiles afresh in every build, under its home.
const KORU_SOURCES: [&str; 2] = ["src", "koru_std"];

/// What a build gave. A backend that only runs its source has no binary.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Artifact {
    pub binary: Option<Binary>,
    /// CPU seconds, which builds that run side by side do not inflate much.
    pub compile: Option<f64>,
    pub flags: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Binary {
    #[serde(skip)]
    pub path: Utf8PathBuf,
    pub digest: Digest,
    pub size: u64,
    pub is_script: bool,
}

impl Binary {
    pub fn of(path: Utf8PathBuf, content: &[u8]) -> Self {
        let (digest, size) = (Digest::of(content), content.len() as u64);
        Self {
            path,
            digest,
            size,
            is_script: content.starts_with(b"#!"),
        }
    }
}

/// All that a build reads.
struct Inputs {
    key: Digest,
    /// Any write changes a stamp, even one that is undone before the build ends.
    stamps: Vec<Stamp>,
}

pub struct Builder<'a> {
    pub compiler: Compiler<'a>,
    pub cache: Cache,
    host: &'a Host<'a>,
    cpu_identity: String,
    /// By [`Buildable::identity`].
    built: Mutex<HashMap<Digest, Result<Artifact, Failure>>>,
}

impl<'a> Builder<'a> {
    pub fn new(compiler: Compiler<'a>, cpu_identity: String) -> Self {
        let host = compiler.host;
        let cache = Cache::new(&host.state.join("bench/cache"), CACHE_LIMIT);
        Self {
            compiler,
            cache,
            host,
            cpu_identity,
            built: Mutex::default(),
        }
    }

    /// Makes what is not in the cache, side by side.
    pub fn build_all(&self, wanted: Vec<(&Buildable, Cpu)>, observer: &dyn Observer) -> Result<()> {
        let mut missing: Vec<(Digest, &Buildable, Cpu)> = Vec::new();
        for (buildable, cpu) in wanted {
            let identity = buildable.identity(cpu);
            if self.finished(identity).is_some() || missing.iter().any(|one| one.0 == identity) {
                continue;
            }
            match self.reuse(buildable, cpu)? {
                Some(artifact) => self.finish(identity, Ok(artifact)),
                None => missing.push((identity, buildable, cpu)),
            }
        }
        let (total, done) = (missing.len(), AtomicUsize::new(0));
        if total == 0 {
            return Ok(());
        }
        observer.building(total, missing.iter().all(|task| task.2 == Cpu::Simulated));
        self.cache.trim()?;
        let make = |(identity, buildable, cpu), sandbox: &mut Sandbox| {
            self.finish(identity, self.make(buildable, cpu, sandbox)?);
            observer.progress("building", done.fetch_add(1, Ordering::Relaxed) + 1, total);
            Ok(())
        };
        let sandbox = || Sandbox::new(self.host.helper);
        let made = parallel::map_with(missing, parallel::cores(), sandbox, make);
        made.into_iter().collect()
    }

    /// The result of an earlier [`Self::build_all`].
    pub fn artifact(&self, buildable: &Buildable, cpu: Cpu) -> Result<Artifact, Failure> {
        self.finished(buildable.identity(cpu))
            .expect("it was among the wanted builds")
    }

    fn finished(&self, identity: Digest) -> Option<Result<Artifact, Failure>> {
        self.built
            .lock()
            .expect("no holder panics")
            .get(&identity)
            .cloned()
    }

    fn finish(&self, identity: Digest, result: Result<Artifact, Failure>) {
        self.built
            .lock()
            .expect("no holder panics")
            .insert(identity, result);
    }

    fn reuse(&self, buildable: &Buildable, cpu: Cpu) -> Result<Option<Artifact>> {
        let backend = &buildable.recipe.backend;
        if !backend.compiles() {
            return Ok(backend.build_commands().is_empty().then(Artifact::default));
        }
        let description = self.cache.get(self.inputs(buildable, cpu)?.key);
        let artifact = description.and_then(|json| serde_json::from_slice::<Artifact>(&json).ok());
        let Some(Artifact {
            binary: Some(binary),
            compile,
            flags,
        }) = artifact
        else {
            return Ok(None);
        };
        let path = self.binary_path(buildable, cpu);
        let restored = self.cache.restore_executable(binary.digest, &path)?;
        Ok(restored.then_some(Artifact {
            binary: Some(Binary { path, ..binary }),
            compile,
            flags,
        }))
    }

    fn make(&self, buildable: &Buildable, cpu: Cpu, sandbox: &mut Sandbox) -> Attempt<Artifact> {
        if buildable.recipe.backend.in_place.is_some() {
            return self.compiler.build_in_place(buildable, cpu, sandbox);
        }
        let before = self.inputs(buildable, cpu)?;
        let dir = stage::place(self.host, Area::Build, buildable.identity(cpu));
        let output = self.binary_path(buildable, cpu);
        let compiled = self
            .compiler
            .compile(buildable, cpu, None, &dir, &output, sandbox);
        store::remove_tree(&dir)?;
        let (artifact, content) = attempt!(compiled).into_artifact(output)?;
        if self
            .inputs(buildable, cpu)
            .is_ok_and(|after| after.stamps == before.stamps)
        {
            self.cache.put(Digest::of(&content), &content)?;
            self.cache.put(
                before.key,
                &serde_json::to_vec(&artifact).map_err(io::Error::from)?,
            )?;
        }
        Ok(Ok(artifact))
    }

    fn binary_path(&self, buildable: &Buildable, cpu: Cpu) -> Utf8PathBuf {
        stage::place(self.host, Area::Binary, buildable.identity(cpu))
    }

    /// Covers everything that `buildable` runs and reads, but not where its files are.
    pub fn key(&self, buildable: &Buildable) -> Result<Digest> {
        Ok(self.inputs(buildable, Cpu::Native)?.key)
    }

    fn inputs(&self, buildable: &Buildable, cpu: Cpu) -> Result<Inputs> {
        let Buildable {
            recipe,
            tools,
            koru,
        } = buildable;
        let mut key = Key::new("bench build");
        buildable.describe(cpu, &mut key);
        key.add(&self.cpu_identity).add_all(tools.versions.values());

        let mut files: Vec<_> = recipe
            .files
            .iter()
            .map(|file| file.origin.clone())
            .collect();
        files.extend(tools.files.iter().cloned());
        let mut trees = vec![(self.host.root, recipe.backend.inputs.clone())];
        if let Some(koru) = koru {
            key.add(koru.koruc.identity).add(koru.zig.digest);
            trees.push((&koru.koruc.home, KORU_SOURCES.map(String::from).into()));
            // It holds the Zig wrapper, which sets the mode.
            files.push(self.host.helper.to_owned());
        }
        for (base, patterns) in trees {
            let found = store::matching_files(base, &patterns)?
                .into_iter()
                .map(|entry| entry.path);
            let found: Vec<_> = found.filter(|path| base.join(path).is_file()).collect();
            key.add_all(found.iter().map(|path| path.as_str()));
            files.extend(found.iter().map(|path| base.join(path)));
        }
        let mut stamps = Vec::new();
        for file in &files {
            stamps.push(Stamp::of(&fs_err::metadata(file)?));
            key.add(self.host.index.digest(file)?);
        }
        Ok(Inputs {
            key: key.finish(),
            stamps,
        })
    }
}

impl Buildable<'_> {
    /// Tells the builds of one run apart, without reading a file.
    fn identity(&self, cpu: Cpu) -> Digest {
        let mut key = Key::new("bench build identity");
        self.describe(cpu, &mut key);
        key.add_all(self.recipe.files.iter().map(|file| file.origin.as_str()));
        key.add_all(self.recipe.backend.in_place.iter().map(|dir| dir.as_str()));
        key.add_all(self.koru.map(|koru| koru.koruc.path.as_str()));
        key.finish()
    }

    fn describe(&self, cpu: Cpu, key: &mut Key) {
        let backend = &self.recipe.backend;
        for command in backend.commands() {
            key.add_all(command);
        }
        key.add(&backend.name)
            .add_all(backend.flags.iter().flatten())
            .add_all(&backend.inputs);
        key.add_all(backend.env.iter().flat_map(|(name, value)| [name, value]));
        key.add_all(self.recipe.source.iter().map(|source| source.as_str()));
        key.add_all(self.recipe.files.iter().map(|file| file.name.as_str()));
        key.add(cpu.name());
    }
}
