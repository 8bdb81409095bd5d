//! What the plain trees promise beyond right answers: that they skip work, and stay shallow.

use knn_index::compare::{Comparison, Work};
use knn_index::{
    BucketKdTree, BuiltinMetric, Error, Euclidean, Index, IndexKind, LinearScan, Manhattan, Metric,
    Points, Rounding, Search, Shortcuts, SplitRule,
};

use crate::uniform;

fn distances(index: &dyn Index<f64>) -> f64 {
    Work::of(index, &uniform(50, 2, 1), Search::nearest(3)).unwrap().unwrap().distances
}

#[test]
fn every_tree_measures_few_rows_in_a_plane() {
    use IndexKind::{BallTree, BucketKdTree, ClassicKdTree, CoverTree, VpTree};
    for kind in [ClassicKdTree, BucketKdTree, BallTree, VpTree, CoverTree] {
        for metric in [Euclidean, BuiltinMetric::minkowski(3.0).unwrap()] {
            let distances = distances(&*kind.build(&uniform(8000, 2, 0), metric).unwrap());
            assert!(distances < 200.0, "{kind}: {distances}");
        }
    }
}

#[test]
fn smaller_leaves_mean_fewer_distances_under_every_rule() {
    for rule in [SplitRule::WidestSide, SplitRule::AxesInTurn, SplitRule::SlidingMidpoint] {
        let [small, large, whole] = [2, 64, 3000].map(|leaf_size| {
            distances(
                &BucketKdTree::build_with(&uniform(3000, 2, 0), Euclidean, leaf_size, rule)
                    .unwrap(),
            )
        });
        assert!(small < 20.0 && (32.0..200.0).contains(&large) && whole == 3000.0, "{rule:?}");
    }
}

#[test]
fn every_reference_tree_takes_its_leaf_size() {
    for kind in IndexKind::ALL.iter().filter(|kind| kind.takes_leaf_size()) {
        let [none, one, large, whole] = [0, 1, 200, usize::MAX].map(|size| {
            distances(&*kind.build_with_leaf_size(&uniform(3000, 2, 0), Euclidean, size).unwrap())
        });
        assert!(none == one && one < large && large < whole && whole == 3000.0, "{kind}");
    }
}

#[test]
fn a_cover_tree_is_built_in_far_less_than_quadratic_time_where_nothing_covers() {
    /// Every way between two rows leads through a hub, so one centre is the nearest to all rows.
    #[derive(Debug)]
    struct Star;
    impl Metric<f64> for Star {
        fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
            if a == b { 0.0 } else { 2e6 + a[0] + b[0] }
        }
        fn shortcuts(&self, _: usize) -> Option<Shortcuts> {
            Some(Shortcuts { boxes: false, triangle: true, rounding: Rounding::EXACT })
        }
    }
    let points = Points::new((0..10_000).map(f64::from).collect(), 1).unwrap();
    let calls = IndexKind::CoverTree.build(&points, Star).unwrap().build_calls().unwrap();
    assert!(calls < 10_000 * 33 * 9, "{calls}");
}

