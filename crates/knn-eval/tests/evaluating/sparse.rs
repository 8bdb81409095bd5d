//! Evaluation and tuning on sparse rows and on texts.

use knn_eval::model::table::Tokens;
use knn_eval::{
    BuiltinMetric, Cosine, Evaluator, Folds, Grid, Manhattan, Params, Scale, Score, SparsePoints,
    Table, Targets, Weights,
};

fn sets() -> (SparsePoints<f64>, Targets) {
    let row = |i: u32| (0..i % 4).map(move |j| ((i * i + 7 * j) % 53, 1.0));
    let numbers = Vec::from_iter((0..90).map(|i| f64::from(i * 31 % 17)));
    (SparsePoints::from_rows((0..90).map(row), 53).unwrap(), Targets::numbers(numbers).unwrap())
}

#[test]
fn a_grid_scores_sparse_rows_as_it_scores_dense_ones() {
    let (points, targets) = sets();
    let grid =
        Grid::new(Params::new().scale(Scale::None)).metrics([BuiltinMetric::Jaccard, Manhattan]);
    let grid = grid.weights([Weights::Uniform, Weights::Triangular]);
    for folds in [Folds::stratified(3), Folds::leave_one_out()] {
        let found = grid.search(&points, &targets, &folds).unwrap();
        let expected = grid.search(&points.to_dense().unwrap(), &targets, &folds).unwrap();
        assert_eq!(found.trials().len(), 120);
        for (found, expected) in found.trials().iter().zip(expected.trials()) {
            assert!((found.scores.mean.unwrap() - expected.scores.mean.unwrap()).abs() < 1e-12);
        }
    }
}

#[test]
fn an_automatic_grid_tries_three_metrics_on_sparse_rows_and_scales_nothing() {
    let (points, targets) = sets();
    let tuning =
        Grid::auto(Params::new()).search(&points, &targets, &Folds::stratified(3)).unwrap();
    let mut tried = Vec::from_iter(tuning.trials().iter().map(|it| (&*it.metric, it.scale)));
    tried.dedup();
    assert_eq!(tried, ["cosine", "euclidean", "manhattan"].map(|metric| (metric, Scale::None)));
}

#[test]
fn each_fold_learns_its_own_vocabulary() {
    // Among the training rows, red is the rarer word, and so decides. With the test rows it would be
    // the commoner one.
    let texts = ["red", "wine", "wine cork", "red wine", "red wine", "red red wine wine"];
    let mut texts = texts.to_vec();
    texts.extend(["red"; 3]);
    let table = Table::<f64>::texts(&texts, Tokens::Words).unwrap();
    let targets = Targets::numbers([1.0, 5.0, 5.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]).unwrap();
    let folds = Folds::given(vec![(vec![0, 1, 2], (3..9).collect())]);
    let evaluator = Evaluator::new(Params::new().k(1).metric(Cosine));
    assert_eq!(
        evaluator.cross_validate(&table, &targets, &folds).unwrap().score(&Score::Mae),
        Some(0.0)
    );
}
