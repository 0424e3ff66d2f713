//! The flags of `regress`.

use std::num::NonZeroUsize;

use camino::Utf8PathBuf;

const EXAMPLES: &str = "\
Examples:
  cargo xtask regress                     everything, with the cache
  cargo xtask regress 320 taps            by number, and by part of a name
  cargo xtask regress --failed --watch    the last run's failures, again after each edit
  cargo xtask regress --baseline          fail only on what HEAD's snapshot does not have
  cargo xtask regress --show 010_001      a test's logs, and how to run it by hand";

const RUNNING: &str = "Running";
const CACHE: &str = "The cache";
const MACHINES: &str = "Several machines";
const QUESTIONS: &str = "Instead of a run";

#[derive(clap::Args, Clone)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("question").conflicts_with_all(["watch", "bless", "shard"]))]
// What would otherwise be ignored without a word.
#[command(group = clap::ArgGroup::new("selection").multiple(true)
    .args(["selectors", "filter", "profile", "failed"])
    .conflicts_with_all(["merge", "last_run", "clean", "why", "show", "history", "bisect", "regressions"]))]
#[command(group = clap::ArgGroup::new("report").multiple(true)
    .args(["json", "junit"])
    .conflicts_with_all(["list", "status", "last_run", "priority", "lint", "clean", "why", "show", "history", "bisect", "regressions", "diff"]))]
pub struct Args {
    /// Which tests: a number (1, 83, 320), part of a name, a category, a suite, a path, a glob, or `smoke`
    #[arg(value_name = "SELECTOR")]
    pub selectors: Vec<String>,
    /// Tests whose name contains S
    #[arg(long, value_name = "S")]
    pub filter: Vec<String>,
    /// The tests that SUITE/profiles/NAME.txt lists
    #[arg(long, value_name = "NAME")]
    pub profile: Vec<String>,
    /// The tests that failed last time, afresh
    #[arg(long)]
    pub failed: bool,

    /// Tests at a time [default: one a core]
    #[arg(short = 'j', long = "parallel", alias = "jobs", value_name = "N", help_heading = RUNNING)]
    pub jobs: Option<NonZeroUsize>,
    /// Fail only on failures that SNAPSHOT lacks [default: the latest one committed at HEAD]
    #[arg(long, value_name = "SNAPSHOT", help_heading = RUNNING)]
    pub baseline: Option<Option<Utf8PathBuf>>,
    /// Rewrite expected.txt and expected.json to what the tests print
    #[arg(long, help_heading = RUNNING, conflicts_with_all = ["watch", "verify_cache"])]
    pub bless: bool,
    /// Run again whenever a test or the compiler changes
    #[arg(long, help_heading = RUNNING)]
    pub watch: bool,
    /// Run TODO tests too, and list those that now pass
    #[arg(long, alias = "todo-sweep", help_heading = RUNNING)]
    pub run_todo: bool,
    /// Leave out the host's unit tests
    #[arg(long, help_heading = RUNNING)]
    pub skip_units: bool,
    /// Run the host's unit tests even with selectors
    #[arg(long, conflicts_with = "skip_units", help_heading = RUNNING)]
    pub run_units: bool,
    /// Accept koruc as it is, though its sources have changed
    #[arg(long, help_heading = RUNNING)]
    pub no_rebuild: bool,
    /// Let memory leaks pass
    #[arg(long, help_heading = RUNNING)]
    pub ignore_leaks: bool,
    /// Also check the JavaScript and C# lanes of the tests whose LANGUAGES lists them
    #[arg(long, overrides_with = "no_cross_targets", help_heading = RUNNING)]
    pub cross_targets: bool,
    /// Leave those lanes off, whatever KORU_CROSS_TARGETS says
    #[arg(long, help_heading = RUNNING)]
    pub no_cross_targets: bool,
    /// Run only the tests whose LANGUAGES lists c, and check that lane with CompCert 3.18
    #[arg(long, conflicts_with_all = ["merge", "record_durations"], help_heading = RUNNING)]
    pub compcert: bool,
    /// When to use an optimised koruc [default: auto, or always if KORU_OPTIMIZE names a release mode]
    #[arg(long, value_name = "WHEN", help_heading = RUNNING)]
    pub optimized_compiler: Option<OptimizedCompilerArg>,
    /// Compile each backend and program with a clean build
    #[arg(long, help_heading = RUNNING)]
    pub no_resident: bool,
    /// Run afresh, and keep each test's scratch tree until the next test runs
    #[arg(long, help_heading = RUNNING)]
    pub keep_artifacts: bool,
    /// How long a test's program may run [default: 30]
    #[arg(long, value_name = "SECONDS", help_heading = RUNNING)]
    pub timeout: Option<f64>,
    /// The address space of a test's program, such as 6G; 0 is no cap [default: 0]
    #[arg(long, value_name = "SIZE", value_parser = sandbox::parse_size, help_heading = RUNNING)]
    pub cap: Option<u64>,
    /// Show every test, and the whole logs of each failure
    #[arg(short, long, help_heading = RUNNING)]
    pub verbose: bool,
    /// Write every result as JSON
    #[arg(long, value_name = "FILE", help_heading = RUNNING)]
    pub json: Option<Utf8PathBuf>,
    /// Write every result as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = RUNNING)]
    pub junit: Option<Utf8PathBuf>,

