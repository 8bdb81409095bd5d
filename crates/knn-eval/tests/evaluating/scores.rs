//! Scores, on plain slices.

use knn_eval::score::ClassScores;
use knn_eval::{Confusion, Error, ModelError, RegressionScores, Score, log_loss, roc_auc};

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
