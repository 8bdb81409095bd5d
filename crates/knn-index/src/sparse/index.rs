use std::any::Any;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use knn_engine::collect::{Best, Candidates, Counts, Goal};
use knn_engine::postings::Postings;
use knn_engine::{Error as EngineError, InstructionSet, for_float};
use knn_metric::metric::SparseMetric;
use knn_metric::space::Space;
use knn_metric::{Float, Metric, SparsePoints, SparseRow};

use crate::error::Error;
use crate::kind::IndexKind;
use crate::search::batch::{self, Transformed};
use crate::search::engine::Engine;
use crate::search::{Index, Neighbors, Search};
use crate::structure::check_row_count;

/// An index of sparse rows: an [inverted](Self::inverted) one, or the [scan](Self::scan) that defines
/// its answers. A clone shares the rows.
///
/// The two agree bit for bit. Their distances equal those of the same rows in dense form within
/// rounding, so rows at nearly the same distance may come in another order than from a dense index.
#[derive(Clone)]
pub struct SparseIndex<T: Float> {
    space: Space<T>,
    metric: SparseMetric,
    points: SparsePoints<T>,
    /// A scan has none.
    postings: Option<Arc<Postings>>,
    set: InstructionSet,
}

impl<T: Float> SparseIndex<T> {
    /// Builds an inverted index, which lists for each column the rows that have it. That takes a few
    /// passes over the values, and about as much memory again. A query reads at most the lists of
    /// its own columns, and one number for each row.
    pub fn inverted(points: &SparsePoints<T>, metric: impl Metric<T>) -> Result<Self, Error> {
        Self::build(IndexKind::Inverted, points, metric)
    }

    /// The definition of the right answer for sparse rows: it measures every row.
    pub fn scan(points: &SparsePoints<T>, metric: impl Metric<T>) -> Result<Self, Error> {
        Self::build(IndexKind::SparseScan, points, metric)
    }

    /// The scan if `kind` is either linear scan, and for any other kind the inverted index.
    pub fn build(
        kind: IndexKind,
        points: &SparsePoints<T>,
        metric: impl Metric<T>,
    ) -> Result<Self, Error> {
        let space = Space::restore(metric, points.dimension())?;
        let points = space.enter_sparse(points)?;
        Self::in_space(kind, space, points)
    }

    /// An index of the same kind and metric, of `points` that such a space has transformed already.
    /// They are not mapped again, so each distance between two of them keeps its bits.
    pub fn rebuild<U: Float>(&self, points: SparsePoints<U>) -> Result<SparseIndex<U>, Error> {
        let metric = self.space.metric().as_builtin().cloned().unwrap_or_default();
        SparseIndex::in_space(self.own_kind(), Space::restore(metric, points.dimension())?, points)
    }

    pub(crate) fn in_space(
        kind: IndexKind,
        space: Space<T>,
        points: SparsePoints<T>,
    ) -> Result<Self, Error> {
        // Through this, the lists' code is compiled once, here, and not in each crate that asks.
        type Invert<T> = fn(&SparsePoints<T>, SparseMetric) -> Result<Postings, EngineError>;
        check_row_count(points.len())?;
        space.check_entered_sparse(&points)?;
        space.check_extent_sparse(&points)?;
        let metric = space.sparse_metric()?;
        let postings = match kind {
            IndexKind::Linear | IndexKind::SparseScan => None,
            _ => Some(for_float!(Invert, Postings::new)(&points, metric)?.into()),
        };
        Ok(Self { space, metric, points, postings, set: InstructionSet::chosen()? })
    }

    /// The same index, held to an instruction set.
    #[must_use]
    pub fn with_instructions(self, set: InstructionSet) -> Self {
        Self { set, ..self }
    }

    /// The sparse index that `index` is, if it is one.
    pub fn of(index: &dyn Index<T>) -> Option<&Self> {
        (index.engine() as &dyn Any).downcast_ref()
    }

    /// The rows as the space transformed them. Under cosine distance they are unit vectors.
    pub fn points(&self) -> &SparsePoints<T> {
        &self.points
    }

