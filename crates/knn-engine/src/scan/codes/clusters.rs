//! Tight clusters that lie far apart. A code's error is about a hundredth of the row's distance from
//! the centre, so codes around one common centre cannot see into such a cluster. Each cluster
//! therefore gets a table of its own, and a query searches only that of its *home* cluster.
//!
//! Every row belongs to the cluster whose centroid is nearest to it. Let a query q have the home
//! centroid h, and let a row x within the limit L belong to another centroid m. By the triangle
//! inequality
//!
//! ```text
//! |q - m| <= |q - x| + |x - m| <= |q - x| + |x - h| <= L + (L + |q - h|)
//! ```
//! So if every other centroid is further from q than that, the home cluster holds the whole answer.
//!
//! Measured gain: 16 times, on GloVe's vectors with one of eight large offsets added to each.

use fearless_simd::Simd;
use knn_metric::Float;
use knn_metric::space::{Norm, StoredRows};

use super::table::CodeTable;
use crate::error::Error;
use crate::parallel;
use crate::sample::sample;
use crate::scan::distance::{Geometry, distance, rounding};
use crate::simd::Real;

/// Finding each row's cluster takes one distance for each of them.
const MOST_CLUSTERS: usize = 32;
/// Smaller clusters, on average, are not looked for.
const ROWS_PER_CLUSTER: usize = 256;
/// The sample has this many rows for each cluster that it may find.
const SAMPLE_PER_CLUSTER: usize = 8;
/// Centroids are at least this many times as far from each other as from their clusters' rows.
const SEPARATION: f64 = 6.0;

#[derive(Debug)]
pub(crate) struct Clusters<T> {
    pub norm: Norm,
    pub centroids: Vec<Vec<T>>,
    pub tables: Vec<CodeTable<T>>,
}

/// A query's nearest centroid, its distance from it, and its distance from the second nearest.
#[derive(Clone, Copy)]
pub(crate) struct Home {
    pub cluster: usize,
    near: f64,
    next: f64,
}

impl<T: Real> Clusters<T> {
    /// Divides the points into clusters and encodes each, if a sample shows that there are any.
    pub fn find<S: Simd>(
        simd: S,
        points: &StoredRows<T>,
        norm: Norm,
    ) -> Result<Option<Self>, Error> {
        let mut clusters = Self { norm, centroids: centroids(points, norm), tables: Vec::new() };
        if clusters.centroids.is_empty() {
            return Ok(None);
        }
        let mut homes = vec![0; points.len()];
        let len = parallel::chunk_len(clusters.centroids.len() * points.width() / 4);
        let mut jobs: Vec<_> = homes.chunks_mut(len).enumerate().collect();
        parallel::for_each(&mut jobs, &|(job, homes)| {
            let mut buffer = Vec::new();
            for (home, row) in homes.iter_mut().zip(*job * len..) {
                *home = clusters.home(points.row(row, &mut buffer)).cluster;
            }
        });
        let mut members = vec![Vec::new(); clusters.centroids.len()];
        homes.into_iter().enumerate().for_each(|(row, home)| members[home].push(row));
        // One cluster with a few rows far from it is served well by one table.
        if members.iter().any(|rows| rows.len() > points.len() / 10 * 9) {
            return Ok(None);
        }
        for rows in members {
            let mut table = CodeTable::whole(simd, &points.select(&rows)?, Geometry::Norm(norm))?;
            table.members = Some(rows.into_iter().map(|row| row as u32).collect());
            clusters.tables.push(table);
        }
        Ok(Some(clusters))
    }
}

impl<T: Float> Clusters<T> {
    pub fn home(&self, query: &[T]) -> Home {
        let mut home = Home { cluster: 0, near: f64::INFINITY, next: f64::INFINITY };
        for (cluster, centroid) in self.centroids.iter().enumerate() {
            let away = distance(self.norm, self.norm.reduced_distance(query, centroid));
            if away < home.near {
                home = Home { cluster, near: away, next: home.near };
            } else {
                home.next = home.next.min(away);
            }
        }
        home
    }

    /// Whether every row within this reduced distance of a query lies on its home cluster.
    pub fn is_enough(&self, home: Home, limit: T) -> bool {
        // The inequality holds for ideal distances, while computed ones chose the rows' clusters. So
        // |x - h| is widened once to its computed value, which bounds the computed |x - m|, and once
        // more to the ideal |x - m|.
        let rounding = rounding::<T>(self.norm, self.centroids[0].len());
        let limit = rounding.above(distance(self.norm, limit));
        let from_home = limit + rounding.above(home.near);
        rounding.below(home.next) > limit + rounding.above(rounding.above(from_home))
    }

    pub fn memory(&self) -> usize {
        let centroids = self.centroids.iter().map(|centroid| size_of_val(&**centroid));
        centroids.chain(self.tables.iter().map(CodeTable::memory)).sum()
    }
}

/// One row of each cluster, or none if there are no clusters.
///
/// This is farthest-first traversal of a sample: each centroid is the row that lies farthest from
/// those before it. That distance drops at once when every cluster has its centroid.
fn centroids<T: Float>(points: &StoredRows<T>, norm: Norm) -> Vec<Vec<T>> {
    let most = MOST_CLUSTERS.min(points.len() / ROWS_PER_CLUSTER);
    let sample = Vec::from_iter(sample(points, most * SAMPLE_PER_CLUSTER));
    let mut rows: Vec<_> = sample.iter().map(|row| (&**row, f64::INFINITY)).collect();
    let (mut chosen, mut clusters, mut before) = (Vec::new(), 0, 0.0);
    while let Some(&(farthest, reach)) = rows.iter().max_by(|a, b| a.1.total_cmp(&b.1)) {
        if chosen.len() > 1 && reach * SEPARATION < before {
            clusters = chosen.len();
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
    chosen[..clusters].iter().map(|row| row.to_vec()).collect()
}
