//! Parts of a search that a file gives: the rows to search among, and a radius for each query.

use knn_model::Float;

use crate::columns::names::Names;
use crate::columns::selection::Selection;
use crate::error::{Error, Problem};
use crate::table::Table;

impl Table {
    /// The rows that this table chooses out of so many. It lists their numbers from 0, or is a mask
    /// with a 0 or a 1 for every row. If it has several columns, the one called `row` counts.
    pub fn into_chosen_rows(self, rows: usize) -> Result<Vec<usize>, Error> {
        let column = if self.width() == 1 { "1" } else { "row" };
        let is_row =
            |value: f64| value.fract() == 0.0 && (0.0..rows.max(2) as f64).contains(&value);
        let values =
            self.into_column(column, is_row, |value| Problem::NoSuchRow { value, rows })?;
        // With one or two rows, a list of them all would look like a mask.
        if rows > 2 && values.len() == rows && values.iter().all(|&value| value <= 1.0) {
            return Ok((0..rows).filter(|&row| values[row] == 1.0).collect());
        }
        Ok(values.into_iter().map(|value| value as usize).collect())
    }

    /// Each row's radius, from this column.
    pub fn into_radii<T: Float>(self, column: &str) -> Result<Vec<T>, Error> {
        let radii = self.into_column(column, |radius| radius >= 0.0, Problem::NegativeRadius)?;
        Ok(radii.into_iter().map(T::from_f64).collect())
    }

    /// The numbers in one column, or the `problem` with the first that is not valid.
    fn into_column(
        self,
        name: &str,
        is_valid: impl Fn(f64) -> bool,
        problem: impl Fn(f64) -> Problem,
    ) -> Result<Vec<f64>, Error> {
        let column = Names::new(&self.origin).find(name)?;
        let features = vec![self.origin.reference(column)];
        let data = self.select(&Selection { features, ..Selection::default() })?;
        let origin = data.table.origin.clone();
        let values = data.into_points::<f64>()?.0.as_slice().to_vec();
        match values.iter().position(|&value| !is_valid(value)) {
            None => Ok(values),
            Some(row) => {
                let place = origin.place(Some(origin.row(row)), Some(column));
                Err(Error { place, problem: problem(values[row]) })
            }
        }
    }
}
