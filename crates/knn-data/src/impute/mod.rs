//! Fills a file's missing cells, and writes it again with every other cell as it was spelt.
//!
//! ```
//! use knn_data::impute::Sheet;
//! use knn_data::{ReadOptions, Reader, Selection};
//! use knn_model::impute::Imputation;
//!
//! let file = "size;rent\n030;500,50\n32;\n90;1400,00\n".as_bytes();
//! let reader = Reader::new("flats", file, ReadOptions::default())?;
//! let sheet = Sheet::read(reader, &Selection::default(), &|_| {})?;
//! let filled = sheet.fill(Imputation { k: 1, ..Imputation::default() }, |_| {})?;
//!
//! let mut csv = Vec::new();
//! filled.write(&mut csv)?;
//! assert_eq!(csv, b"size;rent\n030;500,50\n32;500,5\n90;1400,00\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod style;
mod write;

use std::sync::Arc;

use knn_model::Error as ModelError;
use knn_model::impute::{Imputation, Trial};

use self::style::Style;
use crate::columns::dataset::Dataset;
use crate::columns::selection::{Given, LabelSource, Selection};
use crate::error::{Error, Problem};
use crate::read::reader::Reader;
use crate::table::Table;
use crate::table::cell::Cell;
use crate::table::declared::{Kind, Part};
use crate::table::digits::Digits;
use crate::table::origin::Origin;
use crate::table::texts::Texts;
use crate::write::{Escaping, reporting};

/// No more columns than this get a trial, since each hidden cell costs a search.
const MOST_TRIALS: usize = 50;
/// The cells that all trials hide together, unless that is under 200 or over 1,000 for each.
const HIDDEN: usize = 5000;

/// A file's features, and the spelling of all its cells.
#[derive(Debug)]
pub struct Sheet {
    data: Dataset,
    /// Every row of the file, with any totals that are not among the features' rows.
    texts: Texts,
    /// The file's columns that are labels.
    labels: Vec<usize>,
}

/// A file whose features have no missing cells left.
#[derive(Debug)]
pub struct Filled {
    origin: Origin,
    texts: Texts,
    /// Each filled cell's row in `texts` and column in the file, in ascending order, and its text.
    cells: Vec<(usize, usize, String)>,
    /// The cells that are the word `NA`, in the same terms. They keep their quotes.
    quoted: Vec<(usize, usize)>,
    escaping: Escaping,
    /// What was done in each column that had missing cells.
    pub columns: Vec<FilledColumn>,
    /// The number of rows that had no feature at all, and so took each column's usual value.
    pub blank_rows: usize,
}

/// What was done in one column.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FilledColumn {
    /// Its name, or else its number.
    pub title: String,
    /// Whether it holds categories.
    pub is_category: bool,
    /// The number of its cells that were filled.
    pub filled: usize,
    /// The number of its cells that had a value.
    pub present: usize,
    /// The error on its hidden cells. Only the 50 columns with the most missing cells are tried.
    pub trial: Option<Trial>,
}

impl Sheet {
    /// Reads a file. The features of `selection`, categories included, are measured and filled.
    ///
    /// The selection's label is filled too, but is not measured, and a row that lacks it stays. With
    /// an empty list of label columns, even a class that the file declares is a feature.
    pub fn read(
        reader: Reader,
        selection: &Selection,
        progress: &dyn Fn(f64),
    ) -> Result<Self, Error> {
        let columns = Vec::from_iter(0..reader.origin.width);
        let (mut table, texts) = reader.read_spelt(columns, progress)?;
        let labels = labels(&table, &selection.label)?;
        let is_sparse = (0..table.width()).any(|column| table.origin.has_pairs(column));
        if matches!(selection.label, LabelSource::Last | LabelSource::Columns(_)) && !is_sparse {
            // Labels are read as features, from which a declared class would be left out. Sparse
            // rows must stay the only feature, to be refused as such.
            for column in Arc::make_mut(&mut table.origin.declared) {
                column.part.take_if(|part| *part == Part::Label);
            }
        }
        let selection = Selection { label: LabelSource::None, mixed: true, ..selection.clone() };
        let data = table.select(&selection)?;
        // Such a column has no text, so writing the table again would lose it unseen.
        match data.table.origin.declared.iter().position(|column| column.is_unread()) {
            Some(column) => Err(data.table.origin.column_error(column, Problem::Unwritable)),
            None => Ok(Self { data, texts, labels }),
        }
    }

    /// The number of rows, without any totals.
    pub fn rows(&self) -> usize {
        self.data.table.rows()
    }

    /// The features, and how they were read.
    pub fn data(&self) -> &Dataset {
        &self.data
    }

    /// The columns that are labels as a list in words, if there are any.
    pub fn label(&self) -> Option<String> {
        (!self.labels.is_empty()).then(|| self.data.table.origin.list(&self.labels))
    }

