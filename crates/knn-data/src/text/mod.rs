//! Delimited text, read a block at a time and parsed on all threads.

mod layout;
mod piece;
mod records;
mod sample;

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr2, memchr2_iter, memrchr2};
use rayon::prelude::*;

pub use self::layout::Header;
use self::piece::{Piece, Shape};
pub use self::records::Delimiter;
use self::records::Position;
use self::sample::{FEWEST_RECORDS, Sample, foreign_format};
use crate::cell::Decimal;
use crate::input::Bytes;
use crate::origin::Origin;
use crate::reader::{BATCH, Expect};
use crate::{Error, MAX_LINE, Problem, ReadOptions, Row, Table};

/// The bytes that a thread parses at a time: few enough that their cells stay in its cache.
const PIECE: usize = 1 << 16;

pub(crate) struct Text {
    pub shape: Shape,
    lines: Lines,
    /// Mirrored blank rows, which count only if a row follows them.
    blanks: usize,
    /// Whether the text that the sample came from has been parsed.
    started: bool,
}

impl Text {
    /// Finds the dialect and the header, and records them in `origin`.
    pub fn open(
        bytes: Bytes,
        options: ReadOptions,
        expect: Expect<'_>,
        origin: &mut Origin,
    ) -> Result<Self, Error> {
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(options.encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
        let input = Box::new(decoder.build(bytes));
        let mut lines = Lines { input, buffer: Vec::new(), ended: false, line: 1 };
        lines.fill_sample(origin)?;

        let whole = &lines.buffer[..lines.whole()];
        let text = whole.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        if let Some(format) = foreign_format(text) {
            return Err(origin.error(Problem::Foreign { format }));
        }
        // UTF-16 with no mark, and most binary files, have a zero among their first bytes.
        if text.len() < whole.len() || whole.iter().take(2).any(|&byte| byte == 0) {
            let valid = if text.len() < whole.len() { text } else { "" };
            let at = Position { byte: 0, line: records::line_ends(valid.as_bytes()) };
            return Err(lines.error(origin, at, None, Problem::Encoding));
        }
        let mut sample =
            options.delimiter.map_or_else(|| Sample::detect(text), |mark| Sample::new(text, mark));
        if matches!(expect, Expect::Labels) && sample.delimiter == Delimiter::SPACES {
            sample = Sample::new(text, Delimiter::COMMA);
        }
        if sample.records.is_empty() || matches!(sample.fault, Some((Problem::ManyColumns, _))) {
            return Err(match sample.fault {
                Some((problem, at)) => lines.error(origin, at, None, problem),
                None if lines.ended => origin.error(Problem::NoRows),
                None => lines.error(origin, Position::default(), None, Problem::LongLine),
            });
        }
        let (delimiter, decimal) = (sample.delimiter, sample.decimal());
        let layout = layout::find(&sample, decimal, options.header, expect)
            .map_err(|(problem, at, column)| lines.error(origin, at, Some(column), problem))?;

        origin.form = [
            Some(if layout.width > 1 { delimiter.to_string() } else { "one column".into() }),
            (decimal == Decimal::Comma).then(|| "decimal commas".into()),
            (layout.title > 0).then(|| format!("starting at line {}", layout.title + 1)),
            layout.names.is_none().then(|| "no header".into()),
        ]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(", ");
        (origin.is_text, origin.width) = (true, layout.width);
        origin.header = layout.names.map(Into::into);
        lines.consume(layout.rows);
        let shape = Shape { delimiter, decimal, width: layout.width, mirrored: None };
        Ok(Self { shape, lines, blanks: 0, started: false })
    }

    /// Adds a block's rows to the table. Returns whether there may be more.
    pub fn append(&mut self, table: &mut Table) -> Result<bool, Error> {
        if std::mem::replace(&mut self.started, true) && !self.lines.ended {
            self.lines.fill(&table.origin)?;
        }
        let block = &self.lines.buffer[..self.lines.whole()];
        let parse = |bytes: &&[u8]| Piece::parse(bytes, &self.shape);
        let mut pieces: Vec<_> = match &cut(block)[..] {
            [only] => vec![parse(only)],
            many => many.par_iter().map(parse).collect(),
        };
        // A cut may have fallen inside quotes, which spoils every piece after it.
        if let Some(at) = pieces.iter().position(|p| matches!(p.fault, Some(Problem::OpenQuote))) {
            pieces.truncate(at + 1);
            pieces[at].fault = None;
            let done: usize = pieces.iter().map(|piece| piece.end.byte).sum();
            pieces.push(parse(&&block[done..]));
        }

        if pieces.len() > 1 {
            make_room(&mut table.values.wide, pieces.iter().map(|piece| piece.cells.len()).sum());
        }

        let mut end = Position::default();
        for mut piece in pieces {
            let (fault, line) = (piece.fault.take(), self.lines.line + end.line);
            end = Position { byte: end.byte + piece.end.byte, line: end.line + piece.end.line };
            let unfinished = !self.lines.ended && self.lines.buffer.len() - end.byte <= MAX_LINE;
            match fault {
                Some(Problem::OpenQuote) if unfinished => {}
                Some(problem) => return Err(self.lines.error(&table.origin, end, None, problem)),
                None => {}
            }
            self.add(piece, line, table);
        }
        self.lines.consume(end);
        Ok(!self.lines.ended)
    }

    fn add(&mut self, mut piece: Piece, line: u64, table: &mut Table) {
        let rows = piece.cells.len() / self.shape.width - piece.trailing_blanks;
        if rows > 0 {
            let blank = Piece::blank(std::mem::take(&mut self.blanks), &self.shape);
            piece.cells.truncate(rows * self.shape.width);
            piece.spellings.truncate(rows * self.shape.mirrored.as_ref().map_or(0, Vec::len));
            table.words.adopt(piece.words, &mut piece.cells);
            table.values.wide.extend(blank.cells);
            let first = table.rows();
            table.origin.numbering.extend(&piece.lines, first, rows, line);
            table.values.wide.extend(piece.cells);
            table.spellings.extend(blank.spellings.into_iter().chain(piece.spellings));
        }
        self.blanks += piece.trailing_blanks;
    }
}

/// Has all threads touch the memory for `more` cells. Faulting in fresh pages takes as long as
/// parsing, and would otherwise fall to the one thread that joins the pieces.
fn make_room(cells: &mut Vec<f64>, more: usize) {
    let len = cells.len();
    cells.par_extend(rayon::iter::repeat_n(0.0, more));
    cells.truncate(len);
}

/// Pieces of whole lines.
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

/// Decoded text that is yet to be parsed.
struct Lines {
    input: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    ended: bool,
    /// The line at the buffer's start.
    line: u64,
}

impl Lines {
    fn fill(&mut self, origin: &Origin) -> Result<(), Error> {
        let whole = self.whole();
        if self.buffer.len() - whole > MAX_LINE {
            let at = Position { byte: whole, line: records::line_ends(&self.buffer[..whole]) };
            return Err(self.error(origin, at, None, Problem::LongLine));
        }
        let read = self.input.by_ref().take(BATCH as u64).read_to_end(&mut self.buffer);
        self.ended = read.map_err(|error| origin.error(error))? < BATCH;
        Ok(())
    }

    /// Reads on until a few lines are whole, however long they are.
    fn fill_sample(&mut self, origin: &Origin) -> Result<(), Error> {
        let enough = |buffer: &[u8]| memchr2_iter(b'\n', b'\r', buffer).nth(2 * FEWEST_RECORDS);
        while !self.ended && enough(&self.buffer).is_none() {
            self.fill(origin)?;
        }
        Ok(())
    }

    /// The length of the whole lines. A carriage return at the very end may be half of a line end.
    fn whole(&self) -> usize {
        let settled = self.buffer.strip_suffix(b"\r").unwrap_or(&self.buffer);
        match self.ended {
            true => self.buffer.len(),
            false => memrchr2(b'\n', b'\r', settled).map_or(0, |last| last + 1),
        }
    }

    fn consume(&mut self, to: Position) {
        self.buffer.drain(..to.byte);
        self.line += to.line;
    }

    fn error(&self, origin: &Origin, at: Position, column: Option<usize>, why: Problem) -> Error {
        Error { place: origin.place(Some(Row::Line(self.line + at.line)), column), problem: why }
    }
}
