//! Delimited text: finds the delimiter and the header, and packs the rows.

use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::cell::{Cell, Packer, composed};
use crate::origin::Origin;
use crate::records::Records;
use crate::table::{Table, Values};
use crate::{Error, Problem, Row};

/// Among equally likely delimiters the earlier wins: a comma is the likeliest to be part of a value.
const DELIMITERS: [u8; 3] = [b'\t', b';', b','];
/// The delimiter is judged on at most this many bytes, and this many records.
const SAMPLE: (u64, usize) = (1 << 16, 50);

/// Whether the first line of a text file names the columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Header {
    /// It does if it has words where the next line has numbers, and no number of its own. If it has
    /// both, the file is refused with [`Problem::UnclearHeader`].
    #[default]
    Detect,
    /// It does.
    Present,
    /// It is a row.
    Absent,
}

pub(crate) fn read(file: &str, input: impl Read, header: Header) -> Result<Table, Error> {
    let mut input =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let origin = Origin::new(file);
    let mut sample = Vec::new();
    input.by_ref().take(SAMPLE.0).read_to_end(&mut sample).map_err(|error| origin.error(error))?;
    let input = sample.as_slice().chain(BufReader::with_capacity(1 << 16, input));
    let records = Records::new(input, delimiter(&sample));
    Parser { records, origin, values: Vec::new(), packer: Packer::default() }.table(header)
}

/// The delimiter that splits the most records.
fn delimiter(sample: &[u8]) -> u8 {
    let splits = |&delimiter: &u8| {
        let mut records = Records::new(sample, delimiter);
        let widths = std::iter::from_fn(|| records.advance().ok()?.then(|| records.width()));
        widths.take(SAMPLE.1).filter(|&width| width > 1).count()
    };
    DELIMITERS.into_iter().rev().max_by_key(splits).unwrap_or(b',')
}

struct Parser<R> {
    records: Records<R>,
    origin: Origin,
    values: Vec<f64>,
    packer: Packer,
}

impl<R: BufRead> Parser<R> {
    fn table(mut self, header: Header) -> Result<Table, Error> {
        let first = self.advance()?.then(|| self.owned_fields()).transpose()?;
        let first = first.ok_or_else(|| self.origin.error(Problem::NoRows))?;
        let (width, first_line) = (first.len(), self.records.line());
        let mut more = self.advance()?;
        let second = if more { self.owned_fields()? } else { Vec::new() };

        let mut rows = 0;
        if self.is_header(header, &first, &second, first_line)? {
            self.origin.header = Some(first);
        } else {
            self.values.extend(first.iter().map(|field| self.packer.pack(Cell::parse(field))));
            self.origin.set_line(0, first_line);
            rows = 1;
        }
        while more {
            let fields = self.records.fields().map_err(|problem| self.error(problem))?;
            let found = self.records.width();
            if found != width {
                return Err(self.error(Problem::Ragged { found, expected: width, first_line }));
            }
            self.values.extend(fields.map(|field| self.packer.pack(Cell::parse(field))));
            self.origin.set_line(rows, self.records.line());
            rows += 1;
            more = self.advance()?;
        }

        let (values, words) = (Values::F64(self.values), self.packer.finish());
        Ok(Table::new(self.origin, values, width, words).without_trailing_blanks())
    }

    fn is_header(
        &self,
        header: Header,
        first: &[String],
        second: &[String],
        line: u64,
    ) -> Result<bool, Error> {
        if header != Header::Detect {
            return Ok(header == Header::Present);
        }
        let has_number = |row: &[String]| row.iter().any(|field| Cell::parse(field).is_number());
        let word_above_number = first.iter().zip(second).position(|(above, below)| {
            matches!((Cell::parse(above), Cell::parse(below)), (Cell::Word(_), Cell::Number(_)))
        });
        match (word_above_number, has_number(first)) {
            (Some(column), true) => Err(Error {
                place: self.origin.place(Some(Row::Line(line)), Some(column)),
                problem: Problem::UnclearHeader { word: first[column].clone() },
            }),
            (Some(_), false) => Ok(true),
            (None, numbers) => Ok(!numbers && !has_number(second)),
        }
    }

    fn advance(&mut self) -> Result<bool, Error> {
        self.records.advance().map_err(|problem| self.error(problem))
    }

    fn owned_fields(&self) -> Result<Vec<String>, Error> {
        Ok(self.records.fields().map_err(|problem| self.error(problem))?.map(composed).collect())
    }

    fn error(&self, problem: Problem) -> Error {
        Error { place: self.origin.place(Some(Row::Line(self.records.line())), None), problem }
    }
}
