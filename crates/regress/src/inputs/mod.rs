//! The key: a hash of all that a test can see.
//!
//! It has two levels. What is known before a test runs names its cache entry. What only running
//! it reveals, such as the modules it imports, is listed in that entry as [`Dependency`]s.

mod compiler;
mod hasher;
mod installed;
pub(crate) mod reach;

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use store::{Digest, Entry, Key, Kind, Stamp};

pub(crate) use hasher::{Dependency, InputHasher};

use crate::{Result, Suite, Test, Workspace};

/// By name, for `--why`.
pub(crate) type Listing = BTreeMap<String, Digest>;

/// What all the tests of one suite share.
pub(crate) struct SuiteInputs<'a> {
    workspace: &'a Workspace<'a>,
    /// What is no file in the tree: the harness, the compiler, limits and variables.
    settings: Vec<(String, Digest)>,
    pub dependencies: Vec<Dependency>,
    /// Programs that `settings` stands for, and that must not change under a run.
    programs: Vec<Utf8PathBuf>,
    /// The tree as it was when this run first looked.
    pub hasher: InputHasher<'a>,
    shared_key: Digest,
}

/// A test's inputs, seen after it has run.
pub(crate) struct Afterwards {
    /// The hash of each list of dependencies. `None` if anything changed during the run.
    pub list_hashes: Option<Vec<Digest>>,
    pub listing: Listing,
}

impl<'a> SuiteInputs<'a> {
    /// Collects the inputs of the suite that `test` belongs to.
    pub fn new(workspace: &'a Workspace<'a>, test: &Test) -> Result<Self> {
        let (options, suite) = (&workspace.options, &*test.suite);
        let limits = (
            options.timeout,
            options.build_timeout,
            options.address_space,
        );
        let platform = (std::env::consts::OS, std::env::consts::ARCH);
        let mut settings = vec![
            (
                "koru-xtask itself".to_owned(),
                workspace.index.digest(&workspace.helper)?,
            ),
            ("the limits".to_owned(), Digest::of(format!("{limits:?}"))),
            (
                "the flags for leaks and lanes".to_owned(),
                Digest::of(format!("{:?}", (options.check_leaks, options.lanes))),
            ),
            (
                "the suite's settings".to_owned(),
                Digest::of(format!(
                    "{platform:?} {:?} {:?}",
                    suite.command, suite.inputs
                )),
            ),
        ];
        for name in suite.variables() {
            let value = std::env::var_os(name).map(|value| value.into_encoded_bytes());
            settings.push((
                format!("${name}"),
                Key::new("variable").add_all(value).finish(),
            ));
        }
        let compiler = compiler::describe(workspace, suite)?;
        settings.extend(compiler.identities);
        let mut dependencies = compiler.dependencies;
        dependencies.extend(suite.inputs.iter().cloned().map(Dependency::Glob));
        let mut inputs = Self {
            workspace,
            settings,
            dependencies,
            programs: [compiler.programs, vec![workspace.helper.clone()]].concat(),
            hasher: InputHasher::new(workspace, test),
            shared_key: Digest([0; 32]),
        };
        inputs.shared_key = inputs.shared_key(&inputs.hasher)?;
        Ok(inputs)
    }

    /// Names the test's cache entry.
    pub fn key(&self, test: &Test) -> io::Result<Digest> {
        Self::test_key(self.shared_key, test, &test.files, &self.hasher)
    }

    /// Everything that the test depends on now, if it reaches `dependencies`.
    pub fn listing(&self, test: &Test, dependencies: &[Dependency]) -> io::Result<Listing> {
        self.list(test, &test.files, dependencies, &self.hasher)
    }

