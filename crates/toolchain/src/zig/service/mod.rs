//! The compile service. It answers each `zig build-exe` that reaches the wrapper, whichever stage
//! or script issued it, from the artifact cache, from a resident compiler or by a clean build.
//!
//! Zig itself reports what each compilation read. Whatever the service cannot handle is declined
//! with a reason, and the wrapper then runs the real Zig.

mod artifact_cache;
mod command;
mod compiler_process;
pub(super) mod connection;
mod elf;
mod endpoint;
mod handler;
mod incremental;
mod library;
mod optimized;
mod task;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};

use camino::{Utf8Path, Utf8PathBuf};
use store::{Digest, StatIndex};

pub use endpoint::{CompileEndpoint, CompilePolicy, CompileUsage};
pub use incremental::{INCREMENTAL_COMPILATION_SUPPORTED, NO_STACK_TRACE, RESIDENT_COMPILER};
pub use optimized::BackendRecipe;

use super::wrapper::{BuildRunnerCache, Wrapper};
use crate::Zig;
use artifact_cache::ArtifactCache;
use handler::FailedBuild;
use incremental::IncrementalCompilers;
use library::ZigLibrary;
use task::CompileTask;

/// A backend's update is a small part of a test, so workers share its 300 MB compiler.
const WORKERS_PER_BACKEND_COMPILER: usize = 4;

pub struct CompileServiceOptions<'a> {
    pub zig: &'a Zig,
    pub index: &'a StatIndex,
    /// Kept between runs, under `cache_limit` bytes.
    pub cache_directory: Utf8PathBuf,
    pub cache_limit: u64,
    /// Absent or empty, and the same path in every run.
    pub work_directory: Utf8PathBuf,
    pub worker_count: usize,
    /// Whether artifacts of earlier runs are used. This run's are stored either way.
    pub reuse_earlier_runs: bool,
    /// If false, only backends are handled, and the real Zig compiles every program.
    pub handle_programs: bool,
}

/// A shortcut that was not taken, and why.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DeclinedFastPath {
    pub fast_path: &'static str,
    pub reason: String,
}

pub struct CompileService<'a> {
    zig: &'a Zig,
    index: &'a StatIndex,
    /// `None` for a Zig whose library was not found.
    library: Option<ZigLibrary>,
    work_directory: Utf8PathBuf,
    handle_programs: bool,
    artifacts: ArtifactCache,
    build_runners: BuildRunnerCache,
    backend_compilers: Vec<Mutex<IncrementalCompilers>>,
    state: Mutex<SharedState>,
}

#[derive(Default)]
struct SharedState {
    /// By compile key. The holder compiles, and the others then find its result.
    build_locks: HashMap<Digest, Arc<Mutex<()>>>,
    /// By compile key: the backends that did not compile in this run.
    failed_builds: HashMap<Digest, FailedBuild>,
    /// Causes of errors that a resident compiler reported and a clean build reproduced.
    confirmed_causes: HashSet<Digest>,
    decline_counts: BTreeMap<DeclinedFastPath, usize>,
}

impl<'a> CompileService<'a> {
    pub fn start(options: CompileServiceOptions<'a>) -> io::Result<Self> {
        let CompileServiceOptions { zig, index, .. } = options;
        let (cache_directory, work_directory) = (options.cache_directory, options.work_directory);
        let runner_limit = options.cache_limit / 12;
        let mut build_runners =
            BuildRunnerCache::new(&cache_directory.join("runners"), runner_limit, zig);
        if !options.reuse_earlier_runs {
            build_runners.ignore_existing_entries();
        }
        let library = super::find_library_directory(&zig.path)
            .map(|directory| ZigLibrary::create(&directory, &work_directory))
            .transpose()?;
        let compiler_count = options.worker_count.div_ceil(WORKERS_PER_BACKEND_COMPILER);
        let create_compilers = |index| {
            let directory = work_directory.join(format!("backends-{index}"));
            Mutex::new(IncrementalCompilers::new(directory))
        };
        Ok(Self {
            zig,
            index,
            library,
            handle_programs: options.handle_programs,
            artifacts: ArtifactCache::new(
                &cache_directory,
                options.cache_limit - runner_limit,
                options.reuse_earlier_runs,
            ),
            build_runners,
            backend_compilers: (0..compiler_count).map(create_compilers).collect(),
            work_directory,
            state: Mutex::default(),
        })
    }

    /// Creates the `zig` that sends its compilations here, as a link to `helper`. Returns its path.
    pub fn install_wrapper(&self, helper: &Utf8Path) -> io::Result<Utf8PathBuf> {
        let wrapper = Wrapper {
            zig: self.zig.path.clone(),
            release: None,
            build_runners: Some(self.build_runners.clone()),
            reported_library: self.library.as_ref().map(|l| l.linked_directory.clone()),
        };
        wrapper.install(helper, &self.work_directory.join("bin"))
    }

    /// Counts one case of `fast_path` not being taken, for `reason`.
    pub fn record_decline(&self, fast_path: &'static str, reason: String) {
        let declined = DeclinedFastPath { fast_path, reason };
        *self
            .lock_state()
            .decline_counts
            .entry(declined)
            .or_default() += 1;
    }

    /// Stops the compilers and applies the cache's limit. Returns the counts of declined shortcuts.
    pub fn finish(self) -> io::Result<BTreeMap<DeclinedFastPath, usize>> {
        self.artifacts.trim()?;
        self.build_runners.trim()?;
        Ok(std::mem::take(&mut self.lock_state().decline_counts))
    }

    fn get_build_lock(&self, key: Digest) -> Arc<Mutex<()>> {
        self.lock_state()
            .build_locks
            .entry(key)
            .or_default()
            .clone()
    }

    fn lock_state(&self) -> MutexGuard<'_, SharedState> {
        self.state.lock().expect("no holder panics")
    }
}
