use std::ops::Range;

use crate::Buffer;
use crate::Float;

/// The most neighbours that one batch returns, over all its queries.
pub const MAX_NEIGHBORS: usize = i32::MAX as usize;

/// A row of the index, and its distance from the query.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    pub rows: &'a [u32],
    /// Their distances.
    pub distances: &'a [T],
}

impl<'a, T: Float> NeighborList<'a, T> {
    /// Each row with its distance.
    pub fn iter(self) -> impl ExactSizeIterator<Item = Neighbor<T>> + Clone + 'a {
        let pairs = self.rows.iter().zip(self.distances);
        pairs.map(|(&row, &distance)| Neighbor { row: row as usize, distance })
    }
}

/// The answer to a batch: each query's neighbours, in the order of the queries.
#[derive(Debug)]
pub struct Neighbors<T: Float> {
    pub(crate) rows: Buffer<u32>,
    pub(crate) distances: Buffer<T>,
    pub(crate) layout: Layout,
}

#[derive(Debug)]
pub(crate) enum Layout {
    Fixed {
        queries: usize,
        k: usize,
    },
    /// Where each query's neighbours start, then where the last one's end.
    Ragged(Vec<u32>),
}

impl<T: Float> Neighbors<T> {
    /// The number of queries.
    pub fn len(&self) -> usize {
        match &self.layout {
            Layout::Fixed { queries, .. } => *queries,
            Layout::Ragged(starts) => starts.len() - 1,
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
    pub fn iter(&self) -> impl ExactSizeIterator<Item = NeighborList<'_, T>> + Clone {
        (0..self.len()).map(|query| self.of(query))
    }

    /// Every neighbour's row, query after query.
    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    /// Every neighbour's distance, query after query.
    pub fn distances(&self) -> &[T] {
        &self.distances
    }

    /// Where one query's neighbours are in [`rows`](Self::rows) and [`distances`](Self::distances).
    #[inline]
    pub fn span(&self, query: usize) -> Range<usize> {
        match &self.layout {
            Layout::Fixed { k, .. } => query * k..(query + 1) * k,
            Layout::Ragged(starts) => starts[query] as usize..starts[query + 1] as usize,
        }
    }
}

impl<T: Float> PartialEq for Neighbors<T> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}
