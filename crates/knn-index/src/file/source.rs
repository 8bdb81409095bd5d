//! A file's sections, each known to be there before anything is allocated for it.

use std::io;
use std::io::{Cursor, Read};
use std::sync::Arc;

use bytemuck::Pod;
use crc32fast::Hasher;
use knn_engine::parallel;
use knn_metric::space::Space;
use knn_metric::{Buffer, Float, Points};
use memmap2::Mmap;
use serde::de::DeserializeOwned;

use super::header::{ALIGNMENT, MAGIC};
use super::{FileError, VERSION, codec};

/// This many values stay in the cache from being read until they are summed.
const CACHED_VALUES: usize = 1 << 15;

/// One thread sums this many bytes of a mapped file at a time.
const SUMMED_BYTES: usize = 1 << 24;

/// Where a file's bytes come from.
pub(super) enum Input<'a> {
    Stream(Box<dyn Read + 'a>),
    Mapped(Arc<Mmap>),
}

pub(crate) struct Source<'a> {
    input: Input<'a>,
    /// The input's size. Where that is unknown, each section is first read into `ahead`.
    size: Option<u64>,
    ahead: Cursor<Vec<u8>>,
    /// The bytes taken so far, and where among them the current section starts.
    taken: u64,
    section: u64,
    checksum: Hasher,
    /// The file's format.
    pub version: u32,
}

impl<'a> Source<'a> {
    /// Reads up to the first section, and returns the format's version too.
    pub(super) fn start(input: Input<'a>, size: Option<u64>) -> Result<(Self, u32), FileError> {
        let (ahead, checksum) = (Cursor::default(), Hasher::new());
        let mut source = Self { input, size, ahead, taken: 0, section: 0, checksum, version: 0 };
        match source.number() {
            Ok(MAGIC) => {}
            Ok(_) | Err(FileError::Truncated { .. }) => return Err(FileError::Foreign),
            Err(error) => return Err(error),
        }
        match source.number().map(u32::from_le_bytes)? {
            0 => Err(FileError::invalid("there is no format 0")),
            version if version > VERSION => Err(FileError::Newer { version }),
            version => Ok((Self { version, ..source }, version)),
        }
    }

    /// Opens the next section, which must hold `count` numbers. It is safe to allocate for them.
    pub fn begin<E>(&mut self, count: u64) -> Result<(), FileError> {
        let bytes = self.begin_any()?;
        if count.checked_mul(size_of::<E>() as u64) == Some(bytes as u64) {
            return Ok(());
        }
        let (at, size) = (self.section, size_of::<E>());
        Err(FileError::invalid(format_args!(
            "the section at byte {at} has {bytes} bytes, where {count} x {size} belong"
        )))
    }

    fn begin_any(&mut self) -> Result<usize, FileError> {
        self.section = self.taken;
        let bytes = u64::from_le_bytes(self.number()?);
        if self.version >= 3 {
            let padding = self.taken.next_multiple_of(ALIGNMENT) - self.taken;
            self.fill(&mut [0_u8; ALIGNMENT as usize][..padding as usize])?;
        }
        let present = match (self.size, &mut self.input) {
            (None, Input::Stream(stream)) => {
                stream.take(bytes).read_to_end(self.ahead.get_mut())? as u64
            }
            (size, _) => size.unwrap_or(0).saturating_sub(self.taken),
        };
        if bytes > present {
            return Err(FileError::Truncated { at: self.section });
        }
        bytes.try_into().map_err(|_| FileError::OutOfMemory { bytes: usize::MAX })
    }

    /// Takes the section's next numbers, which are not to be trusted before its [`end`](Self::end).
    pub fn fill<E: Pod>(&mut self, numbers: &mut [E]) -> Result<(), FileError> {
        let bytes = bytemuck::cast_slice_mut(numbers);
        self.take(bytes)?;
        self.checksum.update(bytes);
        codec::swap_if_big_endian::<E>(bytes);
        Ok(())
    }

    /// Verifies the section's checksum.
    pub fn end(&mut self) -> Result<(), FileError> {
        let mut stored = [0; 4];
        self.take(&mut stored)?;
        self.ahead = Cursor::default();
        let sound = u32::from_le_bytes(stored) == self.checksum.clone().finalize();
        if sound { Ok(()) } else { Err(FileError::Checksum { at: self.section }) }
    }

