//! Zig compilers that stay alive, and recompile only what differs from their previous sources.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Write};
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};

use super::CompileTask;
use super::command::get_module_source;
use super::compiler_process::{Compilation, CompilerError, CompilerProcess};
use super::elf::copy_loadable_segments;

/// Incremental compilation has been tested on no other platform.
pub const INCREMENTAL_COMPILATION_SUPPORTED: bool =
    cfg!(all(target_os = "linux", target_arch = "x86_64"));
/// What an executable without debug information prints in place of a stack trace.
pub const NO_STACK_TRACE: &str = "Unable to dump stack trace";
/// The name of this fast path in a report.
pub const RESIDENT_COMPILER: &str = "the resident compiler";

/// A compiler's memory and output file grow with each update.
const MAX_UPDATES: u32 = 150;
/// Each distinct command line needs a compiler of its own.
const MAX_COMPILERS: usize = 2;
/// With debug information, each update takes longer than the last.
pub(super) const MODULE_FLAGS: [&str; 2] = ["-fstrip", "-ferror-tracing"];

/// The resident compilers of one thread at a time, least recently used first.
pub(super) struct IncrementalCompilers {
    directory: Utf8PathBuf,
    compilers: VecDeque<IncrementalCompiler>,
    started_count: u32,
    /// Another attempt could cost each test a whole timeout.
    has_timed_out: bool,
}

impl IncrementalCompilers {
    /// `directory` receives the compilers' sources and outputs.
    pub fn new(directory: Utf8PathBuf) -> Self {
        Self {
            directory,
            compilers: VecDeque::new(),
            started_count: 0,
            has_timed_out: false,
        }
    }

    /// Compiles copies of the task's local sources. The executable lasts until the next call.
    pub fn compile(&mut self, task: &CompileTask) -> Result<Compilation, CompilerError> {
        if self.has_timed_out {
            return Err(CompilerError::TimedOut);
        }
        self.compilers.retain(|c| c.update_count < MAX_UPDATES);
        let index = (self.compilers.iter()).position(|c| c.arguments == task.arguments);
        let mut compiler = match index.and_then(|index| self.compilers.remove(index)) {
            Some(compiler) => compiler,
            None => self.start_compiler(task)?,
        };
        compiler.write_sources(&task.local_sources)?;
        compiler.update_count += 1;
        // The rest of the timeout is left for a clean build.
        let result = match compiler.process.compile(task.get_halved_deadline()) {
            Ok(compilation) if !compilation.stderr.is_empty() => Err(CompilerError::WroteToStderr),
            Ok(_) if compiler.process.has_imported_c()? => Err(CompilerError::ImportedC),
            Ok(compilation) if task.command.builds_backend() => {
                Ok(compiler.compact_executable(compilation)?)
            }
            result => result,
        };
        match result {
            Ok(_) => self.compilers.push_back(compiler),
            Err(CompilerError::TimedOut) => self.has_timed_out = !task.is_cancelled(),
            Err(_) => {}
        }
        result
    }

    pub fn stop_all(&mut self) {
        self.compilers.clear();
    }

    fn start_compiler(&mut self, task: &CompileTask) -> io::Result<IncrementalCompiler> {
        if self.compilers.len() == MAX_COMPILERS {
            self.compilers.pop_front();
        }
        self.started_count += 1;
        let directory = self.directory.join(self.started_count.to_string());
        let source_directory = directory.join("sources");
        let mut arguments = vec!["-fincremental".to_owned()];
        for argument in &task.arguments {
            // Zig applies such flags to the next module on the command line.
            if get_module_source(argument).is_some() {
                arguments.extend(MODULE_FLAGS.map(String::from));
            }
            arguments.push(argument.clone());
        }
        for path in task.local_sources.keys() {
            store::write_atomically(&source_directory.join(path), &[])?;
        }
        fs_err::create_dir_all(&source_directory)?;
        let process = CompilerProcess::spawn(
            task.zig,
            &arguments,
            &task.environment,
            &source_directory.canonicalize_utf8()?,
            &directory.join("cache"),
        )?;
        Ok(IncrementalCompiler {
            process,
            arguments: task.arguments.clone(),
            directory,
            written_sources: BTreeMap::new(),
            update_count: 0,
        })
    }
}

struct IncrementalCompiler {
    process: CompilerProcess,
    arguments: Vec<String>,
    directory: Utf8PathBuf,
    written_sources: BTreeMap<Utf8PathBuf, Vec<u8>>,
    update_count: u32,
}

impl IncrementalCompiler {
    fn write_sources(&mut self, sources: &BTreeMap<Utf8PathBuf, Vec<u8>>) -> io::Result<()> {
        // Zig detects a change by size, inode and mtime alone, so each update has a later mtime.
        let seconds = 1_000_000_000 + 2 * u64::from(self.update_count);
        let modified = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
        for (path, content) in sources {
            if self.written_sources.get(path) == Some(content) {
                continue;
            }
            let mut file = fs_err::File::create(self.get_source_path(path))?;
            file.write_all(content)?;
            file.file().set_modified(modified)?;
            self.written_sources.insert(path.clone(), content.clone());
        }
        Ok(())
    }

    /// Replaces the executable of `compilation` by a copy without its dead space.
    fn compact_executable(&self, mut compilation: Compilation) -> io::Result<Compilation> {
        if let Ok(executable) = &mut compilation.result {
            let copy = self.directory.join("compact");
            copy_loadable_segments(executable, &copy)?;
            *executable = copy;
        }
        Ok(compilation)
    }

    fn get_source_path(&self, path: &Utf8Path) -> Utf8PathBuf {
        self.directory.join("sources").join(path)
    }
}

impl Drop for IncrementalCompiler {
    fn drop(&mut self) {
        // Whatever is left is removed with the run's work directory.
        let _ = store::remove_tree(&self.directory);
    }
}
