//! Fits a model of a table as `knn tune` does, with the settings that an automatic grid chooses.

use knn_data::columns::libsvm_schema;
use knn_data::read::Value;
use knn_data::{Dataset, LabelSource, Locator, Selection};
use knn_eval::split::Grouping;
use knn_eval::{BuiltinMetric, Folds, Grid, Model, Params, Score, Table, Targets, Trial};
use knn_model::estimator::{Records, importances};
use knn_model::predict::Threshold;
use knn_model::{Class, ClassWeights, Progress};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::arrays::{Real, collect, slice, unsigned};
use crate::either::Either;
use crate::error::{Failure, Result, Warned};
use crate::frame::value;
use crate::model::{Copied, Given, TableModel, located};
use crate::predictor::ByClass;
use crate::threads::{Jobs, run_detached};
use crate::tune::{GivenFolds, Rows, given_folds, until_cancelled};

/// What is to be predicted.
#[derive(FromPyObject)]
pub enum Truths<'py> {
    /// Each row's position among the classes, and those classes.
    Classes(Rows<'py>, Vec<Bound<'py, PyAny>>),
    Numbers(PyReadonlyArray1<'py, f64>),
}

impl Truths<'_> {
    /// The targets, and any classes in the order that Python has them.
    fn targets(&self) -> Result<(Targets, Vec<Class>)> {
        match self {
            Self::Numbers(numbers) => {
                Ok((Targets::numbers(collect(slice(numbers)?.iter().copied())?)?, Vec::new()))
            }
            Self::Classes(codes, labels) => {
                let classes = labels.iter().map(class).collect::<Result<Vec<_>>>()?;
                Ok((Targets::codes(&unsigned(slice(codes)?)?, classes.clone())?, classes))
            }
        }
    }
}

fn class(label: &Bound<'_, PyAny>) -> Result<Class> {
    Ok(match value(label)? {
        Value::Number(number) => number.into(),
        Value::Integer(whole) => {
            i64::try_from(whole).map_or_else(|_| whole.to_string().into(), Class::from)
        }
        Value::Text(text) => Class::from(&*text),
        Value::Missing => return Err(Failure::invalid("a label is missing")),
    })
}

/// How the rows are split to compare the settings.
#[derive(FromPyObject)]
pub enum Splitting<'py> {
    /// The number of folds, the seed of the shuffle, and each row's group if there are groups.
    Shuffled(usize, u64, Option<Rows<'py>>),
    Given(GivenFolds<'py>),
}

impl Splitting<'_> {
    /// The folds of this many rows, and whether the rows that belong together have yet to be found.
    fn folds(&self, rows: usize) -> Result<(Folds, bool)> {
        let (count, seed, groups) = match self {
            Self::Shuffled(count, seed, groups) => (*count, *seed, groups),
            Self::Given(folds) => return Ok((given_folds(folds)?, false)),
        };
        let folds = Folds::stratified(count.min(rows).max(2)).seed(seed);
        Ok(match groups {
            Some(groups) => (folds.grouped(&unsigned::<u32>(slice(groups)?)?), false),
            None => (folds, true),
        })
    }
}

/// What the user has settled, by the names of the estimators' parameters. An empty list leaves the
/// choice to the grid. A class is given by its position among Python's classes.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    label: String,
    features: Vec<String>,
    score: String,
    n_neighbors: Vec<usize>,
    metric: Vec<String>,
    weights: Vec<String>,
    scale: Vec<String>,
    tied_rows: String,
    #[pyo3(default)]
    average: Vec<String>,
    #[pyo3(default)]
    ties: Option<String>,
    #[pyo3(default)]
    class_weights: Option<ByClass>,
    #[pyo3(default)]
    threshold: Option<(f64, Option<usize>)>,
}

fn parsed<S: std::str::FromStr>(names: &[String]) -> Result<Vec<S>>
where
    Failure: From<S::Err>,
{
    names.iter().map(|name| Ok(name.parse()?)).collect()
}

impl Settings {
    fn params<T: Real>(&self, classes: &[Class]) -> Result<Params<T>> {
        let mut params = Params::new().tied_rows(self.tied_rows.parse()?);
        if let Some(ties) = &self.ties {
            params = params.ties(ties.parse()?);
        }
        if let Some((share, class)) = self.threshold {
            let class = class.map(|at| classes[at].clone());
            params = params.threshold(Threshold { class, share });
        }
        Ok(match &self.class_weights {
            None => params,
            Some(ByClass::Named(name)) => params.class_weights(name.parse()?),
            Some(ByClass::Given(pairs)) => {
                let pair = |&(at, weight): &(u32, f64)| (classes[at as usize].clone(), weight);
                params.class_weights(ClassWeights::Given(pairs.iter().map(pair).collect()))
            }
        })
    }

