//! The roles that columns get.

use knn_data::columns::Role;
use knn_data::{Selection, Table, Task};

use crate::{
    contents, labelled, last, lines, owned, role, second_file, selecting, table, with_column,
};

#[test]
fn free_text_has_more_than_20_values_and_more_than_half_its_present_cells() {
    assert_eq!(role("a", |i| format!("w{}", i % 20)), Some(Role::Category));
    assert_eq!(role("a", |i| format!("w{}", i % 21)), Some(Role::FreeText));
    let sparse = |most| move |i| if i < most { format!("w{i}") } else { String::new() };
    assert_eq!(role("a", sparse(20)), Some(Role::Category));
    assert_eq!(role("a", sparse(21)), Some(Role::FreeText));
    assert_eq!(role("a", sparse(0)), Some(Role::Empty));
}

#[test]
fn dates_are_left_out_and_lookalikes_are_not() {
    for date in
        ["2007-11-01", "1/11/07", "01.11.2007", "2007-11-01T09:30Z", "1-Nov-07", "May 3, 2020"]
    {
        assert_eq!(role("a", |_| date.into()), Some(Role::Date), "{date}");
    }
    for word in ["May", "20-29", "10.0.0.1", "1/2"] {
        assert_eq!(role("a", |_| word.into()), Some(Role::Category), "{word}");
    }
}

