//! Gradient descent on the widths of the bins.
//!
//! A bin's width is its first width times exp(overall + the axis's + the bin's own), and those three
//! kinds of logarithm are the parameters. An *anchor* is a row whose target is being predicted. It
//! gives its candidates the shares softmax(-distance), and predicts the mean of their targets under
//! those shares. The loss is minus the log-likelihood of the anchors' targets, plus the penalties.

use knn_index::{BuiltinMetric, IndexKind, Points, Search};
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use super::axes::{Axis, Kind};
use crate::error::Error;

/// The candidates are found anew this many times, with this many steps in between.
const ROUNDS: usize = 5;
const STEPS: usize = 20;
/// The anchors in a round, and those in one step.
const ANCHORS: usize = 2000;
const BATCH: usize = 250;
/// The nearest rows that an anchor chooses among. Twice as many gained nothing.
const CANDIDATES: usize = 64;
/// The size of the first step. The last is a fifth of it.
const RATE: f32 = 0.35;
/// Penalties on the square of a bin's logarithm, on that of an axis's, and on an axis's width. The
/// last one takes columns that do not help towards zero.
const BIN_PENALTY: f32 = 4.0;
const AXIS_PENALTY: f32 = 0.03;
const WIDTH_PENALTY: f32 = 2.0;
/// The penalties are weighed against the loss of at most this many rows.
const EVIDENCE: usize = 4000;
/// The share of labels that is taken to be noise, so that no single row can have a huge loss.
const NOISE: f32 = 0.02;
/// Rows are padded to a multiple of this many values, so that their loops vectorize.
const LANES: usize = 8;

/// The targets of the sample.
pub(super) struct Goal {
    /// In classification, each row's class, and each class's share of the rows.
    pub classes: Vec<u32>,
    pub priors: Vec<f32>,
    /// The standardized numbers, or codes.
    pub numbers: Vec<f32>,
    /// The rows' weights, whose mean is 1.
    pub weights: Vec<f32>,
}

/// A row's bin among those of all axes, and its position within that bin, for each axis.
type Located = (u32, f32);

/// The sample, located once and for all.
pub(super) struct Descent<'a> {
    axes: &'a [Axis],
    goal: &'a Goal,
    /// Where each axis's bins start, then where the last one's end.
    starts: Vec<usize>,
    as_candidates: Vec<Located>,
    as_anchors: Vec<Located>,
    /// The logarithms of each bin, then of each axis, then the overall one.
    logarithms: Vec<f32>,
    columns: usize,
}

/// The bins at one moment.
pub(super) struct Coordinates {
    pub widths: Vec<f32>,
    /// The position at which each bin starts on its axis.
    offsets: Vec<f32>,
    /// The largest difference on each axis, padded.
    pub caps: Vec<f32>,
}

/// Some anchors, each with its candidates.
pub(super) type Anchors = Vec<(usize, Vec<usize>)>;

impl<'a> Descent<'a> {
    /// `cells` has the sample row after row, with filled numbers and the slots of categories.
    pub fn new(axes: &'a [Axis], cells: &[f64], goal: &'a Goal) -> Self {
        let mut starts = vec![0];
        axes.iter().for_each(|axis| starts.push(starts[starts.len() - 1] + axis.widths.len()));
        let columns = cells.len() / goal.numbers.len();
        let locate = |is_anchor: bool| {
            let mut all = Vec::with_capacity(goal.numbers.len() * axes.len());
            for (row, &target) in cells.chunks_exact(columns).zip(&goal.numbers) {
                all.extend(axes.iter().zip(&starts).map(|(axis, start)| {
                    let (bin, part) = axis.locate(row[axis.column], is_anchor.then_some(target));
                    ((start + bin) as u32, part)
                }));
            }
            all
        };
        let (as_candidates, as_anchors) = (locate(false), locate(true));
        let logarithms = vec![0.0; starts[axes.len()] + axes.len() + 1];
        Self { axes, goal, starts, as_candidates, as_anchors, logarithms, columns }
    }

