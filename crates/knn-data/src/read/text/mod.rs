//! Text. Delimited text is read a block at a time and parsed on all threads.
//!
//! - `lines` decodes the bytes, and hands out blocks of whole lines.
//! - `records` splits text into records and their fields.
//! - `sample` tries each delimiter on the first records, and `layout` finds the header among them.
//! - `block` cuts a block into chunks, one for each thread at a time, and `chunk` parses one.
//! - `non_data` tells comments, footers and stray quotes from rows.
//! - This file joins the chunks into the table's rows.
//!
//! The other formats' layouts need no guessing. `orange` reads a header above delimited text, and
//! `by_line` reads the rows of `arff`, `libsvm` and `vectors`.

mod arff;
mod block;
pub(super) mod by_line;
mod chunk;
pub(super) mod layout;
mod libsvm;
mod lines;
mod non_data;
mod orange;
mod records;
mod sample;
mod vectors;

use std::borrow::Cow;
use std::iter::repeat_n;

use self::by_line::LineReader;
use self::chunk::{Chunk, Shape};
use self::lines::{Ahead, Lines};
use self::records::{Position, first_line, line_ends};
use self::sample::{Sample, announced, foreign_format, is_binary};
use super::format::Format;
use super::input::Bytes;
use super::lists;
use super::options::{Delimiter, Expect, Header, ReadOptions};
use crate::error::{Error, Problem};
use crate::table::Table;
use crate::table::amount::Amount;
use crate::table::cell::{Decimal, MISSING};
use crate::table::digits::Digits;
use crate::table::omissions::Omitted;
use crate::table::origin::{Marks, Origin};
use crate::table::store::grow;

/// Opens text in whichever format it is.
pub(super) fn open(
    bytes: Bytes,
    options: &ReadOptions,
    expect: Expect<'_>,
    origin: &mut Origin,
) -> Result<Box<dyn Format>, Error> {
    let mut ahead = Ahead::new(bytes, options.encoding);
    let lines = Lines::start(&mut ahead, origin)?;
    let name = origin.file.to_ascii_lowercase();
    let name = name.trim_end_matches(".gz");
    // Checking that text is valid is many times faster than mending it.
    let whole = lines.whole();
    let start = str::from_utf8(whole).map_or_else(|_| String::from_utf8_lossy(whole), Cow::from);
    let is_told = options.delimiter.is_some() || options.header == Header::Present;
    if arff::starts(&start) {
        arff::open(LineReader::resume(lines, ahead), origin)
    } else if let Some(header) = orange::Header::find(&start, name) {
        // Positions in text that had to be mended are not those in the file.
        Text::check(&lines, origin)?;
        Text::open_orange(&header, lines, ahead, origin)
    } else if !is_told && libsvm::starts(&start) {
        libsvm::open(LineReader::resume(lines, ahead), origin)
    } else if let Some(found) = vectors::WordVectors::find(&start, name).filter(|_| !is_told) {
        vectors::open(found, LineReader::resume(lines, ahead), origin)
    } else {
        Text::open(lines, ahead, options, expect, origin)
    }
}

/// Finds the title, the header and the lists in the first rows of a sheet, which are given as CSV.
#[cfg(feature = "workbooks")]
pub(super) fn lay_out_sheet(
    text: &str,
    options: &ReadOptions,
    expect: Expect<'_>,
    origin: &Origin,
) -> Result<(layout::Layout, Vec<Option<usize>>), Error> {
    let mut sample = Sample::new(text, Delimiter::COMMA);
    if sample.records.is_empty() {
        return Err(origin.error(sample.fault.map_or(Problem::NoRows, |fault| fault.0)));
    }
    let layout = layout::find(&mut sample, Decimal::Point, options, expect);
    let layout = layout
        .map_err(|(problem, at, column)| origin.line_error(at.line + 1, Some(column), problem))?;
    let lengths = layout.list_lengths(&sample);
    Ok((layout, lengths))
}

struct Text {
    shape: Shape,
    lines: Lines,
    ahead: Ahead,
    /// How many blank rows are held back. They become rows only if another row follows them.
    blanks: usize,
}

