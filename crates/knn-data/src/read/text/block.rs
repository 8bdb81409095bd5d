//! Shares a block of lines among threads, which write its cells straight into the table.

use memchr::memchr2;
use rayon::prelude::*;

use super::piece::{Piece, Shape};
use super::records::line_ends;
use crate::error::Problem;
use crate::table::store::Store;

/// The bytes that a thread parses at a time.
const PIECE: usize = 1 << 16;

/// Appends the block's cells, and returns its pieces, each with the place of its first cell. A
/// piece has room for a row on each line, so blank lines leave a gap after it.
pub(super) fn parse(
    block: &[u8],
    shape: &Shape,
    cells: &mut Store<f64>,
) -> Result<Vec<(usize, Piece)>, Problem> {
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
    let pieces: Vec<_> = jobs.map(|(text, room)| Piece::parse(text, shape, room)).collect();
    let mut pieces: Vec<_> = starts.into_iter().zip(pieces).collect();

    // A cut may have fallen inside quotes, which spoils every piece after it.
    if let Some(at) = pieces.iter().position(|(_, piece)| piece.fault.is_some())
        && matches!(pieces[at].1.fault, Some(Problem::OpenQuote))
    {
        pieces.truncate(at + 1);
        pieces[at].1.fault = None;
        let done: usize = pieces.iter().map(|(_, piece)| piece.end.byte).sum();
        let start = pieces[at].0 + pieces[at].1.rows * shape.width;
        pieces.push((start, Piece::parse(&block[done..], shape, &mut cells[start..])));
    }
    Ok(pieces)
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

/// Cuts a block at line ends, into pieces of about `PIECE` bytes.
fn cut(mut block: &[u8]) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    while let Some(at) = block.get(PIECE..).and_then(|rest| memchr2(b'\n', b'\r', rest)) {
        let pair = block[PIECE + at..].starts_with(b"\r\n");
        let piece;
        (piece, block) = block.split_at(PIECE + at + 1 + usize::from(pair));
        pieces.push(piece);
    }
    pieces.push(block);
    pieces
}
