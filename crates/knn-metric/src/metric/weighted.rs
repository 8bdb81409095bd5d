use super::minkowski::Exponent;
use crate::error::Error;
use crate::points::float::Float;

/// Minkowski's p with a weight w for each column, as in SciPy: the p-th root of the sum of
/// w gap^p. For an infinite p, that is the largest gap among the columns whose weight is not 0.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "(f64, Vec<f64>)", into = "(f64, Vec<f64>)"))]
pub struct Weighted {
    p: Exponent,
    weights: Vec<f64>,
    /// The weights' p-th roots.
    scales: Vec<f64>,
}

impl TryFrom<(f64, Vec<f64>)> for Weighted {
    type Error = Error;

    fn try_from((p, weights): (f64, Vec<f64>)) -> Result<Self, Error> {
        let exponent = p.try_into()?;
        if weights.is_empty() {
            return Err(Error::NoColumns);
        }
        let scale = |(column, &weight): (usize, &f64)| match weight {
            0.0 => Ok(0.0),
            0.0..=f64::MAX => Ok(libm::pow(weight, 1.0 / p)),
            _ => Err(Error::Weight { column, weight }),
        };
        let scales = weights.iter().enumerate().map(scale).collect::<Result<_, _>>()?;
        Ok(Self { p: exponent, weights, scales })
    }
}

impl From<Weighted> for (f64, Vec<f64>) {
    fn from(weighted: Weighted) -> Self {
        (weighted.p.into(), weighted.weights)
    }
}

impl Weighted {
    /// The exponent.
    pub fn p(&self) -> Exponent {
        self.p
    }

    /// Each column's weight.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    pub(crate) fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// The distance between two rows that have not been scaled.
    pub(crate) fn distance<T: Float>(&self, a: &[T], b: &[T]) -> T {
        let gap = |x: T, y: T, scale| (scaled(x, scale) - scaled(y, scale)).abs();
        self.p.true_distance(self.p.reduced_length(a, b, &self.scales, gap))
    }
}

/// A value as an index holds it.
#[inline]
pub(super) fn scaled<T: Float>(value: T, scale: f64) -> T {
    T::from_f64(value.to_f64() * scale)
}
