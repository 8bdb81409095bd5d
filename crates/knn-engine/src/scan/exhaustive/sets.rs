//! Rows as sets of bits: packed bytes under `hamming-bits`, any row under Jaccard distance, and rows of
//! zeros and ones under Hamming distance.
//!
//! Measured gain: 16 times under Hamming and 87 times under Jaccard distance, on the signs of MiniLM.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u32x16};
use knn_metric::space::{RowValues, Space, StoredRows, byte_of};
use knn_metric::{Buffer, BuiltinMetric, Float, NarrowPoints, NarrowType};

use super::bits::{
    LONGEST_ROW, TILE, count_by_planes, count_by_rows, cut_into_planes, in_row_order, plane_count,
    tables_of,
};
use super::block::{Block, ROWS, Source};
use super::can_stop;
use crate::collect::{Collector, Goal, Many};
use crate::error::Error;
use crate::parallel;
use crate::scan::tile::BLOCK;
use crate::simd::estimate::WIDEST;
use crate::simd::{LANES, Lanes, Real, kernel};

/// How a distance follows from the number of bits that differ.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// It is that number.
    Bits,
    /// It is their fraction of all columns.
    Hamming,
    /// It is their fraction of the columns that either set has.
    Jaccard,
}

/// The rows' bits, eight to a byte.
#[derive(Clone, Debug)]
pub(crate) struct Sets {
    packed: NarrowPoints,
    kind: Kind,
    /// Whether the bits are a copy, and not the rows as they came.
    is_copy: bool,
}

/// A query's set.
struct Set {
    bytes: Vec<u8>,
    size: u32,
    /// Under Hamming distance, a query of other values than 0 and 1 only gets lower bounds.
    is_exact: bool,
}

impl Sets {
    /// Packs the rows, if the metric's distances follow from their sets alone.
    pub fn build<T: Float>(space: &Space<T>, rows: &StoredRows<T>) -> Result<Option<Self>, Error> {
        let kind = match space.entered_metric().filter(|_| space.width() <= WIDEST) {
            Some(BuiltinMetric::HammingBits) => Kind::Bits,
            Some(BuiltinMetric::Jaccard) => Kind::Jaccard,
            Some(BuiltinMetric::Hamming) if is_binary(&rows.range(0..rows.len().min(ROWS))) => {
                Kind::Hamming
            }
            _ => return Ok(None),
        };
        if let (Kind::Bits, RowValues::Narrow(bytes)) = (kind, rows.values()) {
            return Ok(Some(Self { packed: bytes.clone(), kind, is_copy: false }));
        }
        let size = if kind == Kind::Bits { rows.width() } else { rows.width().div_ceil(8) };
        let mut bytes = Buffer::zeroed(rows.len() * size)?;
        let len = parallel::chunk_len(rows.width() / 8);
        let jobs = (0..).step_by(len).zip(bytes.chunks_mut(len * size));
        let mut jobs = Vec::from_iter(jobs.map(|(first, bytes)| (first, bytes, true)));
        parallel::for_each(&mut jobs, &|(first, bytes, is_exact)| {
            let mut buffer = Vec::new();
            for (row, out) in (*first..).zip(bytes.chunks_exact_mut(size)) {
                *is_exact &= pack(kind, rows.row(row, &mut buffer), out);
            }
        });
        if !jobs.iter().all(|&(_, _, is_exact)| is_exact) {
            return Ok(None);
        }
        Ok(Some(Self {
            packed: NarrowPoints::new(NarrowType::Uint8, bytes, size)?,
            kind,
            is_copy: true,
        }))
    }

    pub fn memory(&self) -> usize {
        if self.is_copy { self.packed.len() * self.packed.dimension() } else { 0 }
    }

    fn set_of<T: Float>(&self, query: &[T]) -> Set {
        let mut bytes = vec![0; self.packed.dimension()];
        let is_exact = pack(self.kind, query, &mut bytes);
        Set { size: bytes.iter().map(|byte| byte.count_ones()).sum(), bytes, is_exact }
    }

