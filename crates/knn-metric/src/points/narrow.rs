use std::ops::Range;
use std::sync::Arc;

use super::buffer::Buffer;
use super::float::Float;
use super::{Points, count_rows};
use crate::error::Error;

/// A type of coordinate that is narrower than `f32`. Both float types hold each of its values exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NarrowType {
    /// IEEE 754's half precision.
    Float16,
    /// Whole numbers from -128 to 127.
    Int8,
    /// Whole numbers from 0 to 255.
    Uint8,
}

impl NarrowType {
    /// Every narrow type. Saved files number them in this order.
    pub const ALL: &[Self] = &[Self::Float16, Self::Int8, Self::Uint8];

    /// The bytes in one coordinate.
    pub fn size(self) -> usize {
        if self == Self::Float16 { 2 } else { 1 }
    }

    /// NumPy's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Float16 => "float16",
            Self::Int8 => "int8",
            Self::Uint8 => "uint8",
        }
    }

    /// No finite value has a larger magnitude.
    pub(crate) fn largest(self) -> f64 {
        if self == Self::Float16 { 65504.0 } else { 255.0 }
    }
}

/// Rows of half-precision floats or of bytes, as embeddings often come. A clone shares them.
///
/// The scans keep such rows as they are, and answer as if they had been [widened](Self::to_points).
///
/// ```
/// # use knn_metric::NarrowPoints;
/// let points = NarrowPoints::from_i8(&[1, -2, 3, -4], 2)?;
/// assert_eq!(points.to_points::<f64>()?.row(1), [3.0, -4.0]);
/// # Ok::<(), knn_metric::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct NarrowPoints {
    bytes: Arc<Buffer<u8>>,
    narrow_type: NarrowType,
    dimension: usize,
}

/// A half has a sign bit, five bits of exponent and ten of fraction. These are the exponent's.
const EXPONENT: u16 = 0x7c00;

