//! What codes can bound, and a norm's distances in the form that obeys the triangle inequality.

use knn_metric::space::{Norm, Space};
use knn_metric::{Euclidean, Float, Manhattan, Metric, Rounding};

/// A reduced distance that codes can bound from below.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Geometry {
    Norm(Norm),
    InnerProduct,
}

impl Geometry {
    pub fn of<T: Float>(space: &Space<T>) -> Option<Self> {
        space.norm().map(Self::Norm).or(space.is_inner_product().then_some(Self::InnerProduct))
    }

    /// The norm whose codes it uses. Euclidean codes meet in a dot product, so they serve both.
    pub fn norm(self) -> Norm {
        if let Self::Norm(norm) = self { norm } else { Norm::SquaredL2 }
    }
}

/// The distance whose reduced form this is.
pub(crate) fn distance<T: Float>(norm: Norm, reduced: T) -> f64 {
    if norm == Norm::SquaredL2 { reduced.to_f64().sqrt() } else { reduced.to_f64() }
}

/// How far a computed distance between rows of this width can be from the ideal one.
pub(crate) fn rounding<T: Float>(norm: Norm, width: usize) -> Rounding {
    let metric = if norm == Norm::SquaredL2 { Euclidean } else { Manhattan };
    Metric::<T>::shortcuts(&metric, width).expect("a norm declares its rounding").rounding
}
