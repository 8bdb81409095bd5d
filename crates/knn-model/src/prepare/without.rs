//! What would have been learned without one row, worked out without reading the others again.
//!
//! Measured gain over refitting: 15 times, for 3,000 rows under standard scaling. It grows with the rows.

use knn_index::Float;

use super::Scaler;
use super::categories::{CategoryEncoding, code_of, count_codes};
use super::moments::Moments;
use super::preparation::{Fill, Preparation, Step};
use super::quantile::{Between, sorted};
use super::scale::{QUARTILES, Scale};
use crate::table::Table;

/// Statistics of the training table, from which any one row can be taken out.
#[derive(Debug)]
pub(crate) struct Statistics {
    numbers: Vec<Numbers>,
    /// The scaling by each column's range alone, which the other scales start from.
    by_range: Option<Scaler>,
    /// Whether each row is the only one of a category that has coordinates of its own.
    is_rare: Vec<bool>,
}

#[derive(Debug)]
struct Numbers {
    column: usize,
    /// The cells that are present, in ascending order.
    values: Vec<f64>,
    missing: usize,
    /// Under standard scaling, the sums over those cells.
    moments: Option<Moments>,
}

/// What changes without a row.
pub(crate) enum Change {
    Nothing,
    /// The medians or the scaling change to these, which moves the prepared rows.
    Slight(Box<Preparation>, Movement),
    /// Everything has to be learned again.
    Unknown,
}

/// How far the prepared rows can move, but for rounding. So no distance `d` under a norm falls below
/// `shrink * d - shift`.
#[derive(Clone, Copy)]
pub(crate) struct Movement {
    /// The least factor that a coordinate is multiplied by, or 1 if that is less.
    pub shrink: f64,
    /// The greatest such factor, or 1 if that is greater.
    pub grow: f64,
    /// The Euclidean length of a vector that is then added to every row.
    pub offset: f64,
    /// The most that new medians add to a row's filled coordinates, all together.
    pub shift: f64,
}

impl Statistics {
    /// `whole` was learned from `table`.
    pub fn new<T: Float>(whole: &Preparation, table: &Table<T>) -> Self {
        let (mut numbers, mut is_rare) = (Vec::new(), vec![false; table.len()]);
        for (column, kind) in table.schema().columns.iter().enumerate() {
            match kind.categories.as_ref().map(Vec::len) {
                None => {
                    let values = sorted(table.column(column).filter(|cell| !cell.is_nan()));
                    let missing = table.len() - values.len();
                    numbers.push(Numbers { column, values, missing, moments: None });
                }
                Some(_) if whole.marks == CategoryEncoding::Code => {}
                Some(listed) => {
                    let counts = count_codes(listed, table.column(column));
                    let cells = is_rare.iter_mut().zip(table.column(column));
                    cells.for_each(|(rare, cell)| *rare |= counts[code_of(cell, listed)] == 1);
                }
            }
        }
        let by_range = whole.scaler.as_ref().map(|scaler| {
            let range = |all: &Numbers| all.values.first().copied().zip(all.values.last().copied());
            Scaler::by_range(
                scaler.scale(),
                numbers.iter().map(|all| range(all).unwrap_or_default()),
            )
        });
        if let Some(scaler) = by_range.as_ref().filter(|scaler| scaler.scale() == Scale::Standard) {
            for (at, numbers) in numbers.iter_mut().enumerate() {
                let moments = numbers.moments.insert(scaler.moments(at, table.len() - 1));
                numbers
                    .values
                    .iter()
                    .for_each(|&value| moments.add(scaler.difference(at, value), 1.0));
            }
        }
        Self { numbers, by_range, is_rare }
    }

    pub fn without<T: Float>(&self, whole: &Preparation, table: &Table<T>, row: usize) -> Change {
        if whole.learned.is_some() || self.is_rare[row] {
            return Change::Unknown;
        }
        let (Some(old), Some(mut scaler)) = (&whole.scaler, self.by_range.clone()) else {
            return Change::Nothing;
        };
        let (mut medians, mut shrink, mut grow, mut shift) = (Vec::new(), 1_f64, 1_f64, 0.0);
        let mut offset = 0.0;
        for (at, numbers) in self.numbers.iter().enumerate().filter(|all| !all.1.values.is_empty())
        {
            let own = Some(table.row(row)[numbers.column].to_f64()).filter(|cell| !cell.is_nan());
            if own.is_some_and(|own| numbers.is_needed(own, scaler.scale())) {
                return Change::Unknown;
            }
            let fill = numbers.refit::<T>(own, at, &mut scaler);
            let factor =
                scaler.stretch(at).zip(old.stretch(at)).map_or(1.0, |(new, old)| new / old);
            (shrink, grow) = (shrink.min(factor), grow.max(factor));
            offset = libm::hypot(offset, scaler.offset_from(old, at));
            if let Step::Number { fill: Fill::Median(old), .. } = whole.steps[numbers.column]
                && numbers.missing > 0
                && fill != T::from_f64(old).to_f64()
            {
                shift +=
                    (fill - T::from_f64(old).to_f64()).abs() * scaler.stretch(at).unwrap_or(1.0);
                medians.push((numbers.column, fill));
            }
        }
        if medians.is_empty() && scaler == *old {
            return Change::Nothing;
        }
        let mut preparation = Preparation { scaler: Some(scaler), ..whole.clone() };
        for (column, median) in medians {
            preparation.steps[column] = Step::Number { fill: Fill::Median(median), range: None };
        }
        Change::Slight(preparation.into(), Movement { shrink, grow, offset, shift })
    }
}

impl Numbers {
    /// Whether `own` is the only cell that is present, or the only one at an end of a range in use.
    fn is_needed(&self, own: f64, scale: Scale) -> bool {
        match self.values[..] {
            [_] => true,
            _ if scale == Scale::None => false,
            ref all => own < all[1] || own > all[all.len() - 2],
        }
    }

    /// Fits column `at` of `scaler` without one cell, which is `own` or a missing one, and gives
    /// the value that then stands for a missing one.
    fn refit<T: Float>(&self, own: Option<f64>, at: usize, scaler: &mut Scaler) -> f64 {
        let gone = own.map_or(usize::MAX, |own| self.values.partition_point(|&other| other < own));
        let present = |rank: usize| self.values[rank + usize::from(rank >= gone)];
        let len = self.values.len() - usize::from(own.is_some());
        let missing = self.missing - usize::from(own.is_none());
        let fill =
            T::from_f64(Between::locate(len, 0.5, present).map_or(0.0, Between::middle)).to_f64();

        if let Some(mut moments) = self.moments {
            own.into_iter().for_each(|own| moments.add(scaler.difference(at, own), -1.0));
            moments.add(scaler.difference(at, fill), missing as f64);
            scaler.standardize(at, moments);
        } else if scaler.scale() == Scale::Robust {
            // In the filled column, the copies of the median follow the lower half.
            let filled = |rank: usize| match rank.checked_sub(len / 2) {
                None => present(rank),
                Some(past) if past < missing => fill,
                Some(_) => present(rank - missing),
            };
            scaler.set_quartiles(
                at,
                QUARTILES.map(|level| Between::locate(len + missing, level, filled)),
            );
        }
        fill
    }
}
