//! The binary format as Python's `bytes`, for pickles.

use std::io::{self, Write};

use knn_model::FileError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::error::Result;
use crate::threads::Threads;

/// All that `write` writes. It is called twice, and must write the same each time.
pub fn written<'py>(
    py: Python<'py>,
    write: impl Fn(&mut dyn Write) -> std::result::Result<(), FileError> + Sync,
) -> Result<Bound<'py, PyBytes>> {
    let threads = Threads::pool(py, None)?;
    let write = |out: &mut (dyn Write + Send)| threads.run(py, || Ok(write(out)?));
    // Measuring first lets Python make the only copy, or raise `MemoryError`.
    let mut size = ByteCount(0);
    write(&mut size)?;
    Ok(PyBytes::new_with(py, size.0, |mut bytes| Ok(write(&mut bytes)?))?)
}

/// Counts what is written to it, and keeps nothing.
struct ByteCount(usize);

impl Write for ByteCount {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
