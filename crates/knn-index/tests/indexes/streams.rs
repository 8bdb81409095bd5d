//! Blocks cover the queries in order, and stay small.

use std::ops::Range;

use knn_index::stream::{self, Block, Blocks};
use knn_index::{
    Error, Euclidean, Index, IndexKind, KdTree, LinearScan, MetricError, Neighbors, Search,
};

use crate::uniform;

/// A block of queries, of which those from 1,000 on find 100,000 neighbours each.
struct Crowded(Range<usize>);

impl Block for Crowded {
    fn size(&self) -> usize {
        self.0.clone().filter(|&query| query >= 1000).count() * 100_000
    }
}

#[test]
fn blocks_grow_while_they_find_little_and_are_retried_when_they_find_too_much() {
    let mut refusals = 0;
    let answer = |range| match Crowded(range) {
        block if block.size() <= 1 << 25 => Ok(block),
        _ => {
            refusals += 1;
            Err(Error::ResultTooLarge { neighbors: 0 })
        }
    };
    let ranges = Vec::from_iter(Blocks::new(3000, 1 << 23, answer).map(|block| block.unwrap().0));
    assert!(ranges.iter().cloned().flatten().eq(0..3000));
    assert_eq!(ranges[..3], [0..1, 1..17, 17..273]);
    // 84 such queries fill a block of 2^23 neighbours.
    assert_eq!(ranges[ranges.len() - 2].len(), 84);
    assert!((1..10).contains(&refusals), "{refusals}");
}

#[test]
fn a_stream_ends_with_one_query_that_is_too_large() {
    let refuse = |_| Err::<Crowded, _>(Error::ResultTooLarge { neighbors: 9 });
    let errors = Vec::from_iter(Blocks::new(500, 1, refuse).map(Result::err));
    assert_eq!(errors, [Some(Error::ResultTooLarge { neighbors: 9 })]);
}

#[test]
fn a_stream_gives_the_answers_of_a_batch() {
    let (points, queries) = (uniform::<f32>(20_000, 2, 1), uniform(3000, 2, 2));
    let (tree, search) = (KdTree::build(&points, Euclidean).unwrap(), Search::within(0.02));
    let join = |blocks: Blocks<Neighbors<f32>>| {
        let blocks = Vec::from_iter(blocks.map(Result::unwrap));
        assert!(blocks.len() > 1);
        let mut all = Neighbors::default();
        blocks.iter().flatten().for_each(|list| all.push(list));
        Ok(all)
    };
    assert!(join(tree.stream(&queries, search)) == tree.search_batch(&queries, search));
    assert!(join(tree.stream_rows(search)) == tree.search_rows(0..20_000, search));

    let mut values = queries.as_slice().to_vec();
    values[2 * 2999] = f32::INFINITY;
    let error = stream::of_values(&tree, &values, 2, search).find_map(Result::err);
    assert_eq!(
        error,
        Some(MetricError::NotFinite { row: 2999, column: 0, value: f64::INFINITY }.into())
    );
}

#[test]
fn each_query_may_have_its_own_radius() {
    let points = uniform::<f32>(3000, 2, 1);
    let mut radii = Vec::from_iter((0..3000).map(|query| (query % 7) as f32 / 100.0));
    radii[0] = f32::INFINITY;
    let (scan, each) =
        (LinearScan::build(&points, Euclidean).unwrap(), Search::within_each(&radii));
    for kind in IndexKind::ALL {
        let index = kind.build(&points, Euclidean).unwrap();
        let batch = index.search_batch(&points, each).unwrap();
        let blocks = Vec::from_iter(index.stream_rows(each).map(Result::unwrap));
        assert_eq!((blocks.len(), blocks.iter().flatten().count()), (2, 3000));
        for (row, own) in blocks.iter().flatten().enumerate().step_by(13) {
            let mut expected = scan.within(points.row(row), radii[row]).unwrap();
            assert!(batch.of(row).iter().eq(expected.iter().copied()), "{kind}, row {row}");
            expected.retain(|neighbor| neighbor.row != row);
            assert!(own.iter().eq(expected), "{kind}, row {row}");
        }
    }
    let short = scan.stream_rows(Search::within_each(&radii[..5])).find_map(Result::err);
    assert_eq!(short, Some(Error::RadiusCount { radii: 5, queries: 3000 }));
    let negative = scan.search_rows(0..2, Search::within_each(&[1.0, -1.0]));
    assert_eq!(negative, Err(Error::Radius { radius: -1.0 }));
}
