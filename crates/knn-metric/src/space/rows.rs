//! The rows of a scan, which stay in the form that they came in wherever that saves memory.

use std::borrow::Cow;
use std::ops::Range;

use super::Space;
use crate::error::Error;
use crate::metric::Metric;
use crate::metric::builtin::BuiltinMetric;
use crate::metric::row_map::{to_direction, unit_scale};
use crate::points::Points;
use crate::points::buffer::Buffer;
use crate::points::float::Float;
use crate::points::narrow::{NarrowPoints, NarrowType};

/// Rows that have been validated for a [`Space`], and that give their transformed form when asked.
///
/// Narrow rows are widened each time, and under cosine distance a row is scaled to unit length each
/// time. So an index shares the caller's rows, and needs no second copy. A clone shares them too.
#[derive(Clone, Debug)]
pub struct StoredRows<T: Float> {
    values: RowValues<T>,
    /// The two numbers that take each row to unit length, if that is still to be done.
    unit_scales: Option<Points<f64>>,
}

/// The coordinates that [`StoredRows`] keep.
#[derive(Clone, Debug)]
pub enum RowValues<T: Float> {
    /// In the float type of the index.
    Floats(Points<T>),
    /// In a narrower type.
    Narrow(NarrowPoints),
}

#[allow(clippy::len_without_is_empty, reason = "users see only the points inside")]
impl<T: Float> RowValues<T> {
    /// The number of rows.
    pub fn len(&self) -> usize {
        match self {
            Self::Floats(points) => points.len(),
            Self::Narrow(points) => points.len(),
        }
    }

    /// Takes the floats of a file that is trusted, without reading them.
    #[doc(hidden)]
    pub fn trusted_floats(values: Buffer<T>, dimension: usize, largest: T) -> Result<Self, Error> {
        Points::unchecked(values, dimension, largest).map(Self::Floats)
    }

    /// The same for narrow rows.
    #[doc(hidden)]
    pub fn trusted_narrow(
        of: NarrowType,
        bytes: Buffer<u8>,
        dimension: usize,
    ) -> Result<Self, Error> {
        NarrowPoints::unchecked(of, bytes, dimension).map(Self::Narrow)
    }
}

impl<T: Float> From<&Points<T>> for RowValues<T> {
    fn from(points: &Points<T>) -> Self {
        Self::Floats(points.clone())
    }
}

impl<T: Float> From<&NarrowPoints> for RowValues<T> {
    fn from(points: &NarrowPoints) -> Self {
        Self::Narrow(points.clone())
    }
}

/// Takes points that a space has transformed already.
impl<T: Float> From<Points<T>> for StoredRows<T> {
    fn from(transformed: Points<T>) -> Self {
        Self { values: RowValues::Floats(transformed), unit_scales: None }
    }
}

impl<T: Float> StoredRows<T> {
    /// As [`Space::new`], but shares the `values` if it can.
    pub fn new(values: RowValues<T>, metric: impl Metric<T>) -> Result<(Space<T>, Self), Error> {
        use BuiltinMetric::{Cosine, HammingBits};
        let given = Self { values, unit_scales: None };
        let builtin = metric.as_builtin();
        if builtin == Some(&Cosine) {
            return Ok((Space::restore(metric, given.width())?, given.with_unit_scales()?));
        }
        // Narrow values are too small to overflow a distance, and too coarse to underflow one.
        if let RowValues::Narrow(points) = &given.values
            && !builtin.is_some_and(BuiltinMetric::maps_rows)
            && !(builtin == Some(&HammingBits) && points.narrow_type() == NarrowType::Float16)
        {
            return Ok((Space::restore(metric, points.dimension())?, given));
        }
        let (space, transformed) = Space::new(&given.to_points()?, metric)?;
        Ok((space, transformed.into()))
    }

    /// Puts together what [`values`](Self::values) and [`unit_scales`](Self::unit_scales) gave, unless
    /// their lengths differ.
    #[doc(hidden)]
    pub fn from_parts(values: RowValues<T>, unit_scales: Option<Buffer<f64>>) -> Option<Self> {
        let unit_scales =
            unit_scales.map(|scales| Points::from_buffer(scales, 2)).transpose().ok()?;
        let rows = Self { values, unit_scales };
        rows.unit_scales().is_none_or(|scales| scales.len() == 2 * rows.len()).then_some(rows)
    }

