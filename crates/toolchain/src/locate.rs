//! Where tools are looked for, and in which order. A tool that was named is never passed over.

use std::fmt;
use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};

use crate::{Error, Result, installed};

/// Where `zig build` puts the compiler, from the root of a checkout.
pub const BUILT_KORUC: &str = "zig-out/bin/koruc";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// By this flag or variable.
    Named(&'static str),
    Checkout,
    Installed,
    Path,
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Named(name) => name,
            Self::Checkout => "the checkout",
            Self::Installed => "toolchain install",
            Self::Path => "PATH",
        })
    }
}

/// A path that ought to hold a tool.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub path: Utf8PathBuf,
    pub origin: Origin,
}

impl Candidate {
    /// The flag, else `KORUC`, else the checkout's own if it exists or `will_build`, else PATH.
    pub fn koruc(flag: Option<&Utf8Path>, root: &Utf8Path, will_build: bool) -> Option<Self> {
        let own = root.join(BUILT_KORUC);
        (flag.map(|path| Self::new(path, Origin::Named("--koruc"))))
            .or_else(|| Self::from_variable("KORUC"))
            .or_else(|| (will_build || own.exists()).then(|| Self::new(own, Origin::Checkout)))
            .or_else(|| Self::on_path("koruc"))
    }

    /// The variable, else the installed pin, else PATH.
    pub fn zig(variable: &'static str, pin: &str) -> Option<Self> {
        Self::from_variable(variable)
            .or_else(|| installed(pin).map(|path| Self::new(path, Origin::Installed)))
            .or_else(|| Self::on_path("zig"))
    }

    pub fn new(path: impl Into<Utf8PathBuf>, origin: Origin) -> Self {
        Self {
            path: path.into(),
            origin,
        }
    }

    fn from_variable(name: &'static str) -> Option<Self> {
        let value = std::env::var_os(name).filter(|value| !value.is_empty())?;
        Some(Self::new(&*value.to_string_lossy(), Origin::Named(name)))
    }

    fn on_path(name: &str) -> Option<Self> {
        sandbox::find_program(name, &callers_path()).map(|path| Self::new(path, Origin::Path))
    }

    /// The executable's path with links resolved. `wanted` says what it should have been.
    pub(crate) fn real_path(&self, wanted: &str) -> Result<Utf8PathBuf> {
        let unusable = |error: std::io::Error| self.unusable(wanted, error);
        let path = self.path.canonicalize_utf8().map_err(unusable)?;
        let file = path.metadata().map_err(unusable)?;
        if !file.is_file() || file.permissions().mode() & 0o111 == 0 {
            return Err(self.unusable(wanted, "it is not an executable file"));
        }
        Ok(path)
    }

    pub(crate) fn unusable(&self, wanted: &str, cause: impl ToString) -> Error {
        Error::Unusable {
            path: self.path.clone(),
            origin: self.origin,
            wanted: wanted.to_owned(),
            cause: cause.to_string(),
        }
    }
}

/// Zig's own cache for this user, by Zig's own rule.
pub fn zig_global_cache() -> Result<Utf8PathBuf> {
    match variable("ZIG_GLOBAL_CACHE_DIR") {
        Some(dir) => Ok(camino::absolute_utf8(dir)?),
        None => Ok(user_cache()?.join("zig")),
    }
}

pub(crate) fn user_cache() -> Result<Utf8PathBuf> {
    let under_home = || Some(format!("{}/.cache", variable("HOME")?));
    let dir = variable("XDG_CACHE_HOME")
        .or_else(under_home)
        .ok_or(Error::NoHome)?;
    Ok(camino::absolute_utf8(dir)?)
}

/// An empty variable counts as unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub(crate) fn callers_path() -> String {
    std::env::var_os("PATH").map_or("/usr/bin:/bin".into(), |path| path.to_string_lossy().into())
}
