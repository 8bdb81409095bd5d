//! Scores on plain slices, and the class that average precision takes as positive.

use knn_eval::score::{ClassScores, Ranking, average_precision};
use knn_eval::{
    Confusion, Error, Evaluator, Folds, Grid, ModelError, Params, Points, RegressionScores, Score,
    Targets, log_loss, roc_auc,
};

#[test]
fn the_matrix_has_a_row_for_each_true_class() {
    let confusion = Confusion::new(b"bbbaa", b"bacaa").unwrap();
    assert_eq!(confusion.classes(), b"abc");
    assert!(confusion.matrix().eq([[2, 0, 0], [1, 1, 1], [0, 0, 0]]));
    assert_eq!((confusion.rows(), confusion.errors()), (5, 2));
    assert_eq!((confusion.error_rate(), confusion.accuracy()), (0.4, 0.6));
    assert_eq!([b'a', b'c', b'z'].map(|truth| confusion.count(&truth, &b'a')), [2, 0, 0]);
}

#[test]
fn a_class_that_never_occurs_has_no_recall() {
    let classes = Confusion::new(b"bbbaa", b"bacaa").unwrap().per_class();
    let each = |score: fn(&ClassScores) -> _| Vec::from_iter(classes.iter().map(score));
    assert_eq!(each(ClassScores::precision), [Some(2.0 / 3.0), Some(1.0), Some(0.0)]);
    assert_eq!(each(ClassScores::recall), [Some(1.0), Some(1.0 / 3.0), None]);
    assert_eq!(each(ClassScores::f1), [Some(0.8), Some(0.5), Some(0.0)]);
    assert_eq!(ClassScores::macro_average(&classes, ClassScores::f1), Some(1.3 / 3.0));
    assert_eq!(ClassScores::balanced_accuracy(&classes), Some(2.0 / 3.0));
}

#[test]
fn probabilities_are_scored_on_plain_slices() {
    // Of the 6 pairs, 3 are in order and 2 are tied.
    let positive = [true, false, false, true, false];
    assert_eq!(roc_auc(&positive, &[0.0, 0.0, 0.0, 0.9, 0.5]), Ok(Some(4.0 / 6.0)));
    assert_eq!(roc_auc(&[true, true], &[0.1, 0.2]), Ok(None));
    assert_eq!(log_loss(&[0.5, 0.5]), Ok(std::f64::consts::LN_2));
    assert!((log_loss(&[0.0]).unwrap() - 36.043_653_389).abs() < 1e-9);
    assert_eq!(log_loss(&[0.5, 1.5]), Err(Error::Probability { row: 1, value: 1.5 }));
}

#[test]
fn scores_print_as_they_parse() {
    for name in Score::NAMES {
        assert_eq!(name.parse::<Score>().unwrap().to_string(), *name);
    }
    assert!("f2".parse::<Score>().is_err());
}

#[test]
fn a_hundred_thousand_classes_store_only_their_pairs() {
    let labels: Vec<_> = (0..=100_000).collect();
    let confusion = Confusion::new(&labels[1..], &labels[..100_000]).unwrap();
    assert_eq!((confusion.cells().len(), confusion.cells().next()), (100_000, Some((&1, &0, 1))));
}

#[test]
fn regression_scores_hold_in_any_unit() {
    for unit in [1.0, 2_f64.powi(900), 2_f64.powi(-900)] {
        let [truths, predictions] = [[0.0, 20.0], [1.0, 13.0]].map(|pair| pair.map(|y| y * unit));
        let scores = RegressionScores::new(&truths, &predictions).unwrap();
        assert_eq!((scores.rmse, scores.mae, scores.r2), (5.0 * unit, 4.0 * unit, Some(0.75)));
    }
}

#[test]
fn equal_truths_have_no_r2() {
    assert_eq!(RegressionScores::new(&[0.1; 10], &[0.2; 10]).unwrap().r2, None);
}

#[test]
fn unusable_pairs_are_named() {
    assert_eq!(Confusion::<u8>::new(&[], &[]), Err(Error::NothingToScore));
    let count = Error::PredictionCount { truths: 2, predictions: 1 };
    assert_eq!(RegressionScores::new(&[1.0, 2.0], &[1.0]), Err(count));
    let target = ModelError::Target { row: 0, value: f64::INFINITY };
    assert_eq!(RegressionScores::new(&[1.0], &[f64::INFINITY]), Err(target.into()));
}

