//! Small inputs that break other tools, with answers worked out on paper, for every index.

use knn_index::{
    BuiltinMetric, Chebyshev, Error, Euclidean, Float, Index, IndexKind, Manhattan, Metric,
    MetricError, Neighbor, Points, Search,
};

fn indexes<T: Float>(
    values: &[T],
    dimension: usize,
    metric: impl Metric<T> + Clone,
) -> Vec<Box<dyn Index<T>>> {
    let points = Points::from_slice(values, dimension).unwrap();
    IndexKind::ALL.iter().map(|kind| kind.build(&points, metric.clone()).unwrap()).collect()
}

fn rows<T>(neighbors: Result<Vec<Neighbor<T>>, Error>) -> Vec<usize> {
    neighbors.unwrap().iter().map(|neighbor| neighbor.row).collect()
}

#[test]
fn gaps_far_from_the_origin_do_not_cancel() {
    for (dimension, unit) in [(1, 1.0), (64, 8.0)] {
        let values: Vec<f32> =
            [16387.0, 16385.0, 16386.0].iter().flat_map(|&x| vec![x; dimension]).collect();
        let queries = Points::new(vec![16384.0; 3000 * dimension], dimension).unwrap();
        for index in indexes(&values, dimension, Euclidean) {
            for list in index.search_batch(&queries, Search::nearest(3)).unwrap().iter() {
                assert_eq!(list.rows, [1, 2, 0]);
                assert_eq!(list.distances, [unit, 2.0 * unit, 3.0 * unit]);
            }
        }
    }
}

#[test]
fn a_copy_of_a_row_is_at_exactly_zero() {
    let values: Vec<f32> = (0..4000).map(|i| 100.0 + (i * i % 4001) as f32 / 4001.0).collect();
    let queries = Points::from_slice(&values, 20).unwrap();
    for index in indexes(&values, 20, Euclidean) {
        let found = index.search_batch(&queries, Search::nearest(1)).unwrap();
        assert_eq!(found.rows(), (0..200).collect::<Vec<_>>());
        assert_eq!(found.distances(), [0.0; 200]);
    }
}

#[test]
fn a_large_p_does_not_overflow() {
    let metric = BuiltinMetric::minkowski(200.0).unwrap();
    for index in indexes(&[1000.0, 1000.0, 1002.0, 0.0, 0.0, 1500.0], 2, metric) {
        let found = index.nearest(&[0.0, 0.0], 3).unwrap();
        let found: Vec<_> = found.iter().map(|n| format!("{} {:.5}", n.row, n.distance)).collect();
        assert_eq!(found, ["1 1002.00000", "0 1003.47175", "2 1500.00000"]);
    }
}

#[test]
fn p_decides_the_nearest() {
    for (p, row) in [(1.0, 0), (2.0, 0), (3.0, 1), (4.0, 1), (f64::INFINITY, 1)] {
        for index in indexes(&[5.0, 1.0, 4.0, 4.0], 2, BuiltinMetric::minkowski(p).unwrap()) {
            assert_eq!(rows(index.nearest(&[1.0, 1.0], 1)), [row], "p = {p}");
        }
    }
}

#[test]
fn extreme_sizes_are_range_errors() {
    let huge = Points::new(vec![1.0e308, 1.5e308, 1.7e308], 1).unwrap();
    let tiny = Points::new(vec![2e-200, 1e-200], 1).unwrap();
    for kind in IndexKind::ALL {
        for metric in [Euclidean, Manhattan, Chebyshev] {
            let error = kind.build(&huge, metric).unwrap_err();
            assert!(matches!(
                error,
                Error::Metric(MetricError::TooLarge { row: 0, column: 0, .. })
            ));
        }
        let error = kind.build(&tiny, Euclidean).unwrap_err();
        assert!(matches!(error, Error::Metric(MetricError::TooClose { extent: 1e-200, .. })));
    }
    for index in indexes(&[0.0, 1.0], 1, Euclidean) {
        let error = index.nearest(&[1.45e308], 1).unwrap_err();
        assert!(matches!(error, Error::Metric(MetricError::TooLarge { .. })));
        let error = index.search_batch(&huge, Search::nearest(1)).unwrap_err();
        assert!(matches!(error, Error::Metric(MetricError::TooLarge { .. })));
        let error = index.nearest(&[f64::NAN], 1).unwrap_err();
        assert!(matches!(error, Error::Metric(MetricError::NotFinite { .. })));
    }
}

#[test]
fn equal_distances_go_by_row() {
    let grid: Vec<f64> = (0..100).flat_map(|i| [i / 10, i % 10]).map(f64::from).collect();
    for index in indexes(&grid, 2, Euclidean) {
        for k in 1..=4 {
            assert_eq!(rows(index.nearest(&[4.5, 4.5], k)), [44, 45, 54, 55][..k]);
        }
    }
}

#[test]
fn a_row_is_left_out_by_number_among_its_duplicates() {
    for index in indexes(&[7.0, 7.0, 7.0, 7.0, 9.0], 1, Euclidean) {
        let found = index.search_rows(0..5, Search::nearest(2)).unwrap();
        assert_eq!(found.rows(), [1, 2, 0, 2, 0, 1, 0, 1, 0, 1]);
        let found = index.search_rows(3..5, Search::within(0.0)).unwrap();
        assert_eq!((found.of(0).rows, found.of(1).rows), (&[0, 1, 2][..], &[][..]));
        assert_eq!(index.search_rows(4..5, Search::nearest(9)).unwrap().rows(), [0, 1, 2, 3]);
    }
}

