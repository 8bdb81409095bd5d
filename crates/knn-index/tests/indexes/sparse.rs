//! Sparse rows. The inverted index equals their scan bit for bit, and that scan equals the dense one
//! within rounding.

use knn_index::conformance::Suite;
use knn_index::sparse::{AnyPoints, SparseIndex};
use knn_index::structure::InstructionSet;
use knn_index::{
    BuiltinMetric, Chebyshev, Cosine, Error, Euclidean, Float, Index, KdTree, LinearScan,
    Manhattan, MetricError, Progress, Search, SparsePoints,
};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

const METRICS: [BuiltinMetric; 4] = [Cosine, Euclidean, Manhattan, BuiltinMetric::Jaccard];

/// Draws a value, given how rare its column is, from 0 to 1.
type Values = fn(&mut ChaCha8Rng, f64) -> f64;

const AS_IN_TEXT: Values = |_, rarity| 1.0 + 8.0 * rarity;
const SIGNED: Values = |random, _| random.random_range(-1.0..1.0);
const VALUES: [Values; 7] = [
    AS_IN_TEXT,
    SIGNED,
    |_, _| 1.0,
    |random, _| random.random_range(-2..3).into(),
    // Near ties, far from the origin.
    |random, _| 1e3 + random.random_range(0.0..1e-3),
    |random, rarity| (1.0 + 8.0 * rarity) * random.random_range(-0.2..1.0),
    |random, _| random.random_range(-1.0..1.0) * 10_f64.powi(random.random_range(-30..12)),
];

/// Rows of up to `length` entries, in which column j is about as common as the j-th word of a language.
fn rows<T: Float>(
    random: &mut ChaCha8Rng,
    (count, length, dimension): (usize, usize, usize),
    values: Values,
) -> SparsePoints<T> {
    let row = |_| {
        let length = random.random_range(0..=length);
        let entry = |_| {
            let rarity = random.random_range(0.0..1.0);
            ((dimension as f64).powf(rarity) as u32 - 1, T::from_f64(values(random, rarity)))
        };
        Vec::from_iter((0..length).map(entry))
    };
    SparsePoints::from_rows((0..count).map(row), dimension).unwrap()
}

fn equals_the_scan<T: Float>(seed: u64, shapes: &[(usize, usize, usize)]) {
    let (random, sets) = (&mut ChaCha8Rng::seed_from_u64(seed), InstructionSet::available());
    for (&shape, values) in shapes.iter().flat_map(|shape| VALUES.map(|values| (shape, values))) {
        let points = rows::<T>(random, shape, values);
        let queries = rows::<T>(random, (6, shape.1, shape.2), values);
        for metric in METRICS {
            let scan = SparseIndex::scan(&points, metric.clone()).unwrap();
            let index = SparseIndex::inverted(&points, metric.clone()).unwrap();
            let index = index.with_instructions(*sets.choose(random).unwrap());
            let nearest = Search::nearest(*[1, 3, 10, 200].choose(random).unwrap());
            // A radius that a search returned has a row exactly on its edge.
            let found = scan.search_sparse(&queries, nearest).unwrap();
            let edge = |list: knn_index::NeighborList<T>| list.distances.last().copied();
            let radii = Vec::from_iter(found.iter().map(|list| edge(list).unwrap_or(T::ZERO)));
            let every = random.random_range(2..40);
            let allowed = |row: usize| row % every == 1;
            for search in [nearest, Search::within_each(&radii), nearest.among(&allowed)] {
                let [found, expected] =
                    [&index, &scan].map(|it| it.search_sparse(&queries, search));
                assert_eq!(found.unwrap(), expected.unwrap(), "{shape:?}, {metric}, {search:?}");
            }
            let own = shape.0.saturating_sub(3)..shape.0;
            let [found, expected] = [&index, &scan].map(|it| it.search_rows(own.clone(), nearest));
            assert_eq!(found.unwrap(), expected.unwrap(), "{shape:?}, {metric}, {nearest:?}");
        }
    }
}

const SHAPES: [(usize, usize, usize); 7] = [
    (0, 3, 9),
    (1, 3, 9),
    (65, 2, 4),
    (700, 3, 1 << 31),
    (1500, 60, 200),
    (4000, 12, 3000),
    (3000, 30, 20_000),
];

