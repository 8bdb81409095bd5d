//! Neighbours from distances that were computed elsewhere.

use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::slice;
use crate::error::Result;
use crate::lists::{Arrays, Lists, Sparse, neighbors};
use crate::settings::Reach;
use crate::threads::Threads;

/// The rows of `matrix` are the queries from number `first` on. With `own`, the queries are the
/// training rows, and each is left out of its own list.
#[pyfunction]
pub fn pick_dense<'py>(
    matrix: PyReadonlyArray2<'py, f64>,
    reach: Reach,
    tied_rows: &str,
    first: usize,
    own: bool,
) -> Result<Arrays<'py>> {
    let rows = slice(&matrix)?.chunks_exact(matrix.shape()[1].max(1));
    let lists = rows.map(|row| row.iter().copied().enumerate());
    pick(matrix.py(), lists, reach, tied_rows, first, own)
}

#[pyfunction]
pub fn pick_sparse<'py>(
    graph: Sparse<'py>,
    reach: Reach,
    tied_rows: &str,
    own: bool,
) -> Result<Arrays<'py>> {
    let given = neighbors(&graph)?;
    let lists = given.iter().map(|list| list.iter().map(|entry| (entry.row, entry.distance)));
    pick(graph.0.py(), lists, reach, tied_rows, 0, own)
}

fn pick<'py>(
    py: Python<'py>,
    lists: impl Iterator<Item = impl Iterator<Item = (usize, f64)>> + Send,
    reach: Reach,
    tied_rows: &str,
    first: usize,
    own: bool,
) -> Result<Arrays<'py>> {
    let (mut picked, own) = (Lists::new(), own.then_some(first));
    Threads::here(py).run(py, || {
        let found = knn_model::search::pick(lists, reach.search(), tied_rows.parse()?, own);
        picked.extend(&found.map_err(|error| error.renumber(|row| first + row))?)
    })?;
    Ok(picked.into_arrays(py))
}
