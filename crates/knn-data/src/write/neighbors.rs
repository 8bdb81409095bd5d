//! Search results as CSV.

use std::io::{self, Write};
use std::ops::Range;

use knn_model::index::stream::Blocks;
use knn_model::{Error as ModelError, Float, Index, IndexError, Neighbors, Search};
use rayon::prelude::*;

use super::{Escaping, WriteError, each_batch, push_float, reporting, write_if_full};
use crate::columns::queries::Queries;

/// The lines that a thread formats at a time: few enough that their text stays in its cache.
const BLOCK: usize = 1 << 13;
/// The blocks that each thread formats while the round before is written.
const BLOCKS_PER_THREAD: usize = 4;

/// Searches for each of `queries`, or else for each row without itself, and writes CSV headed
/// `query,rank,row,distance`. Queries and rows count from 0, ranks from 1, and distances round-trip.
///
/// It works in batches on the current rayon pool, so memory grows with neither the queries nor the
/// output. `progress` is told what fraction of the queries is done. A
/// [`Lookup`](crate::lookup::Lookup) can also write the files' own columns.
pub fn write_neighbors<T: Float>(
    index: &dyn Index<T>,
    queries: Option<Queries>,
    search: Search<'_, T>,
    out: &mut (dyn Write + Send),
    progress: impl Fn(f64) + Send + Sync + 'static,
) -> Result<(), WriteError> {
    let mut writer = NeighborWriter::new(out, &[], Some(&[]), &Escaping::default());
    let none = Endings::default();
    if let Some(mut queries) = queries {
        each_batch(&mut queries, progress, |queries, batch, progress| {
            let (points, locator) = queries.features.points::<T>(batch)?;
            index.space().enter(&points).map_err(|error| locator.locate(error))?;
            writer.write(index.stream(&points, search.watch(progress)), &none, &none)
        })?;
    } else {
        let progress = reporting(index.len(), progress);
        writer.write(index.stream_rows(search.watch(&progress)), &none, &none)?;
    }
    writer.finish()
}

/// For each of some rows, the fields that it adds to the end of a line. They are escaped once, since
/// a row may be on many lines.
#[derive(Default)]
pub(crate) struct Endings {
    text: Vec<u8>,
    /// Where each row's fields start, then where the last one's end. It is empty if there are none.
    starts: Vec<usize>,
    /// How many of each row's fields were changed. It stops short where no more are.
    changed: Vec<usize>,
    escaping: Escaping,
}

impl Endings {
    pub fn new<'a, F>(rows: usize, escaping: &Escaping, fields: impl Fn(usize) -> F) -> Self
    where
        F: Iterator<Item = &'a str>,
    {
        let mut this = Self { escaping: escaping.clone(), ..Self::default() };
        this.starts.extend((rows > 0).then_some(0));
        for row in 0..rows {
            for field in fields(row) {
                this.text.push(b',');
                if escaping.format(&mut this.text, field, b',') {
                    this.changed.resize(row + 1, 0);
                    this.changed[row] += 1;
                }
            }
            this.starts.push(this.text.len());
        }
        this
    }

    /// A row's fields, which are about to be written once.
    #[inline]
    fn of(&self, row: usize) -> &[u8] {
        self.escaping.count(self.changed.get(row).copied().unwrap_or(0));
        self.starts.get(row..row + 2).map_or(&[], |span| &self.text[span[0]..span[1]])
    }
}

/// Writes the answers to one batch of queries after another, under one header.
pub(crate) struct NeighborWriter<'a> {
    out: &'a mut (dyn Write + Send),
    /// It is held back until there is an answer, so that a refusal writes nothing.
    header: Vec<u8>,
    /// Text being written, and text being formatted. Kept, since fresh buffers fragment the heap.
    texts: [Vec<Vec<u8>>; 2],
    /// The queries that have been answered.
    pub written: usize,
    /// Whether each query gets one line, with the number of its neighbours.
    only_counts: bool,
}

