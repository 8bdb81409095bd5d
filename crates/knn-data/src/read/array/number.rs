//! The types of number that arrays hold.

use crate::error::Problem;
use crate::table::Table;
use crate::table::cell::MISSING;
use crate::table::words::Words;

#[derive(Clone, Copy)]
pub(crate) struct Number {
    pub name: &'static str,
    pub size: usize,
    /// Whether it is an integer of 64 bits, whose largest values become words to stay exact.
    pub is_long: bool,
    /// Whether its bytes are in this machine's order.
    pub is_native: bool,
    /// Packs the number at the start of some bytes, which must be enough.
    pub read: fn(&[u8], &mut Words) -> Result<f64, Problem>,
    /// Appends the numbers in some bytes to a table.
    pub append: fn(&[u8], &mut Table) -> Result<(), Problem>,
    /// Makes room in a table for this many, and is told whether they are all.
    pub reserve: fn(usize, bool, &mut Table) -> Result<(), Problem>,
}

impl Number {
    /// The type with this NumPy code, letter or name. It is little-endian unless it starts with `>`.
    pub fn new(descr: &str) -> Result<Self, Problem> {
        let is_big = descr.starts_with('>');
        let is_native = is_big == cfg!(target_endian = "big");
        macro_rules! number {
            ($name:literal, $stored:ty, $into:ident, $convert:expr) => {{
                const SIZE: usize = size_of::<$stored>();
                fn append<const BIG: bool>(bytes: &[u8], table: &mut Table) -> Result<(), Problem> {
                    let read =
                        if BIG { <$stored>::from_be_bytes } else { <$stored>::from_le_bytes };
                    let numbers = bytes.as_chunks::<SIZE>().0.iter().map(|&bytes| read(bytes));
                    table.values.$into.extend(numbers.map($convert));
                    Ok(())
                }
                fn read<const BIG: bool>(bytes: &[u8], _: &mut Words) -> Result<f64, Problem> {
                    let read =
                        if BIG { <$stored>::from_be_bytes } else { <$stored>::from_le_bytes };
                    let number = bytes.first_chunk().map(|&bytes| read(bytes)).map($convert);
                    Ok(number.map(f64::from).filter(|number| !number.is_nan()).unwrap_or(MISSING))
                }
                let read = if is_big { read::<true> } else { read::<false> };
                let append = if is_big { append::<true> } else { append::<false> };
                let reserve =
                    |count, all, table: &mut Table| table.values.$into.reserve(count, all);
                Self { name: $name, size: SIZE, is_long: false, is_native, read, append, reserve }
            }};
        }
        Ok(match descr.strip_prefix(['<', '>', '|', '=']).unwrap_or(descr) {
            "f2" | "e" | "float16" => number!("float16", u16, narrow, half),
            "f4" | "f" | "float32" => number!("float32", f32, narrow, f32::from),
            "f8" | "d" | "float64" => number!("float64", f64, wide, f64::from),
            "i1" | "b" | "int8" => number!("int8", i8, wide, f64::from),
            "i2" | "h" | "int16" => number!("int16", i16, wide, f64::from),
            "i4" | "i" | "int32" => number!("int32", i32, wide, f64::from),
            "i8" | "q" | "int64" if is_big => Self::long::<true, true>(),
            "i8" | "q" | "int64" => Self::long::<false, true>(),
            "b1" | "?" | "bool" => number!("bool", u8, wide, |byte| f64::from(byte != 0)),
            "u1" | "B" | "uint8" => number!("uint8", u8, wide, f64::from),
            "u2" | "H" | "uint16" => number!("uint16", u16, wide, f64::from),
            "u4" | "I" | "uint32" => number!("uint32", u32, wide, f64::from),
            "u8" | "Q" | "uint64" if is_big => Self::long::<true, false>(),
            "u8" | "Q" | "uint64" => Self::long::<false, false>(),
            _ => return Err(Problem::NpyType { descr: descr.to_owned() }),
        })
    }

    /// An integer of 64 bits.
    fn long<const BIG: bool, const SIGNED: bool>() -> Self {
        fn read<const BIG: bool, const SIGNED: bool>(
            bytes: &[u8],
            words: &mut Words,
        ) -> Result<f64, Problem> {
            let &bytes = bytes.first_chunk().ok_or(Problem::Truncated)?;
            let bits = if BIG { u64::from_be_bytes(bytes) } else { u64::from_le_bytes(bytes) };
            words.pack_integer(if SIGNED { bits.cast_signed().into() } else { bits.into() })
        }
        Self {
            name: if SIGNED { "int64" } else { "uint64" },
            size: 8,
            is_long: true,
            is_native: BIG == cfg!(target_endian = "big"),
            read: read::<BIG, SIGNED>,
            append: |bytes, table| {
                let start = table.values.wide.len();
                table.values.wide.advance(bytes.len() / 8)?;
                for (cell, bytes) in
                    table.values.wide[start..].iter_mut().zip(bytes.chunks_exact(8))
                {
                    *cell = read::<BIG, SIGNED>(bytes, &mut table.words)?;
                }
                Ok(())
            },
            reserve: |count, all, table| table.values.wide.reserve(count, all),
        }
    }
}

/// Widens IEEE 754's binary16. Moved into place, its bits are an `f32` that is 2^112 too small.
pub(crate) fn half(bits: u16) -> f32 {
    let (sign, rest) = (u32::from(bits >> 15) << 31, u32::from(bits & 0x7fff) << 13);
    match bits & 0x7c00 {
        0x7c00 => f32::from_bits(sign | rest | 0x7f80_0000),
        _ => f32::from_bits(sign | rest) * f32::from_bits((127 + 112) << 23),
    }
}
