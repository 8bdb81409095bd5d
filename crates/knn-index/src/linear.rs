//! The linear scan, which is the definition of the right answer.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;

use knn_engine::collect::{Candidates, Counts, Goal};
use knn_metric::space::{Space, StoredRows};
use knn_metric::{Float, Metric, Points};

use crate::error::Error;
use crate::search::Index;
use crate::search::engine::Engine;
use crate::structure::store;

/// Finds neighbours by measuring the distance to every row. All other indexes are tested against it.
///
/// It serves any metric. Building costs nothing, and a query O(rows x dimension).
///
/// ```
/// # use knn_index::{Index, LinearScan, Manhattan, Points};
/// let scan = LinearScan::build(&Points::new(vec![0.4, 0.6, 3.0], 1)?, Manhattan)?;
/// assert_eq!(scan.within(&[0.0], 1.0)?.len(), 2);
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Clone)]
pub struct LinearScan<T: Float> {
    /// The metric, bound to points of this dimension.
    pub(crate) space: Space<T>,
    pub(crate) points: StoredRows<T>,
}

impl<T: Float> LinearScan<T> {
    /// Checks that the points are within the range of `metric`, and shares them.
    pub fn build(points: &Points<T>, metric: impl Metric<T>) -> Result<Self, Error> {
        let (space, points) = store(points.into(), metric)?;
        Ok(Self { space, points })
    }

    /// Puts the nearest rows in `found`. The function `distance` measures a point from the query. The
    /// `goal` says how many rows are wanted, how far away they may be, and which are allowed.
    pub(crate) fn scan(
        &self,
        distance: impl Fn(&[T]) -> T,
        goal: &Goal<T>,
        found: &mut Candidates<T>,
    ) {
        // Measure every row. A scan can take long, so it stops if the user cancels the search.
        let mut neighbors = Vec::new();
        let mut values_read = 0;
        let mut buffer = Vec::new();
        for row in 0..self.points.len() as u32 {
            // Most rows are read where they are. One that is kept in another form goes through the buffer.
            let point = self.points.row(row as usize, &mut buffer);
            if goal.is_cancelled_after(point.len(), &mut values_read) {
                return;
            }
            let distance = distance(point);
            if distance <= goal.limit && goal.allows(row) {
                neighbors.push((distance, row));
            }
            // A count that stops at k needs no more rows.
            if goal.takes_any_rows && neighbors.len() == goal.k {
                break;
            }
        }

        // Keep the k nearest, and put those in order.
        if neighbors.len() > goal.k {
            neighbors.select_nth_unstable_by(goal.k, nearest_first);
            neighbors.truncate(goal.k);
        }
        neighbors.sort_unstable_by(nearest_first);
        for (distance, row) in neighbors {
            found.push(distance, row);
        }
    }
}

/// Orders by distance. Of two rows at the same distance, the one with the lower number comes first,
/// so that every search has exactly one right answer.
fn nearest_first<T: Float>(a: &(T, u32), b: &(T, u32)) -> Ordering {
    a.partial_cmp(b).expect("a distance is never NaN")
}

// The rest gives the scan the methods of `Index`, such as `nearest` and `search_batch`.

impl<T: Float> Engine<T> for LinearScan<T> {
    fn search_one(&self, query: &[T], goal: &Goal<T>, found: &mut Candidates<T>) {
        self.scan(|point| self.space.reduced_distance(query, point), goal, found);
    }

    fn metric_space(&self) -> &Space<T> {
        &self.space
    }

    fn row_count(&self) -> usize {
        self.points.len()
    }

    fn scanned_rows(&self) -> Option<&StoredRows<T>> {
        Some(&self.points)
    }
}

#[allow(private_interfaces, reason = "the engine is not for users")]
impl<T: Float> Index<T> for LinearScan<T> {
    fn name(&self) -> &'static str {
        "linear"
    }

    fn memory(&self) -> usize {
        self.points.memory()
    }

    fn build_calls(&self) -> Option<u64> {
        Some(0)
    }

    fn rows_in_space(&self, rows: Range<usize>) -> Cow<'_, [T]> {
        self.points.range(rows)
    }

    fn count_work(&self, _: &[T], _: &Goal<T>) -> Counts {
        Counts::of_distances(self.len())
    }

    fn engine(&self) -> &dyn Engine<T> {
        self
    }

    fn boxed_clone(&self) -> Box<dyn Index<T>> {
        Box::new(self.clone())
    }
}
