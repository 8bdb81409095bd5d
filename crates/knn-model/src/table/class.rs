use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// The label of a class. Numbers go by their value, and are ordered before words.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Class {
    /// However it was written: `6` and `6.0` are one class.
    Number(f64),
    /// Any other text.
    Word(Arc<str>),
}

impl Ord for Class {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a.total_cmp(b),
            (Self::Word(a), Self::Word(b)) => a.cmp(b),
            (Self::Number(_), Self::Word(_)) => Ordering::Less,
            (Self::Word(_), Self::Number(_)) => Ordering::Greater,
        }
    }
}

impl PartialOrd for Class {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Class {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Class {}

impl Hash for Class {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Number(number) => number.to_bits().hash(state),
            Self::Word(word) => word.hash(state),
        }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => out.pad(&number.to_string()),
            Self::Word(word) => word.fmt(out),
        }
    }
}

impl Class {
    /// The position of this class among `classes`. A word that is none of them also finds the number
    /// that it spells, since an option's text cannot tell the two apart.
    pub fn find_in(&self, classes: &[Self]) -> Option<usize> {
        let find = |class: &Self| classes.binary_search(class).ok();
        find(self).or_else(|| find(&self.to_string().parse::<f64>().ok()?.into()))
    }
}

macro_rules! from {
    ($($type:ty),+ => |$value:ident| $class:expr) => {$(
        impl From<$type> for Class {
            fn from($value: $type) -> Self {
                $class
            }
        }
    )+};
}

// Adding zero makes -0 the same class as 0.
from!(f64 => |number| Self::Number(number + 0.0));
from!(u8, u16, u32, i8, i16, i32 => |number| Self::Number(number.into()));
// A float would round two large integers to one class, so those stay as their digits.
from!(u64, usize, i64, isize => |number| match (number as i128).abs() <= 1 << f64::MANTISSA_DIGITS {
    true => Self::Number(number as f64),
    false => number.to_string().into(),
});
from!(&str, String => |word| Self::Word(word.into()));
from!(char, bool => |word| word.to_string().into());
