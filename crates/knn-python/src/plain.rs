//! The plain index, and the search of rows that come a block at a time.

use std::path::PathBuf;

use knn_index::blocks::BlockSearch;
use knn_index::file::{self, Reader};
use knn_index::space::RowValues;
use knn_index::{
    BuiltinMetric, Index, IndexKind, NarrowPoints, NarrowType, Points, Progress, RowSet,
};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use crate::arrays::{Matrix, Real, points, slice, unsigned};
use crate::bytes::written;
use crate::error::{Failure, Result};
use crate::lists::{Arrays, arrays};
use crate::settings::Wanted;
use crate::threads::{Jobs, Threads, run_detached};

/// A copy of the rows, which later changes to the array leave alone. An error counts them from `first`.
///
/// They come as an array of the index's float type, or as the name of a narrower type and their bytes.
fn copy<T: Real>(rows: &Bound<'_, PyAny>, first: usize, jobs: Jobs) -> Result<RowValues<T>> {
    let (py, threads) = (rows.py(), Threads::pool(rows.py(), jobs)?);
    let copied = if rows.is_instance_of::<PyTuple>() {
        let (name, array): (String, PyReadonlyArray2<u8>) = rows.extract()?;
        let known = NarrowType::ALL.iter().find(|known| known.name() == name);
        let of = *known.ok_or_else(|| Failure::invalid(format!("no type {name}")))?;
        let (bytes, dimension) = (slice(&array)?, array.shape()[1] / of.size());
        threads
            .run(py, || Ok(NarrowPoints::from_bytes(of, bytes, dimension).map(RowValues::Narrow)))?
    } else {
        let array: PyReadonlyArray2<T> = rows.extract().map_err(PyErr::from)?;
        let (values, dimension) = (slice(&array)?, array.shape()[1]);
        threads.run(py, || Ok(Points::from_slice(values, dimension).map(RowValues::Floats)))?
    };
    copied.map_err(|mut error| {
        if let Some(row) = error.row_mut() {
            *row += first;
        }
        error.into()
    })
}

enum Either<S, D> {
    Single(S),
    Double(D),
}

macro_rules! either {
    ($either:expr, $inner:ident => $work:expr) => {
        match $either {
            Either::Single($inner) => $work,
            Either::Double($inner) => $work,
        }
    };
}

#[pyclass(frozen, module = "knn_rs._native")]
pub struct Plain(Either<Box<dyn Index<f32>>, Box<dyn Index<f64>>>);

#[pymethods]
impl Plain {
    #[new]
    fn new(rows: &Bound<'_, PyAny>, metric: &str, is_single: bool, jobs: Jobs) -> Result<Self> {
        Ok(Self(match is_single {
            true => Either::Single(build(rows, metric.parse()?, jobs)?),
            false => Either::Double(build(rows, metric.parse()?, jobs)?),
        }))
    }

    /// The rows, the dimension, whether it measures in single precision, the metric and the bytes it keeps.
    fn describe(&self) -> (usize, usize, bool, String, usize) {
        either!(&self.0, index => {
            let metric = index.space().metric().as_builtin().map(ToString::to_string);
            let is_single = matches!(self.0, Either::Single(_));
            (index.len(), index.dimension(), is_single, metric.unwrap_or_default(), index.memory())
        })
    }

    /// `among` lists the rows to choose from, unless all may be chosen.
    fn search<'py>(
        &self,
        queries: &Bound<'py, PyAny>,
        wanted: Wanted,
        among: Option<PyReadonlyArray1<'py, isize>>,
        jobs: Jobs,
    ) -> Result<Arrays<'py>> {
        let among = among.map(|rows| unsigned(slice(&rows)?)).transpose()?;
        either!(&self.0, index => search(&**index, &queries.extract()?, wanted, among, jobs))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        Threads::here(py).run(py, || Ok(either!(&self.0, index => file::save(index, path))?))
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf, jobs: Jobs) -> Result<Self> {
        Threads::pool(py, jobs)?.run(py, || {
            Ok(Reader::map(&path).and_then(Self::read).map_err(|error| error.at(&path))?)
        })
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
        written(py, |out| either!(&self.0, index => file::write(index, out)))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> Result<Self> {
        Threads::pool(py, None)?.run(py, || Ok(Self::read(Reader::from_bytes(bytes)?)?))
    }
}

