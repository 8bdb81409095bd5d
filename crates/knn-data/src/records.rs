//! Splits a stream of delimited text into records, each with its line number.

use std::io::{BufRead, Chain};

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use crate::Problem;

/// Holds one record at a time. `csv_core` is driven directly because the `csv` crate's line numbers
/// are off after blank lines and carriage returns, and it accepts a quote that is never closed.
pub(crate) struct Records<R> {
    input: Chain<R, &'static [u8]>,
    parser: Reader,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    width: usize,
    /// The line on which the record starts.
    line: u64,
    lines: LineCount,
}

impl<R: BufRead> Records<R> {
    pub fn new(input: R, delimiter: u8) -> Self {
        Self {
            // With a last line end assured, only an open quote leaves a record unfinished.
            input: input.chain(&b"\n"[..]),
            parser: ReaderBuilder::new().delimiter(delimiter).build(),
            bytes: vec![0; 1024],
            ends: vec![0; 64],
            width: 0,
            line: 1,
            lines: LineCount { next: 1, after_return: false },
        }
    }

    /// Moves to the next record that has any content. Returns false at the end.
    pub fn advance(&mut self) -> Result<bool, Problem> {
        while self.read()? {
            if !self.bytes[..self.ends[self.width - 1]].trim_ascii_start().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read(&mut self) -> Result<bool, Problem> {
        let (mut len, mut started) = (0, false);
        self.width = 0;
        loop {
            let input = self.input.fill_buf()?;
            let (bytes, ends) = (&mut self.bytes[len..], &mut self.ends[self.width..]);
            let (result, read, wrote, ended) = self.parser.read_record(input, bytes, ends);
            (len, self.width) = (len + wrote, self.width + ended);

            let blank = input[..read].iter().take_while(|byte| b"\r\n".contains(byte)).count();
            self.lines.count(&input[..blank]);
            if !started {
                (self.line, started) = (self.lines.next, blank < read);
            }
            self.lines.count(&input[blank..read]);
            self.input.consume(read);

            match result {
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => self.bytes.resize(2 * self.bytes.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::Record if read == 0 => return Err(Problem::OpenQuote),
                ReadRecordResult::Record => return Ok(true),
                ReadRecordResult::End => return Ok(false),
            }
        }
    }

    pub fn line(&self) -> u64 {
        self.line
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The record's fields, without their padding.
    pub fn fields(&self) -> Result<impl Iterator<Item = &str>, Problem> {
        let ends = &self.ends[..self.width];
        let mut rest = str::from_utf8(&self.bytes[..ends.last().copied().unwrap_or(0)])
            .ok()
            .filter(|text| ends.iter().all(|&end| text.is_char_boundary(end)))
            .ok_or(Problem::Encoding)?;
        let mut start = 0;
        Ok(ends.iter().map(move |&end| {
            let field;
            (field, rest) = rest.split_at(end - std::mem::replace(&mut start, end));
            unpadded(field)
        }))
    }
}

/// The parser sees a quote only at the very start of a field, so those after padding come off here.
#[inline]
fn unpadded(field: &str) -> &str {
    let text = field.trim();
    match text.strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
        Some(inner) if !field.starts_with('"') => inner.trim(),
        _ => text,
    }
}

/// Counts lines that end in a line feed, a carriage return or both.
struct LineCount {
    next: u64,
    after_return: bool,
}

impl LineCount {
    fn count(&mut self, bytes: &[u8]) {
        for at in memchr::memchr2_iter(b'\r', b'\n', bytes) {
            let after_return = if at == 0 { self.after_return } else { bytes[at - 1] == b'\r' };
            self.next += u64::from(bytes[at] == b'\r' || !after_return);
        }
        self.after_return = bytes.last().map_or(self.after_return, |&last| last == b'\r');
    }
}
