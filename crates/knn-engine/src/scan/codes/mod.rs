//! The codes of all rows, and which of them are worth making.
//!
//! `normalize` centres and scales a row, `project` may turn it onto the principal directions or
//! `hadamard` may even out its columns, and `quantize` rounds it to bytes. Each step bounds its own
//! rounding error, and the code carries their total.
//!
//! A `table` holds the codes of many rows, in `blocks`. For a projection, a `trial` on a sample
//! chooses the dimension blocks, and the rows are put in order of `cells`. Tight `clusters` that lie
//! far apart get a table each. `inner_product` turns Euclidean codes into bounds on a product, and
//! `transfer` hands all this out and takes it in again, for saving and opening.

mod blocks;
pub(crate) mod cells;
pub(crate) mod clusters;
pub(crate) mod hadamard;
pub(crate) mod inner_product;
pub(crate) mod matrix;
pub(crate) mod normalize;
pub(crate) mod project;
pub(crate) mod quantize;
pub(crate) mod table;
mod transfer;
pub(crate) mod trial;

use fearless_simd::Simd;
use knn_metric::Float;
use knn_metric::space::{Norm, RowValues, StoredRows};

pub(crate) use self::blocks::{Blocks, DimensionBlock};
use self::clusters::Clusters;
pub(crate) use self::matrix::Matrix;
use self::project::Projection;
pub(crate) use self::quantize::{MARGIN, Quantized, ZERO};
pub(crate) use self::table::CodeTable;
pub use self::transfer::{ArraySink, ArraySource};
use super::distance::Geometry;
use super::tile::BLOCK;
use crate::error::Error;
use crate::simd::Real;

/// With more columns, a dot product of codes could overflow 32 bits.
const WIDEST: usize = 1 << 16;
/// Fewer queries do not amortize the search for clusters.
const CLUSTER_QUERIES: usize = 256;
/// Fewer queries do not amortize the trial of a projection.
const PROJECTION_QUERIES: usize = 1024;

/// Fewer queries take less time without codes than it takes to make them, for rows of this width. Part
/// of a code's cost is the same for any row, so short rows need more queries.
pub fn least_queries(width: usize) -> usize {
    (12 + 1500 / width.max(1)).min(40)
}

/// The tables that a scan tries in turn.
#[derive(Debug)]
pub(crate) struct Codes<T> {
    /// Where there are clusters, the other two tables are of no use.
    pub clusters: Option<Clusters<T>>,
    pub projected: Option<CodeTable<T>>,
    /// The table of every column of every row. Beside a projection that leaves directions out, it
    /// serves a large k, and queries that lie along those directions.
    pub whole: Option<CodeTable<T>>,
}

impl<T: Float> Codes<T> {
    pub const NONE: Self = Self { clusters: None, projected: None, whole: None };

    pub fn memory(&self) -> usize {
        let tables = self.projected.iter().chain(&self.whole).map(CodeTable::memory);
        tables.chain(self.clusters.as_ref().map(Clusters::memory)).sum()
    }
}

impl<T: Real> Codes<T> {
    /// Makes the tables whose cost this many queries amortize.
    pub fn new<S: Simd>(
        simd: S,
        points: &StoredRows<T>,
        geometry: Geometry,
        queries: usize,
    ) -> Result<Self, Error> {
        let mut codes = Self::NONE;
        if points.len() < BLOCK
            || points.width() > WIDEST
            || queries < least_queries(points.width())
        {
            return Ok(codes);
        }
        if queries >= CLUSTER_QUERIES
            && let Geometry::Norm(norm) = geometry
        {
            codes.clusters = Clusters::find(simd, points, norm)?;
        }
        if codes.clusters.is_some() {
            return Ok(codes);
        }
        let amortizing = PROJECTION_QUERIES.max(Projection::amortized_by(points));
        if geometry.norm() == Norm::SquaredL2 && queries >= amortizing {
            codes.projected = CodeTable::projected(simd, points, geometry)?;
        }
        // Narrow rows are there to save memory, which a second table would take up again.
        let is_narrow = matches!(points.values(), RowValues::Narrow(_));
        if codes.projected.as_ref().is_none_or(|it| it.shortened_to().is_some() && !is_narrow) {
            codes.whole = Some(CodeTable::whole(simd, points, geometry)?);
        }
        Ok(codes)
    }
}
