//! Averages many columns of targets at once.
//!
//! Targets are stored column by column, so each neighbour's 500 targets would be 500 reads from all
//! over memory. A large batch amortizes a copy that holds them row by row.
//!
//! Measured gain in fitting and predicting: 1.4 times for 12 targets, and 8 times for 500.

use knn_index::{Buffer, Float};

use super::Predictions;
use super::average::Mean;
use super::neighborhood::{Cut, Neighborhood};
use crate::table::Targets;

/// Numeric targets, row after row.
#[derive(Debug)]
pub(super) struct WideTargets {
    values: Buffer<f64>,
    width: usize,
}

impl WideTargets {
    /// Fewer columns than this fill no more than one cache line a row.
    pub const LEAST_WIDTH: usize = 9;

    /// The copy, if there is memory for it.
    pub fn of(targets: &Targets) -> Option<Self> {
        /// These many rows of the copy stay in the cache while each column is written into them.
        const BLOCK: usize = 64;
        let width = targets.width();
        let mut values = Buffer::zeroed(targets.len() * width).ok()?;
        for (block, first) in values.chunks_mut(BLOCK * width).zip((0..).step_by(BLOCK)) {
            for column in 0..width {
                let rows = block.chunks_exact_mut(width);
                rows.zip(&targets.values(column)[first..])
                    .for_each(|(row, &value)| row[column] = value);
            }
        }
        Some(Self { values, width })
    }

    /// Appends the mean of each column at `cut`, with the bits that averaging it alone gives. The
    /// neighbours must be single rows that have no weights of their own.
    pub fn average<T: Float>(
        &self,
        neighborhood: &Neighborhood<T>,
        cut: &Cut,
        out: &mut Predictions,
    ) {
        let [nearer, tied] = [0..cut.tied.start, cut.tied.clone()].map(|entries| {
            let mut means = vec![Mean::default(); self.width];
            for entry in entries {
                let weight = neighborhood.weights[entry];
                let row = &self.values[neighborhood.entries[entry] * self.width..][..self.width];
                means
                    .iter_mut()
                    .zip(row)
                    .for_each(|(mean, value)| mean.add(weight * value, weight));
            }
            means
        });
        for (nearer, tied) in nearer.into_iter().zip(tied) {
            out.push_number(nearer.plus(tied, cut.fraction));
        }
    }
}
