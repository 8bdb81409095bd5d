use crate::{
    Blocks, Detail, Error, Finder, Float, Index, Neighborhood, Neighbors, Params, Points,
    Predictions, Reason, Schema, Table, Targets, Voter,
};

/// A classifier or a regressor, as its [`Targets`] decide, of points or of a mixed [`Table`].
///
/// Fitting costs a pass over the rows and the index's build; a prediction, one search and O(k).
/// Batches run on the caller's rayon pool. The columns of queries are matched by name where both
/// tables have names, and otherwise by [position](Schema::positions).
///
/// ```
/// # use knn_model::{Params, Points, Scale, Targets};
/// let (points, targets) = (Points::new(vec![0.0, 1.0], 1)?, Targets::numbers([10.0, 20.0])?);
/// let model = Params::new().radius(1.0).scale(Scale::None).fit(&points, &targets)?;
/// let predictions = model.predict(&Points::new(vec![0.5, 50.0], 1)?)?;
/// assert_eq!((predictions.number(0, 0), predictions.number(1, 0)), (Some(15.0), None));
/// # Ok::<(), knn_model::Error>(())
/// ```
#[derive(Debug)]
pub struct Model<T: Float> {
    pub(crate) params: Params<T>,
    pub(crate) finder: Finder<T>,
    pub(crate) voter: Voter,
    /// What a prediction searches for.
    pub(crate) reach: Neighborhood,
}

impl<T: Float> Params<T> {
    /// Fits a model on points or a table, with `targets` for each row.
    pub fn fit(&self, rows: impl Into<Table<T>>, targets: &Targets) -> Result<Model<T>, Error> {
        let table = rows.into();
        targets.check_rows(table.len())?;
        let (reach, voter) = (self.reach(table.len())?, Voter::new(self, targets)?);
        Ok(Model { params: self.clone(), finder: Finder::fit(self, table)?, voter, reach })
    }
}

impl<T: Float> Model<T> {
    /// The prediction for each query.
    pub fn predict(&self, queries: impl Into<Table<T>>) -> Result<Predictions, Error> {
        self.predict_all(queries.into(), Detail::Answers)
    }

    /// The same, with each class's share of the vote.
    pub fn predict_shares(&self, queries: impl Into<Table<T>>) -> Result<Predictions, Error> {
        self.predict_all(queries.into(), Detail::Shares)
    }

    /// The prediction for one row of numbers, with any shares.
    pub fn predict_one(&self, query: &[T]) -> Result<Predictions, Error> {
        let found = self.finder.search(&Points::from_slice(query, query.len())?, self.reach)?;
        self.voter.predict(&found.into(), Detail::Shares)
    }

    /// The predictions in order, in blocks that take under a second and bounded memory each.
    pub fn predict_blocks(
        &self,
        queries: impl Into<Table<T>>,
        detail: Detail,
    ) -> Result<impl Iterator<Item = Result<Predictions, Error>> + Send, Error> {
        Ok(self.vote(self.finder.blocks(queries.into(), self.reach)?, detail))
    }

    /// For each query, the neighbours behind its prediction, nearest first.
    pub fn explain(&self, queries: impl Into<Table<T>>) -> Result<Vec<Vec<Reason>>, Error> {
        self.voter.explain(&self.finder.search(queries, self.reach)?.into())
    }

    /// Each query's neighbours, with their distances after scaling.
    pub fn neighbors(&self, queries: impl Into<Table<T>>) -> Result<Neighbors<T>, Error> {
        self.finder.search(queries, self.params.get_neighborhood())
    }

    /// What was fitted.
    pub fn params(&self) -> &Params<T> {
        &self.params
    }

    /// The training columns, with the categories that occurred in them.
    pub fn schema(&self) -> &Schema {
        self.finder.schema()
    }

    /// The training rows' classes or numbers.
    pub fn targets(&self) -> &Targets {
        self.voter.targets()
    }

    /// The index of the prepared training rows.
    pub fn index(&self) -> &dyn Index<T> {
        self.finder.index()
    }

    /// The half that finds neighbours.
    pub fn finder(&self) -> &Finder<T> {
        &self.finder
    }

    /// The half that turns them into predictions.
    pub fn voter(&self) -> &Voter {
        &self.voter
    }

    fn predict_all(&self, queries: Table<T>, detail: Detail) -> Result<Predictions, Error> {
        let mut all = Predictions::new(self.targets(), detail);
        for block in self.vote(self.finder.large_blocks(queries, self.reach)?, detail) {
            all.append(block?)?;
        }
        Ok(all)
    }

    fn vote(
        &self,
        blocks: Blocks<'_, T>,
        detail: Detail,
    ) -> impl Iterator<Item = Result<Predictions, Error>> + Send {
        let mut done = 0;
        blocks.map(move |lists| {
            let (lists, first) = (lists?, done);
            done += lists.len();
            self.voter.predict(&lists, detail).map_err(|error| error.renumber(|row| first + row))
        })
    }
}
