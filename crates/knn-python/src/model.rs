//! A fitted model of a table, and its answers.

use std::path::PathBuf;

use knn_data::Locator;
use knn_data::read::Frame;
use knn_index::file::Reader;
use knn_model::predict::{Detail, Reason};
use knn_model::{
    Class, Column, Error, Model, Progress, Search, SparsePoints, Table, Targets, Task,
};
use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::arrays::{Real, collect, reserve, slice};
use crate::either::{Either, either};
use crate::error::{Failure, Result, Warned};
use crate::frame::Columns;
use crate::predictor::{self, detail};
use crate::sparse::Csr;
use crate::threads::{Jobs, Threads};

/// Rows as Python gives them to a model.
#[derive(FromPyObject)]
pub enum Given<'py> {
    Columns(Columns<'py>),
    /// Cells, and for each column the categories that they stand for, or `None` for numbers. Only a
    /// model from a pickle of 0.2.0 takes these.
    Coded(PyReadonlyArray2<'py, f64>, Vec<Option<Vec<String>>>),
    Sparse(Sparse<'py>),
}

pub struct Sparse<'py>(Csr<'py, f64>);

impl<'py> FromPyObject<'_, 'py> for Sparse<'py> {
    type Error = PyErr;

    fn extract(rows: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Csr::of(&rows).map(Self)
    }
}

/// A copy of [`Given`] rows, which needs no interpreter.
pub enum Copied<T: Real> {
    /// Its columns have yet to get their roles.
    Frame(Box<Frame>),
    Ready(Table<T>),
}

impl Given<'_> {
    /// Gives sparse rows all the columns that there can be, as the rows of a LIBSVM file have.
    pub fn widen(&mut self) {
        if let Self::Sparse(Sparse(rows)) = self {
            rows.shape.1 = SparsePoints::<f64>::MAX_DIMENSION;
        }
    }

    pub fn copy<T: Real>(&self) -> Result<Copied<T>> {
        Ok(match self {
            Self::Columns(columns) => Copied::Frame(columns.frame()?.into()),
            Self::Sparse(rows) => Copied::Ready(Table::from(&rows.0.points_as()?)),
            Self::Coded(cells, categories) => {
                let columns = Vec::from_iter(categories.iter().cloned().map(|listed| Column {
                    name: None,
                    categories: listed.map(|texts| texts.into_iter().map(Into::into).collect()),
                }));
                let cells = collect(slice(cells)?.iter().map(|&cell| T::from_f64(cell)))?;
                Copied::Ready(Table::new(cells, columns.into())?)
            }
        })
    }
}

/// Restates a refusal in terms of the frame that it is about, if there is one.
pub fn located(error: Error, locator: Option<&Locator>) -> Failure {
    match locator {
        Some(locator) => locator.locate(error).into(),
        None => error.into(),
    }
}

