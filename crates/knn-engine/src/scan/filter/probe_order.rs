//! The order in which a query batch's queries visit the blocks. It has a few *stages*, each several times
//! as long as the one before, so that a tight limit is known for most of the way.
//!
//! If the table has cells, a query's first stage is its nearest cell, its second the next few, and so
//! on. Otherwise all queries go together, and each stage is spread evenly over the blocks.

use fearless_simd::Simd;

use crate::scan::codes::Matrix;
use crate::scan::codes::cells::Cells;
use crate::scan::query::Shard;
use crate::scan::tile::BLOCK;
use crate::simd::select::value_at;
use crate::simd::{LANES, kernel};

/// How many times as many blocks have been visited after each stage as before it. More makes fewer
/// stages, with looser limits.
pub(super) const GROWTH: usize = 8;
/// The most blocks in a *step*, after which the shortlists' lengths are looked at.
const STEP: usize = 16;

pub(super) struct ProbeOrder<'t> {
    cells: Option<&'t Cells>,
    shard: Shard,
    /// The blocks in the shard. The probe order numbers only those.
    blocks: usize,
    /// For each stage but the last, the cells that have been visited after it. Without cells, the
    /// stride between the blocks that have been.
    marks: Vec<usize>,
    /// `stages[cell * slots + query]` is the stage in which that query scans that cell.
    stages: Vec<u8>,
    slots: usize,
    stage: usize,
    /// The block at which the stage goes on.
    next: usize,
    visited: usize,
}

impl<'t> ProbeOrder<'t> {
    /// A probe order for this many queries through a shard of a table's `blocks`. Its first stage has at
    /// least `least` rows, and is the only one if that is most of them.
    pub fn new(
        cells: Option<&'t Cells>,
        blocks: usize,
        shard: Shard,
        least: usize,
        slots: usize,
    ) -> Self {
        let blocks = blocks.saturating_sub(shard.number).div_ceil(shard.count);
        let least = least.div_ceil(BLOCK);
        let powers = |from: usize| std::iter::successors(Some(from), |n| n.checked_mul(GROWTH));
        let mut marks = Vec::new();
        if let Some(cells) = cells {
            let nearest = least.saturating_mul(shard.count).div_ceil(cells.blocks);
            marks.extend(powers(nearest).take_while(|&count| count <= cells.len() / 4));
        } else {
            marks.extend(powers(GROWTH).take_while(|stride| blocks / stride >= least));
            marks.reverse();
        }
        let cells = cells.filter(|_| !marks.is_empty());
        let stages = vec![0; cells.map_or(0, Cells::len) * slots];
        Self { cells, shard, blocks, marks, stages, slots, stage: 0, next: 0, visited: 0 }
    }

    /// Plans the way of these normalized queries, whose slots start at `first`.
    pub fn plan<S: Simd>(&mut self, simd: S, queries: &Matrix, first: usize) {
        let Some(cells) = self.cells else { return };
        let mut away = vec![0.0; cells.len() + 2 * LANES];
        let (mut scratch, mut stages) = (away.clone(), vec![0; cells.len()]);
        let remoteness = cells.remoteness(simd, queries);
        kernel!(simd, {
            for (slot, row) in (first..).zip(remoteness.rows()) {
                away[..row.len()].copy_from_slice(row);
                stages.fill(0);
                for &mark in &self.marks {
                    let edge = value_at(simd, &away, cells.len(), mark - 1, &mut scratch);
                    for (stage, &away) in stages.iter_mut().zip(row) {
                        *stage += u8::from(away > edge);
                    }
                }
                for (stages, &stage) in self.stages.chunks_exact_mut(self.slots).zip(&stages) {
                    stages[slot] = stage;
                }
            }
        });
    }

    /// Gives the stage's next blocks, and those of the `active` slots that visit them. Returns false
    /// at the end of the stage.
    pub fn next_step(
        &mut self,
        active: &[u32],
        blocks: &mut Vec<usize>,
        visitors: &mut Vec<u32>,
    ) -> bool {
        blocks.clear();
        visitors.clear();
        let Shard { number, count } = self.shard;
        let Some(cells) = self.cells else {
            let stride = self.marks.get(self.stage).copied().unwrap_or(1);
            while self.next < self.blocks && blocks.len() < STEP {
                if self.stage == 0 || self.next & (stride * GROWTH - 1) != 0 {
                    blocks.push(self.next * count + number);
                }
                self.next += stride;
            }
            self.visited += blocks.len();
            visitors.extend(active);
            return !blocks.is_empty();
        };
        // Each cell has visitors of its own, unless there is only one query.
        while self.next < self.blocks && blocks.len() < if active.len() > 1 { 1 } else { STEP } {
            let cell = (self.next * count + number) / cells.blocks;
            let end = ((cell + 1) * cells.blocks - number).div_ceil(count).min(self.blocks);
            let stages = &self.stages[cell * self.slots..][..self.slots];
            visitors.resize(active.len(), 0);
            let mut len = 0;
            for &slot in active {
                visitors[len] = slot;
                len += usize::from(usize::from(stages[slot as usize]) == self.stage);
            }
            let first = std::mem::replace(&mut self.next, end);
            if len > 0 {
                self.next = end.min(first + STEP);
                blocks.extend((first..self.next).map(|block| block * count + number));
                visitors.truncate(len);
            }
        }
        !blocks.is_empty()
    }

    /// The rows in a query's first cells, all of which go on its shortlist.
    pub fn first_rows(&self) -> usize {
        self.cells.map_or(0, |cells| self.marks[0] * cells.blocks * BLOCK / self.shard.count)
    }

    /// Moves on to the next stage, if there is one.
    pub fn next_stage(&mut self) -> bool {
        self.next = 0;
        self.stage += 1;
        self.stage <= self.marks.len()
    }

    /// About the fraction of a query's nearest rows that it has met. In cells, that may soon be all.
    pub fn met(&self) -> f64 {
        if self.cells.is_some() { 1.0 } else { self.visited as f64 / self.blocks.max(1) as f64 }
    }
}
