//! Point clouds, as text or binary. Each point is a row, and x, y and z are the features.
//!
//! `ply` and `pcd` read the two formats' headers, and `lzf` unpacks a compressed PCD file. This file
//! reads the points. Memory grows with the bytes that are really there, so a false count costs nothing.

mod lzf;
pub(super) mod pcd;
pub(super) mod ply;

use std::io::{self, BufRead, Read};

use super::array::number::Number;
use super::array::read_exact;
use super::format::{BATCH, Format};
use super::input::Bytes;
use super::text::by_line::{Grammar, LineReader, NewRow, utf8};
use crate::error::{Error, Problem};
use crate::table::Table;
use crate::table::declared::{Declared, Headings, Part};
use crate::table::origin::Origin;

/// The most bytes in a header.
const LONGEST_HEADER: u64 = 1 << 20;
/// PCD's name for bytes that only align the other fields.
const PADDING: &str = "_";
/// The bytes of a packed colour that hold its red, green, blue and opacity, from the lowest.
const CHANNELS: [usize; 4] = [2, 1, 0, 3];

pub(super) struct Header {
    format: &'static str,
    fields: Vec<Field>,
    points: usize,
    body: Body,
}

struct Field {
    name: String,
    number: Number,
    /// How many numbers each point has under this name.
    count: usize,
    /// How many channels of a colour its one number holds, if PCL has packed any into it.
    channels: usize,
}

enum Body {
    /// A line for each point, after this many other lines.
    Text(usize),
    /// One point after another, after this many other bytes.
    Binary(u64),
    /// One field after another, packed with LZF.
    Compressed,
}

/// The lines of a header, which may have binary data after it.
pub(super) struct HeaderLines {
    bytes: io::Take<Bytes>,
    count: u64,
    /// The last byte of each line.
    end: u8,
}

impl HeaderLines {
    /// The first line shows how they all end. The last could not, since binary data may follow it.
    fn new(mut bytes: Bytes) -> io::Result<Self> {
        let is_break = |byte: &&u8| matches!(byte, b'\r' | b'\n');
        let breaks = bytes.fill_buf()?.iter().skip_while(|byte| !is_break(byte));
        let end = breaks.take_while(is_break).last().copied().unwrap_or(b'\n');
        Ok(Self { bytes: bytes.take(LONGEST_HEADER), count: 0, end })
    }

    fn next(&mut self) -> Result<String, Problem> {
        let mut line = Vec::new();
        self.bytes.read_until(self.end, &mut line)?;
        self.count += 1;
        match line.last() {
            Some(&last) if last == self.end => Ok(String::from_utf8_lossy(&line).trim().to_owned()),
            _ => Err(Problem::damaged("its header does not end")),
        }
    }
}

pub(super) fn open(
    bytes: Bytes,
    read_header: fn(&mut HeaderLines) -> Result<Header, Problem>,
    origin: &mut Origin,
) -> Result<Box<dyn Format>, Error> {
    let mut lines = HeaderLines::new(bytes).map_err(|error| origin.error(error))?;
    let header =
        read_header(&mut lines).map_err(|problem| origin.line_error(lines.count, None, problem))?;
    header.describe(origin).map_err(|problem| origin.error(problem))?;
    let bytes = lines.bytes.into_inner();
    if let Body::Text(others) = header.body {
        let mut reader = LineReader::after(bytes, lines.count, origin)?;
        reader.skip(others, origin)?;
        return Ok(reader.into_rows(Spaced(header.fields), Some(header.points), origin));
    }
    Ok(Box::new(Binary::new(header, bytes).map_err(|problem| origin.error(problem))?))
}

impl Header {
    fn describe(&self, origin: &mut Origin) -> Result<(), Problem> {
        let is_axis = |field: &Field| matches!(&*field.name, "x" | "y" | "z" | "X" | "Y" | "Z");
        let (has_axes, mut headings) = (self.fields.iter().any(is_axis), Headings::default());
        let is_text = matches!(self.body, Body::Text(_));
        for field in self.fields.iter().filter(|field| is_text || field.name != PADDING) {
            let declared =
                Declared::new(None, (has_axes && !is_axis(field)).then_some(Part::Aside));
            match field.count.max(field.channels) {
                1 => headings.push(&field.name, declared)?,
                count => headings.push_list(&field.name, count, declared)?,
            }
        }
        origin.has_words = self.fields.iter().any(|field| field.number.is_long);
        origin.form = format!("{}, {}", self.format, if is_text { "text" } else { "binary" });
        origin.is_cloud = true;
        origin.set_columns(headings)
    }
}

