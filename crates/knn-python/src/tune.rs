//! The grid that searches each fold once.

use std::ops::ControlFlow;
use std::sync::Arc;

use knn_eval::{Folds, Grid, Score, Weights};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{Matrix, Real, numbers, points, slice};
use crate::error::Result;
use crate::settings::Metric;
use crate::threads::{Jobs, run_long};
use crate::voter::Voter;

type Rows<'py> = PyReadonlyArray1<'py, isize>;

/// What to try. Without `ks` it is the grid's own default, and without `folds` leave-one-out.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Plan<'py> {
    ks: Option<Vec<usize>>,
    metrics: Vec<Metric>,
    weights: Vec<String>,
    score: String,
    folds: Option<Vec<(Rows<'py>, Rows<'py>)>>,
}

/// A trial's k, the places of its metric and weights in the plan, and its scores with their mean.
type Trial = (usize, usize, usize, Vec<Option<f64>>, Option<f64>);

/// Every trial, and the place of the best.
#[pyfunction]
pub fn tune(
    rows: Matrix<'_>,
    voter: &Bound<'_, Voter>,
    plan: Plan<'_>,
    jobs: Jobs,
) -> Result<(Vec<Trial>, usize)> {
    match rows {
        Matrix::Single(rows) => search(&rows, voter.get(), &plan, jobs),
        Matrix::Double(rows) => search(&rows, voter.get(), &plan, jobs),
    }
}

fn search<T: Real>(
    rows: &PyReadonlyArray2<'_, T>,
    voter: &Voter,
    plan: &Plan<'_>,
    jobs: Jobs,
) -> Result<(Vec<Trial>, usize)> {
    let metrics = plan.metrics.iter().map(Metric::builtin).collect::<Result<Vec<_>>>()?;
    let weights = plan.weights.iter().map(|name| Ok(name.parse()?));
    let weights = weights.collect::<Result<Vec<Weights>>>()?;
    let fold = |(train, test): &(Rows<'_>, Rows<'_>)| {
        Ok((numbers(slice(train)?)?, numbers(slice(test)?)?))
    };
    let folds = match &plan.folds {
        Some(folds) => Folds::given(folds.iter().map(fold).collect::<Result<_>>()?),
        None => Folds::leave_one_out(),
    };
    // The grid goes on only as long as this call is there to take its result.
    let waiting = Arc::new(());
    let awaited = Arc::downgrade(&waiting);
    let go_on = move |_, _| match awaited.strong_count() {
        0 => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let grid = Grid::new(voter.params::<T>()).metrics(metrics.clone()).weights(weights.clone());
    let mut grid = grid.score(plan.score.parse::<Score>()?).progress(go_on);
    if let Some(ks) = &plan.ks {
        grid = grid.k(ks.iter().copied());
    }
    let (points, targets) = (points(rows, jobs)?, voter.inner.targets().clone());
    let tuning = run_long(rows.py(), jobs, move || Ok(grid.search(&points, &targets, &folds)?))?;

    let best = tuning.trials().iter().position(|trial| std::ptr::eq(trial, tuning.best()));
    let trials = tuning.trials().iter().map(|trial| {
        let used = trial.params.get_metric().as_builtin();
        let metric = metrics.iter().position(|metric| Some(metric) == used).unwrap_or(0);
        let weights = weights.iter().position(|weights| *weights == trial.weights).unwrap_or(0);
        (trial.k, metric, weights, trial.scores.folds.clone(), trial.scores.mean)
    });
    Ok((trials.collect(), best.unwrap_or(0)))
}
