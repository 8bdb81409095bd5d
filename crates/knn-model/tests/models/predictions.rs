//! Votes and means, on cases worked by hand and against their definitions.

use knn_model::predict::Vote;
use knn_model::{
    Average, ClassWeights, Classifier, Error, IndexKind, Manhattan, Metric, MetricError, Params,
    Points, Regressor, Scale, Targets, TiedRows, Ties, Weights,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::{line, seeded};

#[test]
fn a_tied_vote_goes_to_the_nearest_member_or_to_the_lowest_label() {
    let winner = |other, ties| {
        let model = Classifier::params().k(2).ties(ties).fit(&line(&[1.0, 9.0]), &["yak", other]);
        *model.unwrap().predict_one(&[0.0]).unwrap()
    };
    assert_eq!(winner("ant", Ties::default()), "yak");
    assert_eq!(winner("zebra", Ties::default()), "yak");
    assert_eq!(winner("ant", Ties::Lowest), "ant");
}

#[test]
fn exact_matches_alone_count_under_inverse_distance() {
    let points = line(&[0.0, 0.0, 1.0]);
    let params = Regressor::params().k(3).weights(Weights::Distance);
    assert_eq!(params.fit(&points, &[10.0, 20.0, 100.0]).unwrap().predict_one(&[0.0]), Ok(15.0));
    let model = Classifier::params().k(3).weights(Weights::Distance).fit(&points, &[1, 2, 3]);
    assert_eq!(model.unwrap().probabilities(&line(&[0.0])), Ok(vec![0.5, 0.5, 0.0]));
}

#[test]
fn inverse_distances_hold_where_one_over_d_would_overflow() {
    for unit in [f64::from_bits(1), 1.0, 2_f64.powi(1000)] {
        let params = Regressor::params().k(2).metric(Manhattan).scale(Scale::None);
        let model =
            params.weights(Weights::Distance).fit(&line(&[unit, 4.0 * unit]), &[10.0, 20.0]);
        assert_eq!(model.unwrap().predict_one(&[0.0]), Ok(12.0), "{unit:e}");
    }
}

#[test]
fn a_hundred_thousand_classes_give_two_shares() {
    let labels: Vec<_> = (0..100_000).collect();
    let points = line(&Vec::from_iter(labels.iter().copied().map(f64::from)));
    let model = Classifier::params().k(2).fit(&points, &labels).unwrap();
    assert_eq!(model.probabilities_one(&[70_000.25]), Ok(vec![(&70_000, 0.5), (&70_001, 0.5)]));
    // Storage for every class up to this code would take tens of gigabytes.
    assert_eq!(Vote::new(Ties::Nearest).combine([(u32::MAX, 1.0)]), Some(u32::MAX));
}

#[test]
fn a_vote_without_neighbors_has_no_answer() {
    assert_eq!(Vote::new(Ties::Nearest).combine([]), None);
    assert_eq!(Vote::new(Ties::Nearest).combine([(1, 0.0), (2, f64::NAN)]), None);
}

#[test]
fn a_vote_forgets_small_and_large_codes_alike() {
    let mut vote = Vote::new(Ties::Nearest);
    assert_eq!(vote.combine([(3, 1.0), (67, 2.0), (67, 2.0), (3, 2.0)]), Some(67));
    assert_eq!(vote.combine([(67, 1.0), (3, 3.0)]), Some(3));
    assert!(vote.shares().eq([(67, 0.25), (3, 0.75)]));
}

#[test]
fn a_users_metric_sees_raw_values_and_may_be_infinite() {
    #[derive(Debug)]
    struct Horizon;
    impl Metric<f64> for Horizon {
        fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
            Some((a[0] - b[0]).abs()).filter(|&gap| gap < 5.0).unwrap_or(f64::INFINITY)
        }
    }
    let params = Regressor::params().k(2).metric(Horizon).weights(Weights::Distance);
    let model = params.fit(&line(&[0.0, 100.0]), &[10.0, 20.0]).unwrap();
    assert_eq!(model.predict(&line(&[1.0, 98.0, 50.0])), Ok(vec![10.0, 20.0, 15.0]));
}

