//! Shares work among the threads of the caller's rayon pool, if the feature `parallel` is on.
//!
//! Work is estimated in *steps*. A step is a few instructions and takes about a nanosecond, as moving
//! or comparing one value does. [`is_worth_sharing`] is the one rule that all the crates follow.

use std::ops::Range;

#[cfg(feature = "parallel")]
pub use rayon::current_num_threads as threads;

/// The number of threads that work can be shared among.
#[cfg(not(feature = "parallel"))]
pub fn threads() -> usize {
    1
}

/// Waking another thread takes some tens of microseconds, and so about this many steps.
const WAKING: usize = 1 << 15;

/// Whether work of this many steps is finished sooner with the help of another thread.
///
/// A pool of one thread is never given a job. That saves waking it, and lets a forked process, whose
/// pool has lost its threads, still build and search.
pub fn is_worth_sharing(steps: usize) -> bool {
    steps >= WAKING && threads() > 1
}

/// The fewest items that make a job worth sharing, if each item takes this many steps.
pub fn chunk_len(steps: usize) -> usize {
    WAKING.div_ceil(steps.max(1))
}

/// Runs two jobs that take this many steps together, at once if that is worth it.
pub fn join(steps: usize, first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
    if is_worth_sharing(steps) {
        #[cfg(feature = "parallel")]
        {
            let (mut first, mut second) = (Some(first), Some(second));
            return join_erased(&mut || first.take().map(|job| job()), &mut || {
                second.take().map(|job| job())
            });
        }
    }
    first();
    second();
}

/// Rayon's `join` is much code for each type of job, so all jobs share this one copy of it.
#[cfg(feature = "parallel")]
fn join_erased(first: &mut ErasedJob, second: &mut ErasedJob) {
    rayon::join(first, second);
}

#[cfg(feature = "parallel")]
type ErasedJob<'a> = dyn FnMut() -> Option<()> + Send + 'a;

/// As [`join`], but `here` stays on the calling thread, and so may hold what cannot be sent.
pub fn beside<A, B: Send>(
    steps: usize,
    here: impl FnOnce() -> A,
    there: impl FnOnce() -> B + Send,
) -> (A, B) {
    if is_worth_sharing(steps) {
        #[cfg(feature = "parallel")]
        {
            let mut theirs = None;
            let ours = rayon::in_place_scope(|scope| {
                scope.spawn(|_| theirs = Some(there()));
                here()
            });
            return (ours, theirs.expect("a scope ends after its jobs"));
        }
    }
    (here(), there())
}

/// Runs `work` on each job. The caller has made the jobs [long enough](chunk_len) to be worth sharing.
/// A single job stays on the calling thread.
pub fn for_each<J: Send>(jobs: &mut [J], work: &(dyn Fn(&mut J) + Sync)) {
    match jobs {
        [] => {}
        [job] => work(job),
        _ => {
            let (left, right) = jobs.split_at_mut(jobs.len() / 2);
            join(WAKING, || for_each(left, work), || for_each(right, work));
        }
    }
}

/// The results of `work` on each number below `jobs`, or the error of the first to fail. Each job
/// takes about this many `steps`.
///
/// One loop for each thread takes the jobs in order. Left to rayon, a thread that waits within a job
/// would start another, and the memory of many would be held at once.
pub fn try_map<O: Send, E: Send>(
    jobs: usize,
    steps: usize,
    work: &(dyn Fn(usize) -> Result<O, E> + Sync),
) -> Result<Vec<O>, E> {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    if jobs < 2 || !is_worth_sharing(jobs.saturating_mul(steps)) {
        return (0..jobs).map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let mut loops = Vec::from_iter((0..jobs.min(threads())).map(|_| Vec::new()));
    for_each(&mut loops, &|done| {
        while let Some(job) = Some(next.fetch_add(1, Relaxed)).filter(|&job| job < jobs) {
            // Every job before one that fails has been taken, so the first failure is not missed.
            done.push((job, work(job).inspect_err(|_| next.store(jobs, Relaxed))));
        }
    });
    let mut done = Vec::from_iter(loops.into_iter().flatten());
    done.sort_unstable_by_key(|&(job, _)| job);
    done.into_iter().map(|(_, result)| result).collect()
}

/// As [`try_map`], on consecutive chunks of this many `rows`, each of which takes this many `steps`.
pub fn try_map_chunks<O: Send, E: Send>(
    rows: usize,
    steps: usize,
    work: &(dyn Fn(Range<usize>) -> Result<O, E> + Sync),
) -> Result<Vec<O>, E> {
    let len = chunk_len(steps);
    try_map(rows.div_ceil(len), WAKING, &|chunk| work(chunk * len..rows.min((chunk + 1) * len)))
}
