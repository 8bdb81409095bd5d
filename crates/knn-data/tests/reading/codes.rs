//! Classes, categories and groups that look like numbers.

use knn_data::{Dataset, Selection, Task};

use crate::{contents, last, lines, owned, second_file, table};

fn text(cells: &[&str]) -> String {
    lines("code,y", cells.len(), |row| format!("{0},{0}", cells[row]))
}

/// A table with these cells both as a category and as the label.
fn coded(cells: &[&str]) -> Dataset {
    let selection =
        Selection { task: Some(Task::Classify), categories: owned(&["code"]), ..last() };
    table(text(cells)).unwrap().select(&selection).unwrap()
}

/// The labels, which must be spelt as the categories are.
fn spellings(data: Dataset) -> Vec<String> {
    let targets = data.targets().unwrap().clone();
    let (features, _) = data.into_table::<f64>().unwrap();
    let categories = features.schema().columns[0].categories.as_ref().unwrap();
    let spelling = |row| {
        let label = targets.get(row, 0).unwrap().to_string();
        assert_eq!(label, *categories[features.row(row)[0] as usize]);
        label
    };
    (0..features.len()).map(spelling).collect()
}

#[test]
fn codes_keep_their_spelling() {
    for cells in [["0117", "117", "0042"], ["3.1", "3.10", "3.2"], ["10%", "20%", "-05"]] {
        assert_eq!(spellings(coded(&cells)), cells);
    }
    assert_eq!(spellings(coded(&["6.0000", "6", "7"])), ["6", "6", "7"]);
    assert_eq!(spellings(coded(&["6", "6.0000", "06"])), ["6", "6", "06"]);
}

#[test]
fn a_quoted_na_is_a_word_only_among_words() {
    assert_eq!(spellings(coded(&["\"NA\"", "\"EU\"", "NA"])), ["NA", "EU"]);
    assert_eq!(spellings(coded(&["\"NA\"", "\"1\"", "2"])), ["1", "2"]);
    let selection = Selection { missing: owned(&["NA"]), ..last() };
    let data = table(text(&["\"NA\"", "EU", "AS"])).unwrap().select(&selection).unwrap();
    assert_eq!(spellings(data), ["EU", "AS"]);
}

#[test]
fn a_second_file_finds_each_code_by_its_spelling_or_else_by_its_value() {
    for (first, second, expected) in [
        (["0117", "117", "0042"], ["117", "0117", "42"], ["117", "0117", "0042"]),
        (["1", "2.5", "3"], ["01", "2.50", "3.000"], ["1", "2.5", "3"]),
        (["true", "false", "a"], ["TRUE", "False", "A"], ["true", "false", "A"]),
        (["3.1", "3.10", "4"], ["3.10", "3.100", "3.1"], ["3.10", "3.100", "3.1"]),
        (["\"NA\"", "EU", "AS"], ["NA", "EU", "AF"], ["NA", "EU", "AF"]),
    ] {
        assert_eq!(spellings(second_file(&coded(&first), &text(&second)).unwrap()), expected);
    }
}

#[test]
fn groups_differ_by_their_spelling_but_measurements_do_not() {
    let selection = Selection { group: Some("g".into()), ..last() };
    let data = table("g,x,y\n07,07,a\n7,7.0,b\n07,3.10,a\n").unwrap().select(&selection).unwrap();
    assert_eq!(data.groups().unwrap(), Some(vec![0, 1, 0]));
    assert_eq!(contents(data).unwrap().0, [7.0, 7.0, 3.1]);
}
