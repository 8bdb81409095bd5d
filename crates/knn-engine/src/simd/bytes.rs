//! The one step of the quantized scan that is written for each instruction set.
//!
//! AVX2 has no product of bytes that sums into 32 bits, and widening each one would take half of its
//! time. So there a lane keeps two *short sums* of 16 bits, one for the first two of its four bytes
//! and one for the last two, and [`widen`] adds them up after a *segment* of 16 steps. A short sum
//! may wrap on the way, as long as its final value fits.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u8x64};

/// The steps of [`dot`] that short sums can take.
pub(crate) const SEGMENT: usize = 16;

/// Whether [`dot`] keeps short sums.
#[inline(always)]
pub(crate) fn has_short_sums<S: Simd>(simd: S) -> bool {
    #[cfg(target_arch = "x86_64")]
    if let fearless_simd::Level::Avx2(_) = simd.level() {
        return true;
    }
    let _ = simd;
    false
}

/// The largest magnitude of a signed byte that [`dot`] takes.
#[inline(always)]
pub(crate) fn largest_signed<S: Simd>(simd: S) -> u8 {
    // Two products must not saturate 16 bits, where 2 x 255 x 64 just fits.
    if has_short_sums(simd) { 64 } else { 127 }
}

/// The value of each lane of the sums that [`dot`] gave.
#[inline(always)]
pub(crate) fn widen<S: Simd>(simd: S, sums: i32x16<S>) -> i32x16<S> {
    #[cfg(target_arch = "x86_64")]
    if let fearless_simd::Level::Avx2(avx2) = simd.level() {
        use std::arch::x86_64::*;

        use bytemuck::cast;
        fearless_simd::kernel!(
            #[inline(always)]
            fn half(avx2: Avx2, sums: __m256i) -> __m256i {
                _mm256_madd_epi16(sums, _mm256_set1_epi16(1))
            }
        );
        let [low, high]: [__m256i; 2] = cast(sums.to_array());
        return i32x16::from_slice(
            simd,
            &cast::<_, [i32; 16]>([half(avx2, low), half(avx2, high)]),
        );
    }
    let _ = simd;
    sums
}

/// Adds to each lane of `sums` the products of its four `unsigned` bytes with the four `signed`
/// ones. Sums wrap.
#[inline(always)]
pub(crate) fn dot<S: Simd>(simd: S, sums: i32x16<S>, unsigned: u8x64<S>, signed: u32) -> i32x16<S> {
    let signed = i32x16::splat(simd, signed as i32);
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::*;

        use bytemuck::cast;
        fearless_simd::kernel!(
            #[inline(always)]
            fn wide(avx512: Avx512, sums: __m512i, unsigned: __m512i, signed: __m512i) -> __m512i {
                _mm512_dpbusd_epi32(sums, unsigned, signed)
            }
        );
        fearless_simd::kernel!(
            #[inline(always)]
            fn half(avx2: Avx2, sums: __m256i, unsigned: __m256i, signed: __m256i) -> __m256i {
                _mm256_add_epi16(sums, _mm256_maddubs_epi16(unsigned, signed))
            }
        );
        if let Some(avx512) = simd.level().as_avx512() {
            return wide(avx512, sums.into(), unsigned.into(), signed.into()).simd_into(simd);
        }
        if let Some(avx2) = simd.level().as_avx2() {
            let [low, high]: [__m256i; 2] = cast(unsigned.to_array());
            let [signed, _]: [__m256i; 2] = cast(signed.to_array());
            let sums: [__m256i; 2] = cast(sums.to_array());
            let sums = [half(avx2, sums[0], low, signed), half(avx2, sums[1], high, signed)];
            return i32x16::from_slice(simd, &cast::<_, [i32; 16]>(sums));
        }
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(neon) = simd.level().as_neon() {
        use std::arch::aarch64::*;
        fearless_simd::kernel!(
            #[inline(always)]
            fn quarter(neon: Neon, sums: int32x4_t, bytes: uint8x16_t, by: int32x4_t) -> int32x4_t {
                // NEON multiplies bytes of one signedness, so 128 comes off and its share goes back.
                let bytes = vreinterpretq_s8_u8(veorq_u8(bytes, vdupq_n_u8(128)));
                let by = vreinterpretq_s8_s32(by);
                let low = vmull_s8(vget_low_s8(bytes), vget_low_s8(by));
                let share = vshlq_n_s32::<7>(vpaddlq_s16(vpaddlq_s8(by)));
                vpadalq_s16(vaddq_s32(sums, share), vpaddq_s16(low, vmull_high_s8(bytes, by)))
            }
        );
        let (s, u, by) = (int32x4x4_t::from(sums), uint8x16x4_t::from(unsigned), signed);
        let by = int32x4x4_t::from(by).0;
        let (a, b) = (quarter(neon, s.0, u.0, by), quarter(neon, s.1, u.1, by));
        let (c, d) = (quarter(neon, s.2, u.2, by), quarter(neon, s.3, u.3, by));
        return int32x4x4_t(a, b, c, d).simd_into(simd);
    }
    // Products of the even bytes and of the odd ones fit 16 bits, two to a lane.
    let unsigned = unsigned.bitcast::<fearless_simd::u16x32<S>>();
    let signed = signed.bitcast::<fearless_simd::i16x32<S>>();
    let even = ((signed << 8) >> 8) * (unsigned & 0xff).cast_signed();
    let odd = (signed >> 8) * (unsigned >> 8).cast_signed();
    let (even, odd) = (even.bitcast::<i32x16<S>>(), odd.bitcast::<i32x16<S>>());
    sums + ((even << 16) >> 16) + (even >> 16) + ((odd << 16) >> 16) + (odd >> 16)
}
