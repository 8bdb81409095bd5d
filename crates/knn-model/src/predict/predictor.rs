use std::sync::{Arc, OnceLock};
use std::{fmt, mem, slice};

use knn_index::{Float, MetricError, NeighborList, Neighbors, Search};

use super::class_weights::Classes;
use super::combine::{Combiner, WeightedNeighbors, Weighting};
use super::neighborhood::{Cut, Neighborhood};
use super::predictions::FEW_CLASSES;
use super::rule::Rule;
use super::summary::{Column, Summary};
use super::weights::normalize;
use super::wide::WideTargets;
use super::{Average, ClassWeights, Detail, Predictions, Weights};
use crate::error::Error;
use crate::search::{Context, Duplicates, Extent};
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
#[derive(Clone)]
pub struct Predictor {
    pub(crate) rule: Rule,
    training: Arc<Training>,
}

impl fmt::Debug for Predictor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Predictor")
            .field("rule", &self.rule)
            .field("rows", &self.targets().len())
            .finish_non_exhaustive()
    }
}

/// What is learned from the training targets. It is the same for every k and all weights by distance.
struct Training {
    targets: Targets,
    /// No predictions. All that are made share its headings.
    none: Predictions,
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
            none: Predictions::new(&targets, Detail::Answers),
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
        self.with_extent(Extent::of(search)?, weights)
    }

    pub(crate) fn with_extent(&self, extent: Extent, weights: &Weights) -> Result<Self, Error> {
        let rule = Rule { extent, weights: weights.clone(), ..self.rule.clone() };
        rule.check(usize::MAX).map(|()| Self { rule, training: self.training.clone() })
    }

    /// What to search for first. It has neighbour k + 1 if a tie or a kernel's width needs that.
    pub fn search<T: Float>(&self) -> Search<'static, T> {
        self.rule.request().search()
    }

    /// The training rows' classes or numbers.
    pub fn targets(&self) -> &Targets {
        &self.training.targets
    }

    /// The numbers that are averaged in a column: the targets, or their residuals under
    /// [`Average::Linear`].
    pub(crate) fn averaged(&self, column: usize) -> &[f64] {
        self.training.column(column).numbers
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
        Ok(self.sweep(lists, &Context::default(), &[self.rule.extent], detail)?.remove(0))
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
        Ok(self.combine_weighted(lists, &Context::default(), &weights, detail)?.remove(0))
    }

    /// For each query, the neighbours behind what [`predict`](Self::predict) answers.
    pub fn explain<T: Float>(&self, lists: &Neighbors<T>) -> Result<Vec<Vec<Reason>>, Error> {
        self.check(lists)?;
        (0..lists.len()).map(|query| self.reasons(lists, &Context::default(), query)).collect()
    }

    /// The predictions at each of the ascending `extents`.
    ///
    /// An entry that stands for many rows can bring as many classes to a vote. So if there are such
    /// entries and many classes, the queries that have the same list take one vote together.
    pub(crate) fn sweep<T: Float>(
        &self,
        lists: &Neighbors<T>,
        context: &Context,
        extents: &[Extent],
        detail: Detail,
    ) -> Result<Vec<Predictions>, Error> {
        let targets = self.targets();
        let has_long_votes = (0..targets.width()).any(|at| targets.labels(at).len() > FEW_CLASSES)
            && lists.rows().iter().any(|&entry| entry >= targets.len());
        // A row that is left out of its own list gets a vote that no other row does.
        if !has_long_votes || context.first_own_row.is_some() {
            return self.sweep_each(lists, context, extents, detail);
        }
        let copies = Copies::by_keys(lists.len(), |query| {
            lists.of(query).iter().flat_map(|near| [near.row as u64, near.distance.bits()])
        });
        let mut distinct = Neighbors::default();
        copies.first_rows().iter().for_each(|&query| distinct.push(lists.of(query).iter()));
        Predictions::for_copies(self.sweep_each(&distinct, context, extents, detail), &copies)
    }

    /// The same, query by query.
    fn sweep_each<T: Float>(
        &self,
        lists: &Neighbors<T>,
        context: &Context,
        extents: &[Extent],
        detail: Detail,
    ) -> Result<Vec<Predictions>, Error> {
        let weights = &self.rule.weights;
        self.each_query(lists, context, extents.len(), detail, &|_, work, out| {
            work.cuts.clear();
            work.cuts.extend(extents.iter().map(|&extent| work.neighborhood.cut(extent)));
            // Weighing once, for the largest k, usually serves every smaller k too. Each k is weighed
            // by itself if weights depend on farther rows, as a kernel's do, or if the nearest row
            // weighs nothing, since a small k may then have to fall back on other weights.
            work.neighborhood.weigh(weights, &work.cuts[extents.len() - 1])?;
            if extents.len() == 1 || weights.is_incremental() && work.nearest_has_weight() {
                work.combine(0..extents.len(), out);
                return Ok(());
            }
            for at in 0..extents.len() {
                work.neighborhood.weigh(weights, &work.cuts[at])?;
                work.combine(at..at + 1, out);
            }
            Ok(())
        })
    }

    /// The prediction from one query's `list`.
    pub(crate) fn predict_list<T: Float>(
        &self,
        list: NeighborList<'_, T>,
        context: &Context,
        detail: Detail,
        storage: &mut Storage,
    ) -> Result<Predictions, Error> {
        let mut neighborhood = Neighborhood::new(self.rule.tied_rows, context);
        neighborhood.entries = mem::take(&mut storage.entries);
        neighborhood.weights = mem::take(&mut storage.weights);
        neighborhood.load(list, None);
        let cut = neighborhood.cut(self.rule.extent);
        neighborhood.weigh(&self.rule.weights, &cut)?;

        let mut prediction = self.no_predictions(detail);
        let out = slice::from_mut(&mut prediction);
        storage.combiner.set_rule(&self.rule);
        self.totals(context).combine(&neighborhood, &mut storage.combiner, &[cut], out);
        storage.entries = neighborhood.entries;
        storage.weights = neighborhood.weights;
        self.apply_threshold(out, detail);
        Ok(prediction)
    }

    pub(crate) fn combine_weighted<T: Float>(
        &self,
        lists: &Neighbors<T>,
        context: &Context,
        weights: &GivenWeights<'_>,
        detail: Detail,
    ) -> Result<Vec<Predictions>, Error> {
        self.each_query(lists, context, 1, detail, &|query, work, out| {
            work.cuts = vec![work.neighborhood.weigh_by_rank(weights(query))?];
            work.combine(0..1, out);
            Ok(())
        })
    }

    pub(crate) fn reasons<T: Float>(
        &self,
        lists: &Neighbors<T>,
        context: &Context,
        query: usize,
    ) -> Result<Vec<Reason>, Error> {
        let totals = self.totals(context);
        let mut work = Work::new(&self.rule, context, &totals);
        work.neighborhood.load(lists.of(query), context.first_own_row.map(|first| first + query));
        let cut = work.neighborhood.cut(self.rule.extent);
        let weighed = work.neighborhood.weigh(&self.rule.weights, &cut);
        weighed.map_err(|error| error.renumber(|_| query))?;

        let mut neighbors = totals.of(&work.neighborhood, 0);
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
        let (totals, none) = (self.totals(context), self.no_predictions(detail));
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
        let mut chunks = try_map_chunks(lists.len(), steps, &|queries| {
            let mut work = Work::new(&self.rule, context, &totals);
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
        let mut all = if chunks.len() == 1 { chunks.remove(0) } else { with_room(lists.len(), 0)? };
        for chunk in chunks {
            all.iter_mut().zip(chunk).try_for_each(|(all, more)| all.append(more))?;
        }
        self.apply_threshold(&mut all, detail);
        Ok(all)
    }

    /// Where predictions in this `detail` collect. A threshold is applied to the shares of the vote,
    /// whether or not they are kept.
    #[inline]
    fn no_predictions(&self, detail: Detail) -> Predictions {
        self.training.none.empty_in(self.training.threshold.map_or(detail, |_| Detail::Shares))
    }

    #[inline]
    fn apply_threshold(&self, all: &mut [Predictions], detail: Detail) {
        if let Some((code, share)) = self.training.threshold {
            all.iter_mut().for_each(|votes| *votes = votes.at_threshold(code, share, detail));
        }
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

    fn totals(&self, context: &Context) -> Totals<'_> {
        let summaries = context.duplicates.as_ref().map(|duplicates| self.summaries(duplicates));
        // Which rows are blank depends on the finder, so summaries without those are not kept.
        let wholes = match context.blank_rows {
            Some(_) => self.training.wholes.iter().map(|_| OnceLock::new()).collect(),
            None => self.training.wholes.clone(),
        };
        Totals { training: &self.training, summaries, wholes }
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
        let row_weights = self.row_weights.as_deref();
        Column { codes: self.targets.codes_in(column), numbers, row_weights }
    }
}

type Step<'s, T> =
    dyn Fn(usize, &mut Work<'_, T>, &mut [Predictions]) -> Result<(), Error> + Sync + 's;

/// The training targets, with the summaries that the lists of one [`Context`] need.
struct Totals<'a> {
    training: &'a Training,
    summaries: Option<Arc<Summaries>>,
    wholes: Arc<Wholes>,
}

impl Totals<'_> {
    #[inline]
    fn of<'a, T>(
        &'a self,
        neighborhood: &'a Neighborhood<'a, T>,
        column: usize,
    ) -> WeightedNeighbors<'a, T> {
        WeightedNeighbors {
            neighborhood,
            column: self.training.column(column),
            classes: &self.training.classes[column],
            summaries: self.summaries.as_deref().map_or(&[], |all| &all[column]),
            whole: &self.wholes[column],
            weighting: Weighting::Full,
            is_plain: self.training.is_plain,
        }
    }

    /// Appends the predictions at the `cuts` of a weighed `neighborhood`, for every column.
    #[inline]
    fn combine<T: Float>(
        &self,
        neighborhood: &Neighborhood<'_, T>,
        combiner: &mut Combiner,
        cuts: &[Cut],
        out: &mut [Predictions],
    ) {
        if let (Some(Some(wide)), [cut]) = (self.training.wide.get(), cuts)
            && neighborhood.has_single_rows()
            && neighborhood.weights[..cut.tied.end].iter().any(|&weight| weight > 0.0)
        {
            return wide.average(neighborhood, cut, &mut out[0]);
        }
        for column in 0..self.training.targets.width() {
            let mut neighbors = self.of(neighborhood, column);
            neighbors.ensure_weight(&cuts[0]);
            combiner.combine(&neighbors, cuts, out);
        }
    }
}

