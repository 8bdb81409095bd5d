//! Measures each index in each combination of sizes and searches.

use std::fmt;
use std::sync::Arc;

use knn_metric::{Float, Metric, SharedMetric};

use super::{Build, Comparison, Measured, Outcome, Results, Setting, Source, intrinsic_dimension};
use crate::error::Error;
use crate::kind::IndexKind;
use crate::search::Search;
use crate::structure::InstructionSet;

/// Measures indexes, built in or your own, in every combination of some lists.
///
/// ```
/// use knn_index::compare::{Shape, Source, Sweep};
/// use knn_index::{Euclidean, IndexKind, VpTree};
///
/// let sources = [Source::<f32>::synthetic(Shape::Uniform)];
/// let results = Sweep::new(&sources, Euclidean)
///     .rows([50, 100])
///     .kinds([IndexKind::KdTree])
///     .index(&|points, metric| Ok(Box::new(VpTree::build(points, metric)?)))
///     .runs(1)
///     .run()?;
/// assert_eq!(results.csv().lines().count(), 5);
/// # Ok::<(), knn_index::Error>(())
/// ```
#[must_use = "a sweep measures nothing until it is run"]
pub struct Sweep<'a, T: Float> {
    sources: &'a [Source<T>],
    metric: SharedMetric<T>,
    rows: Vec<usize>,
    dimensions: Vec<usize>,
    ks: Vec<usize>,
    radius: Option<f64>,
    leaf_sizes: Vec<usize>,
    kinds: Vec<IndexKind>,
    own: Vec<&'a Build<'a, T>>,
    seed: u64,
    runs: Option<usize>,
    progress: &'a dyn Fn(f64),
}

enum Entrant<'a, T: Float> {
    /// A built-in index, and the leaf size that it is given.
    Kind(IndexKind, Option<usize>),
    Own(&'a Build<'a, T>),
}

impl<'a, T: Float> Sweep<'a, T> {
    /// A sweep of every built-in index, for the 5 nearest rows, on each source at its usual size.
    pub fn new(sources: &'a [Source<T>], metric: impl Metric<T>) -> Self {
        Self {
            sources,
            metric: Arc::new(metric),
            rows: Vec::new(),
            dimensions: Vec::new(),
            ks: vec![5],
            radius: None,
            leaf_sizes: Vec::new(),
            kinds: IndexKind::ALL.to_vec(),
            own: Vec::new(),
            seed: 0,
            runs: None,
            progress: &|_| {},
        }
    }

    /// [Draws](Source::draw) each of these numbers of rows.
    pub fn rows(self, rows: impl IntoIterator<Item = usize>) -> Self {
        Self { rows: Vec::from_iter(rows), ..self }
    }

    /// [Draws](Source::draw) each of these numbers of columns.
    pub fn dimensions(self, dimensions: impl IntoIterator<Item = usize>) -> Self {
        Self { dimensions: Vec::from_iter(dimensions), ..self }
    }

    /// Finds each of these numbers of nearest rows, in place of any radius.
    pub fn k(self, ks: impl IntoIterator<Item = usize>) -> Self {
        Self { ks: Vec::from_iter(ks), radius: None, ..self }
    }

    /// Finds the rows within this radius, in place of any k.
    pub fn radius(self, radius: f64) -> Self {
        Self { radius: Some(radius), ..self }
    }

    /// Gives each of these leaf sizes to the kinds that [take one](IndexKind::takes_leaf_size). The
    /// other indexes are measured once, in a setting that names none.
    pub fn leaf_sizes(self, sizes: impl IntoIterator<Item = usize>) -> Self {
        Self { leaf_sizes: Vec::from_iter(sizes), ..self }
    }

    /// Measures only these of the built-in indexes.
    pub fn kinds(self, kinds: impl IntoIterator<Item = IndexKind>) -> Self {
        Self { kinds: Vec::from_iter(kinds), ..self }
    }

    /// Adds an index of your own, which is reported under its [name](crate::Index::name).
    pub fn index(mut self, build: &'a Build<'a, T>) -> Self {
        self.own.push(build);
        self
    }

    /// Sets the seed of the synthetic rows, or of the samples. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Takes each time in this many [runs](Comparison::runs).
    pub fn runs(self, runs: usize) -> Self {
        Self { runs: Some(runs), ..self }
    }

    /// Tells `progress` before each measurement what fraction of them is done.
    pub fn progress(self, progress: &'a dyn Fn(f64)) -> Self {
        Self { progress, ..self }
    }

