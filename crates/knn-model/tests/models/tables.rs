//! Categories, missing values, and the matching of columns.

use knn_model::table::{Schema, Source};
use knn_model::{BuiltinMetric, Classifier, Column, Error, Params, Points, Scale, Search, Table};

const GAP: f64 = f64::NAN;

fn table(columns: &[Column], cells: &[f64]) -> Table<f64> {
    Table::new(cells.into(), columns.to_vec().into()).unwrap()
}

/// The distance from one query to each training row.
fn distances(
    params: &Params<f64>,
    train: &Table<f64>,
    query: &Table<f64>,
) -> Result<Vec<f64>, Error> {
    let found = params.finder(train)?.search(query, Search::nearest(train.len()))?;
    let mut all = vec![GAP; train.len()];
    found.of(0).iter().for_each(|neighbor| all[neighbor.row] = neighbor.distance);
    Ok(all)
}

#[test]
fn a_differing_category_is_as_far_as_a_columns_whole_range() {
    let columns = [Column::categories("port", &["Cobh", "Dover"]), Column::numbers("fare")];
    let train = table(&columns, &[0.0, 10.0, 0.0, 90.0, 1.0, 10.0, 1.0, 90.0]);
    for (name, both) in [("euclidean", 2_f64.sqrt()), ("manhattan", 2.0), ("chebyshev", 1.0)] {
        let params = Params::new().metric(name.parse::<BuiltinMetric>().unwrap());
        assert_eq!(
            distances(&params, &train, &table(&columns, &[0.0, 10.0])),
            Ok(vec![0.0, 1.0, 1.0, both])
        );
    }
    let params = Params::new().metric(BuiltinMetric::minkowski(3.0).unwrap());
    let found = distances(&params, &train, &table(&columns, &[0.0, 10.0])).unwrap();
    assert!((found[2] - 1.0).abs() < 1e-15 && (found[3] - 2_f64.cbrt()).abs() < 1e-15);
    let params = Params::new().metric(BuiltinMetric::Hamming);
    assert_eq!(
        distances(&params, &train, &table(&columns, &[0.0, 10.0])),
        Ok(vec![0.0, 0.5, 0.5, 1.0])
    );
}

#[test]
fn categories_go_by_their_text_and_unseen_ones_differ_from_all() {
    let ports = [Column::categories("port", &["Unused", "Cobh", "Dover"])];
    let theirs = [Column::categories("port", &["Dover", "Unused", "New"])];
    let from = |train: &[f64], cell| {
        distances(&Params::new(), &table(&ports, train), &table(&theirs, &[cell])).unwrap()
    };
    assert_eq!(from(&[1.0, 2.0, GAP], 0.0), [1.0, 0.0, 1.0]);
    assert_eq!(from(&[1.0, 2.0, GAP], 1.0), [1.0; 3]);
    assert_eq!(from(&[1.0, 2.0, GAP], 2.0), [1.0; 3]);
    assert_eq!(from(&[1.0, 2.0, GAP], GAP), [1.0, 1.0, 0.0]);
    assert_eq!(from(&[1.0, 2.0], GAP), [1.0; 2]);
}

#[test]
fn a_missing_number_takes_the_training_median() {
    let (age, params) = ([Column::numbers("age")], Params::new().scale(Scale::None));
    let from = |train: &[f64], cell| {
        distances(&params, &table(&age, train), &table(&age, &[cell])).unwrap()
    };
    assert_eq!(from(&[1.0, GAP, 100.0, 2.0, 4.0], 0.0), [1.0, 3.0, 100.0, 2.0, 4.0]);
    assert_eq!(from(&[1.0, 100.0, 2.0], GAP), [1.0, 98.0, 0.0]);
    assert_eq!(from(&[GAP, GAP], 7.0), [0.0; 2]);
    let points = Table::from(&Points::new(vec![1.0], 1).unwrap());
    let refused = distances(&params, &points, &table(&age, &[GAP]));
    assert_eq!(refused, Err(Error::MissingValue { row: 0, column: 0 }));
}

#[test]
fn named_columns_are_matched_in_any_order() {
    let named = |names: &[&str], cells: &[f64]| {
        table(&Vec::from_iter(names.iter().map(|n| Column::numbers(n))), cells)
    };
    let train = named(&["a", "b"], &[0.0, 0.0, 1.0, 10.0]);
    let from = |query| distances(&Params::new(), &train, &query);
    assert_eq!(from(named(&["b", "other", "a"], &[10.0, GAP, 0.0])), Ok(vec![1.0, 1.0]));
    assert_eq!(from(named(&["b", "c"], &[0.0; 2])), Err(Error::MissingColumn { name: "a".into() }));
    assert_eq!(
        from(named(&["b", "a", "a"], &[0.0; 3])),
        Err(Error::AmbiguousColumn { name: "a".into() })
    );
    let far = Error::OutOfScale { row: 0, column: 1, value: 1e200 };
    assert_eq!(from(named(&["b", "a"], &[0.0, 1e200])), Err(far));
    let words = table(&[Column::numbers("a"), Column::categories("b", &["x"])], &[0.0; 2]);
    assert_eq!(from(words).unwrap_err().column(), Some(1));
}

