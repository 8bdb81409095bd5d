#![doc = include_str!("../README.md")]

mod baseline;
mod confusion;
mod deal;
mod error;
mod evaluation;
mod evaluator;
mod folds;
mod grid;
mod out_of_fold;
mod probability;
mod progress;
mod regression;
mod score;
mod scoring;
mod splits;
mod tuning;

pub use confusion::{ClassScores, Confusion};
pub use error::Error;
pub use evaluation::{Evaluation, FoldScores};
pub use evaluator::Evaluator;
pub use folds::Folds;
pub use grid::Grid;
pub use knn_model::{
    Angle, Average, Buffer, BuiltinMetric, Chebyshev, Class, ClassWeights, Classifier, Column,
    Cosine, Covariance, Detail, Error as ModelError, Euclidean, Float, Index, IndexError,
    IndexKind, Manhattan, Metric, MetricError, Model, Neighbor, NeighborList, Neighborhood,
    Neighborhoods, Neighbors, Params, Points, Predictions, Reason, Regressor, Rounding, Scale,
    Schema, Search, SharedMetric, Shortcuts, Source, Sphere, Table, Targets, Task, Ties, Value,
    Voter, Weights,
};
#[cfg(feature = "serde")]
pub use knn_model::{FileError, file};
pub use probability::{log_loss, roc_auc};
pub use regression::RegressionScores;
pub use score::{Over, Score};
pub use splits::Splits;
pub use tuning::{Trial, Tuning};
