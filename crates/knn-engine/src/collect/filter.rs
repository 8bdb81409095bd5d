use std::fmt;

use crate::simd::{LANES, set_bits};

/// Tells whether a row may be part of an answer.
#[derive(Clone, Copy)]
pub enum Filter<'f> {
    /// A function of the row's number.
    Function(&'f (dyn Fn(usize) -> bool + Sync)),
    /// A list of the rows that pass.
    Members(&'f Members),
}

impl<'f> Filter<'f> {
    /// The user's function, if it is one.
    pub fn function(self) -> Option<&'f (dyn Fn(usize) -> bool + Sync)> {
        if let Self::Function(allows) = self { Some(allows) } else { None }
    }

    /// Whether this row passes.
    #[inline]
    pub fn allows(&self, row: u32) -> bool {
        match self {
            Self::Function(allows) => allows(row as usize),
            Self::Members(members) => members.contains(row),
        }
    }

    /// Those of the lanes in `mask` whose rows are allowed.
    #[inline(never)]
    pub(crate) fn allowed_lanes(&self, rows: &[[u32; LANES]; 2], mask: [u32; 2]) -> [u32; 2] {
        let (rows, lanes) = (rows.as_flattened(), set_bits(mask[0] | mask[1] << LANES));
        let allowed =
            match self {
                Self::Function(allows) => lanes
                    .fold(0, |mask, lane| mask | u32::from(allows(rows[lane] as usize)) << lane),
                Self::Members(members) => lanes
                    .fold(0, |mask, lane| mask | u32::from(members.contains(rows[lane])) << lane),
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
pub struct Members {
    /// In rising order.
    rows: Vec<u32>,
    /// A bit for each row of the index, or nothing if the list is seldom asked about a row.
    bits: Vec<u32>,
}

impl Members {
    /// Takes rows in rising order. Asking about a row then takes a binary search.
    pub fn new(rows: Vec<u32>) -> Self {
        Self { rows, bits: Vec::new() }
    }

    /// Adds a bit for each of the `index_len` rows of the index, which answers at once.
    pub fn with_bits(self, index_len: usize) -> Self {
        let mut bits = vec![0; index_len.div_ceil(32)];
        self.rows.iter().for_each(|row| bits[*row as usize / 32] |= 1 << (row % 32));
        Self { bits, ..self }
    }

    /// The rows, in rising order.
    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    #[inline]
    fn contains(&self, row: u32) -> bool {
        match self.bits.get(row as usize / 32) {
            Some(word) => word >> (row % 32) & 1 == 1,
            None => self.rows.binary_search(&row).is_ok(),
        }
    }
}
