//! Cross-validation and grids, against scikit-learn and on cases worked by hand.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use knn_eval::score::Ranking;
use knn_eval::{
    Average, Chebyshev, Error, Euclidean, Evaluation, Evaluator, Folds, Grid, Manhattan,
    ModelError, Params, Points, Scale, Score, Targets, Task, Ties, Value, Weights,
};

/// 90 rows with columns of very different sizes, a target and a noisy label.
fn sample() -> (Points<f64>, Targets, Targets) {
    let row = |i: f64| {
        let third = (i * 53.0 % 101.0).powi(2) / 1000.0;
        [i * i * 37.0 % 1009.0 / 7.0, i * i * i * 11.0 % 997.0 * 13.0, third]
    };
    let rows: Vec<_> = (0..90).map(f64::from).map(row).collect();
    let targets: Vec<_> = rows.iter().map(|[a, b, c]| a / 10.0 + b / 1000.0 - c).collect();
    let label = |(y, i)| ((y + 20.0 + f64::from(i % 5)) / 7.0) as u8 % 3;
    let labels: Vec<_> = targets.iter().zip(0..).map(label).collect();
    (
        Points::from_rows(&rows).unwrap(),
        Targets::numbers(targets).unwrap(),
        Targets::classes(&labels),
    )
}

fn counting(rows: u32) -> Points<f64> {
    Points::new((0..rows).map(f64::from).collect(), 1).unwrap()
}

fn validate(
    params: Params<f64>,
    points: &Points<f64>,
    targets: &Targets,
    folds: Folds,
) -> Evaluation {
    Evaluator::new(params).cross_validate(points, targets, &folds).unwrap()
}

fn ten_places(value: Option<f64>) -> f64 {
    (value.unwrap() * 1e10).round() / 1e10
}

/// The figures are from `cross_val_predict` on a pipeline, in scikit-learn 1.9.
#[test]
fn pooled_scores_equal_scikit_learns() {
    use Weights::{Distance, Uniform};
    let (points, targets, labels) = sample();
    for (scale, weights, errors, scores) in [
        (Scale::MinMax, Uniform, [29, 27], [1.60658248, 1.2565400794, 0.9431577247]),
        (Scale::Symmetric, Distance, [28, 28], [1.456372353, 1.1489500185, 0.9532899586]),
        (Scale::Standard, Uniform, [28, 28], [1.5754436347, 1.2318400794, 0.9453398096]),
        (Scale::Standard, Distance, [26, 27], [1.4417375806, 1.1382628997, 0.9542240002]),
        (Scale::None, Distance, [58, 51], [6.0677462125, 4.9384038014, 0.1891879101]),
    ] {
        let params = Params::new().k(4).scale(scale).weights(weights).ties(Ties::Lowest);
        let found = [Folds::stratified(7).unshuffled(), Folds::leave_one_out()]
            .map(|folds| validate(params.clone(), &points, &labels, folds).confusion().unwrap());
        assert_eq!(found.map(|found| found.errors()), errors, "{params}");

        let found = validate(params.clone(), &points, &targets, Folds::plain(7).unshuffled());
        let found =
            [Score::Rmse, Score::Mae, Score::R2].map(|score| ten_places(found.score(&score)));
        assert_eq!(found, scores, "{params}");
    }
}

/// The figures are from `sklearn.metrics` 1.9, with `DummyClassifier` as the baseline.
#[test]
fn every_score_of_classes_equals_scikit_learns() {
    let (points, _, labels) = sample();
    let params = Params::new().k(4).scale(Scale::Robust).weights(Weights::Distance);
    let run = |labels| validate(params.clone(), &points, labels, Folds::stratified(7).unshuffled());
    let all = |score: &dyn Fn(&Score) -> _| {
        Vec::from_iter(Score::all_for(Task::Classify).iter().map(score).map(ten_places))
    };
    let is_one = Vec::from_iter(labels.codes_in(0).iter().map(|&code| code == 1));
    let is_one = Targets::classes(&is_one);
    let (three, two) = (run(&labels), run(&is_one));
    #[rustfmt::skip]
    let expected = [
        [0.6888888889, 0.6549019608, 0.670326195, 0.6549019608, 0.6595980596,
         0.6916357941, 0.6888888889, 0.6872534073, 0.8449160961, 1.7466888526],
        [0.7555555556, 0.7546296296, 0.7475, 0.7546296296, 0.7494939271,
         0.762, 0.7555555556, 0.7572874494, 0.8063271605, 0.8695325758],
        [0.4, 0.3333333333, 0.1333333333, 0.3333333333, 0.1904761905,
         0.16, 0.4, 0.2285714286, 0.5, 1.0685031693],
    ];
    assert_eq!(
        [all(&|s| three.score(s)), all(&|s| two.score(s)), all(&|s| three.baseline(s))],
        expected
    );
    let each = ["f1:0", "f1:1", "f1:2"].map(|name| ten_places(three.score(&name.parse().unwrap())));
    assert_eq!(each, [0.4864864865, 0.6923076923, 0.8]);
    let folds = three.fold_scores(&"f1".parse().unwrap());
    assert_eq!([folds.mean, folds.spread].map(ten_places), [0.6553631554, 0.1383099824]);
    assert_eq!(three.score(&Score::Rmse), None);
}

