use std::slice::ChunksExact;
use std::sync::Arc;

use crate::{Error, Float};

/// Rows of finite coordinates, all of one dimension. A clone shares the values, and costs nothing.
///
/// ```
/// # use knn_metric::Points;
/// let points = Points::new(vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 2)?;
/// assert_eq!((points.len(), points.row(2)), (3, &[5.0, 6.0][..]));
/// # Ok::<(), knn_metric::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Points<T> {
    values: Arc<Vec<T>>,
    dimension: usize,
    /// The largest magnitude, so that later range checks need no pass over the values.
    largest: T,
}

impl<T: Float> Points<T> {
    /// Takes `values` row after row. NaN and infinity are refused.
    pub fn new(values: Vec<T>, dimension: usize) -> Result<Self, Error> {
        if dimension == 0 {
            return Err(Error::NoColumns);
        }
        if !values.len().is_multiple_of(dimension) {
            return Err(Error::PartialRow { values: values.len(), dimension });
        }
        let largest = largest_magnitude(&values);
        if largest == T::INFINITY {
            check_range(&values, dimension, T::MAX)?;
        }
        Ok(Self { values: Arc::new(values), dimension, largest })
    }

    /// Copies `values`, row after row.
    pub fn from_slice(values: &[T], dimension: usize) -> Result<Self, Error> {
        Self::new(values.to_vec(), dimension)
    }

    /// Copies rows of equal length. The first gives the dimension, so there must be one.
    pub fn from_rows<R: AsRef<[T]>>(rows: &[R]) -> Result<Self, Error> {
        let expected = rows.first().map_or(0, |row| row.as_ref().len());
        if let Some(row) = rows.iter().position(|row| row.as_ref().len() != expected) {
            return Err(Error::RaggedRow { row, expected, found: rows[row].as_ref().len() });
        }
        Self::new(rows.iter().flat_map(R::as_ref).copied().collect(), expected)
    }

    /// Copies the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Result<Self, Error> {
        let mut values = Vec::with_capacity(rows.len() * self.dimension);
        for &row in rows {
            if row >= self.len() {
                return Err(Error::NoSuchRow { row, rows: self.len() });
            }
            values.extend_from_slice(self.row(row));
        }
        Self::new(values, self.dimension)
    }

    /// The same points in the other float type, rounded if that is the narrower one.
    pub fn cast<U: Float>(&self) -> Result<Points<U>, Error> {
        let values = self.values.iter().map(|value| U::from_f64(value.to_f64()));
        Points::new(values.collect(), self.dimension)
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

#[cfg(feature = "nalgebra")]
impl<T: Float + nalgebra::Scalar> Points<T> {
    /// Copies a matrix that has one point in each row.
    pub fn from_matrix_rows<R: nalgebra::Dim, C: nalgebra::Dim>(
        matrix: &nalgebra::Matrix<T, R, C, impl nalgebra::RawStorage<T, R, C>>,
    ) -> Result<Self, Error> {
        let (rows, columns) = matrix.shape();
        let values = (0..rows).flat_map(|i| (0..columns).map(move |j| matrix[(i, j)]));
        Self::new(values.collect(), columns)
    }

    /// Copies a matrix that has one point in each column.
    pub fn from_matrix_columns<R: nalgebra::Dim, C: nalgebra::Dim>(
        matrix: &nalgebra::Matrix<T, R, C, impl nalgebra::RawStorage<T, R, C>>,
    ) -> Result<Self, Error> {
        Self::new(matrix.iter().copied().collect(), matrix.nrows())
    }

    /// Copies nalgebra's points.
    pub fn from_points<const D: usize>(points: &[nalgebra::Point<T, D>]) -> Result<Self, Error> {
        Self::new(points.iter().flat_map(|point| point.iter().copied()).collect(), D)
    }
}

/// The largest magnitude, or infinity if there is a NaN. Independent lanes let it vectorize.
pub(crate) fn largest_magnitude<T: Float>(values: &[T]) -> T {
    let (mut largest, mut poison) = ([T::ZERO; 8], [T::ZERO; 8]);
    let mut take = |chunk: &[T]| {
        for ((largest, poison), &value) in largest.iter_mut().zip(&mut poison).zip(chunk) {
            *largest = largest.greater(value.abs());
            *poison = *poison + value * T::ZERO;
        }
    };
    let (chunks, rest) = values.as_chunks::<8>();
    chunks.iter().for_each(|chunk| take(chunk));
    take(rest);
    if poison != [T::ZERO; 8] {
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
