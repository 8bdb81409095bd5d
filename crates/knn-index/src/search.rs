use crate::{Error, Float, Space};

/// What to look for: the k nearest rows, or all within a radius.
#[derive(Clone, Copy, Debug)]
pub struct Search<T> {
    k: usize,
    radius: Option<T>,
}

impl<T: Float> Search<T> {
    /// The `k` nearest rows, or all of them if there are fewer.
    pub fn nearest(k: usize) -> Self {
        Self { k, radius: None }
    }

    /// The rows whose reported distance is at most `radius`.
    pub fn within(radius: T) -> Self {
        Self { k: usize::MAX, radius: Some(radius) }
    }

    /// This search, checked and put in terms of an index of `rows` rows.
    #[inline]
    pub(crate) fn goal(self, space: &Space<T>, rows: usize) -> Result<Goal<T>, Error> {
        let limit = match self.radius {
            None => T::MAX,
            Some(radius) if radius >= T::ZERO => space.rank_limit(radius),
            Some(radius) => return Err(Error::Radius { radius: radius.to_f64() }),
        };
        Ok(Goal { k: self.k.min(rows), limit })
    }
}

/// A checked [`Search`], as an [`Index`](crate::Index) receives it: of the rows whose ranking
/// distance is at most `limit`, the first `k` by that distance and then by row.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Goal<T> {
    /// At least 1, and at most the index's length.
    pub k: usize,
    /// Finite, and not negative.
    pub limit: T,
}

impl<T: Float> Goal<T> {
    /// Whether every query gets exactly `k` rows.
    pub(crate) fn is_fixed(&self) -> bool {
        self.limit == T::MAX
    }
}
