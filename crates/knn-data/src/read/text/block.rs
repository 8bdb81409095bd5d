//! Divides a block of lines among threads, which write its cells straight into the table.

use memchr::memchr2;
use rayon::prelude::*;

use super::chunk::{Chunk, Shape};
use super::records::line_ends;
use crate::error::Problem;
use crate::table::store::Store;

/// The bytes that a thread parses at a time.
const CHUNK: usize = 1 << 16;

/// Appends the block's cells, and returns its chunks, each with the position of its first cell. A
/// chunk has room for a row on each line, so blank lines leave unused room after it.
pub(super) fn parse(
    block: &[u8],
    shape: &Shape,
    cells: &mut Store<f64>,
) -> Result<Vec<(usize, Chunk)>, Problem> {
    let mut starts = vec![cells.len()];
    let texts = cut(block);
    for (at, text) in texts.iter().enumerate() {
        starts.push(starts[at] + most_cells(text, shape));
    }
    cells.advance(starts[texts.len()] - starts[0])?;

    let mut rest = &mut cells[starts[0]..];
    let rooms = starts.windows(2).filter_map(|ends| rest.split_off_mut(..ends[1] - ends[0]));
    let jobs: Vec<_> = texts.into_iter().zip(rooms).collect();
    let jobs = jobs.into_par_iter().with_max_len(1);
    let chunks: Vec<_> = jobs.map(|(text, room)| Chunk::parse(text, shape, room)).collect();
    let mut chunks: Vec<_> = starts.into_iter().zip(chunks).collect();

    // A cut may have fallen inside quotes, which spoils every chunk after it.
    if let Some(at) = chunks.iter().position(|(_, chunk)| chunk.fault.is_some())
        && matches!(chunks[at].1.fault, Some(Problem::OpenQuote))
    {
        chunks.truncate(at + 1);
        chunks[at].1.fault = None;
        let done: usize = chunks.iter().map(|(_, chunk)| chunk.end.byte).sum();
        let start = chunks[at].0 + chunks[at].1.rows * shape.width;
        chunks.push((start, Chunk::parse(&block[done..], shape, &mut cells[start..])));
    }
    Ok(chunks)
}

/// The most cells that the rows in `text` can have.
fn most_cells(text: &[u8], shape: &Shape) -> usize {
    if shape.pads_short_rows {
        let lines =
            text.split(|byte| matches!(byte, b'\n' | b'\r')).filter(|line| !line.is_empty());
        return lines.count().saturating_mul(shape.width);
    }
    let unended = !matches!(text.last(), Some(b'\n' | b'\r'));
    let lines = line_ends(text) as usize + usize::from(unended);
    // Each cell but the last is followed by a delimiter or a line end, so the text's length limits
    // its cells. Without that limit, many blank lines would claim a row's room each.
    lines.saturating_mul(shape.width).min(text.len() + 1)
}

/// Cuts a block at line ends, into chunks of about `CHUNK` bytes.
fn cut(mut block: &[u8]) -> Vec<&[u8]> {
    let mut chunks = Vec::new();
    while let Some(at) = block.get(CHUNK..).and_then(|rest| memchr2(b'\n', b'\r', rest)) {
        let pair = block[CHUNK + at..].starts_with(b"\r\n");
        let chunk;
        (chunk, block) = block.split_at(CHUNK + at + 1 + usize::from(pair));
        chunks.push(chunk);
    }
    chunks.push(block);
    chunks
}
