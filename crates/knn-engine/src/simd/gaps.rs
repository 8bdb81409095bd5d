//! The three norms across lanes, with one row in each lane. Gaps may also be clamped, or be taken the
//! shorter way round a periodic box.

use fearless_simd::Simd;
use knn_metric::Float;
use knn_metric::space::{ACCUMULATORS, Norm, Space};

use super::{Lanes, Real};

/// The distances that have vector kernels, each named after its implementation of `Gaps`.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs, reason = "the variants are named after their kernels")]
pub enum VectorNorm {
    L1,
    SquaredL2,
    Max,
    ClampedL1,
    ClampedL2,
}

impl VectorNorm {
    /// The smallest build leaves out the kernels for clamped gaps, and measures those row by row.
    #[inline(always)]
    pub fn of<T: Float>(space: &Space<T>) -> Option<Self> {
        let clamped = if cfg!(feature = "all-indexes") { space.clamped_norm() } else { None };
        match (space.norm(), clamped) {
            (Some(Norm::L1), _) => Some(Self::L1),
            (Some(Norm::SquaredL2), _) => Some(Self::SquaredL2),
            (Some(Norm::Max), _) => Some(Self::Max),
            (_, Some(Norm::L1)) => Some(Self::ClampedL1),
            (_, Some(Norm::SquaredL2)) => Some(Self::ClampedL2),
            _ => None,
        }
    }
}

/// How a [`Norm`] turns the gaps between coordinates into a reduced distance.
pub(crate) trait Gaps: Copy {
    const NORM: Norm;
    const CLAMPED: bool;

    const PERIODIC: bool;

    /// The gaps on one axis, as [`term`](Self::term) takes them. `lengths` are the caps of a clamped
    /// norm or the sides of a periodic box, and no other norm reads them.
    #[inline(always)]
    fn clamp<S: Simd, T: Real>(
        simd: S,
        gaps: T::Lanes<S>,
        lengths: &[T],
        axis: usize,
    ) -> T::Lanes<S> {
        if Self::CLAMPED {
            gaps.abs().min(T::Lanes::splat(simd, lengths[axis]))
        } else if Self::PERIODIC {
            gaps.abs().min(T::Lanes::splat(simd, lengths[axis]).sub(gaps.abs()))
        } else {
            gaps
        }
    }

    /// What [`term`](Self::term) takes of a query's coordinates and a row's.
    #[inline(always)]
    fn between<S: Simd, T: Real>(_: S, query: T::Lanes<S>, rows: T::Lanes<S>) -> T::Lanes<S> {
        query.sub(rows)
    }

    /// One column's part.
    fn term<S: Simd, T, L: Lanes<S, T>>(gap: L) -> L;
    /// Two parts together.
    fn combine<S: Simd, T, L: Lanes<S, T>>(a: L, b: L) -> L;
}

macro_rules! gaps {
    ($name:ident, $norm:ident, $clamped:literal, $periodic:literal, |$gap:ident| $term:expr, $combine:ident) => {
        #[derive(Clone, Copy)]
        pub(crate) struct $name;

        impl Gaps for $name {
            const NORM: Norm = Norm::$norm;
            const CLAMPED: bool = $clamped;
            const PERIODIC: bool = $periodic;

            #[inline(always)]
            fn term<S: Simd, T, L: Lanes<S, T>>($gap: L) -> L {
                $term
            }

            #[inline(always)]
            fn combine<S: Simd, T, L: Lanes<S, T>>(a: L, b: L) -> L {
                a.$combine(b)
            }
        }
    };
}

gaps!(L1, L1, false, false, |gap| gap.abs(), add);
gaps!(SquaredL2, SquaredL2, false, false, |gap| gap.mul(gap), add);
gaps!(Max, Max, false, false, |gap| gap.abs(), max);
gaps!(ClampedL1, L1, true, false, |gap| gap, add);
gaps!(ClampedL2, SquaredL2, true, false, |gap| gap.mul(gap), add);
gaps!(PeriodicL1, L1, false, true, |gap| gap.abs(), add);
gaps!(PeriodicL2, SquaredL2, false, true, |gap| gap.mul(gap), add);
gaps!(PeriodicMax, Max, false, true, |gap| gap.abs(), max);

/// Minus the inner product, which is summed as Manhattan distance is. Only the scan has it.
#[derive(Clone, Copy)]
pub(crate) struct InnerProduct;

impl Gaps for InnerProduct {
    const NORM: Norm = Norm::L1;
    const CLAMPED: bool = false;
    const PERIODIC: bool = false;

    #[inline(always)]
    fn between<S: Simd, T: Real>(simd: S, query: T::Lanes<S>, rows: T::Lanes<S>) -> T::Lanes<S> {
        T::Lanes::splat(simd, T::ZERO).sub(query.mul(rows))
    }

    #[inline(always)]
    fn term<S: Simd, T, L: Lanes<S, T>>(product: L) -> L {
        product
    }

    #[inline(always)]
    fn combine<S: Simd, T, L: Lanes<S, T>>(a: L, b: L) -> L {
        a.add(b)
    }
}

/// The reduced distances, where `gaps` gives one column's. The terms meet in the order of
/// [`ACCUMULATORS`], so each lane has the bits of [`Norm::reduced_distance`].
///
/// `gaps` is inlined wherever it is called, in hundreds of kernels, so each further call lengthens the
/// build. It has two here, because starting an accumulator from its first term saves an addition.
#[inline(always)]
pub(crate) fn combine_columns<S: Simd, T: Real, N: Gaps, const G: usize>(
    simd: S,
    columns: usize,
    gaps: impl Fn(usize) -> [T::Lanes<S>; G] + Copy,
) -> [T::Lanes<S>; G] {
    let mut totals = [empty_total::<S, T, N>(simd); G];
    for first in 0..columns.min(ACCUMULATORS) {
        let (mut sums, mut column) = (gaps(first), first + ACCUMULATORS);
        for i in 0..G {
            sums[i] = N::term(sums[i]);
        }
        while column < columns {
            let gaps = gaps(column);
            for i in 0..G {
                sums[i] = N::combine(sums[i], N::term(gaps[i]));
            }
            column += ACCUMULATORS;
        }
        for i in 0..G {
            totals[i] = N::combine(totals[i], sums[i]);
        }
    }
    totals
}

/// [`combine_columns`] in less code, for at most [`ACCUMULATORS`] columns.
#[inline(always)]
pub(crate) fn combine_few_columns<S: Simd, T: Real, N: Gaps, const G: usize>(
    simd: S,
    columns: usize,
    gaps: impl Fn(usize) -> [T::Lanes<S>; G],
) -> [T::Lanes<S>; G] {
    let mut totals = [empty_total::<S, T, N>(simd); G];
    for column in 0..columns {
        let gaps = gaps(column);
        for i in 0..G {
            totals[i] = N::combine(totals[i], N::term(gaps[i]));
        }
    }
    totals
}

/// The total of no terms. Adding to minus zero changes no number, so the compiler can leave it out.
#[inline(always)]
fn empty_total<S: Simd, T: Real, N: Gaps>(simd: S) -> T::Lanes<S> {
    T::Lanes::splat(simd, T::from_f64(if N::NORM == Norm::Max { 0.0 } else { -0.0 }))
}
