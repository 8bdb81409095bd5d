use std::fmt::Debug;
use std::sync::Arc;

use crate::{BuiltinMetric, Float};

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
    /// A search takes a negative result as 0, and NaN as infinity.
    fn distance(&self, a: &[T], b: &[T]) -> T;

    /// What an index may assume of rows of this dimension. With the default, `None`, only the
    /// linear scan serves the metric.
    fn shortcuts(&self, _dimension: usize) -> Option<Shortcuts> {
        None
    }

    /// The built-in metric that this is, if any. Leave the default in a metric of your own.
    fn as_builtin(&self) -> Option<&BuiltinMetric> {
        None
    }
}

/// A metric's promises, on which an index discards rows unseen. They concern the ideal distance,
/// which the computed one follows to within `rounding`.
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
    /// The part that does not, such as underflow.
    pub absolute: f64,
}

impl Rounding {
    /// Covers the few roundings of `f64` arithmetic in the two methods below.
    const OWN: f64 = 4.0 * f64::EPSILON;

    /// At most the ideal distance of a computed one, and at most the computed one of an ideal.
    #[inline]
    pub fn below(self, distance: f64) -> f64 {
        (distance * (1.0 - self.relative - Self::OWN) - self.absolute * (1.0 + Self::OWN)).max(0.0)
    }

    /// At least the ideal distance of a computed one, and at least the computed one of an ideal.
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
