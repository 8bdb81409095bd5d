//! Lower bounds, for 32 rows at once, under the built-in metrics that are not norms. They are within a
//! fraction of a percent, so only rows that are about to enter an answer need the real distance.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};
use knn_metric::space::Space;
use knn_metric::{BuiltinMetric, Float};

use super::{Column, InstructionSet, LANES, Lanes, Real, dispatch, kernel};

/// In wider rows the margins would grow large, and counts in `f32` inexact.
pub(crate) const WIDEST: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Estimate {
    Minkowski(f32),
    Hamming,
    Canberra,
    BrayCurtis,
}

impl Estimate {
    pub fn of<T: Float>(space: &Space<T>) -> Option<Self> {
        if space.norm().is_some() || space.width() > WIDEST {
            return None;
        }
        Some(match space.entered_metric()? {
            // Capping p keeps it finite in `f32`. Long before the cap, the distance equals the
            // largest gap to within the margin.
            BuiltinMetric::Minkowski(p) => Self::Minkowski(f64::from(*p).min(1e30) as f32),
            BuiltinMetric::Hamming => Self::Hamming,
            BuiltinMetric::Canberra => Self::Canberra,
            BuiltinMetric::BrayCurtis => Self::BrayCurtis,
            _ => return None,
        })
    }

    /// A lower bound on the computed distance to each lane's row. It also holds for any row that is
    /// ideally no nearer, so the bound for a box's nearest point serves the whole box.
    #[inline(never)]
    pub fn below<T: Real>(self, set: InstructionSet, query: &[T], rows: &[Column<T>]) -> Column<T> {
        dispatch!(set, simd => kernel!(simd, self.bounds(simd, query, rows)))
    }

    #[inline(always)]
    fn bounds<S: Simd, T: Real>(self, simd: S, query: &[T], rows: &[Column<T>]) -> Column<T> {
        let zero = T::Lanes::splat(simd, T::ZERO);
        let one = T::Lanes::splat(simd, T::from_f64(1.0));
        let tiny = T::Lanes::splat(simd, T::MIN_POSITIVE);
        // A sum errs by half an epsilon a column and a few more, here and in the metric.
        let margin = (2 * query.len() + 16) as f64 * T::EPSILON.to_f64();
        let mut whole = [T::Lanes::splat(simd, T::from_f64(1.0 + margin)); 2];
        let mut part = [zero; 2];
        macro_rules! each {
            (|$half:ident, $x:ident, $y:ident| $step:expr) => {
                for (&$x, column) in query.iter().zip(rows) {
                    for $half in 0..2 {
                        let ($x, $y) =
                            (T::Lanes::splat(simd, $x), T::Lanes::load(simd, &column[$half]));
                        $step;
                    }
                }
            };
        }
        // Each bound is a part over a whole, whose division rounds monotonically. Counts are exact,
        // so their bounds are the exact distances, and ties can be discarded by row.
        match self {
            Self::Hamming => {
                each!(|i, x, y| part[i] = part[i].or(x.eq(y), part[i].add(one)));
                whole = [T::Lanes::splat(simd, T::from_f64(query.len() as f64)); 2];
            }
            Self::Canberra => each!(|i, x, y| {
                part[i] = part[i].add(x.sub(y).abs().div(x.abs().add(y.abs()).max(tiny)));
            }),
            Self::BrayCurtis => {
                let mut sums = [tiny; 2];
                each!(|i, x, y| {
                    (part[i], sums[i]) = (part[i].add(x.sub(y).abs()), sums[i].add(x.add(y).abs()));
                });
                whole = [whole[0].mul(sums[0]), whole[1].mul(sums[1])];
            }
            Self::Minkowski(p) => {
                each!(|i, x, y| part[i] = part[i].max(x.sub(y).abs()));
                // As in the metric, gaps are in units of the largest, so that no power overflows.
                let inverses = [one.div(part[0].max(tiny)), one.div(part[1].max(tiny))];
                let mut sums = [f32x16::splat(simd, 0.0); 2];
                each!(|i, x, y| {
                    let ratio = x.sub(y).abs().mul(inverses[i]).singles();
                    sums[i] += exp2((log2(ratio) * p).min(0.0));
                });
                // A logarithm's error moves a ratio by 0.062%, which the root hands back as it is,
                // and the root by no more. Each of the two powers adds 0.011%.
                let short = 0.998 - (2 * query.len() + 16) as f32 * f32::EPSILON;
                let mut bounds = [part[0].array(), part[1].array()];
                for i in 0..2 {
                    let roots = (exp2(log2(sums[i]) * (1.0 / p)) * short).max(1.0).to_array();
                    for lane in 0..LANES {
                        bounds[i][lane] = bounds[i][lane] * T::from_f64(roots[lane].into());
                    }
                }
                return bounds;
            }
        }
        let most = T::Lanes::splat(simd, T::MAX);
        [part[0].div(whole[0]).min(most).array(), part[1].div(whole[1]).min(most).array()]
    }
}