/// Lines that hold these fields.
struct Spaced(Vec<Field>);

impl Grammar for Spaced {
    fn parse(&self, line: &[u8], row: &mut NewRow<'_>) -> Result<(), Problem> {
        if self.0.iter().all(|field| field.channels == 0) {
            return row.push_spaced(utf8(line)?);
        }
        let mut values = utf8(line)?.split_ascii_whitespace();
        for field in &self.0 {
            for value in values.by_ref().take(field.count) {
                if field.channels == 0 {
                    row.push(value)?;
                    continue;
                }
                let colour = match field.number.name {
                    "float32" => value.parse().ok().map(f32::to_le_bytes),
                    _ => value.parse().ok().map(|bits: i64| (bits as u32).to_le_bytes()),
                };
                let colour = colour.ok_or_else(|| Problem::NotANumber { word: value.into() })?;
                for &byte in &CHANNELS[..field.channels] {
                    // A colour that was printed as NaN has lost its bits.
                    let is_lost = value.ends_with("nan");
                    row.push(
                        if is_lost { value.into() } else { colour[byte].to_string() }.as_str(),
                    )?;
                }
            }
        }
        values.try_for_each(|value| row.push(value))
    }
}

struct Binary {
    /// The file's remaining points, unless `buffer` holds them all.
    input: Option<Bytes>,
    buffer: Vec<u8>,
    columns: Vec<Column>,
    /// The bytes that a point takes.
    length: usize,
    points: usize,
    done: usize,
    mirrored: Vec<usize>,
}

/// Where a column's numbers are in the buffer.
struct Column {
    number: Number,
    first: usize,
    stride: usize,
}

impl Binary {
    fn new(header: Header, mut input: Bytes) -> Result<Self, Problem> {
        let Header { fields, points, body, .. } = header;
        let size = |field: &Field| field.number.size * field.count;
        let length: usize = fields.iter().map(size).sum();
        let (input, buffer) = match body {
            Body::Binary(others) => {
                io::copy(&mut input.by_ref().take(others), &mut io::sink())?;
                (Some(input), Vec::new())
            }
            _ => (None, lzf::read(&mut input, points.saturating_mul(length))?),
        };
        let (mut columns, mut offset) = (Vec::new(), 0);
        for field in &fields {
            let (start, stride) =
                if input.is_some() { (offset, length) } else { (offset * points, size(field)) };
            if field.channels > 0 {
                let number = Number::new("uint8")?;
                let channel = |byte: &usize| Column { number, first: start + byte, stride };
                columns.extend(CHANNELS[..field.channels].iter().map(channel));
            } else if field.name != PADDING {
                let firsts = (start..).step_by(field.number.size).take(field.count);
                columns.extend(firsts.map(|first| Column { number: field.number, first, stride }));
            }
            offset += size(field);
        }
        Ok(Self { input, buffer, columns, length, points, done: 0, mirrored: Vec::new() })
    }

    fn batch(&mut self, table: &mut Table) -> Result<(), Problem> {
        let (before, count) =
            (table.rows(), BATCH.div_ceil(self.length).min(self.points - self.done));
        let mut points = self.done..self.done + count;
        if let Some(input) = &mut self.input {
            self.buffer.resize(count * self.length, 0);
            read_exact(input, &mut self.buffer)?;
            points = 0..count;
        }
        let width = table.width();
        table.values.wide.advance(count * width)?;
        for (point, cells) in points.zip(table.values.wide[before * width..].chunks_mut(width)) {
            for (cell, Column { number, first, stride }) in cells.iter_mut().zip(&self.columns) {
                *cell = (number.read)(&self.buffer[first + point * stride..], &mut table.words)?;
            }
        }
        table.origin.numbering.set(before, self.done as u64);
        table.spell_numbers(before, &self.mirrored);
        self.done += count;
        Ok(())
    }
}

impl Format for Binary {
    fn append(&mut self, table: &mut Table) -> Result<bool, Error> {
        self.batch(table).map_err(|problem| table.origin.error(problem))?;
        Ok(self.done < self.points)
    }

    fn mirror(&mut self, columns: Vec<usize>) {
        self.mirrored = columns;
    }

    fn done(&self) -> Option<f64> {
        Some(self.done as f64 / self.points.max(1) as f64)
    }
}