impl Text {
    /// The first lines, unless they are not UTF-8 text or are in a format that is not read.
    fn check<'a>(lines: &'a Lines, origin: &Origin) -> Result<&'a str, Error> {
        let whole = lines.whole();
        let text = str::from_utf8(whole)
            .unwrap_or_else(|_| whole.utf8_chunks().next().map_or("", |chunk| chunk.valid()));
        if let Some(format) = foreign_format(text) {
            return Err(origin.error(Problem::Foreign { format }));
        }
        let is_invalid = text.len() < whole.len();
        // Some programs pad the end of a text file with zeros.
        if (is_invalid || text.trim_end_matches('\0').contains('\0') || text.starts_with('\0'))
            && is_binary(whole)
        {
            return Err(origin.error(Problem::Binary));
        }
        // UTF-16 with no mark has a zero among its first bytes.
        if is_invalid || whole.iter().take(2).any(|&byte| byte == 0) {
            let valid = if is_invalid { text } else { "" };
            return Err(lines.error(origin, line_ends(valid.as_bytes()), None, Problem::Encoding));
        }
        Ok(text)
    }

    fn open_orange(
        header: &orange::Header,
        mut lines: Lines,
        ahead: Ahead,
        origin: &mut Origin,
    ) -> Result<Box<dyn Format>, Error> {
        header.describe(origin)?;
        (origin.has_lines, origin.has_words, origin.is_table) = (true, true, true);
        origin.marks = Marks::POINTS;
        lines.consume(header.end);
        let shape = Shape {
            all_rows: true,
            pads_short_rows: true,
            ..Shape::new(Delimiter::TAB, Decimal::Point, origin.width)
        };
        Ok(Box::new(Self { shape, lines, ahead, blanks: 0 }))
    }

    /// Finds the dialect and the header, and records them in `origin`.
    fn open(
        mut lines: Lines,
        ahead: Ahead,
        options: &ReadOptions,
        expect: Expect<'_>,
        origin: &mut Origin,
    ) -> Result<Box<dyn Format>, Error> {
        let text = Self::check(&lines, origin)?;
        let name = origin.file.to_ascii_lowercase();
        let is_csv =
            [".csv", ".tsv"].iter().any(|ending| name.trim_end_matches(".gz").ends_with(ending));
        let mut sample = match options.delimiter {
            Some(delimiter) => Sample::new(text, delimiter),
            None => detect(text, is_csv, options, expect),
        };
        if sample.records.is_empty() || matches!(sample.fault, Some((Problem::TooManyColumns, _))) {
            return Err(match sample.fault {
                Some((problem, at)) => lines.error(origin, at.line, None, problem),
                None if lines.ended => origin.error(Problem::NoRows),
                None => lines.error(origin, 0, None, Problem::LongLine),
            });
        }
        let (delimiter, decimal) =
            (sample.delimiter, options.decimal.unwrap_or_else(|| sample.decimal()));
        let layout = layout::find(&mut sample, decimal, options, expect)
            .map_err(|(problem, at, column)| lines.error(origin, at.line, Some(column), problem))?;

        origin.form = if layout.width > 1 { delimiter.to_string() } else { "one column".into() };
        if decimal == Decimal::Comma {
            origin.form += ", decimal commas";
        }
        layout.describe(origin);
        (origin.has_lines, origin.has_words, origin.is_table) = (true, true, true);
        origin.only_empty_missing = options.only_empty_missing;
        origin.delimiter = (delimiter != Delimiter::SPACES).then_some(delimiter.0);
        let usual = match delimiter {
            Delimiter::COMMA if layout.width > 1 => Some(Decimal::Point),
            Delimiter::SEMICOLON if layout.width > 1 => Some(Decimal::Comma),
            _ => None,
        };
        origin.marks = Marks { parsed: decimal, is_given: options.decimal.is_some(), usual };
        let (lengths, numeric) = (layout.list_lengths(&sample), layout.numeric_columns(&sample));
        lines.consume(layout.rows);
        let shape = Shape {
            numeric,
            all_rows: options.all_rows,
            margin: layout.margin,
            header: layout.header_line,
            keeps_blank_lines: options.all_rows || matches!(expect, Expect::Like(_)),
            ..Shape::new(delimiter, decimal, layout.width)
        };
        lists::spread(Box::new(Self { shape, lines, ahead, blanks: 0 }), lengths, origin)
    }
}

/// The sample under the likeliest delimiter. A file of one column is not split at the spaces in its
/// words, nor at its decimal commas, nor within its lists.
fn detect<'a>(
    text: &'a str,
    is_csv: bool,
    options: &ReadOptions,
    expect: Expect<'_>,
) -> Sample<'a> {
    if let Some(delimiter) = announced(first_line(text)) {
        return Sample::new(text, delimiter);
    }
    let sample = Sample::detect(text, is_csv);
    let [top, below @ ..] = &sample.records[..] else { return sample };
    if matches!(expect, Expect::Labels) && sample.delimiter == Delimiter::SPACES {
        return Sample::new(text, Delimiter::COMMA);
    }
    if !below.is_empty() && below.iter().all(|row| lists::length(row.text).is_some()) {
        return Sample::new(text, Delimiter::TAB);
    }
    let is_only_feature = matches!(expect, Expect::Like(schema)
        if schema.columns.len() == 1 && schema.columns[0].name.as_deref() == Some(top.text));
    // One word above the rows is the name of their one column. Several are more likely a title.
    let is_name = top.text.starts_with(char::is_alphabetic) && !top.text.contains([' ', ',', '=']);
    let is_told = options.decimal == Some(Decimal::Comma)
        && (top.fields.len() == 1 || Amount::parse(top.text, Decimal::Comma).is_some());
    let has_decimal_commas = sample.delimiter == Delimiter::COMMA
        && (is_told || is_name && options.decimal.is_none())
        && below.iter().all(|row| Amount::parse(row.text, Decimal::Comma).is_some());
    if is_only_feature || has_decimal_commas && sample.width == 2 {
        return Sample::new(text, Delimiter::SEMICOLON);
    }
    sample
}

