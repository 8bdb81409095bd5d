mod block;
mod codes;
mod frame;
mod pairs;
mod pass;
mod plain;
mod project;
mod round;
mod sets;
mod shortlist;
mod sift;
mod tile;

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::Simd;

use self::codes::Codes;
pub(crate) use self::codes::LEAST_QUERIES;
pub(crate) use self::frame::sample;
use self::pass::Pass;
use self::sets::Sets;
use self::shortlist::Shortlist;
use self::tile::BLOCK;
use crate::collect::{SLACK, sort};
use crate::index::enter;
use crate::simd::{Real, dispatch, for_float};
use crate::{
    Answers, Counts, Error, Float, Found, Goal, Index, InstructionSet, Metric, Points, Space,
    parallel,
};

/// An exact scan for many dimensions: the index for images, embeddings and wide tables.
///
/// It keeps each row a second time in one byte a column. The distance between two such codes, less
/// what rounding can have changed, discards nearly all rows, and the rest get the real distance.
/// Where few directions hold most of the variance, shorter codes of just those come first. A query
/// for which codes discard too little carries on without them.
///
/// Building takes O(rows x dimension), and so does a query. It serves every built-in metric. Those
/// that are not defined through Euclidean, Manhattan or Chebyshev distance have no codes: vector
/// instructions estimate them from below, or count the bits of rows that are sets.
///
/// ```
/// # use knn_index::{Euclidean, Index, Points, QuantizedScan};
/// let points = Points::new((0..6400).map(|i| i as f32).collect(), 64)?;
/// let scan = QuantizedScan::build(&points, Euclidean)?;
/// assert_eq!(scan.nearest(&[1000.0; 64], 1)?[0].row, 15);
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Debug)]
pub struct QuantizedScan<T: Float> {
    space: Space<T>,
    points: Points<T>,
    codes: Option<Codes<T>>,
    sets: Option<Sets>,
    set: InstructionSet,
    kernels: Kernels<T>,
}

/// One query on its way through the scan.
struct Seeker<'q, T> {
    /// Its values and whatever follows them, so that its last columns load as a whole group.
    query: &'q [T],
    /// A rank that no row of its answer exceeds.
    limit: T,
    found: Found<T>,
    /// The real distances that it has taken.
    measured: usize,
    /// Whether `found` is its answer.
    done: bool,
    /// Storage for its next pass.
    spare: Shortlist,
}

#[derive(Clone, Copy, Debug)]
struct Kernels<T: Float> {
    encode: fn(&QuantizedScan<T>, usize) -> Result<Option<Codes<T>>, Error>,
    search: for<'q> fn(&QuantizedScan<T>, &'q [T], &Goal<T>, Vec<Seeker<T>>) -> Vec<Seeker<'q, T>>,
}

impl<T: Real> Kernels<T> {
    const ALL: Self = Self {
        encode: |scan, queries| dispatch!(scan.set, simd => Codes::build(simd, &scan.points, scan.space.norm(), queries)),
        search: |scan, queries, goal, spent| dispatch!(scan.set, simd => search(simd, scan, queries, goal, spent)),
    };
}

/// Fewer queries than this are not split among threads. The rows are.
const LEAST_RUN: usize = 48;
/// A thread gets rows that make this many values, or this many products with the queries.
const LEAST_VALUES: usize = 1 << 20;
const LEAST_PRODUCTS: usize = 1 << 23;

impl<T: Float> QuantizedScan<T> {
    const NAME: &'static str = "quantized";

    /// Shares the points and encodes them, on all threads of the current rayon pool.
    pub fn build(points: &Points<T>, metric: impl Metric<T>) -> Result<Self, Error> {
        Self::build_with(points, metric, InstructionSet::default())
    }

    /// Builds a scan that uses the given vector instructions.
    pub fn build_with(
        points: &Points<T>,
        metric: impl Metric<T>,
        set: InstructionSet,
    ) -> Result<Self, Error> {
        let (space, points) = enter(points, metric)?;
        Self::in_space(space, points, set, usize::MAX)
    }

    pub(crate) fn serves(space: &Space<T>) -> bool {
        space.entered_metric().is_some()
    }

    /// Makes only the codes that repay themselves over this many queries.
    pub(crate) fn in_space(
        space: Space<T>,
        points: Points<T>,
        set: InstructionSet,
        queries: usize,
    ) -> Result<Self, Error> {
        if !Self::serves(&space) {
            return Err(Error::unsupported(Self::NAME, &space));
        }
        let kernels = for_float!(Kernels, Kernels::ALL);
        let sets = Sets::build(&space, &points)?;
        let scan = Self { space, points, codes: None, sets, set, kernels };
        Ok(Self { codes: (kernels.encode)(&scan, queries)?, ..scan })
    }

