use knn_index::{Float, SparsePoints};

use super::{Scale, Vocabulary};
use crate::error::Error;
use crate::table::Table;

/// How a table of one column becomes sparse points.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Sparse {
    /// The column holds them already.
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
            return Ok((Self::Given, Self::Given.apply(table, 0)?));
        };
        let (vocabulary, points) = Vocabulary::fit(tokens, table.texts_in(0))?;
        Ok((Self::Text(vocabulary), points))
    }

    /// Prepares the rows of a `table` that has the training column at this `position`.
    pub fn apply<T: Float>(
        &self,
        table: &Table<T>,
        position: usize,
    ) -> Result<SparsePoints<T>, Error> {
        match self {
            Self::Given => table.sparse_points().cloned().ok_or(Error::NeedsPoints),
            Self::Text(vocabulary) => vocabulary.transform(table.texts_in(position)),
        }
    }

    pub fn vocabulary(&self) -> Option<&Vocabulary> {
        if let Self::Text(vocabulary) = self { Some(vocabulary) } else { None }
    }

    /// Whether it could have been learned from a table of this `schema`, and gives points of this
    /// dimension.
    #[cfg(feature = "serde")]
    pub fn is_sound(&self, schema: &crate::table::Schema, dimension: usize) -> bool {
        let fits = |known: &Vocabulary| known.is_sound() && known.dimension() == dimension;
        schema.check().is_ok()
            && schema.columns.len() == 1
            && schema.has_categories() == self.vocabulary().is_some()
            && self.vocabulary().is_none_or(fits)
    }
}
