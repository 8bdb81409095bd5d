use super::norm::{ACCUMULATORS, Norm, fold};
use crate::error::Error;
use crate::points::float::Float;

/// Minkowski's p: at least 1, and possibly infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "f64", into = "f64"))]
pub struct Exponent(f64);

impl TryFrom<f64> for Exponent {
    type Error = Error;

    fn try_from(p: f64) -> Result<Self, Error> {
        if p >= 1.0 { Ok(Self(p)) } else { Err(Error::Exponent { p }) }
    }
}

impl From<Exponent> for f64 {
    fn from(p: Exponent) -> Self {
        p.0
    }
}

impl Exponent {
    /// Whole and half exponents up to this are multiplied out, which is many times faster than a logarithm.
    const MULTIPLIED: f64 = 8.0;

    /// The norm that this exponent is, if it is 1, 2 or infinity.
    pub(crate) fn norm(self) -> Option<Norm> {
        match self.0 {
            1.0 => Some(Norm::L1),
            2.0 => Some(Norm::SquaredL2),
            f64::INFINITY => Some(Norm::Max),
            _ => None,
        }
    }

    /// The distance that has this reduced distance.
    #[inline]
    pub(crate) fn true_distance<T: Float>(self, reduced: T) -> T {
        if self.0 == 2.0 { reduced.sqrt() } else { reduced }
    }

    /// The reduced distance between two rows that have these gaps, none of them negative.
    #[inline]
    pub(crate) fn reduced_length<T: Float>(self, gaps: impl Iterator<Item = T>) -> T {
        let Some(norm) = self.norm() else {
            let gaps = Vec::from_iter(gaps);
            return self.distance(&gaps, &vec![T::ZERO; gaps.len()]);
        };
        let combine = |a: T, b: T| if norm == Norm::Max { a.greater(b) } else { a + b };
        let mut sums = [T::ZERO; ACCUMULATORS];
        for (column, gap) in gaps.enumerate() {
            let sum = &mut sums[column % ACCUMULATORS];
            *sum = combine(*sum, if norm == Norm::SquaredL2 { gap * gap } else { gap });
        }
        sums.into_iter().fold(T::ZERO, combine)
    }

    /// The distance, from gaps divided by the largest so that no power overflows.
    /// It is never below the largest gap, since the factor on that is at least 1.
    ///
    /// With u the rounding unit of `T`: each ratio is off by 2u (the gap, the division), and the
    /// p-th root undoes what the p-th power makes of that. Multiplying a power out adds at most 8u.
    /// Through its logarithm, a term t errs by (3 |ln t| + 2) u, and so their sum by at most
    /// (3 ln(columns) + 2) u. Summing adds u a column, and the root enlarges none of this. Its own
    /// logarithm adds 3u ln(columns), and its power, the product and the last rounding 4u. A power
    /// that underflows is lost against the largest term, 1. In all that is under (2 columns + 16) u.
    pub(crate) fn distance<T: Float>(self, a: &[T], b: &[T]) -> T {
        let (p, largest) = (self.0, Norm::Max.reduced_distance(a, b).to_f64());
        if largest == 0.0 {
            return T::ZERO;
        }
        let ratio = |x: T, y: T| (x - y).abs().to_f64() / largest;
        let sum = if p <= Self::MULTIPLIED && f64::from((2.0 * p) as u8) == 2.0 * p {
            let (whole, half) = (p as u8, f64::from(p as u8) < p);
            let power = |base: f64| {
                (1..whole)
                    .fold(if half { base * base.sqrt() } else { base }, |power, _| power * base)
            };
            fold(a, b, |x, y| power(ratio(x, y)), |x, y| x + y)
        } else {
            fold(a, b, |x, y| libm::exp(libm::log(ratio(x, y)) * p), |x, y| x + y)
        };
        T::from_f64(largest * libm::exp(libm::log(sum) / p).max(1.0))
    }
}
