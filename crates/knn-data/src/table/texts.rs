//! Cells as they are spelt in a file, for output that repeats them.

use super::store::grow;
use crate::error::Problem;

/// Rows of texts, all in one allocation.
#[derive(Clone, Debug, Default)]
pub(crate) struct Texts {
    text: String,
    /// Where each cell ends in `text`, row after row.
    ends: Vec<usize>,
    width: usize,
}

impl Texts {
    pub fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    /// Rows of this `width`, from their cells.
    pub fn of(
        width: usize,
        cells: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, Problem> {
        let mut texts = Self::new(width);
        texts.extend(cells).map(|()| texts)
    }

    /// Takes what [`parts`](Self::parts) gave, if the ends divide the text into whole cells.
    pub fn from_parts(width: usize, bytes: Vec<u8>, ends: &[u64]) -> Option<Self> {
        let text = String::from_utf8(bytes).ok()?;
        let ends: Vec<usize> =
            ends.iter().map(|&end| end.try_into().ok()).collect::<Option<_>>()?;
        let is_sound = ends.is_sorted() && ends.iter().all(|&end| text.is_char_boundary(end));
        is_sound.then_some(Self { text, ends, width })
    }

    /// All cells' bytes, and where each cell ends.
    pub fn parts(&self) -> (&[u8], Vec<u64>) {
        (self.text.as_bytes(), self.ends.iter().map(|&end| end as u64).collect())
    }

    /// Appends cells, row after row.
    pub fn extend(
        &mut self,
        cells: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<(), Problem> {
        for cell in cells {
            grow(&mut self.ends, 1)?;
            self.text.try_reserve(cell.as_ref().len()).map_err(|_| Problem::OutOfMemory)?;
            self.text.push_str(cell.as_ref());
            self.ends.push(self.text.len());
        }
        Ok(())
    }

    /// The number of rows, which is 0 if they have no columns.
    pub fn rows(&self) -> usize {
        self.ends.len().checked_div(self.width).unwrap_or(0)
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> &str {
        let at = row * self.width + column;
        &self.text[at.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[at]]
    }

    /// These texts without some `rows`, which ascend.
    pub fn without(self, rows: &[usize]) -> Result<Self, Problem> {
        if rows.is_empty() {
            return Ok(self);
        }
        let kept = (0..self.rows()).filter(|row| rows.binary_search(row).is_err());
        let cells = kept.flat_map(|row| (0..self.width).map(move |column| (row, column)));
        Self::of(self.width, cells.map(|(row, column)| self.get(row, column)))
    }
}
