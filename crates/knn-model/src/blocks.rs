use std::fmt;
use std::ops::Range;
use std::time::Instant;

use crate::{Error, Float, Neighborhood, Neighborhoods};

/// A block holds about this many neighbours or coordinates. More lets an index order its queries
/// better.
const BLOCK: usize = 1 << 23;
/// A paced block takes about this long. Less lets a job stop sooner, and slows batches down.
const SECONDS: f64 = 0.4;
/// A block has at most this many times the queries of the one before.
const GROWTH: f64 = 16.0;

type Search<'a, T> = dyn Fn(Range<usize>) -> Result<Neighborhoods<T>, Error> + Send + Sync + 'a;

/// The neighbours of many queries, in order and a block at a time, so that memory stays bounded and
/// the caller can show progress or stop. The blocks' sizes vary, and never change an answer.
#[must_use]
pub struct Blocks<'a, T: Float> {
    search: Box<Search<'a, T>>,
    queries: Range<usize>,
    /// The queries in the next block.
    size: usize,
    /// The coordinates of a prepared query.
    width: usize,
    paced: bool,
}

impl<'a, T: Float> Blocks<'a, T> {
    /// Blocks of `queries` among `rows` points of `width` coordinates, as large as memory allows.
    pub(crate) fn new(
        queries: usize,
        (rows, width): (usize, usize),
        neighborhood: Neighborhood,
        search: Box<Search<'a, T>>,
    ) -> Self {
        let most = if let Neighborhood::Nearest(k) = neighborhood { k } else { rows };
        let size = BLOCK.div_ceil(most.max(width));
        Self { search, queries: 0..queries, size, width, paced: false }
    }

    /// Starts with at most `first` queries, and grows only while a block takes little time.
    pub(crate) fn paced(self, first: usize) -> Self {
        Self { size: self.size.min(first).max(1), paced: true, ..self }
    }
}

impl<T: Float> Iterator for Blocks<'_, T> {
    type Item = Result<Neighborhoods<T>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let block = self.queries.start..self.queries.end.min(self.queries.start + self.size);
        if block.is_empty() {
            return None;
        }
        let start = (self.paced && block.end < self.queries.end).then(Instant::now);
        let found = (self.search)(block.clone());
        self.queries.start = if found.is_ok() { block.end } else { self.queries.end };
        if let Ok(found) = &found {
            let growth = start.map_or(GROWTH, |start| SECONDS / start.elapsed().as_secs_f64());
            let size = (self.size as f64 * growth.clamp(1.0, GROWTH)) as usize;
            self.size = size.min(BLOCK.div_ceil(found.density().max(self.width)));
        }
        Some(found)
    }
}

impl<T: Float> fmt::Debug for Blocks<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Blocks").field("queries", &self.queries).finish_non_exhaustive()
    }
}
