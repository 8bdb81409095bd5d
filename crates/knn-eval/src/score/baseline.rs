use std::cmp::Reverse;

use knn_model::Targets;

use super::summary::mean;

/// The model that ignores the features, and always answers the commonest class or the mean.
#[derive(Clone, Debug)]
pub(crate) struct Baseline {
    /// In classification, the answer in each column. Of equally common classes it is the smallest.
    pub codes: Vec<u32>,
    /// In regression, the answer in each column.
    pub numbers: Vec<f64>,
    /// Each class's share of the rows, for each column.
    pub shares: Vec<Vec<f64>>,
}

impl Baseline {
    /// Learns from at least one row.
    pub fn new(targets: &Targets) -> Self {
        let mut this = Self { codes: Vec::new(), numbers: Vec::new(), shares: Vec::new() };
        for column in 0..targets.width() {
            let sizes = targets.class_sizes(column);
            match (0..).zip(&sizes).min_by_key(|&(_, size)| Reverse(size)) {
                Some((commonest, _)) => this.codes.push(commonest),
                None => this.numbers.push(mean(targets.values(column).iter().copied())),
            }
            this.shares
                .push(sizes.iter().map(|&size| size as f64 / targets.len() as f64).collect());
        }
        this
    }

    /// If a column has two classes, the code of the rarer one, which the baseline does not answer.
    pub fn rarer_class(&self, column: usize) -> Option<usize> {
        (self.shares.get(column)?.len() == 2).then(|| 1 - self.codes[column] as usize)
    }
}
