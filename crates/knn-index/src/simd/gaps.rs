//! The three norms across lanes, with one row in each lane.

use fearless_simd::Simd;

use knn_metric::Norm;

use super::Lanes;

/// How a [`Norm`] turns the gaps between coordinates into a ranking distance.
pub(crate) trait Gaps: Copy {
    const NORM: Norm;
    /// One column's part.
    fn term<S: Simd, T, L: Lanes<S, T>>(gap: L) -> L;
    /// Two parts together.
    fn combine<S: Simd, T, L: Lanes<S, T>>(a: L, b: L) -> L;
}

macro_rules! gaps {
    ($name:ident, |$gap:ident| $term:expr, $combine:ident) => {
        #[derive(Clone, Copy)]
        pub(crate) struct $name;

        impl Gaps for $name {
            const NORM: Norm = Norm::$name;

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

gaps!(L1, |gap| gap.abs(), add);
gaps!(SquaredL2, |gap| gap.mul(gap), add);
gaps!(Max, |gap| gap.abs(), max);

/// The ranking distances for the norm `$norm`, where `$gaps` is an array of lanes with column
/// `$column`'s gaps. The terms meet in the order of [`knn_metric::ACCUMULATORS`], so each lane has
/// the bits of [`Norm::rank`](knn_metric::Norm::rank). Adding to zero is exact, and so is left out.
macro_rules! combine_columns {
    ($norm:ty, $columns:expr, |$column:ident| $gaps:expr) => {{
        use knn_metric::ACCUMULATORS;
        let columns: usize = $columns;
        macro_rules! terms {
            ($at:expr) => {{
                let $column: usize = $at;
                let mut terms = $gaps;
                for term in &mut terms {
                    *term = <$norm>::term(*term);
                }
                terms
            }};
        }
        macro_rules! add {
            ($sums:ident, $terms:expr) => {{
                let terms = $terms;
                for i in 0..$sums.len() {
                    $sums[i] = <$norm>::combine($sums[i], terms[i]);
                }
            }};
        }
        let mut totals = terms!(0);
        if columns <= ACCUMULATORS {
            for column in 1..columns {
                add!(totals, terms!(column));
            }
        } else {
            for accumulator in 0..ACCUMULATORS {
                let mut sums = terms!(accumulator);
                let mut column = accumulator + ACCUMULATORS;
                while column < columns {
                    add!(sums, terms!(column));
                    column += ACCUMULATORS;
                }
                if accumulator == 0 { totals = sums } else { add!(totals, sums) }
            }
        }
        totals
    }};
}

pub(crate) use combine_columns;
