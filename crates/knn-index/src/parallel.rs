//! The caller's rayon pool, or the calling thread alone without the `parallel` feature.

#[cfg(feature = "parallel")]
pub(crate) use rayon::{current_num_threads as threads, join};

#[cfg(not(feature = "parallel"))]
pub(crate) fn threads() -> usize {
    1
}

#[cfg(not(feature = "parallel"))]
pub(crate) fn join<A, B>(a: impl FnOnce() -> A, b: impl FnOnce() -> B) -> (A, B) {
    (a(), b())
}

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
