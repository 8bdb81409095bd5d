//! The queries of a sparse index, which have the names of those of `Index` and take either form.

use std::fmt;

use knn_metric::{Float, Row, SparsePoints, SparseRow};

use super::{AnyPoints, SparseIndex};
use crate::error::Error;
use crate::search::batch::Transformed;
use crate::search::common::{describe, usual_queries};
use crate::search::{Index, NearestFirst, Neighbor, Neighbors, Search, count};

/// One query of a [`SparseIndex`]. Its methods make this from a [`SparseRow`], or from a reference to
/// any dense [`Row`].
#[derive(Clone, Copy, Debug)]
pub enum Query<'q, T> {
    /// With all its zeros.
    Dense(&'q [T]),
    /// Without its zeros.
    Sparse(SparseRow<'q, T>),
}

impl<'q, T, R: Row<T> + ?Sized> From<&'q R> for Query<'q, T> {
    fn from(row: &'q R) -> Self {
        Self::Dense(row.coordinates())
    }
}

impl<'q, T> From<SparseRow<'q, T>> for Query<'q, T> {
    fn from(row: SparseRow<'q, T>) -> Self {
        Self::Sparse(row)
    }
}

impl<'q, T: Float> SparseIndex<T> {
    usual_queries!(impl Into<Query<'q, T>>, T);

    /// [`Index::search_into`] for a query in either form.
    pub fn search_into(
        &self,
        query: impl Into<Query<'q, T>>,
        search: Search<T>,
        neighbors: &mut Vec<Neighbor<T>>,
    ) -> Result<(), Error> {
        match query.into() {
            Query::Dense(query) => Index::search_into(self, query, search, neighbors),
            Query::Sparse(query) => {
                let batch = SparsePoints::from_rows([query.entries()], self.dimension())?;
                *neighbors = self.search_sparse(&batch, search)?.of(0).iter().collect();
                Ok(())
            }
        }
    }

    /// [`Index::count`] for a query in either form.
    pub fn count(&self, query: impl Into<Query<'q, T>>, search: Search<T>) -> Result<usize, Error> {
        Ok(self.search(query, search.counted(0))?.len())
    }

    /// [`Index::nearest_first`] for a query in either form.
    pub fn nearest_first(
        &'q self,
        query: impl Into<Query<'q, T>>,
    ) -> Result<NearestFirst<'q, T>, Error> {
        let query = query.into();
        NearestFirst::new(self.len(), move |k, found| {
            self.search_into(query, Search::nearest(k), found)
        })
    }

    /// [`Index::search_batch`] for queries in either form.
    pub fn search_batch(
        &self,
        queries: impl Into<AnyPoints<T>>,
        search: Search<T>,
    ) -> Result<Neighbors<T>, Error> {
        queries.into().search(self, search)
    }

    /// [`Index::count_batch`] for queries in either form.
    pub fn count_batch(
        &self,
        queries: impl Into<AnyPoints<T>>,
        search: Search<T>,
    ) -> Result<Vec<usize>, Error> {
        match queries.into() {
            AnyPoints::Dense(queries) => Index::count_batch(self, &queries, search),
            AnyPoints::Sparse(queries) => {
                let points = &self.space().enter_sparse(&queries)?;
                let queries = Transformed::Sparse { points, first: 0, count: points.len() };
                count::each(self, queries, None, search)
            }
        }
    }
}

impl<T: Float> fmt::Debug for SparseIndex<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe("SparseIndex", self.len(), self.space(), out)
    }
}
