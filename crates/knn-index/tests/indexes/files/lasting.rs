//! The files in `format-1`, `format-2` and `format-3` are never written again: every release must open them.

use std::path::PathBuf;

use knn_index::file::Reader;
use knn_index::{
    BuiltinMetric, DynamicIndex, Float, Index, IndexKind, LinearScan, NarrowPoints, NarrowType,
    Points, Search,
};

use super::{METRICS, clamped, points, saved, structures};
use crate::narrow::narrow;

/// Each structure in `f32`, and each metric in `f64`.
fn cases() -> impl Iterator<Item = (PathBuf, IndexKind, &'static str, u32)> {
    let structures = structures()
        .filter(|&kind| kind != IndexKind::CoverTree)
        .map(|kind| (kind, "euclidean", 100));
    let cases = structures.chain(METRICS.map(|metric| (IndexKind::Linear, metric, 12)));
    cases.map(|(kind, metric, rows)| {
        let name = if rows == 100 { kind.name().into() } else { metric.replace(':', "-") };
        let path =
            format!("{}/tests/indexes/files/format-1/{name}.knn", env!("CARGO_MANIFEST_DIR"));
        (path.into(), kind, metric, rows)
    })
}

/// The metrics that format 1 lacks, each in a kd-tree of `f64`.
fn later_cases() -> [(PathBuf, BuiltinMetric); 4] {
    let metrics = [
        ("clamped", clamped()),
        ("squared-euclidean", BuiltinMetric::SquaredEuclidean),
        ("correlation", BuiltinMetric::Correlation),
        ("periodic", BuiltinMetric::periodic([20.0, f64::INFINITY]).unwrap()),
    ];
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/indexes/files/format-2");
    metrics.map(|(name, metric)| (format!("{folder}/{name}.knn").into(), metric))
}

/// Each reference tree in `f32`, with leaves of 5 rows. Format 1 holds only the bucketed one.
fn later_trees() -> impl Iterator<Item = (PathBuf, IndexKind)> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/indexes/files/format-2");
    let kinds =
        structures().filter(|&kind| kind.takes_leaf_size() && kind != IndexKind::BucketKdTree);
    kinds.map(move |kind| (format!("{folder}/{kind}.knn").into(), kind))
}

fn check<T: Float>(file: Reader, metric: BuiltinMetric, rows: u32) {
    let index = file.into_index::<T>().unwrap();
    let scan = LinearScan::build(&points::<T>(rows), metric).unwrap();
    let queries = Points::from_slice(&points::<T>(130).as_slice()[200..], 2).unwrap();
    let search = Search::nearest(7);
    assert_eq!(index.search_batch(&queries, search), scan.search_batch(&queries, search));
    assert_eq!(index.search_rows(0..12, search), scan.search_rows(0..12, search));
}

#[test]
fn files_of_format_1_give_the_answers_of_a_fresh_scan() {
    for (path, kind, metric, rows) in cases() {
        let file = Reader::open(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        let header = file.header();
        assert_eq!((header.version, header.kind, header.rows), (1, kind, rows as usize));
        assert_eq!(header.metric.to_string(), metric);
        let check = if header.is_f32() { check::<f32> } else { check::<f64> };
        check(file, metric.parse().unwrap(), rows);
    }
}

#[test]
fn files_of_format_2_give_the_answers_of_a_fresh_scan() {
    for (path, metric) in later_cases() {
        let file = Reader::open(path).unwrap();
        assert_eq!((file.header().version, &file.header().metric), (2, &metric));
        check::<f64>(file, metric, 100);
    }
    for (path, kind) in later_trees() {
        let file = Reader::open(path).unwrap();
        assert_eq!((file.header().version, file.header().kind), (2, kind));
        check::<f32>(file, BuiltinMetric::Euclidean, 100);
    }
}

/// Quantized scans with their codes, of each narrow type and under each metric that format 2 lacks.
fn narrow_cases() -> [(PathBuf, NarrowPoints, BuiltinMetric); 3] {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/indexes/files/format-3");
    let cases = [
        (NarrowType::Float16, BuiltinMetric::Cosine),
        (NarrowType::Int8, BuiltinMetric::InnerProduct),
        (NarrowType::Uint8, BuiltinMetric::HammingBits),
    ];
    cases.map(|(of, metric)| {
        (format!("{folder}/{}-{metric}.knn", of.name()).into(), narrow(of, 100, 6, 1), metric)
    })
}

#[test]
fn files_of_format_3_give_the_answers_of_a_fresh_scan() {
    for (path, points, metric) in narrow_cases() {
        let scan = LinearScan::build(&points.to_points::<f32>().unwrap(), metric).unwrap();
        for file in [Reader::open(&path).unwrap(), Reader::map(&path).unwrap()] {
            assert_eq!(file.header().version, 3);
            let (index, search) = (file.into_index::<f32>().unwrap(), Search::nearest(2));
            assert_eq!(index.search_rows(0..100, search), scan.search_rows(0..100, search));
        }
    }
}

const DYNAMIC: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/indexes/files/format-2/dynamic.knn");

#[test]
fn a_dynamic_index_of_format_2_keeps_its_rows_and_ids() {
    let index = DynamicIndex::<f32>::load(DYNAMIC).unwrap();
    assert_eq!(index.len(), 100);
    for (row, point) in points(100).rows().enumerate() {
        assert_eq!(index.search(point, Search::nearest(1)).unwrap()[0].row, 1000 - 7 * row);
    }
}

#[test]
#[ignore = "writes the file of a new structure or metric, to be committed"]
fn write_missing_files() {
    for (path, points, metric) in narrow_cases().into_iter().filter(|case| !case.0.exists()) {
        let scan = IndexKind::Quantized.build_narrow::<f32>(&points, metric, usize::MAX).unwrap();
        knn_index::file::save(&scan, path).unwrap();
    }
    if !std::fs::exists(DYNAMIC).unwrap() {
        let ids = Vec::from_iter((0..100).map(|row| 1000 - 7 * row));
        let index = DynamicIndex::build(&ids, &points::<f32>(100), BuiltinMetric::Euclidean);
        index.unwrap().save(DYNAMIC).unwrap();
    }
    for (path, metric) in later_cases().into_iter().filter(|case| !case.0.exists()) {
        let tree = IndexKind::KdTree.build(&points::<f64>(100), metric).unwrap();
        knn_index::file::save(&*tree, path).unwrap();
    }
    for (path, kind) in later_trees().filter(|case| !case.0.exists()) {
        let tree = kind.build_with_leaf_size(&points::<f32>(100), BuiltinMetric::Euclidean, 5);
        knn_index::file::save(&*tree.unwrap(), path).unwrap();
    }
    for (path, kind, metric, rows) in cases().filter(|case| !case.0.exists()) {
        let saved = if rows == 100 { saved::<f32> } else { saved::<f64> };
        std::fs::write(path, saved(kind, metric, rows)).unwrap();
    }
}
