use std::ops::Range;

use knn_index::{BuiltinMetric, Float, Neighbor, Neighbors, Progress};

use super::ties::{Queries, TieSearch, replace_lists, uncounted};
use super::{Finder, Geometry};
use crate::error::Error;
use crate::parallel::try_map;
use crate::predict::{Context, Rule};
use crate::table::Table;

/// Finds for each training row the neighbours that a [`Finder`] fitted on the other rows would.
///
/// Most rows change nothing that is learned. Without such a row the others keep their distances, so
/// one search of the whole table serves. For each of the other rows, a finder is fitted anew.
#[derive(Debug)]
pub(crate) struct LeaveOneOut<T: Float> {
    pub table: Table<T>,
    geometry: Geometry<T>,
    /// Whether each row's absence may change what is learned.
    influential: Vec<bool>,
}

impl<T: Float> LeaveOneOut<T> {
    /// `whole` was fitted on `table` with this `geometry`.
    pub fn new(table: Table<T>, geometry: Geometry<T>, whole: &Finder<T>) -> Result<Self, Error> {
        let mut influential = whole.preparation.influential_rows(&table)?;
        if geometry.metric.as_builtin().is_some_and(BuiltinMetric::learns) {
            influential.fill(true);
        }
        Ok(Self { table, geometry, influential })
    }

    pub fn search(
        &self,
        whole: &Finder<T>,
        rule: &Rule,
        rows: Range<usize>,
        progress: Option<&Progress>,
    ) -> Result<(Neighbors<T>, Context), Error> {
        let is_influential = |&place: &usize| self.influential[rows.start + place];
        let places = Vec::from_iter((0..rows.len()).filter(is_influential));
        // If every row is refitted, the refits are what counts as progress.
        let all = places.len() == rows.len();
        let refit = |at: usize| {
            progress.map_or(Ok(()), |progress| progress.advance(all.into()))?;
            self.refit(rule, rows.start + places[at], progress)
        };
        let mut refitted = Neighbors::default();
        for list in try_map(places.len(), self.table.cells().len(), &refit)? {
            refitted.push(list);
        }
        if all {
            return Ok((
                refitted,
                Context { stacks: None, first_own_row: Some(rows.start), is_refit: true },
            ));
        }
        let search = TieSearch { finder: whole, rule, queries: Queries::Own(rows), progress };
        let (found, context) = search.run()?;
        let context = Context { is_refit: true, ..context };
        Ok((
            if places.is_empty() { found } else { replace_lists(&found, &places, &refitted) },
            context,
        ))
    }

    /// The neighbours of `row` among the others, numbered as in the whole table.
    fn refit(
        &self,
        rule: &Rule,
        row: usize,
        progress: Option<&Progress>,
    ) -> Result<Vec<Neighbor<T>>, Error> {
        let others: Vec<_> = (0..row).chain(row + 1..self.table.len()).collect();
        let query = self.table.select(&[row])?;
        let finder = self.geometry.fit_for(&self.table.select(&others)?, &query);
        let finder = &finder.map_err(|error| error.renumber(|at| others[at]))?;

        let (places, stop) = (Vec::from_iter(0..query.width()), progress.cloned().map(uncounted));
        let found = finder.preparation.apply(&query, &places).and_then(|points| {
            let queries = Queries::Prepared(points);
            let found = TieSearch { finder, rule, queries, progress: stop.as_ref() }.rows_alone();
            found.map_err(|error| finder.preparation.restate(error, &query, &places))
        });
        let found = found.map_err(|error| error.renumber(|_| row))?;
        Ok(found.of(0).iter().map(|near| Neighbor { row: others[near.row], ..near }).collect())
    }
}
