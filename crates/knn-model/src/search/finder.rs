use std::fmt;
use std::sync::Arc;

#[cfg(feature = "serde")]
use knn_index::file::{FileError, Reader, Writer};
use knn_index::space::Space;
use knn_index::sparse::{AnyPoints, SparseIndex};
use knn_index::{
    BuiltinMetric, Float, Index, IndexKind, Neighbors, Points, Search, SharedMetric, SparsePoints,
};

use super::duplicates::{Distinct, Duplicates, LARGE_GROUP};
use super::{IndexBuilder, TiedRows};
use crate::error::Error;
use crate::prepare::{Anomalies, LearnedScale, Preparation, Scale, Scaler, Sparse, Vocabulary};
use crate::table::{Copies, Schema, Table, Targets};

/// The half of a [`Model`](crate::Model) that finds neighbours: the training rows, prepared and
/// indexed. It needs no targets, and a clone shares the rows.
/// [`Params::finder`](crate::Params::finder) makes one.
///
/// ```
/// # use knn_model::{Column, Params, Search, Table};
/// let colours = |cells| Table::new(cells, vec![Column::categories("", &["red", "blue"])].into());
/// let finder = Params::new().finder(&colours(vec![0.0, 1.0])?)?;
/// let found = finder.search(&colours(vec![1.0])?, Search::nearest(2))?;
/// assert_eq!((found.rows(), found.distances()), (&[1, 0][..], &[0.0, 1.0][..]));
/// # Ok::<(), knn_model::Error>(())
/// ```
#[derive(Clone)]
pub struct Finder<T: Float> {
    pub(crate) preparation: Arc<Preparation>,
    index: Arc<dyn Index<T>>,
    /// What built the index, if the user's function did.
    pub(crate) builder: Option<IndexBuilder<T>>,
    /// Whether the rows are sparse, and at most 1 away from any query that has no negative value.
    is_bounded: bool,
    /// The training texts that have no token, in ascending order, if there are any.
    pub(super) blank_rows: Option<Arc<[usize]>>,
    /// Whether the rows have been checked for many copies of one row.
    is_grouped: bool,
    /// A second index, if there are such copies. It has each different row once.
    pub(super) distinct: Option<Arc<Distinct<T>>>,
}

impl<T: Float> fmt::Debug for Finder<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Finder")
            .field("index", &self.index.name())
            .field("rows", &self.index.len())
            .field("columns", &self.schema().columns.len())
            .finish_non_exhaustive()
    }
}

/// The parameters of a finder.
#[derive(Clone, Debug)]
pub(crate) struct Geometry<T: Float> {
    pub metric: SharedMetric<T>,
    pub scale: Scale,
    pub index: IndexKind,
    /// If there is one, it takes the place of `index`.
    pub builder: Option<IndexBuilder<T>>,
    /// The learned scale, if it is known already for the rows that will be fitted.
    pub learned: Option<LearnedScale>,
}

impl<T: Float> Geometry<T> {
    /// Learns from `table`, and indexes it for any queries. Unless the table was made from points,
    /// it learns the medians that replace missing values.
    pub fn fit(&self, table: &Table<T>, targets: Option<&Targets>) -> Result<Finder<T>, Error> {
        self.build(table, targets, !table.from_points, usize::MAX, false)
    }

    /// As [`fit`](Self::fit), with no more work than these `queries` need. It looks only at their
    /// number and at whether they are plain points, so they change no answer. If `shares_ties` is true,
    /// searches will take identical rows together. Where most rows are copies, only the distinct rows
    /// then get a fast index.
    pub fn fit_for(
        &self,
        table: &Table<T>,
        targets: &Targets,
        queries: &Table<T>,
        shares_ties: bool,
    ) -> Result<Finder<T>, Error> {
        let fills = table.points().is_none() || queries.points().is_none();
        self.build(table, Some(targets), fills, queries.len(), shares_ties)
    }