/// The figures are from `GridSearchCV`, in scikit-learn 1.9.
#[test]
fn a_grid_equals_scikit_learns() {
    let (points, _, labels) = sample();
    let grid = Grid::new(Params::new().ties(Ties::Lowest)).k([30, 1, 2, 5, 9, 5]);
    let tuning = grid.search(&points, &labels, &Folds::stratified(7).unshuffled()).unwrap();
    let scores: Vec<_> =
        tuning.trials().iter().map(|trial| ten_places(trial.scores.mean)).collect();
    assert_eq!(scores, [0.6675824176, 0.6465201465, 0.7014652015, 0.6785714286, 0.5457875458]);
    assert_eq!(tuning.best().k, 5);
}

#[test]
fn a_fold_without_a_score_is_marked_and_skipped() {
    let points = Points::new(vec![0.0, 10.0, 1.0, 11.0, 2.0, 3.0], 1).unwrap();
    let labels = Targets::classes(&["N", "P", "N", "P", "N", "N"]);
    let (score, folds) = ("f1:P".parse().unwrap(), Folds::plain(3).unshuffled());
    let scores = validate(Params::new().k(1), &points, &labels, folds.clone()).fold_scores(&score);
    assert_eq!((&scores.folds[..], scores.mean), (&[Some(1.0), Some(1.0), None][..], Some(1.0)));
    let tuning = Grid::new(Params::new()).k([1]).score(score).search(&points, &labels, &folds);
    assert_eq!(tuning.unwrap().best().scores, scores);
}

#[test]
fn rows_without_an_answer_are_counted_and_not_scored() {
    let points = Points::new(vec![0.0, 1.0, 50.0], 1).unwrap();
    let targets = Targets::numbers([10.0, 20.0, 90.0]).unwrap();
    let within = |radius| {
        validate(
            Params::new().radius(radius).scale(Scale::None),
            &points,
            &targets,
            Folds::leave_one_out(),
        )
    };
    let result = within(1.0);
    assert_eq!((result.unanswered(), result.score(&Score::Mae)), (1, Some(10.0)));
    assert_eq!(result.baseline(&Score::Mae), Some(25.0));
    let result = within(0.0);
    assert_eq!((result.unanswered(), result.score(&Score::Mae)), (3, None));
}

#[test]
fn several_columns_are_scored_together() {
    let stack = |a: &[u8], b: &[u8]| Targets::stack(&[a, b].map(Targets::classes)).unwrap();
    let (known, truths, points) = (stack(b"aabb", b"xyxy"), stack(b"aabb", b"xyyy"), counting(4));
    let result = Evaluator::new(Params::new().k(1)).test((&points, &known), (&points, &truths));
    let scores =
        [Score::Accuracy, Score::BalancedAccuracy].map(|s| result.as_ref().unwrap().score(&s));
    assert_eq!(scores.map(ten_places), [0.75, 0.9166666667]);
}

#[test]
fn the_lowest_rmse_is_best() {
    // On a line, the rows on both sides average to the truth. Each end is off by 1.5.
    let (points, grid) = (counting(20), Grid::new(Params::new()).k(1..=3));
    let targets = Targets::numbers(points.as_slice()).unwrap();
    let tuning = grid.search(&points, &targets, &Folds::leave_one_out()).unwrap();
    assert_eq!((tuning.best().k, tuning.best().scores.mean), (2, Some((4.5_f64 / 20.0).sqrt())));
    assert_eq!(tuning.baseline(), Some((399.0_f64 / 12.0).sqrt()));
}

