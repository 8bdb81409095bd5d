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

    /// The same for any `gap` of a column's two values and its parameter. A gap of NaN gives NaN.
    #[inline(always)]
    pub(crate) fn reduced_length<T: Float, P: Copy>(
        self,
        a: &[T],
        b: &[T],
        parameters: &[P],
        gap: impl Fn(T, T, P) -> T,
    ) -> T {
        let square = |gap: T| gap * gap;
        // No gap is negative, so their bits sort as they do, and those of NaN come last of all.
        let greater = |total: T, gap: T| T::from_bits(total.bits().max(gap.bits()));
        match self {
            Self::L1 => fold_with(a, b, parameters, gap, T::add),
            Self::SquaredL2 => fold_with(a, b, parameters, |x, y, p| square(gap(x, y, p)), T::add),
            Self::Max => fold_with(a, b, parameters, gap, greater),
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
    fold_with(a, b, b, |x, y, _| term(x, y), combine)
}

/// The same, where each column's term also takes a parameter.
#[inline(always)]
pub(crate) fn fold_with<T: Float, P: Copy, U: Float>(
    a: &[T],
    b: &[T],
    parameters: &[P],
    term: impl Fn(T, T, P) -> U,
    combine: impl Fn(U, U) -> U,
) -> U {
    let columns = a.len().min(b.len()).min(parameters.len());
    let (a, b, parameters) = (&a[..columns], &b[..columns], &parameters[..columns]);
    if columns <= ACCUMULATORS {
        return (0..columns)
            .fold(U::ZERO, |total, j| combine(total, term(a[j], b[j], parameters[j])));
    }
    let (a, a_rest) = a.as_chunks::<ACCUMULATORS>();
    let (b, b_rest) = b.as_chunks::<ACCUMULATORS>();
    let (parameters, rest) = parameters.as_chunks::<ACCUMULATORS>();
    let mut sums = [U::ZERO; ACCUMULATORS];
    for ((a, b), parameters) in a.iter().zip(b).zip(parameters) {
        for j in 0..ACCUMULATORS {
            sums[j] = combine(sums[j], term(a[j], b[j], parameters[j]));
        }
    }
    let mut total = U::ZERO;
    for (j, sum) in sums.into_iter().enumerate() {
        let sum =
            if j < rest.len() { combine(sum, term(a_rest[j], b_rest[j], rest[j])) } else { sum };
        total = combine(total, sum);
    }
    total
}
