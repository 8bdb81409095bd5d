//! Binary arrays: the reading of numbers that all formats share, and `.fvecs`.

use std::io::{BufRead, ErrorKind, Read};

use crate::cell::Words;
use crate::origin::Origin;
use crate::table::{Table, Values};
use crate::{Error, Problem, Row};

pub(crate) fn read_exact(input: &mut impl Read, bytes: &mut [u8]) -> Result<(), Problem> {
    input.read_exact(bytes).map_err(|error| match error.kind() {
        ErrorKind::UnexpectedEof => Problem::Truncated,
        _ => error.into(),
    })
}

/// Appends `count` numbers of `N` bytes each. Memory grows with the bytes that really come, so a
/// false count costs nothing.
pub(crate) fn read_numbers<const N: usize, T>(
    input: &mut impl BufRead,
    mut count: usize,
    decode: impl Fn([u8; N]) -> T,
    values: &mut Vec<T>,
) -> Result<(), Problem> {
    while count > 0 {
        let (whole, _) = input.fill_buf()?.as_chunks::<N>();
        let taken = whole.len().min(count);
        values.extend(whole[..taken].iter().map(|&bytes| decode(bytes)));
        input.consume(taken * N);
        count -= taken;
        if taken == 0 {
            let mut straddling = [0; N];
            read_exact(input, &mut straddling)?;
            values.push(decode(straddling));
            count -= 1;
        }
    }
    Ok(())
}

/// Each row is its length as a little-endian `i32`, then that many `f32`.
pub(crate) fn read_fvecs(file: &str, mut input: impl BufRead) -> Result<Table, Error> {
    let origin = Origin::new(file);
    let (mut values, mut width, mut row) = (Vec::new(), None, 0);
    while !input.fill_buf().map_err(|error| origin.error(error))?.is_empty() {
        let mut length = [0; 4];
        let read = read_exact(&mut input, &mut length).and_then(|()| {
            let found = i32::from_le_bytes(length);
            if found <= 0 || found != *width.get_or_insert(found) {
                return Err(Problem::VectorLength { found });
            }
            read_numbers(&mut input, found as usize, f32::from_le_bytes, &mut values)
        });
        read.map_err(|problem| Error {
            place: origin.place(Some(Row::Index(row)), None),
            problem,
        })?;
        row += 1;
    }
    let width = width.ok_or_else(|| origin.error(Problem::NoRows))?;
    Ok(Table::new(origin, Values::F32(values), width as usize, Words::default()))
}
