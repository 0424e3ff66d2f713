//! Hashes the dependencies that tests depend on, each once.

use std::collections::{HashMap, HashSet};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex, RwLock};
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use store::{Digest, Entry, Key, Kind, Stamp};

use super::installed::Installed;
use super::reach::{self, HOME_DIRECTORIES, LIBRARY};
use crate::discover::TestDirectories;
use crate::{Test, Workspace};

/// The system's record of its shared libraries.
const LINKER_CACHE: &str = "/etc/ld.so.cache";
/// Links to links are followed this far.
const LINK_DEPTH: usize = 4;

/// Something outside a test's own directory. A relative path starts at the root. Absence is a state too.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Dependency {
    /// A file, or a directory with all that is in it.
    Tree(Utf8PathBuf),
    Glob(String),
    /// The files directly in a directory of installed programs or libraries.
    Listing(Utf8PathBuf),
    /// Every name in the standard library, and the content of what is no Koru module.
    LibraryOutline,
    /// The programs on PATH and the installed libraries.
    Tools,
    /// The compiler, by its identity.
    Koruc,
    /// The paths of the suite's tests that have this directory name.
    TestName(String),
}

pub(crate) struct Observed {
    pub digest: Digest,
    pub files: Vec<(String, Digest)>,
}

pub(crate) struct InputHasher<'a> {
    workspace: &'a Workspace<'a>,
    /// koruc's, for a Koru suite.
    home: Option<&'a Utf8Path>,
    /// The real paths of [`HOME_DIRECTORIES`], with symbolic links resolved.
    home_directories: Arc<[Utf8PathBuf]>,
    suite_directories: TestDirectories,
    seen: RwLock<HashMap<Dependency, Arc<Observed>>>,
    /// By the id of a stored list of dependencies.
    list_hashes: RwLock<HashMap<Digest, Option<Digest>>>,
    installed: Arc<Installed>,
    latest_change: Option<Mutex<SystemTime>>,
}

type Visit<'a> = &'a mut dyn FnMut(&Utf8Path, Digest);

impl<'a> InputHasher<'a> {
    /// Creates a hasher for the suite that `test` belongs to.
    pub fn new(workspace: &'a Workspace<'a>, test: &Test) -> Self {
        let koru = workspace.koru.as_ref().filter(|_| test.suite.is_koru());
        let home = koru.map(|koru| koru.koruc.home.as_path());
        Self {
            workspace,
            home,
            home_directories: (home.iter())
                .flat_map(|home| HOME_DIRECTORIES.map(|name| home.join(name)))
                .map(|path| path.canonicalize_utf8().unwrap_or(path))
                .collect(),
            suite_directories: test.suite_directories.clone(),
            seen: RwLock::default(),
            list_hashes: RwLock::default(),
            installed: Arc::default(),
            latest_change: None,
        }
    }

    /// One that looks again, and keeps the latest time at which anything that it sees was changed.
    pub fn noting_changes(&self) -> Self {
        Self {
            seen: RwLock::default(),
            home_directories: self.home_directories.clone(),
            suite_directories: self.suite_directories.clone(),
            list_hashes: RwLock::default(),
            installed: self.installed.clone(),
            latest_change: Some(Mutex::new(SystemTime::UNIX_EPOCH)),
            ..*self
        }
    }

    pub fn latest_change(&self) -> SystemTime {
        self.latest_change
            .as_ref()
            .map_or_else(SystemTime::now, |latest| {
                *latest.lock().expect("no holder panics")
            })
    }

    pub fn note_change_of(&self, path: &Utf8Path) {
        if let Some(metadata) = self
            .latest_change
            .as_ref()
            .and_then(|_| path.metadata().ok())
        {
            self.note(Stamp::of(&metadata));
        }
    }

    pub fn note_change_at(&self, time: SystemTime) {
        if let Some(latest) = &self.latest_change {
            let mut latest = latest.lock().expect("no holder panics");
            *latest = time.max(*latest);
        }
    }

