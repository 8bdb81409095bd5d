//! The evidence that a kd-tree is exact: on any points, it answers as the linear scan does.
//!
//! Proptest makes up the cases. If one fails, it shrinks that case to the smallest that still does.

use knn_index::{
    BuiltinMetric, Chebyshev, ClassicKdTree, Euclidean, Index, KdTree, LinearScan, Manhattan,
    Points,
};
use proptest::collection::vec;
use proptest::prelude::*;

/// Half the coordinates are small whole numbers. Those make equal rows and equal distances, which is
/// where a tree most easily goes wrong.
fn coordinate() -> impl Strategy<Value = f64> {
    prop_oneof![(-2..=2).prop_map(f64::from), -2.0..2.0]
}

/// From 1 to 200 rows and a query, all of the same dimension.
fn rows_and_query() -> impl Strategy<Value = (Vec<Vec<f64>>, Vec<f64>)> {
    (1..=4_usize).prop_flat_map(|dimension| {
        (vec(vec(coordinate(), dimension), 1..=200), vec(coordinate(), dimension))
    })
}

fn metric() -> impl Strategy<Value = BuiltinMetric> {
    prop_oneof![Just(Euclidean), Just(Manhattan), Just(Chebyshev)]
}

proptest! {
    #![proptest_config(crate::config(500))]

    #[test]
    fn a_kd_tree_finds_the_rows_that_the_scan_finds(
        (rows, query) in rows_and_query(),
        metric in metric(),
        k in 1..20_usize,
    ) {
        let points = Points::from_rows(&rows)?;
        let expected = LinearScan::build(&points, metric.clone())?.nearest(&query, k)?;
        // The last of those neighbours is exactly on the edge of this radius.
        let radius = expected[expected.len() - 1].distance;
        let within = LinearScan::build(&points, metric.clone())?.within(&query, radius)?;

        let classic = ClassicKdTree::build(&points, metric.clone())?;
        let tuned = KdTree::build(&points, metric)?;
        for tree in [&classic as &dyn Index<f64>, &tuned] {
            // The rows, their order and their distances are all equal. There is no tolerance.
            prop_assert_eq!(&tree.nearest(&query, k)?, &expected);
            prop_assert_eq!(&tree.within(&query, radius)?, &within);
        }
    }
}