#[test]
fn a_cover_tree_fits_a_small_stack_on_doubling_values() {
    let search = || {
        let points = Points::new((-1000..1000).map(|i| 2_f64.powi(i)).collect(), 1).unwrap();
        let tree = IndexKind::CoverTree.build_with_leaf_size(&points, Manhattan, 1);
        assert_eq!(tree.unwrap().nearest(&[0.0], 1).unwrap()[0].row, 0);
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(search).unwrap().join().unwrap();
}

#[test]
fn the_rules_split_as_they_say() {
    // The second column is the wider, and its middle is far from its median.
    let points = Points::from_rows(&[[0.0, 0.0], [3.0, 1.0], [1.0, 2.0], [2.0, 100.0]]).unwrap();
    let splits = |rule| {
        let tree = BucketKdTree::build_with(&points, Euclidean, 1, rule).unwrap();
        tree.splits().collect::<Vec<_>>()
    };
    assert_eq!(splits(SplitRule::WidestSide), [(0, 1, 1.5), (1, 0, 1.5), (1, 1, 51.0)]);
    assert_eq!(splits(SplitRule::AxesInTurn), [(0, 0, 1.5), (1, 1, 1.0), (1, 1, 50.5)]);
    assert_eq!(splits(SplitRule::SlidingMidpoint), [(0, 1, 51.0), (1, 1, 1.5), (2, 0, 1.5)]);
}

#[test]
fn sliding_midpoints_fit_a_small_stack_on_doubling_values() {
    let search = || {
        let points = Points::new((-1000..1000).map(|i| 2_f64.powi(i)).collect(), 1).unwrap();
        let tree = BucketKdTree::build_with(&points, Manhattan, 0, SplitRule::SlidingMidpoint);
        assert_eq!(tree.unwrap().nearest(&[0.0], 1).unwrap()[0].row, 0);
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(search).unwrap().join().unwrap();
}

#[test]
fn a_metric_tree_calls_a_users_metric_on_rows_alone() {
    /// The number of bits in which two whole numbers differ.
    #[derive(Clone, Debug)]
    struct Bits;
    impl Metric<f64> for Bits {
        fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
            assert!(a[0].fract() == 0.0 && b[0].fract() == 0.0);
            (a[0] as u32 ^ b[0] as u32).count_ones().into()
        }
        fn shortcuts(&self, _: usize) -> Option<Shortcuts> {
            let rounding = Rounding { relative: 0.0, absolute: 0.0 };
            Some(Shortcuts { boxes: false, triangle: true, rounding })
        }
    }
    let points = Points::new((0..1024).map(f64::from).collect(), 1).unwrap();
    for kind in [IndexKind::BallTree, IndexKind::VpTree, IndexKind::CoverTree] {
        let found = kind.build(&points, Bits).unwrap().nearest(&[5.0], 4).unwrap();
        assert_eq!(found.iter().map(|neighbor| neighbor.row).collect::<Vec<_>>(), [5, 1, 4, 7]);
    }
    assert_eq!(IndexKind::Auto.build(&points, Bits).unwrap().name(), "vp-tree");
    assert_eq!(IndexKind::Auto.build_for(&points, Bits, 3).unwrap().name(), "linear");
    for kind in [IndexKind::KdTree, IndexKind::ClassicKdTree, IndexKind::BucketKdTree] {
        assert!(matches!(kind.build(&points, Bits), Err(Error::Unsupported { .. })));
    }
}

#[test]
fn a_comparison_notices_an_index_that_differs() {
    let comparison =
        Comparison::new(&uniform::<f64>(95, 2, 0), None, Euclidean, Search::nearest(5)).unwrap();
    assert_eq!((comparison.points().len(), comparison.queries().len()), (85, 10));
    let matches = |metric: BuiltinMetric| {
        let measured = comparison
            .measure(&|points, _| Ok(Box::new(LinearScan::build(points, metric.clone())?)));
        measured.unwrap().matches_scan
    };
    assert!(matches(Euclidean) && !matches(Manhattan));
}

#[test]
fn the_kd_tree_splits_by_clamped_extent() {
    // The codes span far more than the numbers do, and count for almost nothing.
    let coded = |points: Points<f64>| {
        Points::try_from_iter(points.rows().map(|row| [row[0], (row[1] * 1e6).round()])).unwrap()
    };
    for p in [1.0, 2.0] {
        let metric = BuiltinMetric::clamped_minkowski(p, [f64::INFINITY, 1e-3]).unwrap();
        let tree = IndexKind::Auto.build(&coded(uniform(20_000, 2, 0)), metric).unwrap();
        let work =
            Work::of(&*tree, &coded(uniform(50, 2, 1)), Search::nearest(3)).unwrap().unwrap();
        assert!(tree.name() == "kd-tree" && work.distances < 200.0, "{work:?}");
    }
}
