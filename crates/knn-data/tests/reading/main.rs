//! Files as people save them, made here.

mod arrays;
mod columns;
mod fuzz;
mod text;

use std::io::Write;

use flate2::write::GzEncoder;
use knn_data::{Dataset, Error, LabelSource, Selection, Table};

fn table(bytes: impl AsRef<[u8]>) -> Result<Table, Error> {
    Table::from_bytes("t.csv", bytes.as_ref())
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

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
