//! How a number was written, in one byte.
//!
//! A value alone does not say whether it was `117` or `0117`, nor `1.5` or `1.500`. That matters
//! where a column turns out to hold codes, or its points turn out to separate thousands, and neither
//! is known until the whole file has been read.

/// The usual ways to write that a cell is missing, besides leaving it empty.
pub(crate) const MARKERS: [&str; 9] =
    ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "?"];

/// The number of digits before the decimal mark, in the high four bits, and after it. If there are
/// none before it, the number is spelt in the usual way, or its spelling is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Digits(u8);

impl Digits {
    /// A word, or a whole number with no leading zero.
    pub const NONE: Self = Self(0);
    /// A number with a decimal mark and an exponent, or with too many digits to count.
    pub const UNCOUNTED_FRACTION: Self = Self(0x0f);
    /// A word that was in quotes, or a missing cell that was a quoted `"NA"`.
    pub const QUOTED: Self = Self(0xf0);

    /// A missing cell has no digits, so its byte says which of the `MARKERS` it was. Each of them
    /// may yet turn out to be a word.
    pub fn of_marker(field: &str) -> Self {
        MARKERS
            .iter()
            .position(|&marker| marker == field)
            .map_or(Self::NONE, |at| Self::new(at + 1, 0))
    }

    /// How a missing cell was spelt, unless it was empty.
    pub fn marker(self) -> Option<&'static str> {
        if self == Self::QUOTED {
            Some("NA")
        } else {
            MARKERS.get(self.whole().checked_sub(1)?).copied()
        }
    }

    /// Both counts must be under 16.
    #[inline(always)]
    pub fn new(whole: usize, places: usize) -> Self {
        Self((whole << 4 | places) as u8)
    }

    pub fn whole(self) -> usize {
        usize::from(self.0 >> 4)
    }

    pub fn places(self) -> usize {
        usize::from(self.0 & 15)
    }

    /// What one in the last written place is worth.
    pub fn last_place(self) -> f64 {
        0.1_f64.powi(self.places() as i32)
    }

    /// Whether the mark could as well separate thousands, as in `1.234` but not in `0.234`.
    pub fn may_be_thousands(self, value: f64) -> bool {
        self.places() == 3 && (1..=3).contains(&self.whole()) && !self.starts_with_zero(value)
    }

    /// Whether the number has zeros that only a code would care for, as `0117` and `3.10` have.
    /// Those of `6.0000` are no more than a way to print a whole number.
    pub fn has_telling_zeros(self, value: f64) -> bool {
        let ends_in_zero = || (value / self.last_place()).round() % 10.0 == 0.0;
        self.whole() > 1 && self.starts_with_zero(value)
            || self.whole() > 0 && self.places() > 0 && value.fract() != 0.0 && ends_in_zero()
    }

    /// The number as it was written, with this decimal `mark`.
    pub fn spell(self, value: f64, mark: u8) -> String {
        let (places, sign) = (self.places(), usize::from(value.is_sign_negative()));
        let width = sign + self.whole() + usize::from(places > 0) + places;
        let text =
            if self.whole() == 0 { value.to_string() } else { format!("{value:0width$.places$}") };
        text.replace('.', char::from(mark).encode_utf8(&mut [0]))
    }

    fn starts_with_zero(self, value: f64) -> bool {
        value.abs() < 10_u64.pow(self.whole() as u32 - 1) as f64
    }
}
