use std::borrow::Borrow;
use std::ops::Range;

use knn_index::sparse::AnyPoints;
use knn_index::stream::{Block, BlockError, Blocks};
use knn_index::structure::{row_size, stored_rows};
use knn_index::{Float, Neighbors, Progress, Search};

use super::Model;
use crate::calibrate::{Evidence, Witnesses};
use crate::error::Error;
use crate::predict::{Detail, Predictions, Predictor, Reason, Weights};
use crate::search::{Context, Extent, LeaveOneOut, Queries, Request, TieSearch, empty_lists};
use crate::table::{Copies, Table};

/// One loop over the neighbours serves this many values of k. More would hold more predictions.
const SWEEP: usize = 32;
/// A sweep keeps this many neighbours more than it would without ties. Past that, it searches again
/// for each such loop.
const SPARE_NEIGHBORS: usize = 1 << 24;

/// Queries for a [`Model`], which it works through in blocks so that memory stays bounded.
///
/// ```
/// # use knn_model::{Params, Points, Progress, Targets, predict::Detail};
/// let (points, targets) = (Points::new(vec![0.0, 1.0, 3.0], 1)?, Targets::numbers([0.0, 10.0, 30.0])?);
/// let (model, progress) = (Params::new().k(1).fit(&points, &targets)?, Progress::new());
/// let predictions = model.leave_one_out(&points)?.watch(&progress).predict(Detail::Answers)?;
/// assert_eq!((predictions.into_numbers(), progress.done()), (vec![10.0, 0.0, 10.0], 3));
/// # Ok::<(), knn_model::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Batch<'m, T: Float> {
    model: &'m Model<T>,
    rows: Rows<T>,
    progress: Option<Progress>,
    /// The level of the intervals, if they were asked for.
    level: Option<f64>,
}

#[derive(Debug)]
enum Rows<T: Float> {
    /// With the position of each training column in it.
    Table(Table<T>, Vec<usize>),
    Own,
    LeaveOneOut(Box<LeaveOneOut<T>>),
}

/// The neighbours of a block of queries.
struct Found<T: Float> {
    first_query: usize,
    lists: Neighbors<T>,
    /// The groups of identical queries, if there is one list for each group and not for each query.
    copies: Option<Copies>,
    context: Context,
    /// Under the linear average, what is added to each prediction, and the range that it stays in.
    heights: Option<(Vec<f64>, (f64, f64))>,
}

impl<T: Float> Model<T> {
    /// These queries as a [`Batch`], which can also report progress, stop, and try other settings.
    pub fn batch(&self, queries: impl Into<Table<T>>) -> Result<Batch<'_, T>, Error> {
        let (table, positions) = self.finder.locate(queries.into())?;
        Ok(Batch { model: self, rows: Rows::Table(table, positions), progress: None, level: None })
    }

    /// The training rows as a batch, in which no row is its own neighbour. The scaling and the
    /// weights of the classes stay those that were learned from all rows.
    pub fn own_rows(&self) -> Result<Batch<'_, T>, Error> {
        self.params.check(self.index().len() - 1)?;
        Ok(Batch { model: self, rows: Rows::Own, progress: None, level: None })
    }

    /// The training rows as a batch, each predicted as by a model that was fitted without it.
    /// `rows` must be what this model was fitted on.
    pub fn leave_one_out(&self, rows: impl Into<Table<T>>) -> Result<Batch<'_, T>, Error> {
        let table = rows.into();
        let is_alike = table.is_sparse() == self.finder.preparation.sparse.is_some();
        if table.len() != self.index().len() || table.schema() != self.schema() || !is_alike {
            return Err(Error::OtherTable);
        }
        if self.trend.is_some() {
            return Err(Error::LinearLeftOut);
        }
        let rows = LeaveOneOut::new(
            (table, self.targets().clone()),
            self.params.geometry(),
            &self.finder,
        )?;
        Ok(Batch { rows: Rows::LeaveOneOut(rows.into()), ..self.own_rows()? })
    }
}

impl<'m, T: Float> Batch<'m, T> {
    /// Counts each finished query in `progress`, and stops soon after that is cancelled.
    pub fn watch(self, progress: &Progress) -> Self {
        Self { progress: Some(progress.clone()), ..self }
    }

    /// Gives each prediction an interval at this `level`, as [`Model::predict_interval`] does.
    pub fn interval(self, level: f64) -> Result<Self, Error> {
        self.model.check_interval(level).map(|()| Self { level: Some(level), ..self })
    }

