//! File operations that survive a crash, and reads that a huge file cannot stall.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::time::SystemTime;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

const LARGEST_SETTINGS: u64 = 1 << 20;

/// `ROOT/target/xtask`, which git ignores by itself.
pub fn state_dir(root: &Utf8Path) -> io::Result<Utf8PathBuf> {
    let dir = root.join("target/xtask");
    let ignore = dir.join(".gitignore");
    if !ignore.exists() {
        write_atomically(&ignore, b"*\n")?;
    }
    Ok(dir)
}

/// The text of a settings file or manifest, without a byte-order mark.
pub fn read_settings(path: &Utf8Path) -> io::Result<String> {
    let refuse = |why| io::Error::new(ErrorKind::InvalidData, format!("{path}: {why}"));
    let content = read_start(path, LARGEST_SETTINGS + 1)?;
    if content.len() as u64 > LARGEST_SETTINGS {
        return Err(refuse("larger than the limit of 1 MiB"));
    }
    let text = str::from_utf8(&content).map_err(|_| refuse("not UTF-8; save it as UTF-8"))?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text).to_owned())
}

/// At most the first `bytes` of a file.
pub fn read_start(path: &Utf8Path, bytes: u64) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    let file = fs_err::File::open(path)?;
    file.take(bytes).read_to_end(&mut content)?;
    Ok(content)
}

/// Replaces `path`, making its directory if need be. A reader sees the old or the new content, whole.
pub fn write_atomically(path: &Utf8Path, content: &[u8]) -> io::Result<()> {
    replace(path, |file| file.write_all(content))
}

/// The same, and whole after a power cut too. It is slower: for what cannot be made again.
pub fn write_durably(path: &Utf8Path, content: &[u8]) -> io::Result<()> {
    replace(path, |file| {
        file.write_all(content)?;
        file.sync_all()
    })
}

fn replace(path: &Utf8Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let dir = path.parent().unwrap_or(path);
    fs_err::create_dir_all(dir)?;
    let write = || {
        let mut file = tempfile::Builder::new()
            .permissions(PermissionsExt::from_mode(0o666))
            .tempfile_in(dir)?;
        fill(file.as_file_mut())?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(|error: io::Error| {
        io::Error::new(error.kind(), format!("failed to write `{path}`: {error}"))
    })
}

/// Sets the modification time of the existing file at `path` to the current time.
pub fn touch_file(path: &Utf8Path) -> io::Result<()> {
    File::open(path)?.set_modified(SystemTime::now())
}

/// Removes a directory if it is there, even one in which a test has taken away write permission.
pub fn remove_tree(dir: &Utf8Path) -> io::Result<()> {
    match fs_err::remove_dir_all(dir) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            unlock_directories(dir.as_std_path())?;
            fs_err::remove_dir_all(dir)
        }
        other => other,
    }
}

fn unlock_directories(dir: &std::path::Path) -> io::Result<()> {
    fs_err::set_permissions(dir, PermissionsExt::from_mode(0o700))?;
    for entry in fs_err::read_dir(dir)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            unlock_directories(&entry.path())?;
        }
    }
    Ok(())
}

/// Returns `path` without `.`, and with `..` only at its start. Symbolic links are not resolved.
pub fn normalize_path(path: &Utf8Path) -> Utf8PathBuf {
    let mut normalized = Utf8PathBuf::new();
    for component in path.components() {
        match component {
            Utf8Component::CurDir => {}
            Utf8Component::ParentDir if normalized.file_name().is_some() => drop(normalized.pop()),
            other => normalized.push(other),
        }
    }
    normalized
}
