//! Which programs a command is about: where they are, and the flags that pick among them.

use anyhow::{Context, Result, anyhow, bail};
use bench::{Backends, Declared, Filter, Program};
use camino::Utf8PathBuf;

use crate::root::Root;
use crate::settings::FILE_NAME;

const DEFAULT_DIR: &str = "benchmarks";

#[derive(clap::Args, Clone, Default)]
pub struct Selection {
    /// Programs: a substring of SUITE/PROGRAM, or a glob
    #[arg(value_name = "PATTERN")]
    pub patterns: Vec<String>,
    /// Only this suite; may be repeated
    #[arg(short, long = "suite", value_name = "SUITE", value_delimiter = ',')]
    pub suites: Vec<String>,
    /// Only this backend, whose tools must then be here; may be repeated
    #[arg(short, long = "backend", value_name = "BACKEND", value_delimiter = ',')]
    pub backends: Vec<String>,
    /// Only this variant; may be repeated
    #[arg(long = "variant", value_name = "VARIANT")]
    pub variants: Vec<String>,
    /// Only the fixed set of the nightly job, which needs Koru
    #[arg(long)]
    pub nightly: bool,
    /// Read the programs here: suites, or a checkout of LangArena or koru-benchmarks
    /// [default: ROOT/benchmarks]
    #[arg(long = "dir", value_name = "DIR")]
    pub dirs: Vec<Utf8PathBuf>,
}

impl Selection {
    pub fn filter(&self) -> Filter {
        Filter {
            patterns: self.patterns.clone(),
            suites: self.suites.clone(),
            backends: self.backends.clone(),
            variants: self.variants.clone(),
            nightly: self.nightly,
        }
    }

    /// Every program, before the filter.
    pub fn discover(&self, root: &Root) -> Result<Vec<Program>> {
        let settings = &root.settings.bench;
        let in_settings = |problem| anyhow!("{}: {problem}", root.path.join(FILE_NAME));
        let backends = Backends::new(&settings.backend).map_err(in_settings)?;
        let declared = Declared {
            backends: &backends,
            langarena: &settings.langarena,
        };
        let programs = bench::discover(&self.directories(root)?, &declared)?;

        let is_known = |name: &&String| {
            backends.get(name).is_some()
                || programs
                    .iter()
                    .any(|program| program.backends().contains(&name.as_str()))
        };
        let mut required = settings.require.iter().chain(&settings.nightly_require);
        if let Some(name) = required.find(|name| !is_known(name)) {
            return Err(in_settings(format!(
                "`{name}` is required, but there is no such backend"
            )));
        }
        Ok(programs)
    }

    pub fn directories(&self, root: &Root) -> Result<Vec<Utf8PathBuf>> {
        let mut dirs = self.dirs.clone();
        if dirs.is_empty() {
            dirs.extend(
                root.settings
                    .bench
                    .dirs
                    .iter()
                    .map(|dir| root.path.join(dir)),
            );
        }
        if dirs.is_empty() {
            let default = root.path.join(DEFAULT_DIR);
            if bench::is_outside_suite(&root.path) {
                return Ok(vec![root.path.clone()]);
            } else if !default.is_dir() {
                bail!(
                    "there is no {default}; name a directory of suites with --dir, or as `dirs` under [bench] in {FILE_NAME}"
                );
            }
            dirs.push(default);
        }
        let real = |dir: Utf8PathBuf| {
            dir.canonicalize_utf8()
                .with_context(|| format!("programs in {dir}"))
        };
        dirs.into_iter().map(real).collect()
    }

    /// A command with `--dir`, or inside an outside suite's checkout, needs no checkout of ours.
    pub fn root(&self, global: &crate::Global) -> Result<Root> {
        let root = Root::find_or_current(global)?;
        if self.dirs.is_empty() && !bench::is_outside_suite(&root.path) {
            return Root::find(global);
        }
        Ok(root)
    }
}
