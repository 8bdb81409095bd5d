//! kiddo and sprk, for `spatial.py`.

mod dynamic;
mod single;

use std::num::NonZero;

use kiddo::batch::Executor;
use kiddo::{DonnellyUnrolled, Eytzinger, KdTree, SquaredEuclidean, VecOfArenas};
use protocol::job::{Job, report};
use protocol::{Result, read};
use rayon::prelude::*;
use sprk::{IdDist, Sprk};

type Metric = SquaredEuclidean<f32>;

/// kiddo can stop at the radius, or find the nearest of all and leave the radius to its caller.
macro_rules! nearest_within {
    ($job:expr, $stems:ty) => {{
        type Tree = KdTree<f32, u32, $stems, VecOfArenas<f32, u32, 3, 32>, 3, 32>;
        let tree = Tree::builder().build_from_slice(&read::<[f32; 3]>(&$job.points)?)?;
        let (queries, limit) = (read::<[f32; 3]>(&$job.queries)?, $job.number.powi(2) as f32);
        let executor = Executor::parallel().with_default_static_chunking();
        let batch = || tree.query_batch(&queries).with_executor(&executor);
        report(
            concat!("kiddo, within, ", stringify!($stems)),
            || batch().nearest_n::<Metric>(NonZero::<usize>::MIN).within::<Metric>(limit).execute(),
            |found| (0..queries.len()).map(|query| found[query].len()).sum(),
        );
        report(
            concat!("kiddo, nearest one, ", stringify!($stems)),
            || batch().nearest_one::<Metric>().execute(),
            |found| (0..queries.len()).filter(|&query| found[query].distance <= limit).count(),
        );
    }};
}

/// sprk lists rows in no order. It is timed so, and also with the sort that gives our answer.
macro_rules! radius {
    ($job:expr, $dimension:literal, $lanes:literal) => {{
        let tree = Sprk::<$dimension, $lanes>::new(&read(&$job.points)?);
        let queries = read::<[f32; $dimension]>(&$job.queries)?;
        for (name, sorts) in [("sprk, unsorted, ", false), ("sprk, sorted, ", true)] {
            let run = |queries: &[[f32; $dimension]]| {
                let (mut all, mut found) = (Vec::new(), Vec::<IdDist<u32, f32>>::new());
                for query in queries {
                    found.clear();
                    tree.query_radius(query, $job.number as f32, &mut found);
                    if sorts {
                        found.sort_unstable_by_key(|row| {
                            u64::from(row.dist.to_bits()) << 32 | u64::from(row.id)
                        });
                    }
                    all.extend(found.iter().map(|row| (row.id, row.dist)));
                }
                all
            };
            report(
                &format!("{name}{} lanes", $lanes),
                || queries.par_chunks(1024).map(run).collect::<Vec<_>>(),
                |runs| runs.iter().map(Vec::len).sum(),
            );
        }
    }};
    ($job:expr, $dimension:literal) => {{
        radius!($job, $dimension, 8);
        radius!($job, $dimension, 16);
    }};
}

fn main() -> Result<()> {
    let job = Job::from_arguments()?;
    match (job.work.as_str(), job.dimension) {
        ("nearest-within", 3) => {
            nearest_within!(job, Eytzinger);
            nearest_within!(job, DonnellyUnrolled<4>);
        }
        ("radius", 2) => radius!(job, 2),
        ("radius", 3) => radius!(job, 3),
        ("radius", 4) => radius!(job, 4),
        ("radius", 8) => radius!(job, 8),
        ("radius", 16) => radius!(job, 16),
        ("in-box" | "any-within" | "nearest-first", 3) => {
            single::time(&job.work, &read(&job.points)?, &read(&job.queries)?, job.number as f32);
        }
        ("frames", 3) => {
            let (points, queries) = (read(&job.points)?, read(&job.queries)?);
            dynamic::frames::<dynamic::Rstar>(&points, &queries, job.number as usize);
            dynamic::frames::<dynamic::Kiddo>(&points, &queries, job.number as usize);
        }
        ("in-turn", 3) => {
            let (points, queries) = (read(&job.points)?, read(&job.queries)?);
            dynamic::in_turn::<dynamic::Rstar>(&points, &queries);
            dynamic::in_turn::<dynamic::Kiddo>(&points, &queries);
        }
        (work, dimension) => return Err(format!("no {work} in {dimension} dimensions").into()),
    }
    Ok(())
}
