//! Neighbours that come in blocks, in parts, or from given distances.

use knn_model::{
    Blocks, BuiltinMetric, Error, IndexKind, MetricError, Neighborhood, Neighborhoods, Part, Points,
};

use crate::line;

#[test]
fn blocks_join_up_and_number_a_bad_query_in_the_whole() {
    let mut values = Vec::from_iter((0..4000).map(f64::from));
    let index = IndexKind::KdTree.build(&line(&values), BuiltinMetric::Euclidean).unwrap();
    let search = |queries: Option<&[f64]>, radius| {
        let blocks = Blocks::search(&*index, queries, Neighborhood::Within(radius));
        blocks.map(|block| Ok(block?.rows().to_vec())).collect::<Result<Vec<_>, Error>>()
    };
    let blocks = search(Some(&values), 0.0).unwrap();
    assert!(blocks.len() > 1);
    assert_eq!(blocks.concat(), Vec::from_iter(0..4000));
    assert_eq!(search(None, 1.0).unwrap().concat()[..5], [1, 0, 2, 1, 3]);

    values[3999] = f64::INFINITY;
    let error = MetricError::NotFinite { row: 3999, column: 0, value: f64::INFINITY };
    assert_eq!(search(Some(&values), 0.0), Err(error.into()));
}

#[test]
fn picking_keeps_the_edge_of_a_radius_and_refuses_what_is_no_distance() {
    let pick = |list: [(u32, f64); 3]| {
        Neighborhoods::pick([list.into_iter()].into_iter(), Neighborhood::Within(2.0), None)
    };
    assert_eq!(pick([(7, 2.0), (3, 2.5), (9, -0.0)]).unwrap().rows(), [9, 7]);
    let error = Error::Distance { row: 0, distance: -1.0 };
    assert_eq!(pick([(7, 2.0), (3, -1.0), (9, 0.0)]).err(), Some(error));
}

#[test]
fn a_parts_ranks_tell_equal_distances_apart() {
    let points = Points::from_rows(&[[1.0, 1.0 / f64::from(1 << 26)], [1.0, 0.0]]).unwrap();
    let origin = Points::from_rows(&[[0.0, 0.0]]).unwrap();
    let part = Part::search(&points, &origin, 5, BuiltinMetric::Euclidean).unwrap();
    assert_eq!((part.neighbors.rows(), part.neighbors.distances()), (&[1, 0][..], &[1.0; 2][..]));
    assert_eq!(part.ranks, [1.0, 1.0 + f64::EPSILON]);

    let learned = Part::search(&points, &origin, 1, "mahalanobis".parse().unwrap());
    assert!(matches!(learned, Err(Error::LearningMetric { .. })));
}