#[test]
fn stray_words_among_numbers_are_refused_at_their_line() {
    let strays = |count: usize| {
        move |i: usize| {
            if (7..7 + count).contains(&i) { "n.d.".into() } else { (i % 9).to_string() }
        }
    };
    let error = with_column("a", strays(2)).select(&last()).unwrap_err().to_string();
    assert_eq!(
        error,
        r#"t.csv, line 9, column 1 ("a"): the column holds numbers, but "n.d." is not one"#
    );
    let data = with_column("a", strays(3)).select(&last()).unwrap();
    assert!(data.schema().columns[0].categories.is_some());
    assert!(data.warnings()[0].contains(r#"line 9, column 1 ("a"): "n.d." is no number"#));

    let coded = Selection { categories: owned(&["a"]), ..last() };
    let data = with_column("a", strays(2)).select(&coded).unwrap();
    assert_eq!(data.schema().columns[0].categories.as_ref().unwrap().len(), 10);
}

#[test]
fn a_word_that_stands_in_for_many_numbers_does_not_make_them_text() {
    let patchy = |numbers| move |i: usize| if i < numbers { i.to_string() } else { "-".into() };
    assert_eq!(role("a", patchy(20)), Some(Role::FreeText));
    let error = with_column("a", patchy(21)).select(&last()).unwrap_err().to_string();
    assert!(error.contains(r#"line 23, column 1 ("a"): the column holds numbers, but "-""#));
}

#[test]
fn numbers_with_units_are_not_taken_for_text() {
    let table = with_column("a", |i| format!("{i} mm"));
    assert!(table.select(&last()).unwrap_err().to_string().contains("units are not read"));
}

#[test]
fn a_column_with_too_many_categories_is_left_out() {
    let titles = |names: usize| {
        let text = lines("name,x,y", 3003, |i| format!("w{},0.{i},{}", i % names, i % 3));
        labelled(text).unwrap().feature_titles().join(" ")
    };
    assert_eq!([titles(1000), titles(1001)], ["name x", "x"]);
}

#[test]
fn a_search_leaves_out_free_text_that_is_mostly_digits() {
    let ticket =
        |i: usize| if i.is_multiple_of(4) { format!("PC {i}") } else { (i + 900).to_string() };
    let data = with_column("ticket", ticket).select(&Selection::default()).unwrap();
    assert_eq!(data.feature_titles(), ["x", "y"]);
}

#[test]
fn chosen_features_and_the_label_are_never_left_out() {
    let names = || with_column("name", |i| format!("w{i}"));
    let data = names().select(&selecting("y", &["name"], &[])).unwrap();
    assert_eq!(data.schema().columns[0].categories.as_ref().unwrap().len(), 40);
    let data = names().select(&selecting("name", &[], &[])).unwrap();
    assert_eq!(data.targets().unwrap().labels(0).len(), 40);
    let ids = with_column("id", |i| i.to_string()).select(&selecting("y", &["id"], &[])).unwrap();
    assert_eq!(contents(ids).unwrap().0[39], 39.0);
}

#[test]
fn a_search_leaves_words_out_and_refuses_them_among_numbers() {
    let read = |text| table(text)?.select(&Selection::default()).and_then(contents);
    assert_eq!(read("1,a\n2,b\n").unwrap().0, [1.0, 2.0]);
    assert!(read("1,2\n3,oops\n").unwrap_err().to_string().contains("line 2, column 2"));
}

#[test]
fn columns_are_chosen_by_name_or_number() {
    let read = |selection| {
        let text = "Kind ,a,b,\"note, long\",c\nx,1,2,so,3\ny,4,5,,6\n";
        table(text)?.select(&selection).and_then(contents)
    };
    assert_eq!(read(selecting("kind", &["c,2", "c"], &[])).unwrap().0, [3.0, 1.0, 6.0, 4.0]);
    assert_eq!(read(selecting("1", &[], &["Note,_long", "a"])).unwrap().0, [2.0, 3.0, 5.0, 6.0]);
    for (selection, expected) in [
        (selecting("6", &[], &[]), r#"no column "6"; the file has "Kind", "a", "b""#),
        (selecting("knid", &[], &[]), r#"no column "knid"; did you mean "Kind"?"#),
        (
            selecting("a", &["b", "a"], &[]),
            r#"column 2 ("a"): one column cannot be both the label"#,
        ),
    ] {
        assert!(read(selection).unwrap_err().to_string().contains(expected));
    }
}

#[test]
fn a_test_file_is_matched_by_name_or_else_by_position() {
    let test = |train, text| second_file(&labelled(train)?, text).and_then(contents);
    let train = "a,b,kind\n1,2,x\n5,6,y\n";
    for text in ["KIND,extra,b,a\ny,9,4,3\n,9,9,9\n", "3,4,y\n"] {
        assert_eq!(test(train, text).unwrap(), (vec![3.0, 4.0], vec!["y".into()]));
    }
    for (train, text, expected) in [
        (train, "a,c,kind\n3,4,y\n", "no column \"b\""),
        (train, "3,4\n", "found 2 column(s), but expected 3, with the label"),
        (train, "a,b,kind\n3,four,y\n", "line 2, column 2 (\"b\"): \"four\" is not a number"),
        (train, "3,4,y.\n", "it has \"y.\", and t.csv has \"y\", \"x\""),
        ("a,a,kind\n1,2,x\n", "a,kind\n1,x\n", "more than one column is named \"a\""),
    ] {
        let error = test(train, text).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn the_task_follows_from_the_labels() {
    let task = |labels: Vec<String>| {
        let text: String = labels.iter().map(|label| format!("1,{label}\n")).collect();
        labelled(text).map(|data| data.targets().unwrap().task()).map_err(|e| e.to_string())
    };
    let numbers = |count: usize, fraction| (0..count).map(move |i| format!("{i}{fraction}"));
    assert_eq!(task(owned(&["a", "b", "1.5"])), Ok(Task::Classify));
    assert_eq!(task(numbers(20, ".0").collect()), Ok(Task::Classify));
    assert_eq!(task(numbers(21, "").collect()), Ok(Task::Regress));
    let error = task(numbers(3, ".5").chain(["#DIV/0!".into()]).collect()).unwrap_err();
    assert!(error.contains("line 4, column 2: \"#DIV/0!\" is not a number"));
}

#[test]
fn numbered_classes_go_by_value_and_rows_without_one_are_counted() {
    let data = labelled("1,10\n1,9\n1,\n1,9.000\n1,-0\n1,NA\n1,0\n1,a\n").unwrap();
    let classes = data.targets().unwrap().labels(0).iter().map(ToString::to_string);
    assert_eq!(classes.collect::<Vec<_>>(), ["0", "9", "10", "a"]);
    assert!(data.to_string().contains("6 rows, after leaving out 2 with no label"));
}

#[test]
fn likely_mistakes_are_pointed_out() {
    let warnings = |text| labelled(text).unwrap().warnings().join("\n");
    assert!(
        warnings("1,yes\n2,yes\n3,Yes\n")
            .contains(r#"line 3, column 2: "Yes" is spelt unlike "yes""#)
    );
    assert!(warnings("0,1,kind\n5,6,a\n").contains("its first line counts from 0"));
    assert!(warnings("0,2,a\n5,6,a\n").contains(r#"column 3: every label is "a""#));
    assert_eq!(warnings("0,2,a\n5,6,a\n1,1,b\n1,1,b\n"), "");
}

#[test]
fn the_penguins_have_their_published_counts() {
    let data = Table::penguins().unwrap().select(&selecting("species", &[], &[])).unwrap();
    let (values, species) = contents(data).unwrap();
    let count = |name| species.iter().filter(|&other| other == name).count();
    assert_eq!(["Adelie", "Chinstrap", "Gentoo"].map(count), [151, 68, 123]);
    assert_eq!(values[..4], [39.1, 18.7, 181.0, 3750.0]);
}

#[test]
fn very_many_words_are_categories_if_each_has_ten_rows() {
    for (rows, role) in [(9_000, Role::FreeText), (10_010, Role::Category)] {
        let text = crate::lines("town,x,y", rows, |i| format!("t{},{i}.5,{}", i % 1001, i % 2));
        assert_eq!(table(text).unwrap().account(&last()).unwrap().columns[0].role, Some(role));
    }
}
