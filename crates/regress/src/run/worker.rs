//! Takes one test from its task to a stored result.

use records::run::TestResult;
use store::Digest;

use super::confirmation::find_unconfirmed_cause;
use super::{Task, result};
use crate::judge::Failure;
use crate::koru::BackendSample;
use crate::logs::{LogDir, RecordedInputs};
use crate::pipeline::{Attempt, AttemptRequest, Pipeline, Session, describe_verdict};
use crate::results::{CachedState, Checkpoint, Outcome};
use crate::{CacheUse, Result, explain};

pub(super) enum Done {
    Judged(Box<TestResult>),
    /// It is to be tried once more, alone.
    TimedOut,
    Interrupted,
}

pub(super) struct Worker<'a> {
    session: &'a Session<'a>,
    pipeline: Pipeline<'a>,
    backend_sample: BackendSample,
}

impl<'a> Worker<'a> {
    pub fn new(session: &'a Session<'a>, worker_index: usize) -> Result<Self> {
        Ok(Self {
            session,
            pipeline: Pipeline::new(session, worker_index)?,
            backend_sample: BackendSample::default(),
        })
    }

    pub fn run(&mut self, task: &Task) -> Result<Done> {
        let use_fast_paths = self.session.workspace.options.cache != CacheUse::Verify;
        let attempt = match self.run_attempt(task, use_fast_paths)? {
            Some(mut attempt) => {
                self.backend_sample
                    .add_recipe(attempt.backend_recipe.take());
                self.confirm_attempt(task, attempt)?
            }
            None => None,
        };
        Ok(match attempt {
            None => Done::Interrupted,
            Some(attempt) if attempt.failure.as_ref().is_some_and(Failure::is_timeout) => {
                Done::TimedOut
            }
            Some(attempt) => Done::Judged(self.conclude(task, attempt, false)?.into()),
        })
    }

    /// Optimises the backend that this worker's latest tests shared, if they did.
    pub fn optimize_sampled_backend(&self) {
        if let Some(koru) = &self.session.koru
            && koru.may_optimize_backends()
            && let Some(recipe) = self.backend_sample.find_majority()
        {
            koru.compile_service.build_optimized_backend(recipe);
        }
    }

    /// Runs `task` on the plain path. `is_retry` means that it has timed out in this run.
    /// Returns `None` if the run was interrupted.
    pub fn run_alone(&mut self, task: &Task, is_retry: bool) -> Result<Option<TestResult>> {
        let attempt = self.run_attempt(task, false)?;
        attempt
            .map(|attempt| self.conclude(task, attempt, is_retry))
            .transpose()
    }

    fn run_attempt(&mut self, task: &Task, use_fast_paths: bool) -> Result<Option<Attempt>> {
        self.pipeline.run_attempt(AttemptRequest {
            test: task.test,
            inputs: task.inputs,
            test_key: task.key,
            use_fast_paths,
        })
    }

    /// Returns `attempt`, or that of the plain path if its verdict needs confirmation.
    fn confirm_attempt(&mut self, task: &Task, attempt: Attempt) -> Result<Option<Attempt>> {
        let Some(koru) = &self.session.koru else {
            return Ok(Some(attempt));
        };
        {
            let mut report = koru.lock_report();
            report.optimized_koruc_count += usize::from(attempt.shortcuts.optimized_koruc);
            report.optimized_backend_count += usize::from(attempt.shortcuts.optimized_backend);
            report.stopped_after_frontend_count +=
                usize::from(attempt.stopped_at == Some(Checkpoint::Frontend));
            report.stopped_after_backend_count +=
                usize::from(attempt.stopped_at == Some(Checkpoint::Backend));
        }
        let cause = find_unconfirmed_cause(&attempt, task);
        let Some(cause) =
            cause.filter(|cause| !self.session.lock_confirmed_causes().contains(cause))
        else {
            return Ok(Some(attempt));
        };
        let Some(plain) = self.run_attempt(task, false)? else {
            return Ok(None);
        };
        koru.lock_report().confirmed_count += 1;
        let [fast_verdict, plain_verdict] = [&attempt, &plain].map(Attempt::describe_verdict);
        if fast_verdict == plain_verdict {
            self.session.lock_confirmed_causes().insert(cause);
        } else {
            let reason = format!(
                "{} gave {fast_verdict} there, and {plain_verdict} on the plain path",
                task.test.id
            );
            koru.compile_service
                .record_decline("a fast path's verdict", reason);
        }
        Ok(Some(plain))
    }

