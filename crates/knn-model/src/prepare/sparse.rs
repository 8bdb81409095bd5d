use knn_index::{Float, SparsePoints};

use super::{Scale, Vocabulary};
use crate::error::Error;
use crate::table::Table;

/// How a table of sparse rows or texts becomes sparse points.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Sparse {
    /// Its one column holds them already.
    Given,
    Text(Vocabulary),
}

impl Sparse {
    /// Learns from a table that [is sparse](Table::is_sparse), and returns its rows prepared.
    pub fn fit<T: Float>(table: &Table<T>, scale: Scale) -> Result<(Self, SparsePoints<T>), Error> {
        if scale != Scale::None {
            return Err(Error::SparseScale { scale });
        }
        let Some(tokens) = table.tokens() else {
            return Ok((Self::Given, Self::Given.apply(table, &[0])?));
        };
        let columns = Vec::from_iter(0..table.width());
        let (vocabulary, points) = Vocabulary::fit(tokens, table.texts_in(&columns))?;
        Ok((Self::Text(vocabulary), points))
    }

    /// Prepares the rows of a `table` that has the training columns at these `positions`.
    pub fn apply<T: Float>(
        &self,
        table: &Table<T>,
        positions: &[usize],
    ) -> Result<SparsePoints<T>, Error> {
        match self {
            Self::Given => table.sparse_points().cloned().ok_or(Error::NeedsPoints),
            Self::Text(vocabulary) => vocabulary.transform(table.texts_in(positions)),
        }
    }

    pub fn vocabulary(&self) -> Option<&Vocabulary> {
        if let Self::Text(vocabulary) = self { Some(vocabulary) } else { None }
    }

    /// Whether it could have been learned from a table of this `schema`, and gives points of this
    /// dimension.
    #[cfg(feature = "serde")]
    pub fn is_sound(&self, schema: &crate::table::Schema, dimension: usize) -> bool {
        let fits = match self {
            Self::Given => schema.columns.len() == 1 && !schema.has_categories(),
            Self::Text(known) => {
                schema.has_only_categories() && known.is_sound() && known.dimension() == dimension
            }
        };
        fits && schema.check().is_ok()
    }
}
