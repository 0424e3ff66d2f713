//! Runs one backend's build, with no cache of ours.

use std::collections::BTreeMap;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use sandbox::{Limits, Outcome, Sandbox, Streams};
use toolchain::{BuildRunnerCache, Koru, WholeBuild, ZigCache};

use crate::backend::Backend;
use crate::build::{Artifact, Binary};
use crate::error::{Attempt, Failure, Result, attempt};
use crate::host::{Host, check_ending, job_of, succeed, with_excerpt};
use crate::plan::Buildable;
use crate::program::BuildCache;
use crate::stage;

const BUILD_RUNNERS_LIMIT: u64 = 256 << 20;

/// The processor that a program is built for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cpu {
    Native,
    /// One whose every instruction Valgrind knows.
    Simulated,
}

impl Cpu {
    /// As GCC and rustc spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Simulated if cfg!(target_arch = "x86_64") => "x86-64-v3",
            Self::Simulated => "generic",
        }
    }

    fn zig_name(self) -> String {
        self.name().replace('-', "_")
    }
}

/// What a build cost, and how it was made.
#[derive(Default)]
pub struct Compiled {
    pub wall: Duration,
    pub cpu: Duration,
    pub peak_rss: u64,
    flags: Vec<String>,
}

impl Compiled {
    /// Describes the binary at `output`, and gives its content.
    pub fn into_artifact(self, output: Utf8PathBuf) -> Result<(Artifact, Vec<u8>)> {
        let content = fs_err::read(&output)?;
        let binary = Some(Binary::of(output, &content));
        Ok((
            Artifact {
                binary,
                compile: Some(self.cpu.as_secs_f64()),
                flags: self.flags,
            },
            content,
        ))
    }

    fn add(&mut self, outcome: &Outcome) {
        self.wall += outcome.wall;
        self.cpu += outcome.cpu;
        self.peak_rss = self.peak_rss.max(outcome.peak_rss);
    }
}

pub struct Compiler<'a> {
    pub host: &'a Host<'a>,
    pub limits: Limits,
}

