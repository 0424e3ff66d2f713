//! One run of the runner: the tools it gets, the file its records go to, and its progress.

use anyhow::{Context, Result};
use bench::{Chosen, Host, Measured, Observer, Options, Plan, Runner};
use camino::{Utf8Path, Utf8PathBuf};
use indicatif::{ProgressBar, ProgressStyle};
use records::benchmark::{self, Record};
use store::StatIndex;

use crate::output::{noteln, plural, terminal_line};
use crate::root::{Root, own_executable};
use crate::{Global, tools};

pub struct Session<'a> {
    pub root: &'a Root,
    pub index: StatIndex,
    state: Utf8PathBuf,
    helper: Utf8PathBuf,
}

/// What was measured before the run ended.
pub struct Results {
    pub programs: Vec<Measured>,
    pub was_interrupted: bool,
}

impl Results {
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.programs.iter().flat_map(|measured| &measured.records)
    }
}

impl<'a> Session<'a> {
    pub fn new(root: &'a Root) -> Result<Self> {
        sandbox::catch_interrupts()?;
        let index = tools::open_index(root)?;
        Ok(Self {
            root,
            index,
            state: root.state_dir()?,
            helper: own_executable()?,
        })
    }

    /// A host without koruc or Zig.
    pub fn bare_host(&self) -> Host<'_> {
        Host {
            root: &self.root.path,
            state: &self.state,
            helper: &self.helper,
            index: &self.index,
            env: sandbox::callers_environment(),
            koru: Err(tools::NO_KORUC.into()),
            zig: Err(format!(
                "Zig {} is not installed; {}",
                self.root.settings.toolchain.bench_zig(),
                tools::INSTALL_HINT
            )),
            baseline: None,
        }
    }

    /// Looks for koruc and Zig only if a chosen program may need them, since that can rebuild koruc.
    pub fn host(&self, chosen: &[Chosen], global: &Global, no_rebuild: bool) -> Result<Host<'_>> {
        let mut host = self.bare_host();
        let backends = || chosen.iter().flat_map(Chosen::backends_needed);
        if backends().any(bench::Backend::is_koru) {
            let koru = tools::koru(self.root, global, &self.index, no_rebuild)?;
            host.koru = koru.map_or(host.koru, Ok);
        }
        if backends().any(bench::Backend::needs_zig) {
            host.zig = tools::bench_zig(self.root, &self.index)?.map_or(host.zig, Ok);
        }
        Ok(host)
    }

    /// Where records go: `named`, or a new file. Fails now, not after the runs, if it is not writable.
    pub fn record_file(&self, named: Option<&Utf8Path>) -> Result<Utf8PathBuf> {
        if let Some(path) = named {
            append(path, &[])?;
            return Ok(path.to_owned());
        }
        let time = jiff::Timestamp::now().strftime("%Y-%m-%dT%H-%M-%S");
        Ok(self
            .state
            .join(format!("bench/records/{time}-{}.jsonl", std::process::id())))
    }

    /// Calls `on_finished` as each program finishes.
    pub fn measure(
        &self,
        plan: &Plan,
        host: &Host,
        options: &Options,
        mut on_finished: impl FnMut(&Measured) -> Result<()>,
    ) -> Result<Results> {
        let progress = Progress::new();
        let mut programs = Vec::new();
        let mut run = || -> Result<()> {
            let runner = Runner::new(plan, host, options, &progress)?;
            self.index.save()?;
            for planned in &plan.programs {
                programs.push(runner.measure(planned)?);
                programs.last().map(&mut on_finished).transpose()?;
            }
            Ok(())
        };
        let ended = run();
        progress.0.finish_and_clear();
        // An interrupt also surfaces as the failure of whichever tool was running.
        let was_interrupted = sandbox::interrupted();
        if was_interrupted {
            noteln!(
                "interrupted after {} of {}",
                programs.len(),
                plural(plan.programs.len(), "program")
            );
        } else {
            ended?;
        }
        Ok(Results {
            programs,
            was_interrupted,
        })
    }
}

pub fn append(path: &Utf8Path, records: &[Record]) -> Result<()> {
    benchmark::append(path, records).with_context(|| format!("cannot write records to {path}"))
}

/// A bar on a terminal, and nothing elsewhere. It has no thread, so it draws only between runs.
struct Progress(ProgressBar);

impl Progress {
    fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {wide_msg}");
        Self(ProgressBar::new(0).with_style(style.expect("the template is valid")))
    }
}

impl Observer for Progress {
    fn building(&self, count: usize, for_valgrind: bool) {
        let purpose = if for_valgrind { " for Valgrind" } else { "" };
        self.0
            .suspend(|| noteln!("{} to make{purpose}", plural(count, "build")));
        self.progress("building", 0, count);
    }

    fn progress(&self, activity: &str, done: usize, total: usize) {
        if !self.0.is_hidden() {
            self.0.set_length(total as u64);
            self.0.set_position(done as u64);
            self.0.set_message(terminal_line(activity).into_owned());
        }
    }

    fn note(&self, text: &str) {
        self.0.suspend(|| noteln!("note: {}", terminal_line(text)));
    }
}
