//! The probabilities and intervals of a tuned model, on data whose true distribution is known.

use knn_eval::model::calibrate::Calibration;
use knn_eval::{
    Average, ClassWeights, Evaluator, Folds, Grid, Manhattan, Model, ModelError, Params, Points,
    Scale, Score, Targets, Weights,
};
use proptest::prelude::*;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

fn line(values: &[f64]) -> Points<f64> {
    Points::new(values.to_vec(), 1).unwrap()
}

fn uniform(count: usize, seed: u64) -> Vec<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    (0..count).map(|_| random.random()).collect()
}

/// A quick automatic grid of one setting.
fn grid(params: Params<f64>, k: usize) -> Grid<f64> {
    Grid::auto(params).k([k]).metrics([Manhattan]).scales([Scale::None]).weights([Weights::Uniform])
}

fn tuned(grid: &Grid<f64>, (rows, targets): &(Points<f64>, Targets)) -> Model<f64> {
    grid.search(rows, targets, &Folds::plain(4)).unwrap().fit(rows, targets).unwrap()
}

/// The class of a row at x is 1 with probability x².
fn coins(count: usize, seed: u64) -> (Points<f64>, Targets) {
    let (positions, draws) = (uniform(count, seed), uniform(count, seed + 1));
    let classes = positions.iter().zip(draws).map(|(x, draw)| i32::from(draw < x * x));
    (line(&positions), Targets::classes(&Vec::from_iter(classes)))
}

/// The target of a row at x is 3x, plus uniform noise of up to 0.1 + x on either side.
fn funnel(count: usize, seed: u64) -> (Points<f64>, Targets) {
    let (positions, draws) = (uniform(count, seed), uniform(count, seed + 1));
    let targets = positions.iter().zip(draws).map(|(x, u)| 3.0 * x + (0.1 + x) * (2.0 * u - 1.0));
    (line(&positions), Targets::numbers(Vec::from_iter(targets)).unwrap())
}

fn width(model: &Model<f64>, x: f64, level: f64) -> f64 {
    let [lower, upper] =
        model.predict_interval(&line(&[x]), level).unwrap().interval(0, 0).unwrap();
    upper - lower
}

#[test]
fn probabilities_are_near_the_true_ones_whatever_decides_the_class() {
    let (data, queries) = (coins(2000, 0), uniform(300, 9));
    let weighted = Params::new().class_weights(ClassWeights::Given(vec![(1.into(), 9.0)]));
    for params in [weighted, Params::new().threshold(0.1)] {
        let given = tuned(&grid(params, 3), &data).predict_shares(&line(&queries)).unwrap();
        let errors = queries.iter().enumerate().map(|(row, x)| given.shares(row, 0)[1].1 - x * x);
        // The shares of three votes are off by about 0.17.
        let error = errors.map(f64::abs).sum::<f64>() / 300.0;
        assert!(error < 0.05, "{error}");
    }
}

#[test]
fn a_small_table_gets_its_vote_with_a_sixth_spread_evenly() {
    let data = (line(&[0.0, 1.0, 2.0, 7.0]), Targets::classes(&["a", "a", "a", "b"]));
    let given = tuned(&grid(Params::new(), 1), &data).predict_one(&[0.0]).unwrap();
    assert!((given.shares(0, 0)[1].1 - 1.0 / 12.0).abs() < 1e-12);
}

#[test]
fn probabilities_count_rows_by_their_weights() {
    let ((rows, targets), queries) = (coins(2000, 0), uniform(300, 9));
    let weights = Vec::from_iter(targets.codes_in(0).iter().map(|&code| [1.0, 4.0][code as usize]));
    let model = tuned(&grid(Params::new(), 3), &(rows, targets.weighted(weights).unwrap()));
    let given = model.predict_shares(&line(&queries)).unwrap();
    let truth = |x: f64| 4.0 * x * x / (4.0 * x * x + 1.0 - x * x);
    let errors = queries.iter().enumerate().map(|(row, &x)| given.shares(row, 0)[1].1 - truth(x));
    // The probabilities that ignore the weights are off by 0.2.
    let error = errors.map(f64::abs).sum::<f64>() / 300.0;
    assert!(error < 0.07, "{error}");
}

