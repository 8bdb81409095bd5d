//! Chooses a structure by what building it and answering the queries would take.
//!
//! Times are rough nanoseconds on one core. Only their ratios matter, and no answer depends on them.

use knn_engine::collect::{Counts, Goal};
use knn_engine::kd_tree::KdTree;
use knn_engine::sample::sample;
use knn_engine::scan::{QuantizedScan, least_queries};
use knn_engine::{InstructionSet, VectorNorm};
use knn_metric::space::{Space, StoredRows};
use knn_metric::{Float, Points};

use crate::error::Error;
use crate::kind::IndexKind;
use crate::trees::VpTree;

/// The most rows in the first trial. Each further one has four times as many.
const FIRST_TRIAL: usize = 1024;
/// No trial takes more than one row in this many.
const ROWS_PER_SAMPLED: usize = 5;
const TRIAL_QUERIES: usize = 12;
/// A sample is far sparser than the whole, so its nearest row is already farther than the whole's k-th.
const TRIAL_K: usize = 1;
/// A tree of more bytes than this reads most of its leaves from memory, and not from a cache.
const CACHED_BYTES: f64 = (1 << 24) as f64;
/// The share of the scan's time that one trial may take.
const TRIAL_SHARE: f64 = 0.06;

/// The structure for these transformed points and about this many queries.
pub(crate) fn choose<T: Float>(
    space: &Space<T>,
    points: &StoredRows<T>,
    queries: usize,
) -> Result<IndexKind, Error> {
    match (KdTree::serves(space), QuantizedScan::serves(space)) {
        // Only the tree has vector kernels for a periodic box.
        (true, true) if !space.sides().is_empty() => return Ok(IndexKind::KdTree),
        (true, true) => {}
        (false, true) => return Ok(IndexKind::Quantized),
        (true, false) if queries > 4 => return Ok(IndexKind::KdTree),
        (false, false) if is_vp_tree_worthwhile(space, points.len(), queries) => {
            return Ok(IndexKind::VpTree);
        }
        (_, false) => return Ok(IndexKind::Linear),
    }
    let (rows, width) = (points.len(), points.width());
    let job = Job::new(space, rows, queries.min(16 * rows.max(least_queries(width))));
    let scan = job.scan();
    if job.tree(0.0) >= scan {
        return Ok(IndexKind::Quantized);
    }
    // The worst case for a tree is that the points fill all their dimensions.
    let filled = job.rows.min(40.0 * 1.9_f64.powf(job.width));
    if width <= 4 || job.tree(filled) <= scan {
        return Ok(IndexKind::KdTree);
    }

    // How much a tree discards depends on the data's shape, so trees of ever larger samples are
    // tried. A query's work grows ever more slowly with the rows, so extrapolating it errs against
    // the tree.
    let (mut size, mut before) = (FIRST_TRIAL.min(rows / ROWS_PER_SAMPLED), None);
    while size > 2 * TRIAL_QUERIES
        && size <= rows / ROWS_PER_SAMPLED
        && job.trial(size) < TRIAL_SHARE * scan
    {
        let measured = trial(space, points, size)?;
        let wins = |growth| job.tree(measured * (job.rows / size as f64).powf(growth)) < scan;
        if measured > 0.97 * size as f64 || !wins(0.0) {
            break;
        }
        if wins(before.map_or(0.9, |before: f64| (measured / before).log(4.0).clamp(0.3, 1.0))) {
            return Ok(IndexKind::KdTree);
        }
        (size, before) = (4 * size, Some(measured));
    }
    Ok(IndexKind::Quantized)
}

/// Whether a vantage-point tree serves the metric, and is worth building. Each of its levels costs
/// as many calls as one scan, so it pays if it halves the work of twice as many queries.
fn is_vp_tree_worthwhile<T: Float>(space: &Space<T>, rows: usize, queries: usize) -> bool {
    let levels = (rows / VpTree::<T>::LEAF_SIZE).checked_ilog2().unwrap_or(0) as usize;
    space.shortcuts().is_some_and(|has| has.triangle) && levels > 0 && queries > 2 * levels
}