    /// A file that came and went has left its trace only on the directory that held it.
    fn note_directories_of(&self, pattern: &str, files: &[Entry]) {
        if self.latest_change.is_none() {
            return;
        }
        let parts = Utf8Path::new(pattern).iter();
        let base: Utf8PathBuf = parts
            .take_while(|part| !part.contains(['*', '?', '[']))
            .collect();
        let above = files.iter().flat_map(|file| file.path.ancestors().skip(1));
        let dirs: HashSet<_> = above.chain([base.as_path()]).collect();
        // The root is never linked as a whole, and much else happens in it.
        for dir in dirs
            .iter()
            .filter(|dir| dir.starts_with(&base) && **dir != "")
        {
            self.note_change_of(&self.workspace.root.join(dir));
        }
    }

    fn note(&self, stamp: Stamp) {
        self.note_change_at(stamp.changed_at());
    }

    /// Where a path of the scratch tree really is: the compiler's directories are in its home.
    pub fn real_path(&self, path: &Utf8Path) -> Utf8PathBuf {
        let is_compilers = HOME_DIRECTORIES.iter().any(|dir| path.starts_with(dir));
        store::normalize_path(
            &self
                .home
                .filter(|_| is_compilers)
                .unwrap_or(self.workspace.root)
                .join(path),
        )
    }

    pub fn is_koru(&self) -> bool {
        self.home.is_some()
    }

    /// The inverse of [`Self::real_path`]. Returns `None` for a path outside the checkout and koruc's home.
    pub fn find_checkout_path(&self, real_path: &Utf8Path) -> Option<Utf8PathBuf> {
        for (name, directory) in HOME_DIRECTORIES.iter().zip(&*self.home_directories) {
            if let Ok(rest) = real_path.strip_prefix(directory) {
                return Some(store::normalize_path(&Utf8Path::new(name).join(rest)));
            }
        }
        let relative = real_path.strip_prefix(self.workspace.root).ok()?;
        (self.real_path(relative) == real_path).then(|| relative.to_owned())
    }

    /// Hashes the stored list `id`, which `load_list` reads at the first call.
    /// Returns `None` if the list is lost or a dependency is unreadable.
    pub fn hash_stored_list(
        &self,
        id: Digest,
        load_list: impl FnOnce() -> Option<Vec<Dependency>>,
    ) -> Option<Digest> {
        if let Some(&hash) = self.list_hashes.read().expect("no holder panics").get(&id) {
            return hash;
        }
        let hash = load_list().and_then(|dependencies| self.digest_of(&dependencies).ok());
        self.list_hashes
            .write()
            .expect("no holder panics")
            .insert(id, hash);
        hash
    }

    pub fn digest_of(&self, dependencies: &[Dependency]) -> io::Result<Digest> {
        let mut key = Key::new("dependencies");
        for dependency in dependencies {
            key.add(self.observe(dependency)?.digest);
        }
        Ok(key.finish())
    }

    pub fn observe(&self, dependency: &Dependency) -> io::Result<Arc<Observed>> {
        if let Some(observed) = self.seen.read().expect("no holder panics").get(dependency) {
            return Ok(observed.clone());
        }
        let mut files = Vec::new();
        self.each_of(dependency, &mut |path, digest| {
            files.push((path.to_string(), digest))
        })?;
        let mut key = Key::new("dependency");
        for (name, digest) in &files {
            key.add(name).add(digest);
        }
        let observed = Arc::new(Observed {
            digest: key.finish(),
            files,
        });
        Ok(self
            .seen
            .write()
            .expect("no holder panics")
            .entry(dependency.clone())
            .or_insert(observed)
            .clone())
    }

