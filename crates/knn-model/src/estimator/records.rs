use std::sync::Arc;

use knn_index::Float;
use knn_index::structure::stored_rows;

use super::Model;
use crate::error::Error;
use crate::table::Table;

/// A query is compared with this many training rows to tell how far a typical one is.
const TYPICAL_ROWS: usize = 64;

/// The training rows as they were given. A model that keeps them can show a neighbour to a person.
#[derive(Clone, Debug)]
pub struct Records<T: Float> {
    /// The table that the model was fitted on.
    pub table: Table<T>,
    /// The name of a column of identifiers, and each row's identifier.
    pub identifiers: Option<(String, Arc<[String]>)>,
}

impl<T: Float> Model<T> {
    /// Keeps `records` with the model, and in its file.
    pub fn with_records(self, records: Records<T>) -> Result<Self, Error> {
        let rows = self.index().len();
        let are_named = records.identifiers.as_ref().is_none_or(|(_, names)| names.len() == rows);
        if records.table.sparse_points().is_some() {
            return Err(Error::NeedsColumns);
        } else if !(are_named
            && records.table.len() == rows
            && records.table.schema() == self.schema())
        {
            return Err(Error::OtherTable);
        }
        Ok(Self { records: Some(records), ..self })
    }

    /// The records, if it keeps any.
    pub fn records(&self) -> Option<&Records<T>> {
        self.records.as_ref()
    }

    /// Tells in which columns each of some training `rows` is unusually close to the first row of `query`.
    ///
    /// For each row and column, it gives the mean scaled difference between the query and a sample of
    /// the training rows, less this row's own difference. A positive value means that the row is closer
    /// than usual there. There are no values under a metric that maps whole rows, or for sparse rows
    /// and texts.
    pub fn closeness(
        &self,
        query: &Table<T>,
        rows: &[usize],
    ) -> Result<Option<Vec<Vec<f64>>>, Error> {
        let (preparation, index) = (&self.finder.preparation, self.index());
        let compares_columns = crate::prepare::exponent(self.params.metric.as_builtin()).is_some();
        if !compares_columns || preparation.sparse.is_some() || query.is_empty() {
            return Ok(None);
        }
        let (query, positions) = self.finder.locate(query.clone())?;
        let query = preparation.apply(&query, &positions)?;
        let coordinates = preparation.coordinates();
        let differences = |row: usize| {
            let (point, mut differences) =
                (stored_rows(index, row..row + 1)?, vec![0.0; preparation.steps.len()]);
            for ((a, b), &(column, cap)) in point.iter().zip(query.row(0)).zip(&coordinates) {
                differences[column] += (*a - *b).abs().to_f64().min(cap);
            }
            Ok::<_, Error>(differences)
        };
        let sample = (0..index.len()).step_by(index.len().div_ceil(TYPICAL_ROWS));
        let sample = sample.map(differences).collect::<Result<Vec<_>, _>>()?;
        let typical = |column: usize| {
            sample.iter().map(|differences| differences[column]).sum::<f64>() / sample.len() as f64
        };
        let closeness = |&row: &usize| {
            let own = differences(row)?;
            Ok((0..own.len()).map(|column| typical(column) - own[column]).collect())
        };
        rows.iter().map(closeness).collect::<Result<_, _>>().map(Some)
    }
}
