//! The lists of an inverted index: for each column, the rows that have it, with their weights.

use knn_metric::{Buffer, Float, SparsePoints};

use super::Scaling;
use super::scores::{GROUP, Posting};
use crate::error::Error;

/// A list with more than one row in this many is kept *dense*, as a weight for every row. That takes at
/// most about twice the memory, and vector instructions add it several times as fast.
const DENSE: usize = 4;

/// One list. It has postings or is dense, and never both.
#[derive(Default)]
pub(super) struct List<'l> {
    /// In ascending order of row.
    pub postings: &'l [Posting],
    /// Every row's weight, which is 0 if the row is not in the list. It is padded to whole groups.
    pub dense: &'l [f32],
    /// The largest magnitude of a weight.
    pub peak: f32,
}

#[derive(Debug)]
pub(super) struct Lists {
    /// Where each list starts in `postings`, then where the last one ends.
    starts: Vec<usize>,
    postings: Buffer<Posting>,
    /// The numbers of the dense lists in ascending order, and their weights, `stride` for each.
    dense_lists: Vec<usize>,
    dense: Buffer<f32>,
    stride: usize,
    peaks: Vec<f32>,
}

impl Lists {
    /// Sorts the points' entries into their `lists`, which have these `lengths`, by a counting sort.
    pub fn new<T: Float>(
        points: &SparsePoints<T>,
        mut lists: &[u32],
        lengths: &[u32],
        scaling: Scaling,
    ) -> Result<Self, Error> {
        let stride = points.len().next_multiple_of(GROUP);
        let is_dense = |list: usize| lengths[list] as usize > stride / DENSE;
        // `positions` has where a dense list starts, and where the next posting of any other goes.
        let (mut starts, mut positions, mut dense_lists) = (vec![0], Vec::new(), Vec::new());
        for (list, &length) in lengths.iter().enumerate() {
            if is_dense(list) {
                positions.push(dense_lists.len() * stride);
                starts.push(starts[list]);
                dense_lists.push(list);
            } else {
                positions.push(starts[list]);
                starts.push(starts[list] + length as usize);
            }
        }
        starts.shrink_to_fit();
        let mut postings = Buffer::zeroed(starts[lengths.len()])?;
        let mut dense = Buffer::zeroed(dense_lists.len() * stride)?;
        let mut peaks = vec![0.0; lengths.len()];
        let (all_postings, all_dense) = (&mut *postings, &mut *dense);
        for (row, entries) in points.rows().enumerate() {
            let own = lists.split_off(..entries.values.len()).unwrap_or_default();
            for (&list, value) in own.iter().zip(entries.values) {
                let (list, weight) = (list as usize, scaling.weight(value.to_f64()));
                if is_dense(list) {
                    all_dense[positions[list] + row] = weight;
                } else {
                    all_postings[positions[list]] = [row as u32, weight.to_bits()];
                    positions[list] += 1;
                }
                peaks[list] = weight.abs().greater(peaks[list]);
            }
        }
        Ok(Self { starts, postings, dense_lists, dense, stride, peaks })
    }

    #[inline]
    pub fn get(&self, list: usize) -> List<'_> {
        let postings = &self.postings[self.starts[list]..self.starts[list + 1]];
        let position =
            postings.is_empty().then(|| self.dense_lists.binary_search(&list).ok()).flatten();
        let dense = position
            .map_or(&[][..], |position| &self.dense[position * self.stride..][..self.stride]);
        List { postings, dense, peak: self.peaks[list] }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.starts[..])
            + size_of_val(&self.postings[..])
            + size_of_val(&self.dense_lists[..])
            + size_of_val(&self.dense[..])
            + size_of_val(&self.peaks[..])
    }
}
