//! Counting and cancelling. How soon a search stops is measured in work, not in time.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use knn_index::{BuiltinMetric, Error, Euclidean, IndexKind, Points, Progress, Search};

use crate::uniform;

#[test]
fn every_query_is_counted_once_and_watching_changes_no_answer() {
    let (points, queries) = (uniform::<f32>(300, 3, 1), uniform(2500, 3, 2));
    for kind in IndexKind::ALL {
        let index = kind.build(&points, Euclidean).unwrap();
        for search in [Search::nearest(0), Search::nearest(3), Search::within(0.2)] {
            let progress = Progress::new();
            let watched = search.watch(&progress);
            assert_eq!(index.search_batch(&queries, watched), index.search_batch(&queries, search));
            index.search_rows(0..300, watched).unwrap();
            index.search(queries.row(0), watched).unwrap();
            assert_eq!(progress.done(), 2500 + 300 + 1, "{kind}");

            progress.cancel();
            assert_eq!(index.search_batch(&queries, watched), Err(Error::Cancelled));
            assert_eq!(index.search(queries.row(0), watched), Err(Error::Cancelled));
        }
    }
}

#[test]
fn a_cancelled_batch_stops_within_its_current_queries() {
    // The filter is asked about each row that a query meets, and rejects it, so nothing is pruned.
    const ROWS: usize = 40_000;
    let (points, queries) = (uniform::<f32>(ROWS, 4, 1), uniform(500, 4, 2));
    for name in ["euclidean", "minkowski:3"] {
        for kind in IndexKind::ALL {
            let index = kind.build(&points, name.parse::<BuiltinMetric>().unwrap()).unwrap();
            let (progress, late) = (Progress::new(), AtomicUsize::new(0));
            let cancel = |_| {
                progress.cancel();
                late.fetch_add(1, Relaxed);
                false
            };
            let found =
                index.search_batch(&queries, Search::nearest(2).among(&cancel).watch(&progress));
            assert_eq!(found, Err(Error::Cancelled));
            // The linear scan asks its filter only after it has measured every row.
            let per_thread = if *kind == IndexKind::Linear { ROWS } else { ROWS / 2 };
            let threads = std::thread::available_parallelism().unwrap().get();
            assert!(late.load(Relaxed) <= per_thread * threads, "{kind}, {name}: {late:?}");
        }
    }
}

#[test]
fn a_callback_cancels_a_scan_before_its_pass_finishes_any_query() {
    let (points, queries) = (uniform::<f32>(60_000, 64, 1), uniform(47, 64, 2));
    for name in ["euclidean", "canberra"] {
        let index =
            IndexKind::Quantized.build(&points, name.parse::<BuiltinMetric>().unwrap()).unwrap();
        let progress = Progress::with_callback(|_| ControlFlow::Break(()));
        let found = index.search_batch(&queries, Search::nearest(1).watch(&progress));
        assert_eq!((found, progress.done()), (Err(Error::Cancelled), 0), "{name}");
    }
}

#[test]
fn the_queries_of_a_failed_batch_are_not_counted_twice() {
    let index =
        IndexKind::KdTree.build(&Points::new(vec![7.0_f32; 100], 1).unwrap(), Euclidean).unwrap();
    let queries = Points::new(vec![7.0; 60_000], 1).unwrap();
    let highest = Arc::new(AtomicUsize::new(0));
    let seen = highest.clone();
    let progress = Progress::with_callback(move |done| {
        seen.fetch_max(done as usize, Relaxed);
        ControlFlow::Continue(())
    });
    let search = Search::within(0.0).watch(&progress);
    let refused = index.search_batch(&queries, search.capped(5_000_000));
    assert!(matches!(refused, Err(Error::ResultTooLarge { .. })));
    index.search_batch(&queries, search).unwrap();
    assert_eq!((progress.done(), highest.load(Relaxed)), (60_000, 60_000));
}
