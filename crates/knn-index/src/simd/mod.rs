//! Vector instructions: choosing a set at run time, and the operations that kernels are written in.
//!
//! A kernel gets its instruction set from the function that it is inlined into. So every kernel is
//! `#[inline(always)]`, and uses loops where a closure might stay a function of its own.

pub(crate) mod bytes;
pub(crate) mod estimate;
mod gaps;
mod lanes;
pub(crate) mod network;
pub(crate) mod select;
mod set;

use std::any::Any;

pub(crate) use gaps::{Gaps, L1, Max, SquaredL2, accumulate, combine_columns};
pub(crate) use lanes::{
    Column, LANES, Lanes, Real, bits, compress, first_lanes, lane_numbers, load_first, prefetch,
    set_bits, transpose, window, window_mut,
};
pub use set::InstructionSet;
pub(crate) use set::{baseline, dispatch, dispatch_tuned, kernel};

/// Picks the one of two values that has type `V`: the way from a public type that is generic over
/// its float to kernels that are compiled once, in this crate, for `f32` and for `f64`.
pub(crate) fn for_float<V: Copy + 'static>(single: impl Any, double: impl Any) -> V {
    let either: [&dyn Any; 2] = [&single, &double];
    *either.into_iter().find_map(<dyn Any>::downcast_ref).expect("a float is f32 or f64")
}
