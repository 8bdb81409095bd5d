//! Look-ups: searches of a table whose answers are given in the table's own words.
//!
//! [`Rows`] are a file's features, together with the spelling of the columns that are to be shown.
//! A [`Lookup`] indexes them, can be saved, and writes each query's neighbours as CSV. A [`Ranking`]
//! lists the most unusual of them. [`Shards`] are rows that stay in their files, and are searched a
//! block at a time. Both kinds of rows can measure the [`Recall`] of another index.
//!
//! ```
//! use knn_data::lookup::{Lookup, Report, Rows};
//! use knn_data::{ReadOptions, Reader, Search, Selection};
//! use knn_model::Params;
//!
//! let file = "name,x\nAda,1\nBen,2\nCy,9\n".as_bytes();
//! let reader = Reader::new("people", file, ReadOptions::default())?;
//! let rows = Rows::read(reader, &Selection::default(), &["name".into()], &|_| {})?;
//! let lookup = Lookup::<f64>::build(rows, &Params::new(), 3)?;
//!
//! let mut csv = Vec::new();
//! lookup.write(None, &[], Search::within(1.0), Report::Neighbors, &mut csv, |_| {})?;
//! assert_eq!(csv, b"query,rank,row,distance,query_name,name\n0,1,1,1.0,Ada,Ben\n1,1,0,1.0,Ben,Ada\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// `kept` holds the spelling of columns, `keys` turns one such column into groups, `matcher` gives
// each query its group, `answer` runs the queries, and `save` writes and reads the file. `outliers`
// makes a ranking, and `given` reads the parts of a search that a file gives. `shards` searches in
// blocks, and `recall` judges answers.
mod answer;
mod given;
mod kept;
mod keys;
mod matcher;
mod outliers;
mod recall;
mod save;
mod shards;

use knn_index::space::RowValues;
use knn_model::search::{Finder, Groups};
use knn_model::table::Schema;
use knn_model::{BuiltinMetric, Float, Index, IndexKind, Params};

pub use self::answer::Report;
use self::kept::Kept;
pub use self::outliers::{Ranked, Ranking};
pub use self::recall::{Answers, Recall};
pub use self::shards::Shards;
use crate::columns::dataset::Dataset;
use crate::columns::names::Names;
use crate::columns::queries::Queries;
use crate::columns::selection::Selection;
use crate::error::Error;
use crate::read::reader::Reader;
use crate::write::{Escaping, ResultFormat};

/// The rows of a file that is to be searched.
#[derive(Debug)]
pub struct Rows {
    data: Dataset,
    kept: Kept,
    is_scaled: bool,
}

impl Rows {
    /// Reads a file, and keeps the spelling of those columns in `keep` that it has. The others may
    /// be columns of the queries.
    ///
    /// If the selection is [`mixed`](Selection::mixed), the rows will be prepared as a model
    /// prepares them. If it has a [`group`](Selection::group), a query will meet only the rows that
    /// share its value there. A whole array of `float16`, `int8` or `uint8` stays in that type.
    pub fn read(
        reader: Reader,
        selection: &Selection,
        keep: &[String],
        progress: &dyn Fn(f64),
    ) -> Result<Self, Error> {
        let names = Names::new(&reader.origin);
        let by = selection.group.as_ref().map(|name| names.find(name)).transpose()?;
        let shown = names.some(keep)?.0;
        let mut kept = Kept::new(&reader.origin, shown, by);
        if selection.is_plain() && kept.shown.is_empty() {
            let (table, narrow) = reader.read_narrow(progress)?;
            let data = Dataset { narrow, ..table.select(selection)? };
            return Ok(Self { is_scaled: data.is_sparse(), data, kept });
        }
        let mut selection = selection.clone();
        let radii = names.some(selection.radii.as_slice())?.0;
        selection.ignore.extend(radii.into_iter().map(|column| reader.origin.reference(column)));
        let (table, texts) = reader.read_spelt(kept.spelt_columns(), progress)?;
        let data = table.select(&selection)?;
        let texts = texts.without(&data.table.removed);
        kept.texts = texts.map_err(|problem| data.table.origin.error(problem))?;
        Ok(Self { is_scaled: selection.mixed || data.is_sparse(), data, kept })
    }

    /// Does what [`Dataset::for_metric`] does. Under haversine distance it also leaves out all other
    /// features, if one is named as a latitude and one as a longitude.
    #[must_use]
    pub fn for_metric(self, metric: &BuiltinMetric) -> Self {
        Self { data: Self::features_for(self.data, metric), ..self }
    }

    fn features_for(mut data: Dataset, metric: &BuiltinMetric) -> Dataset {
        if matches!(metric, BuiltinMetric::Haversine(_)) {
            data.keep_coordinates();
        }
        data.for_metric(metric)
    }

