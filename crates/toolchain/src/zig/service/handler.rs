//! Answers one compile request by the fastest way that its policy allows.

use std::io;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use store::{Digest, Key};

use super::artifact_cache::{Artifact, BuildKind, Manifest};
use super::command::Destination;
use super::compiler_process::{Compilation, CompilerError, Deadline};
use super::connection::{CompileRequest, Reply};
use super::incremental::{IncrementalCompilers, RESIDENT_COMPILER};
use super::{BackendRecipe, CompilePolicy, CompileService, CompileTask, CompileUsage};
use crate::zig::protocol::ErrorBundle;

const ARTIFACT_REUSE: &str = "reuse of compiled artifacts";

/// A backend that did not compile.
#[derive(Clone)]
pub(super) struct FailedBuild {
    errors: ErrorBundle,
    inputs: Vec<Utf8PathBuf>,
    fingerprint: Digest,
    kind: BuildKind,
}

pub(super) struct RequestHandler<'a> {
    pub service: &'a CompileService<'a>,
    pub worker_index: usize,
    pub program_compilers: &'a mut IncrementalCompilers,
    pub policy: CompilePolicy,
    pub deadline: Deadline<'a>,
    pub usage: CompileUsage,
}

impl RequestHandler<'_> {
    pub fn handle_request(&mut self, request: CompileRequest) -> Reply {
        let reply = match CompileTask::from_request(self.service, request, self.deadline) {
            Ok(task) => self.run_task(&task).unwrap_or_else(|error| {
                self.decline_request(error.to_string());
                task.create_declined_reply()
            }),
            Err(error) => {
                self.decline_request(error.to_string());
                Reply::Declined { global_cache: None }
            }
        };
        self.usage.has_unmanaged_build |= matches!(reply, Reply::Declined { .. });
        reply
    }

    /// Records that the real Zig runs inside the job, for `reason`.
    pub fn decline_request(&mut self, reason: String) {
        self.usage.has_unmanaged_build = true;
        if !sandbox::interrupted() {
            self.service.record_decline(ARTIFACT_REUSE, reason);
        }
    }

    fn run_task(&mut self, task: &CompileTask) -> Result<Reply, CompilerError> {
        if !task.command.builds_backend() && !self.service.handle_programs {
            return Ok(task.create_declined_reply());
        }
        let key = task.compute_key(self.service.build_runners.toolchain);
        let reply = self.compile_or_reuse(task, key)?;
        if task.command.builds_backend() && matches!(reply, Reply::Compiled { .. }) {
            self.usage.backend_recipe = Some(BackendRecipe {
                key,
                command: task.command.clone(),
                arguments: task.arguments.clone(),
                environment: task.environment.clone(),
                local_sources: task.local_sources.clone(),
            });
        }
        Ok(reply)
    }

    fn compile_or_reuse(
        &mut self,
        task: &CompileTask,
        key: Digest,
    ) -> Result<Reply, CompilerError> {
        let lock = self.service.get_build_lock(key);
        let _guard = lock.lock().expect("no holder panics");
        if let Some(reply) = self.find_earlier_result(task, key)? {
            return Ok(reply);
        }
        let mut unconfirmed_cause = None;
        if self.should_compile_incrementally(task) {
            match self.compile_incrementally(task, key) {
                Ok(Ok(reply)) => return Ok(reply),
                Ok(Err(cause)) => unconfirmed_cause = cause,
                Err(_) if task.is_cancelled() => return Ok(task.create_declined_reply()),
                Err(error) => (self.service).record_decline(RESIDENT_COMPILER, error.to_string()),
            }
        }
        self.compile_cleanly(task, key, unconfirmed_cause)
    }

    fn find_earlier_result(
        &mut self,
        task: &CompileTask,
        key: Digest,
    ) -> io::Result<Option<Reply>> {
        let (service, is_backend) = (self.service, task.command.builds_backend());
        let compute_fingerprint =
            |inputs| task.compute_fingerprint(key, inputs, service.index).ok();
        let policy = self.policy;
        let is_allowed = |kind| match kind {
            BuildKind::Clean => true,
            BuildKind::Incremental => is_backend && policy.incremental_backends,
            BuildKind::Optimized => is_backend && policy.optimized_backends,
        };
        let failed_build = service.lock_state().failed_builds.get(&key).cloned();
        if let Some(failed) = &failed_build
            && is_allowed(failed.kind)
            && compute_fingerprint(&failed.inputs) == Some(failed.fingerprint)
        {
            self.record_usage(task, &failed.inputs, failed.kind);
            return Ok(Some(Reply::Failed(failed.errors.clone())));
        }
        let Some(manifest) = service.artifacts.get_manifest(key) else {
            return Ok(None);
        };
        let Some(fingerprint) = compute_fingerprint(&manifest.inputs) else {
            return Ok(None);
        };
        for kind in [
            BuildKind::Optimized,
            BuildKind::Clean,
            BuildKind::Incremental,
        ] {
            let artifact = Artifact {
                fingerprint,
                is_backend,
                kind,
            };
            if is_allowed(kind) && self.deliver_artifact(task, artifact)? {
                self.record_usage(task, &manifest.inputs, kind);
                return Ok(Some(self.report_success(task, fingerprint, &manifest)));
            }
        }
        if is_backend || !self.policy.skip_known_programs {
            return Ok(None);
        }
        fs_err::write(task.prepare_destination()?, "not compiled")?;
        self.usage.skipped_program = true;
        self.record_usage(task, &manifest.inputs, BuildKind::Clean);
        Ok(Some(self.report_success(task, fingerprint, &manifest)))
    }

    fn should_compile_incrementally(&self, task: &CompileTask) -> bool {
        let is_allowed = match task.command.builds_backend() {
            true => self.policy.incremental_backends,
            false => self.policy.incremental_programs,
        };
        if !is_allowed {
            return false;
        }
        let reason = match task.command.find_nonincremental_argument() {
            Some(argument) if argument.starts_with("-O") || argument.starts_with("Release") => {
                "the build is optimised".to_owned()
            }
            Some(argument) if argument.starts_with('-') => format!("Zig was given `{argument}`"),
            Some(_) => "the build has another target, or inputs besides Zig sources".to_owned(),
            None => return true,
        };
        self.service.record_decline(RESIDENT_COMPILER, reason);
        false
    }

    /// The inner error asks for a clean build, and has the cause that this would confirm.
    fn compile_incrementally(
        &mut self,
        task: &CompileTask,
        key: Digest,
    ) -> Result<Result<Reply, Option<Digest>>, CompilerError> {
        let (service, start) = (self.service, SystemTime::now());
        // The guard is held until the executable is copied, since the next update overwrites it.
        let mut backend_compilers = task.command.builds_backend().then(|| {
            let compilers = &service.backend_compilers;
            let free = compilers.iter().find_map(|slot| slot.try_lock().ok());
            free.unwrap_or_else(|| {
                let slot = &compilers[self.worker_index % compilers.len()];
                slot.lock().expect("no holder panics")
            })
        });
        let compilation = match &mut backend_compilers {
            Some(compilers) => compilers.compile(task)?,
            None => self.program_compilers.compile(task)?,
        };
        if let Err(errors) = &compilation.result {
            if is_missing_file(errors) {
                let reason = "the source reads a file in its directory".to_owned();
                service.record_decline(RESIDENT_COMPILER, reason);
                return Ok(Err(None));
            }
            if matches!(task.command.destination, Destination::File(_)) {
                // Only the real Zig prints the errors.
                self.record_usage(task, &compilation.inputs, BuildKind::Clean);
                return Ok(Ok(task.create_declined_reply()));
            }
            let cause = hash_causes(errors);
            if cause.is_none_or(|cause| !service.lock_state().confirmed_causes.contains(&cause)) {
                return Ok(Err(cause));
            }
        }
        let kind = BuildKind::Incremental;
        Ok(Ok(self.store_result(
            task,
            key,
            compilation,
            kind,
            start,
        )?))
    }

    fn compile_cleanly(
        &mut self,
        task: &CompileTask,
        key: Digest,
        unconfirmed_cause: Option<Digest>,
    ) -> Result<Reply, CompilerError> {
        let (service, start) = (self.service, SystemTime::now());
        let cache_directory = (service.work_directory).join(format!("clean-{}", self.worker_index));
        let compilation = task.run_clean_build(&cache_directory)?;
        let cause = compilation.result.as_ref().err().and_then(hash_causes);
        match unconfirmed_cause {
            Some(expected) if cause == Some(expected) => {
                service.lock_state().confirmed_causes.insert(expected);
            }
            Some(_) => {
                let reason = "a clean build did not reproduce its errors".to_owned();
                service.record_decline(RESIDENT_COMPILER, reason);
            }
            None => {}
        }
        let reply = self.store_result(task, key, compilation, BuildKind::Clean, start)?;
        store::remove_tree(&cache_directory)?;
        Ok(reply)
    }

    /// Delivers the result of a `compilation` that began at `start`, and keeps it for later requests.
    fn store_result(
        &mut self,
        task: &CompileTask,
        key: Digest,
        Compilation {
            result,
            inputs,
            stderr,
        }: Compilation,
        kind: BuildKind,
        start: SystemTime,
    ) -> io::Result<Reply> {
        let (service, is_backend) = (self.service, task.command.builds_backend());
        self.record_usage(task, &inputs, kind);
        let fingerprint = task.compute_fingerprint(key, &inputs, service.index);
        let is_current = CompileTask::are_inputs_older(&inputs, start);
        let is_reusable = is_current && !inputs.is_empty();
        let executable = match result {
            Ok(executable) => executable,
            Err(_) if matches!(task.command.destination, Destination::File(_)) => {
                return Ok(task.create_declined_reply());
            }
            Err(errors) => {
                let is_complete = !inputs.is_empty() && !is_missing_file(&errors);
                self.usage.has_unmanaged_build |= !is_complete;
                if let Ok(fingerprint) = fingerprint
                    && is_current
                    && !is_missing_file(&errors)
                {
                    let failed = FailedBuild {
                        errors: errors.clone(),
                        inputs,
                        fingerprint,
                        kind,
                    };
                    service.lock_state().failed_builds.insert(key, failed);
                }
                return Ok(Reply::Failed(errors));
            }
        };
        let fingerprint = fingerprint?;
        let manifest = Manifest { inputs, stderr };
        let artifact = Artifact {
            fingerprint,
            is_backend,
            kind,
        };
        if !(is_reusable
            && self.store_artifact(key, &manifest, artifact, &executable)?
            && self.deliver_artifact(task, artifact)?)
        {
            task.copy_executable(&executable)?;
        }
        Ok(self.report_success(task, fingerprint, &manifest))
    }

    /// Returns whether `executable` was stored as well as its `manifest`.
    fn store_artifact(
        &self,
        key: Digest,
        manifest: &Manifest,
        artifact: Artifact,
        executable: &Utf8Path,
    ) -> io::Result<bool> {
        self.service.artifacts.put_manifest(key, manifest)?;
        // An incremental program is compiled again in less time than storing it would take.
        let should_store = artifact.is_backend || artifact.kind == BuildKind::Clean;
        if should_store {
            self.service
                .artifacts
                .put_executable(artifact, executable)?;
        }
        Ok(should_store)
    }

    /// Returns whether the cache has `artifact`.
    fn deliver_artifact(&self, task: &CompileTask, artifact: Artifact) -> io::Result<bool> {
        let deliver = |path: &_| task.deliver_stored_executable(path, self.policy.link_backend);
        self.service.artifacts.use_executable(artifact, deliver)
    }

    fn record_usage(&mut self, task: &CompileTask, inputs: &[Utf8PathBuf], kind: BuildKind) {
        let shared_inputs = inputs.iter().filter(|path| path.is_absolute());
        self.usage.inputs.extend(shared_inputs.cloned());
        match (kind, task.command.builds_backend()) {
            (BuildKind::Incremental, true) => self.usage.used_incremental_backend = true,
            (BuildKind::Incremental, false) => self.usage.used_incremental_program = true,
            (BuildKind::Optimized, _) => self.usage.used_optimized_backend = true,
            (BuildKind::Clean, _) => {}
        }
    }

    fn report_success(
        &mut self,
        task: &CompileTask,
        fingerprint: Digest,
        manifest: &Manifest,
    ) -> Reply {
        self.usage.fingerprints.push(fingerprint);
        Reply::Compiled {
            output_digest: task.compute_output_digest(),
            stderr: manifest.stderr.clone(),
        }
    }
}

fn hash_causes(errors: &ErrorBundle) -> Option<Digest> {
    let parts = errors.get_causes()?.into_iter().flat_map(<[_; 2]>::from);
    Some(Key::new("causes").add_all(parts).finish())
}

/// Such a failure depends on a file's absence, which Zig does not report as an input.
fn is_missing_file(errors: &ErrorBundle) -> bool {
    let mut causes = errors.get_causes().into_iter().flatten();
    causes.any(|(message, _)| message.ends_with(b"FileNotFound"))
}
