//! One pair of blocks of a distributed join.

use knn_index::part::Part;
use knn_index::space::Space;
use knn_model::{BuiltinMetric, Float, MetricError, Points};
use numpy::{PyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::{Matrix, Real, collect, points, slice};
use crate::error::{Failure, Result};
use crate::lists::Array;
use crate::threads::{Jobs, Threads};

/// Rows, reduced distances and distances.
type Found<'py> = (Array<'py, usize>, Array<'py, f64>, Array<'py, f64>);

/// `sides` holds the points and then the queries. An error names a row by `describe(side, row)`.
#[pyfunction]
pub fn search_part<'py>(
    sides: (Matrix<'py>, Matrix<'py>),
    describe: &Bound<'py, PyAny>,
    k: usize,
    metric: &str,
    jobs: Jobs,
) -> Result<Found<'py>> {
    let metric = &metric.parse()?;
    match sides {
        (Matrix::Single(a), Matrix::Single(b)) => search([a, b], describe, k, metric, jobs),
        (Matrix::Double(a), Matrix::Double(b)) => search([a, b], describe, k, metric, jobs),
        _ => Err(Failure::invalid("the points and the queries differ in precision")),
    }
}

fn search<'py, T: Real>(
    sides: [PyReadonlyArray2<'py, T>; 2],
    describe: &Bound<'py, PyAny>,
    k: usize,
    metric: &BuiltinMetric,
    jobs: Jobs,
) -> Result<Found<'py>> {
    let py = describe.py();
    let attempt = || {
        let (rows, queries) = (points(&sides[0], jobs)?, points(&sides[1], jobs)?);
        Threads::pool(py, jobs)?.run(py, || Ok(Part::search(&rows, &queries, k, metric.clone())?))
    };
    let Part { neighbors, reduced_distances, .. } = attempt().or_else(|failure| {
        (0..2)
            .try_for_each(|side| check_rows(&sides[side], side, describe, metric))
            .and(Err(failure))
    })?;
    let widened = |values: &[T]| collect(values.iter().copied().map(Float::to_f64));
    Ok((
        PyArray1::from_vec(py, collect(neighbors.rows().iter().copied())?),
        PyArray1::from_vec(py, widened(&reduced_distances)?),
        PyArray1::from_vec(py, widened(neighbors.distances())?),
    ))
}

/// Fails if a row of this side is out of range. Its number in a block would tell a user nothing.
fn check_rows<T: Real>(
    rows: &PyReadonlyArray2<'_, T>,
    side: usize,
    describe: &Bound<'_, PyAny>,
    metric: &BuiltinMetric,
) -> Result<()> {
    let (py, values, dimension) = (rows.py(), slice(rows)?, rows.shape()[1]);
    let enter = |rows| Space::restore(metric.clone(), dimension)?.enter(&rows);
    let entered =
        Threads::here(py).run(py, || Ok(Points::from_slice(values, dimension).and_then(enter)))?;
    let (row, column, problem) = match entered {
        Err(MetricError::NotFinite { row, column, value }) => {
            (row, column, format!("{value} is not a finite number"))
        }
        Err(MetricError::TooLarge { row, column, value, limit }) => {
            (row, column, format!("{value:e} would overflow a distance (the limit is {limit:.3e})"))
        }
        Err(MetricError::Latitude { row, value, limit }) => {
            (row, 0, format!("{value} is no latitude, which is at most {limit} either way"))
        }
        _ => return Ok(()),
    };
    Err(Failure::invalid(format!("{}, column {column}: {problem}", describe.call1((side, row))?)))
}
