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