#[test]
fn the_inverted_index_equals_the_scan_in_f32() {
    equals_the_scan::<f32>(1, &SHAPES);
}

#[test]
fn the_inverted_index_equals_the_scan_in_f64() {
    equals_the_scan::<f64>(2, &SHAPES);
}

#[test]
fn the_inverted_index_equals_the_scan_past_one_segment_of_rows() {
    equals_the_scan::<f32>(3, &[(67_000, 5, 5000)]);
}

#[test]
fn the_inverted_index_passes_the_suite_of_the_dense_ones() {
    Suite::new(60).check_sparse::<f32>();
    Suite::new(60).check_sparse::<f64>();
}

#[test]
fn values_of_any_size_and_queries_far_from_them_keep_the_answers() {
    let random = &mut ChaCha8Rng::seed_from_u64(4);
    let mut scaled = |count, factor: f64| {
        let plain = rows::<f64>(random, (count, 8, 50), SIGNED);
        let rows = plain.rows().map(|row| row.entries().map(|(at, value)| (at, value * factor)));
        SparsePoints::from_rows(rows, 50).unwrap()
    };
    let factors = [1e-150, 1e-40, 1.0, 1e6, 1e150];
    for (ours, theirs) in factors.into_iter().flat_map(|ours| factors.map(|theirs| (ours, theirs)))
    {
        let (points, queries) = (scaled(300, ours), scaled(5, theirs));
        for metric in METRICS {
            let [found, expected] = [SparseIndex::inverted, SparseIndex::scan].map(|build| {
                build(&points, metric.clone()).unwrap().search_sparse(&queries, Search::nearest(4))
            });
            assert_eq!(found.unwrap(), expected.unwrap(), "{metric}, {ours:e}, {theirs:e}");
        }
    }
}

#[test]
fn a_product_keeps_its_sign_where_the_lists_would_lose_it() {
    // Both of the query's values get the same least weight, which makes the row's score negative.
    let points = SparsePoints::<f64>::from_rows([[(0, 0.5), (1, -1.0)]], 2).unwrap();
    let query = SparsePoints::<f64>::from_rows([[(0, 1e-100), (1, 1e-110)]], 2).unwrap();
    let index = SparseIndex::inverted(&points, knn_index::BuiltinMetric::InnerProduct).unwrap();
    assert_eq!(index.search_sparse(&query, Search::within(0.0)).unwrap().rows(), [0]);
}

#[test]
fn the_sparse_scan_equals_the_dense_one_within_rounding() {
    let random = &mut ChaCha8Rng::seed_from_u64(5);
    let (points, queries) =
        (rows::<f64>(random, (200, 9, 40), SIGNED), rows(random, (30, 9, 40), SIGNED));
    let (dense, all) = (queries.to_dense().unwrap(), Search::nearest(200));
    for metric in METRICS.into_iter().chain([BuiltinMetric::SquaredEuclidean]) {
        let scan = SparseIndex::scan(&points, metric.clone()).unwrap();
        let found = scan.search_sparse(&queries, all).unwrap();
        assert_eq!(scan.search_batch(&dense, all).unwrap(), found, "dense queries, {metric}");
        let expected = LinearScan::build(&points.to_dense().unwrap(), metric.clone()).unwrap();
        for (found, expected) in found.iter().zip(&expected.search_batch(&dense, all).unwrap()) {
            for near in found {
                let same = expected.iter().find(|other| other.row == near.row).unwrap();
                assert!((near.distance - same.distance).abs() <= 1e-14 * same.distance, "{metric}");
            }
        }
    }
}

#[test]
fn rows_with_no_column_in_common_are_at_exactly_one_and_are_not_all_measured() {
    let rows = (0..5000).map(|row| [(row, 0.3), (row + 1, 0.7)]);
    let points = SparsePoints::<f32>::from_rows(rows, 5001).unwrap();
    let query = points.select(&[4000]).unwrap().to_dense().unwrap();
    for metric in [Cosine, BuiltinMetric::Jaccard] {
        let index = SparseIndex::inverted(&points, metric).unwrap();
        let found = index.search_batch(&query, Search::nearest(5)).unwrap();
        assert_eq!((found.rows()[0], found.distances()[0]), (4000, 0.0));
        assert_eq!((&found.rows()[3..], &found.distances()[3..]), (&[0, 1][..], &[1.0, 1.0][..]));
        assert!(index.profile(query.row(0), Search::nearest(5)).unwrap().distances < 20);
    }
}

