use std::io::{BufWriter, Write};

use bytemuck::Pod;
use crc32fast::Hasher;
use knn_metric::Float;
use serde::Serialize;

use super::header::{ALIGNMENT, MAGIC, Stored};
use super::{Content, FileError, Origin, VERSION, codec, structures};
use crate::search::Index;

/// Writes a file section by section. A [`Reader`](super::Reader) takes them in the same order.
pub struct Writer<'a> {
    out: BufWriter<&'a mut dyn Write>,
    checksum: Hasher,
    /// The bytes written so far.
    written: u64,
    /// Whether a quantized scan's codes go into the file.
    pub(super) has_codes: bool,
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
        Self::start(out, Stored::of(content, index, names, origin)?, index, false)
    }

    /// As [`with_origin`](Self::with_origin), for a file that is to be [mapped](super::Reader::map).
    /// It also holds a quantized scan's codes, so that opening it need not make them.
    pub fn for_mapping<T: Float>(
        out: &'a mut dyn Write,
        content: Content,
        index: &dyn Index<T>,
        names: &[String],
        origin: Option<Origin>,
    ) -> Result<Self, FileError> {
        Self::start(out, Stored::of(content, index, names, origin)?, index, true)
    }

    fn start<T: Float>(
        out: &'a mut dyn Write,
        header: Stored,
        index: &dyn Index<T>,
        has_codes: bool,
    ) -> Result<Self, FileError> {
        let out = BufWriter::with_capacity(1 << 16, out);
        let mut writer = Self { out, checksum: Hasher::new(), written: 0, has_codes };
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
        let padding = self.written.next_multiple_of(ALIGNMENT) - self.written;
        self.put(&[0_u8; ALIGNMENT as usize][..padding as usize])?;
        fill(self)?;
        self.written += size_of::<u32>() as u64;
        Ok(self.out.write_all(&self.checksum.clone().finalize().to_le_bytes())?)
    }

    pub(crate) fn put<E: Pod>(&mut self, numbers: &[E]) -> Result<(), FileError> {
        let bytes = codec::little_endian(numbers);
        self.checksum.update(&bytes);
        self.written += bytes.len() as u64;
        Ok(self.out.write_all(&bytes)?)
    }
}
