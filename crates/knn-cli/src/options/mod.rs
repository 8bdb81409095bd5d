//! Groups of options that commands share.

mod blocks;
mod lookup;
mod model;
mod reading;
mod split;
pub mod values;
mod writing;

pub use blocks::Blocks;
pub use lookup::{Looking, unlearned_scales};
pub use model::{Distance, Modelling, Neighborhood, Voting, indexes};
pub use reading::{Dialect, Labelling, Reading, announce};
pub use split::Splitting;
pub use writing::Writing;
