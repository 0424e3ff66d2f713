//! ReleaseSafe builds of the backends that many tests share.

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use store::Digest;

use super::artifact_cache::{Artifact, BuildKind};
use super::command::CompileCommand;
use super::compiler_process::{CompilerError, Deadline};
use super::incremental::MODULE_FLAGS;
use super::{CompileService, CompileTask};

const BUILD_TIMEOUT: Duration = Duration::from_secs(3600);

/// All that is needed to compile a backend again, after its test's directory is gone.
#[derive(Debug)]
pub struct BackendRecipe {
    /// Equal for the tests that share the backend.
    pub key: Digest,
    pub(super) command: CompileCommand,
    pub(super) arguments: Vec<String>,
    pub(super) environment: BTreeMap<String, String>,
    pub(super) local_sources: BTreeMap<Utf8PathBuf, Vec<u8>>,
}

impl CompileService<'_> {
    /// Stores an optimised build of the backend, unless one is stored. A failure is only recorded
    /// as a declined fast path, since the Debug build remains.
    pub fn build_optimized_backend(&self, recipe: &BackendRecipe) {
        let directory = self
            .work_directory
            .join(format!("optimized-{:.16}", recipe.key));
        if let Err(error) = self.compile_optimized(recipe, &directory)
            && !sandbox::interrupted()
        {
            self.record_decline("an optimised backend", error.to_string());
        }
        // Whatever is left is removed with the run's work directory.
        let _ = store::remove_tree(&directory);
    }

    fn compile_optimized(
        &self,
        recipe: &BackendRecipe,
        directory: &Utf8Path,
    ) -> Result<(), CompilerError> {
        // Two groups of tests can share one backend.
        let lock = self.get_build_lock(Digest::of(recipe.key));
        let _guard = lock.lock().expect("no holder panics");
        for (path, content) in &recipe.local_sources {
            store::write_atomically(&directory.join(path), content)?;
        }
        let task = CompileTask {
            zig: &self.zig.path,
            command: recipe.command.clone(),
            arguments: recipe
                .arguments
                .iter()
                .flat_map(|argument| optimize_argument(argument))
                .collect(),
            environment: recipe.environment.clone(),
            working_directory: directory.canonicalize_utf8()?,
            local_sources: recipe.local_sources.clone(),
            deadline: Deadline {
                instant: Instant::now() + BUILD_TIMEOUT,
                is_cancelled: &AtomicBool::new(false),
            },
        };
        let identify_artifact = |inputs: &[Utf8PathBuf]| -> io::Result<_> {
            Ok(Artifact {
                fingerprint: task.compute_fingerprint(recipe.key, inputs, self.index)?,
                is_backend: true,
                kind: BuildKind::Optimized,
            })
        };
        if let Some(manifest) = self.artifacts.get_manifest(recipe.key)
            && self
                .artifacts
                .use_executable(identify_artifact(&manifest.inputs)?, |_| Ok(()))?
        {
            return Ok(());
        }
        let start = SystemTime::now();
        let compilation = task.run_clean_build(&directory.join(".zig-cache"))?;
        let executable = compilation
            .result
            .map_err(|_| io::Error::other("it does not compile"))?;
        let artifact = identify_artifact(&compilation.inputs)?;
        if !CompileTask::are_inputs_older(&compilation.inputs, start) {
            return Err(io::Error::other("its sources changed during the build").into());
        }
        Ok(self.artifacts.put_executable(artifact, &executable)?)
    }
}

/// With [`MODULE_FLAGS`], an omitted stack trace is reported as an incremental backend reports it.
fn optimize_argument(argument: &str) -> Vec<String> {
    match argument {
        "-ODebug" => ["-OReleaseSafe"]
            .into_iter()
            .chain(MODULE_FLAGS)
            .map(String::from)
            .collect(),
        _ => vec![argument.to_owned()],
    }
}
