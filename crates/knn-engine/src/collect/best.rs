use knn_metric::Float;

use super::candidates::Candidates;
use super::counts::Counts;
use super::goal::Goal;
use super::{SLACK, sort};
use crate::simd::{InstructionSet, Real, dispatch, for_float, set_bits};

/// The best rows that a structure's walk has met so far.
///
/// It applies the search's k, radius and filter, so the walk need not know them. Its limit is always
/// the tightest that the rows so far allow, and it reuses its storage from one query to the next.
/// `COUNTING` is true only in `Index::profile`, so other searches pay
/// nothing for counters.
#[derive(Debug)]
pub struct Best<'g, T, const COUNTING: bool> {
    goal: Goal<'g, T>,
    /// Each row's [`entry`]. For a k up to [`SORTED`] they are in rising order. For a larger one they
    /// are in no order until there are k, and from then on a heap with the worst first.
    kept: Vec<u128>,
    /// The k-th best entry, once there are k.
    worst: u128,
    counts: Counts,
}

/// Up to this k, moving a row into its place takes less time than a heap and a sort.
const SORTED: usize = 32;

impl<'g, T: Float> Best<'g, T, false> {
    /// Leaves the answer that `walk` finds in the empty `found`.
    #[doc(hidden)]
    #[inline]
    pub fn collect(goal: &Goal<'g, T>, found: &mut Candidates<T>, walk: impl FnOnce(&mut Self)) {
        let mut best = Self::new(goal, std::mem::take(&mut found.entries));
        walk(&mut best);
        found.reserve(best.kept.len() + SLACK);
        best.kept.drain(..).for_each(|entry| found.push(distance_of(entry), entry as u32));
        found.entries = best.kept;
        if goal.k > SORTED && found.len > 1 {
            type Sort<T> = fn(&mut Candidates<T>);
            for_float!(Sort, sort_all)(found);
        }
    }
}

/// Sorts with the vector instructions that the tuned indexes use.
fn sort_all<T: Real>(found: &mut Candidates<T>) {
    let (set, len) = (InstructionSet::default(), found.len);
    dispatch!(set, simd => sort(simd, found, len));
}

impl<'g, T: Float> Best<'g, T, true> {
    /// The work that `walk` does in an index of this many rows.
    #[doc(hidden)]
    pub fn count(goal: &Goal<'g, T>, rows: usize, walk: impl FnOnce(&mut Self)) -> Counts {
        let mut best = Self::new(goal, Vec::new());
        walk(&mut best);
        Counts { discarded: (rows as u64).saturating_sub(best.counts.distances), ..best.counts }
    }
}

impl<'g, T: Float, const COUNTING: bool> Best<'g, T, COUNTING> {
    fn new(goal: &Goal<'g, T>, kept: Vec<u128>) -> Self {
        Self { goal: *goal, kept, worst: u128::MAX, counts: Counts::default() }
    }

    /// The largest reduced distance that can still enter the answer. It only ever falls. A row at
    /// exactly this distance may still win its tie.
    #[inline]
    pub fn limit(&self) -> T {
        self.goal.limit
    }

    /// Whether a group of rows can still add to the answer, if none is nearer than the reduced
    /// distance `bound` and none has a number below `lowest_row`.
    ///
    /// Unlike a comparison with the [limit](Self::limit), this rules out a group that could only
    /// lose a tie. That keeps many equal points cheap.
    #[inline]
    pub fn may_take(&self, bound: T, lowest_row: u32) -> bool {
        bound <= self.goal.limit && entry(bound, lowest_row) < self.worst
    }

    /// Takes a row, which has not been offered before, with its
    /// [reduced distance](knn_metric::space::Space::reduced_distance) from the query.
    #[inline]
    pub fn offer(&mut self, distance: T, row: u32) {
        if distance <= self.goal.limit && self.goal.allows(row) {
            self.keep(entry(distance, row));
        }
    }

    /// As [`offer`](Self::offer) for each of `rows`, which have these `distances`. It picks out
    /// those within the limit without a branch for each, which suits a whole leaf.
    #[inline]
    pub fn offer_many(&mut self, distances: &[T], rows: &[u32]) {
        const GROUP: usize = u32::BITS as usize;
        for (distances, rows) in distances.chunks(GROUP).zip(rows.chunks(GROUP)) {
            let (limit, lanes) = (self.goal.limit, distances.iter().enumerate());
            let near = lanes.fold(0, |near, (lane, &it)| near | u32::from(it <= limit) << lane);
            set_bits(near).for_each(|lane| self.offer(distances[lane], rows[lane]));
        }
    }

    /// Tells of a visit to a node, at which this many rows are measured. It feeds the [`Counts`],
    /// and ends a cancelled search early by lowering the limit.
    #[inline]
    pub fn visit(&mut self, rows: usize) {
        if self.goal.is_cancelled() {
            self.goal.limit = T::ZERO;
        }
        if COUNTING {
            self.counts.nodes += 1;
            self.counts.distances += rows as u64;
        }
    }

    /// Tells of this many distances that only steer the walk, such as those to a centre or to a
    /// box. It feeds [`Counts::other_calls`].
    #[inline]
    pub fn count_other_calls(&mut self, calls: usize) {
        if COUNTING {
            self.counts.other_calls += calls as u64;
        }
    }

    fn keep(&mut self, entry: u128) {
        let (kept, k) = (&mut self.kept, self.goal.k);
        if entry >= self.worst {
            return;
        }
        if k <= SORTED {
            kept.truncate(k - 1);
            insert_in_order(kept, entry);
        } else if kept.len() == k {
            sift_down(kept, 0, entry);
        } else {
            kept.push(entry);
            if kept.len() == k {
                (0..k / 2).rev().for_each(|at| {
                    let entry = kept[at];
                    sift_down(kept, at, entry);
                });
            }
        }
        if kept.len() == k {
            self.worst = kept[if k <= SORTED { k - 1 } else { 0 }];
            self.goal.limit = self.goal.limit.lesser(distance_of(self.worst));
            // If any k rows will do, none can be better than these, and the walk skips all that it can.
            if self.goal.takes_any_rows {
                self.worst = 0;
                self.goal.limit = self.goal.limit.lesser(T::ZERO);
            }
        }
    }
}

/// A distance's sort key above a row number, so that entries sort by distance and then by row.
#[inline]
pub(super) fn entry<T: Float>(distance: T, row: u32) -> u128 {
    u128::from(distance.sort_key()) << 32 | u128::from(row)
}

fn distance_of<T: Float>(entry: u128) -> T {
    T::from_sort_key((entry >> 32) as u64)
}

#[inline]
fn insert_in_order(sorted: &mut Vec<u128>, entry: u128) {
    let mut at = sorted.len();
    sorted.push(entry);
    while at > 0 && sorted[at - 1] > entry {
        sorted[at] = sorted[at - 1];
        at -= 1;
    }
    sorted[at] = entry;
}

/// Puts `entry` in place of the one `at` this position of a heap, and lets it sink below larger ones.
#[inline]
fn sift_down(heap: &mut [u128], mut at: usize, entry: u128) {
    while 2 * at + 1 < heap.len() {
        let (left, right) = (2 * at + 1, (2 * at + 2).min(heap.len() - 1));
        let larger = left + usize::from(heap[right] > heap[left]);
        if heap[larger] < entry {
            break;
        }
        heap[at] = heap[larger];
        at = larger;
    }
    heap[at] = entry;
}
