//! Searches every segment, and merges their answers.
//!
//! While a search lasts, each row has a *slot*: its position when the segments' rows and then the buffered
//! ones are numbered in turn. Slots fit the 32 bits that batches work in, and become ids at the end.
//! The largest segment goes first, and its k-th distance is a limit for the others.

use knn_engine::Error as EngineError;
use knn_engine::collect::{Answers, Candidates, Goal, RaggedChunk, Shared, Store};
use knn_metric::Float;
use knn_metric::space::Space;

use super::DynamicIndex;
use super::segment::Segment;
use crate::search::Neighbor;
use crate::search::engine::Engine;
use crate::search::stream::{Block, BlockError, Blocks};

/// A block of queries that has found this many rows in one segment is tried again with fewer.
const MOST_HELD: usize = 1 << 25;

impl<T: Float> DynamicIndex<T> {
    #[inline]
    pub(super) fn id_of(&self, mut slot: usize) -> u64 {
        for segment in &self.segments {
            if slot < segment.ids.len() {
                return segment.id(slot);
            }
            slot -= segment.ids.len();
        }
        self.buffer.ids[slot]
    }

    /// Each segment with its first slot.
    fn numbered(&self) -> impl Iterator<Item = (&Segment<T>, u32)> {
        self.segments.iter().scan(0, |next, segment| {
            Some((&**segment, std::mem::replace(next, *next + segment.ids.len() as u32)))
        })
    }

    /// Fills `best` with one query's answer, as slots and reduced distances.
    pub(super) fn nearest_slots(
        &self,
        query: &[T],
        goal: &Goal<T>,
        scratch: &mut Candidates<T>,
        best: &mut Vec<Neighbor<T>>,
    ) {
        if goal.k == 0 {
            return;
        }
        for (segment, first) in self.numbered() {
            let goal = Goal { limit: limit_after(best, goal), ..*goal };
            segment.with_goal(&goal, first, |goal| segment.index.search_one(query, goal, scratch));
            let len = std::mem::take(&mut scratch.len);
            self.add_list(best, goal.k, first, (&scratch.rows[..len], &scratch.distances[..len]));
        }
        self.add_buffered(best, query, goal);
    }

    /// Merges a segment's answer into `best`, and keeps the first k.
    #[inline]
    fn add_list(
        &self,
        best: &mut Vec<Neighbor<T>>,
        k: usize,
        first: u32,
        (rows, distances): (&[u32], &[T]),
    ) {
        let neighbor =
            |at: usize| Neighbor { row: (first + rows[at]) as usize, distance: distances[at] };
        let (mut old, mut new) = (best.len(), rows.len());
        best.extend((0..new).map(neighbor));
        // The merge runs from the back, where the room is. Ids are only looked up for a tie.
        while old > 0 && new > 0 {
            let (ours, theirs) = (best[old - 1], neighbor(new - 1));
            let ours_is_later = ours.distance > theirs.distance
                || (ours.distance == theirs.distance
                    && self.id_of(ours.row) > self.id_of(theirs.row));
            best[old + new - 1] = if ours_is_later { ours } else { theirs };
            old -= usize::from(ours_is_later);
            new -= usize::from(!ours_is_later);
        }
        if best.len() > rows.len() {
            (0..new).for_each(|at| best[at] = neighbor(at));
        }
        best.truncate(k);
    }

    /// Measures the buffered rows, and merges those that belong there into `best`.
    #[inline]
    fn add_buffered(&self, best: &mut Vec<Neighbor<T>>, query: &[T], goal: &Goal<T>) {
        if self.buffer.ids.is_empty() {
            return;
        }
        let first: u32 = self.segments.iter().map(|segment| segment.ids.len() as u32).sum();
        self.buffer.search(&self.space, query, limit_after(best, goal), |row, distance| {
            if goal.allows(first + row as u32) {
                self.add_list(best, goal.k, first, (&[row as u32], &[distance]));
            }
            limit_after(best, goal)
        });
    }

    /// Searches each segment for a block of queries, as a batch of its own. Each query has its limit.
    fn search_segments(
        &self,
        queries: &[T],
        goal: &Goal<T>,
        mut limits: Vec<T>,
    ) -> Result<Parts<T>, EngineError> {
        let (mut parts, count) = (Vec::new(), limits.len());
        for (segment, first) in self.numbered() {
            let shared = Shared::new(MOST_HELD.max(segment.ids.len()) as u64, None, 1);
            let mut part = RaggedChunk::new(count);
            let mut answers = Answers::new(goal.k, None, Store::Ragged(&mut part), &shared);
            answers.limits = &limits;
            segment.with_goal(goal, first, |goal| {
                segment.index.search_chunk(queries, goal, &mut answers)
            });
            shared.check()?;
            for (query, limit) in limits.iter_mut().enumerate() {
                *limit = part.of(query).1.get(goal.k - 1).map_or(*limit, |&kth| kth.lesser(*limit));
            }
            parts.push(part);
        }
        Ok(Parts { lists: parts, limits })
    }
}

