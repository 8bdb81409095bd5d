//! Points from arrays, vectors, iterators, nalgebra and ndarray.

use std::borrow::Cow;
use std::sync::Arc;

use super::Points;
use super::float::Float;
use crate::error::Error;

/// One row of coordinates: an array, a slice, a vector, or nalgebra's point or vector.
pub trait Row<T> {
    /// The coordinates.
    fn coordinates(&self) -> &[T];

    /// The number of coordinates, if the type fixes it.
    fn fixed_dimension() -> Option<usize>
    where
        Self: Sized,
    {
        None
    }
}

/// Implements [`Row`] for a type, given its dimension and the way to its coordinates.
macro_rules! row {
    ([$($generics:tt)*] $type:ty, $dimension:expr, |$row:ident| $coordinates:expr) => {
        impl<T: Float, $($generics)*> Row<T> for $type {
            fn coordinates(&self) -> &[T] {
                let $row = self;
                $coordinates
            }

            fn fixed_dimension() -> Option<usize> {
                $dimension
            }
        }
    };
}

row!([const D: usize] [T; D], Some(D), |row| row);
row!([] & [T], None, |row| row);
row!([] Vec<T>, None, |row| row);
row!([] Box<[T]>, None, |row| row);
row!([] Arc<[T]>, None, |row| row);
row!([] Cow<'_, [T]>, None, |row| row);
row!([R: Row<T>] &R, R::fixed_dimension(), |row| R::coordinates(row));
#[cfg(feature = "nalgebra")]
row!([const D: usize] nalgebra::Point<T, D>, Some(D), |row| row.coords.as_slice());
#[cfg(feature = "nalgebra")]
row!([const D: usize] nalgebra::SVector<T, D>, Some(D), |row| row.as_slice());
#[cfg(feature = "nalgebra")]
row!([] nalgebra::DVector<T>, None, |row| row.as_slice());

impl<T: Float> Row<T> for [T] {
    fn coordinates(&self) -> &[T] {
        self
    }
}

impl<T: Float> Points<T> {
    /// Copies rows of equal length. An empty slice is accepted if its type tells the dimension, as
    /// that of arrays does.
    pub fn from_rows<R: Row<T>>(rows: &[R]) -> Result<Self, Error> {
        Self::try_from_iter(rows)
    }

    /// As [`from_rows`](Self::from_rows), for the rows of an iterator.
    ///
    /// ```
    /// # use knn_metric::Points;
    /// let parabola = Points::try_from_iter((0..4).map(f64::from).map(|x| [x, x * x]))?;
    /// assert_eq!(parabola.row(3), [3.0, 9.0]);
    /// # Ok::<(), knn_metric::Error>(())
    /// ```
    pub fn try_from_iter<R: Row<T>>(rows: impl IntoIterator<Item = R>) -> Result<Self, Error> {
        let mut dimension = R::fixed_dimension();
        let mut values = Vec::new();
        for (row, point) in rows.into_iter().enumerate() {
            let found = point.coordinates().len();
            let expected = *dimension.get_or_insert(found);
            if found != expected {
                return Err(Error::RaggedRow { row, expected, found });
            }
            values.extend_from_slice(point.coordinates());
        }
        values.shrink_to_fit();
        Self::new(values, dimension.unwrap_or(0))
    }

    /// Copies an array or a view that has one point in each row, whatever its order in memory.
    #[cfg(feature = "ndarray")]
    pub fn from_ndarray(array: &ndarray::ArrayRef2<T>) -> Result<Self, Error> {
        Self::new(array.iter().copied().collect(), array.ncols())
    }
}

#[cfg(feature = "nalgebra")]
impl<T: Float> Points<T> {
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
        Self::from_rows(points)
    }
}
