use std::fmt;

use knn_index::Search;

use crate::{Error, Float, IndexError, NeighborList, Neighbors};

/// Which training rows have a say in a prediction.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Neighborhood {
    /// The k nearest.
    Nearest(usize),
    /// Those at most this far away after scaling, which may be none.
    Within(f64),
}

impl Neighborhood {
    /// Checks that it can be taken from `rows` training rows.
    pub(crate) fn check(self, rows: usize) -> Result<(), Error> {
        match self {
            Self::Nearest(0) => Err(Error::ZeroK),
            Self::Nearest(k) if k > rows => Err(Error::TooFewRows { k, rows }),
            Self::Within(radius) if radius.is_nan() || radius < 0.0 => {
                Err(IndexError::Radius { radius }.into())
            }
            Self::Within(_) if rows == 0 => Err(Error::NoRows),
            _ => Ok(()),
        }
    }

    pub(crate) fn search<T: Float>(self) -> Search<'static, T> {
        match self {
            Self::Nearest(k) => Search::nearest(k),
            Self::Within(radius) => Search::within(T::from_f64(radius)),
        }
    }
}

impl fmt::Display for Neighborhood {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nearest(k) => write!(out, "k = {k}"),
            Self::Within(radius) => write!(out, "radius {radius}"),
        }
    }
}

/// Each query's neighbours, for a [`Voter`](crate::Voter): a search's result, or lists of your own.
#[derive(Debug)]
pub struct Neighborhoods<T: Float> {
    pub(crate) lists: Lists<T>,
    /// The training row that the first query is, if each is one that was left out of its own list.
    pub(crate) own: Option<usize>,
}

#[derive(Debug)]
pub(crate) enum Lists<T: Float> {
    Found(Neighbors<T>),
    Given { rows: Vec<u32>, values: Vec<T>, starts: Vec<usize> },
}

impl<T: Float> Neighborhoods<T> {
    /// Lists as in a compressed sparse matrix: query i's neighbours are `rows` from `starts[i]` to
    /// `starts[i + 1]`, and `values` holds their distances or their weights.
    pub fn new(rows: Vec<u32>, values: Vec<T>, starts: Vec<usize>) -> Result<Self, Error> {
        let spans = starts.first() == Some(&0) && starts.last() == Some(&rows.len());
        if !(spans && starts.is_sorted() && values.len() == rows.len()) {
            return Err(Error::Lists);
        }
        Ok(Self { lists: Lists::Given { rows, values, starts }, own: None })
    }

    /// The number of queries.
    pub fn len(&self) -> usize {
        match &self.lists {
            Lists::Found(found) => found.len(),
            Lists::Given { starts, .. } => starts.len() - 1,
        }
    }

    /// Whether there are no queries.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One query's neighbours. As with a slice's index, `query` must be below [`len`](Self::len).
    #[inline]
    pub fn of(&self, query: usize) -> NeighborList<'_, T> {
        match &self.lists {
            Lists::Found(found) => found.of(query),
            Lists::Given { rows, values, starts } => {
                let span = starts[query]..starts[query + 1];
                NeighborList { rows: &rows[span.clone()], distances: &values[span] }
            }
        }
    }

    /// Every neighbour's row, query after query.
    pub(crate) fn rows(&self) -> &[u32] {
        match &self.lists {
            Lists::Found(found) => found.rows(),
            Lists::Given { rows, .. } => rows,
        }
    }

    /// The neighbours that a query has on average, and at least one.
    pub(crate) fn density(&self) -> usize {
        self.rows().len().div_ceil(self.len().max(1)).max(1)
    }
}

impl<T: Float> From<Neighbors<T>> for Neighborhoods<T> {
    fn from(found: Neighbors<T>) -> Self {
        Self { lists: Lists::Found(found), own: None }
    }
}
