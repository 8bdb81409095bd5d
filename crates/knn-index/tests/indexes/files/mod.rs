//! Saved indexes: old ones open, and bad ones are refused.
#![cfg(feature = "serde")]

mod fuzz;
mod lasting;
mod mapped;
mod refusals;
mod saving;
mod sparse;

use knn_index::file::{self, FileError, Reader};
use knn_index::{BuiltinMetric, Float, Index, IndexKind, Points};

const METRICS: [&str; 13] = [
    "euclidean",
    "manhattan",
    "chebyshev",
    "minkowski:3",
    "cosine",
    "haversine",
    "haversine:2",
    "mahalanobis",
    "minkowski:2:4:0.5",
    "hamming",
    "jaccard",
    "canberra",
    "bray-curtis",
];

/// The one metric that has no name to parse.
fn clamped() -> BuiltinMetric {
    BuiltinMetric::clamped_minkowski(2.0, [f64::INFINITY, 1.5]).unwrap()
}

fn structures() -> impl Iterator<Item = IndexKind> {
    IndexKind::ALL.iter().copied().filter(|&kind| kind != IndexKind::Auto)
}

/// Scattered points of two columns, which the committed files hold too.
fn points<T: Float>(rows: u32) -> Points<T> {
    let values = (0..rows).flat_map(|i| [i * 37 % 101, i * i % 53]);
    Points::new(values.map(|value| T::from_f64(f64::from(value) / 4.0)).collect(), 2).unwrap()
}

fn saved<T: Float>(kind: IndexKind, metric: &str, rows: u32) -> Vec<u8> {
    let metric: BuiltinMetric = metric.parse().unwrap();
    let mut bytes = Vec::new();
    file::write(&*kind.build(&points::<T>(rows), metric).unwrap(), &mut bytes).unwrap();
    bytes
}

/// Loads with the size known, and checks that a stream of unknown size fares the same.
fn load<T: Float>(bytes: &[u8]) -> Result<Box<dyn Index<T>>, FileError> {
    let sized = Reader::from_bytes(bytes).and_then(Reader::into_index);
    let told = |result: &Result<_, FileError>| result.as_ref().err().map(ToString::to_string);
    assert_eq!(told(&file::read::<T>(bytes)), told(&sized));
    sized
}

/// A file's sections, by `FORMAT.md`.
fn sections(file: &[u8]) -> Vec<Vec<u8>> {
    let (mut sections, mut at) = (Vec::new(), 12);
    while let Some(length) = file[at..].first_chunk() {
        let start = if file[8] >= 3 { (at + 8).next_multiple_of(64) } else { at + 8 };
        at = start + u64::from_le_bytes(*length) as usize + 4;
        sections.push(file[start..at - 4].to_vec());
    }
    sections
}

/// The file of these sections, with correct checksums.
fn seal(sections: &[Vec<u8>]) -> Vec<u8> {
    seal_as(3, sections)
}

fn seal_as(format: u8, sections: &[Vec<u8>]) -> Vec<u8> {
    let mut file = [&b"\x89KNN\r\n\x1a\n"[..], &[format, 0, 0, 0]].concat();
    let mut covered = file.clone();
    for section in sections {
        let start = file.len() + 8;
        let padding = vec![0; if format >= 3 { start.next_multiple_of(64) - start } else { 0 }];
        let framed = [&(section.len() as u64).to_le_bytes(), &padding[..], &section[..]].concat();
        covered.extend(&framed);
        file.extend(framed.into_iter().chain(crc32fast::hash(&covered).to_le_bytes()));
    }
    file
}