#[test]
fn a_radius_is_a_true_distance_and_includes_its_edge() {
    for index in indexes(&[3.0, 4.0, 5.0, 0.0, 0.0, 6.0, 1.0, 1.0], 2, Euclidean) {
        assert_eq!(rows(index.within(&[0.0, 0.0], 5.0)), [3, 0, 1]);
    }
    for index in indexes(&[1.0, 1.0, 1.0], 3, Euclidean) {
        let radius: f64 = index.nearest(&[0.0; 3], 1).unwrap()[0].distance;
        assert_eq!(rows(index.within(&[0.0; 3], radius)), [0]);
        assert_eq!(rows(index.within(&[0.0; 3], radius.next_down())), []);
    }
    for index in indexes(&[0.4, 0.6, 3.0], 1, Euclidean) {
        assert_eq!(rows(index.within(&[0.0], 0.5)), [0]);
        assert_eq!(rows(index.within(&[0.0], 4.0)), [0, 1, 2]);
        assert_eq!(rows(index.within(&[0.0], f64::INFINITY)), [0, 1, 2]);
        assert_eq!(index.within(&[0.0], -1.0), Err(Error::Radius { radius: -1.0 }));
        assert!(matches!(index.within(&[0.0], f64::NAN), Err(Error::Radius { .. })));
    }
}

#[test]
fn a_constant_axis_is_harmless() {
    let line: Vec<f32> = (0..500).flat_map(|i| [-2.0, i as f32]).collect();
    for index in indexes(&line, 2, Euclidean) {
        assert_eq!(rows(index.nearest(&[-2.0, 250.25], 2)), [250, 251]);
    }
}

#[test]
fn mass_duplicates_fit_a_small_stack() {
    let search = || {
        let values: Vec<f32> = (0..300_000).map(|i| (i % 3) as f32).collect();
        for index in indexes(&values, 1, Euclidean) {
            assert_eq!(rows(index.nearest(&[0.75], 3)), [1, 4, 7]);
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(search).unwrap().join().unwrap();
}

#[test]
fn rows_stay_with_their_points_at_every_size() {
    for n in 1..=300 {
        let values: Vec<f32> = (0..n).flat_map(|i| [(i % 7) as f32, (i / 7) as f32]).collect();
        for index in indexes(&values, 2, Euclidean) {
            for (row, point) in values.chunks(2).enumerate() {
                assert_eq!(index.nearest(point, 1).unwrap(), [Neighbor { row, distance: 0.0 }]);
            }
        }
    }
}

#[test]
fn odd_sizes_give_empty_or_short_answers_or_an_error() {
    let (none, one) = (Points::new(vec![], 2).unwrap(), Points::new(vec![0.0; 2], 2).unwrap());
    for index in indexes::<f64>(&[], 2, Euclidean) {
        assert_eq!(rows(index.nearest(&[0.0, 0.0], 3)), []);
        assert_eq!(index.search_batch(&one, Search::within(1.0)).unwrap().of(0).rows, []);
        assert!(index.search_rows(0..0, Search::nearest(1)).unwrap().is_empty());
    }
    for index in indexes(&[1.0, 0.0, 0.0, 0.0], 2, Euclidean) {
        for search in [Search::nearest(1), Search::within(1.0)] {
            assert!(index.search_batch(&none, search).unwrap().is_empty());
        }
        assert_eq!(rows(index.nearest(&[0.0, 0.0], 0)), []);
        for k in [2, 3, usize::MAX] {
            assert_eq!(rows(index.nearest(&[0.0, 0.0], k)), [1, 0]);
        }
        let dimension = MetricError::Dimension { expected: 2, found: 1 };
        assert_eq!(index.nearest(&[0.0], 1), Err(dimension.into()));
        let beyond = MetricError::NoSuchRow { row: 2, rows: 2 };
        assert_eq!(index.search_rows(0..3, Search::nearest(1)), Err(beyond.into()));
    }
}

#[test]
fn a_result_past_32_bits_is_refused() {
    let values: Vec<f32> = (0..70_000).map(|i| i as f32).collect();
    let queries = Points::from_slice(&values, 1).unwrap();
    for index in indexes(&values, 1, Euclidean) {
        let error = index.search_batch(&queries, Search::nearest(70_000)).unwrap_err();
        assert_eq!(error, Error::ResultTooLarge { neighbors: 4_900_000_000 });
    }
}

#[test]
fn only_the_scan_serves_a_metric_that_promises_nothing() {
    #[derive(Debug)]
    struct Odd;
    impl Metric<f64> for Odd {
        fn distance(&self, _: &[f64], row: &[f64]) -> f64 {
            [f64::NAN, 2.0, -1.0][row[0] as usize]
        }
    }
    let points = Points::new(vec![0.0, 1.0, 2.0], 1).unwrap();
    for kind in IndexKind::ALL {
        match kind.build(&points, Odd) {
            Ok(index) => {
                let found = index.nearest(&[0.0], 3).unwrap();
                let found: Vec<_> = found.iter().map(|n| (n.row, n.distance)).collect();
                assert_eq!(
                    (index.name(), found),
                    ("linear", vec![(2, 0.0), (1, 2.0), (0, f64::INFINITY)])
                );
            }
            Err(error) => {
                assert_eq!(error, Error::Unsupported { index: kind.name(), metric: "Odd".into() });
            }
        }
    }
}
