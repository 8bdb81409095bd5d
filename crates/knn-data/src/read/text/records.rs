//! Splits text into records and fields.
//!
//! The `csv` crate is not used because real files need what it lacks: runs of spaces as a
//! delimiter, quotes after padding, true line numbers, and a refusal of quotes left open.

use std::borrow::Cow;

use memchr::{memchr_iter, memchr3, memchr3_iter};

use crate::error::Problem;
use crate::limits::{MAX_COLUMNS, MAX_LINE};
use crate::read::options::Delimiter;
use crate::table::cell::{Decimal, short_number};
use crate::table::digits::Digits;

/// A position in text: the bytes and the line ends before it.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::read) struct Position {
    pub byte: usize,
    pub line: u64,
}

/// Receives a record's fields one by one. Only `text` is needed; the others are shortcuts.
pub(super) trait Fields<'a> {
    fn text(&mut self, field: Cow<'a, str>);

    /// Takes a field that was in quotes, with any padding that was inside them.
    fn quoted(&mut self, field: Cow<'a, str>) {
        self.text(without_padding(field));
    }

    /// Takes a field whose value was found along with its end.
    fn number(&mut self, _number: (f64, Digits), field: impl FnOnce() -> &'a str) {
        self.text(field().into());
    }

    /// Lends the room for the next fields' values to `fill`, which says how many it wrote.
    fn numbers(&mut self, _fill: impl FnOnce(&mut [f64], &mut [Digits]) -> usize) {}
}

impl<'a> Fields<'a> for Vec<Cow<'a, str>> {
    fn text(&mut self, field: Cow<'a, str>) {
        self.push(field);
    }
}