    /// As [`Index::search_batch`], for sparse queries.
    pub fn search_sparse(
        &self,
        queries: &SparsePoints<T>,
        search: Search<T>,
    ) -> Result<Neighbors<T>, Error> {
        self.answer(&self.space.enter_sparse(queries)?, search)
    }

    /// The same for queries that the space has transformed already.
    pub(super) fn search_entered(
        &self,
        queries: &SparsePoints<T>,
        search: Search<T>,
    ) -> Result<Neighbors<T>, Error> {
        self.space.check_entered_sparse(queries)?;
        self.answer(queries, search)
    }

    fn answer(&self, points: &SparsePoints<T>, search: Search<T>) -> Result<Neighbors<T>, Error> {
        batch::answer(
            self,
            Transformed::Sparse { points, first: 0, count: points.len() },
            None,
            search,
        )
    }

    fn own_kind(&self) -> IndexKind {
        if self.postings.is_some() { IndexKind::Inverted } else { IndexKind::SparseScan }
    }

    fn walk<'g, const COUNTING: bool>(
        &self,
        query: SparseRow<T>,
        goal: &Goal<'g, T>,
        best: &mut Best<'g, T, COUNTING>,
    ) {
        let Self { points, set, postings, .. } = self;
        if postings.as_ref().is_some_and(|lists| lists.search(*set, points, query, goal, best)) {
            return;
        }
        let mut values_read = 0;
        for (point, row) in points.rows().zip(0..) {
            if goal.is_cancelled_after(point.values.len() + query.values.len(), &mut values_read) {
                return;
            }
            best.visit(1);
            best.offer(self.metric.reduced_distance(query, point), row);
        }
    }

    /// A dense query that the space has transformed, in sparse form.
    fn sparse_form(&self, query: &[T]) -> SparsePoints<T> {
        SparsePoints::from_dense([query], self.space.dimension()).expect("the query is in range")
    }
}

impl<T: Float> Engine<T> for SparseIndex<T> {
    fn search_one(&self, query: &[T], goal: &Goal<T>, found: &mut Candidates<T>) {
        self.search_one_sparse(self.sparse_form(query).row(0), goal, found);
    }

    fn search_one_sparse(&self, query: SparseRow<T>, goal: &Goal<T>, found: &mut Candidates<T>) {
        // Through this, the walk is compiled once, here.
        type Collect<T> = fn(&SparseIndex<T>, SparseRow<T>, &Goal<T>, &mut Candidates<T>);
        let collect = for_float!(Collect, |index, query, goal, found| {
            Best::collect(goal, found, |best| index.walk(query, goal, best))
        });
        collect(self, query, goal, found);
    }

    fn metric_space(&self) -> &Space<T> {
        &self.space
    }

    fn row_count(&self) -> usize {
        self.points.len()
    }

    fn sparse_rows(&self) -> Option<&SparsePoints<T>> {
        Some(&self.points)
    }
}

#[allow(private_interfaces, reason = "the engine is not for users")]
impl<T: Float> Index<T> for SparseIndex<T> {
    fn name(&self) -> &'static str {
        self.own_kind().name()
    }

    fn memory(&self) -> usize {
        self.points.memory() + self.postings.as_deref().map_or(0, Postings::memory)
    }

    /// The rows as a dense index would store them.
    fn rows_in_space(&self, rows: Range<usize>) -> Cow<'_, [T]> {
        let (width, dimension) = (self.space.width(), self.space.dimension());
        let mut values = vec![T::ZERO; rows.len() * width];
        for (row, dense) in rows.zip(values.chunks_exact_mut(width)) {
            self.points.row(row).scatter(dense);
            // Cosine's extra coordinate marks a row of zeros.
            dense[dimension..].fill(T::from_f64(self.points.row(row).values.is_empty().into()));
        }
        values.into()
    }

    fn engine(&self) -> &dyn Engine<T> {
        self
    }

    fn boxed_clone(&self) -> Box<dyn Index<T>> {
        Box::new(self.clone())
    }

    fn count_work(&self, query: &[T], goal: &Goal<T>) -> Counts {
        let query = self.sparse_form(query);
        Best::count(goal, self.points.len(), |best| self.walk(query.row(0), goal, best))
    }
}