impl<'a> NeighborWriter<'a> {
    /// The lines will end with these columns of the `queries`, and then with these of the `rows`.
    /// Without `rows`, each query gets one line with its number of neighbours.
    pub fn new(
        out: &'a mut (dyn Write + Send),
        queries: &[String],
        rows: Option<&[String]>,
        escaping: &Escaping,
    ) -> Self {
        let only_counts = rows.is_none();
        let own: &[_] =
            if only_counts { &["query", "count"] } else { &["query", "rank", "row", "distance"] };
        let own = own.iter().map(ToString::to_string);
        let rows = rows.unwrap_or_default().iter().cloned();
        let queries = queries.iter().map(|title| format!("query_{title}"));
        let header = escaping.unique_titles(own.chain(queries).chain(rows));
        let texts =
            [(); 2].map(|()| vec![Vec::new(); BLOCKS_PER_THREAD * rayon::current_num_threads()]);
        Self { out, header, texts, written: 0, only_counts }
    }

    /// Writes the counts of a batch, whose queries have these endings.
    pub fn write_counts(
        &mut self,
        counts: Result<Vec<usize>, IndexError>,
        queries: &Endings,
    ) -> Result<(), WriteError> {
        let counts = counts.map_err(ModelError::from)?;
        let (mut text, mut integers) = (std::mem::take(&mut self.header), itoa::Buffer::new());
        for (query, &count) in counts.iter().enumerate() {
            text.extend_from_slice(integers.format(self.written + query).as_bytes());
            text.push(b',');
            text.extend_from_slice(integers.format(count).as_bytes());
            text.extend_from_slice(queries.of(query));
            text.push(b'\n');
            write_if_full(&mut text, self.out)?;
        }
        self.written += counts.len();
        Ok(self.out.write_all(&text)?)
    }

    /// Writes the answers to a batch, whose queries have the first of these endings.
    pub fn write<T: Float>(
        &mut self,
        blocks: Blocks<'_, Neighbors<T>>,
        queries: &Endings,
        rows: &Endings,
    ) -> Result<(), WriteError> {
        if self.only_counts {
            let lengths = |found: Neighbors<T>| Vec::from_iter(found.iter().map(|list| list.len()));
            let counts: Result<Vec<_>, _> = blocks.map(|found| found.map(lengths)).collect();
            return self.write_counts(counts.map(|blocks| blocks.concat()), queries);
        }
        let batch_start = self.written;
        for found in blocks {
            let found = found.map_err(ModelError::from)?;
            self.out.write_all(&std::mem::take(&mut self.header))?;
            let naming = Naming { first_query: self.written, batch_start, queries, rows };
            write_block(&found, naming, &mut self.texts, self.out)?;
            self.written += found.len();
        }
        Ok(())
    }

    pub fn finish(self) -> Result<(), WriteError> {
        self.out.write_all(&self.header)?;
        Ok(self.out.flush()?)
    }
}

/// What a block's queries, and the rows, are called.
#[derive(Clone, Copy)]
struct Naming<'a> {
    /// The number of the block's first query.
    first_query: usize,
    /// The number of the query that has the first of the endings in `queries`.
    batch_start: usize,
    queries: &'a Endings,
    rows: &'a Endings,
}

fn write_block<T: Float>(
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
        let in_batch = naming.first_query + query - naming.batch_start;
        for (rank, neighbor) in (1_u32..).zip(neighbors.of(query).iter()) {
            text.extend_from_slice(number);
            text.push(b',');
            for integer in [rank, neighbor.row as u32] {
                text.extend_from_slice(integers.format(integer).as_bytes());
                text.push(b',');
            }
            push_float::<T>(&mut text, neighbor.distance.to_f64());
            if !naming.queries.starts.is_empty() || !naming.rows.starts.is_empty() {
                text.extend_from_slice(naming.queries.of(in_batch));
                text.extend_from_slice(naming.rows.of(neighbor.row));
            }
            text.push(b'\n');
        }
    }
    text
}
