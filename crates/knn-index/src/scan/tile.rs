//! The register tile: 64 things in lanes, each against a few others, one step at a time.

use fearless_simd::prelude::*;

use crate::simd::LANES;

/// The groups of lanes in a block.
pub(crate) const GROUPS: usize = 4;
/// The rows in a block.
pub(crate) const BLOCK: usize = GROUPS * LANES;

/// One value for each row of a block.
pub(crate) type Stripe<E> = [[E; LANES]; GROUPS];

/// Whether one register holds a group of lanes, and there are 32 of them.
pub(crate) const fn is_wide<S: Simd>() -> bool {
    S::f32s::LEN == LANES
}

/// Folds the stripes of `block`, in the `G` groups from `first` on, with each of `others`.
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
