//! Runs queries through a look-up, a batch at a time.

use std::io::Write;

use knn_model::index::sparse::AnyPoints;
use knn_model::index::{components, pairs};
use knn_model::{Error as ModelError, Float, Neighbors, Search};

use super::Lookup;
use super::kept::Kept;
use super::matcher::Matcher;
use crate::columns::queries::Queries;
use crate::table::texts::Texts;
use crate::write::neighbors::{Endings, NeighborWriter};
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
    /// A line for each of the look-up's own rows, headed `row,group`, with its [connected
    /// component](components::find). Queries from another file get their neighbours instead.
    Groups,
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
        let endings = rows.endings(&self.words, &self.kept.texts, &style).with_ids(&self.ids);
        let mut matcher = Matcher::new(self)?;

        let row_titles = rows.titles();
        let shown = (report != Report::Counts).then_some(&row_titles[..]);
        let Some(mut queries) = queries else {
            let index = self.index();
            let progress = reporting(index.len(), progress);
            let search = search.watch(&progress);
            if report == Report::Groups {
                let found = match &matcher.groups {
                    Some(groups) => groups.components(search),
                    None => components::find(index, search),
                };
                let found = found.map_err(ModelError::from)?;
                NeighborWriter::<T>::write_groups(out, &found, &row_titles, &endings, &style)?;
                return Ok(matcher.into_warnings(None));
            }
            let mut writer = NeighborWriter::new(out, &row_titles, shown, &style)?;
            let search = match report {
                Report::Pairs => pairs::once_each(search).map_err(ModelError::from)?,
                _ => search,
            };
            match &matcher.groups {
                Some(groups) => writer.write(groups.stream_rows(search), &endings, &endings)?,
                None if report == Report::Counts => {
                    writer.write_counts(index.count_rows(0..index.len(), search), &endings)?;
                }
                None => writer.write(index.stream_rows(search), &endings, &endings)?,
            }
            return writer.finish().map(|()| matcher.into_warnings(None));
        };

        let mut theirs = self.kept.counterparts(&mut queries, keep)?;
        let their_slots = Vec::from_iter(0..theirs.shown.len());
        let has_words = queries.has_row_words();
        let titles = Side { has_words, kept: &theirs, slots: &their_slots }.titles();
        let mut writer = NeighborWriter::new(out, &titles, shown, &style)?;

        each_batch(&mut queries, progress, |queries, mut batch, progress| {
            theirs.take_texts(&mut batch)?;
            let side = Side { has_words, kept: &theirs, slots: &their_slots };
            let query_endings = side.endings(&batch.row_words(), &theirs.texts, &style);
            let batch = matcher.prepare(queries, batch, &theirs)?;
            let first = writer.written;
            let search = search.watch(progress).for_queries(first..first + batch.points.len());
            match (&matcher.groups, &batch.points) {
                (None, AnyPoints::Dense(points)) if report == Report::Counts => {
                    writer.write_counts(self.index().count_batch(points, search), &query_endings)
                }
                _ => writer.write(matcher.stream(&batch, search)?, &query_endings, &endings),
            }
        })?;
        writer.finish()?;
        Ok(matcher.into_warnings(Some(&queries)))
    }

    /// Finds the neighbours that [`write`](Self::write) would write, and gives them to `take` in
    /// the order of the queries, a block at a time. Returns warnings about the queries.
    pub fn search(
        &self,
        mut queries: Queries,
        search: Search<'_, T>,
        mut take: impl FnMut(Neighbors<T>) -> Result<(), ModelError>,
    ) -> Result<Vec<String>, WriteError> {
        let mut matcher = Matcher::new(self)?;
        let mut theirs = self.kept.counterparts(&mut queries, &[])?;
        let mut first = 0;
        while let Some(mut batch) = queries.batch()? {
            theirs.take_texts(&mut batch)?;
            let batch = matcher.prepare(&queries, batch, &theirs)?;
            let end = first + batch.points.len();
            for block in matcher.stream(&batch, search.for_queries(first..end))? {
                take(block.map_err(ModelError::from)?)?;
            }
            first = end;
        }
        Ok(matcher.into_warnings(Some(&queries)))
    }
}
