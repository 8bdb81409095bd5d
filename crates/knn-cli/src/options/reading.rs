use std::fmt::Display;
use std::path::{Path, PathBuf};

use clap::{Arg, Args};
use knn_data::lookup::Rows;
use knn_data::read::{Decimal, Delimiter, Encoding, Header};
use knn_data::{
    Dataset, Error, LabelSource, Queries, ReadOptions, Reader, Schema, Selection, Table, Task,
    Tokens,
};
use knn_eval::BuiltinMetric;

use super::values::{encoding, named};
use crate::progress::Progress;
use crate::terminal::{note, warn};

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Dialect {
    /// What separates fields: a character, tab, or space for any run of spaces [default: detected]
    #[arg(long, value_name = "CHARACTER")]
    delimiter: Option<Delimiter>,

    /// The mark before a number's fraction: point or comma [default: detected]
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,

    /// Values that stand for a missing cell, between commas; '' keeps -999 and -9999 as numbers
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    pub missing: Vec<String>,

    /// Only empty cells are missing, so that NA, ? and -999 are values
    #[arg(long)]
    only_empty_missing: bool,

    /// Skip nothing below the header, not even totals, comments or a footer
    #[arg(long)]
    all_rows: bool,

    /// Each table has a line that names its columns [default: detected]
    #[arg(long, conflicts_with = "no_header")]
    header: bool,

    /// Every line of each table is a row
    #[arg(long)]
    no_header: bool,

    /// The encoding of text, such as windows-1252 [default: UTF-8, or UTF-16 with its mark]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,

    /// A workbook's sheet: its name, or its number from 1 [default: the first with a table]
    #[arg(long, value_name = "SHEET")]
    sheet: Option<String>,
}

impl Dialect {
    pub fn options(&self) -> ReadOptions {
        let header = match (self.header, self.no_header) {
            (true, _) => Header::Present,
            (_, true) => Header::Absent,
            _ => Header::Detect,
        };
        ReadOptions {
            delimiter: self.delimiter,
            decimal: self.decimal,
            header,
            encoding: self.encoding,
            sheet: self.sheet.clone(),
            all_rows: self.all_rows,
            only_empty_missing: self.only_empty_missing,
        }
    }

    pub fn table(&self, path: &Path) -> Result<Table, Error> {
        let progress = Progress::new("Reading");
        Reader::open(path, self.options())?.read_all(&|done| progress.set(done))
    }

    /// Opens queries for rows that have `schema` and any such `metric`, and says how they are read.
    pub fn queries(
        &self,
        path: &Path,
        schema: &Schema,
        ignore: &[String],
        metric: Option<&BuiltinMetric>,
    ) -> Result<Queries, Error> {
        Ok(self.prepared(Queries::open(path, self.options(), schema, ignore)?, metric))
    }

    /// Does the same for queries that are open already.
    pub fn prepared(&self, queries: Queries, metric: Option<&BuiltinMetric>) -> Queries {
        let queries = metric.into_iter().fold(queries, Queries::for_metric);
        note(&queries);
        queries.missing(&self.missing)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Columns")]
pub struct Reading {
    /// The features: comma-separated names, or numbers from 1 [default: by their cells]
    #[arg(long, value_name = "COLUMNS")]
    pub features: Vec<String>,

    /// Compare the rows by these columns of text alone: by the TF-IDF of their words, under cosine distance
    #[arg(long, value_name = "COLUMNS", conflicts_with = "features")]
    pub text: Option<String>,

    /// With --text, compare each three letters in a row, which suits names and misspellings
    #[arg(long, requires = "text", conflicts_with = "features")]
    trigrams: bool,

    /// Columns to leave out
    #[arg(long, value_name = "COLUMNS")]
    pub ignore: Vec<String>,

    #[command(flatten)]
    pub dialect: Dialect,
}

impl Reading {
    /// Keeps the options for text out of the help of a command that refuses them.
    pub fn hide_text(arg: Arg) -> Arg {
        if matches!(arg.get_id().as_str(), "text" | "trigrams") { arg.hide(true) } else { arg }
    }

    /// The columns of rows that have no label.
    pub fn selection(&self) -> Selection {
        let (features, ignore) = (self.features.clone(), self.ignore.clone());
        let tokens = if self.trigrams { Tokens::Trigrams } else { Tokens::Words };
        Selection {
            text: self.text.clone().map(|column| (column, tokens)),
            features,
            ignore,
            missing: self.dialect.missing.clone(),
            ..Selection::default()
        }
    }

    /// Reads DATA for use under these `metrics`, and says how.
    pub fn data<'a>(
        &self,
        path: &Path,
        selection: &Selection,
        metrics: impl IntoIterator<Item = &'a BuiltinMetric>,
    ) -> Result<Dataset, Error> {
        let data = self.dialect.table(path)?.select(selection)?;
        let data = metrics.into_iter().fold(data, Dataset::for_metric);
        announce(&data);
        Ok(data)
    }

    /// Reads rows to search under `metric`, with the spelling of the columns in `keep`, and says how.
    pub fn rows(
        &self,
        path: &Path,
        selection: &Selection,
        keep: &[String],
        metric: &BuiltinMetric,
    ) -> Result<Rows, Error> {
        let reader = Reader::open(path, self.dialect.options())?;
        let progress = Progress::new("Reading");
        let rows = Rows::read(reader, selection, keep, &|done| progress.set(done))?;
        drop(progress);
        let rows = rows.for_metric(metric);
        announce(rows.data());
        Ok(rows)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Columns")]
pub struct Labelling {
    /// The column to predict, or several: names, or numbers from 1 [default: the last, or as declared]
    #[arg(long, value_name = "COLUMNS", conflicts_with = "labels")]
    label: Vec<String>,

    /// A file of one column that holds DATA's labels
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,

    /// By default text is classes, as are whole numbers with at most 20 values or a name like class
    #[arg(long, value_parser = named::<Task>(Task::NAMES))]
    task: Option<Task>,

    /// Features that are categories, such as numeric codes
    #[arg(long, value_name = "COLUMNS")]
    categories: Vec<String>,

    /// A column that multiplies each row's weight as a neighbour
    #[arg(long, value_name = "COLUMN")]
    row_weights: Option<String>,
}

impl Labelling {
    pub fn is_given(&self) -> bool {
        !self.label.is_empty() || self.labels.is_some()
    }

    pub fn selection(&self, reading: &Reading) -> Selection {
        let label = match &self.labels {
            Some(file) => LabelSource::File(file.clone(), reading.dialect.options()),
            None if self.label.is_empty() => LabelSource::Last,
            None => LabelSource::Columns(self.label.clone()),
        };
        let (categories, weight) = (self.categories.clone(), self.row_weights.clone());
        Selection { label, task: self.task, categories, weight, ..reading.selection() }
    }
}

/// Says how a file was read, and what may be amiss in it.
pub fn announce(data: &Dataset) {
    announce_with(data, data.warnings());
}

/// The same for anything that prints how it was read, and has these `warnings`.
pub(super) fn announce_with(data: &dyn Display, warnings: &[String]) {
    /// `knn info` lists them all.
    const WARNINGS: usize = 5;
    data.to_string().lines().for_each(note);
    warnings.iter().take(WARNINGS).for_each(warn);
    if warnings.len() > WARNINGS {
        warn(format_args!("knn info lists {} more", warnings.len() - WARNINGS));
    }
}
