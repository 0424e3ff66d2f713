//! The checkout as `regress` sees it: its suites, its state, and the flags and settings together.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow, bail, ensure};
use camino::{Utf8Component, Utf8PathBuf};
use regress::{
    CacheUse, CommandCompiler, KoruRunLock, OptimizedCompilerUse, Options, Suite, Test, Workspace,
};
use store::{Lock, SharedCache, StatIndex};
use toolchain::Koru;

use super::args::OptimizedCompilerArg;
use super::{Args, variables};
use crate::exit::Exit;
use crate::output::noteln;
use crate::root::{self, Root};
use crate::settings::{self, regress::SuiteSettings};
use crate::{Global, tools};

pub use regress::snapshots::SNAPSHOT_DIR;

/// A Koru checkout's own suite, which needs no settings.
pub const KORU_SUITE_DIR: &str = "tests/regression";

pub struct Host<'a> {
    pub root: &'a Root,
    pub global: &'a Global,
    pub args: &'a Args,
    pub state: Utf8PathBuf,
}

impl<'a> Host<'a> {
    pub fn new(root: &'a Root, global: &'a Global, args: &'a Args) -> Result<Self> {
        Ok(Self {
            root,
            global,
            args,
            state: root.state_dir()?.join("regress"),
        })
    }

    pub fn suites(&self) -> Result<Vec<Arc<Suite>>> {
        let mut declared = self.root.settings.regress.suite.clone();
        if root::is_koru_checkout(&self.root.path)
            && !declared.iter().any(|suite| suite.dir == KORU_SUITE_DIR)
        {
            let name = if declared.iter().any(|suite| suite.name == "koru") {
                "regression"
            } else {
                "koru"
            };
            let (name, dir) = (name.to_owned(), KORU_SUITE_DIR.into());
            declared.insert(
                0,
                SuiteSettings {
                    name,
                    dir,
                    entry: None,
                    build: None,
                    inputs: vec![],
                    env: vec![],
                },
            );
        }
        let file = self.root.path.join(settings::FILE_NAME);
        ensure!(
            !declared.is_empty(),
            "no suite: {file} has no [[regress.suite]], and this is no Koru checkout"
        );
        let suite = |(at, suite): (usize, &SuiteSettings)| {
            let context = || format!("{file}: the suite `{}`", suite.name);
            self.suite(suite, &declared[..at], declared.len() > 1)
                .map(Arc::new)
                .with_context(context)
        };
        declared.iter().enumerate().map(suite).collect()
    }

    fn suite(
        &self,
        declared: &SuiteSettings,
        earlier: &[SuiteSettings],
        has_company: bool,
    ) -> Result<Suite> {
        let SuiteSettings { name, dir, .. } = declared;
        let dir: Utf8PathBuf = dir
            .components()
            .filter(|part| *part != Utf8Component::CurDir)
            .collect();
        let is_inside = dir
            .components()
            .all(|part| matches!(part, Utf8Component::Normal(_)))
            && dir != "";
        ensure!(
            is_inside,
            "`dir` must be a directory inside the root, given from the root"
        );
        ensure!(
            self.root.path.join(&dir).is_dir(),
            "there is no directory {}",
            self.root.path.join(&dir)
        );
        ensure!(
            !name.is_empty() && !name.starts_with('.') && !name.contains('/'),
            "`name` must be usable as a directory's name"
        );
        ensure!(
            !earlier.iter().any(|other| other.name == *name),
            "another suite has this name"
        );
        let overlaps =
            |other: &SuiteSettings| other.dir.starts_with(&dir) || dir.starts_with(&other.dir);
        ensure!(
            !earlier.iter().any(overlaps),
            "its directory overlaps another suite's"
        );
        for pattern in &declared.inputs {
            ensure!(
                !pattern.starts_with('/') && glob::Pattern::new(pattern).is_ok(),
                "`inputs` holds `{pattern}`, which is no glob from the root"
            );
        }
        let command = match (&declared.entry, &declared.build) {
            (None, None) => None,
            (Some(entry), Some(build)) if !build.is_empty() => Some(CommandCompiler {
                entry: entry.clone(),
                build: build.clone(),
            }),
            _ => bail!("give both `entry` and a `build` command, or neither for a Koru suite"),
        };
        // Koru's own ids stay as its snapshots and website know them.
        let id_prefix = if has_company && dir != KORU_SUITE_DIR {
            format!("{name}/")
        } else {
            String::new()
        };
        Ok(Suite {
            name: name.clone(),
            dir,
            id_prefix,
            command,
            inputs: declared.inputs.clone(),
            env: declared.env.clone(),
        })
    }

    /// Every suite's, in the order of the suites.
    pub fn discover(&self, suites: &[Arc<Suite>]) -> Result<Vec<Test>> {
        let mut tests = Vec::new();
        for suite in suites {
            let found = regress::discover(&self.root.path, suite)?;
            // A wrong `entry` would otherwise be a run that passes.
            ensure!(
                !found.is_empty(),
                "the suite `{}` has no test in {}; see its `dir` and `entry` in {}",
                suite.name,
                self.root.path.join(&suite.dir),
                settings::FILE_NAME
            );
            tests.extend(found);
        }
        Ok(tests)
    }

