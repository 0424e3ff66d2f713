//! Builds a Koru program for a benchmark: all four stages, in an empty directory, as ReleaseFast.

use camino::{Utf8Path, Utf8PathBuf};
use sandbox::{Job, Limits, Outcome, Sandbox, Streams};

use crate::koru::PROJECT_FILE;
use crate::slot::Slot;
use crate::zig::wrapper::{Release, Wrapper};
use crate::{BuildRunnerCache, Koru, Result, zig_global_cache};

pub struct WholeBuild<'a> {
    pub source: &'a Utf8Path,
    /// Files or directories that the source needs, relative to its directory.
    pub siblings: &'a [Utf8PathBuf],
    /// For koruc.
    pub flags: &'a [String],
    /// Where the binary goes. Nothing else is kept.
    pub output: &'a Utf8Path,
    /// The build gets a directory under this one.
    pub scratch: &'a Utf8Path,
    /// A CPU to build for instead of this machine's, such as `x86_64_v3`.
    pub cpu: Option<&'a str>,
    pub zig_cache: ZigCache,
    /// `None` for a build that is itself timed.
    pub build_runners: Option<BuildRunnerCache>,
    pub limits: Limits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ZigCache {
    /// Zig's global cache for this user.
    Warm,
    /// An empty one.
    Cold,
}

#[derive(Debug)]
pub struct Built {
    /// koruc's run, with both streams in `stdout`.
    pub outcome: Outcome,
    /// The flags that were forced on stage D, or why there is no binary.
    pub result: Result<String, String>,
}

impl Koru {
    /// A program that does not compile is a value. The sandbox's helper also serves as Zig's wrapper.
    pub fn build_release(&self, build: &WholeBuild, sandbox: &mut Sandbox) -> Result<Built> {
        if build.output.exists() {
            fs_err::remove_file(build.output)?;
        }
        let slot = Slot::claim(build.scratch)?;
        let [dir, binary, log] = ["source", "program", "forced"].map(|name| slot.dir.join(name));
        let entry = copy_sources(build, &dir)?;

        let release = Release {
            cpu: build.cpu.map(String::from),
            log: log.clone(),
        };
        let wrapper = Wrapper {
            zig: self.zig.path.clone(),
            release: Some(release),
            build_runners: build.build_runners.clone(),
            reported_library: None,
        };
        let zig = wrapper.install(sandbox.helper_path(), &slot.dir.join("bin"))?;
        let zig_cache = match build.zig_cache {
            ZigCache::Warm => zig_global_cache()?,
            ZigCache::Cold => slot.dir.join("zig-cache"),
        };
        let mut job = Job::new(&self.koruc.path, &dir, build.limits);
        job.args = [&[entry, "-o".into(), binary.to_string()], build.flags].concat();
        job.env = self.environment(&self.koruc.home, &zig, &zig_cache);
        job.streams = Streams::Merged;
        let outcome = sandbox.run(&job)?;

        let result = forced_flags(&outcome, &binary, &log);
        if result.is_ok() {
            fs_err::create_dir_all(build.output.parent().unwrap_or(build.output))?;
            fs_err::copy(&binary, build.output)?;
        }
        Ok(Built { outcome, result })
    }
}

/// Returns the name of the entry file in `dir`.
fn copy_sources(build: &WholeBuild, dir: &Utf8Path) -> Result<String> {
    let from = build.source.parent().unwrap_or(build.source);
    let entry = build.source.file_name().unwrap_or_default();
    fs_err::create_dir_all(dir)?;
    fs_err::write(dir.join("koru.json"), PROJECT_FILE)?;
    for name in build
        .siblings
        .iter()
        .map(Utf8PathBuf::as_path)
        .chain([entry.into()])
    {
        if name.is_absolute() || name.iter().any(|part| part == "..") {
            let message = format!("`{name}` is not inside the directory of `{}`", build.source);
            return Err(std::io::Error::other(message).into());
        }
        copy_following_links(&from.join(name), &dir.join(name))?;
    }
    Ok(entry.to_owned())
}

/// A relative link would point nowhere from the build's directory.
fn copy_following_links(from: &Utf8Path, to: &Utf8Path) -> std::io::Result<()> {
    if !from.is_dir() {
        return store::write_atomically(to, &fs_err::read(from)?);
    }
    let inside = store::list_dir(from, |name| name != ".zig-cache")?;
    (inside.iter())
        .try_for_each(|entry| copy_following_links(&from.join(&entry.path), &to.join(&entry.path)))
}

/// koruc exits 0 on some errors, and may find a Zig other than the wrapper.
fn forced_flags(outcome: &Outcome, binary: &Utf8Path, log: &Utf8Path) -> Result<String, String> {
    if !outcome.succeeded() {
        return Err(format!("koruc {}", outcome.ending));
    }
    if !binary.is_file() {
        return Err("koruc exited with status 0 but made no program".into());
    }
    let forced = fs_err::read_to_string(log)
        .ok()
        .filter(|flags| flags.contains("ReleaseFast"));
    forced.ok_or("koruc did not compile through the Zig wrapper, so the mode is unknown".into())
}
