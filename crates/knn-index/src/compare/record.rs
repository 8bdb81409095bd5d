//! One row of a sweep's results, as named values.

use std::fmt;

/// The columns of one row of a sweep's CSV: each one's name and value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record(pub Vec<(&'static str, Value)>);

/// A cell of a [`Record`].
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// The column does not apply.
    Empty,
    /// A name.
    Text(String),
    /// A size, a count or a seed.
    Whole(u64),
    /// A time or a mean.
    Number(f64),
    /// The result of a check.
    Flag(bool),
}

impl Record {
    /// The value in the column of this name, which is empty if there is no such column.
    pub fn get(&self, name: &str) -> &Value {
        self.0.iter().find(|cell| cell.0 == name).map_or(&Value::Empty, |cell| &cell.1)
    }

    pub(super) fn line(&self, field: fn(&(&'static str, Value)) -> String) -> String {
        Vec::from_iter(self.0.iter().map(field)).join(",") + "\n"
    }
}

impl Value {
    /// The value, if it is a number of either kind.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Whole(whole) => Some(whole as f64),
            Self::Number(number) => Some(number),
            _ => None,
        }
    }

    pub(super) fn csv(&self) -> String {
        match self {
            Self::Text(text) => field(text),
            Self::Number(number) => format!("{number:?}"),
            _ => self.to_string(),
        }
    }
}

/// A name as a field that neither a spreadsheet nor a terminal will act on. It is written as `knn-data`
/// writes text, whose reader takes the apostrophe off again.
fn field(name: &str) -> String {
    let bare = name.trim_start_matches('\'').trim();
    let is_number = bare.parse().is_ok_and(f64::is_finite);
    let is_formula = bare.len() > 1 && bare.starts_with(['=', '+', '-', '@']) && !is_number;
    let mut text = String::from(if is_formula { "'" } else { "" });
    for letter in name.chars() {
        match letter {
            '"' => text += "\"\"",
            _ if letter.is_control() => text.extend(letter.escape_default()),
            _ => text.push(letter),
        }
    }
    if name.contains([',', ';', '"']) { format!("\"{text}\"") } else { text }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Text(text) => text.fmt(out),
            Self::Whole(whole) => whole.fmt(out),
            Self::Number(number) => number.fmt(out),
            Self::Flag(flag) => flag.fmt(out),
        }
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<u64> for Value {
    fn from(whole: u64) -> Self {
        Self::Whole(whole)
    }
}

impl From<usize> for Value {
    fn from(whole: usize) -> Self {
        Self::Whole(whole as u64)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl<V: Into<Value>> From<Option<V>> for Value {
    fn from(value: Option<V>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}
