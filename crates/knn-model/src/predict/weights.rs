use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use knn_index::Float;

use crate::error::Error;
use crate::prepare::unit_of;

/// How much a neighbour at distance d counts. Weights that are all zero become uniform.
///
/// The *kernels* are functions of u = d / width. The width is the radius or, as in R's kknn, the
/// distance of neighbour k + 1.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Weights {
    /// All the same.
    #[default]
    Uniform,
    /// 1/d. If any neighbour is at distance 0, those alone count.
    Distance,
    /// 1/d². If any neighbour is at distance 0, those alone count.
    DistanceSquared,
    /// The kernel 1 - u.
    Triangular,
    /// The kernel 1 - u².
    Epanechnikov,
    /// The kernel exp(-u²/2).
    Gaussian,
    /// See [`Weights::custom`].
    #[cfg_attr(feature = "serde", serde(skip))]
    Custom(WeightFunction),
}

/// A user's function from a distance to a weight. It equals only its own clones.
#[derive(Clone)]
pub struct WeightFunction(Arc<dyn Fn(f64) -> f64 + Send + Sync>);

impl Weights {
    /// Every built-in choice.
    pub const ALL: &[Self] = &[
        Self::Uniform,
        Self::Distance,
        Self::DistanceSquared,
        Self::Triangular,
        Self::Epanechnikov,
        Self::Gaussian,
    ];
    /// The names that those parse from and print as.
    pub const NAMES: &[&str] =
        &["uniform", "distance", "distance-squared", "triangular", "epanechnikov", "gaussian"];

    /// Your own function of the distance. A negative weight or NaN is an error, and if any weight
    /// is infinite, those alone count.
    pub fn custom(weight: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        Self::Custom(WeightFunction(Arc::new(weight)))
    }

    /// Whether these weights need a width.
    pub fn is_kernel(&self) -> bool {
        matches!(self, Self::Triangular | Self::Epanechnikov | Self::Gaussian)
    }

    /// Whether no neighbour's weight depends on a farther one.
    pub(super) fn is_incremental(&self) -> bool {
        matches!(self, Self::Uniform | Self::Distance | Self::DistanceSquared)
    }

    /// Replaces `out` by a weight from 0 to 2 for each of the ascending `distances`.
    #[inline]
    pub(super) fn fill<T: Float>(
        &self,
        distances: &[T],
        width: f64,
        out: &mut Vec<f64>,
    ) -> Result<(), Error> {
        out.clear();
        let nearest = distances.first().map_or(0.0, |distance| distance.to_f64());
        let distances = distances.iter().map(|distance| distance.to_f64());
        // A power of two over d rounds as 1/d does, and cannot overflow.
        let unit = unit_of(nearest).min(nearest);
        let inverses = distances.clone().map(|d| if d == 0.0 { 1.0 } else { unit / d });
        let parts = distances.clone().map(|d| if d < width { d / width } else { 1.0 });
        match self {
            Self::Uniform => out.extend(distances.map(|_| 1.0)),
            Self::Distance => out.extend(inverses),
            Self::DistanceSquared => out.extend(inverses.map(|weight| weight * weight)),
            Self::Triangular => out.extend(parts.map(|u| 1.0 - u)),
            Self::Epanechnikov => out.extend(parts.map(|u| 1.0 - u * u)),
            Self::Gaussian => out.extend(parts.map(|u| libm::exp(-0.5 * u * u))),
            Self::Custom(weight) => {
                out.extend(distances.map(&*weight.0));
                normalize(out)?;
            }
        }
        Ok(())
    }
}

/// Brings a user's weights to a few units at most with their ratios intact, so that no sum of them
/// overflows. One that is negative or NaN is an error, in which the caller must set the row.
pub(super) fn normalize(weights: &mut [f64]) -> Result<(), Error> {
    if let Some(&weight) = weights.iter().find(|weight| weight.is_nan() || **weight < 0.0) {
        return Err(Error::NeighborWeight { row: 0, weight });
    }
    let largest = weights.iter().copied().fold(0.0, f64::max);
    let unit = unit_of(largest);
    for weight in weights {
        *weight = if largest.is_finite() { *weight / unit } else { f64::from(*weight == largest) };
    }
    Ok(())
}

impl FromStr for Weights {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Error::choose("weights", name, Self::NAMES, Self::ALL)
    }
}

impl fmt::Display for Weights {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let position = Self::ALL.iter().position(|known| known == self);
        out.pad(position.map_or("custom", |position| Self::NAMES[position]))
    }
}

impl fmt::Debug for WeightFunction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("WeightFunction")
    }
}

impl PartialEq for WeightFunction {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
