use super::clamped::Clamped;
use super::covariance::Covariance;
use super::minkowski::Exponent;
use super::norm::Norm;
use super::periodic::Periodic;
use super::row_map::RowMap;
use super::sphere::Sphere;
use super::weighted::Weighted;
use super::{Metric, Rounding, Shortcuts, products, ratios};
use crate::error::Error;
use crate::points::float::Float;

/// The metrics that come with the crate. They parse from and print as [`NAMES`](Self::NAMES).
///
/// Cosine, correlation, haversine, Mahalanobis and weighted Minkowski map each row and then take a
/// Minkowski distance, so every index serves them.
///
/// The distance is NaN if the rows differ in length, if either holds NaN, or if their length does
/// not fit the metric's parameters.
// Saved files number the variants in this order.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum BuiltinMetric {
    /// The straight line. Neighbours are ranked by its square.
    #[default]
    Euclidean,
    /// The sum of the gaps.
    Manhattan,
    /// The largest gap.
    Chebyshev,
    /// The p-th root of the sum of the gaps' p-th powers. For p = 1, 2 and infinity it is
    /// Manhattan, Euclidean and Chebyshev, bit for bit.
    Minkowski(Exponent),
    /// 1 minus the cosine of the angle. A row of zeros is at 1 from every other direction.
    Cosine,
    /// The great circle between rows of latitude and longitude.
    Haversine(Sphere),
    /// Euclidean distance after whitening.
    Mahalanobis(Covariance),
    /// Minkowski's distance with a weight for each column.
    WeightedMinkowski(Weighted),
    /// The share of the columns that differ.
    Hamming,
    /// Of the columns where either row is not zero, the share where only one is.
    Jaccard,
    /// The sum of |x - y| / (|x| + |y|).
    Canberra,
    /// The sum of |x - y| over the sum of |x + y|. It is no true metric, so no tree serves it.
    BrayCurtis,
    /// Minkowski's distance with a cap on each column's gap. It has no name to parse from.
    ClampedMinkowski(Clamped),
    /// The square of Euclidean distance, which gives the same neighbours.
    SquaredEuclidean,
    /// 1 minus Pearson's correlation of the two rows' values. A constant row is at 1 from every row
    /// that is not.
    Correlation,
    /// Minkowski's distance in a periodic box. Of the kd-trees, only `KdTree` serves it.
    Periodic(Periodic),
    /// Minus the sum of the columns' products, so that the largest product is the nearest. It is no
    /// true distance: it can be negative, and a row need not be nearest to itself. Only the scans and
    /// the sparse indexes serve it.
    InnerProduct,
    /// The number of bits that differ between rows of packed bytes. Each coordinate is one byte, as a
    /// whole number from -128 to 255.
    HammingBits,
}

impl BuiltinMetric {
    /// Minkowski's distance for any `p >= 1`.
    pub fn minkowski(p: f64) -> Result<Self, Error> {
        p.try_into().map(Self::Minkowski)
    }

    /// Minkowski's distance with a weight of zero or more for each column.
    pub fn weighted_minkowski(p: f64, weights: impl Into<Vec<f64>>) -> Result<Self, Error> {
        (p, weights.into()).try_into().map(Self::WeightedMinkowski)
    }

    /// Minkowski's distance in which column j's gap is at most `caps[j]`, which may be infinite.
    pub fn clamped_minkowski(p: f64, caps: impl Into<Vec<f64>>) -> Result<Self, Error> {
        (p, caps.into()).try_into().map(Self::ClampedMinkowski)
    }

    /// Euclidean distance in a periodic box with these sides. An infinite side does not wrap.
    ///
    /// ```
    /// # use knn_metric::{BuiltinMetric, Metric};
    /// let slab = BuiltinMetric::periodic([10.0, f64::INFINITY])?;
    /// assert_eq!(slab.distance(&[9.0, 0.0], &[2.0, 4.0]), 5.0);
    /// # Ok::<(), knn_metric::Error>(())
    /// ```
    pub fn periodic(sides: impl Into<Vec<f64>>) -> Result<Self, Error> {
        Self::periodic_minkowski(2.0, sides)
    }

    /// As [`periodic`](Self::periodic), with Minkowski's distance for any `p >= 1`.
    pub fn periodic_minkowski(p: f64, sides: impl Into<Vec<f64>>) -> Result<Self, Error> {
        (p, sides.into()).try_into().map(Self::Periodic)
    }

    /// Whether distances depend on the points that an index is built on.
    pub fn learns(&self) -> bool {
        matches!(self, Self::Mahalanobis(_))
    }

    /// Whether `fitted` is this metric, apart from what was left to be learned or only spelt
    /// differently, as `minkowski:2` and `euclidean` are.
    pub fn describes(&self, fitted: &Self) -> bool {
        match (self, fitted) {
            (Self::Mahalanobis(asked), Self::Mahalanobis(fitted)) => asked.describes(fitted),
            _ => self == fitted || self.norm().is_some_and(|norm| Some(norm) == fitted.norm()),
        }
    }

