//! Takes queries through the shards, as many at a time as memory allows.

use std::io::Write;

use knn_index::Neighbor;
use knn_index::blocks::BlockSearch;
use knn_index::space::Space;
use knn_model::{BuiltinMetric, Error as ModelError, Float, Neighbors, Points, Search};

use super::{BLOCK, Shards};
use crate::columns::queries::Queries;
use crate::lookup::matcher::nowhere_warning;
use crate::write::neighbors::{Endings, NeighborWriter};
use crate::write::sink::Style;
use crate::write::{Escaping, ResultFormat, WriteError};

/// The queries that go through the shards together.
#[derive(Default)]
struct Batch<T> {
    /// The coordinates of those that have a position.
    values: Vec<T>,
    /// For each query, whether it has none.
    is_nowhere: Vec<bool>,
    /// Each query's word, if they are word vectors.
    words: Vec<String>,
}

impl Shards {
    /// Writes what a [`Lookup`](crate::lookup::Lookup) of all the rows would, and returns warnings
    /// about the queries. `progress` is told what fraction of the work is done.
    ///
    /// The shards are read once for each 128 MiB or so of queries and their k neighbours. The
    /// `search` has one radius or none.
    pub fn write<T: Float>(
        &self,
        mut queries: Queries,
        search: Search<'_, T>,
        format: ResultFormat,
        escaping: Escaping,
        out: &mut (dyn Write + Send),
        progress: impl Fn(f64),
    ) -> Result<Vec<String>, WriteError> {
        let style = Style { format, escaping, k: search.k() };
        let titles = Vec::from_iter(queries.has_row_words().then(|| "word".into()));
        let mut writer = NeighborWriter::new(out, &titles, Some(&[]), &style)?;
        let (width, mut nowhere_queries) = (self.schema().columns.len(), 0);
        let neighbors = search.k().unwrap_or(0).saturating_mul(size_of::<Neighbor<T>>());
        let most = BLOCK.div_ceil(neighbors.saturating_add(width * size_of::<T>()));
        loop {
            let start = queries.span.1;
            let Batch { values, is_nowhere, words } = self.next_batch(&mut queries, most)?;
            if is_nowhere.is_empty() {
                break;
            }
            // The length of a pipe is unknown, so each of its batches counts as all the work.
            let end = if queries.span.1 > start { queries.span.1 } else { 1.0 };
            let points = Points::new(values, width).map_err(ModelError::from)?;
            let found =
                self.search(&points, search, &|done| progress(start + (end - start) * done))?;

            let (mut lists, mut all) = (found.iter(), Neighbors::default());
            for &is_nowhere in &is_nowhere {
                all.push(if is_nowhere { None } else { lists.next() }.into_iter().flatten());
            }
            nowhere_queries += all.len() - found.len();
            let word = |query: usize| [words[query].as_str()].into_iter();
            let endings = Endings::new(words.len(), &style, word);
            writer.write([Ok(all)], &endings, &Endings::default())?;
        }
        writer.finish()?;
        Ok(nowhere_warning(nowhere_queries).into_iter().chain(queries.skipped()).collect())
    }

    fn search<T: Float>(
        &self,
        queries: &Points<T>,
        search: Search<'_, T>,
        progress: &dyn Fn(f64),
    ) -> Result<Neighbors<T>, WriteError> {
        let blocks = BlockSearch::new(queries, self.metric.clone(), search);
        let mut blocks = blocks.map_err(ModelError::from)?;
        self.each_block(progress, |block| blocks.add(block))?;
        Ok(blocks.finish())
    }

    /// Reads and checks queries until there are at least `most`, or the file ends.
    fn next_batch<T: Float>(
        &self,
        queries: &mut Queries,
        most: usize,
    ) -> Result<Batch<T>, WriteError> {
        let space = Space::restore(self.metric.clone(), self.schema().columns.len());
        let space = space.map_err(ModelError::from)?;
        let is_on_sphere = matches!(self.metric, BuiltinMetric::Haversine(_));
        let mut batch = Batch::default();
        while batch.is_nowhere.len() < most
            && let Some(table) = queries.batch()?
        {
            batch.words.extend(table.row_words());
            let is_nowhere = queries.rows_without_position(&table, is_on_sphere);
            let (points, locator) = queries.points(table, &is_nowhere)?;
            space.enter(&points).map_err(|error| locator.locate(error))?;
            let placed = points.rows().zip(&is_nowhere).filter(|(_, is_nowhere)| !**is_nowhere);
            batch.values.extend(placed.flat_map(|(point, _)| point));
            batch.is_nowhere.extend(is_nowhere);
        }
        Ok(batch)
    }
}
