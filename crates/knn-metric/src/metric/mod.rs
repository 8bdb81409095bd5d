//! Distances between rows: the [`Metric`] trait, and the parameters of the built-in metrics.
//!
//! [`BuiltinMetric`] names the built-in family. Three of its members are plain norms, several map each
//! row and then take a Minkowski distance, and the others have a formula of their own. A distance
//! of your own is a closure given to [`from_fn`], or an implementation of the trait.

pub(crate) mod builtin;
mod clamped;
pub(crate) mod covariance;
mod minkowski;
mod names;
mod nan_euclidean;
pub(crate) mod norm;
mod pair;
mod periodic;
pub(crate) mod products;
mod ratios;
pub(crate) mod row_map;
mod scratch;
mod sparse;
pub(crate) mod sphere;
mod weighted;

use std::fmt;
use std::fmt::Debug;
use std::sync::Arc;

use self::builtin::BuiltinMetric;
use crate::points::float::Float;

pub use self::clamped::Clamped;
pub use self::minkowski::Exponent;
pub use self::nan_euclidean::NanEuclidean;
pub use self::periodic::Periodic;
pub use self::sparse::SparseMetric;
pub use self::weighted::Weighted;

/// A distance between rows. Only [`distance`](Self::distance) is required.
///
/// ```
/// use knn_metric::Metric;
///
/// /// Hours on a clock face.
/// #[derive(Debug)]
/// struct Clock;
///
/// impl Metric<f64> for Clock {
///     fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
///         let gap = (a[0] - b[0]).abs() % 12.0;
///         gap.min(12.0 - gap)
///     }
/// }
///
/// assert_eq!(Clock.distance(&[11.0], &[1.0]), 2.0);
/// ```
pub trait Metric<T: Float>: Debug + Send + Sync + 'static {
    /// The distance between two rows of one length: the same for the same rows, and not negative.
    /// A search takes a negative result as 0, and NaN as infinity. Only the built-in
    /// [inner product](BuiltinMetric::InnerProduct) may be negative.
    ///
    /// A [`BuiltinMetric`] gives NaN for rows that differ in length or hold NaN. No index passes
    /// such rows, so a metric of your own need not check for them.
    fn distance(&self, a: &[T], b: &[T]) -> T;

    /// What an index may assume of rows of this dimension. With the default, `None`, only the
    /// linear scan serves the metric.
    ///
    /// A false claim loses neighbours without an error, so test it with `Suite::check_metric` of
    /// `knn_index::conformance`.
    fn shortcuts(&self, _dimension: usize) -> Option<Shortcuts> {
        None
    }

    /// The built-in metric that this is, if any. Leave the default in a metric of your own.
    fn as_builtin(&self) -> Option<&BuiltinMetric> {
        None
    }
}

/// Makes a metric of a closure. It has no [`Shortcuts`], so only the linear scan serves it.
///
/// ```
/// use knn_metric::{Metric, metric};
///
/// let first_column = metric::from_fn(|a: &[f64], b| (a[0] - b[0]).abs());
/// assert_eq!(first_column.distance(&[1.0, 50.0], &[4.0, 0.0]), 3.0);
/// ```
pub fn from_fn<T: Float>(
    distance: impl Fn(&[T], &[T]) -> T + Clone + Send + Sync + 'static,
) -> impl Metric<T> + Clone {
    FromFn(distance)
}

#[derive(Clone)]
struct FromFn<F>(F);

impl<F> Debug for FromFn<F> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("from_fn")
    }
}

impl<T: Float, F: Fn(&[T], &[T]) -> T + Send + Sync + 'static> Metric<T> for FromFn<F> {
    fn distance(&self, a: &[T], b: &[T]) -> T {
        self.0(a, b)
    }
}

/// The properties of a metric that let an index skip rows without measuring them. They are stated
/// for the *ideal* distance, that of exact arithmetic, which the computed one follows to within
/// `rounding`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shortcuts {
    /// Moving one coordinate of a row towards the query's never lengthens the distance, so the
    /// nearest place in a box bounds every row in it.
    pub boxes: bool,
    /// The distance is symmetric and obeys the triangle inequality.
    pub triangle: bool,
    /// How far a computed distance may be from the ideal one.
    pub rounding: Rounding,
}

/// A bound on rounding error: `|computed - ideal| <= relative * ideal + absolute`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rounding {
    /// The part that grows with the distance, from 0 to below 1.
    pub relative: f64,
    /// The part that does not. It comes from underflow: under Euclidean distance it is
    /// sqrt(columns) times 3.7e-23 in `f32`, or times 2.2e-162 in `f64`, and a smaller distance may
    /// be computed as 0.
    pub absolute: f64,
}

impl Rounding {
    /// No rounding at all, as in a distance that counts something.
    pub const EXACT: Self = Self { relative: 0.0, absolute: 0.0 };

    /// Covers the few roundings of `f64` arithmetic in the two methods below.
    const OWN: f64 = 4.0 * f64::EPSILON;

    /// Turns a computed distance into a lower bound on the ideal one, or an ideal distance into a
    /// lower bound on the computed one.
    #[inline]
    pub fn below(self, distance: f64) -> f64 {
        (distance * (1.0 - self.relative - Self::OWN) - self.absolute * (1.0 + Self::OWN)).max(0.0)
    }

    /// Turns a computed distance into an upper bound on the ideal one, or an ideal distance into an
    /// upper bound on the computed one.
    #[inline]
    pub fn above(self, distance: f64) -> f64 {
        (distance + self.absolute) / (1.0 - self.relative - Self::OWN).max(0.0)
    }
}

/// Any metric behind a pointer that is cheap to clone.
pub type SharedMetric<T> = Arc<dyn Metric<T>>;

impl<T: Float> Metric<T> for SharedMetric<T> {
    fn distance(&self, a: &[T], b: &[T]) -> T {
        (**self).distance(a, b)
    }

    fn shortcuts(&self, dimension: usize) -> Option<Shortcuts> {
        (**self).shortcuts(dimension)
    }

    fn as_builtin(&self) -> Option<&BuiltinMetric> {
        (**self).as_builtin()
    }
}
