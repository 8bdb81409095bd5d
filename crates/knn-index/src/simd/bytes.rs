//! The one step of the quantized scan that is written for each instruction set.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u8x64};

/// The largest magnitude of a signed byte that [`dot`] takes.
#[inline(always)]
pub(crate) fn largest_signed<S: Simd>(simd: S) -> u8 {
    // AVX2 adds two products in 16 bits, where 2 x 255 x 64 just fits.
    #[cfg(target_arch = "x86_64")]
    if let fearless_simd::Level::Avx2(_) = simd.level() {
        return 64;
    }
    let _ = simd;
    127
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
            fn half(avx2: Avx2, unsigned: __m256i, signed: __m256i) -> __m256i {
                _mm256_madd_epi16(_mm256_maddubs_epi16(unsigned, signed), _mm256_set1_epi16(1))
            }
        );
        if let Some(avx512) = simd.level().as_avx512() {
            return wide(avx512, sums.into(), unsigned.into(), signed.into()).simd_into(simd);
        }
        if let Some(avx2) = simd.level().as_avx2() {
            let [low, high]: [__m256i; 2] = cast(unsigned.to_array());
            let [signed, _]: [__m256i; 2] = cast(signed.to_array());
            let products: [i32; 16] = cast([half(avx2, low, signed), half(avx2, high, signed)]);
            return sums + i32x16::from_slice(simd, &products);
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
