//! Cross-validation and grids, against scikit-learn and against fitting every fold separately.

use knn_eval::{
    Classifier, Error, Folds, Grid, ModelError, Points, RegressionScores, Regressor, Scale, Ties,
    Weights, cross_validate, train_and_test,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// 90 rows with columns of very different sizes, a target and a noisy label.
fn sample() -> (Points<f64>, Vec<f64>, Vec<u8>) {
    let row = |i: f64| {
        let third = (i * 53.0 % 101.0).powi(2) / 1000.0;
        [i * i * 37.0 % 1009.0 / 7.0, i * i * i * 11.0 % 997.0 * 13.0, third]
    };
    let rows: Vec<_> = (0..90).map(f64::from).map(row).collect();
    let targets: Vec<_> = rows.iter().map(|[a, b, c]| a / 10.0 + b / 1000.0 - c).collect();
    let label = |(y, i)| ((y + 20.0 + f64::from(i % 5)) / 7.0) as u8 % 3;
    let labels = targets.iter().zip(0..).map(label).collect();
    (Points::from_rows(&rows).unwrap(), targets, labels)
}

fn counting(rows: u32) -> Points<f64> {
    Points::new((0..rows).map(f64::from).collect(), 1).unwrap()
}

fn pick<V: Copy>(values: &[V], rows: &[usize]) -> Vec<V> {
    rows.iter().map(|&row| values[row]).collect()
}

fn ten_places(value: f64) -> f64 {
    (value * 1e10).round() / 1e10
}

/// The figures are from `cross_val_predict` on a pipeline, in scikit-learn 1.9.
#[test]
fn pooled_scores_equal_scikit_learns() {
    use Weights::{Distance, Uniform};
    let (points, targets, labels) = sample();
    for (scale, weights, errors, scores) in [
        (Scale::MinMax, Uniform, [29, 27], [1.60658248, 1.2565400794, 0.9431577247]),
        (Scale::Symmetric, Distance, [28, 28], [1.456372353, 1.1489500185, 0.9532899586]),
        (Scale::Standard, Uniform, [28, 28], [1.5754436347, 1.2318400794, 0.9453398096]),
        (Scale::Standard, Distance, [26, 27], [1.4417375806, 1.1382628997, 0.9542240002]),
        (Scale::None, Distance, [58, 51], [6.0677462125, 4.9384038014, 0.1891879101]),
    ] {
        let params = Classifier::params().k(4).scale(scale).weights(weights).ties(Ties::Lowest);
        let found = [Folds::stratified(7).unshuffled(), Folds::leave_one_out()]
            .map(|folds| cross_validate(&params, &points, &labels, folds).unwrap());
        assert_eq!(found.map(|found| found.confusion().errors()), errors, "{scale}, {weights}");

        let params = Regressor::params().k(4).scale(scale).weights(weights);
        let found = cross_validate(&params, &points, &targets, Folds::plain(7).unshuffled());
        let RegressionScores { rmse, mae, r2, .. } = *found.unwrap().scores();
        assert_eq!([rmse, mae, r2.unwrap()].map(ten_places), scores, "{scale}, {weights}");
    }
}

/// The figures are from `GridSearchCV`, in scikit-learn 1.9.
#[test]
fn a_grid_equals_scikit_learns() {
    let (points, _, labels) = sample();
    let grid = Grid::new(Classifier::params().ties(Ties::Lowest)).k([30, 1, 2, 5, 9, 5]);
    let tuning = grid.search(&points, &labels, Folds::stratified(7).unshuffled()).unwrap();
    let scores: Vec<_> = tuning.trials().iter().map(|trial| ten_places(trial.score)).collect();
    assert_eq!(scores, [0.6675824176, 0.6465201465, 0.7014652015, 0.6785714286, 0.5457875458]);
    assert_eq!(tuning.best().k, 5);
}

#[test]
fn the_lowest_rmse_is_best() {
    // On a line, the rows on both sides average to the truth.
    let (points, grid) = (counting(20), Grid::new(Regressor::params()).k(1..=3));
    let tuning = grid.search(&points, points.as_slice(), Folds::leave_one_out()).unwrap();
    assert_eq!((tuning.best().k, tuning.best().score), (2, 0.15));
}

#[test]
fn k_past_a_fold_is_an_error_unless_it_is_the_default() {
    let (points, labels, folds) = (counting(10), [0; 10], Folds::plain(2));
    let error = Some(Error::KPastFold { k: 6, rows: 5 });
    assert_eq!(cross_validate(&Classifier::params().k(6), &points, &labels, folds).err(), error);
    let search = |grid: Grid<_, _>| grid.search(&points, &labels, folds);
    let grid = Grid::new(Classifier::params());
    assert_eq!(search(grid.clone().k(1..=6)).err(), error);
    assert_eq!(search(grid.clone().k(0..=2)).err(), Some(ModelError::ZeroK.into()));
    assert_eq!(search(grid.clone().k(1..)).err(), Some(Error::GridSize));
    assert_eq!(search(grid.clone().k([])).err(), Some(Error::GridSize));
    assert_eq!(search(grid).unwrap().best().k, 5);
}

#[test]
fn held_out_rows_have_no_part_in_choosing_k() {
    let (points, targets, _) = sample();
    let (folds, holdout) = (Folds::plain(5), Folds::holdout(0.3).unshuffled());
    let grid = Grid::new(Regressor::params());
    let (tuning, tested) = grid.search_and_test(&points, &targets, folds, holdout).unwrap();

    let [train, test] = [0..63, 63..90].map(|rows| points.select(&Vec::from_iter(rows)).unwrap());
    assert_eq!(tuning, grid.search(&train, &targets[..63], folds).unwrap());
    let model = Regressor::params().k(tuning.best().k).fit(&train, &targets[..63]).unwrap();
    assert_eq!(tested.predictions(), model.predict(&test).unwrap());
    let several = grid.search_and_test(&points, &targets, folds, folds);
    assert_eq!(several.err(), Some(Error::NotOneSplit { folds: 5 }));
}

#[test]
fn a_class_unseen_in_training_counts_as_an_error() {
    let (params, points) = (Classifier::params().k(1), counting(2));
    let result = train_and_test(&params, (&points, &["b", "c"]), (&points, &["a", "c"])).unwrap();
    assert!(result.predictions().eq(&["b", "c"]));
    assert!(result.confusion().matrix().eq([[0, 1, 0], [0, 0, 0], [0, 0, 1]]));
    let short = train_and_test(&params, (&points, &["b", "c"]), (&points, &["a"]));
    assert_eq!(short, Err(Error::TestRows(ModelError::TargetCount { rows: 2, targets: 1 })));
}

#[test]
fn an_error_in_a_fold_names_the_row_of_the_data() {
    let points = Points::new(vec![0.0, 1.0, 2.0, 3.0, 1e200, 5.0], 1).unwrap();
    for scale in [Scale::None, Scale::MinMax] {
        for folds in [Folds::plain(3), Folds::leave_one_out()] {
            let params = Classifier::params().k(1).scale(scale);
            let error = cross_validate(&params, &points, &[0; 6], folds).unwrap_err();
            assert!(error.to_string().starts_with("row 4, column 0: 1e200"), "{error}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    /// Small whole numbers give duplicates, ties, and extremes both shared and held alone.
    #[test]
    fn shortcuts_equal_fitting_each_fold_and_each_k(
        rows in vec(([0..3_u8, 0..8, 0..40], 0..4_u8), 9..20),
        scale in select(Scale::ALL),
        weights in select(Weights::ALL),
        ties in select(Ties::ALL),
        folds in select(vec![Folds::leave_one_out(), Folds::plain(3), Folds::holdout(0.3)]),
    ) {
        let points = Points::new(rows.iter().flat_map(|row| row.0.map(f32::from)).collect(), 3)?;
        let labels: Vec<_> = rows.iter().map(|row| row.1).collect();
        let targets: Vec<_> = labels.iter().copied().map(f64::from).collect();
        let vote = Classifier::params().scale(scale).weights(weights).ties(ties);
        let mean = Regressor::params().scale(scale).weights(weights);
        let tuning = Grid::new(vote.clone()).k([1, 2, 5]).search(&points, &labels, folds)?;

        for trial in tuning.trials() {
            let (vote, mean) = (vote.clone().k(trial.k), mean.clone().k(trial.k));
            let pooled = cross_validate(&mean, &points, &targets, folds)?;
            let mut expected = Vec::new();
            for (fold, (train, test)) in folds.split(rows.len())?.iter().enumerate() {
                let (known, queries) = (points.select(&train)?, points.select(test)?);
                let model = vote.fit(&known, &pick(&labels, &train))?;
                let right = test.iter().filter(|&&row| model.predict_one(points.row(row)) == Ok(&labels[row]));
                prop_assert_eq!(trial.fold_scores[fold], right.count() as f64 / test.len() as f64);
                let means = mean.fit(&known, &pick(&targets, &train))?.predict(&queries)?;
                expected.extend(test.iter().copied().zip(means));
            }
            expected.sort_by_key(|&(row, _)| row);
            let (tested, means): (Vec<_>, Vec<_>) = expected.into_iter().unzip();
            prop_assert_eq!((pooled.rows(), pooled.predictions()), (&tested[..], &means[..]));
        }
    }
}
