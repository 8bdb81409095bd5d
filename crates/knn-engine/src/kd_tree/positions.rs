use std::ops::Range;
use std::sync::OnceLock;

/// Finds rows in a tree, which keeps them in an order of its own.
#[derive(Clone, Debug, Default)]
pub(super) struct Positions {
    /// Each row's position. It is only made once a few rows are asked for.
    table: OnceLock<Vec<u32>>,
}

/// A range with at least one in this many of the rows is worth a pass over all of them.
const SHARE_FOR_A_PASS: usize = 64;

impl Positions {
    /// Calls `visit` with the offset in `rows` and the position of each of those rows, where `order`
    /// has the row at each position.
    #[inline]
    pub fn for_each(&self, order: &[u32], rows: Range<usize>, mut visit: impl FnMut(usize, usize)) {
        if rows.len() >= order.len() / SHARE_FOR_A_PASS {
            for (position, &row) in order.iter().enumerate() {
                let offset = (row as usize).wrapping_sub(rows.start);
                if offset < rows.len() {
                    visit(offset, position);
                }
            }
        } else {
            for (offset, &position) in
                self.table.get_or_init(|| invert(order))[rows].iter().enumerate()
            {
                visit(offset, position as usize);
            }
        }
    }
}

/// The position of each row, from the row at each position.
fn invert(order: &[u32]) -> Vec<u32> {
    let mut positions = vec![0; order.len()];
    for (&row, position) in order.iter().zip(0..) {
        positions[row as usize] = position;
    }
    positions
}
