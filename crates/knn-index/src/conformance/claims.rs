//! Tests what a user's metric claims, on the user's own rows.
//!
//! The claims are about ideal distances, which cannot be seen. A computed distance puts its ideal one
//! between `rounding.below` and `rounding.above` of it, so a claim is refuted only if no values
//! within those bounds satisfy it.

use std::fmt::Debug;
use std::sync::Arc;

use knn_metric::{Float, Metric, Points, Rounding, SharedMetric};
use proptest::test_runner::RngSeed;

use super::Suite;
use super::difference::{lists, same_lists};
use crate::error::Error;
use crate::kind::IndexKind;
use crate::linear::LinearScan;
use crate::noise::Noise;
use crate::search::{Index, Search};
use crate::structure::enter;

/// The rows in one case. It tries all their pairs and triples.
const ROWS: usize = 16;

/// What is wrong, if anything.
type Verdict = Result<(), String>;

impl Suite {
    /// Tests a metric's [`Shortcuts`](crate::Shortcuts) on `points`, which should be like your real
    /// rows and reach their extremes. Then it compares every index that serves the metric with the
    /// linear scan. A pass is evidence, and no proof.
    ///
    /// ```should_panic
    /// use knn_index::{Metric, Points, Rounding, Shortcuts, conformance::Suite};
    ///
    /// #[derive(Debug)]
    /// struct Squares;
    ///
    /// impl Metric<f64> for Squares {
    ///     fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
    ///         (a[0] - b[0]).powi(2)
    ///     }
    ///
    ///     fn shortcuts(&self, _: usize) -> Option<Shortcuts> {
    ///         Some(Shortcuts { boxes: true, triangle: true, rounding: Rounding::EXACT })
    ///     }
    /// }
    ///
    /// // From 0 to 2 it is 4, but by way of 1 it is only 1 + 1.
    /// Suite::new(10).check_metric(Squares, &Points::new(vec![0.0, 1.0, 2.0], 1).unwrap());
    /// ```
    ///
    /// # Panics
    ///
    /// With the claim that fails and the rows that show it, or if the points are refused or too few.
    pub fn check_metric<T: Float>(&self, metric: impl Metric<T>, points: &Points<T>) {
        let metric: SharedMetric<T> = Arc::new(metric);
        let (space, transformed) =
            enter(points, metric.clone()).expect("the points should be valid");
        let rows = Vec::from_iter(transformed.rows());
        let distance = |a: &[T], b: &[T]| match space.entered_metric() {
            Some(_) => space.entered_distance(space.reduced_distance(a, b)).to_f64(),
            None => metric.distance(a, b).to_f64(),
        };
        self.each_case(&rows, |rows, noise| {
            let table = table(rows, &distance)?;
            let Some(claims) = space.shortcuts() else { return Ok(()) };
            check_range(claims.rounding)?;
            if claims.triangle {
                check_triangle(rows, &table, claims.rounding)?;
            }
            if claims.boxes {
                check_boxes(rows, &distance, claims.rounding, noise)?;
            }
            Ok(())
        });
        for &kind in IndexKind::ALL {
            check_index(kind, &metric, points).unwrap_or_else(|failure| panic!("{failure}"));
        }
    }

    /// Tests a metric's bound on its rounding against the `ideal` distance, for which a far more
    /// precise computation stands in, such as one in `f64` for a metric in `f32`.
    ///
    /// # Panics
    ///
    /// With two rows whose distance is too far off, or if the metric declares no shortcuts.
    pub fn check_rounding<T: Float>(
        &self,
        metric: impl Metric<T>,
        points: &Points<T>,
        ideal: impl Fn(&[T], &[T]) -> f64,
    ) {
        let claims =
            metric.shortcuts(points.dimension()).expect("the metric should have shortcuts");
        let Rounding { relative, absolute } = claims.rounding;
        self.each_case(&Vec::from_iter(points.rows()), |rows, _| {
            check_range(claims.rounding)?;
            pairs(rows.len()).map(|(i, j)| (rows[i], rows[j])).try_for_each(|(a, b)| {
                let (computed, ideal) = (metric.distance(a, b).to_f64(), ideal(a, b));
                let (error, allowed) = ((computed - ideal).abs(), relative * ideal + absolute);
                require(computed == ideal || error <= allowed, || {
                    format!(
                        "`rounding` is too small: from {a:?} to {b:?} it is {computed:?} and ideally \
                         {ideal:?}, which is off by {error:e} where {allowed:e} is allowed"
                    )
                })
            })
        });
    }

    /// Tests on some `items` that a distance is symmetric and obeys the triangle inequality to
    /// within `rounding`, as a tree of [`items`](crate::items) needs.
    ///
    /// # Panics
    ///
    /// With the items that show otherwise, or if there are fewer than two.
    pub fn check_distance<Q: Debug + ?Sized>(
        &self,
        items: &[&Q],
        distance: impl Fn(&Q, &Q) -> f64,
        rounding: Rounding,
    ) {
        self.each_case(items, |items, _| {
            check_range(rounding)?;
            check_triangle(items, &table(items, &distance)?, rounding)
        });
    }

