//! Tight clusters that lie far apart. A code's error is about a hundredth of the row's distance from
//! the centre, so codes around one common centre cannot see into such a cluster. Each *island*
//! therefore gets a table of its own, and a query searches only that of its *home* island.
//!
//! Every row belongs to the island whose landmark is nearest to it. Let a query q have the home
//! landmark h, and let a row x within the limit L belong to another landmark m. By the triangle
//! inequality
//!
//! ```text
//! |q - m| <= |q - x| + |x - m| <= |q - x| + |x - h| <= L + (L + |q - h|)
//! ```
//! So if every other landmark is further from q than that, the home island holds the whole answer.

use fearless_simd::Simd;
use knn_metric::space::Norm;
use knn_metric::{Float, Points};

use super::table::CodeTable;
use crate::error::Error;
use crate::parallel;
use crate::sample::sample;
use crate::scan::distance::{distance, rounding};
use crate::simd::Real;

/// Finding each row's island takes one distance for each of them.
const MOST_ISLANDS: usize = 32;
/// Smaller islands, on average, are not looked for.
const ROWS_PER_ISLAND: usize = 256;
/// The sample has this many rows for each island that it may find.
const SAMPLE_PER_ISLAND: usize = 8;
/// Landmarks are at least this many times as far from each other as from their islands' rows.
const SEPARATION: f64 = 6.0;
/// The rows that one thread assigns at a time.
const JOB_ROWS: usize = 1024;

#[derive(Debug)]
pub(crate) struct Islands<T> {
    norm: Norm,
    landmarks: Vec<Vec<T>>,
    pub tables: Vec<CodeTable<T>>,
}

/// A query's nearest landmark, its distance from it, and its distance from the second nearest.
#[derive(Clone, Copy)]
pub(crate) struct Home {
    pub island: usize,
    near: f64,
    next: f64,
}

impl<T: Real> Islands<T> {
    /// Divides the points into islands and encodes each, if a sample shows that there are any.
    pub fn find<S: Simd>(simd: S, points: &Points<T>, norm: Norm) -> Result<Option<Self>, Error> {
        let mut islands = Self { norm, landmarks: landmarks(points, norm), tables: Vec::new() };
        if islands.landmarks.is_empty() {
            return Ok(None);
        }
        let mut homes = vec![0; points.len()];
        let mut jobs: Vec<_> = homes.chunks_mut(JOB_ROWS).enumerate().collect();
        parallel::for_each(&mut jobs, &|(job, homes)| {
            for (home, row) in homes.iter_mut().zip(*job * JOB_ROWS..) {
                *home = islands.home(points.row(row)).island;
            }
        });
        let mut members = vec![Vec::new(); islands.landmarks.len()];
        homes.into_iter().enumerate().for_each(|(row, home)| members[home].push(row));
        // One island with a few rows far from it is served well by one table.
        if members.iter().any(|rows| rows.len() > points.len() / 10 * 9) {
            return Ok(None);
        }
        for rows in members {
            let mut table = CodeTable::whole(simd, &points.select(&rows)?, norm)?;
            table.members = Some(rows.into_iter().map(|row| row as u32).collect());
            islands.tables.push(table);
        }
        Ok(Some(islands))
    }
}

impl<T: Float> Islands<T> {
    pub fn home(&self, query: &[T]) -> Home {
        let mut home = Home { island: 0, near: f64::INFINITY, next: f64::INFINITY };
        for (island, landmark) in self.landmarks.iter().enumerate() {
            let away = distance(self.norm, self.norm.reduced_distance(query, landmark));
            if away < home.near {
                home = Home { island, near: away, next: home.near };
            } else {
                home.next = home.next.min(away);
            }
        }
        home
    }

    /// Whether every row within this reduced distance of a query lies on its home island.
    pub fn is_enough(&self, home: Home, limit: T) -> bool {
        // The inequality holds for ideal distances, while computed ones chose the rows' islands. So
        // |x - h| is widened once to its computed value, which bounds the computed |x - m|, and once
        // more to the ideal |x - m|.
        let rounding = rounding::<T>(self.norm, self.landmarks[0].len());
        let limit = rounding.above(distance(self.norm, limit));
        let from_home = limit + rounding.above(home.near);
        rounding.below(home.next) > limit + rounding.above(rounding.above(from_home))
    }

    pub fn memory(&self) -> usize {
        let landmarks = self.landmarks.iter().map(|landmark| size_of_val(&**landmark));
        landmarks.chain(self.tables.iter().map(CodeTable::memory)).sum()
    }
}

/// One row of each island, or none if there are no islands.
///
/// This is farthest-first traversal of a sample: each landmark is the row that lies farthest from
/// those before it. That distance drops at once when every island has its landmark.
fn landmarks<T: Float>(points: &Points<T>, norm: Norm) -> Vec<Vec<T>> {
    let most = MOST_ISLANDS.min(points.len() / ROWS_PER_ISLAND);
    let rows = sample(points, most * SAMPLE_PER_ISLAND);
    let mut rows: Vec<_> = rows.map(|row| (row, f64::INFINITY)).collect();
    let (mut chosen, mut islands, mut before) = (Vec::new(), 0, 0.0);
    while let Some(&(farthest, reach)) = rows.iter().max_by(|a, b| a.1.total_cmp(&b.1)) {
        if chosen.len() > 1 && reach * SEPARATION < before {
            islands = chosen.len();
        }
        if chosen.len() == most || reach == 0.0 {
            break;
        }
        for (row, nearest) in &mut rows {
            *nearest = nearest.min(distance(norm, norm.reduced_distance(row, farthest)));
        }
        chosen.push(farthest);
        before = reach;
    }
    chosen[..islands].iter().map(|row| row.to_vec()).collect()
}