impl NarrowPoints {
    /// Takes the `bytes` of the coordinates, row after row and in this machine's byte order. NaN and
    /// infinity are refused.
    pub fn new(
        narrow_type: NarrowType,
        bytes: Buffer<u8>,
        dimension: usize,
    ) -> Result<Self, Error> {
        let points = Self::unchecked(narrow_type, bytes, dimension)?;
        if narrow_type != NarrowType::Float16 {
            return Ok(points);
        }
        let halves = || points.bytes.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair));
        let is_finite = |half: u16| half & EXPONENT != EXPONENT;
        // The first pass never stops early, so that it can use vector instructions.
        if !halves().fold(true, |all, half| all & is_finite(half))
            && let Some((at, half)) = halves().enumerate().find(|&(_, half)| !is_finite(half))
        {
            let infinity = f64::INFINITY.copysign(half_to_f32(half).into());
            let value = if half & 0x3ff == 0 { infinity } else { f64::NAN };
            return Err(Error::NotFinite { row: at / dimension, column: at % dimension, value });
        }
        Ok(points)
    }

    /// Takes `bytes` without reading them.
    pub(crate) fn unchecked(
        narrow_type: NarrowType,
        bytes: Buffer<u8>,
        dimension: usize,
    ) -> Result<Self, Error> {
        let values = bytes.len().div_ceil(narrow_type.size());
        if count_rows(values, dimension)? * dimension * narrow_type.size() != bytes.len() {
            return Err(Error::PartialRow { values: values - 1, dimension });
        }
        Ok(Self { bytes: Arc::new(bytes), narrow_type, dimension })
    }

    /// Copies half-precision floats, given as their bits. The crate `half` gives those with
    /// `reinterpret_cast`.
    pub fn from_f16_bits(values: &[u16], dimension: usize) -> Result<Self, Error> {
        Self::from_bytes(NarrowType::Float16, bytemuck::cast_slice(values), dimension)
    }

    /// Copies signed bytes.
    pub fn from_i8(values: &[i8], dimension: usize) -> Result<Self, Error> {
        Self::from_bytes(NarrowType::Int8, bytemuck::cast_slice(values), dimension)
    }

    /// Copies unsigned bytes, which may also be packed bits.
    pub fn from_u8(values: &[u8], dimension: usize) -> Result<Self, Error> {
        Self::from_bytes(NarrowType::Uint8, values, dimension)
    }

    /// As [`new`](Self::new), for a copy of the `bytes`.
    pub fn from_bytes(
        narrow_type: NarrowType,
        bytes: &[u8],
        dimension: usize,
    ) -> Result<Self, Error> {
        let mut copy = Buffer::zeroed(bytes.len())?;
        copy.copy_from_slice(bytes);
        Self::new(narrow_type, copy, dimension)
    }

    /// Copies the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Result<Self, Error> {
        let size = self.dimension * self.narrow_type.size();
        let mut bytes = Buffer::zeroed(rows.len().saturating_mul(size))?;
        for (out, &row) in bytes.chunks_exact_mut(size).zip(rows) {
            if row >= self.len() {
                return Err(Error::NoSuchRow { row, rows: self.len() });
            }
            out.copy_from_slice(self.bytes_of(row..row + 1));
        }
        Self::unchecked(self.narrow_type, bytes, self.dimension)
    }

    /// The same rows as floats.
    pub fn to_points<T: Float>(&self) -> Result<Points<T>, Error> {
        Points::fill(self.len(), self.dimension, &|first, out| {
            self.widen(first..first + out.len() / self.dimension, out);
            Ok(())
        })
    }

    /// Writes these rows into `out` as floats. It is inlined, so that a caller can compile it for
    /// its own vector instructions.
    #[inline(always)]
    pub(crate) fn widen<T: Float>(&self, rows: Range<usize>, out: &mut [T]) {
        let bytes = self.bytes_of(rows);
        match self.narrow_type {
            NarrowType::Float16 => {
                for (out, &pair) in out.iter_mut().zip(bytes.as_chunks().0) {
                    *out = T::from_f64(half_to_f32(u16::from_ne_bytes(pair)).into());
                }
            }
            NarrowType::Int8 => {
                for (out, &byte) in out.iter_mut().zip(bytes) {
                    *out = T::from_f64(byte.cast_signed().into());
                }
            }
            NarrowType::Uint8 => {
                for (out, &byte) in out.iter_mut().zip(bytes) {
                    *out = T::from_f64(byte.into());
                }
            }
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.bytes.len() / self.narrow_type.size() / self.dimension
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The number of columns.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The type of a coordinate.
    pub fn narrow_type(&self) -> NarrowType {
        self.narrow_type
    }

    /// The bytes of some rows, which must end by [`len`](Self::len).
    #[inline(always)]
    pub fn bytes_of(&self, rows: Range<usize>) -> &[u8] {
        let size = self.dimension * self.narrow_type.size();
        &self.bytes[rows.start * size..rows.end * size]
    }
}

/// The value of a finite half. It has no branch and makes no subnormal `f32`, which some processors
/// take long over, so a loop of it runs at the speed of the vector instructions.
#[inline(always)]
fn half_to_f32(half: u16) -> f32 {
    /// The smallest half of full precision is 2^-14, and this is its exponent as an `f32`.
    const SMALLEST_NORMAL: u32 = (127 - 14) << 23;
    let (sign, magnitude) = (u32::from(half & 0x8000) << 16, u32::from(half & 0x7fff) << 13);
    // A half's exponent counts from 15, and that of an `f32` from 127.
    let normal = f32::from_bits(magnitude + ((127 - 15) << 23));
    // A subnormal half has no leading 1. It is given one, which is then taken off again.
    let subnormal = f32::from_bits(magnitude + SMALLEST_NORMAL) - f32::from_bits(SMALLEST_NORMAL);
    f32::from_bits(sign | if half & EXPONENT == 0 { subnormal } else { normal }.to_bits())
}
