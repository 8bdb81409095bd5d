use std::fmt;
use std::str::FromStr;

use knn_metric::{Buffer, Error as MetricError, Float, Points};

use crate::error::Error;
use crate::noise::Noise;

/// A kind of synthetic data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// Uniform in the unit cube, which fills every dimension.
    Uniform,
    /// Standard normal in each column.
    Gaussian,
    /// 100 normal clusters with a standard deviation of 0.02, whose centres are uniform.
    Clusters,
    /// A rippled sheet of two intrinsic dimensions. The first two columns are uniform, and each
    /// other one is a sine wave across them, 0.2 high.
    Surface,
}

const CLUSTERS: usize = 100;
/// The limit that [`Error::TooManyValues`] names.
const MOST_VALUES: usize = 1 << 30;

impl Shape {
    const ALL: [Self; 4] = [Self::Uniform, Self::Gaussian, Self::Clusters, Self::Surface];

    /// The names that the shapes parse from and print as.
    pub const NAMES: &[&str] = &["uniform", "gaussian", "clusters", "surface"];

    /// Points of this shape. With the same dimension and seed, more rows start with the same ones.
    pub fn generate<T: Float>(
        self,
        rows: usize,
        dimension: usize,
        seed: u64,
    ) -> Result<Points<T>, Error> {
        Self::check_size(rows, dimension)?;
        let mut values = Buffer::zeroed(rows * dimension)?;
        // Each cluster's centre and each column's wave has a stream of its own.
        let stream = |number: usize| Noise(seed ^ (number as u64 + 1) << 32);
        let wave = |column| {
            let mut noise = stream(column);
            [4.0 * noise.normal(), 4.0 * noise.normal()]
        };
        let waves = Vec::from_iter((0..dimension).filter(|_| self == Self::Surface).map(wave));
        let mut noise = Noise(seed);
        for point in values.chunks_exact_mut(dimension) {
            let (mut centre, sheet) =
                (stream(noise.below(CLUSTERS)), [noise.share(), noise.share()]);
            for (column, value) in point.iter_mut().enumerate() {
                *value = T::from_f64(match self {
                    Self::Uniform => noise.share(),
                    Self::Gaussian => noise.normal(),
                    Self::Clusters => centre.share() + 0.02 * noise.normal(),
                    Self::Surface if column < 2 => sheet[column],
                    Self::Surface => {
                        0.2 * (waves[column][0] * sheet[0] + waves[column][1] * sheet[1]).sin()
                    }
                });
            }
        }
        Ok(Points::from_buffer(values, dimension)?)
    }

    pub(super) fn check_size(rows: usize, dimension: usize) -> Result<(), Error> {
        match rows.max(1).saturating_mul(dimension) {
            0 => Err(MetricError::NoColumns.into()),
            1..=MOST_VALUES => Ok(()),
            _ => Err(Error::TooManyValues { rows, dimension }),
        }
    }
}

impl FromStr for Shape {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let place = Self::NAMES.iter().position(|&known| known == name);
        place.map(|place| Self::ALL[place]).ok_or_else(|| Error::UnknownShape { name: name.into() })
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(Self::NAMES[*self as usize])
    }
}
