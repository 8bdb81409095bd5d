use knn_engine::sample::positions;
use knn_metric::{Float, Metric, Points};

use crate::error::Error;
use crate::kind::IndexKind;
use crate::search::Search;
use crate::structure::{enter, search_entered};

/// The rows whose neighbourhoods are looked at, and the neighbours in each.
const SAMPLE: usize = 200;
const NEIGHBORS: usize = 20;

/// Estimates how many dimensions the points fill near each row, whatever their number of columns. It
/// is `None` if no row has neighbours at different distances.
///
/// In d dimensions, the rows within a radius grow as its d-th power. This is the maximum-likelihood
/// estimate of d (Levina and Bickel's), pooled over the 20 nearest neighbours of up to 200 rows.
/// Copies of a row are left out. It runs low where the rows are too few to fill their dimensions.
pub fn intrinsic_dimension<T: Float>(
    points: &Points<T>,
    metric: impl Metric<T>,
) -> Result<Option<f64>, Error> {
    let (space, points) = enter(points, metric)?;
    let sample =
        points.select(&Vec::from_iter(positions(points.len(), SAMPLE.min(points.len()))))?;
    let index = IndexKind::Auto.build_transformed(space.clone(), points.clone(), sample.len())?;
    let found = search_entered(&*index, sample.as_slice(), Search::nearest(NEIGHBORS + 1))?;

    let (mut count, mut logs) = (0, 0.0);
    for (point, neighbors) in sample.rows().zip(found.iter()) {
        // The reported distance may be a square, as cosine distance is, which would halve d.
        let distance =
            |&row: &usize| space.entered_distance(space.reduced_distance(point, points.row(row)));
        let distances = neighbors.rows.iter().map(|row| distance(row).to_f64());
        let distances = Vec::from_iter(distances.filter(|&distance| distance > 0.0));
        if let Some((farthest, nearer)) = distances.split_last() {
            count += nearer.len();
            logs += nearer.iter().map(|distance| farthest.ln() - distance.ln()).sum::<f64>();
        }
    }
    Ok((logs > 0.0).then(|| count as f64 / logs))
}
