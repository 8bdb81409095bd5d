use std::ops::Range;

use knn_index::Search;

use crate::parallel::for_runs;
use crate::{
    Error, Float, Index, Neighbor, NeighborList, Neighbors, Params, Points, Rule, Scaler, Weights,
};

/// A batch holds this many neighbours at a time. More lets the index order its queries better.
const BLOCK: usize = 1 << 23;

/// Training rows, scaled and indexed, and the [`Rule`] that turns their values into predictions.
/// A [`Regressor`](crate::Regressor) is one, and a [`Classifier`](crate::Classifier) holds one.
///
/// Fitting costs a pass over the rows and the index's build; a prediction, one search and O(k).
/// Batches run on the caller's rayon pool.
#[derive(Debug)]
pub struct Model<T: Float, R: Rule> {
    scaler: Scaler,
    index: Box<dyn Index<T>>,
    values: Vec<R::Value>,
    k: usize,
    weights: Weights,
    rule: R,
}

impl<T: Float, R: Rule> Model<T, R> {
    /// Fits on one value for each row.
    pub fn fit(
        params: &Params<T, R>,
        points: &Points<T>,
        values: Vec<R::Value>,
    ) -> Result<Self, Error> {
        if values.len() != points.len() {
            return Err(Error::TargetCount { rows: points.len(), targets: values.len() });
        }
        largest_k(&[params.k], points.len())?;
        R::check(&values)?;
        let scaler = Scaler::fit(params.get_scale(), points)?;
        let scaled = scaler.transform(points)?;
        let index = params.index.build_for(&scaled, params.metric.clone(), params.queries)?;
        let (k, weights, rule) = (params.k, params.weights, params.rule.clone());
        Ok(Self { scaler, index, values, k, weights, rule })
    }

    /// The prediction for each query.
    pub fn predict(&self, queries: &Points<T>) -> Result<Vec<R::Value>, Error> {
        self.sweep(queries, &[self.k])
    }

    /// The prediction for one query.
    pub fn predict_one(&self, query: &[T]) -> Result<R::Value, Error> {
        Ok(answer(&self.consult(query)?))
    }

    /// For each query in turn, its prediction at each of the ascending `ks`, all from one search.
    pub fn sweep(&self, queries: &Points<T>, ks: &[usize]) -> Result<Vec<R::Value>, Error> {
        let (k, queries) = (largest_k(ks, self.values.len())?, self.enter(queries)?);
        let search = |block| self.search(&queries, block, k);
        self.table((queries.len(), ks.len()), k, &search, self.sweeper(ks))
    }

    /// As [`sweep`](Self::sweep), for each training row without itself. The scaling stays the one
    /// learned from all rows: see [`Scale::influential_rows`](crate::Scale::influential_rows).
    pub fn sweep_rows(&self, ks: &[usize]) -> Result<Vec<R::Value>, Error> {
        let k = largest_k(ks, self.values.len() - 1)?;
        let search = |block| Ok(self.index.search_rows(block, Search::nearest(k))?);
        self.table((self.values.len(), ks.len()), k, &search, self.sweeper(ks))
    }

    /// Each query's k nearest training rows, with their distances after scaling.
    pub fn neighbors(&self, queries: &Points<T>) -> Result<Neighbors<T>, Error> {
        self.search(&self.enter(queries)?, 0..queries.len(), self.k)
    }

    /// The scaling that was learned.
    pub fn scaler(&self) -> &Scaler {
        &self.scaler
    }

    /// The index of the scaled training rows.
    pub fn index(&self) -> &dyn Index<T> {
        &*self.index
    }

    /// The rule, once it has taken one query's neighbours.
    pub(crate) fn consult(&self, query: &[T]) -> Result<R, Error> {
        let query = self.enter(&Points::from_slice(query, query.len())?)?;
        let neighbors = self.index.nearest(query.as_slice(), self.k)?;
        let mut rule = self.rule.clone();
        rule.combine(self.weigh(neighbors.iter().copied()));
        Ok(rule)
    }

