use knn_metric::{Float, Points};

use super::entries;
use super::entries::Entry;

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
pub(super) type Split = [u32; 2];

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
    /// The order of the rows, and the splits: each node's, then those in its lower and upper part.
    pub fn run(
        points: &'p Points<T>,
        leaf_size: usize,
        rule: SplitRule,
    ) -> (Vec<Entry<T>>, Vec<Split>) {
        let mut order = entries::all(points);
        let cell = sides(&order, points);
        let mut splitter = Self { points, leaf_size, rule, cell, splits: Vec::new() };
        splitter.divide(&mut order, 0);
        (order, splitter.splits)
    }

    fn divide(&mut self, entries: &mut [Entry<T>], depth: usize) {
        if entries.len() <= self.leaf_size {
            return;
        }
        let (axis, cut) = self.choose(entries, depth);
        entries::key_by(entries, self.points, |point| point[axis]);
        let count = |cut| match entries.iter().filter(|entry| entry.key.to_f64() < cut).count() {
            0 => entries.iter().filter(|entry| entry.key.to_f64() == cut).count(),
            below => below,
        };
        let lower = cut.map_or(entries.len() / 2, count);
        entries::select(entries, lower);
        self.splits.push([axis as u32, lower as u32]);

        let (low, high) = self.cell[axis];
        let cut = cut.unwrap_or(entries[lower].key.to_f64());
        let (first, second) = entries.split_at_mut(lower);
        for (part, side) in [(first, (low, cut)), (second, (cut, high))] {
            self.cell[axis] = side;
            self.divide(part, depth + 1);
        }
        self.cell[axis] = (low, high);
    }

    /// The axis, and where to cut it unless at the median. A cut is within the rows' spread.
    fn choose(&self, entries: &[Entry<T>], depth: usize) -> (usize, Option<f64>) {
        if self.rule == SplitRule::AxesInTurn {
            return (depth % self.cell.len(), None);
        }
        let spread = sides(entries, self.points);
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
fn sides<T: Float>(entries: &[Entry<T>], points: &Points<T>) -> Vec<(f64, f64)> {
    let mut sides = vec![(f64::INFINITY, f64::NEG_INFINITY); points.dimension()];
    for entry in entries {
        for ((low, high), value) in sides.iter_mut().zip(points.row(entry.row as usize)) {
            (*low, *high) = (low.lesser(value.to_f64()), high.greater(value.to_f64()));
        }
    }
    sides
}
