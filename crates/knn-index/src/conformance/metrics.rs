//! The metrics that the suite draws from.

use std::sync::Arc;

use proptest::prelude::*;

use crate::{
    BuiltinMetric, Chebyshev, Euclidean, Float, Manhattan, Metric, Rounding, SharedMetric,
    Shortcuts,
};

#[derive(Clone, Debug)]
pub(super) enum MetricChoice {
    Builtin(BuiltinMetric),
    Shaky,
}

impl MetricChoice {
    pub fn strategy() -> impl Strategy<Value = Self> {
        let p = prop_oneof![Just(3.0), Just(4.0), Just(200.0), 1.0..6.0];
        let builtin = prop_oneof![
            6 => Just(Euclidean),
            2 => Just(Manhattan),
            2 => Just(Chebyshev),
            1 => p.prop_map(|p| BuiltinMetric::minkowski(p).expect("p is at least 1")),
        ];
        prop_oneof![11 => builtin.prop_map(Self::Builtin), 1 => Just(Self::Shaky)]
    }

    pub fn generate<T: Float>(self, _dimension: usize) -> SharedMetric<T> {
        match self {
            Self::Builtin(metric) => Arc::new(metric),
            Self::Shaky => Arc::new(Shaky),
        }
    }
}

/// A user's metric that uses up the large rounding error that it declares: Manhattan distance, off
/// by up to a percent either way.
#[derive(Debug)]
struct Shaky;

impl<T: Float> Metric<T> for Shaky {
    fn distance(&self, a: &[T], b: &[T]) -> T {
        let ideal: f64 = a.iter().zip(b).map(|(x, y)| (x.to_f64() - y.to_f64()).abs()).sum();
        T::from_f64(ideal * (0.99 + 0.01 * (ideal.to_bits() % 3) as f64))
    }

    fn shortcuts(&self, _: usize) -> Option<Shortcuts> {
        let rounding = Rounding { relative: 0.0101, absolute: T::MIN_POSITIVE.to_f64() };
        Some(Shortcuts { boxes: true, triangle: true, rounding })
    }
}
