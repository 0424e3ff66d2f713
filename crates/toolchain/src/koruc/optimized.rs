//! An optimised koruc, built by the host's command from the same sources as the plain one.

use camino::Utf8PathBuf;
use store::{Digest, Key, Lock};

use super::Rebuild;
use crate::inspector::remember;
use crate::{Inspector, Koru, Result};

/// Replaced in the command by the directory under which it must install `bin/koruc`.
const PREFIX_PLACEHOLDER: &str = "{prefix}";

/// The host's settings for building koruc, plain and optimised.
#[derive(Clone, Debug)]
pub struct OptimizedBuild {
    pub plain_command: Vec<String>,
    pub optimized_command: Vec<String>,
    /// Replace [`DEFAULT_SOURCES`](super::DEFAULT_SOURCES).
    pub source_patterns: Option<Vec<String>>,
}

impl Inspector<'_> {
    /// Returns the optimised koruc if `build` has made it from the sources of `koru`.
    pub fn find_optimized_koruc(&self, build: &OptimizedBuild, koru: &Koru) -> Option<Utf8PathBuf> {
        let path = get_optimized_path(koru);
        let fact = compute_fact_key(build, koru, self.index.digest(&path).ok()?);
        self.facts.get(fact).map(|_| path)
    }

    /// Builds the optimised equivalent of `koru`, which `build.plain_command` must have made.
    pub fn build_optimized_koruc(
        &self,
        build: &OptimizedBuild,
        koru: &Koru,
    ) -> Result<Utf8PathBuf> {
        let plain = Rebuild {
            checkout: &koru.koruc.home,
            command: &build.plain_command,
            patterns: build.source_patterns.as_deref(),
            zig: &koru.zig,
        };
        let prefix = self.dir.join("optimized");
        let command: Vec<_> = (build.optimized_command.iter())
            .map(|word| word.replace(PREFIX_PLACEHOLDER, prefix.as_str()))
            .collect();
        let optimized = Rebuild {
            command: &command,
            ..plain
        };
        if command == build.optimized_command {
            let message =
                format!("has no `{PREFIX_PLACEHOLDER}`, so it would replace the plain koruc");
            return Err(optimized.failure(message));
        }
        let _lock = Lock::acquire(&self.dir.join("rebuild.lock"), || {})?;
        let sources_before = self.sources_of(&plain)?;
        let current = self.already_built(&plain)?;
        store::remove_tree(&prefix)?;
        let product = prefix.join("bin/koruc");
        self.run_command(&optimized, &product)?;
        if current.is_none_or(|koruc| koruc.identity != koru.koruc.identity)
            || self.sources_of(&plain)?.entries != sources_before.entries
        {
            return Err(optimized.failure("read sources that had changed during the run".into()));
        }
        let path = get_optimized_path(koru);
        fs_err::create_dir_all(path.with_file_name(""))?;
        let temporary = path.with_extension("tmp");
        fs_err::copy(&product, &temporary)?;
        fs_err::rename(&temporary, &path)?;
        store::remove_tree(&prefix)?;
        let fact = compute_fact_key(build, koru, self.index.digest(&path)?);
        remember(&self.facts, fact, &[])?;
        Ok(path)
    }
}

/// koruc derives its home from its own path, so this is a sibling of `zig-out/bin/koruc`.
fn get_optimized_path(koru: &Koru) -> Utf8PathBuf {
    koru.koruc.home.join("zig-out/optimized/koruc")
}

fn compute_fact_key(build: &OptimizedBuild, koru: &Koru, executable: Digest) -> Digest {
    Key::new("optimized koruc")
        .add(koru.koruc.identity)
        .add_all(&build.optimized_command)
        .add(executable)
        .finish()
}
