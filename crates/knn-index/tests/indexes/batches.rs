//! Threads and the size of a batch never change an answer, at sizes where both come into play.
#![cfg(feature = "parallel")]

use knn_index::{Error, Euclidean, Index, IndexKind, LinearScan, Points, Search};

use crate::noise;

/// Rows on a coarse lattice, so that ties and duplicates abound.
fn lattice(rows: usize, dimension: usize, seed: u64) -> Points<f32> {
    let values = noise(seed).map(|value| (32.0 * value).floor());
    Points::new(values.take(rows * dimension).collect(), dimension).unwrap()
}

#[test]
fn a_large_batch_equals_single_queries_on_any_number_of_threads() {
    let (points, queries) = (lattice(150_000, 3, 1), lattice(1_000, 3, 2));
    let scan = LinearScan::build(&points, Euclidean).unwrap();
    // These answer a batch query by query, as the ball tree does.
    use IndexKind::{BucketKdTree, ClassicKdTree, Linear, VpTree};
    let others = [Linear, ClassicKdTree, BucketKdTree, VpTree];
    for kind in IndexKind::ALL.iter().filter(|kind| !others.contains(kind)) {
        for search in [Search::nearest(1), Search::nearest(12), Search::within(2.0)] {
            let on = |threads| {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                pool.install(|| {
                    let index = kind.build(&points, Euclidean).unwrap();
                    [index.search_batch(&queries, search), index.search_rows(500..1_500, search)]
                })
                .map(Result::unwrap)
            };
            let [batch, own] = on(1);
            for query in (0..queries.len()).step_by(97) {
                let alone = scan.search(queries.row(query), search).unwrap();
                assert_eq!(batch.of(query).iter().collect::<Vec<_>>(), alone, "{kind}");
                let alone = scan.search_rows(500 + query..501 + query, search).unwrap();
                assert_eq!(own.of(query), alone.of(0), "{kind}");
            }
            assert!(on(5) == [batch, own], "{kind}, {search:?}");
        }
    }
}

#[test]
fn a_cap_stops_a_crowded_batch_and_never_one_query() {
    let scan =
        LinearScan::build(&Points::new(vec![7.0_f32; 70_000], 1).unwrap(), Euclidean).unwrap();
    let search = Search::within(0.0).capped(10);
    assert!(matches!(scan.search_rows(0..70_000, search), Err(Error::ResultTooLarge { .. })));
    assert_eq!(scan.search_rows(0..1, search).unwrap().rows().len(), 69_999);
}