#[test]
fn among_equal_scores_the_largest_k_and_then_the_first_setting_wins() {
    let grid = Grid::new(Params::new()).k(1..=3).metrics([Manhattan, Euclidean, Manhattan]);
    let tuning = grid.search(&counting(10), &Targets::classes(&[0; 10]), &Folds::plain(2)).unwrap();
    assert_eq!(
        (tuning.trials().len(), tuning.best().k, &*tuning.best().metric),
        (6, 3, "manhattan")
    );
}

#[test]
fn k_past_a_fold_is_an_error_unless_it_is_the_default() {
    let (points, labels, folds) = (counting(10), Targets::classes(&[0; 10]), Folds::plain(2));
    let error = Some(Error::KPastFold { k: 6, rows: 5 });
    assert_eq!(
        Evaluator::new(Params::new().k(6)).cross_validate(&points, &labels, &folds).err(),
        error
    );
    let search = |grid: Grid<_>| grid.search(&points, &labels, &folds);
    let grid = || Grid::new(Params::new());
    assert_eq!(search(grid().k(1..=6)).err(), error);
    assert_eq!(search(grid().k(0..=2)).err(), Some(ModelError::ZeroK.into()));
    assert_eq!(search(grid().k(1..)).err(), Some(Error::GridSize));
    assert_eq!(search(grid().k([])).err(), Some(Error::GridSize));
    assert_eq!(search(grid()).unwrap().best().k, 5);
    let kernel = || grid().weights([Weights::Uniform, Weights::Gaussian]);
    assert_eq!(search(kernel()).unwrap().best().k, 4);
    assert_eq!(search(kernel().k([5])).err(), Some(Error::KernelPastFold { k: 5 }));
}

#[test]
fn a_score_that_cannot_choose_is_an_error() {
    let search = |score: &str| {
        let grid = Grid::new(Params::new()).score(score.parse().unwrap());
        grid.search(&counting(10), &Targets::classes(&[7; 10]), &Folds::plain(2)).err()
    };
    assert_eq!(search("f1:7"), None);
    assert_eq!(search("f1:8"), Some(ModelError::NoSuchClass { class: "8".into() }.into()));
    assert_eq!(search("mae"), Some(Error::WrongScore { score: Score::Mae, task: Task::Classify }));
    assert_eq!(search("roc-auc"), Some(Error::NoScore { score: Score::RocAuc }));
}

#[test]
fn held_out_rows_have_no_part_in_the_choice() {
    let (points, targets, _) = sample();
    let (folds, holdout) = (Folds::plain(5), Folds::holdout(0.3).unshuffled());
    let grid = Grid::new(Params::new());
    let (tuning, tested) = grid.search_and_hold_out(&points, &targets, &folds, &holdout).unwrap();

    let [train, test] = [0..63, 63..90]
        .map(Vec::from_iter)
        .map(|rows| (points.select(&rows).unwrap(), targets.select(&rows).unwrap()));
    let (apart, again) =
        grid.search_and_test((&train.0, &train.1), (&test.0, &test.1), &folds).unwrap();
    assert!(tuning.trials().iter().zip(apart.trials()).all(|(a, b)| a.scores == b.scores));
    let expected = apart.best().params.fit(&train.0, &train.1).unwrap().predict(&test.0).unwrap();
    for found in [&tested, &again] {
        assert_eq!(found.predictions().numbers_or(0.0), expected.numbers_or(0.0));
    }
    assert_eq!(tested.baseline(&Score::R2), again.baseline(&Score::R2));
    let several = grid.search_and_hold_out(&points, &targets, &folds, &folds);
    assert_eq!(several.err(), Some(Error::NotOneSplit { folds: 5 }));
}

#[test]
fn a_holdout_keeps_to_the_groups_and_the_time_of_the_folds() {
    let (points, _, labels) = sample();
    let (grid, holdout) = (Grid::new(Params::new()), Folds::stratified_holdout(0.2));
    let held = |folds| {
        grid.search_and_hold_out(&points, &labels, &folds, &holdout).unwrap().1.rows().to_vec()
    };
    assert_eq!(held(Folds::time_ordered(3)), Vec::from_iter(72..90));
    let rows = held(Folds::plain(3).grouped(&Vec::from_iter((0..90).map(|row| row / 9))));
    assert!(rows.len() == 18 && rows.chunks(9).all(|group| group[0] / 9 == group[8] / 9));
}

