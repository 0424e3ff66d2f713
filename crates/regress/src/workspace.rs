//! Where a run happens, and how it is to be done.

use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use store::{Cache, SharedCache, StatIndex};
use toolchain::{Koru, OptimizedBuild};

use crate::koru::OptimizedCompilerUse;
use crate::{Error, LaneOptions, Result};

pub struct Workspace<'a> {
    pub root: &'a Utf8Path,
    /// This command's part of the state directory.
    pub state: Utf8PathBuf,
    /// The program that serves as the sandbox's helper and as the Zig wrapper.
    pub helper: Utf8PathBuf,
    pub index: &'a StatIndex,
    pub koru: Option<Koru>,
    /// When the compilers were identified. One that is replaced later no longer fits its keys.
    pub opened: SystemTime,
    pub shared_cache: Option<SharedCache>,
    pub options: Options,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub jobs: usize,
    pub cache: CacheUse,
    /// Bytes, for results and compiled artifacts together.
    pub cache_limit: u64,
    pub check_leaks: bool,
    pub lanes: LaneOptions,
    pub resident: bool,
    /// Whether the files that a Koru test opens are traced, where the system allows it.
    pub trace: bool,
    pub optimized_compiler: OptimizedCompilerUse,
    /// `None` unless the host has commands for both builds of koruc.
    pub optimized_build: Option<OptimizedBuild>,
    pub keep_artifacts: bool,
    pub run_todo: bool,
    /// For a test's program.
    pub timeout: Duration,
    pub address_space: Option<u64>,
    /// For each compiler stage, and for `post.sh`.
    pub build_timeout: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CacheUse {
    On,
    /// Every test runs, with compiled artifacts reused.
    Rerun,
    /// Nothing of an earlier run is reused.
    Off,
    /// Every test runs with clean builds, and is compared with what the cache holds.
    Verify,
}

impl Workspace<'_> {
    pub(crate) fn koru(&self) -> Result<&Koru> {
        self.koru
            .as_ref()
            .ok_or_else(|| Error::Usage("a Koru test needs koruc".to_owned()))
    }

    pub(crate) fn result_cache(&self) -> Cache {
        Cache::new(&self.state.join("results"), self.options.cache_limit / 4)
    }

    pub(crate) fn artifact_limit(&self) -> u64 {
        self.options.cache_limit / 4 * 3
    }

    /// Everything that a run needs only while it lasts.
    pub(crate) fn work_dir(&self) -> Utf8PathBuf {
        self.state.join("work")
    }
}
