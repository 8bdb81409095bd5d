//! Splits, without a model.

use knn_eval::split::{Grouping, follows_time};
use knn_eval::{Error, Folds, Params, Points, Table, Targets};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::seeded;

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

#[test]
fn time_ordered_folds_train_on_the_past_alone() {
    // As scikit-learn's `TimeSeriesSplit(3)` of 9 rows.
    let splits = Folds::time_ordered(3).split(9).unwrap();
    assert!(splits.tests().eq([[3, 4], [5, 6], [7, 8]]));
    assert!(splits.iter().map(|fold| fold.0).eq([3, 5, 7].map(|end| Vec::from_iter(0..end))));
    assert_eq!(splits.smallest_training_fold(), 3);
}

#[test]
fn times_order_the_rows_and_keep_those_of_one_time_together() {
    let times = [5.0, 1.0, 4.0, 2.0, 4.0, 3.0, 4.0, 0.0];
    let split = |folds: Folds| {
        let splits = folds.times(&times).split(8)?;
        Ok(Vec::from_iter(splits.iter().map(|(train, test)| (train, test.to_vec()))))
    };
    // The last stretch would start among the rows of time 4, so the one before it is empty.
    let (early, late) = ((vec![1, 7], vec![3, 5]), (vec![1, 3, 5, 7], vec![0, 2, 4, 6]));
    assert_eq!(split(Folds::time_ordered(3)), Ok(vec![early, late.clone()]));
    assert_eq!(split(Folds::time_ordered_holdout(0.25).gap(3)), Ok(vec![(vec![7], late.1)]));
    assert_eq!(split(Folds::time_ordered(3).gap(4)), Err(Error::NoEarlierRows { gap: 4 }));
    assert_eq!(split(Folds::plain(2)), Err(Error::NotTimeOrdered));
}

/// A number from 0 to 1 that looks random.
fn noise(seed: usize) -> f64 {
    let mix = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mix(mix(mix(seed as u64 + 1))) >> 11) as f64 / (1_u64 << 53) as f64
}

fn table(rows: impl Iterator<Item = [f64; 3]>) -> Table<f64> {
    Table::from(&Points::from_rows(&Vec::from_iter(rows)).unwrap())
}

#[test]
fn a_drifting_series_follows_time_and_noise_does_not() {
    let follows = |drift: f64, days: usize| {
        let rows = (0..600).map(|row| [0, 1, 2].map(|at| drift * row as f64 + noise(3 * row + at)));
        let times = Vec::from_iter((0..600).map(|row| (row * days / 600) as f64));
        follows_time(&Params::new(), &table(rows), &times).unwrap()
    };
    assert_eq!([follows(0.1, 600), follows(0.0, 600), follows(0.0, 2)], [true, false, false]);
}

#[test]
fn equal_rows_are_copies_only_where_chance_does_not_explain_them() {
    let copies = |features: &dyn Fn(usize, usize) -> f64, label: &dyn Fn(usize) -> bool| {
        let table = table((0..600).map(|row| [0, 1, 2].map(|at| features(row, at))));
        let targets = Targets::classes(&Vec::from_iter((0..600).map(label)));
        Grouping::find(&table, &targets, None).unwrap().copies()
    };
    let twice = |row: usize, at: usize| noise(row % 300 * 3 + at);
    assert_eq!(copies(&twice, &|row| noise(row % 300 + 5000) < 0.5), 300);
    // The same features with labels of their own are separate observations.
    assert_eq!(copies(&twice, &|row| noise(row + 5000) < 0.5), 0);
    let categories = |row: usize, at: usize| (noise(3 * row + at) * 5.0).floor();
    assert_eq!(copies(&categories, &|row| categories(row, 0) < 2.0), 0);
}

#[test]
fn copies_stay_together_in_stratified_folds_and_with_their_identifiers() {
    let table = table((0..200).map(|row| [0, 1, 2].map(|at| noise(row % 100 * 3 + at))));
    let labels = Vec::from_iter((0..200).map(|row| row % 10 == 0));
    let split = |folds: Folds, identifiers: Option<&[u32]>| {
        let grouping = Grouping::find(&table, &Targets::classes(&labels), identifiers).unwrap();
        folds.keeping_together(&grouping).split_labels(&labels).unwrap()
    };
    for folds in [Folds::stratified(5), Folds::stratified_holdout(0.2)] {
        for test in split(folds, None).tests() {
            assert!(test.iter().all(|row| test.contains(&((row + 100) % 200))));
            assert_eq!((test.len(), test.iter().filter(|&&row| labels[row]).count()), (40, 4));
        }
    }
    let pairs = Vec::from_iter((0..200).map(|row| row / 2));
    for test in split(Folds::stratified(5), Some(&pairs)).tests() {
        assert!(
            test.iter().all(|row| test.contains(&((row + 100) % 200)) && test.contains(&(row ^ 1)))
        );
    }
}