    /// Runs all rounds, with the steps of Adam (Kingma and Ba, 2015).
    pub fn run(&mut self, random: &mut ChaCha8Rng) -> Result<(), Error> {
        const DECAYS: (f32, f32) = (0.8, 0.95);
        let mut moments = vec![(0.0, 0.0); self.logarithms.len()];
        let (mut decay_powers, mut mean_squared_error) = ((1.0, 1.0), None);
        for round in 0..ROUNDS {
            let anchors = self.anchors(random)?;
            let batch = self.batch().min(anchors.len());
            for step in 0..STEPS {
                let batch =
                    (step * batch..(step + 1) * batch).map(|at| &anchors[at % anchors.len()]);
                let gradient = self.gradient(batch, &mut mean_squared_error);
                let done = (round * STEPS + step + 1) as f32 / (ROUNDS * STEPS) as f32;
                decay_powers = (decay_powers.0 * DECAYS.0, decay_powers.1 * DECAYS.1);
                let each = self.logarithms.iter_mut().zip(&mut moments).zip(gradient);
                for ((logarithm, (mean, square)), slope) in each {
                    *mean = DECAYS.0 * *mean + (1.0 - DECAYS.0) * slope;
                    *square = DECAYS.1 * *square + (1.0 - DECAYS.1) * slope * slope;
                    let size = (*square / (1.0 - decay_powers.1)).sqrt() + 1e-6;
                    *logarithm -= RATE * (1.0 - 0.8 * done) * *mean / (1.0 - decay_powers.0) / size;
                }
            }
        }
        Ok(())
    }

    pub fn layout(&self) -> Coordinates {
        let (bins, overall) = (self.bins(), self.logarithms[self.logarithms.len() - 1]);
        // At first a row's shares are spread over a few dozen candidates, however many columns it has.
        let first = 2.7 / (self.columns as f32).sqrt();
        let caps = vec![f32::INFINITY; self.padded()];
        let mut layout = Coordinates { widths: Vec::new(), offsets: Vec::new(), caps };
        for (number, axis) in self.axes.iter().enumerate() {
            let mut end = 0.0;
            for (width, own) in axis.widths.iter().zip(&self.logarithms[self.starts[number]..]) {
                let logarithm = (overall + self.logarithms[bins + number] + own).clamp(-12.0, 12.0);
                let width = first * width * libm::expf(logarithm);
                layout.widths.push(width);
                layout.offsets.push(end);
                end += width;
            }
            if let Kind::Code = axis.kind {
                layout.caps[number] = end;
            }
        }
        layout
    }

    /// The bins of an axis.
    pub fn bins_of(&self, axis: usize) -> std::ops::Range<usize> {
        self.starts[axis]..self.starts[axis + 1]
    }

    /// The number of values in an embedded row.
    pub fn padded(&self) -> usize {
        self.axes.len().next_multiple_of(LANES)
    }

    /// Every row as a candidate, one after another.
    pub fn points(&self, layout: &Coordinates) -> Vec<f32> {
        let mut points = vec![0.0; self.goal.numbers.len() * self.padded()];
        let rows = self.as_candidates.chunks_exact(self.axes.len());
        rows.zip(points.chunks_exact_mut(self.padded()))
            .for_each(|(row, out)| layout.embed(row, out));
        points
    }

    /// Writes the coordinates that a row has as an anchor.
    pub fn embed_anchor(&self, layout: &Coordinates, row: usize, out: &mut [f32]) {
        layout.embed(self.anchor(row), out);
    }

