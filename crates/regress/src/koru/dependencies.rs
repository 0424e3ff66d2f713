//! What one stage of a Koru test read outside the test's directory.
//!
//! Zig reports what it compiled, and a trace reports the rest. Without a trace, each stage is
//! taken to have read all that it could have.

use std::collections::BTreeSet;
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use sandbox::OpenedFile;
use toolchain::{CompileUsage, Koru};

use super::{SourceScan, is_harness_path};
use crate::inputs::reach::{self, HOME_DIRECTORIES, LIBRARY};
use crate::inputs::{Dependency, InputHasher};
use crate::transcript::{Stage, StageResult};
use crate::{Test, text};

/// What Koru adds to Zig's library for stage D.
const LIBRARY_PATCH_DIRECTORY: &str = "src/zig_std_patch";

/// What was observed while one stage ran.
#[derive(Default)]
pub(crate) struct StageObservations {
    /// `None` without a complete trace.
    pub opened_files: Option<BTreeSet<OpenedFile>>,
    pub compiles: CompileUsage,
}

pub(crate) struct DependencyCollector<'a> {
    pub koru: &'a Koru,
    pub hasher: &'a InputHasher<'a>,
    pub test: &'a Test,
    pub scan: &'a SourceScan,
    pub checkout_root: &'a Utf8Path,
    pub scratch_root: &'a Utf8Path,
    /// Directories whose content the harness or the test itself made.
    pub private_directories: [&'a Utf8Path; 2],
}

