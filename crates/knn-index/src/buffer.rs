use std::fmt;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::Error;

/// A zeroed array that starts on a cache line. A large one asks for huge pages, which makes its
/// first touch several times cheaper and spares random reads their address-translation misses.
pub(crate) enum Buffer<T> {
    /// The array is `values[start..]`.
    Heap { values: Vec<T>, start: usize },
    /// The array is the first `len` values. The rest fills the last huge page.
    Mapped { pages: MmapMut, len: usize },
}

const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

impl<T: Pod> Buffer<T> {
    pub fn zeroed(len: usize) -> Result<Self, Error> {
        let bytes = len.saturating_mul(size_of::<T>());
        if bytes < HUGE_PAGE {
            let mut values = vec![T::zeroed(); len + CACHE_LINE / size_of::<T>()];
            let start = values.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
            values.truncate(start + len);
            return Ok(Self::Heap { values, start });
        }
        // A mapping of whole huge pages is aligned to them. Advice that stops at `bytes` leaves a
        // partial last one in small pages, so nothing is resident that the array does not use.
        let pages = bytes.checked_next_multiple_of(HUGE_PAGE).map(MmapMut::map_anon);
        let Some(Ok(pages)) = pages else { return Err(Error::OutOfMemory { bytes }) };
        #[cfg(target_os = "linux")]
        let _ = pages.advise_range(memmap2::Advice::HugePage, 0, bytes);
        Ok(Self::Mapped { pages, len })
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Self::Heap { values, start } => &values[*start..],
            Self::Mapped { pages, len } => bytemuck::cast_slice(&pages[..len * size_of::<T>()]),
        }
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Heap { values, start } => &mut values[*start..],
            Self::Mapped { pages, len } => {
                bytemuck::cast_slice_mut(&mut pages[..*len * size_of::<T>()])
            }
        }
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
