//! Packs the chosen lanes of a group at its start, without a branch.

use bytemuck::Pod;
use fearless_simd::prelude::*;

use super::lanes::{LANES, first_lanes};

/// Packs the `rows` whose bit is set in `mask` at the start of `out`, and overwrites the rest.
#[inline(always)]
pub(crate) fn compress<S: Simd>(simd: S, rows: &[u32; LANES], mask: u32, out: &mut [u32; LANES]) {
    compress_by::<S, S::u32s>(simd, rows, mask, out);
}

/// The same for any element, where `V` is the machine's own vector of it.
#[inline(always)]
pub(super) fn compress_by<S: Simd, V: SimdBase<S, Element: Pod>>(
    simd: S,
    values: &[V::Element; LANES],
    mask: u32,
    out: &mut [V::Element; LANES],
) {
    for start in (0..LANES).step_by(V::LEN) {
        let (values, chosen) = (&values[start..][..V::LEN], mask >> start & first_lanes(V::LEN));
        let before = start.min((mask & first_lanes(start)).count_ones() as usize);
        let out = &mut out[before..][..V::LEN];
        #[cfg(target_arch = "x86_64")]
        if let fearless_simd::Level::Avx2(token) = simd.level() {
            avx2::compress(token, values, chosen, out);
            continue;
        }
        let chosen = V::Mask::from_bitmask(simd, chosen.into());
        V::from_slice(simd, values).compress(chosen).store_slice(out);
    }
}

/// AVX2 has no instruction for this, so a table gives the permutation for each mask. The portable
/// code does the same, but first turns the mask into a vector and back, which takes twice as long.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::{__m256i, _mm256_permutevar8x32_epi32};

    use bytemuck::{Pod, bytes_of, cast, cast_slice, cast_slice_mut, pod_read_unaligned};
    use fearless_simd::Avx2;

    /// For each mask, the 32-bit words to take, for lanes of one word and of two.
    static SINGLE: Permutations<256> = Permutations::new(1);
    static DOUBLE: Permutations<16> = Permutations::new(2);

    #[repr(align(32))]
    struct Permutations<const MASKS: usize>([[u32; 8]; MASKS]);

    impl<const MASKS: usize> Permutations<MASKS> {
        const fn new(words_per_lane: u32) -> Self {
            let (mut table, mut mask) = ([[0; 8]; MASKS], 0);
            while mask < MASKS {
                let (mut word, mut taken) = (0, 0);
                while word < 8 {
                    table[mask][taken] = word;
                    taken += mask >> (word / words_per_lane) & 1;
                    word += 1;
                }
                mask += 1;
            }
            Self(table)
        }
    }

    fearless_simd::kernel!(
        #[inline(always)]
        fn permute(avx2: Avx2, words: __m256i, order: __m256i) -> __m256i {
            _mm256_permutevar8x32_epi32(words, order)
        }
    );

    /// `values` and `out` are one vector long.
    #[inline(always)]
    pub fn compress<E: Pod>(token: Avx2, values: &[E], mask: u32, out: &mut [E]) {
        let table: &[[u32; 8]] = if size_of::<E>() == 4 { &SINGLE.0 } else { &DOUBLE.0 };
        let values = pod_read_unaligned(cast_slice(values));
        let packed = permute(token, values, cast(table[mask as usize]));
        cast_slice_mut(out).copy_from_slice(bytes_of(&packed));
    }
}
