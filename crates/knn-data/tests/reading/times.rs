//! The order of rows in time.

use knn_data::Selection;

use crate::{labelled, last, lines, selecting, table};

/// The hours from the first of these cells to each.
fn hours(header: &str, cells: &[&str]) -> Result<Vec<f64>, String> {
    let text = lines(&format!("{header};x;y"), cells.len(), |i| format!("{};0.5;a", cells[i]));
    let (_, times) = labelled(text).unwrap().times().map_err(|error| error.to_string())?.unwrap();
    Ok(times.iter().map(|time| (time - times[0]) / 3600.0).collect())
}

#[test]
fn every_spelling_of_a_date_gives_its_time() {
    for cells in [
        ["2024-02-01", "2024-01-31"],
        ["2024/2/1", "2024/1/31"],
        ["1/2/24", "31/01/2024"],
        ["2/1/2024", "1/31/2024"],
        ["02.01.2024", "01.01.2024"],
        ["1-Feb-24", "31-Jan-24"],
        ["February 1, 2024", "Jan 31, 2024"],
        ["2024-02-01T05:30+05:30", "2024-01-31 00:00:00Z"],
        ["2/1/2024 1:30 PM", "1/31/2024 13:30:00"],
    ] {
        assert_eq!(hours("day", &cells), Ok(vec![0.0, -24.0]), "{cells:?}");
    }
    assert_eq!(
        hours("day;hour", &["2024-01-01;18.00.00", "2024-01-02;00.30.00"]),
        Ok(vec![0.0, 6.5])
    );
}

#[test]
fn dates_that_give_no_order_are_refused() {
    for (header, cells, expected) in [
        (
            "day",
            ["1/1/2024", "1/2/2024"],
            r#"line 3, column 1 ("day"): "1/2/2024" may have its day"#,
        ),
        (
            "day",
            ["13/1/2024", "1/13/2024"],
            r#"line 3, column 1 ("day"): "1/13/2024" is not a date"#,
        ),
        ("day", ["2024-01-01", "2024-02-30"], r#""2024-02-30" is not a date"#),
        ("day", ["2024-01-01", ""], r#"line 3, column 1 ("day"): the value is missing"#),
        ("a;b", ["2024-01-01;2024-01-02"; 2], r#"more than one column holds dates: "a", "b""#),
    ] {
        let error = hours(header, &cells).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_selected_column_of_numbers_is_the_time_and_no_feature() {
    let text = "year,x,y\n2021,0.5,a\n1999,0.7,b\n";
    assert_eq!(labelled(text).unwrap().times().unwrap(), None);
    let selection = Selection { time: Some("year".into()), ..last() };
    let data = table(text).unwrap().select(&selection).unwrap();
    assert_eq!(data.times().unwrap(), Some(("year".into(), vec![2021.0, 1999.0])));
    assert_eq!(data.feature_titles(), ["x"]);
}

#[test]
fn dates_are_found_though_the_features_were_chosen() {
    let data = table("day,x,y\n1970-01-02,0.5,a\n").unwrap().select(&selecting("y", &["x"], &[]));
    assert_eq!(data.unwrap().times().unwrap(), Some(("day".into(), vec![86400.0])));
}
