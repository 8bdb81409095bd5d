//! An index of either precision, and its searches.

use std::sync::Arc;

use knn_index::sparse::{AnyPoints, SparseIndex};
use knn_index::stream;
use knn_index::structure::stored_rows;
use knn_model::file::{self, Reader};
use knn_model::search::Finder;
use knn_model::{IndexError, IndexKind, Model, Neighbors, Points, Predictions, Search};
use numpy::{PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arrays::{AnyMatrix, Form, RUN, Real, collect, convert, empty, slice};
use crate::bytes::written;
use crate::error::{Failure, Result};
use crate::lists::{Array, Arrays, Lists, Out, checked_len};
use crate::predictor::{Predictor, UserWeights, arrays, detail};
use crate::settings::{Metric, Reaches};
use crate::threads::{Jobs, Threads, run_detached};

/// The index is kept in a finder, which remembers its groups of identical rows between calls.
#[derive(Clone)]
enum Either {
    Single(Finder<f32>),
    Double(Finder<f64>),
}

macro_rules! either {
    ($this:expr, $finder:ident => $work:expr) => {
        match &$this.0 {
            Either::Single($finder) => $work,
            Either::Double($finder) => $work,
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
    fn new(rows: AnyMatrix<'_>, metric: Metric, kinds: Vec<String>, jobs: Jobs) -> Result<Self> {
        Ok(Self(match rows {
            AnyMatrix::Single(rows) => Either::Single(build(&rows, &metric, kinds, jobs)?),
            AnyMatrix::Double(rows) => Either::Double(build(&rows, &metric, kinds, jobs)?),
        }))
    }

    #[getter]
    fn name(&self) -> &'static str {
        either!(self, finder => finder.index().name())
    }

    /// The bytes that it keeps, its rows included.
    #[getter]
    fn memory(&self) -> usize {
        either!(self, finder => finder.index().memory())
    }

    /// The rows as the index stores them, one after another and in double precision.
    fn values<'py>(&self, py: Python<'py>) -> Result<Array<'py, f64>> {
        either!(self, finder => widened(py, finder.index()))
    }

    /// The same index in double precision, if it holds sparse rows.
    fn widened_sparse(&self, py: Python<'_>) -> Result<Option<Self>> {
        either!(self, finder => Threads::here(py).run(py, || {
            let Some(index) = SparseIndex::of(finder.index()) else { return Ok(None) };
            let wide = index.rebuild(index.points().cast::<f64>()?)?;
            Ok(Some(Self(Either::Double(Finder::of_index(Arc::new(wide))))))
        }))
    }

    /// The same index, ready for predictions that share ties among many copies of a row.
    fn grouped(&self, py: Python<'_>, jobs: Jobs) -> Result<Self> {
        let index = self.0.clone();
        run_detached(py, jobs, move |_| {
            Ok(Self(match index {
                Either::Single(finder) => Either::Single(finder.with_duplicates_grouped()?),
                Either::Double(finder) => Either::Double(finder.with_duplicates_grouped()?),
            }))
        })
    }

    fn nearest<'py>(
        &self,
        py: Python<'py>,
        queries: Option<Bound<'py, PyAny>>,
        k: usize,
        distances: bool,
        jobs: Jobs,
    ) -> Result<(Array<'py, f64>, Array<'py, isize>)> {
        either!(self, finder => Batch::new(py, finder, queries, jobs)?.nearest(k, distances))
    }

    #[pyo3(signature = (queries, reaches, jobs, ordered = true, distances = true))]
    fn lists<'py>(
        &self,
        py: Python<'py>,
        queries: Option<Bound<'py, PyAny>>,
        reaches: Reaches,
        jobs: Jobs,
        ordered: bool,
        distances: bool,
    ) -> Result<Arrays<'py>> {
        either!(self, finder => {
            Batch::new(py, finder, queries, jobs)?.lists(reaches, ordered, distances)
        })
    }

    fn predict<'py>(
        &self,
        queries: Option<Bound<'py, PyAny>>,
        predictor: &Bound<'py, Predictor>,
        weights: Option<UserWeights<'py>>,
        shares: bool,
        jobs: Jobs,
    ) -> Result<Vec<Bound<'py, PyAny>>> {
        let (py, predictor) = (predictor.py(), predictor.get());
        let predictions = either!(self, finder => {
            Batch::new(py, finder, queries, jobs)?.predict(predictor, weights.as_ref(), shares)?
        });
        arrays(py, predictor.inner.targets().task(), predictions, shares)
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> Result<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        let bytes = written(py, |out| either!(self, finder => file::write(finder.index(), out)))?;
        Ok((py.import("knn_rs._native")?.getattr("load")?, (bytes,)))
    }
}

