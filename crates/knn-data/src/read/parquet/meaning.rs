//! What a Parquet column's stored values stand for, and the cell and the text that each becomes.

use std::fmt::Write;

use jiff::civil::Time;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use num_bigint::BigInt;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::schema::types::ColumnDescriptor;

use crate::error::Problem;
use crate::read::array::number::half;
use crate::table::cell::INEXACT;

const SECOND: i64 = 1_000_000_000;
/// The most bytes in a decimal. Arrow's and BigQuery's longest, of 76 digits, take half as many.
const LONGEST_DECIMAL: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    /// An integer with this many decimal places, or a float.
    Number {
        places: u8,
        is_signed: bool,
    },
    Float16,
    Boolean,
    Text,
    Uuid,
    /// A count of ticks, each of this many nanoseconds, since 1970 began.
    Moment {
        tick: i64,
        is_utc: bool,
    },
    /// The same since midnight.
    Clock {
        tick: i64,
    },
}

/// A value as it is stored.
#[derive(Clone, Copy)]
pub(super) enum Stored<'a> {
    Integer(i128),
    Single(f32),
    Double(f64),
    Bytes(&'a [u8]),
}

impl<'a> Stored<'a> {
    /// A key that only equal values of one column share.
    pub fn identity(self) -> (u64, &'a [u8]) {
        match self {
            Self::Integer(whole) => (whole as u64, &[]),
            Self::Single(number) => (number.to_bits().into(), &[]),
            Self::Double(number) => (number.to_bits(), &[]),
            Self::Bytes(bytes) => (0, bytes),
        }
    }

    /// A decimal without its point, if that fits. Its bytes are big-endian, in two's complement.
    fn integer(self) -> Option<i128> {
        let append = |whole: i128, &byte: &u8| Some(whole.checked_mul(256)? | i128::from(byte));
        match self {
            Self::Integer(whole) => Some(whole),
            Self::Bytes([first, rest @ ..]) => {
                rest.iter().try_fold(first.cast_signed().into(), append)
            }
            _ => None,
        }
    }

    /// A decimal's sign and digits, without its point.
    fn digits(self) -> Result<String, Problem> {
        match (self.integer(), self) {
            (Some(whole), _) => Ok(whole.to_string()),
            (None, Self::Bytes(bytes)) if (1..=LONGEST_DECIMAL).contains(&bytes.len()) => {
                Ok(BigInt::from_signed_bytes_be(bytes).to_string())
            }
            _ => Err(misfit()),
        }
    }
}

fn misfit() -> Problem {
    Problem::damaged("a value does not fit its column's type")
}

