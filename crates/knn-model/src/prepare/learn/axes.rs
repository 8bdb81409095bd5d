//! The coordinates that columns become, and the bins whose widths are learned.

use super::map::{Map, locate};
use crate::prepare::unit_of;

/// A column of numbers is cut at this many quantiles, and at four more in its tails. More bins can
/// follow a sharper threshold, and need more rows.
const BINS: usize = 8;
const TAILS: [usize; 2] = [25, 100];
/// A category's mean target is shrunk as if this many more rows had the overall mean.
const SHRINKAGE: f64 = 10.0;

/// One coordinate.
pub(super) struct Axis {
    pub column: usize,
    pub kind: Kind,
    /// The width of each bin before anything is learned. All columns start about equally wide.
    pub widths: Vec<f32>,
}

pub(super) enum Kind {
    /// A number, with the edges of its bins.
    Number(Vec<f64>),
    /// A category's slot. There is one bin, and any two categories are its width apart.
    Code,
    /// A category's mean target, which puts alike categories near each other. It holds the sum of the
    /// standardized targets in each slot, and their number.
    MeanTarget(Vec<(f64, f64)>),
}

impl Axis {
    pub fn of_numbers(column: usize, mut values: Vec<f64>) -> Self {
        values.sort_unstable_by(f64::total_cmp);
        let (last, rows) = (values.len() - 1, values.len() as f64);
        let tails = TAILS.into_iter().flat_map(|part| [last / part, last - last / part]);
        let mut ranks = Vec::from_iter((0..=BINS).map(|bin| bin * last / BINS).chain(tails));
        ranks.sort_unstable();
        let mut edges = Vec::from_iter(ranks.into_iter().map(|rank| values[rank]));
        edges.dedup();

        // A bin's width is the mean of what standard scaling and ranking would give it, which
        // tames a skewed column. Ranks from 0 to 1 have a standard deviation of 1 / sqrt(12).
        let unit = unit_of(values[0].abs().max(values[last].abs()));
        let deviation = mean_and_deviation(values.iter().map(|value| value / unit)).1;
        let rank = |edge: f64| {
            let below = values.partition_point(|&value| value < edge);
            (below + values.partition_point(|&value| value <= edge)) as f64 / (2.0 * rows)
        };
        let width = |bin: &[f64]| {
            let standard = (bin[1] / unit - bin[0] / unit) / deviation;
            standard.midpoint(12_f64.sqrt() * (rank(bin[1]) - rank(bin[0]))) as f32
        };
        let widths =
            if edges.len() > 1 { edges.windows(2).map(width).collect() } else { vec![0.0] };
        Self { column, kind: Kind::Number(edges), widths }
    }

    pub fn of_codes(column: usize) -> Self {
        Self { column, kind: Kind::Code, widths: vec![1.0] }
    }

    /// `rows` has each row's slot, out of this many `slots`, and its standardized target.
    pub fn of_mean_targets(
        column: usize,
        slots: usize,
        rows: impl Iterator<Item = (f64, f32)> + Clone,
    ) -> Self {
        let mut sums = vec![(0.0, 0.0); slots];
        for (slot, target) in rows.clone() {
            sums[slot as usize].0 += f64::from(target);
            sums[slot as usize].1 += 1.0;
        }
        let deviation = mean_and_deviation(rows.map(|(slot, _)| shrunk(sums[slot as usize]))).1;
        // Means that hardly differ are mostly noise, and are not stretched to the usual width.
        Self { column, kind: Kind::MeanTarget(sums), widths: vec![1.0 / deviation.max(0.2) as f32] }
    }

    /// The bin of a cell, and how many of that bin's widths the cell lies from its start. With the
    /// row's `own_target`, its category's mean is that of the other rows, as it would be for a query.
    pub fn locate(&self, cell: f64, own_target: Option<f32>) -> (usize, f32) {
        let (bin, part) = match &self.kind {
            Kind::Number(edges) => locate(edges, cell),
            // Twice the width apart, two codes are sure to reach the cap on their difference.
            Kind::Code => (0, 2.0 * cell),
            Kind::MeanTarget(sums) => {
                let (sum, rows) = sums[cell as usize];
                (
                    0,
                    shrunk(
                        own_target.map_or((sum, rows), |own| (sum - f64::from(own), rows - 1.0)),
                    ),
                )
            }
        };
        (bin, part as f32)
    }

    /// The final map of this axis, whose bins have these learned `widths`.
    pub fn map(&self, widths: &[f32]) -> Map {
        let first = f64::from(widths[0]);
        match &self.kind {
            Kind::Number(edges) => {
                let ends = widths.iter().scan(0.0, |end, &width| {
                    *end += f64::from(width);
                    Some(*end)
                });
                let positions = [0.0].into_iter().chain(ends).take(edges.len()).collect();
                Map::Curve { edges: edges.clone(), positions }
            }
            Kind::Code => Map::Code { distance: first },
            Kind::MeanTarget(sums) => {
                Map::Positions(sums.iter().map(|&sum| first * shrunk(sum)).collect())
            }
        }
    }
}

fn shrunk((sum, rows): (f64, f64)) -> f64 {
    sum / (rows + SHRINKAGE)
}

pub(super) fn mean_and_deviation(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let count = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / count;
    (mean, (values.map(|value| (value - mean) * (value - mean)).sum::<f64>() / count).sqrt())
}