    fn build(
        &self,
        table: &Table<T>,
        targets: Option<&Targets>,
        fills: bool,
        queries: usize,
        shares_ties: bool,
    ) -> Result<Finder<T>, Error> {
        if table.is_empty() {
            return Err(Error::NoRows);
        } else if table.is_sparse() && self.builder.is_some() {
            return Err(Error::OwnIndex { what: "sparse rows or text" });
        } else if table.is_sparse() {
            let (sparse, points) = Sparse::fit(table, self.scale)?;
            let index = SparseIndex::build(self.index, &points, self.metric.clone())?;
            let preparation = Preparation::of_sparse(table.schema().clone(), sparse);
            return Ok(Finder::new(preparation, Arc::new(index)));
        }
        let (preparation, points) = Preparation::fit(
            table,
            targets,
            &self.metric,
            self.scale,
            fills,
            self.learned.clone(),
        )?;
        let metric = preparation.metric(self.learned_metric(&points))?;
        let index = if let Some(builder) = &self.builder {
            builder.build(&points, metric)
        } else {
            let groups =
                shares_ties && self.index == IndexKind::Auto && is_mostly_duplicates(&points);
            let kind = if groups { IndexKind::Linear } else { self.index };
            kind.build_for(&points, metric, queries).map_err(Error::from)
        };
        let positions = || Vec::from_iter(0..table.width());
        let index = index.map_err(|error| preparation.restate(error, table, &positions()))?;
        let finder =
            Finder { builder: self.builder.clone(), ..Finder::new(preparation, index.into()) };
        if shares_ties { finder.grouped_for(queries) } else { Ok(finder) }
    }

    /// A covariance is learned from the rows in sorted order, so that their own order does not
    /// decide how it rounds. If that fails, building the index will fail too and name the row.
    fn learned_metric(&self, points: &Points<T>) -> SharedMetric<T> {
        let learned = || {
            let mut order = Vec::from_iter(0..points.len());
            let bits = |row: usize| points.row(row).iter().map(|value| value.bits());
            order.sort_unstable_by(|&a, &b| bits(a).cmp(bits(b)));
            let (space, _) = Space::new(&points.select(&order).ok()?, self.metric.clone()).ok()?;
            Some(space.metric().clone())
        };
        let whitens = matches!(self.metric.as_builtin(), Some(BuiltinMetric::Mahalanobis(_)));
        whitens.then(learned).flatten().unwrap_or_else(|| self.metric.clone())
    }
}

fn has_no_negative<T: Float>(points: &SparsePoints<T>) -> bool {
    points.values().iter().all(|&value| value > T::ZERO)
}

fn is_empty<T: Float>(points: &SparsePoints<T>, row: usize) -> bool {
    points.row(row).values.is_empty()
}

/// Whether most rows seem to have many copies. A sample takes at most one row in [`LARGE_GROUP`], so a
/// row that still repeats in it probably has that many copies.
///
/// Measured gain in fitting and predicting: 1.6 times, for 200,000 rows of 256 different values.
fn is_mostly_duplicates<T: Float>(points: &Points<T>) -> bool {
    let step = (points.len() / 1024).max(LARGE_GROUP);
    let sample = points.len() / step;
    sample > 32 && 2 * Copies::find(sample, |at| points.row(at * step)).repeats() > sample
}

impl<T: Float> Finder<T> {
    pub(crate) fn new(preparation: Preparation, index: Arc<dyn Index<T>>) -> Self {
        let is_bounded = SparseIndex::of(&*index).is_some_and(|sparse| {
            match index.space().metric().as_builtin() {
                Some(BuiltinMetric::Cosine) => has_no_negative(sparse.points()),
                metric => metric == Some(&BuiltinMetric::Jaccard),
            }
        });
        let is_text = preparation.sparse.as_ref().and_then(Sparse::vocabulary).is_some();
        let texts = SparseIndex::of(&*index).filter(|_| is_text);
        let blank_rows = texts.map(|texts| {
            Arc::from_iter((0..texts.len()).filter(|&row| is_empty(texts.points(), row)))
        });
        Self {
            blank_rows: blank_rows.filter(|rows: &Arc<[usize]>| !rows.is_empty()),
            preparation: preparation.into(),
            index,
            builder: None,
            is_bounded,
            is_grouped: false,
            distinct: None,
        }
    }

    /// What it has learned under [`Scale::Learned`], so that the same rows can be fitted again cheaply.
    #[doc(hidden)]
    pub fn learned_scale(&self) -> Option<LearnedScale> {
        self.preparation.learned.clone().map(LearnedScale)
    }