#[test]
fn intervals_hold_new_rows_at_every_level() {
    let (data, (queries, truths)) = (funnel(1500, 0), funnel(2000, 2));
    let linear = grid(Params::new(), 10).scales([Scale::Learned]).averages([Average::Linear]);
    for model in [tuned(&grid(Params::new(), 10), &data), tuned(&linear, &data)] {
        for level in [0.5, 0.8, 0.95] {
            let all = model.predict_interval(&queries, level).unwrap();
            let holds = |(row, truth): &(usize, &f64)| {
                all.interval(*row, 0).is_some_and(|[low, high]| (low..=high).contains(*truth))
            };
            let found = truths.values(0).iter().enumerate().filter(holds).count() as f64 / 2000.0;
            // That is three standard errors, of the two samples together.
            let margin = 3.0 * (level * (1.0 - level) * (1.0 / 1500.0 + 1.0 / 2000.0)).sqrt();
            assert!((found - level).abs() < margin, "{found} at {level}");
            assert_eq!(all.into_numbers(), model.predict(&queries).unwrap().into_numbers());
        }
    }
}

#[test]
fn noisy_and_far_queries_get_wider_intervals() {
    let model = tuned(&grid(Params::new(), 10), &funnel(1000, 0));
    // The noise is five times as large at 0.9 as at 0.1.
    assert!(width(&model, 0.9, 0.9) > 2.5 * width(&model, 0.1, 0.9));
    assert!(width(&model, 1.5, 0.9) > 2.5 * width(&model, 1.0, 0.9));
}

#[test]
fn a_level_that_the_rows_cannot_vouch_for_gives_an_infinite_interval() {
    // The largest of 19 errors bounds a twentieth one with probability 0.95.
    let model = tuned(&grid(Params::new(), 2), &funnel(19, 0));
    assert!(width(&model, 0.5, 0.949).is_finite());
    assert_eq!(width(&model, 0.5, 0.951), f64::INFINITY);
}

#[test]
fn grouped_folds_give_intervals_for_new_groups() {
    // Each group has five copies of a row, whose target is pure noise from 0 to 1.
    let repeated = |seed| Vec::from_iter(uniform(100, seed).into_iter().flat_map(|x| [x; 5]));
    let (rows, targets) = (line(&repeated(0)), Targets::numbers(repeated(1)).unwrap());
    let groups = Vec::from_iter((0..500).map(|row| row / 5));
    let width_by = |folds: Folds| {
        let tuning = grid(Params::new(), 1).search(&rows, &targets, &folds).unwrap();
        width(&tuning.fit(&rows, &targets).unwrap(), 0.5, 0.9)
    };
    assert!(width_by(Folds::plain(5)) < 1e-12);
    assert!(width_by(Folds::plain(5).grouped(&groups)) > 0.8);
}

#[test]
fn a_final_test_uses_a_calibration_that_never_saw_its_rows() {
    // The held-out rows come last. Their targets are far off, which only they could have taught.
    let (rows, targets) = funnel(400, 0);
    let shift = |(row, target): (usize, &f64)| target + if row < 300 { 0.0 } else { 100.0 };
    let shifted = Vec::from_iter(targets.values(0).iter().enumerate().map(shift));
    let holdout = Folds::given(vec![(Vec::from_iter(0..300), Vec::from_iter(300..400))]);
    let coverage = |targets: &Targets| {
        let grid = grid(Params::new(), 10);
        let (_, test) =
            grid.search_and_hold_out(&rows, targets, &Folds::plain(4), &holdout).unwrap();
        test.coverage().unwrap()
    };
    assert!((0.8..0.98).contains(&coverage(&targets)));
    assert_eq!(coverage(&Targets::numbers(shifted).unwrap()), 0.0);
}

#[test]
fn a_final_test_scores_probabilities_and_any_other_test_scores_votes() {
    let ((rows, targets), (queries, truths)) = (coins(600, 0), coins(600, 2));
    let (train, test) = ((&rows, &targets), (&queries, &truths));
    let (tuning, last) =
        grid(Params::new(), 3).search_and_test(train, test, &Folds::plain(4)).unwrap();
    let plain = Evaluator::new(tuning.best().params.clone()).test(train, test).unwrap();
    // The true probabilities would score 0.43.
    assert!(last.score(&Score::LogLoss).unwrap() < 0.52);
    assert!(plain.score(&Score::LogLoss).unwrap() > 1.0);
    assert_eq!(last.errors(), plain.errors());
}

