//! Lists, hashes and copies sets of files.

use std::io;
use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};

use crate::{Digest, Key, Stamp, StatIndex};

/// Directories that no wildcard matches.
const BY_NAME_ONLY: [&str; 2] = [".git", ".zig-cache"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    File { executable: bool, stamp: Stamp },
    Directory,
    Link { target: Utf8PathBuf },
}

/// One name in a tree. Links are not followed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Relative to the directory that was listed.
    pub path: Utf8PathBuf,
    pub kind: Kind,
}

impl Entry {
    /// `None` for a socket, pipe or device.
    fn new(
        path: Utf8PathBuf,
        base: &Utf8Path,
        metadata: &std::fs::Metadata,
    ) -> io::Result<Option<Self>> {
        let kind = if metadata.is_file() {
            Kind::File {
                executable: metadata.permissions().mode() & 0o100 != 0,
                stamp: Stamp::of(metadata),
            }
        } else if metadata.is_dir() {
            Kind::Directory
        } else if metadata.is_symlink() {
            Kind::Link {
                target: utf8(fs_err::read_link(base.join(&path))?)?,
            }
        } else {
            return Ok(None);
        };
        Ok(Some(Self { path, kind }))
    }

    /// Covers the content and the exec bit, or a link's target, but not the name.
    pub fn digest(&self, base: &Utf8Path, index: &StatIndex) -> io::Result<Digest> {
        Ok(match &self.kind {
            Kind::File { executable, stamp } => {
                let content = index.digest_stamped(*stamp, || base.join(&self.path))?;
                if *executable {
                    Key::new("executable").add(content).finish()
                } else {
                    content
                }
            }
            Kind::Directory => Key::new("directory").finish(),
            Kind::Link { target } => Key::new("link").add(target.as_str()).finish(),
        })
    }
}

/// The entries directly in `dir` that `keep` accepts by name, sorted.
pub fn list_dir(dir: &Utf8Path, keep: impl Fn(&str) -> bool) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for entry in fs_err::read_dir(dir)? {
        let entry = entry?;
        let Ok(name) = entry.file_name().into_string() else {
            return Err(not_utf8(&entry.path()));
        };
        if keep(&name) {
            entries.extend(Entry::new(name.into(), dir, &entry.metadata()?)?);
        }
    }
    entries.sort_unstable_by(|a, b| a.path.as_str().cmp(b.path.as_str()));
    Ok(entries)
}

impl Entry {
    /// Everything under `dir` that `keep` accepts by name, each directory before its content.
    pub fn walk(dir: &Utf8Path, keep: &dyn Fn(&str) -> bool) -> io::Result<Vec<Self>> {
        let mut all = Vec::new();
        for entry in list_dir(dir, keep)? {
            let inside = match entry.kind {
                Kind::Directory => Self::walk(&dir.join(&entry.path), keep)?,
                _ => Vec::new(),
            };
            let parent = entry.path.clone();
            all.push(entry);
            all.extend(inside.into_iter().map(|inner| inner.under(&parent)));
        }
        Ok(all)
    }

    pub fn under(self, parent: &Utf8Path) -> Self {
        Self {
            path: parent.join(self.path),
            kind: self.kind,
        }
    }
}

/// The files that `patterns` name, as globs from `root`, sorted. A directory stands for all in it,
/// and a link for what it points to.
pub fn matching_files(root: &Utf8Path, patterns: &[String]) -> io::Result<Vec<Entry>> {
    let mut found = Vec::new();
    for pattern in patterns {
        let keep = |name: &str| may_match(pattern, name);
        for path in matching_paths(root, pattern)? {
            let metadata = fs_err::symlink_metadata(root.join(&path))?;
            if let Some(entry) = Entry::new(path, root, &metadata)? {
                collect_files(root, entry, &keep, &[], &mut found)?;
            }
        }
    }
    found.sort_by(|a, b| a.path.as_str().cmp(b.path.as_str()));
    found.dedup();
    Ok(found)
}

/// The files and directories that `pattern` itself names, from `root`.
pub fn matching_paths(root: &Utf8Path, pattern: &str) -> io::Result<Vec<Utf8PathBuf>> {
    let invalid = |cause| io::Error::other(format!("pattern `{pattern}`: {cause}"));
    if pattern.starts_with('/') {
        return Err(invalid("it must be relative to the root"));
    }
    let full = format!("{}/{pattern}", glob::Pattern::escape(root.as_str()));
    // To `glob`, a final `**` matches directories only; users mean the files as well.
    let full = full.strip_suffix("/**").unwrap_or(&full);
    let mut paths = Vec::new();
    for path in glob::glob(full).map_err(|error| invalid(error.msg))? {
        let path = utf8(path.map_err(io::Error::other)?)?;
        let relative = path.strip_prefix(root).unwrap_or(&path);
        if relative.iter().all(|name| may_match(pattern, name)) {
            paths.push(relative.to_owned());
        }
    }
    Ok(paths)
}

fn may_match(pattern: &str, name: &str) -> bool {
    !BY_NAME_ONLY.contains(&name) || pattern.contains(name)
}

/// A link stays a link if it dangles, or leads to one of the `followed` targets again.
fn collect_files(
    root: &Utf8Path,
    entry: Entry,
    keep: &dyn Fn(&str) -> bool,
    followed: &[Utf8PathBuf],
    found: &mut Vec<Entry>,
) -> io::Result<()> {
    match entry.kind {
        Kind::File { .. } => found.push(entry),
        Kind::Directory => {
            for inner in list_dir(&root.join(&entry.path), keep)? {
                collect_files(root, inner.under(&entry.path), keep, followed, found)?;
            }
        }
        Kind::Link { .. } => match root.join(&entry.path).canonicalize_utf8() {
            Ok(target) if !followed.contains(&target) => {
                if let Some(behind) = Entry::new(entry.path, root, &fs_err::metadata(&target)?)? {
                    collect_files(root, behind, keep, &[followed, &[target]].concat(), found)?;
                }
            }
            _ => found.push(entry),
        },
    }
    Ok(())
}

/// One hash for the names and contents of `entries`, which are relative to `base`.
pub fn digest_entries(base: &Utf8Path, entries: &[Entry], index: &StatIndex) -> io::Result<Digest> {
    let mut key = Key::new("tree");
    for entry in entries {
        key.add(entry.path.as_str()).add(entry.digest(base, index)?);
    }
    Ok(key.finish())
}

pub fn copy_entries(entries: &[Entry], from: &Utf8Path, to: &Utf8Path) -> io::Result<()> {
    fs_err::create_dir_all(to)?;
    for entry in entries {
        let copy = to.join(&entry.path);
        if let Some(parent) = copy.parent().filter(|parent| *parent != to) {
            fs_err::create_dir_all(parent)?;
        }
        match &entry.kind {
            Kind::File { .. } => drop(fs_err::copy(from.join(&entry.path), copy)?),
            Kind::Directory => fs_err::create_dir_all(copy)?,
            Kind::Link { target } => fs_err::os::unix::fs::symlink(target, copy)?,
        }
    }
    Ok(())
}

fn utf8(path: std::path::PathBuf) -> io::Result<Utf8PathBuf> {
    Utf8PathBuf::from_path_buf(path).map_err(|path| not_utf8(&path))
}

fn not_utf8(path: &std::path::Path) -> io::Error {
    let message = format!("the name of `{}` is not UTF-8", path.display());
    io::Error::new(io::ErrorKind::InvalidData, message)
}
