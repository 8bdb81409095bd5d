use knn_index::Float;

use super::preparation::{Preparation, Step};
use crate::table::Table;

/// How many of one column's cells in some queries were unlike those in training.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Anomalies {
    /// The missing cells. A number was filled with the median.
    pub missing: usize,
    /// The categories that no training row had.
    pub unseen: usize,
    /// The numbers that are farther outside the training range than that range is wide.
    pub far_outside: usize,
}

impl std::ops::AddAssign for Anomalies {
    fn add_assign(&mut self, more: Self) {
        self.missing += more.missing;
        self.unseen += more.unseen;
        self.far_outside += more.far_outside;
    }
}

impl Preparation {
    /// The anomalies of each training column, which stands at its entry of `positions` in `queries`.
    pub fn anomalies<T: Float>(&self, queries: &Table<T>, positions: &[usize]) -> Vec<Anomalies> {
        if self.sparse.is_some() {
            return vec![Anomalies::default(); positions.len()];
        }
        let slots = self.slots_of(queries, positions);
        let mut counts = vec![Anomalies::default(); positions.len()];
        for row in queries.cells().chunks_exact(queries.width()) {
            for (column, count) in counts.iter_mut().enumerate() {
                let cell = row[positions[column]].to_f64();
                match &self.steps[column] {
                    _ if cell.is_nan() => count.missing += 1,
                    Step::Category(known) => {
                        count.unseen += usize::from(slots[column][cell as usize] == known.unseen());
                    }
                    Step::Number { range: Some((low, high)), .. } if low < high => {
                        let beyond = (low - cell).max(cell - high);
                        count.far_outside += usize::from(beyond > high - low);
                    }
                    Step::Number { .. } => {}
                }
            }
        }
        counts
    }
}
