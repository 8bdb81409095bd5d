//! The predictor on its own, given lists of neighbours.

use knn_model::predict::{Detail, Vote};
use knn_model::{Average, ClassWeights, Error, Neighbors, Params, Scale, Targets, Ties, Weights};

use crate::{line, numbers};

/// One query's list: rows 0, 1 and so on, with these distances.
fn list(distances: &[f64]) -> Neighbors<f64> {
    let rows = (0..distances.len()).collect();
    Neighbors::from_parts(rows, distances.into(), vec![0, distances.len()]).unwrap()
}

fn weighted(average: Average, values: &[f64], weights: &[f64]) -> Result<Option<f64>, Error> {
    let predictor = Params::<f64>::new().average(average).predictor(&numbers(values))?;
    let list = list(&Vec::from_iter((0..values.len()).map(|place| place as f64)));
    Ok(predictor.predict_weighted(&list, |_| weights, Detail::Answers)?.number(0, 0))
}

#[test]
fn given_weights_count_as_they_are_unless_negative() {
    assert_eq!(weighted(Average::Mean, &[10.0, 50.0], &[1.0, 3.0]), Ok(Some(40.0)));
    let error = Error::NeighborWeight { row: 0, weight: -3.0 };
    assert_eq!(weighted(Average::Mean, &[10.0, 50.0], &[1.0, -3.0]), Err(error));
}

#[test]
fn a_median_of_equal_weights_is_the_plain_one_however_their_sum_rounds() {
    for count in (2..200).step_by(2) {
        let values = Vec::from_iter((1..=count).map(f64::from));
        let median = weighted(Average::MEDIAN, &values, &vec![0.1; values.len()]);
        assert_eq!(median, Ok(Some(f64::from(count + 1) / 2.0)));
    }
}

#[test]
fn the_last_quantile_is_the_largest_number_however_little_it_weighs() {
    assert_eq!(weighted(Average::Quantile(1.0), &[10.0, 50.0], &[1.0, 1e-30]), Ok(Some(50.0)));
}

#[test]
fn a_class_without_weight_has_no_share_and_no_place_in_a_tie() {
    let mut vote = Vote::new(Ties::Nearest);
    assert_eq!(vote.combine([(5, 0.0), (2, 1.0), (5, 1.0), (9, 0.0)]), Some(2));
    assert!(vote.shares().eq([(2, 0.5), (5, 0.5)]));
}

#[test]
fn a_kernel_needs_the_next_neighbor_which_may_be_infinitely_far() {
    let params = Params::<f64>::new().k(2).weights(Weights::Triangular);
    let predictor = params.predictor(&numbers(&[10.0, 20.0, 90.0])).unwrap();
    let predict =
        |distances| Ok(predictor.predict(&list(distances), Detail::Answers)?.number(0, 0));
    assert_eq!(predict(&[1.0, 2.0]), Err(Error::NoWidth { k: 2 }));
    assert_eq!(predict(&[1.0, f64::INFINITY, f64::INFINITY]), Ok(Some(10.0)));
}

#[test]
fn a_sweep_gives_each_k_its_own_answer() {
    let targets = numbers(&[10.0, 40.0, 100.0, 0.0]);
    let sweep = |params: Params<f64>, targets: &Targets| {
        let weights = [params.get_weights().clone()];
        let model = params.k(1).scale(Scale::None).fit(&line(&[1.0, 2.0, 3.0, 4.0]), targets);
        let (model, mut all) = (model.unwrap(), Vec::new());
        let batch = model.batch(&line(&[0.0])).unwrap();
        batch
            .sweep(&[1, 2, 3], &weights, Detail::Answers, |at_k| all.extend(at_k.into_numbers()))
            .unwrap();
        all
    };
    assert_eq!(sweep(Params::new(), &targets), [10.0, 25.0, 50.0]);
    assert_eq!(sweep(Params::new().average(Average::MEDIAN), &targets), [10.0, 25.0, 40.0]);

    // The weights are 1, then 2 : 1, then 3 : 2 : 1.
    let kernel = sweep(Params::new().weights(Weights::Triangular), &targets);
    assert!(
        kernel.iter().zip([10.0, 20.0, 35.0]).all(|(a, b)| (a - b).abs() < 1e-13),
        "{kernel:?}"
    );

    // The nearest row has no weight, and so counts only where it is alone.
    let targets = targets.weighted([0.0, 1.0, 1.0, 1.0]).unwrap();
    assert_eq!(sweep(Params::new(), &targets), [10.0, 40.0, 70.0]);
}

#[test]
fn balanced_classes_are_counted_without_the_row_that_is_left_out() {
    let params = Params::new().k(4).scale(Scale::None).class_weights(ClassWeights::Balanced);
    let points = line(&[0.0, 1.0, 2.0, 3.0, 4.0]);
    let model = params.fit(&points, &Targets::classes(b"aaabb")).unwrap();
    let predicted = model.leave_one_out(&points).unwrap().predict(Detail::Shares).unwrap();
    let shares = predicted.probabilities(0).unwrap();
    assert!(shares.len() == 10 && shares.iter().all(|share| (share - 0.5).abs() < 1e-15));
}

#[test]
fn a_users_weights_equal_only_their_clones() {
    let weights = Weights::custom(f64::sqrt);
    assert_eq!(weights, weights.clone());
    assert_ne!(weights, Weights::custom(f64::sqrt));
    assert_eq!(format!("{weights} {weights:?}"), "custom Custom(WeightFunction)");
}
