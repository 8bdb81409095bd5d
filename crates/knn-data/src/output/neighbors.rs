//! Search results as CSV.

use std::io::{self, Write};
use std::ops::Range;
use std::time::Instant;

use knn_index::{Neighbors, Search};
use rayon::prelude::*;

use super::{WriteError, push_float};
use crate::{Float, Index, IndexError, Queries};

/// The neighbours that a batch aims at. More let an index order its queries better, and use memory.
const BATCH: usize = 1 << 22;
/// The most queries in the first batch.
const FIRST: usize = 1 << 11;
/// How fast batches grow. Those before are the only guide to what one will find, and how soon.
const GROWTH: f64 = 8.0;
/// Batches stop growing when one takes this long, so that progress shows.
const SECONDS: f64 = 0.5;
/// The lines that a thread formats at a time: few enough that their text stays in its cache.
const BLOCK: usize = 1 << 13;
/// The blocks that each thread formats while the round before is written.
const BLOCKS_PER_THREAD: usize = 4;

/// Which neighbours to write.
#[derive(Clone, Copy, Debug)]
pub enum Wanted {
    /// This many of the nearest.
    Nearest(usize),
    /// Those within this radius, once it is rounded to the index's float type.
    Within(f64),
}

/// Searches for each of `queries`, or else for each row without itself, and writes CSV headed
/// `query,rank,row,distance`. Queries and rows count from 0, ranks from 1, and distances round-trip.
///
/// It works in batches on the current rayon pool, so memory grows with neither the queries nor the
/// output. `progress` hears what share of the queries is done.
pub fn write_neighbors<T: Float>(
    index: &dyn Index<T>,
    queries: Option<Queries>,
    wanted: Wanted,
    out: &mut (dyn Write + Send),
    progress: &dyn Fn(f64),
) -> Result<(), WriteError> {
    let (search, most) = match wanted {
        Wanted::Nearest(k) => (Search::nearest(k), k.min(index.len()).max(1)),
        Wanted::Within(radius) => (Search::within(T::from_f64(radius)), index.len().max(1)),
    };
    // Gathering its own rows may cost an index a pass over all of them, which a batch must repay.
    let budget = if queries.is_some() { BATCH } else { BATCH.max(index.len()) };
    let search = search.capped(4 * budget);
    let size = (budget / most).clamp(1, FIRST);
    let texts =
        [(); 2].map(|()| vec![Vec::new(); BLOCKS_PER_THREAD * rayon::current_num_threads()]);
    let mut job =
        Job { out, header: b"query,rank,row,distance\n", written: 0, budget, size, texts };

    if let Some(mut queries) = queries {
        while let Some(batch) = queries.batch()? {
            let (points, places) = queries.features.points::<T>(batch)?;
            index.space().enter(&points).map_err(|error| places.locate(error))?;
            let answer = |range: Range<usize>| {
                if range.len() == points.len() {
                    return index.search_batch(&points, search);
                }
                index.search_batch(&points.select(&Vec::from_iter(range))?, search)
            };
            job.run(points.len(), &answer, &|share| progress(queries.done(share)))?;
        }
    } else {
        job.run(index.len(), &|range| index.search_rows(range, search), progress)?;
    }
    job.out.write_all(job.header)?;
    Ok(job.out.flush()?)
}

struct Job<'a> {
    out: &'a mut (dyn Write + Send),
    /// Held back until there is an answer, so that a refusal writes nothing.
    header: &'static [u8],
    /// The queries so far.
    written: usize,
    /// The neighbours that a batch may find.
    budget: usize,
    /// The queries in the next batch.
    size: usize,
    /// Text being written, and text being formatted. Kept, since fresh buffers fragment the heap.
    texts: [Vec<Vec<u8>>; 2],
}

impl Job<'_> {
    fn run<T: Float>(
        &mut self,
        total: usize,
        answer: &dyn Fn(Range<usize>) -> Result<Neighbors<T>, IndexError>,
        progress: &dyn Fn(f64),
    ) -> Result<(), WriteError> {
        let mut done = 0;
        while done < total {
            let start = Instant::now();
            let batch = done..total.min(done.saturating_add(self.size));
            let neighbors = match answer(batch.clone()) {
                // These queries are far more crowded than those before them.
                Err(IndexError::ResultTooLarge { .. }) if batch.len() > 1 => {
                    self.size = batch.len().div_ceil(GROWTH as usize);
                    continue;
                }
                neighbors => neighbors?,
            };
            let growth = (SECONDS / start.elapsed().as_secs_f64()).clamp(1.0, GROWTH);
            self.out.write_all(std::mem::take(&mut self.header))?;
            write_batch(&neighbors, self.written, &mut self.texts, self.out)?;
            (done, self.written) = (done + neighbors.len(), self.written + neighbors.len());
            let each = neighbors.rows().len().div_ceil(neighbors.len()).max(1);
            self.size = (self.budget / each).clamp(1, (self.size as f64 * growth) as usize);
            progress(done as f64 / total as f64);
        }
        Ok(())
    }
}

fn write_batch<T: Float>(
    neighbors: &Neighbors<T>,
    first_query: usize,
    [ready, next]: &mut [Vec<Vec<u8>>; 2],
    out: &mut (dyn Write + Send),
) -> io::Result<()> {
    let mut blocks = Vec::new();
    let mut start = 0;
    for query in 0..neighbors.len() {
        let lines = neighbors.span(query).end - neighbors.span(start).start;
        if lines >= BLOCK || query + 1 == neighbors.len() {
            blocks.push(start..query + 1);
            start = query + 1;
        }
    }

    let mut write = |texts: &mut [Vec<u8>]| {
        texts.iter_mut().try_for_each(|text| out.write_all(text.drain(..).as_slice()))
    };
    for round in blocks.chunks(ready.len()) {
        let format = || {
            let jobs = next.par_iter_mut().zip(round).with_max_len(1);
            jobs.for_each(|(text, block)| {
                // Neighbouring vectors' lengths share a cache line, so each grows on its own stack.
                *text = lines(std::mem::take(text), neighbors, block.clone(), first_query);
            });
        };
        rayon::join(|| write(ready), format).0?;
        std::mem::swap(ready, next);
    }
    write(ready)
}

fn lines<T: Float>(
    mut text: Vec<u8>,
    neighbors: &Neighbors<T>,
    block: Range<usize>,
    first_query: usize,
) -> Vec<u8> {
    let (mut queries, mut integers) = (itoa::Buffer::new(), itoa::Buffer::new());
    for query in block {
        let number = queries.format(first_query + query).as_bytes();
        for (rank, neighbor) in (1_u32..).zip(neighbors.of(query).iter()) {
            text.extend_from_slice(number);
            text.push(b',');
            for integer in [rank, neighbor.row as u32] {
                text.extend_from_slice(integers.format(integer).as_bytes());
                text.push(b',');
            }
            push_float::<T>(&mut text, neighbor.distance.to_f64());
            text.push(b'\n');
        }
    }
    text
}
