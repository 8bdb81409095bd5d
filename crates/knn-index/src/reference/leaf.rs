//! The vector kernel for a leaf that is stored axis by axis.

use knn_metric::Float;
use knn_metric::space::Norm;

use crate::simd::{
    Gaps, InstructionSet, L1, LANES, Lanes, Max, Real, SquaredL2, bits, combine_columns, dispatch,
    for_float, kernel,
};

/// The rows that the kernel measures at once: two groups of lanes. That is also the usual leaf size
/// of the trees that use it.
pub(super) const LEAF: usize = 2 * LANES;

/// Takes a leaf, a query and a limit. Gives each row's distance, and a bit for each within the limit.
pub(super) type Kernel<T> = fn(InstructionSet, &[T], &[T], T, &mut [T; LEAF]) -> u32;

pub(super) fn choose<T: Float>(norm: Norm) -> Kernel<T> {
    type Choose<T> = fn(Norm) -> Kernel<T>;
    for_float!(Choose, of_norm)(norm)
}

fn of_norm<T: Real>(norm: Norm) -> Kernel<T> {
    match norm {
        Norm::L1 => measure::<T, L1>,
        Norm::SquaredL2 => measure::<T, SquaredL2>,
        Norm::Max => measure::<T, Max>,
    }
}

fn measure<T: Real, N: Gaps>(
    set: InstructionSet,
    leaf: &[T],
    query: &[T],
    limit: T,
    out: &mut [T; LEAF],
) -> u32 {
    let leaf = &leaf.as_chunks::<LANES>().0.as_chunks::<2>().0[..query.len()];
    dispatch!(set, simd => kernel!(simd, {
        let [left, right] = combine_columns::<_, T, N, 2>(simd, query.len(), #[inline(always)] |axis| {
            let (query, [left, right]) = (T::Lanes::splat(simd, query[axis]), &leaf[axis]);
            [query.sub(T::Lanes::load(simd, left)), query.sub(T::Lanes::load(simd, right))]
        });
        out.copy_from_slice([left.array(), right.array()].as_flattened());
        let limit = T::Lanes::splat(simd, limit);
        bits(left.le(limit)) | bits(right.le(limit)) << LANES
    }))
}
