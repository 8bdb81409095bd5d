//! The local outlier factor, from the neighbours that any of the package's searches found.

use knn_model::outliers;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::slice;
use crate::error::Result;
use crate::lists::Array;
use crate::threads::{Jobs, Threads};

/// The distances and the rows of each query's k neighbours.
type Nearest<'py> = (PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, usize>);

/// Fewer neighbours than this are not worth waking a pool.
const SHARED: usize = 1 << 16;

#[pyclass(frozen, module = "knn_rs._native")]
pub struct Densities(outliers::Densities);

#[pymethods]
impl Densities {
    /// Takes what a pickle holds.
    #[new]
    fn new(k: usize, values: PyReadonlyArray1<'_, f64>) -> Result<Self> {
        Ok(Self(outliers::Densities::from_values(k, slice(&values)?)))
    }

    /// Learns from each training row's `k` nearest other rows.
    #[staticmethod]
    fn fit(py: Python<'_>, nearest: Nearest<'_>, k: usize, jobs: Jobs) -> Result<Self> {
        let (distances, rows) = (slice(&nearest.0)?, slice(&nearest.1)?);
        threads(py, rows, jobs)?.run(py, || Ok(Self(outliers::Densities::new(rows, distances, k)?)))
    }

    fn factors<'py>(
        &self,
        py: Python<'py>,
        nearest: Nearest<'_>,
        jobs: Jobs,
    ) -> Result<Array<'py, f64>> {
        let (distances, rows) = (slice(&nearest.0)?, slice(&nearest.1)?);
        let factors =
            threads(py, rows, jobs)?.run(py, || Ok(self.0.factors(rows, distances)?))?;
        Ok(PyArray1::from_vec(py, factors))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> (usize, Array<'py, f64>) {
        (self.0.k(), PyArray1::from_slice(py, self.0.values()))
    }
}

fn threads(py: Python<'_>, neighbors: &[usize], jobs: Jobs) -> Result<Threads> {
    Threads::shared_if(neighbors.len() >= SHARED, py, jobs)
}
