//! The shape that the ball tree and the vantage-point tree share.
//!
//! A node is a range of leaves, which is halved until single leaves are left. Every leaf but the last
//! is full. A node is numbered by where it is halved: node i parts leaf i from leaf i + 1.

use std::ops::Range;

use knn_engine::parallel;
use knn_metric::Float;

use super::rows::Rows;

/// The number and the halves of a node of two or more leaves.
#[inline]
pub(super) fn halve(leaves: &Range<usize>) -> (usize, [Range<usize>; 2]) {
    let middle = leaves.start + leaves.len() / 2;
    (middle - 1, [leaves.start..middle, middle..leaves.end])
}

/// Is given a node's rows and the size of its first half. It moves that half to the front, and returns
/// what the node keeps, with the calls of the metric that this took.
pub(super) type Divide<'a, T, N> = dyn Fn(&Rows<T>, &mut [u32], usize) -> (N, usize) + Sync + 'a;

impl<T: Float> Rows<T> {
    /// All the leaves, which make the root.
    pub fn leaves(&self) -> Range<usize> {
        0..self.order.len().div_ceil(self.leaf_size)
    }

    /// The positions in a range of leaves.
    #[inline]
    pub fn positions(&self, leaves: Range<usize>) -> Range<usize> {
        leaves.start * self.leaf_size
            ..self.order.len().min(leaves.end.saturating_mul(self.leaf_size))
    }

    /// The halves of every node, by its number.
    pub fn nodes(&self) -> Vec<[Range<usize>; 2]> {
        fn list(leaves: Range<usize>, nodes: &mut Vec<[Range<usize>; 2]>) {
            if leaves.len() > 1 {
                let (_, halves) = halve(&leaves);
                list(halves[0].clone(), nodes);
                nodes.push(halves.clone());
                list(halves[1].clone(), nodes);
            }
        }
        let mut nodes = Vec::new();
        list(self.leaves(), &mut nodes);
        nodes
    }

    /// Orders the rows by halving them again and again. Returns what each node keeps, by its number.
    pub(super) fn halve_all<N: Clone + Default + Send>(&mut self, divide: &Divide<T, N>) -> Vec<N> {
        let mut nodes = vec![(N::default(), 0); self.leaves().len().saturating_sub(1)];
        let mut order = std::mem::take(&mut self.order);
        self.halve_subtree(&mut order, &mut nodes, divide);
        self.order = order;
        self.build_calls += nodes.iter().map(|&(_, calls)| calls as u64).sum::<u64>();
        nodes.into_iter().map(|(node, _)| node).collect()
    }

    fn halve_subtree<N: Send>(
        &self,
        rows: &mut [u32],
        nodes: &mut [(N, usize)],
        divide: &Divide<T, N>,
    ) {
        /// About what it takes to fetch a row, measure it and move it.
        const STEPS_PER_ROW: usize = 32;
        if nodes.is_empty() {
            return;
        }
        let (root, _) = halve(&(0..nodes.len() + 1));
        let middle = (root + 1) * self.leaf_size;
        nodes[root] = divide(self, rows, middle);

        let steps = rows.len() * STEPS_PER_ROW;
        let (first, second) = rows.split_at_mut(middle);
        let (before, after) = nodes.split_at_mut(root);
        parallel::join(
            steps,
            || self.halve_subtree(first, before, divide),
            || self.halve_subtree(second, &mut after[1..], divide),
        );
    }

    /// One of `rows` that is far from the row `from`, and the calls that finding it took. It is the
    /// farthest of a sample, because the farthest of all would often be an outlier.
    pub(super) fn far_row(&self, rows: &[u32], from: u32) -> (u32, usize) {
        const SAMPLE: usize = 32;
        let sample = rows.iter().step_by(rows.len().div_ceil(SAMPLE).max(4));
        let distances = sample.map(|&row| (self.distance(self.point(from), row).to_f64(), row));
        let calls = distances.len();
        (distances.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(from, |(_, row)| row), calls)
    }
}
