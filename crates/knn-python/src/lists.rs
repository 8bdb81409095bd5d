//! Lists of neighbours as the three arrays of a compressed sparse matrix.

use knn_index::{Error, MAX_NEIGHBORS};
use knn_model::{Float, Neighbors};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{collect, reserve, slice, unsigned};
use crate::error::Result;

pub type Array<'py, E> = Bound<'py, PyArray1<E>>;
/// Distances, rows, and where each query's start.
pub type Arrays<'py> = (Array<'py, f64>, Array<'py, isize>, Array<'py, isize>);
/// The same three arrays, as Python passes them in.
pub type Sparse<'py> =
    (PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, isize>, PyReadonlyArray1<'py, isize>);

pub fn neighbors((distances, rows, starts): &Sparse<'_>) -> Result<Neighbors<f64>> {
    let distances = collect(slice(distances)?.iter().copied())?;
    Ok(Neighbors::from_parts(unsigned(slice(rows)?)?, distances, unsigned(slice(starts)?)?)?)
}

/// This number of neighbours, unless it is more than one result may hold.
pub fn checked_len(neighbors: usize) -> Result<usize> {
    if neighbors > MAX_NEIGHBORS {
        return Err(Error::ResultTooLarge { neighbors: neighbors as u64 }.into());
    }
    Ok(neighbors)
}

pub struct Lists {
    distances: Vec<f64>,
    rows: Vec<isize>,
    starts: Vec<isize>,
}

impl Lists {
    pub fn new() -> Self {
        Self { distances: Vec::new(), rows: Vec::new(), starts: vec![0] }
    }

    pub fn extend<T: Float>(&mut self, found: &Neighbors<T>) -> Result<()> {
        checked_len(self.rows.len() + found.rows().len())?;
        reserve(&mut self.rows, found.rows().len())?;
        reserve(&mut self.distances, found.rows().len())?;
        reserve(&mut self.starts, found.len())?;
        self.starts.extend(found.iter().scan(self.rows.len(), |end, list| {
            *end += list.len();
            Some(*end as isize)
        }));
        self.rows.extend(found.rows().iter().map(|&row| row as isize));
        self.distances.extend(found.distances().iter().map(|distance| distance.to_f64()));
        Ok(())
    }

    pub fn into_arrays(self, py: Python<'_>) -> Arrays<'_> {
        let Self { distances, rows, starts } = self;
        (
            PyArray1::from_vec(py, distances),
            PyArray1::from_vec(py, rows),
            PyArray1::from_vec(py, starts),
        )
    }
}
