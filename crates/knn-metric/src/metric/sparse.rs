//! Distances between sparse rows.

use super::builtin::BuiltinMetric;
use super::norm::Norm;
use crate::points::float::Float;
use crate::points::sparse::SparseRow;

/// The reduced distances that sparse rows have. Each is in the units of its dense counterpart, and
/// equals that within rounding. It is summed in `f64` in the order of the columns, and rounded once.
///
/// Two rows that have no column in common are a case of their own: their distance is
/// [defined](Self::apart) by their two [masses](Self::mass) alone. So an index knows it, to the last
/// bit, without reading either row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SparseMetric {
    /// The sum of the squared gaps between unit vectors, which is twice the cosine distance.
    Cosine,
    /// The sum of the squared gaps.
    Euclidean,
    /// The sum of the gaps.
    Manhattan,
    /// Of the columns that either row has, the share that only one has.
    Jaccard,
    /// Minus the sum of the products.
    InnerProduct,
}

impl SparseMetric {
    /// The sparse form of a built-in metric, if it has one.
    pub fn of(metric: &BuiltinMetric) -> Option<Self> {
        match (metric, metric.norm()) {
            (BuiltinMetric::Cosine, _) => Some(Self::Cosine),
            (BuiltinMetric::InnerProduct, _) => Some(Self::InnerProduct),
            (BuiltinMetric::Jaccard, _) => Some(Self::Jaccard),
            (BuiltinMetric::SquaredEuclidean, _) | (_, Some(Norm::SquaredL2)) => {
                Some(Self::Euclidean)
            }
            (_, Some(Norm::L1)) => Some(Self::Manhattan),
            _ => None,
        }
    }

    /// The reduced distance between two transformed rows.
    #[inline]
    pub fn reduced_distance<T: Float>(self, a: SparseRow<T>, b: SparseRow<T>) -> T {
        let (sum, common) = match self {
            Self::Cosine | Self::Euclidean => merge(a, b, |x, y| (x - y) * (x - y)),
            Self::Manhattan => merge(a, b, |x, y| (x - y).abs()),
            Self::Jaccard => merge(a, b, |_, _| 0.0),
            Self::InnerProduct => merge(a, b, |x, y| -x * y),
        };
        if common == 0 {
            return self.apart(self.mass(a), self.mass(b));
        } else if self != Self::Jaccard {
            // A tiny negative product rounds to minus zero, which adding zero undoes.
            return T::from_f64(sum) + T::ZERO;
        }
        let either = a.columns.len() + b.columns.len() - common;
        T::from_f64((either - common) as f64 / either as f64)
    }

    /// The reduced distance between rows of these masses that have no column in common. Under cosine
    /// and Jaccard distance they are at exactly 1, unless both are empty and so equal.
    #[inline]
    pub fn apart<T: Float>(self, a: f64, b: f64) -> T {
        T::from_f64(match self {
            Self::Cosine if a + b > 0.0 => 2.0,
            Self::Jaccard if a + b > 0.0 => 1.0,
            Self::InnerProduct => 0.0,
            _ => a + b,
        })
    }

    /// The sum of [`mass_of`](Self::mass_of) each of a row's values.
    #[inline]
    pub fn mass<T: Float>(self, row: SparseRow<T>) -> f64 {
        row.values.iter().fold(0.0, |sum, value| sum + self.mass_of(value.to_f64()))
    }

    /// What a value counts for against a zero: its square, its magnitude, or 1 for a member of a set.
    #[inline]
    pub fn mass_of(self, value: f64) -> f64 {
        match self {
            Self::Cosine | Self::Euclidean | Self::InnerProduct => value * value,
            Self::Manhattan => value.abs(),
            Self::Jaccard => 1.0,
        }
    }
}

/// The sum of `term` of the two values in each column that either row has, and how many columns both have.
#[inline(always)]
fn merge<T: Float>(
    a: SparseRow<T>,
    b: SparseRow<T>,
    term: impl Fn(f64, f64) -> f64,
) -> (f64, usize) {
    let (a_values, b_values) = (&a.values[..a.columns.len()], &b.values[..b.columns.len()]);
    let (mut i, mut j, mut sum, mut common) = (0, 0, 0.0, 0);
    // No processor can predict which row has the next column, so the loop must not branch on it. The
    // compiler makes a branch of any choice between two floats, but not of a look-up in this table.
    const FACTORS: [[f64; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
    while i < a_values.len() && j < b_values.len() {
        let (in_a, in_b) = (a.columns[i] <= b.columns[j], b.columns[j] <= a.columns[i]);
        let [of_a, of_b] = FACTORS[usize::from(in_a) + 2 * usize::from(in_b)];
        sum += term(of_a * a_values[i].to_f64(), of_b * b_values[j].to_f64());
        common += usize::from(in_a & in_b);
        i += usize::from(in_a);
        j += usize::from(in_b);
    }
    // Every term is symmetric, so it does not matter which row has the values that are left.
    let rest = a_values[i..].iter().chain(&b_values[j..]);
    (rest.fold(sum, |sum, value| sum + term(value.to_f64(), 0.0)), common)
}