    /// The model that answers the queries.
    pub fn model(&self) -> &'m Model<T> {
        self.model
    }

    /// The prediction for each query.
    pub fn predict(&self, detail: Detail) -> Result<Predictions, Error> {
        self.gather(self.farthest(detail), detail, |found| {
            found.answer(self.model, detail, self.level)
        })
    }

    /// The predictions, with all else that a [calibration](crate::calibrate) learns from.
    pub fn evidence(&self) -> Result<Evidence, Error> {
        let witnesses = Witnesses::of(&self.model.predictor)?;
        let mut all = witnesses.none.clone();
        for found in Self::blocks(self, &witnesses.farthest, self.progress.clone()) {
            found?.add_evidence(&self.model.predictor, &witnesses, &mut all)?;
        }
        Ok(all)
    }

    /// The same with your own `weights` for each query's places, as in
    /// [`Predictor::predict_weighted`]. No calibration applies to those.
    pub fn predict_weighted<'w>(
        &self,
        weights: impl Fn(usize) -> &'w [f64] + Sync + 'w,
        detail: Detail,
    ) -> Result<Predictions, Error> {
        self.gather(&self.model.predictor, detail, |found| {
            let weights = |query| weights(found.first_query + query);
            // Identical queries may have different weights, so each needs a list of its own.
            let mut lists = Neighbors::default();
            for &group in found.copies.iter().flat_map(Copies::groups) {
                lists.push(found.lists.of(group as usize));
            }
            let lists = if found.copies.is_some() { &lists } else { &found.lists };
            let some =
                self.model.predictor.combine_weighted(lists, &found.context, &weights, detail);
            Ok(found.finish(some)?.remove(0))
        })
    }

    /// The predictions in order, a block at a time.
    pub fn into_blocks(
        self,
        detail: Detail,
    ) -> impl Iterator<Item = Result<Predictions, Error>> + Send + use<'m, T> {
        let (model, level) = (self.model, self.level);
        let (farthest, progress) = (self.farthest(detail), self.progress.clone());
        let blocks = Self::blocks(self, farthest, progress);
        blocks.map(move |found| found?.answer(model, detail, level))
    }

    /// Gives `take` each query in turn: a block of predictions, the query's position in that block, and
    /// the neighbours behind its prediction.
    pub fn explain<E: From<Error>>(
        &self,
        detail: Detail,
        mut take: impl FnMut(&Predictions, usize, Vec<Reason>) -> Result<(), E>,
    ) -> Result<(), E> {
        let predictor = &self.model.predictor;
        for found in Self::blocks(self, self.farthest(detail), self.progress.clone()) {
            let found = found?;
            let predictions = found.answer(self.model, detail, self.level)?;
            for query in 0..predictions.len() {
                let list = found.list_of(query);
                let mut reasons = predictor.reasons(&found.lists, &found.context, list)?;
                if let Some((heights, _)) = &found.heights {
                    let adjusted = reasons.iter_mut().filter_map(|reason| reason.adjusted.as_mut());
                    adjusted.for_each(|target| *target += heights[query]);
                }
                take(&predictions, query, reasons)?;
            }
        }
        Ok(())
    }

    /// Gives `take` the predictions that the model would make with each of the `weights` in turn, at
    /// each of the ascending `ks`. One search, at the largest k, serves them all. No calibration
    /// applies to those.
    pub fn sweep(
        &self,
        ks: &[usize],
        weights: &[Weights],
        detail: Detail,
        mut take: impl FnMut(Predictions),
    ) -> Result<(), Error> {
        if let Some(&[k, next]) = ks.windows(2).find(|pair| pair[0] >= pair[1]) {
            return Err(Error::UnorderedK { k, next });
        }
        let (Some(1..), Some(&largest)) = (ks.first(), ks.last()) else { return Err(Error::ZeroK) };
        let with = |weights| self.model.predictor.with(Search::<T>::nearest(largest), weights);
        let kernel = weights.iter().find(|weights| weights.is_kernel());
        let farthest = with(kernel.unwrap_or(&Weights::Uniform))?;
        let is_own = matches!(self.rows, Rows::Own | Rows::LeaveOneOut(_));
        farthest.rule.check(self.model.index().len() - usize::from(is_own))?;

        let most_kept = self.len().saturating_mul(largest + 2).saturating_add(SPARE_NEIGHBORS);
        let (mut kept, mut progress) = (None::<Vec<Found<T>>>, self.progress.clone());
        for weights in weights {
            let predictor = with(weights)?;
            for ks in ks.chunks(SWEEP) {
                let extents = Vec::from_iter(ks.iter().copied().map(Extent::Nearest));
                let mut all = vec![Predictions::new(predictor.targets(), detail); ks.len()];
                let mut predict = |found: &Found<T>| {
                    self.progress.as_ref().map_or(Ok(()), |progress| progress.advance(0))?;
                    let more = found.sweep(&predictor, &extents, detail)?;
                    all.iter_mut().zip(more).try_for_each(|(all, more)| all.append(more))
                };
                if let Some(kept) = &kept {
                    kept.iter().try_for_each(predict)?;
                } else {
                    let (mut blocks, mut neighbors) = (Vec::new(), 0);
                    for found in Self::blocks(self, &farthest, progress.clone()) {
                        let found = found?;
                        predict(&found)?;
                        neighbors += found.size();
                        blocks.extend((neighbors <= most_kept).then_some(found));
                    }
                    kept = (neighbors <= most_kept).then_some(blocks);
                    progress = progress.as_ref().map(Progress::uncounted);
                }
                all.into_iter().for_each(&mut take);
            }
        }
        Ok(())
    }

    fn len(&self) -> usize {
        self.table().map_or(self.model.index().len(), Table::len)
    }

    fn table(&self) -> Option<&Table<T>> {
        match &self.rows {
            Rows::Table(table, _) => Some(table),
            Rows::LeaveOneOut(rows) => Some(&rows.table),
            Rows::Own => None,
        }
    }

    /// The predictor whose lists of neighbours are long enough for predictions in this `detail`.
    fn farthest(&self, detail: Detail) -> &'m Predictor {
        let calibrated = self.model.calibrated_for(detail, self.level);
        calibrated.map_or(&self.model.predictor, |calibrated| &calibrated.witnesses.farthest)
    }

    /// Joins up what `predict` makes of each block of the neighbours that `farthest` needs.
    fn gather(
        &self,
        farthest: &Predictor,
        detail: Detail,
        predict: impl Fn(&Found<T>) -> Result<Predictions, Error>,
    ) -> Result<Predictions, Error> {
        let mut all = Predictions::new(self.model.targets(), detail);
        for found in Self::blocks(self, farthest, self.progress.clone()) {
            all.append(predict(&found?)?)?;
        }
        Ok(all)
    }

    /// The neighbours that `predictor` needs, a block at a time. The `batch` is borrowed or owned.
    fn blocks<'a>(
        batch: impl Borrow<Self> + Send + 'a,
        predictor: &Predictor,
        progress: Option<Progress>,
    ) -> Blocks<'a, Found<T>, Error> {
        let (this, request): (&Self, _) = (batch.borrow(), predictor.rule.request());
        let (index, queries) = (this.model.index(), this.len());
        // A block's length depends on the most neighbours of a query, ties aside, and on its coordinates or
        // its predictions, whichever are more.
        let entries = request.search::<T>().k().unwrap_or(usize::MAX).min(index.len());
        let width = row_size(index).max(this.model.targets().width());
        let find = move |range| Self::find(batch.borrow(), request, range, progress.as_ref());
        Blocks::new(queries, entries, find).with_width(width)
    }

    fn find(
        &self,
        request: Request,
        range: Range<usize>,
        progress: Option<&Progress>,
    ) -> Result<Found<T>, Error> {
        let (finder, first_query) = (&self.model.finder, range.start);
        let (mut heights, mut copies) = (None, None);
        let mut search = |queries| {
            if let Some(trend) = &self.model.trend {
                let each = match &queries {
                    Queries::Prepared(AnyPoints::Dense(points)) => trend.heights(points.as_slice()),
                    Queries::Prepared(AnyPoints::Sparse(_)) => return Err(Error::NoSlopes),
                    Queries::Own(rows) => {
                        trend.heights(&stored_rows(finder.index(), rows.clone())?)
                    }
                };
                heights = Some((each, trend.range));
            }
            let search = TieSearch { finder, request, queries, progress };
            copies = search.copies();
            copies.as_ref().map_or_else(|| search.run(), |copies| search.run_once_each(copies))
        };
        let (lists, context) = match &self.rows {
            Rows::Own => search(Queries::Own(range.clone()))?,
            Rows::LeaveOneOut(rows) => rows.search(finder, request, range.clone(), progress)?,
            Rows::Table(all, positions) => {
                let is_all = range.len() == all.len();
                let table = if is_all { all } else { &all.select(&Vec::from_iter(range.clone()))? };
                let found = finder.preparation.apply_any(table, positions).and_then(|points| {
                    let found = search(Queries::Prepared(points));
                    found.map_err(|error| finder.preparation.restate(error, table, positions))
                });
                found.map_err(|error| error.renumber(|row| first_query + row))?
            }
        };
        // A query with no features has nothing to be near to, whatever took the place of its missing values.
        let lists = empty_lists(lists, &self.blank_rows(range));
        Ok(Found { first_query, lists, copies, context, heights })
    }

    /// The positions in `range` of the queries whose features are all missing. The search itself deals
    /// with missing texts.
    fn blank_rows(&self, range: Range<usize>) -> Vec<usize> {
        let is_dense = self.model.finder.preparation.sparse.is_none();
        let may_lack_cells = |table: &&Table<T>| is_dense && table.points().is_none();
        let Some(table) = self.table().filter(may_lack_cells) else {
            return Vec::new();
        };
        let is_missing = |cell: &T| cell.to_f64().is_nan();
        let is_blank = |row: &[T]| match &self.rows {
            Rows::Table(_, positions) => {
                positions.iter().all(|&position| is_missing(&row[position]))
            }
            _ => row.iter().all(is_missing),
        };
        (0..range.len()).filter(|&position| is_blank(table.row(range.start + position))).collect()
    }
}

