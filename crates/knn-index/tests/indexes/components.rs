//! Connected components equal a plain flood fill.

use knn_index::{
    BuiltinMetric, Cosine, Error, Euclidean, Index, IndexKind, KdTree, LinearScan, Manhattan,
    Points, Progress, Search, components,
};
use proptest::prelude::*;
use proptest::sample::select;

use crate::{config, noise, uniform};

fn flood_fill(scan: &dyn Index<f32>, radius: f32, allowed: &dyn Fn(usize) -> bool) -> Vec<usize> {
    let mut groups = vec![None; scan.len()];
    for lowest in 0..scan.len() {
        let mut open = Vec::from_iter(groups[lowest].is_none().then_some(lowest));
        groups[lowest].get_or_insert(lowest);
        while let Some(row) = open.pop().filter(|&row| allowed(row)) {
            for &near in scan.search_rows(row..row + 1, Search::within(radius)).unwrap().rows() {
                if allowed(near) && groups[near].is_none() {
                    groups[near] = Some(lowest);
                    open.push(near);
                }
            }
        }
    }
    groups.into_iter().flatten().collect()
}

/// Two rows in three lie in a few tight clusters, and the others are scattered around them. A coarse
/// lattice makes copies.
fn clusters(rows: usize, count: usize, lattice: f32, seed: u64) -> Points<f32> {
    let (centres, offsets) = (uniform::<f32>(count, 2, !seed), uniform::<f32>(rows, 2, seed));
    let coordinate = |row: usize, axis: usize| {
        let offset = offsets.row(row)[axis];
        let centre = centres.row(row * count / rows)[axis];
        let value = if row.is_multiple_of(3) { offset } else { centre / 4.0 + offset / 50.0 };
        (value * lattice).round() / lattice
    };
    Points::new((0..2 * rows).map(|at| coordinate(at / 2, at % 2)).collect(), 2).unwrap()
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn groups_equal_a_flood_fill(
        rows in 0..80_usize,
        lattice in select(&[2.0_f32, 8.0, 1e6][..]),
        metric in select(vec![Euclidean, Manhattan, Cosine, BuiltinMetric::InnerProduct]),
        kind in select(&[IndexKind::Auto, IndexKind::Linear, IndexKind::Inverted][..]),
        radius in select(&[0.0_f32, 0.001, 0.125, 0.25, 0.5][..]),
        is_filtered: bool,
        seed: u64,
    ) {
        let radius = if metric == BuiltinMetric::InnerProduct { -2.0 * radius } else { radius };
        let index = kind.build(&clusters(rows, 3, lattice, seed), metric)?;
        let allowed = |row: usize| !is_filtered || !row.is_multiple_of(4);
        let search = Search::within(radius);
        let search = if is_filtered { search.among(&allowed) } else { search };
        prop_assert_eq!(components::find(&*index, search)?, flood_fill(&*index, radius, &allowed));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..config(8) })]

    /// Crowds are only looked for between blocks, and it takes thousands of rows to make several.
    #[test]
    fn groups_with_crowds_equal_a_flood_fill(
        count in 1..8_usize,
        radius in 0.015..0.05_f32,
        kind in select(&[IndexKind::KdTree, IndexKind::Inverted][..]),
        seed: u64,
    ) {
        let points = clusters(5000, count, 1e4, seed);
        let index = kind.build(&points, Euclidean)?;
        let found = components::find(&*index, Search::within(radius))?;
        prop_assert!(found == flood_fill(&*index, radius, &|_| true));
    }
}

#[test]
fn copies_and_crowds_take_few_queries() {
    let rows = 200_000;
    for spread in [0.0, 0.1] {
        let values = noise(1).take(2 * rows).map(|value| value * spread);
        let tree = KdTree::build(&Points::new(values.collect(), 2).unwrap(), Euclidean).unwrap();
        let progress = Progress::new();
        let groups = components::find(&tree, Search::within(1.0).watch(&progress)).unwrap();
        assert!(groups == vec![0; rows]);
        assert!(progress.done() < 100, "{} queries", progress.done());
    }
}

#[test]
fn groups_need_one_valid_radius() {
    let scan = LinearScan::build(&uniform::<f32>(1, 2, 0), Euclidean).unwrap();
    assert_eq!(components::find(&scan, Search::nearest(1)), Err(Error::PairsNeedRadius));
    assert_eq!(components::find(&scan, Search::within(-1.0)), Err(Error::Radius { radius: -1.0 }));
}
