//! A search in blocks equals the search of the whole.

use std::ops::Range;

use knn_index::blocks::BlockSearch;
use knn_index::{
    BuiltinMetric, Error, Euclidean, Index, IndexKind, LinearScan, MetricError, NarrowType, Points,
    Search,
};
use proptest::prelude::*;
use proptest::sample::select;

use crate::config;
use crate::narrow::narrow;

proptest! {
    #![proptest_config(config(96))]

    #[test]
    fn blocks_of_any_length_give_the_answer_of_the_whole(
        of in select(vec![NarrowType::Float16, NarrowType::Int8]),
        metric in select(vec!["euclidean", "cosine", "inner-product", "chebyshev", "hamming"]),
        lengths in proptest::collection::vec(prop_oneof![0..5_usize, 0..900_usize], 0..6),
        width in prop_oneof![1..4_usize, 1..70_usize],
        queries in select(vec![1, 50]),
        k in prop_oneof![0..12_usize, 0..200_usize],
        seed: u64,
    ) {
        let metric: BuiltinMetric = metric.parse()?;
        let all = narrow(of, lengths.iter().sum(), width, seed);
        let queries = narrow(of, queries, width, !seed).to_points::<f32>()?;
        let scan = LinearScan::build(&all.to_points()?, metric.clone())?;
        let radius = scan.nearest(queries.row(0), k)?.last().map_or(0.0, |kth| kth.distance);
        let (within, is_odd) = (Search::within(radius), |row: usize| row % 2 == 1);
        for search in [Search::nearest(k), within, within.at_most(3), Search::nearest(k).among(&is_odd)] {
            let mut blocks = BlockSearch::new(&queries, metric.clone(), search)?;
            for &len in &lengths {
                let block = all.select(&Vec::from_iter(blocks.rows()..blocks.rows() + len))?;
                if len % 2 == 0 { blocks.add(&block)? } else { blocks.add(&block.to_points::<f32>()?)? }
            }
            prop_assert_eq!(blocks.finish(), scan.search_batch(&queries, search)?, "{:?}", search);
        }
    }

    #[test]
    fn one_or_two_queries_of_wide_rows_without_codes_match_the_scan(
        metric in select(vec!["euclidean", "cosine", "inner-product", "manhattan", "chebyshev"]),
        rows in 1..900_usize,
        distinct in select(vec![3, 900]),
        width in 128..300_usize,
        queries in 1..3_usize,
        k in prop_oneof![1..12_usize, 1..400_usize],
        seed: u64,
    ) {
        let metric: BuiltinMetric = metric.parse()?;
        let repeated = Vec::from_iter((0..rows).map(|row| row % distinct));
        let points = narrow(NarrowType::Int8, distinct.min(rows), width, seed).select(&repeated)?;
        let points = points.to_points::<f32>()?;
        let queries = narrow(NarrowType::Int8, queries, width, !seed).to_points()?;
        let scan = LinearScan::build(&points, metric.clone())?;
        let index = IndexKind::Quantized.build_for(&points, metric, queries.len())?;
        let radius = scan.nearest(queries.row(0), k)?.last().map_or(0.0, |kth| kth.distance);
        let (within, is_odd) = (Search::within(radius), |row: usize| row % 2 == 1);
        for search in [Search::nearest(k), within, within.at_most(3), Search::nearest(k).among(&is_odd)] {
            prop_assert_eq!(index.search_batch(&queries, search)?, scan.search_batch(&queries, search)?);
            prop_assert_eq!(index.count(queries.row(0), search)?, scan.count(queries.row(0), search)?);
        }
    }
}

#[test]
fn rows_that_are_copied_on_demand_give_the_answer_of_the_whole() -> Result<(), Error> {
    let all = narrow(NarrowType::Int8, 30_000, 70, 1).to_points::<f32>()?;
    let scan = IndexKind::Quantized.build(&all, Euclidean)?;
    let copy = |first: usize, rows: Range<usize>| {
        Ok((&Points::from_slice(all.range(first + rows.start..first + rows.end), 70)?).into())
    };
    for count in [1, 50, 300] {
        let queries = narrow(NarrowType::Int8, count, 70, 2).to_points()?;
        let search = Search::nearest(7).among(&|row| row % 3 > 0);
        let mut blocks = BlockSearch::new(&queries, Euclidean, search)?;
        blocks.add_from(100, &|rows| copy(0, rows))?;
        blocks.add_from(29_900, &|rows| copy(100, rows))?;
        assert_eq!(blocks.finish(), scan.search_batch(&queries, search)?);
    }
    Ok(())
}

#[test]
fn rows_at_the_same_true_distance_keep_the_order_of_their_squares() -> Result<(), Error> {
    // The squares are 2^24 + 2 and 2^24, and both have the root 4096 in `f32`.
    let mut search =
        BlockSearch::new(&Points::new(vec![0.0_f32; 2], 2)?, Euclidean, Search::nearest(1))?;
    search.add(&Points::new(vec![4096.0, 1.4], 2)?)?;
    search.add(&Points::new(vec![4096.0, 0.0], 2)?)?;
    assert_eq!(search.finish().rows(), [1]);
    Ok(())
}

#[test]
fn a_bad_block_is_refused_by_its_row_in_the_whole() -> Result<(), Error> {
    let mut search =
        BlockSearch::new(&Points::new(vec![0.0_f32], 1)?, Euclidean, Search::nearest(1))?;
    search.add(&Points::new(vec![1.0, 2.0], 1)?)?;
    let too_large = search.add(&Points::new(vec![1.0, 1e30], 1)?);
    assert!(matches!(too_large, Err(Error::Metric(MetricError::TooLarge { row: 3, .. }))));
    let too_wide = MetricError::Dimension { expected: 1, found: 2 };
    assert_eq!(search.add(&Points::new(vec![1.0, 2.0], 2)?), Err(too_wide.into()));
    assert_eq!(search.rows(), 2);
    Ok(())
}
