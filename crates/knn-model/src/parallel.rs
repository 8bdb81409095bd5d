use std::ops::Range;

/// A run takes about this many steps of work, to repay waking a thread.
const RUN: usize = 1 << 15;

/// Calls `work` on runs of whole rows of `out`, each with the number of its first row, on the
/// caller's rayon pool if there are several. A row has `width` values and takes `steps` of work.
pub(crate) fn for_runs<O: Send>(
    out: &mut [O],
    width: usize,
    steps: usize,
    work: &(dyn Fn(usize, &mut [O]) + Sync),
) {
    let rows = RUN.div_ceil(steps);
    let work = |(i, run)| work(i * rows, run);
    #[cfg(feature = "parallel")]
    if out.len() > rows * width {
        use rayon::prelude::*;
        return out.par_chunks_mut(rows * width).enumerate().for_each(work);
    }
    out.chunks_mut(rows * width).enumerate().for_each(work);
}

/// The results of `work` on each number below `jobs`, or the error of the first to fail. A job
/// takes about `steps` of work, and they go to the caller's rayon pool if that repays it.
pub fn try_map<O: Send, E: Send>(
    jobs: usize,
    steps: usize,
    work: &(dyn Fn(usize) -> Result<O, E> + Sync),
) -> Result<Vec<O>, E> {
    if jobs > 1 && jobs.saturating_mul(steps) >= RUN {
        #[cfg(feature = "parallel")]
        {
            use rayon::prelude::*;
            return (0..jobs).into_par_iter().map(work).collect::<Vec<_>>().into_iter().collect();
        }
    }
    (0..jobs).map(work).collect()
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