/// The distance within which a row can still enter an answer that has `best` so far.
#[inline]
fn limit_after<T: Float>(best: &[Neighbor<T>], goal: &Goal<T>) -> T {
    best.get(goal.k - 1).map_or(goal.limit, |kth| kth.distance)
}

/// Each segment's answers to a block of queries, and a limit on each query's whole answer.
struct Parts<T> {
    lists: Vec<RaggedChunk<T>>,
    limits: Vec<T>,
}

impl<T: Float> Block for Parts<T> {
    fn size(&self) -> usize {
        self.lists.iter().map(RaggedChunk::neighbors).sum()
    }
}

impl BlockError for EngineError {
    fn is_too_large(&self) -> bool {
        matches!(self, Self::ResultTooLarge(_))
    }
}

/// This lets the batches, counts and progress of static indexes serve a dynamic one.
impl<T: Float> Engine<T> for DynamicIndex<T> {
    fn search_one(&self, query: &[T], goal: &Goal<T>, found: &mut Candidates<T>) {
        let mut best = Vec::new();
        self.nearest_slots(query, goal, found, &mut best);
        best.into_iter().for_each(|neighbor| found.push(neighbor.distance, neighbor.row as u32));
    }

    fn count_one(&self, query: &[T], goal: &Goal<T>, scratch: &mut Candidates<T>) -> usize {
        let (mut count, mut first_buffered) = (0, 0);
        for (segment, first) in self.numbered() {
            let rest = Goal { k: goal.k - count, ..*goal };
            count += segment
                .with_goal(&rest, first, |goal| segment.index.count_one(query, goal, scratch));
            if count == goal.k {
                return count;
            }
            first_buffered = first + segment.ids.len() as u32;
        }
        self.buffer.search(&self.space, query, goal.limit, |row, _| {
            count += usize::from(goal.allows(first_buffered + row as u32));
            goal.limit
        });
        count.min(goal.k)
    }

    fn search_chunk(&self, queries: &[T], goal: &Goal<T>, answers: &mut Answers<'_, T>) {
        if let ([only], []) = (&self.segments[..], &self.buffer.ids[..]) {
            return only.with_goal(goal, 0, |goal| only.index.search_chunk(queries, goal, answers));
        }
        let (width, mut number) = (self.space.width(), 0);
        let (mut best, mut found) = (Vec::new(), Candidates::default());
        let own_limits = answers.limits;
        let blocks = Blocks::new(queries.len() / width, goal.k, |block| {
            let limits = own_limits.get(block.clone()).map(<[T]>::to_vec);
            let limits = limits.unwrap_or_else(|| vec![goal.limit; block.len()]);
            self.search_segments(&queries[block.start * width..block.end * width], goal, limits)
        });
        for parts in blocks {
            let parts = match parts {
                Ok(parts) => parts,
                Err(error) => return answers.fail(error),
            };
            for (query, &limit) in parts.limits.iter().enumerate() {
                for (part, (_, first)) in parts.lists.iter().zip(self.numbered()) {
                    let (rows, distances) = part.of(query);
                    let len = distances.iter().take_while(|&&distance| distance <= limit).count();
                    if len > 0 {
                        self.add_list(&mut best, goal.k, first, (&rows[..len], &distances[..len]));
                    }
                }
                let point = &queries[number * width..][..width];
                self.add_buffered(&mut best, point, &Goal { limit, ..*goal });
                found.reserve(best.len());
                for (at, neighbor) in best.iter().enumerate() {
                    found.rows[at] = neighbor.row as u32;
                    found.distances[at] = neighbor.distance;
                }
                found.len = best.len();
                best.clear();
                if answers.put(number, &mut found).is_break() {
                    return;
                }
                number += 1;
            }
        }
    }

    fn shortest_chunk(&self, per_thread: usize) -> usize {
        self.segments.first().map_or(1, |largest| largest.index.shortest_chunk(per_thread))
    }

    fn metric_space(&self) -> &Space<T> {
        &self.space
    }

    fn row_count(&self) -> usize {
        self.len
    }
}
