//! A sparse index in a file: its rows alone. The lists are made again when it is loaded.

use knn_metric::space::Space;
use knn_metric::{Float, SparsePoints};

use super::SparseIndex;
use crate::file::{FileError, Header, Source, Writer};

impl<T: Float> SparseIndex<T> {
    pub(crate) fn write(&self, out: &mut Writer) -> Result<(), FileError> {
        let points = self.points();
        out.value(&(points.dimension() as u32))?;
        out.array(&Vec::from_iter(points.rows().map(|row| row.columns.len() as u32)))?;
        out.array(points.columns())?;
        out.array(points.values())
    }

    pub(crate) fn read(source: &mut Source, header: &Header) -> Result<Self, FileError> {
        let dimension = source.value::<u32>()? as usize;
        let mut starts = vec![0_usize];
        for length in source.array::<u32>(header.rows as u64)? {
            starts.push(starts[starts.len() - 1].saturating_add(length as usize));
        }
        let entries = starts[header.rows] as u64;
        let (columns, values) = (source.array(entries)?, source.array(entries)?);
        let points = SparsePoints::new(starts, columns, values, dimension)?;
        Ok(Self::in_space(header.kind, Space::restore(header.metric.clone(), dimension)?, points)?)
    }
}
