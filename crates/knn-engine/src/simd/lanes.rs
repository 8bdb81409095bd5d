use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8, i32x16, mask32x16, u32x16};
use knn_metric::Float;

use super::compress::compress_by;

/// Kernels work on this many values at once, whatever the float and the machine's vectors.
pub(crate) const LANES: usize = 16;

/// The sign bit of an `f32`.
const SIGN: u32 = 1 << 31;

/// One axis of 32 rows: two groups of lanes.
pub(crate) type Column<E> = [[E; LANES]; 2];

/// A float that kernels can compute with.
pub(crate) trait Real: Float {
    type Lanes<S: Simd>: Lanes<S, Self>;

    /// A finite upper bound on the finite values that have this [key](Lanes::sort_keys).
    #[inline(always)]
    fn above_key(key: u32) -> Self {
        let key = key + u32::from(size_of::<Self>() != size_of::<f32>());
        let above = f32::from_bits(if key >= SIGN { key ^ SIGN } else { !key });
        if above.is_finite() { Self::from_f64(above.into()) } else { Self::MAX }
    }

    /// Packs the `values` whose bit is set in `mask` at the start of `out`, and overwrites the rest.
    fn compress<S: Simd>(simd: S, values: &[Self; LANES], mask: u32, out: &mut [Self; LANES]);
}

