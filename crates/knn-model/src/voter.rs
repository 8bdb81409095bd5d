use std::sync::Arc;

use crate::class_weights::Learned;
use crate::neighborhoods::Lists;
use crate::parallel::try_map_runs;
use crate::params::Rule;
use crate::tally::Tally;
use crate::weights::normalize;
use crate::{
    Average, ClassWeights, Detail, Error, Float, MetricError, NeighborList, Neighborhood,
    Neighborhoods, Params, Predictions, Targets, Task, Weights,
};

/// The half of a [`Model`](crate::Model) that turns neighbours into predictions, by a vote or an
/// average, in O(k) each. It takes neighbours from any source.
///
/// ```
/// # use knn_model::{Detail, Neighborhoods, Params, Targets, Voter};
/// let voter = Voter::new(&Params::<f64>::new(), &Targets::numbers([10.0, 20.0, 90.0])?)?;
/// // Rows 0 and 1 with weights 3 and 1, then a query without neighbours.
/// let lists = Neighborhoods::new(vec![0, 1], vec![3.0, 1.0], vec![0, 2, 2])?;
/// let predictions = voter.predict_weighted(&lists, Detail::Answers)?;
/// assert_eq!((predictions.number(0, 0), predictions.number(1, 0)), (Some(12.5), None));
/// # Ok::<(), knn_model::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Voter {
    pub(crate) targets: Targets,
    pub(crate) rule: Rule,
    pub(crate) row_weights: Option<Arc<[f64]>>,
    /// For each column.
    pub(crate) class_weights: Arc<[Learned]>,
}

/// One neighbour's part in a prediction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reason {
    /// Its training row, whose label [`Targets::get`] gives.
    pub row: usize,
    /// Its distance after scaling.
    pub distance: f64,
    /// Its share of all the weight, in the targets' first column.
    pub share: f64,
}

type Weigh<'a, T> = dyn Fn(&mut Tally<'_>, NeighborList<'_, T>) -> Result<(), Error> + Sync + 'a;

impl Voter {
    /// A voter among training rows with these `targets`, from which it learns any class weights.
    pub fn new<T: Float>(params: &Params<T>, targets: &Targets) -> Result<Self, Error> {
        let rule = params.rule.clone();
        rule.neighborhood.check(usize::MAX)?;
        let misplaced = |setting, task| Err(Error::WrongTask { setting, task });
        match (targets.task(), rule.average.check()?, &rule.class_weights) {
            (Task::Classify, Average::Mean, _) | (Task::Regress, _, ClassWeights::Equal) => {}
            (Task::Classify, average, _) => return misplaced(average.to_string(), "regression"),
            (Task::Regress, _, weights) => return misplaced(weights.to_string(), "classes"),
        }
        let row_weights = targets.weights().map(Vec::from);
        let row_weights = row_weights.and_then(|mut all| normalize(&mut all).ok().map(|()| all));
        let class_weights = rule.class_weights.learn(targets)?.into();
        let row_weights = row_weights.map(Arc::from);
        Ok(Self { targets: targets.clone(), rule, row_weights, class_weights })
    }

    /// The same voter with another k or radius and other weights, at no cost.
    #[must_use]
    pub fn with(&self, neighborhood: Neighborhood, weights: &Weights) -> Self {
        let mut other = self.clone();
        (other.rule.neighborhood, other.rule.weights) = (neighborhood, weights.clone());
        other
    }

    /// The training rows' classes or numbers.
    pub fn targets(&self) -> &Targets {
        &self.targets
    }

    /// Predicts from lists of rows and distances, nearest first. Rows past the neighbourhood have
    /// no say, and a kernel needs neighbour k + 1 among them.
    pub fn predict<T: Float>(
        &self,
        lists: &Neighborhoods<T>,
        detail: Detail,
    ) -> Result<Predictions, Error> {
        self.check_distances(lists)?;
        self.combine(lists, detail, &|tally, list| tally.weigh(list, self.rule.neighborhood))
    }

    /// Predicts from whole lists of rows and weights, under the rules of [`Weights::custom`].
    pub fn predict_weighted<T: Float>(
        &self,
        lists: &Neighborhoods<T>,
        detail: Detail,
    ) -> Result<Predictions, Error> {
        self.check_rows(lists)?;
        self.combine(lists, detail, &|tally, list| tally.accept(list.distances))
    }

