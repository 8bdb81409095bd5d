//! Search results as CSV, which is formatted on all threads.

use std::io::{self, Write};
use std::ops::Range;

use knn_model::{Float, Neighbors};
use rayon::prelude::*;

use super::neighbors::{Endings, Naming};
use super::sink::Sink;
use super::{push_float, write_if_full};

/// The lines that a thread formats at a time: few enough that their text stays in its cache.
const BLOCK: usize = 1 << 13;
/// The blocks that each thread formats while the round before is written.
const BLOCKS_PER_THREAD: usize = 4;

pub(super) struct CsvSink<'a> {
    out: &'a mut (dyn Write + Send),
    /// It is held back until there is an answer, so that a refusal writes nothing.
    header: Vec<u8>,
    /// Text being written, and text being formatted. Kept, since fresh buffers fragment the heap.
    texts: [Vec<Vec<u8>>; 2],
}

impl<'a> CsvSink<'a> {
    pub fn new(out: &'a mut (dyn Write + Send), header: Vec<u8>) -> Self {
        let texts =
            [(); 2].map(|()| vec![Vec::new(); BLOCKS_PER_THREAD * rayon::current_num_threads()]);
        Self { out, header, texts }
    }
}

impl<T: Float> Sink<T> for CsvSink<'_> {
    fn neighbors(&mut self, found: &Neighbors<T>, naming: Naming<'_>) -> io::Result<()> {
        self.out.write_all(&std::mem::take(&mut self.header))?;
        write_block(found, naming, &mut self.texts, self.out)
    }

    fn counts(&mut self, first: usize, counts: &[usize], queries: &Endings) -> io::Result<()> {
        let (mut text, mut integers) = (std::mem::take(&mut self.header), itoa::Buffer::new());
        for (query, &count) in counts.iter().enumerate() {
            text.extend_from_slice(integers.format(queries.id(first + query)).as_bytes());
            text.push(b',');
            text.extend_from_slice(integers.format(count).as_bytes());
            text.extend_from_slice(queries.of(query));
            text.push(b'\n');
            write_if_full(&mut text, self.out)?;
        }
        self.out.write_all(&text)
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.out.write_all(&self.header)?;
        self.out.flush()
    }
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
        let number = queries.format(naming.queries.id(naming.first_query + query)).as_bytes();
        let in_batch = naming.first_query + query - naming.batch_start;
        for (rank, neighbor) in (1..).zip(neighbors.of(query).iter()) {
            text.extend_from_slice(number);
            text.push(b',');
            for integer in [rank, naming.rows.id(neighbor.row)] {
                text.extend_from_slice(integers.format(integer).as_bytes());
                text.push(b',');
            }
            push_float::<T>(&mut text, neighbor.distance.to_f64());
            if !naming.queries.is_empty() || !naming.rows.is_empty() {
                text.extend_from_slice(naming.queries.of(in_batch));
                text.extend_from_slice(naming.rows.of(neighbor.row));
            }
            text.push(b'\n');
        }
    }
    text
}
