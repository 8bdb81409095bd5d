use std::ops::Range;

use knn_index::BuiltinMetric::{Chebyshev, Cosine, Euclidean, Manhattan, SquaredEuclidean};
use knn_index::structure::{search_entered, stored_rows};
use knn_index::{BuiltinMetric, Float, Neighbor, Neighbors, Progress, Search};

use super::ties::{Queries, TieSearch};
use super::{Context, Extent, Finder, Geometry, Request};
use crate::error::Error;
use crate::prepare::{Change, Movement, Preparation, Statistics};
use crate::table::{Table, Targets};
use knn_engine::parallel::try_map;

/// Finds for each training row the neighbours that a [`Finder`] fitted on the other rows would.
///
/// A row gets the cheapest of three ways that is exact for it:
///
/// 1. If nothing that is learned changes without it, the others keep their distances, and one search
///    of the whole table serves all such rows.
/// 2. If only the medians or the scaling change, distances change by a bounded amount. Its nearest
///    rows in the whole table are then measured again, until no farther row could come close.
///    Under cosine distance so are the shortest rows, which a small change can turn in any direction.
/// 3. Otherwise a finder is fitted without it.
#[derive(Debug)]
pub(crate) struct LeaveOneOut<T: Float> {
    pub table: Table<T>,
    targets: Targets,
    geometry: Geometry<T>,
    /// Sparse rows and texts have none.
    statistics: Option<Statistics>,
    /// The largest magnitude of a prepared number.
    largest: f64,
    /// Under cosine distance, the length of each prepared row.
    lengths: Vec<f64>,
    /// The rows that have such a length, shortest first.
    by_length: Vec<usize>,
}

impl<T: Float> LeaveOneOut<T> {
    /// `whole` was fitted on `table` and `targets` with this `geometry`.
    pub fn new(
        (table, targets): (Table<T>, Targets),
        geometry: Geometry<T>,
        whole: &Finder<T>,
    ) -> Result<Self, Error> {
        let (mut statistics, mut largest, mut lengths) = (None, 0.0, Vec::new());
        if !table.is_sparse() {
            statistics = Some(Statistics::new(&whole.preparation, &table));
            let values = stored_rows(whole.index(), 0..table.len())?;
            largest = values.iter().fold(0.0, |most, value| value.to_f64().abs().max(most));
            if geometry.metric.as_builtin() == Some(&Cosine) {
                let points = whole.preparation.apply(&table, &Vec::from_iter(0..table.width()))?;
                let length = |row: &[T]| row.iter().map(|it| it.to_f64()).fold(0.0, libm::hypot);
                lengths.extend(points.rows().map(|row| length(row).min(f64::MAX)));
            }
        }
        let mut by_length = Vec::from_iter(0..lengths.len());
        by_length.sort_unstable_by(|&a, &b| lengths[a].total_cmp(&lengths[b]));
        Ok(Self { table, targets, geometry, statistics, largest, lengths, by_length })
    }

    pub fn search(
        &self,
        whole: &Finder<T>,
        request: Request,
        rows: Range<usize>,
        progress: Option<&Progress>,
    ) -> Result<(Neighbors<T>, Context), Error> {
        let stop = progress.map(Progress::uncounted);
        let metric = self.geometry.metric.as_builtin();
        let own_list = |at: usize| {
            let row = rows.start + at;
            let change = match &self.statistics {
                // Every weight in a vocabulary depends on the number of texts.
                _ if self.table.tokens().is_some() => Change::Unknown,
                _ if metric.is_some_and(BuiltinMetric::learns) => Change::Unknown,
                Some(statistics) => statistics.without(&whole.preparation, &self.table, row),
                None => Change::Nothing,
            };
            let list = match change {
                Change::Nothing => return Ok(None),
                Change::Slight(preparation, movement)
                    if matches!(
                        metric,
                        Some(Euclidean | Manhattan | Chebyshev | SquaredEuclidean | Cosine)
                    ) =>
                {
                    self.remeasure(whole, &preparation, movement, request.extent, row)?
                }
                _ => self.refit(request, row, stop.as_ref())?,
            };
            progress.map_or(Ok(()), |progress| progress.advance(1))?;
            Ok::<_, Error>(Some(list))
        };
        let own_lists = try_map(rows.len(), self.table.cells().len(), &own_list)?;

        let unchanged = own_lists.iter().filter(|list| list.is_none()).count();
        let queries =
            Queries::Own(if unchanged > 0 { rows.clone() } else { rows.start..rows.start });
        let watched = if unchanged == rows.len() { progress } else { stop.as_ref() };
        let (found, context) =
            TieSearch { finder: whole, request, queries, progress: watched }.run()?;
        let context = Context { is_refit: true, ..context };
        if unchanged == rows.len() {
            return Ok((found, context));
        }
        progress.map_or(Ok(()), |progress| progress.advance(unchanged as u64))?;
        let mut lists = Neighbors::default();
        for (at, own) in own_lists.into_iter().enumerate() {
            match own {
                Some(list) => lists.push(list),
                None => lists.push(found.of(at)),
            }
        }
        Ok((lists, context))
    }