    /// More queries in a pass share more of the rows that they measure, which matters if those are
    /// long, and need more scratch.
    fn longest_pass(&self) -> usize {
        (2 * self.points.dimension()).clamp(126, 1020)
    }
}

/// Answers a pass of queries, in the storage of `spent` ones. A short pass has each thread search a
/// part of the rows.
fn search<'q, S: Simd, T: Real>(
    simd: S,
    scan: &QuantizedScan<T>,
    queries: &'q [T],
    goal: &Goal<T>,
    spent: Vec<Seeker<T>>,
) -> Vec<Seeker<'q, T>> {
    let (rows, width) = (scan.len(), scan.points.dimension());
    let count = queries.len() / width;
    let worth =
        (rows * width / LEAST_VALUES).max(rows.saturating_mul(queries.len()) / LEAST_PRODUCTS);
    let threads = if count < LEAST_RUN && worth > 1 { worth.min(parallel::threads()) } else { 1 };
    let part = rows.div_ceil(threads).next_multiple_of(BLOCK);
    let mut storage = spent.into_iter().map(|seeker| (seeker.found, seeker.spare));
    let mut seeker = |i: usize| {
        let ((mut found, spare), query) =
            (storage.next().unwrap_or_default(), &queries[i * width..]);
        found.len = 0;
        Seeker { query, limit: goal.limit, found, measured: 0, done: false, spare }
    };
    let parts =
        (0..rows).step_by(part).map(|first| (first, Vec::from_iter((0..count).map(&mut seeker))));
    let mut parts: Vec<_> = parts.collect();
    parallel::for_each(&mut parts, &|(first, seekers)| {
        let (rows, points) = (*first..rows.min(*first + part), &scan.points);
        if let Some(Codes { frame, books }) = &scan.codes {
            for book in books {
                Pass { simd, points, frame, book, rows: rows.clone(), goal, seekers }.run();
            }
        }
        let mut rest: Vec<_> = seekers.iter_mut().filter(|seeker| !seeker.done).collect();
        if !rest.is_empty() {
            plain::scan(simd, scan, rows, goal, &mut rest);
        }
    });
    let merged = parts.into_iter().map(|(_, seekers)| seekers).reduce(|mut all, part| {
        for (seeker, other) in all.iter_mut().zip(part) {
            seeker.found.extend(&other.found);
            seeker.found.reserve(SLACK);
            sort(simd, &mut seeker.found, goal.k);
            seeker.measured += other.measured;
        }
        all
    });
    merged.unwrap_or_default()
}

impl<T: Float> Index<T> for QuantizedScan<T> {
    fn rank(&self, query: &[T], goal: &Goal<T>, found: &mut Found<T>) {
        for seeker in (self.kernels.search)(self, query, goal, Vec::new()) {
            found.extend(&seeker.found);
        }
    }

    fn rank_batch(&self, queries: &[T], goal: &Goal<T>, answers: &mut Answers<'_, T>) {
        // A pass holds its answers until it ends. A radius seldom fills its k, which is all rows.
        let held = if goal.limit == T::MAX { 1 << 16 } else { 1 << 26 };
        let (width, longest) =
            (self.points.dimension(), (held / goal.k).clamp(12, self.longest_pass()));
        let count = queries.len() / width;
        let pass = count.div_ceil(count.div_ceil(longest).max(1)).max(1);
        let mut seekers = Vec::new();
        for (first, queries) in (0..).step_by(pass).zip(queries.chunks(pass * width)) {
            seekers = (self.kernels.search)(self, queries, goal, seekers);
            for (number, seeker) in (first..).zip(&mut seekers) {
                if answers.put(number, &mut seeker.found).is_break() {
                    return;
                }
            }
        }
    }

    fn least_run(&self, share: usize) -> usize {
        share.clamp(LEAST_RUN, self.longest_pass())
    }

    fn count_ranking(&self, query: &[T], goal: &Goal<T>) -> Option<Counts> {
        // A query that outgrows its codes measures some rows twice.
        let measured =
            (self.kernels.search)(self, query, goal, Vec::new()).first()?.measured.min(self.len());
        Some(Counts {
            distances: measured as u64,
            nodes: 0,
            discarded: (self.len() - measured) as u64,
        })
    }

    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn space(&self) -> &Space<T> {
        &self.space
    }

    fn len(&self) -> usize {
        self.points.len()
    }

    fn memory(&self) -> usize {
        let codes = self.codes.as_ref().map_or(0, Codes::memory);
        size_of_val(self.points.as_slice()) + codes + self.sets.as_ref().map_or(0, Sets::memory)
    }

    fn values(&self, rows: Range<usize>) -> Cow<'_, [T]> {
        Cow::Borrowed(self.points.range(rows))
    }

    #[cfg(feature = "serde")]
    fn write_sections(&self, out: &mut crate::file::Writer) -> Result<(), crate::file::FileError> {
        out.array(self.points.as_slice())
    }
}
