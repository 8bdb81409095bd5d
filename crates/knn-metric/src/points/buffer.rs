use std::fmt;
use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::{Mmap, MmapMut};

use crate::error::Error;

/// An array of numbers that does not grow: a `Vec`, or memory that is quicker to fill and to read.
///
/// ```
/// # use knn_metric::{Buffer, Points};
/// let mut values = Buffer::zeroed(6)?;
/// values[5] = 1.0;
/// assert_eq!(Points::from_buffer(values, 3)?.row(1), [0.0, 0.0, 1.0]);
/// # Ok::<(), knn_metric::Error>(())
/// ```
pub struct Buffer<T>(Storage<T>);

enum Storage<T> {
    Given(Vec<T>),
    /// With the array's place among the bytes.
    Heap(Vec<u8>, Range<usize>),
    Mapped(MmapMut, Range<usize>),
    /// Part of a file that is mapped for reading. It is copied before anything is written to it.
    File(Arc<Mmap>, Range<usize>),
}

const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

impl<T: Pod> Buffer<T> {
    /// Zeros that start on a cache line. On Linux a large array asks for huge pages, which makes its
    /// first touch several times cheaper and spares random reads their address-translation misses.
    pub fn zeroed(len: usize) -> Result<Self, Error> {
        let bytes = len.saturating_mul(size_of::<T>());
        let storage = if bytes < HUGE_PAGE || !cfg!(target_os = "linux") {
            bytemuck::try_zeroed_vec::<u8>(bytes.saturating_add(CACHE_LINE)).ok().map(|heap| {
                let start = heap.as_ptr().addr().wrapping_neg() % CACHE_LINE;
                Storage::Heap(heap, start..start + bytes)
            })
        } else {
            // A mapping of whole huge pages is aligned to them. Advice that stops at `bytes` leaves
            // a partial last one in small pages, so nothing is resident that is not used.
            let pages = bytes.checked_next_multiple_of(HUGE_PAGE).map(MmapMut::map_anon);
            pages.and_then(Result::ok).map(|pages| {
                #[cfg(target_os = "linux")]
                let _ = pages.advise_range(memmap2::Advice::HugePage, 0, bytes);
                Storage::Mapped(pages, 0..bytes)
            })
        };
        storage.map(Self).ok_or(Error::OutOfMemory { bytes })
    }

    /// The numbers in these `bytes` of a mapped file, if they are whole numbers of `T` and aligned.
    #[doc(hidden)]
    pub fn in_file(file: &Arc<Mmap>, bytes: Range<usize>) -> Option<Self> {
        bytemuck::try_cast_slice::<u8, T>(file.get(bytes.clone())?).ok()?;
        Some(Self(Storage::File(Arc::clone(file), bytes)))
    }

    /// Keeps the first `len` values, and all the memory.
    pub fn truncate(&mut self, len: usize) {
        let len = len.min(self.len());
        match &mut self.0 {
            Storage::Given(values) => values.truncate(len),
            Storage::Heap(_, span) | Storage::Mapped(_, span) | Storage::File(_, span) => {
                span.end = span.start + len * size_of::<T>()
            }
        }
    }
}

impl<T: Pod> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        // If this memory is refused, a `Vec` fails in the way that any clone does.
        let Ok(mut copy) = Self::zeroed(self.len()) else { return self.to_vec().into() };
        copy.copy_from_slice(self);
        copy
    }
}

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

/// Copies the values, unless the buffer was made from a `Vec`.
impl<T: Pod> From<Buffer<T>> for Vec<T> {
    fn from(buffer: Buffer<T>) -> Self {
        if let Storage::Given(values) = buffer.0 { values } else { buffer.to_vec() }
    }
}

impl<T> From<Vec<T>> for Buffer<T> {
    fn from(values: Vec<T>) -> Self {
        Self(Storage::Given(values))
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Storage::Given(values) => values,
            Storage::Heap(heap, span) => bytemuck::cast_slice(&heap[span.clone()]),
            Storage::Mapped(pages, span) => bytemuck::cast_slice(&pages[span.clone()]),
            Storage::File(file, span) => bytemuck::cast_slice(&file[span.clone()]),
        }
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        if let Storage::File(..) = self.0 {
            self.copy_out_of_file();
        }
        match &mut self.0 {
            Storage::Given(values) => values,
            Storage::Heap(heap, span) => bytemuck::cast_slice_mut(&mut heap[span.clone()]),
            Storage::Mapped(pages, span) => bytemuck::cast_slice_mut(&mut pages[span.clone()]),
            Storage::File(..) => unreachable!("a copy is never part of a file"),
        }
    }
}

impl<T: Pod> Buffer<T> {
    #[cold]
    fn copy_out_of_file(&mut self) {
        *self = self.clone();
    }
}

impl<T: Pod + PartialEq> PartialEq for Buffer<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for Buffer<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(out)
    }
}
