//! Chooses the fast paths that one attempt may take.

use camino::Utf8Path;
use toolchain::CompilePolicy;

use super::{AttemptRequest, Session};
use crate::CacheUse;
use crate::contract::{Contract, RunEnd};
use crate::koru::SourceScan;
use crate::results::Checkpoint;

/// A program can compute a new path to open each time, so restarts for missed files are limited.
const MAX_RESTARTS: usize = 8;

/// The default is that of a test of another compiler.
#[derive(Default)]
pub(super) struct ExecutionPlan<'a> {
    pub koruc: Option<&'a Utf8Path>,
    pub is_koruc_optimized: bool,
    pub policy: CompilePolicy,
    pub use_checkpoints: bool,
    pub scan: SourceScan,
    pub remaining_restarts: usize,
}

impl<'a> ExecutionPlan<'a> {
    pub fn new(session: &'a Session<'a>, request: AttemptRequest, contract: &Contract) -> Self {
        let Some(koru) = session
            .koru
            .as_ref()
            .filter(|_| request.test.suite.is_koru())
        else {
            return Self::default();
        };
        let options = &session.workspace.options;
        let scan = SourceScan::read(session.workspace.root, request.test);
        let use_checkpoints = request.use_fast_paths && options.cache == CacheUse::On;
        let may_omit_stack_traces =
            request.use_fast_paths && !contract.reads_stack_trace() && !scan.inspects_stack_traces;
        let optimized_koruc = may_omit_stack_traces
            .then(|| koru.get_optimized_koruc())
            .flatten();
        let use_incremental = may_omit_stack_traces && koru.use_incremental;
        // A trap prints a stack trace.
        let needs_debug_information = scan.uses_executable
            || (contract.run.as_ref()).is_some_and(|run| matches!(run.end, RunEnd::Trap(_)));
        let hasher = &request.inputs.hasher;
        Self {
            koruc: Some(optimized_koruc.unwrap_or(&koru.koru.koruc.path)),
            is_koruc_optimized: optimized_koruc.is_some(),
            policy: CompilePolicy {
                incremental_backends: use_incremental,
                incremental_programs: use_incremental && !needs_debug_information,
                optimized_backends: may_omit_stack_traces && koru.may_optimize_backends(),
                link_backend: !contract.has_post_script && !options.keep_artifacts,
                skip_known_programs: use_checkpoints
                    && (session.results).has_checkpoint(
                        request.test_key,
                        Checkpoint::Backend,
                        hasher,
                    ),
            },
            use_checkpoints,
            scan,
            remaining_restarts: MAX_RESTARTS,
        }
    }
}
