use crate::points::float::Float;

/// The number of partial sums in a distance.
///
/// Column `j` adds into accumulator `j % ACCUMULATORS`, and the accumulators are then summed from
/// the first to the last. That order suits vectors across a long row and across many short rows.
pub const ACCUMULATORS: usize = 16;

/// The three distances that indexes have vector kernels for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Norm {
    /// The sum of the gaps.
    L1,
    /// The sum of the squared gaps.
    SquaredL2,
    /// The largest gap.
    Max,
}

impl Norm {
    /// The definition of the reduced distance, which every kernel matches bit for bit.
    ///
    /// Each step rounds monotonically, so smaller gaps in every column never give a larger result.
    #[inline(always)]
    pub fn reduced_distance<T: Float>(self, a: &[T], b: &[T]) -> T {
        match self {
            Self::L1 => fold(a, b, |x, y| (x - y).abs(), T::add),
            Self::SquaredL2 => fold(a, b, |x, y| (x - y) * (x - y), T::add),
            Self::Max => fold(a, b, |x, y| (x - y).abs(), T::greater),
        }
    }
}

/// Combines one non-negative term for each column, in the order that [`ACCUMULATORS`] describes.
#[inline(always)]
pub(crate) fn fold<T: Float, U: Float>(
    a: &[T],
    b: &[T],
    term: impl Fn(T, T) -> U,
    combine: impl Fn(U, U) -> U,
) -> U {
    let columns = a.len().min(b.len());
    if columns <= ACCUMULATORS {
        return a.iter().zip(b).fold(U::ZERO, |total, (&x, &y)| combine(total, term(x, y)));
    }
    let (a, a_rest) = a[..columns].as_chunks::<ACCUMULATORS>();
    let (b, b_rest) = b[..columns].as_chunks::<ACCUMULATORS>();
    let mut sums = [U::ZERO; ACCUMULATORS];
    for (a, b) in a.iter().zip(b) {
        for j in 0..ACCUMULATORS {
            sums[j] = combine(sums[j], term(a[j], b[j]));
        }
    }
    let mut total = U::ZERO;
    for (j, sum) in sums.into_iter().enumerate() {
        let sum = if j < a_rest.len() { combine(sum, term(a_rest[j], b_rest[j])) } else { sum };
        total = combine(total, sum);
    }
    total
}
