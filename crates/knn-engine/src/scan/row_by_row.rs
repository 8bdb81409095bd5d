//! The scan without codes for one or two queries, which measures each row where it lies.
//!
//! The `exhaustive` scan first turns its rows into columns, which takes as long as several queries do.
//! Measured gain: 1.4 to 1.7 times from the rows to the answer, on SIFT, MiniLM and Fashion-MNIST.

use std::ops::Range;

use fearless_simd::Simd;
use knn_metric::space::StoredRows;

use super::distance::Geometry;
use super::pairs::measure;
use super::query::QueryState;
use crate::collect::{Goal, SLACK, narrow, sort};
use crate::simd::Real;

/// The limits are lowered after every run of this many rows.
const RUN: usize = 256;

/// Whether this many queries are answered sooner here, among rows of this width.
pub(super) fn is_quicker(queries: usize, width: usize) -> bool {
    queries <= (width / 128).min(2)
}

/// Answers the queries that are not done from these rows, starting from the limits that they have reached.
#[inline(never)]
pub(super) fn scan<S: Simd, T: Real>(
    simd: S,
    (points, geometry): (&StoredRows<T>, Geometry),
    rows: Range<usize>,
    goal: &Goal<T>,
    states: &mut [QueryState<T>],
) {
    let waiting = Vec::from_iter((0..states.len()).filter(|&number| !states[number].done));
    let (k, mut pairs, mut values_read) = (goal.k, Vec::new(), 0);
    for first in rows.clone().step_by(RUN) {
        let run = first as u32..rows.end.min(first + RUN) as u32;
        for row in run.filter(|&row| goal.allows(row)) {
            pairs.extend(waiting.iter().map(|&number| [row, number as u32]));
        }
        measure(simd, points, geometry, &mut pairs, states);
        for &number in &waiting {
            let state = &mut states[number];
            if state.found.len / 2 > k {
                state.found.reserve(SLACK);
                state.limit = narrow(simd, &mut state.found, k, k, state.limit);
            }
        }
        let has_enough = goal.takes_any_rows && waiting.iter().all(|&it| states[it].found.len >= k);
        if has_enough || goal.is_cancelled_after(RUN * points.width(), &mut values_read) {
            break;
        }
    }
    for number in waiting {
        states[number].found.reserve(SLACK);
        sort(simd, &mut states[number].found, k);
    }
}
