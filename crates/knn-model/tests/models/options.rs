//! Radii, weights of every kind, averages and explanations, on cases worked by hand.

use knn_model::predict::{Detail, Reason, Threshold};
use knn_model::{
    Average, BuiltinMetric, ClassWeights, Error, Model, Neighbors, Params, Regressor, Scale,
    Targets, Value, Weights,
};

use crate::{line, numbers};

fn unscaled() -> Params<f64> {
    Params::new().scale(Scale::None)
}

/// The prediction at 0, from rows at `places`.
fn at_zero(params: Params<f64>, places: &[f64], targets: &Targets) -> Result<f64, Error> {
    Ok(params.fit(&line(places), targets)?.predict_one(&[0.0])?.number(0, 0).unwrap())
}

#[test]
fn an_empty_neighborhood_has_no_answer() {
    let (points, queries) = (line(&[0.0, 1.0]), line(&[0.5, 50.0]));
    let params = Params::new().radius(1.0);
    let predicted =
        params.fit(&points, &numbers(&[10.0, 20.0])).unwrap().predict(&queries).unwrap();
    assert_eq!((predicted.get(0, 0), predicted.get(1, 0)), (Some(Value::Number(15.0)), None));
    assert_eq!((predicted.unanswered(), predicted.numbers_or(-1.0)), (1, vec![15.0, -1.0]));

    let model = params.fit(&points, &Targets::classes(&['b', 'a'])).unwrap();
    let predicted = model.predict_shares(&queries).unwrap();
    assert_eq!(
        (predicted.codes_or(9), predicted.probabilities(0)),
        (vec![0, 9], Ok(vec![0.5, 0.5, 0.0, 0.0]))
    );
    assert_eq!(model.explain(&queries).unwrap()[1], []);
    let typed = Regressor::params().radius(1.0).fit(&points, &[10.0, 20.0]).unwrap();
    assert_eq!(typed.predict(&queries), Err(Error::NoAnswer { row: 1 }));
}

#[test]
fn the_rote_classifier_knows_exact_matches_only() {
    let (points, labels) = (line(&[0.1, 0.7, 0.7, 0.7]), Targets::classes(&[0, 1, 2, 2]));
    for weights in Weights::ALL {
        let model = Params::new().radius(0.0).weights(weights.clone()).fit(&points, &labels);
        let predicted = model.unwrap().predict(&line(&[0.7, 0.1, 0.100_001])).unwrap();
        assert_eq!(predicted.codes_or(9), [2, 0, 9], "{weights}");
    }
}

#[test]
fn a_kernels_width_is_the_radius_or_the_next_neighbor() {
    let (places, targets) = ([1.0, 2.0, 4.5], numbers(&[0.0, 1.0, 100.0]));
    let within = |weights| at_zero(unscaled().radius(4.0).weights(weights), &places, &targets);
    assert_eq!(within(Weights::Triangular), Ok(0.5 / 1.25));
    assert_eq!(within(Weights::Epanechnikov), Ok(12.0 / 27.0));
    assert!((within(Weights::Gaussian).unwrap() - 0.476_579_651).abs() < 1e-9);

    let nearest =
        |k, places: &[f64]| at_zero(unscaled().k(k).weights(Weights::Triangular), places, &targets);
    assert_eq!(nearest(2, &[1.0, 2.0, 4.0]), Ok(0.5 / 1.25));
    assert_eq!(nearest(2, &[3.0, -3.0, 3.0]), Ok(101.0 / 3.0), "all zero, so uniform");
    assert_eq!(nearest(3, &places), Err(Error::NoWidth { k: 3 }));
}

#[test]
fn a_users_weights_may_be_huge_infinite_or_zero_but_not_negative() {
    let with = |weight: fn(f64) -> f64| {
        at_zero(
            unscaled().k(2).weights(Weights::custom(weight)),
            &[1.0, 3.0],
            &numbers(&[10.0, 50.0]),
        )
    };
    assert_eq!(with(|d| d * 2_f64.powi(1022)), Ok(40.0));
    assert_eq!(with(|d| 1.0 / (d - 1.0)), Ok(10.0));
    assert_eq!(with(|_| 0.0), Ok(30.0));
    assert_eq!(with(|d| 2.0 - d), Err(Error::NeighborWeight { row: 0, weight: -1.0 }));
}