/// [`LANES`] floats. Every operation rounds as the scalar one does.
pub(crate) trait Lanes<S: Simd, T>: Copy {
    fn splat(simd: S, value: T) -> Self;
    fn load(simd: S, values: &[T; LANES]) -> Self;
    fn array(self) -> [T; LANES];
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn div(self, other: Self) -> Self;
    /// This squared plus `sum`, fused on some machines and not on others. It is only for bounds.
    fn square_onto(self, sum: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn abs(self) -> Self;
    fn lt(self, other: Self) -> mask32x16<S>;
    fn le(self, other: Self) -> mask32x16<S>;
    fn eq(self, other: Self) -> mask32x16<S>;
    /// The [`bits`] of [`le`](Self::le), which for `f64` takes fewer steps than going through a mask.
    fn le_bits(self, other: Self) -> u32;
    /// These lanes where `mask` is set, and `other`'s elsewhere.
    fn or(self, mask: mask32x16<S>, other: Self) -> Self;
    /// The lanes of both in turn: first those of the low halves, then of the high ones.
    fn interleave(self, other: Self) -> [Self; 2];
    fn least(self) -> T;
    fn greatest(self) -> T;
    /// The top 32 bits of each lane, which order non-negative values of any size roughly.
    fn high_bits(self) -> u32x16<S>;
    /// Each lane rounded to an `f32`.
    fn singles(self) -> f32x16<S>;

    /// Whole numbers that sort as the lanes do, apart from those that round to the same `f32`.
    #[inline(always)]
    fn sort_keys(self) -> u32x16<S> {
        // Adding zero turns minus zero into zero. A negative float then has all its bits flipped, so
        // that a larger magnitude comes first, and any other has its sign bit set.
        let bits = (self.singles() + 0.0).bitcast::<i32x16<S>>();
        (bits ^ ((bits >> 31) | SIGN.cast_signed())).bitcast()
    }
}

macro_rules! real {
    ($float:ty, $lanes:ident, $native:ident) => {
        impl Real for $float {
            type Lanes<S: Simd> = $lanes<S>;

            #[inline(always)]
            fn compress<S: Simd>(
                simd: S,
                from: &[Self; LANES],
                mask: u32,
                out: &mut [Self; LANES],
            ) {
                compress_by::<S, S::$native>(simd, from, mask, out);
            }
        }
    };
}

real!(f32, Singles, f32s);
real!(f64, Doubles, f64s);

#[derive(Clone, Copy)]
pub(crate) struct Singles<S: Simd>(f32x16<S>);

#[derive(Clone, Copy)]
pub(crate) struct Doubles<S: Simd>(f64x8<S>, f64x8<S>);

/// Writes methods of [`Lanes`] as one expression each, all inlined.
macro_rules! methods {
    ($($name:ident($($argument:tt)*) -> $result:ty = $body:expr;)+) => {
        $(#[inline(always)] fn $name($($argument)*) -> $result { $body })+
    };
}

impl<S: Simd> Lanes<S, f32> for Singles<S> {
    methods! {
        splat(simd: S, value: f32) -> Self = Self(f32x16::splat(simd, value));
        load(simd: S, values: &[f32; LANES]) -> Self = Self(f32x16::load_array_ref(simd, values));
        array(self) -> [f32; LANES] = self.0.into();
        add(self, other: Self) -> Self = Self(self.0 + other.0);
        sub(self, other: Self) -> Self = Self(self.0 - other.0);
        mul(self, other: Self) -> Self = Self(self.0 * other.0);
        div(self, other: Self) -> Self = Self(self.0 / other.0);
        square_onto(self, sum: Self) -> Self = Self(self.0.mul_add(self.0, sum.0));
        min(self, other: Self) -> Self = Self(self.0.min(other.0));
        max(self, other: Self) -> Self = Self(self.0.max(other.0));
        abs(self) -> Self = Self(self.0.abs());
        lt(self, other: Self) -> mask32x16<S> = self.0.simd_lt(other.0);
        le(self, other: Self) -> mask32x16<S> = self.0.simd_le(other.0);
        eq(self, other: Self) -> mask32x16<S> = self.0.simd_eq(other.0);
        le_bits(self, other: Self) -> u32 = bits(self.le(other));
        or(self, mask: mask32x16<S>, other: Self) -> Self = Self(mask.select(self.0, other.0));
        interleave(self, other: Self) -> [Self; 2] = {
            let (low, high) = self.0.interleave(other.0);
            [Self(low), Self(high)]
        };
        least(self) -> f32 = self.0.reduce_min();
        greatest(self) -> f32 = self.0.reduce_max();
        high_bits(self) -> u32x16<S> = self.0.bitcast();
        singles(self) -> f32x16<S> = self.0;
    }
}

impl<S: Simd> Lanes<S, f64> for Doubles<S> {
    methods! {
        splat(simd: S, value: f64) -> Self =
            Self(f64x8::splat(simd, value), f64x8::splat(simd, value));
        load(simd: S, values: &[f64; LANES]) -> Self = {
            let halves = values.as_chunks().0;
            Self(f64x8::load_array_ref(simd, &halves[0]), f64x8::load_array_ref(simd, &halves[1]))
        };
        array(self) -> [f64; LANES] = bytemuck::cast([self.0.to_array(), self.1.to_array()]);
        add(self, other: Self) -> Self = Self(self.0 + other.0, self.1 + other.1);
        sub(self, other: Self) -> Self = Self(self.0 - other.0, self.1 - other.1);
        mul(self, other: Self) -> Self = Self(self.0 * other.0, self.1 * other.1);
        div(self, other: Self) -> Self = Self(self.0 / other.0, self.1 / other.1);
        square_onto(self, sum: Self) -> Self =
            Self(self.0.mul_add(self.0, sum.0), self.1.mul_add(self.1, sum.1));
        min(self, other: Self) -> Self = Self(self.0.min(other.0), self.1.min(other.1));
        max(self, other: Self) -> Self = Self(self.0.max(other.0), self.1.max(other.1));
        abs(self) -> Self = Self(self.0.abs(), self.1.abs());
        lt(self, other: Self) -> mask32x16<S> =
            self.0.simd_lt(other.0).narrow(self.1.simd_lt(other.1));
        le(self, other: Self) -> mask32x16<S> =
            self.0.simd_le(other.0).narrow(self.1.simd_le(other.1));
        eq(self, other: Self) -> mask32x16<S> =
            self.0.simd_eq(other.0).narrow(self.1.simd_eq(other.1));
        le_bits(self, other: Self) -> u32 =
            (self.0.simd_le(other.0).to_bitmask() | self.1.simd_le(other.1).to_bitmask() << 8) as u32;
        or(self, mask: mask32x16<S>, other: Self) -> Self = {
            let (low, high) = mask.widen();
            Self(low.select(self.0, other.0), high.select(self.1, other.1))
        };
        interleave(self, other: Self) -> [Self; 2] = {
            let (low, high) = (self.0.interleave(other.0), self.1.interleave(other.1));
            [Self(low.0, low.1), Self(high.0, high.1)]
        };
        least(self) -> f64 = self.0.min(self.1).reduce_min();
        greatest(self) -> f64 = self.0.max(self.1).reduce_max();
        high_bits(self) -> u32x16<S> = (self.0.to_bits() >> 32).narrow(self.1.to_bits() >> 32);
        singles(self) -> f32x16<S> = self.0.narrow(self.1);
    }
}

/// A mask with bit i for lane i.
#[inline(always)]
pub(crate) fn bits<S: Simd>(mask: mask32x16<S>) -> u32 {
    mask.to_bitmask() as u32
}

/// 0 to 15.
#[inline(always)]
pub(crate) fn lane_numbers<S: Simd>(simd: S) -> u32x16<S> {
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15].simd_into(simd)
}

/// The positions of the set bits, from the lowest.
#[inline(always)]
pub(crate) fn set_bits(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        position
    })
}