#[test]
fn given_folds_lose_the_rows_that_are_held_out() {
    let (points, grid) = (counting(6), Grid::new(Params::new()).k([1]));
    let targets = Targets::numbers([10.0, 20.0, 0.0, 27.0, 0.0, 0.0]).unwrap();
    let folds = Folds::given(vec![(vec![0, 1, 4], vec![3, 5])]);
    let holdout = Folds::given(vec![(vec![0, 1, 3], vec![2, 4, 5])]);
    let (tuning, _) = grid.search_and_hold_out(&points, &targets, &folds, &holdout).unwrap();
    assert_eq!(tuning.best().scores.mean, Some(7.0));
}

#[test]
fn a_class_unseen_in_training_counts_as_an_error() {
    let (points, known) = (counting(2), Targets::classes(&["b", "c"]));
    let test = |truths: &[&str]| {
        Evaluator::new(Params::new().k(1))
            .test((&points, &known), (&points, &Targets::classes(truths)))
    };
    let result = test(&["a", "c"]).unwrap();
    assert_eq!(result.predictions().get(0, 0), Some(Value::Class(&"b".into())));
    assert_eq!(result.baseline_answer(), Some(Value::Class(&"b".into())));
    assert!(result.confusion().unwrap().matrix().eq([[0, 1, 0], [0, 0, 0], [0, 0, 1]]));
    let short = Error::TestRows(ModelError::TargetCount { rows: 2, targets: 1 });
    assert_eq!(test(&["a"]).err(), Some(short));
}

#[test]
fn an_error_in_a_fold_names_the_row_of_the_data() {
    let points = Points::new(vec![0.0, 1.0, 2.0, 3.0, 1e200, 5.0], 1).unwrap();
    for scale in [Scale::None, Scale::MinMax] {
        for folds in [Folds::plain(3), Folds::leave_one_out()] {
            let evaluator = Evaluator::new(Params::new().k(1).scale(scale));
            let error =
                evaluator.cross_validate(&points, &Targets::classes(&[0; 6]), &folds).unwrap_err();
            assert!(error.to_string().starts_with("row 4, column 0: 1e200"), "{error}");
        }
    }
}

