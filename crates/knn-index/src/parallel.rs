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

/// As [`join`], but `here` stays on the calling thread, and so may hold what cannot be sent.
#[cfg(feature = "serde")]
pub(crate) fn beside<A, B: Send>(
    here: impl FnOnce() -> A,
    there: impl FnOnce() -> B + Send,
) -> (A, B) {
    #[cfg(feature = "parallel")]
    {
        let mut theirs = None;
        let ours = rayon::in_place_scope(|scope| {
            scope.spawn(|_| theirs = Some(there()));
            here()
        });
        (ours, theirs.expect("a scope ends after its jobs"))
    }
    #[cfg(not(feature = "parallel"))]
    join(here, there)
}