impl<T: Float> Found<T> {
    /// The model's predictions, with calibrated probabilities or intervals if those are asked for.
    fn answer(
        &self,
        model: &Model<T>,
        detail: Detail,
        level: Option<f64>,
    ) -> Result<Predictions, Error> {
        let Some(calibrated) = model.calibrated_for(detail, level) else {
            return self.predict(&model.predictor, detail);
        };
        let mut evidence = calibrated.witnesses.none.clone();
        self.add_evidence(&model.predictor, &calibrated.witnesses, &mut evidence)?;
        match level {
            Some(level) => calibrated.calibration.intervals(&evidence, level),
            None => calibrated.calibration.probabilities(&evidence),
        }
    }

    /// Appends the evidence about this block's queries to `all`.
    fn add_evidence(
        &self,
        predictor: &Predictor,
        witnesses: &Witnesses,
        all: &mut Evidence,
    ) -> Result<(), Error> {
        let predictions = self.predict(predictor, Detail::Shares)?;
        let nearest = |query| self.lists.of(self.list_of(query)).distances.first().copied();
        let distances = (0..predictions.len()).map(|query| nearest(query).unwrap_or(T::ZERO));
        all.distances.extend(distances.map(T::to_f64));
        all.predictions.append(predictions)?;
        // A trend moves all of a query's neighbours alike, so it is no part of their spread.
        for (witness, testimony) in witnesses.all.iter().zip(&mut all.testimony) {
            let said = self.combine(witness, &[witness.rule.extent], Detail::Shares);
            testimony.append(said?.remove(0))?;
        }
        Ok(())
    }