    /// A finder that searches your own index, for queries that are taken as they are.
    pub fn of_index(index: Arc<dyn Index<T>>) -> Self {
        let preparation = match SparseIndex::of(&*index) {
            Some(_) => Preparation::of_sparse(Schema::numbers(1), Sparse::Given),
            None => Preparation::none(index.space().dimension()),
        };
        Self::new(preparation, index)
    }

    /// Each query's neighbours, with their distances after scaling.
    ///
    /// A [blank](Self::is_blank) text has none, and is dropped from every answer. To get k rows in
    /// spite of that, search [among](Search::among) those that are [not blank](Self::is_blank_row).
    pub fn search(
        &self,
        queries: impl Into<Table<T>>,
        search: Search<'_, T>,
    ) -> Result<Neighbors<T>, Error> {
        let (queries, positions) = self.locate(queries.into())?;
        let points = self.preparation.apply_any(&queries, &positions)?;
        let found = points.search(self.index(), search);
        let found =
            found.map_err(|error| self.preparation.restate(error.into(), &queries, &positions))?;
        if self.vocabulary().is_none() {
            return Ok(found);
        }
        let mut lists = Neighbors::default();
        for (query, list) in found.iter().enumerate() {
            let has_neighbors = !self.is_blank(&points, query);
            lists.push(list.iter().filter(|near| has_neighbors && !self.is_blank_row(near.row)));
        }
        Ok(lists)
    }

    /// Whether one of the [prepared](Self::prepare) `queries` is *blank*: a text with no known token.
    /// All such texts become the same row of zeros, which says nothing about how alike they are.
    pub fn is_blank(&self, queries: &AnyPoints<T>, query: usize) -> bool {
        matches!(queries, AnyPoints::Sparse(points) if self.vocabulary().is_some() && is_empty(points, query))
    }

    /// Whether a training row is a [blank](Self::is_blank) text, and so no query's neighbour.
    pub fn is_blank_row(&self, row: usize) -> bool {
        self.blank_rows().binary_search(&row).is_ok()
    }

    /// All such rows, in ascending order.
    #[doc(hidden)]
    pub fn blank_rows(&self) -> &[usize] {
        self.blank_rows.as_deref().unwrap_or_default()
    }

