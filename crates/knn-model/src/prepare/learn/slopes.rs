//! How the target changes along each coordinate among near rows, for
//! [`Average::Linear`](crate::Average::Linear).
//!
//! A row's target differs from the mean of its neighbours', and its coordinates differ from the mean
//! of theirs. The slopes are the ridge regression of the first difference on the second.

use super::descent::{Anchors, Descent, Goal};

/// The neighbours that a row is compared with.
const NEIGHBORS: usize = 20;
/// The penalty on a slope is as strong as this many rows.
const RIDGE: f64 = 10.0;
/// Solving for more coordinates than this would take longer than all the rest, so they get no slopes.
const MOST_AXES: usize = 400;

/// The slope of the standardized target along each of the `axes`. That of a code is zero.
pub(super) fn slopes(
    descent: &Descent<'_>,
    anchors: &Anchors,
    goal: &Goal,
    axes: usize,
) -> Vec<f64> {
    if axes > MOST_AXES {
        return vec![0.0; axes];
    }
    let (layout, padded) = (descent.layout(), descent.padded());
    let (points, mut anchor) = (descent.points(&layout), vec![0.0; padded]);
    // The normal equations, each with its right-hand side at the end.
    let mut equations = vec![vec![0.0; axes + 1]; axes];
    for (row, candidates) in anchors {
        let near = &candidates[..candidates.len().min(NEIGHBORS)];
        let mean = |value: &dyn Fn(usize) -> f32| {
            near.iter().map(|&other| value(other)).sum::<f32>() / near.len() as f32
        };
        descent.embed_anchor(&layout, *row, &mut anchor);
        let difference = |axis: usize| match layout.caps[axis] {
            f32::INFINITY => anchor[axis] - mean(&|other| points[other * padded + axis]),
            _ => 0.0,
        };
        let target_difference = goal.numbers[*row] - mean(&|other| goal.numbers[other]);
        let differences =
            Vec::from_iter((0..axes).map(difference).chain([target_difference]).map(f64::from));
        for (equation, difference) in equations.iter_mut().zip(&differences) {
            let factor = difference * f64::from(goal.weights[*row]);
            equation.iter_mut().zip(&differences).for_each(|(sum, other)| *sum += factor * other);
        }
    }
    let typical = (0..axes).map(|axis| equations[axis][axis]).sum::<f64>() / axes as f64;
    for (axis, equation) in equations.iter_mut().enumerate() {
        equation[axis] += RIDGE * (typical + equation[axis]) / anchors.len() as f64 + 1e-9;
    }
    solve(equations)
}

/// Gauss-Jordan elimination. The ridge makes the matrix positive definite, so it needs no pivoting.
fn solve(mut equations: Vec<Vec<f64>>) -> Vec<f64> {
    for at in 0..equations.len() {
        let pivot = Vec::from_iter(equations[at].iter().map(|value| value / equations[at][at]));
        for equation in &mut equations {
            let factor = equation[at];
            equation.iter_mut().zip(&pivot).for_each(|(value, pivot)| *value -= factor * pivot);
        }
        equations[at] = pivot;
    }
    equations.iter().map(|equation| equation[equations.len()]).collect()
}
