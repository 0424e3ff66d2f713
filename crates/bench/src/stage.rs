//! The scratch tree in which programs are built and run.

use std::io;
use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};
use store::{Digest, Lock};

use crate::host::Host;
use crate::program::SourceFile;

#[derive(Clone, Copy)]
pub enum Area {
    Binary,
    Build,
    Input,
    Run,
}

/// Holds the scratch tree, which is empty before and after. One run in a checkout has it at a time.
pub struct Scratch {
    dir: Utf8PathBuf,
    _lock: Lock,
}

impl Scratch {
    pub fn claim(host: &Host, on_wait: impl FnOnce()) -> io::Result<Self> {
        let lock = Lock::acquire(&host.state.join("bench/lock"), on_wait)?;
        let dir = scratch_dir(host);
        store::remove_tree(&dir)?;
        Ok(Self { dir, _lock: lock })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // The next run removes whatever is left.
        let _ = store::remove_tree(&self.dir);
    }
}

/// All places in an area have paths of one length, which can show in a program's time and counts.
pub fn place(host: &Host, area: Area, name: Digest) -> Utf8PathBuf {
    area_dir(host, area).join(format!("{name:.16}"))
}

pub fn area_dir(host: &Host, area: Area) -> Utf8PathBuf {
    scratch_dir(host).join(["bin", "build", "input", "run"][area as usize])
}

fn scratch_dir(host: &Host) -> Utf8PathBuf {
    host.state.join("bench/scratch")
}

pub fn copy_files(files: &[SourceFile], dir: &Utf8Path) -> io::Result<()> {
    fs_err::create_dir_all(dir)?;
    for file in files {
        let copy = dir.join(&file.name);
        fs_err::create_dir_all(copy.parent().unwrap_or(dir))?;
        // Two directories of one program may each have a file of this name.
        if !copy.exists() {
            fs_err::copy(&file.origin, copy)?;
        }
    }
    Ok(())
}

/// Executable, as it will be when it comes from the cache.
pub fn move_binary(from: &Utf8Path, to: &Utf8Path) -> io::Result<()> {
    fs_err::create_dir_all(to.parent().unwrap_or(to))?;
    // A build may leave a link into its own directory, which is about to go.
    if from.is_symlink() {
        fs_err::copy(from, to)?;
        fs_err::remove_file(from)?;
    } else {
        fs_err::rename(from, to)?;
    }
    fs_err::set_permissions(to, PermissionsExt::from_mode(0o755))
}
