//! Runs directory-per-test suites: discover, key, run the stages, judge, cache.

mod baseline;
mod contract;
mod discover;
mod error;
mod explain;
mod inputs;
mod judge;
mod koru;
mod ledger;
mod lint;
mod logs;
mod pipeline;
mod results;
mod rulings;
mod run;
mod select;
pub mod shard;
pub mod snapshots;
mod source_tree;
mod suite;
mod text;
mod transcript;
mod workspace;

pub use baseline::Baseline;
pub use contract::{Fix, Problem};
pub use discover::{Parked, Test, discover};
pub use error::{Error, Result};
pub use explain::{Why, commands, logs, why};
pub use inputs::fingerprint;
pub use koru::lanes::{LaneOptions, check_compcert_version, has_c_lane};
pub use koru::{FastPathReport, KoruRunLock, OptimizedCompilerUse};
pub use ledger::Ledger;
pub use lint::{Findings, apply_fix, lint, strays};
pub use logs::log_dir;
pub use rulings::attach_ruling_questions;
pub use run::{Event, Precedent, run};
pub use select::Selector;
pub use source_tree::{Blessed, bless, write_markers};
pub use suite::{CommandCompiler, Suite};
pub use text::display;
pub use workspace::{CacheUse, Options, Workspace};

#[cfg(test)]
fn seeded_properties() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
