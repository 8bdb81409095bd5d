use crate::simd::LANES;

/// Rows of `f32`, each filled up with zeros to whole groups of lanes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Matrix {
    values: Vec<f32>,
    pub columns: usize,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { values: vec![0.0; rows * columns.next_multiple_of(LANES)], columns }
    }

    /// Keeps the storage if the columns stay the same.
    pub fn reshape(&mut self, rows: usize, columns: usize) {
        if columns != self.columns {
            *self = Self::zeros(rows, columns);
        }
        self.values.resize(rows * self.stride(), 0.0);
    }

    #[inline(always)]
    pub fn stride(&self) -> usize {
        self.columns.next_multiple_of(LANES)
    }

    pub fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.stride()
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.stride()..][..self.stride()]
    }

    #[inline(always)]
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.stride())
    }

    #[inline(always)]
    pub fn rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, f32> {
        let stride = self.stride();
        self.values.chunks_exact_mut(stride)
    }
}
