//! Finds the rows that a query's sketch cannot rule out.
//!
//! ```text
//! stack = [root]
//! while a child can be popped from the stack:
//!     if it has come to be out of reach, skip it
//!     if it is a node, push its children that are within reach, the nearest last
//!     if it is a leaf, measure each of its rows that is within reach, which may shorten the reach
//! ```
//!
//! A box or a row is *within reach* if its estimate, less the slack, is at most the reach times the
//! columns that it shares with the query. `sketch.rs` shows why that loses nothing.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::build::{Child, Lanes, Nodes};
use super::sketch::Query;
use crate::simd::{InstructionSet, LANES, bits, dispatch, first_lanes, kernel, set_bits};

/// Gives `measure` each row that may be within reach. That returns the new reach.
pub(super) fn walk(
    set: InstructionSet,
    layout: &Nodes,
    query: &Query,
    reach: f32,
    measure: &mut dyn FnMut(u32) -> f32,
) {
    dispatch!(set, simd => kernel!(simd, walk_with(simd, layout, query, reach, measure)));
}

#[inline(always)]
fn walk_with<S: Simd>(
    simd: S,
    layout: &Nodes,
    query: &Query,
    mut reach: f32,
    measure: &mut dyn FnMut(u32) -> f32,
) {
    let (width, columns) = (layout.width, (query.plain.len() + query.capped.len()) as f32);
    // Each child is kept with the least reach that it is within.
    let mut stack = Vec::with_capacity(4 * LANES);
    stack.push((f32::NEG_INFINITY, Child::Node(0)));

    while let Some((needed, child)) = stack.pop() {
        match child {
            _ if needed > reach => {}
            Child::Node(position) => {
                let node = &layout.nodes[position as usize];
                let sums =
                    box_estimates(simd, &layout.boxes[position as usize * width..][..width], query);
                let shared = f32x16::from_slice(simd, &node.most_columns).min(columns);
                let needed = needed_reach(simd, sums, shared, query);
                let within = bits(needed.simd_le(reach)) & first_lanes(node.children.len());
                let (needed, start): ([f32; LANES], _) = (needed.into(), stack.len());
                // A child that has none of the query's columns is infinitely far, whatever its box.
                let sharing = query.columns().fold(0, |all, at| all | node.children_with[at]);
                for lane in set_bits(within) {
                    let needed =
                        if sharing >> lane & 1 == 1 { needed[lane] } else { f32::INFINITY };
                    stack.push((needed, node.children[lane]));
                }
                stack[start..].sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            }
            Child::Leaf(position) => {
                let values = &layout.values[position as usize * width..][..width];
                let sums = row_estimates(simd, values, query);
                // Most leaves are ruled out even if each row has all of the query's columns.
                let least = sums[0].min(sums[1]);
                if bits(least.simd_gt(reach * columns + query.slack)) == first_lanes(LANES) {
                    continue;
                }
                let (rows, count) = &layout.leaves[position as usize];
                for group in 0..2 {
                    let shared = shared_columns(simd, values, group, query);
                    let needed = needed_reach(simd, sums[group], shared, query);
                    let lanes = first_lanes((*count as usize).saturating_sub(group * LANES));
                    let within = bits(needed.simd_le(reach)) & lanes;
                    let needed: [f32; LANES] = needed.into();
                    for lane in set_bits(within) {
                        if needed[lane] <= reach {
                            reach = measure(rows[group * LANES + lane]);
                        }
                    }
                }
            }
        }
    }
}

/// The least reach that each lane is within. It is infinite where no column is shared.
#[inline(always)]
fn needed_reach<S: Simd>(simd: S, sums: f32x16<S>, shared: f32x16<S>, query: &Query) -> f32x16<S> {
    shared.simd_gt(0.0).select((sums - query.slack) / shared, f32x16::splat(simd, f32::INFINITY))
}

/// The estimates of the nearest points of a node's boxes.
#[inline(always)]
fn box_estimates<S: Simd>(simd: S, boxes: &[Lanes], query: &Query) -> f32x16<S> {
    let mut sums = f32x16::splat(simd, 0.0);
    for &(column, value) in &query.plain {
        let gaps = box_gaps(simd, &boxes[column], value);
        sums = gaps.mul_add(gaps, sums);
    }
    for &(column, value, cap) in &query.capped {
        let gaps = box_gaps(simd, &boxes[column], value).abs().min(cap);
        sums = gaps.mul_add(gaps, sums);
    }
    sums
}

#[inline(always)]
fn box_gaps<S: Simd>(simd: S, Lanes([lows, highs]): &Lanes, value: f32) -> f32x16<S> {
    f32x16::from_slice(simd, lows).max(f32x16::from_slice(simd, highs).min(value)) - value
}

/// The estimates of a leaf's rows.
#[inline(always)]
fn row_estimates<S: Simd>(simd: S, values: &[Lanes], query: &Query) -> [f32x16<S>; 2] {
    let mut sums = [f32x16::splat(simd, 0.0); 2];
    for &(column, value) in &query.plain {
        for group in 0..2 {
            let gaps = row_gaps(simd, &values[column].0[group], value);
            sums[group] = gaps.mul_add(gaps, sums[group]);
        }
    }
    for &(column, value, cap) in &query.capped {
        for group in 0..2 {
            let gaps = row_gaps(simd, &values[column].0[group], value).abs().min(cap);
            sums[group] = gaps.mul_add(gaps, sums[group]);
        }
    }
    sums
}

/// The gaps in one column, which are 0 where a row lacks it.
#[inline(always)]
fn row_gaps<S: Simd>(simd: S, values: &[f32; LANES], value: f32) -> f32x16<S> {
    let gaps = f32x16::from_slice(simd, values) - value;
    gaps.simd_eq(gaps).select(gaps, f32x16::splat(simd, 0.0))
}

/// How many of the query's columns each row has, in one group of a leaf.
#[inline(always)]
fn shared_columns<S: Simd>(simd: S, values: &[Lanes], group: usize, query: &Query) -> f32x16<S> {
    let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
    let mut counts = zero;
    for column in query.columns() {
        let cells = f32x16::from_slice(simd, &values[column].0[group]);
        counts += cells.simd_eq(cells).select(one, zero);
    }
    counts
}
