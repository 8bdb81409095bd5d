//! Saves and loads indexes, in the format that `docs/format.md` specifies.
//!
//! ```
//! use knn_index::{Euclidean, Index, KdTree, Points, file};
//!
//! let tree = KdTree::build(&Points::new(vec![0.5_f32, 2.0, 7.0], 1)?, Euclidean)?;
//! let mut bytes = Vec::new();
//! file::write(&tree, &mut bytes)?;
//!
//! let loaded = file::read::<f32>(&bytes[..])?;
//! assert_eq!(loaded.nearest(&[6.0], 2)?, tree.nearest(&[6.0], 2)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Reader`] tells what a file holds before loading it. With a [`Writer`], it also serves files
//! that hold more than an index, as a model's does.
//!
//! The indexes also implement serde's `Serialize` and `Deserialize`, as the bytes of such a file.

// A file is a `header` and then sections, which `writer` writes and `source` checks and reads.
// `structures` and `others` say which sections each index has, and `codec` turns values into bytes.
mod codec;
mod embedded;
mod error;
mod header;
mod order;
#[cfg(feature = "all-indexes")]
mod others;
mod reader;
// A browser has no files.
#[cfg(not(target_os = "unknown"))]
mod replace;
mod source;
mod structures;
mod writer;

use std::io::{Read, Write};
use std::path::Path;

use knn_metric::Float;

use crate::search::Index;

pub use embedded::{deserialize, serialize};
pub use error::FileError;
pub use header::{Content, Header, Origin, VERSION};
pub use reader::{Reader, is_saved};
#[cfg(not(target_os = "unknown"))]
pub use replace::replace;
pub use writer::Writer;

/// Saves an index. A file that is already at `path` stays whole until the new one is.
#[cfg(not(target_os = "unknown"))]
pub fn save<T: Float>(index: &dyn Index<T>, path: impl AsRef<Path>) -> Result<(), FileError> {
    replace(&path, |out| write(index, out)).map_err(|error| error.at(path))
}

/// Writes an index to any stream.
pub fn write<T: Float>(index: &dyn Index<T>, mut out: impl Write) -> Result<(), FileError> {
    Writer::new(&mut out, Content::Index, index, &[])?.finish()
}

/// Loads an index of any kind, with the metric that it was built with.
pub fn load<T: Float>(path: impl AsRef<Path>) -> Result<Box<dyn Index<T>>, FileError> {
    Reader::open(&path).and_then(Reader::into_index).map_err(|error| error.at(path))
}

/// Reads an index from any stream, and nothing past its end.
pub fn read<T: Float>(input: impl Read) -> Result<Box<dyn Index<T>>, FileError> {
    Reader::new(input)?.into_index()
}