    fn grid<T: Real>(&self, classes: &[Class]) -> Result<Grid<T>> {
        let score = match self.score.split_once(':') {
            Some((name, at)) => {
                format!("{name}:{}", classes[at.parse::<usize>().map_err(Failure::invalid)?])
            }
            None => self.score.clone(),
        };
        let mut grid = Grid::auto(self.params(classes)?).score(score.parse::<Score>()?);
        if !self.n_neighbors.is_empty() {
            grid = grid.k(self.n_neighbors.clone());
        }
        if !self.metric.is_empty() {
            grid = grid.metrics(parsed::<BuiltinMetric>(&self.metric)?);
        }
        if !self.weights.is_empty() {
            grid = grid.weights(parsed(&self.weights)?);
        }
        if !self.scale.is_empty() {
            grid = grid.scales(parsed(&self.scale)?);
        }
        if !self.average.is_empty() {
            grid = grid.averages(parsed(&self.average)?);
        }
        Ok(grid)
    }
}

/// The best setting fitted on all rows, and its mean score. Unless the rows are sparse, it also has
/// each feature's importance, with the position of the column that the feature comes from.
type Tuned<M> = (M, Option<f64>, Vec<(usize, f64)>);

/// All that a fit needs besides the rows and their targets.
struct Job {
    settings: Settings,
    classes: Vec<Class>,
    weights: Option<Vec<f64>>,
    folds: Folds,
    /// Whether the folds are to keep copies together, and rows that share an identifier.
    finds_groups: bool,
    progress: Progress,
}

/// What a frame tells of its rows, besides their features and targets.
#[derive(Default)]
struct Background {
    locator: Option<Locator>,
    identifiers: Option<Vec<u32>>,
    row_names: Option<(String, Vec<String>)>,
    fields: Vec<usize>,
}

impl Job {
    fn of_frame<T: Real>(self, data: Dataset) -> Result<Tuned<Model<T>>> {
        let (targets, fields) = (data.targets()?.clone(), data.feature_fields());
        let identifiers = data.repeated_identifier().map(|(_, codes)| codes);
        let row_names = data.row_names();
        let (table, locator) = data.into_table()?;
        let locator = Some(locator);
        self.run(table, targets, Background { locator, identifiers, row_names, fields })
    }

    fn run<T: Real>(
        self,
        table: Table<T>,
        targets: Targets,
        Background { locator, identifiers, row_names, fields }: Background,
    ) -> Result<Tuned<Model<T>>> {
        let locate = |error| located(error, locator.as_ref());
        let targets = self.weights.into_iter().try_fold(targets, Targets::weighted)?;
        let mut folds = self.folds;
        if self.finds_groups {
            let grouping = Grouping::find(&table, &targets, identifiers.as_deref())?;
            folds = folds.keeping_together(&grouping);
        }
        let grid = self.settings.grid(&self.classes)?.progress(until_cancelled(self.progress));
        let tuning = grid.search(&table, &targets, &folds).map_err(|error| match error {
            knn_eval::Error::Model(error) => locate(error),
            error => error.into(),
        })?;
        let Trial { scores, .. } = tuning.best();
        let mut model = tuning.fit(&table, &targets).map_err(locate)?;
        if table.is_sparse() {
            return Ok((model, scores.mean, Vec::new()));
        }
        let shares = importances(&table, &targets, Some(&model)).map_err(locate)?;
        // With its rows, a saved model lets `knn predict --explain` show the neighbours' columns.
        if table.schema().columns.iter().any(|column| column.name.is_some()) {
            let identifiers = row_names.map(|(title, names)| (title, names.into()));
            model = model.with_records(Records { table, identifiers })?;
        }
        Ok((model, scores.mean, fields.into_iter().zip(shares).collect()))
    }
}

#[pyfunction]
pub fn tune_table(
    py: Python<'_>,
    mut rows: Given<'_>,
    truths: Truths<'_>,
    weights: Option<Vec<f64>>,
    splitting: Splitting<'_>,
    settings: Settings,
    jobs: Jobs,
) -> Result<Warned<Tuned<TableModel>>> {
    rows.widen();
    let rows = rows.copy::<f64>()?;
    let (targets, classes) = truths.targets()?;
    let (folds, finds_groups) = splitting.folds(targets.len())?;
    let single = |(model, score, shares)| (TableModel(Either::Single(model)), score, shares);
    let double = |(model, score, shares)| (TableModel(Either::Double(model)), score, shares);
    run_detached(py, jobs, move |progress| {
        let job = Job { settings, classes, weights, folds, finds_groups, progress };
        let mut frame = match rows {
            Copied::Frame(frame) => frame,
            Copied::Ready(mut table) => {
                // Under this schema, a saved model takes its queries from a LIBSVM file.
                if let Some(points) = table.sparse_points() {
                    table = Table::sparse(points, libsvm_schema())?;
                }
                return Ok((double(job.run(table, targets, Background::default())?), Vec::new()));
            }
        };
        frame.push_label(&job.settings.label, &targets)?;
        let features = job.settings.features.clone();
        let has_chosen = !features.is_empty();
        let selection = Selection { label: LabelSource::Last, features, ..Selection::default() };
        let data = frame.into_reader()?.read_all(&|_| {})?.select(&selection)?;
        let data = parsed(&job.settings.metric)?.iter().fold(data, Dataset::for_metric);

        let left_out = data.reasons().filter(|_| !has_chosen);
        let mut warnings = Vec::from_iter(left_out.map(|why| format!("X: left out: {why}")));
        warnings.extend_from_slice(data.warnings());
        let tuned = match data.is_f32() {
            true => single(job.of_frame(data)?),
            false => double(job.of_frame(data)?),
        };
        Ok((tuned, warnings))
    })
}
