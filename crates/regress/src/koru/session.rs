//! What the workers of one run share for Koru tests: the compile service and the optimised koruc.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, OnceLock};

use camino::{Utf8Path, Utf8PathBuf};
use toolchain::{
    CompileEndpoint, CompileService, CompileServiceOptions, DeclinedFastPath,
    INCREMENTAL_COMPILATION_SUPPORTED, Inspector, Koru, OptimizedBuild,
};

use super::optimized::{OptimizedCompilerUse, is_build_worthwhile};
use crate::{CacheUse, Error, Result, Workspace};

const OPTIMIZED_KORUC: &str = "the optimised koruc";
const TEMPORARY_PREFIX: &str = "koru-xtask-";
/// A longer parent would leave no room for a socket's name.
const MAX_TEMPORARY_PARENT_LENGTH: usize = 64;

/// How a run's Koru tests used the fast paths.
#[derive(Debug, Default)]
pub struct FastPathReport {
    pub optimized_koruc_count: usize,
    pub optimized_backend_count: usize,
    /// Tests whose earlier result was reused because the output of stage A was unchanged.
    pub stopped_after_frontend_count: usize,
    /// The same for the output of stage C.
    pub stopped_after_backend_count: usize,
    /// Tests that ran again with the plain koruc and clean builds.
    pub confirmed_count: usize,
    pub decline_counts: BTreeMap<DeclinedFastPath, usize>,
}

pub(crate) struct KoruSession<'a> {
    workspace: &'a Workspace<'a>,
    pub koru: &'a Koru,
    pub compile_service: CompileService<'a>,
    pub use_incremental: bool,
    wrapped_zig: Utf8PathBuf,
    zig_global_cache: Utf8PathBuf,
    /// Outside the checkout, whose `koru.json` and `build.zig` a tool in it would otherwise find.
    temporary_directory: Utf8PathBuf,
    optimized_koruc: OnceLock<Utf8PathBuf>,
    /// The optimised build that this run has to make.
    pub pending_build: Option<&'a OptimizedBuild>,
    report: Mutex<FastPathReport>,
}

impl<'a> KoruSession<'a> {
    /// Prepares a run of `test_count` Koru tests. The work directory must be empty.
    pub fn start(workspace: &'a Workspace<'a>, test_count: usize) -> Result<Self> {
        let (koru, options) = (workspace.koru()?, &workspace.options);
        let is_verifying = options.cache == CacheUse::Verify;
        let compile_service = CompileService::start(CompileServiceOptions {
            zig: &koru.zig,
            index: workspace.index,
            cache_directory: workspace.state.join("artifacts"),
            cache_limit: workspace.artifact_limit(),
            work_directory: workspace.work_dir(),
            worker_count: options.jobs,
            reuse_earlier_runs: matches!(options.cache, CacheUse::On | CacheUse::Rerun),
            handle_programs: !is_verifying,
        })?;
        // A resident compiler's first build costs as much as a clean one.
        let use_incremental = options.resident && !is_verifying && test_count > options.jobs;
        if use_incremental && !INCREMENTAL_COMPILATION_SUPPORTED {
            let reason = "it needs x86-64 Linux".to_owned();
            compile_service.record_decline(toolchain::RESIDENT_COMPILER, reason);
        }
        let mut session = Self {
            workspace,
            koru,
            wrapped_zig: compile_service.install_wrapper(&workspace.helper)?,
            compile_service,
            use_incremental: use_incremental && INCREMENTAL_COMPILATION_SUPPORTED,
            zig_global_cache: toolchain::zig_global_cache()?,
            temporary_directory: create_temporary_directory(workspace)?,
            optimized_koruc: OnceLock::new(),
            pending_build: None,
            report: Mutex::default(),
        };
        if !is_verifying {
            session.pending_build = session.select_optimized_koruc(test_count)?;
        }
        Ok(session)
    }

    /// Removes the temporary directory of the last run in `workspace`, even if that was killed.
    pub fn remove_temporary_directory(workspace: &Workspace) -> Result<()> {
        let target = get_temporary_link(workspace).read_link_utf8().ok();
        let is_ours = |path: &Utf8PathBuf| {
            path.file_name()
                .is_some_and(|name| name.starts_with(TEMPORARY_PREFIX))
        };
        Ok(target
            .filter(is_ours)
            .map_or(Ok(()), |path| store::remove_tree(&path))?)
    }

    /// Builds the optimised koruc. Unless it is required, a failure only declines that fast path.
    pub fn build_optimized_koruc(&self, build: &OptimizedBuild) -> Result<()> {
        match self
            .create_inspector()
            .build_optimized_koruc(build, self.koru)
        {
            Ok(path) => drop(self.optimized_koruc.set(path)),
            Err(_) if sandbox::interrupted() => {}
            Err(error) if self.requires_optimized_koruc() => return Err(error.into()),
            Err(error) => self
                .compile_service
                .record_decline(OPTIMIZED_KORUC, error.to_string()),
        }
        Ok(())
    }

