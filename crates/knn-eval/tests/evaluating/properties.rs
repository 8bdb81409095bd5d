//! The shortcuts against fitting each fold and each setting apart, and what must never leak.

use knn_eval::model::predict::Detail;
use knn_eval::{
    Average, BuiltinMetric, Chebyshev, ClassWeights, Column, Cosine, Error, Euclidean, Evaluator,
    Folds, Grid, Manhattan, Params, Predictions, Scale, Score, Table, Targets, Task, TiedRows,
    Ties, Weights,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::seeded;

/// Three numbers and a category, a label, and a row weight.
type Row = ([u8; 4], u8, u8);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Numbers,
    Gaps,
    Mixed,
}

/// Small whole numbers give duplicates, ties, and extremes both shared and held alone.
fn rows() -> impl Strategy<Value = Vec<Row>> {
    vec(([0..3_u8, 0..8, 0..40, 0..5], 0..4_u8, 0..3_u8), 12..20)
}

fn shapes() -> impl Strategy<Value = Shape> {
    select(vec![Shape::Numbers, Shape::Gaps, Shape::Mixed])
}

fn folds() -> impl Strategy<Value = Folds> {
    let (each, holdout) = (Folds::leave_one_out(), Folds::stratified_holdout(0.3));
    select(vec![each.clone(), each, Folds::plain(3).repeats(2), holdout])
}

/// Parameters for either task.
fn params() -> impl Strategy<Value = (Params<f32>, Task)> {
    let metrics = vec![Euclidean, Manhattan, Chebyshev, Cosine, "mahalanobis".parse().unwrap()];
    // Learning a scale is slow in a debug build, so it comes up less often than the others.
    let scales = [Scale::ALL, &Scale::ALL[..Scale::ALL.len() - 1].repeat(2)].concat();
    let space = (select::<BuiltinMetric>(metrics), select(scales));
    let rule = (select(Weights::ALL), select(Ties::ALL), select(Task::ALL), any::<bool>());
    let rule = (rule, select(vec![TiedRows::Share, TiedRows::Share, TiedRows::First]));
    (space, rule, 1..6_usize).prop_map(
        |((metric, scale), ((weights, ties, task, unusual), tied_rows), k)| {
            let params = Params::new().k(k).metric(metric).scale(scale).weights(weights).ties(ties);
            let params = params.tied_rows(tied_rows);
            let can_learn = matches!(params.get_metric().as_builtin(), Some(Euclidean | Chebyshev));
            let params = if scale == Scale::Learned && !can_learn {
                params.metric(Manhattan)
            } else {
                params
            };
            let params = match (task, unusual) {
                (Task::Classify, true) => params.class_weights(ClassWeights::Balanced),
                (Task::Regress, true) => params.average(Average::MEDIAN),
                _ => params,
            };
            (params, task)
        },
    )
}

fn table(rows: &[Row], shape: Shape) -> Table<f32> {
    let mut columns = ["a", "b", "c", "d"].map(Column::numbers);
    if shape == Shape::Mixed {
        columns[3] = Column::categories("d", &["p", "q", "r", "s", "t"]);
    }
    let is_gap = |cell, column| shape != Shape::Numbers && column >= 2 && cell % 9 == 4;
    let cell = |(&cell, column)| if is_gap(cell, column) { f32::NAN } else { f32::from(cell) };
    let cells = rows.iter().flat_map(|row| row.0.iter().zip(0..).map(cell));
    Table::new(cells.collect(), Vec::from(columns).into()).unwrap()
}

/// Half of the samples have row weights, zero among them.
fn targets(rows: &[Row], task: Task) -> Targets {
    let labels = Vec::from_iter(rows.iter().map(|row| f64::from(row.1)));
    let targets = match task {
        Task::Classify => Targets::classes(&Vec::from_iter(rows.iter().map(|row| row.1))),
        Task::Regress => Targets::numbers(labels).unwrap(),
    };
    let weights = Vec::from_iter(rows.iter().map(|row| f64::from(row.2)));
    if rows.len().is_multiple_of(2) { targets.weighted(weights).unwrap() } else { targets }
}

