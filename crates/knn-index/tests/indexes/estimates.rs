//! Where rows are estimated before they are measured, the answers stay the linear scan's.

use knn_index::structure::InstructionSet;
use knn_index::{
    BuiltinMetric, Euclidean, Float, Index, IndexKind, LinearScan, Metric, Neighbor, Points,
    QuantizedScan, Search,
};

use crate::{noise, uniform};

fn shaped<T: Float>(rows: usize, width: usize, seed: u64, shape: &dyn Fn(f64) -> f64) -> Points<T> {
    let values = noise(seed).take(rows * width).map(|value| T::from_f64(shape(value.into())));
    Points::new(values.collect(), width).unwrap()
}

/// Checks every instruction set's answers, and gives the most real distances that a query took.
fn most_measured<T: Float>(points: &Points<T>, metric: &BuiltinMetric, queries: &Points<T>) -> u64 {
    let (linear, search) = (LinearScan::build(points, metric.clone()).unwrap(), Search::nearest(3));
    let (expected, mut most) = (linear.search_batch(queries, search).unwrap(), 0);
    for set in InstructionSet::available() {
        let scan = QuantizedScan::build_with(points, metric.clone(), set).unwrap();
        assert_eq!(scan.search_batch(queries, search).unwrap(), expected, "{metric} on {set:?}");
        for (query, nearest) in queries.rows().zip(expected.iter()) {
            // A radius gives a bound no room: the third row is exactly on its edge.
            let within = scan.within(query, nearest.distances[2]).unwrap();
            assert!(within.into_iter().take(3).eq(nearest.iter()), "{metric} on {set:?}");
            most = most.max(scan.profile(query, search).unwrap().distances);
        }
    }
    most
}

fn estimates_are_close<T: Float>() {
    let sizes = [1.0, T::MIN_POSITIVE.to_f64() / 64.0, T::MAX.to_f64() / 1000.0];
    let names = ["minkowski:1.01", "minkowski:1.5", "minkowski:7", "minkowski:1e40", "canberra"];
    for name in names.into_iter().chain(["bray-curtis", "hamming"]) {
        for size in sizes {
            let shape = |value: f64| size * if name == "hamming" { value.round() } else { value };
            let (points, queries) = (shaped::<T>(500, 21, 1, &shape), shaped(3, 21, 2, &shape));
            let measured = most_measured(&points, &name.parse().unwrap(), &queries);
            assert!(measured < 80 || size == sizes[1], "{name} at {size:e}: {measured}");
        }
    }
}

#[test]
fn estimates_leave_few_rows_to_measure_at_any_magnitude() {
    estimates_are_close::<f32>();
    estimates_are_close::<f64>();
}

/// The second gap passes through every part of several octaves, and with it the estimate's errors.
#[test]
fn a_power_is_never_estimated_above_its_value() {
    let rows = (0..400).flat_map(|step| [1.0, 0.99_f64.powi(step)]);
    let points = Points::new(rows.collect(), 2).unwrap();
    for p in [1.001, 1.2, 2.5] {
        let metric = BuiltinMetric::minkowski(p).unwrap();
        let all =
            LinearScan::build(&points, metric.clone()).unwrap().nearest(&[0.0; 2], 400).unwrap();
        let scan = QuantizedScan::build(&points, metric).unwrap();
        for neighbor in all {
            assert!(scan.within(&[0.0; 2], neighbor.distance).unwrap().contains(&neighbor), "{p}");
        }
    }
}

#[test]
fn rows_of_bits_are_counted_as_the_metric_counts_them() {
    let bit = |value: f64| f64::from(value > 0.4);
    for width in [1, 31, 32, 33, 75] {
        let mut values = shaped::<f32>(300, width, 1, &bit).as_slice().to_vec();
        let bits = Points::from_slice(&values, width).unwrap();
        values[250 * width] = 2.0;
        let (nearly_bits, others) =
            (Points::new(values, width).unwrap(), shaped(4, width, 2, &|value| value.round()));
        for metric in [BuiltinMetric::Hamming, BuiltinMetric::Jaccard] {
            for points in [&bits, &nearly_bits] {
                most_measured(points, &metric, &bits.select(&[3, 250, 299]).unwrap());
                most_measured(points, &metric, &others);
            }
            let scan = QuantizedScan::build(&bits, metric).unwrap();
            assert!(scan.memory() > size_of_val(bits.as_slice()));
        }
    }
}

