//! Chooses which rows of a crowd to draw, so that what lies behind them still shows.

/// No two spaced marks are nearer than this many pixels. Marks then cover about a sixth of the densest part.
const SPACING: usize = 8;
/// An even sample has this many rows. More would make a large file, and show nothing new.
const EVEN_ROWS: usize = 3000;
/// 2⁶⁴ over the golden ratio. Its multiples fall in with no period that the rows' order may have.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// How a crowd is thinned. Either way, the rows at one position all have the same chance.
#[derive(Clone, Copy, PartialEq)]
pub enum Thinning {
    /// Marks stay apart, so a lone row is always drawn and regions show through the densest crowd.
    Spaced,
    /// The same fraction of the rows is drawn everywhere, which shows why a tree's cells differ in size.
    Even,
}

impl Thinning {
    /// Keeps the `rows` that are to be drawn. `pixel` gives a row's position in a square of this `side`.
    pub fn apply(self, rows: &mut Vec<usize>, side: usize, pixel: impl Fn(usize) -> [usize; 2]) {
        rows.sort_unstable_by_key(|&row| (row as u64).wrapping_mul(GOLDEN));
        match self {
            Self::Spaced => keep_apart(rows, side, pixel),
            Self::Even => rows.truncate(EVEN_ROWS),
        }
    }
}

/// Keeps each row that is clear of those that were kept before it.
fn keep_apart(rows: &mut Vec<usize>, side: usize, pixel: impl Fn(usize) -> [usize; 2]) {
    let mut is_taken = vec![false; side * side];
    let around = |at: usize| at.saturating_sub(SPACING)..side.min(at + SPACING);
    rows.retain(|&row| {
        let [x, y] = pixel(row).map(|at| at.min(side - 1));
        if is_taken[y * side + x] {
            return false;
        }
        for near_y in around(y) {
            for near_x in around(x) {
                let squared_distance = near_x.abs_diff(x).pow(2) + near_y.abs_diff(y).pow(2);
                is_taken[near_y * side + near_x] |= squared_distance < SPACING * SPACING;
            }
        }
        true
    });
}
