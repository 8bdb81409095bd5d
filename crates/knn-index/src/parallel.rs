//! The caller's rayon pool, or the calling thread alone without the `parallel` feature.
//!
//! A pool of one thread is never given a job. That saves waking it, and lets a forked process, whose
//! pool has lost its threads, still build and search.

#[cfg(feature = "parallel")]
pub(crate) use rayon::current_num_threads as threads;

#[cfg(not(feature = "parallel"))]
pub(crate) fn threads() -> usize {
    1
}

/// Runs two jobs, possibly at once.
pub(crate) fn join(first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
    #[cfg(feature = "parallel")]
    if threads() > 1 {
        let (mut first, mut second) = (Some(first), Some(second));
        return join_erased(&mut || first.take().map(|job| job()), &mut || {
            second.take().map(|job| job())
        });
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

/// Runs `work` on each job. A single job stays on the calling thread.
pub(crate) fn for_each<J: Send>(jobs: &mut [J], work: &(dyn Fn(&mut J) + Sync)) {
    match jobs {
        [] => {}
        [job] => work(job),
        _ => {
            let (left, right) = jobs.split_at_mut(jobs.len() / 2);
            join(|| for_each(left, work), || for_each(right, work));
        }
    }
}

/// As [`join`], but `here` stays on the calling thread, and so may hold what cannot be sent.
pub(crate) fn beside<A, B: Send>(
    here: impl FnOnce() -> A,
    there: impl FnOnce() -> B + Send,
) -> (A, B) {
    #[cfg(feature = "parallel")]
    if threads() > 1 {
        let mut theirs = None;
        let ours = rayon::in_place_scope(|scope| {
            scope.spawn(|_| theirs = Some(there()));
            here()
        });
        return (ours, theirs.expect("a scope ends after its jobs"));
    }
    (here(), there())
}
