#![doc = include_str!("../README.md")]

mod error;
pub mod score;
pub mod split;
pub mod textbook;
mod tune;
mod validate;

pub use error::Error;
#[doc(no_inline)]
pub use knn_model::{
    self as model, Average, BuiltinMetric, Chebyshev, Class, ClassWeights, Classifier, Column,
    Cosine, Error as ModelError, Euclidean, Float, IndexKind, Labels, Manhattan, Metric, Model,
    Params, Points, Predictions, Regressor, Scale, SparsePoints, Table, Targets, Task, TiedRows,
    Ties, Value, Weights,
};
#[doc(inline)]
pub use score::{
    Confusion, FoldScores, Over, RegressionScores, Score, average_precision, log_loss, roc_auc,
};
#[doc(inline)]
pub use split::{Folds, Splits};
pub use tune::{Grid, Trial, Tuning};
pub use validate::{Evaluation, Evaluator};
