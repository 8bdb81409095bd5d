//! Arranges the rows' sketches in a tree.
//!
//! A run of rows is split in two again and again, by its widest column. If enough of its rows lack
//! that column, they are parted from the others, since a box bounds a column only if all its rows
//! have it. Otherwise the run is halved at its median. A node is made of up to sixteen such runs.

use std::ops::Range;

use knn_metric::Error as MetricError;

use crate::error::Error;
use crate::simd::{Column, LANES};

/// The most rows in a leaf.
pub(super) const LEAF: usize = 2 * LANES;
/// Fewer rows than this are not parted from the others, since they would leave a leaf mostly empty.
const FEWEST_PARTED: usize = LEAF / 2;
/// A split is chosen on about this many of a run's rows.
const SAMPLE: usize = 64;

/// The nodes and the leaves. The root is the first node.
#[derive(Clone, Debug, Default)]
pub(super) struct Nodes {
    pub width: usize,
    pub nodes: Vec<Node>,
    /// For each node and each column, its children's least values and then their greatest. They are
    /// infinite where a child has a row that lacks the column.
    pub boxes: Vec<Lanes>,
    /// For each leaf and each column, its rows' values. A missing value or row is NaN.
    pub values: Vec<Lanes>,
    /// For each leaf, its rows and their number.
    pub leaves: Vec<([u32; LEAF], u32)>,
}

/// Two groups of lanes, which start on a cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Lanes(pub Column<f32>);

#[derive(Clone, Debug, Default)]
pub(super) struct Node {
    pub children: Vec<Child>,
    /// For each child, the most columns that any of its rows has.
    pub most_columns: [f32; LANES],
    /// For each column, a bit for each child in which some row has that column.
    pub children_with: Vec<u16>,
}

/// A position in the list of nodes, or in that of leaves.
#[derive(Clone, Copy, Debug)]
pub(super) enum Child {
    Node(u32),
    Leaf(u32),
}

/// The box around some rows, and the most columns that any of them has.
struct Extent {
    bounds: Vec<(f32, f32)>,
    most_columns: f32,
    /// Whether any of the rows has each column.
    has: Vec<bool>,
}

impl Nodes {
    /// Arranges `sketches`, which lie row after row and have a column for each of the `caps`.
    pub fn new(sketches: &[f32], caps: &[f32]) -> Result<Self, Error> {
        let (width, rows) = (caps.len(), sketches.len() / caps.len());
        let mut builder = Builder {
            sketches,
            caps,
            order: (0..rows as u32).collect(),
            keys: Vec::new(),
            layout: Self { width, ..Self::default() },
        };
        builder.node(0..rows, 0)?;
        Ok(builder.layout)
    }

    pub fn bytes(&self) -> usize {
        let of_node = LANES * size_of::<Child>() + self.width * size_of::<u16>();
        let children = self.nodes.len() * of_node;
        let lanes = size_of_val(&*self.boxes) + size_of_val(&*self.values);
        size_of_val(&*self.nodes) + children + lanes + size_of_val(&*self.leaves)
    }
}

struct Builder<'a> {
    sketches: &'a [f32],
    caps: &'a [f32],
    /// The rows, which each split reorders within its run.
    order: Vec<u32>,
    /// Working memory for a split: each row with its value in the column that decides.
    keys: Vec<(f32, u32)>,
    layout: Nodes,
}

