//! Lists of neighbours as the three arrays of a compressed sparse matrix.

use knn_index::{Error, MAX_NEIGHBORS};
use knn_model::{Float, Neighbors};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use crate::arrays::{RUN, collect, convert, empty, front, reserve, slice, unsigned};
use crate::error::Result;
use crate::threads::{Jobs, Threads};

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

/// The three arrays of one answer.
pub fn arrays<T: Float>(py: Python<'_>, found: Neighbors<T>, jobs: Jobs) -> Result<Arrays<'_>> {
    let mut lists = Lists::new();
    lists.push(found)?;
    lists.into_arrays(py, jobs)
}

/// The lists of one block of queries after another.
pub struct Lists<T: Float> {
    blocks: Vec<Neighbors<T>>,
    len: usize,
    /// Without them, the array of distances is left empty.
    pub has_distances: bool,
}

impl<T: Float> Lists<T> {
    pub fn new() -> Self {
        Self { blocks: Vec::new(), len: 0, has_distances: true }
    }

    pub fn push(&mut self, found: Neighbors<T>) -> Result<()> {
        self.len = checked_len(self.len + found.rows().len())?;
        self.blocks.push(found);
        Ok(())
    }

    /// Each block is freed once it has been copied, so only one at a time is in memory twice.
    pub fn into_arrays(self, py: Python<'_>, jobs: Jobs) -> Result<Arrays<'_>> {
        let mut starts = vec![0];
        reserve(&mut starts, self.blocks.iter().map(Neighbors::len).sum())?;
        starts.extend(self.blocks.iter().flatten().scan(0, |end, list| {
            *end += list.len();
            Some(*end as isize)
        }));
        let arrays =
            (empty(py, if self.has_distances { self.len } else { 0 })?, empty(py, self.len)?);
        let (mut distances, mut rows) = (arrays.0.readwrite(), arrays.1.readwrite());
        let mut out = Out::new(&mut distances, &mut rows)?;
        Threads::shared_if(self.len > 2 * RUN, py, jobs)?.run(py, || {
            self.blocks.into_iter().for_each(|block| out.write(&block));
            Ok(())
        })?;
        Ok((arrays.0.clone(), arrays.1.clone(), PyArray1::from_vec(py, starts)))
    }
}

/// What is still unwritten of an array of distances and one of rows.
pub struct Out<'a> {
    distances: &'a mut [f64],
    rows: &'a mut [isize],
}

impl<'a> Out<'a> {
    /// The distances may be empty, if they are not wanted.
    pub fn new(
        distances: &'a mut PyReadwriteArray1<'_, f64>,
        rows: &'a mut PyReadwriteArray1<'_, isize>,
    ) -> PyResult<Self> {
        Ok(Self { distances: distances.as_slice_mut()?, rows: rows.as_slice_mut()? })
    }

    pub fn write<T: Float>(&mut self, found: &Neighbors<T>) {
        let len = found.rows().len();
        convert(found.rows(), front(&mut self.rows, len), |row| row as isize);
        convert(found.distances(), front(&mut self.distances, len), T::to_f64);
    }
}