    /// A lower bound on a distance from `row` once it is left out, from that `distance` in the whole
    /// table. Under cosine distance, the other row must not be among the `count` shortest.
    ///
    /// A norm of n differences is computed to within (n + 8) roundings, and a scaled coordinate to within
    /// four roundings of the largest one. Both are allowed for several times over, since a looser
    /// bound only measures a few more rows.
    fn bound(
        &self,
        whole: &Finder<T>,
        movement: Movement,
        row: usize,
        count: usize,
        distance: f64,
    ) -> f64 {
        let Movement { shrink, grow, offset, shift } = movement;
        let rounding = 8.0 * (whole.index().dimension() + 8) as f64 * T::EPSILON.to_f64();
        let slack = shift * (1.0 + rounding) + 4.0 * rounding * grow * (self.largest + 1.0);
        let under_a_norm = |distance: f64| distance * shrink * (1.0 - rounding) - slack;
        // The most that a row's unit vector moves. If a vector x moves by e, that is 2 |e| / |x|.
        let turn = |row: usize| {
            let stretched = (grow - 1.0).max(1.0 - shrink) + rounding * grow;
            2.0 * (stretched + (offset + shift + rounding) / self.lengths[row]) * (1.0 + rounding)
        };
        match self.geometry.metric.as_builtin() {
            // This distance is half the square of the chord between two unit vectors.
            Some(Cosine) => {
                let chord = (2.0 * distance).sqrt() * (1.0 - rounding);
                (chord - turn(row) - turn(self.by_length[count])).max(0.0).powi(2) / 2.0
            }
            Some(SquaredEuclidean) => under_a_norm(distance.sqrt()).max(0.0).powi(2),
            _ => under_a_norm(distance),
        }
    }

    /// The neighbours of `row` under a `preparation` that causes this `movement`.
    fn remeasure(
        &self,
        whole: &Finder<T>,
        preparation: &Preparation,
        movement: Movement,
        extent: Extent,
        row: usize,
    ) -> Result<Vec<Neighbor<T>>, Error> {
        let (index, positions) = (whole.index(), Vec::from_iter(0..self.table.width()));
        let query = stored_rows(index, row..row + 1)?;
        let mut count = if let Extent::Nearest(k) = extent { k + k / 4 + 6 } else { 16 };
        loop {
            let found = search_entered(index, &query, Search::nearest(count))?;
            let others = found.rows().iter().chain(self.by_length.iter().take(count));
            let mut others = Vec::from_iter(others.copied().filter(|&other| other != row));
            others.sort_unstable();
            others.dedup();
            let rows = Vec::from_iter([row].into_iter().chain(others));
            let points = preparation.apply(&self.table.select(&rows)?, &positions);
            let points = points.and_then(|points| Ok(index.space().enter(&points)?));
            let points = points.map_err(|error| error.renumber(|at| rows[at]))?;

            let measure = |at: usize| index.space().reduced_distance(points.row(0), points.row(at));
            let mut list = Vec::from_iter((1..rows.len()).map(|at| (measure(at), rows[at])));
            list.sort_unstable_by_key(|&(reduced, row)| (reduced.bits(), row));
            let (mut distances, rows): (Vec<T>, Vec<usize>) = list.into_iter().unzip();
            index.space().to_true_distances(&mut distances);
            let needed = match extent {
                Extent::Nearest(k) => distances.get(k).copied().unwrap_or(T::INFINITY),
                Extent::Within(radius) => T::from_f64(radius),
            };
            let farthest = found.distances()[found.distances().len() - 1].to_f64();
            if count >= index.len()
                || self.bound(whole, movement, row, count, farthest) > needed.to_f64()
            {
                let list = rows
                    .into_iter()
                    .zip(distances)
                    .map(|(row, distance)| Neighbor { row, distance });
                return Ok(list.take_while(|near| near.distance <= needed).collect());
            }
            count *= 4;
        }
    }

    /// The neighbours of `row` under a finder of the others, numbered as in the whole table.
    fn refit(
        &self,
        request: Request,
        row: usize,
        stop: Option<&Progress>,
    ) -> Result<Vec<Neighbor<T>>, Error> {
        let others: Vec<_> = (0..row).chain(row + 1..self.table.len()).collect();
        let (train, query) = (self.table.select(&others)?, self.table.select(&[row])?);
        let finder = self.geometry.fit_for(&train, &self.targets.select(&others)?, &query, false);
        let finder = &finder.map_err(|error| error.renumber(|at| others[at]))?;

        let positions = Vec::from_iter(0..query.width());
        let found = finder.preparation.apply_any(&query, &positions).and_then(|points| {
            let queries = Queries::Prepared(points);
            let found =
                TieSearch { finder, request, queries, progress: stop }.without_duplicates(None);
            found.map_err(|error| finder.preparation.restate(error, &query, &positions))
        });
        let found = found.map_err(|error| error.renumber(|_| row))?;
        Ok(found.of(0).iter().map(|near| Neighbor { row: others[near.row], ..near }).collect())
    }
}
