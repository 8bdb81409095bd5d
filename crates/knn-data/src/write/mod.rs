//! Results as CSV, written while their queries are still being read.
//!
//! `neighbors.rs` writes a search's results and `predictions.rs` a model's. `answers.rs` runs the
//! queries through the model, and `remarks.rs` counts what was unusual in them. `escaping.rs`
//! keeps users' text from acting as a formula.

mod answers;
mod escaping;
pub(crate) mod neighbors;
mod predictions;
pub(crate) mod remarks;

use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;

use knn_model::{Error as ModelError, Float, Progress};

pub use self::answers::{Answer, Extras, each_answer};
pub use self::escaping::Escaping;
pub use self::neighbors::write_neighbors;
pub use self::predictions::{write_predictions, write_tested, write_tested_with};
use crate::error::Error;

/// Why results could not be written.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// The queries were refused.
    #[error(transparent)]
    Queries(#[from] Error),
    /// The search failed.
    #[error(transparent)]
    Search(#[from] ModelError),
    /// The output could not be written.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Tells `report` what share of a file is done, while a batch of this many `queries` is searched.
/// The batch takes that share from the start of `span` to its end.
pub(crate) fn progress_within(
    span: (f64, f64),
    queries: usize,
    report: &Arc<impl Fn(f64) + Send + Sync + 'static>,
) -> Progress {
    let report = report.clone();
    Progress::with_callback(move |done| {
        report(span.0 + (span.1 - span.0) * (done as f64 / queries as f64).min(1.0));
        ControlFlow::Continue(())
    })
}

/// Appends the fewest digits that read back as the same `T`.
#[inline]
pub(crate) fn push_float<T: Float>(text: &mut Vec<u8>, value: f64) {
    let mut buffer = zmij::Buffer::new();
    let digits =
        if size_of::<T>() == 4 { buffer.format(value as f32) } else { buffer.format(value) };
    text.extend_from_slice(digits.as_bytes());
}
