//! The command's look-up, for a join of two frames and for a saved file.

use std::path::PathBuf;

use knn_data::lookup::{Lookup, Rows};
use knn_data::read::Frame;
use knn_data::{Queries, Selection, Tokens};
use knn_index::file::{Content, Reader};
use knn_model::{BuiltinMetric, Error, Neighbors, Params, Progress};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Real, slice};
use crate::either::{Either, either};
use crate::error::{Failure, Result, Warned};
use crate::frame::Columns;
use crate::settings::Wanted;
use crate::threads::{Jobs, Threads, run_detached};

/// How the rows are compared, by the names of the parameters of `join`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Comparison {
    on: Vec<String>,
    text: Option<String>,
    trigrams: bool,
    by: Option<String>,
    metric: String,
    scale: Option<String>,
}

/// A line for each match, and one for each query without any. That has the row -1 and the rank 0.
#[derive(Default)]
struct Lines {
    queries: Vec<isize>,
    rows: Vec<isize>,
    ranks: Vec<isize>,
    distances: Vec<f64>,
}

impl Lines {
    fn push(&mut self, query: isize, row: isize, rank: isize, distance: f64) {
        self.queries.push(query);
        self.rows.push(row);
        self.ranks.push(rank);
        self.distances.push(distance);
    }

    /// Adds the lines of the next queries.
    fn extend<T: Real>(&mut self, block: &Neighbors<T>) -> std::result::Result<(), Error> {
        let more = block.iter().map(|list| list.len().max(1)).sum();
        let too_large = Error::ResultTooLarge { rows: self.rows.len() + more, columns: 4 };
        let columns = [&mut self.queries, &mut self.rows, &mut self.ranks];
        let room = columns.into_iter().try_for_each(|column| column.try_reserve(more));
        room.and_then(|()| self.distances.try_reserve(more)).map_err(|_| too_large)?;

        let first = self.queries.last().map_or(0, |last| last + 1);
        for (query, list) in (first..).zip(block.iter()) {
            if list.is_empty() {
                self.push(query, -1, 0, f64::NAN);
            }
            for (rank, neighbor) in (1..).zip(list) {
                self.push(query, neighbor.row as isize, rank, neighbor.distance.to_f64());
            }
        }
        Ok(())
    }
}

fn search<T: Real>(
    lookup: &Lookup<T>,
    queries: Frame,
    wanted: Wanted,
    progress: &Progress,
) -> Result<Warned<Lines>> {
    let mut queries = Queries::of_frame(queries, lookup.schema())?;
    if let Some(metric) = lookup.index().space().metric().as_builtin() {
        queries = queries.for_metric(metric);
    }
    let (search, mut lines) = (wanted.search().watch(progress), Lines::default());
    let warnings = lookup.search(queries, search, |block| lines.extend(&block))?;
    Ok((lines, warnings))
}

fn build<T: Real>(rows: Rows, comparison: &Comparison, queries: usize) -> Result<Lookup<T>> {
    let mut params = Params::new().metric(comparison.metric.parse::<BuiltinMetric>()?);
    if let Some(scale) = &comparison.scale {
        params = params.scale(scale.parse()?);
    }
    Ok(Lookup::build(rows, &params, queries)?)
}

#[pyclass(frozen, module = "knn_rs._native")]
pub struct TableLookup(Either<Lookup<f32>, Lookup<f64>>);

type Whole<'py> = Bound<'py, PyArray1<isize>>;
/// The queries, the rows, the ranks and the distances of [`Lines`].
type Arrays<'py> = ([Whole<'py>; 3], Bound<'py, PyArray1<f64>>);

#[pymethods]
impl TableLookup {
    /// Indexes the rows of a frame for about this many `queries`.
    #[staticmethod]
    fn build(
        py: Python<'_>,
        rows: Columns<'_>,
        comparison: Comparison,
        queries: usize,
        jobs: Jobs,
    ) -> Result<Warned<Self>> {
        let tokens = if comparison.trigrams { Tokens::Trigrams } else { Tokens::Words };
        let selection = Selection {
            features: comparison.on.clone(),
            text: comparison.text.clone().map(|name| (name, tokens)),
            group: comparison.by.clone(),
            mixed: comparison.scale.is_some(),
            ..Selection::default()
        };
        let frame = rows.frame()?;
        run_detached(py, jobs, move |_| {
            let rows = Rows::read(frame.into_reader()?, &selection, &[], &|_| {})?;
            let rows = rows.for_metric(&comparison.metric.parse()?);
            let warnings = rows.data().warnings().to_vec();
            let lookup = match rows.data().is_f32() {
                true => Either::Single(build(rows, &comparison, queries)?),
                false => Either::Double(build(rows, &comparison, queries)?),
            };
            Ok((Self(lookup), warnings))
        })
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf, jobs: Jobs) -> Result<Self> {
        let name = path.to_string_lossy();
        let read = |reader: Reader<'_>| match reader.header().is_f32() {
            true => Lookup::load(reader, &name).map(Either::Single),
            false => Lookup::load(reader, &name).map(Either::Double),
        };
        Threads::pool(py, jobs)?.run(py, || {
            Ok(Self(Reader::open(&path).and_then(read).map_err(|error| error.at(&path))?))
        })
    }

    fn __len__(&self) -> usize {
        either!(&self.0, lookup => lookup.index().len())
    }

    fn search<'py>(
        &self,
        py: Python<'py>,
        queries: Columns<'py>,
        wanted: Wanted,
        jobs: Jobs,
    ) -> Result<Warned<Arrays<'py>>> {
        let queries = queries.frame()?;
        let (lines, warnings) = Threads::pool(py, jobs)?.run_watched(
            py,
            |progress| either!(&self.0, lookup => search(lookup, queries, wanted, progress)),
        )?;
        let whole = [lines.queries, lines.rows, lines.ranks].map(|it| PyArray1::from_vec(py, it));
        Ok(((whole, PyArray1::from_vec(py, lines.distances)), warnings))
    }

    /// The title of each column that it keeps, and the cells of these `rows` there.
    fn kept(&self, rows: PyReadonlyArray1<'_, isize>) -> Result<Vec<(String, Vec<&str>)>> {
        let rows = slice(&rows)?;
        either!(&self.0, lookup => {
            let cells = |column| {
                let cell = |&row: &isize| lookup.kept_cell(row as usize, column);
                let cells = rows.iter().map(cell).collect::<Option<Vec<_>>>();
                cells.ok_or_else(|| Failure::invalid("there is no such row"))
            };
            lookup.kept().into_iter().zip(0..).map(|(title, at)| Ok((title, cells(at)?))).collect()
        })
    }
}

/// Which kind of saved file this is.
#[pyfunction]
pub fn saved_kind(py: Python<'_>, path: PathBuf) -> Result<&'static str> {
    let reader = py.detach(|| Reader::open(&path).map(|reader| reader.header().content));
    Ok(match reader.map_err(|error| error.at(&path))? {
        Content::Index => "index",
        Content::Dynamic => "dynamic",
        Content::Lookup => "lookup",
        Content::Model => "model",
    })
}
