//! The order in which tests start, and which worker takes them.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};

use camino::Utf8Path;

use super::Task;
use crate::koru::{BACKEND_SAMPLE_SIZE, MIN_OPTIMIZED_GROUP_SIZE};
use crate::{Test, text};

/// The sorted `import` lines that name the standard library. They mostly decide a test's backend.
type Imports = Vec<Vec<u8>>;

#[derive(Clone, Copy)]
pub(super) enum WorkItem<'a> {
    RunTest(&'a Task<'a>),
    /// Follows a sample of a large group, whose other tests come last.
    OptimizeBackend,
}

type Group<'a> = VecDeque<WorkItem<'a>>;

/// Hands each worker a group of tests with the same imports, so that workers need different backends.
pub(super) struct TaskQueue<'a> {
    unclaimed_groups: VecDeque<Group<'a>>,
    /// By worker index.
    claimed_groups: Vec<Group<'a>>,
}

impl<'a> TaskQueue<'a> {
    /// Earlier failures come first, since the user is waiting for them. Then, for Koru, the rarest
    /// imports, which leaves the commonest backends in the cache. Otherwise the slowest tests.
    pub fn new(root: &Utf8Path, tasks: &'a [Task<'a>], worker_count: usize) -> Self {
        let mut durations: Vec<_> = tasks
            .iter()
            .filter_map(|task| task.precedent.duration_ms)
            .collect();
        durations.sort_unstable();
        let median = durations
            .get(durations.len() / 2)
            .copied()
            .unwrap_or_default();
        let imports: Vec<_> = tasks
            .iter()
            .map(|task| read_imports(root, task.test))
            .collect();
        let mut group_sizes = HashMap::<_, usize>::new();
        for imports in imports.iter().flatten() {
            *group_sizes.entry(imports).or_default() += 1;
        }
        let mut ordered: Vec<_> = tasks.iter().zip(&imports).collect();
        ordered.sort_by_cached_key(|&(task, imports)| {
            let duration = task.precedent.duration_ms.unwrap_or(median);
            (
                task.precedent.failure.is_none(),
                imports
                    .as_ref()
                    .map(|imports| (group_sizes[imports], imports)),
                Reverse(duration),
            )
        });
        let groups = ordered.chunk_by(|(a, a_imports), (b, b_imports)| {
            a_imports.is_some()
                && a_imports == b_imports
                && a.precedent.failure.is_some() == b.precedent.failure.is_some()
        });
        let mut groups: Vec<Group> = groups
            .map(|group| {
                group
                    .iter()
                    .map(|&(task, _)| WorkItem::RunTest(task))
                    .collect()
            })
            .collect();
        let samples: Vec<_> = groups
            .iter_mut()
            .rev()
            .filter_map(split_off_sample)
            .collect();
        let is_earlier_failure = |group: &Group| matches!(group[0], WorkItem::RunTest(task) if task.precedent.failure.is_some());
        let index = groups.partition_point(is_earlier_failure);
        groups.splice(index..index, samples);
        Self {
            unclaimed_groups: groups.into(),
            claimed_groups: vec![VecDeque::new(); worker_count],
        }
    }

    /// When every group is claimed, a worker takes from the largest.
    pub fn take_item(&mut self, worker_index: usize) -> Option<WorkItem<'a>> {
        let own_group = &mut self.claimed_groups[worker_index];
        if own_group.is_empty() {
            *own_group = self.unclaimed_groups.pop_front().unwrap_or_default();
        }
        let item = own_group.pop_front();
        item.or_else(|| {
            self.claimed_groups
                .iter_mut()
                .max_by_key(|group| group.len())?
                .pop_front()
        })
    }
}

/// Takes a sample from the middle of `group`, if that is large enough for an optimised backend.
fn split_off_sample<'a>(group: &mut Group<'a>) -> Option<Group<'a>> {
    let start = group.len() / 2;
    (group.len() >= MIN_OPTIMIZED_GROUP_SIZE).then(|| {
        let sample = group.drain(start..start + BACKEND_SAMPLE_SIZE);
        sample.chain([WorkItem::OptimizeBackend]).collect()
    })
}

/// Returns `None` for a test of another compiler.
fn read_imports(root: &Utf8Path, test: &Test) -> Option<Imports> {
    let entry = test.entry().filter(|_| test.suite.is_koru())?;
    let source = std::fs::read(root.join(&test.dir).join(entry)).ok()?;
    let is_import = |line: &&[u8]| text::contains(line, "import std") && !line.starts_with(b"//");
    let mut imports: Vec<_> = text::trimmed_lines(&source)
        .filter(is_import)
        .map(|line| line.strip_prefix(b"~").unwrap_or(line).to_vec())
        .collect();
    imports.sort_unstable();
    Some(imports)
}
