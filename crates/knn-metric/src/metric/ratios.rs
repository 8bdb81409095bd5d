//! Distances made of ratios, computed in `f64` and rounded once. Throughout, 0 / 0 is 0.

use super::norm::fold;
use crate::points::float::Float;

#[inline(always)]
fn sum<T: Float>(a: &[T], b: &[T], term: impl Fn(f64, f64) -> f64) -> f64 {
    fold(a, b, |x, y| term(x.to_f64(), y.to_f64()), |x, y| x + y)
}

#[inline]
fn ratio(part: f64, whole: f64) -> f64 {
    if part == 0.0 { 0.0 } else { part / whole }
}

/// The number of columns that pass each of two tests, or NaN if a row holds one.
#[inline(always)]
fn count<T: Float>(a: &[T], b: &[T], tests: impl Fn(T, T) -> [bool; 2]) -> [f64; 2] {
    let (mut counts, mut has_nan) = ([0_u32; 2], false);
    for (&x, &y) in a.iter().zip(b) {
        let passes = tests(x, y);
        counts[0] += u32::from(passes[0]);
        counts[1] += u32::from(passes[1]);
        has_nan |= x.partial_cmp(&y).is_none();
    }
    if has_nan { [f64::NAN; 2] } else { counts.map(f64::from) }
}

#[inline]
pub(crate) fn hamming<T: Float>(a: &[T], b: &[T]) -> T {
    let [different, _] = count(a, b, |x, y| [x != y, true]);
    T::from_f64(ratio(different, a.len() as f64))
}

#[inline]
pub(crate) fn jaccard<T: Float>(a: &[T], b: &[T]) -> T {
    let [in_one, in_either] = count(a, b, |x, y| {
        let (in_a, in_b) = (x != T::ZERO, y != T::ZERO);
        [in_a != in_b, in_a | in_b]
    });
    T::from_f64(ratio(in_one, in_either))
}

pub(crate) fn canberra<T: Float>(a: &[T], b: &[T]) -> T {
    T::from_f64(sum(a, b, |x, y| ratio((x - y).abs(), x.abs() + y.abs())))
}

pub(crate) fn bray_curtis<T: Float>(a: &[T], b: &[T]) -> T {
    T::from_f64(ratio(sum(a, b, |x, y| (x - y).abs()), sum(a, b, |x, y| (x + y).abs())))
}
