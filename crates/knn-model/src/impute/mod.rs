//! Fills a table's missing cells from the nearest rows that have a value there.
//!
//! Those rows are a missing cell's *donors*. They are found under [`NanEuclidean`] distance, which needs no
//! missing cell to be filled first. A number becomes their average, and a category the winner of their vote.
//!
//! ```
//! use knn_model::impute::Imputation;
//! use knn_model::table::Schema;
//! use knn_model::{Progress, Table};
//!
//! let cells = vec![1.0, 10.0, 2.0, f64::NAN, 3.0, 20.0, 9.0, 90.0];
//! let table = Table::new(cells, Schema::numbers(2))?;
//! let imputer = Imputation { k: 2, ..Imputation::default() }.fit(&table)?;
//! assert_eq!(imputer.fill(&table, &Progress::new())?.row(1), [2.0, 15.0]);
//! # Ok::<(), knn_model::Error>(())
//! ```

// `donors` finds each missing cell's donors, and `trial` measures the error on cells that it hides.
mod donors;
mod trial;

use knn_index::incomplete::{IncompleteTree, NanEuclidean};
use knn_index::{Float, Index, Neighbors, Points, Progress};

pub use self::trial::Trial;
use crate::Params;
use crate::error::Error;
use crate::predict::{Average, Detail, Predictor, TiedRows, Weights};
use crate::prepare::{Scale, Scaler, common_unit};
use crate::table::{Class, Copies, Table, Targets};

/// How missing cells are filled. Of rows that are equally far, the first are taken.
#[derive(Clone, Debug)]
pub struct Imputation {
    /// The number of donors, by default 10. A missing cell takes fewer if there are no more.
    pub k: usize,
    /// How numbers are brought to one size, by default [`Scale::Standard`]. Two different categories
    /// are 1 apart.
    pub scale: Scale,
    /// How much each donor counts by its distance. A kernel is refused, since a missing cell may have no
    /// further donor to take its width from.
    pub weights: Weights,
    /// How the donors' numbers are combined, by default as their median. On real tables, whose
    /// columns are often skewed, that comes nearer to the truth than their mean.
    pub average: Average,
    /// For each column, the decimal places that its filled numbers are rounded to, if any.
    pub places: Vec<Option<u8>>,
    /// The columns that a model will later predict, by default none. They are no part of any
    /// distance, since features that were filled from a label would give it away. Their own missing cells are
    /// filled from the other columns.
    pub labels: Vec<usize>,
}

impl Default for Imputation {
    fn default() -> Self {
        let (weights, average) = (Weights::Uniform, Average::MEDIAN);
        Self {
            k: 10,
            scale: Scale::Standard,
            weights,
            average,
            places: Vec::new(),
            labels: Vec::new(),
        }
    }
}

/// The rows that missing cells are filled from, scaled and indexed. Its memory grows with their cells.
#[derive(Clone, Debug)]
pub struct Imputer<T: Float> {
    settings: Imputation,
    table: Table<T>,
    /// For each column of numbers that is scaled, how.
    scalers: Vec<Option<Scaler>>,
    /// The rows after scaling, in which every label is missing.
    points: Points<T>,
    metric: NanEuclidean,
    tree: IncompleteTree<T>,
    /// For each column, the number of rows that have it.
    present: Vec<usize>,
}

impl Imputation {
    /// The names of the built-in weights that it takes.
    pub const WEIGHTS: &[&str] = &["uniform", "distance", "distance-squared"];

    /// Learns the scale from `table`, and indexes its rows as donors.
    pub fn fit<T: Float>(&self, table: &Table<T>) -> Result<Imputer<T>, Error> {
        if table.is_empty() {
            return Err(Error::NoRows);
        } else if table.is_sparse() {
            return Err(Error::NeedsColumns);
        }
        if self.weights.is_kernel() {
            return Err(Error::unknown("weights", &self.weights.to_string(), Self::WEIGHTS));
        }
        // This refuses any other unsound setting before the work starts.
        self.params().predictor(&Targets::numbers([0.0])?)?;
        let (mut scalers, mut present, mut caps) = (Vec::new(), Vec::new(), Vec::new());
        for (column, kind) in table.schema().columns.iter().enumerate() {
            let values = Vec::from_iter(table.column(column).filter(|cell| !cell.is_nan()));
            present.push(values.len());
            caps.push(if kind.categories.is_some() { 1.0 } else { f64::INFINITY });
            let is_scaled = kind.categories.is_none()
                && self.scale != Scale::None
                && !self.labels.contains(&column);
            let values = Some(Points::new(values, 1)?).filter(|all| is_scaled && !all.is_empty());
            scalers.push(values.map(|values| Scaler::fit(self.scale, &values)).transpose()?);
        }
        let points = self.scaled(table, &scalers, f64::NAN)?;
        let metric = NanEuclidean::clamped(&caps)?;
        let tree = IncompleteTree::build(&points, metric.clone())?;
        let (settings, table) = (self.clone(), table.clone());
        Ok(Imputer { settings, table, scalers, points, metric, tree, present })
    }