impl Plain {
    fn read(reader: Reader) -> std::result::Result<Self, file::FileError> {
        Ok(Self(match reader.header().is_f32() {
            true => Either::Single(reader.into_index()?),
            false => Either::Double(reader.into_index()?),
        }))
    }
}

fn build<T: Real>(
    rows: &Bound<'_, PyAny>,
    metric: BuiltinMetric,
    jobs: Jobs,
) -> Result<Box<dyn Index<T>>> {
    let values = copy::<T>(rows, 0, jobs)?;
    run_detached(rows.py(), jobs, move |_| {
        Ok(match values {
            RowValues::Floats(points) => IndexKind::Auto.build(&points, metric)?,
            RowValues::Narrow(points) => {
                IndexKind::Auto.build_narrow(&points, metric, usize::MAX)?
            }
        })
    })
}

fn search<'py, T: Real>(
    index: &dyn Index<T>,
    queries: &PyReadonlyArray2<'py, T>,
    wanted: Wanted,
    among: Option<Vec<usize>>,
    jobs: Jobs,
) -> Result<Arrays<'py>> {
    let (py, queries, search) = (queries.py(), points(queries, jobs)?, wanted.search());
    let found = Threads::for_search(py, index, queries.len(), search, jobs)?.run_watched(
        py,
        |progress| {
            let set =
                among.map(|rows| RowSet::for_queries(index, rows, queries.len())).transpose()?;
            let search = set.as_ref().map_or(search, |set| search.among_rows(set));
            Ok(index.search_batch(&queries, search.watch(progress))?)
        },
    )?;
    arrays(py, found, jobs)
}

/// Searches each block of rows that `blocks` yields. It gives nothing if the queries are in single
/// precision and a block needs double.
#[pyfunction]
pub fn search_blocks<'py>(
    blocks: &Bound<'py, PyAny>,
    queries: Matrix<'py>,
    wanted: Wanted,
    metric: &str,
    jobs: Jobs,
) -> Result<Option<Arrays<'py>>> {
    let metric: BuiltinMetric = metric.parse()?;
    match queries {
        Matrix::Single(queries) => {
            let (values, dimension) = (slice(&queries)?, queries.shape()[1]);
            let needs_f64 = |block: &[f32]| metric.needs_f64(block, values, dimension);
            each_block(blocks, &queries, wanted, &metric, jobs, &needs_f64)
        }
        Matrix::Double(queries) => each_block(blocks, &queries, wanted, &metric, jobs, &|_| false),
    }
}

fn each_block<'py, T: Real>(
    blocks: &Bound<'py, PyAny>,
    queries: &PyReadonlyArray2<'py, T>,
    wanted: Wanted,
    metric: &BuiltinMetric,
    jobs: Jobs,
    needs_f64: &(dyn Fn(&[T]) -> bool + Sync),
) -> Result<Option<Arrays<'py>>> {
    let (py, queries) = (queries.py(), points(queries, jobs)?);
    let (threads, progress) = (Threads::pool(py, jobs)?, Progress::new());
    let search = wanted.search().watch(&progress);
    let mut search = threads.run(py, || Ok(BlockSearch::new(&queries, metric.clone(), search)?))?;
    for block in blocks.try_iter()? {
        let block = copy::<T>(&block?, search.rows(), jobs)?;
        let is_searched = threads.run_with(py, &progress, || match &block {
            RowValues::Floats(points) if needs_f64(points.as_slice()) => Ok(false),
            _ => Ok(search.add(block).map(|()| true)?),
        })?;
        if !is_searched {
            return Ok(None);
        }
        py.check_signals()?;
    }
    arrays(py, search.finish(), jobs).map(Some)
}
