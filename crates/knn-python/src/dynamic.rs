//! The index that takes inserts and removals.

use std::path::PathBuf;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use knn_index::DynamicIndex;
use knn_index::file::Reader;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::sync::RwLockExt;
use pyo3::types::PyBytes;

use crate::arrays::{Real, points, slice};
use crate::bytes::written;
use crate::error::Result;
use crate::lists::{Arrays, arrays};
use crate::settings::{Metric, Wanted};
use crate::threads::{Jobs, Threads};

/// A search of fewer values than this, in all its queries' work, is not worth waking a thread.
const LEAST_SHARED: usize = 1 << 21;

enum Either {
    Single(DynamicIndex<f32>),
    Double(DynamicIndex<f64>),
}

macro_rules! either {
    ($either:expr, $index:ident => $work:expr) => {
        match $either {
            Either::Single($index) => $work,
            Either::Double($index) => $work,
        }
    };
}

/// The lock is always taken by the calling thread, which lets other Python threads run while it waits.
/// A thread of a pool must never wait for it, since the holder's work may need that thread.
#[pyclass(frozen, module = "knn_rs._native")]
pub struct Dynamic(RwLock<Either>);

type Ids<'py> = PyReadonlyArray1<'py, u64>;

#[pymethods]
impl Dynamic {
    #[new]
    fn new(dimension: usize, metric: Metric, is_single: bool) -> Result<Self> {
        let metric = metric.builtin()?;
        Ok(Self(RwLock::new(match is_single {
            true => Either::Single(DynamicIndex::new(dimension, metric)?),
            false => Either::Double(DynamicIndex::new(dimension, metric)?),
        })))
    }

    /// The dimension, and whether the rows are in single precision.
    fn shape(&self, py: Python<'_>) -> (usize, bool) {
        let held = self.read(py);
        (either!(&*held, index => index.dimension()), matches!(*held, Either::Single(_)))
    }

    fn __len__(&self, py: Python<'_>) -> usize {
        either!(&*self.read(py), index => index.len())
    }

    fn __contains__(&self, py: Python<'_>, id: u64) -> bool {
        either!(&*self.read(py), index => index.contains(id))
    }

    /// Adds rows, replaces them, or without any `rows` removes them.
    fn edit(
        &self,
        ids: Ids<'_>,
        rows: Option<Bound<'_, PyAny>>,
        replaces: bool,
        jobs: Jobs,
    ) -> Result<()> {
        let mut held = self.0.write_py_attached(ids.py()).unwrap_or_else(PoisonError::into_inner);
        either!(&mut *held, index => edit(index, &ids, rows, replaces, jobs))
    }

    /// The rows in the answer are ids. `among` lists those to choose from, in rising order.
    fn search<'py>(
        &self,
        queries: Bound<'py, PyAny>,
        wanted: Wanted,
        among: Option<Ids<'py>>,
        jobs: Jobs,
    ) -> Result<Arrays<'py>> {
        let among = among.as_ref().map(slice).transpose()?;
        either!(&*self.read(queries.py()), index => search(index, &queries.extract()?, wanted, among, jobs))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        let held = self.read(py);
        let index = &*held;
        Threads::here(py).run(py, || Ok(either!(index, index => index.save(path))?))
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
        let held = self.read(py);
        let index = &*held;
        written(py, |out| either!(index, index => index.write(out)))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> Result<Self> {
        Threads::pool(py, None)?.run(py, || {
            let reader = Reader::from_bytes(bytes)?;
            Ok(Self(RwLock::new(match reader.header().is_f32() {
                true => Either::Single(DynamicIndex::read(reader)?),
                false => Either::Double(DynamicIndex::read(reader)?),
            })))
        })
    }
}

impl Dynamic {
    fn read(&self, py: Python<'_>) -> RwLockReadGuard<'_, Either> {
        self.0.read_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }
}

fn edit<T: Real>(
    index: &mut DynamicIndex<T>,
    ids: &Ids<'_>,
    rows: Option<Bound<'_, PyAny>>,
    replaces: bool,
    jobs: Jobs,
) -> Result<()> {
    let (py, ids) = (ids.py(), slice(ids)?);
    let rows = rows.map(|rows| points::<T>(&rows.extract()?, jobs)).transpose()?;
    // Waking a pool takes far longer than most small edits do.
    let threads = Threads::shared_if(ids.len() >= 64, py, jobs)?;
    threads.run(py, || {
        Ok(match rows {
            None => index.remove_batch(ids),
            Some(rows) if replaces => index.replace_batch(ids, &rows),
            Some(rows) => index.insert_batch(ids, &rows),
        }?)
    })
}

fn search<'py, T: Real>(
    index: &DynamicIndex<T>,
    queries: &PyReadonlyArray2<'py, T>,
    wanted: Wanted,
    among: Option<&[u64]>,
    jobs: Jobs,
) -> Result<Arrays<'py>> {
    let (py, queries, search) = (queries.py(), points(queries, jobs)?, wanted.search());
    let rows_read = match search.k() {
        Some(k) if index.dimension() <= 4 && among.is_none() => {
            index.len().min(k.saturating_mul(1 << 10))
        }
        _ => index.len(),
    };
    let is_long = rows_read.saturating_mul(queries.as_slice().len()) >= LEAST_SHARED;
    let allows = among.map(|ids| move |id: usize| ids.binary_search(&(id as u64)).is_ok());
    let found = Threads::shared_if(is_long, py, jobs)?.run_watched(py, |progress| {
        let search = allows.as_ref().map_or(search, |allows| search.among(allows));
        Ok(index.search_batch(&queries, search.watch(progress))?)
    })?;
    arrays(py, found, jobs)
}