impl Format for Text {
    /// Judges the file's cells by its first lines, and asks for half as much room again. Room that
    /// is not used costs nothing, whereas cells that outgrow it must be copied.
    fn make_room(&mut self, size: u64, table: &mut Table) -> Result<(), Problem> {
        let start = self.lines.whole();
        if table.rows() == 0 && !self.lines.ended && !start.is_empty() {
            let cells = line_ends(start) as f64 * self.shape.width as f64;
            // A cell takes at least a byte, however many of those lines are blank.
            let density = (1.5 * cells / start.len() as f64).min(1.0);
            // Without that much memory, the table grows as far as it can.
            _ = table.values.wide.reserve((density * size as f64) as usize, true);
        }
        Ok(())
    }

    fn mirror(&mut self, columns: Vec<usize>) {
        self.shape.mirrored = columns;
    }

    fn keep_empty_rows(&mut self) {
        self.shape.keeps_empty_rows = true;
    }

    fn reads_ahead(&self) -> bool {
        true
    }

    fn append(&mut self, table: &mut Table) -> Result<bool, Error> {
        let Self { shape, lines, ahead, blanks } = self;
        let before = table.rows();
        let (next, chunks) = rayon::join(
            || (!lines.ended).then(|| ahead.read()),
            || block::parse(lines.whole(), shape, &mut table.values.wide),
        );
        let mut chunks = chunks.map_err(|problem| table.origin.error(problem))?;

        let mut end = Position::default();
        for (at, (_, chunk)) in chunks.iter_mut().enumerate() {
            end = Position { byte: end.byte + chunk.end.byte, line: end.line + chunk.end.line };
            let Some(problem) = chunk.fault.take() else { continue };
            let footer = (matches!(problem, Problem::Ragged { .. }) && !shape.all_rows)
                .then(|| shape.footer_lines(&lines.whole()[end.byte..]))
                .flatten();
            // An open quote may yet be closed, and what looks like a footer may have rows below it.
            // Both are looked at again with the next block.
            let may_wait = footer.is_some() || matches!(problem, Problem::OpenQuote);
            match footer {
                Some(count) if lines.ended => {
                    table.omissions.add_many(Omitted::Footer, count, lines.line + end.line);
                }
                _ if may_wait && lines.may_finish(end.byte) => {}
                _ => return Err(lines.error(&table.origin, end.line, None, problem)),
            }
            chunks.truncate(at + 1);
            break;
        }
        join(chunks, shape, (before, lines.line), blanks, table)
            .map_err(|problem| table.origin.error(problem))?;
        lines.consume(end);
        let Some(next) = next else {
            if let count @ 1.. = std::mem::take(blanks) {
                let first = lines.line.saturating_sub(count as u64);
                table.omissions.add_many(Omitted::Empty, count, first);
            }
            table.values.wide.finish();
            return Ok(false);
        };
        lines.extend(next, &table.origin).map(|()| true)
    }
}

/// Makes the chunks' cells the table's rows, from this row and line on. Of their blank rows, those
/// at the end are held back and counted in `blanks`.
fn join(
    chunks: Vec<(usize, Chunk)>,
    shape: &Shape,
    (mut row, mut line): (usize, u64),
    blanks: &mut usize,
    table: &mut Table,
) -> Result<(), Problem> {
    let (cells, width) = (&mut table.values.wide, shape.width);
    let last = chunks.iter().rposition(|(_, chunk)| chunk.rows > chunk.trailing_blanks);
    let held = if last.is_some() { std::mem::take(blanks) } else { 0 };
    cells.advance(held * width)?;
    cells[row * width..].rotate_right(held * width);
    cells[row * width..][..held * width].fill(MISSING);
    table.spellings.extend(repeat_n(String::new(), held * shape.mirrored.len()));
    if held > 0 {
        table.origin.numbering.set(row, line.saturating_sub(held as u64));
    }
    row += held;

    for (at, (start, chunk)) in chunks.into_iter().enumerate() {
        let rows = match last {
            Some(last) if at < last => chunk.rows,
            _ => chunk.rows - chunk.trailing_blanks,
        };
        let (from, to, len) = (start + held * width, row * width, rows * width);
        if from != to {
            cells.copy_within(from..from + len, to);
        }
        table.words.adopt(&chunk.words, &mut cells[to..to + len])?;
        if !chunk.digits.is_empty() {
            let more = to + len - table.digits.len();
            grow(&mut table.digits, more)?;
            table.digits.resize(to, Digits::NONE);
            table.digits.extend_from_slice(&chunk.digits[..len]);
        }
        table.omissions.extend(&chunk.omissions, line);
        table.origin.numbering.extend(&chunk.lines, row, rows, line);
        table.spellings.extend(chunk.spellings.into_iter().take(rows * shape.mirrored.len()));
        *blanks += chunk.rows - rows;
        (row, line) = (row + rows, line + chunk.end.line);
    }
    cells.truncate(row * width);
    Ok(())
}
