//! An index of either precision, and its searches.

use std::hint::black_box;
use std::io::{self, Write};
use std::mem::take;

use knn_model::file::{self, Reader};
use knn_model::{
    Blocks, IndexError, IndexKind, MetricError, Neighborhood, Neighborhoods, Predictions,
};
use numpy::{PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arrays::{Matrix, Real, convert, empty, points, reserve, slice};
use crate::error::{Failure, Result};
use crate::lists::{Array, Arrays, Lists};
use crate::settings::{Metric, neighborhood};
use crate::threads::{Jobs, Threads, run_long};
use crate::voter::{Voter, answers, detail};

/// A search that reads fewer values than this stays on the calling thread.
const LEAST_SHARED: usize = 1 << 21;
/// Setting up any query takes about as long as reading this many values.
const QUERY_COST: usize = 1 << 12;
/// A kd-tree of up to this many columns reads few rows for a query, however many it has.
const FEW_COLUMNS: usize = 4;

type Boxed<T> = Box<dyn knn_model::Index<T>>;

enum Either {
    Single(Boxed<f32>),
    Double(Boxed<f64>),
}

macro_rules! either {
    ($this:expr, $index:ident => $work:expr) => {
        match &$this.0 {
            Either::Single($index) => $work,
            Either::Double($index) => $work,
        }
    };
}

/// Queries of `None` are the index's own rows, each without itself.
#[pyclass(frozen, module = "knn_rs._native")]
pub struct Index(Either);

#[pymethods]
impl Index {
    /// Builds the first of `kinds` that serves the metric.
    #[new]
    fn new(rows: Matrix<'_>, metric: Metric, kinds: Vec<String>, jobs: Jobs) -> Result<Self> {
        Ok(Self(match rows {
            Matrix::Single(rows) => Either::Single(build(&rows, &metric, kinds, jobs)?),
            Matrix::Double(rows) => Either::Double(build(&rows, &metric, kinds, jobs)?),
        }))
    }

    #[getter]
    fn name(&self) -> &'static str {
        either!(self, index => index.name())
    }

    /// The rows as they entered the metric's space, one after another and in double precision.
    fn values<'py>(&self, py: Python<'py>) -> Result<Array<'py, f64>> {
        either!(self, index => widened(py, &**index))
    }

    fn nearest<'py>(
        &self,
        py: Python<'py>,
        queries: Option<Bound<'py, PyAny>>,
        k: usize,
        distances: bool,
        jobs: Jobs,
    ) -> Result<(Array<'py, f64>, Array<'py, isize>)> {
        either!(self, index => Search::new(py, index, queries, jobs)?.nearest(k, distances))
    }

    fn lists<'py>(
        &self,
        py: Python<'py>,
        queries: Option<Bound<'py, PyAny>>,
        #[pyo3(from_py_with = neighborhood)] reach: Neighborhood,
        jobs: Jobs,
    ) -> Result<Arrays<'py>> {
        let mut lists = Lists::new();
        either!(self, index => {
            Search::new(py, index, queries, jobs)?.each(reach, &mut |found| lists.extend(found))?;
        });
        Ok(lists.into_arrays(py))
    }

    fn predict<'py>(
        &self,
        queries: Option<Bound<'py, PyAny>>,
        voter: &Bound<'py, Voter>,
        shares: bool,
        jobs: Jobs,
    ) -> Result<Vec<Array<'py, f64>>> {
        let (py, voter) = (voter.py(), voter.get());
        let (reach, detail) = (voter.reach(queries.is_none())?, detail(shares));
        let mut all = Predictions::new(voter.inner.targets(), detail);
        either!(self, index => Search::new(py, index, queries, jobs)?.each(reach, &mut |found| {
            Ok(all.append(voter.inner.predict(found, detail)?)?)
        })?);
        answers(py, &all, shares)
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> Result<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        let threads = Threads::pool(py, None)?;
        let write = |out: &mut (dyn Write + Send)| {
            threads.run(py, || Ok(either!(self, index => file::write(&**index, out))?))
        };
        // Measuring first lets Python make the only copy, or raise `MemoryError`.
        let mut size = ByteCount(0);
        write(&mut size)?;
        let bytes = PyBytes::new_with(py, size.0, |mut bytes| Ok(write(&mut bytes)?))?;
        Ok((py.import("knn_rs._native")?.getattr("load")?, (bytes,)))
    }
}

/// Counts what is written to it, and keeps nothing.
struct ByteCount(usize);

impl Write for ByteCount {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn widened<'py, T: Real>(
    py: Python<'py>,
    index: &dyn knn_model::Index<T>,
) -> Result<Array<'py, f64>> {
    let len = index.len() * index.space().width();
    let array = empty(py, len)?;
    // A tree copies its rows and would abort if it could not, so the room is tried first.
    reserve(black_box(&mut Vec::<T>::new()), len)?;
    let values = index.values(0..index.len());
    convert(&values, array.readwrite().as_slice_mut().map_err(PyErr::from)?, T::to_f64);
    Ok(array)
}

