use knn_model::impute::Imputation;
use knn_model::table::Schema;
use knn_model::{Average, Column, Progress, Scale, Table, Weights};

use crate::noise;

const NONE: f64 = f64::NAN;

fn unscaled(k: usize) -> Imputation {
    Imputation { k, scale: Scale::None, average: Average::Mean, ..Imputation::default() }
}

fn filled(settings: &Imputation, table: &Table<f64>) -> Vec<f64> {
    settings.fit(table).unwrap().fill(table, &Progress::new()).unwrap().cells().to_vec()
}

/// One gap, filled by the definition.
fn by_definition(table: &Table<f64>, row: usize, column: usize, k: usize) -> f64 {
    let having = (0..table.len()).map(|at| table.row(at)).filter(|other| !other[column].is_nan());
    let mut donors = Vec::from_iter(having.clone().filter_map(|other| {
        let squares = other.iter().zip(table.row(row)).map(|(a, b)| (a - b) * (a - b));
        let squares = Vec::from_iter(squares.filter(|square| !square.is_nan()));
        let factor = table.width() as f64 / squares.len() as f64;
        (!squares.is_empty()).then(|| (squares.iter().sum::<f64>() * factor, other[column]))
    }));
    donors.sort_by(|a, b| a.0.sqrt().total_cmp(&b.0.sqrt()));
    let mut values = Vec::from_iter(donors.iter().take(k).map(|donor| donor.1));
    if values.is_empty() {
        values.extend(having.map(|other| other[column]));
    }
    values.iter().sum::<f64>() / values.len() as f64
}

#[test]
fn every_gap_takes_the_mean_of_its_nearest_donors() {
    let patterns: [&[f64]; 4] =
        [&[0.1; 5], &[0.6; 4], &[0.0, 0.2, 0.85, 0.99, 1.0], &[0.0, 0.995, 0.995]];
    for (seed, shares) in patterns.into_iter().enumerate() {
        // Few different values make ties, and equal rows.
        for levels in [3.0, 1e6] {
            let cell = |at: usize| match noise(at + 10_000 * seed) < shares[at % shares.len()] {
                true => NONE,
                false => (noise(at + 77_777) * levels).floor(),
            };
            let cells = (0..300 * shares.len()).map(cell).collect();
            let table = Table::new(cells, Schema::numbers(shares.len())).unwrap();
            for (at, found) in filled(&unscaled(4), &table).into_iter().enumerate() {
                let expected = Some(table.cells()[at]).filter(|cell| !cell.is_nan());
                let (row, column) = (at / table.width(), at % table.width());
                let expected = expected.unwrap_or_else(|| by_definition(&table, row, column, 4));
                let is_empty = found.is_nan() && expected.is_nan();
                assert!(is_empty || (found - expected).abs() < 1e-6, "{shares:?}: {row}, {column}");
            }
        }
    }
}

#[test]
fn categories_are_measured_and_voted_on() {
    let schema = || vec![Column::numbers("x"), Column::categories("c", &["z", "a", "m"])].into();
    let rows =
        [[0.0, 2.0], [1.0, 0.0], [2.0, 0.0], [9.0, 1.0], [0.1, NONE], [NONE, 1.0], [NONE; 2]];
    let table = Table::new(rows.concat(), schema()).unwrap();
    assert_eq!(filled(&unscaled(1), &table)[8..], [0.1, 2.0, 9.0, 1.0, 2.42, 0.0]);
    // "z" and "m" are equally far from "a", though their codes are not.
    assert_eq!(filled(&unscaled(2), &table)[10], 4.5);
    assert_eq!(filled(&unscaled(3), &table)[9], 0.0);

    // Other rows may list their categories in another order, and have new ones.
    let columns = vec![Column::categories("c", &["new", "a"]), Column::numbers("x")];
    let others = Table::new(vec![1.0, NONE, 0.0, NONE], columns.into()).unwrap();
    let found = unscaled(1).fit(&table).unwrap().fill(&others, &Progress::new()).unwrap();
    assert_eq!(found.cells(), [9.0, 1.0, 0.0, 3.0]);
}

#[test]
fn the_settings_change_the_filled_value() {
    let rows = [[0.0, 0.0, NONE], [1.0, 900.0, 10.0], [2.0, 0.0, 21.0], [9.0, 9e4, 60.0]];
    let table = Table::new(rows.concat(), Schema::numbers(3)).unwrap();
    let gap = |settings: Imputation| filled(&settings, &table)[2];
    assert_eq!(gap(unscaled(1)), 21.0);
    assert_eq!(gap(Imputation { k: 1, ..Imputation::default() }), 10.0);
    assert_eq!(gap(Imputation { average: Average::MEDIAN, ..unscaled(9) }), 21.0);
    assert_eq!(gap(Imputation { places: vec![None, None, Some(1)], ..unscaled(9) }), 30.3);
    assert!((20.9..21.0).contains(&gap(Imputation { weights: Weights::Distance, ..unscaled(2) })));
    assert!(Imputation { weights: Weights::Gaussian, ..unscaled(1) }.fit(&table).is_err());
    assert!(unscaled(0).fit(&table).is_err());
}

#[test]
fn a_hidden_cell_is_filled_without_its_own_row() {
    let rows = [[0.0, 10.0], [1.0, 12.0], [5.0, 40.0], [6.0, NONE]];
    let imputer = unscaled(1).fit(&Table::new(rows.concat(), Schema::numbers(2)).unwrap()).unwrap();
    let trial = imputer.trial(1, 1000, &Progress::new()).unwrap().unwrap();
    assert_eq!((trial.hidden, trial.error, trial.baseline), (3, 32.0 / 3.0, 10.0));
}

#[test]
fn a_label_is_filled_but_fills_nothing() {
    let cell = |at: usize| if noise(at) < 0.3 { NONE } else { noise(at + 77_777) };
    let table = Table::new((0..1200).map(cell).collect(), Schema::numbers(4)).unwrap();
    let found = filled(&Imputation { labels: vec![1], ..unscaled(4) }, &table);
    let blank = |(at, &cell): (usize, &f64)| if at % 4 == 1 { NONE } else { cell };
    let features = table.cells().iter().enumerate().map(blank).collect();
    let features = Table::new(features, Schema::numbers(4)).unwrap();
    for at in (0..1200).filter(|&at| table.cells()[at].is_nan()) {
        let known = if at % 4 == 1 { &table } else { &features };
        assert!((found[at] - by_definition(known, at / 4, at % 4, 4)).abs() < 1e-12, "{at}");
    }
}

#[test]
fn stacked_surveys_are_filled_only_through_rows_that_are_in_both() {
    for in_both in [0, 2, 30] {
        let is_asked = |row: usize, column: usize| row < in_both || row / 300 == column / 2;
        let cell = |at: usize| if is_asked(at / 4, at % 4) { noise(at) } else { NONE };
        let table = Table::new((0..2400).map(cell).collect(), Schema::numbers(4)).unwrap();
        let found = filled(&unscaled(4), &table);
        for at in (0..2400).filter(|&at| table.cells()[at].is_nan()) {
            assert!((found[at] - by_definition(&table, at / 4, at % 4, 4)).abs() < 1e-12, "{at}");
        }
    }
}
