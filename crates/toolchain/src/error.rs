//! What can be wrong with a toolchain. Each message names the tool and the way out.

use std::io;

use camino::Utf8PathBuf;

use crate::Origin;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{path}` (from {origin}) is not {wanted}: {cause}")]
    Unusable {
        path: Utf8PathBuf,
        origin: Origin,
        wanted: String,
        cause: String,
    },
    #[error("`{path}` (from {origin}) is Zig {found}, but the pin is {pin}")]
    WrongVersion {
        path: Utf8PathBuf,
        origin: Origin,
        found: String,
        pin: String,
    },
    #[error("{} changed after `{koruc}` was made", some_of(changed))]
    StaleKoruc {
        koruc: Utf8PathBuf,
        changed: Vec<Utf8PathBuf>,
    },
    #[error("the compiler's sources, `{pattern}`, match no file in `{home}`")]
    NoSources { home: Utf8PathBuf, pattern: String },
    #[error("the rebuild command `{command}` {what}")]
    Rebuild { command: String, what: String },
    #[error("cannot install Zig {version}: {cause}")]
    Install { version: String, cause: String },
    #[error("`{0}` is not a Zig version such as 0.15.2")]
    BadPin(String),
    #[error("neither XDG_CACHE_HOME nor HOME is set")]
    NoHome,
    #[error("{0}")]
    Git(String),
    #[error(transparent)]
    Shell(#[from] xshell::Error),
    #[error(transparent)]
    Sandbox(#[from] sandbox::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

fn some_of(paths: &[Utf8PathBuf]) -> String {
    let names: Vec<_> = paths
        .iter()
        .take(3)
        .map(|path| format!("`{path}`"))
        .collect();
    match paths.len() - names.len() {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}
