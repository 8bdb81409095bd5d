//! The conveniences around a search: results, clones, subsets, and kinds of query and metric.

use std::sync::Arc;

use knn_index::part::Part;
use knn_index::structure::{repays_threads, search_entered, stored_rows};
use knn_index::{
    BuiltinMetric, Cosine, Error, Euclidean, Index, IndexKind, KdTree, LinearScan, MetricError,
    Neighbor, Neighbors, Points, RowSet, Search, metric, pairs,
};

use crate::uniform;

#[test]
fn results_are_iterated_extended_and_taken_apart() {
    let tree = KdTree::build(&Points::new(vec![0.0, 1.0, 5.0], 1).unwrap(), Euclidean).unwrap();
    let mut found = tree.search_rows(0..3, Search::nearest(1)).unwrap();
    let mut copy = Neighbors::default();
    for list in &found {
        copy.push(list);
    }
    assert_eq!(copy, found.clone());

    found.push([]);
    found.push([Neighbor { row: 7, distance: -2.0 }]);
    let parts = (vec![1, 0, 1, 7], vec![1.0, 1.0, 4.0, -2.0], vec![0, 1, 2, 3, 3, 4]);
    assert_eq!(found.clone().into_parts(), parts);
    assert_eq!(Neighbors::from_parts(parts.0, parts.1, parts.2), Ok(found));
}

#[test]
fn lists_of_the_wrong_shape_are_refused() {
    for (values, starts) in
        [(2, &[][..]), (2, &[1, 2]), (2, &[0, 1]), (2, &[0, 2, 1, 2]), (1, &[0, 2])]
    {
        let lists = Neighbors::from_parts(vec![0, 1], vec![0.0; values], starts.into());
        assert_eq!(lists, Err(Error::Lists), "{starts:?}");
    }
}

#[test]
fn a_boxed_index_is_cloned_and_shared_and_tells_its_kind() {
    let (points, search) = (uniform::<f32>(300, 3, 1), Search::nearest(4));
    for &kind in IndexKind::ALL {
        let index = kind.build(&points, Cosine).unwrap();
        let (expected, copy) = (index.search_rows(0..300, search), index.clone());
        drop(index);
        let shared: Arc<dyn Index<f32>> = copy.into();
        assert_eq!(shared.search_rows(0..300, search), expected);
        assert_eq!(shared.dimension(), 3);
        assert_eq!(shared.kind() == Some(kind), kind != IndexKind::Auto);
    }
}

#[test]
fn an_index_of_chosen_rows_has_the_distance_bits_of_its_source() {
    let (points, queries) = (uniform::<f32>(200, 3, 1), uniform(5, 3, 2));
    let chosen = Vec::from_iter((0..200).rev().step_by(3));
    let is_chosen = |row| chosen.contains(&row);
    for name in ["cosine", "mahalanobis", "minkowski:2:1:4:9"] {
        for kind in IndexKind::ALL {
            let source = kind.build(&points, name.parse::<BuiltinMetric>().unwrap()).unwrap();
            let subset = kind.build_from(&*source, &chosen, 5).unwrap();
            let expected =
                source.search_batch(&queries, Search::nearest(4).among(&is_chosen)).unwrap();
            let found = subset.search_batch(&queries, Search::nearest(4)).unwrap();
            assert_eq!(found.distances(), expected.distances(), "{kind}, {name}");
            assert!(found.rows().iter().map(|&row| &chosen[row]).eq(expected.rows()));

            let stored = stored_rows(&*source, 10..20).unwrap();
            let given = Points::from_slice(points.range(10..20), 3).unwrap();
            let search = Search::nearest(2);
            assert_eq!(
                search_entered(&*subset, &stored, search),
                subset.search_batch(&given, search)
            );
            assert!(search_entered(&*subset, &stored[1..], search).is_err());
            let missing = MetricError::NoSuchRow { row: 200, rows: 200 };
            assert_eq!(kind.build_from(&*source, &[200], 1).err(), Some(missing.into()));
        }
    }
}

#[test]
fn stored_rows_are_the_same_whether_few_or_all_are_asked_for() {
    let points = uniform::<f64>(1000, 2, 1);
    for kind in [IndexKind::KdTree, IndexKind::BallTree, IndexKind::ClassicKdTree] {
        let index = kind.build(&points, Euclidean).unwrap();
        let before = index.memory();
        assert_eq!(stored_rows(&*index, 0..1000).unwrap(), points.as_slice());
        for row in 0..999 {
            assert_eq!(stored_rows(&*index, row..row + 2).unwrap(), points.range(row..row + 2));
        }
        assert_eq!(index.memory(), before);
    }
}

