//! The columns that set a row apart from its neighbours.

use knn_index::Float;

use super::Outliers;
use crate::prepare::common_unit;

/// A column in which a row differs from its neighbours.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cause<T> {
    /// Its position in the table.
    pub column: usize,
    /// Its share of the squared distance from the row to the middle of its neighbours, after scaling.
    pub share: f64,
    /// The lower median there, or the commonest category, of the neighbours that differ from the row.
    /// It is NaN if that is missing.
    pub usual: T,
}

impl<T: Float> Outliers<T> {
    /// The columns that have at least a tenth of the distance between a row and its neighbours, from
    /// the largest share down, or else the one that has the most. A row among its copies has none.
    pub fn causes(&self, row: usize) -> Vec<Cause<T>> {
        let group = self.copies.groups()[row] as usize;
        let others = self.neighbors[group * self.k..][..self.k].iter().filter(|&&it| it != group);
        let others = Vec::from_iter(others.map(|&other| self.copies.first_rows()[other]));

        let mut differences = vec![0.0; self.coordinates.len()];
        for &other in &others {
            let pairs = self.points.row(row).iter().zip(self.points.row(other));
            for ((sum, (&ours, &theirs)), &(_, cap)) in
                differences.iter_mut().zip(pairs).zip(&self.coordinates)
            {
                let difference = ours.to_f64() - theirs.to_f64();
                // Neighbours on both sides of a number cancel out, but categories have no sides.
                *sum += if cap.is_finite() { difference.abs().min(cap) } else { difference };
            }
        }
        let unit = common_unit(differences.iter().copied());
        let mut squares = vec![0.0; self.table.width()];
        for (difference, &(column, _)) in differences.iter().zip(&self.coordinates) {
            squares[column] += (difference / unit).powi(2);
        }

        let total: f64 = squares.iter().sum();
        let least = squares.iter().copied().fold(0.0, f64::max).min(total / 10.0);
        let cause = |(column, square): (usize, f64)| {
            let usual = || self.usual(row, &others, column);
            (square > 0.0 && square >= least).then(|| Cause {
                column,
                share: square / total,
                usual: usual(),
            })
        };
        let mut causes = Vec::from_iter(squares.into_iter().enumerate().filter_map(cause));
        causes.sort_by(|a, b| b.share.total_cmp(&a.share));
        causes
    }

    fn usual(&self, row: usize, others: &[usize], column: usize) -> T {
        let is_category = self.table.schema().columns[column].categories.is_some();
        let cell = |row: usize| self.table.row(row)[column].to_f64();
        let cells = others.iter().map(|&other| cell(other));
        let cells = cells.filter(|other| other.total_cmp(&cell(row)).is_ne());
        // A missing category is one more category, where a missing number says nothing.
        let mut cells = Vec::from_iter(cells.filter(|cell| is_category || !cell.is_nan()));
        cells.sort_unstable_by(f64::total_cmp);
        let usual = if is_category {
            let runs = cells.chunk_by(|a, b| a.total_cmp(b).is_eq());
            runs.rev().max_by_key(|run| run.len()).map(|run| &run[0])
        } else {
            cells.get(cells.len().saturating_sub(1) / 2)
        };
        T::from_f64(usual.copied().unwrap_or(f64::NAN))
    }
}