    fn each_of(&self, dependency: &Dependency, visit: Visit) -> io::Result<()> {
        match dependency {
            Dependency::Tree(path) => self.each_in_tree(path, visit, LINK_DEPTH),
            Dependency::Glob(pattern) => {
                let files =
                    store::matching_files(self.workspace.root, std::slice::from_ref(pattern))?;
                self.note_directories_of(pattern, &files);
                self.each_entry(self.workspace.root, &files, visit, LINK_DEPTH)
            }
            Dependency::Listing(dir) => {
                visit(dir, self.listing(dir));
                Ok(())
            }
            Dependency::LibraryOutline => {
                let mut names = Key::new("library names");
                let mut visit_file = |path: &Utf8Path, digest| {
                    names.add(path.as_str());
                    if path.extension().is_some_and(|extension| extension != "md")
                        && !reach::is_module(path)
                    {
                        visit(path, digest);
                    }
                };
                self.each_in_tree(Utf8Path::new(LIBRARY), &mut visit_file, LINK_DEPTH)?;
                visit(
                    Utf8Path::new("the list of files in koru_std"),
                    names.finish(),
                );
                Ok(())
            }
            Dependency::Koruc => {
                let koru = self.workspace.koru.iter();
                koru.for_each(|koru| visit(Utf8Path::new("koruc"), koru.koruc.identity));
                Ok(())
            }
            Dependency::TestName(name) => {
                for directory in self.suite_directories.find_by_name(name) {
                    visit(directory, Digest::of("test"));
                }
                Ok(())
            }
            Dependency::Tools => {
                let path = std::env::var("PATH").unwrap_or_default();
                let mut dirs: Vec<_> = Vec::new();
                for dir in path.split(':').filter(|dir| dir.starts_with('/')) {
                    // rustup puts its directory on PATH once more for whatever cargo runs.
                    if !dirs.contains(&dir) {
                        dirs.push(dir);
                    }
                }
                let listings = dirs.iter().map(|dir| self.listing(Utf8Path::new(dir)));
                visit(
                    Utf8Path::new("the programs on PATH"),
                    Key::new("path").add_all(listings).finish(),
                );
                self.each_in_tree(Utf8Path::new(LINKER_CACHE), visit, LINK_DEPTH)
            }
        }
    }

    /// Visits `entries` of the directory `dir`, by their paths within it.
    pub fn each_file(&self, dir: &Utf8Path, entries: &[Entry], visit: Visit) -> io::Result<()> {
        self.each_entry(&self.workspace.root.join(dir), entries, visit, LINK_DEPTH)
    }

    fn each_entry(
        &self,
        base: &Utf8Path,
        entries: &[Entry],
        visit: Visit,
        depth: usize,
    ) -> io::Result<()> {
        for entry in entries {
            let mut digest = entry.digest(base, self.workspace.index)?;
            match entry.kind {
                Kind::File { stamp, .. } => self.note(stamp),
                Kind::Directory => self.note_change_of(&base.join(&entry.path)),
                Kind::Link { .. } if depth > 0 => {
                    let mut key = Key::new("linked");
                    let link = base.join(&entry.path);
                    let mut add = |path: &Utf8Path, digest| {
                        key.add(path.strip_prefix(&link).unwrap_or(path).as_str())
                            .add(digest);
                    };
                    self.each_in_tree(&link, &mut add, depth - 1)?;
                    digest = key.add(digest).finish();
                }
                Kind::Link { .. } => {}
            }
            visit(&entry.path, digest);
        }
        Ok(())
    }

    fn each_in_tree(&self, path: &Utf8Path, visit: Visit, depth: usize) -> io::Result<()> {
        let real = self.real_path(path);
        let Some(metadata) = metadata_if_present(&real)? else {
            // A source that was removed during the run has changed only its directory.
            if self.latest_change.is_some()
                && HOME_DIRECTORIES.iter().any(|name| path.starts_with(name))
            {
                let parent = real.ancestors().find(|ancestor| ancestor.exists());
                parent.inspect(|parent| self.note_change_of(parent));
            }
            return Ok(());
        };
        self.note(Stamp::of(&metadata));
        if metadata.is_file() {
            let executable = metadata.permissions().mode() & 0o100 != 0;
            let entry = Entry {
                path: real,
                kind: Kind::File {
                    executable,
                    stamp: Stamp::of(&metadata),
                },
            };
            visit(path, entry.digest(Utf8Path::new(""), self.workspace.index)?);
        } else if metadata.is_dir() {
            // A tree that holds the root must leave out the harness's own output.
            let holds_root = self.workspace.root.starts_with(&real);
            let is_output =
                |name: &str| holds_root && ["target", "test-results", "zig-out"].contains(&name);
            let entries = Entry::walk(&real, &|name| {
                name != ".git" && name != ".zig-cache" && !is_output(name)
            })?;
            self.each_entry(
                &real,
                &entries,
                &mut |inner, digest| visit(&path.join(inner), digest),
                depth,
            )?;
        }
        Ok(())
    }

    fn listing(&self, dir: &Utf8Path) -> Digest {
        let Some(listed) = self.installed.list(dir, self.workspace.index) else {
            return Digest::of("absent");
        };
        self.note_change_at(listed.latest_change);
        listed.digest
    }
}

fn metadata_if_present(path: &Utf8Path) -> io::Result<Option<std::fs::Metadata>> {
    match fs_err::metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}
