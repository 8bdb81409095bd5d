//! Neighbours from distances that were computed elsewhere.

use std::iter::once;

use knn_model::{Neighbors, Search, search};
use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::{RUN, slice};
use crate::error::Result;
use crate::lists::{Arrays, Lists, Sparse, neighbors};
use crate::settings::Reaches;
use crate::threads::Threads;

/// The rows of `matrix` are the queries from number `first` on. With `own`, the queries are the
/// training rows, and each is left out of its own list.
#[pyfunction]
pub fn pick_dense<'py>(
    matrix: PyReadonlyArray2<'py, f64>,
    reaches: Reaches,
    tied_rows: &str,
    first: usize,
    own: bool,
) -> Result<Arrays<'py>> {
    let rows = slice(&matrix)?.chunks_exact(matrix.shape()[1].max(1));
    let lists = rows.map(|row| row.iter().copied().enumerate());
    pick(matrix.py(), lists, reaches, tied_rows, first, own)
}

#[pyfunction]
pub fn pick_sparse<'py>(
    graph: Sparse<'py>,
    reaches: Reaches,
    tied_rows: &str,
    own: bool,
) -> Result<Arrays<'py>> {
    let given = neighbors(&graph)?;
    let lists = given.iter().map(|list| list.iter().map(|entry| (entry.row, entry.distance)));
    pick(graph.0.py(), lists, reaches, tied_rows, 0, own)
}

fn pick<'py>(
    py: Python<'py>,
    lists: impl Iterator<Item = impl Iterator<Item = (usize, f64)>> + Send,
    reaches: Reaches,
    tied_rows: &str,
    first: usize,
    own: bool,
) -> Result<Arrays<'py>> {
    let (mut picked, tied_rows) = (Lists::new(), tied_rows.parse()?);
    Threads::here(py).run(py, || {
        let mut block = Neighbors::default();
        for (query, list) in (first..).zip(lists) {
            let search = match &reaches {
                Reaches::One(reach) => reach.search(),
                Reaches::Each(radii) => Search::within(radii[query]),
            };
            let found = search::pick(once(list), search, tied_rows, own.then_some(query));
            block.push(found.map_err(|error| error.renumber(|_| query))?.iter().flatten());
            if block.rows().len() >= RUN {
                picked.push(std::mem::take(&mut block))?;
            }
        }
        picked.push(block)
    })?;
    picked.into_arrays(py, Some(1))
}
