use knn_metric::space::Space;
use knn_metric::{Float, Rounding};

use crate::error::Error;

/// The triangle inequality, for distances that are computed and so break it slightly.
///
/// It holds of ideal distances. So each computed distance is first widened to a bound on its ideal
/// one, and the difference of two such bounds is narrowed to one on a computed distance again.
#[derive(Clone, Copy, Debug)]
pub(super) struct Triangle(pub Rounding);

impl Triangle {
    /// The inequality of this space, or the error by which the tree of this name refuses its metric.
    pub fn of<T: Float>(space: &Space<T>, tree: &'static str) -> Result<Self, Error> {
        let shortcuts = space.shortcuts().filter(|shortcuts| shortcuts.triangle);
        Ok(Self(shortcuts.ok_or_else(|| Error::unsupported(tree, space))?.rounding))
    }

    /// A lower bound on the ideal distance between two points at this reduced distance.
    #[inline]
    pub fn at_least<T: Float>(self, space: &Space<T>, distance: T) -> f64 {
        self.0.below(space.entered_distance(distance).to_f64())
    }

    /// An upper bound on the ideal distance between two points at this reduced distance. `T::MAX` also
    /// stands for larger values, and no [`at_least`](Self::at_least) exceeds its bound.
    #[inline]
    pub fn at_most<T: Float>(self, space: &Space<T>, distance: T) -> f64 {
        self.0.above(space.entered_distance(distance).to_f64())
    }

    /// A lower bound on the computed [distance](Space::entered_distance) to a row whose ideal distance
    /// is at least `gap`.
    #[inline]
    pub fn bound(self, gap: f64) -> f64 {
        self.0.below(gap)
    }
}

/// Whether rows with this [`Triangle::bound`] must lie beyond the reduced distance `limit`.
/// The comparison is strict, so ties are kept.
#[inline]
pub(super) fn is_beyond<T: Float>(space: &Space<T>, bound: f64, limit: T) -> bool {
    bound > space.entered_distance(limit).to_f64()
}
