//! The shortcuts do discard rows, and `Auto` follows the shape of the data. Work is counted, not timed.

use knn_index::structure::InstructionSet;
use knn_index::{
    BuiltinMetric, Chebyshev, Euclidean, Index, IndexKind, LinearScan, Manhattan, Points,
    QuantizedScan, Search,
};

use crate::{noise, uniform};

/// Rows near one tilted space of `rank` dimensions.
fn flat(rows: usize, width: usize, rank: usize, seed: u64) -> Points<f32> {
    let (axes, mut jitter) = (uniform(width, rank, 0), noise(!seed));
    let mut values = Vec::new();
    for place in uniform::<f32>(rows, rank, seed).rows() {
        let along = |axis: &[f32]| axis.iter().zip(place).map(|(a, b)| a * b).sum::<f32>();
        values.extend(axes.rows().zip(&mut jitter).map(|(axis, off)| along(axis) + 1e-3 * off));
    }
    Points::new(values, width).unwrap()
}

/// Checks the scan's answers, and gives its largest number of real distances for one query.
fn most_measured(
    scan: &QuantizedScan<f32>,
    points: &Points<f32>,
    metric: BuiltinMetric,
    queries: &Points<f32>,
) -> u64 {
    let (linear, search) = (LinearScan::build(points, metric).unwrap(), Search::nearest(5));
    assert!(scan.search_batch(queries, search) == linear.search_batch(queries, search));
    let counts = queries.rows().map(|query| {
        let nearest = linear.search(query, search).unwrap();
        assert_eq!(scan.search(query, search).unwrap(), nearest);
        // A radius gives a bound no room: the last row is exactly on its edge.
        assert_eq!(scan.within(query, nearest[4].distance).unwrap(), nearest);
        scan.profile(query, search).unwrap().distances
    });
    counts.max().unwrap()
}

#[test]
fn codes_discard_nearly_every_row_under_each_norm() {
    let (points, queries) = (uniform(20_000, 37, 1), uniform(9, 37, 2));
    for set in InstructionSet::available() {
        for metric in [Euclidean, Manhattan, Chebyshev] {
            let scan = QuantizedScan::build_with(&points, metric.clone(), set).unwrap();
            assert!(most_measured(&scan, &points, metric, &queries) < 200, "{set:?}");
        }
    }
}

#[test]
fn a_projection_is_kept_only_where_few_directions_hold_the_variance() {
    let (rows, width) = (11_000, 200);
    let (points, queries) = (flat(rows, width, 6, 1), flat(9, width, 6, 2));
    for set in InstructionSet::available() {
        let scan = QuantizedScan::build_with(&points, Euclidean, set).unwrap();
        let full =
            QuantizedScan::build_with(&uniform::<f32>(rows, width, 1), Euclidean, set).unwrap();
        assert!(scan.memory() > full.memory() + 64 * rows);
        assert!(most_measured(&scan, &points, Euclidean, &queries) < 200, "{set:?}");
    }
}

#[test]
fn queries_that_the_codes_cannot_help_are_answered_without_them() {
    let far_apart = |rows: usize, seed| {
        let values =
            (0..rows * 20).zip(noise(seed)).map(|(i, off)| (i / 20 % 2) as f32 * 1e4 + off);
        Points::new(values.collect(), 20).unwrap()
    };
    let points = far_apart(20_000, 1);
    let scan = QuantizedScan::build(&points, Euclidean).unwrap();
    assert_eq!(most_measured(&scan, &points, Euclidean, &far_apart(9, 2)), 20_000);
}

#[test]
fn a_limit_guessed_from_the_first_rows_alone_is_put_right() {
    // The first block holds 64 of the 100 nearest, far more than its share.
    let mut values: Vec<_> = noise(1).take(20_000 * 8).map(|value| value + 3.0).collect();
    values[..64 * 8].iter_mut().for_each(|value| *value -= 3.0);
    let (points, queries) = (Points::new(values, 8).unwrap(), uniform(9, 8, 2));
    let found = |kind: IndexKind| {
        kind.build(&points, Euclidean).unwrap().search_batch(&queries, Search::nearest(100))
    };
    assert!(found(IndexKind::Quantized) == found(IndexKind::Linear));
}

#[test]
fn auto_follows_the_shape_of_the_data_and_the_number_of_queries() {
    let choice = |points: &Points<f32>, queries| {
        IndexKind::Auto.build_for(points, Euclidean, queries).unwrap().name()
    };
    assert_eq!(choice(&uniform(30_000, 3, 1), 30_000), "kd-tree");
    assert_eq!(choice(&uniform(30_000, 3, 1), 3), "quantized");
    assert_eq!(choice(&uniform(30_000, 50, 1), 30_000), "quantized");
    assert_eq!(choice(&flat(30_000, 50, 2, 1), 30_000), "kd-tree");
}