/// The sizes that the cost model needs.
#[derive(Clone, Copy)]
struct Job {
    rows: f64,
    width: f64,
    /// 1 for `f32`, and 2 for `f64`.
    size: f64,
    queries: f64,
    /// Whether rows are estimated, at several times the cost of a norm.
    estimated: bool,
    /// Whether the scan can make codes. It cannot if gaps are clamped.
    has_codes: bool,
}

impl Job {
    fn new<T: Float>(space: &Space<T>, rows: usize, queries: usize) -> Self {
        Self {
            rows: rows as f64,
            width: space.width() as f64,
            size: size_of::<T>() as f64 / 4.0,
            queries: queries as f64,
            estimated: VectorNorm::of(space).is_none(),
            has_codes: space.norm().is_some(),
        }
    }

    /// The time for a kd-tree that measures this many rows for each query.
    fn tree(self, measured: f64) -> f64 {
        let levels = (self.rows / 32.0).log2().max(0.0) + 1.0;
        let build = self.rows * levels * (self.width + 3.0) * 0.25 * (1.0 + self.size);
        build + self.walks(measured)
    }

    /// The same, if the tree is already built.
    fn walks(self, measured: f64) -> f64 {
        if self.estimated {
            return self.queries * (self.estimating(measured) + 3.0 * measured);
        }
        let is_cached = self.rows * self.width * 4.0 * self.size <= CACHED_BYTES;
        let per_value = if is_cached { 0.08 } else { 0.14 };
        self.queries * (150.0 + measured * (self.width + 2.0) * per_value * self.size)
    }

    /// The time for a quantized scan whose codes rule out nearly all rows.
    fn scan(self) -> f64 {
        let plain_row = 0.1 + 0.03 * self.width * self.size;
        let reading = self.rows * (2.0 + 0.3 * self.width * self.size);
        if self.estimated {
            return reading + self.queries * self.estimating(self.rows);
        }
        let plain = self.queries * (500.0 + self.rows * plain_row);
        if !self.has_codes || self.queries < least_queries(self.width as usize) as f64 {
            return reading + plain;
        }
        let coded_row = 0.15 + 0.004 * self.width;
        let coded = self.queries * (3000.0 + self.rows * coded_row);
        2.0 * reading + self.rows * 15.0 + coded.min(plain)
    }

    /// The time for one query's estimates of this many rows, and the real distances of the nearest.
    fn estimating(self, rows: f64) -> f64 {
        (self.width + 3.0) * (300.0 + rows * 0.1 * self.size)
    }

    /// The time for a trial on this many rows. Counting makes a search about four times as slow.
    fn trial(self, rows: usize) -> f64 {
        Self { rows: rows as f64, queries: 4.0 * TRIAL_QUERIES as f64, ..self }.tree(rows as f64)
    }
}

/// Builds a tree of a sample of `size` points, and queries it with a few more of them. Returns the mean
/// number of rows that a query measures, or else of rows and boxes that it estimates.
fn trial<T: Float>(space: &Space<T>, points: &StoredRows<T>, size: usize) -> Result<f64, Error> {
    // The queries come first, so they are the same in every trial, which makes trials comparable.
    let mut queries: Vec<_> = sample(points, TRIAL_QUERIES + size).collect();
    let rows = queries.split_off(TRIAL_QUERIES);
    let rows = Points::new(rows.concat(), points.width())?;
    let tree = KdTree::build(space.clone(), &rows, InstructionSet::default())?;
    let goal = Goal::new(TRIAL_K, T::MAX);
    let counts = queries.iter().map(|query| tree.profile(query, &goal));
    let has_kernels = VectorNorm::of(space).is_some();
    let work = |counts: Counts| if has_kernels { counts.distances } else { 32 * counts.nodes };
    Ok(counts.map(work).sum::<u64>() as f64 / TRIAL_QUERIES as f64)
}
