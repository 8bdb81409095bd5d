//! Pictures, as SVG and in the terminal.

mod axis;
mod curves;
mod map;
mod palette;
mod reliability;
mod svg;
pub mod sweep;
mod thinning;
mod thresholds;

pub use curves::Curves;
pub use map::{Map, Scatter};
pub use reliability::Reliability;
pub use thinning::Thinning;
pub use thresholds::threshold_curves;
