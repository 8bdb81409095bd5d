//! Results, written while their queries are still being read.
//!
//! `each_batch` takes every file of queries through its search or its model.
//! `neighbors.rs` writes a search's results and `predictions.rs` a model's. `answers.rs` runs the
//! queries through the model, and `remarks.rs` counts what was unusual in them. `escaping.rs`
//! keeps users' text from acting as a formula. A search's results go to a `sink`, which is one of
//! `csv.rs`, `arrays.rs` and `parquet.rs`.

mod answers;
mod arrays;
mod csv;
mod escaping;
pub(crate) mod neighbors;
#[cfg(feature = "parquet")]
mod parquet;
mod predictions;
pub(crate) mod remarks;
pub(crate) mod sink;

use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;

use knn_model::{Error as ModelError, Float, Progress};

pub use self::answers::{Answer, Extras, each_answer};
pub use self::escaping::Escaping;
pub use self::neighbors::write_neighbors;
pub use self::predictions::{write_predictions, write_tested, write_tested_with};
pub use self::sink::ResultFormat;
use crate::columns::queries::Queries;
use crate::error::Error;
use crate::table::Table;

/// Why results could not be written.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// The queries were refused, or a block of the rows was.
    #[error(transparent)]
    Queries(#[from] Error),
    /// The search failed.
    #[error(transparent)]
    Search(#[from] ModelError),
    /// The output could not be written.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Reads `queries` a batch at a time, and has `answer` deal with each. That is given a progress to
/// watch, through which `report` is told what fraction of the file is done.
pub(crate) fn each_batch(
    queries: &mut Queries,
    report: impl Fn(f64) + Send + Sync + 'static,
    mut answer: impl FnMut(&Queries, Table, &Progress) -> Result<(), WriteError>,
) -> Result<(), WriteError> {
    let report = Arc::new(report);
    while let Some(batch) = queries.batch()? {
        let (report, (start, end)) = (report.clone(), queries.span);
        let progress = reporting(batch.rows(), move |done| report(start + (end - start) * done));
        answer(queries, batch, &progress)?;
    }
    Ok(())
}

/// A progress that tells `report` what fraction of this many `queries` is done.
pub(crate) fn reporting(queries: usize, report: impl Fn(f64) + Send + Sync + 'static) -> Progress {
    Progress::with_callback(move |done| {
        report((done as f64 / queries as f64).min(1.0));
        ControlFlow::Continue(())
    })
}

/// Writes `text` and empties it, once it is long enough to be worth a call to the system.
pub(crate) fn write_if_full(text: &mut Vec<u8>, out: &mut dyn io::Write) -> io::Result<()> {
    if text.len() >= 1 << 16 {
        out.write_all(text.drain(..).as_slice())?;
    }
    Ok(())
}

/// Appends the fewest digits that read back as the same `T`.
#[inline]
pub(crate) fn push_float<T: Float>(text: &mut Vec<u8>, value: f64) {
    let mut buffer = zmij::Buffer::new();
    let digits =
        if size_of::<T>() == 4 { buffer.format(value as f32) } else { buffer.format(value) };
    text.extend_from_slice(digits.as_bytes());
}
