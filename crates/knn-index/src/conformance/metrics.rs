//! The metrics that the suite draws from.

use std::sync::Arc;

use knn_metric::{
    BuiltinMetric, Chebyshev, Cosine, Covariance, Euclidean, Float, Manhattan, Metric, Points,
    Rounding, SharedMetric, Shortcuts, Sphere,
};
use proptest::prelude::*;
use proptest::sample::select;

#[derive(Clone, Debug)]
pub(super) enum MetricChoice {
    Builtin(BuiltinMetric),
    /// Weighted Minkowski with this p.
    Weighted(f64),
    /// Clamped Minkowski with this p.
    Clamped(f64),
    /// A periodic box with this p.
    Periodic(f64),
    /// Mahalanobis with a given covariance.
    Correlated,
    Shaky,
}

impl MetricChoice {
    pub fn strategy() -> impl Strategy<Value = Self> {
        use BuiltinMetric::{BrayCurtis, Canberra, Hamming, Haversine, Jaccard, Mahalanobis};
        let p = prop_oneof![Just(3.0), Just(4.0), Just(200.0), 1.0..6.0];
        let builtin = prop_oneof![
            10 => Just(Euclidean),
            3 => Just(Manhattan),
            3 => Just(Chebyshev),
            2 => p.prop_map(|p| BuiltinMetric::minkowski(p).expect("p is at least 1")),
            2 => Just(Cosine),
            3 => Just(BuiltinMetric::InnerProduct),
            1 => Just(BuiltinMetric::HammingBits),
            1 => select(vec![BuiltinMetric::SquaredEuclidean, BuiltinMetric::Correlation]),
            2 => select(vec![Haversine(Sphere::EARTH), Haversine(Sphere::UNIT)]),
            1 => Just(Mahalanobis(Covariance::LEARNED)),
            3 => select(vec![Hamming, Jaccard, Canberra, BrayCurtis]),
        ];
        prop_oneof![
            30 => builtin.prop_map(Self::Builtin),
            2 => select(vec![1.0, 2.0, 3.0, f64::INFINITY]).prop_map(Self::Weighted),
            5 => select(vec![1.0, 1.0, 2.0, 2.0, 3.0, f64::INFINITY]).prop_map(Self::Clamped),
            6 => select(vec![1.0, 2.0, 2.0, 2.0, 3.0, f64::INFINITY]).prop_map(Self::Periodic),
            1 => Just(Self::Correlated),
            3 => Just(Self::Shaky),
        ]
    }

    /// By how much to cut the data, so that no metric takes far longer than the norms.
    pub fn cost(&self) -> usize {
        use BuiltinMetric::{Haversine, InnerProduct, Mahalanobis};
        match self {
            Self::Builtin(
                Euclidean | Manhattan | Chebyshev | Cosine | Haversine(_) | InnerProduct,
            ) => 1,
            Self::Builtin(Mahalanobis(_)) | Self::Correlated => 8,
            Self::Clamped(1.0 | 2.0) => 2,
            Self::Periodic(2.0) => 4,
            _ => 12,
        }
    }

    /// The points as this metric takes them: for haversine, two columns with a latitude first, and for
    /// packed bits, bytes.
    pub fn adapt<T: Float>(&self, points: Points<T>) -> Points<T> {
        if let Self::Builtin(BuiltinMetric::HammingBits) = self {
            let byte = |value: &T| T::from_f64(((value.to_f64() * 100.0) as i64 as u8).into());
            let bytes = points.as_slice().iter().map(byte).collect();
            return Points::new(bytes, points.dimension()).expect("bytes are finite");
        }
        let Self::Builtin(BuiltinMetric::Haversine(sphere)) = self else { return points };
        let (stretch, pole) = if *sphere == Sphere::EARTH { (90.0, 90.5) } else { (1.0, 1.5) };
        let place = |row: &[T]| {
            let latitude = (row[0].to_f64() * stretch % pole).clamp(-90.0, 90.0);
            [latitude, row[row.len() - 1].to_f64() * stretch * 2.0].map(T::from_f64)
        };
        Points::new(points.rows().flat_map(place).collect(), 2).expect("places are finite")
    }

    pub fn generate<T: Float>(self, dimension: usize) -> SharedMetric<T> {
        let builtin = match self {
            Self::Builtin(metric) => Ok(metric),
            Self::Weighted(p) => {
                let weights = [0.3, 1.0, 0.0, 7.0].into_iter().cycle().take(dimension);
                BuiltinMetric::weighted_minkowski(p, Vec::from_iter(weights))
            }
            Self::Clamped(p) => {
                // With an even number of columns, none of them is left unclamped.
                let caps =
                    [1.0, 0.3, if dimension % 2 == 1 { f64::INFINITY } else { 2.0 }, 0.0, 1e6];
                BuiltinMetric::clamped_minkowski(
                    p,
                    Vec::from_iter(caps.into_iter().cycle().take(dimension)),
                )
            }
            Self::Periodic(p) => {
                // Most data is about 1 wide, so these sides wrap it once, many times, or not at all.
                let sides = [1.0, 0.7, f64::INFINITY, 4.0, 1e6].into_iter().cycle();
                BuiltinMetric::periodic_minkowski(
                    p,
                    Vec::from_iter(sides.skip(dimension % 2).take(dimension)),
                )
            }
            Self::Correlated => {
                let entry =
                    |at: usize| 0.8_f64.powi((at / dimension).abs_diff(at % dimension) as i32);
                let matrix: Vec<_> = (0..dimension * dimension).map(entry).collect();
                Covariance::new(&matrix).map(BuiltinMetric::Mahalanobis)
            }
            Self::Shaky => return Arc::new(Shaky),
        };
        Arc::new(builtin.expect("the parameters are valid"))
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
