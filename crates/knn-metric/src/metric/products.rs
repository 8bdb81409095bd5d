//! The distances of embeddings that are not norms: the inner product, and the bits that differ.

use super::norm::fold;
use crate::points::float::Float;

/// Minus the sum of the columns' products. Each term is taken from 0, so the result is never minus zero.
#[inline]
pub(crate) fn inner_product<T: Float>(a: &[T], b: &[T]) -> T {
    fold(a, b, |x, y| T::ZERO - x * y, T::add)
}

/// The byte that a coordinate stands for, if it is a whole number from -128 to 255. A negative one is
/// a signed byte.
#[inline]
pub fn byte_of<T: Float>(value: T) -> Option<u8> {
    let whole = value.to_f64() as i16;
    (f64::from(whole) == value.to_f64() && (-128..=255).contains(&whole)).then_some(whole as u8)
}

/// The number of bits that differ between two rows of bytes, or NaN if they are not bytes.
pub(crate) fn differing_bits<T: Float>(a: &[T], b: &[T]) -> T {
    let bits = |(&x, &y)| Some(u64::from((byte_of(x)? ^ byte_of(y)?).count_ones()));
    T::from_f64(a.iter().zip(b).map(bits).sum::<Option<u64>>().map_or(f64::NAN, |sum| sum as f64))
}