/// What [`Predictor::predict_list`] keeps from one call to the next, for any predictor.
#[derive(Default)]
pub(crate) struct Storage {
    entries: Vec<usize>,
    weights: Vec<f64>,
    combiner: Combiner,
}

/// A thread's storage for one query after another.
struct Work<'a, T> {
    totals: &'a Totals<'a>,
    neighborhood: Neighborhood<'a, T>,
    cuts: Vec<Cut>,
    combiner: Combiner,
}

impl<'a, T: Float> Work<'a, T> {
    fn new(rule: &Rule, context: &'a Context, totals: &'a Totals<'a>) -> Self {
        let neighborhood = Neighborhood::new(rule.tied_rows, context);
        let mut combiner = Combiner::default();
        combiner.set_rule(rule);
        Self { totals, neighborhood, cuts: Vec::new(), combiner }
    }

    /// Whether the nearest entry has a weight in every column.
    #[inline]
    fn nearest_has_weight(&self) -> bool {
        let counts = |column| self.totals.of(&self.neighborhood, column).counts(0);
        !self.neighborhood.entries.is_empty()
            && (0..self.totals.training.targets.width()).all(counts)
    }

    /// Appends the predictions at some of the cuts, for every column.
    #[inline]
    fn combine(&mut self, some: std::ops::Range<usize>, out: &mut [Predictions]) {
        let (cuts, out) = (&self.cuts[some.clone()], &mut out[some]);
        self.totals.combine(&self.neighborhood, &mut self.combiner, cuts, out);
    }
}
