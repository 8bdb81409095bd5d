//! A model of a mixed table, with the settings that an automatic grid chooses.

use knn_eval::split::Grouping;
use knn_eval::{Folds, Grid, Model, Params, Score, Table, Targets, Trial};
use knn_model::Column;
use knn_model::estimator::importances;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::arrays::{Form, collect, slice, unsigned};
use crate::error::{Failure, Result};
use crate::predictor::{self, detail};
use crate::threads::{Jobs, Threads, run_detached};
use crate::tune::{GivenFolds, Rows, given_folds, until_cancelled};

/// A table's cells, and for each column the categories that they stand for, or `None` for numbers.
/// Sparse rows come with no such list.
#[derive(FromPyObject)]
pub struct Cells<'py>(Form<'py, f64>, Vec<Option<Vec<String>>>);

impl Cells<'_> {
    fn into_table(self) -> Result<Table<f64>> {
        let cells = match self.0 {
            Form::Dense(cells) => cells,
            Form::Sparse(rows) => return Ok(Table::from(&rows.points()?)),
        };
        let columns = Vec::from_iter(self.1.into_iter().map(|listed| Column {
            name: None,
            categories: listed.map(|texts| texts.into_iter().map(Into::into).collect()),
        }));
        let values = slice(&cells)?;
        cells.py().detach(|| Ok(Table::new(collect(values.iter().copied())?, columns.into())?))
    }
}

/// How the rows are split to compare the settings.
#[derive(FromPyObject)]
pub enum Splitting<'py> {
    /// The number of folds, the seed of the shuffle, and each row's group if there are groups.
    Shuffled(usize, u64, Option<Rows<'py>>),
    Given(GivenFolds<'py>),
}

impl Splitting<'_> {
    fn folds(&self, py: Python<'_>, table: &Table<f64>, targets: &Targets) -> Result<Folds> {
        let (count, seed, groups) = match self {
            Self::Shuffled(count, seed, groups) => (*count, *seed, groups),
            Self::Given(folds) => return given_folds(folds),
        };
        let folds = Folds::stratified(count.min(table.len()).max(2)).seed(seed);
        Ok(match groups {
            Some(groups) => folds.grouped(&unsigned::<u32>(slice(groups)?)?),
            None => folds.keeping_together(&py.detach(|| Grouping::find(table, targets, None))?),
        })
    }
}

/// A fitted model, which pickles as the bytes of the binary format.
#[pyclass(frozen, module = "knn_rs._native")]
pub struct TableModel(Model<f64>);

#[pymethods]
impl TableModel {
    #[new]
    fn load(py: Python<'_>, bytes: &[u8]) -> Result<Self> {
        Threads::pool(py, None)?.run(py, || Ok(Self(Model::from_bytes(bytes)?)))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> Result<(Bound<'py, PyBytes>,)> {
        Ok((crate::bytes::written(py, |out| self.0.write(out))?,))
    }

    /// The settings, under the names that `best_params_` gives them.
    fn settings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (params, settings) = (self.0.params(), PyDict::new(py));
        settings.set_item("n_neighbors", params.get_search().k())?;
        settings.set_item("metric", params.metric_name())?;
        settings.set_item("weights", params.get_weights().to_string())?;
        settings.set_item("scale", params.get_scale().to_string())?;
        if self.0.targets().task() == knn_model::Task::Regress {
            settings.set_item("average", params.get_average().to_string())?;
        }
        if let Some(threshold) = params.get_threshold() {
            let code = threshold.code(self.0.targets()).map_err(Failure::from)?;
            settings.set_item("threshold", threshold.share)?;
            settings.set_item("threshold_class", code)?;
        }
        Ok(settings)
    }

    fn predict<'py>(
        &self,
        queries: Cells<'py>,
        shares: bool,
        jobs: Jobs,
    ) -> Result<Vec<Bound<'py, PyAny>>> {
        let (py, queries) = (queries.0.py(), queries.into_table()?);
        let predictions = Threads::pool(py, jobs)?.run_watched(py, |progress| {
            Ok(self.0.batch(queries)?.watch(progress).predict(detail(shares))?)
        })?;
        predictor::arrays(py, self.0.targets().task(), predictions, shares)
    }
}

/// The best setting fitted on all rows, its mean score, and each column's importance unless the
/// rows are sparse.
#[pyfunction]
pub fn tune_table(
    rows: Cells<'_>,
    targets: predictor::Column<'_>,
    weights: Option<PyReadonlyArray1<'_, f64>>,
    splitting: Splitting<'_>,
    score: &str,
    jobs: Jobs,
) -> Result<(TableModel, Option<f64>, Option<Vec<f64>>)> {
    let (py, table) = (rows.0.py(), rows.into_table()?);
    let mut targets = predictor::targets(&targets)?;
    if let Some(weights) = &weights {
        targets = targets.weighted(collect(slice(weights)?.iter().copied())?)?;
    }
    let folds = splitting.folds(py, &table, &targets)?;
    let grid = Grid::auto(Params::new()).score(score.parse::<Score>()?);
    run_detached(py, jobs, move |progress| {
        let tuning = grid.progress(until_cancelled(progress)).search(&table, &targets, &folds)?;
        let Trial { params, scores, .. } = tuning.best();
        let model = params.fit(&table, &targets)?;
        let importances = (!table.is_sparse())
            .then(|| importances(&table, &targets, Some(&model)))
            .transpose()?;
        Ok((TableModel(model), scores.mean, importances))
    })
}
