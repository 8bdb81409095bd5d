//! Vector instructions: choosing a set at run time, and the operations that kernels are written in.
//!
//! `set` chooses the instructions. `lanes` is 16 values of either float, and `gaps` the three norms on
//! them. `estimate` bounds the other metrics. `compress` packs lanes, `network` sorts, `select` finds a median or a k-th
//! value, and `bytes` is the dot product of the scan's codes.
//!
//! A kernel gets its instruction set from the function that it is inlined into. So every kernel is
//! `#[inline(always)]`, and uses loops where a closure might stay a function of its own.

pub(crate) mod bytes;
mod compress;
pub(crate) mod estimate;
mod gaps;
mod lanes;
pub(crate) mod network;
pub(crate) mod select;
mod set;

pub(crate) use compress::compress;
pub use gaps::VectorNorm;
pub(crate) use gaps::{
    ClampedL1, ClampedL2, Gaps, InnerProduct, L1, Max, PeriodicL1, PeriodicL2, PeriodicMax,
    SquaredL2, combine_columns, combine_few_columns,
};
pub(crate) use lanes::{
    Column, LANES, Lanes, Real, bits, first_lanes, lane_numbers, load_first, prefetch, set_bits,
    transpose, window, window_mut,
};
pub use set::InstructionSet;
pub(crate) use set::{baseline, dispatch, dispatch_tuned, kernel};

/// Gives `$value` as a `$type<T>`, where `T` is the float that the caller is generic over.
///
/// Generic code is compiled again in each crate that uses it. This names `$value` for `f32` and for
/// `f64` in a function that is not generic, so all the kernels behind it are compiled once, in the
/// crate that uses the macro. That crate needs the features `f32` and `f64`.
#[macro_export]
macro_rules! for_float {
    ($type:ident, $value:expr) => {{
        #[inline(never)]
        fn compiled() -> (Option<$type<f32>>, Option<$type<f64>>) {
            #[cfg(feature = "f32")]
            let single: Option<$type<f32>> = Some($value);
            #[cfg(not(feature = "f32"))]
            let single = None;
            #[cfg(feature = "f64")]
            let double: Option<$type<f64>> = Some($value);
            #[cfg(not(feature = "f64"))]
            let double = None;
            (single, double)
        }
        // This stops the build of a program that uses a float whose kernels are not compiled.
        const {
            match size_of::<T>() {
                4 if !cfg!(feature = "f32") => panic!("f32 needs knn-index's feature `f32`"),
                8 if !cfg!(feature = "f64") => panic!("f64 needs knn-index's feature `f64`"),
                _ => {}
            }
        };
        let (single, double) = compiled();
        let either: [&dyn std::any::Any; 2] = [&single, &double];
        let found = either.into_iter().find_map(|it| *it.downcast_ref::<Option<$type<T>>>()?);
        found.expect("the float's feature was checked while compiling")
    }};
}

pub(crate) use for_float;
