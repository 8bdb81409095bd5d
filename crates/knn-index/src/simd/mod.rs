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

pub(crate) use gaps::{Gaps, L1, Max, SquaredL2, accumulate, combine_columns};
pub(crate) use lanes::{
    Column, LANES, Lanes, Real, bits, compress, first_lanes, lane_numbers, load_first, prefetch,
    set_bits, transpose, window, window_mut,
};
pub use set::InstructionSet;
pub(crate) use set::{baseline, dispatch, dispatch_tuned, kernel};

/// `$value` as a `$type<T>`: the way from code that is generic over its float `T` to kernels that are
/// compiled once, in this crate, for `f32` and for `f64`.
macro_rules! for_float {
    ($type:ident, $value:expr) => {{
        #[inline(never)]
        fn both() -> ($type<f32>, $type<f64>) {
            ($value, $value)
        }
        let (single, double) = both();
        let either: [&dyn std::any::Any; 2] = [&single, &double];
        *either
            .into_iter()
            .find_map(|it| it.downcast_ref::<$type<T>>())
            .expect("a float is f32 or f64")
    }};
}

pub(crate) use for_float;
