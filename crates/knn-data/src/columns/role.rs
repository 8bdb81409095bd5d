//! What a column can be used for.

use std::fmt;

/// What a column is used for, or why it is left out. It prints as a noun.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// A feature of numbers.
    Number,
    /// A feature of categories.
    Category,
    /// The only feature, which holds whole sparse rows.
    Sparse,
    /// What is predicted.
    Label,
    /// What keeps rows together in a split.
    Group,
    /// Each row's weight as a neighbour.
    Weight,
    /// What puts the rows in order of time.
    Time,
    /// Left out as the selection says.
    Ignored,
    /// Left out: it names or counts the rows, or the people or things that they belong to.
    Identifier,
    /// Left out: its values map one to one onto the classes, or its missing cells mark one of them.
    LabelCopy,
    /// Left out: more than 20 different values and more than half its cells, or more than 1,000
    /// with fewer than ten rows each.
    FreeText,
    /// Left out of a search, which measures numbers alone.
    Text,
    /// Left out of a search, which measures a long list such as an embedding alone.
    BesideList,
    /// Left out: dates or times of day.
    Date,
    /// Left out: every cell is missing.
    Empty,
    /// Left out: it holds something that is not read, such as pictures or lists of words.
    Unread,
}

impl fmt::Display for Role {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.noun())
    }
}

impl Role {
    pub(super) const LEFT_OUT: [Self; 9] = [
        Self::Identifier,
        Self::LabelCopy,
        Self::FreeText,
        Self::Text,
        Self::BesideList,
        Self::Date,
        Self::Empty,
        Self::Unread,
        Self::Ignored,
    ];

    /// Whether a column of this role plays no part.
    pub fn is_left_out(self) -> bool {
        Self::LEFT_OUT.contains(&self)
    }

    pub(super) fn is_feature(self) -> bool {
        matches!(self, Self::Number | Self::Category | Self::Sparse)
    }

    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Number => "a number",
            Self::Category => "a category",
            Self::Sparse => "sparse rows",
            Self::Label => "the label",
            Self::Group => "the group",
            Self::Weight => "the row weight",
            Self::Time => "the time",
            Self::LabelCopy => "the label in another spelling",
            Self::Ignored => "not chosen",
            Self::Identifier => "an identifier",
            Self::FreeText => "names or free text",
            Self::Text => "text",
            Self::BesideList => "no part of the list",
            Self::Date => "a date",
            Self::Empty => "empty",
            Self::Unread => "nested or binary data",
        }
    }
}
