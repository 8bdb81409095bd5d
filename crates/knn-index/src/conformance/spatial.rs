//! Checks the queries that are made of others: the nearest within a radius, sets of rows, counts and
//! pairs. What they should give is worked out here, from the linear scan's plain lists.

use knn_metric::{Float, Points};
use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;

use super::difference::{Exact, List, list, lists, same_list, same_lists};
use crate::search::{Index, Neighbor, RowSet, Search, pairs};

/// All pairs of a larger index would take too long.
const MOST_PAIRED: usize = 400;

pub(super) fn compare<T: Float>(
    index: &dyn Index<T>,
    scan: &dyn Index<T>,
    queries: &Points<T>,
    k: usize,
    radius: T,
) -> TestCaseResult {
    let within = Search::within(radius);
    // Queries that every index refuses are compared elsewhere.
    let Ok(near) = lists(scan.search_batch(queries, within)) else { return Ok(()) };
    let first = queries.rows().next();

    // An unordered answer has the same rows and distances, so it is compared in the order of the rows.
    let by_row = |mut lists: Vec<List<T>>| {
        lists.iter_mut().for_each(|list| list.sort_by_key(|found| found.0.row));
        Ok(lists)
    };
    let unordered = lists(index.search_batch(queries, within.unordered()))?;
    same_lists(&by_row(unordered), &by_row(near.clone()), format_args!("an unordered search"))?;

    let few = [1, k / 2, k + 3][scan.len() % 3];
    let cut: Vec<List<T>> = near.iter().map(|list| list[..few.min(list.len())].to_vec()).collect();
    same_lists(
        &lists(index.search_batch(queries, within.unordered().at_most(few))),
        &Ok(cut.clone()),
        format_args!("a search for at most {few}"),
    )?;
    if let Some(query) = first {
        same_list(
            &list(index.search(query, within.at_most(few))?),
            &cut[0],
            format_args!("a search for at most {few}"),
        )?;
        prop_assert_eq!(index.count(query, within)?, near[0].len(), "one count");
    }
    prop_assert_eq!(index.count_batch(queries, within)?, lengths(&near), "counts");

    prop_assert_eq!(index.count_batch(queries, within.at_most(few))?, lengths(&cut), "cut counts");

    // Each query's radius has one of its neighbours exactly on the edge.
    let middle = |list: &List<T>| list.get(list.len() / 2).map_or(radius, |found| found.0.distance);
    let radii: Vec<T> = near.iter().map(middle).collect();
    let count =
        |list: &List<T>, radius: T| list.iter().filter(|found| found.0.distance <= radius).count();
    let counts: Vec<_> =
        near.iter().zip(&radii).map(|(list, &radius)| count(list, radius)).collect();
    prop_assert_eq!(
        index.count_batch(queries, Search::within_each(&radii))?,
        counts,
        "{:?}",
        radii
    );
    let radii = &radii[..radii.len().min(6)];
    let total = |&radius: &T| near.iter().map(|list| count(list, radius) as u64).sum();
    let totals: Vec<u64> = radii.iter().map(total).collect();
    prop_assert_eq!(
        pairs::count(index, queries, Search::within_each(radii).unordered())?,
        totals,
        "{:?}",
        radii
    );

    // Small whole weights add up without rounding, in any order.
    let weight = |row: usize| (row * 7 % 11) as f64 - 3.0;
    let weights = Vec::from_iter((0..queries.len().max(scan.len())).map(weight));
    let weighed = |list: &List<T>, radius: T| -> f64 {
        list.iter().filter(|it| it.0.distance <= radius).map(|it| weight(it.0.row)).sum()
    };
    let total = |&radius: &T| {
        near.iter().zip(&weights).map(|(list, own)| own * weighed(list, radius)).sum()
    };
    let weights = [&weights[..queries.len()], &weights[..scan.len()]];
    prop_assert_eq!(
        pairs::count_weighted(index, queries, weights, Search::within_each(radii))?,
        radii.iter().map(total).collect::<Vec<f64>>(),
        "weighted counts within {:?}",
        radii
    );

    // A set gives what a function does, both before and after it has built an index of its own.
    let every = [1, 2, 9, 300][(k + scan.len()) % 4];
    let allowed = |row: usize| row % every == k % every || (every == 1 && row > 0);
    let set = RowSet::from_list(index, (0..scan.len()).filter(|&row| allowed(row)))?;
    let search = [Search::nearest(k), within, within.at_most(few)][k % 3];
    let expected = lists(scan.search_batch(queries, search.among(&allowed)))?;
    if let Some(query) = first {
        same_list(
            &list(index.search(query, search.among_rows(&set))?),
            &expected[0],
            format_args!("a search in a set"),
        )?;
    }
    same_lists(
        &lists(index.search_batch(queries, search.among_rows(&set))),
        &Ok(expected.clone()),
        format_args!("a search in a set"),
    )?;
    prop_assert_eq!(
        index.count_batch(queries, search.among_rows(&set))?,
        lengths(&expected),
        "in a set"
    );
    let own = scan.len() / 2..scan.len().min(scan.len() / 2 + 8);
    let expected = lists(scan.search_rows(own.clone(), search.among(&allowed)))?;
    same_lists(
        &lists(index.search_rows(own.clone(), search.among_rows(&set))),
        &Ok(expected.clone()),
        format_args!("a search in a set"),
    )?;
    prop_assert_eq!(
        index.count_rows(own, search.among_rows(&set))?,
        lengths(&expected),
        "in a set"
    );

    if scan.len() <= MOST_PAIRED {
        let (mut expected, all) = (Vec::new(), scan.search_rows(0..scan.len(), within)?);
        for (first, list) in all.iter().enumerate() {
            let higher = list.iter().filter(|neighbor| neighbor.row > first);
            expected.extend(higher.map(|neighbor| (first, Exact(neighbor))));
        }
        let higher = index.count_rows(0..scan.len(), pairs::once_each(within)?)?;
        prop_assert_eq!(higher.iter().sum::<usize>(), expected.len(), "counted pairs");
        let mut unordered = pairs::unordered(index, within)?.concat();
        let rows_of = |(first, second): &(usize, Exact<T>)| [*first as u32, second.0.row as u32];
        let mut rows = Vec::from_iter(expected.iter().map(rows_of));
        unordered.sort_unstable();
        rows.sort_unstable();
        prop_assert_eq!(unordered, rows, "unordered pairs within {}", radius);
        let in_set = k % 2 == 1;
        expected.retain(|&(first, second)| !in_set || (allowed(first) && allowed(second.0.row)));
        let found =
            pairs::list(index, None, if in_set { within.among_rows(&set) } else { within })?;
        let found = found.iter().map(|pair| {
            (pair.first, Exact(Neighbor { row: pair.second, distance: pair.distance }))
        });
        prop_assert_eq!(Vec::from_iter(found), expected, "pairs within {}", radius);
    }
    Ok(())
}

fn lengths<T>(lists: &[List<T>]) -> Vec<usize> {
    lists.iter().map(Vec::len).collect()
}
