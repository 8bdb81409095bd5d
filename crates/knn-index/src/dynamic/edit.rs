//! Inserts, removals, and the merges that they lead to.
//!
//! An edit first checks its ids and marks the rows to remove, and then builds whatever it needs beside
//! what is there. If any of that fails, taking the marks off again restores the index. The steps that
//! cannot be undone come last, and cannot fail.

use std::borrow::Cow;
use std::sync::Arc;

use knn_metric::{Float, Points};

use super::DynamicIndex;
use super::buffer::{CAPACITY, WriteBuffer};
use super::rows::{Marks, Source, Values, merge, with_capacity};
use super::segment::Segment;
use crate::auto;
use crate::error::Error;
use crate::kind::{IndexKind, MANY_QUERIES};
use crate::structure::check_row_count;

/// A segment has at least this many times the live rows of all later ones together. A larger factor
/// leaves a query fewer segments to search, and rebuilds each row more often.
const GROWTH: usize = 4;
/// A segment is rebuilt once more than one of this many rows is dead. A larger number saves memory,
/// and rebuilds more often.
const ROWS_PER_DEAD: usize = 8;

/// Where a live row is. The write buffer counts as one more segment.
#[derive(Clone, Copy)]
pub(super) struct Location {
    segment: usize,
    row: usize,
}

impl<T: Float> DynamicIndex<T> {
    /// Removes the rows with the ids `removed`, and then adds `entered` rows under the ids `added`.
    pub(super) fn edit(
        &mut self,
        removed: &[u64],
        added: &[u64],
        transformed: &[T],
    ) -> Result<(), Error> {
        let width = self.space.width();
        if added.len() != transformed.len() / width {
            return Err(Error::IdCount { ids: added.len(), rows: transformed.len() / width });
        }
        let mut marked = with_capacity(removed.len())?;
        let prepared =
            self.mark(removed, &mut marked).and_then(|()| self.prepare_merge(added, transformed));
        let merged = prepared.inspect_err(|_| {
            marked
                .iter()
                .for_each(|&position| self.marks(position.segment).set(position.row, false));
        })?;

        let kept = merged.as_ref().map_or(self.segments.len(), |&(first, _)| first);
        self.segments.truncate(kept);
        for position in marked.iter().filter(|position| position.segment < kept) {
            Arc::make_mut(&mut self.segments[position.segment]).erase(position.row);
        }
        match merged {
            Some((_, segment)) => {
                self.buffer.clear();
                self.segments.extend(segment.map(Arc::new));
            }
            None => {
                self.buffer.drop_dead(width);
                for (&id, row) in added.iter().zip(transformed.chunks_exact(width)) {
                    self.buffer.insert(id, row);
                }
            }
        }
        self.len = self.len + added.len() - removed.len();
        Ok(())
    }

    pub(super) fn find(&self, id: u64) -> Option<Location> {
        let mut segments = self.segments.iter().enumerate();
        segments
            .find_map(|(at, segment)| Some(Location { segment: at, row: segment.find(id)? }))
            .or_else(|| {
                let row = self.buffer.find(id).ok()?;
                (!self.buffer.dead.has(row))
                    .then_some(Location { segment: self.segments.len(), row })
            })
    }

    fn marks(&mut self, segment: usize) -> &mut Marks {
        self.segments
            .get_mut(segment)
            .map_or(&mut self.buffer.dead, |segment| &mut Arc::make_mut(segment).dead)
    }

    /// Marks these rows as dead, and lists each one in `marked` as it goes.
    fn mark(&mut self, ids: &[u64], marked: &mut Vec<Location>) -> Result<(), Error> {
        for (at, &id) in ids.iter().enumerate() {
            let Some(position) = self.find(id) else {
                let is_repeated = ids[..at].contains(&id);
                return Err(if is_repeated {
                    Error::RepeatedId { id }
                } else {
                    Error::UnknownId { id }
                });
            };
            self.segments
                .get_mut(position.segment)
                .map(|segment| Arc::make_mut(segment).prepare_to_erase())
                .transpose()?;
            self.marks(position.segment).set(position.row, true);
            marked.push(position);
        }
        Ok(())
    }

