//! The compiler's sources, and whether a binary is older than they are.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use store::{Digest, Entry, Key};

use crate::inspector::remember;
use crate::{Error, Inspector, Koruc, Result};

/// What koruc is compiled from. The `.kz` files of the standard library are read when it runs.
pub const DEFAULT_SOURCES: [&str; 4] = ["build.zig", "build.zig.zon", "src", "koru_std/**/*.zig"];

type Hashes = BTreeMap<Utf8PathBuf, Digest>;

pub(crate) struct Sources {
    /// With stamps, which show even an edit that was undone.
    pub entries: Vec<Entry>,
    hashes: Hashes,
    pub digest: Digest,
}

impl Inspector<'_> {
    /// Fails if a source's content changed after `koruc` was made, unless `accept`. A binary that
    /// has passed once with some sources always passes with them, however they are touched.
    ///
    /// `patterns` replace [`DEFAULT_SOURCES`].
    pub fn check_fresh(
        &self,
        koruc: &Koruc,
        patterns: Option<&[String]>,
        accept: bool,
    ) -> Result<()> {
        if patterns.is_none() && !koruc.is_development_build() {
            return Ok(());
        }
        let sources = self.sources(&koruc.home, patterns)?;
        let made = modified(&koruc.path)?;
        let key = |purpose| Key::new(purpose).add(koruc.identity).clone();
        let passed = key("passed")
            .add(format!("{made:?}"))
            .add(sources.digest)
            .finish();
        if self.facts.get(passed).is_some() {
            return Ok(());
        }
        let last_seen = key("last seen with").finish();
        let seen = self
            .facts
            .get(last_seen)
            .and_then(|json| serde_json::from_slice(&json).ok());
        let changed = sources.changed_since(made, seen, &koruc.home);
        if !changed.is_empty() && !accept {
            return Err(Error::StaleKoruc {
                koruc: koruc.path.clone(),
                changed,
            });
        }
        let seen = serde_json::to_vec(&(made, &sources.hashes)).map_err(std::io::Error::from)?;
        remember(&self.facts, last_seen, &seen)?;
        Ok(self.facts.put(passed, &[])?)
    }

    /// A pattern that the user wrote must match something; a default need not.
    pub(crate) fn sources(&self, home: &Utf8Path, patterns: Option<&[String]>) -> Result<Sources> {
        let defaults = DEFAULT_SOURCES.map(String::from);
        let mut entries = Vec::new();
        for pattern in patterns.unwrap_or(&defaults) {
            let mut found = store::matching_files(home, std::slice::from_ref(pattern))?;
            if found.is_empty() && patterns.is_some() {
                return Err(Error::NoSources {
                    home: home.to_owned(),
                    pattern: pattern.clone(),
                });
            }
            found.retain(|entry| pattern == entry.path.as_str() || !is_litter(&entry.path));
            entries.extend(found);
        }
        let mut hashes = Hashes::new();
        for entry in &entries {
            hashes.insert(entry.path.clone(), entry.digest(home, self.index)?);
        }
        let mut key = Key::new("sources");
        for (path, digest) in &hashes {
            key.add(path.as_str()).add(digest);
        }
        Ok(Sources {
            entries,
            hashes,
            digest: key.finish(),
        })
    }
}

impl Sources {
    /// `seen` has the binary's time and the sources when the two last passed together.
    fn changed_since(
        &self,
        made: SystemTime,
        seen: Option<(SystemTime, Hashes)>,
        home: &Utf8Path,
    ) -> Vec<Utf8PathBuf> {
        let (made_before, before) = seen.unzip();
        let before = before.unwrap_or_default();
        let paths: BTreeSet<_> = before.keys().chain(self.hashes.keys()).collect();
        let differing = paths
            .into_iter()
            .filter(|path| before.get(*path) != self.hashes.get(*path));
        // If the binary is new to us or was made again, only times can tell what went into it.
        let is_newer = |path: &Utf8Path| modified(&home.join(path)).is_ok_and(|time| time > made);
        differing
            .filter(|path| made_before == Some(made) || is_newer(path))
            .cloned()
            .collect()
    }
}

fn modified(path: &Utf8Path) -> std::io::Result<SystemTime> {
    fs_err::metadata(path)?.modified()
}

/// What editors and file managers leave beside sources.
fn is_litter(path: &Utf8Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.starts_with(['.', '#']) || name.ends_with('~')
}