    /// The position of a query's neighbours among the lists.
    fn list_of(&self, query: usize) -> usize {
        self.copies.as_ref().map_or(query, |copies| copies.groups()[query] as usize)
    }

    fn predict(&self, predictor: &Predictor, detail: Detail) -> Result<Predictions, Error> {
        Ok(self.sweep(predictor, &[predictor.rule.extent], detail)?.remove(0))
    }

    fn sweep(
        &self,
        predictor: &Predictor,
        extents: &[Extent],
        detail: Detail,
    ) -> Result<Vec<Predictions>, Error> {
        self.finish(self.combine(predictor, extents, detail))
    }

    /// What `predictor` makes of each query's neighbours at each of the `extents`, before any trend.
    fn combine(
        &self,
        predictor: &Predictor,
        extents: &[Extent],
        detail: Detail,
    ) -> Result<Vec<Predictions>, Error> {
        let all = predictor.sweep(&self.lists, &self.context, extents, detail);
        let Some(copies) = &self.copies else { return all };
        Predictions::for_copies(all, copies)
    }

    /// Adds any trend to what the predictor made of this block, or numbers its error as in the batch.
    fn finish(&self, all: Result<Vec<Predictions>, Error>) -> Result<Vec<Predictions>, Error> {
        let mut all = all.map_err(|error| error.renumber(|row| self.first_query + row))?;
        if let Some((heights, range)) = &self.heights {
            all.iter_mut().for_each(|predictions| predictions.raise(heights, *range));
        }
        Ok(all)
    }
}

impl<T: Float> Block for Found<T> {
    fn size(&self) -> usize {
        self.lists.size() + self.copies.as_ref().map_or(0, Copies::repeats)
    }
}

impl BlockError for Error {
    fn is_too_large(&self) -> bool {
        matches!(self, Self::Index(error) if error.is_too_large())
    }
}