    fn with_unit_scales(self) -> Result<Self, Error> {
        let scales = Points::costly_fill(self.len(), 2, self.width(), &|first, scales| {
            let mut buffer = Vec::new();
            for (row, out) in (first..).zip(scales.as_chunks_mut().0) {
                *out = unit_scale(self.row(row, &mut buffer));
            }
            Ok::<_, Error>(())
        })?;
        Ok(Self { unit_scales: Some(scales), ..self })
    }

    /// The coordinates as they are kept.
    pub fn values(&self) -> &RowValues<T> {
        &self.values
    }

    /// Two numbers for each row, if the rows are still to be scaled to unit length.
    #[doc(hidden)]
    pub fn unit_scales(&self) -> Option<&[f64]> {
        self.unit_scales.as_ref().map(Points::as_slice)
    }

    /// The transformed rows, if they are kept in that form.
    #[inline(always)]
    pub fn as_points(&self) -> Option<&Points<T>> {
        match (&self.values, &self.unit_scales) {
            (RowValues::Floats(points), None) => Some(points),
            _ => None,
        }
    }

    /// All the transformed rows, which are copied unless they are kept in that form.
    pub fn to_points(&self) -> Result<Points<T>, Error> {
        if let Some(points) = self.as_points() {
            return Ok(points.clone());
        }
        Points::fill(self.len(), self.width(), &|first, out| {
            (first..)
                .zip(out.chunks_exact_mut(self.width()))
                .for_each(|(row, out)| self.write(row, out));
            Ok(())
        })
    }

    /// Writes one transformed row into `out`, which has the [width](Self::width) of one. It is
    /// inlined, so that a caller can compile it for its own vector instructions.
    #[inline(always)]
    pub fn write(&self, row: usize, out: &mut [T]) {
        match &self.values {
            RowValues::Floats(points) => out[..points.dimension()].copy_from_slice(points.row(row)),
            RowValues::Narrow(points) => points.widen(row..row + 1, out),
        }
        if let Some(scales) = &self.unit_scales {
            to_direction(out, scales.as_slice().as_chunks().0[row]);
        }
    }

    /// One transformed row. If it has to be made, it is made in `buffer`.
    #[inline]
    pub fn row<'r>(&'r self, row: usize, buffer: &'r mut Vec<T>) -> &'r [T] {
        if let Some(points) = self.as_points() {
            return points.row(row);
        }
        buffer.resize(self.width(), T::ZERO);
        self.write(row, buffer);
        buffer
    }

    /// Some transformed rows, one after another.
    pub fn range(&self, rows: Range<usize>) -> Cow<'_, [T]> {
        if let Some(points) = self.as_points() {
            return points.range(rows).into();
        }
        let mut values = vec![T::ZERO; rows.len() * self.width()];
        rows.zip(values.chunks_exact_mut(self.width())).for_each(|(row, out)| self.write(row, out));
        values.into()
    }

    /// Copies the given rows, in the given order and in the form in which they are kept.
    pub fn select(&self, rows: &[usize]) -> Result<Self, Error> {
        let values = match &self.values {
            RowValues::Floats(points) => RowValues::Floats(points.select(rows)?),
            RowValues::Narrow(points) => RowValues::Narrow(points.select(rows)?),
        };
        let selected = Self { values, unit_scales: None };
        if self.unit_scales.is_some() { selected.with_unit_scales() } else { Ok(selected) }
    }

    /// The bytes in which some rows' coordinates are kept.
    #[inline(always)]
    pub fn bytes_of(&self, rows: Range<usize>) -> &[u8] {
        match &self.values {
            RowValues::Floats(points) => bytemuck::cast_slice(points.range(rows)),
            RowValues::Narrow(points) => points.bytes_of(rows),
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of values in a transformed row.
    #[inline(always)]
    pub fn width(&self) -> usize {
        let dimension = match &self.values {
            RowValues::Floats(points) => points.dimension(),
            RowValues::Narrow(points) => points.dimension(),
        };
        dimension + usize::from(self.unit_scales.is_some())
    }

    /// An upper bound on the magnitudes in the transformed rows.
    pub fn largest(&self) -> T {
        match &self.values {
            _ if self.unit_scales.is_some() => T::from_f64(1.0) + T::EPSILON,
            RowValues::Floats(points) => points.largest(),
            RowValues::Narrow(points) => T::from_f64(points.narrow_type().largest()),
        }
    }

    /// The bytes that the rows take.
    pub fn memory(&self) -> usize {
        self.bytes_of(0..self.len()).len() + self.unit_scales().map_or(0, size_of_val)
    }
}