    pub fn may_optimize_backends(&self) -> bool {
        let options = &self.workspace.options;
        options.optimized_compiler != OptimizedCompilerUse::Never
            && options.cache != CacheUse::Verify
    }

    pub fn requires_optimized_koruc(&self) -> bool {
        self.workspace.options.optimized_compiler == OptimizedCompilerUse::Always
    }

    /// `None` until it has been built.
    pub fn get_optimized_koruc(&self) -> Option<&Utf8Path> {
        self.optimized_koruc.get().map(Utf8PathBuf::as_path)
    }

    pub fn bind_endpoint(&self, worker_index: usize) -> Result<CompileEndpoint<'_>> {
        let socket_path = self
            .temporary_directory
            .join(format!("{worker_index}.sock"));
        Ok(CompileEndpoint::bind(
            &self.compile_service,
            worker_index,
            &socket_path,
        )?)
    }

    pub fn get_temporary_directory(&self, worker_index: usize) -> Utf8PathBuf {
        self.temporary_directory.join(worker_index.to_string())
    }

    /// Returns the variables of a test whose scratch tree is at `root`, and that uses `koruc`.
    pub fn build_environment(
        &self,
        root: &Utf8Path,
        koruc: &Utf8Path,
        temporary_directory: &Utf8Path,
    ) -> BTreeMap<String, String> {
        let mut environment =
            self.koru
                .environment(root, &self.wrapped_zig, &self.zig_global_cache);
        let variables = [
            (
                "PATH",
                format!("{root}/zig-out/bin:{}", environment["PATH"]),
            ),
            ("KORUC", koruc.to_string()),
            // koruc keeps every backend that it builds here, and never removes one.
            (
                "ZIG_GLOBAL_CACHE",
                temporary_directory.join(".koruc").into_string(),
            ),
            // Otherwise `zig test` in a temporary directory adds to the user's global cache.
            ("ZIG_LOCAL_CACHE_DIR", ".zig-cache".to_owned()),
            // Otherwise an import writes `__pycache__` into the checkout, through a link.
            ("PYTHONDONTWRITEBYTECODE", "1".to_owned()),
        ];
        environment.extend(variables.map(|(name, value)| (name.to_owned(), value)));
        environment
    }

    pub fn lock_report(&self) -> MutexGuard<'_, FastPathReport> {
        self.report.lock().expect("no holder panics")
    }

    pub fn finish(self) -> Result<FastPathReport> {
        let report = std::mem::take(&mut *self.lock_report());
        Self::remove_temporary_directory(self.workspace)?;
        Ok(FastPathReport {
            decline_counts: self.compile_service.finish()?,
            ..report
        })
    }

    /// Adopts the optimised koruc if it is current. Otherwise returns its build, if one is due.
    fn select_optimized_koruc(&self, test_count: usize) -> Result<Option<&'a OptimizedBuild>> {
        let options = &self.workspace.options;
        let is_due = match options.optimized_compiler {
            OptimizedCompilerUse::Never => return Ok(None),
            OptimizedCompilerUse::Always => true,
            OptimizedCompilerUse::Auto => is_build_worthwhile(test_count, options.jobs),
        };
        let reason = match &options.optimized_build {
            Some(build) if self.koru.koruc.rebuilt => {
                let Some(path) = self
                    .create_inspector()
                    .find_optimized_koruc(build, self.koru)
                else {
                    return Ok(is_due.then_some(build));
                };
                let _ = self.optimized_koruc.set(path);
                return Ok(None);
            }
            Some(_) => "toolchain.rebuild did not make this koruc from the present sources",
            None => "it needs the settings toolchain.rebuild and toolchain.rebuild_optimized",
        };
        if self.requires_optimized_koruc() {
            return Err(Error::Usage(format!(
                "{OPTIMIZED_KORUC} is unavailable: {reason}"
            )));
        }
        if is_due {
            self.compile_service
                .record_decline(OPTIMIZED_KORUC, reason.to_owned());
        }
        Ok(None)
    }

    fn create_inspector(&self) -> Inspector<'_> {
        let Workspace {
            state,
            index,
            helper,
            ..
        } = self.workspace;
        Inspector::new(state.parent().unwrap_or(state), index, helper)
    }
}

fn create_temporary_directory(workspace: &Workspace) -> std::io::Result<Utf8PathBuf> {
    let parent =
        Utf8PathBuf::try_from(std::env::temp_dir().canonicalize().unwrap_or_default()).ok();
    let parent = parent.filter(|path| {
        (1..=MAX_TEMPORARY_PARENT_LENGTH).contains(&path.as_str().len())
            && !path.starts_with(workspace.root)
    });
    let directory = tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .tempdir_in(parent.as_deref().unwrap_or("/tmp".into()))?;
    let directory =
        Utf8PathBuf::try_from(directory.keep().canonicalize()?).map_err(std::io::Error::other)?;
    fs_err::os::unix::fs::symlink(&directory, get_temporary_link(workspace))?;
    Ok(directory)
}

fn get_temporary_link(workspace: &Workspace) -> Utf8PathBuf {
    workspace.work_dir().join("tmp")
}