    /// Measures everything, on the current rayon pool. An index that refuses the metric is left out
    /// and listed in [`Results::refusals`], unless no index serves it.
    pub fn run(&self) -> Result<Results, Error> {
        let (sizes, entrants) = (self.sizes()?, self.entrants());
        let searches = match self.radius {
            Some(radius) => vec![Search::within(T::from_f64(radius))],
            None => self.ks.iter().copied().map(Search::nearest).collect(),
        };
        let (mut outcomes, mut refusals) = (Vec::new(), Vec::new());
        let steps = sizes.len() * searches.len() * entrants.len();
        let mut done = 0;
        for (source, (rows, dimension)) in sizes {
            let (points, queries) = source.draw(Some(rows), Some(dimension), self.seed)?;
            if queries.is_empty() {
                return Err(Error::NothingToTime);
            }
            let intrinsic_dimension = intrinsic_dimension(&points, self.metric.clone())?;
            for &search in &searches {
                let comparison =
                    Comparison::new(&points, Some(&queries), self.metric.clone(), search)?;
                let comparison = Comparison { runs: self.runs, ..comparison };
                for entrant in &entrants {
                    (self.progress)(f64::from(done) / steps as f64);
                    done += 1;
                    let setting = Setting {
                        shape: source.shape(),
                        rows,
                        dimension,
                        intrinsic_dimension,
                        queries: queries.len(),
                        k: search.k(),
                        radius: self.radius,
                        leaf_size: entrant.leaf_size(),
                    };
                    match entrant.measure(&comparison) {
                        Ok(measured) => outcomes.push(Outcome { setting, measured }),
                        Err(error) if refusals.contains(&error) => {}
                        Err(error @ Error::Unsupported { .. }) => refusals.push(error),
                        Err(error) => return Err(error),
                    }
                }
            }
        }
        if outcomes.is_empty() && !refusals.is_empty() {
            return Err(refusals.remove(0));
        }
        let builtin = self.metric.as_builtin();
        Ok(Results {
            outcomes,
            refusals,
            metric: builtin.map_or_else(|| format!("{:?}", self.metric), ToString::to_string),
            float: T::NAME,
            processor: String::new(),
            instruction_set: InstructionSet::default().name(),
            threads: knn_engine::parallel::threads(),
            seed: self.seed,
        })
    }

    /// All sizes are checked first, so that a long sweep does not fail at its end.
    fn sizes(&self) -> Result<Vec<Draw<'a, T>>, Error> {
        let or_usual = |list: &[usize]| match list {
            [] => vec![None],
            _ => list.iter().copied().map(Some).collect(),
        };
        let mut sizes = Vec::new();
        for source in self.sources {
            for rows in or_usual(&self.rows) {
                for dimension in or_usual(&self.dimensions) {
                    sizes.push((source, source.size(rows, dimension)?));
                }
            }
        }
        Ok(sizes)
    }

    /// The indexes, with those of one leaf size next to each other.
    fn entrants(&self) -> Vec<Entrant<'a, T>> {
        let is_sized = |kind: &&IndexKind| kind.takes_leaf_size() && !self.leaf_sizes.is_empty();
        let (sized, plain): (Vec<_>, Vec<_>) = self.kinds.iter().partition(is_sized);
        let mut entrants = Vec::from_iter(plain.into_iter().map(|kind| Entrant::Kind(kind, None)));
        entrants.extend(self.own.iter().copied().map(Entrant::Own));
        for &size in &self.leaf_sizes {
            entrants.extend(sized.iter().map(|&kind| Entrant::Kind(kind, Some(size))));
        }
        entrants
    }
}

/// A source, with the numbers of rows and columns to draw from it.
type Draw<'a, T> = (&'a Source<T>, (usize, usize));

impl<T: Float> Entrant<'_, T> {
    fn leaf_size(&self) -> Option<usize> {
        if let Self::Kind(_, leaf_size) = *self { leaf_size } else { None }
    }

    fn measure(&self, comparison: &Comparison<T>) -> Result<Measured, Error> {
        match *self {
            Self::Kind(kind, leaf_size) => comparison.measure_kind(kind, leaf_size),
            Self::Own(build) => comparison.measure(build),
        }
    }
}

impl<T: Float> fmt::Debug for Sweep<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Sweep").field("kinds", &self.kinds).finish_non_exhaustive()
    }
}
