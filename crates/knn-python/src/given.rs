//! Neighbours from distances that were computed elsewhere.

use knn_model::{Error, Neighborhood, Neighborhoods};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::{collect, numbers, slice};
use crate::error::Result;
use crate::lists::{Arrays, Lists};
use crate::settings::neighborhood;
use crate::threads::Threads;

/// The three arrays of a compressed sparse matrix.
pub type Sparse<'py> =
    (PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, isize>, PyReadonlyArray1<'py, isize>);

pub fn neighborhoods((values, rows, starts): &Sparse<'_>) -> Result<Neighborhoods<f64>> {
    let (rows, starts) = (numbers(slice(rows)?)?, numbers(slice(starts)?)?);
    Ok(Neighborhoods::new(rows, collect(slice(values)?.iter().copied())?, starts)?)
}

/// The rows of `matrix` are the queries from `first` on, and with `own` the training rows too.
#[pyfunction]
pub fn pick_dense<'py>(
    matrix: PyReadonlyArray2<'py, f64>,
    #[pyo3(from_py_with = neighborhood)] reach: Neighborhood,
    first: usize,
    own: bool,
) -> Result<Arrays<'py>> {
    let rows = slice(&matrix)?.chunks_exact(matrix.shape()[1].max(1));
    let lists = rows.map(|row| (0..=u32::MAX).zip(row.iter().copied()));
    pick(matrix.py(), || {
        let found = Neighborhoods::pick(lists, reach, own.then_some(first));
        found.map_err(|error| error.renumber(|row| first + row))
    })
}

#[pyfunction]
pub fn pick_sparse<'py>(
    graph: Sparse<'py>,
    #[pyo3(from_py_with = neighborhood)] reach: Neighborhood,
    own: bool,
) -> Result<Arrays<'py>> {
    let given = neighborhoods(&graph)?;
    let lists = (0..given.len()).map(|query| given.of(query));
    let lists = lists.map(|list| list.rows.iter().copied().zip(list.distances.iter().copied()));
    pick(graph.0.py(), || Neighborhoods::pick(lists, reach, own.then_some(0)))
}

fn pick(
    py: Python<'_>,
    work: impl FnOnce() -> std::result::Result<Neighborhoods<f64>, Error> + Send,
) -> Result<Arrays<'_>> {
    let mut lists = Lists::new();
    Threads::here(py).run(py, || lists.extend(&work()?))?;
    Ok(lists.into_arrays(py))
}