#[test]
fn a_search_of_text_measures_few_rows_in_less_than_three_times_the_memory() {
    let points = rows::<f64>(&mut ChaCha8Rng::seed_from_u64(6), (20_000, 30, 3000), AS_IN_TEXT);
    let queries = points.select(&Vec::from_iter(0..20)).unwrap().to_dense().unwrap();
    let queries = queries.rows().filter(|query| query.iter().any(|&value| value != 0.0));
    let index = SparseIndex::inverted(&points, Cosine).unwrap();
    let counts = queries.map(|query| index.profile(query, Search::nearest(10)).unwrap().distances);
    assert!(counts.sum::<u64>() < 20 * 200);
    assert!(index.memory() < 3 * points.memory());
}

#[test]
fn a_stream_gives_sparse_queries_to_an_index_of_either_form() {
    let points = SparsePoints::from_rows([[(0, 1.0)], [(2, 5.0)]], 3).unwrap();
    let queries = AnyPoints::from(SparsePoints::from_rows([[(2, 4.0)]], 3).unwrap());
    let inverted = SparseIndex::inverted(&points, Euclidean).unwrap();
    let tree = KdTree::build(&points.to_dense().unwrap(), Euclidean).unwrap();
    for index in [&inverted as &dyn Index<f64>, &tree] {
        let found = queries.stream(index, Search::nearest(1)).next().unwrap().unwrap();
        assert_eq!((found.rows(), found.distances()), (&[1][..], &[1.0][..]));
    }
}

#[test]
fn bad_input_is_refused_and_a_search_can_be_cancelled() {
    let of = |value: f32| SparsePoints::from_rows([vec![], vec![(7, value)]], 9).unwrap();
    let refusal = |value, metric| match SparseIndex::inverted(&of(value), metric) {
        Err(Error::Metric(error)) => error,
        other => panic!("{other:?}"),
    };
    assert!(matches!(refusal(1.0, Chebyshev), MetricError::DenseMetric { .. }));
    assert!(matches!(refusal(1e30, Euclidean), MetricError::TooLarge { row: 1, column: 7, .. }));
    assert!(matches!(refusal(1e-30, Euclidean), MetricError::TooClose { .. }));

    let index = SparseIndex::inverted(&of(1.0), Euclidean).unwrap();
    let narrow = SparsePoints::from_rows([[(0, 1.0)]], 8).unwrap();
    let mismatch = MetricError::Dimension { expected: 9, found: 8 };
    assert_eq!(index.search_sparse(&narrow, Search::nearest(1)), Err(mismatch.into()));
    assert!(index.search_rows(1..3, Search::nearest(1)).is_err());
    let progress = Progress::new();
    index.search_sparse(&of(2.0), Search::nearest(1).watch(&progress)).unwrap();
    assert_eq!(progress.done(), 2);
    progress.cancel();
    assert_eq!(index.search_rows(0..2, Search::nearest(1).watch(&progress)), Err(Error::Cancelled));
}

#[test]
fn columns_that_every_row_has_are_added_to_the_right_rows_in_each_segment() {
    let random = &mut ChaCha8Rng::seed_from_u64(0);
    let mut row = |_| [0, 1, 2].map(|column| (column, random.random_range(0.1..1.0_f32)));
    let points = SparsePoints::from_rows((0..140_000).map(&mut row), 3).unwrap();
    let queries = SparsePoints::from_rows((0..6).map(&mut row), 3).unwrap();
    for metric in [Euclidean, Manhattan] {
        let index = SparseIndex::inverted(&points, metric.clone()).unwrap();
        let [found, expected] = [index, SparseIndex::scan(&points, metric).unwrap()]
            .map(|it| it.search_sparse(&queries, Search::nearest(5)).unwrap());
        assert_eq!(found, expected);
    }
}