    /// Looks at everything afresh. A file that was edited and put back still has a later change time.
    pub fn afterwards(
        &self,
        test: &Test,
        dependency_lists: &[Vec<Dependency>],
        started: SystemTime,
    ) -> io::Result<Afterwards> {
        let hasher = self.create_fresh_hasher();
        let files = test.list_files(self.workspace.root)?;
        hasher.note_change_of(&self.workspace.root.join(&test.dir));
        let key = Self::test_key(self.shared_key(&hasher)?, test, &files, &hasher)?;
        let list_hashes = dependency_lists.iter().map(|list| hasher.digest_of(list));
        let list_hashes = list_hashes.collect::<io::Result<_>>()?;
        let unchanged = key == self.key(test)? && hasher.latest_change() < started;
        Ok(Afterwards {
            list_hashes: unchanged.then_some(list_hashes),
            listing: self.list(test, &files, &dependency_lists.concat(), &hasher)?,
        })
    }

    pub fn create_fresh_hasher(&self) -> InputHasher<'a> {
        let hasher = self.hasher.noting_changes();
        let is_as_identified = |program: &Utf8PathBuf| {
            let changed = program
                .metadata()
                .map(|found| Stamp::of(&found).changed_at());
            changed.is_ok_and(|changed| changed < self.workspace.opened)
        };
        if !self.programs.iter().all(is_as_identified) {
            hasher.note_change_at(SystemTime::now());
        }
        hasher
    }

    fn shared_key(&self, hasher: &InputHasher) -> io::Result<Digest> {
        let mut key = Key::new("suite");
        for (name, digest) in &self.settings {
            key.add(name).add(digest);
        }
        Ok(key.add(hasher.digest_of(&self.dependencies)?).finish())
    }

    fn test_key(
        shared: Digest,
        test: &Test,
        files: &[Entry],
        hasher: &InputHasher,
    ) -> io::Result<Digest> {
        let mut key = Key::new("test");
        key.add(shared).add(test.dir.as_str());
        hasher.each_file(&test.dir, files, &mut |path, digest| {
            key.add(path.as_str()).add(digest);
        })?;
        Ok(key.add(hasher.digest_of(&parent_configs(test))?).finish())
    }

    fn list(
        &self,
        test: &Test,
        files: &[Entry],
        dependencies: &[Dependency],
        hasher: &InputHasher,
    ) -> io::Result<Listing> {
        let mut listing: Listing = self.settings.iter().cloned().collect();
        hasher.each_file(&test.dir, files, &mut |path, digest| {
            listing.insert(test.dir.join(path).into_string(), digest);
        })?;
        for dependency in self
            .dependencies
            .iter()
            .chain(&parent_configs(test))
            .chain(dependencies)
            .chain(hasher.is_koru().then_some(&Dependency::Koruc))
        {
            listing.extend(hasher.observe(dependency)?.files.iter().cloned());
        }
        Ok(listing)
    }
}

/// Each `koru.json` that could stand above the test, nearest first.
pub(crate) fn parent_configs(test: &Test) -> Vec<Dependency> {
    let parents = test
        .dir
        .ancestors()
        .skip(1)
        .filter(|_| test.suite.is_koru());
    parents
        .map(|dir| Dependency::Tree(dir.join("koru.json")))
        .collect()
}

/// Changes whenever a file that `patterns` name is written, added or removed. It reads none of them.
pub fn fingerprint(
    root: &Utf8Path,
    patterns: &[String],
    suites: &[Arc<Suite>],
) -> io::Result<Digest> {
    let mut key = Key::new("fingerprint");
    for entry in store::matching_files(root, patterns)? {
        let name = entry.path.file_name().unwrap_or_default();
        if suites
            .iter()
            .any(|suite| entry.path.starts_with(&suite.dir) && suite.is_litter(name))
        {
            continue;
        }
        let stamp = match entry.kind {
            Kind::File { stamp, .. } => Some(stamp),
            _ => root
                .join(&entry.path)
                .metadata()
                .ok()
                .map(|metadata| Stamp::of(&metadata)),
        };
        key.add(entry.path.as_str())
            .add_all(stamp.map(Stamp::to_bytes));
    }
    Ok(key.finish())
}
