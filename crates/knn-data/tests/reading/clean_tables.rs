//! Clean tables that invite wrong guesses come back whole, from every format that can hold them.

use knn_data::{ReadOptions, Selection};
use proptest::prelude::*;
use proptest::sample::select;

use crate::{cells, owned, table_with};

/// A name and some numbers.
type Row = (String, Vec<f64>);

const RATINGS: [&str; 3] = ["Poor", "Average", "Good"];
const ODD_NAMES: [&str; 12] = [
    "# 1 Hit",
    "#tag",
    "Source: census",
    "Mean",
    "(none)",
    "* star",
    "a, b",
    "line\n3, 9 and 13",
    "say \"so\"",
    "Zenith Glass",
    "O'Neil",
    "% off",
];

fn named(
    names: &'static [&str],
    numbers: impl Strategy<Value = Vec<f64>>,
) -> impl Strategy<Value = Row> {
    (select(names).prop_map(str::to_owned), numbers)
}

fn tables() -> impl Strategy<Value = Vec<Row>> {
    let whole = |range: std::ops::Range<i32>, width| {
        prop::collection::vec(range.prop_map(f64::from), width)
    };
    let counts = (1..4_usize).prop_flat_map(move |width| {
        let count = prop_oneof![6 => 0..2, 1 => 0..9].prop_map(f64::from);
        prop::collection::vec(named(&["a", "b"], prop::collection::vec(count, width)), 2..40)
    });
    let survey = prop::collection::vec(named(&RATINGS, whole(1..6, 2)), 2..40);
    let one_hot = (0..4).prop_map(|hot| Vec::from_iter((0..4).map(|at| f64::from(at == hot))));
    let one_hot = prop::collection::vec(named(&["a", "b"], one_hot), 2..40);
    let lattice = (2..5, select(&[0.0, -1.0, 5.0][..]), select(&[1.0, 1.8125][..])).prop_flat_map(
        |(side, start, step)| {
            let at = |index: i32| start + step * f64::from(index % side);
            let points = (0..side * side * side)
                .map(|i| ("C".into(), vec![at(i), at(i / side), at(i / side / side)]));
            Just(Vec::from_iter(points)).prop_shuffle()
        },
    );
    let odd = prop::collection::vec(named(&ODD_NAMES, whole(0..100, 1)), 2..20);
    prop_oneof![counts, survey, one_hot, lattice, odd]
}

/// The table in each format, under the name of a file.
fn files(names: &[&str], rows: &[Row]) -> Vec<(&'static str, Vec<u8>)> {
    let lines = |delimiter: &str, quote: fn(&str) -> String| {
        let line = |(name, numbers): &Row| {
            let fields = [quote(name)].into_iter().chain(numbers.iter().map(f64::to_string));
            Vec::from_iter(fields).join(delimiter) + "\n"
        };
        String::from_iter(rows.iter().map(line))
    };
    let as_needed = |name: &str| match name.contains([',', '"', '\n']) {
        true => format!("\"{}\"", name.replace('"', "\"\"")),
        false => name.to_owned(),
    };
    let delimited =
        |delimiter| format!("{}\n{}", names.join(delimiter), lines(delimiter, as_needed));
    let orange = format!("{}\nd\n\n{}", names.join("\t"), lines("\t", as_needed));
    let attributes =
        String::from_iter(names[1..].iter().map(|name| format!("@attribute {name} real\n")));
    let arff = format!(
        "@relation r\n@attribute name string\n{attributes}@data\n{}",
        lines(",", |name| format!("{name:?}"))
    );
    let texts = [
        ("t.csv", delimited(",")),
        ("t.csv", delimited(";")),
        ("t.tsv", delimited("\t")),
        ("t.tab", orange),
        ("t.arff", arff),
    ];
    let files = texts.into_iter().map(|(name, text)| (name, text.into_bytes()));

    #[cfg(all(feature = "parquet", feature = "workbooks"))]
    let files = {
        use crate::writers::{Cells, ods, parquet};
        let mut columns =
            vec![(names[0], Cells::Texts(rows.iter().map(|row| row.0.clone()).collect()))];
        for (at, &name) in names[1..].iter().enumerate() {
            columns.push((name, Cells::Doubles(rows.iter().map(|row| row.1[at]).collect())));
        }
        files.chain([("t.parquet", parquet(&columns)), ("t.ods", ods(&columns))])
    };
    files.collect()
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_row_and_value_is_found_again(rows in tables()) {
        let names = &["name", "p", "q", "r", "s"][..=rows[0].1.len()];
        let spell = |(name, numbers): &Row| Vec::from_iter([name.clone()].into_iter().chain(numbers.iter().map(f64::to_string)));
        let expected = Vec::from_iter(rows.iter().map(spell));
        let selection = Selection { features: owned(names), categories: owned(&["name"]), ..crate::mixed() };
        for (file, bytes) in files(names, &rows) {
            let data = table_with(file, &bytes, ReadOptions::default())?.select(&selection)?;
            prop_assert_eq!(&cells(data), &expected, "{}: {}", file, bytes.escape_ascii());
        }
    }
}
