//! Reads an array's rows as they are stored, without making cells of them.

use knn_index::NarrowType;

use super::{Array, Order, read_exact};
use crate::error::{Error, Problem, Row};
use crate::table::Table;
use crate::table::origin::Origin;

/// A type of number that an index takes as it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Element {
    /// A float of this many bytes.
    Float(usize),
    Narrow(NarrowType),
}

impl Array {
    /// The type of its numbers, if its rows are stored as an index would hold them.
    pub fn element(&self) -> Option<Element> {
        if !self.number.is_native || matches!(self.order, Order::ByColumn(_)) {
            return None;
        }
        Some(match self.number.name {
            "float32" | "float64" => Element::Float(self.number.size),
            "float16" => Element::Narrow(NarrowType::Float16),
            "int8" => Element::Narrow(NarrowType::Int8),
            "uint8" => Element::Narrow(NarrowType::Uint8),
            _ => return None,
        })
    }

    /// Fills `out` with whole rows, and returns how many there were. They are fewer than fit only
    /// at the end of the file. The array must have an [`element`](Self::element).
    pub fn read_raw(&mut self, out: &mut [u8], origin: &Origin) -> Result<usize, Error> {
        let (first, size) = (self.done, self.row_size());
        if let Order::ByRow(rows) = self.order {
            let count = (out.len() / size).min(rows - first);
            let read = read_exact(&mut self.input, &mut out[..count * size]);
            read.and_then(|()| self.has_more(count, rows))
                .map_err(|problem| origin.error(problem))?;
            return Ok(count);
        }
        for row in out.chunks_exact_mut(size) {
            let place = Some(Row::Index(self.done));
            let refuse = |problem| Error { place: origin.place(place, None), problem };
            if !self.start_vector().map_err(refuse)? {
                break;
            }
            read_exact(&mut self.input, row).map_err(refuse)?;
            self.done += 1;
        }
        Ok(self.done - first)
    }

    /// Adds rows that were read raw to a table.
    pub fn append_raw(&self, rows: &[u8], table: &mut Table) -> Result<(), Problem> {
        (self.number.reserve)(rows.len() / self.number.size, false, table)?;
        (self.number.append)(rows, table)
    }
}
