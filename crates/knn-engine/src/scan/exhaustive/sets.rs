//! Rows as sets, at one bit a column: all that Jaccard distance sees of any row, and Hamming distance
//! of rows of zeros and ones.
//!
//! Measured gain: 16 times under Hamming and 87 times under Jaccard distance, on the signs of MiniLM.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u8x64, u32x16};
use knn_metric::space::Space;
use knn_metric::{Buffer, BuiltinMetric, Float, Points};

use crate::error::Error;
use crate::parallel;
use crate::simd::bytes::{dot, widen};
use crate::simd::estimate::WIDEST;
use crate::simd::{Column, LANES, Lanes, Real};

/// The rows in a block of the exhaustive scan.
pub(crate) const ROWS: usize = 2 * LANES;
const BITS: usize = u32::BITS as usize;
/// Each byte of a word keeps its own count, which cannot overflow within this many words.
const WORDS_PER_BYTE: usize = 255 / 8;

/// For each block of 32 rows, one word of each row after another.
#[derive(Clone, Debug)]
pub(crate) struct Sets {
    blocks: Buffer<Column<u32>>,
    width: usize,
    jaccard: bool,
}

/// A query's set. Unless it `is_exact`, as for a query of other values than 0 and 1 under Hamming
/// distance, it only gives lower bounds.
pub(crate) struct Set {
    words: Vec<u32>,
    pub is_exact: bool,
}

impl Sets {
    /// Packs the rows, if the metric's distances follow from their sets alone.
    pub fn build<T: Float>(space: &Space<T>, points: &Points<T>) -> Result<Option<Self>, Error> {
        let jaccard = match space.entered_metric().filter(|_| space.width() <= WIDEST) {
            Some(BuiltinMetric::Jaccard) => true,
            Some(BuiltinMetric::Hamming) if points.rows().take(ROWS).all(is_binary) => false,
            _ => return Ok(None),
        };
        let (width, depth) = (points.dimension(), points.dimension().div_ceil(BITS));
        let mut blocks = Buffer::<Column<u32>>::zeroed(points.len().div_ceil(ROWS) * depth)?;
        let job = parallel::chunk_len(ROWS * width / 8);
        let jobs = blocks.chunks_mut(job * depth).zip(points.as_slice().chunks(job * ROWS * width));
        let mut jobs: Vec<_> = jobs.map(|(blocks, values)| (blocks, values, true)).collect();
        parallel::for_each(&mut jobs, &|(blocks, values, whole)| {
            *whole = jaccard || is_binary(values);
            for (row, values) in values.chunks_exact(width).enumerate() {
                for (column, word) in blocks[row / ROWS * depth..].iter_mut().zip(words(values)) {
                    column.as_flattened_mut()[row % ROWS] = word;
                }
            }
        });
        Ok(jobs.iter().all(|job| job.2).then_some(Self { blocks, width, jaccard }))
    }

    pub fn of<T: Float>(&self, query: &[T]) -> Set {
        let query = &query[..self.width];
        Set { words: words(query).collect(), is_exact: self.jaccard || is_binary(query) }
    }

    /// The distances of the block of rows from `first` on. One division of two exact counts gives the
    /// bits of the metric's, which rounds to `f64` first.
    #[inline(always)]
    pub fn distances<S: Simd, T: Real>(
        &self,
        simd: S,
        first: usize,
        query: &Set,
    ) -> [T::Lanes<S>; 2] {
        let block = &self.blocks[first / ROWS * query.words.len()..];
        let in_one = count(
            simd,
            block,
            query,
            #[inline(always)]
            |rows, word| rows ^ word,
        );
        let mut wholes = [i32x16::splat(simd, self.width as i32); 2];
        if self.jaccard {
            let in_either = count(
                simd,
                block,
                query,
                #[inline(always)]
                |rows, word| rows | word,
            );
            wholes = [in_either[0].max(1), in_either[1].max(1)];
        }
        let mut distances = [T::Lanes::splat(simd, T::ZERO); 2];
        for i in 0..2 {
            distances[i] = floats::<S, T>(simd, in_one[i]).div(floats::<S, T>(simd, wholes[i]));
        }
        distances
    }

    pub fn memory(&self) -> usize {
        size_of_val(&*self.blocks)
    }
}

/// The size of the set that `combine` makes of each row of a block and the query.
#[inline(always)]
fn count<S: Simd>(
    simd: S,
    block: &[Column<u32>],
    query: &Set,
    combine: impl Fn(u32x16<S>, u32) -> u32x16<S>,
) -> [i32x16<S>; 2] {
    let zero = i32x16::splat(simd, 0);
    let mut totals = [zero; 2];
    for (words, columns) in query.words.chunks(WORDS_PER_BYTE).zip(block.chunks(WORDS_PER_BYTE)) {
        let mut bytes = [u8x64::splat(simd, 0); 2];
        for (&word, column) in words.iter().zip(columns) {
            for i in 0..2 {
                let bits = combine(u32x16::from_slice(simd, &column[i]), word);
                bytes[i] += bits.bitcast::<u8x64<S>>().count_ones();
            }
        }
        for i in 0..2 {
            totals[i] += widen(simd, dot(simd, zero, bytes[i], 0x0101_0101));
        }
    }
    totals
}

#[inline(always)]
fn floats<S: Simd, T: Real>(simd: S, counts: i32x16<S>) -> T::Lanes<S> {
    let (counts, mut floats) = (counts.to_array(), [T::ZERO; LANES]);
    for lane in 0..LANES {
        floats[lane] = T::from_f64(counts[lane].into());
    }
    T::Lanes::load(simd, &floats)
}

fn words<T: Float>(row: &[T]) -> impl Iterator<Item = u32> {
    row.chunks(BITS).map(|values| {
        let mut bytes = [0_u8; BITS];
        bytes.iter_mut().zip(values).for_each(|(byte, &value)| *byte = (value != T::ZERO).into());
        // Each column gets a bit of its own, though not in order.
        (0..).zip(bytemuck::cast::<_, [u32; 8]>(bytes)).fold(0, |word, (i, four)| word | four << i)
    })
}

fn is_binary<T: Float>(values: &[T]) -> bool {
    values.iter().fold(true, |all, &value| all & ((value == T::ZERO) | (value == T::from_f64(1.0))))
}