    /// The features, and how they were read.
    pub fn data(&self) -> &Dataset {
        &self.data
    }

    /// Checks that each column in `keep` is in one of the files, and tells about how many queries
    /// there will be. Without a file of them, they are the rows themselves.
    pub fn plan(&self, queries: Option<&mut Queries>, keep: &[String]) -> Result<usize, Error> {
        self.kept.choose(queries.as_deref(), keep)?;
        let Some(queries) = queries else { return Ok(self.data.rows()) };
        self.kept.counterparts(queries, keep)?;
        queries.estimate()
    }

    /// The name of the column that divides the rows into groups, or else its number from 1.
    pub fn by(&self) -> Option<String> {
        self.kept.by_name()
    }
}

/// An index of a table's rows that knows the table's columns, and can show some of them.
#[derive(Debug)]
pub struct Lookup<T: Float> {
    finder: Finder<T>,
    /// Whether the finder prepares its queries. If not, they are plain points.
    is_scaled: bool,
    schema: Schema,
    kept: Kept,
    /// Each row's word, if the rows are word vectors.
    words: Vec<String>,
    /// Each row's id, in rising order, if the rows are those of a dynamic index.
    ids: Vec<u64>,
    /// The structure that each group's rows get.
    group_index: IndexKind,
    escaping: Escaping,
    format: ResultFormat,
}

impl<T: Float> Lookup<T> {
    /// Indexes `rows` for about this many queries, with the metric and the index of `params`. Their
    /// scale applies only to rows of a [`mixed`](Selection::mixed) selection.
    pub fn build(rows: Rows, params: &Params<T>, queries: usize) -> Result<Self, Error> {
        let Rows { data, kept, is_scaled } = rows;
        if params.has_index_builder() {
            let (_, locator) = data.into_table::<T>()?;
            return Err(locator.locate(knn_model::Error::OwnIndex { what: "a lookup" }));
        }
        let (schema, words) = (data.schema().clone(), data.table.row_words());
        // With groups, the whole is never searched.
        let kind = if kept.by.is_some() { IndexKind::Linear } else { params.get_index() };
        let finder = if is_scaled {
            let (table, locator) = data.into_table()?;
            params.clone().index(kind).finder(table).map_err(|error| locator.locate(error))?
        } else {
            let (values, locator) = data.into_values()?;
            let metric = params.get_metric().clone();
            let index = match values {
                RowValues::Floats(points) => kind.build_for(&points, metric, queries),
                RowValues::Narrow(points) => kind.build_narrow(&points, metric, queries),
            };
            Finder::of_index(index.map_err(|error| locator.locate(error))?.into())
        };
        Ok(Self {
            finder,
            is_scaled,
            schema,
            kept,
            words,
            ids: Vec::new(),
            group_index: params.get_index(),
            escaping: Escaping::default(),
            format: ResultFormat::default(),
        })
    }

    /// Chooses how the kept columns are written.
    #[must_use]
    pub fn escaping(self, escaping: Escaping) -> Self {
        Self { escaping, ..self }
    }

    /// Chooses what [`write`](Self::write) makes in place of CSV.
    #[must_use]
    pub fn format(self, format: ResultFormat) -> Self {
        Self { format, ..self }
    }

    /// The index of the rows, after any scaling.
    pub fn index(&self) -> &dyn Index<T> {
        self.finder.index()
    }

    /// What prepares the queries, and searches the index.
    pub fn finder(&self) -> &Finder<T> {
        &self.finder
    }

    /// The features, by which queries are read.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Whether the rows were prepared as a model prepares them.
    pub fn is_scaled(&self) -> bool {
        self.is_scaled
    }

    /// The titles of the columns that it can show.
    pub fn kept(&self) -> Vec<String> {
        self.kept.shown.iter().map(|&column| self.kept.origin.title(column)).collect()
    }

    /// A row's cell in the column at this position among the [`kept`](Self::kept) ones, as the file
    /// spelt it. There is none if either number is too large.
    pub fn kept_cell(&self, row: usize, column: usize) -> Option<&str> {
        let Kept { shown, texts, .. } = &self.kept;
        (row < texts.rows() && column < shown.len()).then(|| texts.get(row, column))
    }

    /// The name of the column that divides the rows into groups, or else its number from 1.
    pub fn by(&self) -> Option<String> {
        self.kept.by_name()
    }

    /// The rows in the groups of these `codes`, or else all in group 0. A blank text is in no group.
    fn groups(&self, codes: Option<&[u32]>) -> Result<Groups<T>, knn_model::Error> {
        let code = |row| codes.map_or(0, |codes| codes[row]);
        let group = |row| (!self.finder.is_blank_row(row)).then(|| code(row));
        let groups = (0..self.index().len()).map(group).collect();
        Groups::of_some_rows(self.index(), groups, self.group_index)
    }
}
