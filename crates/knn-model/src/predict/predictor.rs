use std::sync::{Arc, OnceLock};

use knn_index::{Float, MetricError, Neighbors, Search};

use super::class_weights::Classes;
use super::combine::{Combiner, WeightedNeighbors, Weighting};
use super::context::Context;
use super::neighborhood::{Cut, Neighborhood};
use super::predictions::FEW_CLASSES;
use super::rule::{Reach, Rule};
use super::summary::{Column, Summary};
use super::weights::normalize;
use super::wide::WideTargets;
use super::{Average, ClassWeights, Detail, Predictions, Weights};
use crate::error::Error;
use crate::search::Duplicates;
use crate::table::{Copies, Targets, Task};
use knn_engine::parallel::try_map_chunks;

/// The targets of this many queries' neighbours are read into the cache together.
const PREFETCHED: usize = 32;

/// The half of a [`Model`](crate::Model) that turns neighbours into predictions, by a vote or an
/// average. It takes neighbours from any source. [`Params::predictor`](crate::Params::predictor)
/// makes one.
///
/// ```
/// # use knn_model::{Neighbors, Params, Targets, predict::Detail};
/// let predictor = Params::<f64>::new().k(2).predictor(&Targets::numbers([10.0, 20.0, 40.0])?)?;
/// // Row 0 is the nearest, and rows 1 and 2 share the second place. The next query has no rows.
/// let lists = Neighbors::from_parts(vec![0, 1, 2], vec![1.0, 3.0, 3.0], vec![0, 3, 3])?;
/// let predictions = predictor.predict(&lists, Detail::Answers)?;
/// assert_eq!((predictions.number(0, 0), predictions.number(1, 0)), (Some(20.0), None));
/// # Ok::<(), knn_model::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Predictor {
    pub(crate) rule: Rule,
    training: Arc<Training>,
}

/// What is learned from the training targets. It is the same for every k and all weights by distance.
#[derive(Debug)]
struct Training {
    targets: Targets,
    /// What is averaged in place of the targets, under [`Average::Linear`].
    residuals: Option<Vec<f64>>,
    row_weights: Option<Vec<f64>>,
    /// Whether neither rows nor classes have weights.
    is_plain: bool,
    /// The code of the class that has a threshold, and that threshold.
    threshold: Option<(u32, f64)>,
    /// For each column.
    classes: Vec<Classes>,
    /// The summaries of the first groups of duplicates that were met. A model only ever meets those of
    /// its finder.
    summaries: OnceLock<(Arc<Duplicates>, Arc<Summaries>)>,
    /// For each column, the summary of all rows.
    wholes: Arc<Wholes>,
    /// Many columns of numbers a second time, once a batch is large enough to amortize that.
    wide: OnceLock<Option<WideTargets>>,
}

/// For each column, the summary of each group of duplicates.
type Summaries = Vec<Vec<Summary>>;
/// For each column, the summary of all rows that can be neighbours.
type Wholes = [OnceLock<Summary>];

/// One neighbour's part in a prediction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reason {
    /// Its training row, whose label [`Targets::get`] gives.
    pub row: usize,
    /// Its distance after scaling.
    pub distance: f64,
    /// Its share of all the weight, in the targets' first column.
    pub share: f64,
    /// Under [`Average::Linear`], its target after the correction for its offset from the query. The
    /// prediction is the mean of these by their shares, kept within the training targets' range.
    pub adjusted: Option<f64>,
}

/// The weights of a query's places, nearest first.
type GivenWeights<'a> = dyn Fn(usize) -> &'a [f64] + Sync + 'a;

