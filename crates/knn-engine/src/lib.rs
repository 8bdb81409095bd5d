#![doc = include_str!("../README.md")]
#![allow(clippy::type_complexity, reason = "a kernel's signature reads best where it is stored")]
#![allow(clippy::needless_range_loop, reason = "a kernel's counted loops are there to be unrolled")]
#![cfg_attr(
    not(feature = "all-indexes"),
    allow(dead_code, unused_imports, reason = "only the other indexes use some shared code")
)]

pub mod collect;
mod counting_sort;
mod error;
#[cfg(feature = "all-indexes")]
pub mod incomplete;
pub mod kd_tree;
pub mod parallel;
#[cfg(feature = "all-indexes")]
pub mod postings;
pub mod progress;
pub mod sample;
#[cfg(feature = "all-indexes")]
pub mod scan;
mod simd;

pub use counting_sort::counting_sort;
pub use error::{Error, reserve};
pub use simd::{InstructionSet, VectorNorm};
