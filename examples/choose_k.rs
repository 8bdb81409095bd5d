//! Why k is chosen on held-out rows: on its own training rows, k = 1 always looks perfect.

use knn_eval::{Error, Evaluator, Folds, Grid, Params, Points, Score, Targets, Tuning};

/// Points spread over a square, labelled by whether they are in a disc. One label in 7 is wrong.
fn noisy_disc() -> Result<(Points<f64>, Targets), Error> {
    let point = |i: f64| [(i * i * 2_f64.sqrt()).fract(), (i * i * 3_f64.sqrt()).fract()];
    let rows: Vec<_> = (0..600).map(f64::from).map(point).collect();
    let inside = rows.iter().map(|[x, y]| (x - 0.5).hypot(y - 0.5) < 0.36);
    let labels: Vec<_> = inside.enumerate().map(|(row, inside)| inside ^ (row % 7 == 0)).collect();
    Ok((Points::from_rows(&rows)?, Targets::classes(&labels)))
}

fn tune(points: &Points<f64>, labels: &Targets) -> Result<Tuning<f64>, Error> {
    let grid = Grid::new(Params::new()).k([1, 3, 5, 9, 15, 25, 45, 101, 201, 401]);
    grid.search(points, labels, &Folds::stratified(10))
}

fn main() -> Result<(), Error> {
    let (points, labels) = noisy_disc()?;
    let tuning = tune(&points, &labels)?;

    println!("  k  training error  held-out error");
    for trial in tuning.trials() {
        let all = (&points, &labels);
        let own = Evaluator::new(trial.params.clone()).test(all, all)?.score(&Score::Accuracy);
        let [training, held_out] = [own, trial.scores.mean].map(|right| 1.0 - right.unwrap_or(0.0));
        let mark = if trial.k == tuning.best().k { "  <- best" } else { "" };
        println!("{:3}  {training:14.3}  {held_out:14.3}{mark}", trial.k);
    }
    Ok(())
}

#[test]
fn the_best_k_neither_follows_the_noise_nor_blurs_the_disc() {
    let (points, labels) = noisy_disc().unwrap();
    assert!((5..=101).contains(&tune(&points, &labels).unwrap().best().k));
}