    /// Picks anchors at random, and finds their candidates, nearest first.
    pub fn anchors(&self, random: &mut ChaCha8Rng) -> Result<Anchors, Error> {
        let (layout, dimension) = (self.layout(), self.axes.len());
        let mut rows = Vec::from_iter(0..self.goal.numbers.len());
        rows.shuffle(random);
        rows.truncate(self.batch() * ANCHORS / BATCH);
        let embed = |located: &[Located], rows: &[usize]| {
            Points::fill(rows.len(), dimension, &|first, chunk: &mut [f32]| {
                for (out, row) in chunk.chunks_exact_mut(dimension).zip(&rows[first..]) {
                    layout.embed(&located[row * dimension..][..dimension], out);
                }
                Ok::<_, Error>(())
            })
        };
        let caps = Vec::from_iter(layout.caps[..dimension].iter().map(|&cap| f64::from(cap)));
        let metric = match caps.iter().any(|cap| cap.is_finite()) {
            true => BuiltinMetric::clamped_minkowski(1.0, caps)?,
            false => BuiltinMetric::Manhattan,
        };
        let all = embed(&self.as_candidates, &Vec::from_iter(0..self.goal.numbers.len()))?;
        let index = IndexKind::Auto.build_for(&all, metric, rows.len())?;
        let found = index
            .search_batch(&embed(&self.as_anchors, &rows)?, Search::nearest(CANDIDATES + 1))?;
        let others = |(&row, list): (&usize, knn_index::NeighborList<'_, f32>)| {
            (row, list.rows.iter().copied().filter(|&other| other != row).collect())
        };
        Ok(rows.iter().zip(&found).map(others).collect())
    }

    /// The slope of the loss along each logarithm, estimated from a `batch` of anchors.
    fn gradient<'b>(
        &self,
        batch: impl ExactSizeIterator<Item = &'b (usize, Vec<usize>)>,
        mean_squared_error: &mut Option<f32>,
    ) -> Vec<f32> {
        let (layout, padded, anchors) = (self.layout(), self.padded(), batch.len() as f32);
        let points = self.points(&layout);
        let point = |row: usize| &points[row * padded..][..padded];
        // The slopes along each candidate's coordinates, each bin, and each axis's cap.
        let mut by_point = vec![0.0; points.len()];
        let mut by_bin =
            BinSlopes { width: vec![0.0; self.bins()], offset: vec![0.0; self.bins()] };
        let mut by_cap = vec![0.0; padded];
        let (mut anchor, mut by_anchor) = (vec![0.0; padded], vec![0.0; padded]);
        let (mut shares, mut squared_errors) = (Vec::new(), 0.0);

        for (row, candidates) in batch {
            self.embed_anchor(&layout, *row, &mut anchor);
            shares.clear();
            shares.extend(
                candidates.iter().map(|&other| distance(&anchor, point(other), &layout.caps)),
            );
            softmax_of_minus(&mut shares);
            let value = |other: usize| self.goal.value(*row, other);
            let prediction =
                candidates.iter().zip(&shares).map(|(&at, share)| share * value(at)).sum();
            let by_prediction = self.goal.weights[*row] * self.goal.slope(*row, prediction);
            squared_errors += by_prediction * (prediction - self.goal.numbers[*row]);

            by_anchor.fill(0.0);
            for (&other, share) in candidates.iter().zip(&shares) {
                let by_distance = by_prediction * share * (prediction - value(other));
                if by_distance.abs() > 1e-5 {
                    let by_other = &mut by_point[other * padded..][..padded];
                    let slopes = by_anchor.iter_mut().zip(by_other).zip(&mut by_cap);
                    for (((ours, theirs), cap), (a, b)) in
                        slopes.zip(anchor.iter().zip(point(other)))
                    {
                        let sign = f32::from(a > b) - f32::from(a < b);
                        *ours += sign * by_distance;
                        *theirs -= sign * by_distance;
                        *cap += sign * sign * by_distance;
                    }
                }
            }
            by_bin.add(self.anchor(*row), &by_anchor);
        }
        let located = self.as_candidates.chunks_exact(self.axes.len());
        located
            .zip(by_point.chunks_exact(padded))
            .for_each(|(row, slopes)| by_bin.add(row, slopes));

        let mut loss_scale = self.goal.numbers.len().min(EVIDENCE) as f32 / anchors;
        if self.goal.classes.is_empty() {
            // Under Gaussian noise, the loss of a row is its squared error over twice their mean.
            let latest = squared_errors / anchors;
            let mean = mean_squared_error.map_or(latest, |mean| 0.8 * mean + 0.2 * latest);
            loss_scale /= mean_squared_error.insert(mean).max(1e-6);
        }
        self.by_logarithm(&layout, &by_bin, &by_cap, loss_scale)
    }

    /// Carries the slopes from the bins to the logarithms, and adds those of the penalties.
    fn by_logarithm(
        &self,
        layout: &Coordinates,
        by_bin: &BinSlopes,
        by_cap: &[f32],
        loss_scale: f32,
    ) -> Vec<f32> {
        let (bins, overall) = (self.bins(), self.logarithms.len() - 1);
        let mut gradient = vec![0.0; self.logarithms.len()];
        for (axis, Axis { kind, widths, .. }) in self.axes.iter().enumerate() {
            // A wider bin moves the offsets of all bins after it.
            let mut by_later_offsets = 0.0;
            for bin in self.bins_of(axis).rev() {
                let by_width = if let Kind::Code = kind {
                    by_cap[axis]
                } else {
                    by_bin.width[bin] + by_later_offsets
                };
                by_later_offsets += by_bin.offset[bin];
                let slope = loss_scale * by_width * layout.widths[bin];
                if widths.len() > 1 {
                    gradient[bin] = slope + 2.0 * BIN_PENALTY * self.logarithms[bin];
                }
                gradient[bins + axis] += slope;
                gradient[overall] += slope;
            }
            let own = self.logarithms[bins + axis];
            let width = libm::expf((own + self.logarithms[overall]).min(12.0));
            gradient[bins + axis] += 2.0 * AXIS_PENALTY * own + WIDTH_PENALTY * width;
        }
        gradient
    }

    /// The anchors in a step. A wide table gets fewer, to bound the time.
    fn batch(&self) -> usize {
        (100 * BATCH / self.axes.len()).clamp(BATCH / 8, BATCH)
    }

    fn bins(&self) -> usize {
        self.starts[self.axes.len()]
    }

    fn anchor(&self, row: usize) -> &[Located] {
        &self.as_anchors[row * self.axes.len()..][..self.axes.len()]
    }
}

