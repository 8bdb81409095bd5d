//! The header of NumPy's `.npy`: a Python dictionary that gives the type and shape.
//!
//! The dictionary of an array of numbers is flat, so its three entries are looked up directly. A
//! general parser of Python literals would recurse as deeply as a damaged file told it to.

use std::io::Read;

use super::read_exact;
use crate::error::Problem;

/// NumPy itself refuses a longer dictionary than 10,000 bytes.
const LONGEST: u32 = 1 << 16;

pub(super) struct Header {
    pub descr: String,
    pub by_column: bool,
    pub shape: Vec<usize>,
    /// The number of bytes before the first number.
    pub size: usize,
}

pub(super) fn header(input: &mut impl Read) -> Result<Header, Problem> {
    let (mut start, mut length) = ([0; 8], [0; 4]);
    read_exact(input, &mut start)?;
    let length_size = match start.strip_prefix(b"\x93NUMPY") {
        Some([1, _]) => 2,
        Some([2 | 3, _]) => 4,
        _ => return Err(Problem::NpyHeader),
    };
    read_exact(input, &mut length[..length_size])?;
    let length @ ..=LONGEST = u32::from_le_bytes(length) else { return Err(Problem::NpyHeader) };
    let mut bytes = vec![0; length as usize];
    read_exact(input, &mut bytes)?;
    let size = start.len() + length_size + bytes.len();
    parse(&String::from_utf8_lossy(&bytes).replace('"', "'"), size).ok_or(Problem::NpyHeader)
}

fn parse(dictionary: &str, size: usize) -> Option<Header> {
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
    Some(Header { descr: descr.to_owned(), by_column, shape, size })
}
