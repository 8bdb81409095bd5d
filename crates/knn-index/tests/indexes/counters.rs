//! The counters agree with a metric that counts its own calls.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use knn_index::conformance::Suite;
use knn_index::structure::{self, Best, Space, Structure};
use knn_index::{
    BuiltinMetric, Error, Euclidean, Index, IndexKind, Metric, Points, Search, Shortcuts,
};

use crate::uniform;

#[derive(Clone, Debug, Default)]
struct Counting(Arc<AtomicU64>);

impl Metric<f64> for Counting {
    fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        self.0.fetch_add(1, Relaxed);
        Euclidean.distance(a, b)
    }

    fn shortcuts(&self, dimension: usize) -> Option<Shortcuts> {
        Metric::<f64>::shortcuts(&Euclidean, dimension)
    }
}

#[test]
fn every_call_of_the_metric_is_counted() {
    let (points, queries, metric) = (uniform(2500, 4, 0), uniform(6, 4, 1), Counting::default());
    for kind in IndexKind::ALL.iter().filter(|&&kind| kind != IndexKind::Quantized) {
        for leaf_size in [1, 10, 32] {
            let index = kind.build_with_leaf_size(&points, metric.clone(), leaf_size).unwrap();
            assert_eq!(index.build_calls(), Some(metric.0.swap(0, Relaxed)), "{kind}");
            for search in [Search::nearest(1), Search::nearest(40), Search::within(0.3)] {
                for query in queries.rows() {
                    index.search(query, search).unwrap();
                    let called = metric.0.swap(0, Relaxed);
                    assert_eq!(index.profile(query, search).unwrap().calls(), called, "{kind}");
                    metric.0.store(0, Relaxed);
                }
            }
        }
    }
}

#[test]
fn vector_kernels_count_as_the_calls_that_they_stand_for() {
    let (points, query, search) = (uniform(2500, 4, 0), [0.1, 0.2, 0.3, 0.4], Search::nearest(3));
    for kind in [IndexKind::ClassicKdTree, IndexKind::BucketKdTree, IndexKind::VpTree] {
        let by_kernel = kind.build(&points, Euclidean).unwrap().profile(&query, search);
        let by_calls = kind.build(&points, Counting::default()).unwrap().profile(&query, search);
        assert_eq!(by_kernel, by_calls, "{kind}");
    }
    // The root has a box for each of three leaves.
    let tree = IndexKind::KdTree.build(&uniform(96, 4, 0), Euclidean).unwrap();
    assert_eq!(tree.profile(&query, search).unwrap().other_calls, 3);
}

#[test]
fn a_scan_counts_the_codes_that_it_reads() {
    let points = uniform::<f32>(5000, 24, 0);
    for metric in [Euclidean, BuiltinMetric::Canberra] {
        let scan = IndexKind::Quantized.build(&points, metric).unwrap();
        let counts = scan.profile(uniform(1, 24, 1).row(0), Search::nearest(3)).unwrap();
        assert!(counts.codes == 5000 && counts.calls() < 500, "{counts:?}");
    }
}

/// A user's structure that offers rows in blocks, the last first, and skips those that cannot count.
#[derive(Clone, Debug)]
struct Blocks(Space<f32>, Points<f32>, bool);

impl Structure for Blocks {
    type Float = f32;
    const NAME: &str = "blocks";

    fn walk<const COUNTING: bool>(&self, query: &[f32], best: &mut Best<f32, COUNTING>) {
        let Self(space, points, backwards) = self;
        let all = Vec::from_iter(0..points.len() as u32);
        let mut blocks = Vec::from_iter(all.chunks(50));
        if *backwards {
            blocks.reverse();
        }
        for rows in blocks {
            let distance = |&row: &u32| space.reduced_distance(query, points.row(row as usize));
            let distances = Vec::from_iter(rows.iter().map(distance));
            if best.may_take(distances.iter().copied().fold(f32::MAX, f32::min), rows[0]) {
                best.visit(rows.len());
                best.offer_many(&distances, rows);
            }
        }
    }

    fn metric_space(&self) -> &Space<f32> {
        &self.0
    }

    fn row_count(&self) -> usize {
        self.1.len()
    }

    fn bytes(&self) -> usize {
        0
    }

    fn stored_rows(&self, rows: Range<usize>) -> Cow<'_, [f32]> {
        self.1.range(rows).into()
    }
}

#[test]
fn a_users_structure_offers_whole_blocks_and_skips_those_that_would_lose_a_tie() -> Result<(), Error>
{
    Suite::new(30).check::<f32>(&|points, metric| {
        let (space, points) = structure::enter(points, metric)?;
        Ok(Box::new(Blocks(space, points, true)))
    });
    let (space, equal) = structure::enter(&Points::new(vec![1.0; 1000], 1)?, Euclidean)?;
    let index = Blocks(space, equal, false);
    for k in [3, 50] {
        assert_eq!(index.profile(&[0.0], Search::nearest(k))?.distances, 50);
    }
    Ok(())
}
