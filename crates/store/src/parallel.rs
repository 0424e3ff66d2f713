//! Spreads independent jobs, such as hashing or writing many files, over threads.

use std::sync::{Mutex, OnceLock};

pub fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// `items.map(job)`, in order, on up to `threads` threads including this one.
pub fn map<T, R: Send>(
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator + Send>,
    threads: usize,
    job: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    map_with(items, threads, || (), |item, ()| job(item))
}

/// Like [`map`], where each thread has a state of its own.
pub fn map_with<T, S, R: Send>(
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator + Send>,
    threads: usize,
    new_state: impl Fn() -> S + Sync,
    job: impl Fn(T, &mut S) -> R + Sync,
) -> Vec<R> {
    let items = items.into_iter().enumerate();
    let threads = threads.min(items.len());
    let queue = Mutex::new(items);
    let claim = || queue.lock().expect("no holder panics").next();
    let work = || {
        let mut state = new_state();
        let run = |(at, item)| (at, job(item, &mut state));
        std::iter::from_fn(claim).map(run).collect::<Vec<_>>()
    };
    let mut results = std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        let mut results = work();
        for other in others {
            let theirs = other.join();
            results.extend(theirs.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn results_keep_the_order_of_the_items() {
        for (count, threads) in [(0, 4), (1, 4), (1000, 1), (1000, 8)] {
            let doubled = super::map(0..count, threads, |number| number * 2);
            assert!(doubled.into_iter().eq((0..count).map(|number| number * 2)));
        }
    }
}
