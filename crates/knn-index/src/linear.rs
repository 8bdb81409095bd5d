use std::borrow::Cow;
use std::ops::Range;

use crate::index::enter;
use crate::{Counts, Error, Float, Found, Goal, Index, Metric, Points, Space};

/// The definition of the right answer: measures every row, and sorts.
///
/// It serves any metric. Building costs nothing, and a query O(rows x dimension).
///
/// ```
/// # use knn_index::{Index, LinearScan, Manhattan, Points};
/// let scan = LinearScan::build(&Points::new(vec![0.4, 0.6, 3.0], 1)?, Manhattan)?;
/// assert_eq!(scan.within(&[0.0], 1.0)?.len(), 2);
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LinearScan<T: Float> {
    space: Space<T>,
    points: Points<T>,
}

impl<T: Float> LinearScan<T> {
    /// Checks the points' range for `metric`, and shares them.
    pub fn build(points: &Points<T>, metric: impl Metric<T>) -> Result<Self, Error> {
        let (space, points) = enter(points, metric)?;
        Ok(Self::in_space(space, points))
    }

    pub(crate) fn in_space(space: Space<T>, points: Points<T>) -> Self {
        Self { space, points }
    }
}

impl<T: Float> Index<T> for LinearScan<T> {
    fn rank(&self, query: &[T], goal: &Goal<T>, found: &mut Found<T>) {
        // Ranks are not negative, so their bits sort as they do.
        let ranks = self.points.rows().map(|point| self.space.rank(query, point).bits());
        let mut all: Vec<(u64, u32)> = ranks.zip(0..).collect();
        all.retain(|&(rank, row)| rank <= goal.limit.bits() && goal.allows(row));
        if all.len() > goal.k {
            all.select_nth_unstable(goal.k);
            all.truncate(goal.k);
        }
        all.sort_unstable();
        for (rank, row) in all {
            found.push(T::from_bits(rank), row);
        }
    }

    fn count_ranking(&self, _: &[T], _: &Goal<T>) -> Option<Counts> {
        Some(Counts { distances: self.len() as u64, ..Counts::default() })
    }

    fn name(&self) -> &'static str {
        "linear"
    }

    fn space(&self) -> &Space<T> {
        &self.space
    }

    fn len(&self) -> usize {
        self.points.len()
    }

    fn memory(&self) -> usize {
        size_of_val(self.points.as_slice())
    }

    fn values(&self, rows: Range<usize>) -> Cow<'_, [T]> {
        Cow::Borrowed(self.points.range(rows))
    }

    #[cfg(feature = "serde")]
    fn write_sections(&self, out: &mut crate::file::Writer) -> Result<(), crate::file::FileError> {
        out.array(self.points.as_slice())
    }
}
