//! From texts to sparse rows, by TF-IDF.

use std::sync::OnceLock;

use knn_index::{Float, SparsePoints};
use rustc_hash::FxHashMap;

use crate::error::Error;
use crate::table::Tokens;

/// The tokens of the training texts, each with a column and a weight.
///
/// A text's value in a column is how often it has that token, times the token's inverse document
/// frequency: 1 + ln((1 + texts) / (1 + texts that have it)). The row is then scaled to length 1.
/// Tokens that no training text had are left out.
///
/// ```
/// # use knn_model::{prepare::Vocabulary, table::Tokens};
/// let (vocabulary, _) = Vocabulary::fit::<f64>(Tokens::Words, ["red wine", "red rose"])?;
/// let rows = vocabulary.transform::<f64>(["White WINE"])?;
/// assert_eq!((vocabulary.token(rows.columns()[0]), rows.values()), (Some("wine"), &[1.0][..]));
/// # Ok::<(), knn_model::Error>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Vocabulary {
    tokens: Tokens,
    /// Each column's token and weight. The tokens ascend, so the order of the texts decides nothing.
    columns: Vec<(Box<str>, f64)>,
    /// The column of each token.
    #[cfg_attr(feature = "serde", serde(skip))]
    positions: OnceLock<FxHashMap<Box<str>, u32>>,
}

impl Vocabulary {
    /// Learns from `texts`, and returns their rows. It is an error if none of them has a token.
    pub fn fit<T: Float>(
        tokens: Tokens,
        texts: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<(Self, SparsePoints<T>), Error> {
        // Tokens are first numbered as they come.
        let mut positions = FxHashMap::<Box<str>, u32>::default();
        let mut found = Occurrences::of(tokens, texts, |token| {
            let next = positions.len() as u32;
            positions
                .get(token)
                .copied()
                .or_else(|| Some(*positions.entry(token.into()).or_insert(next)))
        });
        if positions.is_empty() {
            return Err(Error::NoTokens { tokens });
        }
        let mut sorted = Vec::from_iter(&mut positions);
        sorted.sort_unstable_by(|a, b| a.0.cmp(b.0));
        let (mut renumbered, mut columns) = (vec![0; sorted.len()], Vec::new());
        for ((token, position), column) in sorted.into_iter().zip(0..) {
            renumbered[std::mem::replace(position, column) as usize] = column;
            columns.push((token.clone(), 0.0));
        }
        found.columns.iter_mut().for_each(|column| *column = renumbered[*column as usize]);

        let counts = found.count(columns.len())?;
        counts.columns().iter().for_each(|&column| columns[column as usize].1 += 1.0);
        for (_, weight) in &mut columns {
            *weight = 1.0 + libm::log((1 + counts.len()) as f64 / (1.0 + *weight));
        }
        let vocabulary = Self { tokens, columns, positions: positions.into() };
        vocabulary.weigh(&counts).map(|rows| (vocabulary, rows))
    }

    /// The row of each of these `texts`.
    pub fn transform<T: Float>(
        &self,
        texts: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<SparsePoints<T>, Error> {
        let tokens = self.columns.iter().map(|(token, _)| token.clone());
        let positions = self.positions.get_or_init(|| tokens.zip(0..).collect());
        let found = Occurrences::of(self.tokens, texts, |token| positions.get(token).copied());
        self.weigh(&found.count(self.dimension())?)
    }

    /// What the texts are split into.
    pub fn tokens(&self) -> Tokens {
        self.tokens
    }

    /// The number of different tokens, and so of columns.
    pub fn dimension(&self) -> usize {
        self.columns.len()
    }

    /// The token that a column stands for.
    pub fn token(&self, column: u32) -> Option<&str> {
        self.columns.get(column as usize).map(|(token, _)| &**token)
    }

    /// Whether it could have been learned. No weight exceeds 1 + ln(2^32).
    #[cfg(feature = "serde")]
    pub(crate) fn is_sound(&self) -> bool {
        self.columns.is_sorted_by(|a, b| a.0 < b.0)
            && self.columns.iter().all(|(_, weight)| (1.0..24.0).contains(weight))
    }

    fn weigh<T: Float>(&self, counts: &SparsePoints<f64>) -> Result<SparsePoints<T>, Error> {
        let rows = counts.rows().map(|row| {
            let weighted = row
                .entries()
                .map(|(column, count)| (column, count * self.columns[column as usize].1));
            let length = weighted.clone().map(|(_, value)| value * value).sum::<f64>().sqrt();
            weighted.map(move |(column, value)| (column, T::from_f64(value / length)))
        });
        Ok(SparsePoints::from_rows(rows, self.dimension())?)
    }
}

/// The column of every token of some texts, text after text.
struct Occurrences {
    starts: Vec<usize>,
    columns: Vec<u32>,
}

impl Occurrences {
    fn of(
        tokens: Tokens,
        texts: impl IntoIterator<Item = impl AsRef<str>>,
        mut column_of: impl FnMut(&str) -> Option<u32>,
    ) -> Self {
        let (mut starts, mut columns) = (vec![0], Vec::new());
        for text in texts {
            tokens.split(text.as_ref(), |token| columns.extend(column_of(token)));
            starts.push(columns.len());
        }
        Self { starts, columns }
    }

    /// How often each text has each token. Sparse points add up the values of a repeated column.
    fn count(self, dimension: usize) -> Result<SparsePoints<f64>, Error> {
        let ones = vec![1.0; self.columns.len()];
        Ok(SparsePoints::new(self.starts, self.columns, ones, dimension)?)
    }
}