impl Meaning {
    /// What a column's values stand for, unless they are of a type that is not read.
    pub fn of(column: &ColumnDescriptor) -> Option<Self> {
        use ConvertedType as Old;
        let tick = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        // Old writers give only the converted type, and a few types have only the logical one.
        Some(match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
            (Some(LogicalType::Timestamp(time)), ..) => {
                Self::Moment { tick: tick(&time.unit), is_utc: time.is_adjusted_to_u_t_c }
            }
            (Some(LogicalType::Time(time)), ..) => Self::Clock { tick: tick(&time.unit) },
            (Some(LogicalType::Float16), ..) => Self::Float16,
            (Some(LogicalType::Uuid), ..) => Self::Uuid,
            (_, Old::UTF8 | Old::ENUM | Old::JSON, _) => Self::Text,
            (_, Old::DECIMAL, _) => {
                Self::Number { places: column.type_scale().try_into().ok()?, is_signed: true }
            }
            (_, Old::DATE, _) => Self::Moment { tick: 86_400 * SECOND, is_utc: false },
            (_, Old::TIMESTAMP_MILLIS, _) => Self::Moment { tick: 1_000_000, is_utc: true },
            (_, Old::TIMESTAMP_MICROS, _) => Self::Moment { tick: 1_000, is_utc: true },
            (_, Old::TIME_MILLIS, _) => Self::Clock { tick: 1_000_000 },
            (_, Old::TIME_MICROS, _) => Self::Clock { tick: 1_000 },
            (_, Old::UINT_32 | Old::UINT_64, _) => Self::Number { places: 0, is_signed: false },
            (.., Type::INT96) => Self::Moment { tick: 1_000, is_utc: false },
            (.., Type::BOOLEAN) => Self::Boolean,
            (.., Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY) => return None,
            _ => Self::Number { places: 0, is_signed: true },
        })
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number { .. } | Self::Float16)
    }

    pub fn is_time(self) -> bool {
        matches!(self, Self::Moment { .. } | Self::Clock { .. })
    }

    /// A value that [is a number](Self::is_number), if its type has only whole ones.
    #[inline(always)]
    pub fn integer(self, value: Stored<'_>) -> Option<i128> {
        if matches!(self, Self::Number { places: 0, .. }) { value.integer() } else { None }
    }

    /// The float nearest to a value that [is a number](Self::is_number).
    #[inline(always)]
    pub fn number(self, value: Stored<'_>) -> Result<f64, Problem> {
        Ok(match (value, self) {
            (Stored::Double(number), _) => number,
            (Stored::Single(number), _) => number.into(),
            (Stored::Bytes(&[low, high]), Self::Float16) => {
                half(u16::from_le_bytes([low, high])).into()
            }
            _ => self.decimal(value)?,
        })
    }

    fn decimal(self, value: Stored<'_>) -> Result<f64, Problem> {
        let places = self.places()?;
        // If both are exact as floats, one division rounds correctly.
        if let Some(digits) = value.integer()
            && digits.unsigned_abs() < INEXACT as u128
            && places <= 18
        {
            return Ok(digits as i64 as f64 / 10_i64.pow(places.into()) as f64);
        }
        format!("{}e-{places}", value.digits()?).parse().map_err(Problem::damaged)
    }

    /// How many of a decimal's digits follow the point.
    fn places(self) -> Result<u8, Problem> {
        if let Self::Number { places, .. } = self { Ok(places) } else { Err(misfit()) }
    }

    /// A value as CSV would have it. `text` is the room to write it in.
    pub fn spell<'a>(self, value: Stored<'a>, text: &'a mut String) -> Result<&'a str, Problem> {
        text.clear();
        let duration = |ticks: i128, tick: i64| {
            let nanoseconds = ticks * i128::from(tick);
            let seconds =
                (nanoseconds / i128::from(SECOND)).try_into().map_err(Problem::damaged)?;
            Ok::<_, Problem>(SignedDuration::new(
                seconds,
                (nanoseconds % i128::from(SECOND)) as i32,
            ))
        };
        let written = match (self, value) {
            (Self::Text, Stored::Bytes(bytes)) => {
                return str::from_utf8(bytes).map(str::trim).map_err(Problem::damaged);
            }
            (Self::Boolean, Stored::Integer(bit)) => {
                return Ok(if bit == 0 { "false" } else { "true" });
            }
            (Self::Uuid, Stored::Bytes(bytes)) => {
                bytes.iter().enumerate().try_for_each(|(at, byte)| {
                    write!(
                        text,
                        "{}{byte:02x}",
                        if matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" }
                    )
                })
            }
            (Self::Moment { tick, is_utc }, Stored::Integer(ticks)) => {
                // Databases write "never" as the last day of 9999, or later, which is out of range.
                let since = duration(ticks, tick)?;
                let nearest =
                    since.clamp(Timestamp::MIN.as_duration(), Timestamp::MAX.as_duration());
                let moment = Offset::UTC
                    .to_datetime(Timestamp::from_duration(nearest).map_err(Problem::damaged)?);
                match (is_utc, moment.time() == Time::midnight()) {
                    (true, _) => write!(text, "{} {}+00:00", moment.date(), moment.time()),
                    (false, false) => write!(text, "{} {}", moment.date(), moment.time()),
                    (false, true) => write!(text, "{}", moment.date()),
                }
            }
            (Self::Clock { tick }, Stored::Integer(ticks)) => {
                write!(text, "{}", Time::midnight().wrapping_add(duration(ticks, tick)?))
            }
            (_, Stored::Double(number)) => write!(text, "{number:?}"),
            (_, Stored::Single(number)) => write!(text, "{number:?}"),
            (Self::Float16, _) => write!(text, "{:?}", self.number(value)? as f32),
            _ => {
                let (digits, places) = (value.digits()?, usize::from(self.places()?));
                let (sign, digits) = digits.split_at(digits.starts_with('-').into());
                let digits = format!("{digits:0>width$}", width = places + 1);
                let (whole, fraction) = digits.split_at(digits.len() - places);
                write!(text, "{sign}{whole}{}{fraction}", if places > 0 { "." } else { "" })
            }
        };
        written.map(|()| text.as_str()).map_err(Problem::damaged)
    }
}
