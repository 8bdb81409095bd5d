//! Measures how well a column's missing cells can be filled, on cells whose values are known.

use knn_index::{Float, Neighbors, Points, Progress};

use super::Imputer;
use super::donors::nearest_sharing;
use crate::error::Error;
use crate::prepare::median;

/// The errors on some hidden cells of one column. For numbers, an error is the mean absolute
/// difference. For categories, it is the fraction that are wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// The number of cells that were hidden.
    pub hidden: usize,
    /// The error of filling them from their donors.
    pub error: f64,
    /// The error of filling them with the column's median, or its commonest category.
    pub baseline: f64,
}

impl<T: Float> Imputer<T> {
    /// Hides evenly spaced cells of a column, at `most` this many and one at a time, and fills each
    /// from the other rows. A thousand give the error to a few percent.
    /// There is no trial if there is no such column, or if fewer than two rows have it.
    ///
    /// If the cells that are really missing are unlike the others, their error may be larger.
    pub fn trial(
        &self,
        column: usize,
        most: usize,
        progress: &Progress,
    ) -> Result<Option<Trial>, Error> {
        let Some(&present @ 2..) = self.present.get(column) else { return Ok(None) };
        let having = Vec::from_iter((0..self.table.len()).filter(|&row| self.has(row, column)));
        let hidden = most.clamp(1, present);
        let rows = Vec::from_iter((0..hidden).map(|at| having[at * present / hidden]));
        let mut cells = self.points.select(&rows)?.as_slice().to_vec();
        cells.chunks_exact_mut(self.table.width()).for_each(|row| row[column] = T::MAX);
        let queries = Points::new(cells, self.table.width())?;

        let (mut donors, wanted) = (Neighbors::default(), self.wanted());
        let search = nearest_sharing(wanted + 1, progress);
        self.search_column(column, &queries, search, &mut |at, list| {
            donors.push(list.filter(|donor| donor.row != rows[at]).take(wanted));
        })?;
        let filled = self.combine(column, &donors)?;

        let is_category = self.categories(column).is_some();
        let middle = median(self.table.column(column)).filter(|_| !is_category);
        let usual = middle.unwrap_or_else(|| self.usual(column));
        let error = |guess: &dyn Fn(usize) -> f64| {
            let difference =
                |at: usize| (guess(at) - self.table.row(rows[at])[column].to_f64()).abs();
            let errors = (0..hidden)
                .map(|at| if is_category { difference(at).min(1.0) } else { difference(at) });
            errors.sum::<f64>() / hidden as f64
        };
        Ok(Some(Trial { hidden, error: error(&|at| filled[at]), baseline: error(&|_| usual) }))
    }
}
