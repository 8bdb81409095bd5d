//! One query at a time.

use knn_model::{
    Average, ClassWeights, Classifier, Cosine, Euclidean, Params, Points, Regressor, Scale, Table,
    Targets, TiedRows, Ties, Weights,
};
use proptest::prelude::*;
use proptest::sample::select;

use crate::{noise, numbers, seeded};

/// Rows of two columns, each with about this many different values.
fn grid(rows: usize, levels: f64, seed: usize) -> Points<f64> {
    Points::new((0..2 * rows).map(|at| (noise(seed + at) * levels).floor()).collect(), 2).unwrap()
}

fn params() -> impl Strategy<Value = Params<f64>> {
    let extent = prop_oneof![
        3 => (1..9_usize).prop_map(|k| Params::new().k(k)),
        1 => (0.0..0.6).prop_map(|radius| Params::new().radius(radius)),
    ];
    let metric = select(vec![Euclidean, Euclidean, Cosine]);
    let scale = select(vec![Scale::None, Scale::MinMax, Scale::Standard, Scale::Symmetric]);
    let weights = select(vec![Weights::Uniform, Weights::Distance, Weights::Triangular]);
    let rules = (select(TiedRows::ALL), select(Ties::ALL));
    (extent, metric, scale, weights, rules).prop_map(|(params, metric, scale, weights, rules)| {
        params.metric(metric).scale(scale).weights(weights).tied_rows(rules.0).ties(rules.1)
    })
}

proptest! {
    #![proptest_config(seeded(400))]

    /// Few levels make ties and large groups of duplicates.
    #[test]
    fn one_query_gets_what_a_batch_gives_it(
        params in params(),
        (rows, levels, seed) in (9..200_usize, select(vec![2.0, 6.0, 1e6]), 0..1000_usize),
        task in 0..24,
    ) {
        let classes = |count: f64| {
            Targets::classes(&Vec::from_iter((0..rows).map(|row| (noise(row) * count) as i64)))
        };
        let values = numbers(&Vec::from_iter((0..rows).map(noise)));
        let (params, targets) = match task {
            0 => (params.metric(Euclidean).scale(Scale::Learned).average(Average::Linear), values),
            1..4 => (params.average(Average::MEDIAN), values),
            4..10 => (params, values),
            10..13 => (params.threshold(0.3), classes(2.0)),
            13..16 => (params.class_weights(ClassWeights::Balanced), classes(3.0)),
            _ => (params, classes(40.0)),
        };
        let model = params.fit(&grid(rows, levels, seed), &targets).unwrap();
        let queries = grid(12, levels + 1.0, seed + 1000);
        let all = model.predict_shares(&queries).unwrap();
        for (at, query) in queries.rows().enumerate() {
            let one = model.predict_one(query).unwrap();
            prop_assert_eq!((one.get(0, 0), one.shares(0, 0)), (all.get(at, 0), all.shares(at, 0)));
        }
    }
}

#[test]
fn a_query_that_is_not_plain_is_filled_in_or_refused_as_in_a_batch() {
    let points = Points::from_rows(&[[0.0, 0.0], [1e-9, 1.0], [2e-9, 5.0]]).unwrap();
    let schema = Table::from(&points).schema().clone();
    let table = |cells: &[f64]| Table::new(cells.to_vec(), schema.clone());
    for rows in [Table::from(&points), table(points.as_slice()).unwrap()] {
        let model = Regressor::params().k(1).fit(rows, &[1.0, 2.0, 3.0]).unwrap();
        for query in
            [[f64::NAN, 4.0], [f64::NAN; 2], [0.0, f64::INFINITY], [1e308, 0.0], [1e200, 0.0]]
        {
            let batch = table(&query).and_then(|table| Ok(model.predict(table)?[0]));
            assert_eq!(format!("{:?}", model.predict_one(&query)), format!("{batch:?}"));
        }
    }
}

#[test]
fn a_prediction_allocates_only_its_answer() {
    let (points, query) = (grid(1000, 1e6, 0), vec![4e5, 7e5]);
    let labels = Vec::from_iter((0..1000).map(|row| row % 3));
    let classifier = Classifier::params().fit(&points, &labels[..]).unwrap();
    let regressor = Regressor::params().fit(&points, &[1.0; 1000]).unwrap();
    let predict = || {
        classifier.predict_one(&query).unwrap();
        regressor.predict_one(&query).unwrap();
    };
    predict();
    assert_eq!(allocation_counter::measure(predict).count_total, 2);
}

#[test]
fn a_model_prints_as_a_line() {
    let model = Params::new().fit(&grid(1000, 2.0, 0), &numbers(&[1.0; 1000])).unwrap();
    assert!(format!("{model:?}").len() < 200);
    assert!(format!("{:?}", model.predictor()).len() < 200);
}
