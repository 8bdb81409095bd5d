//! A mapped file answers as the index that was saved, and damage to it is noticed.

use std::error::Error;

use knn_index::file::{self, FileError};
use knn_index::structure::InstructionSet;
use knn_index::{
    BuiltinMetric, Euclidean, Index, IndexKind, LinearScan, NarrowType, Points, QuantizedScan,
    Search,
};

use super::{points, sections, structures};
use crate::narrow::narrow;
use crate::uniform;

/// The saved index answers as `scan` does, whether it is opened or loaded.
fn check(index: &dyn Index<f32>, scan: &LinearScan<f32>) -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("index.knn");
    file::save(index, &path)?;
    let expected = scan.search_rows(0..60, Search::nearest(5))?;
    for again in [file::open::<f32>(&path)?, file::load(&path)?] {
        assert_eq!(again.kind(), index.kind());
        assert_eq!(again.search_rows(0..60, Search::nearest(5))?, expected);
    }
    Ok(())
}

#[test]
fn every_kind_of_index_opens_as_it_loads() -> Result<(), Box<dyn Error>> {
    let scan = LinearScan::build(&points(300), Euclidean)?;
    structures().try_for_each(|kind| check(&kind.build(&points(300), Euclidean)?, &scan))
}

#[test]
fn every_kind_of_codes_and_rows_opens_on_any_instruction_set() -> Result<(), Box<dyn Error>> {
    let fading = narrow(NarrowType::Float16, 6000, 96, 1);
    // Four tight clusters that lie far apart.
    let offsets = (0..).map(|at| (at / 40 % 4) as f32 * 1e4);
    let values =
        uniform::<f32>(2000, 40, 2).as_slice().iter().zip(offsets).map(|(x, y)| x + y).collect();
    let clustered = Points::new(values, 40)?;
    for metric in ["euclidean", "cosine", "inner-product", "manhattan", "canberra"] {
        let metric: BuiltinMetric = metric.parse()?;
        for points in [&clustered, &fading.to_points()?] {
            let scan = LinearScan::build(points, metric.clone())?;
            for set in InstructionSet::available() {
                check(&QuantizedScan::build_with(points, metric.clone(), set)?, &scan)?;
            }
        }
        let scan = LinearScan::build(&fading.to_points()?, metric.clone())?;
        check(&IndexKind::Quantized.build_narrow(&fading, metric, usize::MAX)?, &scan)?;
    }
    Ok(())
}

#[test]
fn opening_takes_the_saved_codes_and_saving_over_the_file_leaves_them_whole()
-> Result<(), Box<dyn Error>> {
    let (folder, points) = (tempfile::tempdir()?, uniform::<f32>(3000, 64, 1));
    let (path, scan) = (folder.path().join("index.knn"), QuantizedScan::build(&points, Euclidean)?);
    file::save(&scan, &path)?;
    let mut opened = None;
    let peak = allocation_counter::measure(|| opened = file::open::<f32>(&path).ok()).bytes_max;
    assert!(peak < 20_000, "{peak}");

    file::save(&LinearScan::build(&uniform::<f32>(1, 1, 1), Euclidean)?, &path)?;
    let (opened, search) = (opened.ok_or("it did not open")?, Search::nearest(3));
    assert_eq!(opened.profile(points.row(7), search)?, scan.profile(points.row(7), search)?);
    assert_eq!(opened.search(points.row(7), search)?, scan.search(points.row(7), search)?);
    Ok(())
}

#[test]
fn a_changed_byte_or_a_cut_is_noticed_wherever_it_is() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("index.knn");
    file::save(&QuantizedScan::build(&uniform::<f32>(64, 3, 1), BuiltinMetric::Cosine)?, &path)?;
    let whole = std::fs::read(&path)?;
    assert!(sections(&whole).len() > 10, "the file has no codes");
    for at in (0..whole.len()).step_by(7) {
        let mut changed = whole.clone();
        changed[at] ^= 0x10;
        for damaged in [&changed[..], &whole[..at]] {
            std::fs::write(&path, damaged)?;
            for result in [file::open::<f32>(&path), file::load(&path)] {
                assert!(matches!(result, Err(FileError::At { .. })), "at byte {at}");
            }
        }
    }
    Ok(())
}

#[test]
fn rows_with_a_few_wide_columns_get_fine_codes_that_open_again() -> Result<(), Box<dyn Error>> {
    // The first columns would make a code's step too coarse for the others, unless the rows are rotated.
    let widths = (0..).map(|at| if at % 300 < 2 { 15.0 } else { 1.0 });
    let values = uniform::<f32>(3000, 300, 3);
    let values = values.as_slice().iter().zip(widths).map(|(value, width)| value * width);
    let points = Points::new(values.collect(), 300)?;
    for metric in [BuiltinMetric::Euclidean, BuiltinMetric::Cosine, BuiltinMetric::InnerProduct] {
        // So few queries do not amortize a projection.
        let index = IndexKind::Quantized.build_for(&points, metric.clone(), 500)?;
        check(&*index, &LinearScan::build(&points, metric.clone())?)?;
        let measured = index.profile(points.row(0), Search::nearest(10))?.distances;
        assert!(measured < 80, "{metric} measured {measured} rows");
    }
    Ok(())
}
