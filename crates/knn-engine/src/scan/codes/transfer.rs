//! Hands the codes out as plain arrays of numbers and takes them in again, so that they can be saved.
//!
//! The arrays are a copy of this release's structures, and not a lasting format. Their first number says
//! which release's they are, and a reader that does not know it makes its own codes.

use bytemuck::Pod;
use knn_metric::{Buffer, Float};

use super::blocks::Blocks;
use super::cells::Cells;
use super::clusters::Clusters;
use super::matrix::Packed;
use super::normalize::Normalizer;
use super::project::Projection;
use super::quantize::Quantizer;
use super::table::Encoder;
use super::{CodeTable, Codes};
use crate::scan::distance::Geometry;
use crate::simd::InstructionSet;

/// Raise this whenever the arrays or the meaning of a code change.
const LAYOUT: usize = 2;

/// Takes arrays of numbers, one after another.
pub trait ArraySink {
    /// Takes the next array.
    fn put<E: Pod>(&mut self, numbers: &[E]);
}

/// Gives back the arrays that an [`ArraySink`] took.
pub trait ArraySource {
    /// The next array, if there is one and it can be of this type.
    fn take<E: Pod>(&mut self) -> Option<Buffer<E>>;
}

fn put_sizes(out: &mut impl ArraySink, sizes: &[usize]) {
    out.put(&Vec::from_iter(sizes.iter().map(|&size| size as u64)));
}

fn take_sizes(saved: &mut impl ArraySource) -> Option<Vec<usize>> {
    saved.take::<u64>()?.iter().map(|&size| size.try_into().ok()).collect()
}

fn take_vec<E: Pod>(saved: &mut impl ArraySource) -> Option<Vec<E>> {
    saved.take().map(Vec::from)
}

impl<T: Float> Codes<T> {
    /// Writes the codes that were made with this instruction set, if there are any.
    pub fn write(&self, out: &mut impl ArraySink, set: InstructionSet) {
        let (centroids, of_clusters) = match &self.clusters {
            Some(clusters) => (&clusters.centroids[..], &clusters.tables[..]),
            None => (&[][..], &[][..]),
        };
        let tables = Vec::from_iter(of_clusters.iter().chain(&self.projected).chain(&self.whole));
        if !tables.is_empty() {
            put_sizes(out, &[LAYOUT, set.has_short_sums().into(), centroids.len(), tables.len()]);
            centroids.iter().for_each(|centroid| out.put(centroid));
            tables.into_iter().for_each(|table| table.write(out));
        }
    }

    /// Reads codes that this instruction set can use. Those for short sums serve every set.
    pub fn read(
        saved: &mut impl ArraySource,
        geometry: Geometry,
        set: InstructionSet,
    ) -> Option<Self> {
        let [LAYOUT, suit_short_sums, clusters, tables] = take_sizes(saved)?[..] else {
            return None;
        };
        if set.has_short_sums() && suit_short_sums == 0 {
            return None;
        }
        let centroids = (0..clusters).map(|_| take_vec(saved)).collect::<Option<_>>()?;
        let tables = (0..tables).map(|_| CodeTable::read(saved, geometry));
        let mut tables = tables.collect::<Option<Vec<_>>>()?;
        if clusters > 0 {
            let clusters = Some(Clusters { norm: geometry.norm(), centroids, tables });
            return Some(Self { clusters, ..Self::NONE });
        }
        let whole = tables.pop_if(|table| table.cells.is_none());
        Some(Self { clusters: None, projected: tables.pop(), whole })
    }
}

impl<T: Float> CodeTable<T> {
    fn write(&self, out: &mut impl ArraySink) {
        let Self { normalizer, encoder, blocks, len, members, cells } = self;
        let Quantizer { bound, dimension_blocks, .. } = &encoder.quantizer;
        let blocks_per_cell = cells.as_ref().map_or(0, |cells| cells.blocks);
        put_sizes(out, &[*len, normalizer.width, blocks_per_cell, encoder.rotates.into()]);
        out.put(&[normalizer.factor.to_f64(), f64::from(*bound), encoder.operator_norm()]);
        out.put(&normalizer.center);
        put_sizes(out, &Vec::from_iter(dimension_blocks.iter().flat_map(|it| [it.start, it.end])));
        out.put(&blocks.stripes);
        out.put(&blocks.largest_errors);
        out.put(members.as_deref().unwrap_or_default());
        // A table has both a projection and cells, or neither.
        if let (Some(projection), Some(cells)) = (&encoder.projection, cells) {
            for matrix in [&projection.directions, &cells.directions, &cells.centers] {
                put_sizes(out, &[matrix.depth, matrix.columns]);
                out.put(&matrix.stripes);
            }
            out.put(&cells.half_squares);
        }
    }

    fn read(saved: &mut impl ArraySource, geometry: Geometry) -> Option<Self> {
        let [len, width, blocks_per_cell, rotates] = take_sizes(saved)?[..] else { return None };
        let [factor, bound, operator_norm] = saved.take::<f64>()?[..] else { return None };
        let normalizer =
            Normalizer { center: take_vec(saved)?, width, factor: T::from_f64(factor) };
        let words =
            Vec::from_iter(take_sizes(saved)?.as_chunks().0.iter().map(|&[start, end]| start..end));
        let (dimension_blocks, depth) = Blocks::plan(&words, geometry);
        let stripes = saved.take()?;
        let blocks = Blocks { dimension_blocks, depth, stripes, largest_errors: take_vec(saved)? };
        let members = Some(take_vec(saved)?).filter(|members| !members.is_empty());

        let (mut projection, mut cells) = (None, None);
        if blocks_per_cell > 0 {
            projection = Some(Projection { directions: take_matrix(saved)?, operator_norm });
            let directions = take_matrix(saved)?;
            let centers = take_matrix(saved)?;
            cells = Some(Cells {
                blocks: blocks_per_cell,
                directions,
                centers,
                half_squares: take_vec(saved)?,
            });
        }
        let quantizer =
            Quantizer { norm: geometry.norm(), bound: bound as f32, dimension_blocks: words };
        let encoder = Encoder { geometry, projection, rotates: rotates != 0, quantizer };
        Some(Self { normalizer, encoder, blocks, len, members, cells })
    }
}

fn take_matrix(saved: &mut impl ArraySource) -> Option<Packed> {
    let [depth, columns] = take_sizes(saved)?[..] else { return None };
    Some(Packed { stripes: take_vec(saved)?, depth, columns })
}
