//! Distances made of ratios, computed in `f64` and rounded once. Throughout, 0 / 0 is 0.

use super::norm::fold;
use crate::points::float::Float;

fn sum<T: Float>(a: &[T], b: &[T], term: impl Fn(f64, f64) -> f64) -> f64 {
    fold(a, b, |x, y| term(x.to_f64(), y.to_f64()), |x, y| x + y)
}

fn ratio(part: f64, whole: f64) -> f64 {
    if part == 0.0 { 0.0 } else { part / whole }
}

pub(crate) fn hamming<T: Float>(a: &[T], b: &[T]) -> T {
    let different = a.iter().zip(b).filter(|(x, y)| x != y).count();
    T::from_f64(ratio(different as f64, a.len() as f64))
}

pub(crate) fn jaccard<T: Float>(a: &[T], b: &[T]) -> T {
    let members = || a.iter().zip(b).map(|(&x, &y)| (x != T::ZERO, y != T::ZERO));
    let in_one = members().filter(|(x, y)| x != y).count();
    T::from_f64(ratio(in_one as f64, members().filter(|(x, y)| x | y).count() as f64))
}

pub(crate) fn canberra<T: Float>(a: &[T], b: &[T]) -> T {
    T::from_f64(sum(a, b, |x, y| ratio((x - y).abs(), x.abs() + y.abs())))
}

pub(crate) fn bray_curtis<T: Float>(a: &[T], b: &[T]) -> T {
    T::from_f64(ratio(sum(a, b, |x, y| (x - y).abs()), sum(a, b, |x, y| (x + y).abs())))
}
