//! Runs queries through a look-up, a batch at a time.

use std::io::Write;

use knn_model::index::pairs;
use knn_model::index::sparse::AnyPoints;
use knn_model::{BuiltinMetric, Error as ModelError, Float, Search};

use super::Lookup;
use super::kept::Kept;
use super::keys::Keys;
use crate::columns::queries::Queries;
use crate::error::quoted;
use crate::table::Table;
use crate::table::texts::Texts;
use crate::write::neighbors::{Endings, NeighborWriter};
use crate::write::remarks::Remarks;
use crate::write::sink::Style;
use crate::write::{WriteError, each_batch, reporting};

/// What to write of a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Report {
    /// A line for each neighbour of each query.
    Neighbors,
    /// The same, but each pair of the look-up's own rows comes once, with the lower row as the query.
    Pairs,
    /// A line for each query, headed `query,count`, with the number of its neighbours.
    Counts,
}

/// The columns of one file that are printed: its words, if it has any, and these of the kept ones.
#[derive(Clone, Copy)]
struct Side<'a> {
    has_words: bool,
    kept: &'a Kept,
    slots: &'a [usize],
}

impl Side<'_> {
    fn titles(self) -> Vec<String> {
        let word = self.has_words.then(|| "word".into());
        word.into_iter().chain(self.slots.iter().map(|&slot| self.kept.title(slot))).collect()
    }

    /// What each of the rows with these `words` and `texts` adds to a line.
    fn endings(self, words: &[String], texts: &Texts, style: &Style) -> Endings {
        let rows = words.len().max(if self.slots.is_empty() { 0 } else { texts.rows() });
        Endings::new(rows, style, |row| {
            let word = words.get(row).map(String::as_str);
            word.into_iter().chain(self.slots.iter().map(move |&slot| texts.get(row, slot)))
        })
    }
}

/// The warning about this many queries that have no position, if there are any.
pub(super) fn nowhere_warning(queries: usize) -> Option<String> {
    (queries > 0)
        .then(|| format!("{queries} query row(s) have no coordinates, and so no neighbours"))
}

