//! Scores, on plain slices.

use knn_eval::{Confusion, Error, ModelError, RegressionScores};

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