#[test]
fn row_weights_multiply_and_give_way_when_all_are_zero() {
    let with = |places: &[f64], weights: [f64; 3]| {
        let targets = numbers(&[10.0, 20.0, 50.0]).weighted(weights)?;
        at_zero(unscaled().k(3).weights(Weights::Distance), places, &targets)
    };
    assert_eq!(with(&[1.0, 2.0, 4.0], [1.0, 2.0, 8.0]), Ok(32.5));
    assert_eq!(with(&[0.0, 2.0, 4.0], [0.0, 2.0, 1.0]), Ok(30.0));
    assert_eq!(with(&[1.0, 2.0, 4.0], [0.0; 3]), Ok(80.0 / 3.0));
    assert_eq!(
        with(&[1.0, 2.0, 4.0], [1.0, -1.0, 1.0]),
        Err(Error::RowWeight { row: 1, weight: -1.0 })
    );
}

#[test]
fn class_weights_let_a_rare_class_win() {
    let (points, labels) = (line(&[1.0, 2.0, 3.0, 8.0, 9.0]), Targets::classes(&[5, 5, 7, 5, 5]));
    let shares = |weights: &str| {
        let model = unscaled().k(3).class_weights(weights.parse()?).fit(&points, &labels)?;
        model.predict_one(&[0.0])?.probabilities(0)
    };
    assert_eq!(shares("equal"), Ok(vec![2.0 / 3.0, 1.0 / 3.0]));
    assert_eq!(shares("balanced"), Ok(vec![1.0 / 3.0, 2.0 / 3.0]));
    assert_eq!(shares("7.0=6"), Ok(vec![0.25, 0.75]));
    assert_eq!(shares("8=6"), Err(Error::NoSuchClass { class: "8".into() }));
    assert!(matches!(shares("7=-1"), Err(Error::ClassWeight { .. })));
}

#[test]
fn a_setting_of_the_other_task_is_refused() {
    let balanced = unscaled().k(1).class_weights(ClassWeights::Balanced);
    assert!(matches!(at_zero(balanced, &[0.0], &numbers(&[1.0])), Err(Error::WrongTask { .. })));
    let median = unscaled().k(1).average(Average::MEDIAN);
    assert!(matches!(
        at_zero(median, &[0.0], &Targets::classes(&[1])),
        Err(Error::WrongTask { .. })
    ));
}

/// The figures are NumPy's, with `method="averaged_inverted_cdf"`.
#[test]
fn quantiles_treat_a_weight_as_copies_of_a_row() {
    let quantiles = |places: &[f64], targets: Targets| {
        let params = |share| unscaled().k(places.len()).average(Average::Quantile(share));
        [0.0, 0.25, 0.3, 0.5, 0.9, 1.0]
            .map(|share| at_zero(params(share), places, &targets).unwrap())
    };
    let plain = quantiles(&[1.0; 4], numbers(&[30.0, 10.0, 70.0, 20.0]));
    assert_eq!(plain, [10.0, 15.0, 20.0, 25.0, 70.0, 70.0]);
    let weighted = numbers(&[30.0, 10.0, 70.0, 20.0]).weighted([0.1, 0.2, 0.0, 0.1]).unwrap();
    assert_eq!(
        quantiles(&[1.0; 4], weighted),
        quantiles(&[1.0; 4], numbers(&[30.0, 10.0, 10.0, 20.0]))
    );
}

#[test]
fn several_columns_are_predicted_each_on_its_own() {
    let (points, queries) = (line(&[0.0, 1.0, 5.0, 6.0]), line(&[0.0, 6.0]));
    let sizes = Targets::stack(&[numbers(&[1.0, 3.0, 5.0, 9.0]), numbers(&[0.0, 1.0, 0.0, -1.0])]);
    let predicted =
        unscaled().k(2).fit(&points, &sizes.unwrap()).unwrap().predict(&queries).unwrap();
    assert_eq!(predicted.numbers_or(0.0), [2.0, 0.5, 7.0, -0.5]);

    let labels = Targets::stack(&[Targets::classes(b"aabb"), Targets::classes(b"zyxx")]).unwrap();
    let predicted =
        unscaled().k(2).fit(&points, &labels).unwrap().predict_shares(&queries).unwrap();
    assert_eq!(predicted.codes_or(9), [0, 2, 1, 0]);
    assert_eq!(predicted.probabilities(1), Ok(vec![0.0, 0.5, 0.5, 1.0, 0.0, 0.0]));
    assert_eq!(Targets::stack(&[labels, numbers(&[0.0; 4])]), Err(Error::UnlikeTargets));
}

