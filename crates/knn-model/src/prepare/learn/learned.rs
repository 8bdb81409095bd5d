use knn_index::Float;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use super::axes::{Axis, mean_and_deviation};
use super::descent::{Descent, Goal};
use super::map::Map;
use super::slopes::slopes;
use crate::error::Error;
use crate::prepare::categories::count_codes;
use crate::prepare::common_unit;
use crate::table::{Copies, Targets, Task};

/// The most rows that are learned from, and the most cells. A wide table still gets `FEWEST_ROWS`.
const MOST_ROWS: usize = 8000;
const MOST_CELLS: usize = 400_000;
const FEWEST_ROWS: usize = 1000;

/// A learned distance, as the coordinates that it gives a row.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Learned {
    /// For each coordinate, the column that it is made from and how.
    pub maps: Vec<(usize, Map)>,
    /// In regression, how the target changes along each coordinate. Otherwise empty.
    pub slopes: Vec<f64>,
    /// Each column's share of the distance between two rows that are picked at random.
    pub importances: Vec<f64>,
}

impl Learned {
    /// Learns from the first column of `targets`. `slots` has the number of slots of each column, or
    /// `None` for numbers, and `cells` gives some rows with their missing cells filled and categories as slots.
    pub fn fit(
        targets: &Targets,
        slots: &[Option<usize>],
        cells: impl Fn(&[usize]) -> Result<Vec<f64>, Error>,
    ) -> Result<Self, Error> {
        let (mut random, columns) = (ChaCha8Rng::seed_from_u64(0), slots.len());
        let mut rows = sample(targets, columns, &mut random);
        // A row's copy would predict it perfectly under any distance. In a table of few values,
        // though, equal rows are separate cases, and how often they occur matters.
        let all = cells(&rows)?;
        let copies = Copies::find(rows.len(), |row| &all[row * columns..][..columns]);
        if 5 * copies.first_rows().len() >= rows.len() {
            rows = copies.first_rows().iter().map(|&at| rows[at]).collect();
        }
        let (cells, (goal, deviation)) = (cells(&rows)?, goal(&targets.select(&rows)?));

        let mut axes = Vec::new();
        for (column, &slots) in slots.iter().enumerate() {
            let values = cells[column..].iter().step_by(columns).copied();
            let Some(slots) = slots else {
                axes.push(Axis::of_numbers(column, values.collect()));
                continue;
            };
            axes.push(Axis::of_codes(column));
            // Two categories have no order to learn, and the mean of several classes means nothing.
            // One of the slots is for categories that training did not have.
            if slots > 3 && targets.labels(0).len() <= 2 {
                let pairs = values.zip(goal.numbers.iter().copied());
                axes.push(Axis::of_mean_targets(column, slots, pairs));
            }
        }
        let mut descent = Descent::new(&axes, &cells, &goal);
        let mut slopes = vec![0.0; if targets.task() == Task::Regress { axes.len() } else { 0 }];
        if rows.len() > 1 {
            descent.run(&mut random)?;
            if !slopes.is_empty() {
                slopes = self::slopes(&descent, &descent.anchors(&mut random)?, &goal, axes.len());
                slopes.iter_mut().for_each(|slope| *slope *= deviation);
            }
        }
        let widths = descent.layout().widths;
        let map =
            |(at, axis): (usize, &Axis)| (axis.column, axis.map(&widths[descent.bins_of(at)]));
        let maps = Vec::from_iter(axes.iter().enumerate().map(map));
        Ok(Self { importances: importances(&maps, &cells, slots), maps, slopes })
    }

    /// Writes the coordinates of a row, whose `cell` in each column is a number or a slot.
    #[inline]
    pub fn embed<T: Float>(&self, cell: impl Fn(usize) -> f64, out: &mut [T]) {
        for (out, (column, map)) in out.iter_mut().zip(&self.maps) {
            *out = T::from_f64(map.position(cell(*column)));
        }
    }

    /// Whether it could have been learned from columns with these numbers of `slots`.
    #[cfg(feature = "serde")]
    pub fn is_sound(&self, slots: &[Option<usize>]) -> bool {
        let fits = |(column, map): &(usize, Map)| match (slots.get(*column), map) {
            (Some(None), Map::Curve { edges, positions }) => {
                !edges.is_empty()
                    && edges.len() == positions.len()
                    && edges.is_sorted_by(|a, b| a < b)
            }
            (Some(Some(_)), Map::Code { distance }) => *distance >= 0.0,
            (Some(Some(slots)), Map::Positions(positions)) => positions.len() == *slots,
            _ => false,
        };
        self.maps.iter().all(fits)
            && self.importances.len() == slots.len()
            && [0, self.maps.len()].contains(&self.slopes.len())
            && self.slopes.iter().all(|slope| slope.is_finite())
    }
}

/// The rows to learn from, in random order. Those that have no weight are left out, if any has.
fn sample(targets: &Targets, columns: usize, random: &mut ChaCha8Rng) -> Vec<usize> {
    let weights = targets.weights().filter(|weights| weights.iter().any(|&weight| weight > 0.0));
    let counts = |&row: &usize| weights.is_none_or(|weights| weights[row] > 0.0);
    let mut rows = Vec::from_iter((0..targets.len()).filter(counts));
    rows.partial_shuffle(random, (MOST_CELLS / columns).clamp(FEWEST_ROWS, MOST_ROWS)).0.to_vec()
}

/// The goal of predicting the first column of `targets`, and that column's standard deviation.
fn goal(targets: &Targets) -> (Goal, f64) {
    let in_units = |values: Vec<f64>| {
        let unit = common_unit(values.iter().copied());
        (Vec::from_iter(values.iter().map(|value| value / unit)), unit)
    };
    let (classes, rows) = (targets.codes_in(0).to_vec(), targets.len());
    let codes = classes.iter().map(|&code| f64::from(code));
    let (values, unit) = in_units(codes.chain(targets.values(0).iter().copied()).collect());
    let (mean, deviation) = mean_and_deviation(values.iter().copied());
    let standard =
        |value: &f64| if deviation > 0.0 { ((value - mean) / deviation) as f32 } else { 0.0 };

    let weights = in_units(targets.weights().map_or_else(|| vec![1.0; rows], Vec::from)).0;
    let typical = mean_and_deviation(weights.iter().copied()).0;
    let relative = |weight: &f64| if typical > 0.0 { (weight / typical) as f32 } else { 1.0 };
    let priors = targets.class_sizes(0).iter().map(|&size| size as f32 / rows as f32).collect();
    let (numbers, weights) =
        (values.iter().map(standard).collect(), weights.iter().map(relative).collect());
    (Goal { classes, priors, numbers, weights }, deviation * unit)
}

/// The rows of `cells` are in random order, so each makes a random pair with the next. A category
/// that only one row has, such as a name, brings no two rows together, and so counts for nothing.
fn importances(maps: &[(usize, Map)], cells: &[f64], slots: &[Option<usize>]) -> Vec<f64> {
    let rows = cells.chunks_exact(slots.len());
    let mut differences = vec![0.0; slots.len()];
    for &(column, ref map) in maps {
        let values = rows.clone().map(|row| row[column]);
        let counts = slots[column].map(|slots| count_codes(slots, values.clone()));
        for (value, next) in values.clone().zip(values.skip(1)) {
            if counts.as_ref().is_none_or(|counts| counts[value as usize] > 1) {
                differences[column] +=
                    (map.position(value) - map.position(next)).abs().min(map.cap());
            }
        }
    }
    let total = differences.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    differences.iter().map(|difference| difference / total).collect()
}