/// The bits of 1, and the step in the bits from one power of two to the next.
const ONE: i32 = 127 << 23;
const OCTAVE: i32 = 1 << 23;

/// How far these bits are into their octave, from 0 to 1.
#[inline(always)]
fn fraction<S: Simd>(bits: i32x16<S>) -> f32x16<S> {
    ((bits & (OCTAVE - 1)) | ONE).bitcast::<f32x16<S>>() - 1.0
}

/// The binary logarithm to within 0.0009, or below -125 for a value that is not normal.
/// Read as an integer, a float's bits
/// follow its logarithm in straight lines between the powers of two. A fitted cubic corrects that.
#[inline(always)]
fn log2<S: Simd>(values: f32x16<S>) -> f32x16<S> {
    let bits = values.bitcast::<i32x16<S>>();
    let (line, at) = ((bits - ONE).to_float::<f32x16<S>>() * (1.0 / OCTAVE as f32), fraction(bits));
    (-at).mul_add(at, at).mul_add(at.mul_add(-0.159_22, 0.422_865), line)
}

/// A power of two to within 0.011%, for exponents from -125 to 125. Lower ones count as -125.
#[inline(always)]
fn exp2<S: Simd>(exponents: f32x16<S>) -> f32x16<S> {
    let bits = (exponents.max(-125.0) * OCTAVE as f32).to_int::<i32x16<S>>() + ONE;
    let (power, at) = ((bits & -OCTAVE).bitcast::<f32x16<S>>(), fraction(bits));
    at.mul_add(at, -at).mul_add(at.mul_add(0.078_268, 0.304_576), at + 1.0) * power
}

/// Replaces each lower bound by the real `distance` if its row may be among the first `k` within
/// `limit`, and otherwise by infinity. Returns how many distances it computed.
#[inline(never)]
pub(crate) fn refine<T: Float>(
    bounds: &mut Column<T>,
    (k, mut limit): (usize, T),
    distance: &mut dyn FnMut(usize) -> T,
) -> usize {
    let (bounds, mut near, mut count) = (bounds.as_flattened_mut(), [(0, 0); 2 * LANES], 0);
    for (lane, bound) in bounds.iter_mut().enumerate() {
        near[count % (2 * LANES)] = (bound.greater(T::ZERO).bits(), lane);
        count += usize::from(*bound <= limit);
        *bound = T::INFINITY;
    }
    // The k lowest bounds go first, and their distances may rule out the others.
    if count > k {
        near[..count].select_nth_unstable(k);
    }
    let (mut taken, mut farthest) = (0, T::ZERO);
    for &(bound, lane) in &near[..count] {
        if T::from_bits(bound) <= limit {
            bounds[lane] = distance(lane);
            (taken, farthest) = (taken + 1, farthest.greater(bounds[lane]));
            limit = if taken == k { limit.lesser(farthest) } else { limit };
        }
    }
    taken
}