#[test]
fn an_explanation_leaves_out_the_neighbor_that_sets_the_width() {
    let params = unscaled().k(2).weights(Weights::Triangular);
    let model = params.fit(&line(&[4.0, 3.0, 1.0]), &Targets::classes(&["x", "y", "z"])).unwrap();
    let reasons = [(2, 1.0, 0.75), (1, 3.0, 0.25)].map(|(row, distance, share)| Reason {
        row,
        distance,
        share,
        adjusted: None,
    });
    assert_eq!(model.explain(&line(&[0.0])).unwrap(), [reasons]);
    assert_eq!(model.targets().get(2, 0), Some(Value::Class(&"z".into())));
}

#[test]
fn blocks_add_up_to_the_whole_and_name_the_callers_row() {
    // So many neighbours for each query make the blocks short.
    let places = Vec::from_iter((0..2000).map(f64::from));
    let params = unscaled().k(1900).weights(Weights::Distance);
    let model = params.fit(&line(&places), &numbers(&places)).unwrap();
    let places = places.repeat(3);
    let blocks = |places: &[f64]| -> Result<Vec<_>, _> {
        model
            .predict_blocks(&line(places), Detail::Answers)?
            .map(|b| Ok(b?.numbers_or(-1.0)))
            .collect()
    };
    let found = blocks(&places[..5000]).unwrap();
    assert!(found.len() > 1 && found.concat() == places[..5000]);
    let mut error: Error = blocks(&[&places[..5000], &[1e200]].concat()).unwrap_err();
    assert_eq!(error.row_mut(), Some(&mut 5000));
}

#[test]
fn lists_of_your_own_are_checked() {
    let predictor = unscaled().k(2).predictor(&numbers(&[10.0, 20.0, 90.0])).unwrap();
    let lists = |rows: [usize; 3], values: [f64; 3]| {
        Neighbors::from_parts(rows.into(), values.into(), vec![0, 3]).unwrap()
    };
    let predict = |lists| predictor.predict(&lists, Detail::Answers).map(|all| all.into_numbers());
    assert_eq!(predict(lists([0, 1, 2], [1.0, 2.0, 3.0])), Ok(vec![15.0]));
    assert_eq!(
        predict(lists([0, 1, 2], [2.0, 1.0, 3.0])),
        Err(Error::UnorderedDistances { row: 0 })
    );
    assert_eq!(predict(lists([0, 1, 2], [f64::NAN; 3])), Err(Error::UnorderedDistances { row: 0 }));
    assert!(predict(lists([0, 1, 3], [1.0; 3])).is_err());
}

#[test]
fn a_sweep_needs_ascending_values_of_k() {
    let model = unscaled().k(1).fit(&line(&[0.0, 1.0]), &numbers(&[0.0, 1.0])).unwrap();
    let batch = model.batch(&line(&[0.0])).unwrap();
    let sweep = |ks: &[usize]| batch.sweep(ks, &[Weights::Uniform], Detail::Answers, drop).err();
    assert_eq!(sweep(&[2, 1]), Some(Error::UnorderedK { k: 2, next: 1 }));
    assert_eq!(sweep(&[]), Some(Error::ZeroK));
    assert_eq!(sweep(&[3]), Some(Error::TooFewRows { k: 3, rows: 2 }));
}

#[test]
fn a_threshold_predicts_a_class_from_that_share_on() {
    let (points, labels) =
        (line(&Vec::from_iter((0..10).map(f64::from))), Targets::classes(b"bbbaaaaaaa"));
    let winner = |threshold: &str| {
        let model =
            unscaled().k(10).threshold(threshold.parse::<Threshold>()?).fit(&points, &labels)?;
        Ok::<_, Error>(model.predict(&line(&[0.0]))?.into_codes()[0])
    };
    assert_eq!(["0.3", "0.31", "97=0.7", "97=0.71"].map(winner), [Ok(1), Ok(0), Ok(0), Ok(1)]);
    assert_eq!(winner("1.5"), Err(Error::Threshold { share: 1.5 }));
    let three = unscaled().k(1).threshold(0.5).fit(&line(&[0.0; 3]), &Targets::classes(b"abc"));
    assert!(matches!(three, Err(Error::WrongTask { .. })));
}

#[test]
fn a_finder_takes_the_inner_product_and_a_model_does_not() {
    let params = Params::new().k(1).metric(BuiltinMetric::InnerProduct);
    let (rows, targets) = (line(&[1.0, 2.0]), Targets::numbers([0.0, 1.0]).unwrap());
    assert_eq!(params.fit(&rows, &targets).err(), Some(Error::InnerProduct));
    let (finder, predictor) = (params.finder(&rows).unwrap(), params.predictor(&targets).unwrap());
    assert_eq!(Model::from_parts(finder, predictor).err(), Some(Error::InnerProduct));
}
