//! Points and queries of the kinds that break neighbour searches.

use knn_metric::{Float, Points};
use proptest::prelude::*;
use proptest::sample::select;

use crate::noise::Noise;

/// Defines `Shape` and the list of all its variants.
macro_rules! shapes {
    ($($(#[$doc:meta])* $name:ident,)+) => {
        #[derive(Clone, Copy, Debug)]
        enum Shape { $($(#[$doc])* $name),+ }
        const SHAPES: &[Shape] = &[$(Shape::$name),+];
    };
}

shapes! {
    Uniform,
    /// Small whole numbers: ties everywhere.
    Lattice,
    /// Zeros and ones, which are sets.
    Bits,
    /// Copies of a few rows.
    Duplicates,
    ConstantColumns,
    /// So far from the origin that coordinates keep few digits.
    LargeOffset,
    /// Every value of its own magnitude.
    MixedMagnitudes,
    /// Distances from the origin that differ in their last bits.
    NearTies,
    HugeColumn,
    /// Each column narrower than the one before.
    FadingColumns,
    HugeRow,
    TightClusters,
    Line,
    /// Close to a plane, among many columns.
    Plane,
    /// Gaps whose squares underflow, beside one that does not.
    Tiny,
    /// Near the largest coordinate that Euclidean distance allows.
    Vast,
}

/// Few numbers stand for a case, so that a failing one shrinks quickly.
#[derive(Clone, Debug)]
pub(super) struct Data {
    shape: Shape,
    rows: usize,
    dimension: usize,
    queries: usize,
    seed: u64,
}

/// Bounds a case's cost.
const MOST_VALUES: usize = 60_000;

impl Data {
    pub fn strategy(large: bool) -> impl Strategy<Value = Self> {
        let shape = select(SHAPES);
        let around_leaves = (1..20_usize, 0..3_usize).prop_map(|(n, off)| 32 * n + off - 1);
        let rows = prop_oneof![2 => 0..70_usize, 3 => around_leaves, 3 => 0..2000_usize, 1 => 0..20_000_usize];
        let dimension = prop_oneof![4 => 1..5_usize, 3 => 1..36_usize, 1 => 1..300_usize];
        let (most, size) = if large {
            (
                24 * MOST_VALUES,
                (1100..60_000_usize, prop_oneof![1..40_usize, 192..330_usize]).boxed(),
            )
        } else {
            (MOST_VALUES, (rows, dimension).boxed())
        };
        (shape, size, 0..40_usize, any::<u64>()).prop_map(
            move |(shape, (rows, dimension), queries, seed)| Self {
                shape,
                rows: rows.min(most / dimension),
                dimension,
                queries,
                seed,
            },
        )
    }

    /// The same case with at most a share of the usual values, for a metric that is slow.
    pub fn cut(self, share: usize) -> Self {
        let dimension = self.dimension.min(400 / share);
        Self { rows: self.rows.min(MOST_VALUES / share / dimension), dimension, ..self }
    }

    /// The points, and queries: from their distribution, among them, at the origin and far outside.
    pub fn generate<T: Float>(&self) -> (Points<T>, Points<T>) {
        let mut noise = Noise(self.seed);
        let points: Vec<_> = (0..self.rows).map(|row| self.row::<T>(row, &mut noise)).collect();
        let queries = (0..self.queries).map(|query| {
            let fresh = self.row::<T>(self.rows + query, &mut noise);
            match noise.below(8) {
                0 | 1 if self.rows > 0 => points[noise.below(self.rows)].clone(),
                2 => vec![0.0; self.dimension],
                3 if !matches!(self.shape, Shape::Vast) => {
                    let far = [0.5, 30.0, 1e6][noise.below(3)];
                    fresh.iter().map(|value| value + far * noise.signed().signum()).collect()
                }
                _ => fresh,
            }
        });
        let finish = |rows: &[Vec<f64>]| {
            let values = rows.iter().flatten().map(|&value| T::from_f64(value)).collect();
            Points::new(values, self.dimension).expect("generated values are finite")
        };
        (finish(&points), finish(&queries.collect::<Vec<_>>()))
    }

    fn row<T: Float>(&self, row: usize, noise: &mut Noise) -> Vec<f64> {
        let epsilon = T::EPSILON.to_f64();
        let vast = (T::MAX.to_f64() / self.dimension as f64).sqrt() / 4.01;
        // Repeats for all rows of a group, and `common` for all rows.
        let mut group = Noise(self.seed ^ (1 + noise.below(5) as u64));
        let mut common = Noise(!self.seed);
        let (along, across) = (noise.signed(), noise.signed());
        let value = |column: usize| match self.shape {
            Shape::Lattice => noise.below(4) as f64,
            Shape::Bits => noise.below(2) as f64,
            Shape::Duplicates => group.signed(),
            Shape::ConstantColumns if common.below(3) > 0 => common.signed(),
            Shape::LargeOffset => (common.signed() + 2.0) / epsilon / 64.0 + noise.signed(),
            Shape::MixedMagnitudes => noise.signed() * 10_f64.powi(noise.below(19) as i32 - 9),
            Shape::NearTies => noise.signed().signum() * (1.0 + 2.0 * epsilon * noise.signed()),
            Shape::HugeColumn if column == self.dimension / 2 => 1e7 * noise.signed(),
            Shape::FadingColumns => noise.signed() / (1.0 + column as f64).sqrt(),
            Shape::HugeRow if row == self.rows / 2 => 1e12 * noise.signed(),
            Shape::TightClusters => 1e3 * group.signed() + 1e-2 * noise.signed(),
            Shape::Line => (along * 100.0).round() * common.signed(),
            Shape::Plane => {
                along * common.signed() + across * common.signed() + 1e-3 * noise.signed()
            }
            Shape::Tiny if row != 1 => {
                noise.signed() * T::MIN_POSITIVE.to_f64().sqrt() * epsilon.sqrt() * 4.0
            }
            Shape::Vast => noise.signed() * vast,
            _ => noise.signed(),
        };
        (0..self.dimension).map(value).collect()
    }
}
