//! One requested compilation: its normalised command, its sources, and the hashes that identify it.

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::Ordering;
use std::time::{Instant, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use store::{Digest, Key, Stamp, StatIndex};

use super::CompileService;
use super::command::{CompileCommand, Destination};
use super::compiler_process::{Compilation, CompilerError, CompilerProcess, Deadline};
use super::connection::{CompileRequest, GLOBAL_CACHE_VARIABLE, Reply};
use crate::zig::protocol::{DIGEST_LENGTH, format_digest};

/// Prefixes of the environment variables that change what Zig compiles or links.
const COMPILER_VARIABLES: [&str; 7] = [
    "CC",
    "C_INCLUDE_PATH",
    "DEVELOPER_DIR",
    "LIBRARY_PATH",
    "NIX_",
    "SDKROOT",
    "ZIG_LIB",
];

pub(super) struct CompileTask<'a> {
    pub zig: &'a Utf8Path,
    pub command: CompileCommand,
    /// The command's arguments, and the shared overlay if it names one.
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub working_directory: Utf8PathBuf,
    /// The content of the command's local root sources.
    pub local_sources: BTreeMap<Utf8PathBuf, Vec<u8>>,
    pub deadline: Deadline<'a>,
}

impl<'a> CompileTask<'a> {
    /// The error says why only the real Zig can handle `request`.
    pub fn from_request(
        service: &CompileService<'a>,
        request: CompileRequest,
        deadline: Deadline<'a>,
    ) -> io::Result<Self> {
        let command = CompileCommand::parse(&request.arguments, &request.working_directory)
            .map_err(io::Error::other)?;
        let local_sources = read_local_sources(&command, &request)
            .map_err(|_| io::Error::other("a root source file cannot be read"))?;
        let mut environment = request.environment;
        // It names a descriptor of the wrapper's process.
        environment.remove("ZIG_PROGRESS");
        let mut arguments = command.arguments.clone();
        if let Some(directory) = &command.library_directory {
            let library = service.library.as_ref();
            let library = library.ok_or_else(|| io::Error::other("Zig's library was not found"))?;
            if let Some(overlay) = library.share_overlay(directory)? {
                arguments.extend(["--zig-lib-dir".to_owned(), overlay.directory.into_string()]);
                if let Some(global_cache) = environment.get_mut(GLOBAL_CACHE_VARIABLE) {
                    *global_cache = format!("{global_cache}/{}", overlay.global_cache_name);
                }
            }
        }
        Ok(Self {
            zig: &service.zig.path,
            command,
            arguments,
            environment,
            working_directory: request.working_directory,
            local_sources,
            deadline,
        })
    }

    /// Compiles in a new Zig process, whose local cache is `cache_directory`.
    pub fn run_clean_build(
        &self,
        cache_directory: &Utf8Path,
    ) -> Result<Compilation, CompilerError> {
        CompilerProcess::spawn(
            self.zig,
            &self.arguments,
            &self.environment,
            &self.working_directory,
            cache_directory,
        )?
        .compile(self.deadline)
    }

    /// Hashes what is known before compiling. `toolchain` identifies Zig and the CPU.
    pub fn compute_key(&self, toolchain: Digest) -> Digest {
        let mut key = Key::new("compile command");
        key.add(toolchain).add_all(&self.arguments);
        for (name, value) in &self.environment {
            if COMPILER_VARIABLES.iter().any(|p| name.starts_with(p)) {
                key.add(name).add(value);
            }
        }
        for source in self.local_sources.values() {
            key.add(self.hash_local_file(source));
        }
        // A program's debug information names its directory. A temporary one has a random name,
        // on which nothing can depend.
        let is_temporary = (self.environment.get("TMPDIR"))
            .is_some_and(|directory| self.working_directory.starts_with(directory));
        if !self.command.builds_backend() && !is_temporary {
            key.add(self.working_directory.as_str());
        }
        key.finish()
    }

    /// Hashes `key` and the present content of `inputs`.
    pub fn compute_fingerprint(
        &self,
        key: Digest,
        inputs: &[Utf8PathBuf],
        index: &StatIndex,
    ) -> io::Result<Digest> {
        let mut fingerprint = Key::new("compile inputs");
        fingerprint.add(key);
        for path in inputs
            .iter()
            .filter(|p| !self.local_sources.contains_key(*p))
        {
            let digest = match path.is_absolute() {
                true => index.digest(path)?,
                false => Digest::of(fs_err::read(self.working_directory.join(path))?),
            };
            fingerprint.add(path.as_str()).add(digest);
        }
        Ok(fingerprint.finish())
    }