    /// Runs `check` on one random sample of the items for each case.
    fn each_case<Q: ?Sized>(&self, items: &[&Q], check: impl Fn(&[&Q], &mut Noise) -> Verdict) {
        assert!(items.len() > 1, "checking a distance takes at least two rows");
        let mut noise =
            Noise(if let RngSeed::Fixed(seed) = self.config.rng_seed { seed } else { 0 });
        for _ in 0..self.config.cases {
            let sample = [(); ROWS].map(|()| items[noise.below(items.len())]);
            check(&sample, &mut noise).unwrap_or_else(|failure| panic!("{failure}"));
        }
    }
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise()) }
}

fn pairs(len: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..len).flat_map(move |i| (0..len).map(move |j| (i, j)))
}

fn check_range(rounding: Rounding) -> Verdict {
    require((0.0..1.0).contains(&rounding.relative) && rounding.absolute >= 0.0, || {
        format!("{rounding:?} needs a relative part from 0 to below 1, and an absolute one from 0")
    })
}

/// The distance from each item to each, if all are valid and come out the same a second time.
fn table<Q: Debug + ?Sized>(
    items: &[&Q],
    distance: &impl Fn(&Q, &Q) -> f64,
) -> Result<[[f64; ROWS]; ROWS], String> {
    let mut table = [[0.0; ROWS]; ROWS];
    for (i, j) in pairs(ROWS) {
        let (a, b) = (items[i], items[j]);
        let (first, again) = (distance(a, b), distance(a, b));
        require(first >= 0.0, || {
            format!("from {a:?} to {b:?} it is {first:?}, which is no distance")
        })?;
        require(first == again, || {
            format!("from {a:?} to {b:?} it is {first:?}, and then {again:?}")
        })?;
        table[i][j] = first;
    }
    Ok(table)
}

fn check_triangle<Q: Debug + ?Sized>(
    items: &[&Q],
    table: &[[f64; ROWS]; ROWS],
    rounding: Rounding,
) -> Verdict {
    const CLAIM: &str = "`triangle` is false, or `rounding` is too small";
    for (i, j) in pairs(ROWS) {
        let (a, b, there, back) = (items[i], items[j], table[i][j], table[j][i]);
        require(rounding.below(there) <= rounding.above(back), || {
            format!("{CLAIM}: from {a:?} to {b:?} it is {there:?}, but back it is {back:?}")
        })?;
        for (k, by) in items.iter().enumerate() {
            let (first, second) = (table[i][k], table[k][j]);
            require(
                rounding.below(there) <= rounding.above(first) + rounding.above(second),
                || {
                    format!(
                        "{CLAIM}: from {a:?} to {b:?} it is {there:?}, \
                     but by way of {by:?} only {first:?} + {second:?}"
                    )
                },
            )?;
        }
    }
    Ok(())
}

/// Moves each row towards each other one, a few columns in turn, as the corner of a box would lie.
fn check_boxes<T: Float>(
    rows: &[&[T]],
    distance: &impl Fn(&[T], &[T]) -> f64,
    rounding: Rounding,
    noise: &mut Noise,
) -> Verdict {
    const MOVES: usize = 4;
    for (query, row) in pairs(ROWS).map(|(i, j)| (rows[i], rows[j])) {
        let (mut corner, mut far) = (row.to_vec(), distance(query, row));
        for _ in 0..MOVES {
            let (before, column) = (corner.clone(), noise.below(row.len()));
            let (from, to) = (corner[column], query[column]);
            // A box's edge is another row's coordinate. A tiny move shows what rounding does.
            let towards =
                |share: f64| T::from_f64(from.to_f64() * (1.0 - share) + to.to_f64() * share);
            let tiny = towards(8.0 * T::EPSILON.to_f64());
            let moved =
                [rows[noise.below(ROWS)][column], towards(noise.share()), tiny][noise.below(3)];
            corner[column] = moved.greater(from.lesser(to)).lesser(from.greater(to));
            let near = distance(query, &corner);
            require(rounding.below(near) <= rounding.above(far) && !near.is_nan(), || {
                format!(
                    "`boxes` is false, or `rounding` is too small: from {query:?} to {before:?} it is \
                     {far:?}, but to {corner:?}, which is nearer in column {column}, it is {near:?}"
                )
            })?;
            far = near;
        }
    }
    Ok(())
}

/// Compares an index with the scan, on the neighbours of the first rows.
fn check_index<T: Float>(kind: IndexKind, metric: &SharedMetric<T>, points: &Points<T>) -> Verdict {
    const QUERIES: usize = 100;
    let index = match kind.build(points, metric.clone()) {
        Err(Error::Unsupported { .. }) => return Ok(()),
        index => index.map_err(|error| error.to_string())?,
    };
    let scan = LinearScan::build(points, metric.clone()).map_err(|error| error.to_string())?;
    let answers = |index: &dyn Index<T>| {
        lists(index.search_rows(0..points.len().min(QUERIES), Search::nearest(5)))
    };
    same_lists(&answers(&*index), &answers(&scan), format_args!("the {kind} index"))
        .map_err(|failure| failure.to_string())
}
