//! Finds the checkout that a command works in, and reads its settings.

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};

use crate::Global;
use crate::settings::{self, Settings};

pub struct Root {
    /// Absolute, with links resolved.
    pub path: Utf8PathBuf,
    pub settings: Settings,
}

impl Root {
    /// The root for a command that needs a checkout.
    pub fn find(global: &Global) -> Result<Self> {
        let Some(path) = locate(global)? else {
            bail!(
                "no {} or Koru checkout in {} or its parents; name one with --root DIR",
                settings::FILE_NAME,
                current_dir()?
            );
        };
        Self::at(path)
    }

    /// The root for a command that works anywhere: outside a checkout, the current directory.
    pub fn find_or_current(global: &Global) -> Result<Self> {
        Self::at(locate(global)?.map_or_else(current_dir, Ok)?)
    }

    pub fn at(path: Utf8PathBuf) -> Result<Self> {
        let settings = Settings::read(&path)?;
        Ok(Self { path, settings })
    }

    /// `ROOT/target/xtask`, made on first use.
    pub fn state_dir(&self) -> Result<Utf8PathBuf> {
        Ok(store::state_dir(&self.path)?)
    }
}

/// This binary, which also serves as its own helper processes.
pub fn own_executable() -> Result<Utf8PathBuf> {
    let path = std::env::current_exe().context("cannot find this program's own path")?;
    Ok(Utf8PathBuf::try_from(path)?)
}

pub fn is_koru_checkout(dir: &Utf8Path) -> bool {
    dir.join("koru.json").is_file()
        && dir.join("koru_std").is_dir()
        && dir.join("tests/regression").is_dir()
}

fn locate(global: &Global) -> Result<Option<Utf8PathBuf>> {
    if let Some(named) = &global.root {
        let path = named.canonicalize_utf8();
        return Ok(Some(path.with_context(|| format!("--root {named}"))?));
    }
    let start = current_dir()?;
    let with_settings = start
        .ancestors()
        .find(|dir| dir.join(settings::FILE_NAME).is_file());
    let found = with_settings.or_else(|| start.ancestors().find(|dir| is_koru_checkout(dir)));
    Ok(found.map(Utf8Path::to_path_buf))
}

fn current_dir() -> Result<Utf8PathBuf> {
    let dir = std::env::current_dir().context("cannot read the current directory")?;
    Ok(Utf8PathBuf::try_from(dir)?)
}