impl Predictor {
    pub(crate) fn new(
        rule: Rule,
        targets: &Targets,
        residuals: Option<Vec<f64>>,
    ) -> Result<Self, Error> {
        rule.check(usize::MAX)?;
        let misplaced = |setting, task| Err(Error::WrongTask { setting, task });
        match (targets.task(), rule.average.check()?, &rule.class_weights) {
            (Task::Classify, Average::Mean, _) | (Task::Regress, _, ClassWeights::Equal) => {}
            (Task::Classify, average, _) => return misplaced(average.to_string(), "regression"),
            (Task::Regress, _, weights) => return misplaced(weights.to_string(), "classes"),
        }
        if rule.average == Average::Linear && residuals.is_none() {
            return Err(Error::NoSlopes);
        }
        let threshold =
            rule.threshold.as_ref().map(|at| Ok::<_, Error>((at.code(targets)?, at.share)));
        let threshold = threshold.transpose()?;
        let mut row_weights = targets.weights().map(Vec::from);
        row_weights.as_deref_mut().map_or(Ok(()), normalize)?;
        let (targets, classes) = (targets.clone(), rule.class_weights.learn(targets)?);
        let is_plain = row_weights.is_none() && rule.class_weights == ClassWeights::Equal;
        let training = Training {
            wholes: (0..targets.width()).map(|_| OnceLock::new()).collect(),
            targets,
            residuals,
            row_weights,
            is_plain,
            threshold,
            classes,
            summaries: OnceLock::new(),
            wide: OnceLock::new(),
        };
        Ok(Self { rule, training: training.into() })
    }

    /// The same predictor with the k or the radius of `search`, and other weights. It costs nothing.
    pub fn with<T: Float>(&self, search: Search<'_, T>, weights: &Weights) -> Result<Self, Error> {
        let reach = Reach::of(search)?;
        let rule = Rule { reach, weights: weights.clone(), ..self.rule.clone() };
        rule.check(usize::MAX).map(|()| Self { rule, training: self.training.clone() })
    }

