use std::ops::Range;

use knn_metric::{Float, Points, SparsePoints};

use super::SparseIndex;
use crate::error::Error;
use crate::search::stream::Blocks;
use crate::search::{Index, Neighbors, Search};
use crate::structure::{search_entered, stored_rows};

/// Points in either form, which an index of either form takes as queries. A clone shares them.
///
/// ```
/// # use knn_index::{Euclidean, KdTree, Points, Search, SparsePoints, sparse::AnyPoints};
/// let tree = KdTree::build(&Points::new(vec![1.0, 0.0, 0.0, 5.0], 2)?, Euclidean)?;
/// let queries = AnyPoints::from(SparsePoints::from_rows([[(1, 4.0)]], 2)?);
/// assert_eq!(queries.search(&tree, Search::nearest(1))?.rows(), [1]);
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum AnyPoints<T: Float> {
    /// With all their zeros.
    Dense(Points<T>),
    /// Without their zeros.
    Sparse(SparsePoints<T>),
}

impl<T: Float> AnyPoints<T> {
    /// The number of rows.
    pub fn len(&self) -> usize {
        match self {
            Self::Dense(points) => points.len(),
            Self::Sparse(points) => points.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Copies the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Result<Self, Error> {
        Ok(match self {
            Self::Dense(points) => points.select(rows)?.into(),
            Self::Sparse(points) => points.select(rows)?.into(),
        })
    }

    /// Checks that `index` takes these queries, without searching.
    pub fn check(&self, index: &dyn Index<T>) -> Result<(), Error> {
        match (self, SparseIndex::of(index)) {
            (Self::Dense(points), _) => index.space().enter(points).map(drop)?,
            (Self::Sparse(points), Some(_)) => index.space().enter_sparse(points).map(drop)?,
            (Self::Sparse(points), None) => index.space().enter(&points.to_dense()?).map(drop)?,
        }
        Ok(())
    }

    /// As [`Index::search_batch`] with these queries. A dense index gets them all in dense form.
    pub fn search(&self, index: &dyn Index<T>, search: Search<T>) -> Result<Neighbors<T>, Error> {
        match (self, SparseIndex::of(index)) {
            (Self::Dense(points), _) => index.search_batch(points, search),
            (Self::Sparse(points), Some(index)) => index.search_sparse(points, search),
            (Self::Sparse(points), None) => index.search_batch(&points.to_dense()?, search),
        }
    }

    /// As [`Index::stream`] with these queries. A dense index gets a block at a time in dense form.
    pub fn stream<'a>(
        &'a self,
        index: &'a dyn Index<T>,
        search: Search<'a, T>,
    ) -> Blocks<'a, Neighbors<T>> {
        if let Self::Dense(points) = self {
            return index.stream(points, search);
        }
        Blocks::for_index(index, self.len(), search, move |range, search| {
            let is_all = range.len() == self.len();
            let block = if is_all { self } else { &self.select(&Vec::from_iter(range.clone()))? };
            block.search(index, search).map_err(|error| error.counted_from(range.start))
        })
    }

    /// As [`stored_rows`], in the form in which `index` keeps them.
    pub fn stored(index: &dyn Index<T>, rows: Range<usize>) -> Result<Self, Error> {
        Ok(match SparseIndex::of(index) {
            Some(index) => index.points().select(&Vec::from_iter(rows))?.into(),
            None => Points::from_slice(&stored_rows(index, rows)?, index.space().width())?.into(),
        })
    }

    /// As [`search_entered`], for [stored](Self::stored) rows of an index that `index` was built from.
    pub fn search_entered(
        &self,
        index: &dyn Index<T>,
        search: Search<T>,
    ) -> Result<Neighbors<T>, Error> {
        match (self, SparseIndex::of(index)) {
            (Self::Dense(points), _) => search_entered(index, points.as_slice(), search),
            (Self::Sparse(points), Some(index)) => index.search_entered(points, search),
            (Self::Sparse(points), None) => {
                search_entered(index, points.to_dense()?.as_slice(), search)
            }
        }
    }
}

impl<T: Float> From<Points<T>> for AnyPoints<T> {
    fn from(points: Points<T>) -> Self {
        Self::Dense(points)
    }
}

impl<T: Float> From<&Points<T>> for AnyPoints<T> {
    fn from(points: &Points<T>) -> Self {
        Self::Dense(points.clone())
    }
}

impl<T: Float> From<SparsePoints<T>> for AnyPoints<T> {
    fn from(points: SparsePoints<T>) -> Self {
        Self::Sparse(points)
    }
}

impl<T: Float> From<&SparsePoints<T>> for AnyPoints<T> {
    fn from(points: &SparsePoints<T>) -> Self {
        Self::Sparse(points.clone())
    }
}
