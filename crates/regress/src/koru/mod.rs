//! What is particular to running a Koru test: its inputs, its checkpoints and its fast paths.

mod checkpoint;
mod dependencies;
pub(crate) mod lanes;
mod lock;
mod optimized;
mod references;
mod session;
mod shortcuts;

pub(crate) use checkpoint::hash_stage_outputs;
pub(crate) use dependencies::{DependencyCollector, StageObservations};
pub use lock::KoruRunLock;
pub use optimized::OptimizedCompilerUse;
pub(crate) use optimized::{BACKEND_SAMPLE_SIZE, BackendSample, MIN_OPTIMIZED_GROUP_SIZE};
pub(crate) use references::{SourceScan, is_harness_path};
pub use session::FastPathReport;
pub(crate) use session::KoruSession;
pub(crate) use shortcuts::Shortcuts;
