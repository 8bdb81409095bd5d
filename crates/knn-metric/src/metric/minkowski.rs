use super::norm::{Norm, fold_with};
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

    /// The reduced distance between two rows, from the `gap` of each column's two values and its
    /// parameter. No gap is negative. The result is NaN if a gap is, or if the lengths differ.
    #[inline(always)]
    pub(crate) fn reduced_length<T: Float>(
        self,
        a: &[T],
        b: &[T],
        parameters: &[f64],
        gap: impl Fn(T, T, f64) -> T,
    ) -> T {
        if a.len() != parameters.len() || b.len() != parameters.len() {
            return T::from_f64(f64::NAN);
        }
        match self.norm() {
            Some(norm) => norm.reduced_length(a, b, parameters, gap),
            None => self.length(a, b, parameters, gap),
        }
    }

    /// The distance between two rows of one length.
    pub(crate) fn distance<T: Float>(self, a: &[T], b: &[T]) -> T {
        self.length(a, b, b, |x, y, _| (x - y).abs())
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
    #[inline(never)]
    fn length<T: Float, P: Copy>(
        self,
        a: &[T],
        b: &[T],
        parameters: &[P],
        gap: impl Fn(T, T, P) -> T,
    ) -> T {
        let (p, largest) = (self.0, Norm::Max.reduced_length(a, b, parameters, &gap).to_f64());
        if largest == 0.0 {
            return T::ZERO;
        }
        let ratio = |x, y, parameter| gap(x, y, parameter).to_f64() / largest;
        let sum = if p <= Self::MULTIPLIED && f64::from((2.0 * p) as u8) == 2.0 * p {
            let (whole, half) = (p as u8, f64::from(p as u8) < p);
            let power = |base: f64| {
                (1..whole)
                    .fold(if half { base * base.sqrt() } else { base }, |power, _| power * base)
            };
            fold_with(a, b, parameters, |x, y, z| power(ratio(x, y, z)), |x, y| x + y)
        } else {
            fold_with(
                a,
                b,
                parameters,
                |x, y, z| libm::exp(libm::log(ratio(x, y, z)) * p),
                |x, y| x + y,
            )
        };
        T::from_f64(largest * libm::exp(libm::log(sum) / p).max(1.0))
    }
}
