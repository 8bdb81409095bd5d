//! The inner loop of a matrix product: a block of 64 rows against a few queries, with all their sums
//! in registers. The filter uses it on codes, and the projection on floats.

use fearless_simd::prelude::*;

use crate::simd::LANES;

/// The groups of lanes in a block.
pub(crate) const GROUPS: usize = 4;
/// The rows in a block.
pub(crate) const BLOCK: usize = GROUPS * LANES;

/// One value for each row of a block.
pub(crate) type Stripe<E> = [[E; LANES]; GROUPS];

/// Whether one register holds a group of lanes. Such a machine has 32 registers, and fits larger tiles.
pub(crate) const fn is_wide<S: Simd>() -> bool {
    S::f32s::LEN == LANES
}

/// Takes `G` groups of a block's rows, from the group `first` on, and `Q` other vectors. For each pair
/// of a group and a vector, `step` adds one stripe after another into their sum.
#[inline(always)]
pub(crate) fn tile<E: Copy, V: Copy, const G: usize, const Q: usize>(
    block: &[Stripe<E>],
    first: usize,
    mut others: [&[E]; Q],
    mut sums: [[V; G]; Q],
    step: impl Fn(V, &[E; LANES], E) -> V,
) -> [[V; G]; Q] {
    for other in &mut others {
        *other = &other[..block.len()];
    }
    for at in 0..block.len() {
        let groups = &block[at][first..][..G];
        for q in 0..Q {
            for g in 0..G {
                sums[q][g] = step(sums[q][g], &groups[g], others[q][at]);
            }
        }
    }
    sums
}
