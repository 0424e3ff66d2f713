//! Pins, building and calling koruc, the Zig wrapper and the compile service.

mod error;
mod inspector;
mod koru;
mod koruc;
mod locate;
mod slot;
mod whole_build;
mod worktree;
mod zig;

pub use error::{Error, Result};
pub use inspector::Inspector;
pub use koru::{Koru, Koruc};
pub use koruc::{DEFAULT_SOURCES, OptimizedBuild, Rebuild};
pub use locate::{BUILT_KORUC, Candidate, Origin, zig_global_cache};
pub use whole_build::{Built, WholeBuild, ZigCache};
pub use worktree::Worktree;
pub use zig::install::{install, installed};
pub use zig::service::{
    BackendRecipe, CompileEndpoint, CompilePolicy, CompileService, CompileServiceOptions,
    CompileUsage, DeclinedFastPath, INCREMENTAL_COMPILATION_SUPPORTED, NO_STACK_TRACE,
    RESIDENT_COMPILER,
};
pub use zig::wrapper::{BuildRunnerCache, WRAPPER_FAILED, ZIG_SIGNALLED, run_as_wrapper};
pub use zig::{DEFAULT_BENCH_ZIG, DEFAULT_ZIG, Zig, is_version};
