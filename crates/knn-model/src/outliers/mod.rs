//! Scores how unusual each row of a table is, and tells which columns make it so.
//!
//! [`Outliers`] does that for a whole table. [`Densities`] is the local outlier factor alone, as
//! scikit-learn defines it, for training rows and for new ones.
//!
//! ```
//! use knn_model::outliers::{Method, Outliers};
//! use knn_model::{Params, Points, Progress, Scale};
//!
//! let rows = Points::from_rows(&[[1.0, 1.0], [1.0, 2.0], [2.0, 1.0], [2.0, 2.0], [2.0, 9.0]])?;
//! let params = Params::new().scale(Scale::None);
//! let outliers = Outliers::find(&rows, &params, Method::Factor, 2, &Progress::new())?;
//! assert_eq!(outliers.ranking()[0], 4);
//! assert_eq!(outliers.causes(4)[0].column, 1);
//! # Ok::<(), knn_model::Error>(())
//! ```

mod causes;
mod factor;

use std::iter::repeat_n;

use knn_index::structure::stored_rows;
use knn_index::{Float, IndexKind, Neighbors, Points, Progress, Search};
use strum::{Display, VariantArray, VariantNames};

pub use self::causes::Cause;
pub use self::factor::Densities;
use crate::Params;
use crate::error::{Error, option_names};
use crate::table::{Copies, Table};

/// How a row is scored. Under both, a higher score is more unusual.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, VariantArray, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Method {
    /// The [local outlier factor](Densities), which compares a row with its own neighbourhood.
    #[default]
    #[strum(serialize = "lof")]
    Factor,
    /// The distance to the k-th nearest other row, after scaling.
    Distance,
}

option_names!(Method, "method");

/// The score of each row of a table.
///
/// A row that has k copies would have a radius of 0, and the rows near it an infinite factor. So a
/// radius reaches to the k-th nearest *different* row, as the factor's authors suggest. In a table
/// without copies, that changes nothing.
#[derive(Clone, Debug)]
pub struct Outliers<T: Float> {
    table: Table<T>,
    /// The rows after scaling.
    points: Points<T>,
    /// For each of their coordinates, its column and the largest difference that counts.
    coordinates: Vec<(usize, f64)>,
    copies: Copies,
    k: usize,
    /// For each group of copies, the groups of its k nearest other rows.
    neighbors: Vec<usize>,
    /// For each group of copies.
    scores: Vec<f64>,
}

impl<T: Float> Outliers<T> {
    /// Scores each row by its `k` nearest others, of which there must be that many. The rows are
    /// prepared as for a model with the metric, the scale and the index of `params`. `progress`
    /// counts the different rows that are done.
    pub fn find(
        rows: impl Into<Table<T>>,
        params: &Params<T>,
        method: Method,
        k: usize,
        progress: &Progress,
    ) -> Result<Self, Error> {
        params.check_metric()?;
        let table = rows.into();
        if table.is_sparse() {
            return Err(Error::NeedsColumns);
        } else if k == 0 {
            return Err(Error::ZeroK);
        } else if k >= table.len() {
            return Err(Error::TooFewRows { k, rows: table.len().saturating_sub(1) });
        }
        let finder = params.clone().index(IndexKind::Linear).finder(&table)?;
        let (all, width) = (finder.index(), finder.index().space().width());
        let entered = stored_rows(all, 0..all.len())?;
        let copies = Copies::find(all.len(), |row| &entered[row * width..][..width]);
        let groups = copies.first_rows().len();
        let points = finder.preparation.apply(&table, &Vec::from_iter(0..table.width()))?;
        let different = match &params.builder {
            Some(builder) => {
                builder.build(&points.select(copies.first_rows())?, all.space().metric().clone())?
            }
            None => params.get_index().build_from(all, copies.first_rows(), groups)?,
        };
        let found = different.search_rows(0..groups, Search::nearest(k).watch(progress))?;

        let mut sizes = vec![0; groups];
        copies.groups().iter().for_each(|&group| sizes[group as usize] += 1);
        let (neighbors, distances) = with_copies(&found, &sizes, k);
        let scores = match method {
            Method::Distance => distances.chunks_exact(k).map(|list| list[k - 1]).collect(),
            Method::Factor => {
                let radii = Vec::from_iter((0..groups).map(|at| radius(&found, at, &sizes, k)));
                // Different rows can still be at distance 0. This floor does not depend on the unit.
                let mean = radii.iter().map(|radius| radius / groups as f64).sum::<f64>();
                let floor = (1e-10 * mean).max(f64::MIN_POSITIVE);
                Densities::with_radii(&neighbors, &distances, k, radii.into_iter(), floor)?
                    .factors(&neighbors, &distances)?
            }
        };
        let coordinates = finder.preparation.coordinates();
        Ok(Self { table, points, coordinates, copies, k, neighbors, scores })
    }

    /// One row's score. As with a slice's index, `row` must be one of the table's.
    pub fn score(&self, row: usize) -> f64 {
        self.scores[self.copies.groups()[row] as usize]
    }

    /// All rows, from the highest score to the lowest. At equal scores the lower row comes first.
    pub fn ranking(&self) -> Vec<usize> {
        let mut scored = Vec::from_iter((0..self.table.len()).map(|row| (self.score(row), row)));
        scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        scored.into_iter().map(|(_, row)| row).collect()
    }

    /// The table that was scored.
    pub fn table(&self) -> &Table<T> {
        &self.table
    }
}

/// Turns each group's nearest groups into its `k` nearest rows, by their groups and distances. Its
/// own copies come first.
fn with_copies<T: Float>(
    found: &Neighbors<T>,
    sizes: &[usize],
    k: usize,
) -> (Vec<usize>, Vec<f64>) {
    let lists = found.iter().enumerate().flat_map(|(group, list)| {
        let others =
            list.iter().flat_map(|it| repeat_n((it.row, it.distance.to_f64()), sizes[it.row]));
        repeat_n((group, 0.0), sizes[group] - 1).chain(others).take(k)
    });
    lists.unzip()
}

/// The distance from a group to the k-th nearest other group.
///
/// With few groups that would be the farthest one for all of them, and none would stand out. So it
/// then stops at half of the groups, as long as those and the group's own copies hold k rows.
///
/// If all other groups together have fewer than k rows, even the nearest may be an outlier. The radius
/// then shrinks by their share, as if the copies were spread out as far as that row.
fn radius<T: Float>(found: &Neighbors<T>, group: usize, sizes: &[usize], k: usize) -> f64 {
    let (list, copies) = (found.of(group), sizes[group] - 1);
    let (mut rows, mut radius) = (copies, 0.0);
    for (neighbor, groups) in list.iter().zip(1..) {
        rows += sizes[neighbor.row];
        radius = neighbor.distance.to_f64();
        if rows >= k && groups >= sizes.len() / 2 {
            break;
        }
    }
    let others: usize = list.rows.iter().map(|&other| sizes[other]).sum();
    if others < k && k <= copies { radius * others as f64 / copies as f64 } else { radius }
}