#[test]
fn a_batch_of_several_blocks_keeps_its_order() {
    // The 1,023 nearest to each whole query are centred on it.
    let targets: Vec<_> = (0..1100).map(f64::from).collect();
    let params = Regressor::params().k(1023).scale(Scale::None);
    let model = params.fit(&line(&targets), &targets).unwrap();
    let queries = line(&Vec::from_iter((0..8300).map(|i| f64::from(511 + i % 71))));
    assert_eq!(model.predict(&queries).unwrap(), queries.as_slice());
}

#[test]
fn bad_training_input_is_named() {
    let fit = |k, targets: &[f64]| Regressor::params().k(k).fit(&line(&[0.0, 1.0]), targets).err();
    assert_eq!(fit(0, &[1.0, 2.0]), Some(Error::ZeroK));
    assert_eq!(fit(3, &[1.0, 2.0]), Some(Error::TooFewRows { k: 3, rows: 2 }));
    assert_eq!(fit(1, &[1.0]), Some(Error::TargetCount { rows: 2, targets: 1 }));
    assert_eq!(fit(1, &[1.0, -1e308]), Some(Error::Target { row: 1, value: -1e308 }));
    assert!(matches!(fit(1, &[f64::NAN, 1.0]), Some(Error::Target { row: 0, .. })));
    let empty = Regressor::params().fit(&line(&[]), &[]);
    assert_eq!(empty.err(), Some(Error::TooFewRows { k: 5, rows: 0 }));
}

#[test]
fn bad_queries_are_named_by_the_values_given() {
    let model = Regressor::params().k(1).fit(&line(&[0.0, 1e-100]), &[1.0, 2.0]).unwrap();
    assert_eq!(model.predict(&line(&[])), Ok(vec![]));
    let dimension = MetricError::Dimension { expected: 1, found: 2 };
    assert_eq!(model.predict_one(&[0.0, 0.0]), Err(dimension.into()));
    for value in [1e100, 1e300] {
        let error = Error::OutOfScale { row: 1, column: 0, value };
        assert_eq!(model.predict(&line(&[0.0, value])), Err(error));
    }
}

#[test]
fn options_parse_from_their_names() {
    assert_eq!("symmetric".parse(), Ok(Scale::Symmetric));
    assert_eq!("lowest".parse(), Ok(Ties::Lowest));
    assert_eq!(Weights::Distance.to_string(), "distance");
    let message = "far".parse::<Weights>().unwrap_err().to_string();
    assert!(message.starts_with("unknown weights \"far\"; the choices are uniform, distance, "));
    for name in ["mean", "median", "quantile:0.9"] {
        assert_eq!(name.parse::<Average>().unwrap().to_string(), name);
    }
    assert_eq!("quantile:2".parse::<Average>(), Err(Error::Quantile { share: 2.0 }));
    let given = ClassWeights::Given(vec![("<=5".into(), 2.0), ("b".into(), 0.5)]);
    assert_eq!(given.to_string(), "<=5=2,b=0.5");
    assert_eq!("<=5=2, b=0.5".parse(), Ok(given));
}

