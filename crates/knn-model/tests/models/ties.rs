//! Rows that are tied with the k-th share its place, so that the order of the rows decides nothing.

use knn_model::predict::Detail;
use knn_model::search::pick;
use knn_model::{
    Average, BuiltinMetric, ClassWeights, Classifier, Column, Euclidean, IndexKind, Labels, Params,
    Points, Predictions, Scale, Search, Table, Targets, Task, TiedRows, Ties, Weights,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::{line, numbers, seeded};

fn unscaled(k: usize) -> Params<f64> {
    Params::new().k(k).scale(Scale::None)
}

#[test]
fn three_rows_share_the_second_place() {
    let (points, targets) =
        (line(&[0.0, 1.0, -1.0, 1.0, 5.0]), numbers(&[12.0, 0.0, 3.0, 9.0, 99.0]));
    let at_zero = |params: Params<f64>| {
        params.fit(&points, &targets).unwrap().predict_one(&[0.0]).unwrap().number(0, 0).unwrap()
    };
    assert_eq!(at_zero(unscaled(2)), (12.0 + (0.0 + 3.0 + 9.0) / 3.0) / 2.0);
    assert_eq!(at_zero(unscaled(2).tied_rows(TiedRows::First)), (12.0 + 0.0) / 2.0);
    // The weight is half used up at 9, so the median lies between that and 12.
    assert_eq!(at_zero(unscaled(2).average(Average::MEDIAN)), 10.5);

    let model = unscaled(2).fit(&points, &targets).unwrap();
    let reasons = model.explain(&line(&[0.0])).unwrap().remove(0);
    let shares =
        Vec::from_iter(reasons.iter().map(|reason| (reason.row, (reason.share * 6.0).round())));
    assert_eq!(shares, [(0, 3.0), (1, 1.0), (2, 1.0), (3, 1.0)]);
    assert_eq!(model.neighbors(&line(&[0.0])).unwrap().rows(), [0, 1], "a search gives k rows");
}

#[test]
fn a_tied_vote_goes_to_the_nearest_member_then_the_commoner_class_then_the_smallest() {
    let winner = |k, places: &[f64], labels: &str| {
        let params = Classifier::params().k(k).scale(Scale::None);
        char::from(
            *params.fit(&line(places), labels.as_bytes()).unwrap().predict_one(&[0.0]).unwrap(),
        )
    };
    assert_eq!(winner(2, &[2.0, 1.0, 9.0], "aba"), 'b');
    assert_eq!(winner(2, &[1.0, -1.0, 9.0], "abb"), 'b');
    assert_eq!(winner(2, &[1.0, -1.0], "ba"), 'a');
    // Forty-nine rows that count 1/49 each do not add up to exactly 1.
    let places = [&[0.5][..], &[1.0; 49]].concat();
    let labels = format!("z{}", "a".repeat(49));
    assert_eq!(winner(2, &places, &labels), 'z');
    let lowest =
        Classifier::params().k(2).ties(Ties::Lowest).fit(&line(&places), labels.as_bytes());
    let lowest = lowest.unwrap();
    assert_eq!(lowest.predict_one(&[0.5]), Ok(&b'a'));
    let shares = lowest.probabilities(&line(&[0.5])).unwrap();
    assert_eq!(shares[0], shares[1]);
}

#[test]
fn thousands_of_rows_at_one_place_all_vote_unless_the_first_are_asked_for() {
    let points = Points::new(vec![1.0_f32; 6000], 2).unwrap();
    let labels: Vec<_> = (0..3000).map(|row| if row < 1000 { 'A' } else { 'B' }).collect();
    for &index in IndexKind::ALL {
        for (tied_rows, winner) in [(TiedRows::Share, 'B'), (TiedRows::First, 'A')] {
            let params = Classifier::params().k(3).index(index).tied_rows(tied_rows);
            let model = params.fit(&points, &labels).unwrap();
            assert_eq!(model.predict_one(&[1.0, 1.0]), Ok(&winner), "{index}");
        }
    }
}

#[test]
fn a_huge_target_leaves_no_trace_when_its_row_is_left_out_of_its_copies() {
    let (points, mut targets) = (line(&[0.0; 100]), [0.25; 100]);
    targets[7] = 1e30;
    let model = unscaled(3).fit(&points, &numbers(&targets)).unwrap();
    let predictions = model.own_rows().unwrap().predict(Detail::Answers).unwrap();
    assert!((predictions.number(7, 0).unwrap() - 0.25).abs() < 1e-15);
}

#[test]
fn a_users_weights_are_shared_by_the_rows_at_one_distance() {
    let model = unscaled(3).fit(&line(&[1.0, -1.0, 2.0, -2.0]), &numbers(&[0.0, 8.0, 16.0, 48.0]));
    let model = model.unwrap();
    let batch = model.batch(&line(&[0.0])).unwrap();
    let predictions = batch.predict_weighted(|_| &[3.0, 1.0, 4.0], Detail::Answers).unwrap();
    assert_eq!(predictions.into_numbers(), [(0.0 + 8.0 + 16.0 + 48.0) * 2.0 / 8.0]);
}

/// Two numbers and a category, a label, and a row weight.
type Row = ([u8; 3], u8, u8);

/// Few values give many ties, and in a long table dozens of copies of some rows.
fn rows() -> impl Strategy<Value = Vec<Row>> {
    let row = |most: u8| ([0..most, 0..most, 0..most.min(4)], 0..3_u8, 0..3_u8);
    (vec(row(7), 12..40), vec(row(2), 0..260)).prop_map(|(varied, alike)| [varied, alike].concat())
}

fn rules() -> impl Strategy<Value = (Params<f64>, Task)> {
    let reach = (select(vec![1, 2, 3, 5, 11]), select(vec![None, None, None, Some(1.0)]));
    let averages = select(vec![
        Average::Mean,
        Average::MEDIAN,
        Average::Quantile(0.0),
        Average::Quantile(0.9),
    ]);
    let votes = (select(Ties::ALL), select(vec![ClassWeights::Equal, ClassWeights::Balanced]));
    let all = (reach, select(Weights::ALL), averages, votes, select(Task::ALL));
    all.prop_map(|((k, radius), weights, average, (ties, class_weights), task)| {
        let params = radius.into_iter().fold(Params::new().k(k), Params::radius).weights(weights);
        match task {
            Task::Classify => (params.ties(ties).class_weights(class_weights), task),
            Task::Regress => (params.average(average), task),
        }
    })
}

fn table(rows: &[Row], has_categories: bool) -> Table<f64> {
    let mut columns = ["a", "b", "c"].map(Column::numbers);
    // As in a file that is read, the categories are listed in order of appearance.
    let mut listed = Vec::new();
    let mut cells = Vec::new();
    for &([a, b, c], ..) in rows {
        let name = ["p", "q", "r", "s"][usize::from(c)];
        listed.extend((!listed.contains(&name)).then_some(name));
        let code = listed.iter().position(|&known| known == name).unwrap() as f64;
        cells.extend([f64::from(a) / 10.0, b.into(), if has_categories { code } else { c.into() }]);
    }
    if has_categories {
        columns[2] = Column::categories("c", &listed);
    }
    Table::new(cells, Vec::from(columns).into()).unwrap()
}

fn targets(rows: &[Row], task: Task, weighted: bool) -> Targets {
    let targets = match task {
        Task::Classify => Labels::new(rows.iter().map(|row| &row.1)).targets().unwrap(),
        Task::Regress => numbers(&Vec::from_iter(rows.iter().map(|row| f64::from(row.1) / 7.0))),
    };
    let weights = Vec::from_iter(rows.iter().map(|row| f64::from(row.2) / 3.0));
    if weighted { targets.weighted(weights).unwrap() } else { targets }
}

/// The same classes, and numbers and shares that differ only by rounding.
fn agree(ours: &Predictions, theirs: &Predictions) -> Result<(), TestCaseError> {
    prop_assert_eq!(ours.codes_or(9), theirs.codes_or(9));
    let [ours, theirs] = [ours, theirs]
        .map(|all| [all.numbers_or(-1.0), all.probabilities(0).unwrap_or_default()].concat());
    prop_assert!(!ours.is_empty() && ours.len() == theirs.len());
    prop_assert!(
        ours.iter().zip(&theirs).all(|(a, b)| (a - b).abs() < 1e-12),
        "{ours:?} {theirs:?}"
    );
    Ok(())
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn shuffling_the_training_rows_changes_no_prediction(
        (rows, shuffled) in rows().prop_flat_map(|rows| (Just(rows.clone()), Just(rows).prop_shuffle())),
        (params, task) in rules(),
        metric in select(vec!["euclidean", "manhattan", "chebyshev", "minkowski:3", "cosine", "mahalanobis"]),
        scale in select(vec![Scale::MinMax, Scale::Symmetric, Scale::Standard, Scale::Robust, Scale::None]),
        (weighted, has_categories) in any::<(bool, bool)>(),
    ) {
        let has_categories = has_categories && metric != "mahalanobis";
        let params = params.metric(metric.parse::<BuiltinMetric>()?).scale(scale);
        let queries = Vec::from_iter((0..64_u8).map(|i| ([i % 4, i / 4 % 4, i / 16], 0, 0)));
        let predict = |rows: &[Row]| {
            let model = params.fit(table(rows, has_categories), &targets(rows, task, weighted))?;
            model.predict_shares(table(&queries, has_categories))
        };
        agree(&predict(&rows)?, &predict(&shuffled)?)?;
    }

    /// The search may stop early or count copies together. A list of every row does neither.
    #[test]
    fn a_model_answers_as_if_it_had_listed_every_row(
        rows in rows(), (params, task) in rules(), weighted: bool, index in select(IndexKind::ALL),
    ) {
        let (table, targets) = (table(&rows, false), targets(&rows, task, weighted));
        let params = params.scale(Scale::None).index(index);
        let (model, points) = (params.fit(&table, &targets)?, table.points().unwrap());
        let linear = IndexKind::Linear.build(points, Euclidean)?;
        let everything = linear.search_batch(points, Search::nearest(rows.len()))?;
        let expected = model.predictor().predict(&everything, Detail::Shares)?;
        agree(&model.predict_shares(&table)?, &expected)?;

        let sorted = |mut reasons: Vec<knn_model::predict::Reason>| {
            reasons.sort_by_key(|reason| reason.row);
            Vec::from_iter(reasons.iter().map(|reason| (reason.row, reason.share as f32)))
        };
        let last = rows.len() - 1;
        let reasons = model.explain(table.select(&[last])?)?.remove(0);
        let one = linear.search_batch(&points.select(&[last])?, Search::nearest(rows.len()))?;
        prop_assert_eq!(sorted(reasons), sorted(model.predictor().explain(&one)?.remove(0)));

        // Each row without itself, against a predictor that never knew of that row.
        let own = model.leave_one_out(&table)?.predict(Detail::Shares)?;
        for row in [0, rows.len() / 2, last] {
            let others = Vec::from_iter((0..rows.len()).filter(|&other| other != row));
            let list = everything.of(row).iter().filter(|near| near.row != row);
            let list = list.map(|near| (near.row - usize::from(near.row > row), near.distance));
            let list = pick([list].into_iter(), Search::nearest(last), TiedRows::Share, None)?;
            let expected = params.predictor(&targets.select(&others)?)?.predict(&list, Detail::Shares)?;
            agree(&own.select(&[row])?, &expected)?;
        }
    }

    /// The definition, in whole numbers: with m rows nearer and t tied, a nearer row has t votes and
    /// a tied one k - m.
    #[test]
    fn shared_places_follow_their_definition(rows in rows(), k in 1..12_usize, query in 0..14_u8) {
        let places = Vec::from_iter(rows.iter().map(|row| f64::from(row.0[0])));
        let distance = |row: usize| (places[row] - f64::from(query) / 2.0).abs();
        let mut sorted = Vec::from_iter((0..rows.len()).map(distance));
        sorted.sort_by(f64::total_cmp);
        let nearer = sorted.iter().filter(|&&other| other < sorted[k - 1]).count();
        let tied = sorted.iter().filter(|&&other| other == sorted[k - 1]).count();
        let votes = |row| if distance(row) < sorted[k - 1] { tied } else if distance(row) == sorted[k - 1] { k - nearer } else { 0 };

        let labels = Vec::from_iter(rows.iter().map(|row| row.1));
        let members = |class: u8| (0..rows.len()).filter(|&row| labels[row] == class).collect::<Vec<_>>();
        let class_votes = |class| members(class).into_iter().map(votes).sum::<usize>();
        let nearest = |class| members(class).into_iter().map(|row| distance(row).to_bits()).min();
        let order = |&class: &u8| (std::cmp::Reverse(class_votes(class)), nearest(class), std::cmp::Reverse(members(class).len()), class);

        let query = [f64::from(query) / 2.0];
        let model = Classifier::params().k(k).scale(Scale::None).fit(&line(&places), &labels)?;
        prop_assert_eq!(Some(*model.predict_one(&query)?), (0..3).min_by_key(order));
        for (&class, share) in model.probabilities_one(&query)? {
            prop_assert!((share - class_votes(class) as f64 / (k * tied) as f64).abs() < 1e-13);
        }

        // A row with v votes is v copies of its number, whose median is the usual one.
        let targets = Vec::from_iter((0..rows.len()).map(|row| (row * 37 % 101) as f64));
        let mut copies = Vec::from_iter((0..rows.len()).flat_map(|row| vec![targets[row]; votes(row)]));
        copies.sort_by(f64::total_cmp);
        let predict = |average| unscaled(k).average(average).fit(&line(&places), &numbers(&targets))?.predict_one(&query);
        let median = copies[(copies.len() - 1) / 2].midpoint(copies[copies.len() / 2]);
        prop_assert_eq!(predict(Average::MEDIAN)?.number(0, 0), Some(median));
        let mean = copies.iter().sum::<f64>() / copies.len() as f64;
        prop_assert!((predict(Average::Mean)?.number(0, 0).unwrap() - mean).abs() < 1e-12);
    }
}
