//! The tree for rows with missing coordinates gives the linear scan's answers.

use knn_index::incomplete::{IncompleteTree, NanEuclidean};
use knn_index::structure::InstructionSet;
use knn_index::{Euclidean, Float, Index, LinearScan, Metric, Points, Search};

use crate::{noise, uniform};

const SHAPES: usize = 9;

/// Values of a shape that strains the tree's margins, of which a share are NaN.
fn values<T: Float>(shape: usize, rows: usize, width: usize, share: f32, seed: u64) -> Vec<T> {
    let (limit, tiny) = (NanEuclidean::limit::<T>(width).to_f64(), T::MIN_POSITIVE.to_f64().sqrt());
    let mut noise = noise(seed).map(f64::from);
    let value = |at: usize| {
        let [x, y, gap] = [(); 3].map(|()| noise.next().unwrap());
        let value = match shape {
            0 => x,
            // Ties everywhere, and then ties that only the last bits break.
            1 => (2.0 * x).round(),
            2 => (2.0 * x).round() + 4.0 * y * T::EPSILON.to_f64(),
            // Tight clusters, whose gaps `f32` cannot hold.
            3 => 1e9 * x.round() + y,
            4 => 1e3 * x.signum() + 1e-3 * y,
            5 => x * 10_f64.powf(15.0 * y),
            6 => x * limit,
            7 => x * tiny / 1e3,
            _ if at == 3 => limit,
            _ => x,
        };
        T::from_f64(if gap.abs() < share.into() { f64::NAN } else { value })
    };
    (0..rows * width).map(value).collect()
}

fn agrees_with_the_linear_scan<T: Float>() {
    let sizes = [(0, 2), (1, 1), (33, 1), (700, 2), (1500, 3), (300, 7), (90, 37)];
    let cases = (0..SHAPES).flat_map(|shape| sizes.map(|size| (shape, size)));
    for (seed, (shape, (rows, width))) in (0..).zip(cases) {
        let share = [0.05, 0.3, 0.0, 0.8][seed as usize % 4];
        let points = |shape, rows, seed| {
            NanEuclidean::points(&values::<T>(shape, rows, width, share, seed), width).unwrap()
        };
        let data = points(shape, rows, seed);
        let caps = if seed % 3 == 0 { &[0.5, f64::INFINITY, 0.0][..] } else { &[] };
        let metric = NanEuclidean::clamped(caps).unwrap();
        let scan = LinearScan::build(&data, metric.clone()).unwrap();

        for queries in [points(shape, 30, seed + 500), points((shape + 4) % SHAPES, 6, seed)] {
            // A radius that is some row's own distance must find that row.
            let nearest = scan.search_batch(&queries, Search::nearest(9)).unwrap();
            let radius = |list: knn_index::NeighborList<T>| list.distances.last().copied();
            let radii = Vec::from_iter(nearest.iter().map(|list| radius(list).unwrap_or(T::ZERO)));
            let is_odd = |row: usize| row % 2 == 1;
            for search in [
                Search::nearest(1),
                Search::nearest(40),
                Search::nearest(3).among(&is_odd),
                Search::within_each(&radii),
            ] {
                let expected = scan.search_batch(&queries, search).unwrap();
                for set in InstructionSet::available() {
                    let tree = IncompleteTree::build_with(&data, metric.clone(), set).unwrap();
                    let found = tree.search_batch(&queries, search).unwrap();
                    assert!(found == expected, "shape {shape}, {rows} x {width}, {}", set.name());
                }
            }
        }
    }
}

#[test]
fn every_shape_gets_the_linear_scans_answers_in_f32() {
    agrees_with_the_linear_scan::<f32>();
}

#[test]
fn every_shape_gets_the_linear_scans_answers_in_f64() {
    agrees_with_the_linear_scan::<f64>();
}

#[test]
fn whole_rows_have_the_bits_of_euclidean_distance() {
    for width in [1, 5, 16, 41] {
        let rows = uniform::<f32>(2, width, 1);
        let (a, b) = (rows.row(0), rows.row(1));
        assert_eq!(NanEuclidean::new().distance(a, b), Euclidean.distance(a, b));
    }
}

#[test]
fn few_rows_are_measured() {
    let points = NanEuclidean::points(&values::<f64>(0, 5000, 6, 0.1, 1), 6).unwrap();
    let tree = IncompleteTree::build(&points, NanEuclidean::new()).unwrap();
    assert!(tree.profile(points.row(7), Search::nearest(5)).unwrap().distances < 200);
}

#[test]
fn rows_that_share_no_column_with_the_query_still_fill_its_list() {
    let mut cells = values::<f64>(0, 1200, 4, 0.0, 1);
    (0..cells.len()).filter(|at| at / 2400 != at % 4 / 2).for_each(|at| cells[at] = f64::NAN);
    let points = NanEuclidean::points(&cells, 4).unwrap();
    let tree = IncompleteTree::build(&points, NanEuclidean::new()).unwrap();
    let scan = LinearScan::build(&points, NanEuclidean::new()).unwrap();
    for (row, k) in [(0, 5), (0, 700), (1199, 5), (1199, 700)] {
        assert_eq!(tree.nearest(points.row(row), k), scan.nearest(points.row(row), k));
    }
}

#[test]
fn values_that_could_overflow_are_refused() {
    for value in [f64::INFINITY, -1e200, f64::MAX] {
        let error = NanEuclidean::points(&[0.0, f64::NAN, 1.0, value], 2).unwrap_err();
        assert!(error.to_string().starts_with("row 1, column 1"), "{error}");
    }
    let unchecked = Points::new(vec![1e200], 1).unwrap();
    assert!(IncompleteTree::build(&unchecked, NanEuclidean::new()).is_err());
}
