//! Columns that name rows or their owners.

use knn_data::Selection;
use knn_data::columns::Role;

use crate::{labelled, last, lines, role, selecting, table, with_column};

fn scattered(row: usize) -> String {
    (100 + row * 7 % 40).to_string()
}

#[test]
fn an_identifier_is_left_out_whether_or_not_it_repeats() {
    let names =
        ["id", "PassengerId", "USERID", "id_client", "customer_no", "Serial No", "subject#"];
    for name in names.into_iter().chain(["", "row.names", "Unnamed: 0", "Sample Number"]) {
        assert_eq!(role(name, scattered), Some(Role::Identifier), "{name}");
        assert_eq!(role(name, |i| (i % 25).to_string()), Some(Role::Identifier), "{name}");
    }
    let mixed = |i: usize| if i == 3 { "A7".into() } else { (i % 25).to_string() };
    assert_eq!(role("id", mixed), Some(Role::Identifier));
    assert_eq!(role("id", |i| format!("{i}.5")), Some(Role::Number));
}

#[test]
fn an_identifier_with_few_values_is_a_category_but_a_row_index_is_not() {
    assert_eq!(role("shop_id", |i| (i % 20).to_string()), Some(Role::Category));
    for name in ["", "index"] {
        assert_eq!(role(name, |i| (i % 10).to_string()), Some(Role::Identifier));
    }
}

#[test]
fn measurements_with_names_like_identifiers_are_kept() {
    for name in
        ["thyroid", "week_no", "Reynolds number", "NO", "sensor (NO2)", "number_of_rooms", "key"]
    {
        assert_eq!(role(name, |i| (i * 7 % 25).to_string()), Some(Role::Number), "{name}");
    }
    for name in ["amount_paid", "width"] {
        let data = with_column(name, scattered).select(&last()).unwrap();
        assert_eq!(data.schema().columns.len(), 2);
        assert!(data.warnings()[0].contains("its whole numbers are all different"));
    }
}

#[test]
fn a_model_leaves_out_a_first_column_that_counts_the_rows() {
    let text = lines("n,x,y", 30, |i| format!("{},0.{},{}", i + 1, i % 7, ["a", "b", ""][i % 3]));
    let data = labelled(&text).unwrap();
    assert_eq!((data.feature_titles(), data.warnings()), (vec!["x".into()], &[][..]));

    let titles = |text: &str, selection| {
        table(text).unwrap().select(&selection).unwrap().feature_titles().join(" ")
    };
    assert_eq!(titles(&text, Selection::default()), "n x");
    assert_eq!(titles(&text, selecting("y", &["n", "x"], &[])), "n x");
    assert_eq!(titles(&text, selecting("y", &[], &["x"])), "n");
}

#[test]
fn an_identifier_with_rows_in_groups_is_offered() {
    let groups = |name, cell: &dyn Fn(usize) -> String| {
        with_column(name, cell).select(&last()).unwrap().repeated_identifier()
    };
    let visit = |i: usize| if i < 38 { format!("p{}", i % 25) } else { String::new() };
    let codes = (0..25).chain(0..13).chain([25, 26]).collect();
    assert_eq!(groups("patient_id", &visit), Some(("patient_id".into(), codes)));
    assert_eq!(groups("id", &|i| (i % 39).to_string()), None);
    assert_eq!(groups("", &|i| (i % 25).to_string()), None);

    let two =
        lines("userId,movieId,x,y", 90, |i| format!("{},{},{}.5,{}", i % 30, i / 3, i % 30, i % 2));
    assert_eq!(labelled(two).unwrap().repeated_identifier().unwrap().0, "userId");
}

#[test]
fn rows_are_named_by_the_most_telling_column() {
    let text = crate::lines("id,name,user_id,x,y", 30, |i| {
        format!("{i},n{i},0{},{i}.5,{}", 500 + i, if i == 0 { "" } else { ["a", "b"][i % 2] })
    });
    let first_name = |ignore: &[&str]| {
        let data =
            crate::table(&text).unwrap().select(&crate::selecting("y", &[], ignore)).unwrap();
        data.row_names().map(|(title, names)| format!("{title}: {} of {}", names[0], names.len()))
    };
    assert_eq!(first_name(&[]).unwrap(), "user_id: 0501 of 29");
    assert_eq!(first_name(&["user_id"]).unwrap(), "name: n1 of 29");
    assert_eq!(first_name(&["user_id", "name"]).unwrap(), "id: 1 of 29");
    assert_eq!(first_name(&["user_id", "name", "id"]), None);
}
