//! Binary arrays: `.npy`, the `vecs` formats such as `.fvecs`, and the `bin` formats such as `.fbin`.
//!
//! `npy` reads NumPy's header, and `number` turns bytes into cells. This file reads the rows
//! into a table, and `raw` reads them as they are stored.
//! Memory grows with the bytes that are really there, so a false count costs nothing.

mod npy;
pub(super) mod number;
mod raw;

use std::io::{self, BufRead, Cursor, ErrorKind, Read};

use knn_index::MAX_ROWS;

use self::number::Number;
pub(crate) use self::raw::Element;
use super::format::{BATCH, Format};
use super::input::Bytes;
use crate::error::{Error, Problem, Row};
use crate::limits::MAX_COLUMNS;
use crate::table::Table;
use crate::table::origin::Origin;

pub(crate) struct Array {
    input: Bytes,
    number: Number,
    order: Order,
    width: usize,
    /// The number of bytes before the first row.
    start: usize,
    /// The number of bytes that may follow the last row. They are either all there, or none is.
    trailer: u64,
    /// The rows read so far.
    done: usize,
    buffer: Vec<u8>,
    /// The columns whose cells are also kept as text.
    mirrored: Vec<usize>,
}

#[derive(Clone, Copy)]
enum Order {
    /// This many rows, one after another.
    ByRow(usize),
    /// This many rows, one column after another.
    ByColumn(usize),
    /// Each row starts with its length, as a little-endian `i32`.
    Prefixed,
}

impl Array {
    pub fn npy(mut input: Bytes, origin: &mut Origin) -> Result<Self, Error> {
        let npy::Header { descr, by_column, shape, size } =
            npy::header(&mut input).map_err(|problem| origin.error(problem))?;
        let (rows, width) = match shape[..] {
            [rows] => (rows, 1),
            [rows, width] if width > 0 => (rows, width),
            _ => return Err(origin.error(Problem::NpyShape { shape })),
        };
        let order = if by_column { Order::ByColumn(rows) } else { Order::ByRow(rows) };
        Ok(Self { start: size, ..Self::new(input, &descr, order, width, origin)? })
    }

    /// The formats of big-ann-benchmarks start with the numbers of rows and of columns, each a
    /// little-endian `u32`. In a ground truth, the neighbours may be followed by their distances.
    pub fn bin(mut input: Bytes, descr: &str, origin: &mut Origin) -> Result<Self, Error> {
        let mut header = [[0; 4]; 2];
        read_exact(&mut input, header.as_flattened_mut())
            .map_err(|problem| origin.error(problem))?;
        let [rows, width] = header.map(|count| u32::from_le_bytes(count) as usize);
        if width == 0 {
            return Err(origin.error(Problem::NoColumns));
        }
        let array = Self::new(input, descr, Order::ByRow(rows), width, origin)?;
        let distances = if array.number.name == "int32" { rows as u64 * width as u64 } else { 0 };
        Ok(Self {
            start: size_of_val(&header),
            trailer: distances * size_of::<f32>() as u64,
            ..array
        })
    }

    pub fn vecs(mut input: Bytes, descr: &str, origin: &mut Origin) -> Result<Self, Error> {
        if input.fill_buf().map_err(|error| origin.error(error))?.is_empty() {
            return Err(origin.error(Problem::NoRows));
        }
        let mut length = [0; 4];
        read_exact(&mut input, &mut length).map_err(|problem| origin.error(problem))?;
        let input = Box::new(Cursor::new(length).chain(input));
        match i32::from_le_bytes(length) {
            width @ 1.. => Self::new(input, descr, Order::Prefixed, width as usize, origin),
            found => Err(origin.error(Problem::VectorLength { found })),
        }
    }

    fn new(
        input: Bytes,
        descr: &str,
        order: Order,
        width: usize,
        origin: &mut Origin,
    ) -> Result<Self, Error> {
        let number = Number::new(descr).map_err(|problem| origin.error(problem))?;
        if width > MAX_COLUMNS {
            return Err(origin.error(Problem::TooManyColumns));
        }
        (origin.width, origin.form) = (width, format!("an array of {}", number.name));
        origin.has_words = number.is_long;
        Ok(Self {
            input,
            number,
            order,
            width,
            start: 0,
            trailer: 0,
            done: 0,
            buffer: Vec::new(),
            mirrored: Vec::new(),
        })
    }

    fn batch(&mut self, table: &mut Table) -> Result<bool, Error> {
        let (before, length) = (table.rows(), table.width() * self.number.size);
        table.origin.numbering.set(before, self.done as u64);
        let batch = BATCH.div_ceil(length);
        let more = match self.order {
            Order::ByRow(rows) => {
                let batch = batch.min(rows - self.done);
                self.numbers(batch * length, table).and_then(|()| self.has_more(batch, rows))
            }
            Order::ByColumn(rows) if rows == self.done => self.has_more(0, rows),
            Order::ByColumn(rows) => {
                let read = self.numbers(rows.saturating_mul(length), table);
                read.and_then(|()| table.transpose()).and_then(|()| self.has_more(rows, rows))
            }
            Order::Prefixed => return self.vectors(batch, length, table),
        };
        more.map_err(|problem| table.origin.error(problem))
    }

