//! Delimited text, as people save it.

use knn_data::{Class, Dataset, Error, Header, LabelSource, Selection, Table, Task};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn table(text: impl AsRef<[u8]>) -> Result<Table, Error> {
    Table::from_text("t.csv", text.as_ref(), Header::Detect)
}

fn labelled(text: impl AsRef<[u8]>) -> Result<Dataset, Error> {
    table(text)?.select(&Selection { label: LabelSource::Last, ..Selection::default() })
}

fn contents(data: Dataset) -> Result<(Vec<f64>, Vec<String>), Error> {
    let classes = data.labels().map_or(Ok(Vec::new()), |labels| labels.classes())?;
    let values = data.into_points::<f64>()?.0.as_slice().to_vec();
    Ok((values, classes.iter().map(Class::to_string).collect()))
}

fn refusal(text: impl AsRef<[u8]>) -> String {
    labelled(text).and_then(contents).unwrap_err().to_string()
}

fn selecting(label: &str, features: &[&str], ignore: &[&str]) -> Selection {
    let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    let label = LabelSource::Column(label.to_owned());
    Selection { label, features: owned(features), ignore: owned(ignore) }
}

#[test]
fn every_spelling_of_a_table_reads_the_same() {
    let utf16 = "\u{feff}x\ty\tkind\n1.5\t-2\tné\n0.25\t30\tb\n".encode_utf16();
    let utf16: Vec<_> = utf16.flat_map(u16::to_le_bytes).collect();
    let texts = [
        "x,y,kind\n1.5,-2,né\n0.25,30,b\n",
        "1.5,-2,né\n0.25,30,b",
        "\u{feff}1.5;-2;né\r\n0.25;30;b\r\n",
        "x, m\ty, m\tkind\r1.5\t-2\tné\r.25\t3e1\tb\r",
        "\"x\",\"y\",\"the\nkind\"\n\"1.5\",\"-2\",\"né\"\n\"0.25\",\"30\",\"b\"\n",
        "\n  1.5, -2 , \"né\"\n   \n 0.25, +30,  b \n,,\n\n",
        "x,y,kind,\n1.5,-2,ne\u{301},\n0.25,30,b,\n",
    ];
    for text in texts.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
        let expected = (vec![1.5, -2.0, 0.25, 30.0], vec!["né".into(), "b".into()]);
        assert_eq!(labelled(text).and_then(contents).unwrap(), expected, "{}", text.escape_ascii());
    }
}

