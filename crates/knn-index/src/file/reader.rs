use std::fs;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use bytemuck::Pod;
use knn_engine::{InstructionSet, for_float};
use knn_metric::Float;
use serde::de::DeserializeOwned;

use super::header::{MAGIC, Stored};
use super::source::{Input, Source};
use super::{Content, FileError, Header, structures};
use crate::kind::MANY_QUERIES;
use crate::search::Index;

/// Whether `path` is a regular file that starts as a saved index or model does.
pub fn is_saved(path: impl AsRef<Path>) -> bool {
    let mut start = [0; MAGIC.len()];
    fs::metadata(&path).is_ok_and(|file| file.is_file())
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == MAGIC
}

/// A file whose [`header`](Self::header) has been read. Its index comes next, then any sections
/// that a [`Writer`](super::Writer) added.
pub struct Reader<'a> {
    source: Source<'a>,
    header: Header,
    queries: usize,
}

impl<'a> Reader<'a> {
    /// Starts on a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        Self::start(Input::Stream(Box::new(file)), metadata.is_file().then_some(metadata.len()))
    }

    /// Starts on a file by mapping it into memory, as [`open`](super::open) does.
    pub fn map(path: impl AsRef<Path>) -> Result<Self, FileError> {
        // A pipe cannot be mapped, and a file's numbers are of no use in the other byte order.
        if cfg!(target_endian = "big") || !fs::metadata(&path)?.is_file() {
            return Self::open(path);
        }
        let file = File::open(path)?;
        // SAFETY: A mapping is sound as long as nobody changes or shortens the file. This crate never
        // does, since `replace` writes a new file and renames it, which leaves the mapped one whole.
        // No library can keep other programs from it, so `open` states this as its condition. The
        // mapping is read-only, and is only ever read as plain numbers, for which all bytes are valid.
        #[allow(unsafe_code)]
        let mapping = unsafe { memmap2::Mmap::map(&file)? };
        let size = mapping.len() as u64;
        Self::start(Input::Mapped(mapping.into()), Some(size))
    }

    /// Starts on a whole file in memory.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, FileError> {
        Self::start(Input::Stream(Box::new(bytes)), Some(bytes.len() as u64))
    }

    /// Starts on any stream. Since its size is unknown, each section is copied once more.
    pub fn new(input: impl Read + 'a) -> Result<Self, FileError> {
        Self::start(Input::Stream(Box::new(input)), None)
    }

    fn start(input: Input<'a>, size: Option<u64>) -> Result<Self, FileError> {
        let (mut source, version) = Source::start(input, size)?;
        let header = source.value::<Stored>()?.check(version)?;
        Ok(Self { source, header, queries: MANY_QUERIES })
    }

    /// Says that the index will answer about this many queries. A quantized scan that has to make its
    /// codes leaves out those that would take longer to make than they save.
    #[must_use]
    pub fn for_queries(self, queries: usize) -> Self {
        Self { queries, ..self }
    }

    /// What the file holds.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Loads a file that holds an index alone.
    pub fn into_index<T: Float>(mut self) -> Result<Box<dyn Index<T>>, FileError> {
        let index = self.index(Content::Index)?;
        self.finish().map(|()| index)
    }

    /// Reads the index of a file that holds `content`, and checks its structure.
    pub fn index<T: Float>(&mut self, content: Content) -> Result<Box<dyn Index<T>>, FileError> {
        // Through this, every structure's reader is compiled once, here.
        type Read<T> = fn(&mut Reader, Content) -> Result<Box<dyn Index<T>>, FileError>;
        for_float!(Read, |reader, content| reader.read_index(content))(self, content)
    }

    fn read_index<T: Float>(&mut self, content: Content) -> Result<Box<dyn Index<T>>, FileError> {
        InstructionSet::chosen().map_err(|error| FileError::Environment(error.into()))?;
        let Self { source, header, queries } = self;
        if header.content != content {
            return Err(FileError::Content { saved: header.content, wanted: content });
        }
        if header.float != T::NAME {
            return Err(FileError::Float { saved: header.float, wanted: T::NAME });
        }
        structures::read(source, header, *queries)
    }

    /// Reads a section that [`Writer::value`](super::Writer::value) wrote.
    pub fn value<V: DeserializeOwned>(&mut self) -> Result<V, FileError> {
        self.source.value()
    }

    /// Reads a section that [`Writer::array`](super::Writer::array) wrote, of `count` numbers.
    pub fn array<E: Pod>(&mut self, count: usize) -> Result<Vec<E>, FileError> {
        self.source.array(count as u64)
    }

    /// Checks that the file ends here. A stream may go on.
    pub fn finish(self) -> Result<(), FileError> {
        self.source.finish()
    }
}
