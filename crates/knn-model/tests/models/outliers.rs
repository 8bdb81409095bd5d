use knn_model::outliers::{Method, Outliers};
use knn_model::{Column, Params, Progress, Scale, Table};

use crate::{line, noise};

fn find(rows: impl Into<Table<f64>>, method: Method, k: usize) -> Outliers<f64> {
    Outliers::find(rows, &Params::new().scale(Scale::None), method, k, &Progress::new()).unwrap()
}

#[test]
fn rows_without_copies_have_the_published_factor() {
    // The example in scikit-learn's documentation.
    let outliers = find(&line(&[-1.1, 0.2, 101.1, 0.3]), Method::Factor, 2);
    for (row, expected) in [0.9821, 1.0370, 73.3697, 0.9821].into_iter().enumerate() {
        assert!((outliers.score(row) - expected).abs() < 1e-4, "{}", outliers.score(row));
    }
}

#[test]
fn the_distance_counts_copies_as_neighbours() {
    let outliers = find(&line(&[7.0, 0.0, 0.0, 0.0, 3.0, 3.0]), Method::Distance, 2);
    assert_eq!(
        Vec::from_iter((0..6).map(|row| outliers.score(row))),
        [4.0, 0.0, 0.0, 0.0, 3.0, 3.0]
    );
    assert_eq!(outliers.ranking(), [0, 4, 5, 1, 2, 3]);
}

#[test]
fn many_equal_rows_make_no_huge_factor() {
    // Two large piles that nearly touch lie within a cloud, and a third lies far outside it.
    let mut rows = Vec::from_iter((0..300).map(noise));
    rows.extend([0.5, 0.500_000_1, 40.0].into_iter().flat_map(|value| [value; 100]));
    rows.push(3.0);
    let outliers = find(&line(&rows), Method::Factor, 20);
    let ranking = outliers.ranking();
    assert_eq!(ranking[0], 600);
    assert!(outliers.score(ranking[1]) < 3.0, "{}", outliers.score(ranking[1]));

    let few = find(&line(&[vec![0.0; 50], vec![1.0; 50], vec![30.0]].concat()), Method::Factor, 20);
    assert_eq!([0, 50, 100].map(|row| few.score(row).round()), [1.0, 1.0, 29.0]);
    assert_eq!(find(&line(&[5.0; 30]), Method::Factor, 20).score(0), 1.0);
}

#[test]
fn a_far_row_stands_out_among_many_copies() {
    let near = Vec::from_iter((0..19).map(noise));
    for others in [&[][..], &[90.0], &near[..4], &near] {
        let outliers = find(&line(&[&[100.0], others, &[0.0; 200]].concat()), Method::Factor, 20);
        assert_eq!(outliers.ranking()[0], 0, "{others:?}");
        assert!(outliers.score(0) > 10.0 && outliers.score(200) == 1.0, "{others:?}");
    }
}

#[test]
fn the_causes_are_the_columns_that_differ() {
    let kinds = Column::categories("kind", &["a", "b", "c"]);
    let columns = vec![Column::numbers("x"), kinds, Column::numbers("y")];
    let rows =
        [[0.0, 0.0, 1.0], [2.0, 0.0, 1.0], [1.0, 0.0, 0.0], [1.0, 2.0, 4.0 / 3.0 + 4.0 / 3.0]];
    let outliers = find(Table::new(rows.concat(), columns.into()).unwrap(), Method::Factor, 3);
    let causes = outliers.causes(3).into_iter();
    let causes = causes.map(|cause| (cause.column, (100.0 * cause.share).round(), cause.usual));
    assert_eq!(Vec::from_iter(causes), [(2, 80.0, 1.0), (1, 20.0, 0.0)]);
}
