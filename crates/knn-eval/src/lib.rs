#![doc = include_str!("../README.md")]

mod confusion;
mod error;
mod evaluate;
mod folds;
mod grid;
mod out_of_fold;
mod regression;
mod splits;
mod task;

pub use confusion::{Classification, Confusion};
pub use error::Error;
pub use evaluate::{cross_validate, train_and_test};
pub use folds::Folds;
pub use grid::{Grid, Trial, Tuning};
pub use knn_model::{
    BuiltinMetric, Chebyshev, Classifier, Error as ModelError, Euclidean, Float, IndexError,
    IndexKind, Manhattan, Mean, Metric, MetricError, Params, Points, Regressor, Scale, Ties, Vote,
    Weights,
};
pub use regression::{Regression, RegressionScores};
pub use splits::Splits;
pub use task::Task;
