//! `zig build` without compiling Zig's build runner again.
//!
//! `zig build` compiles the build file into a runner, and starts it with the directories as its
//! first arguments. So one runner serves every directory that has the same build file.

use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use store::{Cache, Digest, Key, Lock};

use crate::Zig;
use crate::zig::service::connection::GLOBAL_CACHE_VARIABLE;

/// Compiled build runners, by the content of their build file.
#[derive(Clone, Serialize, Deserialize)]
pub struct BuildRunnerCache {
    directory: Utf8PathBuf,
    size_limit: u64,
    /// Identifies Zig, and the CPU that it builds for.
    pub(in crate::zig) toolchain: Digest,
    /// The runner's arguments are internal to Zig, and may change in any release.
    is_zig_supported: bool,
    /// Entries that were stored before this time are not used.
    not_before: Option<SystemTime>,
}

/// The arguments of a `zig build` that a runner can take directly.
struct BuildInvocation<'a> {
    build_file: Utf8PathBuf,
    global_cache: String,
    library_directory: Utf8PathBuf,
    /// `-D` options and step names.
    options: Vec<&'a str>,
}

impl BuildRunnerCache {
    /// Keeps `directory` under `size_limit` bytes, at each [`Self::trim`].
    pub fn new(directory: &Utf8Path, size_limit: u64, zig: &Zig) -> Self {
        Self {
            directory: directory.to_owned(),
            size_limit,
            toolchain: Key::new("toolchain")
                .add(zig.digest)
                .add(sandbox::processor().identity())
                .finish(),
            is_zig_supported: zig.version.starts_with("0.15."),
            not_before: None,
        }
    }

    pub(in crate::zig) fn ignore_existing_entries(&mut self) {
        self.not_before = Some(SystemTime::now());
    }

    /// Each wrapper process writes one entry and exits, so whoever starts them applies the limit.
    pub fn trim(&self) -> io::Result<()> {
        self.open_cache().trim()
    }

    /// Runs `zig build ARGUMENTS`, with the wrapper in `bin_directory` as the compiler.
    /// The inner error says why only the real `zig build` can do it.
    pub(super) fn run_build(
        &self,
        zig: &Utf8Path,
        arguments: &[String],
        bin_directory: &Utf8Path,
    ) -> io::Result<Result<ExitStatus, String>> {
        if !self.is_zig_supported {
            return Ok(Err("Zig is not 0.15".to_owned()));
        }
        let invocation = match parse_invocation(zig, arguments) {
            Ok(invocation) => invocation,
            Err(reason) => return Ok(Err(reason)),
        };
        let build_root = invocation.build_file.parent().unwrap_or("/".into());
        if build_root.join("build.zig.zon").exists() {
            return Ok(Err("the build has a build.zig.zon".to_owned()));
        }
        let source = fs_err::read(&invocation.build_file)?;
        let Some(runner) = self.get_runner(zig, &source, bin_directory)? else {
            return Ok(Err("the build file does not compile by itself".to_owned()));
        };
        let status = Command::new(runner)
            .arg(bin_directory.join("zig"))
            .arg(invocation.library_directory)
            .args([build_root, &build_root.join(".zig-cache")])
            .arg(invocation.global_cache)
            .args(invocation.options)
            .status();
        match status {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Ok(Err("another process evicted the build runner".to_owned()))
            }
            status => status.map(Ok),
        }
    }

    /// Returns the runner for the build file `source`, or `None` if that does not compile.
    fn get_runner(
        &self,
        zig: &Utf8Path,
        source: &[u8],
        bin_directory: &Utf8Path,
    ) -> io::Result<Option<Utf8PathBuf>> {
        let key = self.compute_key(source);
        let _lock = Lock::acquire(&bin_directory.join(format!("locks/{key}")), || {})?;
        let (cache, runner_directory) = (self.open_cache(), bin_directory.join("runners"));
        let runner = runner_directory.join(key.to_string());
        if store::touch_file(&runner).is_ok() {
            cache.renew_entry(key);
            return Ok(Some(runner));
        }
        // A runner is 30 MB, so the executable copies have the cache's limit too.
        Cache::new(&runner_directory, self.size_limit).trim()?;
        let is_usable = |start| cache.stored_at(key).is_some_and(|stored| stored >= start);
        if self.not_before.is_none_or(is_usable) && cache.restore_executable(key, &runner)? {
            return Ok(Some(runner));
        }
        // Alone in this directory, a build file that imports another file fails to compile.
        let directory = runner.with_extension("build");
        store::write_atomically(&directory.join("build.zig"), source)?;
        // An unknown option stops the runner before it runs any of the build file.
        Command::new(zig)
            .args(["build", "--only-compile-the-runner"])
            .current_dir(&directory)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()?;
        let compiled = store::matching_files(&directory, &[".zig-cache/o/*/build".to_owned()])?;
        if let [compiled] = &compiled[..] {
            fs_err::rename(directory.join(&compiled.path), &runner)?;
            cache.put(key, &fs_err::read(&runner)?)?;
        }
        store::remove_tree(&directory)?;
        Ok(runner.exists().then_some(runner))
    }

    fn compute_key(&self, source: &[u8]) -> Digest {
        let mut key = Key::new("build runner");
        key.add(self.toolchain).add(source).finish()
    }

    fn open_cache(&self) -> Cache {
        Cache::new(&self.directory, self.size_limit)
    }
}

