//! One worker's socket to the compile service, which is served while each of its jobs runs.

use std::collections::BTreeSet;
use std::io;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};
use sandbox::Job;
use store::Digest;

use super::compiler_process::Deadline;
use super::connection::{self, Reply, Request, SOCKET_VARIABLE};
use super::handler::RequestHandler;
use super::incremental::{IncrementalCompilers, RESIDENT_COMPILER};
use super::{BackendRecipe, CompileService};

/// The shortcuts that a job's compilations may take, beyond reusing a clean build.
#[derive(Clone, Copy, Debug, Default)]
pub struct CompilePolicy {
    pub incremental_backends: bool,
    pub incremental_programs: bool,
    pub optimized_backends: bool,
    /// Whether an empty file may replace a program that compiled before and is no longer stored.
    pub skip_known_programs: bool,
    /// Whether the installed backend may be a hard link into the cache, since nothing writes to it.
    pub link_backend: bool,
}

/// What a job's compilations read, and which shortcuts they took.
#[derive(Debug, Default)]
pub struct CompileUsage {
    /// The absolute paths of the files that Zig read, outside each working directory.
    pub inputs: BTreeSet<Utf8PathBuf>,
    /// Whether the real Zig ran inside the job, so that `inputs` is incomplete.
    pub has_unmanaged_build: bool,
    /// Of each executable that was delivered: a hash of all that it was compiled from.
    pub fingerprints: Vec<Digest>,
    pub used_incremental_backend: bool,
    pub used_incremental_program: bool,
    pub used_optimized_backend: bool,
    /// Of the last backend that compiled.
    pub backend_recipe: Option<BackendRecipe>,
    pub skipped_program: bool,
}

pub struct CompileEndpoint<'a> {
    service: &'a CompileService<'a>,
    worker_index: usize,
    socket_path: Utf8PathBuf,
    listener: UnixListener,
    program_compilers: IncrementalCompilers,
}

impl<'a> CompileEndpoint<'a> {
    /// Listens at `socket_path`, which must be shorter than about 100 bytes.
    pub fn bind(
        service: &'a CompileService<'a>,
        worker_index: usize,
        socket_path: &Utf8Path,
    ) -> io::Result<Self> {
        let listener = UnixListener::bind(socket_path).map_err(|error| {
            io::Error::other(format!(
                "failed to create the socket `{socket_path}`: {error}"
            ))
        })?;
        let directory = service
            .work_directory
            .join(format!("programs-{worker_index}"));
        Ok(Self {
            service,
            worker_index,
            socket_path: socket_path.to_owned(),
            listener,
            program_compilers: IncrementalCompilers::new(directory),
        })
    }

    /// Stops this worker's resident compilers of programs, after one gave a wrong executable.
    pub fn discard_miscompiling_compilers(&mut self) {
        self.program_compilers.stop_all();
        let reason = "it miscompiled a program, which a clean build replaced".to_owned();
        self.service.record_decline(RESIDENT_COMPILER, reason);
    }

    /// Calls `run_job`, and meanwhile handles the requests of the Zig wrappers that `job` starts.
    pub fn serve_job<T>(
        &mut self,
        mut job: Job,
        policy: CompilePolicy,
        run_job: impl FnOnce(&Job) -> T,
    ) -> io::Result<(T, CompileUsage)> {
        let socket_path = &self.socket_path;
        (job.env).insert(SOCKET_VARIABLE.to_owned(), socket_path.to_string());
        let is_cancelled = AtomicBool::new(false);
        let mut handler = RequestHandler {
            service: self.service,
            worker_index: self.worker_index,
            program_compilers: &mut self.program_compilers,
            policy,
            deadline: Deadline {
                instant: Instant::now() + job.limits.timeout,
                is_cancelled: &is_cancelled,
            },
            usage: CompileUsage::default(),
        };
        let listener = &self.listener;
        let result = std::thread::scope(|scope| {
            scope.spawn(|| accept_requests(listener, &mut handler));
            let result = run_job(&job);
            is_cancelled.store(true, Ordering::Relaxed);
            // This ends the `accept` call, and so the thread.
            UnixStream::connect(socket_path).map(|_| result)
        })?;
        Ok((result, handler.usage))
    }
}

impl Drop for CompileEndpoint<'_> {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.socket_path);
    }
}

fn accept_requests(listener: &UnixListener, handler: &mut RequestHandler) {
    for stream in listener.incoming() {
        if handler.deadline.is_cancelled.load(Ordering::Relaxed) {
            return;
        }
        // A wrapper may be killed at any point, which only ends its connection.
        let _ = stream.and_then(|stream| {
            let reply = match connection::read_json(&stream)? {
                Request::Compile(request) => handler.handle_request(request),
                Request::ReportUnmanagedBuild(reason) => {
                    handler.decline_request(reason);
                    Reply::Declined { global_cache: None }
                }
            };
            connection::write_json(&stream, &reply)
        });
    }
}