    pub fn value<V: DeserializeOwned>(&mut self) -> Result<V, FileError> {
        let bytes = self.begin_any()?;
        codec::decode(&self.rest(bytes)?)
    }

    pub fn array<E: Pod>(&mut self, count: u64) -> Result<Vec<E>, FileError> {
        self.begin::<E>(count)?;
        self.rest(count as usize)
    }

    /// Whether the file is mapped, and is to be trusted once its checksums are verified.
    pub fn is_mapped(&self) -> bool {
        matches!(self.input, Input::Mapped(_))
    }

    /// A section of `count` numbers, or of any number of them. In a mapped file, it stays where it is.
    pub fn buffer<E: Pod>(&mut self, count: Option<u64>) -> Result<Buffer<E>, FileError> {
        let count = match count {
            Some(count) => self.begin::<E>(count).map(|()| count as usize)?,
            None => self.begin_any()? / size_of::<E>(),
        };
        let span = self.taken as usize..self.taken as usize + count * size_of::<E>();
        if let Input::Mapped(file) = &self.input
            && let Some(numbers) = Buffer::in_file(file, span.clone())
        {
            let chunks = file[span.clone()].chunks(SUMMED_BYTES);
            let mut jobs = Vec::from_iter(chunks.map(|bytes| (bytes, Hasher::new())));
            parallel::for_each(&mut jobs, &|(bytes, checksum)| checksum.update(bytes));
            jobs.iter().for_each(|(_, checksum)| self.checksum.combine(checksum));
            self.taken = span.end as u64;
            return self.end().map(|()| numbers);
        }
        let mut numbers = Buffer::zeroed(count)?;
        numbers.chunks_mut(CACHED_VALUES).try_for_each(|numbers| self.fill(numbers))?;
        self.end().map(|()| numbers)
    }

    /// Verifies a section's checksum, and keeps nothing of it.
    pub fn skip(&mut self) -> Result<(), FileError> {
        let mut left = self.begin_any()?;
        let mut bytes = vec![0_u8; left.min(CACHED_VALUES)];
        while left > 0 {
            let len = left.min(bytes.len());
            self.fill(&mut bytes[..len])?;
            left -= len;
        }
        self.end()
    }

    /// A section that tells which leaf size a tree's order is for.
    pub fn leaf_size(&mut self) -> Result<usize, FileError> {
        match self.value::<u32>()? {
            0 => Err(FileError::invalid("its leaves have no rows")),
            size => Ok(size as usize),
        }
    }

    /// A section of rows that `space` has transformed.
    pub fn points<T: Float>(
        &mut self,
        space: &Space<T>,
        rows: usize,
    ) -> Result<Points<T>, FileError> {
        let values = self.buffer(Some((rows as u64).saturating_mul(space.width() as u64)))?;
        let points = Points::from_buffer(values, space.width())?;
        space.check_entered(points.as_slice(), 0)?;
        space.check_extent(&points)?;
        Ok(points)
    }

    /// Refuses bytes after the last section, where the size is known.
    pub(super) fn finish(self) -> Result<(), FileError> {
        match self.size {
            Some(size) if size > self.taken => {
                Err(FileError::invalid(format_args!("{} bytes follow its end", size - self.taken)))
            }
            _ => Ok(()),
        }
    }

    fn rest<E: Pod>(&mut self, count: usize) -> Result<Vec<E>, FileError> {
        let numbers = bytemuck::try_zeroed_vec(count);
        let bytes = count * size_of::<E>();
        let mut numbers = numbers.map_err(|()| FileError::OutOfMemory { bytes })?;
        self.fill(&mut numbers)?;
        self.end()?;
        Ok(numbers)
    }

    fn number<const BYTES: usize>(&mut self) -> Result<[u8; BYTES], FileError> {
        let mut bytes = [0; BYTES];
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    fn take(&mut self, bytes: &mut [u8]) -> Result<(), FileError> {
        let read = match &mut self.input {
            Input::Stream(stream) => (&mut self.ahead).chain(stream).read_exact(bytes),
            Input::Mapped(file) => {
                file.get(self.taken as usize..).unwrap_or_default().read_exact(bytes)
            }
        };
        self.taken += bytes.len() as u64;
        match read {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Err(FileError::Truncated { at: self.section })
            }
            result => Ok(result?),
        }
    }
}
