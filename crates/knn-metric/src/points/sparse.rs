use std::ops::Range;
use std::sync::Arc;

use super::float::Float;
use super::{Points, largest_magnitude};
use crate::error::Error;

/// Rows that are mostly zeros, of which only the other values are kept. A clone shares them.
///
/// ```
/// # use knn_metric::SparsePoints;
/// let points = SparsePoints::from_rows([vec![(7, 2.0), (3, 1.0)], vec![]], 1_000_000)?;
/// assert_eq!((points.len(), points.row(0).columns), (2, &[3, 7][..]));
/// # Ok::<(), knn_metric::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct SparsePoints<T: Float> {
    /// Where each row's entries start, then where the last one's end.
    starts: Arc<Vec<usize>>,
    columns: Arc<Vec<u32>>,
    values: Arc<Vec<T>>,
    dimension: usize,
}

/// One row of [`SparsePoints`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SparseRow<'a, T> {
    /// The columns in which it is not zero, in ascending order.
    pub columns: &'a [u32],
    /// Its value in each of them.
    pub values: &'a [T],
}

impl<'a, T: Float> SparseRow<'a, T> {
    /// Each column with its value.
    pub fn entries(self) -> impl ExactSizeIterator<Item = (u32, T)> + Clone + 'a {
        self.columns.iter().copied().zip(self.values.iter().copied())
    }

    /// Writes the values into a dense row of zeros.
    pub fn scatter(self, dense: &mut [T]) {
        self.entries().for_each(|(column, value)| dense[column as usize] = value);
    }
}

impl<T: Float> SparsePoints<T> {
    /// The most columns that sparse points can have.
    pub const MAX_DIMENSION: usize = u32::MAX as usize;

    /// Takes a matrix in compressed sparse row (CSR) form: row i has the `columns` and `values` from
    /// `starts[i]` to `starts[i + 1]`.
    ///
    /// A row's columns may come in any order. The values of a repeated column are added up, as SciPy
    /// does, and zeros are dropped. NaN, infinity and a column past the `dimension` are refused.
    pub fn new(
        mut starts: Vec<usize>,
        mut columns: Vec<u32>,
        mut values: Vec<T>,
        dimension: usize,
    ) -> Result<Self, Error> {
        if dimension == 0 {
            return Err(Error::NoColumns);
        } else if dimension > Self::MAX_DIMENSION {
            return Err(Error::TooManyColumns { dimension });
        }
        let is_covered = starts.first() == Some(&0) && starts.last() == Some(&columns.len());
        if !(is_covered && starts.is_sorted() && values.len() == columns.len()) {
            return Err(Error::SparseLayout);
        }
        let ascends = |span: &[usize]| columns[span[0]..span[1]].is_sorted_by(|a, b| a < b);
        if !starts.windows(2).all(ascends) || values.contains(&T::ZERO) {
            put_in_order(&mut starts, &mut columns, &mut values);
        }
        let points = Self {
            starts: starts.into(),
            columns: columns.into(),
            values: values.into(),
            dimension,
        };
        for (row, entries) in points.rows().enumerate() {
            if let Some(&column) = entries.columns.last().filter(|&&at| at as usize >= dimension) {
                return Err(Error::NoSuchColumn { row, column: column.into(), dimension });
            }
        }
        points.check_range(T::MAX)?;
        Ok(points)
    }

    /// Takes each row as pairs of a column and a value, under the rules of [`new`](Self::new).
    pub fn from_rows(
        rows: impl IntoIterator<Item = impl IntoIterator<Item = (u32, T)>>,
        dimension: usize,
    ) -> Result<Self, Error> {
        let (mut starts, mut entries) = (vec![0], (Vec::new(), Vec::new()));
        for row in rows {
            entries.extend(row);
            starts.push(entries.0.len());
        }
        entries.0.shrink_to_fit();
        entries.1.shrink_to_fit();
        Self::new(starts, entries.0, entries.1, dimension)
    }

