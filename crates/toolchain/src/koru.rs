//! koruc, and koruc together with its Zig.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use store::Digest;

use crate::locate::callers_path;
use crate::{Candidate, Inspector, Origin, Result, Zig};

/// Keeps a parent's `koru.json` from choosing another checkout's standard library.
pub(crate) const PROJECT_FILE: &str = r#"{"name": "program", "version": "0.0.0", "paths": {}}"#;

#[derive(Clone, Debug)]
pub struct Koruc {
    /// With links resolved: koruc finds its home from there, so link to it and never copy it.
    pub path: Utf8PathBuf,
    /// Holds `src/` and `koru_std/`.
    pub home: Utf8PathBuf,
    /// Of the binary; or, if `rebuilt`, of the sources, the Zig and the command that made it,
    /// because two builds of the same sources differ in their bytes.
    pub identity: Digest,
    pub rebuilt: bool,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub struct Koru {
    pub koruc: Koruc,
    pub zig: Zig,
}

impl Inspector<'_> {
    /// The koruc at `candidate`, identified by its bytes.
    pub fn koruc(&self, candidate: &Candidate) -> Result<Koruc> {
        let path = candidate.real_path("koruc")?;
        let prefix = path.ancestors().nth(2).unwrap_or("/".into());
        let home = if is_build_prefix(prefix) {
            prefix.parent().unwrap_or(prefix)
        } else {
            prefix
        };
        Ok(Koruc {
            home: home.to_owned(),
            identity: self.index.digest(&path)?,
            rebuilt: false,
            origin: candidate.origin,
            path,
        })
    }

    /// For people only: it seldom changes, so nothing may depend on it.
    pub fn koruc_version(&self, candidate: &Candidate) -> Result<String> {
        let path = candidate.real_path("koruc")?;
        let printed = self.ask_version(&path, "--version", |text| text.starts_with("koruc"));
        let printed = printed.map_err(|cause| candidate.unusable("koruc", cause))?;
        Ok(printed
            .lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches("koruc")
            .trim()
            .into())
    }
}

impl Koruc {
    /// Whether it lies in a checkout's `zig-out`, and not in a package that nobody edits.
    pub(crate) fn is_development_build(&self) -> bool {
        self.path.ancestors().nth(2).is_some_and(is_build_prefix)
    }
}

fn is_build_prefix(dir: &Utf8Path) -> bool {
    dir.file_name()
        .is_some_and(|name| name.starts_with("zig-out"))
}

impl Koru {
    /// All that koruc, its backends and test scripts need. `root` holds `koru_std/`.
    ///
    /// Some generations take their Zig from `KORU_ZIG` and others from PATH, so it is in both.
    pub fn environment(
        &self,
        root: &Utf8Path,
        wrapped_zig: &Utf8Path,
        zig_global_cache: &Utf8Path,
    ) -> BTreeMap<String, String> {
        let zig_dir = wrapped_zig.parent().unwrap_or(wrapped_zig);
        let variables = [
            ("PATH", format!("{zig_dir}:{}", callers_path())),
            ("KORU_STDLIB", root.join("koru_std").into()),
            ("KORU_PATH", root.to_string()),
            ("KORU_ZIG", wrapped_zig.to_string()),
            ("ZIG_GLOBAL_CACHE_DIR", zig_global_cache.to_string()),
            ("ZIG_GLOBAL_CACHE", zig_global_cache.to_string()),
        ];
        variables
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value))
            .collect()
    }
}