    fn conclude(
        &self,
        task: &Task,
        mut attempt: Attempt,
        timed_out_before: bool,
    ) -> Result<TestResult> {
        let workspace = self.session.workspace;
        let why = explain::causes(workspace, task.inputs, task.test);
        attempt.dependency_lists.iter_mut().for_each(Vec::dedup);
        // A file that vanished under the run has changed like any other.
        let afterwards = (task.inputs)
            .afterwards(task.test, &attempt.dependency_lists, self.session.started)
            .ok();
        let list_hashes = (afterwards.as_ref())
            .and_then(|afterwards| afterwards.list_hashes.clone())
            .filter(|_| attempt.borrowed.iter().all(|path| path.exists()));
        if let Some(afterwards) = afterwards {
            attempt.logs.record_inputs(&RecordedInputs {
                dependencies: attempt.dependency_lists.concat(),
                listing: afterwards.listing,
            })?;
        }
        let packed_logs = attempt.logs.pack();
        let outcome = Outcome {
            failure: attempt.failure.clone(),
            not_checked: attempt.not_checked.clone(),
            duration_ms: attempt.duration.as_millis() as u64,
            logs: Digest::of(&packed_logs),
        };
        LogDir::of(&workspace.state, task.test).write(&attempt.logs, outcome.logs, &why)?;
        let is_transient =
            timed_out_before || (outcome.failure.as_ref()).is_some_and(|failure| failure.transient);
        match list_hashes {
            Some(_) if is_transient => self
                .session
                .results
                .invalidate_test(task.key, &task.inputs.hasher)?,
            Some(list_hashes) => {
                self.session.results.store_blob(&packed_logs)?;
                self.store_outcome(task, &attempt, &outcome, &list_hashes)?;
            }
            None => {}
        }

        let verdict = describe_verdict(outcome.failure.as_ref());
        let cached_verdict =
            (task.cached.as_ref()).map(|cached| describe_verdict(cached.failure.as_ref()));
        let mut result = TestResult {
            parity_violation: cached_verdict.filter(|cached| *cached != verdict),
            flaky: timed_out_before && outcome.failure.is_none(),
            ..result(workspace, task.test, outcome)
        };
        if let Some(dir) = attempt.kept_in {
            result.logs = dir.strip_prefix(workspace.root).unwrap_or(&dir).to_string();
        }
        Ok(result)
    }

    /// Stores `outcome` at the start and at each checkpoint. `list_hashes` has one hash for each
    /// of the attempt's dependency lists.
    fn store_outcome(
        &self,
        task: &Task,
        attempt: &Attempt,
        outcome: &Outcome,
        list_hashes: &[Digest],
    ) -> Result<()> {
        let results = self.session.results;
        let mut lists = Vec::new();
        for (dependencies, &content) in attempt.dependency_lists.iter().zip(list_hashes) {
            let list =
                (!dependencies.is_empty()).then(|| results.store_list(dependencies, content));
            lists.push(list.transpose()?);
        }
        let checkpoints = (attempt.checkpoints.iter()).map(|reached| {
            (
                reached.checkpoint,
                Some(reached.outputs),
                reached.first_list_index,
            )
        });
        for (checkpoint, outputs, first_list_index) in
            checkpoints.chain([(Checkpoint::Start, None, 0)])
        {
            let state = CachedState {
                outputs,
                lists: lists[first_list_index..]
                    .iter()
                    .flatten()
                    .copied()
                    .collect(),
                outcome: outcome.clone(),
            };
            results.store_state(task.key, checkpoint, &state, &task.inputs.hasher)?;
        }
        Ok(())
    }
}
