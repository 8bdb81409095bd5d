//! The distance between two rows as a user gives them: unchecked, and not mapped.
//!
//! It has the bits that an index reports for the same rows. Where it can, it maps each column on its
//! way into the sum, and lets that sum carry any NaN to the result, so that it needs no other pass.

use super::builtin::BuiltinMetric;
use super::norm::{Norm, fold};
use super::row_map::{RowMap, center};
use super::scratch::with_zeros;
use crate::points::float::Float;

/// The distance between two rows of one length. The plain norms are inlined into the caller's loop.
#[inline(always)]
pub(super) fn distance<T: Float>(metric: &BuiltinMetric, a: &[T], b: &[T]) -> T {
    match metric {
        BuiltinMetric::Euclidean => Norm::SquaredL2.reduced_distance(a, b).sqrt(),
        BuiltinMetric::SquaredEuclidean => Norm::SquaredL2.reduced_distance(a, b),
        BuiltinMetric::Manhattan => Norm::L1.reduced_distance(a, b),
        BuiltinMetric::Chebyshev => Norm::Max.reduced_length(a, b, b, |x, y, _| (x - y).abs()),
        BuiltinMetric::Cosine => cosine(a, b),
        BuiltinMetric::InnerProduct => super::products::inner_product(a, b),
        BuiltinMetric::Hamming => super::ratios::hamming(a, b),
        BuiltinMetric::Jaccard => super::ratios::jaccard(a, b),
        BuiltinMetric::Canberra => super::ratios::canberra(a, b),
        BuiltinMetric::BrayCurtis => super::ratios::bray_curtis(a, b),
        BuiltinMetric::Correlation => correlation(a, b),
        BuiltinMetric::WeightedMinkowski(weighted) => weighted.distance(a, b),
        BuiltinMetric::ClampedMinkowski(clamped) => {
            clamped.p().true_distance(clamped.reduced_distance(a, b))
        }
        BuiltinMetric::Periodic(periodic) => {
            periodic.p().true_distance(periodic.reduced_distance(a, b))
        }
        _ => checked(metric, a, b),
    }
}

/// The way that serves any metric, with a pass of its own for NaN.
#[inline(never)]
fn checked<T: Float>(metric: &BuiltinMetric, a: &[T], b: &[T]) -> T {
    let is_nan = |value: &T| value.to_f64().is_nan();
    if a.iter().zip(b).fold(false, |found, (x, y)| found | is_nan(x) | is_nan(y)) {
        return T::from_f64(f64::NAN);
    }
    let reduced = metric.reduced_distance(a, b);
    if metric.is_squared() { reduced.sqrt() } else { reduced }
}

#[inline(never)]
fn cosine<T: Float>(a: &[T], b: &[T]) -> T {
    let distance = if size_of::<T>() < size_of::<f64>() {
        between_directions(a, b)
    } else {
        with_zeros(2 * a.len(), |both| {
            let (from, to) = both.split_at_mut(a.len());
            divide_by_largest(a, from);
            divide_by_largest(b, to);
            between_directions(from, to)
        })
    };
    distance.unwrap_or_else(|| checked(&BuiltinMetric::Cosine, a, b))
}

#[inline(never)]
fn correlation<T: Float>(a: &[T], b: &[T]) -> T {
    let distance = with_zeros(2 * a.len(), |both| {
        let (from, to) = both.split_at_mut(a.len());
        for (row, out) in [(a, &mut *from), (b, &mut *to)] {
            center(row, out);
            let largest = largest(out);
            out.iter_mut().for_each(|value| *value /= largest);
        }
        between_directions(from, to)
    });
    distance.unwrap_or_else(|| checked(&BuiltinMetric::Correlation, a, b))
}

#[inline(always)]
fn divide_by_largest<T: Float>(row: &[T], out: &mut [T]) {
    let largest = largest(row);
    out.iter_mut().zip(row).for_each(|(out, &value)| *out = value / largest);
}

/// The largest magnitude, as a number that can be divided by.
#[inline(always)]
fn largest<T: Float>(row: &[T]) -> T {
    fold(row, row, |x, _| x.abs(), T::greater).greater(T::from_bits(1))
}

/// The cosine distance between rows whose squares neither overflow nor all vanish. It rounds each unit
/// vector to `T`, as [`RowMap::UnitLength`] does. A row of zeros has no direction, and gives `None`.
#[inline(always)]
fn between_directions<T: Float, U: Float>(a: &[U], b: &[U]) -> Option<T> {
    let square = |row| fold(row, row, |x: U, _| x.to_f64() * x.to_f64(), |x, y| x + y);
    let (a_square, b_square) = (square(a), square(b));
    if a_square == 0.0 || b_square == 0.0 {
        return None;
    }
    let (a_factor, b_factor) = (1.0 / a_square.sqrt(), 1.0 / b_square.sqrt());
    let term = |x: U, y: U| {
        let gap = T::from_f64(x.to_f64() * a_factor) - T::from_f64(y.to_f64() * b_factor);
        gap * gap
    };
    Some(RowMap::UnitLength.true_distance(fold(a, b, term, T::add)))
}