/// Reads `queries` as `model` takes them, and does `work` on them that Ctrl-C can stop.
fn ask<T: Real, R: Send>(
    (py, jobs): (Python<'_>, Jobs),
    model: &Model<T>,
    mut queries: Given<'_>,
    work: impl FnOnce(Table<T>, &Progress) -> std::result::Result<R, Error> + Send,
) -> Result<Warned<R>> {
    if model.index().dimension() == SparsePoints::<T>::MAX_DIMENSION {
        queries.widen();
    }
    let queries = queries.copy()?;
    Threads::pool(py, jobs)?.run_watched(py, |progress| {
        let (table, locator, warnings) = match queries {
            Copied::Ready(table) => (table, None, Vec::new()),
            Copied::Frame(frame) => {
                let (table, locator, warnings) = frame.into_queries(model)?;
                (table, Some(locator), warnings)
            }
        };
        let result = work(table, progress).map_err(|error| located(error, locator.as_ref()))?;
        Ok((result, warnings))
    })
}

/// A fitted model, which pickles as the bytes of the binary format.
#[pyclass(frozen, module = "knn_rs._native")]
pub struct TableModel(pub Either<Model<f32>, Model<f64>>);

/// A class as Python sees it.
#[derive(IntoPyObject)]
enum Label {
    Whole(i64),
    Number(f64),
    Word(String),
}

impl From<&Class> for Label {
    fn from(class: &Class) -> Self {
        match *class {
            Class::Number(number) if number as i64 as f64 == number => Self::Whole(number as i64),
            Class::Number(number) => Self::Number(number),
            Class::Word(ref word) => Self::Word(word.to_string()),
        }
    }
}

type Array<'py> = Bound<'py, PyAny>;

impl TableModel {
    fn read(reader: Reader<'_>) -> std::result::Result<Self, knn_model::FileError> {
        Ok(Self(match reader.header().is_f32() {
            true => Either::Single(Model::read(reader)?),
            false => Either::Double(Model::read(reader)?),
        }))
    }

    fn targets(&self) -> &Targets {
        either!(&self.0, model => model.targets())
    }
}

#[pymethods]
impl TableModel {
    #[new]
    fn load(py: Python<'_>, bytes: &[u8]) -> Result<Self> {
        Threads::pool(py, None)?.run(py, || Ok(Self::read(Reader::from_bytes(bytes)?)?))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> Result<(Bound<'py, PyBytes>,)> {
        Ok((crate::bytes::written(py, |out| either!(&self.0, model => model.write(out)))?,))
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf, jobs: Jobs) -> Result<Self> {
        let read = || Reader::open(&path).and_then(Self::read).map_err(|error| error.at(&path));
        Threads::pool(py, jobs)?.run(py, || Ok(read()?))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        Threads::pool(py, None)?.run(py, || Ok(either!(&self.0, model => model.save(path))?))
    }

    /// The settings, under the names that `best_params_` gives them. A class is given by its code.
    fn settings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let settings = PyDict::new(py);
        either!(&self.0, model => {
            let params = model.params();
            match params.get_search().k() {
                Some(k) => settings.set_item("n_neighbors", k)?,
                None => settings.set_item("radius", params.get_search().radius())?,
            }
            settings.set_item("metric", params.metric_name())?;
            settings.set_item("weights", params.get_weights().to_string())?;
            settings.set_item("scale", params.get_scale().to_string())?;
            if model.targets().task() == Task::Regress {
                settings.set_item("average", params.get_average().to_string())?;
            }
            if let Some(threshold) = params.get_threshold() {
                let code = threshold.code(model.targets()).map_err(Failure::from)?;
                settings.set_item("threshold", threshold.share)?;
                settings.set_item("threshold_class", code)?;
            }
        });
        Ok(settings)
    }

    /// The name and the classes of each column that it predicts. A column of numbers has no classes.
    fn labels(&self) -> Vec<(Option<&str>, Vec<Label>)> {
        let targets = self.targets();
        let label = |at| (targets.name(at), targets.labels(at).iter().map(Label::from).collect());
        (0..targets.width()).map(label).collect()
    }

    /// Each training row's code or number, in one of the columns that it predicts.
    fn truths<'py>(&self, py: Python<'py>, column: usize) -> Array<'py> {
        match self.targets().task() {
            Task::Classify => PyArray1::from_slice(py, self.targets().codes_in(column)).into_any(),
            Task::Regress => PyArray1::from_slice(py, self.targets().values(column)).into_any(),
        }
    }

    /// With `answers_all`, a query that has no answer gets the prior.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        queries: Given<'py>,
        shares: bool,
        answers_all: bool,
        jobs: Jobs,
    ) -> Result<Warned<Vec<Array<'py>>>> {
        let (predictions, warnings) = either!(&self.0, model => {
            ask((py, jobs), model, queries, |table, progress| {
                let found = model.batch(table)?.watch(progress).predict(detail(shares))?;
                if answers_all { found.or_prior(model.targets()) } else { Ok(found) }
            })?
        });
        Ok((predictor::arrays(py, self.targets().task(), predictions, shares)?, warnings))
    }

    /// The lower and the upper end of each query's interval in each column, or NaN if it has no answer.
    fn intervals<'py>(
        &self,
        py: Python<'py>,
        queries: Given<'py>,
        level: f64,
        jobs: Jobs,
    ) -> Result<Warned<Array<'py>>> {
        let (predictions, warnings) = either!(&self.0, model => {
            model.check_interval(level).map_err(|error| match error {
                Error::NoIntervals => Failure::invalid(format!(
                    "{error}. Fit it again with AutoKNNRegressor or `knn tune`."
                )),
                error => error.into(),
            })?;
            ask((py, jobs), model, queries, |table, progress| {
                model.batch(table)?.interval(level)?.watch(progress).predict(Detail::Answers)
            })?
        });
        let width = predictions.width();
        let ends = |cell| predictions.interval(cell / width, cell % width).unwrap_or([f64::NAN; 2]);
        let all = PyArray1::from_iter(py, (0..predictions.len() * width).flat_map(ends));
        Ok((all.into_any(), warnings))
    }

    /// The columns of `knn predict --explain` that describe the neighbours, and each neighbour's
    /// position among the training rows. Where a file had rows without a label, that is not its `row`.
    fn explain<'py>(
        &self,
        py: Python<'py>,
        queries: Given<'py>,
        jobs: Jobs,
    ) -> Result<Warned<(Bound<'py, PyDict>, Array<'py>)>> {
        let (lines, warnings) = either!(&self.0, model => {
            ask((py, jobs), model, queries, |table, progress| reasons(model, table, progress))?
        });
        let schema = either!(&self.0, model => model.schema());
        let whole = |of: &dyn Fn(&Line) -> usize| {
            PyArray1::from_iter(py, lines.iter().map(|line| of(line) as isize))
        };
        let real = |of: fn(&Reason) -> Option<f64>| {
            PyArray1::from_iter(py, lines.iter().filter_map(|line| of(&line.reason)))
        };
        let columns = PyDict::new(py);
        columns.set_item("query", whole(&|line| line.query))?;
        columns.set_item("rank", whole(&|line| line.rank))?;
        columns.set_item("row", whole(&|line| schema.file_row(line.reason.row)))?;
        columns.set_item("distance", real(|reason| Some(reason.distance)))?;
        columns.set_item("share", real(|reason| Some(reason.share)))?;
        if either!(&self.0, model => model.params().get_average()) == knn_model::Average::Linear {
            columns.set_item("adjusted", real(|reason| reason.adjusted))?;
        }
        Ok(((columns, whole(&|line| line.reason.row).into_any()), warnings))
    }

    /// The distances and the rows of each query's k nearest, query after query.
    fn nearest<'py>(
        &self,
        py: Python<'py>,
        queries: Given<'py>,
        k: usize,
        jobs: Jobs,
    ) -> Result<Warned<(Array<'py>, Array<'py>)>> {
        let (rows, mut distances, mut found) = (self.targets().len(), Vec::new(), Vec::new());
        if !(1..=rows).contains(&k) {
            return Err(Failure::invalid(format!("n_neighbors must be from 1 to {rows}, not {k}")));
        }
        let warnings = either!(&self.0, model => {
            let (lists, warnings) = ask((py, jobs), model, queries, |table, progress| {
                model.finder().search(table, Search::nearest(k).watch(progress))
            })?;
            reserve(&mut distances, lists.len() * k)?;
            reserve(&mut found, lists.len() * k)?;
            for neighbor in lists.iter().flatten() {
                distances.push(knn_model::Float::to_f64(neighbor.distance));
                found.push(neighbor.row as isize);
            }
            warnings
        });
        let distances = PyArray1::from_vec(py, distances).into_any();
        Ok(((distances, PyArray1::from_vec(py, found).into_any()), warnings))
    }
}

/// One neighbour of one query.
struct Line {
    query: usize,
    rank: usize,
    reason: Reason,
}

fn reasons<T: Real>(
    model: &Model<T>,
    queries: Table<T>,
    progress: &Progress,
) -> std::result::Result<Vec<Line>, Error> {
    let (mut lines, mut query) = (Vec::new(), 0);
    model.batch(queries)?.watch(progress).explain(Detail::Answers, |_, _, reasons| {
        let too_large = Error::ResultTooLarge { rows: query + 1, columns: reasons.len() };
        lines.try_reserve(reasons.len()).map_err(|_| too_large)?;
        lines.extend(reasons.into_iter().zip(1..).map(|(reason, rank)| Line {
            query,
            rank,
            reason,
        }));
        query += 1;
        Ok::<_, Error>(())
    })?;
    Ok(lines)
}
