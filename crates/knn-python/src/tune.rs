//! The grid that searches each fold once.

use std::ops::ControlFlow;

use knn_eval::{Folds, Grid, Score, Weights};
use knn_model::Progress;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::arrays::{AnyMatrix, Form, Real, slice, unsigned};
use crate::error::Result;
use crate::predictor::Predictor;
use crate::settings::Metric;
use crate::threads::{Jobs, run_detached};

pub type Rows<'py> = PyReadonlyArray1<'py, isize>;
/// The training rows and the test rows of each fold, or `None` for leave-one-out.
pub type GivenFolds<'py> = Option<Vec<(Rows<'py>, Rows<'py>)>>;

/// What to try. Without `ks` it is the grid's own default.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Plan<'py> {
    ks: Option<Vec<usize>>,
    metrics: Vec<Metric>,
    weights: Vec<String>,
    score: String,
    folds: GivenFolds<'py>,
}

/// A trial's k, the places of its metric and weights in the plan, and its scores with their mean.
type Trial = (usize, usize, usize, Vec<Option<f64>>, Option<f64>);

/// Every trial, and the place of the best.
#[pyfunction]
pub fn tune(
    rows: AnyMatrix<'_>,
    predictor: &Bound<'_, Predictor>,
    plan: Plan<'_>,
    jobs: Jobs,
) -> Result<(Vec<Trial>, usize)> {
    match rows {
        AnyMatrix::Single(rows) => search(&rows, predictor.get(), &plan, jobs),
        AnyMatrix::Double(rows) => search(&rows, predictor.get(), &plan, jobs),
    }
}

fn search<T: Real>(
    rows: &Form<'_, T>,
    predictor: &Predictor,
    plan: &Plan<'_>,
    jobs: Jobs,
) -> Result<(Vec<Trial>, usize)> {
    let metrics = plan.metrics.iter().map(Metric::builtin).collect::<Result<Vec<_>>>()?;
    let weights = plan.weights.iter().map(|name| Ok(name.parse()?));
    let weights = weights.collect::<Result<Vec<Weights>>>()?;
    let folds = given_folds(&plan.folds)?;
    let grid = Grid::new(predictor.params::<T>()).metrics(metrics.clone()).weights(weights.clone());
    let mut grid = grid.score(plan.score.parse::<Score>()?);
    if let Some(ks) = &plan.ks {
        grid = grid.k(ks.iter().copied());
    }
    let (points, targets) = (rows.points(jobs)?, predictor.inner.targets().clone());
    let tuning = run_detached(rows.py(), jobs, move |progress| {
        Ok(grid.progress(until_cancelled(progress)).search(points, &targets, &folds)?)
    })?;

    let trials = tuning.trials().iter().map(|trial| {
        let used = trial.params.get_metric().as_builtin();
        let metric = metrics.iter().position(|metric| Some(metric) == used).unwrap_or(0);
        let weights = weights.iter().position(|weights| *weights == trial.weights).unwrap_or(0);
        (trial.k, metric, weights, trial.scores.folds.clone(), trial.scores.mean)
    });
    Ok((trials.collect(), tuning.best_place()))
}

pub fn given_folds(folds: &GivenFolds<'_>) -> Result<Folds> {
    let fold = |(train, test): &(Rows<'_>, Rows<'_>)| {
        Ok((unsigned(slice(train)?)?, unsigned(slice(test)?)?))
    };
    Ok(match folds {
        Some(folds) => Folds::given(folds.iter().map(fold).collect::<Result<_>>()?),
        None => Folds::leave_one_out(),
    })
}

/// A report of a grid's progress that stops the grid on Ctrl-C.
pub fn until_cancelled(progress: Progress) -> impl Fn(u64, u64) -> ControlFlow<()> {
    move |_, _| match progress.is_cancelled() {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    }
}
