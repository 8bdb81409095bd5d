//! Pictures, as SVG and in the terminal.

mod axis;
mod curves;
mod map;
mod palette;
mod svg;

pub use curves::Curves;
pub use map::{Map, Scatter};
