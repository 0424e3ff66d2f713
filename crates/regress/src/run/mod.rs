//! One run: answer what the cache can, spread the rest over the workers, and tell of each result.

mod confirmation;
mod order;
mod worker;

use std::collections::HashMap;
use std::sync::{Mutex, mpsc};

use records::run::{Status, TestResult};
use store::{Digest, parallel};

use crate::inputs::SuiteInputs;
use crate::judge::{Failure, is_timeout, is_upstream_timeout};
use crate::logs::LogDir;
use crate::pipeline::Session;
use crate::results::{Outcome, Results};
use crate::{CacheUse, FastPathReport, Result, Test, Workspace};
use order::{TaskQueue, WorkItem};
use worker::{Done, Worker};

/// Requests to a shared cache mostly wait.
const SHARED_LOOKUPS_AT_ONCE: usize = 16;
/// More previous timeouts than this suggest one compiler fault. Once that is fixed, running its
/// tests serially would be slow.
const MAX_STANDING_TIMEOUTS: usize = 8;

pub enum Event<'a> {
    /// The cache has answered what it can, and this many tests are left to run.
    Running(usize),
    /// The optimised koruc is being built by this command.
    BuildingCompiler(&'a [String]),
    Started(&'a str),
    Finished(TestResult),
    Note(String),
}

/// What earlier runs found of a test.
#[derive(Clone, Debug, Default)]
pub struct Precedent {
    pub failure: Option<String>,
    pub duration_ms: Option<u64>,
}

/// A test that has to run.
struct Task<'a> {
    test: &'a Test,
    inputs: &'a SuiteInputs<'a>,
    key: Digest,
    /// The cache's answer, when it is to be verified.
    cached: Option<Outcome>,
    precedent: Precedent,
}

enum Lookup<'a> {
    Answered(Box<TestResult>),
    Open(Box<Task<'a>>),
}

/// `precedents`, by test id, is called only if some test has to run.
pub fn run(
    workspace: &Workspace,
    tests: &[&Test],
    precedents: impl FnOnce() -> HashMap<String, Precedent>,
    tell: &mut dyn FnMut(Event),
) -> Result<FastPathReport> {
    let runs = |test: &Test| {
        test.parked
            .as_ref()
            .is_none_or(|parked| parked.status == Status::Todo && workspace.options.run_todo)
    };
    let mut suites = HashMap::new();
    for test in tests.iter().filter(|test| runs(test)) {
        if !suites.contains_key(&test.suite.name) {
            suites.insert(&test.suite.name, SuiteInputs::new(workspace, test)?);
        }
    }
    let results = Results::new(workspace);
    let threads = if workspace.shared_cache.is_some() {
        SHARED_LOOKUPS_AT_ONCE
    } else {
        parallel::cores()
    };
    let lookups = parallel::map(tests, threads, |&test| match &test.parked {
        Some(parked) if !runs(test) => Ok(Lookup::Answered(
            test.result(parked.status, &parked.reason).into(),
        )),
        _ => look_up(workspace, &results, &suites[&test.suite.name], test),
    });
    let mut tasks = Vec::new();
    for lookup in lookups {
        match lookup? {
            Lookup::Answered(result) => tell(Event::Finished(*result)),
            Lookup::Open(task) => tasks.push(*task),
        }
    }
    let mut report = FastPathReport::default();
    if !tasks.is_empty() {
        let mut precedents = precedents();
        for task in &mut tasks {
            task.precedent = precedents.remove(&task.test.id).unwrap_or_default();
        }
        report = run_tasks(workspace, &results, tasks, tell)?;
    }
    let warning = workspace
        .shared_cache
        .as_ref()
        .and_then(|shared| shared.warning());
    warning
        .into_iter()
        .for_each(|warning| tell(Event::Note(warning)));
    Ok(report)
}

fn look_up<'a>(
    workspace: &Workspace,
    results: &Results,
    inputs: &'a SuiteInputs<'a>,
    test: &'a Test,
) -> Result<Lookup<'a>> {
    let key = match inputs.key(test) {
        Ok(key) => key,
        Err(error) => {
            let failure = Failure::new("unreadable", error.to_string());
            return Ok(Lookup::Answered(verdict(test, Some(failure)).into()));
        }
    };
    let mode = workspace.options.cache;
    let cached = match mode {
        CacheUse::On | CacheUse::Verify => results.find(key, &inputs.hasher)?,
        CacheUse::Rerun | CacheUse::Off => None,
    };
    let logs = LogDir::of(&workspace.state, test);
    Ok(match cached {
        Some(outcome) if mode == CacheUse::On && results.restore_logs(&outcome, &logs)? => {
            Lookup::Answered(
                TestResult {
                    cached: true,
                    ..result(workspace, test, outcome)
                }
                .into(),
            )
        }
        cached => {
            let cached = cached.filter(|_| mode == CacheUse::Verify);
            Lookup::Open(
                Task {
                    test,
                    inputs,
                    key,
                    cached,
                    precedent: Precedent::default(),
                }
                .into(),
            )
        }
    })
}

