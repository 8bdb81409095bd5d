//! Sparse points take a matrix however it is stored, and have the dense rows' distances.

use knn_metric::metric::SparseMetric;
use knn_metric::{BuiltinMetric, Error, Metric, Points, SparsePoints};
use proptest::prelude::*;

#[test]
fn columns_are_sorted_repeats_added_up_and_zeros_dropped() {
    let rows =
        [vec![(4, 1.0), (1, 2.0), (4, 0.5), (2, 0.0)], vec![(3, 1.0), (3, -1.0)], vec![(0, -7.0)]];
    let points = SparsePoints::from_rows(rows, 5).unwrap();
    assert_eq!((points.columns(), points.values()), (&[1, 4, 0][..], &[2.0, 1.5, -7.0][..]));
    let dense = [[0.0, 2.0, 0.0, 0.0, 1.5], [0.0; 5], [-7.0, 0.0, 0.0, 0.0, 0.0]];
    assert_eq!(points.to_dense(), Points::new(dense.concat(), 5));
    assert_eq!(SparsePoints::from_dense(dense.iter().map(|row| &row[..]), 5), Ok(points));
}

#[test]
fn a_bad_entry_is_refused_by_its_row_and_column() {
    let second = |entries: &[(u32, f32)]| {
        SparsePoints::from_rows([vec![(0, 1.0)], vec![], entries.to_vec()], 9).unwrap_err()
    };
    assert_eq!(second(&[(9, 1.0)]), Error::NoSuchColumn { row: 2, column: 9, dimension: 9 });
    assert!(matches!(second(&[(5, f32::NAN)]), Error::NotFinite { row: 2, column: 5, .. }));
    let overflow = second(&[(5, f32::MAX), (5, f32::MAX)]);
    assert!(matches!(overflow, Error::NotFinite { row: 2, column: 5, .. }));
}

#[test]
fn arrays_that_make_no_matrix_are_refused() {
    for starts in [vec![], vec![1, 2], vec![0, 1], vec![0, 3, 2]] {
        assert_eq!(
            SparsePoints::new(starts, vec![0, 1], vec![1.0; 2], 2),
            Err(Error::SparseLayout)
        );
    }
    assert_eq!(SparsePoints::new(vec![0, 2], vec![0, 1], vec![1.0], 2), Err(Error::SparseLayout));
}

#[test]
fn a_value_that_a_cast_rounds_to_zero_is_dropped() {
    let points = SparsePoints::from_rows([[(0, 1e-80), (1, 2.0)]], 2).unwrap();
    assert_eq!(points.cast::<f32>().unwrap().columns(), [1]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn distances_equal_the_dense_ones_within_rounding(
        values in prop::collection::vec(prop_oneof![3 => Just(0.0), 1 => -9.0..9.0], 2..80),
    ) {
        let dimension = values.len() / 2;
        let (a, b): (&[f64], _) = (&values[..dimension], &values[dimension..][..dimension]);
        let points = SparsePoints::from_dense([a, b], dimension).unwrap();
        for metric in [BuiltinMetric::SquaredEuclidean, BuiltinMetric::Manhattan, BuiltinMetric::Jaccard] {
            let found = SparseMetric::of(&metric).unwrap().reduced_distance(points.row(0), points.row(1));
            prop_assert!((found - metric.distance(a, b)).abs() <= 1e-14 * found, "{}", metric);
        }
    }
}
