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
        // Both have the codes of all columns, and the first has a short projection as well.
        let projection = scan.memory() - full.memory();
        assert!((8 * rows..100 * rows).contains(&projection), "{set:?}: {projection}");
        assert!(most_measured(&scan, &points, Euclidean, &queries) < 200, "{set:?}");
    }
}

/// Rows whose columns narrow one after another, and of which every fifth is constant.
fn fading(rows: usize, width: usize, seed: u64) -> Points<f32> {
    let size = |column: usize| if column % 5 == 4 { 0.0 } else { (1.0 + column as f32).powf(-0.7) };
    let values = noise(seed).zip(0..rows * width).map(|(value, i)| value * size(i % width));
    Points::new(values.collect(), width).unwrap()
}

#[test]
fn codes_that_stop_early_lose_no_row_of_any_kind_of_search() {
    // There are enough values for threads to share the rows of one query.
    let (points, queries) = (fading(24_001, 90, 1), fading(150, 90, 2));
    let linear = LinearScan::build(&points, Euclidean).unwrap();
    let rare = |row: usize| row.is_multiple_of(97);
    let searches = [Search::nearest(1), Search::nearest(300), Search::nearest(9).among(&rare)];
    let expected = searches.map(|search| linear.search_batch(&queries, search));
    for set in InstructionSet::available() {
        let scan = QuantizedScan::build_with(&points, Euclidean, set).unwrap();
        for (search, expected) in searches.into_iter().zip(&expected) {
            assert!(scan.search_batch(&queries, search) == *expected, "{set:?}, {search:?}");
        }
        assert!(most_measured(&scan, &points, Euclidean, &fading(9, 90, 3)) < 100, "{set:?}");

        // A row that meets itself leaves no room in the bound on the columns not yet read.
        let some = Vec::from_iter((0..points.len()).step_by(100));
        let found = scan.search_batch(&points.select(&some).unwrap(), Search::within(0.0)).unwrap();
        assert!(found.rows() == some, "{set:?}");
    }
}

#[test]
fn whole_codes_serve_the_queries_that_a_projection_fails() {
    let points = flat(6000, 200, 6, 1);
    let scan = QuantizedScan::build(&points, Euclidean).unwrap();
    // These queries are so far from the rows' space that the projection rules out nothing.
    let (queries, linear) = (uniform(100, 200, 3), LinearScan::build(&points, Euclidean).unwrap());
    let search = Search::nearest(3);
    assert!(scan.search_batch(&queries, search) == linear.search_batch(&queries, search));
    assert!(scan.profile(queries.row(0), search).unwrap().distances < 3000);
}

/// Rows in tight clusters that lie far apart along a diagonal, one cluster after another in turn.
fn far_apart(clusters: usize, rows: usize, seed: u64) -> Points<f32> {
    let values = (0..rows * 20).zip(noise(seed));
    Points::new(values.map(|(i, off)| (i / 20 % clusters) as f32 * 1e4 + off).collect(), 20)
        .unwrap()
}

#[test]
fn queries_that_the_codes_cannot_help_are_answered_without_them() {
    // Nine rows in ten are equal, so no bound can tell them apart.
    let mut values = far_apart(1, 20_000, 1).as_slice().to_vec();
    values[20 * 2000..].fill(0.0);
    let points = Points::new(values, 20).unwrap();
    let (scan, query) = (QuantizedScan::build(&points, Euclidean).unwrap(), [0.01; 20]);
    assert_eq!(scan.nearest(&query, 1).unwrap()[0].row, 2000);
    assert_eq!(scan.profile(&query, Search::nearest(1)).unwrap().distances, 20_000);
}

#[test]
fn a_few_tight_clusters_far_apart_have_codes_that_see_into_them() {
    let (points, queries) = (far_apart(3, 20_000, 1), far_apart(3, 9, 2));
    for metric in [Euclidean, Manhattan, Chebyshev] {
        let scan = QuantizedScan::build(&points, metric.clone()).unwrap();
        assert!(most_measured(&scan, &points, metric, &queries) < 200);
    }
}

