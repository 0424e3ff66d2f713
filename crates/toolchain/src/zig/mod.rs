//! A Zig whose version is known, and the ways to install and call it.

pub(crate) mod install;
mod protocol;
pub(crate) mod service;
pub(crate) mod wrapper;

use camino::{Utf8Path, Utf8PathBuf};
use store::{Digest, Key};

use crate::inspector::remember;
use crate::{Candidate, Error, Inspector, Origin, Result};

/// The Zig that koruc is built with, and calls.
pub const DEFAULT_ZIG: &str = "0.15.2";
/// The Zig of benchmarks that are written in Zig.
pub const DEFAULT_BENCH_ZIG: &str = "0.16.0";

#[derive(Clone, Debug)]
pub struct Zig {
    pub path: Utf8PathBuf,
    pub version: String,
    /// Of the executable and its version.
    pub digest: Digest,
    pub origin: Origin,
}

impl Zig {
    pub fn pinned_to(self, pin: &str) -> Result<Self> {
        if self.version == pin {
            return Ok(self);
        }
        let Self {
            path,
            version: found,
            origin,
            ..
        } = self;
        Err(Error::WrongVersion {
            path,
            origin,
            found,
            pin: pin.to_owned(),
        })
    }
}

impl Inspector<'_> {
    /// The Zig at `candidate`, whatever its version. `pin` only goes into messages.
    pub fn zig(&self, candidate: &Candidate, pin: &str) -> Result<Zig> {
        let wanted = format!("Zig {pin}");
        let real = candidate.real_path(&wanted)?;
        let executable = self.index.digest(&real)?;
        // A version manager's shim goes by the name that it was called by, and the version
        // behind it can change while the shim stays as it is.
        let is_shim = find_library_directory(&real).is_none();
        let path = if is_shim {
            camino::absolute_utf8(&candidate.path)?
        } else {
            real
        };
        let may_change = is_shim && candidate.origin == Origin::Path;

        let key = Key::new("zig version")
            .add(executable)
            .add(path.as_str())
            .finish();
        let known = self
            .facts
            .get(key)
            .and_then(|version| String::from_utf8(version).ok());
        let version = match known.filter(|_| !may_change) {
            Some(version) => version,
            None => {
                let version = self.ask_version(&path, "version", is_version);
                let version = version.map_err(|cause| candidate.unusable(&wanted, cause))?;
                remember(&self.facts, key, version.as_bytes())?;
                version
            }
        };
        let digest = Key::new("zig").add(executable).add(&version).finish();
        Ok(Zig {
            path,
            version,
            digest,
            origin: candidate.origin,
        })
    }
}

/// `0.15.2` or `0.16.0-dev.1+abc`: also safe as a directory's name.
pub fn is_version(text: &str) -> bool {
    let release = text.split(['-', '+']).next().unwrap_or_default();
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    release.split('.').map(is_number).eq([true; 3])
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b".+-".contains(&byte))
}

/// Returns `lib/` beside the `executable`, or `lib/zig/` beside its `bin/`: Zig's own layouts.
fn find_library_directory(executable: &Utf8Path) -> Option<Utf8PathBuf> {
    let directories = executable.ancestors().skip(1).take(2);
    directories
        .flat_map(|directory| [directory.join("lib/zig"), directory.join("lib")])
        .find(|library| library.join("std").is_dir())
}