/// The bits of the first `count` lanes, or of all if there are no more.
#[inline(always)]
pub(crate) fn first_lanes(count: usize) -> u32 {
    (1 << count.min(LANES)) - 1
}

/// The 16 values from `start` on.
#[inline(always)]
pub(crate) fn window<E>(values: &[E], start: usize) -> &[E; LANES] {
    values[start..start + LANES].first_chunk().expect("the range is as long as the chunk")
}

#[inline(always)]
pub(crate) fn window_mut<E>(values: &mut [E], start: usize) -> &mut [E; LANES] {
    values[start..start + LANES].first_chunk_mut().expect("the range is as long as the chunk")
}

/// The first `count` of `values` in lanes, and zero where they or the values end.
#[inline(always)]
pub(crate) fn load_first<S: Simd, T: Real>(simd: S, values: &[T], count: usize) -> T::Lanes<S> {
    #[cold]
    fn padded<T: Real>(values: &[T]) -> [T; LANES] {
        std::array::from_fn(|i| values.get(i).copied().unwrap_or(T::ZERO))
    }
    let lanes = match values.first_chunk() {
        Some(values) => T::Lanes::load(simd, values),
        None => T::Lanes::load(simd, &padded(values)),
    };
    let wanted = mask32x16::from_bitmask(simd, first_lanes(count).into());
    lanes.or(wanted, T::Lanes::splat(simd, T::ZERO))
}

/// Swaps the rows and columns of a square, by four perfect shuffles.
#[inline(always)]
pub(crate) fn transpose<S: Simd, T, L: Lanes<S, T>>(mut square: [L; LANES]) -> [L; LANES] {
    for _ in 0..LANES.ilog2() {
        let before = square;
        for i in 0..LANES / 2 {
            [square[2 * i], square[2 * i + 1]] = before[i].interleave(before[i + LANES / 2]);
        }
    }
    square
}

/// Starts fetching the cache lines of `position`.
#[inline(always)]
pub(crate) fn prefetch<S: Simd, E>(simd: S, position: &E) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = simd.level().as_sse2() {
        fearless_simd::kernel!(
            #[inline(always)]
            fn fetch(sse2: Sse2, position: *const i8) {
                use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
                _mm_prefetch::<_MM_HINT_T0>(position);
            }
        );
        for line in 0..size_of::<E>().div_ceil(64) {
            fetch(sse2, std::ptr::from_ref(position).cast::<i8>().wrapping_add(64 * line));
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (simd, position);
}