fn parse_invocation<'a>(
    zig: &Utf8Path,
    arguments: &'a [String],
) -> Result<BuildInvocation<'a>, String> {
    let mut build_file = Some("build.zig");
    let mut global_cache = std::env::var(GLOBAL_CACHE_VARIABLE).ok();
    let mut library_directory = crate::zig::find_library_directory(zig);
    let mut options = Vec::new();
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        match argument {
            "--build-file" => build_file = arguments.next(),
            "--global-cache-dir" => global_cache = arguments.next().map(String::from),
            "--zig-lib-dir" => library_directory = arguments.next().map(Into::into),
            _ if argument.starts_with("-D") || !argument.starts_with('-') => options.push(argument),
            _ => return Err(format!("`zig build` was given `{argument}`")),
        }
    }
    let build_file = build_file.and_then(|path| camino::absolute_utf8(path).ok());
    Ok(BuildInvocation {
        build_file: (build_file.filter(|path| path.is_file()))
            .ok_or("the build file is missing")?,
        global_cache: global_cache.ok_or("Zig's global cache is not set")?,
        library_directory: library_directory.ok_or("Zig's library was not found")?,
        options,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const RUNNER_SIZE: usize = 100_000;

    #[test]
    fn executable_copies_stay_under_limit_and_keep_most_recently_used() {
        let temporary = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(temporary.path()).unwrap();
        let runners = BuildRunnerCache {
            directory: root.join("cache"),
            size_limit: 3 * RUNNER_SIZE as u64,
            toolchain: Digest::of("zig"),
            is_zig_supported: true,
            not_before: None,
        };
        let get_runner = |source: &[u8]| {
            let runner = runners.get_runner("absent-zig".into(), source, root);
            runner.unwrap().unwrap()
        };
        let add_runner = |source: &[u8]| {
            let key = runners.compute_key(source);
            let unlimited_cache = Cache::new(&runners.directory, u64::MAX);
            unlimited_cache.put(key, &[0; RUNNER_SIZE]).unwrap();
            get_runner(source)
        };
        let common_runner = add_runner(b"common");
        for index in 0..10 {
            add_runner(&[index]);
            assert!(common_runner.exists());
            assert_eq!(get_runner(b"common"), common_runner);
            assert!(root.join("runners").read_dir().unwrap().count() <= 3);
        }
        runners.trim().unwrap();
        let common_key = runners.compute_key(b"common");
        assert!(runners.open_cache().get(common_key).is_some());
    }
}