#[test]
fn progress_counts_each_row_once_for_each_search_and_can_stop_the_job() {
    let (points, targets, _) = sample();
    for folds in [Folds::plain(5), Folds::leave_one_out()] {
        let run = |limit: u64| {
            let furthest = Arc::new(Mutex::new((0, 0)));
            let seen = furthest.clone();
            let grid = Grid::new(Params::new()).metrics([Manhattan, Chebyshev]);
            let grid = grid.weights(Weights::ALL.to_vec()).k(1..=3).progress(move |done, total| {
                let mut seen = seen.lock().unwrap();
                *seen = (done, total).max(*seen);
                if done < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            (grid.search(&points, &targets, &folds).err(), *furthest.lock().unwrap())
        };
        assert_eq!(run(u64::MAX), (None, (180, 180)));
        assert_eq!(run(90), (Some(Error::Stopped), (90, 180)));
    }
}

#[test]
fn tested_copies_of_training_rows_are_counted_and_can_be_set_aside() {
    let (train, known) = (counting(3), Targets::classes(b"aba"));
    let (test, truths) = (Points::new(vec![1.0, 0.9, 2.0], 1).unwrap(), Targets::classes(b"baa"));
    let evaluator = Evaluator::new(Params::new().k(1));
    let result = evaluator.test((&train, &known), (&test, &truths)).unwrap();
    assert_eq!((result.copies(), result.errors()), (2, Some(1)));
    let others = result.without_copies().unwrap();
    assert_eq!((others.rows(), others.score(&Score::Accuracy)), (&[1][..], Some(0.0)));

    let (points, labels) = (Points::new(vec![0.0, 0.0, 5.0, 7.0, 7.0, 5.0], 1).unwrap(), [0; 6]);
    let copies =
        |folds| validate(Params::new().k(1), &points, &Targets::classes(&labels), folds).copies();
    assert_eq!((copies(Folds::plain(2).unshuffled()), copies(Folds::leave_one_out())), (2, 6));
}

#[test]
fn a_class_that_is_never_predicted_is_named() {
    let labels = Targets::classes(&Vec::from_iter(
        (0..30).map(|row| ["no", "yes"][usize::from(row % 10 == 4 || row == 5)]),
    ));
    let result = validate(Params::new(), &counting(30), &labels, Folds::stratified(3));
    assert_eq!(result.never_predicted(), [&"yes".into()]);
    let tuning =
        Grid::new(Params::new()).k([1, 9]).search(&counting(30), &labels, &Folds::stratified(3));
    let never =
        Vec::from_iter(tuning.unwrap().trials().iter().map(|trial| trial.never_predicted.len()));
    assert_eq!(never, [0, 1]);
}

#[test]
fn typed_models_come_out_of_a_grid() {
    let (points, folds) = (counting(20), Folds::plain(4));
    let labels = Vec::from_iter((0..20_u64).map(|row| row / 10));
    let grid = Grid::new(Params::new()).k(1..=3);
    let (classifier, tuning) = grid.fit_classifier(&points, &labels, &folds).unwrap();
    assert_eq!(classifier.predict_one(&[17.0]), Ok(&1));
    assert_eq!(classifier.model().params().get_search().k(), Some(tuning.best().k));
    let (regressor, _) =
        grid.fit_regressor(&points, points.as_slice(), &Folds::leave_one_out()).unwrap();
    assert_eq!(regressor.predict_one(&[7.25]), Ok(7.5));
}

#[test]
fn an_automatic_grid_learns_a_scale_only_where_that_pays() {
    let best = |points: &Points<f64>, targets: &Targets| {
        let grid = Grid::auto(Params::new()).k([1, 3, 9]);
        grid.search(points, targets, &Folds::stratified(3)).unwrap().best().params.clone()
    };
    let (points, targets, _) = sample();
    let params = best(&points, &targets);
    assert_eq!((params.get_scale(), params.get_average()), (Scale::Learned, Average::Linear));

    let apart =
        Points::new((0..60).map(|row| f64::from(row + row / 30 * 99)).collect(), 1).unwrap();
    let params = best(&apart, &Targets::classes(&Vec::from_iter((0..60).map(|row| row / 30))));
    assert_eq!(params.to_string(), "k = 9, metric euclidean, weights uniform, scale minmax");
}

#[test]
fn an_automatic_grid_lowers_the_threshold_of_a_rare_class_for_its_f1() {
    // A quarter of the rows in the last third are of the rare class, and none elsewhere.
    let labels =
        Vec::from_iter((0..240).map(|row| if row >= 160 && row % 4 == 0 { "yes" } else { "no" }));
    let (points, labels, folds) = (counting(240), Targets::classes(&labels), Folds::stratified(4));
    let score: Score = "f1:yes".parse().unwrap();
    let grid = Grid::auto(Params::new()).k([20]).scales([Scale::MinMax]).score(score.clone());
    let tuning = grid.search(&points, &labels, &folds).unwrap();
    let best = tuning.best();
    let threshold = best.params.get_threshold().unwrap();
    assert!(threshold.class == Some("yes".into()) && threshold.share <= 0.25, "{threshold}");
    assert!(best.scores.mean > Some(0.35));
    assert_eq!(
        validate(best.params.clone(), &points, &labels, folds).fold_scores(&score),
        best.scores
    );
}

#[test]
fn a_vote_among_many_classes_is_kept_once_for_all_rows_that_get_it() {
    let points = Points::new((0..600).map(|row| f64::from(row % 3)).collect(), 1).unwrap();
    let codes = Vec::from_iter((0..600_u32).map(|row| row * row / 7 % 101));
    let (targets, params) = (Targets::classes(&codes), Params::new().k(5));
    let folds = Folds::plain(4);
    let result = validate(params.clone(), &points, &targets, folds.clone());
    let shares = |row| result.predictions().shares(row, 0);
    let votes = HashSet::<_>::from_iter((0..600).map(|row| shares(row).as_ptr()));
    assert_eq!(votes.len(), 3 * 4);

    for (train, test) in folds.split_targets(&targets).unwrap().iter() {
        let model = params.fit(&points.select(&train).unwrap(), &targets.select(&train).unwrap());
        let model = model.unwrap();
        for &row in test.iter() {
            assert_eq!(shares(row), model.predict_one(points.row(row)).unwrap().shares(0, 0));
        }
    }
    let (labels, all) = (targets.labels(0), result.predictions().probabilities(0).unwrap());
    for (code, class) in labels.iter().enumerate() {
        let positive = Vec::from_iter(targets.codes_in(0).iter().map(|&it| it as usize == code));
        let column = Vec::from_iter(all.chunks(labels.len()).map(|row| row[code]));
        assert_eq!(result.ranking(class), Ranking::new(&positive, &column).ok());
    }
}
