//! Compiled backends and programs, stored under a hash of the files that Zig read for each.
//!
//! A command and its local root sources give a key. The key's manifest lists the inputs of the
//! last compilation, and their present content gives the fingerprint that names an executable.

use std::collections::HashSet;
use std::io;
use std::sync::Mutex;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use store::{Cache, Digest, Key};

/// How an executable was compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BuildKind {
    Clean,
    /// By a resident compiler, without debug information.
    Incremental,
    /// As ReleaseSafe, without debug information.
    Optimized,
}

/// What the last successful compilation with some key read and printed.
#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    pub inputs: Vec<Utf8PathBuf>,
    pub stderr: Vec<u8>,
}

pub(super) struct ArtifactCache {
    manifests: Cache,
    backends: Cache,
    /// Apart from the others, which would evict one between its build and its tests.
    optimized_backends: Cache,
    programs: Cache,
    /// The keys that were stored in this run, if earlier entries must not be used.
    usable_keys: Option<Mutex<HashSet<Digest>>>,
    /// Held while a file is evicted or copied, so that neither removes the other's file.
    file_lock: Mutex<()>,
}

impl ArtifactCache {
    /// Keeps `directory` under `size_limit` bytes.
    pub fn new(directory: &Utf8Path, size_limit: u64, reuse_earlier_runs: bool) -> Self {
        let share = size_limit / 24;
        Self {
            manifests: Cache::new(&directory.join("manifests"), share),
            backends: Cache::new(&directory.join("backends"), share * 14),
            optimized_backends: Cache::new(&directory.join("optimized-backends"), share * 2),
            programs: Cache::new(&directory.join("programs"), share * 7),
            usable_keys: (!reuse_earlier_runs).then(Mutex::default),
            file_lock: Mutex::default(),
        }
    }

    pub fn get_manifest(&self, key: Digest) -> Option<Manifest> {
        let json = self.is_usable(key).then(|| self.manifests.get(key))??;
        serde_json::from_slice(&json).ok()
    }

    pub fn put_manifest(&self, key: Digest, manifest: &Manifest) -> io::Result<()> {
        self.mark_usable(key);
        self.manifests.put(key, &serde_json::to_vec(manifest)?)
    }

    /// Calls `deliver` with the path of the stored executable. Returns whether there is one.
    pub fn use_executable(
        &self,
        artifact: Artifact,
        deliver: impl FnOnce(&Utf8Path) -> io::Result<()>,
    ) -> io::Result<bool> {
        let _guard = self.file_lock.lock().expect("no holder panics");
        let key = artifact.compute_key();
        match self
            .is_usable(key)
            .then(|| self.select_cache(artifact).get_file(key))
        {
            Some(Some(path)) => deliver(&path).map(|()| true),
            _ => Ok(false),
        }
    }

    /// Stores a copy of `executable`, after evicting older ones down to the limit.
    pub fn put_executable(&self, artifact: Artifact, executable: &Utf8Path) -> io::Result<()> {
        let _guard = self.file_lock.lock().expect("no holder panics");
        let (cache, key) = (self.select_cache(artifact), artifact.compute_key());
        cache.trim()?;
        cache.put_file(key, executable)?;
        self.mark_usable(key);
        Ok(())
    }

    pub fn trim(&self) -> io::Result<()> {
        [
            &self.manifests,
            &self.backends,
            &self.optimized_backends,
            &self.programs,
        ]
        .into_iter()
        .try_for_each(Cache::trim)
    }

    fn select_cache(&self, artifact: Artifact) -> &Cache {
        match artifact.is_backend {
            true if artifact.kind == BuildKind::Optimized => &self.optimized_backends,
            true => &self.backends,
            false => &self.programs,
        }
    }

    fn is_usable(&self, key: Digest) -> bool {
        let keys = self.usable_keys.as_ref();
        keys.is_none_or(|keys| keys.lock().expect("no holder panics").contains(&key))
    }

    fn mark_usable(&self, key: Digest) {
        if let Some(keys) = &self.usable_keys {
            keys.lock().expect("no holder panics").insert(key);
        }
    }
}

/// Identifies one stored executable.
#[derive(Clone, Copy)]
pub(super) struct Artifact {
    pub fingerprint: Digest,
    pub is_backend: bool,
    pub kind: BuildKind,
}

impl Artifact {
    fn compute_key(self) -> Digest {
        let mut key = Key::new("executable");
        key.add(self.fingerprint).add([self.kind as u8]).finish()
    }
}
