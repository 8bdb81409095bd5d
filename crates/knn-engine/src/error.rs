use knn_metric::Error as MetricError;

/// Why the engine stopped. `knn-index` has a variant of the same name for each, with its message.
#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    /// A row is out of range, or there is no memory.
    Metric(MetricError),
    /// The search's progress was cancelled.
    Cancelled,
    /// A batch has found this many neighbours, which is more than it may hold.
    ResultTooLarge(u64),
    /// The environment asks for an instruction set of this name, and there is none.
    UnknownInstructionSet(String),
}

impl From<MetricError> for Error {
    fn from(error: MetricError) -> Self {
        Self::Metric(error)
    }
}

/// As `Vec::reserve`, which would abort the process where this fails.
#[inline]
pub fn reserve<E>(values: &mut Vec<E>, more: usize) -> Result<(), MetricError> {
    let bytes = values.len().saturating_add(more).saturating_mul(size_of::<E>());
    values.try_reserve(more).map_err(|_| MetricError::OutOfMemory { bytes })
}
