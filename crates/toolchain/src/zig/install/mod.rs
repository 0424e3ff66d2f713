//! Installs Zig for this user, from the wheels that the Zig project publishes on PyPI.

mod index;

use std::io::{self, Cursor};

use camino::{Utf8Path, Utf8PathBuf};
use fs_err::os::unix::fs::OpenOptionsExt;
use store::{Lock, parallel};
use zip::ZipArchive;

use crate::locate::user_cache;
use crate::{Error, Result, is_version};

/// The directory of a wheel that holds Zig's own archive.
const PACKAGE: &str = "ziglang";

/// Returns the `zig` executable of `version`, having downloaded it unless it was there.
///
/// A version appears whole or not at all, and of several processes only one downloads.
pub fn install(version: &str) -> Result<Utf8PathBuf> {
    let dir = directory(version)?;
    let zig = dir.join("zig");
    if zig.is_file() {
        return Ok(zig);
    }
    let _lock = Lock::acquire(format!("{dir}.lock").as_str().into(), || {})?;
    if zig.is_file() {
        return Ok(zig);
    }
    let partial = Utf8PathBuf::from(format!("{dir}.partial"));
    store::remove_tree(&partial)?;
    let unpacked = index::download(version).and_then(|wheel| unpack(&wheel, &partial));
    if let Err(error) = unpacked {
        store::remove_tree(&partial)?;
        return Err(Error::Install {
            version: version.to_owned(),
            cause: error.to_string(),
        });
    }
    store::remove_tree(&dir)?;
    fs_err::rename(&partial, &dir)?;
    Ok(zig)
}

/// The `zig` executable of `version`, if [`install`] has put it in place.
pub fn installed(version: &str) -> Option<Utf8PathBuf> {
    Some(directory(version).ok()?.join("zig")).filter(|zig| zig.is_file())
}

fn directory(version: &str) -> Result<Utf8PathBuf> {
    if !is_version(version) {
        return Err(Error::BadPin(version.to_owned()));
    }
    Ok(user_cache()?.join("koru-xtask/zig").join(version))
}

/// On all cores: half of a wheel is the executable, and the other half is some 19,000 files.
fn unpack(wheel: &[u8], dir: &Utf8Path) -> io::Result<()> {
    let archive = ZipArchive::new(Cursor::new(wheel))?;
    let executable = archive.index_for_name(&format!("{PACKAGE}/zig"));
    let executable = executable.ok_or_else(|| io::Error::other("the wheel holds no `zig`"))?;
    let count = archive.len();
    let unpack_nth = |turn, archive: &mut _| {
        let mode = if turn == 0 { 0o777 } else { 0o666 };
        unpack_member(archive, (executable + turn) % count, mode, dir)
    };
    let unpacked = parallel::map_with(0..count, parallel::cores(), || archive.clone(), unpack_nth);
    unpacked.into_iter().collect()
}

fn unpack_member(
    archive: &mut ZipArchive<Cursor<&[u8]>>,
    at: usize,
    mode: u32,
    dir: &Utf8Path,
) -> io::Result<()> {
    let mut member = archive.by_index(at)?;
    let name = member.enclosed_name().filter(|_| member.is_file());
    let Some(inside) = name
        .as_deref()
        .and_then(|name| name.strip_prefix(PACKAGE).ok())
    else {
        return Ok(());
    };
    let path = dir.as_std_path().join(inside);
    fs_err::create_dir_all(path.parent().unwrap_or(&path))?;
    let mut file = fs_err::OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(mode)
        .open(path)?;
    io::copy(&mut member, &mut file)?;
    Ok(())
}