pub(super) struct Records<'a> {
    text: &'a str,
    delimiter: u8,
    /// The decimal mark. It is `None` if the delimiter could be part of a number, since numbers can
    /// then not be read while their field's end is sought.
    mark: Option<u8>,
    /// Where the next record starts.
    pub at: Position,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, delimiter: Delimiter, decimal: Decimal) -> Self {
        let mark = Some(decimal.mark()).filter(|&mark| ![mark, b'-'].contains(&delimiter.0));
        Self { text, delimiter: delimiter.0, mark, at: Position::default() }
    }

    pub fn is_done(&self) -> bool {
        self.at.byte == self.text.len()
    }

    /// The text that has been read, from this byte on.
    pub fn since(&self, byte: usize) -> &'a str {
        &self.text[byte..self.at.byte]
    }

    /// Passes over the next line if it is `header`, as it is where files were joined. Each of those
    /// may have brought its own byte-order mark.
    #[inline]
    pub fn skip_header(&mut self, header: &str) -> bool {
        let rest = self.rest().strip_prefix('\u{feff}').unwrap_or(self.rest());
        let is_header = rest.as_bytes().first() == header.as_bytes().first()
            && rest.strip_prefix(header).is_some_and(|after| first_line(after).is_empty());
        if is_header {
            self.skip_line();
        }
        is_header
    }

    /// The text that is yet to be read.
    #[inline]
    pub fn rest(&self) -> &'a str {
        &self.text[self.at.byte..]
    }

    pub fn skip_line(&mut self) {
        let (rest, length) = (self.rest(), first_line(self.rest()).len());
        let ending = if rest[length..].starts_with("\r\n") { 2 } else { 1 };
        self.at.byte += rest.len().min(length + ending);
        self.at.line += 1;
    }

    /// Hands the next record's fields to `take`, without their quotes and padding. A blank line has
    /// one empty field. After an error, the position is still the record's start.
    #[inline]
    pub fn read(&mut self, take: &mut impl Fields<'a>) -> Result<(), Problem> {
        let (bytes, delimiter) = (self.text.as_bytes(), self.delimiter);
        let Position { byte: mut at, mut line } = self.at;
        let spaces = delimiter == b' ';
        for _ in 0..MAX_COLUMNS {
            at = self.past_padding(at);
            if bytes.get(at) == Some(&b'"') {
                // A file whose numbers are all in quotes is read twice as fast with this case.
                if let (close, Some(number)) = self.number(at + 1)
                    && bytes[close..].starts_with(&[b'"', delimiter])
                    && !spaces
                {
                    take.number(number, || &self.text[at + 1..close]);
                    at = close + 2;
                    continue;
                }
                let (field, end, lines) = self.quoted(at)?;
                take.quoted(field);
                (at, line) = (end, line + lines);
            } else {
                let (start, (mut digits, mut number)) = (at, self.number(at));
                // Most fields of most files are read in this loop. It reads pixels 1.7 to 2.1 times as
                // fast, and numbers of five digits 1.2 times.
                take.numbers(|cells, written| {
                    let written = &mut written[..cells.len()];
                    let mut count = 0;
                    while let Some((cell, (value, how))) = cells.get_mut(count).zip(number)
                        && bytes.get(digits) == Some(&delimiter)
                        && !spaces
                    {
                        *cell = value;
                        written[count] = how;
                        count += 1;
                        at = digits + 1;
                        while let Some(cell) = cells.get_mut(count)
                            && let Some((length, value)) = small_field(&bytes[at..], delimiter)
                        {
                            *cell = value;
                            written[count] = Digits::NONE;
                            count += 1;
                            at += length + 1;
                        }
                        (digits, number) = self.number(at);
                    }
                    count
                });
                // What stopped it may be padding or a quote.
                if at > start && digits == at {
                    continue;
                }
                let end = self.field_end(digits);
                match number {
                    Some(number) if end == digits => take.number(number, || &self.text[at..end]),
                    _ => take.text(unpadded(&self.text[at..end]).into()),
                }
                at = end;
            }
            if spaces {
                at = self.past_padding(at);
            }
            let end = match bytes[at..] {
                [b'\r', b'\n', ..] => at + 2,
                [b'\r' | b'\n', ..] => at + 1,
                [] => at,
                _ => {
                    at += usize::from(!spaces);
                    continue;
                }
            };
            if at - self.at.byte > MAX_LINE {
                return Err(Problem::LongLine);
            }
            self.at = Position { byte: end, line: line + 1 };
            return Ok(());
        }
        Err(Problem::TooManyColumns)
    }

    /// The end of any number that starts at `at`, and its value if that is quick to find.
    #[inline(always)]
    fn number(&self, at: usize) -> (usize, Option<(f64, Digits)>) {
        let Some(mark) = self.mark else { return (at, None) };
        let (length, number) = short_number(&self.text.as_bytes()[at..], mark);
        (at + length, number)
    }

    #[inline(always)]
    fn past_padding(&self, mut at: usize) -> usize {
        let pads = |&byte: &u8| byte == b' ' || byte == b'\t' && self.delimiter != b'\t';
        while self.text.as_bytes().get(at).is_some_and(pads) {
            at += 1;
        }
        at
    }

    #[inline(always)]
    fn field_end(&self, start: usize) -> usize {
        let rest = &self.text.as_bytes()[start..];
        let other = if self.delimiter == b' ' { b'\t' } else { self.delimiter };
        let ends = |byte: u8| {
            (byte == self.delimiter) | (byte == other) | (byte == b'\n') | (byte == b'\r')
        };
        start + rest.iter().position(|&byte| ends(byte)).unwrap_or(rest.len())
    }

    /// The field whose opening quote is at `start`, its end, and the line ends within it.
    fn quoted(&self, start: usize) -> Result<(Cow<'a, str>, usize, u64), Problem> {
        let bytes = self.text.as_bytes();
        let (mut close, mut doubled, mut lines) = (start + 1, false, 0);
        let mut has_backslash = false;
        loop {
            close += memchr3(b'"', b'\n', b'\r', &bytes[close..]).ok_or(Problem::OpenQuote)?;
            if bytes[close - 1..].starts_with(b"\\\"")
                && !std::mem::replace(&mut has_backslash, true)
                && let Some((field, end)) = self.backslashed(start)
            {
                return Ok((field.into(), end, 0));
            }
            match bytes[close..] {
                [b'"', b'"', ..] => (close, doubled) = (close + 2, true),
                [b'"', ..] => break,
                [b'\r', b'\n', ..] => (close, lines) = (close + 2, lines + 1),
                _ => (close, lines) = (close + 1, lines + 1),
            }
        }
        let (inner, end) = (&self.text[start + 1..close], self.field_end(close + 1));
        if end == close + 1 || self.text[close + 1..end].trim().is_empty() {
            let field = if doubled { inner.replace("\"\"", "\"").into() } else { inner.into() };
            Ok((field, end, lines))
        } else if lines == 0 {
            // The quotes are part of the text, as in: "Big" Joe
            Ok((self.text[start..end].trim().into(), end, 0))
        } else {
            Err(Problem::StrayQuote)
        }
    }

    /// Reads a quoted field as R's `write.table` writes it, with a backslash before each quote
    /// inside. That must close it where a field ends, which it does not in `"C:\data\","next"`.
    fn backslashed(&self, start: usize) -> Option<(String, usize)> {
        let (inner, bytes) = (&self.text[start + 1..], &self.text.as_bytes()[start..]);
        let mut stops = memchr3_iter(b'"', b'\n', b'\r', inner.as_bytes());
        let close = stops.find(|&at| !bytes[at..].starts_with(b"\\\""))?;
        let end = start + close + 2;
        let closes = inner[close..].starts_with('"') && self.field_end(end) == end;
        closes.then(|| (unpadded(&inner[..close]).replace("\\\"", "\""), end))
    }
}