    /// What to search for first. It has neighbour k + 1 if a tie or a kernel's width needs that.
    pub fn search<T: Float>(&self) -> Search<'static, T> {
        self.rule.search()
    }

    /// The training rows' classes or numbers.
    pub fn targets(&self) -> &Targets {
        &self.training.targets
    }

    /// Predicts from lists of rows and distances, nearest first. Rows past k or the radius do not
    /// count. A list should hold every row that is tied with the k-th, and for a kernel neighbour
    /// k + 1, as those of [`pick`](crate::search::pick) do.
    pub fn predict<T: Float>(
        &self,
        lists: &Neighbors<T>,
        detail: Detail,
    ) -> Result<Predictions, Error> {
        self.check(lists)?;
        Ok(self.sweep(lists, &Context::default(), &[self.rule.reach], detail)?.remove(0))
    }

    /// The same with your own `weights` for the places of each query, under the rules of
    /// [`Weights::custom`](crate::Weights::custom). Their number takes the place of k.
    pub fn predict_weighted<'a, T: Float>(
        &self,
        lists: &Neighbors<T>,
        weights: impl Fn(usize) -> &'a [f64] + Sync + 'a,
        detail: Detail,
    ) -> Result<Predictions, Error> {
        self.check(lists)?;
        self.combine_weighted(lists, &Context::default(), &weights, detail)
    }

    /// For each query, the neighbours behind what [`predict`](Self::predict) answers.
    pub fn explain<T: Float>(&self, lists: &Neighbors<T>) -> Result<Vec<Vec<Reason>>, Error> {
        self.check(lists)?;
        (0..lists.len()).map(|query| self.reasons(lists, &Context::default(), query)).collect()
    }

    /// The predictions at each of the ascending `reaches`.
    ///
    /// An entry that stands for many rows can bring as many classes to a vote. So if there are such
    /// entries and many classes, the queries that have the same list take one vote together.
    pub(crate) fn sweep<T: Float>(
        &self,
        lists: &Neighbors<T>,
        context: &Context,
        reaches: &[Reach],
        detail: Detail,
    ) -> Result<Vec<Predictions>, Error> {
        let targets = self.targets();
        let has_long_votes = (0..targets.width()).any(|at| targets.labels(at).len() > FEW_CLASSES)
            && lists.rows().iter().any(|&entry| entry >= targets.len());
        // A row that is left out of its own list gets a vote that no other row does.
        if !has_long_votes || context.first_own_row.is_some() {
            return self.sweep_each(lists, context, reaches, detail);
        }
        let copies = Copies::by_keys(lists.len(), |query| {
            lists.of(query).iter().flat_map(|near| [near.row as u64, near.distance.bits()])
        });
        let (firsts, mut distinct) = (copies.first_rows(), Neighbors::default());
        firsts.iter().for_each(|&query| distinct.push(lists.of(query).iter()));
        let all = self.sweep_each(&distinct, context, reaches, detail);
        let all = all.map_err(|error| error.renumber(|group| firsts[group]))?;
        let groups = Vec::from_iter(copies.groups().iter().map(|&group| group as usize));
        all.iter().map(|predictions| predictions.select(&groups)).collect()
    }

    /// The same, query by query.
    fn sweep_each<T: Float>(
        &self,
        lists: &Neighbors<T>,
        context: &Context,
        reaches: &[Reach],
        detail: Detail,
    ) -> Result<Vec<Predictions>, Error> {
        let weights = &self.rule.weights;
        self.each_query(lists, context, reaches.len(), detail, &|_, work, out| {
            work.cuts.clear();
            work.cuts.extend(reaches.iter().map(|&reach| work.neighborhood.cut(reach)));
            // Weighing once, for the largest k, usually serves every smaller k too. Each k is weighed
            // by itself if weights depend on farther rows, as a kernel's do, or if the nearest row
            // weighs nothing, since a small k may then have to fall back on other weights.
            work.neighborhood.weigh(weights, &work.cuts[reaches.len() - 1])?;
            if reaches.len() == 1 || weights.is_incremental() && work.nearest_has_weight() {
                work.combine(0..reaches.len(), out);
                return Ok(());
            }
            for at in 0..reaches.len() {
                work.neighborhood.weigh(weights, &work.cuts[at])?;
                work.combine(at..at + 1, out);
            }
            Ok(())
        })
    }

    pub(crate) fn combine_weighted<T: Float>(
        &self,
        lists: &Neighbors<T>,
        context: &Context,
        weights: &GivenWeights<'_>,
        detail: Detail,
    ) -> Result<Predictions, Error> {
        let all = self.each_query(lists, context, 1, detail, &|query, work, out| {
            work.cuts = vec![work.neighborhood.weigh_by_place(weights(query))?];
            work.combine(0..1, out);
            Ok(())
        });
        Ok(all?.remove(0))
    }

    pub(crate) fn reasons<T: Float>(
        &self,
        lists: &Neighbors<T>,
        context: &Context,
        query: usize,
    ) -> Result<Vec<Reason>, Error> {
        let summaries = context.duplicates.as_ref().map(|duplicates| self.summaries(duplicates));
        let wholes = self.wholes(context);
        let mut work = Work::new(self, context, summaries.as_deref(), &wholes);
        work.neighborhood.load(lists.of(query), context.first_own_row.map(|first| first + query));
        let cut = work.neighborhood.cut(self.rule.reach);
        let weighed = work.neighborhood.weigh(&self.rule.weights, &cut);
        weighed.map_err(|error| error.renumber(|_| query))?;

        let mut neighbors = work.column(0);
        neighbors.ensure_weight(&cut);
        let mut reasons = Vec::new();
        for entry in 0..cut.tied.end {
            let distance = work.neighborhood.distances[entry].to_f64();
            neighbors.each_row(entry, |row, weight| {
                // The query's own part of the correction is added by the batch, which knows it.
                let adjusted = self.training.residuals.as_ref().map(|residuals| residuals[row]);
                reasons.push(Reason {
                    row,
                    distance,
                    share: weight * cut.fraction_of(entry),
                    adjusted,
                });
            });
        }
        let total: f64 = reasons.iter().map(|reason| reason.share).sum();
        reasons.iter_mut().for_each(|reason| reason.share /= total);
        Ok(reasons)
    }

    /// Has `step` append each query's predictions to this many `outputs`, on all threads.
    fn each_query<T: Float>(
        &self,
        lists: &Neighbors<T>,
        context: &Context,
        outputs: usize,
        detail: Detail,
        step: &Step<'_, T>,
    ) -> Result<Vec<Predictions>, Error> {
        let Some((code, share)) = self.training.threshold else {
            return self.each_vote(lists, context, outputs, detail, step);
        };
        let all = self.each_vote(lists, context, outputs, Detail::Shares, step)?;
        Ok(all.iter().map(|votes| votes.at_threshold(code, share, detail)).collect())
    }

    /// The same before any threshold.
    fn each_vote<T: Float>(
        &self,
        lists: &Neighbors<T>,
        context: &Context,
        outputs: usize,
        detail: Detail,
        step: &Step<'_, T>,
    ) -> Result<Vec<Predictions>, Error> {
        let summaries = context.duplicates.as_ref().map(|duplicates| self.summaries(duplicates));
        let none = Predictions::new(self.targets(), detail);
        let wholes = self.wholes(context);
        let is_plain_mean = self.targets().task() == Task::Regress
            && self.rule.average == Average::Mean
            && self.training.is_plain;
        if is_plain_mean
            && none.width() >= WideTargets::LEAST_WIDTH
            && lists.rows().len() >= self.targets().len() / 2
        {
            self.training.wide.get_or_init(|| WideTargets::of(self.targets()));
        }
        let with_room = |rows: usize, shares: usize| {
            let mut all = vec![none.empty_like(); outputs];
            all.iter_mut().try_for_each(|each| each.reserve(rows, shares)).map(|()| all)
        };
        let entries = lists.rows().len().div_ceil(lists.len().max(1));
        let classes = |column| self.targets().labels(column).len().min(entries);
        let shares: usize = (0..none.width()).map(classes).sum();
        let steps = (entries + outputs) * none.width();
        let mut runs = try_map_chunks(lists.len(), steps, &|queries| {
            let mut work = Work::new(self, context, summaries.as_deref(), &wholes);
            let mut out = with_room(queries.len(), queries.len() * shares)?;
            for query in queries.clone() {
                if (query - queries.start).is_multiple_of(PREFETCHED) {
                    let end = lists.span(queries.end.min(query + PREFETCHED) - 1).end;
                    self.training.column(0).prefetch(&lists.rows()[lists.span(query).start..end]);
                }
                let own_row = context.first_own_row.map(|first| first + query);
                work.neighborhood.load(lists.of(query), own_row);
                step(query, &mut work, &mut out).map_err(|error| error.renumber(|_| query))?;
            }
            Ok::<_, Error>(out)
        })?;
        if runs.len() == 1 {
            return Ok(runs.remove(0));
        }
        let mut all = with_room(lists.len(), 0)?;
        for run in runs {
            all.iter_mut().zip(run).try_for_each(|(all, more)| all.append(more))?;
        }
        Ok(all)
    }

    /// The summaries of these groups of duplicates. It keeps the first that it makes.
    pub(crate) fn summaries(&self, duplicates: &Arc<Duplicates>) -> Arc<Summaries> {
        let summarize = || {
            let of_column = |column| {
                let rows = duplicates.iter().map(|rows| rows.iter().map(|&row| row as usize));
                rows.map(|rows| Summary::new(rows, self.training.column(column))).collect()
            };
            Arc::new((0..self.targets().width()).map(of_column).collect())
        };
        let (known, summaries) =
            self.training.summaries.get_or_init(|| (duplicates.clone(), summarize()));
        if Arc::ptr_eq(known, duplicates) { summaries.clone() } else { summarize() }
    }

    /// Which rows are blank depends on the finder, so summaries without those are not kept.
    fn wholes(&self, context: &Context) -> Arc<Wholes> {
        match context.blank_rows {
            Some(_) => self.training.wholes.iter().map(|_| OnceLock::new()).collect(),
            None => self.training.wholes.clone(),
        }
    }

    fn check<T: Float>(&self, lists: &Neighbors<T>) -> Result<(), Error> {
        let rows = self.targets().len();
        if let Some(&row) = lists.rows().iter().find(|&&row| row >= rows) {
            return Err(MetricError::NoSuchRow { row, rows }.into());
        }
        let ascends = |query| [T::ZERO].iter().chain(lists.of(query).distances).is_sorted();
        let row = (0..lists.len()).find(|&query| !ascends(query));
        row.map_or(Ok(()), |row| Err(Error::UnorderedDistances { row }))
    }
}