fn run_tasks(
    workspace: &Workspace,
    results: &Results,
    mut tasks: Vec<Task>,
    tell: &mut dyn FnMut(Event),
) -> Result<FastPathReport> {
    tell(Event::Running(tasks.len()));
    results.trim()?;
    let koru_test_count = tasks
        .iter()
        .filter(|task| task.test.suite.is_koru())
        .count();
    let session = Session::start(workspace, results, koru_test_count)?;
    let standing_timeouts = extract_standing_timeouts(&mut tasks);
    let ran = run_in_parallel(&session, &tasks, tell).and_then(|timed_out| {
        // A timeout may be the fault of the other workers' load.
        let mut worker = Worker::new(&session, 0)?;
        let retries = timed_out.into_iter().map(|task| (task, true));
        for (task, is_retry) in retries.chain(standing_timeouts.iter().map(|task| (task, false))) {
            tell(Event::Started(&task.test.id));
            worker
                .run_alone(task, is_retry)?
                .into_iter()
                .for_each(|result| tell(Event::Finished(result)));
        }
        Ok(())
    });
    let report = ran.and(session.finish())?;
    results.trim()?;
    Ok(report)
}

/// Removes the tasks whose previous result was a timeout. They only run alone, since a timeout
/// beside other workers would not decide their verdict.
fn extract_standing_timeouts<'a>(tasks: &mut Vec<Task<'a>>) -> Vec<Task<'a>> {
    let is_standing = |task: &Task| {
        let reason = task.precedent.failure.as_deref();
        reason.is_some_and(|reason| is_timeout(reason) || is_upstream_timeout(reason))
    };
    if tasks.iter().filter(|task| is_standing(task)).count() > MAX_STANDING_TIMEOUTS {
        return Vec::new();
    }
    tasks.extract_if(.., |task| is_standing(task)).collect()
}

/// Returns the tasks that timed out.
fn run_in_parallel<'a>(
    session: &Session,
    tasks: &'a [Task<'a>],
    tell: &mut dyn FnMut(Event),
) -> Result<Vec<&'a Task<'a>>> {
    let mut pending_build =
        (session.koru.as_ref()).and_then(|koru| Some((koru, koru.pending_build?)));
    if let Some((_, build)) = pending_build {
        tell(Event::BuildingCompiler(&build.optimized_command));
    }
    if let Some((koru, build)) = pending_build.take_if(|(koru, _)| koru.requires_optimized_koruc())
    {
        koru.build_optimized_koruc(build)?;
    }
    let worker_count = session.workspace.options.jobs.min(tasks.len());
    let queue = Mutex::new(TaskQueue::new(session.workspace.root, tasks, worker_count));
    let (sender, receiver) = mpsc::channel();
    std::thread::scope(|scope| {
        for worker_index in 0..worker_count {
            let (sender, queue) = (sender.clone(), &queue);
            scope.spawn(move || {
                // The other workers use the plain koruc until this build has finished.
                let build = pending_build.filter(|_| worker_index == 0);
                let built = build.map_or(Ok(()), |(koru, build)| koru.build_optimized_koruc(build));
                if let Err(error) =
                    built.and_then(|()| run_worker(session, worker_index, queue, &sender))
                {
                    let _ = sender.send(Err(error));
                }
            });
        }
        drop(sender);
        let mut timed_out = Vec::new();
        for message in receiver {
            match message? {
                (task, None) => tell(Event::Started(&task.test.id)),
                (_, Some(Done::Judged(result))) => tell(Event::Finished(*result)),
                (task, Some(Done::TimedOut)) => timed_out.push(task),
                (_, Some(Done::Interrupted)) => {}
            }
        }
        Ok(timed_out)
    })
}

/// Sends each task when it starts, and again with its result, until `queue` is empty.
fn run_worker<'a>(
    session: &Session,
    worker_index: usize,
    queue: &Mutex<TaskQueue<'a>>,
    sender: &mpsc::Sender<Result<(&'a Task<'a>, Option<Done>)>>,
) -> Result<()> {
    let mut worker = Worker::new(session, worker_index)?;
    while !sandbox::interrupted() {
        let item = queue
            .lock()
            .expect("no holder panics")
            .take_item(worker_index);
        match item {
            None => break,
            Some(WorkItem::OptimizeBackend) => worker.optimize_sampled_backend(),
            Some(WorkItem::RunTest(task)) => {
                // The receiver is gone once any worker has broken.
                if sender.send(Ok((task, None))).is_err()
                    || sender.send(Ok((task, Some(worker.run(task)?)))).is_err()
                {
                    break;
                }
            }
        }
    }
    Ok(())
}

fn result(workspace: &Workspace, test: &Test, outcome: Outcome) -> TestResult {
    let logs = LogDir::of(&workspace.state, test).0;
    TestResult {
        duration_ms: Some(outcome.duration_ms),
        logs: logs
            .strip_prefix(workspace.root)
            .unwrap_or(&logs)
            .to_string(),
        not_checked: outcome.not_checked,
        ..verdict(test, outcome.failure)
    }
}

fn verdict(test: &Test, failure: Option<Failure>) -> TestResult {
    let result = match (&test.parked, failure) {
        (Some(todo), failure) => TestResult {
            now_passes: failure.is_none(),
            ..test.result(todo.status, &todo.reason)
        },
        (None, None) => test.result(Status::Pass, ""),
        (None, Some(failure)) => TestResult {
            detail: failure.detail,
            stricter: failure.stricter,
            ..test.result(Status::Fail, &failure.reason)
        },
    };
    TestResult {
        file: test
            .dir
            .join(test.entry().unwrap_or("BROKEN"))
            .into_string(),
        ..result
    }
}
