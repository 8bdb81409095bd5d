//! Parts of a search that a file gives: the rows to search among, and a radius for each query.

use knn_model::{BuiltinMetric, Float};

use crate::columns::names::Names;
use crate::columns::selection::Selection;
use crate::error::{Error, Problem};
use crate::table::Table;
use crate::table::cell::Cell;

impl Table {
    /// The rows that this table chooses out of so many. It lists their numbers from 0, or is a mask
    /// with a 0 or a 1, or `True` or `False`, for every row. If it has several columns, the one called
    /// `row` counts, or else the only one of `True` and `False`.
    pub fn into_chosen_rows(self, rows: usize) -> Result<Vec<usize>, Error> {
        let origin = self.origin.clone();
        let is_named = Names::new(&origin).find("row").is_ok();
        let truths = if self.width() == 1 || !is_named { self.truths()? } else { None };
        let mask = if let Some(mask) = truths {
            mask
        } else {
            let column = if self.width() == 1 { "1" } else { "row" };
            let is_row =
                |value: f64| value.fract() == 0.0 && (0.0..rows.max(2) as f64).contains(&value);
            let problem = |value| Problem::NoSuchRow { value, rows };
            let values = self.into_column(column, "the number of a row", is_row, problem)?;
            // A list of rows 0 and 1 would look like a mask. Under the name `row`, they may repeat.
            let is_long = values.len() > 2 && (values.len() == rows || !is_named);
            if !is_long || values.iter().any(|&value| value > 1.0) {
                return Ok(values.into_iter().map(|value| value as usize).collect());
            }
            values.iter().map(|&value| value == 1.0).collect()
        };
        if mask.len() != rows {
            return Err(origin.error(Problem::MaskLength { found: mask.len(), rows }));
        }
        Ok((0..rows).filter(|&row| mask[row]).collect())
    }

    /// The only column that has `True` or `False`, from the first of those on. Among words the header
    /// is hard to detect, so it may have been taken for a row, and a row may have been taken for it.
    fn truths(&self) -> Result<Option<Vec<bool>>, Error> {
        let parse = |word: &str| word.to_ascii_lowercase().parse::<bool>().ok();
        let truth = |row, column| match self.cell(row, column) {
            Cell::Word(word) => parse(word),
            _ => None,
        };
        let start =
            |column| Some(((0..self.rows()).find(|&row| truth(row, column).is_some())?, column));
        let starts = Vec::from_iter((0..self.width()).filter_map(start));
        let [(first, column)] = starts[..] else { return Ok(None) };
        let cells = (first..self.rows()).map(|row| {
            truth(row, column)
                .ok_or_else(|| self.origin.cell_error(row, column, Problem::NotInMask))
        });
        let top = self.origin.name(column).and_then(parse);
        top.map(Ok).into_iter().chain(cells).collect::<Result<_, _>>().map(Some)
    }

    /// Each row's radius, from this column.
    pub fn into_radii<T: Float>(self, column: &str) -> Result<Vec<T>, Error> {
        self.into_radii_for(column, &BuiltinMetric::default())
    }

    /// The same for a search under `metric`. Only the inner product takes a negative radius.
    pub fn into_radii_for<T: Float>(
        self,
        column: &str,
        metric: &BuiltinMetric,
    ) -> Result<Vec<T>, Error> {
        let is_valid = |radius| radius >= 0.0 || *metric == BuiltinMetric::InnerProduct;
        let radii = self.into_column(column, "a radius", is_valid, Problem::NegativeRadius)?;
        Ok(radii.into_iter().map(T::from_f64).collect())
    }

    /// The numbers in one column, or the `problem` with the first that is not valid. `wanted` says
    /// what a cell should hold.
    fn into_column(
        self,
        name: &str,
        wanted: &'static str,
        is_valid: impl Fn(f64) -> bool,
        problem: impl Fn(f64) -> Problem,
    ) -> Result<Vec<f64>, Error> {
        let column = Names::new(&self.origin).find(name)?;
        let features = vec![self.origin.reference(column)];
        let reworded = |error| not_given(error, wanted);
        let data =
            self.select(&Selection { features, ..Selection::default() }).map_err(reworded)?;
        let origin = data.table.origin.clone();
        let values = data.into_points::<f64>().map_err(reworded)?.0.as_slice().to_vec();
        match values.iter().position(|&value| !is_valid(value)) {
            None => Ok(values),
            Some(row) => Err(origin.cell_error(row, column, problem(values[row]))),
        }
    }
}

/// Restates the refusal of a word or a missing cell, by saying what the cell should hold. The usual
/// remedies are for features, and would mislead here.
pub(super) fn not_given(error: Error, wanted: &'static str) -> Error {
    match error.problem {
        Problem::NotANumber { .. } | Problem::StrayWord { .. } | Problem::Missing => {
            Error { problem: Problem::NotGiven { wanted }, ..error }
        }
        _ => error,
    }
}
