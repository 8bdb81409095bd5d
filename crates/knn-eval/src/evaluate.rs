use knn_model::Model;

use crate::out_of_fold::{Problem, check, pick};
use crate::{Error, Float, Folds, Params, Points, Task};

/// Fits on the training rows, and scores the predictions for the test rows.
///
/// ```
/// # use knn_eval::{Points, Regressor, train_and_test};
/// let (train, test) = (Points::new(vec![0.0, 10.0], 1)?, Points::new(vec![1.0, 8.0], 1)?);
/// let params = Regressor::params().k(1);
/// let result = train_and_test(&params, (&train, &[0.0, 100.0]), (&test, &[10.0, 80.0]))?;
/// assert_eq!((result.predictions(), result.scores().mae), (&[0.0, 100.0][..], 15.0));
/// # Ok::<(), knn_eval::Error>(())
/// ```
pub fn train_and_test<T: Float, Y, R: Task<Y>>(
    params: &Params<T, R>,
    (train, train_targets): (&Points<T>, &[Y]),
    (test, test_targets): (&Points<T>, &[Y]),
) -> Result<R::Report, Error> {
    let (key, mut values) = R::encode(train_targets, test_targets);
    let truths = values.split_off(train_targets.len());
    check::<T, R>(test, &truths).map_err(Error::TestRows)?;
    if test.is_empty() {
        return Err(Error::NothingToScore);
    }
    let model = Model::fit(&params.clone().expected_queries(test.len()), train, values)?;
    let predictions = model.predict(test).map_err(Error::TestRows)?;
    Ok(R::report(key, (0..test.len()).collect(), &truths, predictions))
}

/// Predicts each fold's test rows from a model fitted on its other rows, and scores all those
/// predictions together. `folds` may be a holdout, or leave-one-out.
pub fn cross_validate<T: Float, Y, R: Task<Y>>(
    params: &Params<T, R>,
    points: &Points<T>,
    targets: &[Y],
    folds: Folds,
) -> Result<R::Report, Error> {
    let (key, values) = R::encode(targets, &[]);
    let problem = Problem::new(params, points, &values)?;
    let splits = folds.split_codes(points.len(), R::codes(&values))?;
    let predictions = problem.predict(&splits, &[params.get_k()])?;
    let mut pooled: Vec<_> = splits.tested.into_iter().zip(predictions).collect();
    pooled.sort_by_key(|&(row, _)| row);
    let (rows, predictions): (Vec<_>, _) = pooled.into_iter().unzip();
    let truths = pick(&values, &rows);
    Ok(R::report(key, rows, &truths, predictions))
}
