//! NumPy's `.npy`: a Python dictionary that gives the type and shape, then the numbers.
//!
//! The dictionary of an array of numbers is flat, so its three entries are looked up directly. A
//! general parser of Python literals would recurse as deeply as a damaged file told it to.

use std::io::{BufRead, Read};

use crate::array::{read_exact, read_numbers};
use crate::cell::Words;
use crate::origin::Origin;
use crate::table::{Table, Values};
use crate::{Error, Problem};

pub(crate) fn read(file: &str, mut input: impl BufRead) -> Result<Table, Error> {
    let origin = Origin::new(file);
    let (values, width) = array(&mut input).map_err(|problem| origin.error(problem))?;
    Ok(Table::new(origin, values, width, Words::default()))
}

fn array(input: &mut impl BufRead) -> Result<(Values, usize), Problem> {
    let dictionary = dictionary(input)?;
    let Layout { descr, by_column, shape } = layout(&dictionary).ok_or(Problem::NpyHeader)?;
    let (rows, width) = match shape[..] {
        [rows] => (rows, 1),
        [rows, width] if width > 0 => (rows, width),
        _ => return Err(Problem::NpyShape { shape }),
    };
    let count = rows.checked_mul(width).ok_or(Problem::Truncated)?;

    macro_rules! read {
        ($stored:ty as $kept:ty) => {{
            let mut values = Vec::new();
            if descr.starts_with('>') {
                read_numbers(input, count, |b| <$stored>::from_be_bytes(b) as $kept, &mut values)?;
            } else {
                read_numbers(input, count, |b| <$stored>::from_le_bytes(b) as $kept, &mut values)?;
            }
            if by_column { by_row(&values, rows, width) } else { values }
        }};
    }
    let values = match descr.strip_prefix(['<', '>', '|']) {
        Some("f4") => Values::F32(read!(f32 as f32)),
        Some("f8") => Values::F64(read!(f64 as f64)),
        Some("i1") => Values::F64(read!(i8 as f64)),
        Some("i2") => Values::F64(read!(i16 as f64)),
        Some("i4") => Values::F64(read!(i32 as f64)),
        Some("i8") => Values::F64(read!(i64 as f64)),
        Some("u1" | "b1") => Values::F64(read!(u8 as f64)),
        Some("u2") => Values::F64(read!(u16 as f64)),
        Some("u4") => Values::F64(read!(u32 as f64)),
        Some("u8") => Values::F64(read!(u64 as f64)),
        _ => return Err(Problem::NpyType { descr: descr.to_owned() }),
    };
    if !input.fill_buf()?.is_empty() {
        return Err(Problem::TrailingBytes);
    }
    // With no rows, nothing in the file bears out its width.
    if rows == 0 { Err(Problem::NoRows) } else { Ok((values, width)) }
}

fn dictionary(input: &mut impl Read) -> Result<String, Problem> {
    let (mut start, mut length) = ([0; 8], [0; 4]);
    read_exact(input, &mut start)?;
    match start.strip_prefix(b"\x93NUMPY") {
        Some([1, _]) => read_exact(input, &mut length[..2])?,
        Some([2 | 3, _]) => read_exact(input, &mut length)?,
        _ => return Err(Problem::NpyHeader),
    }
    let length = u64::from(u32::from_le_bytes(length));
    let mut bytes = Vec::new();
    if (input.take(length).read_to_end(&mut bytes)? as u64) < length {
        return Err(Problem::Truncated);
    }
    Ok(String::from_utf8_lossy(&bytes).replace('"', "'"))
}

struct Layout<'a> {
    descr: &'a str,
    by_column: bool,
    shape: Vec<usize>,
}

fn layout(dictionary: &str) -> Option<Layout<'_>> {
    let after = |key| dictionary.split_once(key)?.1.trim().strip_prefix(':').map(str::trim);
    let descr = match after("'descr'")?.strip_prefix('\'') {
        Some(name) => name.split_once('\'')?.0,
        None => "structured",
    };
    let by_column = match after("'fortran_order'")?.split([',', '}']).next()?.trim() {
        "True" => true,
        "False" => false,
        _ => return None,
    };
    let sides = after("'shape'")?.strip_prefix('(')?.split_once(')')?.0;
    // Python 2 wrote its long integers with an L.
    let sides = sides.trim().split_terminator(',').map(|side| side.trim().trim_end_matches('L'));
    let shape = sides.map(|side| side.parse().ok()).collect::<Option<_>>()?;
    Some(Layout { descr, by_column, shape })
}

fn by_row<T: Copy>(by_column: &[T], rows: usize, width: usize) -> Vec<T> {
    (0..by_column.len()).map(|at| by_column[at % width * rows + at / width]).collect()
}
