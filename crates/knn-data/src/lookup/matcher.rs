//! Decides which rows each query of a look-up may meet, and counts the queries that can meet none.

use knn_model::index::sparse::AnyPoints;
use knn_model::index::stream::Blocks;
use knn_model::search::Groups;
use knn_model::{BuiltinMetric, Error as ModelError, Float, Neighbors, Search};

use super::Lookup;
use super::kept::Kept;
use super::keys::Keys;
use crate::columns::queries::Queries;
use crate::error::quoted;
use crate::table::Table;
use crate::write::WriteError;
use crate::write::remarks::Remarks;

/// The warning about this many queries that have no position, if there are any.
pub(super) fn nowhere_warning(queries: usize) -> Option<String> {
    (queries > 0)
        .then(|| format!("{queries} query row(s) have no coordinates, and so no neighbours"))
}

/// What one search of a look-up keeps from one batch of queries to the next.
pub(super) struct Matcher<'a, T: Float> {
    lookup: &'a Lookup<T>,
    keys: Option<Keys>,
    /// The rows in their groups, unless every query meets all of them.
    pub groups: Option<Groups<T>>,
    remarks: Remarks<'a>,
    /// The number of queries whose group no row is in, and a message about the first.
    unmatched: usize,
    first_unmatched: Option<String>,
    blank_queries: usize,
    nowhere_queries: usize,
}

/// A batch of queries that is ready for the search.
pub(super) struct Batch<T: Float> {
    pub points: AnyPoints<T>,
    /// Each query's group. One that is in no group gets no neighbours.
    groups: Vec<Option<u32>>,
}

impl<'a, T: Float> Matcher<'a, T> {
    pub fn new(lookup: &'a Lookup<T>) -> Result<Self, ModelError> {
        let (keys, codes) = lookup.kept.by_texts().map(Keys::new).unzip();
        let is_divided = keys.is_some() || !lookup.finder.blank_rows().is_empty();
        Ok(Self {
            lookup,
            keys,
            groups: is_divided.then(|| lookup.groups(codes.as_deref())).transpose()?,
            remarks: Remarks::new(&lookup.schema),
            unmatched: 0,
            first_unmatched: None,
            blank_queries: 0,
            nowhere_queries: 0,
        })
    }

    /// Prepares a batch of `queries`, whose spelt columns are `theirs`.
    pub fn prepare(
        &mut self,
        queries: &Queries,
        batch: Table,
        theirs: &Kept,
    ) -> Result<Batch<T>, WriteError> {
        let mut groups = self.groups_of(&batch, theirs);
        let metric = self.lookup.index().space().metric().as_builtin();
        let is_on_sphere = matches!(metric, Some(BuiltinMetric::Haversine(_)));
        let is_nowhere = queries.rows_without_position(&batch, is_on_sphere);
        let points = self.points(queries, batch, &is_nowhere)?;
        groups.resize(points.len(), Some(0));
        for (query, group) in groups.iter_mut().enumerate() {
            if is_nowhere[query] {
                *group = None;
                self.nowhere_queries += 1;
            } else if self.lookup.finder.is_blank(&points, query) {
                *group = None;
                self.blank_queries += 1;
            }
        }
        if self.groups.is_none() && self.blank_queries + self.nowhere_queries > 0 {
            self.groups = Some(self.lookup.groups(None)?);
        }
        Ok(Batch { points, groups })
    }

    /// The neighbours of each query of a batch, a block at a time.
    pub fn stream<'b>(
        &'b self,
        Batch { points, groups }: &'b Batch<T>,
        search: Search<'b, T>,
    ) -> Result<Blocks<'b, Neighbors<T>>, ModelError> {
        match &self.groups {
            Some(divided) => divided.stream(points.clone(), groups, search),
            None => Ok(points.stream(self.lookup.index(), search)),
        }
    }

    /// What was unusual in the rows, and in any file of `queries`.
    pub fn into_warnings(self, queries: Option<&Queries>) -> Vec<String> {
        let counts = [
            (
                self.lookup.finder.blank_rows().len(),
                "row(s) have no token in their text, and so match nothing",
            ),
            (self.blank_queries, "query row(s) have no known token, and so no neighbours"),
        ];
        let counts = counts.into_iter().filter(|&(count, _)| count > 0);
        let mut warnings = Vec::from_iter(counts.map(|(count, what)| format!("{count} {what}")));
        warnings.extend(nowhere_warning(self.nowhere_queries));
        if let Some(first) = self.first_unmatched {
            warnings.push(format!("{first}; {} such row(s) have no neighbours", self.unmatched));
        }
        warnings.extend(queries.map_or(Vec::new(), |all| self.remarks.into_warnings(all)));
        warnings
    }

    /// Each query's group by its value. The list is empty if no column divides the rows.
    fn groups_of(&mut self, batch: &Table, theirs: &Kept) -> Vec<Option<u32>> {
        let mut groups = Vec::new();
        let Some((keys, cells)) = self.keys.as_mut().zip(theirs.by_texts()) else { return groups };
        for (row, cell) in cells.enumerate() {
            groups.push(keys.find(cell));
            if groups[row].is_none() {
                self.unmatched += 1;
                self.first_unmatched.get_or_insert_with(|| {
                    let place = batch.origin.row_place(row, theirs.by);
                    format!("{place}: no row shares {}", quoted(cell))
                });
            }
        }
        groups
    }

    /// A batch of queries as the index takes them.
    fn points(
        &mut self,
        queries: &Queries,
        batch: Table,
        is_nowhere: &[bool],
    ) -> Result<AnyPoints<T>, WriteError> {
        let finder = &self.lookup.finder;
        if !self.lookup.is_scaled {
            let (points, locator) = queries.points(batch, is_nowhere)?;
            finder.index().space().enter(&points).map_err(|error| locator.locate(error))?;
            return Ok(points.into());
        }
        let (table, locator) = queries.features.table(batch)?;
        let points = finder.prepare(&table).map_err(|error| locator.locate(error))?;
        self.remarks.count(finder.anomalies(&table)?);
        Ok(points)
    }
}
