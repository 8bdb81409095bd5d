/// Rows divided into folds. Each fold tests some rows, and trains on all the others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splits {
    pub(crate) rows: usize,
    /// Each fold's test rows in turn, ascending within a fold.
    pub(crate) tested: Vec<usize>,
    /// Where each fold's rows start, then where the last one's end.
    starts: Vec<usize>,
}

impl Splits {
    /// Takes the fold that tests each row, where a fold from `folds` up is none.
    pub(crate) fn new(fold_of: &[usize], folds: usize) -> Self {
        let mut tested: Vec<_> = (0..fold_of.len()).filter(|&row| fold_of[row] < folds).collect();
        tested.sort_by_key(|&row| fold_of[row]);
        let start = |fold| tested.partition_point(|&row| fold_of[row] < fold);
        Self { rows: fold_of.len(), starts: (0..=folds).map(start).collect(), tested }
    }

    /// Each fold's test rows, in ascending order. No fold is empty.
    pub fn tests(&self) -> impl ExactSizeIterator<Item = &[usize]> {
        self.starts.windows(2).map(|span| &self.tested[span[0]..span[1]])
    }

    /// Each fold's training rows and test rows, both in ascending order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Vec<usize>, &[usize])> {
        self.tests().map(|test| (self.train(test), test))
    }

    /// The fewest rows that a fold trains on, which is the largest possible k.
    pub fn smallest_training_fold(&self) -> usize {
        self.rows - self.tests().map(<[_]>::len).max().unwrap_or(0)
    }

    /// The training rows of the fold that tests these. Their order is the data's, so that equal
    /// distances are settled in every fold as they are in the whole.
    pub(crate) fn train(&self, test: &[usize]) -> Vec<usize> {
        let mut test = test.iter().peekable();
        (0..self.rows).filter(|row| test.next_if_eq(&row).is_none()).collect()
    }

    /// Whether fold i tests row i alone, for every row.
    pub(crate) fn is_leave_one_out(&self) -> bool {
        self.tests().len() == self.rows && self.tested.is_sorted()
    }
}
