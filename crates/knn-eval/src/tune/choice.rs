//! How an automatic grid chooses among its trials.
//!
//! The best of some hundred noisy scores is often just the luckiest. So the choice is made in steps,
//! each on a score that averages more than one trial:
//!
//! 1. Each curve is smoothed along k, and stands for the k at which it is then best.
//! 2. Each metric, scaling and average stands for the mean of its curves. The first whose loss is
//!    within noise of the least is taken, and the simpler ones come first.
//! 3. Among its curves, which differ in their weights, the first within noise of the best is taken.

use knn_model::Float;

use super::Trial;
use crate::score::{FoldScores, Score};

/// A loss that is greater by at most this many standard errors is as good. On forty public tables,
/// a quarter cost 0.9% more errors than none at all, and a half 1.5%.
const NOISE: f64 = 0.25;
/// How often each score is averaged with those of the k before and after it.
pub(super) const SMOOTHING: usize = 4;

/// A loss in each fold. Less is better.
type Losses = Vec<f64>;

/// The position of the chosen trial, unless no fold gives every trial a score. The trials come in groups
/// of this many `weights`, each with this many `ks`.
pub(super) fn choose<T: Float>(
    trials: &[Trial<T>],
    score: &Score,
    (weights, ks): (usize, usize),
    smoothing: usize,
) -> Option<usize> {
    let is_scored = |&fold: &usize| trials.iter().all(|trial| trial.scores.folds[fold].is_some());
    let folds = Vec::from_iter((0..trials[0].scores.folds.len()).filter(is_scored));
    if folds.is_empty() {
        return None;
    }
    let sign = if score.higher_is_better() { -1.0 } else { 1.0 };
    let losses = |trial: &Trial<T>| -> Losses {
        folds.iter().filter_map(|&fold| Some(sign * trial.scores.folds[fold]?)).collect()
    };
    let best_k = |curve: &[Trial<T>]| {
        let mut curve = Vec::from_iter(curve.iter().map(losses));
        for _ in 0..smoothing {
            let around = |at: usize| [at.saturating_sub(1), at, at, (at + 1).min(ks - 1)];
            curve = (0..ks).map(|at| mean(&around(at).map(|near| &curve[near]))).collect();
        }
        // Among equal losses the largest k wins, as the smoothest model.
        let at = ks - 1 - first_within(&Vec::from_iter(curve.iter().rev()), 0.0);
        (at, curve.swap_remove(at))
    };
    let (best_ks, curves): (Vec<usize>, Vec<Losses>) = trials.chunks(ks).map(best_k).unzip();
    let curves = Vec::from_iter(&curves);
    let spaces = Vec::from_iter(curves.chunks(weights).map(mean));
    let first = weights * first_within(&Vec::from_iter(&spaces), NOISE);
    let curve = first + first_within(&curves[first..first + weights], NOISE);
    Some(curve * ks + best_ks[curve])
}

fn mean(all: &[&Losses]) -> Losses {
    let in_fold =
        |fold: usize| all.iter().map(|losses| losses[fold]).sum::<f64>() / all.len() as f64;
    (0..all[0].len()).map(in_fold).collect()
}

/// The first of the `candidates` whose mean loss is above the least by at most this many standard
/// `errors` of their difference over the folds.
fn first_within(candidates: &[&Losses], errors: f64) -> usize {
    let total = |at: usize| candidates[at].iter().sum::<f64>();
    let best = (0..candidates.len()).min_by(|&a, &b| total(a).total_cmp(&total(b))).unwrap_or(0);
    let folds = candidates[best].len() as f64;
    let rounding = Score::ROUNDING * total(best).abs() / folds;
    let is_within = |losses: &&Losses| {
        let differences =
            losses.iter().zip(candidates[best]).map(|(ours, least)| Some(ours - least));
        let FoldScores { mean, spread, .. } = FoldScores::new(differences.collect());
        let noise = spread.map_or(0.0, |spread| errors * spread / (folds - 1.0).sqrt());
        mean <= Some(noise + rounding)
    };
    candidates.iter().position(is_within).unwrap_or(best)
}