    /// Returns whether none of `inputs` has changed since `start`, local files aside.
    pub fn are_inputs_older(inputs: &[Utf8PathBuf], start: SystemTime) -> bool {
        let is_older = |path: &Utf8PathBuf| {
            (path.metadata()).is_ok_and(|metadata| Stamp::of(&metadata).changed_at() < start)
        };
        inputs.iter().filter(|p| p.is_absolute()).all(is_older)
    }

    /// Copies `executable` to where the caller expects it.
    pub fn copy_executable(&self, executable: &Utf8Path) -> io::Result<()> {
        fs_err::copy(executable, self.prepare_destination()?).map(drop)
    }

    /// Does the same for an `executable` in the cache, with hard links for a backend: the build
    /// runner only reads it, and installs no copy if `link_installed` has put it there already.
    pub fn deliver_stored_executable(
        &self,
        executable: &Utf8Path,
        link_installed: bool,
    ) -> io::Result<()> {
        if !self.command.builds_backend()
            || std::fs::hard_link(executable, self.prepare_destination()?).is_err()
        {
            return self.copy_executable(executable);
        }
        if link_installed {
            let directory = self.working_directory.join("zig-out/bin");
            fs_err::create_dir_all(&directory)?;
            fs_err::hard_link(executable, directory.join("backend"))?;
        }
        Ok(())
    }

    /// Removes any file at the destination, and returns the destination's path.
    pub fn prepare_destination(&self) -> io::Result<Utf8PathBuf> {
        let path = match &self.command.destination {
            Destination::File(path) => path.clone(),
            Destination::Cache {
                cache_directory,
                name,
            } => {
                let digest = format_digest(&self.compute_output_digest());
                let directory = cache_directory.join("o").join(digest);
                fs_err::create_dir_all(&directory)?;
                directory.join(name)
            }
        };
        if path.is_file() {
            fs_err::remove_file(&path)?;
        }
        Ok(path)
    }

    /// Returns the digest that names the output directory of a [`Destination::Cache`].
    pub fn compute_output_digest(&self) -> Vec<u8> {
        let digest = Key::new("output").add_all(&self.arguments).finish();
        digest.0[..DIGEST_LENGTH].into()
    }

    pub fn create_declined_reply(&self) -> Reply {
        Reply::Declined {
            global_cache: self.environment.get(GLOBAL_CACHE_VARIABLE).cloned(),
        }
    }

    pub fn get_halved_deadline(&self) -> Deadline<'_> {
        let now = Instant::now();
        Deadline {
            instant: now + self.deadline.instant.saturating_duration_since(now) / 2,
            ..self.deadline
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.deadline.is_cancelled.load(Ordering::Relaxed)
    }

    /// A backend's comments name its test, so they are left out: such backends are shared.
    fn hash_local_file(&self, source: &[u8]) -> Digest {
        match self.command.builds_backend() {
            true => Key::new("code").add_all(get_code_lines(source)).finish(),
            false => Digest::of(source),
        }
    }
}

fn read_local_sources(
    command: &CompileCommand,
    request: &CompileRequest,
) -> io::Result<BTreeMap<Utf8PathBuf, Vec<u8>>> {
    let read_source = |path: &Utf8Path| {
        let content = std::fs::read(request.working_directory.join(path))?;
        Ok((store::normalize_path(path), content))
    };
    command.get_local_sources().map(read_source).collect()
}

/// Returns the lines of a Zig `source` that can change its behaviour.
fn get_code_lines(source: &[u8]) -> impl Iterator<Item = &[u8]> {
    // Zig rejects a control character in a comment, and a doc comment in the wrong position.
    let is_comment = |line: &[u8]| match line.trim_ascii_start() {
        [b'/', b'/', b'/' | b'!', ..] => false,
        [b'/', b'/', ..] => !line.iter().any(u8::is_ascii_control),
        _ => false,
    };
    source
        .split(|&byte| byte == b'\n')
        .filter(move |line| !is_comment(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_lines_exclude_only_plain_comments() {
        let count_lines = |source: &str| get_code_lines(source.as_bytes()).count();
        assert_eq!(count_lines("a // b\n  // c\nd"), 2);
        assert_eq!(count_lines("/// doc\n//! doc\n// a\ttab"), 3);
    }
}