    /// A table's rows as the tree takes them. Each label that is present becomes `stand_in`.
    fn scaled<T: Float>(
        &self,
        table: &Table<T>,
        scalers: &[Option<Scaler>],
        stand_in: f64,
    ) -> Result<Points<T>, Error> {
        let (mut cells, width) = (table.cells().to_vec(), table.width());
        for (column, scaler) in scalers.iter().enumerate() {
            if self.labels.contains(&column) {
                let labels = cells.iter_mut().skip(column).step_by(width);
                labels
                    .filter(|cell| !cell.to_f64().is_nan())
                    .for_each(|cell| *cell = T::from_f64(stand_in));
            }
            let Some(scaler) = scaler else { continue };
            let rows = Vec::from_iter(
                (0..table.len()).filter(|&at| !table.row(at)[column].to_f64().is_nan()),
            );
            let values = Points::new(rows.iter().map(|&row| table.row(row)[column]).collect(), 1)?;
            let values = scaler.transform(&values).map_err(|error| match error {
                Error::OutOfScale { row, value, .. } => {
                    Error::OutOfScale { row: rows[row], column, value }
                }
                error => error,
            })?;
            rows.iter()
                .zip(values.as_slice())
                .for_each(|(row, &value)| cells[row * width + column] = value);
        }
        Ok(NanEuclidean::points(&cells, width)?)
    }

    fn params(&self) -> Params<f64> {
        let params = Params::new().k(self.k).tied_rows(TiedRows::First);
        params.weights(self.weights.clone()).average(self.average)
    }
}

impl<T: Float> Imputer<T> {
    /// The rows of `queries`, with the columns of the fitted table and with their missing cells filled.
    ///
    /// A row that shares no column with any donor gets the column's mean, or its commonest category.
    /// A column that no fitted row has stays as it is. `progress` counts about one query for each
    /// different row that has a missing cell.
    pub fn fill(&self, queries: &Table<T>, progress: &Progress) -> Result<Table<T>, Error> {
        let (queries, width) =
            (queries.clone().in_form(false)?.aligned_to(self.table.schema())?, self.table.width());
        // No fitted point has a label, so a query's label only has to show whether it is a missing cell.
        let points = self.settings.scaled(&queries, &self.scalers, 0.0)?;
        let is_incomplete = |&row: &usize| self.missing_columns(points.row(row)).next().is_some();
        let rows = Vec::from_iter((0..queries.len()).filter(is_incomplete));
        // Equal rows get equal answers. They are also the ones that meet many ties, which are slow.
        let copies = Copies::find(rows.len(), |at| points.row(rows[at]));
        let firsts = Vec::from_iter(copies.first_rows().iter().map(|&at| rows[at]));

        let mut cells = queries.cells().to_vec();
        let donors = self.donors(&points.select(&firsts)?, progress)?;
        for (column, (asked, lists)) in donors.into_iter().enumerate() {
            for (query, value) in asked.into_iter().zip(self.combine(column, &lists)?) {
                cells[firsts[query] * width + column] = T::from_f64(value);
            }
        }
        for (&row, &group) in rows.iter().zip(copies.groups()) {
            for column in self.missing_columns(points.row(row)) {
                cells[row * width + column] = cells[firsts[group as usize] * width + column];
            }
        }
        Table::new(cells, queries.schema().clone())
    }

    /// The table that it was fitted on.
    pub fn table(&self) -> &Table<T> {
        &self.table
    }

    /// The columns that a scaled row lacks, and that some fitted row has.
    fn missing_columns(&self, point: &[T]) -> impl Iterator<Item = usize> {
        let is_missing =
            move |&at: &usize| !NanEuclidean::is_present(point[at]) && self.present[at] > 0;
        (0..point.len()).filter(is_missing)
    }

    /// How many donors a missing cell needs.
    fn wanted(&self) -> usize {
        self.settings.k.min(self.tree.len())
    }

    /// The value that each list of donors gives a column.
    fn combine(&self, column: usize, lists: &Neighbors<T>) -> Result<Vec<f64>, Error> {
        if lists.is_empty() {
            return Ok(Vec::new());
        }
        let predictions = self.predictor(column)?.predict(lists, Detail::Answers)?;
        let usual = if predictions.unanswered() > 0 { self.usual(column) } else { f64::NAN };
        let value = |at| {
            let number = || predictions.number(at, 0).unwrap_or(usual);
            predictions.code(at, 0).map_or_else(number, f64::from)
        };
        Ok((0..lists.len()).map(|at| self.round(column, value(at))).collect())
    }

    /// A predictor whose targets are a column's cells. Those that are missing are never asked for.
    fn predictor(&self, column: usize) -> Result<Predictor, Error> {
        let cells = self.table.column(column).map(|cell| if cell.is_nan() { 0.0 } else { cell });
        let Some(count) = self.categories(column) else {
            return self.settings.params().predictor(&Targets::numbers(Vec::from_iter(cells))?);
        };
        let classes = (0..count).map(|code| Class::from(code as f64)).collect();
        let targets = Targets::codes(&Vec::from_iter(cells.map(|code| code as u32)), classes)?;
        self.settings.params().average(Average::Mean).predictor(&targets)
    }

    /// A column's mean, or the first of its commonest categories.
    fn usual(&self, column: usize) -> f64 {
        let cells = self.table.column(column).filter(|cell| !cell.is_nan());
        let Some(count) = self.categories(column) else {
            let unit = common_unit(cells.clone());
            return cells.map(|cell| cell / unit).sum::<f64>() / self.present[column] as f64 * unit;
        };
        let mut sizes = vec![0_usize; count];
        cells.for_each(|code| sizes[code as usize] += 1);
        (0..count).rev().max_by_key(|&code| sizes[code]).unwrap_or(0) as f64
    }

    /// The number of a column's categories, unless it holds numbers.
    fn categories(&self, column: usize) -> Option<usize> {
        self.table.schema().columns[column].categories.as_ref().map(Vec::len)
    }

    fn round(&self, column: usize, value: f64) -> f64 {
        let Some(&Some(places)) = self.settings.places.get(column) else { return value };
        let factor = libm::exp10(places.into());
        // Adding zero turns -0 into 0.
        Some((value * factor).round() / factor + 0.0).filter(|it| it.is_finite()).unwrap_or(value)
    }
}
