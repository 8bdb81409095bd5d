//! The built-in metrics as text. Colons part the parameters, which leaves commas for lists.

use std::fmt;
use std::str::FromStr;

use super::builtin::BuiltinMetric;
use super::covariance::Covariance;
use super::sphere::{Angle, Sphere};
use crate::error::Error;

impl BuiltinMetric {
    /// The spellings that `parse` accepts. Plain `haversine` is on [`Sphere::EARTH`], and
    /// `mahalanobis` learns its covariance.
    pub const NAMES: &[&str] = &[
        "euclidean",
        "squared-euclidean",
        "manhattan",
        "chebyshev",
        "minkowski:P[:WEIGHT:WEIGHT...]",
        "cosine",
        "inner-product",
        "correlation",
        "haversine[:RADIUS[:radians]]",
        "mahalanobis",
        "hamming",
        "hamming-bits",
        "jaccard",
        "canberra",
        "bray-curtis",
        "periodic[-minkowski:P]:SIDE:SIDE...",
    ];
}

impl FromStr for BuiltinMetric {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let unknown = || Error::UnknownMetric { name: name.to_owned() };
        let number = |text: &&str| text.parse::<f64>().map_err(|_| unknown());
        let numbers = |texts: &[&str]| texts.iter().map(number).collect::<Result<Vec<_>, _>>();
        let sphere = |radius, angle| Sphere::new(number(radius)?, angle).map(Self::Haversine);
        match &name.split(':').collect::<Vec<_>>()[..] {
            ["euclidean"] => Ok(Self::Euclidean),
            ["squared-euclidean"] => Ok(Self::SquaredEuclidean),
            ["manhattan"] => Ok(Self::Manhattan),
            ["chebyshev"] => Ok(Self::Chebyshev),
            ["minkowski", p] => Self::minkowski(number(p)?),
            ["minkowski", p, weights @ ..] => {
                Self::weighted_minkowski(number(p)?, numbers(weights)?)
            }
            ["periodic", sides @ ..] if !sides.is_empty() => Self::periodic(numbers(sides)?),
            ["periodic-minkowski", p, sides @ ..] if !sides.is_empty() => {
                Self::periodic_minkowski(number(p)?, numbers(sides)?)
            }
            ["cosine"] => Ok(Self::Cosine),
            ["correlation"] => Ok(Self::Correlation),
            ["haversine"] => Ok(Self::Haversine(Sphere::EARTH)),
            ["haversine", radius] => sphere(radius, Angle::Degrees),
            ["haversine", radius, "radians"] => sphere(radius, Angle::Radians),
            ["mahalanobis"] => Ok(Self::Mahalanobis(Covariance::LEARNED)),
            ["hamming"] => Ok(Self::Hamming),
            ["hamming-bits"] => Ok(Self::HammingBits),
            ["inner-product"] => Ok(Self::InnerProduct),
            ["jaccard"] => Ok(Self::Jaccard),
            ["canberra"] => Ok(Self::Canberra),
            ["bray-curtis"] => Ok(Self::BrayCurtis),
            _ => Err(unknown()),
        }
    }
}

impl fmt::Display for BuiltinMetric {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Euclidean => "euclidean",
            Self::SquaredEuclidean => "squared-euclidean",
            Self::Manhattan => "manhattan",
            Self::Chebyshev => "chebyshev",
            Self::Minkowski(p) => return out.pad(&format!("minkowski:{}", f64::from(*p))),
            Self::Cosine => "cosine",
            Self::Correlation => "correlation",
            Self::Haversine(Sphere::EARTH) => "haversine",
            Self::Haversine(sphere) => {
                let unit = if sphere.angle() == Angle::Radians { ":radians" } else { "" };
                return out.pad(&format!("haversine:{}{unit}", sphere.radius()));
            }
            Self::Mahalanobis(_) => "mahalanobis",
            Self::WeightedMinkowski(weighted) => {
                let p = f64::from(weighted.p());
                return out.pad(&format!("minkowski:{p}:{}", joined(weighted.weights())));
            }
            Self::Periodic(periodic) => {
                return out.pad(&match f64::from(periodic.p()) {
                    2.0 => format!("periodic:{}", joined(periodic.sides())),
                    p => format!("periodic-minkowski:{p}:{}", joined(periodic.sides())),
                });
            }
            Self::ClampedMinkowski(clamped) => {
                return out.pad(&format!("clamped minkowski:{}", f64::from(clamped.p())));
            }
            Self::Hamming => "hamming",
            Self::HammingBits => "hamming-bits",
            Self::InnerProduct => "inner-product",
            Self::Jaccard => "jaccard",
            Self::Canberra => "canberra",
            Self::BrayCurtis => "bray-curtis",
        })
    }
}

fn joined(numbers: &[f64]) -> String {
    numbers.iter().map(f64::to_string).collect::<Vec<_>>().join(":")
}
