use std::fmt;
use std::ops::Range;
use std::time::Instant;

use crate::{Error, Float, Index, IndexError, Neighborhood, Neighborhoods, Points, Search};

/// A block holds about this many neighbours or coordinates. More lets an index order its queries
/// better.
const BLOCK: usize = 1 << 23;
/// A paced block takes about this long. Less lets a job stop sooner, and slows batches down.
const SECONDS: f64 = 0.4;
/// A block has at most this many times the queries of the one before.
const GROWTH: f64 = 16.0;
/// The same for the k nearest, whose memory is known beforehand. Small blocks are slow in a tree.
const GROWTH_OF_NEAREST: f64 = 512.0;
/// A scan would read this many values for the first paced block: a moment under any metric.
const FIRST_WORK: usize = 1 << 24;
/// The same, under the norms that are scanned with vector instructions.
const FIRST_WORK_OF_NORMS: usize = 1 << 31;

/// Stops a block that turns out far larger than was meant, which is then tried again in parts.
pub(crate) fn search_of_block<T: Float>(neighborhood: Neighborhood) -> Search<'static, T> {
    neighborhood.search().capped(4 * BLOCK)
}

type Find<'a, T> = dyn Fn(Range<usize>) -> Result<Neighborhoods<T>, Error> + Send + Sync + 'a;

/// The neighbours of many queries, in order and a block at a time, so that memory stays bounded and
/// the caller can show progress or stop. The blocks' sizes vary, and never change an answer.
#[must_use]
pub struct Blocks<'a, T: Float> {
    search: Box<Find<'a, T>>,
    queries: Range<usize>,
    /// The queries in the next block.
    size: usize,
    /// The neighbours or coordinates that a block aims at.
    budget: usize,
    /// The coordinates of a prepared query.
    width: usize,
    paced: bool,
    growth: f64,
}

impl<'a, T: Float> Blocks<'a, T> {
    /// The neighbours in `index` of `queries`, given row after row, in blocks that take under a
    /// second each. Without queries, those of each of its own rows, without itself.
    pub fn search(
        index: &'a dyn Index<T>,
        queries: Option<&'a [T]>,
        neighborhood: Neighborhood,
    ) -> Self {
        let dimension = index.space().dimension();
        let find = move |part: Range<usize>| {
            let Some(all) = queries else {
                return Ok(index.search_rows(part, search_of_block(neighborhood))?);
            };
            let values = &all[part.start * dimension..all.len().min(part.end * dimension)];
            Ok(index.search_batch(
                &Points::from_slice(values, dimension)?,
                search_of_block(neighborhood),
            )?)
        };
        let search = move |part: Range<usize>| {
            let (first, found): (_, Result<_, Error>) = (part.start, find(part));
            Ok(found.map_err(|error| error.renumber(|row| first + row))?.into())
        };
        let len = queries.map_or(index.len(), |all| all.len().div_ceil(dimension));
        let shape = (index.len(), index.space().width());
        let blocks = Self::new(len, shape, neighborhood, Box::new(search)).paced_for(index);
        // Gathering its own rows may cost an index a pass over all of them, which a block must repay.
        if queries.is_some() { blocks } else { Self { budget: BLOCK.max(index.len()), ..blocks } }
    }

    /// Blocks of `queries` among `rows` points of `width` coordinates, as large as memory allows.
    pub(crate) fn new(
        queries: usize,
        (rows, width): (usize, usize),
        neighborhood: Neighborhood,
        search: Box<Find<'a, T>>,
    ) -> Self {
        let (most, growth) = match neighborhood {
            Neighborhood::Nearest(k) => (k.min(rows), GROWTH_OF_NEAREST),
            Neighborhood::Within(_) => (rows, GROWTH),
        };
        let size = BLOCK.div_ceil(most.max(width));
        Self { search, queries: 0..queries, size, budget: BLOCK, width, paced: false, growth }
    }

    /// Starts with at most `first` queries, and grows only while a block takes little time.
    pub(crate) fn paced(self, first: usize) -> Self {
        Self { size: self.size.min(first).max(1), paced: true, ..self }
    }

    /// Grows slowly, where a few queries can cost far more than the others.
    pub(crate) fn wary(self) -> Self {
        Self { growth: GROWTH, ..self }
    }

    /// Paced, from as many queries as `index` answers in a moment, however little it can discard.
    pub(crate) fn paced_for(self, index: &dyn Index<T>) -> Self {
        let work = if index.space().norm().is_some() { FIRST_WORK_OF_NORMS } else { FIRST_WORK };
        self.paced((work / (index.len().max(1) * index.space().width())).max(16))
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
        if block.len() > 1 && matches!(found, Err(Error::Index(IndexError::ResultTooLarge { .. })))
        {
            // These queries are far more crowded than those before them.
            self.size = block.len().div_ceil(GROWTH as usize);
            return self.next();
        }
        self.queries.start = if found.is_ok() { block.end } else { self.queries.end };
        if let Ok(found) = &found {
            let growth = start.map_or(self.growth, |start| SECONDS / start.elapsed().as_secs_f64());
            let size = (self.size as f64 * growth.clamp(1.0, self.growth)) as usize;
            self.size = size.min(self.budget.div_ceil(found.density().max(self.width)));
        }
        Some(found)
    }
}

impl<T: Float> fmt::Debug for Blocks<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Blocks").field("queries", &self.queries).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_that_finds_too_much_is_tried_again_in_parts() {
        let search = |part: Range<usize>| {
            if part.len() > 3 {
                return Err(IndexError::ResultTooLarge { neighbors: 0 }.into());
            }
            Neighborhoods::<f32>::new(Vec::new(), Vec::new(), vec![0; part.len() + 1])
        };
        let blocks = Blocks::new(100, (100, 1), Neighborhood::Within(1.0), Box::new(search));
        assert_eq!(blocks.map(|block| block.unwrap().len()).sum::<usize>(), 100);
    }
}
