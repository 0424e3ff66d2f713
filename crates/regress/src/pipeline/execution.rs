//! The loop over one test's stages, which stops at a checkpoint whose outputs were seen before.

use std::collections::{BTreeSet, HashSet};
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};
use store::Digest;

use super::stage::{StageRunner, collect_logs};
use super::{Attempt, ReachedCheckpoint, Session, TestContext};
use crate::inputs::Dependency;
use crate::judge::{Failure, Judge, Stop};
use crate::koru::{DependencyCollector, StageObservations, hash_stage_outputs};
use crate::logs::Logs;
use crate::results::Checkpoint;
use crate::transcript::{Stage, StageResult, Transcript};
use crate::{Result, text};

/// Why a test has to start again, in a new scratch tree.
pub(super) enum Restart {
    /// Stage D was skipped, but no earlier verdict fits.
    CompileProgram,
    /// A stage tried to open these paths of the checkout, which the scratch tree lacked.
    ProvideFiles(BTreeSet<Utf8PathBuf>),
}

pub(super) struct Execution<'a> {
    session: &'a Session<'a>,
    context: &'a TestContext<'a>,
    /// `None` for a test of another compiler.
    collector: Option<DependencyCollector<'a>>,
    transcript: Transcript,
    attempt: Attempt,
    /// The names in the test's directory before stage C ran.
    names_before_backend: HashSet<Utf8PathBuf>,
}

impl<'a> Execution<'a> {
    pub fn new(session: &'a Session<'a>, context: &'a TestContext<'a>) -> Self {
        let koru = session
            .koru
            .as_ref()
            .filter(|_| context.test.suite.is_koru());
        let collector = koru.map(|koru| DependencyCollector {
            koru: koru.koru,
            hasher: &context.inputs.hasher,
            test: context.test,
            scan: &context.plan.scan,
            checkout_root: session.workspace.root,
            scratch_root: &context.scratch.root,
            private_directories: [
                &session.workspace.state,
                &context.scratch.temporary_directory,
            ],
        });
        let mut attempt = Attempt {
            not_checked: context.contract.not_checked.clone(),
            borrowed: context.scratch.borrowed.clone(),
            ..Attempt::default()
        };
        attempt.shortcuts.optimized_koruc = context.plan.is_koruc_optimized;
        Self {
            session,
            context,
            collector,
            transcript: Transcript::new(),
            attempt,
            names_before_backend: HashSet::new(),
        }
    }

    pub fn run_stages(
        mut self,
        runner: &mut StageRunner,
    ) -> Result<std::result::Result<Attempt, Restart>> {
        let mut shared_tmp_guard = None;
        while !sandbox::interrupted()
            && let Some(stage) = self.get_next_stage()
        {
            if matches!(stage, Stage::Program | Stage::Post)
                && shared_tmp_guard.is_none()
                && self.uses_shared_tmp()
            {
                shared_tmp_guard = Some(self.session.lock_shared_tmp());
            }
            let mut policy = self.context.plan.policy;
            policy.link_backend &= stage == Stage::BackendBuild;
            policy.skip_known_programs &= stage == Stage::Backend;
            policy.incremental_programs &= stage == Stage::Backend;
            if stage == Stage::Backend {
                let entries = store::list_dir(&self.context.scratch.test_dir, |_| true)?;
                self.names_before_backend = entries.into_iter().map(|entry| entry.path).collect();
            }
            let start = Instant::now();
            let (result, mut observations) = runner.run_stage(self.context, stage, policy)?;
            self.attempt.is_in_doubt |= (self.attempt.shortcuts).could_time_out_unoptimized(
                stage,
                start.elapsed(),
                result.timeout,
            );
            let missed_paths = self.record_stage(stage, result, &mut observations)?;
            if self.context.plan.remaining_restarts > 0 && !missed_paths.is_empty() {
                return Ok(Err(Restart::ProvideFiles(missed_paths)));
            }
            if let Some((checkpoint, outputs)) = self.hash_checkpoint(stage, &observations)?
                && self.try_stop_at(checkpoint, outputs)
            {
                return Ok(Ok(self.attempt));
            }
            if observations.compiles.skipped_program {
                return Ok(Err(Restart::CompileProgram));
            }
        }
        Ok(Ok(self.finish_attempt()))
    }

    /// Returns the stage that the judge needs, or `None` after it has recorded the verdict.
    fn get_next_stage(&mut self) -> Option<Stage> {
        match self.judge_transcript() {
            Ok(()) => None,
            Err(Stop::Needs(stage)) => Some(stage),
            Err(Stop::Fails(failure)) => {
                let detail = failure
                    .detail
                    .replace(&format!("{}/", self.context.scratch.root), "");
                self.attempt.failure = Some(Failure {
                    detail: detail.trim_end().to_owned(),
                    ..failure
                });
                None
            }
        }
    }

    fn judge_transcript(&self) -> std::result::Result<(), Stop> {
        let judge = Judge {
            contract: self.context.contract,
            transcript: &self.transcript,
            is_koru: self.context.test.suite.is_koru(),
            check_leaks: self.session.workspace.options.check_leaks,
        };
        judge.verdict()
    }