    /// Takes dense `rows`, of which only the first `dimension` values count.
    pub fn from_dense<'a>(
        rows: impl IntoIterator<Item = &'a [T]>,
        dimension: usize,
    ) -> Result<Self, Error> {
        let entries = |row: &'a [T]| {
            let values = row.iter().copied().take(dimension);
            (0..u32::MAX).zip(values).filter(|&(_, value)| value != T::ZERO)
        };
        Self::from_rows(rows.into_iter().map(entries), dimension)
    }

    /// The same rows with all their zeros.
    pub fn to_dense(&self) -> Result<Points<T>, Error> {
        Points::fill(self.len(), self.dimension, &|first, run| {
            let rows = (first..).zip(run.chunks_exact_mut(self.dimension));
            rows.for_each(|(row, dense)| self.row(row).scatter(dense));
            Ok(())
        })
    }

    /// Copies the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Result<Self, Error> {
        if let Some(&row) = rows.iter().find(|&&row| row >= self.len()) {
            return Err(Error::NoSuchRow { row, rows: self.len() });
        }
        Self::from_rows(rows.iter().map(|&row| self.row(row).entries()), self.dimension)
    }

    /// The same points in the other float type, rounded if that is the narrower one.
    pub fn cast<U: Float>(&self) -> Result<SparsePoints<U>, Error> {
        self.with_values(self.values.iter().map(|value| U::from_f64(value.to_f64())).collect())
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of columns.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// One row. As with a slice's index, `row` must be below [`len`](Self::len).
    #[inline]
    pub fn row(&self, row: usize) -> SparseRow<'_, T> {
        self.entries(self.starts[row]..self.starts[row + 1])
    }

    /// Every row in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = SparseRow<'_, T>> + Clone {
        self.starts.windows(2).map(|span| self.entries(span[0]..span[1]))
    }

    /// The column of every value that is not zero, row after row.
    pub fn columns(&self) -> &[u32] {
        &self.columns
    }

    /// Every value that is not zero, row after row.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The largest magnitude of any value. It takes a pass over them.
    pub fn largest(&self) -> T {
        largest_magnitude(&self.values)
    }

    /// The bytes that the points take.
    pub fn memory(&self) -> usize {
        size_of_val(&self.starts[..]) + size_of_val(self.columns()) + size_of_val(self.values())
    }

    /// Other values in the same places, which are shared unless a value is zero.
    pub(crate) fn with_values<U: Float>(&self, values: Vec<U>) -> Result<SparsePoints<U>, Error> {
        let (starts, columns) = (self.starts.clone(), self.columns.clone());
        if values.contains(&U::ZERO) {
            return SparsePoints::new(starts.to_vec(), columns.to_vec(), values, self.dimension);
        }
        let points =
            SparsePoints { starts, columns, values: values.into(), dimension: self.dimension };
        points.check_range(U::MAX).map(|()| points)
    }

    /// Names the first value that is NaN or beyond `limit`.
    pub(crate) fn check_range(&self, limit: T) -> Result<(), Error> {
        let in_range = |value: &T| value.abs() <= limit;
        let Some(at) = self.values.iter().position(|value| !in_range(value)) else { return Ok(()) };
        let row = self.starts.partition_point(|&start| start <= at) - 1;
        Err(Error::out_of_range(row, self.columns[at] as usize, self.values[at], limit))
    }

    #[inline]
    fn entries(&self, span: Range<usize>) -> SparseRow<'_, T> {
        SparseRow { columns: &self.columns[span.clone()], values: &self.values[span] }
    }
}

/// Sorts each row by column, adds up the values of a repeated column, and drops the zeros.
fn put_in_order<T: Float>(starts: &mut [usize], columns: &mut Vec<u32>, values: &mut Vec<T>) {
    let (mut read, mut written, mut row) = (0, 0, Vec::new());
    for end in &mut starts[1..] {
        row.clear();
        row.extend((read..*end).map(|at| (columns[at], values[at])));
        row.sort_by_key(|&(column, _)| column);
        for repeats in row.chunk_by(|a, b| a.0 == b.0) {
            let sum = repeats.iter().fold(T::ZERO, |sum, &(_, value)| sum + value);
            if sum != T::ZERO {
                (columns[written], values[written]) = (repeats[0].0, sum);
                written += 1;
            }
        }
        read = std::mem::replace(end, written);
    }
    columns.truncate(written);
    values.truncate(written);
}