    /// Reuse no result and no compiled artifact of an earlier run
    #[arg(long, overrides_with = "cache", help_heading = CACHE)]
    pub no_cache: bool,
    /// Rerun each cached test with clean builds, and fail on a difference
    #[arg(long, conflicts_with = "no_cache", help_heading = CACHE)]
    pub verify_cache: bool,

    /// Run the Kth of N equal parts
    #[arg(long, value_name = "K/N", value_parser = parse_shard, conflicts_with_all = ["failed", "watch"], help_heading = MACHINES)]
    pub shard: Option<(usize, usize)>,
    /// Join the --json files of all shards into one run and snapshot
    #[arg(long, value_name = "FILE", num_args = 1.., group = "question", help_heading = MACHINES)]
    pub merge: Vec<Utf8PathBuf>,
    /// Write test-results/durations.tsv, by which shards are balanced
    #[arg(long, conflicts_with_all = ["selectors", "filter", "profile", "failed", "shard"], help_heading = MACHINES)]
    pub record_durations: bool,

    /// List the tests, each with its latest result
    #[arg(long, group = "question", help_heading = QUESTIONS)]
    pub list: bool,
    /// Count the latest results by category
    #[arg(long, group = "question", help_heading = QUESTIONS)]
    pub status: bool,
    /// Sum up the latest snapshot
    #[arg(long, group = "question", help_heading = QUESTIONS)]
    pub last_run: bool,
    /// List the tests marked PRIORITY
    #[arg(long, group = "question", help_heading = QUESTIONS)]
    pub priority: bool,
    /// List configuration errors and weak tests, without compiling
    #[arg(long, group = "question", help_heading = QUESTIONS)]
    pub lint: bool,
    /// With --lint: mend what can be mended mechanically
    #[arg(long, requires = "lint", help_heading = QUESTIONS)]
    pub fix: bool,
    /// Delete the cache, the logs and the scratch trees
    #[arg(long, group = "question", help_heading = QUESTIONS)]
    pub clean: bool,
    /// Name the inputs that made TEST run again, or will
    #[arg(long, value_name = "TEST", group = "question", help_heading = QUESTIONS)]
    pub why: Option<String>,
    /// Print TEST's logs, and the commands that run it by hand
    #[arg(long, value_name = "TEST", group = "question", help_heading = QUESTIONS)]
    pub show: Option<String>,
    /// TEST's verdict through the snapshots
    #[arg(long, value_name = "TEST", group = "question", help_heading = QUESTIONS)]
    pub history: Option<String>,
    /// Find the commit that broke TEST, in a worktree
    #[arg(long, value_name = "TEST", group = "question", help_heading = QUESTIONS)]
    pub bisect: Option<String>,
    /// With --bisect: a revision at which it passed [default: by the snapshots]
    #[arg(long, value_name = "REV", requires = "bisect", help_heading = QUESTIONS)]
    pub good: Option<String>,
    /// List the failing tests, each with when it last passed
    #[arg(long, group = "question", help_heading = QUESTIONS)]
    pub regressions: bool,
    /// Compare the latest results with the latest snapshot, or two snapshots
    #[arg(long, value_names = ["OLD", "NEW"], num_args = 0..=2, group = "question", help_heading = QUESTIONS)]
    pub diff: Option<Vec<Utf8PathBuf>>,

    // Upstream's names for what happens here anyway.
    #[arg(long, hide = true)]
    cache: bool,
    #[arg(long, hide = true, overrides_with = "ignore_leaks")]
    check_leaks: bool,
    #[arg(long, hide = true)]
    allow_concurrent: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum OptimizedCompilerArg {
    Auto,
    Always,
    Never,
}

impl Args {
    pub fn is_filtered(&self) -> bool {
        self.failed
            || self.compcert
            || !(self.selectors.is_empty() && self.filter.is_empty() && self.profile.is_empty())
    }
}

fn parse_shard(text: &str) -> Result<(usize, usize), String> {
    let numbers = text
        .split_once('/')
        .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    numbers
        .filter(|&(index, count)| (1..=count).contains(&index))
        .ok_or_else(|| "expected K/N, with K from 1 to N".to_owned())
}
