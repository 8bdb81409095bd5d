//! Takes a search's results, with the files' own columns, to the sink of their format.

use std::io::{self, Write};

use knn_model::{Error as ModelError, Float, Index, IndexError, Neighbors, Search};

use super::arrays::ArraySink;
use super::csv::CsvSink;
use super::escaping::unique;
use super::sink::{ResultFormat, Sink, Style};
use super::{Escaping, WriteError, each_batch, reporting};
use crate::columns::queries::Queries;

/// It stands before each field that is not for CSV. No UTF-8 text has this byte.
const FIELD_START: u8 = 0xff;

/// Searches for each of `queries`, or else for each row without itself, and writes CSV headed
/// `query,rank,row,distance`. Queries and rows count from 0, ranks from 1, and distances round-trip.
///
/// It works in batches on the current rayon pool, so memory grows with neither the queries nor the
/// output. `progress` is told what fraction of the queries is done. A
/// [`Lookup`](crate::lookup::Lookup) can also write the files' own columns.
pub fn write_neighbors<T: Float>(
    index: &dyn Index<T>,
    queries: Option<Queries>,
    search: Search<'_, T>,
    out: &mut (dyn Write + Send),
    progress: impl Fn(f64) + Send + Sync + 'static,
) -> Result<(), WriteError> {
    let mut writer = NeighborWriter::new(out, &[], Some(&[]), &Style::default())?;
    let none = Endings::default();
    if let Some(mut queries) = queries {
        each_batch(&mut queries, progress, |queries, batch, progress| {
            let (points, locator) = queries.features.points::<T>(batch)?;
            index.space().enter(&points).map_err(|error| locator.locate(error))?;
            writer.write(index.stream(&points, search.watch(progress)), &none, &none)
        })?;
    } else {
        let progress = reporting(index.len(), progress);
        writer.write(index.stream_rows(search.watch(&progress)), &none, &none)?;
    }
    writer.finish()
}

/// For each of some rows, the fields that it adds to the end of a line, and any id that it goes by. The
/// fields are escaped once, since a row may be on many lines.
#[derive(Default)]
pub(crate) struct Endings {
    text: Vec<u8>,
    /// Where each row's fields start, then where the last one's end. It is empty if there are none.
    starts: Vec<usize>,
    /// How many of each row's fields were changed. It stops short where no more are.
    changed: Vec<usize>,
    escaping: Escaping,
    /// Each row's id. It is empty if the rows go by their numbers.
    ids: Vec<u64>,
}

impl Endings {
    pub fn new<'a, F>(rows: usize, style: &Style, fields: impl Fn(usize) -> F) -> Self
    where
        F: Iterator<Item = &'a str>,
    {
        let Style { format, escaping, .. } = style;
        let mut this = Self { escaping: escaping.clone(), ..Self::default() };
        this.starts.extend((rows > 0).then_some(0));
        for row in 0..rows {
            for field in fields(row) {
                if *format != ResultFormat::Csv {
                    this.text.push(FIELD_START);
                    this.text.extend_from_slice(field.as_bytes());
                    continue;
                }
                this.text.push(b',');
                if escaping.format(&mut this.text, field, b',') {
                    this.changed.resize(row + 1, 0);
                    this.changed[row] += 1;
                }
            }
            this.starts.push(this.text.len());
        }
        this
    }

    /// The same, for rows that go by these ids.
    pub fn with_ids(self, ids: &[u64]) -> Self {
        Self { ids: ids.to_vec(), ..self }
    }

    /// What is written for the row of this number.
    #[inline]
    pub(super) fn id(&self, row: usize) -> u64 {
        self.ids.get(row).copied().unwrap_or(row as u64)
    }

    /// Whether no row has any fields.
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    /// A row's fields one by one, if they are not for CSV.
    #[cfg(feature = "parquet")]
    pub(super) fn fields(&self, row: usize) -> impl Iterator<Item = &[u8]> {
        self.of(row).split(|&byte| byte == FIELD_START).skip(1)
    }

    /// A row's fields, which are about to be written once.
    #[inline]
    pub(super) fn of(&self, row: usize) -> &[u8] {
        self.escaping.count(self.changed.get(row).copied().unwrap_or(0));
        self.starts.get(row..row + 2).map_or(&[], |span| &self.text[span[0]..span[1]])
    }
}

