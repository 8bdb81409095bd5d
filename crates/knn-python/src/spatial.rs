//! The queries of the drop-in trees, in the shapes that SciPy and scikit-learn return.

use knn_index::{Index as AnyIndex, Neighbors, Search, pairs, stream};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList, PySet};

use crate::arrays::{RUN, collect, convert, each_job, empty, front, points, reserve, slice};
use crate::error::{Failure, Result};
use crate::index::Index;
use crate::lists::{Array, checked_len};
use crate::threads::{Jobs, Threads};

type Queries<'py> = PyReadonlyArray2<'py, f64>;

/// One radius for all queries, or one for each.
pub enum Radii<'py> {
    One(f64),
    Each(PyReadonlyArray1<'py, f64>),
}

impl<'py> FromPyObject<'_, 'py> for Radii<'py> {
    type Error = PyErr;

    fn extract(radii: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if radii.is_instance_of::<pyo3::types::PyFloat>() {
            radii.extract().map(Self::One)
        } else {
            Ok(Self::Each(radii.extract()?))
        }
    }
}

impl Radii<'_> {
    fn search(&self) -> Result<Search<'_, f64>> {
        Ok(match self {
            Self::One(radius) => Search::within(*radius),
            Self::Each(radii) => Search::within_each(slice(radii)?),
        })
    }
}

/// The distances and rows of each query's k nearest within `radius`. A missing neighbour is
/// infinitely far, and its row is the number of rows.
#[pyfunction]
pub fn padded_nearest<'py>(
    index: &Index,
    queries: Queries<'py>,
    k: usize,
    radius: f64,
    jobs: Jobs,
) -> Result<(Array<'py, f64>, Array<'py, isize>)> {
    let (py, index) = (queries.py(), index.double()?);
    let len = checked_len(queries.shape()[0].saturating_mul(k))?;
    let arrays = (empty(py, len)?, empty(py, len)?);
    let (mut distances, mut rows) = (arrays.0.readwrite(), arrays.1.readwrite());
    let distances = distances.as_slice_mut().map_err(PyErr::from)?.chunks_mut(k.max(1));
    let mut places = distances.zip(rows.as_slice_mut().map_err(PyErr::from)?.chunks_mut(k.max(1)));
    each_block(index, &queries, Search::within(radius).at_most(k), jobs, &mut |found| {
        for (list, (distances, rows)) in found.iter().zip(&mut places) {
            for (place, (distance, row)) in distances.iter_mut().zip(rows).enumerate() {
                *distance = list.distances.get(place).copied().unwrap_or(f64::INFINITY);
                *row = list.rows.get(place).copied().unwrap_or_else(|| index.len()) as isize;
            }
        }
        Ok(())
    })?;
    Ok((arrays.0.clone(), arrays.1.clone()))
}

/// A list for each query, of the rows within its radius in rising order.
#[pyfunction]
pub fn row_lists<'py>(
    index: &Index,
    queries: Queries<'py>,
    radii: Radii<'py>,
    jobs: Jobs,
) -> Result<Bound<'py, PyList>> {
    let (py, index) = (queries.py(), index.double()?);
    let (mut rows, mut ends) = (Vec::<u32>::new(), Vec::new());
    each_block(index, &queries, radii.search()?.unordered(), jobs, &mut |found| {
        checked_len(rows.len() + found.rows().len())?;
        reserve(&mut rows, found.rows().len())?;
        for list in found {
            let start = rows.len();
            rows.extend(list.rows.iter().map(|&row| row as u32));
            rows[start..].sort_unstable();
            ends.push(rows.len());
        }
        Ok(())
    })?;
    let numbers = Numbers::new(py, index.len(), rows.len());
    without_collecting_garbage(py, ends.len(), || {
        let (lists, mut start) = (PyList::empty(py), 0);
        for &end in &ends {
            lists.append(PyList::new(
                py,
                rows[start..end].iter().map(|&row| numbers.get(row as usize)),
            )?)?;
            start = end;
        }
        Ok(lists)
    })
}

/// The number of rows within each query's radius.
#[pyfunction]
pub fn counts<'py>(
    index: &Index,
    queries: Queries<'py>,
    radii: Radii<'py>,
    jobs: Jobs,
) -> Result<Array<'py, isize>> {
    let (py, index, search) = (queries.py(), index.double()?, radii.search()?);
    let queries = points(&queries, jobs)?;
    let counts = Threads::for_search(py, index, queries.len(), search, jobs)?
        .run_watched(py, |progress| Ok(index.count_batch(&queries, search.watch(progress))?))?;
    Ok(PyArray1::from_vec(py, collect(counts.into_iter().map(|count| count as isize))?))
}

/// For each radius, the number of pairs of a query and a row that are within it.
#[pyfunction]
pub fn count_pairs(index: &Index, queries: Queries<'_>, radii: Radii<'_>) -> Result<Vec<u64>> {
    let (py, index, search) = (queries.py(), index.double()?, radii.search()?);
    let queries = points(&queries, None)?;
    Threads::for_search(py, index, queries.len(), search, None)?
        .run_watched(py, |progress| Ok(pairs::count(index, &queries, search.watch(progress))?))
}

