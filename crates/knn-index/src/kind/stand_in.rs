//! A second thought on `Auto`'s choice of a kd-tree.
//!
//! `Auto` tries the tree with rows as queries. Real queries may lie off the surface that the rows
//! are near, and then the tree discards little. So a large batch counts the work of a few of its
//! queries, and goes to a scan of the same rows if that would be quicker.

use std::sync::Arc;

use knn_metric::space::Space;
use knn_metric::{Float, Points};

use super::auto::Job;
use crate::error::Error;
use crate::on_demand::OnDemand;
use crate::sample::places;
use crate::scan::QuantizedScan;
use crate::search::Index;
use crate::simd::InstructionSet;
use crate::structure::Goal;

/// In fewer dimensions, a tree discards enough for queries from anywhere.
const LEAST_WIDTH: usize = 8;
/// Counting makes a query several times as slow, so only one in this many is counted.
const QUERIES_PER_PROBE: usize = 64;
const MOST_PROBES: usize = 32;
/// The scan keeps the rows a second time, so it has to promise this many times the speed.
const LEAST_GAIN: f64 = 1.5;

/// The scan that answers for a tree. The first batch that needs it builds it.
#[derive(Clone, Debug)]
pub(crate) struct StandIn<T: Float>(Arc<OnDemand<QuantizedScan<T>>>);

impl<T: Float> StandIn<T> {
    pub fn new(space: &Space<T>) -> Option<Self> {
        (space.width() >= LEAST_WIDTH && space.norm().is_some()).then(|| Self(Arc::default()))
    }

    /// The scan, if it would answer these queries sooner than the tree.
    pub fn for_batch(
        &self,
        tree: &dyn Index<T>,
        queries: &[T],
        goal: &Goal<T>,
    ) -> Option<&dyn Index<T>> {
        let (space, rows, width) = (tree.space(), tree.len(), tree.space().width());
        let count = queries.len() / width;
        let probes = (count / QUERIES_PER_PROBE).min(MOST_PROBES);
        if probes == 0 {
            return None;
        }
        let measured = |index: &dyn Index<T>| {
            let some = places(count, probes).map(|number| &queries[number * width..][..width]);
            let counts = some.map(|query| index.profile_one(query, goal).distances);
            counts.sum::<u64>() as f64 / probes as f64
        };
        let job = Job::new(space, rows, count);
        let walks = job.walks(measured(tree));
        if walks < LEAST_GAIN * job.scan(0.0) {
            return None;
        }
        let build = || -> Result<_, Error> {
            let points = Points::fill(rows, width, &|first, run: &mut [T]| {
                run.copy_from_slice(&tree.stored_rows(first..first + run.len() / width));
                Ok::<_, Error>(())
            })?;
            QuantizedScan::in_space(space.clone(), points, InstructionSet::default(), count)
                .map(Some)
        };
        // Without the memory for a scan, the tree answers.
        self.0.make(build).ok()?;
        let scan = self.0.get()?;
        // Unless it wins even without its codes, it matters how many rows they let through.
        (job.scan(1.0) < walks || job.scan(measured(scan) / rows as f64) < walks).then_some(scan)
    }

    pub fn memory(&self) -> usize {
        self.0.get().map_or(0, Index::memory)
    }
}
