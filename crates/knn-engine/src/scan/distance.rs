//! A norm's distances in the form that obeys the triangle inequality.

use knn_metric::space::Norm;
use knn_metric::{Euclidean, Float, Manhattan, Metric, Rounding};

/// The distance whose reduced form this is.
pub(crate) fn distance<T: Float>(norm: Norm, reduced: T) -> f64 {
    if norm == Norm::SquaredL2 { reduced.to_f64().sqrt() } else { reduced.to_f64() }
}

/// How far a computed distance between rows of this width can be from the ideal one.
pub(crate) fn rounding<T: Float>(norm: Norm, width: usize) -> Rounding {
    let metric = if norm == Norm::SquaredL2 { Euclidean } else { Manhattan };
    Metric::<T>::shortcuts(&metric, width).expect("a norm declares its rounding").rounding
}
