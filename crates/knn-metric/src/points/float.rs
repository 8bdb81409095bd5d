use std::fmt::{Debug, Display};
use std::ops::{Add, Div, Mul, Neg, Sub};

mod sealed {
    pub trait Sealed {}
}

/// The type of a coordinate: `f32` or `f64`.
pub trait Float:
    sealed::Sealed
    + bytemuck::Pod
    + Default
    + Debug
    + Display
    + PartialOrd
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// `"f32"` or `"f64"`.
    const NAME: &'static str;
    /// Zero.
    const ZERO: Self;
    /// Positive infinity.
    const INFINITY: Self;
    /// The largest finite value.
    const MAX: Self;
    /// The smallest positive value that has full precision.
    const MIN_POSITIVE: Self;
    /// The gap between 1 and the next value: twice the relative error of one rounding.
    const EPSILON: Self;

    /// The value nearest to `value`.
    fn from_f64(value: f64) -> Self;
    /// The same value as an `f64`.
    fn to_f64(self) -> f64;
    /// The value with this bit pattern.
    fn from_bits(bits: u64) -> Self;
    /// The bit pattern. Non-negative values are ordered as their patterns are.
    fn bits(self) -> u64;
    /// The magnitude.
    fn abs(self) -> Self;
    /// The correctly rounded square root.
    fn sqrt(self) -> Self;

    /// A whole number that sorts as the value does, whatever its sign. Both zeros have the same one.
    #[inline(always)]
    fn sort_key(self) -> u64 {
        // Without its sign, a float's bits rise with its magnitude.
        let (middle, magnitude) = (1 << 63, self.abs().bits());
        if self < Self::ZERO { middle - magnitude } else { middle + magnitude }
    }

    /// The value that has this [`sort_key`](Self::sort_key).
    #[inline(always)]
    fn from_sort_key(key: u64) -> Self {
        let magnitude = Self::from_bits(key.abs_diff(1 << 63));
        if key < 1 << 63 { -magnitude } else { magnitude }
    }

    /// The smaller of two values that are not NaN.
    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    /// The larger of two values that are not NaN.
    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        if other > self { other } else { self }
    }
}

macro_rules! float {
    ($float:ident) => {
        impl sealed::Sealed for $float {}

        impl Float for $float {
            const NAME: &'static str = stringify!($float);
            const ZERO: Self = 0.0;
            const INFINITY: Self = $float::INFINITY;
            const MAX: Self = $float::MAX;
            const MIN_POSITIVE: Self = $float::MIN_POSITIVE;
            const EPSILON: Self = $float::EPSILON;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as _
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as _
            }
            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                $float::from_bits(bits as _)
            }
            #[inline(always)]
            fn bits(self) -> u64 {
                self.to_bits() as _
            }
            #[inline(always)]
            fn abs(self) -> Self {
                self.abs()
            }
            #[inline(always)]
            fn sqrt(self) -> Self {
                self.sqrt()
            }
        }
    };
}

float!(f32);
float!(f64);
