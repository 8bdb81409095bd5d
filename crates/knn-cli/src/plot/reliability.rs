//! The reliability curve, which shows how often a class occurs among the rows that were given about
//! the same probability of it.

use knn_eval::model::predict::Threshold;
use knn_eval::score::Ranking;
use knn_eval::{Float, Targets, Tuning};

use super::axis::Axis;
use super::palette::{colour, shape};
use super::svg::Page;
use super::thresholds::DASHED;

/// There are at most this many points, and fewer if the bins would average under this many rows.
const MOST_POINTS: usize = 10;
const FEWEST_ROWS: usize = 20;

pub struct Reliability {
    /// What the probabilities are, which is the title of their axis.
    title: String,
    points: Vec<[f64; 2]>,
}

impl Reliability {
    pub fn new(ranking: &Ranking, title: String) -> Self {
        let rows = ranking.positives() + ranking.negatives();
        let points = ranking.reliability_curve((rows / FEWEST_ROWS).clamp(2, MOST_POINTS));
        Self { title, points }
    }

    /// The curve of the winner's calibrated probabilities, if there is one label of two classes. It
    /// is for the rarer class, which is the one that a threshold applies to.
    pub fn of_winner<T: Float>(tuning: &Tuning<T>, targets: &Targets) -> Option<Self> {
        let class = &targets.labels(0)[Threshold::from(0.5).code(targets).ok()? as usize];
        Some(Self::new(&tuning.ranking(class)?, format!("probability of {class}")))
    }

    /// Draws it as panel `number`, and adds its lines to the legend.
    pub fn draw(&self, page: &mut Page, number: usize) {
        let axes =
            [&self.title, "how often that class occurs"].map(|it| Axis::around(it, [0.0, 1.0]));
        let stroke = format!(r#"fill="none" stroke="{}" stroke-width="1.8""#, colour(0));
        let fill = format!(r#"fill="{}""#, colour(0));
        page.panel(number, "Reliability", &axes, |page, panel| {
            let marks = self.points.iter().map(|&point| panel.step('M', point) + shape(0));
            page.path(&panel.line(&[[0.0, 0.0], [1.0, 1.0]]), DASHED);
            page.path(&panel.line(&self.points), &stroke);
            page.path(&marks.collect::<String>(), &fill);
        });
        page.legend_title("reliability");
        let (x, y) = page.line_key("rows of similar probability", &stroke);
        page.path(&format!("M{x} {y}{}", shape(0)), &fill);
        page.line_key("where perfect probabilities lie", DASHED);
    }
}
