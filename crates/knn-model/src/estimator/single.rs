//! Predicts one query on the calling thread, in working memory that the thread keeps.
//!
//! The steps are those of a batch, without its tables and blocks. A query that the preparation does not
//! take as plain numbers, or whose search fails, goes through a batch of one. That fills in its gaps,
//! or words its error.

use std::any::Any;
use std::cell::Cell;

use knn_index::{Float, Points};

use super::Model;
use crate::error::Error;
use crate::predict::{Detail, Predictions, Storage};
use crate::prepare::Sparse;
use crate::search::OneList;
use crate::table::Table;

#[derive(Default)]
struct Memory<T> {
    point: Vec<T>,
    list: OneList<T>,
    storage: Storage,
}

thread_local! {
    /// The [`Memory`] of the float type that this thread used last. A prediction takes it out, so one
    /// that runs inside another, as from a user's metric, gets new memory.
    static KEPT: Cell<Option<Box<dyn Any>>> = const { Cell::new(None) };
}

impl<T: Float> Model<T> {
    pub(super) fn predict_row(&self, row: &[T], detail: Detail) -> Result<Predictions, Error> {
        // Only a batch finds the wider neighbourhood that probabilities need.
        if self.calibrated_for(detail, None).is_some() {
            return self.batch(self.table_of(row)?)?.predict(detail);
        }
        // A thread that is ending has nowhere to keep memory.
        let kept = KEPT.try_with(Cell::take).ok().flatten();
        let mut memory: Box<Memory<T>> =
            kept.and_then(|any| any.downcast().ok()).unwrap_or_default();
        let prediction = self.predict_plain(row, detail, &mut memory);
        let _ = KEPT.try_with(|kept| kept.set(Some(memory)));
        prediction.map_or_else(|| self.batch(self.table_of(row)?)?.predict(detail), Ok)
    }

    fn predict_plain(
        &self,
        row: &[T],
        detail: Detail,
        memory: &mut Memory<T>,
    ) -> Option<Predictions> {
        let Memory { point, list, storage } = memory;
        let point = self.finder.preparation.apply_plain(row, point)?;
        let (list, context) =
            list.search(&self.finder, self.predictor.rule.request(), point).ok()?;
        let mut prediction = self.predictor.predict_list(list, &context, detail, storage).ok()?;
        if let Some(trend) = &self.trend {
            prediction.raise(&trend.heights(point), trend.range);
        }
        Some(prediction)
    }

    fn table_of(&self, row: &[T]) -> Result<Table<T>, Error> {
        match self.finder.preparation.sparse {
            Some(Sparse::Given) => Ok((&Points::from_slice(row, row.len())?).into()),
            _ => Table::of_one_row(row, &self.finder.preparation.schema),
        }
    }
}
