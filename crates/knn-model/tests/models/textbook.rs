//! The fast model equals the textbook's functions.

use knn_model::prepare::Scaler;
use knn_model::{Classifier, IndexKind, Points, Regressor, Scale, TiedRows, Ties, textbook};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::seeded;

/// Rows of small whole numbers, which make many ties. The first two give every column a range of 4 or
/// 8, so that scaling rounds nothing and the ties are the same in both programs.
fn tied_rows() -> impl Strategy<Value = Vec<Vec<f64>>> {
    let row = (0..=4, 0..=8, -2..=2).prop_map(|(a, b, c)| [a, b, c].map(f64::from).to_vec());
    let corners = vec![vec![0.0, 0.0, -2.0], vec![4.0, 8.0, 2.0]];
    vec(row, 10..60).prop_map(move |rows| [corners.clone(), rows].concat())
}

fn query() -> impl Strategy<Value = Vec<f64>> {
    vec((-3..10).prop_map(f64::from), 3)
}

#[test]
fn the_textbook_gives_what_is_worked_by_hand() {
    assert_eq!(textbook::min_max(&[15.0, 7.0], &[(10.0, 30.0), (3.0, 3.0)]), [0.25, 0.0]);
    assert_eq!(textbook::vote(&['c', 'b', 'c', 'a', 'b']), Some('b'));
    assert_eq!(textbook::average(&[1.0, 2.0, 6.0]), Some(3.0));
    assert_eq!((textbook::vote::<char>(&[]), textbook::average(&[])), (None, None));
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn the_scaler_is_min_max_scaling(rows in vec(vec(-1e3..1e3, 3), 1..20), query in query()) {
        let scaler = Scaler::fit(Scale::MinMax, &Points::from_rows(&rows)?)?;
        let found = scaler.transform(&Points::from_rows(&[&query[..]])?)?;
        let expected = textbook::min_max(&query, &textbook::ranges(&rows));
        for (found, expected) in found.as_slice().iter().zip(expected) {
            // The scaler multiplies by the range's reciprocal, which is one rounding more.
            prop_assert!((found - expected).abs() <= 4.0 * f64::EPSILON * expected.abs());
        }
    }

    #[test]
    fn a_classifier_takes_the_textbooks_vote(
        rows in tied_rows(), labels in vec(0..3_u8, 62), query in query(), k in 1..10_usize,
        index in select(IndexKind::ALL),
    ) {
        let labels = &labels[..rows.len()];
        let params = Classifier::params().k(k).index(index).tied_rows(TiedRows::First);
        let model = params.ties(Ties::Lowest).fit(&Points::from_rows(&rows)?, labels)?;
        let expected = textbook::classify(&rows, labels, &query, k)?;
        prop_assert_eq!(Some(*model.predict_one(&query)?), expected);
    }

    #[test]
    fn a_regressor_takes_the_textbooks_average(
        rows in tied_rows(), targets in vec((-50..50).prop_map(f64::from), 62), query in query(),
        k in 1..10_usize,
    ) {
        let targets = &targets[..rows.len()];
        let params = Regressor::params().k(k).tied_rows(TiedRows::First);
        let model = params.fit(&Points::from_rows(&rows)?, targets)?;
        let expected = textbook::regress(&rows, targets, &query, k)?;
        prop_assert_eq!(Some(model.predict_one(&query)?), expected);
    }
}