    /// `columns` results for each query, read from the rule once it has taken its neighbours.
    pub(crate) fn tabulate<O: Clone + Default + Send>(
        &self,
        queries: &Points<T>,
        columns: usize,
        read: impl Fn(&R, &mut [O]) + Sync,
    ) -> Result<Vec<O>, Error> {
        let queries = self.enter(queries)?;
        let search = |block| self.search(&queries, block, self.k);
        self.table((queries.len(), columns), self.k, &search, |rule, list, out| {
            rule.combine(self.weigh(list.iter()));
            read(rule, out);
        })
    }

    /// Scales queries, and checks them all at once so that an error names the caller's row.
    fn enter(&self, queries: &Points<T>) -> Result<Points<T>, Error> {
        let scaled = self.scaler.transform(queries)?;
        self.index.space().enter(&scaled).map_err(|error| self.scaler.blame(error, queries))?;
        Ok(scaled)
    }

    fn search(&self, all: &Points<T>, rows: Range<usize>, k: usize) -> Result<Neighbors<T>, Error> {
        let whole = rows.len() == all.len();
        let block = if whole { all } else { &all.select(&Vec::from_iter(rows))? };
        Ok(self.index.search_batch(block, Search::nearest(k))?)
    }

    #[inline]
    fn weigh(
        &self,
        neighbors: impl Iterator<Item = Neighbor<T>> + Clone,
    ) -> impl Iterator<Item = (R::Value, f64)> {
        let weights = self.weights.of(neighbors.clone().map(|neighbor| neighbor.distance));
        neighbors.map(|neighbor| self.values[neighbor.row]).zip(weights)
    }

    /// The k nearest are the first k of any longer list, and no weight depends on a farther row.
    fn sweeper(&self, ks: &[usize]) -> impl Fn(&mut R, NeighborList<T>, &mut [R::Value]) + Sync {
        move |rule, list, out| {
            rule.clear();
            let (mut neighbors, mut taken) = (self.weigh(list.iter()), 0);
            for (out, &k) in out.iter_mut().zip(ks) {
                let more = neighbors.by_ref().take(k - taken);
                more.for_each(|(value, weight)| rule.add(value, weight));
                (*out, taken) = (answer(rule), k);
            }
        }
    }

    /// Searches `rows` queries block by block, and has `fill` write each one's row of the result.
    fn table<O: Clone + Default + Send>(
        &self,
        (rows, columns): (usize, usize),
        k: usize,
        search: &dyn Fn(Range<usize>) -> Result<Neighbors<T>, Error>,
        fill: impl Fn(&mut R, NeighborList<T>, &mut [O]) + Sync,
    ) -> Result<Vec<O>, Error> {
        let mut table = Vec::new();
        let reserved = table.try_reserve_exact(rows.saturating_mul(columns));
        reserved.map_err(|_| Error::ResultTooLarge { rows, columns })?;
        let block = BLOCK.div_ceil(k);
        for start in (0..rows).step_by(block) {
            let end = rows.min(start + block);
            let neighbors = search(start..end)?;
            table.resize(end * columns, O::default());
            for_runs(&mut table[start * columns..], columns, k, &|first, run| {
                let mut rule = self.rule.clone();
                for (out, query) in run.chunks_exact_mut(columns).zip(first..) {
                    fill(&mut rule, neighbors.of(query), out);
                }
            });
        }
        Ok(table)
    }
}

/// There is always an answer, since k is at least 1 and the nearest row has a positive weight.
#[inline]
fn answer<R: Rule>(rule: &R) -> R::Value {
    rule.answer().unwrap_or_default()
}

/// The last of `ks`, if they ascend from at least 1 to at most `rows`.
fn largest_k(ks: &[usize], rows: usize) -> Result<usize, Error> {
    if let Some(&[k, next]) = ks.windows(2).find(|pair| pair[0] >= pair[1]) {
        return Err(Error::UnorderedK { k, next });
    }
    match (ks.first(), ks.last()) {
        (Some(1..), Some(&k)) if k <= rows => Ok(k),
        (Some(1..), Some(&k)) => Err(Error::TooFewRows { k, rows }),
        _ => Err(Error::ZeroK),
    }
}