#[test]
fn repeats_begin_with_the_unrepeated_split_and_then_differ() {
    let labels = "AAAAAAAAAABBBBBBBBBB";
    let repeated = tests(Folds::stratified(2).repeats(3), labels);
    assert_eq!((repeated.len(), &repeated[..2]), (6, &tests(Folds::stratified(2), labels)[..]));
    assert!(repeated[0] != repeated[2] && repeated[2] != repeated[4]);
    assert_eq!(Folds::plain(2).unshuffled().repeats(2).split(9), Err(Error::Unrepeatable));
    assert_eq!(Folds::plain(2).repeats(0).split(9), Err(Error::Repeats { repeats: 0 }));
}

#[test]
fn groups_fill_the_smallest_fold_largest_first() {
    let grouped = |folds: Folds| tests(folds.unshuffled().grouped(b"abbbccd"), "AAAAAAA");
    assert_eq!(grouped(Folds::plain(2)), [vec![1, 2, 3, 6], vec![0, 4, 5]]);
    assert_eq!(grouped(Folds::leave_one_out()), [vec![0], vec![1, 2, 3], vec![4, 5], vec![6]]);
    assert_eq!(grouped(Folds::holdout(0.4)), [[4, 5, 6]]);
    let split = |folds: Folds, rows| folds.grouped(b"aab").split(rows).err();
    assert_eq!(split(Folds::plain(3), 3), Some(Error::TooFewGroups { needed: 3, groups: 2 }));
    assert_eq!(split(Folds::plain(2), 4), Some(Error::GroupCount { rows: 4, groups: 3 }));
    assert_eq!(split(Folds::time_ordered(2), 3), Some(Error::Ungroupable));
}

#[test]
fn a_holdout_takes_the_groups_that_bring_it_nearest_its_size_and_at_least_one() {
    let held = |fraction, groups: &str| {
        tests(Folds::holdout(fraction).unshuffled().grouped(groups.as_bytes()), groups)
    };
    assert_eq!(held(0.3, "aaaabbbbcc"), [[8, 9]]);
    assert_eq!(held(0.5, "aaaabbbbcc"), [[4, 5, 6, 7, 8, 9]]);
    assert_eq!(held(0.1, "aaaaaabbbb"), [[6, 7, 8, 9]]);
}

#[test]
fn a_fold_for_each_row_is_leave_one_out_however_it_is_asked_for() {
    let each = Folds::leave_one_out().split(6);
    assert!(each.as_ref().unwrap().tests().eq([[0], [1], [2], [3], [4], [5]]));
    let fold = |row| ((0..6).filter(|&other| other != row).collect(), vec![row]);
    for folds in [Folds::plain(6), Folds::stratified(6), Folds::given((0..6).map(fold).collect())] {
        assert_eq!(folds.split_labels(b"ABABAB"), each, "{folds:?}");
    }
}

#[test]
fn the_fewest_rows_for_a_split_leave_one_to_train_on() {
    assert_eq!(tests(Folds::leave_one_out(), "AB"), [[0], [1]]);
    assert_eq!(tests(Folds::time_ordered(2), "ABC"), [[1], [2]]);
    assert_eq!(Folds::time_ordered(3).split(3), Err(Error::TooManyFolds { folds: 4, rows: 3 }));
}

#[test]
fn given_folds_are_kept_as_they_are_unless_they_leak() {
    let split =
        |train: &[usize], test: &[usize]| Folds::given(vec![(train.into(), test.into())]).split(5);
    assert!(split(&[4, 0, 0], &[3, 1]).unwrap().iter().eq([(vec![4, 0, 0], &[3, 1][..])]));
    assert_eq!(split(&[0, 1], &[1, 2]), Err(Error::Leak { fold: 0, row: 1 }));
    assert_eq!(split(&[0, 1], &[]), Err(Error::EmptyFold { fold: 0 }));
    assert!(split(&[0, 1], &[5]).is_err());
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
    #![proptest_config(seeded(256))]

    #[test]
    fn no_group_is_on_both_sides(more in vec(0..9, 0..40), count in 2..5_usize, seed: u64) {
        let groups = [more, vec![0, 1, 2, 3]].concat();
        for folds in [Folds::stratified(count), Folds::holdout(1.0 / count as f64)] {
            for (train, test) in folds.seed(seed).repeats(2).grouped(&groups).split(groups.len())?.iter() {
                prop_assert!(!train.is_empty() && !test.is_empty());
                prop_assert!(train.iter().all(|&a| test.iter().all(|&b| groups[a] != groups[b])));
            }
        }
    }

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
        for (folds, share) in [folds.clone(), holdout] {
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
