//! `xtask.toml`. Each table has a file of its own; an unknown key is an error.

pub mod bench;
pub mod history;
pub mod regress;
pub mod toolchain;

use std::io::ErrorKind;

use anyhow::{Context, Result};
use camino::Utf8Path;
use serde::Deserialize;

pub const FILE_NAME: &str = "xtask.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub toolchain: toolchain::ToolchainSettings,
    pub regress: regress::RegressSettings,
    pub bench: bench::BenchSettings,
    pub history: history::HistorySettings,
}

impl Settings {
    /// A root without the file has the default settings.
    pub fn read(root: &Utf8Path) -> Result<Self> {
        let path = root.join(FILE_NAME);
        match store::read_settings(&path) {
            Ok(text) => toml::from_str(&text).with_context(|| path),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(error.into()),
        }
    }
}