    /// Fills the missing cells. A number is rounded to the most decimal places that its column has,
    /// and is written with the column's decimal mark and unit. `progress` is told what fraction
    /// is done.
    pub fn fill(
        self,
        mut settings: Imputation,
        progress: impl Fn(f64) + Send + Sync + 'static,
    ) -> Result<Filled, Error> {
        let (columns, quoted) = (self.data.features.positions.clone(), self.quoted_words());
        let styles = Vec::from_iter((0..columns.len()).map(|feature| self.style(feature)));
        let places = styles.iter().map(Style::places).collect();
        let Self { data, texts, labels } = self;
        settings.labels.extend((0..columns.len()).filter(|&at| labels.contains(&columns[at])));
        let titles = data.feature_titles();
        let (table, locator) = data.into_table::<f64>()?;

        let rows = || table.cells().chunks_exact(table.width());
        let missing = |at: usize| rows().filter(|row| row[at].is_nan()).count();
        let mut missing = Vec::from_iter((0..table.width()).map(|at| (at, missing(at))));
        missing.retain(|&(_, count)| 0 < count && count < table.len());
        let mut tried = missing.clone();
        tried.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        tried.truncate(MOST_TRIALS);

        let searches = rows().filter(|row| row.iter().any(|cell| cell.is_nan())).count();
        let hidden = (HIDDEN / tried.len().max(1)).clamp(200, 1000);
        let searches = searches + tried.len() * table.len().min(hidden);
        let progress = reporting(searches, progress);
        let is_blank = |row: &&[f64]| {
            let mut features = (0..row.len()).filter(|at| !settings.labels.contains(at));
            features.all(|at| row[at].is_nan()) && row.iter().any(|cell| cell.is_nan())
        };
        let blank_rows = rows().filter(is_blank).count();
        let work = || {
            let imputer = Imputation { places, ..settings }.fit(&table)?;
            let describe = |missing @ &(at, filled): &(usize, usize)| {
                let trial = if tried.contains(missing) {
                    imputer.trial(at, hidden, &progress)?
                } else {
                    None
                };
                let is_category = table.schema().columns[at].categories.is_some();
                let (title, present) = (titles[at].clone(), table.len() - filled);
                Ok(FilledColumn { title, is_category, filled, present, trial })
            };
            let columns = missing.iter().map(describe).collect::<Result<_, ModelError>>()?;
            Ok::<_, ModelError>((imputer.fill(&table, &progress)?, columns))
        };
        let (whole, report) = work().map_err(|error| locator.locate(error))?;

        let mut cells = Vec::new();
        for (row, old) in rows().enumerate() {
            for (at, &new) in whole.row(row).iter().enumerate() {
                if old[at].is_nan() && !new.is_nan() {
                    cells.push((table.schema().file_row(row), columns[at], styles[at].spell(new)));
                }
            }
        }
        cells.sort_unstable();
        Ok(Filled {
            origin: locator.origin,
            texts,
            cells,
            quoted,
            escaping: Escaping::default(),
            columns: report,
            blank_rows,
        })
    }

    /// The spelling of a cell of one of the features' rows.
    fn text(&self, row: usize, column: usize) -> &str {
        self.texts.get(self.data.schema().file_row(row), column)
    }

    /// The cells in which the file has the word `NA` in quotes, or stored as text.
    fn quoted_words(&self) -> Vec<(usize, usize)> {
        let (table, schema) = (&self.data.table, self.data.schema());
        let is_quoted = |&(row, column): &(usize, usize)| match table.cell(row, column) {
            Cell::Word("NA") if table.origin.is_typed => true,
            Cell::Word("NA") | Cell::Missing => table.digits(row, column) == Digits::QUOTED,
            _ => false,
        };
        let written =
            table.digits.iter().enumerate().filter(|(_, digits)| digits.marker() == Some("NA"));
        let cells =
            written.map(|(at, _)| (at / table.width(), at % table.width())).filter(is_quoted);
        cells.map(|(row, column)| (schema.file_row(row), column)).collect()
    }
}

/// The columns of `table` that `source` makes labels. An array or a cloud holds only points, and a
/// list is one too, so neither has a label by default.
fn labels(table: &Table, source: &LabelSource) -> Result<Vec<usize>, Error> {
    let find = || Given::new(table, &Selection { label: source.clone(), ..Selection::default() });
    let is_no_element = |&at: &usize| table.origin.declared(at).kind != Some(Kind::Element);
    Ok(match source {
        LabelSource::Columns(names) if !names.is_empty() => find()?.labels,
        LabelSource::Last if !table.holds_points() => {
            find()?.labels.into_iter().filter(is_no_element).collect()
        }
        _ => Vec::new(),
    })
}
