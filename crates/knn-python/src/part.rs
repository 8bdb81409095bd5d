//! One pair of blocks of a distributed join.

use knn_model::{BuiltinMetric, Error, Float, Part, Points, Space};
use numpy::{PyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::{Matrix, Real, collect, points, slice};
use crate::error::{Failure, Result};
use crate::lists::Array;
use crate::threads::{Jobs, Threads};

/// Rows, ranking distances and distances.
type Found<'py> = (Array<'py, u32>, Array<'py, f64>, Array<'py, f64>);

/// Searches the points, the first of `sides`, for the queries. `describe(side, row)` names a row
/// that is refused.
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
    let Part { neighbors, ranks, .. } = attempt().or_else(|failure| {
        (0..2).try_for_each(|side| blame(&sides[side], side, describe, metric)).and(Err(failure))
    })?;
    let widened = |values: &[T]| collect(values.iter().copied().map(Float::to_f64));
    Ok((
        PyArray1::from_vec(py, collect(neighbors.rows().iter().copied())?),
        PyArray1::from_vec(py, widened(&ranks)?),
        PyArray1::from_vec(py, widened(neighbors.distances())?),
    ))
}

/// Fails if one row of this side is out of range, with its name in place of its number.
fn blame<T: Real>(
    rows: &PyReadonlyArray2<'_, T>,
    side: usize,
    describe: &Bound<'_, PyAny>,
    metric: &BuiltinMetric,
) -> Result<()> {
    let (py, values, dimension) = (rows.py(), slice(rows)?, rows.shape()[1]);
    let enter = |rows| Space::restore(metric.clone(), dimension)?.enter(&rows);
    let entered =
        Threads::here(py).run(py, || Ok(Points::from_slice(values, dimension).and_then(enter)))?;
    let Err(mut error) = entered.map_err(Error::from) else { return Ok(()) };
    let Some(&mut row) = error.row_mut() else { return Ok(()) };
    let name = describe.call1((side, row))?.to_string();
    Err(Failure::invalid(error.to_string().replacen(&format!("row {row}"), &name, 1)))
}
