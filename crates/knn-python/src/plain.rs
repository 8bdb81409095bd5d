//! The plain index, and the search of rows that come a block at a time.

use std::ops::Range;
use std::path::PathBuf;

use knn_index::blocks::BlockSearch;
use knn_index::file::{self, Reader};
use knn_index::space::RowValues;
use knn_index::{
    BuiltinMetric, Float, Index, IndexKind, MetricError, NarrowPoints, NarrowType, Points,
    Progress, RowSet, Search, components,
};
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use crate::arrays::{Matrix, Real, points, slice, unsigned};
use crate::bytes::written;
use crate::either::{Either, either};
use crate::error::{Failure, Result};
use crate::lists::{Arrays, arrays};
use crate::settings::Wanted;
use crate::threads::{Jobs, Threads, run_detached};

/// An array of the index's float type, or the bytes of one of a narrower type. Python gives that as the
/// type's name and the bytes.
enum Array<'py, T: Real> {
    Floats(PyReadonlyArray2<'py, T>),
    Narrow(NarrowType, PyReadonlyArray2<'py, u8>),
}

/// Copies the rows with these numbers, so that later changes to the array leave them alone.
type CopyRows<'a, T> =
    Box<dyn Fn(Range<usize>) -> std::result::Result<RowValues<T>, MetricError> + Send + Sync + 'a>;

impl<'py, T: Real> Array<'py, T> {
    fn of(rows: &Bound<'py, PyAny>) -> Result<Self> {
        if !rows.is_instance_of::<PyTuple>() {
            return Ok(Self::Floats(rows.extract::<PyReadonlyArray2<T>>()?));
        }
        let (name, bytes): (String, _) = rows.extract()?;
        let known = NarrowType::ALL.iter().find(|known| known.name() == name);
        Ok(Self::Narrow(*known.ok_or_else(|| Failure::invalid(format!("no type {name}")))?, bytes))
    }

    /// The number of rows, and a way to copy them that any thread may use.
    fn copier(&self) -> Result<(usize, CopyRows<'_, T>)> {
        Ok(match self {
            Self::Floats(array) => {
                let (values, width) = (slice(array)?, array.shape()[1]);
                let copy = move |rows: Range<usize>| {
                    let values = &values[rows.start * width..rows.end * width];
                    Points::from_slice(values, width).map(RowValues::Floats)
                };
                (array.shape()[0], Box::new(copy))
            }
            Self::Narrow(of, array) => {
                let (of, bytes, size) = (*of, slice(array)?, array.shape()[1]);
                let copy = move |rows: Range<usize>| {
                    let bytes = &bytes[rows.start * size..rows.end * size];
                    NarrowPoints::from_bytes(of, bytes, size / of.size()).map(RowValues::Narrow)
                };
                (array.shape()[0], Box::new(copy))
            }
        })
    }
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

    fn groups<'py>(
        &self,
        py: Python<'py>,
        radius: f64,
        jobs: Jobs,
    ) -> Result<Bound<'py, PyArray1<usize>>> {
        let groups = Threads::pool(py, jobs)?.run_watched(py, |progress| {
            Ok(either!(&self.0, index => {
                components::find(&**index, Search::within(Float::from_f64(radius)).watch(progress))
            })?)
        })?;
        Ok(PyArray1::from_vec(py, groups))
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
    let array = Array::<T>::of(rows)?;
    let (len, copy) = array.copier()?;
    let values = Threads::pool(rows.py(), jobs)?.run(rows.py(), || Ok(copy(0..len)?))?;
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

/// Searches the rows of each array that `blocks` yields.
#[pyfunction]
pub fn search_blocks<'py>(
    blocks: &Bound<'py, PyAny>,
    queries: Matrix<'py>,
    wanted: Wanted,
    metric: &str,
    jobs: Jobs,
) -> Result<Arrays<'py>> {
    match queries {
        Matrix::Single(queries) => each_block(blocks, &queries, wanted, metric.parse()?, jobs),
        Matrix::Double(queries) => each_block(blocks, &queries, wanted, metric.parse()?, jobs),
    }
}

fn each_block<'py, T: Real>(
    blocks: &Bound<'py, PyAny>,
    queries: &PyReadonlyArray2<'py, T>,
    wanted: Wanted,
    metric: BuiltinMetric,
    jobs: Jobs,
) -> Result<Arrays<'py>> {
    let (py, queries) = (queries.py(), points(queries, jobs)?);
    let (threads, progress) = (Threads::pool(py, jobs)?, Progress::new());
    let search = wanted.search().watch(&progress);
    let mut search =
        Threads::here(py).run(py, || Ok(BlockSearch::new(&queries, metric, search)?))?;
    for block in blocks.try_iter()? {
        let array = Array::of(&block?)?;
        let (len, copy) = array.copier()?;
        threads.run_with(py, &progress, || Ok(search.add_from(len, &copy)?))?;
        py.check_signals()?;
    }
    arrays(py, search.finish(), jobs)
}