impl Compiler<'_> {
    /// Builds in `dir`, and leaves the binary at `output`. A warm build keeps what is in `dir`.
    /// One that is `timed` takes no shortcut that a build by hand would not.
    pub fn compile(
        &self,
        buildable: &Buildable,
        cpu: Cpu,
        timed: Option<BuildCache>,
        dir: &Utf8Path,
        output: &Utf8Path,
        sandbox: &mut Sandbox,
    ) -> Attempt<Compiled> {
        let recipe = buildable.recipe;
        let (sources, made) = (dir.join("source"), dir.join("program"));
        if timed == Some(BuildCache::Cold) {
            store::remove_tree(dir)?;
        }
        if !sources.exists() {
            stage::copy_files(&recipe.files, &sources)?;
        }
        let compiled = match buildable.koru {
            Some(koru) => self.run_koruc(koru, buildable, cpu, timed, dir, sandbox)?,
            None => {
                let mut env = self.host.build_env(&recipe.backend);
                if timed == Some(BuildCache::Cold) {
                    env.insert("ZIG_GLOBAL_CACHE_DIR".into(), dir.join("zig-cache").into());
                }
                let source = recipe.source.as_ref().map_or("", |source| source.as_str());
                let files = [("{source}", source), ("{output}", made.as_str())];
                self.run_commands(&recipe.backend, cpu, &files, &sources, &env, sandbox)?
            }
        };
        let compiled = compiled.and_then(|compiled| {
            let nothing = || Failure::Failed("it succeeded, but left no file at {output}".into());
            made.is_file().then_some(compiled).ok_or_else(nothing)
        });
        if compiled.is_ok() {
            stage::move_binary(&made, output)?;
        }
        Ok(compiled.map_err(failed_build))
    }

    /// The backend's own build tool decides what is out of date, so its time says nothing.
    pub fn build_in_place(
        &self,
        buildable: &Buildable,
        cpu: Cpu,
        sandbox: &mut Sandbox,
    ) -> Attempt<Artifact> {
        let backend = &buildable.recipe.backend;
        let dir = backend.in_place.as_deref().unwrap_or(self.host.root);
        let env = self.host.build_env(backend);
        let compiled = self.run_commands(backend, cpu, &[], dir, &env, sandbox)?;
        let artifact = |compiled: Compiled| Artifact {
            flags: compiled.flags,
            ..Artifact::default()
        };
        Ok(compiled.map(artifact).map_err(failed_build))
    }

    fn run_commands(
        &self,
        backend: &Backend,
        cpu: Cpu,
        files: &[(&str, &str)],
        dir: &Utf8Path,
        env: &BTreeMap<String, String>,
        sandbox: &mut Sandbox,
    ) -> Attempt<Compiled> {
        let zig_cpu = cpu.zig_name();
        let values = [files, &[("{cpu}", cpu.name()), ("{zig_cpu}", &zig_cpu)]].concat();
        let mut compiled = Compiled::default();
        for command in backend.build_commands() {
            let mut job = job_of(&self.host.expand(command, &values), dir, self.limits);
            (job.env, job.streams) = (env.clone(), Streams::Merged);
            let name = job.program.file_name().unwrap_or_default();
            let outcome = succeed(sandbox, &job).map(|ran| ran.map_err(|why| why.context(name)));
            compiled.add(&attempt!(outcome));
            let line = command.join(" ").replace("{zig}", "zig");
            compiled.flags.push(
                line.replace("{cpu}", cpu.name())
                    .replace("{zig_cpu}", &zig_cpu),
            );
        }
        Ok(Ok(compiled))
    }

    fn run_koruc(
        &self,
        koru: &Koru,
        buildable: &Buildable,
        cpu: Cpu,
        timed: Option<BuildCache>,
        dir: &Utf8Path,
        sandbox: &mut Sandbox,
    ) -> Attempt<Compiled> {
        let recipe = buildable.recipe;
        let source = recipe.source.clone().unwrap_or_default();
        let names = recipe.files.iter().map(|file| file.name.clone());
        let flags = recipe.backend.flags.as_deref().unwrap_or_default();
        let zig_cpu = (cpu == Cpu::Simulated).then(|| cpu.zig_name());
        let build = WholeBuild {
            source: &dir.join("source").join(&source),
            siblings: &names.filter(|name| *name != source).collect::<Vec<_>>(),
            flags,
            output: &dir.join("program"),
            scratch: dir,
            cpu: zig_cpu.as_deref(),
            zig_cache: if timed == Some(BuildCache::Cold) {
                ZigCache::Cold
            } else {
                ZigCache::Warm
            },
            build_runners: timed
                .is_none()
                .then(|| self.build_runners(koru))
                .transpose()?,
            limits: self.limits,
        };
        let built = koru.build_release(&build, sandbox)?;
        let ending = check_ending(&built.outcome, self.limits);
        attempt!(ending.map(|ending| ending.map_err(|why| why.context("koruc"))));
        let forced = match built.result {
            Ok(forced) => forced,
            Err(why) => {
                return Ok(Err(Failure::Failed(with_excerpt(
                    why,
                    &built.outcome.stdout,
                ))));
            }
        };
        let koruc = [&["koruc".to_owned(), source.into()], flags]
            .concat()
            .join(" ");
        let mut compiled = Compiled {
            flags: vec![koruc, forced],
            ..Compiled::default()
        };
        compiled.add(&built.outcome);
        Ok(Ok(compiled))
    }

    /// Compiling Zig's build runner is nearly half of a Koru build, and gives the same every time.
    fn build_runners(&self, koru: &Koru) -> Result<BuildRunnerCache> {
        let dir = self.host.state.join("bench/build-runners");
        let cache = BuildRunnerCache::new(&dir, BUILD_RUNNERS_LIMIT, &koru.zig);
        cache.trim()?;
        Ok(cache)
    }
}

fn failed_build(failure: Failure) -> Failure {
    failure.context("build")
}
