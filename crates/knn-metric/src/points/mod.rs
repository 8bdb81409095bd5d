//! Rows of coordinates. [`Points`] keeps checked values of a [`Float`] type in a [`Buffer`], and
//! `convert` makes them from the types that callers hold. `sparse` keeps rows that are mostly zeros,
//! and `narrow` rows of half-precision floats or bytes.

pub(crate) mod buffer;
pub(crate) mod convert;
pub(crate) mod float;
pub(crate) mod narrow;
#[cfg(feature = "serde")]
mod serial;
pub(crate) mod sparse;

use std::ops::Range;
use std::slice::ChunksExact;
use std::sync::Arc;

use self::buffer::Buffer;
use self::float::Float;
use crate::error::Error;

/// A run of this many values stays in the cache while it is written and checked.
const RUN: usize = 1 << 15;

/// Rows of finite coordinates, all of one dimension. A clone shares the values, and costs nothing.
///
/// ```
/// # use knn_metric::Points;
/// let points = Points::new(vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 2)?;
/// assert_eq!((points.len(), points.row(2)), (3, &[5.0, 6.0][..]));
/// # Ok::<(), knn_metric::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Points<T: Float> {
    values: Arc<Buffer<T>>,
    dimension: usize,
    /// The largest magnitude, so that later range checks need no pass over the values.
    largest: T,
}

impl<T: Float> Points<T> {
    /// Takes `values` row after row. NaN and infinity are refused.
    pub fn new(values: Vec<T>, dimension: usize) -> Result<Self, Error> {
        Self::from_buffer(values.into(), dimension)
    }

    /// As [`new`](Self::new), for values in a [`Buffer`].
    pub fn from_buffer(values: Buffer<T>, dimension: usize) -> Result<Self, Error> {
        Self::written(values, dimension, dimension, &|_, _| Ok(()))
    }

    /// Makes `rows` rows of zeros, and has `write` fill them: it gets runs of whole rows, each with
    /// the number of its first, on the current rayon pool if they are many. An error is the first
    /// run's to fail.
    ///
    /// ```
    /// # use knn_metric::{Error, Points};
    /// let counted = Points::fill(3, 1, &|first, run: &mut [f64]| {
    ///     run.iter_mut().zip(first..).for_each(|(value, row)| *value = row as f64);
    ///     Ok::<_, Error>(())
    /// })?;
    /// assert_eq!(counted.as_slice(), [0.0, 1.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn fill<E: From<Error> + Send>(
        rows: usize,
        dimension: usize,
        write: &Write<T, E>,
    ) -> Result<Self, E> {
        Self::costly_fill(rows, dimension, dimension, write)
    }

    /// As [`fill`](Self::fill), where writing a row takes as long as copying `cost` values.
    pub(crate) fn costly_fill<E: From<Error> + Send>(
        rows: usize,
        dimension: usize,
        cost: usize,
        write: &Write<T, E>,
    ) -> Result<Self, E> {
        Self::written(Buffer::zeroed(rows.saturating_mul(dimension))?, dimension, cost, write)
    }

    fn written<E: From<Error> + Send>(
        mut values: Buffer<T>,
        dimension: usize,
        cost: usize,
        write: &Write<T, E>,
    ) -> Result<Self, E> {
        count_rows(values.len(), dimension)?;
        let run = (RUN / cost).max(1) * dimension;
        let largest = write_runs(&mut values, 0, dimension, run, write)?;
        if largest == T::INFINITY {
            check_range(&values, dimension, T::MAX)?;
        }
        Ok(Self { values: Arc::new(values), dimension, largest })
    }

    /// Takes `values` without reading them, on the caller's word that their `largest` magnitude is this.
    pub(crate) fn unchecked(
        values: Buffer<T>,
        dimension: usize,
        largest: T,
    ) -> Result<Self, Error> {
        count_rows(values.len(), dimension)?;
        Ok(Self { values: Arc::new(values), dimension, largest })
    }

    /// Copies `values`, row after row.
    pub fn from_slice(values: &[T], dimension: usize) -> Result<Self, Error> {
        Self::fill(count_rows(values.len(), dimension)?, dimension, &|first, run| {
            run.copy_from_slice(&values[first * dimension..][..run.len()]);
            Ok(())
        })
    }

    /// Copies the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Result<Self, Error> {
        Self::gather(self.as_slice(), self.dimension, rows)
    }

    /// As [`select`](Self::select), from `values` that lie row after row in a slice.
    pub fn gather(values: &[T], dimension: usize, rows: &[usize]) -> Result<Self, Error> {
        let len = count_rows(values.len(), dimension)?;
        Self::fill(rows.len(), dimension, &|first, run| {
            for (out, &row) in run.chunks_exact_mut(dimension).zip(&rows[first..]) {
                if row >= len {
                    return Err(Error::NoSuchRow { row, rows: len });
                }
                out.copy_from_slice(&values[row * dimension..][..dimension]);
            }
            Ok(())
        })
    }

    /// The same points in the other float type, rounded if that is the narrower one.
    pub fn cast<U: Float>(&self) -> Result<Points<U>, Error> {
        Points::fill(self.len(), self.dimension, &|first, run| {
            let pairs = run.iter_mut().zip(&self.values[first * self.dimension..]);
            pairs.for_each(|(out, value)| *out = U::from_f64(value.to_f64()));
            Ok(())
        })
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.values.len() / self.dimension
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The number of columns.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// One row. As with a slice's index, `row` must be below [`len`](Self::len).
    #[inline]
    pub fn row(&self, row: usize) -> &[T] {
        &self.values[row * self.dimension..][..self.dimension]
    }

    /// The values of some rows, which must end by [`len`](Self::len).
    #[inline]
    pub fn range(&self, rows: Range<usize>) -> &[T] {
        &self.values[rows.start * self.dimension..rows.end * self.dimension]
    }

    /// Every row in order.
    pub fn rows(&self) -> ChunksExact<'_, T> {
        self.values.chunks_exact(self.dimension)
    }

    /// All values, row after row.
    pub fn as_slice(&self) -> &[T] {
        &self.values
    }

    /// The largest magnitude of any coordinate.
    pub fn largest(&self) -> T {
        self.largest
    }
}