impl DependencyCollector<'_> {
    pub fn collect_dependencies(
        &self,
        stage: Stage,
        result: &StageResult,
        observations: &StageObservations,
    ) -> io::Result<BTreeSet<Dependency>> {
        let compile_inputs = observations.compiles.inputs.iter();
        let mut dependencies: BTreeSet<_> = compile_inputs
            .filter_map(|path| self.convert_path(path))
            .map(Dependency::Tree)
            .collect();
        match &observations.opened_files {
            Some(opened_files) => self.add_opened_files(opened_files, &mut dependencies),
            None => self.add_possible_reads(stage, result, observations, &mut dependencies)?,
        }
        let reads_library = (dependencies.iter())
            .any(|found| matches!(found, Dependency::Tree(path) if reach::is_module(path)));
        // Resolving an import tests many paths for existence, and a trace has only opened files.
        if reads_library
            || stage == Stage::Post
            || (stage != Stage::BackendBuild && !result.succeeded())
        {
            dependencies.insert(Dependency::LibraryOutline);
        }
        if runs_koruc(stage) || (stage >= Stage::Backend && self.scan.mentions_koruc) {
            dependencies.extend([Dependency::Koruc, Dependency::LibraryOutline]);
        }
        match stage {
            Stage::Frontend => {
                // A module's companions lie beside it.
                let outside = self
                    .list_modules()
                    .into_iter()
                    .filter(|path| path.is_absolute());
                dependencies.extend(
                    outside.filter_map(|path| Some(Dependency::Tree(path.parent()?.into()))),
                );
            }
            Stage::BackendBuild => self.add_build_file("build_backend.zig", &mut dependencies),
            Stage::Backend => self.add_build_file("build_output.zig", &mut dependencies),
            _ => {}
        }
        Ok(dependencies)
    }

    /// Returns the paths, from the root, that were opened in vain but exist in the checkout.
    pub fn find_missed_paths(&self, observations: &StageObservations) -> BTreeSet<Utf8PathBuf> {
        let find_missed = |file: &OpenedFile| {
            let path = store::normalize_path(&file.path);
            let relative = path.strip_prefix(self.scratch_root).ok()?;
            let is_missed = !is_harness_path(relative)
                && !relative.starts_with(&self.test.dir)
                && !path.exists()
                && self.checkout_root.join(relative).exists();
            is_missed.then(|| relative.to_owned())
        };
        observations
            .opened_files
            .iter()
            .flatten()
            .filter_map(find_missed)
            .collect()
    }

    /// Whether the program starts other programs, or was linked by a build file of its own.
    pub fn may_use_installed_tools(&self) -> bool {
        self.starts_processes() || !self.read_generated_file("build_output.zig").is_empty()
    }

    fn add_opened_files(
        &self,
        files: &BTreeSet<OpenedFile>,
        dependencies: &mut BTreeSet<Dependency>,
    ) {
        let koruc = &self.koru.koruc;
        for file in files {
            let is_koruc =
                file.executable == koruc.path || file.executable.file_name() == Some("koruc");
            dependencies.extend(is_koruc.then_some(Dependency::Koruc));
            // What lies outside the checkout and koruc's home is covered by `Dependency::Tools`.
            let is_tracked = |path: &Utf8PathBuf| {
                path.is_relative() || (path.starts_with(&koruc.home) && *path != koruc.home)
            };
            let Some(path) = self.convert_path(&file.path).filter(is_tracked) else {
                continue;
            };
            let is_directory = self.hasher.real_path(&path).is_dir();
            if is_directory && path.starts_with(LIBRARY) {
                dependencies.insert(Dependency::LibraryOutline);
            // koruc walks `src/` and the library only to name an entry of its backend cache, which
            // is private to the test.
            } else if !(is_koruc && (is_directory || file.is_descriptor_relative)) {
                dependencies.insert(Dependency::Tree(path));
            }
        }
    }

    fn add_possible_reads(
        &self,
        stage: Stage,
        result: &StageResult,
        observations: &StageObservations,
        dependencies: &mut BTreeSet<Dependency>,
    ) -> io::Result<()> {
        let create_tree = |path: &str| Dependency::Tree(path.into());
        if observations.compiles.has_unmanaged_build {
            dependencies.extend([create_tree("src"), Dependency::LibraryOutline]);
        }
        let reads_only_imports = match stage {
            Stage::Parse => false,
            Stage::Frontend => result.succeeded() && result.produced,
            Stage::Backend => {
                dependencies.insert(create_tree(LIBRARY_PATCH_DIRECTORY));
                // A transform that creates an import makes the backend load any module.
                let backend = self.read_generated_file("backend_output_emitted.zig");
                !text::contains(&backend, ".import_decl = ")
            }
            Stage::BackendBuild => return Ok(()),
            Stage::Program if !self.starts_processes() => return Ok(()),
            _ => {
                dependencies.extend(HOME_DIRECTORIES.map(create_tree));
                dependencies.insert(Dependency::Koruc);
                return Ok(());
            }
        };
        let modules = if reads_only_imports {
            self.list_modules()
        } else {
            Vec::new()
        };
        if modules.is_empty() {
            dependencies.insert(create_tree(LIBRARY));
        }
        let library = store::Entry::walk(&self.hasher.real_path(LIBRARY.into()), &|_| true)?;
        let library: Vec<_> = library
            .iter()
            .map(|entry| Utf8Path::new(LIBRARY).join(&entry.path))
            .collect();
        for module in modules.iter().filter(|module| module.starts_with(LIBRARY)) {
            dependencies.extend(reach::module_files(module, &library));
        }
        dependencies.insert(Dependency::LibraryOutline);
        Ok(())
    }

    /// Adds the absolute paths in the generated build file `name`. Zig does not report absent ones.
    fn add_build_file(&self, name: &str, dependencies: &mut BTreeSet<Dependency>) {
        let paths = reach::build_file_paths(&self.read_generated_file(name));
        for path in paths.iter().filter_map(|path| self.convert_path(path)) {
            dependencies.insert(match path.parent() {
                None => continue,
                _ if path.starts_with("src") && self.hasher.real_path(&path).exists() => continue,
                _ if path == self.koru.koruc.home => continue,
                _ if path.is_relative() || path.is_file() => Dependency::Tree(path),
                // A Zig source imports its neighbours.
                Some(parent) if path.extension() == Some("zig") => Dependency::Tree(parent.into()),
                _ => Dependency::Listing(path),
            });
        }
    }

    /// Returns the modules in the program's AST, apart from the test's own.
    fn list_modules(&self) -> Vec<Utf8PathBuf> {
        let paths = reach::find_module_paths(&self.read_generated_file("program.ast.json"));
        let absolute = paths.iter().filter(|path| path.is_absolute());
        absolute
            .filter_map(|path| self.convert_path(path))
            .collect()
    }

    fn starts_processes(&self) -> bool {
        let program = self.read_generated_file("output_emitted.zig");
        ["process.Child", "execv"]
            .iter()
            .any(|call| text::contains(&program, call))
    }

    /// Returns an empty vector if no stage wrote the file.
    fn read_generated_file(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.scratch_root.join(&self.test.dir).join(name)).unwrap_or_default()
    }

    /// Converts an absolute `path` to the form that is the same in every checkout.
    /// Returns `None` for the test's own files, and for what the run itself made.
    fn convert_path(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        let path = store::normalize_path(path);
        let relative = if let Ok(relative) = path.strip_prefix(self.scratch_root) {
            relative.to_owned()
        } else if (self.private_directories.iter()).any(|private| path.starts_with(private)) {
            return None;
        } else if let Some(relative) = self.hasher.find_checkout_path(&path) {
            relative
        } else {
            return Some(path);
        };
        let is_in_home = HOME_DIRECTORIES
            .iter()
            .any(|name| relative.starts_with(name));
        let is_own = relative.starts_with(&self.test.dir) || self.test.dir.starts_with(&relative);
        (is_in_home || !(is_own || is_harness_path(&relative))).then_some(relative)
    }
}

fn runs_koruc(stage: Stage) -> bool {
    matches!(
        stage,
        Stage::Parse | Stage::Frontend | Stage::LaneBuild(_) | Stage::BuildInfo
    )
}