/// The k nearest of `places` by sorting them all, each with its weight.
fn weighted(places: &[f64], query: f64, k: usize, weights: &Weights) -> Vec<(usize, f64)> {
    let distance = |row: usize| (places[row] - query).abs();
    let mut rows: Vec<_> = (0..places.len()).collect();
    rows.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
    let (exact, width) = (distance(rows[0]) == 0.0, distance(rows[k]));
    let weight = |d: f64| match weights {
        Weights::Distance | Weights::DistanceSquared if exact => f64::from(d == 0.0),
        Weights::Distance => 1.0 / d,
        Weights::DistanceSquared => (1.0 / d) * (1.0 / d),
        _ if distance(rows[0]) == width && *weights != Weights::Gaussian || width == 0.0 => 1.0,
        Weights::Triangular => 1.0 - d / width,
        Weights::Epanechnikov => 1.0 - (d / width) * (d / width),
        Weights::Gaussian => libm::exp(-(d / width) * (d / width) / 2.0),
        _ => 1.0,
    };
    rows[..k].iter().map(|&row| (row, weight(distance(row)))).collect()
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn predictions_follow_their_definitions(
        rows in vec((0..12, 0..4_usize), 9..30),
        k in 1..=8_usize,
        weights in select(Weights::ALL),
        ties in select(Ties::ALL),
        index in select(IndexKind::ALL),
    ) {
        let (places, labels): (Vec<_>, Vec<_>) = rows.iter().map(|&(x, y)| (f64::from(x), y)).unzip();
        let targets: Vec<_> = labels.iter().map(|&label| label as f64 / 3.0).collect();
        let (points, queries) = (line(&places), line(&Vec::from_iter((-2..26).map(|i| f64::from(i) / 2.0))));
        let params = Classifier::params().k(k).scale(Scale::None).weights(weights.clone()).index(index);
        let params = params.tied_rows(TiedRows::First);
        let classifier = params.ties(ties).fit(&points, &labels)?;
        let params = Regressor::params().k(k).scale(Scale::None).weights(weights.clone()).index(index);
        let params = params.tied_rows(TiedRows::First);
        let means = params.fit(&points, &targets)?.predict(&queries)?;
        let (winners, shares) = (classifier.predict(&queries)?, classifier.probabilities(&queries)?);

        for (i, shares) in shares.chunks(classifier.classes().len()).enumerate() {
            let near = weighted(&places, queries.row(i)[0], k, &weights);
            let sum = |term: &dyn Fn(usize) -> f64| near.iter().map(|&(row, w)| w * term(row)).sum::<f64>();
            let votes = |label| sum(&|row| f64::from(labels[row] == label));
            let most = (0..4).map(votes).fold(0.0, f64::max);
            let mut tied = near.iter().map(|&(row, _)| labels[row]).filter(|&label| votes(label) == most);
            let winner = if ties == Ties::Nearest { tied.next() } else { tied.min() };
            let total = sum(&|_| 1.0);

            prop_assert_eq!(Some(*winners[i]), winner);
            prop_assert_eq!(Some(*classifier.predict_one(queries.row(i))?), winner);
            prop_assert!((means[i] - sum(&|row| targets[row]) / total).abs() < 1e-14);
            let expected: Vec<_> = classifier.classes().iter().map(|&label| votes(label) / total).collect();
            prop_assert!(shares.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-14));
        }
    }
}

#[test]
fn many_outputs_get_the_bits_that_each_would_get_alone() {
    // Each place comes twice, so that rows tie at the k-th distance.
    let points = Points::new((0..90).map(|row| f64::from(row % 45)).collect(), 1).unwrap();
    let queries = Points::new((0..60).map(|query| f64::from(query) * 0.75).collect(), 1).unwrap();
    let column = |at: i32| Vec::from_iter((0..90).map(|row| f64::from(row * row % 17 - at) / 7.0));
    let columns = Vec::from_iter((0..12).map(|at| Targets::numbers(column(at)).unwrap()));
    for weights in [Weights::Uniform, Weights::Distance] {
        let params = Params::new().k(5).weights(weights);
        let predict =
            |targets: &Targets| params.fit(&points, targets).unwrap().predict(&queries).unwrap();
        let together = predict(&Targets::stack(&columns).unwrap());
        for (at, alone) in columns.iter().map(predict).enumerate() {
            assert!(
                (0..60).all(|query| together.number(query, at) == alone.number(query, 0)),
                "column {at}"
            );
        }
    }
}
