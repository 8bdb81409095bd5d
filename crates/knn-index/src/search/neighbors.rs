use std::iter::{Map, Zip};
use std::ops::Range;
use std::slice::Iter;

use knn_metric::{Buffer, Float};

use crate::error::Error;

/// A row of the index, and its distance from the query.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Neighbor<T> {
    /// The row's number in the points that the index was built on, from 0.
    pub row: usize,
    /// The true distance.
    pub distance: T,
}

/// One query's neighbours in a batch, nearest first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NeighborList<'a, T> {
    /// Their rows.
    pub rows: &'a [usize],
    /// Their distances.
    pub distances: &'a [T],
}

impl<'a, T: Float> NeighborList<'a, T> {
    /// The number of neighbours.
    pub fn len(self) -> usize {
        self.rows.len()
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.rows.is_empty()
    }

    /// The neighbour at this position, if there are that many. The nearest is at 0.
    pub fn get(self, position: usize) -> Option<Neighbor<T>> {
        Some(Neighbor { row: *self.rows.get(position)?, distance: self.distances[position] })
    }

    /// Each row with its distance.
    pub fn iter(self) -> <Self as IntoIterator>::IntoIter {
        self.into_iter()
    }
}

impl<'a, T: Float> IntoIterator for NeighborList<'a, T> {
    type Item = Neighbor<T>;
    type IntoIter = Map<Zip<Iter<'a, usize>, Iter<'a, T>>, fn((&usize, &T)) -> Neighbor<T>>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.rows.iter().zip(self.distances).map(|(&row, &distance)| Neighbor { row, distance })
    }
}

/// The answer to a batch: each query's neighbours, in the order of the queries.
///
/// ```
/// # use knn_index::{Euclidean, Index, KdTree, Points, Search};
/// let tree = KdTree::build(&Points::new(vec![0.0, 1.0, 5.0], 1)?, Euclidean)?;
/// let found = tree.search_rows(0..3, Search::nearest(1))?;
/// for list in &found {
///     for neighbor in list {
///         println!("row {} at {}", neighbor.row, neighbor.distance);
///     }
/// }
/// assert_eq!(found.of(2).distances, [4.0]);
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Neighbors<T: Float> {
    pub(crate) rows: Buffer<usize>,
    pub(crate) distances: Buffer<T>,
    pub(crate) lengths: Lengths,
}

#[derive(Clone, Debug)]
pub(crate) enum Lengths {
    Fixed {
        queries: usize,
        k: usize,
    },
    /// Where each query's neighbours start, then where the last one's end.
    Ragged(Vec<usize>),
}

impl Default for Lengths {
    fn default() -> Self {
        Self::Fixed { queries: 0, k: 0 }
    }
}

impl<T: Float> Neighbors<T> {
    /// Takes lists as a compressed sparse matrix holds them: query i's neighbours are `rows` and
    /// `distances` from `starts[i]` to `starts[i + 1]`. Only that shape is checked.
    pub fn from_parts(
        rows: Vec<usize>,
        distances: Vec<T>,
        starts: Vec<usize>,
    ) -> Result<Self, Error> {
        let covered = starts.first() == Some(&0) && starts.last() == Some(&rows.len());
        if !(covered && starts.is_sorted() && distances.len() == rows.len()) {
            return Err(Error::Lists);
        }
        Ok(Self {
            rows: rows.into(),
            distances: distances.into(),
            lengths: Lengths::Ragged(starts),
        })
    }

    /// The three arrays that [`from_parts`](Self::from_parts) takes. Those of a search are copied,
    /// so prefer to borrow them.
    pub fn into_parts(self) -> (Vec<usize>, Vec<T>, Vec<usize>) {
        let starts = match self.lengths {
            Lengths::Fixed { queries, k } => (0..=queries).map(|query| query * k).collect(),
            Lengths::Ragged(starts) => starts,
        };
        (self.rows.into(), self.distances.into(), starts)
    }

    /// Appends one more query's neighbours.
    pub fn push(&mut self, list: impl IntoIterator<Item = Neighbor<T>>) {
        let (mut rows, mut distances, mut starts) = std::mem::take(self).into_parts();
        for neighbor in list {
            rows.push(neighbor.row);
            distances.push(neighbor.distance);
        }
        starts.push(rows.len());
        *self = Self {
            rows: rows.into(),
            distances: distances.into(),
            lengths: Lengths::Ragged(starts),
        };
    }

    /// The number of queries.
    pub fn len(&self) -> usize {
        match &self.lengths {
            Lengths::Fixed { queries, .. } => *queries,
            Lengths::Ragged(starts) => starts.len() - 1,
        }
    }

    /// Whether there were no queries.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One query's neighbours. As with a slice's index, `query` must be below [`len`](Self::len).
    #[inline]
    pub fn of(&self, query: usize) -> NeighborList<'_, T> {
        let span = self.span(query);
        NeighborList { rows: &self.rows[span.clone()], distances: &self.distances[span] }
    }

    /// Each query's neighbours in turn.
    pub fn iter(&self) -> Lists<'_, T> {
        Lists { neighbors: self, queries: 0..self.len() }
    }

    /// Every neighbour's row, query after query.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// Every neighbour's distance, query after query.
    pub fn distances(&self) -> &[T] {
        &self.distances
    }

    /// Where one query's neighbours are in [`rows`](Self::rows) and [`distances`](Self::distances).
    #[inline]
    pub fn span(&self, query: usize) -> Range<usize> {
        match &self.lengths {
            Lengths::Fixed { k, .. } => query * k..(query + 1) * k,
            Lengths::Ragged(starts) => starts[query]..starts[query + 1],
        }
    }
}

impl<T: Float> PartialEq for Neighbors<T> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<'a, T: Float> IntoIterator for &'a Neighbors<T> {
    type Item = NeighborList<'a, T>;
    type IntoIter = Lists<'a, T>;

    fn into_iter(self) -> Lists<'a, T> {
        self.iter()
    }
}

/// An iterator over each query's neighbours in a [`Neighbors`].
#[derive(Clone, Debug)]
pub struct Lists<'a, T: Float> {
    neighbors: &'a Neighbors<T>,
    queries: Range<usize>,
}

impl<'a, T: Float> Iterator for Lists<'a, T> {
    type Item = NeighborList<'a, T>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.queries.next().map(|query| self.neighbors.of(query))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.queries.size_hint()
    }
}

impl<T: Float> ExactSizeIterator for Lists<'_, T> {}
