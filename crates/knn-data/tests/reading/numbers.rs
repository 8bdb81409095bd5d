//! Decimal marks, thousands separators and currencies.

use std::io::Cursor;

use knn_data::read::Decimal;
use knn_data::{Error, ReadOptions, Reader, Selection};
use proptest::prelude::*;

use crate::{contents, labelled, last, lines, second_file, table};

/// A table with these cells as its feature.
fn text(delimiter: char, cells: &[impl AsRef<str>]) -> String {
    let line = |row: usize| format!("\"{}\"{delimiter}a", cells[row].as_ref());
    lines(&format!("x{delimiter}y"), cells.len(), line)
}

fn read(delimiter: char, cells: &[impl AsRef<str>]) -> Result<Vec<f64>, String> {
    let read = labelled(text(delimiter, cells)).and_then(contents);
    read.map(|(values, _)| values).map_err(|error| error.to_string())
}

#[test]
fn numbers_are_read_as_spreadsheets_show_them() {
    for cells in [
        ["1,234,567.5", "\u{2212}12", "０．０"],
        ["12,34,567.50", "(12)", "0.00"],
        ["1.234.567,5", "12-", "0"],
        ["1\u{202f}234\u{202f}567,5 €", "-12 €", "- €"],
        ["CHF 1'234'567.5", "CHF -12", "0"],
        ["$1,234,567.50 ", "($12.00)", " $-  "],
        ["R$ 1.234.567,50", "-R$ 12,00", "R$ 0,00"],
        ["1234567.5%", "-12 %", "0"],
    ] {
        for delimiter in [',', ';', '\t'] {
            assert_eq!(read(delimiter, &cells), Ok(vec![1_234_567.5, -12.0, 0.0]), "{cells:?}");
        }
    }
}

#[test]
fn a_cell_that_does_not_fit_its_column_is_refused() {
    for (usual, odd) in [("$", "€5"), ("", "5%"), ("0.", "2,5"), ("0,", "2.5"), ("0.", "1,23,4")]
    {
        let cells = Vec::from_iter((1..300).map(|i| format!("{usual}{i}")).chain([odd.into()]));
        let error = read(';', &cells).unwrap_err();
        assert!(error.contains("line 301") && error.contains(odd), "{error}");
    }
}

#[test]
fn the_decimal_mark_is_judged_on_the_whole_column() {
    for (mark, late, first) in [
        ('.', "999", 1000.0),
        ('.', "1.000.000", 1000.0),
        ('.', "2,5", 1000.0),
        ('.', "2.5", 1.0),
        (',', "2.5", 1000.0),
        (',', "2,5", 1.0),
    ] {
        let cells = Vec::from_iter((0..300).map(|i| format!("1{mark}{i:03}")).chain([late.into()]));
        assert_eq!(read(';', &cells).unwrap()[0], first, "{mark} {late}");
    }
}

#[test]
fn where_no_number_shows_the_mark_the_delimiter_or_the_user_does() {
    for (delimiter, cell, value) in
        [(',', "1.250", 1.25), (',', "1,250", 1250.0), (';', "1,250", 1.25), ('\t', "1.250", 1.25)]
    {
        assert_eq!(read(delimiter, &[cell, "7"]), Ok(vec![value, 7.0]));
    }
    for (delimiter, cells) in
        [(';', ["7", "1.250"]), ('\t', ["7", "1,250"]), (';', ["999", "1,250"])]
    {
        let error = read(delimiter, &cells).unwrap_err();
        assert!(error.contains(&format!(r#"line 3, column 1 ("x"): the mark in "{}""#, cells[1])));
    }
    for (decimal, value) in [(Decimal::Point, 1.25), (Decimal::Comma, 1250.0)] {
        let options = ReadOptions { decimal: Some(decimal), ..ReadOptions::default() };
        let reader = Reader::new("t", Cursor::new(text(';', &["1.250"])), options).unwrap();
        let data = reader.read_all(&|_| {}).unwrap().select(&last()).unwrap();
        assert_eq!(contents(data).unwrap().0, [value]);
    }
    assert_eq!(contents(labelled("x;z;y\n1.250;0,5;a\n").unwrap()).unwrap().0, [1250.0, 0.5]);
}

#[test]
fn one_named_column_is_not_split_at_its_decimal_commas() {
    let read =
        |text| contents(table(text).unwrap().select(&Selection::default()).unwrap()).unwrap().0;
    assert_eq!(read("x\n1,5\n2,25\n"), [1.5, 2.25]);
    assert_eq!(read("My points\n1,5\n2,25\n"), [1.0, 5.0, 2.0, 25.0]);
}

#[test]
fn a_second_file_is_read_by_the_first_unless_it_shows_otherwise() {
    let second = |first, cell| -> Result<f64, Error> {
        let data = second_file(&labelled(text(';', &[first]))?, &text(';', &[cell]))?;
        Ok(contents(data)?.0[0])
    };
    for (first, cell, value) in [
        ("2,5", "1.250", 1250.0),
        ("2.5", "1.250", 1.25),
        ("2,5", "1.25", 1.25),
        ("$2.5", "3", 3.0),
        ("2.5%", "3%", 3.0),
    ] {
        assert_eq!(second(first, cell).unwrap(), value, "{first} {cell}");
    }
    for (first, cell, expected) in [
        ("2.5", "1,250", "may come before a fraction"),
        ("0.5", "12%", r#"has "%", but in the first file it had no unit"#),
        ("12%", "0.5", r#"has no unit, but in the first file it had "%""#),
        ("$2", "€2", r#"has "€", but in the first file it had "$""#),
    ] {
        let error = second(first, cell).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn sums_of_money_come_back_exactly(
        cents in prop::collection::vec(-99_999_999_999_i64..99_999_999_999, 1..20),
        (thousands, mark) in prop::sample::select(vec![
            (",", "."), (".", ","), (" ", ","), ("\u{a0}", "."), ("'", "."),
        ]),
        (before, after) in prop::sample::select(vec![("", ""), ("£", ""), ("", " zł"), ("", "%")]),
        (open, close) in prop::sample::select(vec![("-", ""), ("\u{2212}", ""), ("(", ")")]),
    ) {
        let show = |&cents: &i64| {
            let digits = (cents.abs() / 100).to_string();
            let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
            let whole = Vec::from_iter(groups).join(thousands);
            let size = format!("{before}{whole}{mark}{:02}{after}", cents.abs() % 100);
            if cents < 0 { format!("{open}{size}{close}") } else { size }
        };
        let expected = cents.iter().map(|&cents| cents as f64 / 100.0).collect();
        prop_assert_eq!(read(';', &Vec::from_iter(cents.iter().map(show))), Ok(expected));
    }
}
