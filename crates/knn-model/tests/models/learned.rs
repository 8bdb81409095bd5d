//! The distance that is learned from the targets, and the linear average that goes with it.

use std::ops::Range;

use knn_model::{
    Average, Column, Cosine, Error, Manhattan, Model, Params, Scale, Table, Targets, Weights,
};

use crate::{line, noise, numbers};

const SHOPS: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

/// Ten columns of noise, of which a target can depend on the first, and a category.
fn table(rows: Range<usize>) -> Table<f64> {
    let mut columns = Vec::from_iter((0..10).map(|at| Column::numbers(&format!("x{at}"))));
    columns.push(Column::categories("shop", &SHOPS));
    let cell = |row, at| if at < 10 { noise(11 * row + at) } else { (row % 6) as f64 };
    let cells = rows.flat_map(|row| (0..11).map(move |at| cell(row, at)));
    Table::new(cells.collect(), columns.into()).unwrap()
}

fn each<V>(table: &Table<f64>, value: impl Fn(&[f64]) -> V) -> Vec<V> {
    (0..table.len()).map(|row| value(table.row(row))).collect()
}

fn learned() -> Params<f64> {
    Params::new().metric(Manhattan).scale(Scale::Learned)
}

/// The first column decides, the other way round in every second shop.
fn labels(table: &Table<f64>) -> Targets {
    Targets::classes(&each(table, |row| (row[0] < 0.3) == (row[10] % 2.0 == 0.0)))
}

#[test]
fn the_columns_that_decide_get_the_distance() {
    let (train, test) = (table(0..400), table(400..900));
    let errors = |model: &Model<f64>| {
        let predicted = model.predict(&test).unwrap().into_codes();
        predicted.iter().zip(labels(&test).codes_in(0)).filter(|(a, b)| a != b).count()
    };
    let model = learned().fit(&train, &labels(&train)).unwrap();
    let plain = Params::new().metric(Manhattan).fit(&train, &labels(&train)).unwrap();
    assert!(errors(&model) <= 15 && errors(&plain) >= 75, "{} {}", errors(&model), errors(&plain));

    let importances = model.finder().importances().unwrap();
    let least = importances[0].min(importances[10]);
    assert!(importances[1..10].iter().all(|noise| 3.0 * noise < least), "{importances:?}");
    assert!((importances.iter().sum::<f64>() - 1.0).abs() < 1e-12);
}

#[test]
fn a_column_of_names_has_no_importance() {
    let names = Vec::from_iter((0..200).map(|row| format!("name {row}")));
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let columns = vec![Column::numbers("x"), Column::categories("name", &names)];
    let cells = (0..200).flat_map(|row| [noise(row), row as f64]);
    let table = Table::new(cells.collect(), columns.into()).unwrap();
    let model = learned().fit(&table, &numbers(&each(&table, |row| row[0]))).unwrap();
    assert_eq!(model.finder().importances().unwrap(), [1.0, 0.0]);
}

#[test]
fn the_linear_average_follows_a_slope_and_stays_within_the_targets() {
    let truth = |row: &[f64]| row[..5].iter().sum::<f64>();
    let (train, test) = (table(0..300), table(300..500));
    let targets = numbers(&each(&train, truth));
    let model = learned().k(10).weights(Weights::Distance).fit(&train, &targets).unwrap();
    let error = |average| {
        let predicted = model.with_average(average).unwrap().predict(&test).unwrap().into_numbers();
        predicted.iter().zip(each(&test, truth)).map(|(a, b)| (a - b).abs()).sum::<f64>()
    };
    assert!(error(Average::Linear) < 0.5 * error(Average::Mean));

    let far = [[1e9; 10].as_slice(), &[0.0]].concat();
    let highest = targets.values(0).iter().copied().reduce(f64::max);
    let linear = model.with_average(Average::Linear).unwrap();
    assert_eq!(linear.predict_one(&far).unwrap().number(0, 0), highest);
}

#[cfg(feature = "serde")]
#[test]
fn what_was_learned_is_saved() {
    let (train, test) = (table(0..100), table(100..130));
    let targets = numbers(&each(&train, |row| row[0] + row[10]));
    let model = learned().average(Average::Linear).fit(&train, &targets).unwrap();
    let loaded = Model::<f64>::from_bytes(&model.to_bytes().unwrap()).unwrap();
    let [ours, theirs] =
        [&model, &loaded].map(|model| model.predict(&test).unwrap().into_numbers());
    assert_eq!(ours, theirs);
    assert_eq!(model.finder().importances(), loaded.finder().importances());
}

#[test]
fn tiny_constant_and_extreme_tables_can_be_learned_from() {
    let huge = [f64::MAX, -f64::MAX, 0.0, 1.0];
    let tiny = [1, 2, 3, 9].map(f64::from_bits);
    for places in [&[1.0][..], &[1.0, 2.0], &[7.0; 4], &huge, &tiny] {
        for targets in [numbers(&vec![3.0; places.len()]), Targets::classes(&vec![3; places.len()])]
        {
            let model = learned().k(1).fit(&line(places), &targets).unwrap();
            assert_eq!(
                model.predict_one(&[0.0]).unwrap().get(0, 0),
                targets.get(0, 0),
                "{places:?}"
            );
        }
    }
}

#[test]
fn settings_that_do_not_go_together_are_named() {
    let (points, targets) = (line(&[0.0, 1.0, 2.0]), numbers(&[0.0, 1.0, 2.0]));
    let fit = |params: Params<f64>| params.k(1).fit(&points, &targets);
    assert_eq!(fit(learned().metric(Cosine)).err(), Some(Error::LearnedMetric));
    assert_eq!(fit(Params::new().average(Average::Linear)).err(), Some(Error::NoSlopes));
    assert_eq!(learned().finder(&points).err(), Some(Error::NeedsTargets));
    let linear = fit(learned().average(Average::Linear)).unwrap();
    assert_eq!(linear.leave_one_out(&points).err(), Some(Error::LinearLeftOut));
}
