use std::borrow::Cow;
use std::ops::Range;

use knn_engine::collect::{Answers, Candidates, Counts, Goal};
use knn_engine::{InstructionSet, scan as engine};
use knn_metric::space::{Space, StoredRows};
use knn_metric::{Float, Metric, Points};

use crate::error::Error;
use crate::kind::{IndexKind, MANY_QUERIES};
use crate::search::Index;
use crate::search::engine::Engine;
use crate::structure::store;

/// An exact scan for many dimensions: the index for images, embeddings and wide tables.
///
/// It keeps each row a second time in one byte a column. The distance between two such codes, less
/// what rounding can have changed, discards nearly all rows, and the rest get the real distance.
/// Where some directions hold most of the variance, those come first, and settle most rows. A query
/// for which codes discard too little carries on without them.
///
/// Building takes O(rows x dimension), and so does a query. It serves every built-in metric. The
/// inner product has codes, and so has whatever is defined through Euclidean, Manhattan or Chebyshev
/// distance. Vector instructions estimate the others from below, or count the bits of rows that are sets.
///
/// ```
/// # use knn_index::{Euclidean, Index, Points, QuantizedScan};
/// let points = Points::new((0..6400).map(|i| i as f32).collect(), 64)?;
/// let scan = QuantizedScan::build(&points, Euclidean)?;
/// assert_eq!(scan.nearest(&[1000.0; 64], 1)?[0].row, 15);
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Clone)]
pub struct QuantizedScan<T: Float>(pub(crate) engine::QuantizedScan<T>);

impl<T: Float> QuantizedScan<T> {
    /// Shares the points and encodes them, on all threads of the current rayon pool.
    pub fn build(points: &Points<T>, metric: impl Metric<T>) -> Result<Self, Error> {
        Self::build_with(points, metric, InstructionSet::default())
    }

    /// Builds a scan that uses the given vector instructions.
    pub fn build_with(
        points: &Points<T>,
        metric: impl Metric<T>,
        set: InstructionSet,
    ) -> Result<Self, Error> {
        let (space, points) = store(points.into(), metric)?;
        Self::in_space(space, points, set, MANY_QUERIES)
    }

    /// Makes only the codes whose cost this many queries amortize.
    pub(crate) fn in_space(
        space: Space<T>,
        points: StoredRows<T>,
        set: InstructionSet,
        queries: usize,
    ) -> Result<Self, Error> {
        if !engine::QuantizedScan::serves(&space) {
            return Err(Error::unsupported(IndexKind::Quantized.name(), &space));
        }
        Ok(Self(engine::QuantizedScan::build(space, points, set, queries)?))
    }
}

impl<T: Float> Engine<T> for QuantizedScan<T> {
    fn metric_space(&self) -> &Space<T> {
        self.0.space()
    }

    fn row_count(&self) -> usize {
        self.0.points().len()
    }

    fn scanned_rows(&self) -> Option<&StoredRows<T>> {
        Some(self.0.points())
    }

    #[inline]
    fn search_one(&self, query: &[T], goal: &Goal<T>, found: &mut Candidates<T>) {
        self.0.search_one(query, goal, found);
    }

    fn search_chunk(&self, queries: &[T], goal: &Goal<T>, answers: &mut Answers<'_, T>) {
        self.0.search_chunk(queries, goal, answers);
    }

    fn shortest_chunk(&self, per_thread: usize) -> usize {
        self.0.shortest_chunk(per_thread)
    }
}

#[allow(private_interfaces, reason = "the engine is not for users")]
impl<T: Float> Index<T> for QuantizedScan<T> {
    fn name(&self) -> &'static str {
        IndexKind::Quantized.name()
    }

    fn memory(&self) -> usize {
        self.0.memory()
    }

    fn rows_in_space(&self, rows: Range<usize>) -> Cow<'_, [T]> {
        self.0.points().range(rows)
    }

    fn count_work(&self, query: &[T], goal: &Goal<T>) -> Counts {
        self.0.profile(query, goal)
    }

    fn engine(&self) -> &dyn Engine<T> {
        self
    }

    fn boxed_clone(&self) -> Box<dyn Index<T>> {
        Box::new(self.clone())
    }
}
