//! Answers any number of queries in bounded memory, a block at a time.
//!
//! [`Index::stream`] and [`Index::stream_rows`] are the usual ways in:
//!
//! ```
//! # use knn_index::{Euclidean, Index, KdTree, Points, Search};
//! let tree = KdTree::build(&Points::new((0..100).map(f64::from).collect(), 1)?, Euclidean)?;
//! let mut pairs = 0;
//! for block in tree.stream_rows(Search::within(1.0)) {
//!     pairs += block?.rows().len();
//! }
//! assert_eq!(pairs, 2 * 99);
//! # Ok::<(), knn_index::Error>(())
//! ```
//!
//! [`Blocks::new`] streams any other work that is done on ranges of queries.

use std::fmt;
use std::ops::Range;

use knn_metric::{Float, Points};

use super::engine::Engine;
use super::index::Index;
use super::neighbors::Neighbors;
use super::request::Search;
use crate::error::Error;

pub use super::neighbors::Lists;

/// A block holds about this many neighbours or coordinates. More lets an index order its queries
/// better.
const BLOCK: usize = 1 << 23;
/// A block has at most this many times the queries of the one before, and one that turned out too
/// large is cut into this many parts.
const GROWTH: usize = 16;

/// What a stream yields.
pub trait Block {
    /// The number of neighbours, or of other values, that the block holds.
    fn size(&self) -> usize;
}

impl<T: Float> Block for Neighbors<T> {
    fn size(&self) -> usize {
        self.rows().len()
    }
}

/// How a block of a stream fails.
pub trait BlockError {
    /// Whether the block found too much, so that fewer queries may succeed.
    fn is_too_large(&self) -> bool;
}

impl BlockError for Error {
    fn is_too_large(&self) -> bool {
        matches!(self, Self::ResultTooLarge { .. })
    }
}

/// An iterator over the answers to consecutive blocks of queries. It ends after an error.
///
/// Each block's length follows from how much the one before it found, and never changes an answer.
#[must_use = "nothing is searched until the blocks are iterated"]
pub struct Blocks<'a, B, E = Error> {
    answer: Box<dyn FnMut(Range<usize>) -> Result<B, E> + Send + 'a>,
    remaining: Range<usize>,
    /// The number of queries in the next block, and the most in any.
    length: usize,
    longest: usize,
}

impl<'a, B, E> Blocks<'a, B, E> {
    /// Has `answer` work through `0..queries` in ranges, where one query adds at most
    /// `most_per_query` to a block's [size](Block::size).
    pub fn new(
        queries: usize,
        most_per_query: usize,
        answer: impl FnMut(Range<usize>) -> Result<B, E> + Send + 'a,
    ) -> Self {
        let length = BLOCK.div_ceil(most_per_query.max(1));
        Self { answer: Box::new(answer), remaining: 0..queries, length, longest: BLOCK }
    }

    /// Keeps blocks short enough to copy their queries, if each has this many coordinates.
    pub fn with_width(self, width: usize) -> Self {
        let longest = BLOCK.div_ceil(width.max(1));
        Self { length: self.length.min(longest), longest, ..self }
    }

    /// Blocks for a search of `index`. With each range, `answer` is given the search to run, which
    /// is [capped](Search::capped) so that a block that finds far too much stops early.
    pub fn for_index<T: Float>(
        index: &(impl Index<T> + ?Sized),
        queries: usize,
        search: Search<'a, T>,
        answer: impl FnMut(Range<usize>, Search<'a, T>) -> Result<B, E> + Send + 'a,
    ) -> Self
    where
        E: From<Error>,
    {
        Self::for_engine(index.engine(), queries, search, answer)
    }

    fn for_engine<T: Float>(
        index: &dyn Engine<T>,
        queries: usize,
        search: Search<'a, T>,
        mut answer: impl FnMut(Range<usize>, Search<'a, T>) -> Result<B, E> + Send + 'a,
    ) -> Self
    where
        E: From<Error>,
    {
        let most = search.k().unwrap_or(usize::MAX).min(index.row_count());
        let checked = search.check(queries, index.metric_space());
        let answer = move |range: Range<usize>| {
            checked.clone()?;
            answer(range.clone(), search.capped(4 * BLOCK).for_queries(range))
        };
        Self::new(queries, most, answer).with_width(index.row_size())
    }
}

impl<B: Block, E: BlockError> Iterator for Blocks<'_, B, E> {
    type Item = Result<B, E>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.remaining.is_empty() {
            let length = self.length.min(self.remaining.len());
            let range = self.remaining.start..self.remaining.start + length;
            match (self.answer)(range.clone()) {
                Ok(block) => {
                    let per_query = block.size().div_ceil(length).max(1);
                    self.length =
                        (length * GROWTH).min(BLOCK.div_ceil(per_query)).min(self.longest);
                    self.remaining.start = range.end;
                    return Some(Ok(block));
                }
                Err(error) if length > 1 && error.is_too_large() => {
                    self.length = length.div_ceil(GROWTH)
                }
                Err(error) => {
                    self.remaining.start = self.remaining.end;
                    return Some(Err(error));
                }
            }
        }
        None
    }
}

impl<B, E> fmt::Debug for Blocks<'_, B, E> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Blocks").field("remaining", &self.remaining).finish_non_exhaustive()
    }
}

/// As [`Index::stream`], for queries that lie row after row in a slice. Only one block of them is
/// copied and checked at a time.
pub fn of_values<'a, T: Float>(
    index: &'a (impl Index<T> + ?Sized),
    values: &'a [T],
    dimension: usize,
    search: Search<'a, T>,
) -> Blocks<'a, Neighbors<T>> {
    in_batches(index.engine(), values, dimension, search, |block, search| {
        index.search_batch(block, search)
    })
}

/// Gives `search_batch` one block of the queries at a time.
pub(crate) fn in_batches<'a, T: Float>(
    index: &dyn Engine<T>,
    values: &'a [T],
    dimension: usize,
    search: Search<'a, T>,
    search_batch: impl Fn(&Points<T>, Search<T>) -> Result<Neighbors<T>, Error> + Send + 'a,
) -> Blocks<'a, Neighbors<T>> {
    Blocks::for_engine(
        index,
        values.len().div_ceil(dimension.max(1)),
        search,
        move |range, search| {
            let block = &values[range.start * dimension..values.len().min(range.end * dimension)];
            let queries = Points::from_slice(block, dimension).map_err(Error::from);
            let found = queries.and_then(|queries| search_batch(&queries, search));
            found.map_err(|error| error.counted_from(range.start))
        },
    )
    .with_width(index.metric_space().width())
}