/// Writes whole rows, from the one of this number on.
type Write<'a, T, E> = dyn Fn(usize, &mut [T]) -> Result<(), E> + Sync + 'a;

fn count_rows(values: usize, dimension: usize) -> Result<usize, Error> {
    match values.checked_div(dimension) {
        None => Err(Error::NoColumns),
        Some(rows) if rows * dimension == values => Ok(rows),
        Some(_) => Err(Error::PartialRow { values, dimension }),
    }
}

/// Writes the rows from `first` on, at most `run` values at a time, and gives their [`largest_magnitude`].
fn write_runs<T: Float, E: Send>(
    values: &mut [T],
    first: usize,
    dimension: usize,
    run: usize,
    write: &Write<T, E>,
) -> Result<T, E> {
    if values.len() <= run {
        return write(first, values).map(|()| largest_magnitude(values));
    }
    let half = values.len() / dimension / 2;
    let (low, high) = values.split_at_mut(half * dimension);
    // Waking another thread takes about as long as a few runs.
    #[cfg(feature = "parallel")]
    let shared = low.len() > 2 * run && rayon::current_num_threads() > 1;
    let mut low = || write_runs(low, first, dimension, run, write);
    let mut high = || write_runs(high, first + half, dimension, run, write);
    #[cfg(feature = "parallel")]
    if shared {
        let (low, high) = rayon::join(low, high);
        return Ok(low?.greater(high?));
    }
    Ok(low()?.greater(high()?))
}

/// The largest magnitude, or infinity if there is a NaN. Independent lanes let it vectorize.
pub(crate) fn largest_magnitude<T: Float>(values: &[T]) -> T {
    // A maximum can lose a NaN, and a sum cannot. Magnitudes never add up to one, even if they overflow.
    let (mut largest, mut sums) = ([T::ZERO; 16], [T::ZERO; 16]);
    let mut take = |chunk: &[T]| {
        for ((largest, sum), &value) in largest.iter_mut().zip(&mut sums).zip(chunk) {
            *largest = largest.greater(value.abs());
            *sum = *sum + value.abs();
        }
    };
    let (chunks, rest) = values.as_chunks::<16>();
    chunks.iter().for_each(|chunk| take(chunk));
    take(rest);
    if !sums.iter().all(|&sum| sum >= T::ZERO) {
        return T::INFINITY;
    }
    largest.into_iter().fold(T::ZERO, T::greater)
}

/// Names the first value that is NaN or beyond `limit`.
#[inline]
pub(crate) fn check_range<T: Float>(values: &[T], dimension: usize, limit: T) -> Result<(), Error> {
    let in_range = |value: &T| value.abs() <= limit;
    let Some(at) = values.iter().position(|value| !in_range(value)) else { return Ok(()) };
    Err(Error::out_of_range(at / dimension, at % dimension, values[at], limit))
}