impl<T: Float> Lookup<T> {
    /// Does what [`write_neighbors`](crate::write_neighbors) does, and returns warnings about the
    /// queries.
    ///
    /// Each line ends with the columns in `keep`: first those that the queries have, each headed
    /// `query_NAME`, and then those that the look-up holds. If `keep` is empty, it stands for all
    /// that the look-up holds. Word vectors add their `word`.
    pub fn write(
        &self,
        queries: Option<Queries>,
        keep: &[String],
        search: Search<'_, T>,
        report: Report,
        out: &mut (dyn Write + Send),
        progress: impl Fn(f64) + Send + Sync + 'static,
    ) -> Result<Vec<String>, WriteError> {
        let slots = self.kept.choose(queries.as_ref(), keep)?;
        let rows = Side { has_words: !self.words.is_empty(), kept: &self.kept, slots: &slots };
        let style = Style { format: self.format, escaping: self.escaping.clone(), k: search.k() };
        let endings = rows.endings(&self.words, &self.kept.texts, &style);
        let (mut keys, codes) = self.kept.by_texts().map(Keys::new).unzip();
        let blank_rows = self.finder.blank_rows().len();
        let is_divided = keys.is_some() || blank_rows > 0;
        let mut groups = is_divided.then(|| self.groups(codes.as_deref())).transpose()?;
        let mut warnings = Vec::from_iter((blank_rows > 0).then(|| {
            format!("{blank_rows} row(s) have no token in their text, and so match nothing")
        }));

        let row_titles = rows.titles();
        let shown = (report != Report::Counts).then_some(&row_titles[..]);
        let Some(mut queries) = queries else {
            let index = self.index();
            let mut writer = NeighborWriter::new(out, &row_titles, shown, &style)?;
            let progress = reporting(index.len(), progress);
            let search = search.watch(&progress);
            let search = match report {
                Report::Pairs => pairs::once_each(search).map_err(ModelError::from)?,
                _ => search,
            };
            match &groups {
                Some(groups) => writer.write(groups.stream_rows(search), &endings, &endings)?,
                None if report == Report::Counts => {
                    writer.write_counts(index.count_rows(0..index.len(), search), &endings)?;
                }
                None => writer.write(index.stream_rows(search), &endings, &endings)?,
            }
            return writer.finish().map(|()| warnings);
        };

        let mut theirs = self.kept.counterparts(&mut queries, keep)?;
        let (by, width) = (theirs.by, theirs.spelt_columns().len());
        let their_slots = Vec::from_iter(0..theirs.shown.len());
        let has_words = queries.has_row_words();
        let titles = Side { has_words, kept: &theirs, slots: &their_slots }.titles();
        let mut writer = NeighborWriter::new(out, &titles, shown, &style)?;
        let mut remarks = Remarks::new(&self.schema);
        // The number of queries whose group no row is in, and a message about the first.
        let (mut unmatched, mut first_unmatched) = (0, None);
        let (mut blank_queries, mut nowhere_queries) = (0, 0);
        let metric = self.index().space().metric().as_builtin();
        let is_on_sphere = matches!(metric, Some(BuiltinMetric::Haversine(_)));

        each_batch(&mut queries, progress, |queries, mut batch, progress| {
            let texts = Texts::of(width, std::mem::take(&mut batch.spellings));
            theirs.texts = texts.map_err(|problem| batch.origin.error(problem))?;
            let side = Side { has_words, kept: &theirs, slots: &their_slots };
            let query_endings = side.endings(&batch.row_words(), &theirs.texts, &style);
            let mut query_groups = Vec::new();
            if let Some((keys, cells)) = keys.as_mut().zip(theirs.by_texts()) {
                for (row, cell) in cells.enumerate() {
                    query_groups.push(keys.find(cell));
                    if query_groups[row].is_none() {
                        unmatched += 1;
                        first_unmatched.get_or_insert_with(|| {
                            format!(
                                "{}: no row shares {}",
                                batch.origin.row_place(row, by),
                                quoted(cell)
                            )
                        });
                    }
                }
            }
            let is_nowhere = queries.rows_without_position(&batch, is_on_sphere);
            let points = self.points(queries, batch, &is_nowhere, &mut remarks)?;
            // A query that is in no group gets no neighbours.
            query_groups.resize(points.len(), Some(0));
            for (query, group) in query_groups.iter_mut().enumerate() {
                if is_nowhere[query] {
                    *group = None;
                    nowhere_queries += 1;
                } else if self.finder.is_blank(&points, query) {
                    *group = None;
                    blank_queries += 1;
                }
            }
            if groups.is_none() && blank_queries + nowhere_queries > 0 {
                groups = Some(self.groups(None)?);
            }
            let first = writer.written;
            let search = search.watch(progress).for_queries(first..first + points.len());
            let blocks = match (&groups, &points) {
                (Some(groups), _) => groups.stream(points.clone(), &query_groups, search)?,
                (None, AnyPoints::Dense(points)) if report == Report::Counts => {
                    let counts = self.index().count_batch(points, search);
                    return writer.write_counts(counts, &query_endings);
                }
                (None, _) => points.stream(self.index(), search),
            };
            writer.write(blocks, &query_endings, &endings)
        })?;
        writer.finish()?;
        warnings.extend((blank_queries > 0).then(|| {
            format!("{blank_queries} query row(s) have no known token, and so no neighbours")
        }));
        warnings.extend(nowhere_warning(nowhere_queries));
        warnings.extend(
            first_unmatched
                .map(|first| format!("{first}; {unmatched} such row(s) have no neighbours")),
        );
        warnings.extend(remarks.into_warnings(&queries));
        Ok(warnings)
    }

    /// A batch of queries as the index takes them. What is unusual in them goes to `remarks`.
    fn points(
        &self,
        queries: &Queries,
        batch: Table,
        is_nowhere: &[bool],
        remarks: &mut Remarks<'_>,
    ) -> Result<AnyPoints<T>, WriteError> {
        if !self.is_scaled {
            let (points, locator) = queries.points(batch, is_nowhere)?;
            self.index().space().enter(&points).map_err(|error| locator.locate(error))?;
            return Ok(points.into());
        }
        let (table, locator) = queries.features.table(batch)?;
        let points = self.finder.prepare(&table).map_err(|error| locator.locate(error))?;
        remarks.count(self.finder.anomalies(&table)?);
        Ok(points)
    }
}
