//! Which columns matter.

use knn_index::{Float, Manhattan};

use super::{Model, Params};
use crate::error::Error;
use crate::prepare::Scale;
use crate::table::{Table, Targets};

/// Each column's share of the distance that [`Scale::Learned`] learns from `table` and `targets`.
/// Give a `model` of the same rows if there is one: if it has that scale, nothing is learned again.
pub fn importances<T: Float>(
    table: &Table<T>,
    targets: &Targets,
    model: Option<&Model<T>>,
) -> Result<Vec<f64>, Error> {
    if let Some(known) = model.and_then(|model| model.finder().importances()) {
        return Ok(known.to_vec());
    }
    if table.is_sparse() {
        return Err(Error::NeedsColumns);
    }
    let learner = Params::new().k(1).metric(Manhattan).scale(Scale::Learned);
    let learned = learner.fit_for(table, targets, &table.select(&[])?)?;
    Ok(learned.finder().importances().unwrap_or_default().to_vec())
}