/// The same, where a pair counts as the product of its query's weight and its row's.
#[pyfunction]
pub fn weigh_pairs(
    index: &Index,
    queries: Queries<'_>,
    radii: Radii<'_>,
    weights: (PyReadonlyArray1<'_, f64>, PyReadonlyArray1<'_, f64>),
) -> Result<Vec<f64>> {
    let (py, index, search) = (queries.py(), index.double()?, radii.search()?);
    let (queries, weights) = (points(&queries, None)?, [slice(&weights.0)?, slice(&weights.1)?]);
    Threads::for_search(py, index, queries.len(), search, None)?.run_watched(py, |progress| {
        Ok(pairs::count_weighted(index, &queries, weights, search.watch(progress))?)
    })
}

/// The two rows of each pair within the radius, pair after pair.
#[pyfunction]
pub fn pair_array<'py>(py: Python<'py>, index: &Index, radius: f64) -> Result<Array<'py, isize>> {
    let pieces = pair_pieces(py, index.double()?, radius)?;
    let len: usize = pieces.iter().map(Vec::len).sum();
    let array = empty(py, 2 * len)?;
    let mut values = array.readwrite();
    let mut rest = values.as_slice_mut().map_err(PyErr::from)?;
    let places = pieces.iter().map(|piece| front(&mut rest, 2 * piece.len()));
    let jobs: Vec<_> = places.collect();
    Threads::shared_if(len > RUN, py, None)?.run(py, || {
        each_job(pieces.into_iter().zip(jobs).collect(), |(piece, out)| {
            convert(piece.as_flattened(), out, |row| row as isize)
        });
        Ok(())
    })?;
    Ok(array.clone())
}

/// The pairs within the radius, as a set of tuples.
#[pyfunction]
pub fn pair_set<'py>(py: Python<'py>, index: &Index, radius: f64) -> Result<Bound<'py, PySet>> {
    let index = index.double()?;
    let pieces = pair_pieces(py, index, radius)?;
    let len: usize = pieces.iter().map(Vec::len).sum();
    let numbers = Numbers::new(py, index.len(), 2 * len);
    without_collecting_garbage(py, len, || {
        let tuple =
            |[first, second]: [u32; 2]| (numbers.get(first as usize), numbers.get(second as usize));
        PySet::new(py, pieces.into_iter().flatten().map(tuple))
    })
}

fn pair_pieces(
    py: Python<'_>,
    index: &dyn AnyIndex<f64>,
    radius: f64,
) -> Result<Vec<Vec<[u32; 2]>>> {
    let search = Search::within(radius);
    Threads::for_search(py, index, index.len(), search, None)?
        .run_watched(py, |progress| Ok(pairs::unordered(index, search.watch(progress))?))
}

/// Gives `take` the neighbours of one block of queries after another.
fn each_block(
    index: &dyn AnyIndex<f64>,
    queries: &Queries<'_>,
    search: Search<'_, f64>,
    jobs: Jobs,
    take: &mut (dyn FnMut(&Neighbors<f64>) -> Result<()> + Send),
) -> Result<()> {
    let (py, values, shape) = (queries.py(), slice(queries)?, queries.shape());
    Threads::for_search(py, index, shape[0], search, jobs)?.run_watched(py, |progress| {
        if shape[0] == 1 {
            // Planning a batch would take longer than this search.
            let mut found = Neighbors::default();
            found.push(index.search(values, search.watch(progress))?);
            return take(&found);
        }
        let mut blocks = stream::of_values(index, values, shape[1], search.watch(progress));
        blocks.try_for_each(|found| take(&found.map_err(Failure::from)?))
    })
}

/// Row numbers as Python's objects. In a large result each row comes many times, so its object is
/// made once and shared, which saves time and three quarters of the memory.
struct Numbers<'py> {
    py: Python<'py>,
    made: Vec<Bound<'py, PyInt>>,
}

impl<'py> Numbers<'py> {
    fn new(py: Python<'py>, rows: usize, uses: usize) -> Self {
        let shared = if uses > 2 * rows { rows } else { 0 };
        Self { py, made: (0..shared).map(|row| PyInt::new(py, row)).collect() }
    }

    #[inline]
    fn get(&self, row: usize) -> Bound<'py, PyInt> {
        self.made.get(row).cloned().unwrap_or_else(|| PyInt::new(self.py, row))
    }
}

/// Makes this many containers of numbers. Python's collector would read them all again and again as
/// they pile up, which takes longer than making them, and they can hold no garbage.
fn without_collecting_garbage<R>(
    py: Python<'_>,
    containers: usize,
    make: impl FnOnce() -> PyResult<R>,
) -> Result<R> {
    if containers < 1000 {
        return Ok(make()?);
    }
    let collector = py.import("gc")?;
    let was_enabled = collector.call_method0("isenabled")?.is_truthy()?;
    collector.call_method0("disable")?;
    let made = make();
    if was_enabled {
        collector.call_method0("enable")?;
    }
    Ok(made?)
}
