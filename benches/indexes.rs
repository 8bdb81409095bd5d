//! Every index across sizes and dimensions, and saving and loading, on seeded uniform points.
//!
//! `cargo bench -p knn-benches --bench indexes -- file/` runs one group.

mod support;

use std::fs;

use criterion::Criterion;
use knn_index::{Euclidean, Index, IndexKind, KdTree, Search, file};
use support::{criterion, time, uniform};

const QUERIES: usize = 200;

fn every_index(criterion: &mut Criterion, group: &str, rows: usize, dimension: usize) {
    let (points, queries) = (uniform::<f32>(rows, dimension, 0), uniform(QUERIES, dimension, 1));
    for &kind in IndexKind::ALL {
        let case = &format!("{kind}/{rows}x{dimension}");
        let build = || kind.build(&points, Euclidean).unwrap();
        time(criterion, (&format!("{group}/build"), case), rows, build);
        let index = std::cell::LazyCell::new(build);
        time(criterion, (&format!("{group}/search"), case), QUERIES, || {
            index.search_batch(&queries, Search::nearest(10)).unwrap()
        });
    }
}

/// By how many bytes the process's resident memory peaks during `work`, where Linux tells.
fn peak<R>(work: impl FnOnce() -> R) -> Option<f64> {
    let highest = || {
        let status = fs::read_to_string("/proc/self/status").ok()?;
        status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<f64>().ok()
    };
    fs::write("/proc/self/clear_refs", "5").ok()?;
    let (before, _result) = (highest()?, work());
    Some((highest()? - before) * 1024.0)
}

fn files(criterion: &mut Criterion, dimension: usize) {
    const ROWS: usize = 1_000_000;
    let (folder, case) = (tempfile::tempdir().unwrap(), &format!("kd-tree/{ROWS}x{dimension}"));
    let (path, points) = (folder.path().join("tree.knn"), uniform::<f32>(ROWS, dimension, 0));
    let build = || KdTree::build(&points, Euclidean).unwrap();
    let tree = build();
    let (save, load) = (|| file::save(&tree, &path).unwrap(), || file::load::<f32>(&path).unwrap());

    let peaks = peak(save).zip(peak(load));
    save();
    let size = fs::metadata(&path).unwrap().len() as f64;
    let least = (size_of_val(points.as_slice()) + 4 * ROWS) as f64;
    println!("{case}: the file is {:.5} times (points + 4 bytes a row)", size / least);
    if let Some((saving, loading)) = peaks {
        let (saving, loading) = (saving / size, (loading - tree.memory() as f64) / size);
        println!(
            "{case}: beyond the index, {saving:.2} files' worth to save, {loading:.2} to load"
        );
    }
    time(criterion, ("file/build", case), ROWS, build);
    time(criterion, ("file/load", case), ROWS, load);
    time(criterion, ("file/save", case), ROWS, save);
}

fn main() {
    let mut criterion = criterion();
    [2, 3, 8].into_iter().for_each(|dimension| files(&mut criterion, dimension));
    for rows in [1_000, 10_000, 100_000, 1_000_000] {
        every_index(&mut criterion, "by-size", rows, 3);
    }
    for dimension in [2, 4, 8, 16, 32, 128] {
        every_index(&mut criterion, "by-dimension", 20_000, dimension);
    }
    criterion.final_summary();
}