#[test]
fn a_model_without_intervals_says_why() {
    let (numbers, query) = (funnel(40, 0), line(&[0.5]));
    let refusal = |model: &Model<f64>, level| model.predict_interval(&query, level).unwrap_err();
    let plain = Params::new().fit(&numbers.0, &numbers.1).unwrap();
    assert_eq!(refusal(&plain, 0.9), ModelError::NoIntervals);
    let regressor = tuned(&grid(Params::new(), 2), &numbers);
    for level in [0.0, 1.0, 90.0, f64::NAN] {
        assert!(matches!(refusal(&regressor, level), ModelError::Level { .. }));
    }
    let classifier = tuned(&grid(Params::new(), 2), &coins(40, 0));
    assert!(matches!(refusal(&classifier, 0.9), ModelError::WrongTask { .. }));
    let mismatched = plain.with_calibration(classifier.calibration().unwrap().clone());
    assert_eq!(mismatched.unwrap_err(), ModelError::OtherCalibration);
    assert_eq!(Calibration::fit(&[], |_| true), Err(ModelError::NoRows));
}

#[test]
#[cfg(feature = "serde")]
fn a_saved_model_keeps_its_calibration() {
    for data in [coins(60, 0), funnel(60, 0)] {
        let model = tuned(&grid(Params::new(), 3), &data);
        let loaded = Model::<f64>::from_bytes(&model.to_bytes().unwrap()).unwrap();
        assert!(loaded.calibration().is_some());
        assert_eq!(loaded.calibration(), model.calibration());
    }
    // The order of these labels is not that of their spelling, so saving renumbers them.
    let (rows, labels) =
        (line(&uniform(60, 0)), Vec::from_iter((0..60).map(|i| [i % 4 / 3 * 8 + 2])));
    let (model, _) =
        grid(Params::new(), 1).fit_classifier(&rows, &labels, &Folds::plain(3)).unwrap();
    let loaded = knn_eval::Classifier::<f64, [i32; 1]>::from_bytes(&model.to_bytes().unwrap());
    let probabilities = loaded.unwrap().probabilities(&rows).unwrap();
    assert_eq!(probabilities, model.probabilities(&rows).unwrap());
    assert!(probabilities.iter().all(|&probability| probability > 0.0));
}

proptest! {
    #![proptest_config(crate::seeded(64))]

    /// The rows lie on a few whole numbers, so there are ties and duplicates of every kind.
    #[test]
    fn no_class_gets_zero_and_the_vote_picks_the_likeliest(
        rows in prop::collection::vec((0..12, 0..4), 4..150),
        k in 1..4_usize,
        leaves_one_out: bool,
    ) {
        let points = line(&Vec::from_iter(rows.iter().map(|row| f64::from(row.0))));
        let targets = Targets::classes(&Vec::from_iter(rows.iter().map(|row| row.1)));
        let folds = if leaves_one_out { Folds::leave_one_out() } else { Folds::plain(4) };
        let tuning = grid(Params::new(), k).search(&points, &targets, &folds).unwrap();
        let model = tuning.fit(&points, &targets).unwrap();

        let queries = line(&Vec::from_iter((-2..26).map(|half| f64::from(half) / 2.0)));
        let plain = Params::new().k(k).metric(Manhattan).scale(Scale::None);
        let votes = plain.fit(&points, &targets).unwrap().predict(&queries).unwrap();
        let all = model.predict_shares(&queries).unwrap();
        let classes = targets.labels(0).len();
        for (row, each) in all.probabilities(0).unwrap().chunks(classes).enumerate() {
            let winner = votes.code(row, 0).unwrap() as usize;
            prop_assert_eq!(all.code(row, 0), votes.code(row, 0));
            prop_assert!(each.iter().all(|&probability| probability > 0.0));
            prop_assert!((each.iter().sum::<f64>() - 1.0).abs() < 1e-12);
            prop_assert!((0..classes).all(|class| class == winner || each[class] < each[winner]));
            let alone = model.predict_one(queries.row(row)).unwrap();
            prop_assert_eq!(alone.shares(0, 0), all.shares(row, 0));
        }
    }
}
