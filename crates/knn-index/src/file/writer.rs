use std::io::{BufWriter, Write};

use bytemuck::Pod;
use crc32fast::Hasher;
use knn_metric::Float;
use serde::Serialize;

use super::header::{MAGIC, Stored};
use super::{Content, FileError, Origin, VERSION, codec, structures};
use crate::search::Index;

/// Writes a file section by section. A [`Reader`](super::Reader) takes them in the same order.
pub struct Writer<'a> {
    out: BufWriter<&'a mut dyn Write>,
    checksum: Hasher,
}

impl<'a> Writer<'a> {
    /// Starts a file with its header and its index. `names` are those of the columns, or none.
    pub fn new<T: Float>(
        out: &'a mut dyn Write,
        content: Content,
        index: &dyn Index<T>,
        names: &[String],
    ) -> Result<Self, FileError> {
        Self::with_origin(out, content, index, names, None)
    }

    /// As [`new`](Self::new), and records where the columns stood in a table.
    pub fn with_origin<T: Float>(
        out: &'a mut dyn Write,
        content: Content,
        index: &dyn Index<T>,
        names: &[String],
        origin: Option<Origin>,
    ) -> Result<Self, FileError> {
        let header = Stored::of(content, index, names, origin)?;
        let mut writer =
            Self { out: BufWriter::with_capacity(1 << 16, out), checksum: Hasher::new() };
        writer.put(&MAGIC)?;
        writer.put(&[VERSION])?;
        writer.value(&header)?;
        structures::write(index, &mut writer)?;
        Ok(writer)
    }

    /// Adds a section with one small value. The order of its fields and variants is its format.
    pub fn value(&mut self, value: &impl Serialize) -> Result<(), FileError> {
        self.array(&codec::encode(value)?)
    }

    /// Adds a section of integers of a fixed size, or of floats.
    pub fn array<E: Pod>(&mut self, numbers: &[E]) -> Result<(), FileError> {
        self.section(size_of_val(numbers), |writer| writer.put(numbers))
    }

    /// Flushes the stream.
    pub fn finish(mut self) -> Result<(), FileError> {
        Ok(self.out.flush()?)
    }

    /// Adds a section that `fill` [`put`](Self::put)s this many bytes in.
    pub(crate) fn section(
        &mut self,
        bytes: usize,
        fill: impl FnOnce(&mut Self) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        self.put(&[bytes as u64])?;
        fill(self)?;
        Ok(self.out.write_all(&self.checksum.clone().finalize().to_le_bytes())?)
    }

    pub(crate) fn put<E: Pod>(&mut self, numbers: &[E]) -> Result<(), FileError> {
        let bytes = codec::little_endian(numbers);
        self.checksum.update(&bytes);
        Ok(self.out.write_all(&bytes)?)
    }
}