#[test]
fn a_stray_row_of_another_cluster_may_be_the_nearest() {
    // The clusters are at 0 and 1000. The stray row belongs to the second, and is nearer to the
    // query than any row of the first, though the query is far nearer to the first than to the second.
    let mut values: Vec<_> =
        noise(1).zip(0..4000).map(|(off, i)| (i % 2 * 1000) as f32 + off).collect();
    values.push(503.0);
    let scan = QuantizedScan::build(&Points::new(values, 1).unwrap(), Euclidean).unwrap();
    assert_eq!(scan.nearest(&[255.0], 1).unwrap()[0].row, 4000);
    assert_eq!(scan.within(&[255.0], 248.0).unwrap().len(), 1);
    // Nearer to the first cluster, no row of the second needs to be looked at.
    assert!(scan.profile(&[0.5], Search::nearest(1)).unwrap().distances < 200);
}

#[test]
fn threads_that_share_the_rows_of_clusters_find_each_row_once() {
    let (points, queries) = (far_apart(3, 110_000, 1), far_apart(3, 3, 2));
    let scan = QuantizedScan::build(&points, Euclidean).unwrap();
    let linear = LinearScan::build(&points, Euclidean).unwrap();
    // The rows in the middle are where one thread's part ends and the next begins.
    let middle = points.select(&Vec::from_iter(54_990..55_060)).unwrap();
    for query in queries.rows().chain(middle.rows().step_by(3)) {
        assert_eq!(scan.nearest(query, 3), linear.nearest(query, 3));
    }
}

#[test]
fn rows_of_equal_magnitudes_do_not_overflow_a_sum_of_codes() {
    // Each row meets itself, with every product as large as its codes allow.
    let points = Points::new(noise(1).take(4000 * 130).map(f32::signum).collect(), 130).unwrap();
    let queries = points.select(&[0, 1, 2, 3, 4, 5, 6]).unwrap();
    for set in InstructionSet::available() {
        let scan = QuantizedScan::build_with(&points, Euclidean, set).unwrap();
        let found = scan.search_batch(&queries, Search::within(0.0)).unwrap();
        assert_eq!(found.rows(), [0, 1, 2, 3, 4, 5, 6], "{set:?}");
    }
}

#[test]
fn the_coarse_code_of_a_query_with_one_huge_value_still_discards_most_rows() {
    let points = uniform(20_000, 100, 1);
    for size in [100.0, -300.0] {
        let values = noise(2).zip(0..9 * 100);
        let values = values.map(|(value, i)| if i % 103 == 0 { size } else { value });
        let queries = Points::new(values.collect(), 100).unwrap();
        for set in InstructionSet::available() {
            let scan = QuantizedScan::build_with(&points, Euclidean, set).unwrap();
            let measured = most_measured(&scan, &points, Euclidean, &queries);
            assert!(measured < 5000, "{set:?}, {size}: {measured}");
        }
    }
}

#[test]
fn a_scan_has_the_codes_for_the_number_of_queries_that_it_was_told() {
    let points = uniform::<f32>(5000, 40, 1);
    let memory =
        |queries| IndexKind::Quantized.build_for(&points, Euclidean, queries).unwrap().memory();
    assert_eq!(memory(5), size_of_val(points.as_slice()));
    assert!(memory(usize::MAX) > memory(5));
    assert_eq!(
        memory(usize::MAX),
        IndexKind::Quantized.build(&points, Euclidean).unwrap().memory()
    );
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

    // A small sample has only a row or two of each of these clusters.
    let (centers, offsets) = (uniform::<f32>(500, 32, 1), uniform::<f32>(100_000, 32, 2));
    let pairs = offsets.as_slice().iter().zip(centers.as_slice().iter().cycle());
    let clusters = Points::new(pairs.map(|(offset, center)| center + offset / 20.0).collect(), 32);
    assert_eq!(choice(&clusters.unwrap(), 100_000), "kd-tree");
}