#[test]
fn unnamed_columns_are_placed_as_in_the_training_file() {
    // The file had an identifier, a feature, the label and another feature.
    let source = Some(Source {
        width: 4,
        features: vec![1, 3],
        label: Some(2),
        skipped: vec![],
        notations: vec![],
    });
    let train = Table::new(vec![3.0, 4.0], Schema { source, ..Schema::numbers(2) }).unwrap();
    let from = |row: &[f64]| {
        distances(
            &Params::new().scale(Scale::None),
            &train,
            &(&Points::from_rows(&[row]).unwrap()).into(),
        )
    };
    for row in [&[77.0, 0.0, 9.0, 8.0][..], &[77.0, 0.0, 8.0], &[0.0, 8.0]] {
        assert_eq!(from(row), Ok(vec![5.0]));
    }
    assert!(from(&[0.0; 5]).is_err());
}

#[test]
fn any_number_of_categories_takes_one_coordinate_unless_the_metric_needs_more() {
    let towns = Some((0..5000).map(|town| town.to_string().into()).collect());
    let towns = [Column { categories: towns, ..Column::numbers("town") }];
    let fit = |metric: &str, rows, values: u32| {
        let cells = Vec::from_iter((0..rows).map(|row: u32| f64::from(row % values)));
        let params = Params::new().metric(metric.parse::<BuiltinMetric>().unwrap());
        let finder = params.finder(table(&towns, &cells)).map_err(|error| error.to_string())?;
        Ok::<_, String>(finder.index().dimension())
    };
    assert_eq!(fit("euclidean", 5000, 5000), Ok(1));
    assert!(
        fit("cosine", 5000, 5000).unwrap_err().starts_with("column \"town\" has 5000 different")
    );
    assert!(fit("cosine", 200_000, 1000).unwrap_err().contains("leave out column \"town\""));
    assert!(fit("mahalanobis", 50, 2).unwrap_err().starts_with("column \"town\" holds categories"));
}

#[test]
fn closeness_tells_which_columns_make_a_neighbor_near() {
    let columns = [Column::numbers("age"), Column::categories("port", &["Cobh", "Dover"])];
    let train = table(&columns, &[0.0, 0.0, 2.0, 1.0, 4.0, 1.0, 8.0, 1.0]);
    let model = Classifier::params().k(1).fit(&train, b"abcd").unwrap();
    // From the query, a typical row is 9/16 away in age and 3/4 away in port.
    let closeness = model.model().closeness(&table(&columns, &[8.0, 0.0]), &[0, 3]).unwrap();
    assert_eq!(closeness.unwrap(), [[9.0 / 16.0 - 1.0, 0.75], [9.0 / 16.0, -0.25]]);
}

#[test]
fn bad_cells_are_named() {
    let new =
        |cell| Table::new(vec![0.0, cell], vec![Column::categories("c", &["x"])].into()).err();
    for value in [1.0, -1.0, 0.5] {
        assert_eq!(new(value), Some(Error::NoSuchCategory { row: 1, column: 0, value }));
    }
    assert_eq!(new(f64::INFINITY).unwrap().row_mut(), Some(&mut 1));
    let source = Some(Source {
        width: 1,
        features: vec![1],
        label: None,
        skipped: vec![],
        notations: vec![],
    });
    assert_eq!(
        Table::new(vec![0.0], Schema { source, ..Schema::numbers(1) }).err(),
        Some(Error::Source)
    );
}

#[test]
fn metrics_with_their_own_units_are_not_scaled() {
    let under = |name: &str| Params::<f64>::new().metric(name.parse::<BuiltinMetric>().unwrap());
    assert_eq!(under("cosine").get_scale(), Scale::None);
    assert_eq!(under("cosine").scale(Scale::Standard).get_scale(), Scale::Standard);
    assert_eq!(under("haversine").scale(Scale::Standard).get_scale(), Scale::None);
}

#[test]
fn one_row_with_gaps_and_categories_is_predicted_as_in_a_batch() {
    let columns =
        [Column::numbers("age"), Column::categories("port", &["Unused", "Dover", "Cobh"])];
    let train = table(&columns, &[10.0, 2.0, 20.0, 1.0, 90.0, 1.0, 30.0, GAP]);
    let model = Classifier::params().k(1).fit(&train, b"abcd").unwrap();
    let queries = [[GAP, 1.0], [80.0, 2.0], [12.0, GAP], [85.0, 0.0]];
    assert_eq!(queries.map(|query| *model.predict_one(&query).unwrap()), *b"badc");
    assert!(model.predict(table(&columns, &queries.concat())).unwrap().into_iter().eq(b"badc"));
    assert_eq!(model.predict_one(&[GAP, GAP]), Err(Error::NoAnswer { row: 0 }));
}

#[test]
fn cells_unlike_those_in_training_are_counted_by_column() {
    let columns = [Column::numbers("age"), Column::categories("port", &["Cobh", "Dover"])];
    let finder = Params::new().finder(table(&columns, &[10.0, 0.0, 20.0, 0.0])).unwrap();
    let queries = table(&columns, &[GAP, 1.0, 30.0, 1.0, 31.0, GAP, -1.0, 0.0]);
    let counts = finder.anomalies(&queries).unwrap();
    let counts =
        Vec::from_iter(counts.iter().map(|all| [all.missing, all.unseen, all.far_outside]));
    assert_eq!(counts, [[1, 0, 2], [1, 2, 0]]);
}
