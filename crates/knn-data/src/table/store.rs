//! Memory for cells, whose lack is an error and not an abort.

use std::any::Any;
use std::ops::{Deref, DerefMut};

use knn_model::{Buffer, Float};

use crate::error::Problem;

/// Makes room for `more` items, if there is memory for them.
pub(crate) fn grow<T>(list: &mut Vec<T>, more: usize) -> Result<(), Problem> {
    // Under a cap on memory, a list that cannot double may yet have room to grow.
    let room = list.try_reserve(more).or_else(|_| list.try_reserve_exact(more.max(list.len() / 8)));
    room.map_err(|_| Problem::OutOfMemory)
}

/// Checks that this much memory could be had. A library that asks for it, and is refused, aborts.
#[cfg(any(feature = "parquet", feature = "workbooks"))]
pub(crate) fn require_memory(bytes: u64) -> Result<(), Problem> {
    let mut room = Vec::<u8>::new();
    grow(&mut room, usize::try_from(bytes).unwrap_or(usize::MAX))?;
    // The compiler may drop an allocation that nothing looks at.
    std::hint::black_box(&room);
    Ok(())
}

/// A table's cells. Where their number is known beforehand, they get memory that fills faster.
#[derive(Debug)]
pub(crate) enum Store<T: Float> {
    Growing(Vec<T>),
    /// Memory of a fixed size, and the number of cells in it so far.
    Sized(Buffer<T>, usize),
}

impl<T: Float> Store<T> {
    /// Makes room for `more` cells. With `last`, no others are likely to follow them.
    pub fn reserve(&mut self, more: usize, last: bool) -> Result<(), Problem> {
        match self {
            Self::Sized(room, len) if more <= room.len() - *len => {}
            Self::Growing(list) if last && list.is_empty() => {
                *self = Self::Sized(Buffer::zeroed(more).map_err(|_| Problem::OutOfMemory)?, 0);
            }
            _ => grow(self.list(), more)?,
        }
        Ok(())
    }

    /// Appends cells that there is room for.
    #[inline]
    pub fn extend(&mut self, cells: impl ExactSizeIterator<Item = T>) {
        match self {
            Self::Growing(list) => list.extend(cells),
            Self::Sized(room, len) => {
                let start = std::mem::replace(len, *len + cells.len());
                room[start..*len].iter_mut().zip(cells).for_each(|(to, cell)| *to = cell);
            }
        }
    }

    /// Appends cells that the caller is about to write. Until then their memory may stay untouched.
    pub fn advance(&mut self, more: usize) -> Result<(), Problem> {
        self.reserve(more, false)?;
        match self {
            Self::Growing(list) => list.resize(list.len() + more, T::from_f64(0.0)),
            Self::Sized(_, len) => *len += more,
        }
        Ok(())
    }

    pub fn list(&mut self) -> &mut Vec<T> {
        match self {
            Self::Growing(list) => list,
            Self::Sized(..) => {
                *self = Self::Growing(self.to_vec());
                self.list()
            }
        }
    }

    pub fn truncate(&mut self, to: usize) {
        match self {
            Self::Growing(list) => list.truncate(to),
            Self::Sized(_, len) => *len = to.min(*len),
        }
    }

    /// The cells as `U`, in their own memory unless they would leave most of it unused.
    pub fn into_buffer<U: Float>(mut self) -> Result<Buffer<U>, Problem> {
        let either: &mut dyn Any = &mut self;
        match either.downcast_mut().map(std::mem::take::<Store<U>>) {
            Some(Store::Sized(mut room, len)) if len >= room.len() / 2 => {
                room.truncate(len);
                Ok(room)
            }
            Some(Store::Growing(mut list)) => {
                list.shrink_to_fit();
                Ok(list.into())
            }
            Some(sparse) => copy(&sparse),
            None => copy(&self),
        }
    }
}

fn copy<T: Float, U: Float>(cells: &[T]) -> Result<Buffer<U>, Problem> {
    let mut copy = Buffer::zeroed(cells.len()).map_err(|_| Problem::OutOfMemory)?;
    copy.iter_mut().zip(cells).for_each(|(to, cell)| *to = U::from_f64(cell.to_f64()));
    Ok(copy)
}

impl<T: Float> Default for Store<T> {
    fn default() -> Self {
        Self::Growing(Vec::new())
    }
}

impl<T: Float> Deref for Store<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Growing(list) => list,
            Self::Sized(room, len) => &room[..*len],
        }
    }
}

impl<T: Float> DerefMut for Store<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Growing(list) => list,
            Self::Sized(room, len) => &mut room[..*len],
        }
    }
}
