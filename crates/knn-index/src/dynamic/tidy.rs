//! Merges the small segments early, when batches have lost more time on them than that takes.
//!
//! A search cannot change the index, so it makes a tidied copy, which shares the largest segment.
//! Later batches search that copy, and the next edit takes it over.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use knn_metric::Float;

use super::DynamicIndex;
use crate::error::Error;
use crate::on_demand::OnDemand;

#[derive(Debug, Default)]
pub(super) struct Tidied<T: Float> {
    /// The searches of a segment that merging would have spared. Each takes about as long as building
    /// one row into a segment.
    spared: AtomicUsize,
    copy: OnDemand<Box<DynamicIndex<T>>>,
}

impl<T: Float> Tidied<T> {
    pub fn memory(&self) -> usize {
        let merged = self.copy.get().and_then(|copy| copy.segments.get(1));
        merged.map_or(0, |segment| segment.memory())
    }
}

impl<T: Float> Clone for Tidied<T> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<T: Float> DynamicIndex<T> {
    /// The index that should answer this many further queries: this one, or its tidied copy.
    pub(super) fn tidied_for(&self, queries: usize) -> &Self {
        let parts = self.segments.len() + usize::from(!self.recent.ids.is_empty());
        if parts > 2 && self.tidied.copy.get().is_none() {
            let more = queries.saturating_mul(parts - 2).min(self.len);
            if self.tidied.spared.fetch_add(more, Relaxed) + more
                >= self.len - self.segments[0].live()
            {
                // Without the memory for a copy, this index gives the same answers.
                let _ = self.tidied.copy.make(|| self.tidied_copy().map(Some));
            }
        }
        self.tidied.copy.get().map_or(self, |copy| copy)
    }

    fn tidied_copy(&self) -> Result<Box<Self>, Error> {
        let mut copy = Self::in_space(self.space.clone());
        copy.segments.push(self.segments[0].clone());
        copy.segments.extend(self.merge_from(1, None)?.map(Arc::new));
        copy.len = self.len;
        Ok(Box::new(copy))
    }

    #[inline]
    pub(super) fn adopt_tidied(&mut self) {
        if let Some(copy) = self.tidied.copy.take() {
            *self = *copy;
        }
    }
}
