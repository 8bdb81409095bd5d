//! The sections of a quantized scan: its rows, the number of arrays that its codes take, and those arrays.

use bytemuck::Pod;
use knn_engine::InstructionSet;
use knn_engine::scan::{self as engine, ArraySink, ArraySource};
use knn_metric::{Buffer, Float};

use super::source::Source;
use super::{FileError, Header, Writer, scans};
use crate::error::Error;
use crate::tuned::QuantizedScan;

pub(super) fn write<T: Float>(scan: &QuantizedScan<T>, out: &mut Writer) -> Result<(), FileError> {
    scans::write_rows(scan.0.points(), out)?;
    // The arrays are in this machine's byte order, so only a little-endian one saves them.
    if !out.has_codes || cfg!(target_endian = "big") {
        return out.value(&0_u32);
    }
    let mut counted = Counted(0);
    scan.0.write_codes(&mut counted);
    out.value(&counted.0)?;
    let mut written = Written { out, result: Ok(()) };
    scan.0.write_codes(&mut written);
    written.result
}

/// Takes the saved codes if the file is mapped, and otherwise makes them for about this many queries.
pub(super) fn read<T: Float>(
    source: &mut Source,
    header: &Header,
    queries: usize,
) -> Result<QuantizedScan<T>, FileError> {
    let (space, rows) = scans::read_rows(source, header)?;
    let left: u32 = if source.version >= 3 { source.value()? } else { 0 };
    let mut saved = Saved { source, left, failure: None };
    let codes =
        if saved.source.is_mapped() { engine::SavedCodes::read(&space, &mut saved) } else { None };
    saved.failure.map_or(Ok(()), Err)?;
    (0..saved.left).try_for_each(|_| saved.source.skip())?;
    Ok(match codes {
        Some(codes) => {
            QuantizedScan(engine::QuantizedScan::open(space, rows, codes).map_err(Error::from)?)
        }
        None => QuantizedScan::in_space(space, rows, InstructionSet::default(), queries)?,
    })
}

struct Counted(u32);

impl ArraySink for Counted {
    fn put<E: Pod>(&mut self, _: &[E]) {
        self.0 += 1;
    }
}

/// Writes each array as a section, until one fails.
struct Written<'w, 'a> {
    out: &'w mut Writer<'a>,
    result: Result<(), FileError>,
}

impl ArraySink for Written<'_, '_> {
    fn put<E: Pod>(&mut self, numbers: &[E]) {
        if self.result.is_ok() {
            self.result = self.out.array(numbers);
        }
    }
}

/// Reads the sections that are `left` as arrays, until one fails.
struct Saved<'s, 'a> {
    source: &'s mut Source<'a>,
    left: u32,
    failure: Option<FileError>,
}

impl ArraySource for Saved<'_, '_> {
    fn take<E: Pod>(&mut self) -> Option<Buffer<E>> {
        self.left = self.left.checked_sub(1)?;
        self.source.buffer(None).map_err(|error| self.failure = Some(error)).ok()
    }
}
