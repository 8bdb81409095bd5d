//! Rows on their way into a tree's order.

use std::cmp::Ordering;

use knn_metric::{Float, Points};

use crate::parallel;

/// A row, with the finite key by which it is being sorted.
#[derive(Clone, Copy)]
pub(super) struct Entry<T> {
    pub key: T,
    pub row: u32,
}

/// Fewer rows than this are not worth handing to another thread.
const PARALLEL_ROWS: usize = 1 << 10;

pub(super) fn all<T: Float>(points: &Points<T>) -> Vec<Entry<T>> {
    (0..points.len() as u32).map(|row| Entry { key: T::ZERO, row }).collect()
}

/// Keys each row by a function of its point.
#[inline]
pub(super) fn key_by<T: Float>(
    entries: &mut [Entry<T>],
    points: &Points<T>,
    key: impl Fn(&[T]) -> T,
) {
    let (values, width) = (points.as_slice(), points.dimension());
    for entry in entries {
        entry.key = key(&values[entry.row as usize * width..][..width]);
    }
}

/// The least and the greatest key.
pub(super) fn key_range<T: Float>(entries: &[Entry<T>]) -> (T, T) {
    let widen = |(low, high): (T, T), it: &Entry<T>| (low.lesser(it.key), high.greater(it.key));
    entries.iter().fold((T::INFINITY, -T::INFINITY), widen)
}

/// Puts the entry of this place in sorted order there, with no larger key before it and no smaller
/// one after.
pub(super) fn select<T: Float>(entries: &mut [Entry<T>], place: usize) {
    let order = |a: &Entry<T>, b: &Entry<T>| a.key.partial_cmp(&b.key).unwrap_or(Ordering::Equal);
    entries.select_nth_unstable_by(place, order);
}

/// Works on both parts of a node of this many rows.
pub(super) fn both(rows: usize, first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
    if rows < PARALLEL_ROWS {
        first();
        second();
    } else {
        parallel::join(first, second);
    }
}

/// Runs each job of a quick pass over a tree of this many rows.
pub(super) fn each<J: Send>(
    rows: usize,
    jobs: impl Iterator<Item = J>,
    work: &(dyn Fn(&mut J) + Sync),
) {
    if rows < 8 * PARALLEL_ROWS {
        jobs.for_each(|mut job| work(&mut job));
    } else {
        parallel::for_each(&mut jobs.collect::<Vec<_>>(), work);
    }
}