#[test]
fn a_bad_cell_is_named_by_line_and_column_under_any_line_ending() {
    for end in ["\n", "\r\n", "\r"] {
        let text = "x,y,kind\n\n1,2,\"two\nlines\"\n\n\n3,oops,b\n".replace('\n', end);
        assert_eq!(refusal(text), r#"t.csv, line 7, column 2 ("y"): "oops" is not a number"#);
    }
}

#[test]
fn lines_are_counted_across_buffers() {
    let text = "1,22,a\r\n\r\n3,4,b\r\n".repeat(40_000) + "5,?,c\r\n";
    assert_eq!(refusal(text), "t.csv, line 120001, column 2: the value is missing");
}

#[test]
fn each_fault_gets_its_own_message() {
    let cases: [(&[u8], &str); 13] = [
        (b"", "t.csv: there are no rows"),
        (b"x,y\n", "t.csv: there are no rows"),
        (b"1\n2\n", "t.csv: no column is left to be a feature"),
        (b"1,2,a\n3,b\n", "line 2: found 2 field(s), but line 1 has 3"),
        (b"Results\nx,y\n1,a\n", "line 2: found 2 field(s), but line 1 has 1"),
        (b"1,a\n2,\"b\n3,c\n", "line 2: a quote opens here and is never closed"),
        (b"1,a\n2,n\xe9\n", "line 2: this is not UTF-8 text"),
        (b"1,a\n2,\n", "line 2, column 2: the value is missing"),
        (b"NA,NA,a\n1,2,a\n", "line 1, column 1: the value is missing"),
        (b"1,a\ninf,b\n", "line 2, column 1: \"inf\" is not a number"),
        (b"x;y\n1;a\n1,5;b\n", "\"1,5\" is not a number (write it like 1234.5"),
        (b"1,2x,a\n3,4,b\n", "line 1, column 2: \"2x\" is not a number, but other fields"),
        (b"1,7\n2,9007199254740993\n", "line 2, column 2: 9.007199254740992e15 has too many"),
    ];
    for (text, expected) in cases {
        assert!(refusal(text).contains(expected), "{}", refusal(text));
    }
}

#[test]
fn a_header_can_be_declared_or_denied() {
    let rows = |header| Table::from_text("t", &b"id,2024\n1,2\n"[..], header).map(|t| t.rows());
    assert!(rows(Header::Detect).is_err());
    assert_eq!((rows(Header::Present).unwrap(), rows(Header::Absent).unwrap()), (1, 2));
}

#[test]
fn a_first_row_that_counts_from_zero_is_suspected() {
    assert!(labelled("0,1,kind\n5,6,a\n").unwrap().may_have_numbered_header());
    assert!(!labelled("0,2,b\n5,6,a\n").unwrap().may_have_numbered_header());
}

#[test]
fn columns_are_chosen_by_name_or_number() {
    let read = |selection| {
        table("Kind,a,b,note,c\nx,1,2,so,3\ny,4,5,,6\n")?.select(&selection).and_then(contents)
    };
    assert_eq!(read(selecting("kind", &["c", "2", "c"], &[])).unwrap().0, [3.0, 1.0, 6.0, 4.0]);
    assert_eq!(read(selecting("1", &[], &["note", "a"])).unwrap().0, [2.0, 3.0, 5.0, 6.0]);
    for (selection, expected) in [
        (selecting("6", &[], &[]), r#"no column "6"; the columns are "Kind", "a", "b""#),
        (selecting("a", &["b", "a"], &[]), r#"column 2 ("a"): the label cannot also be a feature"#),
    ] {
        assert!(read(selection).unwrap_err().to_string().contains(expected));
    }
}

#[test]
fn a_second_table_is_matched_by_name_or_else_by_position() {
    let train = labelled("a,b,kind\n1,2,x\n").unwrap();
    let aligned = |text| train.align(table(text)?, None).and_then(contents);
    for text in ["KIND,extra,b,a\ny,9,4,3\n", "3,4,y\n"] {
        assert_eq!(aligned(text).unwrap(), (vec![3.0, 4.0], vec!["y".into()]));
    }
    assert!(aligned("a,c,kind\n3,4,y\n").unwrap_err().to_string().contains("no column \"b\""));
    assert!(aligned("3,4\n").unwrap_err().to_string().contains("found 2 column(s), but t.csv"));

    let twins = labelled("a,a,kind\n1,2,x\n").unwrap();
    let error = twins.align(table("a,kind\n1,x\n").unwrap(), None).unwrap_err();
    assert!(error.to_string().contains("more than one column is named \"a\""));
}

#[test]
fn the_task_follows_from_the_labels() {
    let task = |labels: Vec<String>| {
        let text: String = labels.iter().map(|label| format!("1,{label}\n")).collect();
        labelled(text).unwrap().labels().unwrap().task()
    };
    let numbers = |count: usize, fraction| (0..count).map(move |i| format!("{i}{fraction}"));
    assert_eq!(task(vec!["a".into(), "b".into(), "1.5".into()]), Task::Classify);
    assert_eq!(task(numbers(20, ".0").collect()), Task::Classify);
    assert_eq!(task(numbers(21, "").collect()), Task::Regress);
    assert_eq!(task(numbers(3, ".5").chain(["#DIV/0!".into()]).collect()), Task::Regress);
}

#[test]
fn numbered_classes_go_by_value() {
    let data = labelled("1,10\n1,9\n1,9.000\n1,-0\n1,0\n1,a\n").unwrap();
    let mut classes = data.labels().unwrap().classes().unwrap();
    classes.sort();
    classes.dedup();
    assert_eq!(classes.iter().map(Class::to_string).collect::<Vec<_>>(), ["0", "9", "10", "a"]);
}

#[test]
fn the_penguins_have_their_published_counts() {
    let data = Table::penguins().unwrap().select(&selecting("species", &[], &[])).unwrap();
    let (values, species) = contents(data).unwrap();
    let count = |name| species.iter().filter(|&other| other == name).count();
    assert_eq!(["Adelie", "Chinstrap", "Gentoo"].map(count), [151, 68, 123]);
    assert_eq!(values[..4], [39.1, 18.7, 181.0, 3750.0]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn written_numbers_come_back_exactly(
        rows in prop::collection::vec([prop::num::f64::NORMAL; 3], 1..20),
        delimiter in prop::sample::select(vec![",", ";", "\t", " , "]),
        end in prop::sample::select(vec!["\n", "\r\n", "\r", "\n\n"]),
    ) {
        let lines = rows.iter().map(|row| row.map(|value| value.to_string()).join(delimiter));
        let data = table(lines.collect::<Vec<_>>().join(end))?.select(&Selection::default())?;
        prop_assert_eq!(contents(data)?.0, rows.concat());
    }

    #[test]
    fn any_text_gives_whole_rows_or_an_error_that_names_the_file(text in "[01a,;\t\" \r\né.]{0,40}") {
        match labelled(&text).and_then(contents) {
            Ok((values, labels)) => prop_assert!(values.len().is_multiple_of(labels.len())),
            Err(error) => prop_assert!(error.to_string().starts_with("t.csv")),
        }
    }
}
