//! Pairs among more rows than the conformance suite pairs, so that a tree has several levels.

use knn_index::structure::InstructionSet;
use knn_index::{
    BuiltinMetric, Error, Euclidean, Float, KdTree, LinearScan, Points, Progress, Search, pairs,
};
use proptest::prelude::*;
use proptest::sample::select;

use crate::{noise, uniform};

/// Coordinates are multiples of a tenth, which round, and put many pairs on the edge of the radius.
fn on_a_lattice<T: Float>(rows: usize, width: usize, side: f64, seed: u64) -> Points<T> {
    let snap = |value: f32| T::from_f64((f64::from(value.abs()) * side * 10.0).floor() / 10.0);
    Points::new(noise(seed).take(rows * width).map(snap).collect(), width).unwrap()
}

fn check<T: Float>(
    rows: usize,
    width: usize,
    wraps: bool,
    place: usize,
    seed: u64,
) -> Result<(), TestCaseError> {
    let side = (rows as f64).powf(1.0 / width as f64).ceil() / 8.0;
    let sides = (0..width).map(|axis| if axis == 1 { f64::INFINITY } else { side });
    let metric = if wraps { BuiltinMetric::periodic(Vec::from_iter(sides))? } else { Euclidean };
    let points = on_a_lattice::<T>(rows, width, side, seed);
    let scan = LinearScan::build(&points, metric.clone())?;
    let radius = scan.nearest(points.row(0), place)?.last().unwrap().distance;
    let listed = pairs::list(&scan, None, Search::within(radius))?;
    let mut expected = Vec::from_iter(listed.iter().map(|it| [it.first as u32, it.second as u32]));
    expected.sort_unstable();

    // Small whole weights add up without rounding, in any order.
    let weights = Vec::from_iter((0..rows).map(|row| (row % 5) as f64));
    let own: f64 = weights.iter().map(|weight| weight * weight).sum();
    let others: f64 = listed.iter().map(|it| weights[it.first] * weights[it.second]).sum();
    let all = weights.iter().sum::<f64>().powi(2);
    let radii = [radius, T::from_f64(1e6)];
    for set in InstructionSet::available() {
        let tree = KdTree::build_with(&points, metric.clone(), set)?;
        let mut found = pairs::unordered(&tree, Search::within(radius))?.concat();
        found.sort_unstable();
        prop_assert!(found == expected, "{} pairs, not {}", found.len(), expected.len());
        let weighed =
            pairs::count_weighted(&tree, &points, [&weights; 2], Search::within_each(&radii))?;
        prop_assert_eq!(weighed, [own + 2.0 * others, all]);
    }
    Ok(())
}

proptest! {
    #![proptest_config(crate::config(24))]

    #[test]
    fn unordered_and_weighted_pairs_are_those_of_the_scan(
        rows in prop_oneof![1..100_usize, 500..1500_usize],
        width in select(&[1_usize, 2, 3, 3, 5, 18][..]),
        wraps: bool,
        place in 1..80_usize,
        seed: u64,
    ) {
        let check = if seed % 2 == 0 { check::<f32> } else { check::<f64> };
        check(rows, width, wraps, place, seed)?;
    }
}

#[test]
fn a_deep_tree_joins_its_leaves_as_its_searches_list_them() {
    let tree = KdTree::build(&uniform::<f32>(20_000, 2, 1), Euclidean).unwrap();
    let within = Search::within(0.02);
    let mut found = pairs::unordered(&tree, within).unwrap().concat();
    let listed = pairs::list(&tree, None, within).unwrap();
    let mut expected = Vec::from_iter(listed.iter().map(|it| [it.first as u32, it.second as u32]));
    found.sort_unstable();
    expected.sort_unstable();
    assert!(found.len() > 50_000 && found == expected);
}

#[test]
fn a_deep_tree_adds_the_weights_under_its_upper_nodes() {
    let tree = KdTree::build(&uniform::<f32>(20_000, 2, 1), Euclidean).unwrap();
    let (query, weights) = (uniform(1, 2, 2), Vec::from_iter((0..20_000).map(f64::from)));
    let all = pairs::count_weighted(&tree, &query, [&[1.0], &weights], Search::within(9.0));
    assert_eq!(all.unwrap(), [19_999.0 * 10_000.0]);
}

#[test]
fn both_count_their_rows_and_can_be_cancelled() {
    let (points, weights) = (uniform::<f32>(3000, 2, 1), vec![1.0; 3000]);
    let (tree, progress) = (KdTree::build(&points, Euclidean).unwrap(), Progress::new());
    let watched = Search::within(0.1).watch(&progress);
    let weigh = || pairs::count_weighted(&tree, &points, [&weights; 2], watched);
    assert!(pairs::unordered(&tree, watched).is_ok() && weigh().is_ok());
    assert_eq!(progress.done(), 6000);
    progress.cancel();
    assert_eq!(pairs::unordered(&tree, watched), Err(Error::Cancelled));
    assert_eq!(weigh(), Err(Error::Cancelled));
}

#[test]
fn every_row_needs_a_finite_weight() {
    let points = uniform::<f64>(2, 2, 1);
    let tree = KdTree::build(&points, Euclidean).unwrap();
    let weigh = |weights| pairs::count_weighted(&tree, &points, weights, Search::within(1.0));
    assert_eq!(
        weigh([&[1.0; 2], &[1.0]]),
        Err(Error::WeightCount { of: "the index", weights: 1, rows: 2 })
    );
    let refusal = Error::Weight { of: "the queries", row: 1, weight: f64::INFINITY };
    assert_eq!(weigh([&[1.0, f64::INFINITY], &[1.0; 2]]), Err(refusal));
}
