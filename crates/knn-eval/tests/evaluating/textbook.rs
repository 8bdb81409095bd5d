//! The fast evaluation equals the textbook's functions.

use knn_eval::model::textbook::classify;
use knn_eval::{Evaluator, Folds, Grid, Params, Points, Score, Targets, TiedRows, Ties, textbook};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::seeded;

/// Rows whose columns have very different units, each with one of three classes.
fn labelled_rows() -> impl Strategy<Value = (Vec<Vec<f64>>, Vec<u8>)> {
    let row = (0.0..1.0, -500.0..500.0).prop_map(|(a, b)| vec![a, b]);
    vec((row, 0..3_u8), 16..40).prop_map(|rows| rows.into_iter().unzip())
}

fn params() -> Params<f64> {
    Params::new().tied_rows(TiedRows::First).ties(Ties::Lowest)
}

/// The sum of the folds' error rates, times both possible sizes of a fold so that it is exact.
fn sum_of_fold_rates(rows: &[Vec<f64>], labels: &[u8], k: usize, count: usize) -> usize {
    let size = rows.len() / count;
    let mut sum = 0;
    for fold in textbook::folds(rows.len(), count) {
        let known_rows = [&rows[..fold.start], &rows[fold.end..]].concat();
        let known_labels = [&labels[..fold.start], &labels[fold.end..]].concat();
        let predict = |row: usize| classify(&known_rows, &known_labels, &rows[row], k).unwrap();
        let errors = fold.clone().filter(|&row| predict(row) != Some(labels[row])).count();
        sum += errors * size * (size + 1) / fold.len();
    }
    sum
}

#[test]
fn the_textbook_gives_what_is_worked_by_hand() {
    assert_eq!(textbook::error_rate(b"abab", b"abbb"), 0.25);
    assert_eq!(textbook::folds(7, 3), [0..3, 3..5, 5..7]);
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn cross_validation_has_the_textbooks_errors(
        (rows, labels) in labelled_rows(), k in 1..8_usize, count in 2..17_usize,
    ) {
        let (points, targets) = (Points::from_rows(&rows)?, Targets::classes(&labels));
        let folds = Folds::plain(count).unshuffled();
        let found = Evaluator::new(params().k(k)).cross_validate(&points, &targets, &folds)?;
        let rate = found.errors().map(|errors| errors as f64 / rows.len() as f64);
        prop_assert_eq!(rate, Some(textbook::cross_validate(&rows, &labels, k, count)?));
    }

    #[test]
    fn a_grid_chooses_the_textbooks_k((rows, labels) in labelled_rows(), count in 2..6_usize) {
        let (points, targets) = (Points::from_rows(&rows)?, Targets::classes(&labels));
        let candidates = [1, 2, 3, 5, 7];
        let grid = Grid::new(params()).k(candidates).score(Score::Accuracy);
        let tuning = grid.search(&points, &targets, &Folds::plain(count).unshuffled())?;
        let loss = |k: &usize| sum_of_fold_rates(&rows, &labels, *k, count);
        prop_assert_eq!(Some(tuning.best().k), candidates.into_iter().rev().min_by_key(loss));
        // The mean of the folds' error rates is that of all rows only if the folds are equally large.
        if rows.len().is_multiple_of(count) {
            let expected = textbook::choose_k(&rows, &labels, &candidates, count)?;
            prop_assert_eq!(Some(tuning.best().k), expected);
        }
    }
}