impl Builder<'_> {
    /// Adds a node for a run, at this depth, and all that is below it.
    fn node(&mut self, run: Range<usize>, depth: usize) -> Result<(Child, Extent), Error> {
        let (width, position) = (self.caps.len(), self.layout.nodes.len());
        self.layout.nodes.push(Node { children_with: vec![0; width], ..Node::default() });
        extend(&mut self.layout.boxes, width, 0.0)?;

        let mut runs = vec![run];
        while let Some(longest) = (0..runs.len()).max_by_key(|&at| runs[at].len())
            && runs[longest].len() > LEAF
            && runs.len() < LANES
        {
            let run = runs[longest].clone();
            let middle = run.start + self.split(run.clone(), depth);
            runs.splice(longest..=longest, [run.start..middle, middle..run.end]);
        }

        let mut whole = Extent::empty(width);
        for (lane, run) in runs.into_iter().enumerate() {
            let (child, extent) =
                if run.len() > LEAF { self.node(run, depth + 1)? } else { self.leaf(run)? };
            let node = &mut self.layout.nodes[position];
            node.children.push(child);
            node.most_columns[lane] = extent.most_columns;
            let boxes = &mut self.layout.boxes[position * width..][..width];
            for (Lanes([lows, highs]), &(low, high)) in boxes.iter_mut().zip(&extent.bounds) {
                lows[lane] = low;
                highs[lane] = high;
            }
            for (column, &has) in extent.has.iter().enumerate() {
                node.children_with[column] |= u16::from(has) << lane;
                whole.has[column] |= has;
            }
            whole.include(extent.bounds.into_iter(), extent.most_columns);
        }
        Ok((Child::Node(position as u32), whole))
    }

    fn leaf(&mut self, run: Range<usize>) -> Result<(Child, Extent), Error> {
        let (width, position) = (self.caps.len(), self.layout.leaves.len());
        extend(&mut self.layout.values, width, f32::NAN)?;
        let (mut rows, mut extent) = ([0; LEAF], Extent::empty(width));
        for (lane, &row) in self.order[run.clone()].iter().enumerate() {
            let sketch = &self.sketches[row as usize * width..][..width];
            rows[lane] = row;
            for (column, &value) in self.layout.values[position * width..].iter_mut().zip(sketch) {
                column.0.as_flattened_mut()[lane] = value;
            }
            let everywhere = (f32::NEG_INFINITY, f32::INFINITY);
            let bounds = sketch.iter().map(|&at| if at.is_nan() { everywhere } else { (at, at) });
            extent.include(bounds, sketch.iter().filter(|value| !value.is_nan()).count() as f32);
            extent.has.iter_mut().zip(sketch).for_each(|(has, value)| *has |= !value.is_nan());
        }
        self.layout.leaves.push((rows, run.len() as u32));
        Ok((Child::Leaf(position as u32), extent))
    }

    /// Reorders a run of more than a leaf's rows, and returns the length of its first part.
    fn split(&mut self, run: Range<usize>, depth: usize) -> usize {
        /// Parting may take few rows off a run, so it stops here, which keeps the tree shallow.
        const DEEPEST_PARTING: usize = 12;
        let column = self.widest(run.clone());
        let (rows, width) = (&mut self.order[run], self.caps.len());
        self.keys.clear();
        self.keys
            .extend(rows.iter().map(|&row| (self.sketches[row as usize * width + column], row)));

        let present = self.keys.iter().filter(|key| !key.0.is_nan()).count();
        let parts = present.min(rows.len() - present) >= FEWEST_PARTED && depth < DEEPEST_PARTING;
        let first = if parts { present } else { (rows.len() / 2).next_multiple_of(LEAF) };
        // The sketches' NaN sorts after every number.
        self.keys.select_nth_unstable_by(first, |a, b| a.0.total_cmp(&b.0));
        rows.iter_mut().zip(&self.keys).for_each(|(row, key)| *row = key.1);
        first
    }

    /// The column in which a sample of the run's rows are farthest from each other.
    fn widest(&self, run: Range<usize>) -> usize {
        let width = self.caps.len();
        let sample = self.order[run.clone()].iter().step_by(run.len().div_ceil(SAMPLE));
        let sample =
            Vec::from_iter(sample.map(|&row| &self.sketches[row as usize * width..][..width]));
        let mut spreads = vec![0.0; width];
        // An earlier split may have left neighbours in the order alike, so distant ones are paired.
        for (a, b) in sample.iter().zip(&sample[sample.len() / 2..]) {
            for column in 0..width {
                let gap = (a[column] - b[column]).abs();
                spreads[column] += if gap.is_nan() { 0.0 } else { gap.min(self.caps[column]) };
            }
        }
        (0..width).max_by(|&a, &b| f32::total_cmp(&spreads[a], &spreads[b])).unwrap_or(0)
    }
}

impl Extent {
    fn empty(width: usize) -> Self {
        let bounds = vec![(f32::INFINITY, f32::NEG_INFINITY); width];
        Self { bounds, most_columns: 0.0, has: vec![false; width] }
    }

    fn include(&mut self, bounds: impl Iterator<Item = (f32, f32)>, columns: f32) {
        for (ours, (low, high)) in self.bounds.iter_mut().zip(bounds) {
            *ours = (ours.0.min(low), ours.1.max(high));
        }
        self.most_columns = self.most_columns.max(columns);
    }
}

/// Appends this many columns in which every lane has `value`.
fn extend(list: &mut Vec<Lanes>, columns: usize, value: f32) -> Result<(), Error> {
    let bytes = columns * size_of::<Lanes>();
    list.try_reserve(columns).map_err(|_| MetricError::OutOfMemory { bytes })?;
    list.resize(list.len() + columns, Lanes([[value; LANES]; 2]));
    Ok(())
}