    /// Gives `run` the `search` among the rows of `index` that are not blank. The index has all or
    /// some of the training rows, and the search has no filter.
    pub(crate) fn among_candidates<R>(
        &self,
        index: &dyn Index<T>,
        search: Search<'_, T>,
        run: impl FnOnce(Search<'_, T>) -> R,
    ) -> R {
        match self.blank_rows.as_ref().and_then(|_| SparseIndex::of(index)) {
            Some(texts) => run(search.among(&|row| !is_empty(texts.points(), row))),
            None => run(search),
        }
    }

    /// The `queries` as points that its [`index`](Self::index) accepts.
    pub fn prepare(&self, queries: &Table<T>) -> Result<AnyPoints<T>, Error> {
        let (queries, positions) = self.locate(queries.clone())?;
        let points = self.preparation.apply_any(&queries, &positions)?;
        match points.check(self.index()) {
            Ok(()) => Ok(points),
            Err(error) => Err(self.preparation.restate(error.into(), &queries, &positions)),
        }
    }

    /// The `queries` in the form of the training rows, dense or sparse, and the position of each training
    /// column in them.
    pub(crate) fn locate(&self, queries: Table<T>) -> Result<(Table<T>, Vec<usize>), Error> {
        let is_sparse = matches!(self.preparation.sparse, Some(Sparse::Given));
        let queries = queries.in_form(is_sparse)?;
        if is_sparse && queries.sparse_points().is_none() {
            return Err(Error::NeedsPoints);
        }
        self.schema().locate(queries.schema()).map(|positions| (queries, positions))
    }

    /// For each training column, the cells of `queries` that are unlike those in training.
    pub fn anomalies(&self, queries: &Table<T>) -> Result<Vec<Anomalies>, Error> {
        let (queries, positions) = self.locate(queries.clone())?;
        Ok(self.preparation.anomalies(&queries, &positions))
    }

    /// The columns of the training table.
    pub fn schema(&self) -> &Schema {
        &self.preparation.schema
    }

    /// Under [`Scale::Learned`], each column's share of the distance between two random rows.
    pub fn importances(&self) -> Option<&[f64]> {
        self.preparation.learned.as_ref().map(|learned| &learned.importances[..])
    }

    /// The scaling of the columns of numbers, if there are any and it is not the learned one.
    pub fn scaler(&self) -> Option<&Scaler> {
        self.preparation.scaler.as_ref()
    }

    /// The tokens of the training rows, if those are texts.
    pub fn vocabulary(&self) -> Option<&Vocabulary> {
        self.preparation.sparse.as_ref()?.vocabulary()
    }

    /// The distance of the rows that have no column in common with a query, if no row can be farther
    /// from these `queries`, or without them from a training row.
    pub(super) fn farthest(&self, queries: Option<&AnyPoints<T>>) -> Option<T> {
        let is_bounded = match queries {
            Some(AnyPoints::Sparse(queries)) => self.is_bounded && has_no_negative(queries),
            _ => self.is_bounded,
        };
        is_bounded.then_some(T::from_f64(1.0))
    }

    /// The index of the prepared training rows.
    pub fn index(&self) -> &dyn Index<T> {
        &*self.index
    }

    /// The same finder, ready to take many copies of one row together, as a model that shares ties does.
    ///
    /// That takes a pass over the rows, and a second index if any row has many copies. A model does it
    /// by itself, so call this only to spare repeated calls of
    /// [`Model::from_parts`](crate::Model::from_parts) that work.
    pub fn with_duplicates_grouped(self) -> Result<Self, Error> {
        self.grouped_for(usize::MAX)
    }

    /// The index that a prediction searches under this rule for tied rows, and the groups of duplicates
    /// that its rows stand for, if they do.
    pub(crate) fn searched(
        &self,
        tied_rows: TiedRows,
    ) -> (&dyn Index<T>, Option<&Arc<Duplicates>>) {
        match &self.distinct {
            Some(distinct) if tied_rows == TiedRows::Share => {
                (&*distinct.index, Some(&distinct.duplicates))
            }
            _ => (self.index(), None),
        }
    }

    /// The rows that have many copies, if they have been grouped and there are any.
    pub(crate) fn duplicates(&self) -> Option<&Arc<Duplicates>> {
        self.distinct.as_ref().map(|distinct| &distinct.duplicates)
    }

    fn grouped_for(self, queries: usize) -> Result<Self, Error> {
        // The second index is a built-in one, which must not take the searches from a user's own.
        let is_own = self.builder.is_some() || self.index.kind().is_none();
        if self.is_grouped || is_own {
            return Ok(self);
        }
        let distinct = Distinct::of(self.index(), queries)?.map(Arc::new);
        Ok(Self { is_grouped: true, distinct, ..self })
    }
}

#[cfg(feature = "serde")]
impl<T: Float> Finder<T> {
    /// Adds a section with all that it has learned to a file that holds its index.
    #[doc(hidden)]
    pub fn write_preparation(&self, writer: &mut Writer<'_>) -> Result<(), FileError> {
        writer.value(&*self.preparation)?;
        self.write_sparse(writer)
    }

    /// Reads that section, and joins it to the `index` that came before it.
    #[doc(hidden)]
    pub fn read_preparation(
        index: Arc<dyn Index<T>>,
        reader: &mut Reader<'_>,
    ) -> Result<Self, FileError> {
        let preparation = reader.value()?;
        Self::restore(preparation, index, reader)
    }

    /// Adds the section that only a sparse index has, which follows that of the preparation.
    pub(crate) fn write_sparse(&self, writer: &mut Writer<'_>) -> Result<(), FileError> {
        self.preparation.sparse.iter().try_for_each(|sparse| writer.value(sparse))
    }

    /// Reads any such section, and checks that the parts fit.
    pub(crate) fn restore(
        mut preparation: Preparation,
        index: Arc<dyn Index<T>>,
        reader: &mut Reader<'_>,
    ) -> Result<Self, FileError> {
        preparation.sparse = SparseIndex::of(&*index).map(|_| reader.value()).transpose()?;
        if !preparation.is_sound(index.dimension()) {
            return Err(FileError::invalid("its columns do not fit its index"));
        }
        Ok(Self::new(preparation, index))
    }
}
