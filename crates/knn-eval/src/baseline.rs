use crate::{Error, Splits, Targets, Task};

/// The model that ignores the features: always the commonest class, or the mean.
#[derive(Clone, Debug)]
pub(crate) struct Baseline {
    /// A code or a number for each column.
    pub answers: Vec<f64>,
    /// Each class's share of the rows, for each column.
    pub shares: Vec<Vec<f64>>,
}

impl Baseline {
    /// Learns from at least one row. Of equally common classes, the first to appear is taken.
    pub fn new(targets: &Targets) -> Self {
        let learn = |column| {
            let (values, rows) = (targets.values(column), targets.len() as f64);
            if targets.task() == Task::Regress {
                return (values.iter().sum::<f64>() / rows, Vec::new());
            }
            let mut counts = vec![0.0; targets.labels(column).len()];
            values.iter().for_each(|&code| counts[code as usize] += 1.0);
            let most = counts.iter().copied().fold(0.0, f64::max);
            let commonest = values.iter().copied().find(|&code| counts[code as usize] == most);
            (commonest.unwrap_or_default(), counts.iter().map(|count| count / rows).collect())
        };
        let (answers, shares) = (0..targets.width()).map(learn).unzip();
        Self { answers, shares }
    }

    /// Learns from the training rows of a single split, and otherwise from all rows. One learned in
    /// each fold would flatter the model: without a row, its class is the rarest of equal ones.
    pub fn for_splits(targets: &Targets, splits: &Splits) -> Result<Self, Error> {
        Ok(match splits.tests().len() {
            1 => Self::new(&targets.select(&splits.train(0))?),
            _ => Self::new(targets),
        })
    }
}
