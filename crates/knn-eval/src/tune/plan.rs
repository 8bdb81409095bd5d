//! The settings that a grid tries, in order from the simplest.

use knn_model::index::SharedMetric;
use knn_model::{
    Average, BuiltinMetric, Cosine, Error as ModelError, Euclidean, Float, Manhattan, Params,
    Scale, Table, Targets, Task, Weights,
};

use crate::error::Error;
use crate::split::Splits;

/// The most settings in a grid, so that an endless range is an error.
pub(crate) const MAX_TRIALS: usize = 1 << 16;
/// The largest k that a plain grid tries by default.
const LARGEST_K: usize = 30;
/// The values of k in an automatic grid. A step matters less the larger k is.
const WIDENING_KS: [usize; 14] = [1, 2, 3, 4, 5, 7, 10, 14, 20, 30, 45, 65, 100, 150];

/// The lists that were given.
#[derive(Clone, Debug, Default)]
pub(super) struct Lists<T: Float> {
    pub ks: Option<Vec<usize>>,
    pub metrics: Option<Vec<SharedMetric<T>>>,
    pub weights: Option<Vec<Weights>>,
    pub scales: Option<Vec<Scale>>,
    pub averages: Option<Vec<Average>>,
    /// Whether a list that is not given has several good choices, and not just that of the parameters.
    pub is_automatic: bool,
}

/// No list is empty, and none has repeats.
pub(super) struct Plan<T: Float> {
    /// One for each metric and scaling, and so for each index that a fold builds.
    pub spaces: Vec<SharedSearch<T>>,
    pub weights: Vec<Weights>,
    /// In ascending order.
    pub ks: Vec<usize>,
}

pub(super) struct SharedSearch<T: Float> {
    pub params: Params<T>,
    pub averages: Vec<Average>,
}

impl<T: Float> Lists<T> {
    pub fn plan(
        &self,
        params: &Params<T>,
        table: &Table<T>,
        targets: &Targets,
        splits: &Splits,
    ) -> Result<Plan<T>, Error> {
        let rows = splits.smallest_training_fold();
        let weights = self.weights.clone().unwrap_or_else(|| match self.is_automatic {
            false => vec![params.get_weights().clone()],
            // A kernel needs a row more than the largest k.
            true if self.ks.iter().flatten().chain([&1]).any(|&k| k >= rows) => {
                vec![Weights::Uniform, Weights::Distance]
            }
            true => vec![Weights::Uniform, Weights::Distance, Weights::Triangular],
        });
        let weights = distinct(weights, Weights::eq);
        let most = (rows - usize::from(weights.iter().any(Weights::is_kernel))).max(1);
        let mut ks = self.ks.clone().unwrap_or_else(|| match self.is_automatic {
            true => WIDENING_KS.into_iter().filter(|&k| k <= most).collect(),
            false => (1..=most.min(LARGEST_K)).collect(),
        });
        let too_many = ks.len() > MAX_TRIALS;
        ks.sort_unstable();
        ks.dedup();

        // Leave-one-out would learn the scale once for each row.
        let may_learn = !splits.is_leave_one_out();
        let spaces = self.spaces(params, table, may_learn).into_iter().map(|params| {
            let has_slopes = params.get_scale() == Scale::Learned
                && (targets.task(), targets.width()) == (Task::Regress, 1);
            let averages = self.averages.clone().unwrap_or_else(|| match params.get_average() {
                Average::Mean if self.is_automatic && may_learn && has_slopes => {
                    vec![Average::Mean, Average::Linear]
                }
                average => vec![average],
            });
            SharedSearch { params, averages: distinct(averages, Average::eq) }
        });
        let plan = Plan { spaces: spaces.collect(), weights, ks };
        let trials =
            plan.ks.len().saturating_mul(plan.weights.len()).saturating_mul(plan.searches());
        match plan.ks.first() {
            _ if too_many || !(1..=MAX_TRIALS).contains(&trials) => Err(Error::GridSize),
            Some(0) => Err(ModelError::ZeroK.into()),
            _ => Ok(plan),
        }
    }

    fn spaces(&self, params: &Params<T>, table: &Table<T>, may_learn: bool) -> Vec<Params<T>> {
        let with_metrics: Vec<_> = match &self.metrics {
            Some(metrics) => {
                metrics.iter().map(|metric| params.clone().metric(metric.clone())).collect()
            }
            None if self.is_automatic => {
                let metrics = match table.tokens() {
                    Some(_) => vec![Cosine],
                    None if table.is_sparse() => vec![Cosine, Euclidean, Manhattan],
                    None => vec![Euclidean, Manhattan],
                };
                metrics.into_iter().map(|metric| params.clone().metric(metric)).collect()
            }
            None => vec![params.clone()],
        };
        let is_linear =
            self.averages.as_deref().unwrap_or(&[params.get_average()]).contains(&Average::Linear);
        let (mut spaces, mut learned) = (Vec::new(), Vec::new());
        for params in with_metrics {
            use BuiltinMetric::{Chebyshev, Minkowski};
            let metric = params.get_metric().as_builtin();
            let is_minkowski =
                matches!(metric, Some(Euclidean | Manhattan | Chebyshev | Minkowski(_)));
            let scales = match &self.scales {
                Some(scales) => scales.clone(),
                None if !(self.is_automatic && is_minkowski) || table.is_sparse() => {
                    vec![params.get_scale()]
                }
                None => {
                    // The scale is learned for Manhattan distance, so it is tried with another
                    // metric only if that was asked for.
                    let suits = self.metrics.is_some() || metric == Some(&Manhattan);
                    learned
                        .extend((may_learn && suits).then(|| params.clone().scale(Scale::Learned)));
                    if is_linear { Vec::new() } else { vec![Scale::MinMax, Scale::Standard] }
                }
            };
            spaces.extend(scales.into_iter().map(|scale| params.clone().scale(scale)));
        }
        spaces.extend(learned);
        distinct(spaces, |a, b| {
            let (ours, theirs) = (a.get_metric(), b.get_metric());
            let same = ours.as_builtin().is_some_and(|ours| Some(ours) == theirs.as_builtin());
            (same || std::sync::Arc::ptr_eq(ours, theirs)) && a.get_scale() == b.get_scale()
        })
    }
}

impl<T: Float> Plan<T> {
    /// How often each tested row is searched for.
    pub fn searches(&self) -> usize {
        self.spaces.iter().map(|space| space.averages.len()).sum()
    }

    /// The setting whose neighbours include those of all others in its space.
    pub fn farthest(&self, space: &SharedSearch<T>) -> Params<T> {
        let kernel = self.weights.iter().find(|weights| weights.is_kernel()).cloned();
        let params = space.params.clone().average(space.averages[0]);
        params.k(self.ks[self.ks.len() - 1]).weights(kernel.unwrap_or_default())
    }
}

fn distinct<V>(values: Vec<V>, same: impl Fn(&V, &V) -> bool) -> Vec<V> {
    let mut kept = Vec::new();
    for value in values {
        if !kept.iter().any(|earlier| same(earlier, &value)) {
            kept.push(value);
        }
    }
    kept
}
