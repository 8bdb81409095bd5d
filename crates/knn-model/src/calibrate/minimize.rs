//! Finds the few numbers of a calibration.

/// The sizes of the steps, from the first to the last.
const STEPS: [f64; 4] = [1.0, 0.5, 0.25, 0.125];
/// The most steps of one size along one axis.
const MOST_MOVES: usize = 4;
/// What it costs to move one unit from the start, in the loss of all rows together. That decides
/// where there are few rows, or no errors to learn from.
const PENALTY: f64 = 0.25;

/// A point near the least `loss`, by compass search: it steps along each axis while that helps, and
/// then halves the step. No coordinate ends farther than 7.5 from its `start`.
pub(super) fn minimize<const N: usize>(
    start: [f64; N],
    loss: impl Fn([f64; N]) -> f64,
) -> [f64; N] {
    let cost = |point: [f64; N]| {
        let squares = point.iter().zip(start).map(|(to, from)| (to - from) * (to - from));
        loss(point) + PENALTY * squares.sum::<f64>()
    };
    let (mut best, mut least) = (start, cost(start));
    for step in STEPS {
        for _ in 0..MOST_MOVES {
            let before = best;
            for axis in 0..N {
                for signed in [step, -step] {
                    let mut point = best;
                    point[axis] += signed;
                    let found = cost(point);
                    if found < least {
                        (best, least) = (point, found);
                        break;
                    }
                }
            }
            if best == before {
                break;
            }
        }
    }
    best
}
