//! SciPy's compressed sparse rows as sparse points.

use knn_index::metric::SparseMetric;
use knn_model::{MetricError, SparsePoints};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::arrays::{Real, collect, reserve, slice};
use crate::error::Result;
use crate::settings::Metric;

/// A matrix's parts, under SciPy's names.
pub struct Csr<'py, T: Real> {
    data: PyReadonlyArray1<'py, T>,
    indices: Indices<'py>,
    indptr: PyReadonlyArray1<'py, i64>,
    pub shape: (usize, usize),
}

#[derive(FromPyObject)]
enum Indices<'py> {
    Narrow(PyReadonlyArray1<'py, i32>),
    Wide(PyReadonlyArray1<'py, i64>),
}

impl<'py, T: Real> Csr<'py, T> {
    /// Takes a tuple of the four parts.
    pub fn of(parts: &Bound<'py, PyAny>) -> PyResult<Self> {
        let (data, indices, indptr, shape) = parts.extract()?;
        Ok(Self { data, indices, indptr, shape })
    }

    pub fn py(&self) -> Python<'py> {
        self.data.py()
    }

    /// A copy of the rows, which later changes to the matrix leave alone.
    pub fn points(&self) -> Result<SparsePoints<T>> {
        self.points_as()
    }

    /// The same in any precision.
    pub fn points_as<U: Real>(&self) -> Result<SparsePoints<U>> {
        let starts = slice(&self.indptr)?.iter().map(|&at| at.try_into().unwrap_or(usize::MAX));
        let starts: Vec<usize> = collect(starts)?;
        if starts.len().checked_sub(1) != Some(self.shape.0) {
            return Err(MetricError::SparseLayout.into());
        }
        // SciPy lets the other two arrays go on past the last row.
        let entries = starts[self.shape.0];
        let values = slice(&self.data)?.iter().take(entries);
        let values = collect(values.map(|value| U::from_f64(value.to_f64())))?;
        let columns = match &self.indices {
            Indices::Narrow(columns) => self.columns(slice(columns)?, &starts)?,
            Indices::Wide(columns) => self.columns(slice(columns)?, &starts)?,
        };
        Ok(SparsePoints::new(starts, columns, values, self.shape.1)?)
    }

    fn columns<N: Copy + Into<i64>>(&self, given: &[N], starts: &[usize]) -> Result<Vec<u32>> {
        let (mut columns, dimension) = (Vec::new(), self.shape.1);
        if dimension > SparsePoints::<T>::MAX_DIMENSION {
            return Err(MetricError::TooManyColumns { dimension }.into());
        }
        reserve(&mut columns, given.len())?;
        for (at, column) in
            given.iter().map(|&column| column.into()).enumerate().take(starts[self.shape.0])
        {
            columns.push(u32::try_from(column).map_err(|_| {
                let row = starts.partition_point(|&start| start <= at).saturating_sub(1);
                MetricError::NoSuchColumn { row, column, dimension }
            })?);
        }
        Ok(columns)
    }
}

/// Whether rows can stay sparse under this metric.
#[pyfunction]
pub fn takes_sparse(metric: Metric) -> Result<bool> {
    Ok(SparseMetric::of(&metric.builtin()?).is_some())
}