/// Writes the answers to one batch of queries after another, under one header.
pub(crate) struct NeighborWriter<'a, T> {
    sink: Box<dyn Sink<T> + 'a>,
    /// The queries that have been answered.
    pub written: usize,
    /// Whether each query gets one line, with the number of its neighbours.
    only_counts: bool,
}

impl<'a, T: Float> NeighborWriter<'a, T> {
    /// The lines will end with these columns of the `queries`, and then with these of the `rows`.
    /// Without `rows`, each query gets one line with its number of neighbours.
    pub fn new(
        out: &'a mut (dyn Write + Send),
        queries: &[String],
        rows: Option<&[String]>,
        style: &Style,
    ) -> io::Result<Self> {
        let only_counts = rows.is_none();
        let own: &[_] =
            if only_counts { &["query", "count"] } else { &["query", "rank", "row", "distance"] };
        let own = own.iter().map(ToString::to_string);
        let rows = rows.unwrap_or_default().iter().cloned();
        let queries = queries.iter().map(|title| format!("query_{title}"));
        Self::with_titles(out, own.chain(queries).chain(rows), only_counts, style)
    }

    /// Writes a whole result, in which each row has a line with its group and these columns.
    pub fn write_groups(
        out: &'a mut (dyn Write + Send),
        groups: &[usize],
        columns: &[String],
        rows: &Endings,
        style: &Style,
    ) -> Result<(), WriteError> {
        let titles = ["row", "group"].map(String::from).into_iter().chain(columns.iter().cloned());
        let mut writer = Self::with_titles(out, titles, true, style)?;
        // A sink writes a group where it would write a count.
        let groups = Vec::from_iter(groups.iter().map(|&lowest| rows.id(lowest) as usize));
        writer.write_counts(Ok(groups), rows)?;
        writer.finish()
    }

    fn with_titles(
        out: &'a mut (dyn Write + Send),
        titles: impl Iterator<Item = String>,
        only_counts: bool,
        style: &Style,
    ) -> io::Result<Self> {
        let titles = unique(titles);
        let sink: Box<dyn Sink<T>> = match style.format {
            ResultFormat::Csv => Box::new(CsvSink::new(out, style.escaping.header(&titles))),
            #[cfg(feature = "parquet")]
            ResultFormat::Parquet => {
                Box::new(super::parquet::ParquetSink::new::<T>(out, &titles, only_counts)?)
            }
            format => Box::new(ArraySink::new(out, format, style.k)?),
        };
        Ok(Self { sink, written: 0, only_counts })
    }

    /// Writes the counts of a batch, whose queries have these endings.
    pub fn write_counts(
        &mut self,
        counts: Result<Vec<usize>, IndexError>,
        queries: &Endings,
    ) -> Result<(), WriteError> {
        let counts = counts.map_err(ModelError::from)?;
        self.sink.counts(self.written, &counts, queries)?;
        self.written += counts.len();
        Ok(())
    }

    /// Writes the answers to a batch, whose queries have the first of these endings.
    pub fn write(
        &mut self,
        blocks: impl IntoIterator<Item = Result<Neighbors<T>, IndexError>>,
        queries: &Endings,
        rows: &Endings,
    ) -> Result<(), WriteError> {
        if self.only_counts {
            let lengths = |found: Neighbors<T>| Vec::from_iter(found.iter().map(|list| list.len()));
            let counts: Result<Vec<_>, _> =
                blocks.into_iter().map(|found| found.map(lengths)).collect();
            return self.write_counts(counts.map(|blocks| blocks.concat()), queries);
        }
        let batch_start = self.written;
        for found in blocks {
            let found = found.map_err(ModelError::from)?;
            let naming = Naming { first_query: self.written, batch_start, queries, rows };
            self.sink.neighbors(&found, naming)?;
            self.written += found.len();
        }
        Ok(())
    }

    pub fn finish(self) -> Result<(), WriteError> {
        Ok(self.sink.finish()?)
    }
}

/// What a block's queries, and the rows, are called.
#[derive(Clone, Copy)]
pub(super) struct Naming<'a> {
    /// The number of the block's first query.
    pub first_query: usize,
    /// The number of the query that has the first of the endings in `queries`.
    pub batch_start: usize,
    pub queries: &'a Endings,
    pub rows: &'a Endings,
}