/// The length and value of a field that is a whole number under 1,000, as pixels and counts are. The
/// delimiter is looked for first, because in a file of longer numbers it is reliably not there.
/// Pixels are read 1.5 times as fast with this.
#[inline(always)]
fn small_field(text: &[u8], delimiter: u8) -> Option<(usize, f64)> {
    let &[first, second, third, fourth] = text.first_chunk()?;
    let digit = |byte: u8| char::from(byte).to_digit(10);
    let leading = || digit(first).filter(|&digit| digit > 0);
    let (length, value) = if second == delimiter {
        (1, digit(first)?)
    } else if third == delimiter {
        (2, 10 * leading()? + digit(second)?)
    } else if fourth == delimiter {
        (3, 100 * leading()? + 10 * digit(second)? + digit(third)?)
    } else {
        return None;
    };
    Some((length, value.into()))
}

/// Whether text starts with a `#` that stands alone or before a space.
#[inline]
pub(super) fn is_comment(text: &str) -> bool {
    matches!(text.as_bytes(), [b'#'] | [b'#', b' ' | b'\n' | b'\r', ..])
}

pub(super) fn first_line(text: &str) -> &str {
    text.split(['\n', '\r']).next().unwrap_or_default()
}

#[inline]
pub(super) fn unpadded(field: &str) -> &str {
    match field.as_bytes() {
        [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~'] => field,
        _ => field.trim_matches(|letter: char| letter.is_whitespace() || letter == '\0'),
    }
}

#[inline]
fn without_padding(field: Cow<'_, str>) -> Cow<'_, str> {
    match field {
        Cow::Borrowed(field) => unpadded(field).into(),
        Cow::Owned(field) => unpadded(&field).to_owned().into(),
    }
}

/// Counts the lines that end in a line feed, a carriage return or both.
pub(super) fn line_ends(bytes: &[u8]) -> u64 {
    let alone = memchr_iter(b'\r', bytes).filter(|&at| bytes.get(at + 1) != Some(&b'\n'));
    (memchr_iter(b'\n', bytes).count() + alone.count()) as u64
}
