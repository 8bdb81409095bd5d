//! The ROC curve, the precision-recall curve and the reliability curve of one class, side by side.

use knn_eval::{Evaluation, Score};

use super::Reliability;
use super::axis::Axis;
use super::palette::{colour, tint};
use super::svg::Page;
use crate::report::{percent, shown};

const FRAME: (f64, f64) = (360.0, 360.0);
pub(super) const DASHED: &str =
    r##"fill="none" stroke="#444" stroke-width="1.2" stroke-dasharray="5 4""##;
const DISC: &str = "m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0z";

/// What one panel shows. Both of its axes run from 0 to 1.
struct Chart {
    title: String,
    axes: [&'static str; 2],
    curve: Vec<[f64; 2]>,
    /// The line of a model that ignores the features.
    baseline: [[f64; 2]; 2],
    /// Where the model's own answers lie.
    answers: Option<[f64; 2]>,
}

/// Draws the curves for the positive class under `score`. There is no picture unless the rows that
/// have an answer are of exactly two classes.
pub fn threshold_curves(evaluation: &Evaluation, score: &Score, heading: &str) -> Option<String> {
    let class = evaluation.positive_class(score)?;
    let ranking = evaluation.ranking(class)?;
    let confusion = evaluation.confusion()?;
    let answers = confusion.per_class()[class.find_in(confusion.classes())?];
    let recall = answers.recall()?;
    let false_positives = answers.predicted - answers.right;
    let prevalence = answers.rows as f64 / confusion.rows() as f64;

    let [area, average] =
        [ranking.roc_auc(), ranking.average_precision()].map(|area| shown(&Score::RocAuc, area));
    let roc = Chart {
        title: format!("ROC curve: area {area}"),
        axes: ["false positive rate", "true positive rate (recall)"],
        curve: ranking.roc_curve()?,
        baseline: [[0.0, 0.0], [1.0, 1.0]],
        answers: Some([false_positives as f64 / ranking.negatives() as f64, recall]),
    };
    let precision_recall = Chart {
        title: format!("Precision and recall: average precision {average}"),
        axes: ["recall", "precision"],
        curve: staircase(&ranking.precision_recall_curve()?),
        baseline: [[0.0, prevalence], [1.0, prevalence]],
        answers: answers.precision().map(|precision| [recall, precision]),
    };
    let mut page = Page::new(heading, 3, FRAME);
    roc.draw(&mut page, 0);
    precision_recall.draw(&mut page, 1);

    page.legend_title(&format!("positive class: {class}"));
    page.line_key("the model, at every threshold", &solid());
    page.line_key("the baseline", DASHED);
    page.key(&format!("area 0.5, precision {}", percent(prevalence)));
    let (x, y) = page.key("the model's answers");
    page.path(&format!("M{x} {y}{DISC}"), &marker());
    page.key(&format!("{} of {} rows called positive", answers.predicted, confusion.rows()));
    page.key(&format!("recall {}", percent(recall)));
    if let Some(precision) = answers.precision() {
        page.key(&format!("precision {}", percent(precision)));
    }
    Reliability::new(&ranking, format!("share of the vote for {class}")).draw(&mut page, 2);
    Some(page.finish())
}

/// Each precision holds from the recall before it, so the area under the stairs is the average
/// precision. Straight lines between the points would promise more than any threshold gives.
fn staircase(points: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let starts = [0.0].into_iter().chain(points.iter().map(|&[recall, _]| recall));
    starts.zip(points).flat_map(|(start, &point)| [[start, point[1]], point]).collect()
}

impl Chart {
    fn draw(&self, page: &mut Page, number: usize) {
        let axes = self.axes.map(|title| Axis::around(title, [0.0, 1.0]));
        page.panel(number, &self.title, &axes, |page, panel| {
            let curve = panel.line(&self.curve);
            let floor = panel.step('L', [1.0, 0.0]) + &panel.step('L', [0.0, 0.0]);
            page.path(&format!("{curve}{floor}"), &format!(r#"fill="{}" opacity="0.5""#, tint(0)));
            page.path(&panel.line(&self.baseline), DASHED);
            page.path(&curve, &solid());
            if let Some(point) = self.answers {
                page.path(&(panel.step('M', point) + DISC), &marker());
            }
        });
    }
}

fn solid() -> String {
    format!(r#"fill="none" stroke="{}" stroke-width="1.8" stroke-linejoin="round""#, colour(0))
}

fn marker() -> String {
    format!(r##"fill="{}" stroke="#222""##, colour(1))
}