#[test]
fn a_loop_over_a_kd_tree_allocates_nothing() {
    let (points, queries) = (uniform::<f32>(5000, 2, 1), uniform::<f32>(200, 2, 2));
    for name in ["euclidean", "manhattan", "chebyshev", "cosine", "haversine"] {
        let tree = KdTree::build(&points, name.parse::<BuiltinMetric>().unwrap()).unwrap();
        for k in [1, 10, 16] {
            let mut found = Vec::new();
            let mut search_all = || {
                for query in queries.rows() {
                    tree.search_into(query, Search::nearest(k), &mut found).unwrap();
                }
            };
            search_all();
            assert_eq!(allocation_counter::measure(search_all).count_total, 0, "{name}, k = {k}");
        }
    }
}

#[test]
fn a_closure_is_a_metric_and_any_row_a_query() {
    let second_column = metric::from_fn(|a: &[f64], b| (a[1] - b[1]).abs());
    let points = Points::from_rows(&[[0.0, 9.0], [50.0, 1.0]]).unwrap();
    let index = IndexKind::Auto.build(&points, second_column).unwrap();
    let expected = Ok(vec![Neighbor { row: 1, distance: 1.0 }]);
    assert_eq!(index.search_point(&vec![0.0, 0.0], Search::nearest(1)), expected);
    #[cfg(feature = "nalgebra")]
    assert_eq!(index.search_point(&nalgebra::Point2::new(0.0, 2.0), Search::nearest(1)), expected);
}

#[test]
fn an_error_names_a_long_metric_briefly() {
    #[derive(Debug)]
    struct Table(Vec<f64>);
    impl knn_index::Metric<f64> for Table {
        fn distance(&self, a: &[f64], _: &[f64]) -> f64 {
            self.0[a[0] as usize]
        }
    }
    let error = KdTree::build(&uniform(3, 1, 1), Table(vec![0.5; 10_000])).unwrap_err().to_string();
    assert!(error.contains("Table([0.5") && error.len() < 200, "{error}");
}

#[test]
fn a_part_gives_reduced_distances_and_refuses_a_metric_that_learns() {
    let points = Points::from_rows(&[[0.0, 2.0], [3.0, 0.0], [1.0, 1.0]]).unwrap();
    let queries = Points::from_rows(&[[5.0, 0.0]]).unwrap();
    let part = Part::search(&points.select(&[0, 1]).unwrap(), &queries, 5, Cosine).unwrap();
    assert_eq!(
        (part.neighbors.distances(), &*part.reduced_distances),
        (&[0.0, 1.0][..], &[0.0, 2.0][..])
    );
    let learning = Part::search(&points, &queries, 1, "mahalanobis".parse().unwrap());
    assert_eq!(learning.err(), Some(Error::LearningMetric { metric: "mahalanobis".into() }));
}

#[test]
fn threads_are_repaid_by_much_work_that_can_be_divided() {
    let (points, search) = (uniform::<f32>(100_000, 3, 1), Search::nearest(1));
    let tree = KdTree::build(&points, Euclidean).unwrap();
    let scan = LinearScan::build(&points, Euclidean).unwrap();
    assert!(!repays_threads(&tree, 100, search) && repays_threads(&tree, 10_000, search));
    assert!(!repays_threads(&scan, 1, search) && repays_threads(&scan, 100, search));
}

#[test]
fn pairs_within_one_set_take_one_radius_and_no_k() {
    let tree = KdTree::build(&Points::new(vec![0.0, 1.0], 1).unwrap(), Euclidean).unwrap();
    let within = Search::within(1.0);
    for search in [Search::nearest(1), within.at_most(1), Search::within_each(&[1.0, 1.0])] {
        assert_eq!(pairs::list(&tree, None, search), Err(Error::PairsNeedRadius));
    }
    let cut_later = pairs::once_each(within).unwrap().at_most(1);
    assert_eq!(tree.search_rows(0..2, cut_later), Err(Error::PairsNeedRadius));
}

#[test]
fn a_set_of_rows_must_fit_its_index() {
    let tree =
        |values: &[f64]| KdTree::build(&Points::from_slice(values, 1).unwrap(), Euclidean).unwrap();
    let (short, rising, falling) = (tree(&[0.0]), tree(&[0.0, 1.0, 2.0]), tree(&[2.0, 1.0, 0.0]));
    let misfit = Error::RowSetLength { made_for: 3, rows: 1 };
    assert!(RowSet::from_list(&rising, [3]).is_err());
    assert!(RowSet::from_list(&rising, 0..usize::MAX).is_err());
    assert_eq!(RowSet::from_mask(&short, &[true; 3]).err(), Some(misfit.clone()));

    let last = RowSet::from_mask(&rising, &[false, false, true]).unwrap();
    let search = Search::nearest(1).among_rows(&last);
    assert_eq!(rising.search(&[0.0], search).unwrap()[0].distance, 2.0);
    // Another index of the same length must not be answered from the set's copy of the first one's rows.
    assert_eq!(falling.search(&[0.0], search).unwrap()[0].distance, 0.0);
    assert_eq!(short.search(&[0.0], search), Err(misfit));
}
