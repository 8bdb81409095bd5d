//! Search results as CSV.

use std::io::{self, Write};
use std::ops::Range;

use knn_index::{Neighbors, Search};
use rayon::prelude::*;

use crate::{Float, Index, IndexError, Points};

/// The neighbours that a batch aims at. More let an index order its queries better, and use memory.
const BATCH: usize = 1 << 22;
/// How fast a radius search's batches grow. Those before are the only guide to what one will find.
const GROWTH: usize = 4;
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

/// Why search results could not be written.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// The search was refused.
    #[error(transparent)]
    Search(#[from] IndexError),
    /// The output was.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Searches for each of `queries`, or else for each row without itself, and writes CSV headed
/// `query,rank,row,distance`. Queries and rows count from 0, ranks from 1, and distances round-trip.
///
/// It works in batches on the current rayon pool, so memory does not grow with the output. Nothing
/// is written if the queries or the search are refused.
pub fn write_neighbors<T: Float>(
    index: &dyn Index<T>,
    queries: Option<&Points<T>>,
    wanted: Wanted,
    mut out: impl Write + Send,
) -> Result<(), WriteError> {
    let (search, most) = match wanted {
        Wanted::Nearest(k) => (Search::nearest(k), k.min(index.len()).max(1)),
        Wanted::Within(radius) => (Search::within(T::from_f64(radius)), index.len().max(1)),
    };
    let answer = |range: Range<usize>| match queries {
        None => index.search_rows(range, search),
        Some(queries) => {
            let dimension = queries.dimension();
            let values = &queries.as_slice()[range.start * dimension..range.end * dimension];
            index.search_batch(&Points::from_slice(values, dimension)?, search)
        }
    };
    queries.map(|all| index.space().enter(all)).transpose().map_err(IndexError::from)?;
    answer(0..0)?;
    out.write_all(b"query,rank,row,distance\n")?;

    let total = queries.map_or(index.len(), Points::len);
    // Gathering its own rows may cost an index a pass over all of them, which a batch must repay.
    let batch = BATCH.max(index.len());
    let (mut done, mut size) = (0, batch / most);
    while done < total {
        let neighbors = answer(done..total.min(done + size))?;
        write_batch(&neighbors, done, &mut out)?;
        done += neighbors.len();
        let each = neighbors.rows().len().div_ceil(neighbors.len()).max(1);
        size = (batch / each).min(size.saturating_mul(GROWTH));
    }
    Ok(out.flush()?)
}

fn write_batch<T: Float>(
    neighbors: &Neighbors<T>,
    first_query: usize,
    out: &mut (impl Write + Send),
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

    let per_round = blocks.len().clamp(1, BLOCKS_PER_THREAD * rayon::current_num_threads());
    let (mut ready, mut next) = (vec![Vec::new(); per_round], vec![Vec::new(); per_round]);
    let mut write = |texts: &mut [Vec<u8>]| {
        texts.iter_mut().try_for_each(|text| out.write_all(text.drain(..).as_slice()))
    };
    for round in blocks.chunks(per_round) {
        let format = || {
            let jobs = next.par_iter_mut().zip(round).with_max_len(1);
            jobs.for_each(|(text, block)| {
                // Neighbouring vectors' lengths share a cache line, so each grows on its own stack.
                *text = lines(std::mem::take(text), neighbors, block.clone(), first_query);
            });
        };
        rayon::join(|| write(&mut ready), format).0?;
        std::mem::swap(&mut ready, &mut next);
    }
    write(&mut ready)
}

fn lines<T: Float>(
    mut text: Vec<u8>,
    neighbors: &Neighbors<T>,
    block: Range<usize>,
    first_query: usize,
) -> Vec<u8> {
    let (mut queries, mut integers) = (itoa::Buffer::new(), itoa::Buffer::new());
    let mut floats = zmij::Buffer::new();
    for query in block {
        let number = queries.format(first_query + query).as_bytes();
        for (rank, neighbor) in (1_u32..).zip(neighbors.of(query).iter()) {
            text.extend_from_slice(number);
            text.push(b',');
            for integer in [rank, neighbor.row as u32] {
                text.extend_from_slice(integers.format(integer).as_bytes());
                text.push(b',');
            }
            let distance = neighbor.distance.to_f64();
            let digits = match size_of::<T>() {
                4 => floats.format(distance as f32),
                _ => floats.format(distance),
            };
            text.extend_from_slice(digits.as_bytes());
            text.push(b'\n');
        }
    }
    text
}