impl Coordinates {
    #[inline]
    fn embed(&self, row: &[Located], out: &mut [f32]) {
        for (out, &(bin, part)) in out.iter_mut().zip(row) {
            *out = self.offsets[bin as usize] + part * self.widths[bin as usize];
        }
    }
}

impl Goal {
    /// What an anchor's prediction would be if it picked this candidate. For classes, the prediction
    /// is the share of the anchor's own class.
    #[inline]
    fn value(&self, anchor: usize, candidate: usize) -> f32 {
        match self.classes.get(anchor) {
            Some(&class) => f32::from(self.classes[candidate] == class),
            None => self.numbers[candidate],
        }
    }

    /// The slope of an anchor's loss along its prediction.
    fn slope(&self, anchor: usize, prediction: f32) -> f32 {
        match self.classes.get(anchor) {
            Some(&class) => {
                (NOISE - 1.0) / ((1.0 - NOISE) * prediction + NOISE * self.priors[class as usize])
            }
            None => prediction - self.numbers[anchor],
        }
    }
}

/// The slopes of the loss along each bin's width and along its offset.
struct BinSlopes {
    width: Vec<f32>,
    offset: Vec<f32>,
}

impl BinSlopes {
    /// Adds the `slopes` along one row's coordinates.
    #[inline]
    fn add(&mut self, row: &[Located], slopes: &[f32]) {
        for (&(bin, part), slope) in row.iter().zip(slopes) {
            self.width[bin as usize] += slope * part;
            self.offset[bin as usize] += slope;
        }
    }
}

#[inline]
fn distance(a: &[f32], b: &[f32], caps: &[f32]) -> f32 {
    let mut sums = [0.0; LANES];
    let [a, b, caps] = [a, b, caps].map(|values| values.as_chunks::<LANES>().0);
    for ((a, b), caps) in a.iter().zip(b).zip(caps) {
        for lane in 0..LANES {
            let difference = (a[lane] - b[lane]).abs();
            sums[lane] += if difference < caps[lane] { difference } else { caps[lane] };
        }
    }
    sums.iter().sum()
}

/// Replaces distances by shares that are proportional to exp(-distance).
fn softmax_of_minus(distances: &mut [f32]) {
    let least = distances.iter().copied().fold(f32::INFINITY, f32::min);
    distances.iter_mut().for_each(|value| *value = libm::expf(least - *value));
    let total: f32 = distances.iter().sum();
    distances.iter_mut().for_each(|value| *value /= total);
}
