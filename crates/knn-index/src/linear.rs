use std::borrow::Cow;
use std::ops::Range;

use knn_metric::space::Space;
use knn_metric::{Float, Metric, Points};

use crate::error::Error;
use crate::search::Index;
use crate::structure::{Candidates, Counts, Engine, Goal, StaticEngine, enter};

/// The rows that are measured between two looks at whether the search has been cancelled.
const BLOCK: usize = 256;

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

    /// The search, for a query that is known only by its reduced `distance` to each point.
    pub(crate) fn search_by(
        &self,
        distance: impl Fn(&[T]) -> T,
        goal: &Goal<T>,
        found: &mut Candidates<T>,
    ) {
        let width = self.points.dimension();
        let mut all: Vec<(u64, u32)> = Vec::with_capacity(self.len());
        let mut values_read = 0;
        for block in self.points.as_slice().chunks(BLOCK * width) {
            if goal.is_cancelled_after(block.len(), &mut values_read) {
                return;
            }
            // Distances are not negative, so their bits sort as they do.
            let distances = block.chunks_exact(width).map(|point| distance(point).bits());
            all.extend(distances.zip(all.len() as u32..));
        }
        all.retain(|&(distance, row)| distance <= goal.limit.bits() && goal.allows(row));
        if all.len() > goal.k {
            all.select_nth_unstable(goal.k);
            all.truncate(goal.k);
        }
        all.sort_unstable();
        for (distance, row) in all {
            found.push(T::from_bits(distance), row);
        }
    }
}

impl<T: Float> Index<T> for LinearScan<T> {}

impl<T: Float> Engine<T> for LinearScan<T> {
    fn search_one(&self, query: &[T], goal: &Goal<T>, found: &mut Candidates<T>) {
        self.search_by(|point| self.space.reduced_distance(query, point), goal, found);
    }

    fn structure_name(&self) -> &'static str {
        "linear"
    }

    fn metric_space(&self) -> &Space<T> {
        &self.space
    }

    fn row_count(&self) -> usize {
        self.points.len()
    }
}

impl<T: Float> StaticEngine<T> for LinearScan<T> {
    fn bytes(&self) -> usize {
        size_of_val(self.points.as_slice())
    }

    fn stored_rows(&self, rows: Range<usize>) -> Cow<'_, [T]> {
        self.points.range(rows).into()
    }

    fn boxed_clone(&self) -> Box<dyn Index<T>> {
        Box::new(self.clone())
    }

    fn profile_one(&self, _: &[T], _: &Goal<T>) -> Counts {
        Counts { distances: self.len() as u64, ..Counts::default() }
    }

    fn calls_to_build(&self) -> Option<u64> {
        Some(0)
    }
}