impl Index {
    /// The index, for the trees that work in double precision alone.
    pub fn double(&self) -> Result<&dyn knn_model::Index<f64>> {
        match &self.0 {
            Either::Double(finder) => Ok(finder.index()),
            Either::Single(_) => Err(Failure::invalid("the index must hold float64 rows")),
        }
    }
}

fn widened<'py, T: Real>(
    py: Python<'py>,
    index: &dyn knn_model::Index<T>,
) -> Result<Array<'py, f64>> {
    let width = index.space().width();
    let array = empty(py, index.len() * width)?;
    // A tree has to copy the rows that it gives, so only a few are asked for at a time.
    let step = RUN.div_ceil(width);
    let mut values = array.readwrite();
    let blocks = values.as_slice_mut().map_err(PyErr::from)?.chunks_mut(step * width);
    for (first, block) in (0..).step_by(step).zip(blocks) {
        convert(&stored_rows(index, first..first + block.len() / width)?, block, T::to_f64);
    }
    Ok(array)
}

/// An index from the bytes of the binary format.
#[pyfunction]
pub fn load(py: Python<'_>, bytes: &[u8]) -> Result<Index> {
    Threads::pool(py, None)?.run(py, || {
        let reader = Reader::from_bytes(bytes)?;
        Ok(Index(if reader.header().is_f32() {
            Either::Single(Finder::of_index(reader.into_index()?.into()))
        } else {
            Either::Double(Finder::of_index(reader.into_index()?.into()))
        }))
    })
}

fn build<T: Real>(
    rows: &Form<'_, T>,
    metric: &Metric,
    kinds: Vec<String>,
    jobs: Jobs,
) -> Result<Finder<T>> {
    let (points, metric) = (rows.points(jobs)?, metric.builtin()?);
    run_detached(rows.py(), jobs, move |_| {
        let build = |kind: &String| {
            let (kind, metric) = (kind.parse::<IndexKind>()?, metric.clone());
            match &points {
                AnyPoints::Dense(points) => kind.build(points, metric),
                AnyPoints::Sparse(points) => {
                    Ok(Box::new(SparseIndex::build(kind, points, metric)?) as _)
                }
            }
        };
        let mut tried = kinds.iter().map(build);
        let first = tried.next().ok_or_else(|| Failure::invalid("no index was named"))?;
        let index = match first {
            Err(IndexError::Unsupported { .. }) => tried.find(|next| next.is_ok()).unwrap_or(first),
            first => first,
        };
        Ok(Finder::of_index(index?.into()))
    })
}

/// The queries of one call. Without any, they are the index's own rows.
struct Batch<'a, 'py, T: Real> {
    py: Python<'py>,
    finder: &'a Finder<T>,
    queries: Option<Form<'py, T>>,
    len: usize,
    jobs: Jobs,
}

/// The queries in a form that other threads can read.
enum Values<'a, T: Real> {
    /// Row after row, with their dimension.
    Dense(&'a [T], usize),
    Sparse(AnyPoints<T>),
    Own,
}

type Take<'a, T> = dyn FnMut(Neighbors<T>) -> Result<()> + Send + 'a;

