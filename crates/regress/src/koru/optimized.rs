//! When a run builds and uses the optimised koruc, and optimised backends.

use std::collections::VecDeque;

use toolchain::BackendRecipe;

/// A Debug stage A takes about twelve times as long, so the build pays from this many tests.
const BREAK_EVEN_TEST_COUNT: usize = 50;
/// How many tests each other worker finishes with the plain koruc during the build.
const TESTS_PER_WORKER_DURING_BUILD: usize = 30;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OptimizedCompilerUse {
    /// Use it if it is current, and build it if the run is large enough.
    #[default]
    Auto,
    /// Build it before the first test, unless it is current.
    Always,
    Never,
}

/// Whether `test_count` tests on `worker_count` workers finish sooner if one worker first builds it.
pub(super) fn is_build_worthwhile(test_count: usize, worker_count: usize) -> bool {
    test_count >= BREAK_EVEN_TEST_COUNT + TESTS_PER_WORKER_DURING_BUILD * (worker_count - 1)
}

/// An optimised backend runs ten times faster, and its build pays from about 190 tests. Not every
/// test with the same imports has the same backend, so a group must be larger than that.
pub(crate) const MIN_OPTIMIZED_GROUP_SIZE: usize = 250;
/// How many tests of such a group run early, to find its backend.
pub(crate) const BACKEND_SAMPLE_SIZE: usize = 5;

/// The backends of one worker's latest tests. `None` stands for a test that needed none.
#[derive(Default)]
pub(crate) struct BackendSample(VecDeque<Option<BackendRecipe>>);

impl BackendSample {
    pub fn add_recipe(&mut self, recipe: Option<BackendRecipe>) {
        self.0.truncate(BACKEND_SAMPLE_SIZE - 1);
        self.0.push_front(recipe);
    }

    /// Returns the backend that most of the sampled tests share, if there is one.
    pub fn find_majority(&self) -> Option<&BackendRecipe> {
        let recipes = self.0.iter().flatten();
        let count_users = |key| recipes.clone().filter(|other| other.key == key).count();
        (recipes.clone()).find(|recipe| count_users(recipe.key) > BACKEND_SAMPLE_SIZE / 2)
    }
}
