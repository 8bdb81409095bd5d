use std::ops::Range;

use crate::simd::LANES;

/// The rows in a leaf: two groups of lanes.
pub const LEAF: usize = 2 * LANES;
/// The binary splits that one node spans.
const SPLITS: u32 = LANES.ilog2();
/// The most levels of nodes, for 2^32 rows.
pub(super) const MAX_LEVELS: usize = 7;

/// Where everything is in a tree, which follows from its number of rows alone.
///
/// Halving `depth` times gives 2^depth *slots*, over which the leaves are spread evenly: more than
/// half the slots hold one. Every leaf but the last is full. Four halvings make one *node* with 16
/// children; the root takes what is left over. Nodes are numbered level by level, and the slots
/// carry on that numbering.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub rows: usize,
    pub leaves: usize,
    pub depth: u32,
    /// The levels of nodes, at least one.
    pub levels: u32,
    pub nodes: usize,
    root_children: usize,
}

impl Shape {
    pub fn new(rows: usize) -> Self {
        let leaves = rows.div_ceil(LEAF);
        let depth = leaves.next_power_of_two().ilog2();
        let levels = depth.div_ceil(SPLITS).max(1);
        let root_children = 1 << (depth - (levels - 1) * SPLITS);
        let mut shape = Self { rows, leaves, depth, levels, nodes: 0, root_children };
        shape.nodes = shape.first_of_level(levels);
        shape
    }

    /// The first leaf in `slot` or after it.
    #[inline(always)]
    pub fn leaf(&self, slot: usize) -> usize {
        ((slot as u64 * self.leaves as u64) >> self.depth) as usize
    }

    /// The middle of these slots, and the number of rows that the leaves before it have room for.
    #[inline(always)]
    pub fn halve(&self, slots: &Range<usize>) -> (usize, usize) {
        let middle = slots.start + slots.len() / 2;
        (middle, (self.leaf(middle) - self.leaf(slots.start)) * LEAF)
    }

    /// The slot that holds `leaf`.
    pub fn slot(&self, leaf: usize) -> usize {
        ((leaf as u64 + 1) << self.depth).div_ceil(self.leaves as u64) as usize - 1
    }

    /// The node that has this node or slot as a child.
    pub fn parent(&self, child: usize) -> usize {
        (child + LANES - 1 - self.root_children) / LANES
    }

    /// The child in lane 0 of `node`.
    #[inline(always)]
    pub fn first_child(&self, node: usize) -> usize {
        (node * LANES + self.root_children).max(LANES) - (LANES - 1)
    }

    /// The first node this many levels below the root.
    pub fn first_of_level(&self, level: u32) -> usize {
        (0..level).fold(0, |node, _| self.first_child(node))
    }

    /// The number of rows under a child that is this many levels above the slots.
    #[inline(always)]
    pub fn rows_under(&self, child: usize, height: usize) -> usize {
        let first_slot = (0..height).fold(child, |node, _| self.first_child(node)) - self.nodes;
        let rows_before = |slot| (self.leaf(slot) * LEAF).min(self.rows);
        rows_before(first_slot + (1 << (height as u32 * SPLITS))) - rows_before(first_slot)
    }

    /// How many lanes of `node` stand for a child.
    pub fn children(&self, node: usize) -> usize {
        if node == 0 { self.root_children } else { LANES }
    }
}
