//! Saves and loads indexes, in the format that this crate's `FORMAT.md` specifies.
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
// `structures`, `scans`, `codes` and `others` say which sections each index has, and `codec` turns values into bytes.
mod codec;
#[cfg(feature = "all-indexes")]
mod codes;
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
mod scans;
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

/// Saves an index, with the codes that let a quantized scan [`open`] at once. A file that is already at `path` stays whole until the new one is.
#[cfg(not(target_os = "unknown"))]
pub fn save<T: Float>(index: &dyn Index<T>, path: impl AsRef<Path>) -> Result<(), FileError> {
    replace(&path, |out| Writer::for_mapping(out, Content::Index, index, &[], None)?.finish())
        .map_err(|error| error.at(path))
}

/// Writes an index to any stream. It leaves out a quantized scan's codes, which reading makes again.
pub fn write<T: Float>(index: &dyn Index<T>, mut out: impl Write) -> Result<(), FileError> {
    Writer::new(&mut out, Content::Index, index, &[])?.finish()
}

/// Opens an index by mapping its file. A scan's rows and codes stay in the file, so opening is quick,
/// and all processes that open the same file share one copy of them. Any other index is [loaded](load).
///
/// The checksums are verified, and the scan's rows and codes are then trusted. Use [`load`] for a file that
/// someone may have forged, since false codes can give wrong answers or a panic.
///
/// Nothing may write into the file or shorten it while the index lives, or the process may crash. To
/// update it, [`save`] over it, which makes a new file. Windows may refuse that while the index lives.
pub fn open<T: Float>(path: impl AsRef<Path>) -> Result<Box<dyn Index<T>>, FileError> {
    Reader::map(&path).and_then(Reader::into_index).map_err(|error| error.at(path))
}

/// Loads an index of any kind into memory, with the metric that it was built with, and validates all of it.
pub fn load<T: Float>(path: impl AsRef<Path>) -> Result<Box<dyn Index<T>>, FileError> {
    Reader::open(&path).and_then(Reader::into_index).map_err(|error| error.at(path))
}

/// Reads an index from any stream, and nothing past its end.
pub fn read<T: Float>(input: impl Read) -> Result<Box<dyn Index<T>>, FileError> {
    Reader::new(input)?.into_index()
}