#[test]
fn long_rows_of_bits_may_differ_in_every_column() {
    let points = Points::new(vec![1.0_f32; 40 * 2100], 2100).unwrap();
    for metric in [BuiltinMetric::Hamming, BuiltinMetric::Jaccard] {
        let scan = QuantizedScan::build(&points, metric).unwrap();
        assert_eq!(scan.nearest(&[0.0; 2100], 1).unwrap()[0].distance, 1.0);
    }
}

/// From the origin, these rows' squares are the same in another order, and so their sums differ only
/// by rounding. No code can part them.
#[test]
fn fused_sums_keep_rows_that_differ_in_their_last_bits() {
    let (width, first) = (48, uniform::<f32>(1, 48, 1));
    let turned =
        |row: usize| (0..width).map(move |axis| (axis * [1, 5, 7, 11][row % 4] + row / 4) % width);
    let far = |row: usize| if row % 23 == 22 { 1.0 } else { 2.0 };
    let rows = (0..3000).flat_map(|row| turned(row).map(move |axis| (row, axis)));
    let values = rows.map(|(row, axis)| first.row(0)[axis] * far(row));
    let points = Points::new(values.collect(), width).unwrap();
    let (origin, search) = (Points::new(vec![0.0; 5 * width], width).unwrap(), Search::nearest(3));
    let found = |kind: IndexKind| {
        kind.build_for(&points, Euclidean, 5).unwrap().search_batch(&origin, search).unwrap()
    };
    assert_eq!(found(IndexKind::Quantized), found(IndexKind::Linear));
}

#[test]
fn auto_takes_the_tree_for_an_estimated_metric_only_where_it_discards() {
    let choice = |width, name: &str| {
        let metric: BuiltinMetric = name.parse().unwrap();
        IndexKind::Auto.build(&uniform::<f32>(8000, width, 1), metric).unwrap().name()
    };
    assert_eq!(choice(5, "minkowski:3"), "kd-tree");
    assert_eq!(choice(40, "minkowski:3"), "quantized");
    assert_eq!(choice(5, "bray-curtis"), "quantized");
}

#[test]
fn sets_that_are_packed_in_several_jobs_keep_their_rows() {
    let bits = shaped::<f32>(9000, 40, 1, &|value| f64::from(value > 0.4));
    let scan = QuantizedScan::build(&bits, BuiltinMetric::Jaccard).unwrap();
    for row in [0, 5000, 8999] {
        assert_eq!(scan.nearest(bits.row(row), 1).unwrap(), [Neighbor { row, distance: 0.0 }]);
    }
}

/// A sum of equal terms rounds the same way again and again.
#[test]
fn estimates_allow_for_the_drift_of_a_long_sum() {
    for (name, width) in [("canberra", 5000), ("bray-curtis", 5000), ("minkowski:1.5", 1 << 19)] {
        let metric: BuiltinMetric = name.parse().unwrap();
        let query = vec![1.0_f32; width];
        for value in [1.3, 1.45, 1.7] {
            let mut row = vec![value; width];
            row[0] = 2.0;
            let radius = metric.distance(&query, &row);
            let scan = QuantizedScan::build(&Points::new(row, width).unwrap(), metric.clone());
            assert_eq!(scan.unwrap().within(&query, radius).unwrap().len(), 1, "{name}, {value}");
        }
    }
}

/// Checks the row that a scan without codes finds nearest to the origin, when each of the `near`
/// rows has a block to itself among far ones.
fn nearest_by_fused_sums(near: &[Vec<f32>]) {
    let width = near[0].len();
    let mut rows = Vec::from_iter((0..1024).map(|row| vec![2.0 + row as f32; width]));
    rows.iter_mut().step_by(32).zip(near).for_each(|(row, near)| row.clone_from(near));
    let points = Points::from_rows(&rows).unwrap();
    let found = |kind: IndexKind| {
        kind.build_for(&points, Euclidean, 1).unwrap().nearest(&vec![0.0; width], 1).unwrap()
    };
    assert_eq!(found(IndexKind::Quantized), found(IndexKind::Linear));
}

#[test]
fn a_fused_sum_may_round_above_the_metrics() {
    for seed in 0..10 {
        let values = Vec::from_iter(noise(seed).take(128));
        let turned = |turn| [&values[turn..], &values[..turn]].concat();
        nearest_by_fused_sums(&Vec::from_iter((0..20).map(turned)));
    }
    // The square of `tiny` is half the least float. Alone it rounds to 0, and onto an odd sum, up.
    let tiny = 2_f32.powi(-75);
    let row = |first: [f32; 2]| [&first.map(|value| value * tiny)[..], &[0.0; 30]].concat();
    nearest_by_fused_sums(&[row([2.0, 0.0]), row([1.4, 1.0])]);
}
