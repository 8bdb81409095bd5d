use std::f64::consts::FRAC_PI_2;

use crate::error::Error;
use crate::points::float::Float;

/// The unit of a latitude or a longitude.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Angle {
    /// 360 to the circle.
    Degrees,
    /// 2 pi to the circle.
    Radians,
}

/// What haversine distance is measured on. Distances come in the unit of the radius.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "(f64, Angle)"))]
pub struct Sphere(f64, Angle);

impl TryFrom<(f64, Angle)> for Sphere {
    type Error = Error;

    fn try_from((radius, angle): (f64, Angle)) -> Result<Self, Error> {
        Self::new(radius, angle)
    }
}

impl Sphere {
    /// Degrees in and kilometres out, by the Earth's mean radius.
    pub const EARTH: Self = Self(6371.0088, Angle::Degrees);
    /// Radians in and radians out, as in scikit-learn.
    pub const UNIT: Self = Self(1.0, Angle::Radians);

    /// A sphere of any radius from 1e-20 to 1e20.
    pub fn new(radius: f64, angle: Angle) -> Result<Self, Error> {
        let sound = (1e-20..=1e20).contains(&radius);
        if sound { Ok(Self(radius, angle)) } else { Err(Error::SphereRadius { radius }) }
    }

    /// The radius.
    pub fn radius(self) -> f64 {
        self.0
    }

    /// The unit of the coordinates.
    pub fn angle(self) -> Angle {
        self.1
    }

    /// The latitude of the poles.
    pub(crate) fn pole(self) -> f64 {
        if self.angle() == Angle::Degrees { 90.0 } else { FRAC_PI_2 }
    }

    /// The same as an `f32`. In radians that is a little beyond the pole, and it stays valid when
    /// such rows are widened to `f64`.
    pub(crate) fn highest_latitude(self) -> f64 {
        f64::from(self.pole() as f32)
    }

    pub(crate) fn unit_vector<T: Float>(self, latitude: T, longitude: T) -> [T; 3] {
        let ((z, ring), (y, x)) = (self.sin_cos(latitude), self.sin_cos(longitude));
        [ring * x, ring * y, z].map(T::from_f64)
    }

    /// Degrees shed their whole quarter turns exactly, so that 180 is -180 and a pole is one point.
    fn sin_cos<T: Float>(self, angle: T) -> (f64, f64) {
        if self.angle() == Angle::Radians {
            return libm::sincos(angle.to_f64());
        }
        let (rest, quarters) = libm::remquo(angle.to_f64(), 90.0);
        let (sin, cos) = libm::sincos(rest.to_radians());
        [(sin, cos), (cos, -sin), (-sin, -cos), (-cos, sin)][quarters as usize % 4]
    }

    /// The arc over a chord of the unit sphere.
    ///
    /// `asin` is within one unit in the last place, which alone does not make it monotonic.
    /// Without their last two bits, different sines have arcs at least two such units apart.
    pub(crate) fn arc(self, squared_chord: f64) -> f64 {
        let sine = f64::from_bits((squared_chord.sqrt() / 2.0).min(1.0).to_bits() & !3);
        2.0 * libm::asin(sine) * self.radius()
    }

    /// About the inverse of [`arc`](Self::arc).
    pub(crate) fn squared_chord(self, arc: f64) -> f64 {
        let chord = 2.0 * libm::sin((arc / self.radius() / 2.0).min(FRAC_PI_2));
        chord * chord
    }
}
