use knn_metric::{Float, Metric, Points};

use super::{Refused, Shape};
use crate::error::Error;
use crate::noise::Noise;
use crate::structure::enter;

/// The most rows that are set aside as queries, and the number of synthetic ones.
const QUERIES: usize = 1000;
/// The rows and columns of synthetic data, unless others are asked for.
const USUAL_SIZE: (usize, usize) = (10_000, 8);

/// Where a sweep gets points and queries of each size.
///
/// ```
/// use knn_index::compare::{Comparison, Shape, Source};
/// use knn_index::{Euclidean, IndexKind, Search};
///
/// let source = Source::<f32>::synthetic(Shape::Uniform);
/// let mut calls = Vec::new();
/// for dimension in [2, 6] {
///     let (points, queries) = source.draw(Some(500), Some(dimension), 0)?;
///     let comparison = Comparison::new(&points, Some(&queries), Euclidean, Search::nearest(1))?;
///     let tree = comparison.runs(1).measure_kind(IndexKind::VpTree, Some(4))?;
///     calls.extend(tree.work.map(|work| work.calls()));
/// }
/// assert!(calls[0] < calls[1]);
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Source<T: Float>(Kind<T>);

#[derive(Clone, Debug)]
enum Kind<T: Float> {
    Synthetic(Shape),
    Given { points: Points<T>, queries: Points<T> },
}

impl<T: Float> Source<T> {
    /// Synthetic points, with 1,000 queries of the same shape.
    pub fn synthetic(shape: Shape) -> Self {
        Self(Kind::Synthetic(shape))
    }

    /// Your own points, checked for `metric`. Without `queries`, some rows are set aside as in
    /// [`Comparison::new`](super::Comparison::new).
    pub fn new(
        points: &Points<T>,
        queries: Option<&Points<T>>,
        metric: impl Metric<T>,
    ) -> Result<Self, Refused> {
        let (points, queries) = checked(points, queries, metric)?;
        Ok(Self(Kind::Given { points, queries }))
    }

    /// Its shape, if it is synthetic.
    pub fn shape(&self) -> Option<Shape> {
        if let Kind::Synthetic(shape) = self.0 { Some(shape) } else { None }
    }

    /// The rows and the dimension that [`draw`](Self::draw) would give, or its refusal of them.
    pub fn size(
        &self,
        rows: Option<usize>,
        dimension: Option<usize>,
    ) -> Result<(usize, usize), Error> {
        let Kind::Given { points, .. } = &self.0 else {
            let (rows, dimension) =
                (rows.unwrap_or(USUAL_SIZE.0), dimension.unwrap_or(USUAL_SIZE.1));
            Shape::check_size(rows.saturating_add(QUERIES), dimension)?;
            return Ok((rows, dimension));
        };
        let at_most = |what, found, wanted: Option<usize>| match wanted {
            Some(wanted) if wanted > found => Err(Error::TooFewToDraw { what, found, wanted }),
            _ => Ok(wanted.unwrap_or(found)),
        };
        Ok((
            at_most("rows", points.len(), rows)?,
            at_most("columns", points.dimension(), dimension)?,
        ))
    }

    /// Points and queries of this size. The queries do not depend on the number of rows.
    ///
    /// Of your own points it takes a random sample of the rows and the first columns, or all of
    /// either for `None`. Synthetic points then have 10,000 rows, or 8 columns.
    pub fn draw(
        &self,
        rows: Option<usize>,
        dimension: Option<usize>,
        seed: u64,
    ) -> Result<(Points<T>, Points<T>), Error> {
        let (rows, dimension) = self.size(rows, dimension)?;
        match &self.0 {
            Kind::Synthetic(shape) => {
                let all = shape.generate(QUERIES + rows, dimension, seed)?;
                let part = |rows| Points::from_slice(all.range(rows), dimension);
                Ok((part(QUERIES..all.len())?, part(0..QUERIES)?))
            }
            Kind::Given { points, queries } => {
                let points = sample(points, rows, seed)?;
                Ok((first_columns(&points, dimension)?, first_columns(queries, dimension)?))
            }
        }
    }
}

/// The points and the queries, which are set aside if none are given. All rows are checked first, so
/// that an error has the caller's row number.
pub(super) fn checked<T: Float>(
    points: &Points<T>,
    queries: Option<&Points<T>>,
    metric: impl Metric<T>,
) -> Result<(Points<T>, Points<T>), Refused> {
    let (space, _) = enter(points, metric).map_err(Refused::Points)?;
    let Some(queries) = queries else { return set_aside(points).map_err(Refused::Points) };
    space.enter(queries).map_err(|error| Refused::Queries(error.into()))?;
    Ok((points.clone(), queries.clone()))
}

fn set_aside<T: Float>(points: &Points<T>) -> Result<(Points<T>, Points<T>), Error> {
    let (rows, count) = (points.len(), points.len().div_ceil(10).min(QUERIES));
    let aside: Vec<_> =
        (0..count).map(|query| query * (rows / count) + query * (rows % count) / count).collect();
    let kept: Vec<_> = (0..rows).filter(|row| aside.binary_search(row).is_err()).collect();
    Ok((points.select(&kept)?, points.select(&aside)?))
}

/// `count` different rows, in their own order. A larger sample holds every smaller one.
fn sample<T: Float>(points: &Points<T>, count: usize, seed: u64) -> Result<Points<T>, Error> {
    if count == points.len() {
        return Ok(points.clone());
    }
    let (mut rows, mut noise) = (Vec::from_iter(0..points.len()), Noise(seed));
    (0..count).for_each(|at| rows.swap(at, at + noise.below(points.len() - at)));
    rows[..count].sort_unstable();
    Ok(points.select(&rows[..count])?)
}

fn first_columns<T: Float>(points: &Points<T>, count: usize) -> Result<Points<T>, Error> {
    if count == points.dimension() {
        return Ok(points.clone());
    }
    Ok(Points::new(points.rows().flat_map(|point| &point[..count]).copied().collect(), count)?)
}