#[track_caller]
fn assert_near(found: Option<f64>, expected: f64) {
    assert!(found.is_some_and(|found| (found - expected).abs() < 1e-12), "{found:?}, {expected}");
}

/// The figures here and below are from scikit-learn.
#[test]
fn average_precision_takes_tied_rows_together() {
    let positive = Vec::from_iter((0..40).map(|i| i % 3 == 0 || i % 7 == 0));
    let probabilities = Vec::from_iter((0..40).map(|i| f64::from(i * i % 11) / 10.0));
    assert_near(average_precision(&positive, &probabilities).unwrap(), 0.496_344_949_218_512);
    assert_near(roc_auc(&positive, &probabilities).unwrap(), 0.553_030_303_030_303);
    assert_eq!(average_precision(&[false, false], &[0.1, 0.2]), Ok(None));
    assert_eq!(average_precision(&[true, true], &[0.0, 0.2]), Ok(Some(1.0)));
    assert_eq!(average_precision(&[true], &[2.0]), Err(Error::Probability { row: 0, value: 2.0 }));
}

#[test]
fn the_curves_have_a_point_for_each_threshold() {
    let ranking =
        Ranking::new(&[true, false, false, true, false], &[0.0, 0.0, 0.0, 0.9, 0.5]).unwrap();
    assert!(ranking.cutoffs().iter().map(|cutoff| cutoff.threshold).eq([0.9, 0.5, 0.0]));
    assert_eq!(
        ranking.roc_curve().unwrap(),
        [[0.0, 0.0], [0.0, 0.5], [1.0 / 3.0, 0.5], [1.0, 1.0]]
    );
    assert_eq!(ranking.precision_recall_curve().unwrap(), [[0.5, 1.0], [0.5, 0.5], [1.0, 0.4]]);
    let negatives = Ranking::new(&[false], &[0.5]).unwrap();
    assert_eq!((negatives.roc_curve(), negatives.precision_recall_curve()), (None, None));
}

/// Sixty rows of one column, with their classes and six folds of consecutive rows.
fn study(class: fn(u32) -> u32) -> (Points<f64>, Targets, Folds) {
    let values = (0..60).map(|i| f64::from(i * i * i % 1009) + f64::from(i * i) / 9973.0);
    let classes = Targets::classes(&Vec::from_iter((0..60).map(class)));
    (Points::new(values.collect(), 1).unwrap(), classes, Folds::plain(6).unshuffled())
}

#[test]
fn the_rarer_class_is_positive_even_in_folds_where_it_is_the_commoner() {
    let (points, targets, folds) = study(|i| u32::from(i % 7 == 0 || (21..38).contains(&i)));
    let result = Evaluator::new(Params::new()).cross_validate(&points, &targets, &folds).unwrap();
    let [open, named]: [Score; 2] =
        ["average-precision", "average-precision:0"].map(|name| name.parse().unwrap());
    assert_eq!(result.positive_class(&open), Some(&targets.labels(0)[1]));
    assert_eq!(result.positive_class(&named), Some(&targets.labels(0)[0]));
    assert_near(result.score(&open), 0.357_131_960_335_622);
    assert_near(result.score(&named), 0.584_613_988_851_277);
    assert_near(result.baseline(&open), 23.0 / 60.0);

    // Nine of the third fold's ten rows are of the rarer class.
    let by_fold = result.fold_scores(&open);
    assert_near(by_fold.folds[2], 0.966_666_666_666_667);
    let grid = Grid::new(Params::new()).k([5]).score(open.with_positive_class(&targets));
    let tuning = grid.search(&points, &targets, &folds).unwrap();
    assert_eq!(tuning.best().scores, by_fold);
    assert_eq!(tuning.score().to_string(), "average-precision:1");
}

#[test]
fn of_equally_common_classes_the_larger_label_is_positive() {
    let score =
        Score::AveragePrecision(None).with_positive_class(&Targets::classes(&["yes", "no"]));
    assert_eq!(score.to_string(), "average-precision:yes");
}

#[test]
fn among_three_classes_average_precision_is_of_each_against_the_rest() {
    let (points, targets, folds) = study(|i| i * i % 7 % 3);
    let result = Evaluator::new(Params::new()).cross_validate(&points, &targets, &folds).unwrap();
    assert_near(result.score(&Score::AveragePrecision(None)), 0.320_866_475_096_636);
    assert_near(result.score(&"average-precision:2".parse().unwrap()), 0.260_006_971_304_264);
    assert_eq!(result.positive_class(&Score::Accuracy), None);
}
