use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::Error;

/// A zeroed array that starts on a cache line. A large one asks for huge pages, which makes its
/// first touch several times cheaper and spares random reads their address-translation misses.
pub(crate) struct Buffer<T> {
    storage: Storage,
    /// Where the array lies in the storage's bytes.
    span: Range<usize>,
    element: PhantomData<T>,
}

enum Storage {
    Heap(Vec<u8>),
    Mapped(MmapMut),
}

const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

impl<T: Pod> Buffer<T> {
    pub fn zeroed(len: usize) -> Result<Self, Error> {
        let bytes = len.saturating_mul(size_of::<T>());
        let (storage, start) = if bytes < HUGE_PAGE {
            let heap = vec![0; bytes + CACHE_LINE];
            let start = heap.as_ptr().addr().wrapping_neg() % CACHE_LINE;
            (Storage::Heap(heap), start)
        } else {
            // A mapping of whole huge pages is aligned to them. Advice that stops at `bytes` leaves
            // a partial last one in small pages, so nothing is resident that is not used.
            let pages = bytes.checked_next_multiple_of(HUGE_PAGE).map(MmapMut::map_anon);
            let Some(Ok(pages)) = pages else { return Err(Error::OutOfMemory { bytes }) };
            #[cfg(target_os = "linux")]
            let _ = pages.advise_range(memmap2::Advice::HugePage, 0, bytes);
            (Storage::Mapped(pages), 0)
        };
        Ok(Self { storage, span: start..start + bytes, element: PhantomData })
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        let bytes: &[u8] = match &self.storage {
            Storage::Heap(heap) => heap,
            Storage::Mapped(pages) => pages,
        };
        bytemuck::cast_slice(&bytes[self.span.clone()])
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        let bytes: &mut [u8] = match &mut self.storage {
            Storage::Heap(heap) => heap,
            Storage::Mapped(pages) => pages,
        };
        bytemuck::cast_slice_mut(&mut bytes[self.span.clone()])
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for Buffer<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(out)
    }
}