    /// Offers each query's collector these rows. Returns how many had to be measured after their bound.
    #[inline(never)]
    pub fn scan<S: Simd, T: Real>(
        &self,
        simd: S,
        source: &Source<T>,
        rows: Range<usize>,
        goal: &Goal<T>,
        queries: &[&[T]],
        collectors: &mut [Many<S, T>],
    ) -> usize {
        let (size, width) = (self.packed.dimension(), source.points.width());
        let sets = Vec::from_iter(queries.iter().map(|query| self.set_of(&query[..width])));
        let tiled = if size <= LONGEST_ROW { sets.len() / TILE * TILE } else { 0 };
        let pairs = sets[..tiled].as_chunks().0.iter();
        let tables =
            Vec::from_iter(pairs.map(|[first, second]| tables_of(&first.bytes, &second.bytes)));
        let mut planes = vec![u8x64::splat(simd, 0); if tiled > 0 { plane_count(size) } else { 0 }];
        let (empty, mut values_read) = (vec![0; size], 0);
        let mut block = Block { simd, source, columns: &[], rows: 0..0, goal, refined: 0 };
        for first in rows.clone().step_by(BLOCK) {
            if can_stop(goal, collectors, BLOCK * size, &mut values_read) {
                break;
            }
            let rows = first..rows.end.min(first + BLOCK);
            let bytes = self.packed.bytes_of(rows.clone());
            let sizes = if self.kind == Kind::Jaccard {
                count_by_rows(simd, bytes, &empty)
            } else {
                [0; BLOCK]
            };
            let mut offer = |number: usize, counts: &[u32; BLOCK], collector: &mut Many<S, T>| {
                let (set, query) = (&sets[number], &queries[number][..width]);
                self.offer(&mut block, rows.clone(), [counts, &sizes], (set, query), collector);
            };
            if tiled > 0 {
                cut_into_planes(
                    simd,
                    self.packed.bytes_of(first..self.packed.len()),
                    size,
                    &mut planes,
                );
            }
            kernel!(simd, {
                for (tile, tables) in tables.as_chunks().0.iter().enumerate() {
                    let counts = count_by_planes(simd, &planes, tables);
                    for q in 0..TILE {
                        let (number, [even, odd]) = (tile * TILE + q, counts[q]);
                        let most = self.most_differing(collectors[number].limit(), width);
                        let most = most.min(u16::MAX.into()) as u16;
                        if even.min(odd).simd_le(most).any_true() {
                            offer(number, &in_row_order(even, odd), &mut collectors[number]);
                        }
                    }
                }
            });
            for number in tiled..sets.len() {
                let counts = count_by_rows(simd, bytes, &sets[number].bytes);
                let most = self.most_differing(collectors[number].limit(), width);
                if counts.iter().fold(false, |any, &count| any | (count <= most)) {
                    offer(number, &counts, &mut collectors[number]);
                }
            }
        }
        block.refined
    }

    /// No row that differs in more bits than this is within `limit`.
    #[inline(always)]
    fn most_differing<T: Float>(&self, limit: T, width: usize) -> u32 {
        match self.kind {
            Kind::Bits => limit.to_f64() as u32,
            // Neither kind divides by more than the width. The 1 covers the division's rounding.
            Kind::Hamming | Kind::Jaccard => (limit.to_f64() * width as f64 + 1.0) as u32,
        }
    }

    /// Offers a collector up to 64 `rows`, given how many of their bits differ from the query's and how
    /// many they have. One division of two exact counts gives the bits of the metric's distance.
    #[inline(never)]
    fn offer<S: Simd, T: Real>(
        &self,
        block: &mut Block<S, T>,
        rows: Range<usize>,
        [differing, sizes]: [&[u32; BLOCK]; 2],
        (set, query): (&Set, &[T]),
        collector: &mut Many<S, T>,
    ) {
        let simd = block.simd;
        kernel!(simd, {
            for (half, first) in rows.clone().step_by(ROWS).enumerate() {
                let mut distances = [T::Lanes::splat(simd, T::ZERO); 2];
                for (i, distances) in distances.iter_mut().enumerate() {
                    let group = 2 * half + i;
                    let differing =
                        u32x16::from_slice(simd, &differing.as_chunks::<LANES>().0[group]);
                    let sizes = u32x16::from_slice(simd, &sizes.as_chunks::<LANES>().0[group]);
                    let whole = match self.kind {
                        Kind::Bits => u32x16::splat(simd, 1),
                        Kind::Hamming => u32x16::splat(simd, query.len() as u32),
                        // A column that both sets have counts in both sizes, and any other in one size
                        // and as a difference.
                        Kind::Jaccard => ((differing + sizes + set.size) >> 1).max(1),
                    };
                    *distances = floats::<S, T>(simd, differing).div(floats::<S, T>(simd, whole));
                }
                block.rows = first..rows.end.min(first + ROWS);
                block.consider(distances, (!set.is_exact).then_some(query), collector);
            }
        });
    }
}

#[inline(always)]
fn floats<S: Simd, T: Real>(simd: S, counts: u32x16<S>) -> T::Lanes<S> {
    let (counts, mut floats) = (counts.to_array(), [T::ZERO; LANES]);
    for lane in 0..LANES {
        floats[lane] = T::from_f64(counts[lane].cast_signed().into());
    }
    T::Lanes::load(simd, &floats)
}

/// Writes a row's bits into `out`, and tells whether its distances follow from them alone.
fn pack<T: Float>(kind: Kind, row: &[T], out: &mut [u8]) -> bool {
    if kind == Kind::Bits {
        out.iter_mut().zip(row).for_each(|(out, &value)| *out = byte_of(value).unwrap_or(0));
        return true;
    }
    for (out, values) in out.chunks_mut(4).zip(row.chunks(32)) {
        let mut flags = [0_u8; 32];
        flags.iter_mut().zip(values).for_each(|(flag, &value)| *flag = (value != T::ZERO).into());
        for (out, &eight) in out.iter_mut().zip(flags.as_chunks().0) {
            // The product gathers the lowest bit of each of eight bytes in its highest byte.
            *out = (u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        }
    }
    kind == Kind::Jaccard || is_binary(row)
}

fn is_binary<T: Float>(values: &[T]) -> bool {
    values.iter().fold(true, |all, &value| all & ((value == T::ZERO) | (value == T::from_f64(1.0))))
}
