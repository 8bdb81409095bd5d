//! Our side of `dynamic.py`.

use std::time::{Duration, Instant};

use knn_index::{DynamicIndex, Euclidean, Points, Search};
use protocol::Result;
use protocol::job::{FRAME, FRAMES, QUERIES, WINDOW, print_time, report};

/// A window slides over the points. Afterwards, the used index is compared with a static one.
pub fn frames(points: &Points<f32>, queries: &Points<f32>, k: usize) -> Result<()> {
    let ids = Vec::from_iter(0..points.len() as u64);
    let part = |points: &Points<f32>, first: usize, len: usize| {
        Points::from_slice(points.range(first..first + len), 3)
    };
    let mut index = DynamicIndex::build(&ids[..WINDOW], &part(points, 0, WINDOW)?, Euclidean)?;
    let (mut total, mut pause, mut memory, mut checksum) = (Duration::ZERO, Duration::ZERO, 0, 0.0);
    let (mut used, mut fixed, mut fixed_memory) = (Duration::ZERO, Duration::ZERO, 0);
    for frame in 0..FRAMES {
        let (old, new) = (frame * FRAME, WINDOW + frame * FRAME);
        let (rows, queries) = (part(points, new, FRAME)?, part(queries, frame * QUERIES, QUERIES)?);
        let start = Instant::now();
        index.insert_batch(&ids[new..new + FRAME], &rows)?;
        index.remove_batch(&ids[old..old + FRAME])?;
        let edited = start.elapsed();
        let found = index.search_batch(&queries, Search::nearest(k))?;
        total += start.elapsed();
        pause = pause.max(edited);
        memory = memory.max(index.memory());
        checksum += found.iter().map(|list| f64::from(list.distances[k - 1])).sum::<f64>();

        if frame % 11 == 10 {
            let reference = index.to_static()?.0;
            let best = |search: &dyn Fn() -> bool| {
                let times = (0..3).map(|_| (Instant::now(), search()).0.elapsed());
                times.min().unwrap_or_default()
            };
            used += best(&|| index.search_batch(&queries, Search::nearest(k)).is_ok());
            fixed += best(&|| reference.search_batch(&queries, Search::nearest(k)).is_ok());
            fixed_memory = reference.memory();
        }
    }
    print_time("ours", total / FRAMES as u32, checksum);
    print_time("pause", pause, checksum);
    print_time("used batch", used, checksum);
    print_time("static batch", fixed, checksum);
    println!("memory ratio\t{}\t{checksum}", memory as f64 / fixed_memory as f64);
    Ok(())
}

/// Each point is inserted, and then one query is asked.
pub fn in_turn(points: &Points<f32>, queries: &Points<f32>) -> Result<()> {
    let (mut index, mut checksum) = (DynamicIndex::new(3, Euclidean)?, 0.0);
    let start = Instant::now();
    for ((point, query), id) in points.rows().zip(queries.rows()).zip(0..) {
        index.insert(id, point)?;
        checksum += f64::from(index.search(query, Search::nearest(1))?[0].distance);
    }
    print_time("ours", start.elapsed(), checksum);
    Ok(())
}

/// Inserts all points one at a time, and removes all but a hundredth of them in the same way.
pub fn edits(points: &Points<f32>) {
    let run = || -> Result<usize> {
        let mut index = DynamicIndex::new(3, Euclidean)?;
        for (point, id) in points.rows().zip(0..) {
            index.insert(id, point)?;
        }
        for id in (0..points.len() as u64).filter(|id| id % 100 > 0) {
            index.remove(id)?;
        }
        Ok(index.len())
    };
    report("ours", run, |len| len.unwrap_or(0));
}