    /// What [`predict`](Self::predict) answers at each of the ascending `ks`. Unless there is a
    /// kernel, a user's function or a quantile, one pass over each list serves them all.
    pub fn sweep<T: Float>(
        &self,
        lists: &Neighborhoods<T>,
        ks: &[usize],
    ) -> Result<Vec<Predictions>, Error> {
        if let Some(&[k, next]) = ks.windows(2).find(|pair| pair[0] >= pair[1]) {
            return Err(Error::UnorderedK { k, next });
        }
        let (Some(1..), Some(&largest)) = (ks.first(), ks.last()) else { return Err(Error::ZeroK) };
        self.check_distances(lists)?;
        let runs = try_map_runs(lists.len(), lists.density(), &|queries| {
            let (mut tally, cells) = (Tally::new(self), queries.len() * self.targets.width());
            let mut values: Vec<_> = ks.iter().map(|_| Vec::with_capacity(cells)).collect();
            let mut take = |at: usize, found: Option<_>| values[at].push(found.unwrap_or(f64::NAN));
            for query in queries {
                let (list, here) = (lists.of(query), |error: Error| error.renumber(|_| query));
                tally.own = lists.own.map(|first| first + query);
                for column in 0..self.targets.width() {
                    tally.weigh(list, Neighborhood::Nearest(largest)).map_err(here)?;
                    tally.hear(list.rows, column);
                    if tally.is_incremental() {
                        tally.decide_each(ks, &mut take);
                        continue;
                    }
                    for (at, &k) in ks.iter().enumerate() {
                        tally.weigh(list, Neighborhood::Nearest(k)).map_err(here)?;
                        tally.hear(list.rows, column);
                        take(at, tally.decide());
                    }
                }
            }
            Ok::<_, Error>(values)
        })?;
        let mut all = vec![Predictions::new(&self.targets, Detail::Answers); ks.len()];
        for run in runs {
            all.iter_mut().zip(run).for_each(|(all, values)| all.values.extend(values));
        }
        Ok(all)
    }

    /// For each query, the neighbours behind what [`predict`](Self::predict) answers.
    pub fn explain<T: Float>(&self, lists: &Neighborhoods<T>) -> Result<Vec<Vec<Reason>>, Error> {
        self.check_distances(lists)?;
        let mut tally = Tally::new(self);
        let explain = |query| {
            let list = lists.of(query);
            tally.own = lists.own.map(|first| first + query);
            tally.weigh(list, self.rule.neighborhood).map_err(|error| error.renumber(|_| query))?;
            tally.hear(list.rows, 0);
            let total: f64 = tally.says.iter().map(|say| say.1).sum();
            let reasons = list.iter().zip(&tally.says).map(|(neighbor, say)| Reason {
                row: neighbor.row,
                distance: neighbor.distance.to_f64(),
                share: say.1 / total,
            });
            Ok(reasons.collect())
        };
        (0..lists.len()).map(explain).collect()
    }

    fn combine<T: Float>(
        &self,
        lists: &Neighborhoods<T>,
        detail: Detail,
        weigh: &Weigh<'_, T>,
    ) -> Result<Predictions, Error> {
        let runs = try_map_runs(lists.len(), lists.density(), &|queries| {
            let (mut tally, mut run) = (Tally::new(self), Predictions::new(&self.targets, detail));
            run.values.reserve(queries.len() * self.targets.width());
            for query in queries {
                let list = lists.of(query);
                tally.own = lists.own.map(|first| first + query);
                weigh(&mut tally, list).map_err(|error| error.renumber(|_| query))?;
                for column in 0..self.targets.width() {
                    tally.hear(list.rows, column);
                    run.push(tally.decide(), tally.vote.shares());
                }
            }
            Ok::<_, Error>(run)
        })?;
        let mut all = Predictions::new(&self.targets, detail);
        runs.into_iter().try_for_each(|run| all.append(run))?;
        Ok(all)
    }

    fn check_rows<T: Float>(&self, lists: &Neighborhoods<T>) -> Result<(), Error> {
        let rows = self.targets.len();
        match lists.rows().iter().copied().max().map(|row| row as usize) {
            Some(row) if row >= rows => Err(MetricError::NoSuchRow { row, rows }.into()),
            _ => Ok(()),
        }
    }

    fn check_distances<T: Float>(&self, lists: &Neighborhoods<T>) -> Result<(), Error> {
        self.check_rows(lists)?;
        let Lists::Given { .. } = lists.lists else { return Ok(()) };
        let ascends = |query| [T::ZERO].iter().chain(lists.of(query).distances).is_sorted();
        let row = (0..lists.len()).find(|&query| !ascends(query));
        row.map_or(Ok(()), |row| Err(Error::UnorderedDistances { row }))
    }
}