impl<'a, 'py, T: Real> Batch<'a, 'py, T> {
    fn new(
        py: Python<'py>,
        finder: &'a Finder<T>,
        queries: Option<Bound<'py, PyAny>>,
        jobs: Jobs,
    ) -> Result<Self> {
        let queries: Option<Form<'py, T>> = queries.map(|queries| queries.extract()).transpose()?;
        let len = queries.as_ref().map_or(finder.index().len(), Form::rows);
        Ok(Self { py, finder, queries, len, jobs })
    }

    /// The distances, if they are wanted, and the rows: k for each query.
    fn nearest(&self, k: usize, wanted: bool) -> Result<(Array<'py, f64>, Array<'py, isize>)> {
        let most = self.finder.index().len().saturating_sub(usize::from(self.queries.is_none()));
        if k > most {
            return Err(knn_model::Error::TooFewRows { k, rows: most }.into());
        }
        let len = checked_len(self.len.saturating_mul(k))?;
        let arrays = (empty(self.py, if wanted { len } else { 0 })?, empty(self.py, len)?);
        let (mut distances, mut rows) = (arrays.0.readwrite(), arrays.1.readwrite());
        let mut out = Out::new(&mut distances, &mut rows)?;
        self.each_block(Search::nearest(k), &mut |found| {
            out.write(&found);
            Ok(())
        })?;
        Ok((arrays.0.clone(), arrays.1.clone()))
    }

    fn lists(&self, reaches: Reaches, ordered: bool, distances: bool) -> Result<Arrays<'py>> {
        let rounded;
        let search = match reaches {
            Reaches::One(reach) => reach.search(),
            Reaches::Each(radii) => {
                rounded = collect(radii.into_iter().map(T::from_f64))?;
                Search::within_each(&rounded)
            }
        };
        let search = if ordered { search } else { search.unordered() };
        let mut lists = Lists::new();
        lists.has_distances = distances;
        self.each_block(search, &mut |found| lists.push(found))?;
        lists.into_arrays(self.py, self.jobs)
    }

    /// Gives `take` the neighbours of one block of queries after another.
    fn each_block(&self, search: Search<'_, T>, take: &mut Take<'_, T>) -> Result<()> {
        let (index, queries) = (self.finder.index(), self.values()?);
        self.threads(search)?.run_watched(self.py, |progress| {
            let search = search.watch(progress);
            let mut blocks = match &queries {
                Values::Dense(values, dimension) => {
                    stream::of_values(index, values, *dimension, search)
                }
                Values::Sparse(points) => points.stream(index, search),
                Values::Own => index.stream_rows(search),
            };
            blocks.try_for_each(|found| take(found?))
        })
    }

    fn predict(
        &self,
        predictor: &Predictor,
        weights: Option<&UserWeights<'_>>,
        shares: bool,
    ) -> Result<Predictions> {
        let model = Model::from_parts(self.finder.clone(), predictor.inner.clone())?;
        let (queries, weights) = (self.values()?, weights.map(UserWeights::by_query).transpose()?);
        self.threads(predictor.inner.search())?.run_watched(self.py, |progress| {
            let batch = match queries {
                Values::Dense(values, dimension) => {
                    model.batch(&Points::from_slice(values, dimension)?)?
                }
                Values::Sparse(points) => model.batch(points)?,
                Values::Own => model.own_rows()?,
            };
            Ok(match weights {
                Some(weights) => batch.watch(progress).predict_weighted(weights, detail(shares))?,
                None => batch.watch(progress).predict(detail(shares))?,
            })
        })
    }

    fn values(&self) -> Result<Values<'_, T>> {
        Ok(match &self.queries {
            Some(Form::Dense(queries)) => Values::Dense(slice(queries)?, queries.shape()[1]),
            Some(Form::Sparse(queries)) => Values::Sparse(queries.points()?.into()),
            None => Values::Own,
        })
    }

    fn threads(&self, search: Search<'_, T>) -> Result<Threads> {
        Threads::for_search(self.py, self.finder.index(), self.len, search, self.jobs)
    }
}
