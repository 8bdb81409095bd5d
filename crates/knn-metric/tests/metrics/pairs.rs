//! The distance between two slices is the one that a space gives after mapping them.

use knn_metric::space::Space;
use knn_metric::{BuiltinMetric, Float, Metric};
use proptest::prelude::*;

use crate::{named, seeded};

fn metrics(parameters: &[f64]) -> Vec<BuiltinMetric> {
    let names = "euclidean squared-euclidean manhattan chebyshev minkowski:3 cosine correlation hamming \
                 jaccard canberra bray-curtis";
    let mut metrics = Vec::from_iter(names.split(' ').map(named));
    for p in [1.0, 2.0, 2.7, f64::INFINITY] {
        metrics.push(BuiltinMetric::weighted_minkowski(p, parameters).unwrap());
        metrics.push(BuiltinMetric::clamped_minkowski(p, parameters).unwrap());
        metrics.push(BuiltinMetric::periodic_minkowski(p, parameters).unwrap());
    }
    metrics
}

fn check<T: Float>(metric: &BuiltinMetric, a: &[f64], b: &[f64], hole: usize) {
    let [mut a, b] = [a, b].map(|row| Vec::from_iter(row.iter().map(|&value| T::from_f64(value))));
    let space = Space::<T>::restore(metric.clone(), a.len()).unwrap();
    let [from, to] = [&a, &b].map(|row| space.enter_row(row, &mut Vec::new()).unwrap().to_vec());
    let mut expected = [space.reduced_distance(&from, &to)];
    space.to_true_distances(&mut expected);
    assert_eq!(metric.distance(&a, &b).bits(), expected[0].bits(), "{metric}");

    a[hole] = T::from_f64(f64::NAN);
    for distance in [metric.distance(&a, &b), metric.distance(&b, &a)] {
        assert!(distance.to_f64().is_nan(), "{metric}");
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_pair_has_the_bits_of_its_mapped_rows_and_keeps_any_nan(
        columns in prop::collection::vec((0.0..1.0, 0.0..1.0, 1.0..3.0_f64), 1..80),
        factors in prop::array::uniform2(prop::sample::select(vec![0.0, 1.0, 1.0, -7.0, 1e-40])),
        hole: prop::sample::Index,
    ) {
        let a = Vec::from_iter(columns.iter().map(|column| column.0 * factors[0]));
        let b = Vec::from_iter(columns.iter().map(|column| column.1 * factors[1]));
        for metric in metrics(&Vec::from_iter(columns.iter().map(|column| column.2))) {
            check::<f32>(&metric, &a, &b, hole.index(a.len()));
            check::<f64>(&metric, &a, &b, hole.index(a.len()));
        }
    }
}
