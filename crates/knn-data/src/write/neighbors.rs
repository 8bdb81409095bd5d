//! Search results as CSV.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use knn_model::index::stream::Blocks;
use knn_model::{Error as ModelError, Float, Index, Neighbors, Search};
use rayon::prelude::*;

use super::{WriteError, progress_within, push_float, push_text};
use crate::columns::queries::Queries;

/// The lines that a thread formats at a time: few enough that their text stays in its cache.
const BLOCK: usize = 1 << 13;
/// The blocks that each thread formats while the round before is written.
const BLOCKS_PER_THREAD: usize = 4;

/// Searches for each of `queries`, or else for each row without itself, and writes CSV headed
/// `query,rank,row,distance`. Queries and rows count from 0, ranks from 1, and distances round-trip.
///
/// It works in batches on the current rayon pool, so memory grows with neither the queries nor the
/// output. `progress` is told what share of the queries is done.
pub fn write_neighbors<T: Float>(
    index: &dyn Index<T>,
    queries: Option<Queries>,
    search: Search<'_, T>,
    out: &mut (dyn Write + Send),
    progress: impl Fn(f64) + Send + Sync + 'static,
) -> Result<(), WriteError> {
    write_named_neighbors(index, &[], queries, search, out, progress)
}

/// Does what [`write_neighbors`] does, for rows that have these [`names`](crate::Dataset::row_words).
/// A column `query_word` follows if the queries have names, and then `word` if the rows do.
pub fn write_named_neighbors<T: Float>(
    index: &dyn Index<T>,
    names: &[String],
    queries: Option<Queries>,
    search: Search<'_, T>,
    out: &mut (dyn Write + Send),
    progress: impl Fn(f64) + Send + Sync + 'static,
) -> Result<(), WriteError> {
    let has_query_names = queries.as_ref().map_or(!names.is_empty(), Queries::has_row_words);
    let header = format!(
        "query,rank,row,distance{}{}\n",
        if has_query_names { ",query_word" } else { "" },
        if names.is_empty() { "" } else { ",word" }
    );
    // Held back until there is an answer, so that a refusal writes nothing.
    let mut header = header.as_bytes();
    // Text being written, and text being formatted. Kept, since fresh buffers fragment the heap.
    let mut texts =
        [(); 2].map(|()| vec![Vec::new(); BLOCKS_PER_THREAD * rayon::current_num_threads()]);
    let (mut written, progress) = (0, Arc::new(progress));
    let mut write = |blocks: Blocks<'_, Neighbors<T>>, mut query_names: &[String]| {
        for found in blocks {
            let found = found.map_err(ModelError::from)?;
            out.write_all(std::mem::take(&mut header))?;
            let naming = Naming { first_query: written, queries: query_names, rows: names };
            write_batch(&found, naming, &mut texts, out)?;
            query_names = query_names.get(found.len()..).unwrap_or_default();
            written += found.len();
        }
        Ok::<_, WriteError>(())
    };
    if let Some(mut queries) = queries {
        while let Some(batch) = queries.batch()? {
            let query_names = batch.row_words();
            let (points, places) = queries.features.points::<T>(batch)?;
            index.space().enter(&points).map_err(|error| places.locate(error))?;
            let progress = progress_within(queries.span, points.len(), &progress);
            write(index.stream(&points, search.watch(&progress)), &query_names)?;
        }
    } else {
        let progress = progress_within((0.0, 1.0), index.len(), &progress);
        write(index.stream_rows(search.watch(&progress)), names)?;
    }
    out.write_all(header)?;
    Ok(out.flush()?)
}

/// What a batch's queries, and the rows, are called. Either list of names may be empty.
#[derive(Clone, Copy)]
struct Naming<'a> {
    first_query: usize,
    queries: &'a [String],
    rows: &'a [String],
}

fn write_batch<T: Float>(
    neighbors: &Neighbors<T>,
    naming: Naming<'_>,
    [ready, next]: &mut [Vec<Vec<u8>>; 2],
    out: &mut (dyn Write + Send),
) -> io::Result<()> {
    let (mut blocks, mut start, mut held) = (Vec::new(), 0, 0);
    for query in 0..neighbors.len() {
        held += neighbors.of(query).rows.len();
        if held >= BLOCK || query + 1 == neighbors.len() {
            blocks.push(start..query + 1);
            (start, held) = (query + 1, 0);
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
                *text = lines(std::mem::take(text), neighbors, block.clone(), naming);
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
    naming: Naming<'_>,
) -> Vec<u8> {
    let (mut queries, mut integers) = (itoa::Buffer::new(), itoa::Buffer::new());
    for query in block {
        let number = queries.format(naming.first_query + query).as_bytes();
        for (rank, neighbor) in (1_u32..).zip(neighbors.of(query).iter()) {
            text.extend_from_slice(number);
            text.push(b',');
            for integer in [rank, neighbor.row as u32] {
                text.extend_from_slice(integers.format(integer).as_bytes());
                text.push(b',');
            }
            push_float::<T>(&mut text, neighbor.distance.to_f64());
            for name in naming.queries.get(query).into_iter().chain(naming.rows.get(neighbor.row)) {
                text.push(b',');
                push_text(&mut text, name);
            }
            text.push(b'\n');
        }
    }
    text
}
