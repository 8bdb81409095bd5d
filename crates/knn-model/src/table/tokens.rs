use strum::{Display, VariantArray, VariantNames};

use crate::error::{Error, option_names};

/// The units by which texts are compared. Both ignore case, and are those of scikit-learn's
/// `TfidfVectorizer`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, VariantArray, VariantNames)]
#[strum(serialize_all = "lowercase")]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Tokens {
    /// Runs of two or more letters, digits or underscores.
    #[default]
    Words,
    /// Each three characters in a row within a word, which has a space added at both ends. Here any
    /// run without spaces is a word. They match names in spite of a misspelling.
    Trigrams,
}

option_names!(Tokens, "kind of token");

impl Tokens {
    /// Gives `take` each token of `text` in turn.
    ///
    /// ```
    /// let mut tokens = Vec::new();
    /// knn_model::table::Tokens::Trigrams.split("Ann", |token| tokens.push(token.to_owned()));
    /// assert_eq!(tokens, [" an", "ann", "nn "]);
    /// ```
    pub fn split(self, text: &str, mut take: impl FnMut(&str)) {
        let text = text.to_lowercase();
        if self == Self::Words {
            let words = text.split(|letter: char| !(letter.is_alphanumeric() || letter == '_'));
            return words.filter(|word| word.chars().nth(1).is_some()).for_each(take);
        }
        let mut padded = String::new();
        for word in text.split_whitespace() {
            padded.clear();
            padded.extend([" ", word, " "]);
            let bounds = padded.char_indices().map(|(at, _)| at).chain([padded.len()]);
            bounds.clone().zip(bounds.skip(3)).for_each(|(start, end)| take(&padded[start..end]));
        }
    }
}
