//! Cells that hold a whole sparse row, as `index:value` pairs between spaces.

use knn_model::{Float, MetricError, SparsePoints};

use super::Table;
use super::declared::Kind;
use super::origin::Origin;
use crate::error::Problem;

/// The name of a column of such cells.
pub(crate) const TITLE: &str = "index:value";

/// Each pair of a cell. SVMlight's `qid` and `sid`, which are no features, are passed over.
pub(crate) fn parse(cell: &str) -> impl Iterator<Item = Result<(u32, f64), Problem>> {
    let is_id = |field: &str| field.starts_with("qid:") || field.starts_with("sid:");
    let fields = cell.split_ascii_whitespace().filter(move |field| !is_id(field));
    fields.map(|field| {
        let pair = field
            .split_once(':')
            .and_then(|(index, value)| index.parse::<u32>().ok().zip(value.parse::<f64>().ok()));
        let pair = pair.filter(|&(index, value)| index < u32::MAX && value.is_finite());
        pair.ok_or_else(|| match field.starts_with("cost:") {
            true => Problem::Unsupported { what: "this row has a cost".into() },
            false => Problem::Pair { word: field.to_owned() },
        })
    })
}

impl Origin {
    /// Whether this column holds sparse rows.
    pub(crate) fn has_pairs(&self, column: usize) -> bool {
        self.declared(column).kind == Some(Kind::Pairs)
    }
}

impl Table {
    /// The rows of a column of pairs, which were checked when they were read. They get as many
    /// columns as sparse rows can have, since a second file may well have indices that this one lacks.
    pub(crate) fn sparse_points<T: Float>(
        &self,
        column: usize,
    ) -> Result<SparsePoints<T>, MetricError> {
        let rows = self.column(column).map(|cell| {
            let pairs = parse(self.words.word(cell).unwrap_or_default()).flatten();
            pairs.map(|(index, value)| (index, T::from_f64(value)))
        });
        SparsePoints::from_rows(rows, SparsePoints::<T>::MAX_DIMENSION)
    }
}
