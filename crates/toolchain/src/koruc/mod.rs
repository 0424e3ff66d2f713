//! Building koruc: its sources, the plain build and the optimised build.

mod optimized;
mod rebuild;
mod sources;

pub use optimized::OptimizedBuild;
pub use rebuild::Rebuild;
pub use sources::DEFAULT_SOURCES;
