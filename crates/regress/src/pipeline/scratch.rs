//! The tree that one test runs in: the checkout's shape, with a copy of the test's own files and
//! links to what it is known to read.

use std::collections::BTreeSet;
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use fs_err::os::unix::fs::symlink;
use store::{Digest, Kind};

use crate::inputs::reach::{self, HOME_DIRECTORIES};
use crate::inputs::{Dependency, SuiteInputs, parent_configs};
use crate::{Test, Workspace};

pub(crate) struct Scratch {
    /// Holds the root, and what the test reaches beside or above it.
    pub outer: Utf8PathBuf,
    pub root: Utf8PathBuf,
    pub test_dir: Utf8PathBuf,
    pub temporary_directory: Utf8PathBuf,
    /// What is linked for this test alone.
    pub dependencies: Vec<Dependency>,
    /// The real paths of what was copied or linked from outside the test's directory.
    pub borrowed: Vec<Utf8PathBuf>,
}

impl Scratch {
    /// A test gets the same path every time, and all paths are equally long: generated files depend on both.
    /// `references` are further paths from the root that it reads. `koruc` is `None` for another compiler.
    pub fn create(
        workspace: &Workspace,
        inputs: &SuiteInputs,
        test: &Test,
        koruc: Option<&Utf8Path>,
        references: &BTreeSet<Utf8PathBuf>,
        temporary_directory: Option<Utf8PathBuf>,
    ) -> io::Result<Self> {
        let outer = workspace
            .work_dir()
            .join(format!("{:.12}", Digest::of(test.dir.as_str())));
        let root = outer.join("up/root");
        let mut scratch = Self {
            test_dir: root.join(&test.dir),
            temporary_directory: temporary_directory.unwrap_or_else(|| outer.join(".tmp")),
            outer,
            root,
            dependencies: Vec::new(),
            borrowed: Vec::new(),
        };
        scratch.remove()?;
        store::copy_entries(
            &test.files,
            &workspace.root.join(&test.dir),
            &scratch.test_dir,
        )?;
        // Scripts ask git for the root.
        for dir in [
            scratch.temporary_directory.clone(),
            scratch.root.join(".git/objects"),
            scratch.root.join(".git/refs"),
        ] {
            fs_err::create_dir_all(dir)?;
        }
        fs_err::write(scratch.root.join(".git/HEAD"), "ref: refs/heads/main\n")?;

        let mut reached = link_targets(test);
        if let Some((koru, koruc)) = workspace.koru.as_ref().zip(koruc) {
            for dir in HOME_DIRECTORIES {
                symlink(koru.koruc.home.join(dir), scratch.root.join(dir))?;
            }
            fs_err::create_dir_all(scratch.root.join("zig-out/bin"))?;
            symlink(koruc, scratch.root.join("zig-out/bin/koruc"))?;
            reached.extend(scratch.copy_configs(workspace.root, test)?);
        }
        for path in references {
            scratch.copy_reference(&workspace.root.join(path), path)?;
        }
        reached.extend(references.iter().cloned());
        reached.retain(|path| {
            !path.starts_with(&test.dir) && !HOME_DIRECTORIES.iter().any(|dir| path == dir)
        });
        for path in &reached {
            scratch.link(&inputs.hasher.real_path(path), path)?;
        }
        scratch.dependencies = reached.into_iter().map(Dependency::Tree).collect();
        for path in declared_paths(workspace.root, &inputs.dependencies)? {
            scratch.link(&workspace.root.join(&path), &path)?;
        }
        Ok(scratch)
    }

    pub fn remove(&self) -> io::Result<()> {
        store::remove_tree(&self.temporary_directory)?;
        store::remove_tree(&self.outer)
    }

    /// Copies the file `source` to `path` from the scratch root, so that a write does not reach the
    /// checkout. For a directory it creates an empty one, since a directory walk skips a link.
    fn copy_reference(&mut self, source: &Utf8Path, path: &Utf8Path) -> io::Result<()> {
        let copy = self.root.join(path);
        if source.is_dir() {
            fs_err::create_dir_all(copy)?;
        } else if source.is_file() && !copy.exists() {
            fs_err::create_dir_all(copy.parent().unwrap_or(&copy))?;
            fs_err::copy(source, copy)?;
            self.borrowed.push(source.to_owned());
        }
        Ok(())
    }

    /// Returns the targets of the aliases that apply to the test.
    fn copy_configs(&mut self, root: &Utf8Path, test: &Test) -> io::Result<Vec<Utf8PathBuf>> {
        let own = test
            .files
            .iter()
            .filter(|file| file.path.file_name() == Some("koru.json"));
        let mut applying: Vec<_> = own.map(|file| test.dir.join(&file.path)).collect();
        let mut has_nearest = test.has("koru.json");
        for dependency in parent_configs(test) {
            if let Dependency::Tree(config) = dependency
                && root.join(&config).is_file()
            {
                fs_err::copy(root.join(&config), self.root.join(&config))?;
                self.borrowed.push(root.join(&config));
                applying.extend((!has_nearest).then_some(config));
                has_nearest = true;
            }
        }
        if !has_nearest {
            // Otherwise koruc would find some other project's, further up.
            fs_err::write(
                self.root.join("koru.json"),
                r#"{"name": "test", "version": "0.0.0", "paths": {}}"#,
            )?;
        }
        let mut targets = Vec::new();
        for config in applying {
            let content = fs_err::read(root.join(&config))?;
            targets.extend(reach::alias_targets(
                &content,
                config.parent().unwrap_or(&config),
                &test.dir,
            ));
        }
        Ok(targets)
    }

    /// Makes `real` appear at `path` from the scratch root, unless something is there already.
    fn link(&mut self, real: &Utf8Path, path: &Utf8Path) -> io::Result<()> {
        let link = store::normalize_path(&self.root.join(path));
        if path.is_absolute() || !real.exists() || link.starts_with(&self.test_dir) {
            return Ok(());
        }
        if !link.starts_with(&self.outer) {
            return Err(io::Error::other(format!(
                "`{path}` lies more than two levels above the root; give its absolute path"
            )));
        }
        if link.symlink_metadata().is_err() {
            fs_err::create_dir_all(link.parent().unwrap_or(&link))?;
            self.borrowed.push(real.to_owned());
            return symlink(real, link);
        }
        if link.is_dir() && link.canonicalize()?.starts_with(self.outer.canonicalize()?) {
            for entry in store::list_dir(real, |name| {
                name != ".git" && !self.outer.starts_with(real.join(name))
            })? {
                self.link(&real.join(&entry.path), &path.join(&entry.path))?;
            }
        }
        Ok(())
    }
}

/// Where the test's own links lead, from the root.
fn link_targets(test: &Test) -> Vec<Utf8PathBuf> {
    let target = |file: &store::Entry| match &file.kind {
        Kind::Link { target } => Some(store::normalize_path(
            &test.dir.join(&file.path).with_file_name(target),
        )),
        _ => None,
    };
    test.files.iter().filter_map(target).collect()
}

fn declared_paths(root: &Utf8Path, dependencies: &[Dependency]) -> io::Result<Vec<Utf8PathBuf>> {
    let mut paths = Vec::new();
    for dependency in dependencies {
        match dependency {
            Dependency::Tree(path) => paths.push(path.clone()),
            Dependency::Glob(pattern) => paths.extend(store::matching_paths(root, pattern)?),
            _ => {}
        }
    }
    Ok(paths)
}
