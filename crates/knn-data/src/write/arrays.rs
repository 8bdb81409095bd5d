//! The neighbours' rows as an array with k columns.

use std::io::{self, Write};

use knn_model::{Float, Neighbors};

use super::neighbors::{Endings, Naming};
use super::sink::{ResultFormat, Sink, int64};
use super::write_if_full;
use crate::table::store::grow;

/// NumPy pads its header to a multiple of 64 bytes, and this many hold any shape.
const NPY_HEADER: usize = 128;

pub(super) struct ArraySink<'a> {
    out: &'a mut (dyn Write + Send),
    format: ResultFormat,
    k: usize,
    queries: usize,
    /// The rows that are yet to be written. Where a header counts the queries, that is all of them,
    /// since the output may be a pipe.
    bytes: Vec<u8>,
}

impl<'a> ArraySink<'a> {
    pub fn new(
        out: &'a mut (dyn Write + Send),
        format: ResultFormat,
        k: Option<usize>,
    ) -> io::Result<Self> {
        Ok(Self { out, format, k: k.ok_or_else(needs_k)?, queries: 0, bytes: Vec::new() })
    }

    fn push(&mut self, rows: &[usize]) -> io::Result<()> {
        let (query, found, k) = (self.queries, rows.len(), self.k);
        if found != k {
            return Err(io::Error::other(format!(
                "query {query} has {found} neighbour(s), but an array needs k = {k} for each; \
                 CSV and Parquet take any number"
            )));
        }
        grow(&mut self.bytes, (k + 1) * size_of::<i64>())
            .map_err(|_| io::ErrorKind::OutOfMemory)?;
        if self.format == ResultFormat::Ivecs {
            self.bytes.extend(int32(k)?);
        }
        for &row in rows {
            match self.format {
                ResultFormat::Npy => self.bytes.extend(int64(row as u64)?.to_le_bytes()),
                _ => self.bytes.extend(int32(row)?),
            }
        }
        self.queries += 1;
        match self.format {
            ResultFormat::Ivecs => write_if_full(&mut self.bytes, self.out),
            _ => Ok(()),
        }
    }

    fn header(&self) -> io::Result<Vec<u8>> {
        let Self { queries, k, .. } = *self;
        Ok(match self.format {
            ResultFormat::Ibin => [int32(queries)?, int32(k)?].concat(),
            ResultFormat::Npy => {
                let mut header = b"\x93NUMPY\x01\x00".to_vec();
                let length = NPY_HEADER - header.len() - size_of::<u16>();
                header.extend((length as u16).to_le_bytes());
                let shape = format!("'shape': ({queries}, {k})");
                write!(header, "{{'descr': '<i8', 'fortran_order': False, {shape}}}")?;
                header.resize(NPY_HEADER - 1, b' ');
                header.push(b'\n');
                header
            }
            _ => Vec::new(),
        })
    }
}

impl<T: Float> Sink<T> for ArraySink<'_> {
    fn neighbors(&mut self, found: &Neighbors<T>, naming: Naming<'_>) -> io::Result<()> {
        let id = |&row: &usize| naming.rows.id(row) as usize;
        found.iter().try_for_each(|list| self.push(&Vec::from_iter(list.rows.iter().map(id))))
    }

    fn counts(&mut self, _: usize, _: &[usize], _: &Endings) -> io::Result<()> {
        Err(needs_k())
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.out.write_all(&self.header()?)?;
        self.out.write_all(&self.bytes)?;
        self.out.flush()
    }
}

fn needs_k() -> io::Error {
    io::Error::other("an array holds the k nearest rows of each query, so the search needs a k")
}

fn int32(number: usize) -> io::Result<[u8; 4]> {
    let too_large = |_| io::Error::other(format!("{number} is too large for int32; write .npy"));
    i32::try_from(number).map(i32::to_le_bytes).map_err(too_large)
}

#[test]
fn a_row_past_the_range_of_a_format_is_refused() {
    let push = |format, row| ArraySink::new(&mut io::sink(), format, Some(1))?.push(&[row]);
    for format in [ResultFormat::Ivecs, ResultFormat::Ibin] {
        assert!(push(format, (1 << 31) - 1).is_ok());
        assert!(push(format, 1 << 31).unwrap_err().to_string().contains("2147483648 is too large"));
    }
    assert!(push(ResultFormat::Npy, 1 << 31).is_ok());
}
