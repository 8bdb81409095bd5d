//! One step in building a cover tree: choosing a node's centres, and sharing its rows among them.

use std::hint::select_unpredictable;

use knn_metric::space::Space;
use knn_metric::{Float, Points};

use crate::reference::entries::{self, Entry};
use crate::reference::leaf::LEAF;

/// The most centres that a node adds to its own. One vector computation measures them all.
const MOST_CENTRES: usize = LEAF;

/// A row's *owner* is the number of its nearest centre so far, or this if it has become one.
const IS_CENTRE: u8 = u8::MAX;
const OWNERS: usize = 1 << u8::BITS;

/// The rows under a centre, each keyed by its [distance](Space::entered_distance) from it.
pub(super) type Group<T> = Vec<Entry<T>>;

/// What becomes of a node's rows.
#[derive(Default)]
pub(super) struct Division<T> {
    /// The rows that stay in the node: its new centres, or all rows of a leaf.
    pub rows: Vec<u32>,
    /// The other rows, by their centre. Centre 0 is the node's own, and centre i + 1 is `rows[i]`.
    pub groups: Vec<(usize, Group<T>)>,
    pub calls: u64,
}

pub(super) struct Divider<'a, T: Float> {
    pub space: &'a Space<T>,
    pub points: &'a Points<T>,
    pub leaf_size: usize,
}

impl<T: Float> Divider<'_, T> {
    #[inline(always)]
    pub fn distance(&self, from: &[T], row: u32) -> T {
        let point = &self.points.as_slice()[row as usize * from.len()..][..from.len()];
        self.space.entered_distance(self.space.reduced_distance(from, point))
    }

    /// Adds centres until each row is within half the group's radius of one.
    pub fn divide(&self, mut group: Group<T>) -> Division<T> {
        let radius = entries::key_range(&group).1;
        // No centre can part rows that are all at the node's own.
        if group.len() <= self.leaf_size || radius == T::ZERO {
            let rows = group.iter().map(|entry| entry.row).collect();
            return Division { rows, ..Division::default() };
        }
        let (cover, rows) = (radius / T::from_f64(2.0), group.len());
        let (mut division, mut owners) = (Division::default(), vec![0; rows]);
        let (mut uncovered, mut doubtful) = (Vec::from_iter(0..rows as u32), vec![0; rows]);
        while division.rows.len() < MOST_CENTRES
            && let Some(at) = next_centre(&group, &mut uncovered, cover)
        {
            self.add_centre(at, &mut group, &mut owners, &mut doubtful, &mut division);
        }

        let mut sizes = [0; OWNERS];
        owners.iter().for_each(|&owner| sizes[usize::from(owner)] += 1);
        let sizes = &sizes[..=division.rows.len()];
        let mut groups = Vec::from_iter(sizes.iter().map(|&size| Group::with_capacity(size)));
        for (entry, owner) in group.into_iter().zip(owners).filter(|(_, it)| *it != IS_CENTRE) {
            groups[usize::from(owner)].push(entry);
        }
        for (centre, mut group) in groups.into_iter().enumerate() {
            // If the centres ran out, a group may be nearly as wide and as large as before. Halving
            // it keeps the tree shallow.
            if group.len() > self.leaf_size.max(rows / 2) && entries::key_range(&group).1 > cover {
                let middle = group.len() / 2;
                entries::select(&mut group, middle);
                division.groups.push((centre, group.split_off(middle)));
            }
            division.groups.extend((!group.is_empty()).then_some((centre, group)));
        }
        division
    }

    /// Makes the row `at` this place a centre, and gives it the rows that are nearer to it than to
    /// their owner. `doubtful` is working space, as long as the group.
    fn add_centre(
        &self,
        at: usize,
        group: &mut [Entry<T>],
        owners: &mut [u8],
        doubtful: &mut [u32],
        division: &mut Division<T>,
    ) {
        let (centre, owner) = (group[at], std::mem::replace(&mut owners[at], IS_CENTRE));
        let point = self.points.row(centre.row as usize);
        group[at].key = T::ZERO;

        // A row stays with its owner if it is within half the way from there to the new centre. That
        // saves calls where rows are many. Rounding may make it wrong, which changes only the shape.
        let mut safe = [T::ZERO; OWNERS];
        safe[usize::from(owner)] = centre.key / T::from_f64(2.0);
        if group.len() > 4 * division.rows.len() {
            for (safe, &other) in safe[1..].iter_mut().zip(&division.rows) {
                *safe = self.distance(point, other) / T::from_f64(2.0);
            }
            division.calls += division.rows.len() as u64;
        }

        // Listing the other rows first spares a branch that the processor could not predict.
        let mut count = 0;
        for (at, (entry, &owner)) in group.iter().zip(&*owners).enumerate() {
            doubtful[count] = at as u32;
            count += usize::from(entry.key > safe[usize::from(owner)]);
        }
        division.rows.push(centre.row);
        division.calls += count as u64;
        let number = division.rows.len() as u8;
        for &at in &doubtful[..count] {
            let (entry, owner) = (&mut group[at as usize], &mut owners[at as usize]);
            let distance = self.distance(point, entry.row);
            *owner = select_unpredictable(distance < entry.key, number, *owner);
            entry.key = entry.key.lesser(distance);
        }
    }
}

/// Drops the places that are now covered from `uncovered`, and picks one of the others. It goes by a
/// hash of the row's number, since the first would crowd the centres at one end of sorted rows, and
/// the farthest would favour outliers.
fn next_centre<T: Float>(group: &[Entry<T>], uncovered: &mut Vec<u32>, cover: T) -> Option<usize> {
    let mut left = 0;
    for i in 0..uncovered.len() {
        let at = uncovered[i];
        uncovered[left] = at;
        left += usize::from(group[at as usize].key > cover);
    }
    uncovered.truncate(left);
    let hash = |at: u32| u64::from(group[at as usize].row.wrapping_mul(0x9e37_79b9));
    let least = uncovered.iter().map(|&at| hash(at) << 32 | u64::from(at)).min()?;
    Some(least as u32 as usize)
}
