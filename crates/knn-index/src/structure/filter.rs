use std::fmt;
use std::sync::OnceLock;

use crate::simd::{LANES, set_bits};

/// Tells whether a row may be part of an answer.
#[derive(Clone, Copy)]
pub(crate) enum Filter<'f> {
    Function(&'f (dyn Fn(usize) -> bool + Sync)),
    Members(&'f Members),
}

impl<'f> Filter<'f> {
    /// The user's function, if it is one.
    pub fn function(self) -> Option<&'f (dyn Fn(usize) -> bool + Sync)> {
        if let Self::Function(allows) = self { Some(allows) } else { None }
    }

    #[inline]
    pub fn allows(&self, row: u32) -> bool {
        match self {
            Self::Function(allows) => allows(row as usize),
            Self::Members(members) => has_bit(members.bits(), row) != 0,
        }
    }

    /// Those of the lanes in `mask` whose rows are allowed.
    #[inline(never)]
    pub fn allowed_lanes(&self, rows: &[[u32; LANES]; 2], mask: [u32; 2]) -> [u32; 2] {
        let (rows, lanes) = (rows.as_flattened(), set_bits(mask[0] | mask[1] << LANES));
        let allowed = match self {
            Self::Function(allows) => {
                lanes.fold(0, |mask, lane| mask | u32::from(allows(rows[lane] as usize)) << lane)
            }
            Self::Members(members) => {
                let bits = members.bits();
                lanes.fold(0, |mask, lane| mask | has_bit(bits, rows[lane]) << lane)
            }
        };
        [allowed % (1 << LANES), allowed >> LANES]
    }
}

impl fmt::Debug for Filter<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Filter")
    }
}

/// Some of the rows of an index.
#[derive(Debug)]
pub(crate) struct Members {
    /// In rising order.
    rows: Vec<u32>,
    index_len: usize,
    /// A bit for each row of the index. A short list may never need it, so it is made on first use.
    bits: OnceLock<Vec<u32>>,
}

impl Members {
    pub fn new(rows: Vec<u32>, index_len: usize) -> Self {
        Self { rows, index_len, bits: OnceLock::new() }
    }

    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    #[inline]
    fn bits(&self) -> &[u32] {
        self.bits.get_or_init(|| {
            let mut bits = vec![0; self.index_len.div_ceil(32)];
            self.rows.iter().for_each(|row| bits[*row as usize / 32] |= 1 << (row % 32));
            bits
        })
    }
}

/// The row's bit, as 0 or 1.
#[inline(always)]
fn has_bit(bits: &[u32], row: u32) -> u32 {
    bits[row as usize / 32] >> (row % 32) & 1
}
