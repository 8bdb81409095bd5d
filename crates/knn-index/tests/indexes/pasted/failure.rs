{
    let points = knn_index::Points::<f32>::new(vec![
        85.0,
        86.0,
    ], 1).unwrap();
    let metric = std::sync::Arc::new("euclidean".parse::<knn_index::BuiltinMetric>().unwrap());
    let query = [-0.5];
    let index = build(&points, metric).unwrap();
    let found = knn_index::Index::search(&*index, &query, knn_index::Search::nearest(1));
    let found = Vec::from_iter(found.unwrap().iter().map(|it| (it.row, it.distance)));
    // The index gave [(1, 85.5)].
    assert_eq!(found, [(0, 85.5)]);
}
