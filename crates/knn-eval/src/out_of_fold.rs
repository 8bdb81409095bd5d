//! Finds each fold's test rows their neighbours among its training rows alone.

use knn_model::{Blocks, Finder, leave_one_out, try_map};

use crate::progress::Meter;
use crate::{
    Detail, Error, Float, ModelError, Neighborhood, Neighborhoods, Params, Predictions, Splits,
    Table, Targets, Voter,
};

/// Rows with their targets, split.
pub(crate) struct Problem<'a, T: Float> {
    pub table: &'a Table<T>,
    pub targets: &'a Targets,
    pub splits: &'a Splits,
    pub meter: &'a Meter<'a>,
}

/// A fitted fold, whose search is yet to run. Errors name rows by their place in `test`.
pub(crate) struct Fold<'a, T: Float> {
    pub test: &'a [usize],
    pub voter: &'a Voter,
    pub blocks: Blocks<'a, T>,
    pub meter: &'a Meter<'a>,
}

type Work<'a, T, O> = dyn Fn(Fold<'_, T>) -> Result<O, Error> + Sync + 'a;

impl<T: Float> Problem<'_, T> {
    /// The results of `work` on each of [`Splits::scored`], searched as far as `params` reach.
    /// Any error is that of the first fold to fail.
    pub fn each_fold<O: Send>(
        &self,
        params: &Params<T>,
        work: &Work<'_, T, O>,
    ) -> Result<Vec<O>, Error> {
        let Self { table, targets, splits, meter } = *self;
        let reach = self.reach(params)?;
        if splits.is_leave_one_out() {
            meter.advance(0)?;
            let (voter, blocks) =
                (&Voter::new(params, targets)?, leave_one_out(params, table, reach)?);
            return Ok(vec![work(Fold { test: &splits.tested, voter, blocks, meter })?]);
        }
        try_map(splits.tests().len(), table.cells().len(), &|fold| {
            meter.advance(0)?;
            let (train, test) = (splits.train(fold), splits.test(fold));
            let (voter, queries) =
                (&Voter::new(params, &targets.select(&train)?)?, table.select(test)?);
            let finder = Finder::fit_for(params, &table.select(&train)?, &queries);
            let finder = finder.map_err(|error| error.renumber(|row| train[row]))?;
            let blocks = finder.blocks(queries, reach)?;
            work(Fold { test, voter, blocks, meter }).map_err(|error| error.among(test))
        })
    }

    pub fn reach(&self, params: &Params<T>) -> Result<Neighborhood, Error> {
        params.reach(self.splits.smallest_training_fold()).map_err(|error| match error {
            ModelError::TooFewRows { k, rows } => Error::KPastFold { k, rows },
            ModelError::NoWidth { k } => Error::KernelPastFold { k },
            error => error.into(),
        })
    }
}

impl<T: Float> Fold<'_, T> {
    /// The next block of neighbours, once it is counted.
    pub fn next_block(&mut self) -> Result<Option<Neighborhoods<T>>, Error> {
        let block = self.blocks.next().transpose()?;
        block.as_ref().map_or(Ok(()), |block| self.meter.advance(block.len()))?;
        Ok(block)
    }

    /// The predictions with their shares, in bounded memory however wide a radius is.
    pub fn predict(mut self) -> Result<Predictions, Error> {
        let mut all = Predictions::new(self.voter.targets(), Detail::Shares);
        while let Some(block) = self.next_block()? {
            let (first, more) = (all.len(), self.voter.predict(&block, Detail::Shares));
            all.append(more.map_err(|error| error.renumber(|row| first + row))?)?;
        }
        Ok(all)
    }
}