    fn numbers(&mut self, mut bytes: usize, table: &mut Table) -> Result<(), Problem> {
        while bytes > 0 {
            self.buffer.resize(bytes.min(1 << 17), 0);
            read_exact(&mut self.input, &mut self.buffer)?;
            (self.number.reserve)(self.buffer.len() / self.number.size, false, table)?;
            (self.number.append)(&self.buffer, table)?;
            bytes -= self.buffer.len();
        }
        Ok(())
    }

    /// Counts a batch, and checks that the file ends where its rows do.
    fn has_more(&mut self, batch: usize, rows: usize) -> Result<bool, Problem> {
        self.done += batch;
        if self.done == rows {
            let rest = io::copy(&mut self.input.by_ref().take(self.trailer + 1), &mut io::sink())?;
            self.check_rest(rest)?;
        }
        Ok(self.done < rows)
    }

    /// Checks the number of bytes that follow the last row.
    fn check_rest(&self, rest: u64) -> Result<(), Problem> {
        match rest {
            _ if rest == 0 || rest == self.trailer => Ok(()),
            _ if rest < self.trailer => Err(Problem::Truncated),
            _ => Err(Problem::TrailingBytes),
        }
    }

    /// The number of rows, if the header or the file's `size` tells it. The two must agree.
    pub fn count_rows(&self, size: Option<u64>) -> Result<Option<usize>, Problem> {
        let length = self.row_size() as u64;
        match (self.order, size) {
            (Order::ByRow(rows) | Order::ByColumn(rows), None) => Ok(Some(rows)),
            (Order::ByRow(rows) | Order::ByColumn(rows), Some(size)) => {
                let end = (rows as u64).saturating_mul(length).saturating_add(self.start as u64);
                self.check_rest(size.checked_sub(end).ok_or(Problem::Truncated)?)?;
                Ok(Some(rows))
            }
            (Order::Prefixed, None) => Ok(None),
            (Order::Prefixed, Some(size)) if size % (length + 4) > 0 => Err(Problem::Truncated),
            (Order::Prefixed, Some(size)) => Ok(Some((size / (length + 4)) as usize)),
        }
    }

    /// The number of bytes in a row's numbers.
    pub fn row_size(&self) -> usize {
        self.width * self.number.size
    }

    fn vectors(&mut self, batch: usize, length: usize, table: &mut Table) -> Result<bool, Error> {
        for _ in 0..batch {
            let vector = self.vector(length, table);
            let place = || table.origin.place(Some(Row::Index(self.done)), None);
            if !vector.map_err(|problem| Error { place: place(), problem })? {
                return Ok(false);
            }
            self.done += 1;
        }
        Ok(true)
    }

    fn vector(&mut self, length: usize, table: &mut Table) -> Result<bool, Problem> {
        if !self.start_vector()? {
            return Ok(false);
        }
        self.numbers(length, table).map(|()| true)
    }

    /// Reads and checks the length before a vector. Returns whether there is one.
    fn start_vector(&mut self) -> Result<bool, Problem> {
        if self.input.fill_buf()?.is_empty() {
            return Ok(false);
        }
        let mut prefix = [0; 4];
        read_exact(&mut self.input, &mut prefix)?;
        match i32::from_le_bytes(prefix) {
            found if found as usize == self.width => Ok(true),
            found => Err(Problem::VectorLength { found }),
        }
    }
}

impl Format for Array {
    /// Before all the rows are read from a file of this `size`, refuses them if they are too many
    /// or cannot fit. The header's count is trusted only as far as the file's size allows.
    fn make_room(&mut self, size: u64, table: &mut Table) -> Result<(), Problem> {
        let length = (table.width() * self.number.size) as u64;
        let rows = match self.order {
            Order::ByRow(rows) | Order::ByColumn(rows) if rows > MAX_ROWS => u64::MAX,
            Order::ByRow(rows) | Order::ByColumn(rows) => (size / length).min(rows as u64),
            Order::Prefixed => size / (length + 4),
        };
        match usize::try_from(rows) {
            Ok(rows @ ..=MAX_ROWS) => {
                let left = rows.saturating_sub(self.done);
                (self.number.reserve)(left.saturating_mul(table.width()), true, table)
            }
            _ => Err(Problem::TooManyRows),
        }
    }

    fn append(&mut self, table: &mut Table) -> Result<bool, Error> {
        let before = table.rows();
        let more = self.batch(table)?;
        table.spell_numbers(before, &self.mirrored);
        Ok(more)
    }

    fn mirror(&mut self, columns: Vec<usize>) {
        self.mirrored = columns;
    }

    fn array(&mut self) -> Option<&mut Array> {
        Some(self)
    }
}

pub(super) fn read_exact(input: &mut impl Read, bytes: &mut [u8]) -> Result<(), Problem> {
    input.read_exact(bytes).map_err(|error| match error.kind() {
        ErrorKind::UnexpectedEof => Problem::Truncated,
        _ => error.into(),
    })
}
