//! The codes of all rows, and when they are made.
//!
//! `normalize` centres and scales a row, `project` may turn it onto the principal directions or
//! `spread` even it out, and `quantize` rounds it to bytes. Each step bounds its own rounding error,
//! and the code carries their total. A `table` holds the codes of many rows, in `blocks`. For a
//! projection, a `trial` on a sample chooses the sections, and the rows are put in order of `cells`.
//! Tight clusters that lie far apart are `islands`, with a table each.

mod blocks;
pub(crate) mod cells;
pub(crate) mod islands;
pub(crate) mod matrix;
pub(crate) mod normalize;
pub(crate) mod project;
pub(crate) mod quantize;
pub(crate) mod spread;
pub(crate) mod table;
pub(crate) mod trial;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, PoisonError, RwLock};

use fearless_simd::Simd;
use knn_metric::space::Norm;
use knn_metric::{Float, Points};

pub(crate) use self::blocks::{Blocks, Section};
use self::islands::Islands;
pub(crate) use self::matrix::Matrix;
use self::project::Projection;
pub(crate) use self::quantize::{MARGIN, Quantized, ZERO};
pub(crate) use self::table::CodeTable;
use super::tile::BLOCK;
use crate::error::Error;
use crate::on_demand::OnDemand;
use crate::simd::Real;

/// With more columns, a dot product of codes could overflow 32 bits.
const WIDEST: usize = 1 << 16;
/// Fewer queries take less time without codes than it takes to make them.
pub(crate) const LEAST_QUERIES: usize = 40;
/// Fewer queries do not repay the search for islands.
const ISLAND_QUERIES: usize = 256;
/// Fewer queries do not repay the trial of a projection.
const PROJECTION_QUERIES: usize = 1024;
/// Without codes, reading the rows from memory costs a batch as much as this many more queries.
const QUERIES_PER_BATCH: usize = 4;
/// Whole codes are kept beside a projection once more than one query in this many needs them.
const QUERIES_PER_FAILURE: usize = 16;

/// The tables that a scan tries in turn. Each is made once there are enough queries to repay it.
#[derive(Debug)]
pub(crate) struct Codes<T> {
    /// Where there are islands, the other two tables are of no use.
    pub islands: OnDemand<Islands<T>>,
    pub projected: OnDemand<CodeTable<T>>,
    /// A projection replaces this table. Searches that are under way still hold it then.
    whole: RwLock<Arc<OnDemand<CodeTable<T>>>>,
    queries: AtomicUsize,
    /// It rises with each query that the projection fails, and falls a little with every other.
    failures: AtomicUsize,
}

impl<T> Default for Codes<T> {
    fn default() -> Self {
        let (islands, projected, whole, queries, failures) = Default::default();
        Self { islands, projected, whole, queries, failures }
    }
}

impl<T: Float> Codes<T> {
    /// Counts a batch of queries, and returns what all batches so far amount to.
    pub fn count(&self, queries: usize) -> usize {
        let more = queries + QUERIES_PER_BATCH;
        self.queries.fetch_add(more, Relaxed).saturating_add(more)
    }

    /// The table of every column of every row, if it exists.
    pub fn whole(&self) -> Arc<OnDemand<CodeTable<T>>> {
        Arc::clone(&self.whole.read().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn memory(&self) -> usize {
        let (islands, whole) = (self.islands.get().map_or(0, Islands::memory), self.whole());
        let tables = self.projected.get().into_iter().chain(whole.get());
        islands + tables.map(CodeTable::memory).sum::<usize>()
    }
}

impl<T: Real> Codes<T> {
    /// Makes the missing tables that this many queries repay.
    pub fn make<S: Simd>(
        &self,
        simd: S,
        points: &Points<T>,
        norm: Norm,
        queries: usize,
    ) -> Result<(), Error> {
        if points.len() < BLOCK || points.dimension() > WIDEST || queries < LEAST_QUERIES {
            return Ok(());
        }
        if queries >= ISLAND_QUERIES {
            self.islands.make(|| Islands::find(simd, points, norm))?;
        }
        if self.islands.get().is_some() {
            return Ok(());
        }
        let repaying = PROJECTION_QUERIES.max(Projection::repaid_by(points));
        if norm == Norm::SquaredL2 && queries >= repaying {
            self.projected.make(|| {
                let table = CodeTable::projected(simd, points)?;
                if table.is_some() {
                    *self.whole.write().unwrap_or_else(PoisonError::into_inner) = Arc::default();
                }
                Ok::<_, Error>(table)
            })?;
        }
        if self.projected.get().is_none() {
            self.whole().make(|| CodeTable::whole(simd, points, norm).map(Some))?;
        }
        Ok(())
    }

    /// Counts a pass in which a shortened projection `failed` some of its `queries`. If that keeps
    /// happening, it makes the whole codes for them, as far as there is memory.
    pub fn count_failures<S: Simd>(
        &self,
        simd: S,
        points: &Points<T>,
        failed: usize,
        queries: usize,
    ) {
        let update = |failures: usize| {
            failures.saturating_add(failed * QUERIES_PER_FAILURE).saturating_sub(queries)
        };
        let failures = update(self.failures.load(Relaxed));
        self.failures.store(failures, Relaxed);
        if failures >= LEAST_QUERIES * QUERIES_PER_FAILURE {
            let _ = self.whole().make(|| CodeTable::whole(simd, points, Norm::SquaredL2).map(Some));
        }
    }
}
