//! What was unusual in the rows that a model was asked about.

use knn_model::prepare::Anomalies;
use knn_model::table::Schema;
use knn_model::{Float, Model};

use crate::columns::queries::Queries;
use crate::table::Table;

/// A warning names this many columns, those with the most such cells first.
const NAMED: usize = 10;

pub(crate) struct Remarks<'a> {
    schema: &'a Schema,
    /// For each of the model's columns.
    anomalies: Vec<Anomalies>,
    pub unanswered: usize,
    /// The first category that training did not have, with its place in the file.
    new_category: Option<String>,
    totals: Option<String>,
}

impl<'a> Remarks<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        let anomalies = vec![Anomalies::default(); schema.columns.len()];
        Self { schema, anomalies, unanswered: 0, new_category: None, totals: None }
    }

    /// Looks for a new category and a last row of totals in a batch of `queries`.
    pub fn inspect<T: Float>(&mut self, model: &Model<T>, queries: &Queries, batch: &Table) {
        if self.new_category.is_none() && model.finder().vocabulary().is_none() {
            self.new_category = queries.features.new_category(batch);
        }
        self.totals = batch.totals(&self.schema.columns).map(|totals| totals.to_string());
    }

    pub fn count(&mut self, more: Vec<Anomalies>) {
        self.anomalies.iter_mut().zip(more).for_each(|(all, more)| *all += more);
    }

    pub fn into_warnings(self, queries: &Queries) -> Vec<String> {
        let is_number = |column: usize| self.schema.columns[column].categories.is_none();
        let by_column = |what: &str, count: &dyn Fn(usize, &Anomalies) -> usize| {
            let counts = self.anomalies.iter().enumerate().map(|(at, all)| (count(at, all), at));
            let mut counts = Vec::from_iter(counts.filter(|&(cells, _)| cells > 0));
            counts.sort_by_key(|&(cells, _)| std::cmp::Reverse(cells));
            let part =
                |&(cells, at): &(usize, usize)| format!("{cells} in {}", queries.describe(at));
            let mut parts = Vec::from_iter(counts.iter().take(NAMED).map(part));
            if let Some(others @ [_, ..]) = counts.get(NAMED..) {
                let cells: usize = others.iter().map(|&(cells, _)| cells).sum();
                parts.push(format!("{cells} in {} other column(s)", others.len()));
            }
            (!parts.is_empty()).then(|| format!("{what}: {}", parts.join(", ")))
        };
        let missing =
            |at, all: &Anomalies, numbers| if is_number(at) == numbers { all.missing } else { 0 };
        let counts = [
            by_column("missing numbers, filled with the training median", &|at, all| {
                missing(at, all, true)
            }),
            by_column("missing categories", &|at, all| missing(at, all, false)),
            by_column("categories that training did not have", &|_, all| all.unseen),
            by_column("values far outside the training range", &|_, all| all.far_outside),
        ];
        let unanswered = (self.unanswered > 0).then(|| {
            format!(
                "{} row(s) have no features or no neighbours, and so no answer",
                self.unanswered
            )
        });
        [queries.skipped(), self.totals, self.new_category]
            .into_iter()
            .chain(counts)
            .chain([unanswered])
            .flatten()
            .collect()
    }
}
