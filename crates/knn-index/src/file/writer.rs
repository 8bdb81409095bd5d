use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use bytemuck::Pod;
use crc32fast::Hasher;
use serde::Serialize;

use super::header::{MAGIC, Stored};
use super::{Content, FileError, Origin, VERSION, codec};
use crate::{Float, Index};

/// As many symbolic links as Linux follows.
const MOST_LINKS: usize = 40;

/// Has `write` fill a new file, which takes the place of `path` only once it is whole and on disk.
/// A symbolic link is followed, and a device or a pipe is written to directly.
pub fn replace<E: From<FileError>>(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> Result<(), E> {
    let (path, failed) = (path.as_ref(), |error: io::Error| E::from(error.into()));
    if fs::metadata(path).is_ok_and(|target| !target.is_file()) {
        return write(&mut File::create(path).map_err(failed)?);
    }
    // A link may lead to a file that is yet to be made.
    let linked = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let links = std::iter::successors(Some(path.to_owned()), linked);
    let target = links.take(MOST_LINKS).last().unwrap_or_default();
    let mut file = AtomicWriteFile::open(target).map_err(failed)?;
    write(&mut file)?;
    file.commit().map_err(failed)
}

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
        index.write_sections(&mut writer)?;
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
