//! Runs one test: each stage that the judge asks for, in a scratch tree.

mod execution;
mod jobs;
mod plan;
mod scratch;
mod session;
mod stage;

use std::time::{Duration, Instant};

use camino::Utf8PathBuf;
use sandbox::Sandbox;
use store::Digest;
use toolchain::BackendRecipe;

pub(crate) use jobs::Jobs;
pub(crate) use session::Session;

use crate::contract::Contract;
use crate::inputs::{Dependency, SuiteInputs};
use crate::judge::Failure;
use crate::koru::Shortcuts;
use crate::logs::Logs;
use crate::results::Checkpoint;
use crate::{Result, Test};
use execution::{Execution, Restart};
use plan::ExecutionPlan;
use scratch::Scratch;
use stage::StageRunner;

/// One complete run of a test.
#[derive(Default)]
pub(crate) struct Attempt {
    /// `None` is a pass.
    pub failure: Option<Failure>,
    pub not_checked: Vec<String>,
    pub logs: Logs,
    /// One list for each stage, in order, and then those of the test as a whole.
    pub dependency_lists: Vec<Vec<Dependency>>,
    pub checkpoints: Vec<ReachedCheckpoint>,
    /// The checkpoint from which an earlier verdict was reused.
    pub stopped_at: Option<Checkpoint>,
    /// Files that it could see. One that is gone afterwards is in no key.
    pub borrowed: Vec<Utf8PathBuf>,
    pub duration: Duration,
    pub shortcuts: Shortcuts,
    pub backend_recipe: Option<BackendRecipe>,
    /// The plain koruc and clean builds might have given another verdict.
    pub is_in_doubt: bool,
    pub kept_in: Option<Utf8PathBuf>,
}

#[derive(Clone, Copy)]
pub(crate) struct ReachedCheckpoint {
    pub checkpoint: Checkpoint,
    /// The hash of what the earlier stages produced.
    pub outputs: Digest,
    /// The index in `dependency_lists` of the first later stage.
    pub first_list_index: usize,
}

/// What to run, and how.
#[derive(Clone, Copy)]
pub(crate) struct AttemptRequest<'a> {
    pub test: &'a Test,
    pub inputs: &'a SuiteInputs<'a>,
    pub test_key: Digest,
    /// If false, it uses the plain koruc and clean builds, and runs every stage.
    pub use_fast_paths: bool,
}

pub(crate) struct Pipeline<'a> {
    session: &'a Session<'a>,
    worker_index: usize,
    runner: StageRunner<'a>,
}

/// What stays fixed while one test's stages run.
struct TestContext<'a> {
    test: &'a Test,
    inputs: &'a SuiteInputs<'a>,
    test_key: Digest,
    contract: &'a Contract,
    plan: &'a ExecutionPlan<'a>,
    scratch: &'a Scratch,
    jobs: Jobs<'a>,
}

impl<'a> Pipeline<'a> {
    pub fn new(session: &'a Session<'a>, worker_index: usize) -> Result<Self> {
        let koru = session.koru.as_ref();
        let runner = StageRunner {
            sandbox: Sandbox::new(&session.workspace.helper),
            compile_endpoint: koru
                .map(|koru| koru.bind_endpoint(worker_index))
                .transpose()?,
            trace_opened_files: session.workspace.options.trace,
        };
        Ok(Self {
            session,
            worker_index,
            runner,
        })
    }

    /// Returns `None` if the run was interrupted.
    pub fn run_attempt(&mut self, request: AttemptRequest) -> Result<Option<Attempt>> {
        let (workspace, test) = (self.session.workspace, request.test);
        let start = Instant::now();
        let mut contract = match Contract::read(workspace.root, test) {
            Ok(contract) => contract,
            Err(problems) => {
                return Ok(Some(Attempt {
                    failure: Some(Failure::of_problems(&problems)),
                    ..Attempt::default()
                }));
            }
        };
        let has_lanes = crate::koru::lanes::select_lanes(&mut contract, workspace.options.lanes);
        let mut plan = ExecutionPlan::new(self.session, request, &contract);
        let Some(mut attempt) = self.execute_with_restarts(request, &contract, &mut plan)? else {
            return Ok(None);
        };
        // A resident compiler miscompiles a program now and then, and a clean build of one is cheap.
        if attempt.shortcuts.incremental_program
            && attempt.stopped_at.is_none()
            && (attempt.failure.is_some() || attempt.is_in_doubt)
        {
            plan.policy.incremental_programs = false;
            let Some(clean) = self.execute_with_restarts(request, &contract, &mut plan)? else {
                return Ok(None);
            };
            if let Some(endpoint) = &mut self.runner.compile_endpoint
                && clean.describe_verdict() != attempt.describe_verdict()
            {
                endpoint.discard_miscompiling_compilers();
            }
            attempt = clean;
        }
        if has_lanes {
            attempt.dependency_lists.push(vec![Dependency::Tools]);
        }
        attempt.duration = start.elapsed();
        Ok(Some(attempt))
    }

    /// Returns `None` if the run was interrupted.
    fn execute_with_restarts(
        &mut self,
        request: AttemptRequest,
        contract: &Contract,
        plan: &mut ExecutionPlan,
    ) -> Result<Option<Attempt>> {
        loop {
            match self.execute_in_scratch(request, contract, plan)? {
                _ if sandbox::interrupted() => return Ok(None),
                Ok(attempt) => return Ok(Some(attempt)),
                Err(Restart::CompileProgram) => plan.policy.skip_known_programs = false,
                Err(Restart::ProvideFiles(paths)) => {
                    plan.scan.references.extend(paths);
                    plan.remaining_restarts -= 1;
                }
            }
        }
    }

    fn execute_in_scratch(
        &mut self,
        request: AttemptRequest,
        contract: &Contract,
        plan: &ExecutionPlan,
    ) -> Result<std::result::Result<Attempt, Restart>> {
        let (workspace, test) = (self.session.workspace, request.test);
        let koru = self.session.koru.as_ref().zip(plan.koruc);
        let temporary_directory =
            koru.map(|(koru, _)| koru.get_temporary_directory(self.worker_index));
        let references = &plan.scan.references;
        let scratch = Scratch::create(
            workspace,
            request.inputs,
            test,
            plan.koruc,
            references,
            temporary_directory,
        )?;
        let temporary_directory = &scratch.temporary_directory;
        let mut jobs = Jobs::new(workspace, test, contract, &scratch.root);
        (jobs.env).insert("TMPDIR".to_owned(), temporary_directory.to_string());
        if let Some((koru, koruc)) = koru {
            jobs.koruc = koruc.as_str();
            (jobs.env).extend(koru.build_environment(&scratch.root, koruc, temporary_directory));
        }
        let context = TestContext {
            test,
            inputs: request.inputs,
            test_key: request.test_key,
            contract,
            plan,
            scratch: &scratch,
            jobs,
        };
        let mut result = Execution::new(self.session, &context).run_stages(&mut self.runner)?;
        match &mut result {
            Ok(attempt) if workspace.options.keep_artifacts => {
                attempt.kept_in = Some(scratch.test_dir.clone())
            }
            _ => scratch.remove()?,
        }
        Ok(result)
    }
}

impl Attempt {
    pub fn describe_verdict(&self) -> String {
        describe_verdict(self.failure.as_ref())
    }
}

/// Returns `pass`, or `fail` with the reason.
pub(crate) fn describe_verdict(failure: Option<&Failure>) -> String {
    failure.map_or("pass".to_owned(), |failure| {
        format!("fail ({})", failure.reason)
    })
}
