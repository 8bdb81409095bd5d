//! Our side of `spatial.py` and `dynamic.py`. It is built without AVX-512.

mod dynamic;

use std::hint::black_box;

use knn_index::{Euclidean, Index, IndexKind, KdTree, Neighbors, Points, RowSet, Search};
use protocol::job::{Job, report, report_each};
use protocol::{Result, read};

const K: usize = 10;

fn main() -> Result<()> {
    let job = Job::from_arguments()?;
    let points = Points::<f32>::new(read(&job.points)?, job.dimension)?;
    let queries = Points::new(read(&job.queries)?, job.dimension)?;
    let index = || IndexKind::Auto.build(&points, Euclidean);
    let within = Search::within(job.number as f32);
    match job.work.as_str() {
        "nearest-within" => batch("ours", &*index()?, &queries, within.at_most(1)),
        "radius" => batch("ours", &*index()?, &queries, within),
        "filter" => filter(&*index()?, &points, &queries, job.number)?,
        "in-box" | "any-within" | "nearest-first" => one_at_a_time(&job, &points)?,
        "frames" => dynamic::frames(&points, &queries, job.number as usize)?,
        "in-turn" => dynamic::in_turn(&points, &queries)?,
        "edits" => dynamic::edits(&points),
        work => return Err(format!("unknown work {work}").into()),
    }
    Ok(())
}

/// The job's number is half a box's side, a radius, or the number of neighbours to take.
fn one_at_a_time(job: &Job, points: &Points<f32>) -> Result<()> {
    let (tree, size) = (KdTree::build(points, Euclidean)?, job.number as f32);
    let queries = read::<[f32; 3]>(&job.queries)?;
    match job.work.as_str() {
        "in-box" => report_each("ours", &queries, |query| {
            let (low, high) = (query.map(|x| x - size), query.map(|x| x + size));
            tree.in_box(&low, &high).map_or(0, |rows| black_box(rows).len())
        }),
        "any-within" => report_each("ours", &queries, |query| {
            tree.any_within(query, size).map_or(0, usize::from)
        }),
        _ => report_each("ours", &queries, |query| {
            tree.nearest_first(query)
                .map_or(0, |all| all.take(size as usize).map(black_box).count())
        }),
    }
    Ok(())
}

fn batch(name: &str, index: &dyn Index<f32>, queries: &Points<f32>, search: Search<f32>) {
    report(name, || index.search_batch(queries, search), neighbors);
}

fn neighbors(found: std::result::Result<Neighbors<f32>, knn_index::Error>) -> usize {
    found.map_or(0, |found| found.rows().len())
}

/// Searches among a share of the rows. Making the set is timed too, once for all the queries.
fn filter(
    index: &dyn Index<f32>,
    points: &Points<f32>,
    queries: &Points<f32>,
    share: f64,
) -> Result<()> {
    // The points are in random order, so every n-th row is a random sample.
    let rows = (0..(points.len() as f64 * share) as usize).map(|i| (i as f64 / share) as usize);
    let rows: Vec<_> = rows.collect();
    let nearest = Search::nearest(K);
    let among = || {
        index.search_batch(
            queries,
            nearest.among_rows(&RowSet::for_queries(index, rows.iter().copied(), queries.len())?),
        )
    };
    report("ours", among, neighbors);
    let kept = RowSet::from_list(index, rows.iter().copied())?;
    batch("ours, set kept", index, queries, nearest.among_rows(&kept));
    batch("no filter", index, queries, nearest);
    if rows.len() * queries.as_slice().len() < 1 << 28 {
        let scan = || {
            IndexKind::Quantized
                .build_for(&points.select(&rows)?, Euclidean, 0)?
                .search_batch(queries, nearest)
        };
        report("scan of the allowed rows", scan, neighbors);
    }
    Ok(())
}
