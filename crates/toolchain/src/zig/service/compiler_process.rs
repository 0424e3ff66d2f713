//! A `zig build-exe --listen=-` process, which compiles on request and reports the files it read.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use rustix::process::{Pid, Signal, kill_process_group};

use super::command::get_module_source;
use crate::zig::protocol::{self, ErrorBundle};

const POLL_INTERVAL: Duration = Duration::from_millis(100);
const OUTPUT_NAME: &str = "output";

/// When to stop waiting for a compiler.
#[derive(Clone, Copy)]
pub(super) struct Deadline<'a> {
    pub instant: Instant,
    /// Set when the job that requested the compilation has ended.
    pub is_cancelled: &'a AtomicBool,
}

/// A compilation that ran to its end.
#[derive(Clone)]
pub(super) struct Compilation {
    /// The executable's path, or the compile errors.
    pub result: Result<Utf8PathBuf, ErrorBundle>,
    /// The files that it read, apart from Zig's library; relative if in the working directory.
    pub inputs: Vec<Utf8PathBuf>,
    /// All that the process has written to stderr, such as a linker's warnings.
    pub stderr: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum CompilerError {
    #[error("the compiler exited unexpectedly")]
    Exited,
    #[error("the compiler timed out")]
    TimedOut,
    #[error("the compiler wrote to stderr")]
    WroteToStderr,
    /// A resident compiler neither reports C headers as inputs nor notices their changes.
    #[error("the source imports C")]
    ImportedC,
    #[error("the compiler produced no native executable")]
    NoExecutable,
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub(super) struct CompilerProcess {
    child: Child,
    stdin: ChildStdin,
    messages: Receiver<(u32, Vec<u8>)>,
    working_directory: Utf8PathBuf,
    cache_directory: Utf8PathBuf,
    /// A clean build reads every module's root source, and an incremental one only those that are
    /// imported. Both count them all as inputs, so that their executables get one fingerprint.
    module_sources: Vec<Utf8PathBuf>,
}

impl CompilerProcess {
    /// Starts `zig build-exe ARGUMENTS`. `cache_directory` is emptied, and receives its output.
    pub fn spawn(
        zig: &Utf8Path,
        arguments: &[String],
        environment: &BTreeMap<String, String>,
        working_directory: &Utf8Path,
        cache_directory: &Utf8Path,
    ) -> io::Result<Self> {
        store::remove_tree(cache_directory)?;
        fs_err::create_dir_all(cache_directory)?;
        // It exits when its stdin closes, so it cannot outlive this process by more than an update.
        let mut child = Command::new(zig)
            .arg("build-exe")
            .args(arguments)
            .args(["--name", OUTPUT_NAME, "--listen=-", "--cache-dir"])
            .arg(cache_directory)
            .current_dir(working_directory)
            .env_clear()
            .envs(environment)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(std::fs::File::create(cache_directory.join("stderr"))?)
            .spawn()?;
        let streams = child.stdin.take().zip(child.stdout.take());
        let (stdin, mut stdout) = streams.expect("both streams are piped");
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            while protocol::read_message(&mut stdout).is_ok_and(|m| sender.send(m).is_ok()) {}
        });
        Ok(Self {
            child,
            stdin,
            messages,
            working_directory: working_directory.to_owned(),
            cache_directory: cache_directory.to_owned(),
            module_sources: arguments
                .iter()
                .filter_map(|argument| get_module_source(argument))
                .map(Into::into)
                .collect(),
        })
    }

    /// Compiles the sources as they are now. The next call overwrites the executable.
    pub fn compile(&mut self, deadline: Deadline) -> Result<Compilation, CompilerError> {
        protocol::write_message(&mut self.stdin, protocol::UPDATE_TAG, &[])
            .map_err(|_| CompilerError::Exited)?;
        let (mut inputs, mut output_directory) = (Vec::new(), None);
        let errors = loop {
            match self.receive_message(deadline)? {
                (protocol::FILE_SYSTEM_INPUTS_TAG, body) => inputs = self.parse_inputs(&body)?,
                (protocol::EMIT_DIGEST_TAG, body) => {
                    output_directory = body.get(1..).map(protocol::format_digest);
                }
                (protocol::ERROR_BUNDLE_TAG, body) => break ErrorBundle(body),
                _ => {}
            }
        };
        let executable = output_directory
            .map(|name| self.cache_directory.join(format!("o/{name}/{OUTPUT_NAME}")))
            .filter(|path| path.is_file());
        Ok(Compilation {
            result: match errors.is_empty() {
                true => Ok(executable.ok_or(CompilerError::NoExecutable)?),
                false => Err(errors),
            },
            inputs,
            stderr: fs_err::read(self.cache_directory.join("stderr"))?,
        })
    }

    /// Whether a compilation so far has evaluated `@cImport`.
    pub fn has_imported_c(&self) -> io::Result<bool> {
        Ok(!store::matching_paths(&self.cache_directory, "o/*/cimport.*")?.is_empty())
    }

    fn receive_message(&self, deadline: Deadline) -> Result<(u32, Vec<u8>), CompilerError> {
        while Instant::now() < deadline.instant
            && !deadline.is_cancelled.load(Ordering::Relaxed)
            && !sandbox::interrupted()
        {
            match self.messages.recv_timeout(POLL_INTERVAL) {
                Ok(message) => return Ok(message),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(CompilerError::Exited),
            }
        }
        Err(CompilerError::TimedOut)
    }

    fn parse_inputs(&self, body: &[u8]) -> io::Result<Vec<Utf8PathBuf>> {
        let reported: Vec<_> = protocol::parse_input_paths(body)
            .map(|path| str::from_utf8(path).map(Utf8Path::new))
            .collect::<Result<_, _>>()
            .map_err(io::Error::other)?;
        let convert_path = |path: &Utf8Path| {
            let path = store::normalize_path(&self.working_directory.join(path));
            let relative = path.strip_prefix(&self.working_directory);
            relative.unwrap_or(&path).to_owned()
        };
        let module_sources = self.module_sources.iter().map(Utf8PathBuf::as_path);
        let mut inputs: Vec<_> = reported
            .into_iter()
            .chain(module_sources)
            .map(convert_path)
            .collect();
        inputs.sort_unstable();
        inputs.dedup();
        Ok(inputs)
    }
}

impl Drop for CompilerProcess {
    fn drop(&mut self) {
        // The group also has the C compiler or linker that Zig may have started.
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}