    /// Returns the paths of the checkout that the stage failed to find in the scratch tree.
    fn record_stage(
        &mut self,
        stage: Stage,
        result: StageResult,
        observations: &mut StageObservations,
    ) -> Result<BTreeSet<Utf8PathBuf>> {
        let mut missed_paths = BTreeSet::new();
        if let Some((collector, koru)) = self.collector.as_ref().zip(self.session.koru.as_ref()) {
            let dependencies = collector.collect_dependencies(stage, &result, observations)?;
            self.attempt
                .dependency_lists
                .push(dependencies.into_iter().collect());
            missed_paths = collector.find_missed_paths(observations);
            if stage == Stage::Frontend
                && self.session.workspace.options.trace
                && observations.opened_files.is_none()
                && !sandbox::interrupted()
            {
                let reason =
                    "the system does not allow it, so more tests rerun after an edit".to_owned();
                koru.compile_service
                    .record_decline("tracing of inputs", reason);
            }
        }
        if stage > Stage::Backend && self.reads_frontend_output(observations) {
            self.attempt
                .checkpoints
                .retain(|reached| reached.checkpoint != Checkpoint::Backend);
        }
        self.attempt.shortcuts.incremental_backend |=
            observations.compiles.used_incremental_backend;
        self.attempt.shortcuts.incremental_program |=
            observations.compiles.used_incremental_program;
        self.attempt.shortcuts.optimized_backend |= observations.compiles.used_optimized_backend;
        if stage == Stage::BackendBuild {
            self.attempt.backend_recipe = observations.compiles.backend_recipe.take();
        }
        self.transcript.insert(stage, result);
        Ok(missed_paths)
    }

    /// Returns the checkpoint that follows `stage`, if one does, and the hash of its outputs.
    fn hash_checkpoint(
        &self,
        stage: Stage,
        observations: &StageObservations,
    ) -> Result<Option<(Checkpoint, Digest)>> {
        let (contract, compiles) = (self.context.contract, &observations.compiles);
        let directory = &self.context.scratch.test_dir;
        // A script or a lane can read whatever stages A and B wrote, so only their checkpoint applies.
        let is_program_sufficient =
            !contract.has_post_script && contract.lanes.is_empty() && !compiles.has_unmanaged_build;
        Ok(Some(match stage {
            Stage::Frontend
                if matches!(
                    self.judge_transcript(),
                    Err(Stop::Needs(Stage::BackendBuild))
                ) =>
            {
                (
                    Checkpoint::Frontend,
                    hash_stage_outputs(directory, |_| true, &self.transcript, &[])?,
                )
            }
            Stage::Backend if is_program_sufficient && !compiles.fingerprints.is_empty() => {
                // The fingerprints stand for the executable, whose bytes differ between builds.
                let is_included =
                    |path: &Utf8Path| path != "output" && !self.is_frontend_output(path);
                let outputs = hash_stage_outputs(
                    directory,
                    is_included,
                    &self.transcript,
                    &compiles.fingerprints,
                )?;
                (Checkpoint::Backend, outputs)
            }
            _ => return Ok(None),
        }))
    }

    /// Takes the verdict that followed the same `outputs` before, if there is one.
    fn try_stop_at(&mut self, checkpoint: Checkpoint, outputs: Digest) -> bool {
        let (context, attempt) = (self.context, &mut self.attempt);
        attempt.checkpoints.push(ReachedCheckpoint {
            checkpoint,
            outputs,
            first_list_index: attempt.dependency_lists.len(),
        });
        let find_continuation = || {
            (self.session.results).find_continuation(
                context.test_key,
                checkpoint,
                outputs,
                &context.inputs.hasher,
            )
        };
        let Some((outcome, Logs(mut logs), lists)) = context
            .plan
            .use_checkpoints
            .then(find_continuation)
            .flatten()
        else {
            return false;
        };
        logs.extend(collect_logs(&self.transcript, &context.scratch.test_dir).0);
        attempt.logs = Logs(logs);
        (attempt.failure, attempt.not_checked) = (outcome.failure, outcome.not_checked);
        attempt.dependency_lists.extend(lists);
        attempt.stopped_at = Some(checkpoint);
        true
    }

    fn finish_attempt(mut self) -> Attempt {
        let (contract, scratch) = (self.context.contract, self.context.scratch);
        let passed = self.attempt.failure.is_none();
        let mut dependencies = scratch.dependencies.clone();
        let test_names = self.context.plan.scan.test_names.iter().cloned();
        dependencies.extend(test_names.map(Dependency::TestName));
        if let Some(collector) = &self.collector
            && (!passed || contract.has_post_script || collector.may_use_installed_tools())
        {
            dependencies.push(Dependency::Tools);
        }
        self.attempt.dependency_lists.push(dependencies);
        self.attempt.is_in_doubt |=
            (self.attempt.shortcuts).is_verdict_in_doubt(contract, &self.transcript, passed);
        self.attempt.logs = collect_logs(&self.transcript, &scratch.test_dir);
        self.attempt
    }

    /// Whether stage A or B wrote `path`, which is relative to the test's directory.
    fn is_frontend_output(&self, path: &Utf8Path) -> bool {
        self.names_before_backend.contains(path) && !self.context.test.has(path.as_str())
    }

    fn reads_frontend_output(&self, observations: &StageObservations) -> bool {
        observations.opened_files.iter().flatten().any(|file| {
            let path = store::normalize_path(&file.path);
            (path.strip_prefix(&self.context.scratch.test_dir))
                .is_ok_and(|path| self.is_frontend_output(path))
        })
    }

    /// Tests that name a file in `/tmp` would otherwise read each other's.
    fn uses_shared_tmp(&self) -> bool {
        let names = [
            "post.sh",
            "output_emitted.zig",
            self.context.test.entry().unwrap_or_default(),
        ];
        let read_file = |name: &&str| std::fs::read(self.context.scratch.test_dir.join(name)).ok();
        names.iter().filter_map(read_file).any(|content| {
            ["\"/tmp/", " /tmp/", "=/tmp/", ">/tmp/"]
                .iter()
                .any(|start| text::contains(&content, start))
        })
    }
}
