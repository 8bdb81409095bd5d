//! Files' rows, as models and their tests take them.

use knn_data::{Dataset, Places};
use knn_eval::{Error, Float, Score, Table, Targets};

/// A file's rows, ready for a model.
pub struct Rows<T: Float> {
    pub table: Table<T>,
    pub targets: Targets,
    pub places: Places,
}

impl<T: Float> Rows<T> {
    pub fn new(data: Dataset) -> anyhow::Result<Self> {
        let targets = data.targets()?.clone();
        let (table, places) = data.into_table()?;
        Ok(Self { table, targets, places })
    }
}

/// All that is read for `eval` or `tune`.
pub struct Study<T: Float> {
    pub train: Rows<T>,
    pub test: Option<Rows<T>>,
    pub groups: Option<Vec<u32>>,
    pub score: Score,
}

impl<T: Float> Study<T> {
    /// Restates a refusal in terms of the file that it is about.
    pub fn locate(&self, error: Error) -> anyhow::Error {
        match (error, &self.test) {
            (Error::Model(error), _) => self.train.places.locate(error).into(),
            (Error::TestRows(error), Some(test)) => test.places.locate(error).into(),
            (error, _) => error.into(),
        }
    }
}
