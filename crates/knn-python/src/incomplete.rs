//! Rows in which NaN is a missing value: searching them, and filling their gaps.

use std::ops::Range;

use knn_index::incomplete::{IncompleteTree, NanEuclidean};
use knn_model::impute::{self, Imputation};
use knn_model::search::past_ties;
use knn_model::table::Schema;
use knn_model::{Average, Index, Scale, Search, Table, TiedRows};
use numpy::{PyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::{collect, slice};
use crate::error::Result;
use crate::lists::{Array, Arrays, Lists};
use crate::settings::Reaches;
use crate::threads::{Jobs, Threads, run_detached};

/// Comparing fewer pairs of cells than this is not worth waking a pool.
const SHARED: usize = 1 << 22;

#[pyclass(frozen, module = "knn_rs._native")]
pub struct IncompleteIndex(IncompleteTree<f64>);

/// Rows to search for, or the start and the end of a run of the index's own.
#[derive(FromPyObject)]
enum Queries<'py> {
    Given(PyReadonlyArray2<'py, f64>),
    Own(usize, usize),
}

#[pymethods]
impl IncompleteIndex {
    #[new]
    fn new(rows: PyReadonlyArray2<'_, f64>, jobs: Jobs) -> Result<Self> {
        let points = NanEuclidean::points(slice(&rows)?, rows.shape()[1])?;
        run_detached(rows.py(), jobs, move |_| {
            Ok(Self(IncompleteTree::build(&points, NanEuclidean::new())?))
        })
    }

    /// Under `tied_rows` of "share", a list goes on past k for as long as its rows are tied.
    fn lists<'py>(
        &self,
        py: Python<'py>,
        queries: Queries<'py>,
        reaches: Reaches,
        tied_rows: &str,
        jobs: Jobs,
    ) -> Result<Arrays<'py>> {
        let search = match &reaches {
            Reaches::One(reach) => reach.search(),
            Reaches::Each(radii) => Search::within_each(radii),
        };
        let (points, range): (_, Range<usize>) = match queries {
            Queries::Given(rows) => {
                (Some(NanEuclidean::points(slice(&rows)?, rows.shape()[1])?), 0..rows.shape()[0])
            }
            Queries::Own(start, end) => (None, start..end),
        };
        let threads = Threads::for_search(py, &self.0, range.len(), search, jobs)?;
        let shares_ties = tied_rows.parse::<TiedRows>()? == TiedRows::Share;
        let mut lists = Lists::new();
        threads.run_watched(py, |progress| {
            let find = |search: Search<'_, f64>| match &points {
                Some(points) => self.0.search_batch(points, search.watch(progress)),
                None => self.0.search_rows(range.clone(), search.watch(progress)),
            };
            lists.push(match search.k().filter(|_| shares_ties) {
                Some(k) => past_ties(k, find)?,
                None => find(search)?,
            })
        })?;
        lists.into_arrays(py, jobs)
    }
}

#[pyclass(frozen, module = "knn_rs._native")]
pub struct Imputer(impute::Imputer<f64>);

#[pymethods]
impl Imputer {
    #[new]
    fn new(rows: PyReadonlyArray2<'_, f64>, k: usize, weights: &str, jobs: Jobs) -> Result<Self> {
        let (table, weights) = (table(&rows)?, weights.parse()?);
        let settings = Imputation {
            k,
            weights,
            scale: Scale::None,
            average: Average::Mean,
            ..Imputation::default()
        };
        run_detached(rows.py(), jobs, move |_| Ok(Self(settings.fit(&table)?)))
    }

    /// The rows one after another, with their gaps filled.
    fn fill<'py>(&self, rows: PyReadonlyArray2<'py, f64>, jobs: Jobs) -> Result<Array<'py, f64>> {
        let (py, table) = (rows.py(), table(&rows)?);
        let is_shared = table.len().saturating_mul(self.0.table().cells().len()) >= SHARED;
        let threads = Threads::shared_if(is_shared, py, jobs)?;
        let filled = threads.run_watched(py, |progress| Ok(self.0.fill(&table, progress)?))?;
        Ok(PyArray1::from_vec(py, collect(filled.cells().iter().copied())?))
    }

    /// The fitted rows, one after another.
    fn rows<'py>(&self, py: Python<'py>) -> Result<Array<'py, f64>> {
        Ok(PyArray1::from_vec(py, collect(self.0.table().cells().iter().copied())?))
    }
}

fn table(rows: &PyReadonlyArray2<'_, f64>) -> Result<Table<f64>> {
    Ok(Table::new(collect(slice(rows)?.iter().copied())?, Schema::numbers(rows.shape()[1]))?)
}
