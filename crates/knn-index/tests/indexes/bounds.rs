//! The trees' bounds where they have least room: at the worst rounding, and among ties.

use knn_index::{
    BuiltinMetric, Error, Euclidean, Index, IndexKind, KdTree, Metric, Points, Rounding, Search,
    Shortcuts,
};

use crate::{noise, uniform};

/// Checks that each index which serves the metric finds `row` at exactly its distance.
fn finds_on_the_edge(
    points: &Points<f64>,
    metric: impl Metric<f64> + Clone,
    query: &[f64],
    row: usize,
) {
    let radius = metric.distance(query, points.row(row));
    for kind in IndexKind::ALL {
        let index = match kind.build(points, metric.clone()) {
            Err(Error::Unsupported { .. }) => continue,
            index => index.unwrap(),
        };
        let found = index.within(query, radius).unwrap();
        assert!(found.iter().any(|neighbor| neighbor.row == row), "{kind}, {metric:?}, {query:?}");
    }
}

#[test]
fn a_metric_may_spend_all_its_declared_rounding_on_hiding_one_row() {
    /// On a line, a tenth too long from a query to all rows but one, and otherwise a tenth short.
    #[derive(Clone, Debug)]
    struct Hiding(f64);
    impl Metric<f64> for Hiding {
        fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
            let (low, high) = (a[0].min(b[0]), a[0].max(b[0]));
            (high - low) * if low < 0.0 && high != self.0 { 1.1 } else { 0.9 }
        }
        fn shortcuts(&self, _: usize) -> Option<Shortcuts> {
            let rounding = Rounding { relative: 0.1001, absolute: 0.0 };
            Some(Shortcuts { boxes: true, triangle: true, rounding })
        }
    }
    let points = Points::new((0..200).map(f64::from).collect(), 1).unwrap();
    for row in [0, 1, 33, 64, 130, 199] {
        for query in [-1.0, -10_000.0] {
            finds_on_the_edge(&points, Hiding(row as f64), &[query], row);
        }
    }
}

#[test]
fn a_row_may_round_to_nearer_than_the_corner_of_its_box() {
    let metric = BuiltinMetric::minkowski(3.0).unwrap();
    let from_origin = |row: [f64; 2]| metric.distance(&[0.0; 2], &row);
    let mut corners = noise(1).take(10_000).map(|value| [1.5 + f64::from(value) / 3.0, 1.1]);
    let [x, y] =
        corners.find(|&[x, y]| from_origin([x.next_up(), y]) < from_origin([x, y])).unwrap();
    let points = Points::from_rows(&[[x, 9.0], [x.next_up(), y]]).unwrap();
    finds_on_the_edge(&points, metric, &[0.0; 2], 1);
}

#[test]
fn the_kd_tree_measures_few_of_many_equal_rows() {
    let points = Points::new(vec![1.0_f32; 2 * 20_000], 2).unwrap();
    for name in ["euclidean", "minkowski:3", "canberra", "hamming"] {
        let tree = KdTree::build(&points, name.parse::<BuiltinMetric>().unwrap()).unwrap();
        let counts = tree.profile(&[3.0, 4.0], Search::nearest(3)).unwrap();
        assert!(counts.distances < 1000 && counts.nodes < 50, "{name}: {counts:?}");
    }
}

#[test]
fn the_kd_tree_counts_the_root_and_each_leaf() {
    let tree = KdTree::build(&uniform::<f32>(96, 2, 1), Euclidean).unwrap();
    let counts = tree.profile(&[0.0; 2], Search::nearest(96)).unwrap();
    assert_eq!((counts.nodes, counts.distances), (1 + 3, 96));
}
