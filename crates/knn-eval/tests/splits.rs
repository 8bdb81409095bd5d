//! Splits, without a model.

use knn_eval::{Error, Folds};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn tests(folds: Folds, labels: &str) -> Vec<Vec<usize>> {
    folds.split_labels(labels.as_bytes()).unwrap().tests().map(Vec::from).collect()
}

#[test]
fn unshuffled_folds_are_those_of_scikit_learn() {
    let stratified = tests(Folds::stratified(3).unshuffled(), "CCCCCAAAABBB");
    assert_eq!(stratified, [[0, 1, 5, 9], [2, 3, 6, 10], [4, 7, 8, 11]]);
    let plain = tests(Folds::plain(3).unshuffled(), "ABABABA");
    assert_eq!(plain, [vec![0, 1, 2], vec![3, 4], vec![5, 6]]);
}

#[test]
fn an_unshuffled_holdout_takes_the_last_rows() {
    assert_eq!(tests(Folds::holdout(0.25).unshuffled(), "AAAABBBB"), [[6, 7]]);
    assert_eq!(tests(Folds::stratified_holdout(0.25).unshuffled(), "AAAABBBB"), [[3, 7]]);
    assert_eq!(tests(Folds::holdout(0.001).unshuffled(), "AAAABBBB"), [[7]]);
}

/// The rows are a record: if a platform or a new generator changes them, users' scores change.
#[test]
fn a_seed_fixes_the_shuffle() {
    assert_eq!(tests(Folds::holdout(0.4), "AAAAAAAAAA"), [[0, 3, 4, 7]]);
    assert_ne!(Folds::plain(2).seed(1).split(50), Folds::plain(2).split(50));
}

#[test]
fn impossible_splits_are_named() {
    assert_eq!(Folds::plain(1).split(9), Err(Error::TooFewFolds { folds: 1 }));
    assert_eq!(Folds::plain(10).split(9), Err(Error::TooManyFolds { folds: 10, rows: 9 }));
    assert_eq!(Folds::leave_one_out().split(1), Err(Error::TooManyFolds { folds: 2, rows: 1 }));
    for fraction in [0.0, 1.0, -0.5, f64::NAN] {
        assert!(matches!(Folds::holdout(fraction).split(9), Err(Error::Fraction { .. })));
    }
    for rows in [0, 1, 4] {
        let error = Error::NoTrainingRows { fraction: 0.9, rows };
        assert_eq!(Folds::holdout(0.9).split(rows), Err(error));
    }
    assert!(Folds::plain(2).split(usize::MAX).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn stratified_splits_share_out_every_class_whatever_its_name(
        labels in vec(0..6, 8..60),
        count in 2..8_usize,
        seed: u64,
    ) {
        let all: Vec<_> = (0..labels.len()).collect();
        let renamed: Vec<_> = labels.iter().map(|label| -label).collect();
        let held = (labels.len() as f64 / count as f64).round() / labels.len() as f64;
        let folds = (Folds::stratified(count).seed(seed), 1.0 / count as f64);
        let holdout = (Folds::stratified_holdout(1.0 / count as f64).seed(seed), held);
        for (folds, share) in [folds, holdout] {
            let splits = folds.split_labels(&labels)?;
            prop_assert_eq!(&splits, &folds.split_labels(&renamed)?);
            for (train, test) in splits.iter() {
                let others: Vec<_> = all.iter().copied().filter(|row| !test.contains(row)).collect();
                prop_assert_eq!(train, others);
                prop_assert!((test.len() as f64 - labels.len() as f64 * share).abs() < 1.0);
                for class in 0..6 {
                    let size = |rows: &[usize]| rows.iter().filter(|&&row| labels[row] == class).count();
                    prop_assert!((size(test) as f64 - size(&all) as f64 * share).abs() < 1.0);
                }
            }
        }
        let mut tested = Vec::from_iter(folds.0.split_labels(&labels)?.tests().flatten().copied());
        tested.sort_unstable();
        prop_assert_eq!(tested, all);
    }
}
