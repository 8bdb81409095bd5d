//! The triangle inequality, for distances that are computed and so break it slightly.
//!
//! It holds of ideal distances. So each computed distance is first widened to a `Shell` around its
//! ideal one, and the `Gap` between two shells is narrowed to a bound on a computed distance again.

use knn_engine::collect::Best;
use knn_metric::space::Space;
use knn_metric::{Float, Rounding};

use crate::error::Error;

/// Rules rows out by their distances from a *pivot*, which is any fixed point.
///
/// It takes [reduced distances](Space::reduced_distance) just as the space computed them. The steps
/// in between have types of their own, so no margin for rounding can be left out and no tie is lost.
///
/// ```
/// # use knn_index::structure::{Best, Space, Triangle};
/// # fn prune(space: &Space<f64>, [query, pivot, row]: [&[f64]; 3], best: &mut Best<f64, true>) -> Result<(), knn_index::Error> {
/// // While building:
/// let triangle = Triangle::of(space, "my-index")?;
/// let stored = triangle.at(space.reduced_distance(pivot, row));
///
/// // While searching:
/// let gap = triangle.at(space.reduced_distance(query, pivot)).gap(stored);
/// if triangle.rules_out(gap, best) { /* skip the row */ }
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Triangle<T: Float> {
    space: Space<T>,
    rounding: Rounding,
}

/// The range of ideal distances from a pivot in which a query or some rows must lie.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shell {
    inner: f64,
    outer: f64,
}

/// How far apart two shells are. It is negative if they overlap, and the default rules nothing out.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Gap(f64);

impl<T: Float> Triangle<T> {
    /// The inequality of this space, or the error by which the index of this name refuses a metric
    /// that does not declare it.
    pub fn of(space: &Space<T>, index: &'static str) -> Result<Self, Error> {
        let shortcuts = space.shortcuts().filter(|shortcuts| shortcuts.triangle);
        let rounding = shortcuts.ok_or_else(|| Error::unsupported(index, space))?.rounding;
        Ok(Self { space: space.clone(), rounding })
    }

    /// The shell of one point at this reduced distance from the pivot.
    #[inline]
    pub fn at(&self, distance: T) -> Shell {
        self.between(distance, distance)
    }

    /// The shell of rows whose reduced distances from the pivot lie between these two, in either
    /// order. For a ball, one of them is zero.
    #[inline]
    pub fn between(&self, one: T, other: T) -> Shell {
        self.widen(self.unreduced(one.lesser(other)), self.unreduced(one.greater(other)))
    }

    /// Whether rows at this gap from the query must lie beyond the limit of `best`.
    #[inline]
    pub fn rules_out<const COUNTING: bool>(&self, gap: Gap, best: &Best<T, COUNTING>) -> bool {
        // The comparison is strict, because a row at the limit may still win its tie.
        self.rounding.below(gap.0) > self.unreduced(best.limit())
    }

    /// As [`between`](Self::between), for distances in order that are no longer reduced. `T::MAX` also
    /// stands for larger values, and no shell starts beyond the end of its shell.
    #[inline]
    pub(crate) fn widen(&self, least: f64, greatest: f64) -> Shell {
        Shell { inner: self.rounding.below(least), outer: self.rounding.above(greatest) }
    }

    /// Whether `near` reaches into `far` by more than rounding explains.
    #[cfg(all(feature = "serde", feature = "all-indexes"))]
    pub(crate) fn overlap(&self, near: Shell, far: Shell) -> bool {
        // The shells are widened already, which is undone here with as much to spare.
        let rounding = self.rounding;
        rounding.below(rounding.below(near.outer)) > rounding.above(rounding.above(far.inner))
    }

    #[inline]
    fn unreduced(&self, distance: T) -> f64 {
        self.space.entered_distance(distance).to_f64()
    }
}

impl Shell {
    /// The gap to another shell *around the same pivot*. No point of one is nearer to a point of the other.
    #[inline]
    pub fn gap(self, other: Self) -> Gap {
        Gap((self.inner - other.outer).max(other.inner - self.outer))
    }
}

impl Gap {
    /// The wider of the gaps that two pivots give for the same rows, which rules out more.
    #[inline]
    pub fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }
}
