//! Our classifier and grid. Checking the input and encoding the labels are timed.

use knn_eval::{Classifier, Folds, Grid, Points, Scale, Targets, Ties};
use protocol::Result;
use protocol::models::serve;

fn main() -> Result<()> {
    serve(|job, clock| {
        let params = Classifier::params().k(job.k).scale(Scale::None).ties(Ties::Lowest);
        let (points, queries) = (job.points.clone(), job.queries.clone());
        clock.time(|| {
            let points = Points::new(points, job.dimension)?;
            if job.grid {
                let (grid, folds) = (Grid::new(params).k(1..=job.k), Folds::stratified(10));
                let tuning =
                    grid.search(&points, &Targets::classes(&job.labels), &folds.unshuffled())?;
                return Ok(tuning.trials().iter().filter_map(|trial| trial.scores.mean).collect());
            }
            let model = params.fit(&points, &job.labels)?;
            let labels = model.predict(&Points::new(queries, job.dimension)?)?;
            Ok(labels.into_iter().map(|&label| label.into()).collect())
        })
    })
}