/// An index from the bytes of the binary format.
#[pyfunction]
pub fn load(py: Python<'_>, bytes: &[u8]) -> Result<Index> {
    Threads::pool(py, None)?.run(py, || {
        let reader = Reader::from_bytes(bytes)?;
        Ok(Index(if reader.header().is_f32() {
            Either::Single(reader.into_index()?)
        } else {
            Either::Double(reader.into_index()?)
        }))
    })
}

fn build<T: Real>(
    rows: &PyReadonlyArray2<'_, T>,
    metric: &Metric,
    kinds: Vec<String>,
    jobs: Jobs,
) -> Result<Boxed<T>> {
    let (points, metric) = (points(rows, jobs)?, metric.builtin()?);
    run_long(rows.py(), jobs, move || {
        let build = |kind: &String| kind.parse::<IndexKind>()?.build(&points, metric.clone());
        let mut tried = kinds.iter().map(build);
        let first = tried.next().ok_or_else(|| Failure::invalid("no index was named"))?;
        Ok(match first {
            Err(IndexError::Unsupported { .. }) => tried.find(|next| next.is_ok()).unwrap_or(first),
            first => first,
        }?)
    })
}

struct Search<'a, 'py, T: Real> {
    py: Python<'py>,
    index: &'a dyn knn_model::Index<T>,
    queries: Option<PyReadonlyArray2<'py, T>>,
    len: usize,
    jobs: Jobs,
}

type Take<'a, T> = dyn FnMut(&Neighborhoods<T>) -> Result<()> + Send + 'a;

impl<'a, 'py, T: Real> Search<'a, 'py, T> {
    fn new(
        py: Python<'py>,
        index: &'a Boxed<T>,
        queries: Option<Bound<'py, PyAny>>,
        jobs: Jobs,
    ) -> Result<Self> {
        let queries: Option<PyReadonlyArray2<'py, T>> =
            queries.map(|queries| queries.extract()).transpose()?;
        let expected = index.space().dimension();
        match queries
            .as_ref()
            .map_or((index.len(), expected), |all| (all.shape()[0], all.shape()[1]))
        {
            (len, found) if found == expected => {
                Ok(Self { py, index: &**index, queries, len, jobs })
            }
            (_, found) => Err(MetricError::Dimension { expected, found }.into()),
        }
    }

    /// The distances, if they are wanted, and the rows: k for each query.
    fn nearest(&self, k: usize, wanted: bool) -> Result<(Array<'py, f64>, Array<'py, isize>)> {
        let most = self.index.len().saturating_sub(usize::from(self.queries.is_none()));
        if k > most {
            return Err(knn_model::Error::TooFewRows { k, rows: most }.into());
        }
        let len = self.len.saturating_mul(k);
        if len > knn_index::MAX_NEIGHBORS {
            return Err(IndexError::ResultTooLarge { neighbors: len as u64 }.into());
        }
        let arrays = (empty(self.py, if wanted { len } else { 0 })?, empty(self.py, len)?);
        let (mut distances, mut rows) = (arrays.0.readwrite(), arrays.1.readwrite());
        let mut distances = distances.as_slice_mut().map_err(PyErr::from)?;
        let mut rows = rows.as_slice_mut().map_err(PyErr::from)?;
        self.each(Neighborhood::Nearest(k), &mut |found| {
            convert(found.rows(), front(&mut rows, found.rows().len()), |row| row as isize);
            convert(found.values(), front(&mut distances, found.rows().len()), T::to_f64);
            Ok(())
        })?;
        Ok((arrays.0.clone(), arrays.1.clone()))
    }

    /// Gives `take` each block of neighbours, and looks for Ctrl-C between blocks.
    fn each(&self, reach: Neighborhood, take: &mut Take<'_, T>) -> Result<()> {
        let queries = self.queries.as_ref().map(slice).transpose()?;
        let (threads, mut left) = (self.threads(reach)?, self.len);
        let mut blocks = Blocks::search(self.index, queries, reach);
        while left > 0 {
            left -= threads.run(self.py, || {
                let Some(found) = blocks.next().transpose()? else { return Ok(left) };
                take(&found).map(|()| found.len())
            })?;
            self.py.check_signals()?;
        }
        Ok(())
    }

    fn threads(&self, reach: Neighborhood) -> Result<Threads> {
        let (name, width) = (self.index.name(), self.index.space().width());
        let values = match reach {
            Neighborhood::Nearest(k) if name == "kd-tree" && width <= FEW_COLUMNS => k << 10,
            _ => self.index.len() * width,
        };
        // Only the quantized scan shares one query among threads.
        let alone = self.len == 1 && name != "quantized";
        if alone || self.len.saturating_mul(values + QUERY_COST) < LEAST_SHARED {
            Ok(Threads::here(self.py))
        } else {
            Threads::pool(self.py, self.jobs)
        }
    }
}

/// Takes up to `len` values off the front.
fn front<'a, E>(values: &mut &'a mut [E], len: usize) -> &'a mut [E] {
    let len = len.min(values.len());
    let (front, rest) = take(values).split_at_mut(len);
    *values = rest;
    front
}
