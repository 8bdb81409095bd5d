//! Builds the same tree as `build`, with less traffic to memory, if the rows are many and wide.
//!
//! Moving every column at every halving is quick only within the cache. So the first halvings move
//! nothing but row numbers, and read one value of each row where it lies. Once a subtree fits the
//! cache, its rows are fetched, and `build` finishes it. That also spares a second buffer as large as
//! the tree.

use std::ops::Range;

use fearless_simd::Simd;
use knn_metric::{Buffer, Points};

use super::build::{Subtree, choose_sides, divide, partition_rows, sampled, widest_axis};
use super::shape::Shape;
use crate::error::Error;
use crate::parallel;
use crate::simd::{LANES, Lanes, Real, kernel, load_first, prefetch, transpose};
use crate::structure::collect::NO_ROW;

/// This way breaks even at rows of 128 bytes and saves a quarter of the time at 256, so the threshold
/// lies between them.
const LEAST_ROW_BYTES: usize = 192;
/// A subtree of this many bytes stays in the cache together with its spare buffer.
const CACHED_BYTES: usize = 1 << 20;
/// In a smaller subtree, the sample that finds the widest side is most of the rows anyway.
const LEAST_ROWS: usize = 1024;

/// Whether these points are worth building in this way. The smallest build leaves it out.
#[inline(always)]
pub(super) fn suits<T: Real>(points: &Points<T>) -> bool {
    cfg!(feature = "all-indexes")
        && points.dimension() * size_of::<T>() >= LEAST_ROW_BYTES
        && !is_cached::<T>(points.len(), points.dimension())
}

fn is_cached<T>(rows: usize, width: usize) -> bool {
    rows <= LEAST_ROWS || rows * width * size_of::<T>() <= CACHED_BYTES
}

/// Fills `whole` with the leaves of all the points.
pub(super) fn build<S: Simd, T: Real>(
    simd: S,
    shape: &Shape,
    caps: &[T],
    points: &Points<T>,
    whole: Subtree<T>,
) -> Result<(), Error> {
    whole.rows.iter_mut().zip(0..).for_each(|(row, number)| *row = number);
    whole.rows[points.len()..].fill(NO_ROW);
    Builder { simd, shape, caps, points }.divide(0..1 << shape.depth, whole)
}

struct Builder<'b, S, T: Real> {
    simd: S,
    shape: &'b Shape,
    caps: &'b [T],
    points: &'b Points<T>,
}

impl<S: Simd, T: Real> Builder<'_, S, T> {
    /// Makes the leaves of `slots` in a subtree that has its row numbers, and no values yet.
    fn divide(&self, slots: Range<usize>, subtree: Subtree<T>) -> Result<(), Error> {
        let (len, width) = (subtree.rows.len(), self.points.dimension());
        if is_cached::<T>(len, width) {
            return self.finish(slots, subtree);
        }
        let (middle, left) = self.shape.halve(&slots);
        let axis = self.widest_axis(subtree.rows, subtree.values);

        // Until the values come, their place serves as working space.
        let (keys, scratch) = subtree.values.split_at_mut(len);
        let values = self.points.as_slice();
        for (key, &row) in keys.iter_mut().zip(&*subtree.rows) {
            *key = if row == NO_ROW { T::INFINITY } else { values[row as usize * width + axis] };
        }
        kernel!(self.simd, {
            let mut sides = Vec::new();
            choose_sides(self.simd, keys, left, scratch, &mut sides);
            let before = &mut bytemuck::cast_slice_mut(scratch)[..len];
            before.copy_from_slice(subtree.rows);
            partition_rows(self.simd, before, &sides, subtree.rows, left);
        });
        let (first, second) = subtree.split(left, width);
        let (mut first_result, mut second_result) = (Ok(()), Ok(()));
        parallel::join(
            || first_result = self.divide(slots.start..middle, first),
            || second_result = self.divide(middle..slots.end, second),
        );
        first_result.and(second_result)
    }

    /// The widest side of the same sample of `rows` that `build` would take.
    fn widest_axis(&self, rows: &[u32], scratch: &mut [T]) -> usize {
        let (full, step) = sampled(rows);
        let mut sample =
            Vec::from_iter(rows[..full].chunks(LANES).step_by(step).flatten().copied());
        let values = &mut scratch[..sample.len() * self.points.dimension()];
        self.fetch(&sample, values);
        kernel!(
            self.simd,
            widest_axis(self.simd, self.caps, &Subtree { values, rows: &mut sample })
        )
    }

    fn finish(&self, slots: Range<usize>, subtree: Subtree<T>) -> Result<(), Error> {
        let mut values = Buffer::zeroed(subtree.values.len())?;
        let mut rows = Buffer::zeroed(subtree.rows.len())?;
        rows.copy_from_slice(subtree.rows);
        let [from, to] =
            subtree.with_spare(Subtree { values: &mut values, rows: &mut rows }, &slots);
        self.fetch(from.rows, from.values);
        divide(self.simd, self.shape, self.caps, slots, from, to, &mut Vec::new());
        Ok(())
    }

    /// Copies these rows into `columns`, one column after another, in squares of 16 by 16.
    #[inline(never)]
    fn fetch(&self, rows: &[u32], columns: &mut [T]) {
        let (simd, values, width) = (self.simd, self.points.as_slice(), self.points.dimension());
        let columns = columns.as_chunks_mut::<LANES>().0;
        let groups = rows.as_chunks::<LANES>().0;
        kernel!(simd, {
            for (number, group) in groups.iter().enumerate() {
                let next = groups.get(number + 1).unwrap_or(group);
                for first in (0..width).step_by(LANES) {
                    let last = (first + LANES).min(width) - 1;
                    let mut square = [T::Lanes::splat(simd, T::INFINITY); LANES];
                    for i in 0..LANES {
                        if group[i] != NO_ROW {
                            square[i] = load_first(
                                simd,
                                &values[group[i] as usize * width + first..],
                                LANES,
                            );
                        }
                        if next[i] != NO_ROW {
                            prefetch(simd, &values[next[i] as usize * width + first]);
                            prefetch(simd, &values[next[i] as usize * width + last]);
                        }
                    }
                    for (axis, column) in (first..=last).zip(transpose(square)) {
                        columns[axis * groups.len() + number] = column.array();
                    }
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use knn_metric::Points;
    use rand::{RngExt, SeedableRng};

    use crate::kd_tree::build::build_by;
    use crate::simd::InstructionSet;

    #[test]
    fn it_builds_the_same_tree_as_moving_every_column() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(0);
        for (rows, width, levels) in [(9001, 100, 1000), (2049, 300, 3), (4096, 160, 1 << 20)] {
            let values = (0..rows * width).map(|_| random.random_range(0..levels) as f32);
            let points = Points::new(values.collect(), width).unwrap();
            for set in InstructionSet::available() {
                let [wide, plain] =
                    [true, false].map(|it| build_by(it, set, &points, &[]).unwrap());
                assert!(wide.rows == plain.rows && wide.values == plain.values, "{rows} rows");
            }
        }
    }
}