fn cell(predictions: &Predictions, row: usize) -> (Option<u32>, Option<f64>, Vec<(u32, f64)>) {
    (predictions.code(row, 0), predictions.number(row, 0), predictions.shares(row, 0).to_vec())
}

/// Parameters that every fold can be fitted with. Mahalanobis distance takes no categories and no
/// constant column, and gives way to Euclidean distance where there are any.
fn fitting(
    params: Params<f32>,
    shape: Shape,
    rows: &[Row],
    folds: &Folds,
    task: Task,
) -> Params<f32> {
    let (table, splits) = (table(rows, shape), folds.split_targets(&targets(rows, task)).unwrap());
    let learns = params.get_metric().as_builtin().is_some_and(BuiltinMetric::learns);
    let fits = |(train, _): (Vec<usize>, _)| params.finder(table.select(&train).unwrap()).is_ok();
    if !learns || splits.iter().all(fits) { params } else { params.metric(Euclidean) }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn cross_validation_equals_fitting_each_fold(
        rows in rows(), shape in shapes(), (params, task) in params(), folds in folds(),
        radius in select(vec![None, None, Some(0.8)]),
    ) {
        let (table, targets) = (table(&rows, shape), targets(&rows, task));
        let params = radius.into_iter().fold(fitting(params, shape, &rows, &folds, task), Params::radius);
        let expected = folds.split_targets(&targets)?.iter().map(|(train, test)| {
            let model = params.fit(table.select(&train)?, &targets.select(&train)?)?;
            let predicted = model.predict_shares(table.select(test)?)?;
            Ok(Vec::from_iter(test.iter().enumerate().map(|(at, &row)| (row, cell(&predicted, at)))))
        }).collect::<Result<Vec<_>, knn_eval::ModelError>>();
        let found = Evaluator::new(params).cross_validate(&table, &targets, &folds)?;
        let mut expected = expected?.concat();
        expected.sort_by_key(|&(row, _)| row);
        let cells = found.rows().iter().enumerate().map(|(at, &row)| (row, cell(found.predictions(), at)));
        prop_assert_eq!(Vec::from_iter(cells), expected);
    }

    #[test]
    fn a_tested_row_changes_nothing_that_the_others_are_predicted_by(
        rows in rows(), other in rows(), shape in shapes(), (params, task) in params(),
    ) {
        let folds = Folds::holdout(0.3).unshuffled();
        let params = fitting(params, shape, &rows, &folds, task);
        let has_slopes = (params.get_scale(), task, params.get_average()) == (Scale::Learned, Task::Regress, Average::Mean);
        let params = if has_slopes { params.average(Average::Linear) } else { params };
        let changed = [&rows[..rows.len() - 1], &[([200, 0, 99, other[0].0[3]], other[0].1, 9)]].concat();
        let answers = [&rows, &changed].map(|rows| {
            let evaluator = Evaluator::new(params.clone());
            let found = evaluator.cross_validate(table(rows, shape), &targets(rows, task), &folds).unwrap();
            let predicted = |at| found.predictions().get(at, 0).map(|value| value.to_string());
            Vec::from_iter((0..found.rows().len() - 1).map(predicted))
        });
        prop_assert_eq!(&answers[0], &answers[1]);
    }

    #[test]
    fn renaming_classes_changes_no_prediction(
        rows in rows(), shape in shapes(), (params, _) in params(), folds in folds(),
    ) {
        // With shared places, the label is the last resort in a tied vote.
        let params = fitting(params, shape, &rows, &folds, Task::Classify).tied_rows(TiedRows::First);
        // Another order of the classes rounds differently in what is learned from them.
        let params = if params.get_scale() == Scale::Learned { params.scale(Scale::Standard) } else { params };
        let evaluator = Evaluator::new(params.ties(Ties::Nearest).average(Average::Mean));
        let answers = [1, -1].map(|sign| {
            let labels = Vec::from_iter(rows.iter().map(|row| sign * i32::from(row.1)));
            let found = evaluator.cross_validate(table(&rows, shape), &Targets::classes(&labels), &folds).unwrap();
            let predicted = |at| found.predictions().get(at, 0).unwrap().to_string().replace('-', "");
            (found.rows().to_vec(), Vec::from_iter((0..found.rows().len()).map(predicted)))
        });
        prop_assert_eq!(&answers[0], &answers[1]);
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn a_grid_equals_evaluating_each_setting(
        rows in rows(), shape in shapes(), (params, task) in params(), folds in folds(), pick: usize,
    ) {
        let (table, targets) = (table(&rows, shape), targets(&rows, task));
        let scores = Score::all_for(task);
        let score = &scores[pick % scores.len()];
        let grid = Grid::new(params.clone()).k([1, 2, 5]).score(score.clone()).weights(Weights::ALL.to_vec());
        let grid = grid.metrics([Euclidean, Manhattan]).scales([Scale::MinMax, Scale::None]);
        let tuning = grid.search(&table, &targets, &folds);
        // Whether these are defined depends on the truths alone.
        let alone = Evaluator::new(params.metric(Euclidean)).cross_validate(&table, &targets, &folds)?;
        if matches!(score, Score::R2 | Score::RocAuc) && alone.fold_scores(score).mean.is_none() {
            prop_assert_eq!(tuning.err(), Some(Error::NoScore { score: score.clone() }));
            return Ok(());
        }
        let tuning = tuning?;
        prop_assert_eq!(tuning.trials().len(), 3 * 6 * 2 * 2);
        for trial in tuning.trials() {
            let alone = Evaluator::new(trial.params.clone()).cross_validate(&table, &targets, &folds)?;
            prop_assert_eq!(&trial.scores, &alone.fold_scores(score), "{}", trial.params);
        }
    }
}

#[test]
fn a_holdout_of_equal_targets_gives_a_grid_no_r2_to_choose_by() {
    let rows = Vec::from_iter((0..12_u8).map(|i| ([i, 0, 0, 0], u8::from(i < 4), 1)));
    let (table, targets) = (table(&rows, Shape::Numbers), targets(&rows, Task::Regress));
    let grid = Grid::new(Params::new()).score(Score::R2);
    let tuning = grid.search(&table, &targets, &Folds::holdout(0.3).unshuffled());
    assert_eq!(tuning.err(), Some(Error::NoScore { score: Score::R2 }));
}

#[test]
fn a_long_list_of_k_equals_evaluating_each() {
    let rows = Vec::from_iter((0..120_u8).map(|i| ([i % 7, i % 11, i, 0], i % 3, 1)));
    let (table, targets) = (table(&rows, Shape::Numbers), targets(&rows, Task::Regress));
    let folds = Folds::time_ordered(2);
    for trial in
        Grid::new(Params::new()).k(1..=40).search(&table, &targets, &folds).unwrap().trials()
    {
        let alone =
            Evaluator::new(Params::new().k(trial.k)).cross_validate(&table, &targets, &folds);
        assert_eq!(trial.scores, alone.unwrap().fold_scores(&Score::Rmse));
    }
}

#[test]
fn leave_one_out_of_a_long_table_equals_refitting() {
    // The last row holds a maximum alone.
    let row =
        |i: u32| ([i % 7, i % 53, i % 191, i / 2999 * 250].map(|x| x as u8), (i % 5) as u8, 1);
    let rows = Vec::from_iter((0..3000).map(row));
    let (table, targets) = (table(&rows, Shape::Numbers), targets(&rows, Task::Classify));
    let params = Params::new().weights(Weights::Distance).class_weights(ClassWeights::Balanced);
    let found =
        Evaluator::new(params.clone()).cross_validate(&table, &targets, &Folds::leave_one_out());
    for row in [0, 2997, 2998, 2999] {
        let others = Vec::from_iter((0..3000).filter(|&other| other != row));
        let model = params.fit(table.select(&others).unwrap(), &targets.select(&others).unwrap());
        let expected = model.unwrap().predict_one(table.row(row)).unwrap();
        assert_eq!(cell(found.as_ref().unwrap().predictions(), row), cell(&expected, 0));
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    /// Long enough for the shortcut to stop early, with gaps whose filling moves as rows are left out.
    #[test]
    fn leave_one_out_measures_enough_rows_again(
        rows in vec(([0..250_u8, 0..9, 0..250, 0..5], 0..4_u8, 0..3_u8), 60..90),
        shape in shapes(),
        metric in select(vec![Euclidean, Manhattan, Chebyshev, BuiltinMetric::SquaredEuclidean]),
        scale in select(vec![Scale::MinMax, Scale::Standard, Scale::Robust, Scale::None]),
        radius in select(vec![None, None, Some(0.9)]),
    ) {
        // Cubes have long tails, where one row moves a deviation or a quartile far.
        let plain = table(&rows, shape);
        let cube = |(at, &cell): (usize, &f32)| if at % 2 == 0 { (cell - 125.0).powi(3) } else { cell };
        let table = Table::new(plain.cells().iter().enumerate().map(cube).collect(), plain.schema().clone())?;
        let params = radius.into_iter().fold(Params::new().k(3).metric(metric).scale(scale), Params::radius);
        check_left_out(&params, &table, &targets(&rows, Task::Regress))?;
    }

    /// Each row has its opposite, so the centre is at zero. The long rows hold the deviations still,
    /// while leaving out a middling row moves the centre enough to turn the short ones far.
    #[test]
    fn leave_one_out_under_cosine_measures_enough_rows_again(
        rows in vec(([0..250_u8, 0..250, 0..8, 0..40], 0..4_u8, 0..3_u8), 50..70),
        has_gaps in any::<bool>(),
        scale in select(vec![Scale::Standard, Scale::Standard, Scale::Robust, Scale::MinMax]),
        radius in select(vec![None, None, Some(0.01)]),
    ) {
        let rows = rows.repeat(2);
        let cells = rows.iter().enumerate().flat_map(|(row, &([a, b, size, gap], ..))| {
            let sign = if row < rows.len() / 2 { 1.0 } else { -1.0 };
            let size = sign * [1.0, 1.0, 1.0, 2.0, 4.0, 100.0, 300.0, 1e4][usize::from(size)];
            let [a, b] = [a, b].map(|cell| size * (f32::from(cell) - 125.0));
            [a, if has_gaps && gap < 4 { f32::NAN } else { b }]
        });
        let table = Table::new(cells.collect(), Vec::from(["a", "b"].map(Column::numbers)).into())?;
        let params = radius.into_iter().fold(Params::new().k(3).metric(Cosine).scale(scale), Params::radius);
        check_left_out(&params, &table, &targets(&rows, Task::Regress))?;
    }
}

/// Each row that is left out must get the neighbours that a model of the other rows gives it.
fn check_left_out(
    params: &Params<f32>,
    table: &Table<f32>,
    targets: &Targets,
) -> Result<(), TestCaseError> {
    let model = params.fit(table, targets)?;
    let mut found = Vec::new();
    model.leave_one_out(table)?.explain(Detail::Answers, |_, _, reasons| {
        found.push(reasons);
        Ok::<_, knn_eval::ModelError>(())
    })?;
    for (row, found) in found.into_iter().enumerate() {
        let others = Vec::from_iter((0..table.len()).filter(|&other| other != row));
        let refit = params.fit(table.select(&others)?, &targets.select(&others)?)?;
        let mut expected = refit.explain(table.select(&[row])?)?.remove(0);
        expected.iter_mut().for_each(|reason| reason.row = others[reason.row]);
        prop_assert_eq!(found, expected, "row {}", row);
    }
    Ok(())
}