    /// Two runs in one checkout would share scratch trees and logs. The locks are released in the
    /// order of the tuple.
    pub fn lock(&self) -> Result<(Option<KoruRunLock>, Lock)> {
        let waiting = || noteln!("waiting for another `regress` in this checkout to finish");
        let own_lock = Lock::acquire(&self.state.with_extension("lock"), waiting)?;
        let koru_lock = root::is_koru_checkout(&self.root.path).then(|| {
            KoruRunLock::acquire(&self.root.path, |path, pid| {
                noteln!("waiting for process {pid} to release {path}");
            })
        });
        Ok((koru_lock.transpose()?, own_lock))
    }

    pub fn clean(&self) -> Result<Exit> {
        let _lock = self.lock()?;
        store::remove_tree(&self.state)?;
        noteln!("removed {}", self.state);
        Ok(Exit::Ok)
    }

    pub fn koru(&self, index: &StatIndex) -> Result<Option<Koru>> {
        tools::koru(self.root, self.global, index, self.args.no_rebuild)
    }

    pub fn workspace<'b>(
        &'b self,
        index: &'b StatIndex,
        koru: Option<Koru>,
    ) -> Result<Workspace<'b>> {
        let url = std::env::var("KORU_XTASK_CACHE_URL").ok().or(self
            .root
            .settings
            .regress
            .shared_cache
            .clone());
        let token = std::env::var("KORU_XTASK_CACHE_TOKEN")
            .ok()
            .filter(|token| !token.is_empty());
        let writable = std::env::var("KORU_XTASK_CACHE_WRITE")
            .is_ok_and(|value| ["1", "true"].contains(&value.as_str()));
        Ok(Workspace {
            root: &self.root.path,
            state: self.state.clone(),
            helper: root::own_executable()?,
            index,
            koru,
            opened: SystemTime::now(),
            shared_cache: url
                .filter(|url| !url.is_empty())
                .map(|url| SharedCache::new(&url, token, writable)),
            options: self.options()?,
        })
    }

    fn select_optimized_compiler_use(&self) -> OptimizedCompilerUse {
        // Upstream's harness passes this variable to the build of koruc.
        let is_requested = std::env::var("KORU_OPTIMIZE")
            .is_ok_and(|mode| mode.starts_with("Release"))
            && self.root.settings.toolchain.rebuild_optimized.is_some();
        match self.args.optimized_compiler {
            Some(OptimizedCompilerArg::Never) => OptimizedCompilerUse::Never,
            Some(OptimizedCompilerArg::Always) => OptimizedCompilerUse::Always,
            None if is_requested => OptimizedCompilerUse::Always,
            Some(OptimizedCompilerArg::Auto) | None => OptimizedCompilerUse::Auto,
        }
    }

    fn options(&self) -> Result<Options> {
        let (args, settings) = (self.args, &self.root.settings.regress);
        let size = |key: &str, text: &str| {
            sandbox::parse_size(text)
                .map_err(|cause| anyhow!("{}: regress.{key}: {cause}", settings::FILE_NAME))
        };
        let cache = match args {
            Args {
                verify_cache: true, ..
            } => CacheUse::Verify,
            Args { no_cache: true, .. } => CacheUse::Off,
            _ if args.failed || args.keep_artifacts => CacheUse::Rerun,
            _ => CacheUse::On,
        };
        let (timeout, build_timeout) = variables::resolve_timeouts(args, settings)?;
        Ok(Options {
            jobs: args.jobs.map_or_else(store::parallel::cores, usize::from),
            cache,
            cache_limit: size("cache_size", &settings.cache_size)?,
            check_leaks: !args.ignore_leaks,
            lanes: variables::resolve_lanes(args),
            resident: settings.resident && !args.no_resident,
            trace: settings.trace,
            optimized_compiler: self.select_optimized_compiler_use(),
            optimized_build: self.root.settings.toolchain.get_optimized_build(),
            keep_artifacts: args.keep_artifacts,
            run_todo: args.run_todo,
            timeout,
            address_space: Some(args.cap.map_or_else(|| size("cap", &settings.cap), Ok)?)
                .filter(|&cap| cap > 0),
            build_timeout,
        })
    }
}

/// The value of a key of the `[regress]` table.
pub fn seconds(key: &str, value: f64) -> Result<Duration> {
    in_range(value).with_context(|| format!("{}: regress.{key}", settings::FILE_NAME))
}

pub fn in_range(value: f64) -> Result<Duration> {
    ensure!(
        (0.001..=1e6).contains(&value),
        "{value} is not from 0.001 to 1000000 seconds"
    );
    Ok(Duration::from_secs_f64(value))
}
