//! Runs the Rust examples of the manual as doctests.

#[cfg(doctest)]
#[doc = include_str!("../docs/learn.md")]
mod learn {}

#[cfg(doctest)]
#[doc = include_str!("../docs/tutorial.md")]
mod tutorial {}

#[cfg(doctest)]
#[doc = include_str!("../docs/indexes.md")]
mod indexes {}

#[cfg(doctest)]
#[doc = include_str!("../docs/format.md")]
mod format {}

#[cfg(doctest)]
#[doc = include_str!("../docs/sparse.md")]
mod sparse {}

#[cfg(doctest)]
#[doc = include_str!("../docs/spatial.md")]
mod spatial {}

#[cfg(doctest)]
#[doc = include_str!("../docs/embeddings.md")]
mod embeddings {}
