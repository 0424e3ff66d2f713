//! Runs one stage of one test, and keeps its logs.

use camino::Utf8Path;
use sandbox::{Ending, Sandbox};
use toolchain::{CompileEndpoint, CompilePolicy};

use super::TestContext;
use crate::koru::StageObservations;
use crate::logs::Logs;
use crate::transcript::{Stage, StageResult, Transcript};
use crate::{Result, text};

/// With fewer free bytes than this, a failure is attributed to the disk.
const MIN_FREE_SPACE: u64 = 8 << 20;
/// How many bytes are kept of output that passed the limit.
const TRUNCATED_LOG_LENGTH: usize = 64 << 10;
/// Upstream's checks read the last of these, which scripts write.
const EMITTED_PROGRAMS: [&str; 5] = [
    "output_emitted.zig",
    "output_emitted.js",
    "output_emitted.cs",
    "output_emitted.c",
    "output_release_emitted.zig",
];

/// One worker's processes.
pub(super) struct StageRunner<'a> {
    pub sandbox: Sandbox,
    pub compile_endpoint: Option<CompileEndpoint<'a>>,
    pub trace_opened_files: bool,
}

impl StageRunner<'_> {
    pub fn run_stage(
        &mut self,
        context: &TestContext,
        stage: Stage,
        policy: CompilePolicy,
    ) -> Result<(StageResult, StageObservations)> {
        let test_directory = &context.scratch.test_dir;
        if stage == Stage::Post {
            normalize_script(&test_directory.join("post.sh"))?;
        }
        let mut job = context.jobs.job(stage);
        let mut result = StageResult {
            ending: Ending::Exited(0),
            stdout: Vec::new(),
            stderr: Vec::new(),
            produced: false,
            timeout: job.limits.timeout,
            address_space: job.limits.address_space,
            disk_full: false,
        };
        let mut observations = StageObservations::default();
        let outcome = match &mut self.compile_endpoint {
            Some(endpoint) if context.test.suite.is_koru() => {
                job.trace_opened_files = self.trace_opened_files;
                let outcome;
                (outcome, observations.compiles) =
                    endpoint.serve_job(job, policy, |job| self.sandbox.run(job))?;
                outcome
            }
            _ => self.sandbox.run(&job),
        };
        match outcome {
            Ok(outcome) => {
                (result.ending, result.stdout, result.stderr) =
                    (outcome.ending, outcome.stdout, outcome.stderr);
                observations.opened_files = outcome.opened_files;
                let installed_backend = test_directory.join("zig-out/bin/backend");
                if stage == Stage::BackendBuild && installed_backend.is_file() {
                    fs_err::rename(installed_backend, test_directory.join("backend"))?;
                }
                result.produced =
                    (context.jobs.artifact(stage)).is_none_or(|path| is_nonempty_file(&path));
                result.disk_full = !result.succeeded() && is_disk_full(&context.scratch.root);
            }
            Err(error @ sandbox::Error::CannotStart { .. })
                if matches!(stage, Stage::Program | Stage::LaneRun(_)) =>
            {
                result.stdout = error.to_string().into();
            }
            Err(error) => return Err(error.into()),
        }
        // Later stages, and `post.sh` above all, read the logs by their names.
        for (name, content) in get_stage_logs(stage, &result) {
            fs_err::write(test_directory.join(name), content)?;
        }
        Ok((result, observations))
    }
}

/// Returns the output of each stage in `transcript`, and the programs emitted into `test_directory`.
pub(super) fn collect_logs(transcript: &Transcript, test_directory: &Utf8Path) -> Logs {
    let stage_logs = (transcript.iter())
        .flat_map(|(&stage, result)| get_stage_logs(stage, result))
        .map(|(name, content)| (name, content.to_vec()));
    let emitted = EMITTED_PROGRAMS.into_iter().filter_map(|name| {
        let content = std::fs::read(test_directory.join(name)).ok()?;
        Some((name.to_owned(), content))
    });
    Logs(stage_logs.chain(emitted).collect())
}

fn get_stage_logs(stage: Stage, result: &StageResult) -> impl Iterator<Item = (String, &[u8])> {
    let (stdout_name, stderr_name) = stage.log_names();
    let max_length = match result.ending {
        Ending::TooMuchOutput => TRUNCATED_LOG_LENGTH,
        _ => usize::MAX,
    };
    let logs = [
        (Some(stdout_name), &result.stdout),
        (stderr_name.map(String::from), &result.stderr),
    ];
    logs.into_iter().filter_map(move |(name, content)| {
        Some((name?, content.get(..max_length).unwrap_or(content)))
    })
}

/// Removes a byte-order mark and carriage returns, which bash would take as parts of words.
fn normalize_script(path: &Utf8Path) -> Result<()> {
    let script = std::fs::read(path).unwrap_or_default();
    let lines: Vec<_> = text::lines(&script)
        .flat_map(|line| [line, b"\n"])
        .collect();
    let normalized = lines.concat();
    if !normalized.starts_with(&script) {
        store::write_atomically(path, &normalized)?;
    }
    Ok(())
}

fn is_nonempty_file(path: &Utf8Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.len() > 0)
}

fn is_disk_full(directory: &Utf8Path) -> bool {
    rustix::fs::statvfs(directory.as_std_path())
        .is_ok_and(|disk| disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < MIN_FREE_SPACE)
}