    /// Checks the new rows. If segments are due for a merge, it returns the position of the first of
    /// them, and the one that replaces them all, which also takes in the buffered and the new rows.
    fn prepare_merge(
        &mut self,
        ids: &[u64],
        transformed: &[T],
    ) -> Result<Option<(usize, Option<Segment<T>>)>, Error> {
        let width = self.space.width();
        let (ids, transformed) = sorted_by_id(ids, transformed, width)?;
        if let Some(&id) = ids.iter().find(|&&id| self.contains(id)) {
            return Err(Error::IdInUse { id });
        }
        if let Some(&id) = ids.last().filter(|&&id| usize::try_from(id).is_err()) {
            return Err(Error::IdTooLarge { id });
        }
        let stored: usize = self.segments.iter().map(|segment| segment.ids.len()).sum();
        check_row_count(stored.saturating_add(self.buffer.ids.len() + ids.len()))?;
        let Some(first) = self.first_to_merge(ids.len()) else {
            return self.buffer.reserve(&self.space, ids.len()).map(|()| None);
        };

        let none = Marks::default();
        let new = Source { ids: &ids, values: Values::Borrowed(transformed), dead: &none };
        Ok(Some((first, self.merge_from(first, new)?)))
    }

    /// One segment of the live rows from the segment `first` on, of the buffered ones and of `new` ones,
    /// unless there are none.
    fn merge_from(&self, first: usize, new: Source<T>) -> Result<Option<Segment<T>>, Error> {
        let mut sources = self.sources(first)?;
        sources.push(new);
        let (ids, points) = merge(self.space.width(), &sources)?;
        drop(sources);
        if ids.is_empty() {
            return Ok(None);
        }
        let kind = self.kind_for(first, &points)?;
        Segment::build(kind, &self.space, ids, points).map(Some)
    }

    /// The first segment that has to be rebuilt when this many rows are added, if anything has to be.
    /// One past the last segment stands for the buffered rows alone.
    fn first_to_merge(&self, added: usize) -> Option<usize> {
        let unindexed = self.buffer.ids.len() - self.buffer.dead.count + added;
        let is_full = unindexed > CAPACITY;
        let mut first = is_full.then_some(self.segments.len());
        let mut later = if is_full { unindexed } else { 0 };
        for (at, segment) in self.segments.iter().enumerate().rev() {
            if segment.live() < GROWTH * later
                || segment.dead.count * ROWS_PER_DEAD > segment.ids.len()
            {
                first = Some(at);
            }
            later += segment.live();
        }
        first
    }

    /// The segments from `first` on, and the buffered rows, as lists to merge.
    pub(super) fn sources(&self, first: usize) -> Result<Vec<Source<'_, T>>, Error> {
        let WriteBuffer { ids, values, dead, .. } = &self.buffer;
        let buffer = Source { ids, values: Values::Borrowed(values.into()), dead };
        self.segments[first..].iter().map(|segment| segment.source()).chain([Ok(buffer)]).collect()
    }

    /// Choosing a structure takes trials, so only the largest segment chooses, and the others follow.
    fn kind_for(&self, position: usize, points: &Points<T>) -> Result<IndexKind, Error> {
        match self.segments[..position].first().and_then(|largest| largest.index.kind()) {
            Some(kind) => Ok(kind),
            None => auto::choose(&self.space, &points.clone().into(), MANY_QUERIES),
        }
    }
}

/// The ids in rising order and the rows in theirs, or an error if an id comes twice.
fn sorted_by_id<'a, T: Float>(
    ids: &'a [u64],
    rows: &'a [T],
    width: usize,
) -> Result<(Cow<'a, [u64]>, Cow<'a, [T]>), Error> {
    if ids.is_sorted_by(|a, b| a < b) {
        return Ok((ids.into(), rows.into()));
    }
    let mut pairs = with_capacity(ids.len())?;
    pairs.extend(ids.iter().copied().zip(rows.chunks_exact(width)));
    pairs.sort_unstable_by_key(|&(id, _)| id);
    let (mut sorted_ids, mut sorted_rows) = (with_capacity(ids.len())?, with_capacity(rows.len())?);
    for (id, row) in pairs {
        if sorted_ids.last() == Some(&id) {
            return Err(Error::RepeatedId { id });
        }
        sorted_ids.push(id);
        sorted_rows.extend_from_slice(row);
    }
    Ok((sorted_ids.into(), sorted_rows.into()))
}
