//! Checks the queries that only come one at a time: boxes, `any_within`, `nearest_first` and counts
//! that stop at k. What they should give is worked out here, from the scan's rows and plain lists.

use knn_metric::Float;
use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;

use super::difference::{list, same_list};
use crate::error::Error;
use crate::search::{Index, Search};

pub(super) fn compare<T: Float>(
    index: &dyn Index<T>,
    scan: &dyn Index<T>,
    query: &[T],
    k: usize,
) -> TestCaseResult {
    // Queries that every index refuses are compared elsewhere.
    let Ok(nearest) = scan.nearest(query, k + 1) else { return Ok(()) };
    same_list(
        &list(index.nearest_first(query)?.take(k + 1)),
        &list(nearest.iter().copied()),
        format_args!("the nearest first of {query:?}"),
    )?;

    // The nearest row is exactly on the edge of one radius, and just beyond the edge of another.
    let edge = nearest.first().map_or(T::ZERO, |first| first.distance);
    prop_assert_eq!(index.any_within(query, edge)?, !nearest.is_empty(), "any within {}", edge);
    if edge > T::ZERO || scan.space().is_inner_product() {
        let below = T::from_sort_key(edge.sort_key() - 1);
        prop_assert!(!index.any_within(query, below)?, "no row is within {}", below);
    }

    let within = Search::within(nearest.last().map_or(T::ZERO, |last| last.distance));
    let is_odd = |row: usize| row % 2 == 1;
    for search in [within, within.among(&is_odd)] {
        let all = scan.search(query, search)?.len();
        for most in [2, k / 2, all + 1] {
            let count = index.count(query, search.at_most(most))?;
            prop_assert_eq!(count, all.min(most), "a count of at most {} in {:?}", most, search);
        }
    }

    if scan.space().maps_rows() {
        let refusal = index.in_box(query, query);
        prop_assert!(matches!(refusal, Err(Error::BoxOfMappedRows { .. })), "{:?}", refusal);
        return Ok(());
    }
    // The smallest box around the query and its neighbours has a row on most of its edges.
    let (mut low, mut high) = (query.to_vec(), query.to_vec());
    let values = scan.rows_in_space(0..scan.len());
    let points = Vec::from_iter(values.chunks_exact(query.len()));
    for neighbor in &nearest {
        for (column, &value) in points[neighbor.row].iter().enumerate() {
            low[column] = low[column].lesser(value);
            high[column] = high[column].greater(value);
        }
    }
    match k % 4 {
        1 => high[0] = T::INFINITY,
        2 => low[0] = -T::INFINITY,
        _ => {}
    }
    let is_inside = |&row: &usize| {
        (0..query.len()).all(|column| (low[column]..=high[column]).contains(&points[row][column]))
    };
    let expected = Vec::from_iter((0..points.len()).filter(is_inside));
    prop_assert_eq!(index.in_box(&low, &high)?, expected, "the box from {:?} to {:?}", low, high);
    Ok(())
}
