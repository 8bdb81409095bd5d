use knn_metric::{Float, Points};

use super::rows::{Rows, extent, partition};

/// Where a [`BucketKdTree`](crate::BucketKdTree) parts a node's rows. It never changes an answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SplitRule {
    /// At the median of the axis along which they spread most (Friedman, Bentley and Finkel).
    #[default]
    WidestSide,
    /// At the median, taking the axes in turn (Bentley).
    AxesInTurn,
    /// Across the middle of their cell's longest side, or at the nearest row if that would leave
    /// one part empty (Maneewongvatana and Mount). Cells stay fat, and the tree may grow deep.
    SlidingMidpoint,
}

/// From this depth on every split is at a median, which bounds the depth on any data.
const DEEPEST_MIDPOINT: usize = 64;
/// No node of any tree is this deep.
pub(super) const MAX_DEPTH: usize = DEEPEST_MIDPOINT + u32::BITS as usize;

/// A node's axis, and the number of rows in its lower part.
pub(crate) type Split = [u32; 2];

/// Puts rows in a bucketed tree's order.
pub(super) struct Splitter<'p, T: Float> {
    points: &'p Points<T>,
    leaf_size: usize,
    rule: SplitRule,
    /// The sides of the current node's cell.
    cell: Vec<(f64, f64)>,
    splits: Vec<Split>,
}

impl<'p, T: Float> Splitter<'p, T> {
    /// Orders the rows, and returns the splits: each node's, then those in its lower and upper part.
    pub fn run(rows: &'p mut Rows<T>, rule: SplitRule) -> Vec<Split> {
        let (points, leaf_size) = (&rows.points, rows.leaf_size);
        let cell = sides(&rows.order, points);
        let mut splitter = Self { points, leaf_size, rule, cell, splits: Vec::new() };
        splitter.divide(&mut rows.order, 0);
        splitter.splits
    }

    fn divide(&mut self, rows: &mut [u32], depth: usize) {
        if rows.len() <= self.leaf_size {
            return;
        }
        let (axis, cut) = self.choose(rows, depth);
        let coordinate = |row: u32| self.points.row(row as usize)[axis].to_f64();
        // If no row is below the cut, those that are on it make the lower part.
        let count = |cut| match rows.iter().filter(|&&row| coordinate(row) < cut).count() {
            0 => rows.iter().filter(|&&row| coordinate(row) == cut).count(),
            below => below,
        };
        let lower = cut.map_or(rows.len() / 2, count);
        let [_, (median, _)] = partition(rows, lower, coordinate);
        self.splits.push([axis as u32, lower as u32]);

        let (low, high) = self.cell[axis];
        let cut = cut.unwrap_or(median);
        let (first, second) = rows.split_at_mut(lower);
        for (part, side) in [(first, (low, cut)), (second, (cut, high))] {
            self.cell[axis] = side;
            self.divide(part, depth + 1);
        }
        self.cell[axis] = (low, high);
    }

    /// The axis, and where to cut it unless at the median. A cut is within the rows' spread.
    fn choose(&self, rows: &[u32], depth: usize) -> (usize, Option<f64>) {
        if self.rule == SplitRule::AxesInTurn {
            return (depth % self.cell.len(), None);
        }
        let spread = sides(rows, self.points);
        let slides = self.rule == SplitRule::SlidingMidpoint && depth < DEEPEST_MIDPOINT;
        let sides = if slides { &self.cell } else { &spread };
        let length = |axis: usize| sides[axis].1 - sides[axis].0;
        let varying = (0..spread.len()).filter(|&axis| spread[axis].0 < spread[axis].1);
        match varying.max_by(|&a, &b| length(a).total_cmp(&length(b))) {
            Some(axis) if slides => {
                let middle = sides[axis].0.midpoint(sides[axis].1);
                (axis, Some(middle.clamp(spread[axis].0, spread[axis].1)))
            }
            axis => (axis.unwrap_or(0), None),
        }
    }
}

/// The smallest box around some rows.
fn sides<T: Float>(rows: &[u32], points: &Points<T>) -> Vec<(f64, f64)> {
    let side =
        |axis: usize| extent(rows.iter().map(|&row| points.row(row as usize)[axis].to_f64()));
    (0..points.dimension()).map(side).collect()
}