    /// The norm that this metric is, if it needs no row map and is one of the three.
    pub(crate) fn norm(&self) -> Option<Norm> {
        match self {
            Self::Euclidean => Some(Norm::SquaredL2),
            Self::Manhattan => Some(Norm::L1),
            Self::Chebyshev => Some(Norm::Max),
            Self::Minkowski(p) => p.norm(),
            _ => None,
        }
    }

    /// The norm that this metric takes of its clamped gaps, if it clamps them and p is 1, 2 or infinity.
    pub(crate) fn clamped_norm(&self) -> Option<Norm> {
        if let Self::ClampedMinkowski(clamped) = self { clamped.p().norm() } else { None }
    }

    /// The same, for the gaps in a periodic box.
    pub(crate) fn periodic_norm(&self) -> Option<Norm> {
        if let Self::Periodic(periodic) = self { periodic.p().norm() } else { None }
    }

    /// Whether the reduced distance between unmapped rows is the square of the true one.
    pub(crate) fn is_squared(&self) -> bool {
        self.norm().or(self.clamped_norm()).or(self.periodic_norm()) == Some(Norm::SquaredL2)
    }

    /// Whether an index needs other coordinates than it is given.
    pub(crate) fn maps_rows(&self) -> bool {
        self.row_map().is_some_and(|map| !matches!(map, RowMap::Unchanged))
    }

    pub(crate) fn row_map(&self) -> Option<RowMap<'_>> {
        match self {
            Self::Cosine => Some(RowMap::UnitLength),
            Self::Correlation => Some(RowMap::CenteredUnitLength),
            Self::SquaredEuclidean => Some(RowMap::Unchanged),
            Self::Haversine(sphere) => Some(RowMap::OnSphere(*sphere)),
            Self::Mahalanobis(covariance) => Some(RowMap::Whiten(covariance)),
            Self::WeightedMinkowski(weighted) => Some(RowMap::Scale(weighted)),
            Self::Periodic(periodic) => Some(RowMap::Wrap(periodic)),
            _ => None,
        }
    }

    /// The distance, or its square if that is what the norm computes.
    #[inline]
    pub(crate) fn reduced_distance<T: Float>(&self, a: &[T], b: &[T]) -> T {
        match (self.norm(), self) {
            (Some(norm), _) => norm.reduced_distance(a, b),
            (_, Self::Minkowski(p)) => p.distance(a, b),
            (_, Self::ClampedMinkowski(clamped)) => clamped.reduced_distance(a, b),
            (_, Self::Periodic(periodic)) => periodic.reduced_distance(a, b),
            (_, Self::Hamming) => ratios::hamming(a, b),
            (_, Self::InnerProduct) => products::inner_product(a, b),
            (_, Self::HammingBits) => products::differing_bits(a, b),
            (_, Self::Jaccard) => ratios::jaccard(a, b),
            (_, Self::Canberra) => ratios::canberra(a, b),
            _ => self.row_map().map_or_else(|| ratios::bray_curtis(a, b), |map| map.distance(a, b)),
        }
    }
}

impl<T: Float> Metric<T> for BuiltinMetric {
    #[inline(always)]
    fn distance(&self, a: &[T], b: &[T]) -> T {
        if a.len() == b.len() { super::pair::distance(self, a, b) } else { T::from_f64(f64::NAN) }
    }

    /// A metric with a row map has no shortcuts for unmapped rows. Its
    /// [`Space`](crate::space::Space) has the shortcuts of the distance between mapped rows. Only
    /// a periodic box has the same distance before and after its map.
    fn shortcuts(&self, dimension: usize) -> Option<Shortcuts> {
        let periodic = if let Self::Periodic(periodic) = self { Some(periodic) } else { None };
        if (self.row_map().is_some() && periodic.is_none())
            || matches!(self, Self::BrayCurtis | Self::InnerProduct)
        {
            return None;
        }
        // `Exponent::length` derives the relative bound, which covers the plain sums and ratios
        // too. Only squares lose more than the smallest float to underflow: that in each column.
        let relative = (dimension as f64 + 8.0) * T::EPSILON.to_f64();
        let smallest = T::from_bits(1).to_f64();
        let squares = self.is_squared();
        let absolute = if squares { (dimension as f64 * smallest).sqrt() } else { smallest };
        let absolute = absolute + periodic.map_or(0.0, Periodic::absolute_error::<T>);
        // On its way to the query's, a coordinate may pass 0 and so leave Jaccard's set. In a
        // periodic box, it may be leaving the shorter way round. A nearer byte may differ in more bits.
        let boxes = !matches!(self, Self::Jaccard | Self::HammingBits | Self::Periodic(_));
        Some(Shortcuts { boxes, triangle: true, rounding: Rounding { relative, absolute } })
    }

    fn as_builtin(&self) -> Option<&BuiltinMetric> {
        Some(self)
    }
}