impl Training {
    fn column(&self, column: usize) -> Column<'_> {
        let numbers = self.residuals.as_deref().unwrap_or(self.targets.values(column));
        Column::new(self.targets.codes_in(column), numbers, self.row_weights.as_deref())
    }
}

type Step<'s, T> =
    dyn Fn(usize, &mut Work<'_, T>, &mut [Predictions]) -> Result<(), Error> + Sync + 's;

/// A thread's storage for one query after another.
struct Work<'a, T> {
    training: &'a Training,
    summaries: Option<&'a Summaries>,
    wholes: &'a Wholes,
    neighborhood: Neighborhood<'a, T>,
    cuts: Vec<Cut>,
    combiner: Combiner,
}

impl<'a, T: Float> Work<'a, T> {
    fn new(
        predictor: &'a Predictor,
        context: &'a Context,
        summaries: Option<&'a Summaries>,
        wholes: &'a Wholes,
    ) -> Self {
        Self {
            training: &predictor.training,
            summaries,
            wholes,
            neighborhood: Neighborhood::new(predictor.rule.tied_rows, context),
            cuts: Vec::new(),
            combiner: Combiner::new(&predictor.rule),
        }
    }

    fn column(&self, column: usize) -> WeightedNeighbors<'_, T> {
        weighted(self.training, self.summaries, self.wholes, &self.neighborhood, column)
    }

    /// Whether the nearest entry has a weight in every column.
    #[inline]
    fn nearest_has_weight(&self) -> bool {
        let mut columns = 0..self.training.targets.width();
        !self.neighborhood.entries.is_empty() && columns.all(|column| self.column(column).counts(0))
    }

    /// Appends the predictions at some of the cuts, for every column.
    #[inline]
    fn combine(&mut self, places: std::ops::Range<usize>, out: &mut [Predictions]) {
        let (cuts, out) = (&self.cuts[places.clone()], &mut out[places]);
        if let (Some(Some(wide)), [cut]) = (self.training.wide.get(), cuts)
            && self.neighborhood.has_single_rows()
            && self.neighborhood.weights[..cut.tied.end].iter().any(|&weight| weight > 0.0)
        {
            return wide.average(&self.neighborhood, cut, &mut out[0]);
        }
        for column in 0..self.training.targets.width() {
            let mut neighbors =
                weighted(self.training, self.summaries, self.wholes, &self.neighborhood, column);
            neighbors.ensure_weight(&cuts[0]);
            self.combiner.combine(&neighbors, cuts, out);
        }
    }
}

#[inline]
fn weighted<'a, T: Float>(
    training: &'a Training,
    summaries: Option<&'a Summaries>,
    wholes: &'a Wholes,
    neighborhood: &'a Neighborhood<'a, T>,
    column: usize,
) -> WeightedNeighbors<'a, T> {
    WeightedNeighbors {
        neighborhood,
        column: training.column(column),
        classes: &training.classes[column],
        summaries: summaries.map_or(&[], |all| &all[column]),
        whole: &wholes[column],
        weighting: Weighting::Full,
        is_plain: training.is_plain,
    }
}
