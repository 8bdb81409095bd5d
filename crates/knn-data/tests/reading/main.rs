//! Files as people save them, made here.

mod arrays;
mod clean_tables;
mod codes;
mod columns;
#[cfg(feature = "parquet")]
mod dictionaries;
mod formats;
mod fuzz;
mod identifiers;
mod leaks;
mod lines;
mod long_integers;
mod missing;
mod numbers;
#[cfg(feature = "workbooks")]
mod ods;
mod text;
mod times;
mod totals;
#[cfg(all(feature = "parquet", feature = "workbooks"))]
mod typed;
#[cfg(any(feature = "parquet", feature = "workbooks"))]
mod writers;

use std::io::{Cursor, Write};

use flate2::write::GzEncoder;
use knn_data::columns::Role;
use knn_data::{Dataset, Error, LabelSource, ReadOptions, Reader, Selection, Table};
use proptest::test_runner::{Config, RngSeed};

fn table(bytes: impl AsRef<[u8]>) -> Result<Table, Error> {
    Table::from_bytes("t.csv", bytes.as_ref())
}

fn table_with(name: &str, bytes: impl AsRef<[u8]>, options: ReadOptions) -> Result<Table, Error> {
    Reader::new(name, Cursor::new(bytes.as_ref().to_vec()), options)?.read_all(&|_| {})
}

fn last() -> Selection {
    Selection { label: LabelSource::Last, ..Selection::default() }
}

fn labelled(bytes: impl AsRef<[u8]>) -> Result<Dataset, Error> {
    table(bytes)?.select(&last())
}

/// The features, which must be numbers, and the labels.
fn contents(data: Dataset) -> Result<(Vec<f64>, Vec<String>), Error> {
    let labels = data.targets().map_or(Vec::new(), |targets| {
        (0..targets.len()).map(|row| targets.get(row, 0).unwrap().to_string()).collect()
    });
    Ok((data.into_points::<f64>()?.0.as_slice().to_vec(), labels))
}

/// Each row's features, as numbers or as the names of categories. A missing one is empty.
fn cells(data: Dataset) -> Vec<Vec<String>> {
    let (table, _) = data.into_table::<f64>().unwrap();
    let spell = |(&cell, column): (&f64, &knn_model::Column)| match &column.categories {
        _ if cell.is_nan() => String::new(),
        Some(categories) => categories[cell as usize].to_string(),
        None => cell.to_string(),
    };
    let row = |row| table.row(row).iter().zip(&table.schema().columns).map(spell).collect();
    (0..table.len()).map(row).collect()
}

/// A selection without a label, in which categories are features too.
fn mixed() -> Selection {
    Selection { mixed: true, ..Selection::default() }
}

/// Text with this header, and a line for each of `rows` rows.
fn lines(header: &str, rows: usize, line: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |text, row| text + &line(row) + "\n")
}

/// Reads `second` as test rows for `first`.
fn second_file(first: &Dataset, second: &str) -> Result<Dataset, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("test");
    std::fs::write(&path, second).unwrap();
    first.read_test(&path, None, ReadOptions::default())
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

fn selecting(label: &str, features: &[&str], ignore: &[&str]) -> Selection {
    let label = LabelSource::Columns(owned(&[label]));
    Selection { label, features: owned(features), ignore: owned(ignore), ..Selection::default() }
}

/// A table of 40 rows, whose first column has this name and these cells.
fn with_column(name: &str, cell: impl Fn(usize) -> String) -> Table {
    let rows: String = (0..40).map(|i| format!("\"{}\",{}.5,{}\n", cell(i), i, i % 2)).collect();
    table(format!("{name},x,y\n{rows}")).unwrap()
}

fn role(name: &str, cell: impl Fn(usize) -> String) -> Option<Role> {
    with_column(name, cell).account(&last()).unwrap().columns[0].role
}
