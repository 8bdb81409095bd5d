use std::fmt;
use std::sync::Arc;

use knn_index::{Error as IndexError, Float, Index, Points, SharedMetric};

use crate::error::Error;

type Build<T> =
    dyn Fn(&Points<T>, SharedMetric<T>) -> Result<Box<dyn Index<T>>, IndexError> + Send + Sync;

/// The function that was given to [`Params::index_with`](crate::Params::index_with).
#[derive(Clone)]
pub(crate) struct IndexBuilder<T: Float>(pub Arc<Build<T>>);

impl<T: Float> IndexBuilder<T> {
    /// Builds the index, and checks its shape, since its row numbers will select the targets.
    pub fn build(
        &self,
        points: &Points<T>,
        metric: SharedMetric<T>,
    ) -> Result<Box<dyn Index<T>>, Error> {
        let index = (self.0)(points, metric)?;
        if index.len() != points.len() || index.dimension() != points.dimension() {
            return Err(Error::OtherPoints { index: index.name() });
        }
        Ok(index)
    }
}

impl<T: Float> fmt::Debug for IndexBuilder<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("IndexBuilder")
    }
}
