//! Shares jobs out to the threads of the caller's rayon pool, if the `parallel` feature is on.

use std::ops::Range;

/// A run takes about this many steps of work, to repay waking a thread.
const RUN: usize = 1 << 15;

/// The results of `work` on each number below `jobs`, or the error of the first to fail. A job
/// takes about `steps` of work, and they go to the caller's rayon pool if that repays it.
pub fn try_map<O: Send, E: Send>(
    jobs: usize,
    steps: usize,
    work: &(dyn Fn(usize) -> Result<O, E> + Sync),
) -> Result<Vec<O>, E> {
    if jobs > 1 && jobs.saturating_mul(steps) >= RUN {
        #[cfg(feature = "parallel")]
        if rayon::current_num_threads() > 1 {
            return share_out(jobs, work);
        }
    }
    (0..jobs).map(work).collect()
}

/// One loop for each thread takes the jobs in order. Left to rayon, a thread that waits within a job
/// would start another, and the memory of many would be held at once.
#[cfg(feature = "parallel")]
fn share_out<O: Send, E: Send>(
    jobs: usize,
    work: &(dyn Fn(usize) -> Result<O, E> + Sync),
) -> Result<Vec<O>, E> {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    use std::sync::{Mutex, PoisonError};

    let (next, done) = (AtomicUsize::new(0), Mutex::new(Vec::with_capacity(jobs)));
    let take_jobs = || {
        while let Some(job) = Some(next.fetch_add(1, Relaxed)).filter(|&job| job < jobs) {
            // Every job before one that fails has been taken, so the first failure is not missed.
            let result = work(job).inspect_err(|_| next.store(jobs, Relaxed));
            done.lock().unwrap_or_else(PoisonError::into_inner).push((job, result));
        }
    };
    rayon::scope(|scope| {
        (1..jobs.min(rayon::current_num_threads())).for_each(|_| scope.spawn(|_| take_jobs()));
        take_jobs();
    });
    let mut done = done.into_inner().unwrap_or_else(PoisonError::into_inner);
    done.sort_unstable_by_key(|&(job, _)| job);
    done.into_iter().map(|(_, result)| result).collect()
}

/// As [`try_map`], on runs of `rows` rows that take `steps` each.
pub(crate) fn try_map_runs<O: Send, E: Send>(
    rows: usize,
    steps: usize,
    work: &(dyn Fn(Range<usize>) -> Result<O, E> + Sync),
) -> Result<Vec<O>, E> {
    let run = RUN.div_ceil(steps.max(1));
    try_map(rows.div_ceil(run), RUN, &|i| work(i * run..rows.min((i + 1) * run)))
}
