//! The sections of the two scans: their rows in the form in which they keep them, and any codes.

use knn_metric::space::{RowValues, Space, StoredRows};
use knn_metric::{Float, NarrowPoints, NarrowType, Points};
use serde::{Deserialize, Serialize};

use super::source::Source;
use super::{FileError, Header, Writer};

/// How a scan's rows are stored.
#[derive(Serialize, Deserialize)]
struct RowFormat {
    /// This is 0 for the header's float type, and the narrow types count from 1.
    narrow_type: u32,
    /// Whether the rows are yet to be scaled to unit length, by the numbers in the section after them.
    has_unit_scales: bool,
    /// An upper bound on the magnitudes of stored floats, which spares a mapped file a pass over them.
    largest: f64,
}

pub(super) fn write_rows<T: Float>(
    rows: &StoredRows<T>,
    out: &mut Writer,
) -> Result<(), FileError> {
    let has_unit_scales = rows.unit_scales().is_some();
    match rows.values() {
        RowValues::Floats(points) => {
            out.value(&RowFormat {
                narrow_type: 0,
                has_unit_scales,
                largest: points.largest().to_f64(),
            })?;
            out.array(points.as_slice())?;
        }
        RowValues::Narrow(points) => {
            let position = NarrowType::ALL.iter().position(|&known| known == points.narrow_type());
            let narrow_type = position.expect("every narrow type has a number") as u32 + 1;
            out.value(&RowFormat { narrow_type, has_unit_scales, largest: 0.0 })?;
            let mut bytes = std::borrow::Cow::Borrowed(points.bytes_of(0..points.len()));
            if cfg!(target_endian = "big") {
                bytes
                    .to_mut()
                    .chunks_exact_mut(points.narrow_type().size())
                    .for_each(<[u8]>::reverse);
            }
            out.array(&bytes)?;
        }
    }
    rows.unit_scales().map_or(Ok(()), |scales| out.array(scales))
}

/// Reads a scan's rows. They are validated, unless the file is mapped.
pub(super) fn read_rows<T: Float>(
    source: &mut Source,
    header: &Header,
) -> Result<(Space<T>, StoredRows<T>), FileError> {
    let space = header.space()?;
    let RowFormat { narrow_type, has_unit_scales, largest } = match source.version {
        3.. => source.value()?,
        _ => return Ok((space.clone(), source.points(&space, header.rows)?.into())),
    };
    let is_as_given = narrow_type > 0 || has_unit_scales;
    if !is_as_given && !source.is_mapped() {
        return Ok((space.clone(), source.points(&space, header.rows)?.into()));
    }

    let width = if is_as_given { space.dimension() } else { space.width() };
    let count = (header.rows as u64).saturating_mul(width as u64);
    let values = if narrow_type == 0 {
        let values = source.buffer(Some(count))?;
        match source.is_mapped() {
            true => RowValues::trusted_floats(values, width, T::from_f64(largest))?,
            false => RowValues::Floats(Points::from_buffer(values, width)?),
        }
    } else {
        let unknown = || FileError::invalid(format_args!("there is no type {narrow_type} of rows"));
        let narrow_type = *NarrowType::ALL.get(narrow_type as usize - 1).ok_or_else(unknown)?;
        let mut bytes = source.buffer(Some(count.saturating_mul(narrow_type.size() as u64)))?;
        if cfg!(target_endian = "big") {
            bytes.chunks_exact_mut(narrow_type.size()).for_each(<[u8]>::reverse);
        }
        match source.is_mapped() {
            true => RowValues::trusted_narrow(narrow_type, bytes, width)?,
            false => RowValues::Narrow(NarrowPoints::new(narrow_type, bytes, width)?),
        }
    };
    let scales =
        has_unit_scales.then(|| source.buffer(Some(2 * header.rows as u64))).transpose()?;
    if !source.is_mapped() {
        return Ok(StoredRows::new(values, header.metric.clone())?);
    }
    let rows = StoredRows::from_parts(values, scales).filter(|rows| rows.width() == space.width());
    Ok((space, rows.ok_or_else(|| FileError::invalid("its rows do not suit its metric"))?))
}
